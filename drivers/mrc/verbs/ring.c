// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The rings lie in the process's own memory, as they do with a card. So ib_core
 * pins and charges them, and they stay readable after the device has gone.
 */

#include <linux/vmalloc.h>
#include <rdma/ib_umem.h>

#include "verbs.h"

#define MAX_SLOT_SIZE ALIGN(sizeof(struct mrc_send_wqe) + MRC_MAX_INLINE, MRC_SEND_SLOT_ALIGN)

static void *map_pages(struct ib_umem *umem)
{
	struct page **pages __free(kvfree) =
		kvmalloc_array(ib_umem_num_pages(umem), sizeof(*pages), GFP_KERNEL);
	struct sg_page_iter iter;
	unsigned int count = 0;

	if (!pages)
		return NULL;
	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		pages[count++] = sg_page_iter_page(&iter);
	return vmap(pages, count, VM_MAP, PAGE_KERNEL);
}

int mrc_ring_pin(struct mrc_ib_ring *ring, struct ib_device *ibdev,
		 const struct mrc_ring_info *info, u32 depth, u32 least_slot_size)
{
	struct mrc_ring_control *control;

	if (!PAGE_ALIGNED(info->addr) || info->slots != roundup_pow_of_two(max(depth, 1U)) ||
	    info->slot_size < least_slot_size || info->slot_size > MAX_SLOT_SIZE ||
	    !IS_ALIGNED(info->slot_size, sizeof(struct mrc_sge)))
		return mrc_refuse(ibdev, -EINVAL, "the ring does not suit its queue");

	ring->umem = ib_umem_get(ibdev, info->addr,
				 sizeof(*control) + (size_t)info->slots * info->slot_size,
				 IB_ACCESS_LOCAL_WRITE);
	/* A limit of 0 gives EPERM here, but creating a queue reports ENOMEM for any limit. */
	if (IS_ERR(ring->umem))
		return mrc_refuse(ibdev,
				  PTR_ERR(ring->umem) == -EPERM ? -ENOMEM : PTR_ERR(ring->umem),
				  "cannot pin a ring; see RLIMIT_MEMLOCK");

	control = map_pages(ring->umem);
	ring->view = (struct mrc_ring){
		.control = control,
		.slots = control + 1,
		.slot_size = info->slot_size,
		.mask = info->slots - 1,
		.depth = depth,
	};
	if (control && !memchr_inv(control, 0, sizeof(*control)))
		return 0;
	mrc_ring_unpin(ring);
	return control ? mrc_refuse(ibdev, -EINVAL, "the ring has been used") : -ENOMEM;
}

void mrc_ring_unpin(struct mrc_ib_ring *ring)
{
	vunmap(ring->view.control);
	ib_umem_release(ring->umem);
}
