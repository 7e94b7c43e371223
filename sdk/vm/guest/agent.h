/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_AGENT_H
#define LBM_AGENT_H

/* Loads the driver of each device that appears, as udev would. Never returns. */
_Noreturn void load_drivers(void);

/* Returns 0 once devices and drivers have come to rest, or 1 if they do not. */
int wait_until_settled(void);

#endif
