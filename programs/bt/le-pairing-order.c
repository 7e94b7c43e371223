// SPDX-License-Identifier: GPL-2.0
/*
 * bt/le-pairing-order: the steps of LE pairing come in the order of the Core
 * Specification (volume 3 part H, appendix C), each from the right side, and
 * keys are sent only after pairing, on an encrypted link.
 *
 * It does not check the cryptography or the method chosen, and a pairing that is
 * under way when it is loaded fails.
 */
#include <lbm_helpers.h>

#define LE_SMP_CID 6
#define CENTRAL 0
#define AT_AUTH_REQ 7
#define SECURE_CONNECTIONS 0x08

enum {
	REQUEST = 1,
	RESPONSE,
	CONFIRM,
	RANDOM,
	FAILED,
	FIRST_KEY,
	LAST_KEY = 0x0a,
	SECURITY_REQUEST,
	PUBLIC_KEY,
	DHKEY_CHECK,
	KEYPRESS,
};

/* How many of each step a side has taken. */
struct side {
	__u8 features, public_keys, confirms, randoms, checks;
};

struct pairing {
	__u8 initiator; /* its direction */
	bool secure_connections;
	struct side first, second; /* the initiator, and the responder */
};

static __always_inline bool has_agreed(const struct pairing *pairing)
{
	return pairing->secure_connections ? pairing->second.checks : pairing->second.randoms;
}

/* The initiator takes a step, and the responder follows with the same. */
static __always_inline bool take_turn(__u8 *first, __u8 *second, bool initiates)
{
	if (initiates ? *first != *second : *first <= *second)
		return false;
	return initiates ? ++*first : ++*second;
}

#define TAKE_TURN(pairing, initiates, step) \
	take_turn(&(pairing)->first.step, &(pairing)->second.step, initiates)

static __always_inline bool take_legacy_step(struct pairing *pairing, bool initiates, __u8 opcode)
{
	if (opcode == CONFIRM)
		return !pairing->second.confirms && TAKE_TURN(pairing, initiates, confirms);
	return opcode == RANDOM && pairing->second.confirms &&
	       TAKE_TURN(pairing, initiates, randoms);
}

/* Who confirms depends on the method, and passkey entry has twenty rounds. */
static __always_inline bool take_secure_step(struct pairing *pairing, bool initiates, __u8 opcode)
{
	struct side *own = initiates ? &pairing->first : &pairing->second;
	bool between_rounds = pairing->first.randoms == pairing->second.randoms;

	if (!pairing->second.public_keys)
		return opcode == PUBLIC_KEY && TAKE_TURN(pairing, initiates, public_keys);
	if (opcode == DHKEY_CHECK)
		return pairing->second.randoms && between_rounds &&
		       TAKE_TURN(pairing, initiates, checks);
	if (pairing->first.checks)
		return false;
	if (opcode == CONFIRM && between_rounds && own->confirms == own->randoms)
		return ++own->confirms;
	return opcode == RANDOM && TAKE_TURN(pairing, initiates, randoms);
}

static __always_inline bool take_step(const struct __lbm_bt *ctx, struct pairing *pairing)
{
	bool initiates = ctx->direction == pairing->initiator;
	bool secure = ctx->data[AT_AUTH_REQ] & SECURE_CONNECTIONS;
	__u8 opcode = ctx->l2cap.smp.opcode;

	if (opcode == FAILED)
		*pairing = (struct pairing){};
	if (opcode == FAILED || opcode == SECURITY_REQUEST || !opcode || opcode > KEYPRESS)
		return true;
	if (opcode == REQUEST) {
		bool from_central = (ctx->direction == LBM_TX) == (ctx->l2cap.conn.role == CENTRAL);

		if (!from_central || (pairing->first.features && !has_agreed(pairing)))
			return false;
		*pairing = (struct pairing){ ctx->direction, secure, .first.features = 1 };
		return true;
	}
	if (opcode >= FIRST_KEY && opcode <= LAST_KEY)
		return has_agreed(pairing) && ctx->l2cap.conn.encrypted;
	if (opcode == RESPONSE) {
		if (initiates || !TAKE_TURN(pairing, false, features))
			return false;
		pairing->secure_connections &= secure;
		return true;
	}
	if (!pairing->second.features || has_agreed(pairing))
		return false;
	if (opcode == KEYPRESS)
		return true;
	/* Linux makes allowance for devices that offer Secure Connections and cannot do it. */
	if (opcode == CONFIRM && initiates && ctx->direction == LBM_RX &&
	    !pairing->first.public_keys)
		pairing->secure_connections = false;
	return pairing->secure_connections ? take_secure_step(pairing, initiates, opcode) :
					     take_legacy_step(pairing, initiates, opcode);
}

LBM_FILTER(bt, bt_le_pairing_order, LBM_BT_SMP)
{
	struct pairing *pairing;

	if (ctx->l2cap.cid != LE_SMP_CID)
		return LBM_ALLOW;
	pairing = lbm_state(ctx, struct pairing);
	return pairing && take_step(ctx, pairing) ? LBM_ALLOW :
						    lbm_drop("pairing step out of order");
}
