// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor.h"
#include "scratch.h"

struct words lines_of_file(const char *path)
{
	FILE *file = fopen(path, "re");
	struct words lines = {};
	char *line = NULL;
	size_t size;

	while (file && getline(&line, &size, file) > 0)
		words_add(&lines, need(strndup(line, strcspn(line, "\n"))));
	if (file)
		fclose(file);
	free(line);
	return lines;
}

struct words lines_of_command(const char *const *command)
{
	posix_spawn_file_actions_t actions;
	int output = scratch_file();
	struct words lines;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	if (!posix_spawnp(&child, *command, &actions, NULL, (char **)command, environ))
		waitpid(child, NULL, 0);
	posix_spawn_file_actions_destroy(&actions);
	lines = lines_of_file(scratch_path(output));
	close(output);
	return lines;
}

const char *first_line(struct words lines)
{
	return lines.count ? *lines.items : "";
}

bool exists(const char *path)
{
	return !access(path, F_OK);
}
