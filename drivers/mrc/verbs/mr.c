// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <rdma/ib_umem.h>

#include "verbs.h"

/* Programs ask for READ and ATOMIC by habit. No packet can make use of either. */
#define ACCEPTED_ACCESS                                                           \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
	 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_HUGETLB | IB_ACCESS_OPTIONAL)

struct mrc_ib_mr {
	struct ib_mr ibmr;
	struct ib_umem *umem;
	void **pages;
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

static void free_mr(struct mrc_ib_mr *mr)
{
	kvfree(mr->pages);
	ib_umem_release(mr->umem);
	kfree(mr);
}

struct ib_mr *mrc_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
			      struct ib_udata *udata)
{
	struct ib_device *ibdev = ibpd->device;
	struct mrc_region_attr attr = {
		.pd = ibpd,
		.iova = iova,
		.length = length,
		.offset = offset_in_page(start),
		.remote_write = access & IB_ACCESS_REMOTE_WRITE,
	};
	struct mrc_ib_mr *mr;
	struct ib_umem *umem;
	int err;

	err = mrc_udata_read(udata, NULL, 0);
	if (err)
		return ERR_PTR(err);
	if (access & ~ACCEPTED_ACCESS)
		return ERR_PTR(mrc_refuse(ibdev, -EOPNOTSUPP, "MR access flags %#x", access));
	if (!length || iova + length - 1 < iova)
		return ERR_PTR(mrc_refuse(ibdev, -EINVAL, "an MR cannot be empty or wrap"));

	umem = ib_umem_get(ibdev, start, length, access);
	if (IS_ERR(umem))
		return ERR_CAST(umem);

	mr = kzalloc(sizeof(*mr), GFP_KERNEL_ACCOUNT);
	if (!mr) {
		ib_umem_release(umem);
		return ERR_PTR(-ENOMEM);
	}
	mr->umem = umem;

	err = -ENOMEM;
	mr->pages = list_pages(umem);
	if (!mr->pages)
		goto err_free;

	attr.pages = mr->pages;
	mr->region = mrc_region_register(to_mdev(ibdev)->nic, &attr);
	err = PTR_ERR_OR_ZERO(mr->region);
	if (err)
		goto err_free;

	mr->ibmr.lkey = mrc_region_key(mr->region);
	mr->ibmr.rkey = mr->ibmr.lkey;
	return &mr->ibmr;

err_free:
	free_mr(mr);
	return ERR_PTR(err);
}

int mrc_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct mrc_ib_mr *mr = container_of(ibmr, struct mrc_ib_mr, ibmr);

	mrc_region_deregister(to_mdev(ibmr->device)->nic, mr->region);
	free_mr(mr);
	return 0;
}
