/* SPDX-License-Identifier: GPL-2.0 */
#ifndef LBM_NFC_MODULE_H
#define LBM_NFC_MODULE_H

#include <net/nfc/nci_core.h>

#include "lbm_dispatch.h"
#include "packet.h"

struct lbm_nfc_controller {
	struct lbm_peer peer;
	unsigned long cut; /* a bit for each connection whose incoming message lost a segment */
};

static inline struct lbm_nfc_packet lbm_nfc_packet_of(const struct sk_buff *skb, unsigned int dir)
{
	struct lbm_nfc_packet packet = { .head = { .length = skb->len, .direction = dir } };

	lbm_nfc_set_bytes(&packet, skb->data, skb_headlen(skb));
	return packet;
}

/* capture.c */
void lbm_nfc_describe(const struct lbm_sighting *sighting, struct lbm_summary *to);
void lbm_nfc_capture(const struct lbm_sighting *sighting, struct lbm_capture *capture);

/* controller.c */
int lbm_nfc_controllers_init(void);
void lbm_nfc_controllers_exit(void);
struct lbm_nfc_controller *lbm_nfc_controller_of(const struct nci_dev *ndev);
void lbm_nfc_uncovered(char *names, size_t size);
void lbm_nfc_forget_cuts(void);

/* drop.c. The first three take the place of the functions that hooks.c hooks. */
int lbm_nfc_drop_received(struct nci_dev *ndev, struct sk_buff *skb);
int lbm_nfc_drop_frame(struct nci_dev *ndev, struct sk_buff *skb);
int lbm_nfc_drop_data(struct nci_dev *ndev, u8 conn_id, struct sk_buff *skb);
bool lbm_nfc_is_stand_in(const struct sk_buff *skb);
bool lbm_nfc_in_cut_message(const struct nci_dev *ndev, const struct lbm_nfc_head *head,
			    bool dropped);
void lbm_nfc_forget_segments(struct nci_dev *ndev, const struct sk_buff *notification);

/* hooks.c */
int lbm_nfc_arm(void);
void lbm_nfc_disarm(void);

/* main.c */
int lbm_nfc_filter_pkt(const struct nci_dev *ndev, struct lbm_nfc_packet *packet);

#endif
