// SPDX-License-Identifier: GPL-2.0
/* NCI packets as `tx HEX` and `rx HEX` lines. */
#include "nci.h"
#include "scan.h"
#include "text.h"

/* LBM_TX, LBM_RX, or 0 if the line starts with neither. */
static u32 scan_direction(struct scanner *line)
{
	u32 direction = scan_optional(line, "tx") ? LBM_TX : scan_optional(line, "rx") ? LBM_RX : 0;

	return g_ascii_isspace(*line->at) ? direction : 0;
}

static bool claims(const char *text)
{
	struct scanner line = { text };

	return scan_direction(&line) && g_ascii_isxdigit(line.at[strspn(line.at, " \t")]);
}

static bool parse(const char *text, struct frame *frame, GByteArray *bytes)
{
	struct scanner line = { text };
	struct nci_record record = { scan_direction(&line) };

	frame->encapsulation = ENCAP_NCI;
	record.length = scan_bytes(&line, bytes);
	g_byte_array_prepend(bytes, (const u8 *)&record, sizeof(record));
	return record.direction && !*line.at;
}

TEXT_FORMAT(nci_lines) = { "tx or rx and then pairs of hex digits", .claims = claims,
			   .parse = parse };
