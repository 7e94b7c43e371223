// SPDX-License-Identifier: GPL-2.0
/* For the packs that read keys. Other layouts than the boot keyboard's are tried in tests/host. */
#pragma once

#include "traffic.hh"

struct TypingFixture : UsbFixture {
	static constexpr uint8_t KEY_A = 4, SHIFT = 2;

	void plug_keyboard(std::chrono::milliseconds age, const Bytes &others = {})
	{
		const Bytes boot_layout =
			hex("0501 0906 a101 0507 19e0 29e7 1500 2501 7501 9508 8102 "
			    "7508 9501 8101 1900 2965 2565 9506 8100 c0");

		device.interfaces = usb::boot_keyboard() + others;
		send(device.plug() +
		     device.control(0x81, USB_REQ_GET_DESCRIPTOR, 0x2200, 0, boot_layout));
		now += age;
	}

	Verdict press(const Bytes &keys, uint8_t modifiers = 0)
	{
		return send(device.interrupt(0x81, resized(Bytes{ modifiers, 0 } + keys, 8)));
	}

	/* For each key, x if it got through and - if not. */
	std::string type(int count, int per_second)
	{
		std::string marks;

		for (int i = 0; i < count; i++) {
			marks += press(u8(KEY_A + i % 26)).dropped() ? '-' : 'x';
			now += 500000us / per_second;
			EXPECT_THAT(press({}), Allowed());
			now += 500000us / per_second;
		}
		return marks;
	}
};
