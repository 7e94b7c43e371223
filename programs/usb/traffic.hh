// SPDX-License-Identifier: GPL-2.0
/* What the tests of the packs that refuse devices share. */
#pragma once

#include <lbm/test.h>

using namespace lbm::test;

struct UsbFixture : Fixture {
	/* For each interface or transfer: why it was dropped, or "". */
	using Reasons = std::vector<std::string>;
	using Classes = std::vector<usb::Class>;

	static constexpr usb::Class KEYBOARD{ 3, 1, 1 }, STORAGE{ 8, 6, 0x50 }, SOUND{ 1, 1, 0 },
		VENDOR{ 0xff };

	usb::Device device;

	static Bytes interface(uint8_t number, usb::Class of, uint8_t setting = 0)
	{
		return usb::interface(number, of,
				      usb::endpoint(0x81 + number, USB_ENDPOINT_XFER_INT), setting);
	}

	std::string reason(const Packets &packets)
	{
		Verdict verdict = send(packets);

		EXPECT_THAT(verdict, testing::Not(Undecided()));
		return verdict.reason;
	}

	std::string use(uint8_t number)
	{
		return reason(device.interrupt(0x81 + number, zeros(8)));
	}

	/* Plugs in a device with these interfaces and @more, and uses each. */
	Reasons plug(const Classes &classes, const Bytes &more = {})
	{
		Reasons reasons;

		device.interfaces.clear();
		for (size_t i = 0; i < classes.size(); i++)
			device.interfaces = device.interfaces + interface(i, classes[i]);
		device.interfaces = device.interfaces + more;
		/* Behind a refused hub too, as if the device were there before the pack. */
		for (const Packet &each : device.attach())
			send({ each });
		EXPECT_THAT(send(device.describe()), Allowed());
		send(device.configure());
		while (reasons.size() < classes.size())
			reasons.push_back(use(reasons.size()));
		return reasons;
	}
};
