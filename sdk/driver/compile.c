// SPDX-License-Identifier: GPL-2.0
#include "compile.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "about.h"
#include "cache.h"
#include "inputs.h"
#include "rules.h"
#include "scratch.h"
#include "tool.h"

static const char *const common_flags[] = {
	LBM_DIALECT,	  "-O2", "-fbracket-depth=2048", "-fno-stack-protector", "-idirafter",
	LBM_ARCH_INCLUDE, NULL,
};

void words_add(struct words *words, const char *word)
{
	words->items = need(reallocarray(words->items, words->count + 2, sizeof(*words->items)));
	words->items[words->count++] = word;
	words->items[words->count] = NULL;
}

void words_free(struct words *words)
{
	for (size_t i = 0; i < words->count; i++)
		free((char *)words->items[i]);
	free(words->items);
}

static void words_add_all(struct words *words, const char *const *more)
{
	while (more && *more)
		words_add(words, *more++);
}

/* One output, from the cache or from clang. */
struct build {
	struct cache *cache;
	struct words flags; /* for each run of clang */
	int output;
	int messages;
	int depfile;
};

static const char *clang_program(void)
{
	return getenv("LBM_CLANG") ?: LBM_CLANG;
}

static struct build build_begin(const char *kind)
{
	struct build build = { cache_open(), {}, scratch_file(), scratch_file(), scratch_file() };

	cache_add_words(build.cache, (const char *[]){ kind, NULL });
	cache_add_program(build.cache, clang_program());
	if (isatty(STDERR_FILENO) && !getenv("NO_COLOR"))
		words_add(&build.flags, "-fcolor-diagnostics");
	return build;
}

static bool build_is_cached(const struct build *build)
{
	cache_add_words(build->cache, build->flags.items);
	return cache_fetch(build->cache, build->output, build->messages);
}

static void build_keep(const struct build *build, const struct words *folders)
{
	struct words inputs = inputs_read(build->depfile, folders ?: &(struct words){});

	cache_store(build->cache, &inputs, build->output, build->messages);
	words_free(&inputs);
}

/* bcc rewrites map.method(...) before it compiles. <lbm/bcc.h> has a call for each. */
static void explain_bcc_methods(const char *messages)
{
	static const char *const methods[][2] = {
		{ "increment", "key" },
		{ "atomic_increment", "key" },
		{ "lookup", "&key" },
		{ "lookup_or_try_init", "&key, &zero" },
		{ "update", "&key, &value" },
		{ "insert", "&key, &value" },
		{ "delete", "&key" },
		{ "ringbuf_output", "&event, sizeof(event), 0" },
		{ "ringbuf_reserve", "size" },
		{ "ringbuf_submit", "event, 0" },
		{ "ringbuf_discard", "event, 0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(methods); i++) {
		const char *method = methods[i][0], *arguments = methods[i][1];
		char *sign = text_of("no member named '%s' in 'struct lbm_bcc_", method);
		const char *map = strstr(messages, sign);

		if (map) {
			int length = (int)strcspn(map += strlen(sign), "'");

			complain("C has no methods: for %.*s.%s(%s), write map_%s(%.*s, %s)",
				 length, map, method, arguments, method, length, map, arguments);
		}
		free(sign);
	}
}

static void show_messages(const struct build *build)
{
	char *messages = need(read_all(build->messages, &(size_t){ 0 }));

	fputs(messages, stderr);
	explain_bcc_methods(messages);
	free(messages);
}

static _Noreturn void die_of_build(const struct build *build, const char *name)
{
	show_messages(build);
	die("%s does not compile", name);
}

static int build_end(struct build *build)
{
	show_messages(build);
	cache_close(build->cache);
	close(build->messages);
	close(build->depfile);
	free(build->flags.items);
	return build->output;
}

static pid_t start(const struct build *build, const char *const *command, int input, int output,
		   const char *remedy)
{
	posix_spawn_file_actions_t actions;
	pid_t child;
	int err;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, build->messages, STDERR_FILENO);
	err = posix_spawnp(&child, *command, &actions, NULL, (char **)command, environ);
	if (err)
		die("cannot run %s: %s; %s", *command, strerror(err), remedy);
	posix_spawn_file_actions_destroy(&actions);
	return child;
}

