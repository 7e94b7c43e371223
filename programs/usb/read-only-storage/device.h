/* SPDX-License-Identifier: GPL-2.0 */
/* What the pack remembers of a device. */
#pragma once

#include "../../require.h"

#define MAX_PORTS 32
#define MAX_TAGS 256 /* as many commands as uas queues */
#define MAX_LUNS 16

/* What is to be done with the reply to a command. */
enum reply {
	REPLY_AS_IT_IS,
	REPLY_IDENTITY,
	REPLY_MODE_6,
	REPLY_MODE_10,
	REPLY_REFUSAL,
};

struct command {
	__u16 tag;
	__u8 interface;
	__u8 lun;
	__u8 reply;
};

/* A storage interface. */
struct port {
	struct command current; /* whose data comes next, where no stream tells */
	__u16 optical; /* a bit for each logical unit */
	bool in_step; /* it is known not to await the data of an earlier write */
	bool must_answer; /* before it is sent anything more */
	bool refused; /* its last command */
};

struct device {
	struct port ports[MAX_PORTS];
	struct command queued[MAX_TAGS];
	bool has_storage;
	bool has_others;
};

static void note_interface(struct device *device, bool storage)
{
	if (storage)
		device->has_storage = true;
	else
		device->has_others = true;
}

static void note_reset(struct port *port)
{
	port->current.reply = REPLY_AS_IT_IS;
	port->in_step = true;
	port->must_answer = false;
	port->refused = false;
}
