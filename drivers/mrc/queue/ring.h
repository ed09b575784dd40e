/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The NIC's end of a ring, by the rules at struct mrc_ring_control. */
#ifndef MRC_QUEUE_RING_H
#define MRC_QUEUE_RING_H

#include <asm/barrier.h>
#include <rdma/mrc-abi.h>

/* The kernel's view of a ring. All that the two pointers reach is untrusted. */
struct mrc_ring {
	struct mrc_ring_control *control;
	void *slots;
	u32 slot_size;
	u32 mask;
	u32 depth;
};

/**
 * struct mrc_work_queue - a ring, and the kernel's own state for it
 * @ring: shared with the process
 * @retired: entries consumed so far
 * @doorbell_on: the process has been asked to ring the doorbell
 */
struct mrc_work_queue {
	struct mrc_ring ring;
	u32 retired;
	bool doorbell_on;
};

static inline void *mrc_ring_slot(const struct mrc_ring *ring, u32 index)
{
	return ring->slots + (size_t)(index & ring->mask) * ring->slot_size;
}

/* Entries posted and not retired. More than the depth means a corrupt ring. */
static inline u32 mrc_wq_posted(const struct mrc_work_queue *wq)
{
	/* Pairs with the provider's release, which follows its writes to the entries. */
	return smp_load_acquire(&wq->ring.control->producer) - wq->retired;
}

/* How often the process has posted, however many entries each time. */
static inline u32 mrc_wq_calls(const struct mrc_work_queue *wq)
{
	return READ_ONCE(wq->ring.control->calls);
}

static inline void mrc_wq_retire(struct mrc_work_queue *wq)
{
	/* The entry must have been read before the provider may overwrite it. */
	smp_store_release(&wq->ring.control->consumer, ++wq->retired);
}

/* Asks for doorbells. Look at the ring again afterwards, or a post may be missed. */
static inline void mrc_wq_enable_doorbell(struct mrc_work_queue *wq)
{
	wq->doorbell_on = true;
	/* Pairs with the provider's barrier between its index and this flag. */
	smp_store_mb(wq->ring.control->need_doorbell, 1);
}

static inline void mrc_wq_disable_doorbell(struct mrc_work_queue *wq)
{
	if (wq->doorbell_on) {
		wq->doorbell_on = false;
		WRITE_ONCE(wq->ring.control->need_doorbell, 0);
	}
}

/*
 * For a queue that is being flushed. Returns how many entries there are to flush, and
 * asks to be told of later ones. Nothing in a corrupt ring counts as an entry.
 */
static inline u32 mrc_wq_begin_flush(struct mrc_work_queue *wq)
{
	u32 posted;

	mrc_wq_enable_doorbell(wq);
	posted = mrc_wq_posted(wq);
	return posted <= wq->ring.depth ? posted : 0;
}

static inline void mrc_wq_reset(struct mrc_work_queue *wq)
{
	wq->retired = 0;
	WRITE_ONCE(wq->ring.control->producer, 0);
	WRITE_ONCE(wq->ring.control->consumer, 0);
	mrc_wq_disable_doorbell(wq);
}

#endif /* MRC_QUEUE_RING_H */
