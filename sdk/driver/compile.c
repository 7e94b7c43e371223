// SPDX-License-Identifier: GPL-2.0
#include "compile.h"

#include <errno.h>
#include <paths.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "about.h"
#include "rules.h"
#include "tool.h"

/* Both builds must give C's loose ends one meaning, or their verdicts could differ. */
static const char *const common_flags[] = {
	"-std=gnu17",
	"-O2",
	"-fbracket-depth=2048",
	"-fwrapv",
	"-fno-strict-aliasing",
	"-fsigned-char",
	"-fno-stack-protector",
	"-ftrivial-auto-var-init=zero",
	"-idirafter",
	LBM_ARCH_INCLUDE,
	NULL,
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

/* clang inherits it, and reaches it under /proc/self/fd. */
static int scratch_file(void)
{
	int fd = memfd_create("lbm", 0);

	if (fd < 0)
		die("cannot make a scratch file: %s", strerror(errno));
	return fd;
}

static bool run_clang(const char *const *flags, const struct words *more, int input, int output)
{
	char *headers = own_path("include");
	posix_spawn_file_actions_t actions;
	struct words command = {};
	const char *clang;
	int err, status;
	pid_t child;

	/* clang looks for the linker there. */
	setenv("PATH", _PATH_DEFPATH, 0);
	clang = getenv("LBM_CLANG") ?: LBM_CLANG;
	words_add_all(&command, (const char *[]){ clang, "-isystem", headers, NULL });
	words_add_all(&command, common_flags);
	words_add_all(&command, more ? more->items : NULL);
	words_add_all(&command, flags);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	err = posix_spawnp(&child, clang, &actions, NULL, (char **)command.items, environ);
	if (err)
		die("cannot run %s: %s; install clang 19 or later, or name it in LBM_CLANG", clang,
		    strerror(err));
	posix_spawn_file_actions_destroy(&actions);
	free(command.items);
	free(headers);
	return waitpid(child, &status, 0) == child && !status;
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
	if (!run_clang(gather, flags, STDIN_FILENO, source))
		die("%s does not compile", input);
	return source;
}

int compile_filter(const char *path, const struct compile_options *options)
{
	/* Neither an option nor a response file. */
	char *input = text_of("%s%s", strchr("-@", *path) ? "./" : "", path), *embed, *embed_about;
	int elf = scratch_file(), about = scratch_file(), source;
	struct words flags = {};

	for (size_t i = 0; i < options->includes.count; i++)
		words_add_all(&flags, (const char *[]){ "-I", options->includes.items[i], NULL });
	for (size_t i = 0; i < options->defines.count; i++)
		words_add_all(&flags, (const char *[]){ "-D", options->defines.items[i], NULL });
	words_add(&flags, "-xc");
	source = gather_source(input, options, &flags);
	embed = text_of("-DLBM_SOURCE_FILE=\"/proc/self/fd/%d\"", source);
	write_opening_comment(about, path);
	embed_about = text_of("-DLBM_ABOUT_FILE=\"/proc/self/fd/%d\"", about);
	if (!run_clang((const char *[]){ "--target=bpf",
					 options->long_jumps ? "-mcpu=v4" : "-mcpu=v3", "-g",
					 "-Wall", "-Werror=return-type", "-Werror=uninitialized",
					 embed, embed_about, "-c", input, "-o", "-", NULL },
		       &flags, STDIN_FILENO, elf))
		die("%s does not compile", path);
	close(source);
	close(about);
	free(embed_about);
	free(flags.items);
	free(embed);
	free(input);
	return elf;
}

int compile_rules(const struct ruleset *rules, const char *name, bool every_packet)
{
	FILE *source = need(fdopen(scratch_file(), "w"));
	char *path = text_of("/proc/self/fd/%d", fileno(source));
	int elf;

	rules_write_c(source, rules, name, every_packet);
	if (fflush(source))
		die("cannot write a scratch file: %s", strerror(errno));
	elf = compile_filter(path, &(struct compile_options){ .long_jumps = true });
	fclose(source);
	free(path);
	return elf;
}

int compile_native(const char *name, const void *source, size_t size)
{
	int input = scratch_file(), library = scratch_file();
	char *output = text_of("/proc/self/fd/%d", library);

	if (pwrite(input, source, size, 0) != (ssize_t)size)
		die("cannot write a scratch file: %s", strerror(errno));
	if (!run_clang((const char *[]){ "-w", "-shared", "-fPIC", "-nostdlib", "-Wl,-Bsymbolic",
					 "-xc", "-", "-o", output, NULL },
		       NULL, input, STDOUT_FILENO))
		die("%s does not compile for this machine, as replay needs; "
		    "--kernel replays the BPF program instead",
		    name);
	close(input);
	free(output);
	return library;
}
