// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Finding the author's own source lines in an ELF. Those of LBM's headers would not help. */
#include "internal.h"

struct search {
	const struct lbm_object *object;
	struct lbm_line *line;
	__u64 offset;
	const char *place;
	size_t place_length;
};

static bool read_line(const struct lbm_object *object, const struct bpf_line_info *info,
		      struct lbm_line *line)
{
	const char *file = lbm_btf_text(object, info->file_name_off);
	const char *text = lbm_btf_text(object, info->line_off);
	__u32 number = BPF_LINE_INFO_LINE_NUM(info->line_col);

	if (!number || !strcmp(basename(file), "lbm_helpers.h") || strstr(file, "/include/lbm/") ||
	    strstr(file, "/include/bpf/"))
		return false;
	*line = (struct lbm_line){ file, number, text + strspn(text, " \t") };
	return true;
}

static int visit_until(void *data, const union lbm_record *record)
{
	const struct search *search = data;

	if (record->line.insn_off > search->offset && search->line->number)
		return true;
	read_line(search->object, &record->line, search->line);
	return false;
}

/* The last line that starts at or before @offset, or else the first. */
struct lbm_line lbm_line_at(const struct lbm_object *object, const char *section, __u64 offset)
{
	struct lbm_line line = { "", 0, "" };

	lbm_each_record(object, LBM_LINE_RECORDS, section, visit_until,
			&(struct search){ object, &line, offset });
	return line;
}

static int visit_place(void *data, const union lbm_record *record)
{
	const struct search *search = data;
	char place[NAME_MAX + sizeof(":4294967295")];
	struct lbm_line line;

	if (!read_line(search->object, &record->line, &line))
		return false;
	snprintf(place, sizeof(place), "%s:%u", basename(line.file), line.number);
	if (strlen(place) != search->place_length || !starts_with(search->place, place))
		return false;
	*search->line = line;
	return true;
}

/* The last that the verifier's log quotes before @end, as "TEXT @ FILE:NUMBER". */
void lbm_line_in_log(const struct lbm_object *object, const char *log, const char *end,
		     struct lbm_line *line)
{
	while ((end = memrchr(log, '@', end - log))) {
		struct search search = { object, line, .place = end + 2 };

		if (end[1] != ' ')
			continue;
		search.place_length = strcspn(search.place, "\n");
		if (lbm_each_record(object, LBM_LINE_RECORDS, NULL, visit_place, &search))
			return;
	}
}
