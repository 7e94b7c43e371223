// SPDX-License-Identifier: GPL-2.0
/* tests/host has the policy's files and their mistakes, and holds random rules to an evaluator. */
#include <filesystem>
#include <fstream>

#include "traffic.hh"

struct UsbDevices : UsbFixture {
	void load_rules(const std::string &rules)
	{
		std::string folder = testing::TempDir() + "lbm-XXXXXX";

		ASSERT_TRUE(mkdtemp(folder.data()));
		std::ofstream(folder + "/test.rules") << rules;
		load_device_policy(folder);
		std::filesystem::remove_all(folder);
	}
};

TEST_F(UsbDevices, TheFirstRuleThatMatchesAnInterfaceDecides)
{
	load_rules(R"(
		allow usb.serial == "mine"
		drop keys: usb.bInterfaceClass == USB_CLASS_HID
		allow any usb.interfaces in {08:*:*}
		default drop)");
	EXPECT_EQ(plug({ STORAGE, KEYBOARD, SOUND }), (Reasons{ "", "keys", "" }));
	EXPECT_EQ(plug({ SOUND })[0], "default");
	device.serial = "mine";
	EXPECT_EQ(plug({ KEYBOARD, SOUND }), Reasons(2));
}

TEST_F(UsbDevices, ReachesTheRuleAfterTenThousandDevices)
{
	std::string rules;

	for (int i = 0; i < 10000; i++)
		rules += "allow usb.idVendor == 0x1209 && usb.idProduct == 1 && usb.hash == \"" +
			 std::string(38, '0') + std::to_string(100000 + i) + "\"\n";
	load_rules(rules + "drop last: usb.bInterfaceNumber == 1");
	EXPECT_EQ(plug({ STORAGE, KEYBOARD }), (Reasons{ "", "last" }));
}
