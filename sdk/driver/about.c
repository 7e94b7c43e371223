// SPDX-License-Identifier: GPL-2.0
#include "about.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tool.h"

#define SPACES " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static char *after(char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* Its inside, or NULL. Line comments, such as the licence's, may come first. */
static char *opening_comment(char *text)
{
	char *end;

	text = after(text, BYTE_ORDER_MARK) ?: text;
	while (after(text += strspn(text, SPACES), "//"))
		text += strcspn(text, "\n");
	text = after(text, "/*");
	end = text ? strstr(text, "*/") : NULL;
	if (!end)
		return NULL;
	*end = '\0';
	return text;
}

static void write_paragraphs(int fd, char *comment)
{
	const char *gap = "";

	while (comment) {
		char *line = strsep(&comment, "\n");
		int length;

		line += strspn(line, SPACES "*");
		length = (int)strlen(line);
		while (length && strchr(SPACES, line[length - 1]))
			length--;
		if (length)
			dprintf(fd, "%s%.*s", gap, length, line);
		if (length || *gap)
			gap = length ? " " : "\n";
	}
}

void write_opening_comment(int fd, const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t room = 0;

	if (!file)
		die("cannot read %s: %s", path, strerror(errno));
	if (getdelim(&text, &room, '\0', file) > 0)
		write_paragraphs(fd, opening_comment(text));
	dprintf(fd, "%c", '\0');
	fclose(file);
	free(text);
}
