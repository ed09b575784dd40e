// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <rdma/ib_umem.h>

#include "verbs.h"

/* Programs ask for READ and ATOMIC by habit. No packet can make use of either. */
#define ACCEPTED_ACCESS                                                           \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
	 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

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

static int pin(struct ib_device *ibdev, struct mrc_memory *memory, struct ib_udata *udata)
{
	mrc_rings_reap(rdma_udata_to_drv_context(udata, struct mrc_ib_ucontext, ibucontext));
	memory->umem = ib_umem_get(ibdev, memory->start, memory->length, memory->access);
	if (IS_ERR(memory->umem))
		return PTR_ERR(memory->umem);

	memory->pages = list_pages(memory->umem);
	if (!memory->pages) {
		ib_umem_release(memory->umem);
		return -ENOMEM;
	}
	return 0;
}

static void unpin(const struct mrc_memory *memory)
{
	kvfree(memory->pages);
	ib_umem_release(memory->umem);
}

static struct mrc_region_attr region_attr(const struct mrc_memory *memory, struct ib_pd *ibpd)
{
	return (struct mrc_region_attr){
		.pages = memory->pages,
		.pd = ibpd,
		.iova = memory->iova,
		.length = memory->length,
		.offset = offset_in_page(memory->start),
		.remote_write = memory->access & IB_ACCESS_REMOTE_WRITE,
	};
}

struct ib_mr *mrc_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
			      struct ib_udata *udata)
{
	struct mrc_memory memory = {
		.start = start,
		.length = length,
		.iova = iova,
		.access = access,
	};
	struct ib_device *ibdev = ibpd->device;
	struct mrc_region_attr attr;
	struct mrc_ib_mr *mr;
	int err;

	err = mrc_udata_read(udata, NULL, 0) ?: check_memory(ibdev, &memory);
	if (!err)
		err = pin(ibdev, &memory, udata);
	if (err)
		return ERR_PTR(err);

	err = -ENOMEM;
	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr)
		goto err_unpin;

	attr = region_attr(&memory, ibpd);
	mr->region = mrc_region_register(to_mdev(ibdev)->nic, &attr);
	err = PTR_ERR_OR_ZERO(mr->region);
	if (err)
		goto err_free;

	mr->memory = memory;
	mr->ibmr.lkey = mrc_region_key(mr->region);
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;

err_free:
	kfree(mr);
err_unpin:
	unpin(&memory);
	return ERR_PTR(err);
}

/* In place, so that the keys stay. @ibpd is the PD to be, changed or not. */
struct ib_mr *mrc_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length, u64 iova,
				int access, struct ib_pd *ibpd, struct ib_udata *udata)
{
	struct mrc_ib_mr *mr = container_of(ibmr, struct mrc_ib_mr, ibmr);
	struct mrc_memory memory = mr->memory;
	struct mrc_region_attr attr;
	struct mrc_region *region;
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
		err = pin(ibmr->device, &memory, udata);
	if (err)
		return ERR_PTR(err);

	attr = region_attr(&memory, ibpd);
	region = mrc_region_replace(to_mdev(ibmr->device)->nic, mr->region, &attr);
	if (repin)
		unpin(IS_ERR(region) ? &memory : &mr->memory);
	if (IS_ERR(region))
		return ERR_CAST(region);

	mr->memory = memory;
	mr->region = region;
	return NULL;
}

int mrc_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mrc_ib_mr *mr = container_of(ibmr, struct mrc_ib_mr, ibmr);

	mrc_region_deregister(to_mdev(ibmr->device)->nic, mr->region);
	unpin(&mr->memory);
	kfree(mr);
	return 0;
}
