/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A device's datagrams, kept and resent by the rules of proto/channel/datagram.h. They
 * are the device's and not a QP's, since a program may leave as soon as it has sent its
 * last. Except for the first two, call with bottom halves off and under RCU.
 */
#ifndef MRC_ENGINE_DATAGRAM_H
#define MRC_ENGINE_DATAGRAM_H

#include "../steer/steer.h"

struct mrc_datagrams;

/**
 * struct mrc_outgoing - a datagram that has not been acknowledged
 * @ends: its addresses
 * @pkt: its headers, and its latest path
 * @first_sent: when it first left
 * @deadline: when it is to be resent
 * @sends: how often it has left
 * @dscp: or 0 for the device's
 * @payload: @pkt has the length
 */
struct mrc_outgoing {
	struct mrc_ends ends;
	struct mrc_packet pkt;
	u64 first_sent;
	u64 deadline;
	u8 sends;
	u8 dscp;
	u8 payload[];
};

struct mrc_datagrams *mrc_datagrams_create(struct mrc_nic *nic);
void mrc_datagrams_destroy(struct mrc_datagrams *datagrams);

/* Takes over a datagram from kmalloc(). The caller has filled in all but its id and its times. */
void mrc_datagrams_send(struct mrc_datagrams *datagrams, struct mrc_outgoing *outgoing);

void mrc_datagrams_take_ack(struct mrc_datagrams *datagrams, const struct mrc_frame *frame,
			    const struct mrc_packet *ack, u64 now);

#endif /* MRC_ENGINE_DATAGRAM_H */
