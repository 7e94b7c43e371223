/* SPDX-License-Identifier: GPL-2.0 */
/* USBGuard's rules as version 1.1 reads them, and ours that mean the same. */
#ifndef LBM_USBGUARD_H
#define LBM_USBGUARD_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define GUARD_MAX_VALUES 1000 /* in a set */
#define GUARD_IMPLICIT_RULE "implicit target" /* the name of an import's last rule */

enum guard_target { GUARD_ALLOW, GUARD_BLOCK, GUARD_REJECT };

enum guard_operator {
	GUARD_EQUALS,
	GUARD_EQUALS_ORDERED,
	GUARD_ALL_OF,
	GUARD_ONE_OF,
	GUARD_NONE_OF,
	GUARD_MATCH_ALL,
};

enum guard_attribute {
	GUARD_ID,
	GUARD_HASH,
	GUARD_PARENT_HASH,
	GUARD_NAME,
	GUARD_SERIAL,
	GUARD_PORT,
	GUARD_CONNECT_TYPE,
	GUARD_INTERFACE,
	GUARD_IF,
	GUARD_LABEL,
	GUARD_ATTRIBUTES,
};

struct guard_value {
	char *text; /* as written, but a string without its escapes, and a condition's name alone */
	bool has_nul; /* a string that goes on after @text */
	bool negated;
	struct guard_rule *query; /* of allowed-matches */
};

/* It has no values if the rule lacks the attribute. */
struct guard_set {
	enum guard_operator op;
	struct guard_value *values;
	size_t count;
};

struct guard_rule {
	enum guard_target target;
	struct guard_set sets[GUARD_ATTRIBUTES];
};

/* parse.c. Neither ends the program. */
bool guard_target_named(const char *name, enum guard_target *target);
/* Returns NULL, or a mistake to free. Either way @rule is to be cleared. */
char *guard_parse(const char *line, struct guard_rule *rule);
void guard_rule_clear(struct guard_rule *rule);

/* translate.c */
struct guard_translation {
	char *condition;
	const char *warning; /* it means the same, and its author probably meant something else */
	const char *error; /* nothing means the same */
};

struct guard_translation guard_translate(const struct guard_rule *rule);

/* policy.c */
struct guard_policy {
	char *text; /* our rules */
	char **inputs;
	size_t input_count;
};

/* @paths are rule files, folders of them, or the daemon's settings. @implicit may be NULL. */
struct guard_policy guard_import(char *const *paths, size_t count,
				 const enum guard_target *implicit);

/* take_over.c: lets the USB core configure devices again. Ends the program if the daemon runs. */
void guard_require_stopped(void);
void guard_authorize_all(void);
/* Its process, or 0. */
long guard_daemon(void);

#endif
