// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The memory of the rings. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "ring.h"

static size_t ring_bytes(const struct mrc_ring_info *info)
{
	return sizeof(struct mrc_ring_control) + (size_t)info->slots * info->slot_size;
}

static struct mrc_ring_info ring_shape(uint32_t depth, uint32_t slot_size)
{
	struct mrc_ring_info info = { .slot_size = slot_size, .slots = 1 };

	while (info.slots < depth)
		info.slots *= 2;
	return info;
}

static void place_ring(struct mrcv_ring *ring, void *memory, struct mrc_ring_info info,
		       uint32_t depth)
{
	info.addr = (uintptr_t)memory;
	*ring = (struct mrcv_ring){
		.control = memory,
		.first_slot = (char *)memory + sizeof(*ring->control),
		.info = info,
		.depth = depth,
	};
	pthread_spin_init(&ring->lock, PTHREAD_PROCESS_PRIVATE);
}

/* @depth and @slot_size are within the device's limits. */
int mrcv_ring_alloc(struct mrcv_ring *ring, uint32_t depth, uint32_t slot_size)
{
	struct mrc_ring_info info = ring_shape(depth, slot_size);
	void *memory;

	/* Shared, so that after fork() parent and child both keep the pages that the NIC uses. */
	memory = mmap(NULL, ring_bytes(&info), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		      -1, 0);
	if (memory == MAP_FAILED)
		return errno;
	/* A program may have thousands of rings, which would only swell its core dump. */
	madvise(memory, ring_bytes(&info), MADV_DONTDUMP);
	place_ring(ring, memory, info, depth);
	return 0;
}

/* If there is an @sq and its last page has room, the ring goes there and locks no memory. */
int mrcv_ring_alloc_recv(struct mrcv_ring *ring, const struct mrcv_ring *sq, uint32_t depth,
			 uint32_t max_sge)
{
	uint32_t slot_size = sizeof(struct mrc_recv_wqe) + max_sge * sizeof(struct mrc_sge);
	struct mrc_ring_info info = ring_shape(depth, slot_size);
	size_t start = sq ? roundup(ring_bytes(&sq->info), MRC_RING_ALIGN) : 0;

	if (!sq || start + ring_bytes(&info) > roundup(start, getpagesize()))
		return mrcv_ring_alloc(ring, depth, slot_size);
	place_ring(ring, (char *)sq->control + start, info, depth);
	return 0;
}

static void take_memory(struct mrcv_ring *ring, const struct mrcv_ring *from)
{
	ring->control = from->control;
	ring->first_slot = from->first_slot;
	ring->info = from->info;
	ring->depth = from->depth;
}

/* Each keeps its lock and its indexes. */
void mrcv_ring_swap_memory(struct mrcv_ring *ring, struct mrcv_ring *other)
{
	struct mrcv_ring held;

	take_memory(&held, ring);
	take_memory(ring, other);
	take_memory(other, &held);
}

/* Frees all pages but the one with the shared indexes. */
void mrcv_ring_discard_slots(struct mrcv_ring *ring)
{
	size_t page = getpagesize(), bytes = ring_bytes(&ring->info);

	if (bytes > page)
		madvise((char *)ring->control + page, bytes - page, MADV_REMOVE);
}

/* Also takes a zeroed ring that was never allocated. */
void mrcv_ring_free(struct mrcv_ring *ring)
{
	if (!ring->control)
		return;
	pthread_spin_destroy(&ring->lock);
	/* One that starts within a page is part of a send ring's mapping. */
	if (ring->info.addr % getpagesize() == 0)
		munmap(ring->control, ring_bytes(&ring->info));
}

/* Follows the kernel, which has set the shared indexes to 0. */
void mrcv_ring_reset(struct mrcv_ring *ring)
{
	if (!ring->control)
		return;
	pthread_spin_lock(&ring->lock);
	ring->next = 0;
	ring->limit = 0;
	pthread_spin_unlock(&ring->lock);
}
