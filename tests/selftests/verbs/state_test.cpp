// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The QP state machine and its attributes.
#include <arpa/inet.h>
#include <sys/wait.h>

#include "fixture.h"

namespace {

using States = QpPair;
ON_BOTH_QP_TYPES(States);

TEST_P(States, OnlyRcsTransitionsAreAllowed)
{
	const ibv_qp_state states[] = { IBV_QPS_RESET, IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS,
					IBV_QPS_ERR };
	// A row for each state to start from, given the attributes of a first arrival.
	const char *allowed[] = { "yy...", "yyy.y", "y..yy", "y...y", "y...y" };

	for (size_t from = 0; from < std::size(states); from++)
		for (size_t to = 0; to < std::size(states); to++) {
			const bool legal = allowed[from][to] == 'y';

			SCOPED_TRACE(testing::Message() << states[from] << " to " << states[to]);
			a.move_to(IBV_QPS_RESET);
			a.advance(std::min(states[from], IBV_QPS_RTS), b);
			if (states[from] == IBV_QPS_ERR)
				a.move_to(IBV_QPS_ERR);
			EXPECT_EQ(a.apply(a.step_to(states[to], b)), legal ? 0 : EINVAL);
			EXPECT_EQ(a.state(), states[legal ? to : from]);
		}
}

TEST_P(States, EachRequiredAttributeIsRequired)
{
	const int optional = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY;

	for (const ibv_qp_state state : { IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS }) {
		const auto [attr, full] = a.step_to(state, b);
		const int mask = full & ~optional;

		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1)
			if (mask & bit) {
				EXPECT_EQ(a.apply({ attr, mask & ~bit }), EINVAL) << bit;
			}
		ASSERT_EQ(a.apply({ attr, mask }), 0);
	}
	b.advance(IBV_QPS_RTR, a);
	expect_transfer(a, b);
}

TEST_P(States, RdmaResourceShowsTheQp)
{
	const auto expect_shown = [](const Endpoint &end, const std::vector<std::string> &fields) {
		const std::string line = output_of("rdma resource show qp link mrc0/1 lqpn " +
						   std::to_string(end.qp->qp_num));

		for (const std::string &field : fields)
			EXPECT_NE(line.find(' ' + field + ' '), line.npos) << field << ": " << line;
	};
	const std::string pid = "pid " + std::to_string(getpid());
	Endpoint datagrams(h0, IBV_QPT_UD);

	connect(a, b);
	expect_shown(a, { "type RC", "state RTS", "rqpn " + std::to_string(b.qp->qp_num), pid });
	a.move_to(IBV_QPS_ERR);
	expect_shown(a, { "state ERR" });
	datagrams.advance(IBV_QPS_RTR, b);
	expect_shown(datagrams, { "type UD", "state RTR", pid });
}

TEST_P(States, RcsHabitualAttributesAreAcceptedAndClamped)
{
	Step rtr = a.step_to(IBV_QPS_RTR, b);
	Step rts = a.step_to(IBV_QPS_RTS, b, { .timeout = 200, .retry = 14, .rnr_retry = 14 });

	rtr.mask |= IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER;
	rts.mask |= IBV_QP_MAX_QP_RD_ATOMIC;
	rtr.attr.max_dest_rd_atomic = rts.attr.max_rd_atomic = 16;
	rtr.attr.min_rnr_timer = 12;
	a.advance(IBV_QPS_INIT, b);
	ASSERT_EQ(a.apply(rtr), 0);
	ASSERT_EQ(a.apply(rts), 0);

	const ibv_qp_attr attr = a.query();
	EXPECT_EQ(attr.timeout, 31);
	EXPECT_EQ(attr.retry_cnt, 7);
	EXPECT_EQ(attr.rnr_retry, 7);
	EXPECT_EQ(attr.min_rnr_timer, 12);
	EXPECT_EQ(attr.max_rd_atomic, 16);
	EXPECT_EQ(attr.max_dest_rd_atomic, 16);
}

