// SPDX-License-Identifier: GPL-2.0
/* `lbm check`: which questions to ask of each rule. */
#include <getopt.h>
#include <lbm/abi.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

#define DEFAULT_MILLISECONDS 10000
#define MAX_SECONDS 86400

static const char usage[] =
	"usage: lbm check [--json] [--timeout SECONDS] FILE.rules... | -e EXPR\n\n"
	"Finds rules that can never match, are shadowed by earlier ones, are redundant,\n"
	"or allow only what another of the files drops. Exits with 1 on a finding.\n\n"
	"  -e, --expression EXPR  check this text, as if it were a file\n"
	"      --json             print each finding as a line of JSON\n"
	"      --timeout SECONDS  for each question about a rule (default: 10)\n";

static unsigned int milliseconds = DEFAULT_MILLISECONDS;

struct file {
	const struct ruleset *rules;
	json_t **findings; /* an array for each rule */
	bool *idle; /* it decides no packet, or that is not known */
	bool *removable;
};

static void add_finding(struct file *file, enum finding_type type, const struct search *search)
{
	json_array_append_new(file->findings[search->index], finding_new(type, search));
}

/* Is there a packet whose verdict changes if this rule goes, with those in @without? */
static void check_need(struct file *file, size_t index, const bool *without)
{
	struct goal goal = { file->rules, index + 1, without, !file->rules->rules[index].drops };
	struct search search = { file->rules, index, &goal, milliseconds };
	enum answer answer = search_run(&search);

	json_array_clear(file->findings[index]);
	file->idle[index] = !search.decided;
	file->removable[index] = answer == ANSWER_NO;
	if (answer == ANSWER_UNKNOWN)
		add_finding(file, UNDECIDED, &search);
	else if (answer == ANSWER_NO)
		add_finding(file,
			    search.decided ? REDUNDANT :
			    search.matched ? SHADOWED :
					     NEVER_MATCHES,
			    &search);
	search_clear(&search);
}

static void check_file(struct file *file)
{
	size_t count = file->rules->count;
	bool any_removable = false;

	file->findings = g_new(json_t *, count);
	file->idle = g_new0(bool, count);
	file->removable = g_new0(bool, count);
	/* From the end, so that of two rules that stand in for each other only one is reported. */
	for (size_t i = count; i--;) {
		file->findings[i] = need(json_array());
		check_need(file, i, NULL);
		if (any_removable && file->removable[i] && !file->idle[i])
			check_need(file, i, file->removable);
		any_removable |= file->removable[i];
	}
}

static void check_against(struct file *file, const struct ruleset *other)
{
	struct goal goal = { other, .drops = false };

	for (size_t i = 0; i < file->rules->count; i++) {
		struct search search = { file->rules, i, &goal, milliseconds };
		enum answer answer;

		if (file->rules->rules[i].drops || file->idle[i] ||
		    !(file->rules->rules[i].direction == LBM_BIND ? other->judges_bindings :
								    other->judges_packets))
			continue;
		answer = search_run(&search);
		if (answer != ANSWER_YES)
			add_finding(file, answer == ANSWER_NO ? CONFLICT : UNDECIDED, &search);
		search_clear(&search);
	}
}

/* Returns whether there were any. */
static bool print_findings(const struct file *file, bool as_json)
{
	bool any = false;

	for (size_t i = 0; i < file->rules->count; i++) {
		json_t *finding;
		size_t n;

		json_array_foreach(file->findings[i], n, finding) {
			if (as_json)
				print_json(json_incref(finding));
			else
				finding_print(finding);
			any = true;
		}
	}
	return any;
}

static unsigned int parse_timeout(const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= 0.001 && seconds <= MAX_SECONDS))
		die_of_usage(usage, "--timeout takes 0.001 to %d seconds, not \"%s\"", MAX_SECONDS,
			     text);
	return (unsigned int)(seconds * 1000);
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "expression", required_argument, NULL, 'e' },
		{ "json", no_argument, NULL, 'j' },
		{ "timeout", required_argument, NULL, 't' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct file *files = g_new0(struct file, argc);
	bool as_json = false, found = false;
	size_t count = 0;
	int option;

	while ((option = getopt_long(argc, argv, "e:h", options, NULL)) != -1) {
		if (option == 'e')
			files[count++].rules = rules_parse("expression", optarg, strlen(optarg));
		else if (option == 'j')
			as_json = true;
		else if (option == 't')
			milliseconds = parse_timeout(optarg);
		else
			end_with_usage(usage, option);
	}
	while (optind < argc)
		files[count++].rules = rules_read(argv[optind++]);
	if (!count)
		die_of_usage(usage, "name a file of rules, or give an expression with -e");

	for (size_t i = 0; i < count; i++) {
		check_file(&files[i]);
		for (size_t other = 0; other < count; other++)
			if (other != i &&
			    files[other].rules->subsystem == files[i].rules->subsystem)
				check_against(&files[i], files[other].rules);
		found |= print_findings(&files[i], as_json);
	}
	g_free(files);
	return finish_output(found ? EXIT_FAILURE : EXIT_SUCCESS);
}
