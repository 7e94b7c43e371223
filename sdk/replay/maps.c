// SPDX-License-Identifier: GPL-2.0
/*
 * BPF maps for native filters, on one CPU. A full LRU hash gives up exactly its least
 * recently used entry. The kernel's choice is rougher, and depends on its processors.
 */
#include <dlfcn.h>
#include <lbm/native_maps.h>

#include "ring.h"

#define MAX_ARRAY_BYTES (1ULL << 30)

struct map {
	const struct lbm_object *object;
	const struct bpf_map *definition;
	enum bpf_map_type type;
	u32 key_size;
	u32 value_size;
	u32 max_entries;
	u8 *array;
	GHashTable *hash; /* from GBytes to struct entry */
	GQueue by_birth; /* the order of iteration */
	GQueue by_use; /* least recent first */
	struct ring ring;
};

struct entry {
	GList birth; /* its data is the key */
	GList use; /* its data is the entry */
	void *value;
};

static GHashTable *maps; /* by the address of their definition */
static GPtrArray *garbage;

static size_t stride(const struct map *map)
{
	return ((size_t)map->value_size + 7) / 8 * 8;
}

static bool is_ring(const struct map *map)
{
	return map->type == BPF_MAP_TYPE_RINGBUF;
}

static void require(const struct map *map, bool condition, const char *otherwise)
{
	if (!condition)
		die("%s: map %s %s", map->object->source, bpf_map__name(map->definition),
		    otherwise);
}

static void entry_free(void *entry)
{
	g_ptr_array_add(garbage, ((struct entry *)entry)->value);
	g_free(entry);
}

static void allocate(struct map *map)
{
	switch (map->type) {
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_PERCPU_ARRAY:
		require(map, map->key_size == sizeof(u32), "is an array, so its key must be __u32");
		require(map, map->max_entries * stride(map) <= MAX_ARRAY_BYTES,
			"is too large; the limit is 1024 MiB");
		map->array = g_malloc0_n(map->max_entries, stride(map));
		break;
	case BPF_MAP_TYPE_HASH:
	case BPF_MAP_TYPE_LRU_HASH:
	case BPF_MAP_TYPE_PERCPU_HASH:
		map->hash = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						  (GDestroyNotify)g_bytes_unref, entry_free);
		break;
	case BPF_MAP_TYPE_RINGBUF:
		map->ring.size = map->max_entries;
		break;
	default:
		require(map, false,
			"is of a type that filters may not use; use a hash, an array or a ring buffer");
	}
}

static struct map *create(const struct lbm_object *object, const struct bpf_map *definition)
{
	struct map *map = g_new(struct map, 1);

	*map = (struct map){
		.object = object,
		.definition = definition,
		.type = bpf_map__type(definition),
		.key_size = bpf_map__key_size(definition),
		.value_size = bpf_map__value_size(definition),
		.max_entries = bpf_map__max_entries(definition),
	};
	allocate(map);
	require(map, map->max_entries && (is_ring(map) || (map->key_size && map->value_size)),
		"has a size of 0, which the kernel would refuse");
	require(map,
		map->value_size <= LBM_MAX_MAP_VALUE ||
			(bpf_map__map_flags(definition) & BPF_F_RDONLY_PROG),
		"has too large a value; the limit is " G_STRINGIFY(LBM_MAX_MAP_VALUE) " bytes");
	return map;
}

static void destroy(void *data)
{
	struct map *map = data;

	g_clear_pointer(&map->hash, g_hash_table_destroy);
	ring_clear(&map->ring);
	g_free(map->array);
	g_free(map);
}

void maps_create(const struct lbm_object *object, void *library)
{
	struct bpf_map *definition;

	maps = maps ?: g_hash_table_new_full(NULL, NULL, NULL, destroy);
	garbage = garbage ?: g_ptr_array_new_with_free_func(g_free);
	bpf_object__for_each_map(definition, object->bpf)
		if (!bpf_map__is_internal(definition) &&
		    bpf_map__type(definition) != BPF_MAP_TYPE_STRUCT_OPS)
			g_hash_table_insert(maps, dlsym(library, bpf_map__name(definition)),
					    create(object, definition));
}

static gboolean belongs_to(void *address, void *map, void *object)
{
	return ((struct map *)map)->object == object;
}

void maps_destroy(const struct lbm_object *object)
{
	if (!maps)
		return;
	g_hash_table_foreach_remove(maps, belongs_to, (void *)object);
	maps_end_packet();
}

void maps_end_packet(void)
{
	if (garbage->len)
		g_ptr_array_set_size(garbage, 0);
}

static gboolean is_defined_by(void *address, void *map, void *definition)
{
	return ((struct map *)map)->definition == definition;
}

struct map *map_find(const struct lbm_object *object, const char *name)
{
	struct bpf_map *definition = bpf_object__find_map_by_name(object->bpf, name);

	return maps ? g_hash_table_find(maps, is_defined_by, definition) : NULL;
}

const struct bpf_map *map_definition(const struct map *map)
{
	return map->definition;
}

static u32 index_of(const void *key)
{
	u32 index;

	memcpy(&index, key, sizeof(index));
	return index;
}

static struct entry *find(const struct map *map, const void *key)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(key, map->key_size);

	return map->hash ? g_hash_table_lookup(map->hash, bytes) : NULL;
}

static void note_use(struct map *map, struct entry *entry)
{
	g_queue_unlink(&map->by_use, &entry->use);
	g_queue_push_tail_link(&map->by_use, &entry->use);
}

