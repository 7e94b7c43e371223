// SPDX-License-Identifier: GPL-2.0
#include <random>

#include "traffic.hh"

struct BtWellformed : BtFixture {
	void SetUp() override
	{
		load("bt/wellformed");
		send(link.connect());
	}

	Packets signalling(const Bytes &commands, Direction direction = RX) const
	{
		return link.frame(direction, bt::SIGNALLING, commands);
	}

	/* Rows of CODE:SIZE, from the tables in Linux 6.12's net/bluetooth/hci_event.c. */
	template <typename Build> void expect_least_sizes(Build build, const char *table)
	{
		std::istringstream rows(table);

		for (std::string row; rows >> row;) {
			int code = std::stoi(row, nullptr, 16);
			size_t size = std::stoul(row.substr(row.find(':') + 1));

			EXPECT_THAT(send(build(code, zeros(size))), Allowed()) << row;
			EXPECT_THAT(send(build(code, zeros(size - 1))), Dropped()) << row;
		}
	}
};

TEST_F(BtWellformed, LeastSizesAreTheKernels)
{
	expect_least_sizes(bt::event, R"(
		01:1 02:1 03:11 04:10 05:4 06:3 07:255 08:4 09:3 0b:11 0f:4 10:1 12:8 13:1 14:6 16:6
		17:6 18:23 1c:5 1d:5 20:7 22:1 23:13 2c:17 2f:1 30:3 31:6 32:9 33:10 34:6 35:6 36:7
		3b:10 3c:7 3d:14)");
	expect_least_sizes(bt::le_event, R"(
		01:18 02:1 03:9 04:11 05:12 06:10 0a:30 0b:1 0c:5 0d:1 0e:15 0f:7 12:5 19:28 1a:6
		1b:18 1d:14 22:19)");
	expect_least_sizes(bt::command_complete, R"(
		0402:1 0403:1 0404:1 040d:7 040e:7 041a:1 042c:7 042d:7 042e:7 042f:7 0809:4 080c:5
		080d:3 080e:3 080f:1 0c03:1 0c05:1 0c0d:5 0c12:3 0c13:1 0c14:249 0c1a:1 0c1b:5
		0c1c:1 0c20:1 0c22:1 0c23:4 0c24:1 0c25:3 0c26:1 0c2d:4 0c38:2 0c46:2 0c47:1 0c56:1
		0c57:33 0c58:2 0c5a:2 0c5b:1 0c6d:1 0c7a:1 0c7b:5 0c7c:3 0c7d:65 1001:9 1002:65
		1003:9 1004:11 1005:8 1009:7 100c:3 1405:4 1407:9 1408:4 1804:1 2002:4 2003:9 2005:1
		2006:1 2007:2 200a:1 200b:1 200c:1 200f:2 2010:1 2011:1 2012:1 201c:9 2023:5 2024:1
		2027:1 2028:1 2029:1 202a:2 202d:1 202f:9 2031:1 2035:1 2039:1 203b:2 203c:1 203d:1
		203e:1 2040:1 2041:1 2042:1 204b:3 204e:1 2060:7 2062:3 206e:3)");
}

TEST_F(BtWellformed, AllowsWhatItDoesNotKnow)
{
	for (uint8_t code : { 0x00, 0x5a, 0xfe, 0xff })
		expect_each({ bt::event(code), bt::le_event(code), signalling(bt::signal(code)) },
			    Allowed());
	for (uint16_t opcode : { 0x07ff, 0x23ff, 0x1c01, 0xfc01 })
		expect_each({ bt::command(opcode), bt::command_complete(opcode, { 0 }) },
			    Allowed());
	expect_each({ bt::event(0x10, zeros(200)), bt::command(0x0c03, text("more")),
		      signalling(echo + bt::signal(0x09), TX), link.frame(RX, 0x40, {}) },
		    Allowed());
	link.fragment_size = 1;
	EXPECT_THAT(send(link.frame(RX, 0x40, zeros(300))), Allowed());
}

TEST_F(BtWellformed, JudgesWhatIsSentToo)
{
	EXPECT_THAT(send(signalling(bt::signal(0x02, { 1 }), TX)), Dropped());
}

TEST_F(BtWellformed, ReachesTheEndOfTheLargestFrames)
{
	const Bytes echoes = echo * 16380, options = mtu_option * 16379;

	EXPECT_THAT(send(signalling(echoes + bt::signal(0x0a, { 1, 0 }))), Allowed());
	EXPECT_THAT(send(signalling(echoes + bt::signal(0x0a, { 1 }))), Dropped());
	EXPECT_THAT(send(signalling(configuration_response(options + mtu_option))), Allowed());
	EXPECT_THAT(send(signalling(configuration_response(options + resized(mtu_option, 3)))),
		    Dropped());
}

TEST_F(BtWellformed, WhateverPassesIsAWholeChainOfCommands)
{
	const Bytes sound =
		echo + configuration_response(mtu_option * 2) + bt::signal(0x08, text("abc"));
	std::mt19937 random(1);
	int drops = 0;

	for (int i = 0; i < 2000; i++) {
		size_t offset = random() % sound.size(), end = 0;
		const Bytes frame = patched(sound, offset, random() % 20);

		if (send(signalling(frame)).dropped()) {
			drops++;
			continue;
		}
		while (end < frame.size())
			end += 4 + frame.at(end + 2) + 256 * frame.at(end + 3);
		ASSERT_EQ(end, frame.size()) << testing::PrintToString(frame);
	}
	EXPECT_GT(drops, 0);
	EXPECT_LT(drops, 2000);
}
