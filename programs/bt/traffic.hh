// SPDX-License-Identifier: GPL-2.0
/* What the Bluetooth packs' tests share. */
#pragma once

#include <lbm/test.h>

using namespace lbm::test;

struct BtFixture : Fixture {
	using Traffic = std::vector<Packets>;

	bt::Connection link;

	void expect_each(const Traffic &traffic, const testing::Matcher<Verdict> &verdict)
	{
		for (const Packets &each : traffic)
			EXPECT_THAT(send(each), verdict) << testing::PrintToString(each[0].bytes);
	}

	Packets connection_request() const
	{
		return bt::event(0x04, bt::address(link.peer) + hex("000000 01"));
	}

	static Bytes configuration_response(const Bytes &options, uint16_t result = 0)
	{
		return bt::signal(0x05, le16(0x40) + le16(0) + le16(result) + options);
	}

	const Bytes mtu_option = hex("01 02 a002");
	const Bytes echo = bt::signal(0x08);
	const Bytes att_read = hex("0a 0100");

	const Traffic classic_traffic = {
		connection_request(),
		link.connect(),
		link.frame(RX, bt::SIGNALLING, echo),
		link.sco(RX, zeros(48)),
		bt::event(0x2f, zeros(255)),
		bt::command(0x0405, zeros(13)),
	};
	const Traffic le_traffic = {
		link.connect_le(),	    link.frame(TX, bt::ATT, att_read),
		bt::command(0x200a, { 1 }), bt::command(0x2039, { 1, 0 }),
		bt::le_event(0x02, { 0 }),
	};
	/* The end of advertising, and a reset. */
	const Traffic neutral_traffic = { bt::command(0x200a, { 0 }), bt::command(0x0c03) };
};
