// SPDX-License-Identifier: GPL-2.0
/*
 * bt/min-key-size: no LE pairing that would agree on a short key, and no data on
 * a link that is encrypted with one, as the KNOB attack (CVE-2019-9506) arranges.
 *
 * Classic controllers agree on the size between themselves, so such a link comes
 * up and stays silent. The pack does not demand that a link be encrypted, and
 * does not judge SCO audio, which the silenced link would have had to set up.
 */
#include <lbm_helpers.h>

#define PAIRING_REQUEST 0x01
#define PAIRING_RESPONSE 0x02
#define AT_MAX_KEY_SIZE 8

LBM_PARAM(__u8, min_key_size, 16, "bytes that an encryption key must have, 7 to 16");

LBM_FILTER(bt, bt_min_key_size_pairing, LBM_BT_SMP)
{
	__u8 opcode = ctx->l2cap.smp.opcode;

	if ((opcode == PAIRING_REQUEST || opcode == PAIRING_RESPONSE) &&
	    ctx->data[AT_MAX_KEY_SIZE] < min_key_size)
		return lbm_drop("pairing offers a short key");
	return LBM_ALLOW;
}

LBM_FILTER(bt, bt_min_key_size_data, LBM_BT_ATT | LBM_BT_DATA)
{
	__u8 size = ctx->l2cap.conn.enc_key_size;

	/* The stack calls a link unencrypted if its key is shorter still than it accepts. */
	if (size && size < min_key_size)
		return lbm_drop("link is encrypted with a short key");
	return LBM_ALLOW;
}
