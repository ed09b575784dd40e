/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The verbs' interface to drivers. Only verbs/ includes this.
 *
 * Where an operation has other arguments, a macro with parameters renames the driver's
 * function. The bare name in the table of operations is then left to an adapter.
 */
#ifndef MRC_COMPAT_RDMA_H
#define MRC_COMPAT_RDMA_H

#include <rdma/uverbs_ioctl.h>

#include "compat.h"

#ifndef MRC_HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

#ifndef MRC_HAVE_RESIZE_USER_CQ
#define resize_user_cq resize_cq
#endif

#ifndef MRC_HAVE_CREATE_CQ_BUNDLE
int mrc_create_cq_bundled(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			  struct uverbs_attr_bundle *attrs);

static inline int mrc_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
				struct ib_udata *udata)
{
	return mrc_create_cq_bundled(
		ibcq, attr,
		udata ? container_of(udata, struct uverbs_attr_bundle, driver_udata) : NULL);
}

#define mrc_create_cq(...) mrc_create_cq_bundled(__VA_ARGS__)
#endif

#ifndef MRC_HAVE_RESIZE_CQ_UNSIGNED
int mrc_resize_cq_unsigned(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata);

static inline int mrc_resize_cq(struct ib_cq *ibcq, int cqe, struct ib_udata *udata)
{
	return mrc_resize_cq_unsigned(ibcq, cqe, udata);
}

#define mrc_resize_cq(...) mrc_resize_cq_unsigned(__VA_ARGS__)
#endif

#ifndef MRC_HAVE_REG_USER_MR_DMAH
struct ib_dmah;

struct ib_mr *mrc_reg_user_mr_dmah(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
				   struct ib_dmah *dmah, struct ib_udata *udata);

static inline struct ib_mr *mrc_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova,
					    int access, struct ib_udata *udata)
{
	return mrc_reg_user_mr_dmah(ibpd, start, length, iova, access, NULL, udata);
}

#define mrc_reg_user_mr(...) mrc_reg_user_mr_dmah(__VA_ARGS__)
#endif

#endif /* MRC_COMPAT_RDMA_H */