static bool succeeds(pid_t child)
{
	int status;

	return waitpid(child, &status, 0) == child && !status;
}

static pid_t start_clang(const struct build *build, const char *const *flags, int input, int output)
{
	char *headers = own_path("include"), *depfile = scratch_path(build->depfile);
	struct words command = {};
	pid_t child;

	words_add_all(&command, (const char *[]){ clang_program(), "-isystem", headers, "-xc",
						  "-MD", "-MT", "output", "-MF", depfile, NULL });
	words_add_all(&command, common_flags);
	words_add_all(&command, build->flags.items);
	words_add_all(&command, flags);
	child = start(build, command.items, input, output,
		      "install clang 19 or later, or name it in LBM_CLANG");
	free(command.items);
	free(depfile);
	free(headers);
	return child;
}

/* A filter's C: a file, or STANDARD_INPUT and the text in @fd. */
struct input {
	const char *name;
	const char *argument;
	int fd;
};

/*
 * The file with its own headers written in, and LBM's still to be included:
 * a later release's replay then builds it against that release's contexts.
 */
static int gather_source(const struct build *build, const struct input *input,
			 const struct compile_options *options)
{
	const char *gather[] = {
		"-E", "-P", "-fdirectives-only", "-fkeep-system-includes", "-w", input->argument,
		NULL
	};
	int source = scratch_file();

	for (size_t i = 0; i < options->defines.count; i++) {
		const char *define = options->defines.items[i];
		int length = (int)strcspn(define, "=");

		dprintf(source, "#define %.*s %s\n", length, define,
			define[length] ? define + length + 1 : "1");
	}
	if (!succeeds(start_clang(build, gather, input->fd, source)))
		die_of_build(build, input->name);
	return source;
}

/* @source is what the ELF is to carry. */
static pid_t start_bpf(const struct build *build, const struct input *input, int source)
{
	char *embed = text_of("-DLBM_SOURCE_FILE=\"" SCRATCH_FOLDER "/%d\"", source);
	pid_t child = start_clang(build,
				  (const char *[]){ "--target=bpf", "-g", "-Werror=return-type",
						    "-Werror=uninitialized", embed, "-c",
						    input->argument, "-o", "-", NULL },
				  input->fd, build->output);

	free(embed);
	return child;
}

static void add_options(struct build *build, const struct compile_options *options)
{
	words_add(&build->flags, "-Wall");
	words_add_all(&build->flags, options->warnings.items);
	for (size_t i = 0; i < options->includes.count; i++)
		words_add_all(&build->flags,
			      (const char *[]){ "-I", options->includes.items[i], NULL });
	for (size_t i = 0; i < options->defines.count; i++) {
		const char *define = options->defines.items[i];

		words_add_all(&build->flags, (const char *[]){ "-D", define, NULL });
		cache_add_source(build->cache, define, strlen(define));
	}
	if (options->bcc)
		words_add_all(&build->flags, (const char *[]){ "-include", "lbm/bcc.h", NULL });
}

static int build_filter(struct build *build, const struct input *input, const char *path,
			const struct compile_options *options)
{
	char *embed_about;
	int source, about;

	add_options(build, options);
	if (build_is_cached(build))
		return build_end(build);
	source = gather_source(build, input, options);
	about = scratch_file();
	write_opening_comment(about, path);
	embed_about = text_of("-DLBM_ABOUT_FILE=\"" SCRATCH_FOLDER "/%d\"", about);
	words_add_all(&build->flags, (const char *[]){ "-mcpu=v3", embed_about, NULL });
	if (!succeeds(start_bpf(build, input, source)))
		die_of_build(build, input->name);
	build_keep(build, &options->includes);
	close(source);
	close(about);
	free(embed_about);
	return build_end(build);
}

