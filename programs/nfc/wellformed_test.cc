// SPDX-License-Identifier: GPL-2.0
/* The table of flaws is in tests/support/nfc.py, since the guest's tests use it too. */
#include <lbm/test.h>

using namespace lbm::test;

struct NfcWellformed : Fixture {
	static constexpr uint8_t HCI = 3;

	const Packets open_hci = nfc::command(0x0004, hex("03 01 01 02 0101")) +
				 nfc::response(0x0004, { 0, 255, 1, HCI });
	const Packets create_pipe = nfc::data(TX, HCI, hex("81 10 41 02 41"));

	void SetUp() override
	{
		load("nfc/wellformed");
	}
};

TEST_F(NfcWellformed, ADroppedEndOfAChainCannotBeSentAgain)
{
	const Packets end =
		nfc::data(RX, HCI, hex("81 41 01"), true) + nfc::data(RX, HCI, hex("41 80"));

	ASSERT_THAT(send(open_hci + create_pipe + nfc::data(RX, HCI, hex("01 80 02"))), Allowed());
	for (int i = 0; i < 2; i++)
		EXPECT_THAT(send(end), DroppedFor("created pipe's id is above 127"));
}

TEST_F(NfcWellformed, KnowsHciOnlyOnAConnectionThatItSawOpen)
{
	const Packets announcement = nfc::data(RX, HCI, hex("81 12 02 41 01 41 c8"));

	EXPECT_THAT(send(announcement), Allowed());
	EXPECT_THAT(send(open_hci + announcement), Dropped());
}

TEST_F(NfcWellformed, AllowsAnyProprietaryMessage)
{
	for (uint16_t opcode = 0x0f00; opcode <= 0x0f3f; opcode++)
		EXPECT_THAT(send(nfc::command(opcode) + nfc::response(opcode, { 0 }) +
				 nfc::notification(opcode)),
			    Allowed());
}
