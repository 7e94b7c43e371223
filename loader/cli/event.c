// SPDX-License-Identifier: GPL-2.0
/* An event as a line of text, or of JSON. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "monitor.h"

#define NANOSECONDS 1000000000

static bool is_binding(const struct lbm_event *event)
{
	return !strcmp(event->direction, "bind");
}

static const char *verb_of(const struct lbm_event *event, bool enforced)
{
	if (is_binding(event))
		return enforced ? "refused" : "would be refused";
	return enforced ? "dropped" : "would be dropped";
}

char *event_verdict(const struct lbm_event *event)
{
	char *text, *safe;
	size_t size;
	FILE *out = need(open_memstream(&text, &size));

	for (size_t i = 0; i < event->objection_count; i++) {
		const struct lbm_event_objection *each = &event->objections[i];

		fprintf(out, "%s%s by %s%s%s", i ? "; " : "", verb_of(event, each->enforced),
			*each->filter ? each->filter : "LBM itself", *each->reason ? ": " : "",
			each->reason);
	}
	fclose(out);
	safe = printable(need(text));
	free(text);
	return safe;
}

/* As RFC 3339 has it. */
static char *time_text(uint64_t time)
{
	time_t seconds = (time_t)(time / NANOSECONDS);
	char whole[32];

	strftime(whole, sizeof(whole), "%FT%T", gmtime(&seconds));
	return text_of("%s.%06" PRIu64 "Z", whole, time % NANOSECONDS / 1000);
}

static char *payload_text(const struct lbm_event *event)
{
	size_t size = event->frame_size - event->payload_at;
	char *hex = need(calloc(2 * size + 1, 1));

	for (size_t i = 0; i < size; i++)
		snprintf(hex + 2 * i, 3, "%02x", event->frame[event->payload_at + i]);
	return hex;
}

/* Rules give their name as the reason. */
static bool names_rule(const struct lbm_event_objection *objection)
{
	return !objection->fault && (!fnmatch("*.rules", objection->source, 0) ||
				     !strcmp(objection->source, DEVICES_PACK));
}

static json_t *describe_objection(const struct lbm_event_objection *objection)
{
	return need(json_pack("{so so so so sb}", "filter", json_text(objection->filter), "source",
			      json_text(objection->source), "rule",
			      names_rule(objection) ? json_text(objection->reason) : json_null(),
			      "reason", json_text(objection->reason), "audit",
			      !objection->enforced));
}

/* The first that decided the verdict is the event's own, and the others are under "also". */
static void add_objections(json_t *object, const struct lbm_event *event)
{
	json_t *also = need(json_array());
	bool found = false;

	for (size_t i = 0; i < event->objection_count; i++) {
		const struct lbm_event_objection *each = &event->objections[i];
		bool decides = !found && (each->enforced || event->type == LBM_EVENT_AUDITED);

		if (decides)
			json_object_update_new(object, describe_objection(each));
		else
			json_array_append_new(also, describe_objection(each));
		found |= decides;
	}
	if (json_array_size(also))
		json_object_set(object, "also", also);
	json_decref(also);
}

static void print_as_json(const struct lbm_event *event, const char *time, const char *payload)
{
	static const char *const verdicts[] = {
		[LBM_EVENT_ALLOWED] = "allow",
		[LBM_EVENT_DROPPED] = "drop",
		[LBM_EVENT_AUDITED] = "audit",
	};
	json_t *object =
		need(json_pack("{ss ss so so so so ss so so sI ss*}", "time", time, "verdict",
			       verdicts[event->type], "subsystem", json_text(event->subsystem),
			       "device", json_text(event->device), "id", json_text(event->id),
			       "name", json_text(event->name), "direction", event->direction,
			       "kind", json_text(event->kind), "detail", json_text(event->detail),
			       "length", (json_int_t)event->length, "payload", payload));

	add_objections(object, event);
	print_json(object);
}

/* In quotes that the device cannot end. */
static void print_name(const char *name)
{
	json_t *text = need(json_text(name));

	putchar(' ');
	json_dumpf(text, stdout, JSON_ENCODE_ANY);
	json_decref(text);
}

static void print_as_text(const struct lbm_event *event, const char *time, const char *payload)
{
	char *verdict = event_verdict(event);

	printf("%s %s %s%s%s", time, event->subsystem, event->device, *event->id ? " " : "",
	       event->id);
	if (*event->name)
		print_name(event->name);
	if (is_binding(event))
		printf(" %s", event->detail);
	else
		printf(" %s %s, %s, %" PRIu32 " bytes", event->direction, event->kind,
		       event->detail, event->length);
	printf(": %s\n", *verdict ? verdict : "allowed");
	if (payload && *payload)
		printf("    %s\n", payload);
	free(verdict);
}

void print_event(const struct lbm_event *event, bool json, bool with_payload)
{
	char *time = time_text(event->time), *payload = with_payload ? payload_text(event) : NULL;

	(json ? print_as_json : print_as_text)(event, time, payload);
	free(payload);
	free(time);
}

void print_loss(uint64_t count, bool json)
{
	if (json)
		print_json(json_pack("{sI}", "lost", (json_int_t)count));
	else
		complain("%" PRIu64 " events were lost: they came faster than they were read",
			 count);
}
