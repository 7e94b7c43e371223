// SPDX-License-Identifier: GPL-2.0
/* The command lines of the LBM paper, as a front end to `lbm`. */
#include <errno.h>
#include <getopt.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "parser.h"

#define DEFAULT_FOLDER "/run/lbm"

static const char usage[] =
	"usage: lbmtool --expression EXPR -o FILE | --load FILE -t SUBSYSTEM -A CHAIN -j TARGET\n\n"
	"The first form checks an expression and saves it. The second appends it to a\n"
	"chain and loads that chain. The first rule that matches a packet decides.\n\n"
	"  -t SUBSYSTEM  such as usb or bt\n"
	"  -A CHAIN      INPUT, from the peripheral, or OUTPUT, to it\n"
	"  -j TARGET     ACCEPT or DROP\n\n"
	"Chains are rule files in $LBM_RULES_DIR, or " DEFAULT_FOLDER ".\n";

/* A word of iptables, and the rule language's for it. */
struct word {
	const char *given, *meant;
};

static const struct word chains[2] = { { "INPUT", "rx" }, { "OUTPUT", "tx" } };
static const struct word targets[2] = { { "ACCEPT", "allow" }, { "DROP", "drop" } };

struct expression {
	char *line;
	const char *subsystem;
};

static const struct word *choose(const struct word words[2], int option, const char *given)
{
	for (int i = 0; i < 2; i++)
		if (!strcasecmp(given, words[i].given))
			return &words[i];
	die_of_usage(usage, "-%c takes %s or %s, not \"%s\"", option, words[0].given,
		     words[1].given, given);
}

/* Only the tokens of one whole condition are kept, so nothing can reach past its own rule. */
static struct expression parse_expression(const char *path, const char *text, size_t size)
{
	char *line = need(calloc(1, size + 1)), *end = line;
	struct parser whole, tokens;

	parser_start(&whole, path, text, size);
	tokens = whole;
	parse_condition(&whole);
	if (whole.token.type != TOKEN_END)
		mistake(&whole, whole.token.span,
			"expected an operator or the end; lbmtool takes one expression");
	if (!whole.subsystem)
		die("%s names no field; to match every packet, write one such as usb.direction",
		    path);
	for (; tokens.token.type != TOKEN_END; advance(&tokens)) {
		struct span span = tokens.token.span;

		if (end != line && span.start != tokens.previous_end)
			*end++ = ' ';
		end = mempcpy(end, span.start, span.end - span.start);
	}
	return (struct expression){ line, whole.subsystem->name };
}

static void write_text(const char *path, const char *before, size_t size, const char *line)
{
	char *text =
		text_of("%s%s%s\n", before, size && before[size - 1] != '\n' ? "\n" : "", line);

	if (strlen(before) != size)
		die("%s is not plain text; save it as UTF-8", path);
	output_write(path, text);
	free(text);
}

/* If it fails, it has said why. */
static bool run_lbm(char *const *arguments)
{
	char *program = own_path("bin/lbm");
	int error, status;
	pid_t child;

	error = posix_spawn(&child, program, NULL, NULL, arguments, environ);
	if (error || waitpid(child, &status, 0) < 0)
		die("cannot run %s: %s", program, strerror(error ?: errno));
	if (WIFSIGNALED(status))
		complain("%s was ended: %s", program, strsignal(WTERMSIG(status)));
	free(program);
	return !status;
}

static bool save(const char *text, const char *path)
{
	char *line = parse_expression("expression", text, strlen(text)).line;
	bool builds = run_lbm((char *[]){ "lbm", "build", "-e", line, "-o", "/dev/null", NULL });

	if (builds)
		write_text(path, "", 0, line);
	free(line);
	return builds;
}

/* The draft has the file's own name, in another folder, because the filter is named after it. */
static bool append_and_load(const char *name, const char *rule)
{
	const char *given = getenv("LBM_RULES_DIR");
	const char *folder = given && *given ? given : DEFAULT_FOLDER;
	char *path = text_of("%s/%s", folder, name), *drafts = text_of("%s/.draft", folder);
	char *draft = text_of("%s/%s", drafts, name), *before = NULL;
	size_t size = 0;
	bool loaded;

	make_folder_of(draft);
	/* Not the folder itself, which `lbm load` locks. */
	lock_folder(drafts);
	if (!access(path, F_OK) || errno != ENOENT)
		before = rules_read_text(path, &size);
	write_text(draft, before ?: "", size, rule);
	loaded = run_lbm((char *[]){ "lbm", "load", "--", draft, NULL });
	if (!loaded)
		unlink(draft);
	else if (rename(draft, path))
		die("the rule is loaded, but cannot be kept in %s: %s", path, strerror(errno));
	free(before);
	free(draft);
	free(drafts);
	free(path);
	return loaded;
}

static bool load(const char *path, const char *subsystem, const struct word *chain,
		 const struct word *target)
{
	size_t size;
	char *text = rules_read_text(path, &size), *name, *rule;
	struct expression expression = parse_expression(path, text, size);
	bool loaded;

	if (strcasecmp(subsystem, expression.subsystem) != 0)
		die("%s is about %s, not %s; use -t %s", path, expression.subsystem, subsystem,
		    expression.subsystem);
	name = text_of("%s-%s.rules", expression.subsystem, chain->given);
	rule = text_of("%s %s (%s)", target->meant, chain->meant, expression.line);
	loaded = append_and_load(name, rule);
	free(rule);
	free(name);
	free(expression.line);
	free(text);
	return loaded;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "expression", required_argument, NULL, 'e' },
		{ "load", required_argument, NULL, 'l' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const char *text = NULL, *output = NULL, *input = NULL, *subsystem = NULL;
	const struct word *chain = NULL, *target = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "e:o:t:A:j:h", options, NULL)) != -1) {
		if (option == 'e' && !text)
			text = optarg;
		else if (option == 'o' && !output)
			output = optarg;
		else if (option == 'l' && !input)
			input = optarg;
		else if (option == 't' && !subsystem)
			subsystem = optarg;
		else if (option == 'A' && !chain)
			chain = choose(chains, option, optarg);
		else if (option == 'j' && !target)
			target = choose(targets, option, optarg);
		else if (option == 'h' || option == '?')
			end_with_usage(usage, option);
		else
			die_of_usage(usage, "give each option once");
	}
	if (optind < argc)
		die_of_usage(usage, "unexpected \"%s\"; put an expression in quotes", argv[optind]);
	if (text && output && !input && !subsystem && !chain && !target)
		return save(text, output) ? EXIT_SUCCESS : EXIT_FAILURE;
	if (input && subsystem && chain && target && !text && !output)
		return load(input, subsystem, chain, target) ? EXIT_SUCCESS : EXIT_FAILURE;
	die_of_usage(usage, "give --expression with -o, or --load with -t, -A and -j");
}
