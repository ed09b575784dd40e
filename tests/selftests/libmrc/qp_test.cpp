// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// QPs and their profiles in the application API, with the errors that its manual lists.
#include <arpa/inet.h>
#include <mrcnl.h>

#include "side.h"

namespace {

using Qps = Sides;

TEST_F(Qps, CreationChecksItsAttributes)
{
	const auto create = [&](const std::function<void(mrc_qp_init_attr &)> &change) {
		mrc_qp_init_attr init = a.init;

		change(init);
		return refusal(mrc_create_qp(a.context.get(), &init), mrc_destroy_qp);
	};
	const Side sibling(h0);
	uint32_t qpn;

	EXPECT_EQ(create([](auto &init) { init.protocol_version = MRC_PROTOCOL_VERSION_1; }), 0);
	EXPECT_EQ(create([](auto &init) { init.send_ops_flags = 3; }), 0);
	EXPECT_EQ(create([](auto &init) { init.recv_cq = nullptr, init.cap.max_recv_wr = 0; }), 0);
	EXPECT_EQ(create([](auto &init) { init.send_cq = nullptr, init.cap.max_send_wr = 0; }), 0);
	EXPECT_EQ(create([](auto &init) { init.recv_cq = nullptr; }), EINVAL);
	EXPECT_EQ(create([&](auto &init) { init.send_cq = sibling.cq.get(); }), EINVAL);
	EXPECT_EQ(create([](auto &init) { init.pd = nullptr; }), EINVAL);
	EXPECT_EQ(create([&](auto &init) { init.pd = h1.pd.get(); }), EINVAL);
	EXPECT_EQ(create([](auto &init) { init.cap.max_send_wr = 1 << 20; }), EINVAL);
	EXPECT_EQ(create([](auto &init) { memset(&init.protocol_version, 2, 1); }), EINVAL);
	EXPECT_EQ(create([](auto &init) { init.send_ops_flags = IBV_QP_EX_WITH_SEND; }),
		  EOPNOTSUPP);
	EXPECT_EQ(refusal(mrc_create_qp(nullptr, &a.init), mrc_destroy_qp), EINVAL);
	EXPECT_EQ(refusal(mrc_create_qp(a.context.get(), nullptr), mrc_destroy_qp), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_qpn(nullptr, &qpn)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_qpn(a.qp.get(), nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_qp(nullptr)), EINVAL);
}

TEST_F(Qps, AQueryGivesWhatWasSetUntilReset)
{
	mrc_qp_init_attr init;

	for (Side *side : { &a, &b }) {
		side->mrc = { { 3, 4 }, { 5, 6 }, 21, {}, { 2, 9 }, nullptr, MRC_QP_CAP_DYNAMIC_MPR,
			      {} };
		side->mrc.vendor_cfg[127] = 42;
		side->advance(IBV_QPS_INIT);
		// The requester's values too, as the API's walk-through has it.
		must(side->step(IBV_QPS_RTR, rtr_mask, all_mrc_attrs));
		side->advance(IBV_QPS_RTS);
	}
	expect_transfer(a, b);

	mrc_qp_attr now = a.mrc_now();
	EXPECT_EQ(std::tuple(now.mpr.mpr, now.mpr.mpr_dest, now.wimm.max_wimm,
			     now.wimm.max_wimm_dest),
		  std::tuple(3, 4, 5, 6));
	EXPECT_EQ(std::tuple(now.timeout, now.retry.linear_cnt, now.retry.exp_cnt, now.cap,
			     now.vendor_cfg[127]),
		  std::tuple(21, 2, 9, 2U, 42));
	EXPECT_EQ(a.verbs_now().dest_qp_num, b.qpn());
	must(mrc_query_qp(a.qp.get(), nullptr, 0, nullptr, 0, &init));
	EXPECT_EQ(std::tuple(init.qp_context, init.send_cq, init.pd, init.cap.max_inline_data),
		  std::tuple(&a, a.cq.get(), h0.pd.get(), a.init.cap.max_inline_data));

	must(a.step(IBV_QPS_RESET, IBV_QP_STATE));
	now = a.mrc_now();
	EXPECT_EQ(std::tuple(now.mpr.mpr, now.mpr.mpr_dest, now.wimm.max_wimm,
			     now.wimm.max_wimm_dest),
		  std::tuple(8, 8, 32, 128));
	EXPECT_EQ(std::tuple(now.timeout, now.cap, now.vendor_cfg[127]), std::tuple(16, 0U, 0));

	EXPECT_EQ(as_verbs(mrc_query_qp(nullptr, nullptr, 0, nullptr, 0, &init)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_query_qp(a.qp.get(), nullptr, 1, nullptr, 0, nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_query_qp(a.qp.get(), nullptr, 0, nullptr, 1, nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_query_qp(a.qp.get(), nullptr, 0, &now, 1 << 10, nullptr)), EINVAL);
}

TEST_F(Qps, OnlyTheStateAndTheAddressAreRequired)
{
	for (Side *side : { &a, &b }) {
		side->verbs.ah_attr.port_num = side->verbs.ah_attr.is_global = 0;
		must(side->step(IBV_QPS_INIT, IBV_QP_STATE));
		EXPECT_EQ(side->step(IBV_QPS_RTR, IBV_QP_STATE | IBV_QP_AV), EINVAL);
		EXPECT_EQ(side->step(IBV_QPS_RTR, IBV_QP_STATE | IBV_QP_DEST_QPN), EINVAL);
		must(side->step(IBV_QPS_RTR, IBV_QP_STATE | IBV_QP_AV | IBV_QP_DEST_QPN));
		must(side->step(IBV_QPS_RTS, IBV_QP_STATE));
	}
	EXPECT_EQ(a.verbs_now().path_mtu, IBV_MTU_4096);
	// 67 ms * (8 + 2 + 4 + ... + 64) is 9 s.
	EXPECT_EQ(a.mrc_now().retry.exp_cnt, 6);
	expect_transfer(a, b);
}

TEST_F(Qps, UnsupportedVerbsAttributesAreTakenAtAnyStep)
{
	constexpr int timing = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT;
	constexpr int others = IBV_QP_PORT | IBV_QP_RNR_RETRY | IBV_QP_MIN_RNR_TIMER |
			       IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC;

	a.verbs.retry_cnt = 5;
	must(a.step(IBV_QPS_INIT, init_mask | others | timing));
	must(a.step(IBV_QPS_RTR, rtr_mask | others | timing));
	must(a.step(IBV_QPS_RTS, (rts_mask & ~timing) | others));
	must(a.step(IBV_QPS_RTS, IBV_QP_STATE | others | timing));
	const mrc_qp_attr now = a.mrc_now();
	EXPECT_EQ(std::tuple(now.timeout, now.retry.linear_cnt, now.retry.exp_cnt),
		  std::tuple(a.verbs.timeout + 2, 5, 0));
	b.advance(IBV_QPS_RTS);
	expect_transfer(a, b);
}

TEST_F(Qps, ARefusedStepChangesNothing)
{
	const auto rtr = [&](int verbs_mask, int mask, const std::function<void(Side &)> &change) {
		const ibv_qp_attr verbs = a.verbs;

		a.mrc = {};
		change(a);
		const int error = a.step(IBV_QPS_RTR, rtr_mask | verbs_mask, mask);
		a.verbs = verbs;
		return error;
	};
	const auto as_is = [](Side &) {};

	EXPECT_EQ(rtr(0, 0, as_is), EINVAL);
	a.advance(IBV_QPS_INIT);
	EXPECT_EQ(rtr(0, 1 << 10, as_is), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_MAX_WIMM, [](Side &s) { s.mrc.wimm.max_wimm = 1025; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_TIMEOUT, [](Side &s) { s.mrc.timeout = 25; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_RETRY_CNT, [](Side &s) { s.mrc.retry = { 8, 0 }; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_RETRY_CNT, [](Side &s) { s.mrc.retry = { 0, 26 }; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_CAP, [](Side &s) { s.mrc.cap = 8; }), EINVAL);
	EXPECT_EQ(rtr(IBV_QP_PORT, 0, [](Side &s) { s.verbs.port_num = 2; }), EINVAL);
	EXPECT_EQ(rtr(IBV_QP_CUR_STATE, 0, as_is), EINVAL);
	EXPECT_EQ(rtr(IBV_QP_ALT_PATH, 0, as_is), EOPNOTSUPP);
	EXPECT_EQ(rtr(0, 0, [](Side &s) { s.verbs.ah_attr.grh.sgid_index = 40; }), ENODATA);
	EXPECT_EQ(rtr(0, MRC_QP_MPR_DEST,
		      [](Side &s) {
			      s.mrc.mpr.mpr_dest = 2;
			      inet_pton(AF_INET6, "2001:db8::1", &s.verbs.ah_attr.grh.dgid);
		      }),
		  ENETUNREACH);
	EXPECT_EQ(as_verbs(mrc_modify_qp(nullptr, nullptr, 0, nullptr, 0)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_modify_qp(a.qp.get(), nullptr, 1, nullptr, 0)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_modify_qp(a.qp.get(), nullptr, 0, nullptr, 1)), EINVAL);
	EXPECT_EQ(a.mrc_now().mpr.mpr_dest, 8);

	EXPECT_EQ(rtr(IBV_QP_CUR_STATE, 0, [](Side &s) { s.verbs.cur_qp_state = IBV_QPS_INIT; }),
		  0);
	EXPECT_EQ(a.step(IBV_QPS_RTS, rts_mask, MRC_QP_CAP), EINVAL);
	connect(a, b);
	EXPECT_EQ(a.step(IBV_QPS_SQD, IBV_QP_STATE), EOPNOTSUPP);
	expect_transfer(a, b);
}

TEST_F(Qps, APostStopsAtTheFirstBadRequest)
{
	Side small(h0, { 0, 1, 1, 1, 0 });
	ibv_send_wr good = Write{ .id = 1 }.request(), bad = good, *refused = nullptr;
	ibv_recv_wr receives[2] = {}, *refused_receive = nullptr;

	EXPECT_EQ(as_verbs(mrc_post_send(nullptr, &good, &refused)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_post_recv(nullptr, receives, &refused_receive)), EINVAL);
	EXPECT_EQ(small.post_receive(), EINVAL);
	small.advance(IBV_QPS_INIT);
	receives[0].next = &receives[1];
	EXPECT_EQ(as_verbs(mrc_post_recv(small.qp.get(), receives, &refused_receive)), ENOMEM);
	EXPECT_EQ(refused_receive, &receives[1]);
	EXPECT_EQ(small.post({ Write{} }), EINVAL);
	connect(small, small);
	EXPECT_EQ(small.post({ Write{} }), ENOMEM);

	connect(a, b);
	good.next = &bad;
	bad.opcode = IBV_WR_SEND;
	EXPECT_EQ(as_verbs(mrc_post_send(a.qp.get(), &good, &refused)), EOPNOTSUPP);
	EXPECT_EQ(refused, &bad);
	expect_completion(a.wait(), 1);
	EXPECT_EQ(a.post({ { .from = std::vector<ibv_sge>(a.init.cap.max_send_sge + 1) } }),
		  EINVAL);
	expect_transfer(a, b);
}

TEST_F(Qps, TakeTheirWriteImmLimitsFromTheDeviceAndClampAnMpr)
{
	mrcnl_dev dev = {};
	mrcnl *netlink;

	must(-mrcnl_open(&netlink));
	dev.max_wimm = 200;
	must(-mrcnl_set_dev(netlink, "mrc0", &dev, MRCNL_ATTR(MRC_A_DEV_MAX_WIMM)));
	must(a.step(IBV_QPS_RESET, IBV_QP_STATE));
	dev.max_wimm = 32;
	must(-mrcnl_set_dev(netlink, "mrc0", &dev, MRCNL_ATTR(MRC_A_DEV_MAX_WIMM)));
	mrcnl_close(netlink);

	a.mrc.mpr = { 255, 33 };
	a.advance(IBV_QPS_INIT);
	must(a.step(IBV_QPS_RTR, rtr_mask, MRC_QP_MPR | MRC_QP_MPR_DEST));

	const mrc_qp_attr now = a.mrc_now();

	EXPECT_EQ(std::tuple(now.mpr.mpr, now.mpr.mpr_dest, now.wimm.max_wimm,
			     now.wimm.max_wimm_dest),
		  std::tuple(32, 32, 200, 200));
}

// Two EV profiles and two CC profiles on mrc0, and a route to h1 by the second of each.
class Profiles : public Sides {
protected:
	static constexpr uint64_t own_id = 1ULL << 40, routes_id = 2;

	Profiles()
	{
		must(-mrcnl_open(&netlink));
		for (const uint64_t id : { own_id, routes_id }) {
			mrcnl_cc cc = {};

			cc.id = id;
			cc.state = MRC_PROFILE_STATE_ONLINE;
			must(-mrcnl_set_cc(netlink, "mrc0", &cc, MRCNL_ATTR(MRC_A_CC_STATE)));
			must(set_state(id, MRC_PROFILE_STATE_ONLINE));
		}
		memcpy(&route.prefix, &h1.gid, sizeof(h1.gid));
		route.prefix_length = 128;
		route.profile = route.cc = routes_id;
		must(-mrcnl_set_route(netlink, "mrc0", &route,
				      MRCNL_ATTR(MRC_A_ROUTE_PROFILE) |
					      MRCNL_ATTR(MRC_A_ROUTE_CC)));
	}

	~Profiles() override
	{
		a.qp.reset();
		EXPECT_EQ(mrcnl_del_route(netlink, "mrc0", &route.prefix, route.prefix_length), 0);
		for (const uint64_t id : { own_id, routes_id }) {
			EXPECT_EQ(mrcnl_del_profile(netlink, "mrc0", id), 0);
			EXPECT_EQ(mrcnl_del_cc(netlink, "mrc0", id), 0);
		}
		mrcnl_close(netlink);
	}

	int set_state(uint64_t id, uint32_t state) const
	{
		mrcnl_profile profile = {};

		profile.id = id;
		profile.state = state;
		profile.count = 32;
		return -mrcnl_set_profile(netlink, "mrc0", &profile,
					  MRCNL_ATTR(MRC_A_PROFILE_STATE) |
						  MRCNL_ATTR(MRC_A_PROFILE_COUNT),
					  nullptr, 0);
	}

	int choose(uint64_t ev, uint64_t cc)
	{
		a.mrc.profile = { ev, cc };
		return a.step(IBV_QPS_INIT, init_mask, MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID);
	}

	mrcnl *netlink = nullptr;
	mrcnl_route route = {};
};

TEST_F(Profiles, AQpsOwnTakeThePlaceOfTheRoutes)
{
	for (const auto &[ev, cc] :
	     { std::pair(own_id, own_id), { own_id, 0 }, { 0, own_id }, {} }) {
		mrcnl_qp seen;

		must(choose(ev, cc));
		connect(a, b);
		expect_transfer(a, b);
		must(-mrcnl_get_qp(netlink, "mrc0", a.qpn(), &seen));
		EXPECT_EQ(seen.profile, ev ? ev : routes_id);
		EXPECT_EQ(seen.cc, cc ? cc : routes_id);
		EXPECT_EQ(a.mrc_now().profile.ev_profile_id, ev);
		EXPECT_EQ(a.mrc_now().profile.cc_profile_id, cc);
		for (Side *side : { &a, &b }) {
			must(side->step(IBV_QPS_RESET, IBV_QP_STATE));
			side->verbs.rq_psn = side->verbs.sq_psn =
				(side->verbs.sq_psn + 4096) % 65536;
		}
	}
}

TEST_F(Profiles, OneMustBeOnlineAndThenStaysSo)
{
	EXPECT_EQ(choose(99, 0), EINVAL);
	EXPECT_EQ(choose(own_id, 99), EINVAL);
	must(choose(own_id, own_id));
	EXPECT_EQ(set_state(own_id, MRC_PROFILE_STATE_OFFLINE), EBUSY);
	EXPECT_EQ(mrcnl_del_cc(netlink, "mrc0", own_id), -EBUSY);

	must(a.step(IBV_QPS_RESET, IBV_QP_STATE));
	EXPECT_EQ(set_state(own_id, MRC_PROFILE_STATE_OFFLINE), 0);
	EXPECT_EQ(choose(own_id, 0), EINVAL);
	must(choose(0, own_id));
	a.advance(IBV_QPS_RTR);
	EXPECT_EQ(a.step(IBV_QPS_RTS, rts_mask, MRC_QP_CC_PROFILE_ID), EINVAL);
}

class WithVerbs : public TwoHosts, public testing::WithParamInterface<ibv_qp_type> {};
ON_BOTH_QP_TYPES(WithVerbs);

TEST_P(WithVerbs, WritesAndImmediatesGoBothWays)
{
	Buffer here(h0, 40 * mtu + 1), there(h1, 40 * mtu + 1);
	Endpoint plain(h1, GetParam());
	Side side(h0);

	side.aim(h1, plain.qp->qp_num);
	side.advance(IBV_QPS_RTS);
	for (const ibv_qp_state state : { IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS }) {
		Step step = plain.step_to(state, plain);

		step.attr.dest_qp_num = side.qpn();
		step.attr.ah_attr.grh.dgid = h0.gid;
		must(plain.apply(step));
	}

	plain.post_receives(1);
	must(side.post(
		{ { .id = 1, .from = { here.fill().whole() }, .to = there.at(), .imm = 7 } }));
	EXPECT_EQ(plain.wait_receive().imm_data, 7U);
	EXPECT_TRUE(there.holds_only(here.bytes()));
	expect_completion(side.wait(), 1);

	must(side.post_receive());
	plain.post({ .id = 2, .from = { there.fill().whole() }, .to = here.at(), .imm = 8 });
	EXPECT_EQ(side.wait().imm_data, 8U);
	EXPECT_TRUE(here.holds_only(there.bytes()));
	expect_completion(plain.wait_send(), 2);
}

} // namespace