TEST_P(States, QueryReturnsWhatWasSet)
{
	ibv_qp_init_attr init;
	ibv_qp_attr attr;

	connect(a, b,
		{ .mtu = IBV_MTU_512, .psn = 1234, .timeout = 21, .retry = 5, .rnr_retry = 3 });
	must(ibv_query_qp(a.qp.get(), &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_CAP, &init));
	EXPECT_EQ(attr.qp_state, IBV_QPS_RTS);
	EXPECT_EQ(attr.path_mtu, IBV_MTU_512);
	EXPECT_EQ(attr.sq_psn, 1234U);
	EXPECT_EQ(attr.rq_psn, 1234U);
	EXPECT_EQ(attr.dest_qp_num, b.qp->qp_num);
	EXPECT_EQ(attr.qp_access_flags, IBV_ACCESS_REMOTE_WRITE);
	EXPECT_EQ(attr.timeout, 21);
	EXPECT_EQ(attr.retry_cnt, 5);
	EXPECT_EQ(attr.rnr_retry, 3);
	EXPECT_EQ(attr.port_num, 1);
	EXPECT_EQ(attr.ah_attr.grh.sgid_index, h0.gid_index);
	EXPECT_TRUE(same(attr.ah_attr.grh.dgid.raw, h1.gid.raw));
	EXPECT_EQ(init.qp_type, type);
	EXPECT_EQ(init.qp_context, &a);
	EXPECT_EQ(init.send_cq, a.own_send_cq.get());
	EXPECT_EQ(init.recv_cq, a.own_recv_cq.get());
	EXPECT_EQ(init.cap.max_inline_data, a.granted.max_inline_data);
}

TEST_P(States, ABadAddressIsRefusedAndAGoodOneStillWorks)
{
	const auto refuse = [&](const std::function<void(ibv_qp_attr &)> &spoil) {
		Step step = a.step_to(IBV_QPS_RTR, b);

		spoil(step.attr);
		return a.apply(step);
	};
	const auto refuse_peer = [&](const char *address) {
		return refuse(
			[&](auto &attr) { inet_pton(AF_INET6, address, &attr.ah_attr.grh.dgid); });
	};

	a.advance(IBV_QPS_INIT, b);
	EXPECT_EQ(refuse_peer("::ffff:10.1.0.2"), EINVAL);
	EXPECT_EQ(refuse_peer("::"), EINVAL);
	EXPECT_EQ(refuse_peer("ff02::1"), EINVAL);
	EXPECT_EQ(refuse_peer("fd00:99::1"), ENETUNREACH);
	EXPECT_EQ(refuse([](auto &attr) { attr.ah_attr.is_global = 0; }), EINVAL);
	EXPECT_EQ(refuse([](auto &attr) { attr.ah_attr.port_num = 2; }), EINVAL);
	EXPECT_EQ(refuse([](auto &attr) { attr.ah_attr.grh.sgid_index = 40; }), ENODATA);
	EXPECT_EQ(refuse([](auto &attr) { attr.dest_qp_num = 1 << 24; }), EINVAL);
	EXPECT_EQ(refuse([](auto &attr) { attr.path_mtu = ibv_mtu(6); }), EINVAL);
	connect(a, b);
	expect_transfer(a, b);
}

TEST_P(States, DrainingAndAlternatePathsAreRefused)
{
	connect(a, b);
	EXPECT_EQ(a.apply(a.step_to(IBV_QPS_SQD, b)), EOPNOTSUPP);
	EXPECT_EQ(a.apply({ {}, IBV_QP_ALT_PATH }), EOPNOTSUPP);
	EXPECT_EQ(a.apply({ {}, IBV_QP_RATE_LIMIT }), EOPNOTSUPP);
	expect_transfer(a, b);
}

TEST_P(States, ErrorFlushesEverythingOnceAndInOrder)
{
	a.advance(IBV_QPS_RTS, b);
	a.post_receives(5);
	for (uint64_t id = 0; id < 5; id++)
		a.post({ .id = id, .flags = id % 2 ? Write().flags : 0 });
	a.move_to(IBV_QPS_ERR);
	a.post({ .id = 5, .flags = 0 });
	must(a.try_receive(5));
	for (uint64_t id = 0; id < 6; id++) {
		expect_completion(a.wait_send(), id, IBV_WC_WR_FLUSH_ERR);
		expect_completion(a.wait_receive(), id, IBV_WC_WR_FLUSH_ERR);
	}
	a.move_to(IBV_QPS_ERR);
	EXPECT_FALSE(poll_one(a.qp->send_cq));
	EXPECT_FALSE(poll_one(a.qp->recv_cq));
}

TEST_P(States, ErrorFromInitFlushesReceives)
{
	a.advance(IBV_QPS_INIT, b);
	a.post_receives(1);
	a.move_to(IBV_QPS_ERR);
	expect_completion(a.wait_receive(), 0, IBV_WC_WR_FLUSH_ERR);
}

TEST_P(States, ResetDiscardsWorkSilentlyAndTheQpServesANewPeer)
{
	Endpoint next(h1, type);

	a.advance(IBV_QPS_RTS, b);
	a.post_receives(a.granted.max_recv_wr);
	must(a.try_post(std::vector<Write>(a.granted.max_send_wr, small_write())));
	a.move_to(IBV_QPS_RESET);

	connect(a, next, { .psn = 5000 });
	expect_transfer(a, next);
	must(a.try_receive(99));
	EXPECT_EQ(next.run({ .imm = 0 }), IBV_WC_SUCCESS);
	expect_completion(a.wait_receive(), 99);
	EXPECT_TRUE(target.is_blank());
}

