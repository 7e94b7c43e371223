// SPDX-License-Identifier: GPL-2.0
#include <lbm/test.h>

using namespace lbm::test;

struct MyFilterTest : Fixture {
	bt::Connection link;
	Packets echo = link.frame(RX, bt::SIGNALLING, bt::signal(0x08));

	void SetUp() override
	{
		load("bt/my-filter");
	}
};

TEST_F(MyFilterTest, DropsAnEchoThatComesTooSoon)
{
	EXPECT_THAT(send(link.connect() + echo), Allowed());
	now += 99ms;
	EXPECT_THAT(send(echo), DroppedFor("echo requests come too fast"));
	now += 1ms;
	EXPECT_THAT(send(echo), Allowed());
	save("my-filter.pcap");
}

TEST_F(MyFilterTest, AllowsOtherCommands)
{
	Packets information = link.frame(RX, bt::SIGNALLING, bt::signal(0x0a, le16(2)));

	EXPECT_THAT(send(link.connect() + echo + information), Allowed());
}

TEST_F(MyFilterTest, TheGapIsAParameter)
{
	load("bt/my-filter", { "gap_ms=0" });
	EXPECT_THAT(send(link.connect() + echo + echo), Allowed());
}
