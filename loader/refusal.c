// SPDX-License-Identifier: (LGPL-2.1 OR BSD-2-Clause)
/* Why the kernel refused a filter: the line, the cause and the usual fix. */
#include <unistd.h>

#include "internal.h"

#define KFUNC_CAUSE "it calls a kernel function that is no helper of its subsystem"
#define VARIABLE_CAUSE "it reads a kernel variable or follows a kernel pointer"
#define VARIABLE_FIX "filters see only their context and payload"
#define LOOP_CAUSE \
	"it could run without bound, through may_goto, a callback or a function that is not static"
#define LOOP_FIX "make functions static, and " LBM_LOOP_FIX

struct finding {
	const struct lbm_object *object;
	const struct lbm_filter_record *filter;
	struct lbm_line line;
	char cause[256];
	const char *fix;
	/* While looking among references: */
	const char *section;
	char missing[LBM_PATH_SIZE];
};

static void conclude(struct finding *finding, const char *cause, const char *fix)
{
	snprintf(finding->cause, sizeof(finding->cause), "%s", cause);
	finding->fix = fix;
}

static const char *section_of(const struct finding *finding)
{
	return bpf_program__section_name(lbm_filter_program(finding->object, finding->filter));
}

static void find_last_remark(const char *log, char *remark, size_t size)
{
	while (*log) {
		int length = (int)strcspn(log, "\n");

		if (length && !starts_with(log, "processed ") && !starts_with(log, "cur state") &&
		    !starts_with(log, "old state"))
			snprintf(remark, size, "%.*s", length, log);
		log += length + (log[length] == '\n');
	}
}

/* A leak is found at the filter's end, and is to be blamed on the call that made it. */
static const char *end_of_blame(const char *log, const char *remark)
{
	const char *number = strstr(remark, "alloc_insn="), *end = NULL;
	char call[32];

	if (number) {
		snprintf(call, sizeof(call), "\n%lu: (85) call",
			 strtoul(strchr(number, '=') + 1, NULL, 10));
		end = strstr(log, call);
	}
	return end ?: log + strlen(log);
}

static void read_log(struct finding *finding, const char *log)
{
	char remark[sizeof(finding->cause)] = "";
	const struct lbm_advice *advice;

	find_last_remark(log, remark, sizeof(remark));
	lbm_line_in_log(finding->object, log, end_of_blame(log, remark), &finding->line);
	advice = lbm_advice_for(remark);
	if (advice)
		conclude(finding, advice->cause, advice->fix);
	else
		conclude(finding, remark, "the verifier's log, which -v shows, leads up to this");
}

/* Helpers are named lbm_*, and those of a subsystem after its module. */
static bool is_foreign(const char *name, const char *subsystem)
{
	char path[PATH_MAX];
	int length;

	if (!starts_with(name, "lbm_"))
		return !starts_with(name, "bpf_iter_lbm_");
	name += strlen("lbm_");
	length = (int)strcspn(name, "_");
	snprintf(path, sizeof(path), "/sys/module/lbm_%.*s", length, name);
	return strcmp(strrchr(path, '_') + 1, subsystem) != 0 && !access(path, F_OK);
}

static int blame_extern(void *data, const struct lbm_reference *reference)
{
	struct finding *finding = data;

	if (reference->symbol.st_shndx != SHN_UNDEF ||
	    (*finding->missing ? strcmp(reference->name, finding->missing) != 0 :
				 !is_foreign(reference->name, finding->filter->subsystem)))
		return false;
	finding->line = lbm_line_at(finding->object, finding->section, reference->offset);
	snprintf(finding->missing, sizeof(finding->missing), "%s", reference->name);
	return true;
}

static int blame_global_function(void *data, const struct lbm_reference *reference)
{
	struct finding *finding = data;

	if (strcmp(reference->section, ".text") != 0 ||
	    GELF_ST_BIND(reference->symbol.st_info) == STB_LOCAL)
		return false;
	finding->line = lbm_line_at(finding->object, ".text", reference->symbol.st_value);
	snprintf(finding->cause, sizeof(finding->cause),
		 "it calls %s(), which is not static, and so could run without bound",
		 reference->name);
	finding->fix = "make functions static";
	return true;
}

