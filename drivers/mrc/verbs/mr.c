// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <rdma/ib_umem.h>

#include "verbs.h"

#define ACCEPTED_ACCESS                                                           \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
	 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND | IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

/* What a user registers, and its pages once they are pinned. */
struct mrc_memory {
	u64 start;
	u64 length;
	u64 iova;
	int access;
	struct ib_umem *umem;
	void **pages;
};

struct mrc_ib_mr {
	struct ib_mr ibmr;
	struct mrc_memory memory;
	struct mrc_region *region;
};

static struct mrc_ib_mr *to_mmr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct mrc_ib_mr, ibmr);
}

/* INFINIBAND_VIRT_DMA rules out high memory, so every page has an address. */
static void **list_pages(struct ib_umem *umem)
{
	struct sg_page_iter iter;
	size_t count = 0;
	void **pages;

	pages = kvmalloc_array(ib_umem_num_pages(umem), sizeof(*pages),
			       GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!pages)
		return NULL;

	for_each_sgtable_page(&umem->sgt_append.sgt, &iter, 0)
		pages[count++] = page_address(sg_page_iter_page(&iter));
	return pages;
}

static int check_memory(struct ib_device *ibdev, const struct mrc_memory *memory)
{
	if (memory->access & ~ACCEPTED_ACCESS)
		return mrc_refuse(ibdev, -EOPNOTSUPP, "MR access flags %#x", memory->access);
	if (!memory->length || memory->iova + memory->length - 1 < memory->iova)
		return mrc_refuse(ibdev, -EINVAL, "an MR cannot be empty or wrap");
	return 0;
}

static int pin_memory(struct ib_device *ibdev, struct mrc_memory *memory)
{
	memory->umem = ib_umem_get_va(ibdev, memory->start, memory->length, memory->access);
	if (IS_ERR(memory->umem))
		return PTR_ERR(memory->umem);

	memory->pages = list_pages(memory->umem);
	if (!memory->pages) {
		ib_umem_release(memory->umem);
		return -ENOMEM;
	}
	return 0;
}

static void unpin_memory(const struct mrc_memory *memory)
{
	kvfree(memory->pages);
	ib_umem_release(memory->umem);
}

/* When this returns, the NIC has left the pages that the MR had before. */
static int bind_memory(struct mrc_ib_mr *mr, const struct mrc_memory *memory, struct ib_pd *ibpd)
{
	struct mrc_region_attr attr = {
		.pages = memory->pages,
		.pd = &to_mpd(ibpd)->pd,
		.iova = memory->iova,
		.length = memory->length,
		.offset = offset_in_page(memory->start),
		.rights = mrc_access_rights(memory->access),
		.page_shift = PAGE_SHIFT,
	};
	int err = mrc_region_bind(mr->region, &attr);

	if (!err)
		mr->memory = *memory;
	return err;
}

/* Takes @region, which may be NULL, even if it fails. */
static struct mrc_ib_mr *wrap_region(struct mrc_region *region)
{
	struct mrc_ib_mr *mr;

	if (!region)
		return NULL;
	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr) {
		mrc_region_destroy(region);
		return NULL;
	}
	mr->region = region;
	mr->ibmr.lkey = mrc_region_key(region);
	mr->ibmr.rkey = mr->ibmr.lkey;
	return mr;
}

static struct mrc_ib_mr *create_mr(struct ib_pd *ibpd, const struct mrc_memory *memory)
{
	struct mrc_ib_mr *mr = wrap_region(mrc_region_create(to_mdev(ibpd->device)->keys));

	if (mr)
		bind_memory(mr, memory, ibpd);
	return mr;
}

/* It covers all of the kernel's memory, so only the QPs of its kernel PD may ever use it. */
struct ib_mr *mrc_get_dma_mr(struct ib_pd *ibpd, int access)
{
	struct mrc_ib_mr *mr;

	if ((access & ~IB_ACCESS_LOCAL_WRITE) || to_mpd(ibpd)->user)
		return ERR_PTR(mrc_refuse(ibpd->device, -EOPNOTSUPP, "a DMA MR is local only"));
	mr = create_mr(ibpd, &(struct mrc_memory){ .length = U64_MAX, .access = access });
	return mr ? &mr->ibmr : ERR_PTR(-ENOMEM);
}

