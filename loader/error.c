// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
#include <stdarg.h>

#include "internal.h"

static __thread char message[2048];
static __thread struct lbm_refusal last_refusal;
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

const struct lbm_refusal *lbm_error_refusal(void)
{
	return last_refusal.cause ? &last_refusal : NULL;
}

int lbm_fail(int code, const char *format, ...)
{
	va_list arguments;

	last_refusal.cause = NULL;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	return -code;
}

/* It keeps copies, since the caller may close the object before asking. */
int lbm_refuse(const struct lbm_refusal *refusal)
{
	const char **texts[] = { &last_refusal.source, &last_refusal.filter, &last_refusal.file,
				 &last_refusal.text,   &last_refusal.cause,  &last_refusal.fix };
	static __thread char copies[sizeof(texts) / sizeof(*texts)][512];

	lbm_fail(EACCES, "%s: the verifier refused filter %s: %s; %s", refusal->source,
		 refusal->filter, refusal->cause, refusal->fix);
	if (refusal->line)
		snprintf(strchr(message, 0), sizeof(message) - strlen(message), " (%s:%u: `%s`)",
			 refusal->file, refusal->line, refusal->text);
	last_refusal = *refusal;
	for (size_t i = 0; i < sizeof(texts) / sizeof(*texts); i++) {
		snprintf(copies[i], sizeof(copies[i]), "%s", *texts[i]);
		*texts[i] = copies[i];
	}
	return -EACCES;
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
