// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Why the kernel refused a filter, in a line that its author can act on. */
#include "internal.h"

#define LOOP_FIX "loop with lbm_for() or lbm_usb_for_each_descriptor()"

static const struct {
	const char *symptom;
	const char *fix;
} fixes[] = {
	{ "only read is supported", "the context is read-only" },
	{ "cannot use helper", "filters may call only the helpers in lbm_helpers.h" },
	{ "unknown func", "filters may call only the helpers in lbm_helpers.h" },
	{ "variable offset", "index the context's arrays with constants, or use lbm_read()" },
	{ "_or_null", "check the pointer for NULL first" },
	{ "infinite loop", LOOP_FIX },
	{ "too large", LOOP_FIX },
	{ "too complex", LOOP_FIX },
};

struct line {
	const char *text;
	int length;
};

/* The last source line that the log quotes, and its last remark. */
static void read_log(const char *log, struct line *source, struct line *cause)
{
	while (*log) {
		struct line line = { log, (int)strcspn(log, "\n") };

		if (starts_with(log, "; "))
			*source = (struct line){ log + 2, line.length - 2 };
		else if (line.length && !starts_with(log, "processed ") &&
			 !starts_with(log, "cur state") && !starts_with(log, "old state"))
			*cause = line;
		log += line.length + (log[line.length] == '\n');
	}
}

static int explain_log(const struct lbm_object *object, int code)
{
	struct line source = { "", 0 }, cause = { "", 0 };
	const char *fix = "-v shows the verifier's log";

	read_log(object->verifier_log, &source, &cause);
	for (size_t i = 0; i < sizeof(fixes) / sizeof(*fixes); i++)
		if (memmem(cause.text, cause.length, fixes[i].symptom, strlen(fixes[i].symptom)))
			fix = fixes[i].fix;
	return lbm_fail(code, "%s: the verifier refused it: %.*s%s%.*s%s; %s", object->source,
			cause.length, cause.text, source.length ? " (at `" : "", source.length,
			source.text, source.length ? "`)" : "", fix);
}

const char *lbm_describe_refusal(int code)
{
	switch (code) {
	case LBM_REFUSED_KFUNC:
		return "it calls a kernel function that is no helper of its subsystem; "
		       "filters may call only the helpers in lbm_helpers.h";
	case LBM_REFUSED_VARIABLE:
		return "it reads a kernel variable or follows a kernel pointer; filters see only their context and payload";
	case LBM_REFUSED_LOOP:
		return "it could run without bound, through may_goto, a callback or a function "
		       "that is not static; make functions static, and " LOOP_FIX;
	case LBM_REFUSED_MAP:
		return "it uses a map that filters may not; use a hash, an array or a ring "
		       "buffer, whose values are at most 32 KiB and hold no lock, timer or pointer";
	default:
		return NULL;
	}
}

int lbm_explain_refusal(const struct lbm_object *object, const struct lbm_usage *usages, int code)
{
	const char *log = object->verifier_log, *foreign = NULL;

	if (*log)
		lbm_set_error_log(log);
	for (size_t i = 0; i < object->filter_count; i++) {
		const char *subsystem = object->filters[i].subsystem;

		foreign = foreign ?: usages[i].foreign_symbol;
		if (*usages[i].missing_field && strstr(log, "CO-RE"))
			return lbm_fail(
				ENOENT,
				"%s: filter %s reads %s, which the running lbm_%s lacks; load "
				"a newer module, or keep to the fields that it has",
				object->source, object->filters[i].name, usages[i].missing_field,
				subsystem);
	}
	if (lbm_describe_refusal(code))
		return lbm_fail(EACCES, "%s: the kernel refused it%s%s: %s", object->source,
				foreign ? " for " : "", foreign ?: "", lbm_describe_refusal(code));
	if (*log)
		return explain_log(object, code);
	return lbm_fail(code, "%s did not load: %.*s", object->source,
			(int)strcspn(lbm_error_log(), "\n"), lbm_error_log());
}
