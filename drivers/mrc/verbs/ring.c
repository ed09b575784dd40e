// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The rings lie in the process's own memory, as they do with a card. So ib_core
 * pins and charges them, and they stay readable after the device has gone. The
 * kernel's own users get the same rings, in its memory.
 */

#include <linux/vmalloc.h>
#include <rdma/ib_umem.h>

#include "verbs.h"

#define MAX_SLOT_SIZE                                                                        \
	ALIGN(sizeof(struct mrc_send_wqe) + sizeof(struct mrc_wqe_address) + MRC_MAX_INLINE, \
	      MRC_SEND_SLOT_ALIGN)

static u32 slots_for(u32 depth)
{
	return roundup_pow_of_two(max(depth, 1U));
}

static size_t ring_bytes(u32 depth, u32 slot_size)
{
	return sizeof(struct mrc_ring_control) + (size_t)slots_for(depth) * slot_size;
}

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

static void set_view(struct mrc_ib_ring *ring, struct mrc_ring_control *control, u32 depth,
		     u32 slot_size)
{
	ring->view = (struct mrc_ring){
		.control = control,
		.slots = control + 1,
		.slot_size = slot_size,
		.mask = slots_for(depth) - 1,
		.depth = depth,
	};
}

static bool ring_suits(const struct mrc_ring_info *info, u32 depth, u32 least_slot_size)
{
	return info->slots == slots_for(depth) && info->slot_size >= least_slot_size &&
	       info->slot_size <= MAX_SLOT_SIZE &&
	       IS_ALIGNED(info->slot_size, sizeof(struct mrc_sge));
}

static int pin_ring(struct mrc_ib_ring *ring, struct ib_device *ibdev,
		    const struct mrc_ring_info *info, u32 depth, u32 least_slot_size)
{
	struct mrc_ring_control *control;

	if (!PAGE_ALIGNED(info->addr) || !ring_suits(info, depth, least_slot_size))
		return mrc_refuse(ibdev, -EINVAL, "the ring does not suit its queue");

	ring->umem = ib_umem_get_va(ibdev, info->addr, ring_bytes(depth, info->slot_size),
				    IB_ACCESS_LOCAL_WRITE);
	/* A limit of 0 gives EPERM here, but creating a queue reports ENOMEM for any limit. */
	if (IS_ERR(ring->umem))
		return mrc_refuse(ibdev,
				  PTR_ERR(ring->umem) == -EPERM ? -ENOMEM : PTR_ERR(ring->umem),
				  "cannot pin a ring; see RLIMIT_MEMLOCK");

	control = map_pages(ring->umem);
	set_view(ring, control, depth, info->slot_size);
	if (control && !memchr_inv(control, 0, sizeof(*control)))
		return 0;
	mrc_ring_put(ring);
	return control ? mrc_refuse(ibdev, -EINVAL, "the ring has been used") : -ENOMEM;
}

/* Pins the ring that @info describes or, if that is NULL, allocates one. */
int mrc_ring_get(struct mrc_ib_ring *ring, struct ib_device *ibdev,
		 const struct mrc_ring_info *info, u32 depth, u32 least_slot_size)
{
	struct mrc_ring_control *control;

	spin_lock_init(&ring->lock);
	ring->borrowed = false;
	if (info)
		return pin_ring(ring, ibdev, info, depth, least_slot_size);

	control = kvzalloc(ring_bytes(depth, least_slot_size), GFP_KERNEL);
	if (!control)
		return -ENOMEM;
	ring->umem = NULL;
	set_view(ring, control, depth, least_slot_size);
	return 0;
}

/*
 * As mrc_ring_get(), but the ring may also lie in the rest of the last page of @first, which
 * must outlive it. Where a page is 64 KiB, that halves the memory that most QPs lock.
 */
int mrc_ring_get_second(struct mrc_ib_ring *ring, const struct mrc_ib_ring *first,
			struct ib_device *ibdev, const struct mrc_ring_info *info, u32 depth,
			u32 least_slot_size)
{
	struct mrc_ring_control *control;
	u64 offset, pinned;

	if (!info || PAGE_ALIGNED(info->addr))
		return mrc_ring_get(ring, ibdev, info, depth, least_slot_size);

	offset = info->addr - first->umem->address;
	pinned = PAGE_ALIGN(first->umem->length);
	if (!ring_suits(info, depth, least_slot_size) || !IS_ALIGNED(offset, MRC_RING_ALIGN) ||
	    offset < first->umem->length || offset > pinned ||
	    ring_bytes(depth, info->slot_size) > pinned - offset)
		return mrc_refuse(ibdev, -EINVAL, "the ring does not fit behind the other");
	control = (void *)first->view.control + offset;
	if (memchr_inv(control, 0, sizeof(*control)))
		return mrc_refuse(ibdev, -EINVAL, "the ring has been used");

	spin_lock_init(&ring->lock);
	ring->borrowed = true;
	set_view(ring, control, depth, info->slot_size);
	return 0;
}

/* Also takes a zeroed ring that was never got. */
void mrc_ring_put(struct mrc_ib_ring *ring)
{
	if (ring->umem) {
		vunmap(ring->view.control);
		ib_umem_release(ring->umem);
	} else if (!ring->borrowed) {
		kvfree(ring->view.control);
	}
}
