// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "requests.h"

namespace {

ibv_send_wr begin(ibv_wr_opcode opcode, uint64_t id, unsigned int flags,
		  std::optional<uint32_t> imm = {})
{
	ibv_send_wr wr = {};

	wr.wr_id = id;
	wr.opcode = opcode;
	wr.send_flags = flags;
	wr.imm_data = imm.value_or(0);
	return wr;
}

void add_operation(ibv_qp_ex *qp, const ibv_send_wr &wr)
{
	const auto &rdma = wr.wr.rdma;
	const auto &atomic = wr.wr.atomic;

	switch (wr.opcode) {
	case IBV_WR_RDMA_WRITE:
		return ibv_wr_rdma_write(qp, rdma.rkey, rdma.remote_addr);
	case IBV_WR_RDMA_WRITE_WITH_IMM:
		return ibv_wr_rdma_write_imm(qp, rdma.rkey, rdma.remote_addr, wr.imm_data);
	case IBV_WR_SEND:
		return ibv_wr_send(qp);
	case IBV_WR_SEND_WITH_IMM:
		return ibv_wr_send_imm(qp, wr.imm_data);
	case IBV_WR_SEND_WITH_INV:
		return ibv_wr_send_inv(qp, wr.invalidate_rkey);
	case IBV_WR_LOCAL_INV:
		return ibv_wr_local_inv(qp, wr.invalidate_rkey);
	case IBV_WR_BIND_MW:
		return ibv_wr_bind_mw(qp, wr.bind_mw.mw, wr.bind_mw.rkey, &wr.bind_mw.bind_info);
	case IBV_WR_RDMA_READ:
		return ibv_wr_rdma_read(qp, rdma.rkey, rdma.remote_addr);
	case IBV_WR_ATOMIC_CMP_AND_SWP:
		return ibv_wr_atomic_cmp_swp(qp, atomic.rkey, atomic.remote_addr,
					     atomic.compare_add, atomic.swap);
	default:
		return ibv_wr_atomic_fetch_add(qp, atomic.rkey, atomic.remote_addr,
					       atomic.compare_add);
	}
}

void add_data(ibv_qp_ex *qp, const Work &request)
{
	std::vector<ibv_data_buf> pieces;

	if (request.wr.opcode == IBV_WR_LOCAL_INV || request.wr.opcode == IBV_WR_BIND_MW)
		return;
	if (!(request.wr.send_flags & IBV_SEND_INLINE))
		return ibv_wr_set_sge_list(qp, request.sges.size(), request.sges.data());
	pieces.reserve(request.sges.size());
	for (const ibv_sge &sge : request.sges)
		pieces.push_back({ reinterpret_cast<void *>(sge.addr), sge.length });
	ibv_wr_set_inline_data_list(qp, pieces.size(), pieces.data());
}

} // namespace

ibv_send_wr Write::request() const
{
	ibv_send_wr wr = Work(*this).wr;

	wr.sg_list = const_cast<ibv_sge *>(from.data());
	wr.num_sge = static_cast<int>(from.size());
	return wr;
}

Work::Work(const Write &write) : sges(write.from)
{
	wr = begin(write.imm ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE, write.id,
		   write.flags, write.imm);
	wr.wr.rdma = { write.to.addr, write.to.rkey };
}

Work::Work(const Send &send) : sges(send.from)
{
	wr = begin(send.imm ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND, send.id, send.flags, send.imm);
	wr.wr.ud = { send.to.ah, send.to.qpn, send.to.qkey };
	if (send.invalidate) {
		wr.opcode = IBV_WR_SEND_WITH_INV;
		wr.invalidate_rkey = *send.invalidate;
	}
}

Work::Work(const Read &read) : sges(read.to)
{
	wr = begin(IBV_WR_RDMA_READ, read.id, read.flags);
	wr.wr.rdma = { read.from.addr, read.from.rkey };
}

Work::Work(const Atomic &atomic) : sges(atomic.result)
{
	wr = begin(atomic.swap ? IBV_WR_ATOMIC_CMP_AND_SWP : IBV_WR_ATOMIC_FETCH_AND_ADD, atomic.id,
		   atomic.flags);
	wr.wr.atomic = { atomic.word.addr, atomic.compare_add, atomic.swap.value_or(0),
			 atomic.word.rkey };
}

Work::Work(const Bind &bind)
{
	wr = begin(IBV_WR_BIND_MW, bind.id, bind.flags);
	wr.bind_mw = { bind.window, bind.rkey, bind.to };
}

Work::Work(const Invalidate &invalidate)
{
	wr = begin(IBV_WR_LOCAL_INV, invalidate.id, invalidate.flags);
	wr.invalidate_rkey = invalidate.rkey;
}

int post_chain(ibv_qp *qp, const std::vector<Work> &requests, size_t *refused)
{
	std::vector<ibv_send_wr> chain(requests.size());
	ibv_send_wr *bad = nullptr;

	for (size_t i = 0; i < chain.size(); i++) {
		chain[i] = requests[i].wr;
		chain[i].sg_list = const_cast<ibv_sge *>(requests[i].sges.data());
		chain[i].num_sge = static_cast<int>(requests[i].sges.size());
		chain[i].next = i + 1 < chain.size() ? &chain[i + 1] : nullptr;
	}
	const int error = ibv_post_send(qp, chain.data(), &bad);
	if (error && refused)
		*refused = bad - chain.data();
	return error;
}

int post_batch(ibv_qp_ex *qp, const std::vector<Work> &requests)
{
	ibv_wr_start(qp);
	for (const Work &request : requests) {
		const auto &ud = request.wr.wr.ud;

		qp->wr_id = request.wr.wr_id;
		qp->wr_flags = request.wr.send_flags;
		add_operation(qp, request.wr);
		add_data(qp, request);
		if (qp->qp_base.qp_type == IBV_QPT_UD)
			ibv_wr_set_ud_addr(qp, ud.ah, ud.remote_qpn, ud.remote_qkey);
	}
	return ibv_wr_complete(qp);
}

int post_receive(ibv_qp *qp, uint64_t id, std::vector<ibv_sge> into)
{
	ibv_recv_wr wr = { id, nullptr, into.data(), static_cast<int>(into.size()) }, *bad;

	return ibv_post_recv(qp, &wr, &bad);
}

int post_receive(ibv_srq *srq, uint64_t id, std::vector<ibv_sge> into)
{
	ibv_recv_wr wr = { id, nullptr, into.data(), static_cast<int>(into.size()) }, *bad;

	return ibv_post_srq_recv(srq, &wr, &bad);
}
