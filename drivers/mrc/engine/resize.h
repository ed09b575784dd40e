/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Makes and frees the larger rings of a QP's windows; see proto/channel/window.h.
 *
 * One delayed work item serves all four ends of the QP's channels. It runs at once when
 * one of them wants rings, and then at their reviews for as long as any has some.
 */
#ifndef MRC_ENGINE_RESIZE_H
#define MRC_ENGINE_RESIZE_H

#include "hold.h"

struct mrc_qp;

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

/* These sleep. Both halves must have stopped before mrc_resize_stop(). */
int mrc_resize_init(struct mrc_qp *qp);
void mrc_resize_stop(struct mrc_qp *qp);
void mrc_resize_cleanup(struct mrc_qp *qp);

#endif /* MRC_ENGINE_RESIZE_H */
