// SPDX-License-Identifier: GPL-2.0
#include <lbm/test.h>

using namespace lbm::test;

struct MyFilterTest : Fixture {
	usb::Device keyboard{ usb::boot_keyboard(), 0x413c };
	Bytes key_press = hex("00 00 04 00 00 00 00 00");

	void SetUp() override
	{
		load("usb/my-filter");
	}
};

TEST_F(MyFilterTest, AllowsTheTrustedVendor)
{
	EXPECT_THAT(send(keyboard.plug() + keyboard.interrupt(0x81, key_press)), Allowed());
}

TEST_F(MyFilterTest, DropsAndCountsOtherVendors)
{
	Map<uint16_t, uint64_t> drops("drops");

	keyboard.vendor = 0x1209;
	send(keyboard.plug());
	for (int i = 0; i < 2; i++)
		EXPECT_THAT(send(keyboard.interrupt(0x81, key_press)),
			    DroppedFor("input from an untrusted vendor"));
	EXPECT_EQ(drops.get(0x1209), 2U);
	save("my-filter.pcap");
}

TEST_F(MyFilterTest, TheVendorIsAParameter)
{
	load("usb/my-filter", { "vendor=0x046d" });
	EXPECT_THAT(send(keyboard.plug() + keyboard.interrupt(0x81, key_press)), Dropped());
}
