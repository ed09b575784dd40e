/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Writes send requests into the ring, for both posting interfaces. The ring is locked. */
#ifndef MRCV_WQE_H
#define MRCV_WQE_H

#include <string.h>

#include "provider.h"

#define MRCV_SEND_FLAGS (IBV_SEND_FENCE | IBV_SEND_SIGNALED | IBV_SEND_SOLICITED | IBV_SEND_INLINE)

static inline bool mrcv_qp_offers(const struct mrcv_qp *qp, enum ibv_wr_opcode opcode)
{
	return (unsigned int)opcode <= IBV_WR_SEND_WITH_INV && (qp->operations & (1U << opcode));
}

/* Whether the data flows to the peer, so that it can be given inline. */
static inline bool mrcv_wqe_is_outbound(const struct mrc_send_wqe *wqe)
{
	return wqe->opcode < IB_UVERBS_WR_RDMA_READ || wqe->opcode == IB_UVERBS_WR_SEND_WITH_INV;
}

static inline bool mrcv_wqe_is_atomic(const struct mrc_send_wqe *wqe)
{
	return wqe->opcode == IB_UVERBS_WR_ATOMIC_CMP_AND_SWP ||
	       wqe->opcode == IB_UVERBS_WR_ATOMIC_FETCH_AND_ADD;
}

/* Starts a request in the next slot, and leaves taking that slot to the caller. */
static inline int mrcv_wqe_begin(struct mrcv_qp *qp, struct mrc_send_wqe *wqe,
				 enum ibv_wr_opcode opcode, uint64_t wr_id, unsigned int flags)
{
	if (!mrcv_qp_offers(qp, opcode))
		return EOPNOTSUPP;
	if (qp->ibv.state < IBV_QPS_RTS || (flags & ~MRCV_SEND_FLAGS))
		return EINVAL;
	if (!mrcv_ring_has_room(&qp->sq))
		return ENOMEM;
	*wqe = (struct mrc_send_wqe){
		.wr_id = wr_id,
		.opcode = opcode,
		.flags = (flags & IBV_SEND_SIGNALED ? MRC_WQE_SIGNALED : 0) |
			 (flags & IBV_SEND_SOLICITED ? MRC_WQE_SOLICITED : 0) |
			 (flags & IBV_SEND_FENCE ? MRC_WQE_FENCE : 0),
	};
	return 0;
}

static inline void mrcv_wqe_set_remote(struct mrc_send_wqe *wqe, uint32_t rkey, uint64_t addr)
{
	wqe->remote_addr = addr;
	wqe->rkey = rkey;
}

static inline void mrcv_wqe_set_operands(struct mrc_send_wqe *wqe, uint64_t compare_add,
					 uint64_t swap)
{
	*(struct mrc_wqe_atomic *)(wqe + 1) = (struct mrc_wqe_atomic){ compare_add, swap };
}

/* Only ibv_bind_mw() binds a type 1 window, and only work requests one of type 2. */
static inline int mrcv_wqe_set_bind(struct mrc_send_wqe *wqe, enum ibv_mw_type type,
				    const struct ibv_mw *mw, uint32_t rkey,
				    const struct ibv_mw_bind_info *info)
{
	if (!mw || mw->type != type || (info->length && !info->mr))
		return EINVAL;
	mrcv_wqe_set_remote(wqe, rkey, info->addr);
	*(struct mrc_wqe_bind *)(wqe + 1) = (struct mrc_wqe_bind){
		.length = info->length,
		.target_key = mw->rkey,
		.region_lkey = info->mr ? info->mr->lkey : 0,
		.access = info->mw_access_flags,
	};
	return 0;
}

static inline int mrcv_wqe_set_address(const struct mrcv_qp *qp, struct mrc_send_wqe *wqe,
				       struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	if (!ah || ah->pd != qp->ibv.pd)
		return EINVAL;
	wqe->ud.traffic_class = to_mrcv_ah(ah)->traffic_class;
	wqe->ud.qpn = qpn;
	wqe->rkey = qkey;
	*(struct mrc_wqe_address *)(wqe + 1) = to_mrcv_ah(ah)->address;
	return 0;
}

static inline void mrcv_copy_sges(void *to, const struct ibv_sge *list, size_t count)
{
	struct mrc_sge *sges = to;

	for (size_t i = 0; i < count; i++)
		sges[i] = (struct mrc_sge){ list[i].addr, list[i].length, list[i].lkey };
}

static inline int mrcv_wqe_set_sges(const struct mrcv_qp *qp, struct mrc_send_wqe *wqe,
				    const struct ibv_sge *list, size_t count)
{
	size_t offset = qp->data_offset;

	if (count > qp->cap.max_send_sge)
		return EINVAL;
	if (mrcv_wqe_is_atomic(wqe)) {
		/* The operands take the room of one SGE. */
		offset += sizeof(struct mrc_wqe_atomic);
		if (offset + count * sizeof(struct mrc_sge) > qp->sq.info.slot_size)
			return EINVAL;
	}
	mrcv_copy_sges((char *)wqe + offset, list, count);
	wqe->count = count;
	return 0;
}

static inline int mrcv_wqe_append_inline(const struct mrcv_qp *qp, struct mrc_send_wqe *wqe,
					 const void *data, size_t length)
{
	if (length > qp->cap.max_inline_data - wqe->count)
		return EINVAL;
	if (length)
		memcpy((char *)wqe + qp->data_offset + wqe->count, data, length);
	wqe->flags |= MRC_WQE_INLINE;
	wqe->count += length;
	return 0;
}

/* Publishes the entries from @first on, unlocks the ring, and rings the doorbell if asked to. */
static inline int mrcv_wqe_publish(struct mrcv_qp *qp, struct mrcv_ring *ring, uint32_t first)
{
	bool need_doorbell = ring->next != first && mrcv_ring_produce(ring);

	pthread_spin_unlock(&ring->lock);
	return need_doorbell ? mrcv_doorbell(&qp->ibv) : 0;
}

#endif /* MRCV_WQE_H */
