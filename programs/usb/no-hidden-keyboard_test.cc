// SPDX-License-Identifier: GPL-2.0
/* The cases on report layouts are in tests/host, with the layouts that the guest's tests use. */
#include "traffic.hh"

struct UsbNoHiddenKeyboard : UsbFixture {
	static constexpr usb::Class MOUSE{ 3, 1, 2 }, SERIAL{ 2, 2, 1 }, DATA{ 10 };

	const Classes networks = { { 2, 6 },	   { 2, 12, 7 },   { 2, 13 },	   { 2, 14 },
				   { 2, 2, 0xff }, { 0xe0, 1, 3 }, { 0xef, 1, 1 }, { 0xef, 4, 1 },
				   { 0xfe, 2 },	   { 0xe0, 1, 1 } };
	const std::string types = "storage that types", nets = "storage that networks";

	void SetUp() override
	{
		load("usb/no-hidden-keyboard");
	}

	/* Of three devices, those that may type. */
	std::string spared(const std::string &known)
	{
		const std::pair<uint16_t, const char *> identities[] = { { 0xab, "S:1" },
									 { 0xab, "S:10" },
									 { 0, "S:1" } };
		std::string marks;

		load("usb/no-hidden-keyboard", { "known=" + known });
		for (const auto &identity : identities) {
			std::tie(device.product, device.serial) = identity;
			marks += plug({ KEYBOARD, STORAGE })[0].empty() ? 'x' : '-';
		}
		return marks;
	}
};

TEST_F(UsbNoHiddenKeyboard, StorageNeitherTypesNorNetworks)
{
	EXPECT_EQ(plug({ STORAGE, KEYBOARD, MOUSE, DATA, SOUND, VENDOR }),
		  (Reasons{ "", types, types, nets, "", "" }));
	for (usb::Class network : networks) {
		EXPECT_EQ(plug({ network, STORAGE }), (Reasons{ nets, "" }));
		EXPECT_EQ(plug({ KEYBOARD, DATA, network }), Reasons(3));
	}
}

TEST_F(UsbNoHiddenKeyboard, NeitherCanHideInAnotherSetting)
{
	EXPECT_EQ(plug({ KEYBOARD }, interface(0, STORAGE, 1))[0], types);
	EXPECT_EQ(plug({ STORAGE, VENDOR }, interface(1, KEYBOARD, 1)), Reasons(2));
	send(device.control(USB_RECIP_INTERFACE, USB_REQ_SET_INTERFACE, 1, 1));
	EXPECT_EQ(use(1), types);
}

TEST_F(UsbNoHiddenKeyboard, StorageCannotHideInAnotherConfiguration)
{
	device.other_configurations = { interface(0, STORAGE) };
	EXPECT_EQ(plug({ KEYBOARD })[0], types);
}

/* btusb takes any first interface of such a device. */
TEST_F(UsbNoHiddenKeyboard, TheDevicesOwnClassCounts)
{
	device.device_class.code = USB_CLASS_WIRELESS_CONTROLLER;
	EXPECT_EQ(plug({ SERIAL, DATA, VENDOR, STORAGE }), (Reasons{ nets, nets, nets, "" }));
}

TEST_F(UsbNoHiddenKeyboard, ASerialPortIsAChoice)
{
	EXPECT_EQ(plug({ STORAGE, SERIAL, DATA }), Reasons(3));
	load("usb/no-hidden-keyboard", { "serial_ports=no" });
	EXPECT_EQ(plug({ STORAGE, SERIAL, DATA }), (Reasons{ "", nets, nets }));
}

TEST_F(UsbNoHiddenKeyboard, KnownDevicesAreSpared)
{
	EXPECT_EQ(spared("1209:00aB"), "xx-");
	EXPECT_EQ(spared("046d:*, 1209:00ab:S:1"), "x--");
	EXPECT_EQ(spared("1209:*"), "xxx");
	EXPECT_EQ(spared("1209:*:S:1"), "x-x");
	EXPECT_EQ(spared("1208:*,1209:00ab:S"), "---");
}
