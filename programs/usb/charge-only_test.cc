// SPDX-License-Identifier: GPL-2.0
#include "traffic.hh"

struct UsbChargeOnly : UsbFixture {
	/* The ports whose devices are silenced, of a hub, two behind it and one more. */
	std::vector<std::string> silenced(const std::string &setting)
	{
		usb::Device hub(interface(0, { USB_CLASS_HUB }));
		std::vector<std::string> ports;
		auto try_port = [&](const char *name, const usb::Device *parent, uint8_t port) {
			device.hub = parent;
			device.port = port;
			if (!plug({ VENDOR })[0].empty())
				ports.emplace_back(name);
		};

		load("usb/charge-only", { "ports=" + setting });
		if (send(hub.plug()).dropped())
			ports.emplace_back("1");
		try_port("1.2", &hub, 2);
		try_port("1.3", &hub, 3);
		try_port("12", nullptr, 12);
		return ports;
	}
};

TEST_F(UsbChargeOnly, CoversAPortAndAllBehindIt)
{
	EXPECT_THAT(silenced("1-1"), testing::ElementsAre("1", "1.2", "1.3"));
	EXPECT_THAT(silenced("1-1.3, 1-12"), testing::ElementsAre("1.3", "12"));
	EXPECT_THAT(silenced("2-1,1-2,1-1.2.1"), testing::IsEmpty());
}

TEST_F(UsbChargeOnly, LeavesTheUsbCoreItsRequests)
{
	const auto dropped = DroppedFor("charge-only port");

	load("usb/charge-only", { "ports=1-1" });
	plug({ VENDOR });
	EXPECT_THAT(send(device.get_descriptor(USB_DT_STRING, usb::string("x"))), Allowed());
	EXPECT_THAT(send(device.control(0, USB_REQ_SET_SEL, 0, 0, zeros(6))), Allowed());
	EXPECT_THAT(send(device.control(0, USB_REQ_SET_SEL, 0, 0, zeros(7))), dropped);
	EXPECT_THAT(send(device.control(0, USB_REQ_SET_DESCRIPTOR, 0, 0, { 1 })), dropped);
	for (uint8_t type : { 0x40, 0xc0, 0x20, 0xa0 })
		EXPECT_THAT(send(device.control(type, 1, 0, 0, { 1 })), dropped);
}
