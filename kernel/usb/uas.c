// SPDX-License-Identifier: GPL-2.0
/*
 * The uas driver takes no notice of a failed command or status transfer, and
 * the SCSI layer would reset and retry for three minutes. This uses up the
 * command's time and retries at once, so that it fails after one reset.
 */
#include <linux/blk-mq.h>
#include <linux/usb/uas.h>
#include <scsi/scsi_cmnd.h>
#include <scsi/scsi_host.h>

#include "usb.h"

/* The driver's context for a data URB is its command, for a status URB its host, else NULL. */
static bool belongs_to(const struct urb *urb, const struct scsi_cmnd *command)
{
	const struct command_iu *iu = urb->transfer_buffer;

	if (urb->context)
		return urb->context == command || urb->context == command->device->host;
	return iu && urb->transfer_buffer_length >= sizeof(*iu) &&
	       !memcmp(iu->cdb, command->cmnd, min_t(size_t, command->cmd_len, sizeof(iu->cdb)));
}

struct loss {
	const struct urb *urb;
	unsigned int suspects;
};

static bool count_suspect(struct request *request, void *data)
{
	struct loss *loss = data;

	loss->suspects += belongs_to(loss->urb, blk_mq_rq_to_pdu(request));
	return true;
}

/* Of several suspects, all are retried, until the one to blame is alone. */
static bool time_out_if_lost(struct request *request, void *data)
{
	struct scsi_cmnd *command = blk_mq_rq_to_pdu(request);
	const struct loss *loss = data;

	if (!belongs_to(loss->urb, command))
		return true;
	if (loss->suspects == 1) {
		command->allowed = 0;
		command->jiffies_at_alloc -= request->timeout;
	}
	blk_abort_request(request);
	return true;
}

/* @urb is in flight, so the driver is still bound to @interface. */
void lbm_usb_uas_give_up(struct urb *urb, const struct device *interface, bool transferred)
{
	struct Scsi_Host *host = dev_get_drvdata(interface);
	struct loss loss = { urb };

	/* Failed data alone is an error that the driver does report. */
	if (!host || (transferred && urb->context != host))
		return;
	blk_mq_tagset_busy_iter(&host->tag_set, count_suspect, &loss);
	blk_mq_tagset_busy_iter(&host->tag_set, time_out_if_lost, &loss);
}
