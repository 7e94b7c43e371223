/* SPDX-License-Identifier: GPL-2.0 */
/* Builds USB descriptors and transfers. */
#pragma once

#include <algorithm>
#include <bitset>

#include <lbm/test/packets.h>
#include <linux/usb/ch11.h>
#include <linux/usb/ch9.h>

namespace lbm::test::usb
{

inline Bytes descriptor(uint8_t type, const Bytes &body)
{
	return u8(2 + body.size()) + u8(type) + body;
}

/* Calls @visit with the start of each descriptor of @type that has @size bytes or more. */
template <typename Visit> void for_each(const Bytes &chain, uint8_t type, size_t size, Visit visit)
{
	for (size_t at = 0; at + size <= chain.size() && chain[at]; at += chain[at])
		if (chain[at + 1] == type && chain[at] >= size)
			visit(&chain[at]);
}

/* @type is such as USB_ENDPOINT_XFER_BULK. */
inline Bytes endpoint(uint8_t address, uint8_t type, uint16_t size = 64, uint8_t interval = 1)
{
	return descriptor(USB_DT_ENDPOINT, Bytes{ address, type } + le16(size) + u8(interval));
}

struct Class {
	uint8_t code, subclass = 0, protocol = 0;
};

/* With its endpoints and class descriptors, the @parts. */
inline Bytes interface(uint8_t number, Class of, const Bytes &parts = {}, uint8_t setting = 0)
{
	uint8_t endpoints = 0;

	for_each(parts, USB_DT_ENDPOINT, 2, [&](const uint8_t *) { endpoints++; });
	return descriptor(USB_DT_INTERFACE,
			  { number, setting, endpoints, of.code, of.subclass, of.protocol, 0 }) +
	       parts;
}

inline Bytes configuration(const Bytes &interfaces, uint8_t value = 1)
{
	std::bitset<256> numbers;

	for_each(interfaces, USB_DT_INTERFACE, 3, [&](const uint8_t *at) { numbers.set(at[2]); });
	return descriptor(USB_DT_CONFIG, le16(USB_DT_CONFIG_SIZE + interfaces.size()) +
						 u8(numbers.count()) +
						 Bytes{ value, 0, USB_CONFIG_ATT_ONE, 50 }) +
	       interfaces;
}

inline Bytes string(const std::string &latin1)
{
	Bytes units;

	for (unsigned char character : latin1)
		units = units + le16(character);
	return descriptor(USB_DT_STRING, units);
}

/* Until a report descriptor is sent, its reports are read by the boot protocol. */
inline Bytes boot_keyboard(uint8_t number = 0)
{
	return interface(number, { USB_CLASS_HID, 1, 1 },
			 endpoint(USB_DIR_IN | (number + 1), USB_ENDPOINT_XFER_INT));
}

/* A device on bus 1. Its functions build its traffic. */
class Device
{
public:
	Bytes interfaces;
	uint16_t vendor, product;
	std::string serial = "0001";
	Class device_class = {};
	std::vector<Bytes> other_configurations; /* the interfaces of each; none is ever set */
	const Device *hub = nullptr; /* or the root hub */
	uint8_t port = 1;

	explicit Device(Bytes its_interfaces = {}, uint16_t idVendor = 0x1209,
			uint16_t idProduct = 0x0001)
		: interfaces(std::move(its_interfaces)), vendor(idVendor), product(idProduct)
	{
	}

	/* Devices in different ports are different devices. */
	uint8_t address() const
	{
		unsigned int number =
			(hub ? (hub->address() - ROOT_HUB) * 16 : 0) + ROOT_HUB + port;

		if (!port || port > 15 || number > 127)
			throw std::out_of_range(
				"use ports 1 to 15, and hubs only in root ports 1 to 6");
		return number;
	}

	Bytes device_descriptor() const
	{
		auto [code, subclass, protocol] = device_class;
		Bytes identity = le16(vendor) + le16(product) + le16(0x100) + Bytes{ 1, 2, 3 };

		return descriptor(USB_DT_DEVICE,
				  le16(0x200) + Bytes{ code, subclass, protocol, 64 } + identity +
					  u8(1 + other_configurations.size()));
	}

