// SPDX-License-Identifier: GPL-2.0
#include <lbm/test.h>

using namespace lbm::test;

struct MyFilterTest : Fixture {
	void SetUp() override
	{
		load("nfc/my-filter");
	}
};

TEST_F(MyFilterTest, AllowsAReset)
{
	EXPECT_THAT(send(nfc::command(0x0000, { 1 }) + nfc::response(0x0000, { 0 })), Allowed());
}

TEST_F(MyFilterTest, DropsAndReportsAProprietaryCommand)
{
	EXPECT_THAT(send(nfc::command(0x0f02)), DroppedFor("proprietary command"));
	EXPECT_THAT(drain<uint16_t>("refused"), testing::ElementsAre(0x0f02));
	save("my-filter.log");
}
