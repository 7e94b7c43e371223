// SPDX-License-Identifier: GPL-2.0
#include "tool.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <link.h>
#include <locale.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

static const char *subject;

void complain_about(const char *place)
{
	subject = place;
}

static void vcomplain(const char *format, va_list arguments)
{
	char message[4096], *safe;
	int used = subject ? snprintf(message, sizeof(message), "%.1024s: ", subject) : 0;

	vsnprintf(message + used, sizeof(message) - used, format, arguments);
	safe = printable(message);
	fflush(stdout);
	fprintf(stderr, "lbm: %s\n", safe);
	free(safe);
}

void complain(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
}

void die(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILURE);
}

void die_of_usage(const char *usage, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vcomplain(format, arguments);
	va_end(arguments);
	end_with_usage(usage, '?');
}

void end_with_usage(const char *usage, int option)
{
	if (option == 'h') {
		fputs(usage, stdout);
		exit(finish_output(EXIT_SUCCESS));
	}
	fprintf(stderr, "%.*s\n", (int)strcspn(usage, "\n"), usage);
	exit(EXIT_USAGE);
}

bool run_program(const char *const *command)
{
	int status, err;
	pid_t child;

	fflush(stdout);
	err = posix_spawnp(&child, *command, NULL, NULL, (char **)command, environ);
	if (err)
		complain("cannot run %s: %s", *command, strerror(err));
	return !err && waitpid(child, &status, 0) == child && !status;
}

void *need(void *allocated)
{
	if (!allocated) {
		fputs("lbm: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return allocated;
}

char *text_of(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		text = NULL;
	va_end(arguments);
	return need(text);
}

/* Printable to libc, but they reorder the rest of the line. */
static bool is_bidi_control(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

char *printable(const char *text)
{
	static locale_t utf8;
	size_t left = strlen(text);
	char *safe = need(malloc(4 * left + 1)), *end = safe;
	locale_t previous;

	utf8 = utf8 ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	while (left) {
		wchar_t character;
		size_t size = mbrtowc(&character, text, left, &(mbstate_t){});

		if (size <= left && iswprint(character) && !is_bidi_control(character)) {
			end = mempcpy(end, text, size);
		} else {
			end += sprintf(end, "\\x%02x", (unsigned char)*text);
			size = 1;
		}
		text += size;
		left -= size;
	}
	*end = '\0';
	uselocale(previous);
	return safe;
}

json_t *json_text(const char *text)
{
	char *safe = printable(text);
	json_t *value = json_string(safe);

	free(safe);
	return value;
}

void print_json(json_t *value)
{
	json_dumpf(need(value), stdout, 0);
	putchar('\n');
	json_decref(value);
}

int finish_output(int status)
{
	if (!fflush(stdout) && !ferror(stdout))
		return status;
	complain("cannot write the output: %s", strerror(errno));
	return EXIT_FAILURE;
}

/* A library has its path in the link map, and a program has none. */
static const char *own_file(void)
{
	struct link_map *map;

	dladdr1(own_file, &(Dl_info){}, (void **)&map, RTLD_DL_LINKMAP);
	return *map->l_name ? map->l_name : "/proc/self/exe";
}

/* This code is in bin/, lib/ or libexec/. */
char *own_path(const char *relative)
{
	char *program = realpath(own_file(), NULL), *path;

	if (!program)
		die("cannot find LBM's own files: %s: %s", own_file(), strerror(errno));
	path = text_of("%s/%s", dirname(dirname(program)), relative);
	free(program);
	return path;
}
