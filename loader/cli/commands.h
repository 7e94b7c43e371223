/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_COMMANDS_H
#define LBM_COMMANDS_H

#include "device_policy.h"
#include "filters.h"
#include "tool.h"

int command_allow(int argc, char **argv);
int command_apply(int argc, char **argv);
int command_block(int argc, char **argv);
int command_build(int argc, char **argv);
int command_confirm(int argc, char **argv);
int command_devices(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_fields(int argc, char **argv);
int command_generate_policy(int argc, char **argv);
int command_import(int argc, char **argv);
int command_inspect(int argc, char **argv);
int command_list(int argc, char **argv);
int command_load(int argc, char **argv);
int command_lock(int argc, char **argv);
int command_monitor(int argc, char **argv);
int command_status(int argc, char **argv);
int command_unload(int argc, char **argv);

/* Wireshark runs a link to this program with options of its own, and no command. */
bool is_extcap_option(const char *word);
int command_extcap(int argc, char **argv);

/* `lbm status --prometheus`, and what it shares with the rest of that. */
void print_prometheus(const struct lbm_snapshot *snapshot);
json_t *list_words(const char *text);

/* `lbm list --available`, and what `lbm inspect` shares with it. */
int list_available(bool json);
json_t *describe_params(const struct lbm_object *object);
void print_params(const json_t *params);
void print_wrapped(int indent, const char *text);
const char *text_member(const json_t *object, const char *key);

/* For a command whose only option is --json, with at most @max_operands. */
bool wants_json(int argc, char **argv, int max_operands, const char *usage);
/* Removes @flag from the arguments, and returns whether it was there. */
bool take_flag(int *argc, char **argv, const char *flag);
void take_no_arguments(int argc, char **argv, const char *usage);
struct lbm_snapshot *take_snapshot(void);

/* The system's device policy. */
struct change;
const struct lbm_filter_status *loaded_policy(const struct change *change);
void load_policy(const struct change *change, struct draft *drafts, size_t count);
/* To @path, or to standard output if that is NULL. */
void deliver_policy(const char *path, const char *text);

/* Prints an array of objects: a column for each of @keys, which ends with NULL. */
void print_table(const json_t *rows, const char *const *keys);

#endif