static void add(struct map *map, const void *key, const void *value)
{
	struct entry *entry = g_new0(struct entry, 1);

	entry->birth.data = g_bytes_new(key, map->key_size);
	entry->use.data = entry;
	entry->value = g_memdup2(value, map->value_size);
	g_hash_table_insert(map->hash, entry->birth.data, entry);
	g_queue_push_tail_link(&map->by_birth, &entry->birth);
	g_queue_push_tail_link(&map->by_use, &entry->use);
}

/* An earlier lookup still points to the old value, except in a per-CPU hash. */
static void replace(struct map *map, struct entry *entry, const void *value)
{
	if (map->type == BPF_MAP_TYPE_PERCPU_HASH) {
		memmove(entry->value, value, map->value_size);
		return;
	}
	g_ptr_array_add(garbage, entry->value);
	entry->value = g_memdup2(value, map->value_size);
	note_use(map, entry);
}

static void evict(struct map *map, struct entry *entry)
{
	g_queue_unlink(&map->by_birth, &entry->birth);
	g_queue_unlink(&map->by_use, &entry->use);
	g_hash_table_remove(map->hash, entry->birth.data);
}

void *map_lookup(const struct map *map, const void *key)
{
	const struct entry *entry;

	if (map->array)
		return index_of(key) < map->max_entries ? map->array + index_of(key) * stride(map) :
							  NULL;
	entry = find(map, key);
	return entry ? entry->value : NULL;
}

static long update_array(const struct map *map, const void *key, const void *value, u64 flags)
{
	void *slot = map_lookup(map, key);

	if ((flags & ~BPF_F_LOCK) > BPF_EXIST)
		return -EINVAL;
	if (!slot)
		return -E2BIG;
	if (flags & BPF_NOEXIST)
		return -EEXIST;
	if (flags & BPF_F_LOCK)
		return -EINVAL;
	memmove(slot, value, map->value_size);
	return 0;
}

static long update_hash(struct map *map, const void *key, const void *value, u64 flags)
{
	struct entry *entry = find(map, key);

	if (flags > BPF_EXIST)
		return -EINVAL;
	if (flags == (entry ? BPF_NOEXIST : BPF_EXIST))
		return entry ? -EEXIST : -ENOENT;
	if (entry) {
		replace(map, entry, value);
		return 0;
	}
	if (map->by_use.length == map->max_entries) {
		if (map->type != BPF_MAP_TYPE_LRU_HASH)
			return -E2BIG;
		evict(map, g_queue_peek_head(&map->by_use));
	}
	add(map, key, value);
	return 0;
}

long map_update(struct map *map, const void *key, const void *value, u64 flags)
{
	if (is_ring(map))
		return -EOPNOTSUPP;
	return map->array ? update_array(map, key, value, flags) :
			    update_hash(map, key, value, flags);
}

long map_delete(struct map *map, const void *key)
{
	struct entry *entry = find(map, key);

	if (!map->hash)
		return map->array ? -EINVAL : -EOPNOTSUPP;
	if (!entry)
		return -ENOENT;
	evict(map, entry);
	return 0;
}

static long next_index(const struct map *map, const void *key, void *next)
{
	u32 index = key && index_of(key) < map->max_entries ? index_of(key) + 1 : 0;

	if (index == map->max_entries)
		return -ENOENT;
	memcpy(next, &index, sizeof(index));
	return 0;
}

long map_next_key(const struct map *map, const void *key, void *next)
{
	const struct entry *entry = key ? find(map, key) : NULL;
	const GList *link = entry ? entry->birth.next : map->by_birth.head;

	if (!map->hash)
		return map->array ? next_index(map, key, next) : -EOPNOTSUPP;
	if (!link)
		return -ENOENT;
	memcpy(next, g_bytes_get_data(link->data, NULL), map->key_size);
	return 0;
}

long map_drain(struct map *map, ring_reader *read, void *context)
{
	return is_ring(map) ? ring_drain(&map->ring, read, context) : -EINVAL;
}

/* The helpers that filters call. */

static struct map *map_at(void *address, bool ring)
{
	struct map *map = g_hash_table_lookup(maps, address);

	if (!map)
		die("a filter gives a map helper something that is no map; pass &NAME");
	require(map, is_ring(map) == ring,
		"is given to a helper for another type of map, which the kernel would refuse");
	return map;
}

void *lbm_map_lookup(void *address, const void *key)
{
	struct map *map = map_at(address, false);
	struct entry *entry;

	if (map->type != BPF_MAP_TYPE_LRU_HASH)
		return map_lookup(map, key);
	entry = find(map, key);
	if (!entry)
		return NULL;
	note_use(map, entry);
	return entry->value;
}

long lbm_map_update(void *address, const void *key, const void *value, u64 flags)
{
	return map_update(map_at(address, false), key, value, flags);
}

long lbm_map_delete(void *address, const void *key)
{
	return map_delete(map_at(address, false), key);
}

void *lbm_ringbuf_reserve(void *address, u64 size, u64 flags)
{
	return flags ? NULL : ring_reserve(&map_at(address, true)->ring, size);
}

long lbm_ringbuf_output(void *address, void *data, u64 size, u64 flags)
{
	void *record;

	if (flags & ~(BPF_RB_NO_WAKEUP | BPF_RB_FORCE_WAKEUP))
		return -EINVAL;
	record = lbm_ringbuf_reserve(address, size, 0);
	if (!record)
		return -EAGAIN;
	lbm_ringbuf_submit(memcpy(record, data, size), flags);
	return 0;
}
