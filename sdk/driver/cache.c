// SPDX-License-Identifier: GPL-2.0
/* An entry is one file, named by a hash of its key, and renamed into place. So it needs no lock. */
#include "cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <lbm/rules.h>

#include "inputs.h"
#include "scratch.h"
#include "tool.h"

#define ROOT_CACHE "/var/cache/lbm"
#define ENTRY_PREFIX "lbm-build-"
#define MAX_CACHE_SIZE (64 << 20)
#define MAX_ENTRY_SIZE (MAX_CACHE_SIZE / 8)

enum part { KEY, INPUTS, STATES, MESSAGES, OUTPUT, PARTS };

struct header {
	__u64 checksum;
	__u64 sizes[PARTS];
};

struct entry {
	char *parts[PARTS];
	size_t sizes[PARTS];
};

struct cache {
	int folder;
	bool usable;
	struct timespec started;
	FILE *key;
	char *key_bytes;
	size_t key_size;
};

static __u64 hash_of(__u64 hash, const char *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		hash = lbm_rules_mix(hash, (__u8)bytes[i]);
	return hash;
}

static __u64 checksum_of(const struct entry *entry)
{
	__u64 hash = 0;

	for (int part = 0; part < PARTS; part++)
		hash = hash_of(hash, entry->parts[part], entry->sizes[part]);
	return hash;
}

/* sudo may leave HOME as it was, so root does not go by it. */
static char *folder_path(void)
{
	const char *chosen = getenv("LBM_CACHE"), *base = getenv("XDG_CACHE_HOME");

	if (chosen && *chosen)
		return strcmp(chosen, "off") ? need(strdup(chosen)) : NULL;
	if (!geteuid())
		return need(strdup(ROOT_CACHE));
	if (base && *base == '/')
		return text_of("%s/lbm", base);
	base = getenv("HOME");
	return base && *base == '/' ? text_of("%s/.cache/lbm", base) : NULL;
}

/* Whoever can write an entry chooses what we load. Returns @fd, or closes it. */
static int only_if_ours(int fd)
{
	struct stat status;

	if (fd < 0 || (!fstat(fd, &status) && status.st_uid == geteuid() &&
		       !(status.st_mode & (S_IWGRP | S_IWOTH))))
		return fd;
	close(fd);
	return -1;
}

static int open_folder(void)
{
	const int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	char *path = folder_path();
	int fd;

	if (!path)
		return -1;
	fd = open(path, flags);
	if (fd < 0) {
		for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
			*slash = '\0';
			mkdir(path, 0700);
		}
		mkdir(path, 0700);
		fd = open(path, flags);
	}
	free(path);
	return only_if_ours(fd);
}

struct cache *cache_open(void)
{
	/* With these, clang reads what we do not know of. */
	static const char *const variables[] = { "CPATH", "C_INCLUDE_PATH", "CCC_OVERRIDE_OPTIONS",
						 "COMPILER_PATH" };
	struct cache *cache = need(calloc(1, sizeof(*cache)));
	char *here = get_current_dir_name(), *headers = own_path("include");

	/* A file that changes from now on may not be what clang has read. */
	clock_gettime(CLOCK_REALTIME, &cache->started);
	cache->key = need(open_memstream(&cache->key_bytes, &cache->key_size));
	cache->folder = open_folder();
	cache->usable = cache->folder >= 0 && here;
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		cache->usable &= !getenv(variables[i]);
	cache_add_words(cache, (const char *[]){ headers, here, NULL });
	cache_add_program(cache, "/proc/self/exe");
	free(headers);
	free(here);
	return cache;
}

void cache_close(struct cache *cache)
{
	if (cache->folder >= 0)
		close(cache->folder);
	fclose(cache->key);
	free(cache->key_bytes);
	free(cache);
}

static void add_bytes(struct cache *cache, const void *bytes, size_t size)
{
	fprintf(cache->key, "%zu\n", size);
	fwrite(bytes, 1, size, cache->key);
	cache->usable &= !fflush(cache->key);
}

void cache_add_words(struct cache *cache, const char *const *words)
{
	for (; words && *words; words++)
		add_bytes(cache, *words, strlen(*words));
	fputc(';', cache->key);
	cache->usable &= !fflush(cache->key);
}

void cache_add_source(struct cache *cache, const void *text, size_t size)
{
	cache->usable &= size <= MAX_ENTRY_SIZE && !has_hidden_inputs(text, size);
	if (cache->usable)
		add_bytes(cache, text, size);
}

/* Where posix_spawnp() will find it. */
static char *find_program(const char *name)
{
	char *list = need(strdup(getenv("PATH") ?: "/bin:/usr/bin")), *rest = list;
	char *path = strchr(name, '/') ? need(strdup(name)) : NULL;

	while (!path && rest) {
		const char *folder = strsep(&rest, ":");

		path = text_of("%s/%s", *folder ? folder : ".", name);
		if (access(path, X_OK)) {
			free(path);
			path = NULL;
		}
	}
	free(list);
	return path;
}

void cache_add_program(struct cache *cache, const char *name)
{
	char *path = find_program(name);

	cache->usable &= path && input_describe(cache->key, INPUT_SYSTEM, path, NULL);
	cache_add_words(cache, (const char *[]){ path, NULL });
	free(path);
}

static char *entry_name(const struct cache *cache)
{
	return text_of(ENTRY_PREFIX "%016llx", hash_of(0, cache->key_bytes, cache->key_size));
}

