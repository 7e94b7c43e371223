// SPDX-License-Identifier: GPL-2.0
/* BPF maps for native filters, on one CPU. Nothing reads a ring buffer, so it never fills. */
#include <dlfcn.h>
#include <lbm/native_maps.h>

#include "replay.h"

#define MAX_ARRAY_BYTES (1ULL << 30)

struct map {
	enum bpf_map_type type;
	u32 key_size;
	u32 value_size;
	u32 max_entries;
	u8 *array;
	GHashTable *hash; /* from GBytes to struct element */
	GQueue by_age; /* least recently used first */
};

struct element {
	GList link; /* its data is the key */
	_Alignas(8) u8 value[];
};

static GHashTable *maps; /* by the address of their definition */
static GPtrArray *garbage; /* what a filter may still point into, until its packet ends */

static size_t stride(const struct map *map)
{
	return ((size_t)map->value_size + 7) / 8 * 8;
}

static void create(const struct lbm_object *object, const struct bpf_map *definition, void *address)
{
	struct map *map = g_new0(struct map, 1);

	map->type = bpf_map__type(definition);
	map->key_size = bpf_map__key_size(definition);
	map->value_size = bpf_map__value_size(definition);
	map->max_entries = bpf_map__max_entries(definition);
	switch (map->type) {
	case BPF_MAP_TYPE_ARRAY:
	case BPF_MAP_TYPE_PERCPU_ARRAY:
		if (map->max_entries * stride(map) > MAX_ARRAY_BYTES)
			die("%s: map %s is too large; the limit is %llu MiB", object->source,
			    bpf_map__name(definition), MAX_ARRAY_BYTES >> 20);
		map->array = g_malloc0_n(map->max_entries, stride(map));
		break;
	case BPF_MAP_TYPE_HASH:
	case BPF_MAP_TYPE_LRU_HASH:
	case BPF_MAP_TYPE_PERCPU_HASH:
		map->hash = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
						  (GDestroyNotify)g_bytes_unref, NULL);
		break;
	case BPF_MAP_TYPE_RINGBUF:
		break;
	default:
		die("%s: map %s is of a type that filters may not use; use a hash, an array or a "
		    "ring buffer",
		    object->source, bpf_map__name(definition));
	}
	g_hash_table_insert(maps, address, map);
}

void maps_create(const struct lbm_object *object, void *library)
{
	struct bpf_map *definition;

	maps = maps ?: g_hash_table_new(NULL, NULL);
	garbage = garbage ?: g_ptr_array_new_with_free_func(g_free);
	bpf_object__for_each_map(definition, object->bpf)
		if (!bpf_map__is_internal(definition) &&
		    bpf_map__type(definition) != BPF_MAP_TYPE_STRUCT_OPS)
			create(object, definition, dlsym(library, bpf_map__name(definition)));
}

void maps_end_packet(void)
{
	if (garbage->len)
		g_ptr_array_set_size(garbage, 0);
}

static struct element *find(struct map *map, const void *key)
{
	g_autoptr(GBytes) bytes = g_bytes_new_static(key, map->key_size);
	struct element *element = g_hash_table_lookup(map->hash, bytes);

	if (element) {
		g_queue_unlink(&map->by_age, &element->link);
		g_queue_push_tail_link(&map->by_age, &element->link);
	}
	return element;
}

static void evict(struct map *map, struct element *element)
{
	g_queue_unlink(&map->by_age, &element->link);
	g_hash_table_remove(map->hash, element->link.data);
	g_ptr_array_add(garbage, element);
}

static void *array_slot(const struct map *map, const void *key)
{
	u32 index;

	memcpy(&index, key, sizeof(index));
	return index < map->max_entries ? map->array + index * stride(map) : NULL;
}

void *lbm_map_lookup(void *address, const void *key)
{
	struct map *map = g_hash_table_lookup(maps, address);
	struct element *element;

	if (map->array)
		return array_slot(map, key);
	element = find(map, key);
	return element ? element->value : NULL;
}

static long update_array(const struct map *map, const void *key, const void *value, u64 flags)
{
	void *slot = array_slot(map, key);

	if (!slot)
		return -E2BIG;
	if (flags == BPF_NOEXIST)
		return -EEXIST;
	memmove(slot, value, map->value_size);
	return 0;
}

static long update_hash(struct map *map, const void *key, const void *value, u64 flags)
{
	struct element *old = find(map, key), *element;

	if (flags == (old ? BPF_NOEXIST : BPF_EXIST))
		return old ? -EEXIST : -ENOENT;
	if (!old && map->by_age.length >= map->max_entries) {
		if (map->type != BPF_MAP_TYPE_LRU_HASH || !map->max_entries)
			return -E2BIG;
		old = (struct element *)map->by_age.head;
	}
	if (old)
		evict(map, old);
	element = g_malloc0(sizeof(*element) + map->value_size);
	element->link.data = g_bytes_new(key, map->key_size);
	memcpy(element->value, value, map->value_size);
	g_hash_table_insert(map->hash, element->link.data, element);
	g_queue_push_tail_link(&map->by_age, &element->link);
	return 0;
}

long lbm_map_update(void *address, const void *key, const void *value, u64 flags)
{
	struct map *map = g_hash_table_lookup(maps, address);

	if (flags > BPF_EXIST)
		return -EINVAL;
	return map->array ? update_array(map, key, value, flags) :
			    update_hash(map, key, value, flags);
}

long lbm_map_delete(void *address, const void *key)
{
	struct map *map = g_hash_table_lookup(maps, address);
	struct element *element;

	if (map->array)
		return -EINVAL;
	element = find(map, key);
	if (!element)
		return -ENOENT;
	evict(map, element);
	return 0;
}

void *lbm_ringbuf_reserve(void *address, u64 size, u64 flags)
{
	const struct map *map = g_hash_table_lookup(maps, address);

	if (flags || size + BPF_RINGBUF_HDR_SZ > map->max_entries)
		return NULL;
	g_ptr_array_add(garbage, g_malloc0(size + 1));
	return garbage->pdata[garbage->len - 1];
}

void lbm_ringbuf_release(void *record, u64 flags)
{
}

long lbm_ringbuf_output(void *address, void *data, u64 size, u64 flags)
{
	return lbm_ringbuf_reserve(address, size, 0) ? 0 : -EAGAIN;
}
