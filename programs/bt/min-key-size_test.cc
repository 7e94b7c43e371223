// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

struct BtMinKeySize : BtFixture {
	Packets pairing(Direction direction, uint8_t opcode, uint8_t key_size) const
	{
		return link.frame(direction, bt::SMP, { opcode, 3, 0, 1, key_size, 1, 1 });
	}

	Packets encrypted_link(uint8_t key_size) const
	{
		return link.connect() + link.encrypt() +
		       bt::command_complete(0x1408, u8(0) + le16(link.handle) + u8(key_size));
	}
};

TEST_F(BtMinKeySize, NeitherSideMayOfferAShortKey)
{
	load("bt/min-key-size", { "min_key_size=10" });
	send(link.connect_le());
	expect_each({ pairing(TX, 1, 10), pairing(RX, 2, 16) }, Allowed());
	expect_each({ pairing(TX, 1, 9), pairing(RX, 2, 7) },
		    DroppedFor("pairing offers a short key"));
}

TEST_F(BtMinKeySize, ALinkWithAShortKeyIsSilent)
{
	const Packets data = link.frame(RX, 0x40, text("data"));

	load("bt/min-key-size");
	EXPECT_THAT(send(link.connect() + data), Allowed());
	EXPECT_THAT(send(encrypted_link(16) + data), Allowed());
	EXPECT_THAT(send(encrypted_link(15) + data),
		    DroppedFor("link is encrypted with a short key"));
}
