// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <getopt.h>
#include <unistd.h>

#include "learn.h"

#define MAX_SECONDS (7UL * 24 * 60 * 60)

static const char usage[] =
	"usage: lbm learn [OPTION]... CAPTURE... -o OUT\n"
	"       lbm learn [OPTION]... --for SECONDS -o OUT\n\n"
	"Writes a filter that drops what good traffic did not show: other messages,\n"
	"lengths and flags, and steps out of order. Give one capture for each session.\n\n"
	"  -o, --output OUT  a .c file, or a .rules file, which enforces no order\n"
	"  --for SECONDS     learn from this machine's traffic; needs root\n"
	"  --update FILTER   widen a learned filter, in place unless there is -o\n"
	"  --by model|class  what a USB filter is for (model)\n"
	"  --only NAME       only this model, class or subsystem: 046d:c31c, 08:06:50, bt\n"
	"  --prune           drop outliers too, although the captures have them\n"
	"  --json            report as one object\n";

struct job {
	struct corpus corpus;
	const char *output, *updated;
	GPtrArray *only;
	char **captures;
	guint64 seconds;
	bool json;
};

static void take_option(struct job *job, int option)
{
	if (option == 'o')
		job->output = optarg;
	else if (option == 'u')
		job->updated = optarg;
	else if (option == 'b')
		job->corpus.scope_name = optarg;
	else if (option == 'n')
		g_ptr_array_add(job->only, optarg);
	else if (option == 'p')
		job->corpus.prunes = true;
	else if (option == 'j')
		job->json = true;
	else if (option != 'f')
		end_with_usage(usage, option);
	else if (!g_ascii_string_to_unsigned(optarg, 10, 1, MAX_SECONDS, &job->seconds, NULL))
		die_of_usage(usage, "--for takes from 1 to %lu seconds", MAX_SECONDS);
}

static void parse_options(struct job *job, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "for", required_argument, NULL, 'f' },
		{ "update", required_argument, NULL, 'u' },
		{ "by", required_argument, NULL, 'b' },
		{ "only", required_argument, NULL, 'n' },
		{ "prune", no_argument, NULL, 'p' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option;

	job->only = g_ptr_array_new_null_terminated(0, NULL, TRUE);
	while ((option = getopt_long(argc, argv, "o:h", options, NULL)) != -1)
		take_option(job, option);
	job->captures = argv + optind;
	job->output = job->output ?: job->updated;
	if (!*job->captures && !job->seconds)
		die_of_usage(usage, "name a capture, or give --for");
	if (!job->output ||
	    (!g_str_has_suffix(job->output, ".c") && !g_str_has_suffix(job->output, ".rules")))
		die_of_usage(usage, "give -o a name that ends in .c or .rules");
	if (job->updated && (job->corpus.scope_name || job->corpus.prunes))
		die_of_usage(usage, "--update keeps the filter's --by and --prune");
}

/* Before the work, which may be long and, if it is live, cannot be done again. */
static void check_files(const struct job *job)
{
	g_autofree char *folder = g_path_get_dirname(job->output);

	if (access(folder, W_OK | X_OK))
		die("cannot write %s: %s", job->output, strerror(errno));
	if (job->corpus.traces->len + g_strv_length(job->captures) + !!job->seconds > MAX_TRACES)
		die("a filter can be learned from at most %d captures", MAX_TRACES);
	for (char **capture = job->captures; *capture; capture++) {
		refuse_to_overwrite(job->output, *capture);
		for (char **earlier = job->captures; earlier < capture; earlier++)
			if (is_same_file(*earlier, *capture))
				die("%s is named twice, which would hide false positives",
				    *capture);
	}
	evidence_refuse_if_edited(job->output);
}

/* Returns how many packets the captures showed too little of. */
static u64 observe_all(struct job *job)
{
	char *const *only = job->only->len ? (char **)job->only->pdata : NULL;
	unsigned int round = job->corpus.traces->len;
	u64 incomplete = 0;

	for (char **capture = job->captures; *capture; capture++)
		incomplete += observe(&job->corpus, *capture, *capture, only, round);
	if (job->seconds) {
		g_autofree char *path = live_start(job->seconds);

		incomplete += observe(&job->corpus, path, "the live traffic", only, round);
		live_finish();
	}
	return incomplete;
}

int main(int argc, char **argv)
{
	g_autoptr(GString) filter = g_string_new(NULL);
	static struct job job;
	struct corpus *corpus = &job.corpus;
	struct policy policy;
	u64 incomplete;
	json_t *report;

	parse_options(&job, argc, argv);
	if (job.updated)
		evidence_read(corpus, job.updated);
	else
		corpus_start(corpus);
	check_files(&job);
	incomplete = observe_all(&job);

	policy = policy_of(corpus, (struct trace **)corpus->traces->pdata, corpus->traces->len);
	report = report_of(&policy, incomplete);
	if (g_str_has_suffix(job.output, ".c"))
		write_c(filter, &policy, report, job.output);
	else
		write_rules(filter, &policy, report);
	policy_free(&policy);
	evidence_refuse_if_edited(job.output);
	evidence_write(corpus, job.output, filter->str);

	if (job.json) {
		print_json(report);
	} else {
		g_autofree char *shown = printable(job.output);

		report_print(report);
		printf("Wrote %s. Review it, and try it with `lbm load --audit` first.\n", shown);
	}
	return finish_output(EXIT_SUCCESS);
}
