// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "objects.h"

namespace {

uint64_t operations_of(ibv_qp_type type)
{
	const uint64_t writes = IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
	const uint64_t sends = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;

	if (type != IBV_QPT_RC)
		return type == IBV_QPT_UD ? sends : writes;
	return writes | sends | IBV_QP_EX_WITH_RDMA_READ | IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |
	       IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | IBV_QP_EX_WITH_SEND_WITH_INV |
	       IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_BIND_MW;
}

int datagram_mask(ibv_qp_state state)
{
	if (state == IBV_QPS_INIT)
		return IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY;
	return IBV_QP_STATE | (state == IBV_QPS_RTS ? IBV_QP_SQ_PSN : 0);
}

} // namespace

std::optional<ibv_wc> poll_one(ibv_cq *cq)
{
	ibv_wc wc;

	return ibv_poll_cq(cq, 1, &wc) == 1 ? std::optional(wc) : std::nullopt;
}

ibv_wc wait_one(ibv_cq *cq, Caller caller)
{
	ibv_wc wc;

	wait_until([&] { return ibv_poll_cq(cq, 1, &wc) == 1; }, caller);
	return wc;
}

Endpoint::Endpoint(const Host &home, ibv_qp_type type, const Shape &shape) : host(home)
{
	const auto make_cq = [&](Owned<ibv_cq> &cq, uint32_t depth) {
		cq = own(ibv_create_cq(host.context.get(), depth + 8, nullptr, nullptr, 0),
			 ibv_destroy_cq);
		return cq.get();
	};
	ibv_qp_init_attr_ex init = {};

	init.qp_context = this;
	init.send_cq = shape.send_cq ? shape.send_cq : make_cq(own_send_cq, shape.cap.max_send_wr);
	init.recv_cq = shape.recv_cq ? shape.recv_cq : make_cq(own_recv_cq, shape.cap.max_recv_wr);
	init.srq = shape.srq;
	init.cap = shape.cap;
	init.qp_type = type;
	init.sq_sig_all = shape.signal_all;
	init.pd = host.pd.get();
	// With the PD alone, libibverbs takes the way of ibv_create_qp().
	init.comp_mask =
		IBV_QP_INIT_ATTR_PD | (shape.extended ? IBV_QP_INIT_ATTR_SEND_OPS_FLAGS : 0);
	init.send_ops_flags = operations_of(type);
	qp = own(ibv_create_qp_ex(host.context.get(), &init), ibv_destroy_qp);
	granted = init.cap;
}

Step Endpoint::step_to(ibv_qp_state state, const Endpoint &peer, const Path &path) const
{
	ibv_qp_attr attr = {};

	attr.qp_state = state;
	attr.port_num = 1;
	attr.qp_access_flags = path.access;
	attr.path_mtu = path.mtu;
	attr.dest_qp_num = peer.qp->qp_num;
	attr.rq_psn = attr.sq_psn = path.psn;
	attr.ah_attr = host.address_of(peer.host);
	attr.timeout = path.timeout;
	attr.retry_cnt = path.retry;
	attr.rnr_retry = path.rnr_retry;
	attr.min_rnr_timer = 12;
	attr.max_rd_atomic = path.max_rd_atomic;
	attr.max_dest_rd_atomic = path.max_dest_rd_atomic;
	attr.qkey = path.qkey;

	if (qp->qp_type == IBV_QPT_UD)
		return { attr, datagram_mask(state) };
	switch (state) {
	case IBV_QPS_INIT:
		return { attr,
			 IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS };
	case IBV_QPS_RTR:
		return { attr,
			 IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN |
				 IBV_QP_RQ_PSN |
				 (path.complete ? IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_DEST_RD_ATOMIC :
						  0) };
	case IBV_QPS_RTS:
		return { attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				       IBV_QP_RNR_RETRY |
				       (path.complete ? IBV_QP_MAX_QP_RD_ATOMIC : 0) };
	default:
		return { attr, IBV_QP_STATE };
	}
}

int Endpoint::apply(Step step)
{
	return ibv_modify_qp(qp.get(), &step.attr, step.mask);
}

void Endpoint::advance(ibv_qp_state state, const Endpoint &peer, const Path &path)
{
	for (int next = qp->state + 1; next <= state; next++) {
		const Step step = step_to(static_cast<ibv_qp_state>(next), peer, path);

		if (next == IBV_QPS_RTR && path.mrc.comp_mask)
			must(mrcdv_modify_qp(qp.get(), &step.attr, step.mask, &path.mrc));
		else
			must(apply(step));
	}
}

void Endpoint::move_to(ibv_qp_state state)
{
	must(apply(step_to(state, *this)));
}

ibv_qp_attr Endpoint::query() const
{
	ibv_qp_init_attr init;
	ibv_qp_attr attr;

	must(ibv_query_qp(qp.get(), &attr, IBV_QP_STATE | IBV_QP_CAP, &init));
	return attr;
}

ibv_qp_state Endpoint::state() const
{
	return query().qp_state;
}

int Endpoint::try_post(const std::vector<Write> &writes, size_t *refused)
{
	return post_chain(qp.get(), { writes.begin(), writes.end() }, refused);
}

void Endpoint::post(const Write &write, Caller caller)
{
	must(try_post({ write }), caller);
}

void Endpoint::post(const Work &request, Caller caller)
{
	post_all({ request }, caller);
}

void Endpoint::post_all(const std::vector<Work> &requests, Caller caller)
{
	ibv_qp_ex *extended = ibv_qp_to_qp_ex(qp.get());

	must(extended ? post_batch(extended, requests) : post_chain(qp.get(), requests), caller);
}

int Endpoint::try_receive(uint64_t id)
{
	return post_receive(qp.get(), id, {});
}

void Endpoint::receive(uint64_t id, const std::vector<ibv_sge> &into, Caller caller)
{
	must(qp->srq ? post_receive(qp->srq, id, into) : post_receive(qp.get(), id, into), caller);
}

void Endpoint::post_receives(size_t count)
{
	for (size_t id = 0; id < count; id++)
		must(try_receive(id));
}

ibv_wc Endpoint::wait_send(Caller caller)
{
	return wait_one(qp->send_cq, caller);
}

ibv_wc Endpoint::wait_receive(Caller caller)
{
	return wait_one(qp->recv_cq, caller);
}

ibv_wc_status Endpoint::run(const Write &write, Caller caller)
{
	post(write, caller);
	return wait_send(caller).status;
}

ibv_wc_status Endpoint::run(const Work &request, Caller caller)
{
	post(request, caller);
	return wait_send(caller).status;
}

void connect(Endpoint &one, Endpoint &other, const Path &path)
{
	one.advance(IBV_QPS_RTS, other, path);
	other.advance(IBV_QPS_RTS, one, path);
}