/* Among what the filter refers to, and then what the file's functions do. */
static bool blame(struct finding *finding, int (*visit)(void *, const struct lbm_reference *))
{
	finding->section = section_of(finding);
	if (lbm_each_reference(finding->object, finding->section, visit, finding) > 0)
		return true;
	finding->section = ".text";
	return lbm_each_reference(finding->object, finding->section, visit, finding) > 0;
}

/* The core refuses these before the verifier starts, so its log has nothing on them. */
static bool explain_core(struct finding *finding, int code)
{
	switch (code) {
	case LBM_REFUSED_KFUNC:
		conclude(finding, KFUNC_CAUSE, LBM_HELPER_FIX);
		if (blame(finding, blame_extern))
			snprintf(finding->cause, sizeof(finding->cause),
				 "it calls %s(), which is no helper of its subsystem",
				 finding->missing);
		return true;
	case LBM_REFUSED_VARIABLE:
		conclude(finding, VARIABLE_CAUSE, VARIABLE_FIX);
		blame(finding, blame_extern);
		return true;
	case LBM_REFUSED_LOOP:
		conclude(finding, LOOP_CAUSE, LOOP_FIX);
		blame(finding, blame_global_function);
		return true;
	default:
		return false;
	}
}

/* Copies the name that libbpf's log quotes after @lead. */
static bool find_quoted(const char *lead, char name[LBM_PATH_SIZE])
{
	const char *at = strstr(lbm_error_log(), lead);

	if (at) {
		at += strlen(lead);
		snprintf(name, LBM_PATH_SIZE, "%.*s", (int)strcspn(at, "'"), at);
	}
	return at;
}

static bool explain_missing_helper(struct finding *finding)
{
	const struct lbm_object *object = finding->object;

	if (!find_quoted("extern (func ksym) '", finding->missing))
		return false;
	snprintf(finding->cause, sizeof(finding->cause),
		 "it calls %s(), which the loaded modules lack, or define otherwise",
		 finding->missing);
	finding->fix = "call only its own subsystem's helpers, and load the modules of the LBM "
		       "that compiled it";
	for (size_t i = 0; i < object->filter_count; i++) {
		finding->filter = &object->filters[i];
		if (blame(finding, blame_extern))
			return true;
	}
	return false;
}

static bool explain_failed_filter(struct finding *finding, int code)
{
	const struct lbm_object *object = finding->object;
	char name[LBM_PATH_SIZE];

	if (!*object->verifier_log || !find_quoted("prog '" FILTER_SYMBOL_PREFIX, name))
		return false;
	for (size_t i = 0; i < object->filter_count; i++) {
		if (strcmp(object->filters[i].name, name) != 0)
			continue;
		finding->filter = &object->filters[i];
		finding->line = lbm_line_at(object, section_of(finding), 0);
		if (!explain_core(finding, code))
			read_log(finding, object->verifier_log);
		return true;
	}
	return false;
}

/* What the core refuses at a commit, when the filter is no longer known. */
const char *lbm_describe_refusal(int code)
{
	switch (code) {
	case LBM_REFUSED_VARIABLE:
		return VARIABLE_CAUSE "; " VARIABLE_FIX;
	case LBM_REFUSED_MAP:
		return "it uses a map that filters may not; use a hash, an array or a ring "
		       "buffer, whose values are at most 32 KiB and hold no lock, timer or pointer";
	default:
		return NULL;
	}
}

int lbm_explain_refusal(const struct lbm_object *object, const struct lbm_usage *usages, int code)
{
	struct finding finding = { object };
	const char *log = object->verifier_log;
	bool found = explain_failed_filter(&finding, code) || explain_missing_helper(&finding);

	if (*log)
		lbm_set_error_log(log);
	for (size_t i = 0; i < object->filter_count; i++)
		if (*usages[i].missing_field && strstr(log, "CO-RE"))
			return lbm_fail(
				ENOENT,
				"%s: filter %s reads %s, which the running lbm_%s lacks; load "
				"a newer module, or keep to the fields that it has",
				object->source, object->filters[i].name, usages[i].missing_field,
				object->filters[i].subsystem);
	if (!found)
		return lbm_fail(code, "%s did not load: %.*s", object->source,
				(int)strcspn(lbm_error_log(), "\n"), lbm_error_log());
	return lbm_refuse(&(struct lbm_refusal){ object->source, finding.filter->name,
						 finding.line.file, finding.line.number,
						 finding.line.text, finding.cause, finding.fix });
}
