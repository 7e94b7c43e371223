// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

struct BtKnownPeers : BtFixture {
	void SetUp() override
	{
		load("bt/known-peers", { "peers=00:11:22:33:44:55" });
	}

	Traffic attempts() const
	{
		Bytes peer = bt::address(link.peer);

		return {
			connection_request(),
			link.connect(),
			link.connect_le(),
			bt::le_event(0x0a, u8(0) + le16(link.handle) + zeros(2) + peer + zeros(19)),
			link.frame(RX, bt::ATT, att_read),
			bt::command(0x0405, peer + zeros(7)),
			bt::command(0x200d, zeros(6) + peer + zeros(13)),
			bt::command(0x2043, zeros(3) + peer + zeros(1)),
		};
	}
};

TEST_F(BtKnownPeers, AllowsAListedPeerEveryWay)
{
	expect_each(attempts(), Allowed());
}

TEST_F(BtKnownPeers, DropsAStrangerEveryWay)
{
	link.peer = 0x00deadbeef00;
	expect_each(attempts(), DroppedFor("unknown peer"));
}

TEST_F(BtKnownPeers, APrivateAddressMayConnectButNotTalk)
{
	link.peer = 0x40deadbeef00;
	EXPECT_THAT(send(link.connect_le(bt::PERIPHERAL, 1)), Allowed());
	EXPECT_THAT(send(link.frame(RX, bt::ATT, att_read)), DroppedBy("bt_known_peers_data"));
}
