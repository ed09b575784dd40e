/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* UD QPs and the GSI QP: between their queues and the device's datagrams. */
#ifndef MRC_ENGINE_UD_H
#define MRC_ENGINE_UD_H

#include "receiver.h"

/* The most that one pass sends. */
#define MRC_DATAGRAM_BUDGET 32

/* Sends and completes the entry that was fetched last. False if that has failed the QP. */
bool mrc_ud_send(struct mrc_half *half, struct mrc_sq *sq, const struct mrc_message *message,
		 const struct mrc_destination *destination);

/* Delivers a datagram, or counts it as dropped. The buffer stays the caller's. */
void mrc_ud_receive(struct mrc_receiver *receiver, const struct mrc_arrival *arrival,
		    const struct mrc_packet *pkt);

#endif /* MRC_ENGINE_UD_H */
