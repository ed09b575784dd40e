// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "side.h"

#include <utility>

namespace {

Owned<mrc_comp_channel> make_channel(mrc_context *context)
{
	mrc_comp_channel *channel = nullptr;

	must(mrc_create_comp_channel(context, &channel));
	return own(channel, mrc_destroy_comp_channel);
}

} // namespace

// Both clear errno, so that no call passes on the value of the one before.
int minus_one(int result)
{
	const int error = std::exchange(errno, 0);

	return !result ? 0 : result == -1 && error ? error : -1;
}

int as_verbs(int result)
{
	const int error = std::exchange(errno, 0);

	return !result || result == error ? result : -1;
}

Side::Side(const Host &home, ibv_qp_cap cap, int cqe)
	: host(home),
	  context(own(mrc_create_context(host.context.get(), nullptr), mrc_destroy_context)),
	  channel(make_channel(context.get())),
	  cq(own(mrc_create_cq(context.get(), cqe, this, channel.get(), 0), mrc_destroy_cq))
{
	init.qp_context = this;
	init.send_cq = init.recv_cq = cq.get();
	init.cap = cap;
	init.pd = host.pd.get();
	qp = own(mrc_create_qp(context.get(), &init), mrc_destroy_qp);

	verbs.port_num = verbs.ah_attr.port_num = verbs.ah_attr.is_global = 1;
	verbs.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	verbs.path_mtu = Path().mtu;
	verbs.rq_psn = verbs.sq_psn = Path().psn;
	verbs.timeout = Path().timeout;
	verbs.retry_cnt = verbs.rnr_retry = Path().retry;
}

void Side::aim(const Host &peer, uint32_t qpn)
{
	verbs.dest_qp_num = qpn;
	verbs.ah_attr.grh.dgid = peer.gid;
	verbs.ah_attr.grh.sgid_index = host.gid_index;
}

int Side::step(ibv_qp_state state, int verbs_mask, int mrc_mask)
{
	verbs.qp_state = state;
	return as_verbs(mrc_modify_qp(qp.get(), &verbs, verbs_mask, &mrc, mrc_mask));
}

void Side::advance(ibv_qp_state state)
{
	constexpr int masks[] = { 0, init_mask, rtr_mask, rts_mask };

	for (int next = verbs_now().qp_state + 1; next <= state; next++)
		must(step(static_cast<ibv_qp_state>(next), masks[next]));
}

uint32_t Side::qpn() const
{
	uint32_t number;

	must(minus_one(mrc_get_qpn(qp.get(), &number)));
	return number;
}

int Side::channel_fd() const
{
	int fd;

	must(minus_one(mrc_get_comp_channel_fd(channel.get(), &fd)));
	return fd;
}

ibv_qp_attr Side::verbs_now() const
{
	ibv_qp_attr attr;

	must(mrc_query_qp(qp.get(), &attr, init_mask | rtr_mask | rts_mask, nullptr, 0, nullptr));
	return attr;
}

mrc_qp_attr Side::mrc_now() const
{
	mrc_qp_attr attr;

	must(mrc_query_qp(qp.get(), nullptr, 0, &attr, all_mrc_attrs, nullptr));
	return attr;
}

int Side::post(const std::vector<Write> &writes)
{
	std::vector<ibv_send_wr> chain(writes.size());

	for (size_t i = 0; i < chain.size(); i++) {
		chain[i] = writes[i].request();
		chain[i].next = i + 1 < chain.size() ? &chain[i + 1] : nullptr;
	}
	return as_verbs(mrc_post_send(qp.get(), chain.data(), nullptr));
}

int Side::post_receive(uint64_t id)
{
	ibv_recv_wr wr = {};

	wr.wr_id = id;
	return as_verbs(mrc_post_recv(qp.get(), &wr, nullptr));
}

ibv_wc Side::wait(Caller caller)
{
	ibv_wc wc;

	wait_until([&] { return mrc_poll_cq(cq.get(), 1, &wc) == 1; }, caller);
	return wc;
}

mrc_async_event Side::wait_event(Caller caller)
{
	mrc_async_event event;

	wait_until([&] { return host.has_event(); }, caller);
	must(minus_one(mrc_get_async_event(context.get(), &event)), caller);
	return event;
}

void introduce(Side &one, Side &other)
{
	one.aim(other.host, other.qpn());
	other.aim(one.host, one.qpn());
}

void connect(Side &one, Side &other)
{
	introduce(one, other);
	one.advance(IBV_QPS_RTS);
	other.advance(IBV_QPS_RTS);
}

void expect_transfer(Side &from, Side &to, Caller caller)
{
	const testing::ScopedTrace trace(caller.file, caller.line, "");
	Buffer source(from.host, 20 * mtu + 3), target(to.host, 20 * mtu + 3);

	must(to.post_receive(78), caller);
	must(from.post({ { .id = 77,
			   .from = { source.fill().whole() },
			   .to = target.at(),
			   .imm = 5 } }),
	     caller);
	expect_completion(to.wait(caller), 78);
	EXPECT_TRUE(target.holds_only(source.bytes()));
	expect_completion(from.wait(caller), 77);
}

Sides::Sides()
{
	introduce(a, b);
}