	/* Takes the place of whatever was in the port. */
	Packets plug() const
	{
		return attach() + describe() + configure();
	}

	/* The three steps of that. */
	Packets attach() const
	{
		return hub_request(USB_REQ_CLEAR_FEATURE, USB_PORT_FEAT_C_CONNECTION) +
		       hub_request(USB_REQ_SET_FEATURE, USB_PORT_FEAT_RESET);
	}

	Packets describe() const
	{
		Packets reads = get_descriptor(USB_DT_DEVICE, device_descriptor());

		for (size_t i = 0; i <= other_configurations.size(); i++) {
			Bytes whole =
				configuration(i ? other_configurations[i - 1] : interfaces, i + 1);

			reads = reads +
				get_descriptor(USB_DT_CONFIG, whole, i, USB_DT_CONFIG_SIZE) +
				get_descriptor(USB_DT_CONFIG, whole, i);
		}
		return reads + get_descriptor(USB_DT_STRING, string("Product"), 2, 255) +
		       get_descriptor(USB_DT_STRING, string("Maker"), 1, 255) +
		       get_descriptor(USB_DT_STRING, string(serial), 3, 255);
	}

	Packets configure() const
	{
		return control(USB_DIR_OUT, USB_REQ_SET_CONFIGURATION, 1);
	}

	/*
	 * Each transfer is a submission and a completion, with the @data in the one that its
	 * direction calls for. The host asks for just that much, unless @asked says otherwise.
	 */
	Packets control(uint8_t type, uint8_t request, uint16_t value = 0, uint16_t index = 0,
			const Bytes &data = {}, size_t asked = 0) const
	{
		Packets both = transfer(CONTROL, type & USB_DIR_IN, data, asked);
		Bytes setup = Bytes{ type, request } + le16(value) + le16(index) +
			      le16(both[0].urb.length);

		std::copy(setup.begin(), setup.end(), both[0].urb.setup);
		return both;
	}

	Packets get_descriptor(uint8_t type, const Bytes &reply, uint8_t index = 0,
			       size_t asked = 0) const
	{
		return control(USB_DIR_IN, USB_REQ_GET_DESCRIPTOR, type << 8 | index, 0, reply,
			       asked);
	}

	Packets bulk(uint8_t to, const Bytes &data, size_t asked = 0) const
	{
		return transfer(BULK, to, data, asked);
	}

	Packets interrupt(uint8_t to, const Bytes &data, size_t asked = 0) const
	{
		return transfer(INTERRUPT, to, data, asked);
	}

	/* The data is cut into frames of one size. */
	Packets isochronous(uint8_t to, const Bytes &data, uint32_t frame_count = 1) const
	{
		Packets both = transfer(ISOCHRONOUS, to, data, 0);

		if (!frame_count || data.size() % frame_count)
			throw std::invalid_argument(
				"the data does not divide into that many frames");
		both[0].urb.frame_count = both[1].urb.frame_count = frame_count;
		return both;
	}

private:
	enum Pipe : uint8_t { ISOCHRONOUS, INTERRUPT, CONTROL, BULK };
	static constexpr uint8_t ROOT_HUB = 1;

	Packets transfer(Pipe pipe, uint8_t to, const Bytes &data, size_t asked) const
	{
		uint32_t room = asked ? asked : data.size();
		uint32_t done = std::min<size_t>(room, data.size());
		Packets both = {
			{ LBM_TEST_USB, TX, {}, { address(), pipe, to, {}, room, 0, 0 } },
			{ LBM_TEST_USB, RX, {}, { address(), pipe, to, {}, done, 0, 0 } },
		};

		both[to & USB_DIR_IN ? RX : TX].bytes = resized(data, done);
		return both;
	}

	Packets hub_request(uint8_t request, uint16_t feature) const
	{
		Packets both = control(USB_RT_PORT, request, feature, port);

		both[0].urb.address = both[1].urb.address = hub ? hub->address() : ROOT_HUB;
		return both;
	}
};

/* The transfer, ending with a @status such as -EPIPE for a stall. */
inline Packets failed(Packets transfer, int status)
{
	transfer.back().urb.status = status;
	return transfer;
}

}
