// SPDX-License-Identifier: GPL-2.0
#include "script.h"

#include <lbm/printk.h>
#include <unistd.h>

struct slot {
	const struct subsystem *subsystem;
	u8 context[LBM_MAX_CONTEXT];
};

static struct script {
	FILE *in, *out;
	const struct replay *replay;
	const struct lbm_object *object;
	struct map **maps;
	u64 packets;
	u64 seeks; /* the packet at which to pause, or 0 */
	u64 flags;
	bool has_news; /* of the current packet */
	u32 needs[LBM_MAX_SUBSYSTEMS][2][LBM_MAX_KINDS];
	struct slot slots[SCRIPT_SLOTS];
} script;

static void put(const void *bytes, size_t size)
{
	if (size && !fwrite_unlocked(bytes, size, 1, script.out))
		_exit(EXIT_FAILURE);
}

static void put_header(enum script_kind kind, size_t index, u64 number, size_t size)
{
	put(&(struct script_header){ size, kind, index, number }, sizeof(struct script_header));
}

static void answer(long result, const void *bytes, size_t size)
{
	put_header(SCRIPT_ANSWER, 0, -result, size);
	put(bytes, size);
}

static void tell(enum script_kind kind, size_t index, const char *label, const void *bytes,
		 size_t size)
{
	size_t label_size = label ? strlen(label) + 1 : 0;

	if (script.seeks)
		return;
	put_header(kind, index, 0, label_size + size);
	put(label, label_size);
	put(bytes, size);
	script.has_news = true;
}

static void tell_event(void *index, const void *record, size_t size)
{
	tell(SCRIPT_EVENT, *(const size_t *)index, NULL, record, size);
}

static void tell_line(const char *line, void *unused)
{
	tell(SCRIPT_LINE, 0, NULL, line, strlen(line));
}

static void answer_items(const struct map *map, const struct lbm_map_info *info)
{
	g_autoptr(GByteArray) items = g_byte_array_new();
	g_autofree u8 *key = g_malloc_n(1, info->key_size);
	bool is_array = g_str_has_suffix(info->type, "array");

	for (long end = map_next_key(map, NULL, key); !end; end = map_next_key(map, key, key)) {
		const u8 *value = map_lookup(map, key);

		if (is_array && !*value && !memcmp(value, value + 1, info->value_size - 1))
			continue;
		g_byte_array_append(items, key, info->key_size);
		g_byte_array_append(items, value, info->value_size);
	}
	answer(0, items->data, items->len);
}

static void use_map(const struct script_header *request)
{
	const struct lbm_map_info *info = lbm_object_map(script.object, request->index);
	g_autofree u8 *key = NULL;
	const void *value;
	struct map *map;

	if (!info || request->kind > SCRIPT_ITEMS ||
	    request->size != (request->kind != SCRIPT_ITEMS ? info->key_size : 0) +
				     (request->kind == SCRIPT_UPDATE ? info->value_size : 0))
		die("the script's request is damaged; install the Python package again");
	map = script.maps[request->index];
	key = g_malloc(request->size + 1);
	if (fread(key, 1, request->size, script.in) != request->size)
		_exit(EXIT_FAILURE);

	if (request->kind == SCRIPT_ITEMS)
		answer_items(map, info);
	else if (request->kind == SCRIPT_UPDATE)
		answer(map_update(map, key, key + info->key_size, BPF_ANY), NULL, 0);
	else if (request->kind == SCRIPT_DELETE)
		answer(map_delete(map, key), NULL, 0);
	else if ((value = map_lookup(map, key)))
		answer(0, value, info->value_size);
	else
		answer(-ENOENT, NULL, 0);
}

/* Returns when the script wants more packets judged. */
static void take_requests(void)
{
	struct script_header request;

	for (;;) {
		if (fflush(script.out) || !fread(&request, sizeof(request), 1, script.in))
			_exit(EXIT_SUCCESS);
		if (request.kind == SCRIPT_SEEK) {
			script.seeks = request.number;
			return;
		}
		if (request.kind == SCRIPT_RUN) {
			script.flags = request.number;
			return;
		}
		use_map(&request);
	}
}

/* What a filter would need that read every field, without the time and with it. */
static void find_needs(const struct subsystem *subsystem, u32 needs[2][LBM_MAX_KINDS])
{
	g_autofree char *name = text_of("%s.time", subsystem->name);
	struct lbm_fields layout = own_layout(subsystem->name);
	const struct lbm_field *time = lbm_fields_find(&layout, name);
	u8 reads[2][LBM_MAX_CONTEXT / 8];

	memset(reads, 0xff, sizeof(reads));
	if (time)
		reads[false][time->offset / 8] = 0;
	for (int timed = 0; timed < 2; timed++)
		for (unsigned int kind = 0; kind < LBM_MAX_KINDS; kind++)
			needs[timed][kind] = subsystem->needs(reads[timed], false, kind);
	lbm_fields_free(&layout);
}

