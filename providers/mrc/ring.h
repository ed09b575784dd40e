/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The process's end of a ring; mrc-abi.h has the rules. */
#ifndef MRCV_RING_H
#define MRCV_RING_H

#include <infiniband/verbs.h>
#include <pthread.h>
#include <rdma/mrc-abi.h>
#include <stdbool.h>

/**
 * struct mrcv_ring - a work queue or CQ
 * @control: the start of its memory
 * @first_slot: slot 0
 * @info: its geometry, as the kernel is told
 * @depth: the most entries that it may hold
 * @next: the next entry to write or, in a CQ, to read
 * @limit: @next may go this far without a look at the kernel's index, whose
 *	cache line is often another CPU's
 * @lock: for @next and @limit
 */
struct mrcv_ring {
	struct mrc_ring_control *control;
	char *first_slot;
	struct mrc_ring_info info;
	uint32_t depth;
	uint32_t next;
	uint32_t limit;
	pthread_spinlock_t lock;
};

int mrcv_ring_alloc(struct mrcv_ring *ring, uint32_t depth, uint32_t slot_size);
int mrcv_ring_alloc_recv(struct mrcv_ring *ring, const struct mrcv_ring *sq, uint32_t depth,
			 uint32_t max_sge);
void mrcv_ring_swap_memory(struct mrcv_ring *ring, struct mrcv_ring *other);
void mrcv_ring_discard_slots(struct mrcv_ring *ring);
void mrcv_ring_free(struct mrcv_ring *ring);
void mrcv_ring_reset(struct mrcv_ring *ring);

static inline void *mrcv_ring_slot_at(const struct mrcv_ring *ring, uint32_t index)
{
	return ring->first_slot + (size_t)(index & (ring->info.slots - 1)) * ring->info.slot_size;
}

static inline void *mrcv_ring_slot(const struct mrcv_ring *ring)
{
	return mrcv_ring_slot_at(ring, ring->next);
}

static inline bool mrcv_ring_has_room(struct mrcv_ring *ring)
{
	if (ring->next == ring->limit)
		ring->limit =
			__atomic_load_n(&ring->control->consumer, __ATOMIC_ACQUIRE) + ring->depth;
	return ring->next != ring->limit;
}

/* Hands the entries before @next to the NIC, and returns whether it needs a doorbell. */
static inline bool mrcv_ring_produce(struct mrcv_ring *ring)
{
	__atomic_store_n(&ring->control->calls, ring->control->calls + 1, __ATOMIC_RELAXED);
	__atomic_store_n(&ring->control->producer, ring->next, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&ring->control->need_doorbell, __ATOMIC_SEQ_CST);
}

static inline bool mrcv_ring_has_entry(struct mrcv_ring *ring)
{
	if (ring->next == ring->limit)
		ring->limit = __atomic_load_n(&ring->control->producer, __ATOMIC_ACQUIRE);
	return ring->next != ring->limit;
}

/* Gives the slots before @next back to the NIC. */
static inline void mrcv_ring_consume(struct mrcv_ring *ring)
{
	__atomic_store_n(&ring->control->consumer, ring->next, __ATOMIC_RELEASE);
}

#endif /* MRCV_RING_H */
