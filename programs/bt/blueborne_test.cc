// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

using BtBlueborne = BtFixture;

TEST_F(BtBlueborne, FindsTheResponseInAnyCommandOfAFrame)
{
	const Bytes fits = configuration_response(mtu_option * 16, 4);
	const Bytes overflows = configuration_response(mtu_option * 16 + u8(0), 4);
	const std::pair<Bytes, Bytes> places[] = { {}, { echo, {} }, { fits + echo, echo } };

	load("bt/blueborne");
	link.fragment_size = 27;
	send(link.connect());
	for (const auto &[before, after] : places) {
		EXPECT_THAT(send(link.frame(RX, bt::SIGNALLING, before + fits + after)), Allowed());
		EXPECT_THAT(send(link.frame(RX, bt::SIGNALLING, before + overflows + after)),
			    Dropped());
	}
	EXPECT_THAT(send(link.frame(RX, bt::SIGNALLING, bt::signal(0x08, overflows))), Allowed());
	EXPECT_THAT(send(link.frame(RX, 0x40, overflows)), Ignored());
}