void script_open(int socket)
{
	static char buffer[64 << 10];
	int copy = dup(socket);

	if (copy < 0 || !(script.in = fdopen(socket, "r")) || !(script.out = fdopen(copy, "w")))
		die("--script takes the descriptor of a socket: %s", strerror(errno));
	setvbuf(script.out, buffer, _IOFBF, sizeof(buffer));
	lbm_on_printk(tell_line, NULL);
	for (size_t i = 0; subsystem_at(i); i++)
		find_needs(subsystem_at(i), script.needs[i]);
}

void script_start(const struct replay *replay)
{
	script.replay = replay;
	script.object = replay->arguments.objects[0];
	script.maps = g_new(struct map *, script.object->map_count);
	for (size_t i = 0; i < script.object->map_count; i++)
		script.maps[i] = map_find(script.object, script.object->maps[i].name);
	answer(0, NULL, 0);
	take_requests();
}

static void tell_verdicts(const struct packet *packet, enum verdict verdict)
{
	for (size_t i = 0; verdict == VERDICT_DROP && i < script.replay->filter_count; i++) {
		const struct lbm_filter *filter = &script.replay->filters[i];

		if (filter->wanted && !filter->undecidable && filter->verdict == VERDICT_DROP)
			tell(SCRIPT_DROP, 0, filter->record->name, filter->reason,
			     lbm_reason_length(filter->reason));
	}
	if (verdict == VERDICT_ALLOW && packet->head_size)
		tell(SCRIPT_CHANGE, 0, NULL, packet->head, packet->head_size);
}

/* Returns the slot that now has the rest of the packet's context. */
static size_t tell_context(const struct packet *packet)
{
	const struct subsystem *subsystem = packet->subsystem;
	size_t index = packet->run.peer ? packet->run.peer->number % SCRIPT_SLOTS : 0;
	size_t head = MIN(subsystem->context_size, SCRIPT_HEAD);
	size_t size = subsystem->context_size - head;
	const u8 *rest = (const u8 *)packet->run.ctx + head;
	struct slot *slot = &script.slots[index];

	if (slot->subsystem != subsystem || memcmp(slot->context, rest, size) != 0) {
		slot->subsystem = subsystem;
		memcpy(slot->context, rest, size);
		tell(SCRIPT_CONTEXT, index, subsystem->name, rest, size);
	}
	return index;
}

static u32 all_needs(const struct packet *packet, bool has_time)
{
	size_t index = 0;

	while (subsystem_at(index) != packet->subsystem)
		index++;
	return script.needs[index][has_time][packet->kind];
}

static void put_packet(const struct frame *frame, struct packet *packet, enum verdict verdict)
{
	struct lbm_run *run = &packet->run;
	struct script_packet shown = { frame->number, run->peer ? run->peer->number : 0, verdict };
	g_autofree u8 *payload = NULL;
	size_t slot;
	u32 size;

	tell_verdicts(packet, verdict);
	run->turn = (struct lbm_turn){};
	packet->subsystem->fill(packet, all_needs(packet, frame->time));
	memcpy(shown.head, run->ctx, MIN(packet->subsystem->context_size, SCRIPT_HEAD));
	size = MIN(run->length, run->readable);
	payload = g_malloc0(size);
	if (size && !run->copy(run, 0, payload, size))
		size = 0;
	slot = tell_context(packet);
	put_header(SCRIPT_PACKET, slot, script.packets, sizeof(shown) + size);
	put(&shown, sizeof(shown));
	put(payload, size);
}

void script_show(const struct frame *frame, struct packet *packet, enum verdict verdict)
{
	script.packets++;
	for (size_t i = 0; i < script.object->map_count; i++)
		map_drain(script.maps[i], tell_event, &i);
	if (script.seeks) {
		if (script.packets == script.seeks) {
			script.seeks = 0;
			answer(0, NULL, 0);
			take_requests();
		}
		return;
	}

	/* A binding that is allowed is in no capture. */
	if ((script.flags & SCRIPT_SHOW_PACKETS) &&
	    (packet->dir != LBM_BIND || verdict == VERDICT_DROP))
		put_packet(frame, packet, verdict);
	else if (script.has_news)
		put_header(SCRIPT_HIDDEN, 0, script.packets, 0);
	else
		return;
	script.has_news = false;
	if (script.flags & SCRIPT_STEP)
		take_requests();
}

void script_end(json_t *totals)
{
	g_autofree char *text = need(json_dumps(totals, 0));

	json_decref(totals);
	put_header(SCRIPT_END, 0, script.packets, strlen(text));
	put(text, strlen(text));
	take_requests();
}
