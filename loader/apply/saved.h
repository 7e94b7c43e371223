/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The last policy that was applied for good, less what /run added: all that a boot
 * needs, with the store and the packs. docs/policy.md has the format.
 */
#ifndef LBM_SAVED_H
#define LBM_SAVED_H

#include "plan.h"
#include "store.h"

#define SAVED STATE_FOLDER "/saved.json"
/* One that has not come to stand: refused, audited or unconfirmed. A reboot must not bring it. */
#define TRIED STATE_FOLDER "/tried.json"

/* Adds its device rules to the store. */
struct draft saved_draft(const struct plan *plan);
/* Until it is saved. */
void saved_note_tried(const struct draft *draft);
bool saved_exists(void);
struct plan saved_read(void);
bool is_saved_as(const char *path, const struct draft *draft);

/* After a save: has the initramfs follow, where that is set up. Returns an exit status. */
int saved_pass_on(void);

#endif
