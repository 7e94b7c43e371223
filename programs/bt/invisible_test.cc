// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

struct BtInvisible : BtFixture {
	enum Operation : uint8_t { MIDDLE, FIRST, LAST, WHOLE, UNCHANGED, RESERVED };

	const Bytes discoverable = hex("02 01 06");
	const Bytes name_like_flags = hex("04 09") + discoverable;

	void SetUp() override
	{
		load("bt/invisible");
	}

	static Packets legacy(const Bytes &data, uint16_t opcode = 0x2008)
	{
		return bt::command(opcode, resized(u8(data.size()) + data, 32));
	}

	static Packets extended(Operation operation, const Bytes &data, uint8_t set = 0,
				uint16_t opcode = 0x2037)
	{
		return bt::command(opcode, Bytes{ set, operation, 0 } + u8(data.size()) + data);
	}
};

TEST_F(BtInvisible, AllowsOnlyPageScan)
{
	EXPECT_THAT(send(bt::command(0x0c1a, { 2 })), Allowed());
	EXPECT_THAT(send(bt::command(0x0c1a, { 3 })), DroppedFor("inquiry scan"));
}

TEST_F(BtInvisible, FindsTheFlagsInDataAndScanResponses)
{
	expect_each({ legacy(hex("02 01 04")), legacy(name_like_flags) }, Allowed());
	expect_each({ legacy(name_like_flags + hex("02 01 01")), legacy(discoverable, 0x2009),
		      extended(WHOLE, hex("c8 ff") + zeros(199) + discoverable),
		      extended(WHOLE, discoverable, 0, 0x2038), extended(RESERVED, {}) },
		    DroppedFor("discoverable advertising"));
}

TEST_F(BtInvisible, FollowsEachSetThroughItsFragments)
{
	expect_each({ extended(FIRST, hex("04 09")), extended(LAST, discoverable),
		      extended(FIRST, hex("02"), 1), extended(WHOLE, name_like_flags, 2) },
		    Allowed());
	expect_each({ extended(LAST, hex("01 06"), 1), extended(MIDDLE, hex("01 06"), 1) },
		    Dropped());
}