/* Of the entry's inputs, as they are now. NULL if no build can rest on them. */
static char *read_states(const struct entry *entry, const struct timespec *settled, size_t *size)
{
	const char *input = entry->parts[INPUTS], *end = input + entry->sizes[INPUTS];
	char *states;
	FILE *out = need(open_memstream(&states, size));
	bool usable = true;

	for (; usable && input < end; input += strlen(input) + 1)
		usable = input_describe(out, *input, input + 1, settled);
	if (!fclose(out) && usable)
		return states;
	free(states);
	return NULL;
}

/* False if it is damaged, as after a power cut. */
static bool split(char *bytes, size_t size, struct entry *entry)
{
	struct header header;
	size_t used = sizeof(header);

	if (size < used)
		return false;
	memcpy(&header, bytes, used);
	for (int part = 0; part < PARTS; part++) {
		if (header.sizes[part] > size - used)
			return false;
		entry->parts[part] = bytes + used;
		entry->sizes[part] = header.sizes[part];
		used += header.sizes[part];
	}
	return used == size && checksum_of(entry) == header.checksum;
}

static bool part_is(const struct entry *entry, enum part part, const char *bytes, size_t size)
{
	return bytes && entry->sizes[part] == size && !memcmp(entry->parts[part], bytes, size);
}

static bool is_current(const struct cache *cache, const struct entry *entry)
{
	char *states = NULL;
	size_t size = 0;
	bool current;

	if (part_is(entry, KEY, cache->key_bytes, cache->key_size))
		states = read_states(entry, NULL, &size);
	current = part_is(entry, STATES, states, size);
	free(states);
	return current;
}

bool cache_fetch(const struct cache *cache, int output, int messages)
{
	char *name = entry_name(cache), *bytes;
	struct entry entry;
	int fd = -1;
	size_t size;
	bool found;

	if (cache->usable)
		fd = only_if_ours(openat(cache->folder, name,
					 O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
	free(name);
	if (fd < 0)
		return false;
	bytes = read_all(fd, &size);
	found = bytes && split(bytes, size, &entry) && is_current(cache, &entry);
	if (found) {
		scratch_write(output, entry.parts[OUTPUT], entry.sizes[OUTPUT]);
		scratch_write(messages, entry.parts[MESSAGES], entry.sizes[MESSAGES]);
		futimens(fd, NULL);
	}
	close(fd);
	free(bytes);
	return found;
}

struct stored {
	char name[NAME_MAX + 1];
	struct stat status;
};

static int newest_first(const void *a, const void *b)
{
	time_t first = ((const struct stored *)a)->status.st_mtime;
	time_t second = ((const struct stored *)b)->status.st_mtime;

	return (first < second) - (first > second);
}

static int is_entry(const struct dirent *file)
{
	return !strncmp(file->d_name, ENTRY_PREFIX, strlen(ENTRY_PREFIX));
}

/* Removes those that were used longest ago, and with them any abandoned draft. */
static void trim(int folder)
{
	struct dirent **files;
	int count = scandirat(folder, ".", &files, is_entry, NULL);
	struct stored *entries;
	off_t total = 0;

	if (count < 0)
		return;
	entries = need(calloc(count + 1, sizeof(*entries)));
	for (int i = 0; i < count; i++) {
		snprintf(entries[i].name, sizeof(entries[i].name), "%s", files[i]->d_name);
		fstatat(folder, entries[i].name, &entries[i].status, AT_SYMLINK_NOFOLLOW);
		free(files[i]);
	}
	qsort(entries, count, sizeof(*entries), newest_first);
	for (int i = 0; i < count; i++)
		if ((total += entries[i].status.st_size) > MAX_CACHE_SIZE)
			unlinkat(folder, entries[i].name, 0);
	free(entries);
	free(files);
}

static void write_entry(const struct cache *cache, const struct entry *entry)
{
	char *name = entry_name(cache), *draft = text_of("%s.%d", name, getpid());
	int fd = openat(cache->folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct header header = { checksum_of(entry) };
	bool whole;

	for (int part = 0; part < PARTS; part++)
		header.sizes[part] = entry->sizes[part];
	whole = fd >= 0 && write(fd, &header, sizeof(header)) == sizeof(header);
	for (int part = 0; whole && part < PARTS; part++)
		whole = write(fd, entry->parts[part], entry->sizes[part]) ==
			(ssize_t)entry->sizes[part];
	if (fd >= 0 && (close(fd) || !whole || renameat(cache->folder, draft, cache->folder, name)))
		unlinkat(cache->folder, draft, 0);
	free(draft);
	free(name);
}

void cache_store(const struct cache *cache, const struct words *inputs, int output, int messages)
{
	struct entry entry = { { cache->key_bytes }, { cache->key_size } };
	bool whole = true;
	size_t size = 0;
	FILE *list;

	if (!cache->usable)
		return;
	list = need(open_memstream(&entry.parts[INPUTS], &entry.sizes[INPUTS]));
	for (size_t i = 0; i < inputs->count; i++)
		fwrite(inputs->items[i], 1, strlen(inputs->items[i]) + 1, list);
	if (!fclose(list) && inputs->count)
		entry.parts[STATES] = read_states(&entry, &cache->started, &entry.sizes[STATES]);
	entry.parts[MESSAGES] = read_all(messages, &entry.sizes[MESSAGES]);
	entry.parts[OUTPUT] = read_all(output, &entry.sizes[OUTPUT]);
	for (int part = 0; part < PARTS; part++) {
		whole &= entry.parts[part] != NULL;
		size += entry.sizes[part];
	}
	if (whole && size <= MAX_ENTRY_SIZE) {
		write_entry(cache, &entry);
		trim(cache->folder);
	}
	for (int part = INPUTS; part < PARTS; part++)
		free(entry.parts[part]);
}
