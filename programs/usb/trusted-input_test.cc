// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

struct UsbTrustedInput : UsbFixture {
	const std::string late = "input device was plugged in too late";
	const std::string unlisted = "input device is not listed";

	/* Of a keyboard's copy and another model after 5 s, and a second copy a minute later. */
	Reasons newcomers(const std::vector<std::string> &settings = {})
	{
		const std::pair<std::chrono::seconds, uint16_t> arrivals[] = { { 5s, 2 },
									       { 0s, 3 },
									       { 60s, 2 } };
		const usb::Device first(interface(0, KEYBOARD), 0x1209, 2);
		Reasons reasons;

		now = 1000s;
		load("usb/trusted-input", settings);
		EXPECT_THAT(send(first.plug()), Allowed());
		device.port = 2;
		for (auto [pause, product] : arrivals) {
			now += pause;
			device.product = product;
			reasons.push_back(plug({ KEYBOARD })[0]);
		}
		EXPECT_EQ(plug({ STORAGE, SOUND }), Reasons(2));
		EXPECT_THAT(send(first.interrupt(0x81, zeros(8))), Allowed());
		return reasons;
	}
};

TEST_F(UsbTrustedInput, TrustsOnlyWhatWasThere)
{
	EXPECT_EQ(newcomers(), (Reasons{ late, late, late }));
	EXPECT_EQ(newcomers({ "loaded_ms=1005000" }), (Reasons{ "", "", late }));
}

TEST_F(UsbTrustedInput, ListedDevicesMayComeLater)
{
	EXPECT_EQ(newcomers({ "trusted=1209:0002" }), (Reasons{ "", unlisted, "" }));
}

TEST_F(UsbTrustedInput, GraceEnds)
{
	EXPECT_EQ(newcomers({ "grace_ms=5000" }), (Reasons{ "", "", late }));
	EXPECT_EQ(newcomers({ "grace_ms=4999" }), (Reasons{ late, late, late }));
	EXPECT_EQ(newcomers({ "trusted=1209:0002", "grace_ms=5000" }),
		  (Reasons{ "", unlisted, late }));
}
