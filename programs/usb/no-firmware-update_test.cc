// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

struct UsbNoFirmwareUpdate : UsbFixture {
	static constexpr usb::Class DFU{ 0xfe, 1, 1 }, DFU_MODE{ 0xfe, 1, 2 }, METER{ 0xfe, 3, 1 };

	const Bytes image = text("image");

	/* DFU's requests, addressed to something else. */
	Reasons stray_requests()
	{
		return { reason(device.control(0x21, 0)), reason(device.control(0x20, 0)),
			 reason(device.control(0x20, 1, 0, 0, image)),
			 reason(device.control(0x21, 1, 0, 9, image)) };
	}
};

TEST_F(UsbNoFirmwareUpdate, RefusesDfuAndLeavesTheRest)
{
	load("usb/no-firmware-update");
	EXPECT_EQ(plug({ SOUND, DFU, METER }), (Reasons{ "", "DFU interface", "" }));
	EXPECT_EQ(reason(device.control(0x21, 0, 0, 1)), "DFU interface");
	EXPECT_EQ(stray_requests(), Reasons(4, "DFU request"));

	/* Other classes' requests with the same numbers. */
	EXPECT_THAT(send(device.control(0x20, 0, 0, 0, hex("030c00")) +
			 device.control(0x21, 1, 0, 0, hex("0001")) +
			 device.control(0x22, 1, 0, 0x81, hex("80bb00"))),
		    Allowed());
	plug({ SOUND });
	EXPECT_EQ(stray_requests(), Reasons(4));
}

TEST_F(UsbNoFirmwareUpdate, OnlyListedDevicesAreUpdatable)
{
	load("usb/no-firmware-update", { "updatable=1209:0003" });
	EXPECT_EQ(plug({ DFU_MODE })[0], "DFU interface");
	EXPECT_EQ(reason(device.control(0x21, 1, 0, 0, image)), "DFU interface");

	device.product = 3;
	EXPECT_EQ(plug({ DFU_MODE })[0], "");
	EXPECT_EQ(reason(device.control(0x21, 1, 0, 0, image)), "");
	plug({ SOUND, DFU });
	EXPECT_EQ(stray_requests(), Reasons(4));
}
