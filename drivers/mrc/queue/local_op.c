// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "local_op.h"

#define KNOWN_ACCESS                                                              \
	(IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE | IB_ACCESS_REMOTE_READ | \
	 IB_ACCESS_REMOTE_ATOMIC | IB_ACCESS_MW_BIND | IB_ZERO_BASED | IB_ACCESS_OPTIONAL)

u32 mrc_access_rights(int access)
{
	return MRC_LOCAL_READ | (access & IB_ACCESS_LOCAL_WRITE ? MRC_LOCAL_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_READ ? MRC_REMOTE_READ : 0) |
	       (access & IB_ACCESS_REMOTE_WRITE ? MRC_REMOTE_WRITE : 0) |
	       (access & IB_ACCESS_REMOTE_ATOMIC ? MRC_REMOTE_ATOMIC : 0) |
	       (access & IB_ACCESS_MW_BIND ? MRC_BIND_WINDOWS : 0);
}

static bool grant_access(const struct mrc_pd *pd, u32 qpn, const struct mrc_send_wqe *wqe,
			 const struct mrc_wqe_bind *shared)
{
	struct mrc_wqe_bind bind = *shared;
	struct mrc_grant grant;

	/* Every slot has room for it. */
	BUILD_BUG_ON(sizeof(*wqe) + sizeof(bind) > MRC_SEND_SLOT_ALIGN);
	barrier();

	if ((bind.access & ~KNOWN_ACCESS) || bind.reserved)
		return false;
	grant = (struct mrc_grant){
		.iova = wqe->remote_addr,
		.length = bind.length,
		.key = bind.target_key,
		.region_key = bind.region_lkey,
		.rights = mrc_access_rights(bind.access),
		.qpn = qpn,
		.low_key = wqe->rkey,
		.zero_based = bind.access & IB_ZERO_BASED,
	};
	if (wqe->opcode == IB_WR_REG_MR)
		return mrc_mem_register(pd, &grant);
	return mrc_mem_bind_window(pd, &grant);
}

enum ib_wc_status mrc_local_op_execute(const struct mrc_pd *pd, u32 qpn,
				       const struct mrc_send_wqe *wqe, const void *rest)
{
	/* InfiniBand calls this status a memory management error, and has it serve all three. */
	if (wqe->opcode == IB_WR_LOCAL_INV ? mrc_mem_invalidate(pd, wqe->invalidate_rkey, 0) :
					     grant_access(pd, qpn, wqe, rest))
		return IB_WC_SUCCESS;
	return IB_WC_MW_BIND_ERR;
}
