// SPDX-License-Identifier: GPL-2.0
/*
 * usb/keystroke-injection: typing that no person could do, because it is too
 * fast or starts as the device is plugged in. The device then gets no key through
 * until it pauses, or has kept to a person's pace for ten seconds.
 *
 * Speed shows only after some keys, and those arrive. A device that waits, and
 * then types at a person's pace or in short bursts, is not stopped, nor is one that
 * claims an exempt identity. Security keys, barcode scanners and keyboards that
 * play macros type as an injector does: list them. It does not see keys that a
 * driver decodes from a vendor's own protocol, as for Logitech's receivers.
 */
#include "common.h"

#define MS 1000000ULL
#define SECOND (1000 * MS)
/* Even with no pause, a false alarm ends after this long. */
#define PROBATION (10 * SECOND)
/* Keys that may be down as the device is plugged in. */
#define HELD_AT_PLUG_IN 3

LBM_PARAM(__u16, rate, 40, "keys a second that a device may keep up; 0 for no limit");
LBM_PARAM(__u16, burst, 6, "keys that may run ahead of that rate, one after the other");
LBM_PARAM(__u16, chord, 16, "keys that may run ahead of that rate, if they overlap");
LBM_PARAM(__u32, settle_ms, 1000, "time after plug-in in which nobody types");
LBM_PARAM(__u32, pause_ms, 2000, "time with no key pressed that ends an alarm");
LBM_PARAM(struct lbm_usb_id[MAX_IDS], exempt, {}, "devices that may type at will: " ID_FORMAT);

/* For all interfaces of a device together. Times are in nanoseconds. */
struct typist {
	/* When the keys so far, and the strokes, would have been done at the rate. */
	__u64 keys_due, strokes_due;
	__u64 blocked_until, last_alarm;
	__u32 early_keys;
	bool too_early; /* the last alarm's cause */

	/* The last report that pressed keys, until another of its kind comes. */
	__u8 endpoint;
	bool dropped;
	struct lbm_usb_keys last;
};

static __always_inline bool is_same_kind(const struct __lbm_usb *ctx, const struct typist *typist,
					 const struct lbm_usb_keys *keys)
{
	return ctx->endpoint == typist->endpoint && keys->report_id == typist->last.report_id;
}

/* A key held at plug-in, or during an alarm, looks new in each report until one is taken. */
static __always_inline bool is_repeat(const struct __lbm_usb *ctx, const struct typist *typist,
				      const struct lbm_usb_keys *keys)
{
	if (keys->before || keys->pressed > LBM_USB_NAMED_KEYS ||
	    keys->pressed != typist->last.pressed || !is_same_kind(ctx, typist, keys))
		return false;
	for (int i = 0; i < LBM_USB_NAMED_KEYS; i++)
		if (keys->usages[i] != typist->last.usages[i])
			return false;
	return true;
}

/* Whether @count more are over @allowance ahead of the rate. No debt builds up past that. */
static __always_inline bool runs_ahead(__u64 *due, __u64 now, __u32 count, __u32 allowance)
{
	__u64 period = rate ? SECOND / rate : 0, limit = now + allowance * period;

	*due = (*due > now ? *due : now) + count * period;
	if (*due <= limit)
		return false;
	*due = limit;
	return true;
}

/* A stroke starts with no key held, unlike the rest of a chord or a roll. */
static __always_inline bool is_too_fast(struct typist *typist, __u64 now,
					const struct lbm_usb_keys *keys)
{
	bool keys_ahead = runs_ahead(&typist->keys_due, now, keys->pressed, chord);

	return runs_ahead(&typist->strokes_due, now, !keys->held, burst) || keys_ahead;
}

/* Keys that are down already may be reported one by one, but a second stroke is typing. */
static __always_inline bool is_too_early(const struct __lbm_usb *ctx, struct typist *typist,
					 const struct lbm_usb_keys *keys)
{
	bool second_stroke = typist->early_keys && !keys->held;

	if (keys->joined_late || lbm_usb_age_ms(ctx) >= settle_ms)
		return false;
	typist->early_keys += keys->pressed;
	return second_stroke || typist->early_keys > HELD_AT_PLUG_IN;
}

static __always_inline void note_presses(const struct __lbm_usb *ctx, struct typist *typist,
					 const struct lbm_usb_keys *keys)
{
	__u64 now = ctx->time;
	bool blocked = now < typist->blocked_until, too_early, too_fast;

	/* Keys that were dropped must be judged again before they get through. */
	if (is_repeat(ctx, typist, keys) && (blocked || !typist->dropped))
		return;
	too_early = is_too_early(ctx, typist, keys);
	too_fast = is_too_fast(typist, now, keys);
	if (too_early || too_fast) {
		typist->last_alarm = now;
		typist->too_early = too_early;
	}
	typist->dropped = too_early || too_fast ||
			  (blocked && now < typist->last_alarm + PROBATION);
	typist->blocked_until = typist->dropped ? now + pause_ms * MS + 1 : 0;
	typist->endpoint = ctx->endpoint;
	typist->last = *keys;
}

LBM_FILTER(usb, usb_keystroke_injection, LBM_RX | LBM_USB_INTERRUPT | LBM_USB_CLASS)
{
	struct lbm_usb_keys keys = {};
	struct typist *typist;

	if (lbm_usb_is_one_of(ctx, exempt))
		return LBM_ALLOW;
	lbm_usb_get_keys(&keys);
	typist = lbm_state(ctx, struct typist);
	if (!typist)
		return LBM_DROP;

	if (keys.pressed)
		note_presses(ctx, typist, &keys);
	else if (is_same_kind(ctx, typist, &keys))
		typist->last.pressed = 0;

	if (ctx->time >= typist->blocked_until || !(keys.pressed || keys.modifiers))
		return LBM_ALLOW;
	if (typist->too_early)
		return lbm_drop("typing at once after plug-in");
	return lbm_drop("typing faster than a person");
}
