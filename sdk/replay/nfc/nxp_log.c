// SPDX-License-Identifier: GPL-2.0
/*
 * NCI packets as NXP's stack logs them, on Android and Linux, X for sent and R
 * for received: "01-02 10:20:30.400 D NxpNciX : len =   4 > 20000101".
 */
#include <lbm/nfc_abi.h>

#include "nci.h"
#include "scan.h"
#include "text.h"

#define TAG "nxpnci"
#define LEAP_YEAR 1972 /* logcat names no year */

/* The line after "len =", or NULL if it shows no packet. */
static const char *find_packet(const char *text, u32 *direction)
{
	for (const char *tag = text; (tag = strstr(tag, TAG));) {
		struct scanner line;

		tag += strlen(TAG);
		if ((*tag != 'x' && *tag != 'r') || g_ascii_isalnum(tag[1]))
			continue;
		*direction = *tag == 'x' ? LBM_TX : LBM_RX;
		line = (struct scanner){ strchrnul(tag, ':') };
		scan_word(&line, ":");
		scan_word(&line, "len");
		scan_word(&line, "=");
		return line.failed ? NULL : line.at;
	}
	return NULL;
}

/* Of a line that starts with "[YYYY-]MM-DD HH:MM:SS.fraction"; otherwise 0. */
static u64 time_of(const char *text)
{
	g_autofree char *date = NULL;
	g_autoptr(GDateTime) time = NULL;
	char day[11], clock[19];

	if (sscanf(text, "%10[0-9-] %18[0-9:.]", day, clock) != 2)
		return 0;
	date = strlen(day) == strlen("MM-DD") ? text_of("%d-%sT%sZ", LEAP_YEAR, day, clock) :
						text_of("%sT%sZ", day, clock);
	time = g_date_time_new_from_iso8601(date, NULL);
	if (!time)
		return 0;
	return ((u64)g_date_time_to_unix(time) * 1000000 + g_date_time_get_microsecond(time)) *
	       1000;
}

static bool claims(const char *text)
{
	return find_packet(text, &(u32){ 0 });
}

static bool parse(const char *text, struct frame *frame, GByteArray *bytes)
{
	struct nci_record record = {};
	struct scanner line = { find_packet(text, &record.direction) };
	u32 kept;

	frame->encapsulation = ENCAP_NCI;
	frame->time = time_of(text);
	record.length = scan_unsigned(&line, 10, UINT16_MAX);
	line.at += strspn(line.at, " \t<=>");
	kept = scan_bytes(&line, bytes);
	g_byte_array_prepend(bytes, (const u8 *)&record, sizeof(record));
	if (line.failed)
		return false;
	/* A log may cut a long line anywhere. */
	if (kept < record.length)
		return kept >= LBM_NFC_HEADER_SIZE;
	return kept == record.length && !*line.at;
}

TEXT_FORMAT(nxp_log) = { "a length and then that many bytes in hex", .shares_file = true,
			 .claims = claims, .parse = parse };
