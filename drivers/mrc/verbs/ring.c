// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The memory of the rings that a process maps.
 *
 * It cannot be swapped, so it stays charged for as long as it is mapped, even once
 * its queue is gone. To be told of an unmapping, the driver would need operations
 * on the mapping, which would keep the module from unloading. So it looks instead.
 */

#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/vmalloc.h>

#include "verbs.h"

#define FIRST_REAP_DELAY msecs_to_jiffies(10)
#define LONGEST_REAP_DELAY (10UL * HZ)

/* On a card the rings would be pinned user memory; ours count against the same limit. */
static int charge(struct mrc_ib_ring *ring)
{
	s64 pages = ring->size >> PAGE_SHIFT;

	if (atomic64_add_return(pages, &current->mm->pinned_vm) > rlimit(RLIMIT_MEMLOCK) >>
		    PAGE_SHIFT &&
	    !capable(CAP_IPC_LOCK)) {
		atomic64_sub(pages, &current->mm->pinned_vm);
		return -ENOMEM;
	}
	ring->mm = current->mm;
	mmgrab(ring->mm);
	return 0;
}

static void free_ring(struct mrc_ib_ring *ring)
{
	if (ring->mm) {
		atomic64_sub(ring->size >> PAGE_SHIFT, &ring->mm->pinned_vm);
		mmdrop(ring->mm);
	}
	vfree(ring->view.control);
	kfree(ring);
}

static bool is_mapped(const struct mrc_ib_ring *ring)
{
	size_t offset;

	for (offset = 0; offset < ring->size; offset += PAGE_SIZE)
		if (page_count(vmalloc_to_page((void *)ring->view.control + offset)) > 1)
			return true;
	return false;
}

/* Call this ahead of a charge, so that what has been unmapped does not count. */
void mrc_rings_reap(struct mrc_ib_ucontext *context)
{
	struct mrc_ib_ring *ring, *next;

	guard(mutex)(&context->lock);
	list_for_each_entry_safe(ring, next, &context->lingering, link) {
		if (!is_mapped(ring)) {
			list_del(&ring->link);
			free_ring(ring);
		}
		cond_resched();
	}
}

static void reap_later(struct mrc_ib_ucontext *context, unsigned long delay)
{
	lockdep_assert_held(&context->lock);

	context->reap_delay = min(delay, LONGEST_REAP_DELAY);
	mod_delayed_work(system_unbound_wq, &context->reaper, context->reap_delay);
}

static void reaper_work(struct work_struct *work)
{
	struct mrc_ib_ucontext *context = container_of(work, struct mrc_ib_ucontext, reaper.work);

	mrc_rings_reap(context);

	guard(mutex)(&context->lock);
	if (!list_empty(&context->lingering))
		reap_later(context, 2 * context->reap_delay);
}

void mrc_rings_init(struct mrc_ib_ucontext *context)
{
	mutex_init(&context->lock);
	INIT_LIST_HEAD(&context->lingering);
	INIT_DELAYED_WORK(&context->reaper, reaper_work);
}

/* A mapping keeps its context open, so one remains only if the device is being removed. */
void mrc_rings_cleanup(struct mrc_ib_ucontext *context)
{
	struct mrc_ib_ring *ring, *next;

	disable_delayed_work_sync(&context->reaper);
	list_for_each_entry_safe(ring, next, &context->lingering, link)
		free_ring(ring);
	mutex_destroy(&context->lock);
}

struct mrc_ib_ring *mrc_ring_create(struct ib_udata *udata, u32 depth, u32 slot_size,
				    struct mrc_ring_info *info)
{
	struct mrc_ib_ucontext *context =
		rdma_udata_to_drv_context(udata, struct mrc_ib_ucontext, ibucontext);
	u32 slots = roundup_pow_of_two(max(depth, 1U));
	struct mrc_ring_control *control;
	struct mrc_ib_ring *ring;
	int err;

	ring = kzalloc(sizeof(*ring), GFP_KERNEL_ACCOUNT);
	if (!ring)
		return ERR_PTR(-ENOMEM);
	ring->size = PAGE_ALIGN(sizeof(*control) + (size_t)slots * slot_size);

	mrc_rings_reap(context);
	err = charge(ring);
	if (err) {
		ibdev_dbg(context->ibucontext.device, "a ring exceeds RLIMIT_MEMLOCK\n");
		goto err_free;
	}

	err = -ENOMEM;
	control = __vmalloc(ring->size, GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_NOWARN);
	if (!control)
		goto err_free;
	ring->view = (struct mrc_ring){
		.control = control,
		.slots = control + 1,
		.slot_size = slot_size,
		.mask = slots - 1,
		.depth = depth,
	};

	err = rdma_user_mmap_entry_insert(&context->ibucontext, &ring->entry, ring->size);
	if (err)
		goto err_free;

	*info = (struct mrc_ring_info){
		.mmap_offset = rdma_user_mmap_get_offset(&ring->entry),
		.mmap_size = ring->size,
		.first_slot = sizeof(*control),
		.slot_size = slot_size,
		.slots = slots,
		.depth = depth,
	};
	return ring;

err_free:
	free_ring(ring);
	return ERR_PTR(err);
}

void mrc_ring_destroy(struct mrc_ib_ring *ring)
{
	rdma_user_mmap_entry_remove(&ring->entry);
}

void mrc_mmap_free(struct rdma_user_mmap_entry *entry)
{
	struct mrc_ib_ring *ring = container_of(entry, struct mrc_ib_ring, entry);
	struct mrc_ib_ucontext *context = to_mcontext(entry->ucontext);

	if (!is_mapped(ring)) {
		free_ring(ring);
		return;
	}

	guard(mutex)(&context->lock);
	list_add_tail(&ring->link, &context->lingering);
	reap_later(context, FIRST_REAP_DELAY);
}

int mrc_mmap(struct ib_ucontext *ibucontext, struct vm_area_struct *vma)
{
	struct rdma_user_mmap_entry *entry;
	struct mrc_ib_ring *ring;
	size_t offset;
	int err = 0;

	if (!(vma->vm_flags & VM_SHARED))
		return mrc_refuse(ibucontext->device, -EINVAL, "rings must be mapped shared");
	entry = rdma_user_mmap_entry_get(ibucontext, vma);
	if (!entry)
		return mrc_refuse(ibucontext->device, -EINVAL, "no ring has that offset and size");

	ring = container_of(entry, struct mrc_ib_ring, entry);
	vm_flags_set(vma, VM_DONTEXPAND | VM_DONTDUMP);
	for (offset = 0; offset < ring->size && !err; offset += PAGE_SIZE)
		err = vm_insert_page(vma, vma->vm_start + offset,
				     vmalloc_to_page((void *)ring->view.control + offset));

	rdma_user_mmap_entry_put(entry);
	return err;
}
