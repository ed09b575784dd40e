// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>

#include "device.h"
#include "ring.h"

enum arming {
	UNARMED,
	ARMED_SOLICITED,
	ARMED_ALL
};

/**
 * struct mrc_cq - a completion queue
 * @lock: makes arming and completing exclude each other
 * @produced: entries written so far
 * @arming: which completions are to be notified
 * @overflowed: an entry was lost, so no later one is written
 * @ring: shared with the process
 * @nic: for counting
 * @ops: the owner's callbacks
 * @owner: their argument
 */
struct mrc_cq {
	spinlock_t lock; /* the next three, and the ring's entries */
	u32 produced;
	enum arming arming;
	bool overflowed;
	struct mrc_ring ring;
	struct mrc_nic *nic;
	const struct mrc_cq_ops *ops;
	void *owner;
};

struct mrc_cq *mrc_cq_create(struct mrc_nic *nic, const struct mrc_ring *ring,
			     const struct mrc_cq_ops *ops, void *owner)
{
	struct mrc_cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);

	if (!cq)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&cq->lock);
	cq->ring = *ring;
	cq->nic = nic;
	cq->ops = ops;
	cq->owner = owner;
	return cq;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_create);

void mrc_cq_destroy(struct mrc_cq *cq)
{
	kfree(cq);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_destroy);

void mrc_cq_arm(struct mrc_cq *cq, bool solicited_only)
{
	spin_lock_bh(&cq->lock);
	if (cq->arming != ARMED_ALL)
		cq->arming = solicited_only ? ARMED_SOLICITED : ARMED_ALL;
	spin_unlock_bh(&cq->lock);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_arm);

static bool has_room(struct mrc_cq *cq)
{
	if (cq->overflowed)
		return false;
	/* Pairs with the provider's release, which follows its reads of the entries. */
	if (cq->produced - smp_load_acquire(&cq->ring.control->consumer) < cq->ring.depth)
		return true;

	cq->overflowed = true;
	mrc_count(cq->nic, MRC_CNT_CQ_OVERFLOWS);
	cq->ops->overflowed(cq->owner);
	return false;
}

static void append(struct mrc_cq *cq, const struct mrc_cqe *cqe, bool solicited)
{
	memcpy(mrc_ring_slot(&cq->ring, cq->produced), cqe, sizeof(*cqe));
	/* Publishes the entry, and the payload that it stands for. */
	smp_store_release(&cq->ring.control->producer, ++cq->produced);

	if (cq->arming == ARMED_ALL ||
	    (cq->arming == ARMED_SOLICITED && (solicited || cqe->status != IB_WC_SUCCESS))) {
		cq->arming = UNARMED;
		cq->ops->notify(cq->owner);
	}
}

bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_cqe *cqe, bool solicited)
{
	bool room;

	lockdep_assert_in_softirq();

	spin_lock(&cq->lock);
	room = has_room(cq);
	if (room)
		append(cq, cqe, solicited);
	spin_unlock(&cq->lock);
	return room;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_push);
