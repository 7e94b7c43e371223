/* SPDX-License-Identifier: GPL-2.0 */
/* Builds Bluetooth HCI packets and L2CAP frames. */
#pragma once

#include <algorithm>

#include <lbm/test/packets.h>

namespace lbm::test::bt
{

enum Type : uint8_t { COMMAND = 1, ACL, SCO, EVENT, ISO };
enum Channel : uint16_t { SIGNALLING = 1, ATT = 4, LE_SIGNALLING, SMP };
enum Role : uint8_t { CENTRAL, PERIPHERAL };

/* 0x001122334455 is 00:11:22:33:44:55. */
inline Bytes address(uint64_t number)
{
	return le(number, 6);
}

/* Any bytes at all, from the packet's header on. */
inline Packets packet(Direction direction, Type type, const Bytes &bytes)
{
	return { { LBM_TEST_HCI, direction, u8(type) + bytes } };
}

inline Packets command(uint16_t opcode, const Bytes &parameters = {})
{
	return packet(TX, COMMAND, le16(opcode) + u8(parameters.size()) + parameters);
}

inline Packets event(uint8_t code, const Bytes &parameters = {})
{
	return packet(RX, EVENT, u8(code) + u8(parameters.size()) + parameters);
}

inline Packets le_event(uint8_t subevent, const Bytes &parameters = {})
{
	return event(0x3e, u8(subevent) + parameters);
}

inline Packets command_complete(uint16_t opcode, const Bytes &results)
{
	return event(0x0e, u8(1) + le16(opcode) + results);
}

/* One command for a signalling channel's frame. */
inline Bytes signal(uint8_t code, const Bytes &data = {}, uint8_t identifier = 1)
{
	return Bytes{ code, identifier } + le16(data.size()) + data;
}

/* A link to a peer. Its functions build its traffic. */
struct Connection {
	uint64_t peer = 0x001122334455;
	uint16_t handle = 0x40;
	size_t fragment_size = 1021; /* of an ACL packet's data */

	Packets connect() const
	{
		return event(0x03, u8(0) + le16(handle) + address(peer) + Bytes{ 1, 0 });
	}

	/* @role is ours. */
	Packets connect_le(Role role = CENTRAL, uint8_t address_type = 0) const
	{
		return le_event(0x01, u8(0) + le16(handle) + Bytes{ role, address_type } +
					      address(peer) + zeros(7));
	}

	Packets encrypt() const
	{
		return event(0x08, u8(0) + le16(handle) + u8(1));
	}

	Packets disconnect() const
	{
		return event(0x05, u8(0) + le16(handle) + u8(0x13));
	}

	Packets acl(Direction direction, const Bytes &data, bool first = true) const
	{
		return packet(direction, ACL,
			      le16(handle | (first ? 0x2000 : 0x1000)) + le16(data.size()) + data);
	}

	Packets sco(Direction direction, const Bytes &data) const
	{
		return packet(direction, SCO, le16(handle) + u8(data.size()) + data);
	}

	/* An L2CAP frame, in as many ACL packets as it takes. */
	Packets frame(Direction direction, uint16_t channel, const Bytes &data) const
	{
		Bytes whole = le16(data.size()) + le16(channel) + data;
		Packets fragments;

		for (auto at = whole.begin(); at != whole.end();) {
			auto end = at + std::clamp<ptrdiff_t>(fragment_size, 1, whole.end() - at);

			fragments.push_back(acl(direction, { at, end }, at == whole.begin())[0]);
			at = end;
		}
		return fragments;
	}
};

}
