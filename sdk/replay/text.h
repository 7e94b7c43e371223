/* SPDX-License-Identifier: GPL-2.0 */
/* Captures that are text, plain or gzipped, with a frame on a line. */
#ifndef LBM_TEXT_H
#define LBM_TEXT_H

#include "replay.h"

/* Lines arrive in lower case and trimmed, and are never blank or a # comment. */
struct text_format {
	const char *line_name; /* as in "line 7 is not ..." */
	bool shares_file; /* lines that it does not claim are someone else's, and no error */
	bool (*claims)(const char *line);
	/* Sets the frame's time and encapsulation, and appends its @bytes. False if it cannot. */
	bool (*parse)(const char *line, struct frame *frame, GByteArray *bytes);
};

/* TEXT_FORMAT(variable) = { ... }; the linker gathers them. */
#define TEXT_FORMAT(variable)                                                          \
	static const struct text_format variable;                                      \
	__attribute__((used, section("text_formats"))) static const struct text_format \
		*const variable##_entry = &variable;                                   \
	static const struct text_format variable

struct text;

/* NULL unless @path is a regular file with a line that some format claims. */
struct text *text_open(const char *path);

/* Fills all but the frame's number. False at the end, with a @problem if that came early. */
bool text_next(struct text *text, struct frame *frame, char **problem);

/* Writes the current frame's line as it was read, below a comment. */
void text_copy(const struct text *text, FILE *to, const char *comment);

void text_close(struct text *text);

#endif
