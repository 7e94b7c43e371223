// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
#include <stdarg.h>

#include "internal.h"

static __thread char message[2048];
static __thread char *error_log;
static __thread FILE *libbpf_stream;
static __thread char *libbpf_text;
static __thread size_t libbpf_size;

const char *lbm_error(void)
{
	return message;
}

const char *lbm_error_log(void)
{
	return error_log ?: "";
}

int lbm_fail(int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	return -code;
}

int lbm_fail_memory(void)
{
	return lbm_fail(ENOMEM, "out of memory");
}

void lbm_set_error_log(const char *log)
{
	free(error_log);
	error_log = log ? strdup(log) : NULL;
}

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_WARN && libbpf_stream ? vfprintf(libbpf_stream, format, arguments) :
						       0;
}

libbpf_print_fn_t lbm_capture_libbpf(void)
{
	libbpf_stream = open_memstream(&libbpf_text, &libbpf_size);
	return libbpf_set_print(print_libbpf);
}

void lbm_release_libbpf(libbpf_print_fn_t previous)
{
	libbpf_set_print(previous);
	if (libbpf_stream)
		fclose(libbpf_stream);
	free(error_log);
	error_log = libbpf_text;
	libbpf_stream = NULL;
	libbpf_text = NULL;
}
