// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Maps and unmaps rings. */
#include <errno.h>
#include <sys/mman.h>

#include "ring.h"

int mrcv_ring_map(struct mrcv_ring *ring, struct ibv_context *context,
		  const struct mrc_ring_info *info)
{
	char *start = mmap(NULL, info->mmap_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			   context->cmd_fd, (off_t)info->mmap_offset);

	if (start == MAP_FAILED)
		return errno;
	*ring = (struct mrcv_ring){
		.control = (struct mrc_ring_control *)start,
		.first_slot = start + info->first_slot,
		.info = *info,
	};
	pthread_spin_init(&ring->lock, PTHREAD_PROCESS_PRIVATE);
	return 0;
}

/* Also takes a zeroed ring that was never mapped. */
void mrcv_ring_unmap(struct mrcv_ring *ring)
{
	if (!ring->control)
		return;
	pthread_spin_destroy(&ring->lock);
	munmap(ring->control, ring->info.mmap_size);
}

/* Follows the kernel, which has set the shared indexes to 0. */
void mrcv_ring_reset(struct mrcv_ring *ring)
{
	pthread_spin_lock(&ring->lock);
	ring->next = 0;
	ring->limit = 0;
	pthread_spin_unlock(&ring->lock);
}
