/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Makes and frees the larger rings of a QP's windows; see proto/channel/window.h.
 *
 * One delayed work item serves all four ends of the QP's channels. It runs at once when
 * one of them wants rings, and then at their reviews for as long as any has some.
 */
#ifndef MRC_ENGINE_RESIZE_H
#define MRC_ENGINE_RESIZE_H

#include "receiver.h"
#include "sender.h"

struct mrc_ring_storage {
	void *memory;
	size_t bytes;
};

/**
 * struct mrc_grown_rings - used only by the work item, or once that has been cancelled
 * @budget: what they take of their user's share of the device
 * @outlets: the sender's and the receiver's
 * @inlets: likewise
 */
struct mrc_grown_rings {
	struct mrc_hold budget;
	struct mrc_ring_storage outlets[2];
	struct mrc_ring_storage inlets[2];
};

/* What the work item does. It charges the active memory cgroup. */
void mrc_resize_windows(struct mrc_grown_rings *rings, struct mrc_sender *sender,
			struct mrc_receiver *receiver);

/* For when both halves have stopped, and the work item has been cancelled. It sleeps. */
void mrc_free_grown_rings(struct mrc_grown_rings *rings);

#endif /* MRC_ENGINE_RESIZE_H */
