// SPDX-License-Identifier: GPL-2.0
/* usbmon's text, the 1u and 1t of Documentation/usb/usbmon.rst, made into its binary records. */
#include <wiretap/wtap.h>

#include "scan.h"
#include "text.h"
#include "usb/usbmon.h"

#define FRAMES_SHOWN 5
#define CLOCK_PERIOD 4096000000ULL /* microseconds */

/* Up to the address's first colon, which is enough to tell this format from others. */
static u64 scan_start(struct scanner *line, struct usbmon_record *record)
{
	u64 stamp;

	record->id = scan_unsigned(line, 16, UINT64_MAX);
	stamp = scan_unsigned(line, 10, U32_MAX);
	record->event = "SCE"[scan_choice(line, "sce")];
	record->pipe = scan_choice(line, "zicb");
	record->endpoint = scan_choice(line, "oi") ? USB_DIR_IN : USB_DIR_OUT;
	scan_word(line, ":");
	return stamp;
}

/* Returns whether it names a bus, as only 1u does. */
static bool scan_address(struct scanner *line, struct usbmon_record *record)
{
	u64 bus = 0, address = scan_unsigned(line, 10, UINT16_MAX), endpoint;
	bool has_bus;

	scan_word(line, ":");
	endpoint = scan_unsigned(line, 10, UINT8_MAX);
	has_bus = scan_optional(line, ":");
	if (has_bus) {
		bus = address;
		address = endpoint;
		endpoint = scan_unsigned(line, 10, UINT8_MAX);
	}
	line->failed |= address > UINT8_MAX || endpoint > USB_ENDPOINT_NUMBER_MASK;
	record->bus = bus;
	record->address = address;
	record->endpoint |= endpoint;
	return has_bus;
}

static void scan_setup(struct scanner *line, struct usbmon_record *record)
{
	record->no_setup = 0;
	record->setup.bRequestType = scan_unsigned(line, 16, UINT8_MAX);
	record->setup.bRequest = scan_unsigned(line, 16, UINT8_MAX);
	record->setup.wValue = htole16(scan_unsigned(line, 16, UINT16_MAX));
	record->setup.wIndex = htole16(scan_unsigned(line, 16, UINT16_MAX));
	record->setup.wLength = htole16(scan_unsigned(line, 16, UINT16_MAX));
}

static void scan_setup_or_status(struct scanner *line, struct usbmon_record *record)
{
	s32 *const extras[] = { &record->interval, &record->start_frame, &record->error_count };

	if (scan_optional(line, "s")) {
		scan_setup(line, record);
	} else if (g_ascii_isalpha(*line->at)) {
		/* A letter says why there is no setup packet, and blanks stand for it. */
		line->at += 1 + strspn(line->at + 1, "_ \t");
	} else {
		record->status = scan_signed(line);
		for (size_t i = 0; i < ARRAY_SIZE(extras) && scan_optional(line, ":"); i++)
			*extras[i] = scan_signed(line);
	}
}

/* Returns the sum of their lengths. */
static u32 scan_frames(struct scanner *line, struct usbmon_record *record, GByteArray *bytes)
{
	u32 total = 0;

	record->frames = scan_unsigned(line, 10, U32_MAX);
	record->frames_captured = min_t(u32, record->frames, FRAMES_SHOWN);
	for (u32 i = 0; i < record->frames_captured; i++) {
		u32 frame[4] = { scan_signed(line) };

		scan_word(line, ":");
		frame[1] = scan_unsigned(line, 10, U32_MAX);
		scan_word(line, ":");
		frame[2] = scan_unsigned(line, 10, U32_MAX);
		total += frame[2];
		g_byte_array_append(bytes, (const u8 *)frame, sizeof(frame));
	}
	return total;
}

static void scan_data(struct scanner *line, struct usbmon_record *record, GByteArray *bytes)
{
	record->length = scan_unsigned(line, 10, U32_MAX);
	record->no_data = scan_optional(line, "=") ? 0 : '-';
	if (!record->no_data)
		record->captured = scan_bytes(line, bytes);
	else if (*line->at && !g_ascii_isdigit(*line->at))
		line->at++; /* a character that says why */
}

static u64 unwrapped(u64 stamp)
{
	static u64 last, periods;

	periods += stamp + CLOCK_PERIOD / 2 < last;
	last = stamp;
	return periods * CLOCK_PERIOD + stamp;
}

static bool claims(const char *text)
{
	struct scanner line = { text };

	scan_start(&line, &(struct usbmon_record){});
	return !line.failed;
}

static bool parse(const char *text, struct frame *frame, GByteArray *bytes)
{
	struct usbmon_record record = { .no_setup = '-' };
	struct scanner line = { text };
	bool is_1u, has_frames;
	u32 transferred = 0;

	g_byte_array_set_size(bytes, sizeof(record));
	frame->encapsulation = WTAP_ENCAP_USB_LINUX_MMAPPED;
	frame->time = unwrapped(scan_start(&line, &record)) * 1000;
	is_1u = scan_address(&line, &record);
	scan_setup_or_status(&line, &record);
	has_frames = record.pipe == LBM_USB_PIPE_ISOCHRONOUS && record.event != 'E';
	/* A record that has more frames than it shows is skipped, and 1t shows none. */
	if (has_frames && is_1u)
		transferred = scan_frames(&line, &record, bytes);
	else if (has_frames)
		record.frames = U32_MAX;
	scan_data(&line, &record, bytes);
	/* Unlike a binary record, the text gives the buffer's size here. */
	if (has_frames && record.event == 'C')
		record.length = transferred;
	memcpy(bytes->data, &record, sizeof(record));
	return !line.failed && !*line.at;
}

TEXT_FORMAT(usbmon_text) = { "a usbmon event", .claims = claims, .parse = parse };