int compile_filter(const char *path, const struct compile_options *options)
{
	/* Neither an option nor a response file. */
	char *argument = text_of("%s%s", strchr("-@", *path) ? "./" : "", path);
	struct build build = build_begin("file");
	int elf;

	cache_add_words(build.cache, (const char *[]){ argument, NULL });
	elf = build_filter(&build, &(struct input){ path, argument, STDIN_FILENO }, path, options);
	free(argument);
	return elf;
}

/* By a path, since clang opens it again for the lines that a refusal shows. */
int compile_text(const char *text, size_t size, const struct compile_options *options)
{
	struct build build = build_begin("text");
	struct input input = { STANDARD_INPUT, STANDARD_INPUT, scratch_copy(text, size) };
	char *path = scratch_path(input.fd);
	int elf;

	cache_add_source(build.cache, text, size);
	words_add_all(&build.flags, (const char *[]){ "-iquote", ".", NULL });
	elf = build_filter(&build, &input, path, options);
	close(input.fd);
	free(path);
	return elf;
}

/* To link as well, clang would start itself a second time, and starting is most of its cost. */
static bool compile_and_link(const struct build *build, const void *source, size_t size)
{
	static const char *const flags[] = { "-w", "-fPIC", "-c", "-", "-o", "-", NULL };
	int input = scratch_copy(source, size), object = scratch_file();
	char *from = scratch_path(object), *to = scratch_path(build->output);
	const char *link[] = { LBM_LINKER, "-shared", "-Bsymbolic", from, "-o", to, NULL };
	bool built = succeeds(start_clang(build, flags, input, object)) &&
		     succeeds(start(build, link, STDIN_FILENO, STDOUT_FILENO, "install binutils"));

	close(input);
	close(object);
	free(from);
	free(to);
	return built;
}

static int build_native(const char *name, const void *source, size_t size)
{
	struct build build = build_begin("native");

	cache_add_program(build.cache, LBM_LINKER);
	cache_add_source(build.cache, source, size);
	if (build_is_cached(&build))
		return build_end(&build);
	if (!compile_and_link(&build, source, size)) {
		show_messages(&build);
		die("%s does not compile for this machine, as replay needs; "
		    "--kernel replays the BPF program instead",
		    name);
	}
	build_keep(&build, NULL);
	return build_end(&build);
}

/* Made beside the BPF build, and kept until compile_native() is asked for the same source. */
static struct early_build {
	char *source;
	size_t size;
	int library;
	struct early_build *next;
} *early_builds;

static bool native_expected;

void compile_expect_native(void)
{
	native_expected = true;
}

static void build_early(const char *name, const char *source, size_t size)
{
	struct early_build *build = need(malloc(sizeof(*build)));

	*build = (struct early_build){ need(strndup(source, size)), size,
				       build_native(name, source, size), early_builds };
	early_builds = build;
}

int compile_native(const char *name, const void *source, size_t size)
{
	for (const struct early_build *build = early_builds; build; build = build->next)
		if (build->size == size && !memcmp(build->source, source, size))
			return build->library;
	return build_native(name, source, size);
}

/* Their C includes only LBM's headers, so there is nothing to gather. */
static void build_rules(const struct build *build, const char *name, const char *text, size_t size)
{
	int source = scratch_copy(text, size);
	char *path = scratch_path(source);
	pid_t clang = start_bpf(build, &(struct input){ name, path, STDIN_FILENO }, source);

	if (native_expected)
		build_early(name, text, size);
	if (!succeeds(clang))
		die_of_build(build, name);
	build_keep(build, NULL);
	close(source);
	free(path);
}

int compile_rules(const struct ruleset *rules, const char *name, bool every_packet)
{
	struct build build = build_begin("rules");
	char *text;
	size_t size;
	FILE *out = need(open_memstream(&text, &size));

	rules_write_c(out, rules, name, every_packet);
	if (fclose(out))
		die("cannot write %s as C: %s", rules->path, strerror(errno));
	/* v4 has long jumps. */
	words_add_all(&build.flags, (const char *[]){ "-Wall", "-mcpu=v4", NULL });
	cache_add_source(build.cache, text, size);
	if (!build_is_cached(&build))
		build_rules(&build, rules->path, text, size);
	free(text);
	return build_end(&build);
}
