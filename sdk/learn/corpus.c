// SPDX-License-Identifier: GPL-2.0
/* The messages and traces that have been observed. */
#include "learn.h"

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static guint hash_message(const void *key)
{
	const struct message *message = key;
	u64 mixed = message->scope * 31 + message->code;

	return (mixed >> 48) * 65599 + (mixed >> 32) * 257 + (mixed >> 16) + mixed +
	       message->family->number * 7919UL;
}

static int order_messages(const struct message *a, const struct message *b)
{
	return ORDER(a->family->number, b->family->number) ?:
		       ORDER(a->scope, b->scope)	   ?:
							     ORDER(a->code, b->code);
}

static gboolean are_same(const void *a, const void *b)
{
	return !order_messages(a, b);
}

const struct message *message_of(struct corpus *corpus, const struct family *family, u64 scope,
				 u64 code)
{
	struct message wanted = { family, scope, code, corpus->messages->len }, *message;

	if (!corpus->message_set)
		corpus->message_set = g_hash_table_new(hash_message, are_same);
	message = g_hash_table_lookup(corpus->message_set, &wanted);
	if (message)
		return message;
	if (wanted.number > MAX_MESSAGES)
		die("there are more than %d different messages, which is the limit; "
		    "choose fewer devices with --only",
		    MAX_MESSAGES);
	message = g_memdup2(&wanted, sizeof(wanted));
	g_ptr_array_add(corpus->messages, message);
	g_hash_table_add(corpus->message_set, message);
	return message;
}

const struct message *message_at(const struct corpus *corpus, u32 number)
{
	return corpus->messages->pdata[number];
}

struct trace *trace_add(struct corpus *corpus, unsigned int round)
{
	struct trace *trace = g_new(struct trace, 1);

	if (corpus->traces->len == MAX_TRACES)
		die("a filter can be learned from at most %d captures", MAX_TRACES);
	*trace = (struct trace){ g_ptr_array_new(), round };
	g_ptr_array_add(corpus->traces, trace);
	return trace;
}

static int by_family(const void *a, const void *b)
{
	return order_messages(*(struct message *const *)a, *(struct message *const *)b);
}

GPtrArray *messages_sorted(const struct corpus *corpus)
{
	GPtrArray *sorted = g_ptr_array_copy(corpus->messages, NULL, NULL);

	g_ptr_array_remove_index(sorted, 0);
	g_ptr_array_sort(sorted, by_family);
	return sorted;
}

bool in_same_scope(const struct message *a, const struct message *b)
{
	return a->family->grammar == b->family->grammar && a->scope == b->scope;
}

static gboolean shares_scope(const void *a, const void *b)
{
	return in_same_scope(a, b);
}

GPtrArray *messages_by_scope(const struct corpus *corpus)
{
	GPtrArray *firsts = g_ptr_array_new();

	for (u32 i = 1; i < corpus->messages->len; i++)
		if (!g_ptr_array_find_with_equal_func(firsts, message_at(corpus, i), shares_scope,
						      NULL))
			g_ptr_array_add(firsts, corpus->messages->pdata[i]);
	return firsts;
}

char *scope_name(const struct grammar *grammar, u64 scope)
{
	GString *name = g_string_new(grammar->scope ? "" : grammar->subsystem);
	size_t count = grammar->scope ? grammar->scope->codes.count : 0;

	/* As lsusb writes a model, and USBGuard a class. */
	for (size_t i = 0; i < count; i++)
		g_string_append_printf(name, "%s%0*x", i ? ":" : "", count > 2 ? 2 : 4,
				       code_at(scope, i));
	return g_string_free(name, FALSE);
}
