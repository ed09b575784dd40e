/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The work requests that change a key and send nothing. */
#ifndef MRC_QUEUE_LOCAL_OP_H
#define MRC_QUEUE_LOCAL_OP_H

#include <rdma/ib_verbs.h>

#include "../mem/mem.h"

/* The kernel's IB_WR_REG_MR has the entry of a bind, with its MR as the target. */
static inline bool mrc_is_local_op(unsigned int opcode)
{
	return opcode == IB_WR_LOCAL_INV || opcode == IB_WR_BIND_MW || opcode == IB_WR_REG_MR;
}

static inline enum ib_wc_opcode mrc_local_op_completion(unsigned int opcode)
{
	if (opcode == IB_WR_REG_MR)
		return IB_WC_REG_MR;
	return opcode == IB_WR_BIND_MW ? IB_WC_BIND_MW : IB_WC_LOCAL_INV;
}

/* The enum mrc_right for the access flags of an MR, a window or a QP. */
u32 mrc_access_rights(int access);

/* @wqe is a copy, and @rest what follows it in the ring. */
enum ib_wc_status mrc_local_op_execute(const struct mrc_pd *pd, u32 qpn,
				       const struct mrc_send_wqe *wqe, const void *rest);

#endif /* MRC_QUEUE_LOCAL_OP_H */
