/* SPDX-License-Identifier: GPL-2.0 */
/* Builds NCI packets. An opcode is as lbm_nfc_opcode() has it: 0x0103 is RF_DISCOVER. */
#pragma once

#include <lbm/test/packets.h>

namespace lbm::test::nfc
{

/* Any bytes at all, from the packet's header on. */
inline Packets packet(Direction direction, const Bytes &bytes)
{
	return { { LBM_TEST_NCI, direction, bytes } };
}

inline Packets control(Direction direction, uint8_t type, uint16_t opcode, const Bytes &payload)
{
	return packet(direction, u8(type << 5 | opcode >> 8) + u8(opcode & 0xff) +
					 u8(payload.size()) + payload);
}

inline Packets command(uint16_t opcode, const Bytes &payload = {})
{
	return control(TX, 1, opcode, payload);
}

inline Packets response(uint16_t opcode, const Bytes &payload = {})
{
	return control(RX, 2, opcode, payload);
}

inline Packets notification(uint16_t opcode, const Bytes &payload = {})
{
	return control(RX, 3, opcode, payload);
}

/* With @more, a segment that another follows. */
inline Packets data(Direction direction, uint8_t connection, const Bytes &payload,
		    bool more = false)
{
	return packet(direction, u8(more << 4 | connection) + u8(0) + u8(payload.size()) + payload);
}

}