TEST_P(States, APairThatFailedWorksAfterReset)
{
	connect(a, b);
	EXPECT_EQ(a.run({ .from = { source.sge(0, 1) } }), IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
	a.move_to(IBV_QPS_RESET);
	b.move_to(IBV_QPS_RESET);
	connect(a, b, { .psn = 5000 });
	expect_transfer(a, b);
	expect_transfer(b, a);
}

TEST_P(States, AQpIsDestroyedWhileItResends)
{
	const Growth resent(h0, "tx_resent");
	const uint32_t number = a.qp->qp_num;

	a.advance(IBV_QPS_RTS, b, { .timeout = 0 });
	a.post({ .from = { source.whole() }, .to = target.at() });
	resent.wait();
	EXPECT_EQ(ibv_destroy_qp(a.qp.release()), 0);
	EXPECT_FALSE(poll_one(a.own_send_cq.get()));
	EXPECT_NE(Endpoint(h0, type).qp->qp_num, number);
}

TEST_P(States, AProcessIsKilledWhileItResends)
{
	const Growth resent(h0, "tx_resent");
	Child child([&] {
		const Host host = Host::open(0);
		const Buffer buffer(host, buffer_size);
		Endpoint sender(host, type);

		sender.advance(IBV_QPS_RTS, b, { .timeout = 0 });
		sender.post({ .from = { buffer.whole() }, .to = target.at() });
		pause();
	});

	resent.wait();
	EXPECT_TRUE(WIFSIGNALED(child.kill()));
	connect(a, b);
	expect_transfer(a, b);
}

TEST_P(States, MrcAttributesAreCheckedForRangeAndTime)
{
	const auto refuse = [&](uint64_t mask, const std::function<void(mrcdv_qp_attr &)> &set) {
		mrcdv_qp_attr attr;

		// What the mask does not name must not be looked at.
		memset(&attr, 0xff, sizeof(attr));
		attr.comp_mask = mask;
		set(attr);
		return mrcdv_modify_qp(a.qp.get(), nullptr, 0, &attr);
	};

	a.advance(IBV_QPS_INIT, b);
	EXPECT_EQ(refuse(MRCDV_QP_MPR_DEST, [](auto &attr) { attr.mpr_dest = 32; }), 0);
	EXPECT_EQ(refuse(MRCDV_QP_MPR_DEST, [](auto &attr) { attr.mpr_dest = 0; }), EINVAL);
	EXPECT_EQ(refuse(MRCDV_QP_MPR, [](auto &attr) { attr.mpr = 0; }), EINVAL);
	EXPECT_EQ(refuse(MRCDV_QP_MAX_WIMM_DEST, [](auto &attr) { attr.max_wimm_dest = 1024; }), 0);
	EXPECT_EQ(refuse(MRCDV_QP_MAX_WIMM, [](auto &attr) { attr.max_wimm = 1025; }), EINVAL);
	EXPECT_EQ(refuse(MRCDV_QP_TIMEOUT, [](auto &attr) { attr.timeout = 25; }), EINVAL);
	EXPECT_EQ(refuse(MRCDV_QP_RETRY, [](auto &attr) { attr.retry_linear = 7; }), EINVAL);
	EXPECT_EQ(refuse(MRCDV_QP_CAPS, [](auto &attr) { attr.caps = 1 << 20; }), EOPNOTSUPP);
	EXPECT_EQ(refuse(1ULL << 40, [](auto &) {}), EOPNOTSUPP);
	EXPECT_EQ(mrcdv_modify_qp(a.qp.get(), nullptr, IBV_QP_STATE, nullptr), EINVAL);

	connect(a, b);
	EXPECT_EQ(refuse(MRCDV_QP_MPR, [](auto &attr) { attr.mpr = 4; }), EINVAL);
	expect_transfer(a, b);
	expect_transfer(b, a);
}

TEST_P(States, AnMprAbove32IsClamped)
{
	Path path;

	path.mrc.comp_mask = MRCDV_QP_MPR | MRCDV_QP_MPR_DEST;
	path.mrc.mpr = 255;
	path.mrc.mpr_dest = 33;
	connect(a, b, path);
	expect_transfer(a, b);
}

TEST_P(States, DynamicMprCarriesData)
{
	Path path;

	path.mrc.comp_mask = MRCDV_QP_CAPS;
	path.mrc.caps = MRCDV_QP_CAP_DYNAMIC_MPR;
	connect(a, b, path);
	expect_transfer(a, b);
}

} // namespace