struct ib_mr *mrc_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
			      struct ib_dmah *dmah, struct ib_udata *udata)
{
	struct mrc_memory memory = {
		.start = start,
		.length = length,
		.iova = iova,
		.access = access,
	};
	struct ib_device *ibdev = ibpd->device;
	atomic_t *count = &to_mdev(ibdev)->mr_count;
	struct mrc_ib_mr *mr;
	int err;

	err = mrc_udata_read(udata, NULL, 0) ?: check_memory(ibdev, &memory);
	if (!err)
		err = pin_memory(ibdev, &memory);
	if (err)
		return ERR_PTR(err);

	if (mrc_count_object(count, MRC_MAX_MRS, true)) {
		mr = create_mr(ibpd, &memory);
		if (mr)
			return &mr->ibmr;
		mrc_uncount_object(count, true);
	}
	unpin_memory(&memory);
	return ERR_PTR(-ENOMEM);
}

/* In place, so that the keys stay. @ibpd is the PD to be, changed or not. */
struct ib_mr *mrc_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length, u64 iova,
				int access, struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mrc_ib_mr *mr = to_mmr(ibmr);
	struct mrc_memory old = mr->memory, memory = old;
	bool repin;
	int err;

	if (flags & IB_MR_REREG_ACCESS)
		memory.access = access;
	if (flags & IB_MR_REREG_TRANS) {
		memory.start = start;
		memory.length = length;
		memory.iova = iova;
	}
	/* Pages that were pinned for reading may be shared, and must never be written. */
	repin = (flags & IB_MR_REREG_TRANS) ||
		(ib_access_writable(memory.access) && !memory.umem->writable);

	err = mrc_udata_read(udata, NULL, 0) ?: check_memory(ibmr->device, &memory);
	if (!err && repin)
		err = pin_memory(ibmr->device, &memory);
	if (err)
		return ERR_PTR(err);

	err = bind_memory(mr, &memory, ibpd);
	if (repin)
		unpin_memory(err ? &memory : &old);
	return err ? ERR_PTR(mrc_refuse(ibmr->device, err, "windows are bound to the MR")) : NULL;
}

struct ib_mr *mrc_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages)
{
	struct mrc_ib_mr *mr;

	if (type != IB_MR_TYPE_MEM_REG || to_mpd(ibpd)->user)
		return ERR_PTR(mrc_refuse(ibpd->device, -EOPNOTSUPP, "MR type %d", type));
	if (max_pages > MRC_MAX_FAST_PAGES)
		return ERR_PTR(mrc_refuse(ibpd->device, -EINVAL, "an MR of %u pages", max_pages));
	mr = wrap_region(mrc_fast_region_create(&to_mpd(ibpd)->pd, max_pages));
	return mr ? &mr->ibmr : ERR_PTR(-ENOMEM);
}

static int add_page_to_list(struct ib_mr *ibmr, u64 address)
{
	struct mrc_page_list *list = mrc_fast_region_list(to_mmr(ibmr)->region);

	if (list->count == list->capacity)
		return -ENOMEM;
	list->pages[list->count++] = (void *)(uintptr_t)address;
	return 0;
}

/* For any context. The offset is noted now, since the caller may go on to change the IOVA. */
int mrc_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count, unsigned int *offset)
{
	struct mrc_page_list *list = mrc_fast_region_list(to_mmr(ibmr)->region);
	int mapped;

	if (!list || !is_power_of_2(ibmr->page_size))
		return -EINVAL;
	list->count = 0;
	list->page_shift = ilog2(ibmr->page_size);
	mapped = ib_sg_to_pages(ibmr, sg, count, offset, add_page_to_list);
	list->offset = ibmr->iova & (ibmr->page_size - 1);
	return mapped;
}

int mrc_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mrc_ib_mr *mr = to_mmr(ibmr);
	int err = mrc_region_destroy(mr->region);

	if (err)
		return mrc_refuse(ibmr->device, err, "windows are bound to the MR");
	mrc_uncount_object(&to_mdev(ibmr->device)->mr_count, mr->memory.umem);
	unpin_memory(&mr->memory);
	kfree(mr);
	return 0;
}
