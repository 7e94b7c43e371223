// SPDX-License-Identifier: GPL-2.0
#include "compile.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "about.h"
#include "rules.h"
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

static void words_add_all(struct words *words, const char *const *more)
{
	while (more && *more)
		words_add(words, *more++);
}

/* clang and the linker inherit it, and reach it under /proc/self/fd. */
static int scratch_file(void)
{
	int fd = memfd_create("lbm", 0);

	if (fd < 0)
		die("cannot make a scratch file: %s", strerror(errno));
	return fd;
}

static int scratch_copy(const void *bytes, size_t size)
{
	int fd = scratch_file();

	if (pwrite(fd, bytes, size, 0) != (ssize_t)size)
		die("cannot write a scratch file: %s", strerror(errno));
	return fd;
}

static char *path_of(int fd)
{
	return text_of("/proc/self/fd/%d", fd);
}

static pid_t start(const char *const *command, int input, int output, const char *remedy)
{
	posix_spawn_file_actions_t actions;
	pid_t child;
	int err;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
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

static pid_t start_clang(const char *const *flags, const struct words *more, int input, int output)
{
	const char *clang = getenv("LBM_CLANG") ?: LBM_CLANG;
	char *headers = own_path("include");
	struct words command = {};
	pid_t child;

	words_add_all(&command, (const char *[]){ clang, "-isystem", headers, "-xc", NULL });
	words_add_all(&command, common_flags);
	words_add_all(&command, more ? more->items : NULL);
	words_add_all(&command, flags);
	child = start(command.items, input, output,
		      "install clang 19 or later, or name it in LBM_CLANG");
	free(command.items);
	free(headers);
	return child;
}

/*
 * The file with its own headers written in, and LBM's still to be included:
 * a later release's replay then builds it against that release's contexts.
 */
static int gather_source(const char *input, const struct compile_options *options,
			 const struct words *flags)
{
	const char *gather[] = { "-E",	"-P", "-fdirectives-only", "-fkeep-system-includes", "-w",
				 input, NULL };
	int source = scratch_file();

	for (size_t i = 0; i < options->defines.count; i++) {
		const char *define = options->defines.items[i];
		int length = (int)strcspn(define, "=");

		dprintf(source, "#define %.*s %s\n", length, define,
			define[length] ? define + length + 1 : "1");
	}
	if (!succeeds(start_clang(gather, flags, STDIN_FILENO, source)))
		die("%s does not compile", input);
	return source;
}

/* @source is what the ELF is to carry. */
static pid_t start_bpf(const char *input, int source, const struct words *flags, int elf)
{
	char *embed = text_of("-DLBM_SOURCE_FILE=\"/proc/self/fd/%d\"", source);
	pid_t child = start_clang((const char *[]){ "--target=bpf", "-g", "-Wall",
						    "-Werror=return-type", "-Werror=uninitialized",
						    embed, "-c", input, "-o", "-", NULL },
				  flags, STDIN_FILENO, elf);

	free(embed);
	return child;
}

int compile_filter(const char *path, const struct compile_options *options)
{
	/* Neither an option nor a response file. */
	char *input = text_of("%s%s", strchr("-@", *path) ? "./" : "", path), *embed_about;
	int elf = scratch_file(), about = scratch_file(), source;
	struct words flags = {};

	for (size_t i = 0; i < options->includes.count; i++)
		words_add_all(&flags, (const char *[]){ "-I", options->includes.items[i], NULL });
	for (size_t i = 0; i < options->defines.count; i++)
		words_add_all(&flags, (const char *[]){ "-D", options->defines.items[i], NULL });
	source = gather_source(input, options, &flags);
	write_opening_comment(about, path);
	embed_about = text_of("-DLBM_ABOUT_FILE=\"/proc/self/fd/%d\"", about);
	words_add_all(&flags, (const char *[]){ "-mcpu=v3", embed_about, NULL });
	if (!succeeds(start_bpf(input, source, &flags, elf)))
		die("%s does not compile", path);
	close(source);
	close(about);
	free(embed_about);
	free(flags.items);
	free(input);
	return elf;
}

/* To link as well, clang would start itself a second time, and starting is most of its cost. */
static int build_native(const char *name, const void *source, size_t size)
{
	static const char *const flags[] = { "-w", "-fPIC", "-c", "-", "-o", "-", NULL };
	int input = scratch_copy(source, size), object = scratch_file(), library = scratch_file();
	char *from = path_of(object), *to = path_of(library);
	const char *link[] = { LBM_LINKER, "-shared", "-Bsymbolic", from, "-o", to, NULL };

	if (!succeeds(start_clang(flags, NULL, input, object)) ||
	    !succeeds(start(link, STDIN_FILENO, STDOUT_FILENO, "install binutils")))
		die("%s does not compile for this machine, as replay needs; "
		    "--kernel replays the BPF program instead",
		    name);
	close(input);
	close(object);
	free(from);
	free(to);
	return library;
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
int compile_rules(const struct ruleset *rules, const char *name, bool every_packet)
{
	const struct words long_jumps = { (const char *[]){ "-mcpu=v4", NULL }, 1 };
	int elf = scratch_file(), source;
	char *text, *path;
	size_t size;
	FILE *out = need(open_memstream(&text, &size));
	pid_t clang;

	rules_write_c(out, rules, name, every_packet);
	if (fclose(out))
		die("cannot write %s as C: %s", rules->path, strerror(errno));
	source = scratch_copy(text, size);
	path = path_of(source);
	clang = start_bpf(path, source, &long_jumps, elf);
	if (native_expected)
		build_early(rules->path, text, size);
	if (!succeeds(clang))
		die("%s does not compile", rules->path);
	close(source);
	free(path);
	free(text);
	return elf;
}
