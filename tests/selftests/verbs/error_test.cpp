// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each transport error that verbs can provoke: who hears of it, and how.
#include <chrono>

#include "fixture.h"

namespace {

class Errors : public QpPair {
protected:
	// @write follows one that has completed, and precedes two that must be flushed.
	void expect_failure(Write write, ibv_wc_status status)
	{
		write.id = 1;
		write.flags = 0;
		EXPECT_EQ(a.run({}), IBV_WC_SUCCESS);
		a.post_receives(1);
		must(a.try_post({ write, { .id = 2, .flags = 0 }, { .id = 3 } }));
		expect_completion(a.wait_send(), 1, status);
		EXPECT_EQ(a.state(), IBV_QPS_ERR);
		expect_completion(a.wait_send(), 2, IBV_WC_WR_FLUSH_ERR);
		expect_completion(a.wait_send(), 3, IBV_WC_WR_FLUSH_ERR);
		expect_completion(a.wait_receive(), 0, IBV_WC_WR_FLUSH_ERR);
		EXPECT_FALSE(poll_one(a.qp->send_cq));
	}

	void expect_access_error(Remote to, const Buffer &buffer)
	{
		connect(a, b);
		b.post_receives(1);
		expect_failure({ .from = { source.sge(0, 8) }, .to = to, .imm = 0 },
			       IBV_WC_REM_ACCESS_ERR);
		expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
		// An RC QP has taken the receive before it looks at the key.
		expect_completion(b.wait_receive(), 0,
				  type == IBV_QPT_RC ? IBV_WC_REM_ACCESS_ERR : IBV_WC_WR_FLUSH_ERR);
		EXPECT_TRUE(buffer.is_blank());
	}

	void expect_local_error(const std::vector<ibv_sge> &from, ibv_wc_status status)
	{
		connect(a, b);
		expect_failure({ .from = from, .to = target.at() }, status);
		EXPECT_EQ(b.state(), IBV_QPS_RTS);
		EXPECT_TRUE(target.is_blank());
	}
};
ON_BOTH_QP_TYPES(Errors);

TEST_P(Errors, ADeregisteredRkey)
{
	target.deregister();
	expect_access_error(target.at(), target);
}

TEST_P(Errors, OneByteBeforeTheTarget)
{
	expect_access_error(target.at(-1), target);
}

TEST_P(Errors, OneBytePastTheTarget)
{
	expect_access_error(target.at(buffer_size - 7), target);
}

TEST_P(Errors, ARangeThatWraps)
{
	const Buffer highest(h1, page, { .iova = -page });

	expect_access_error(highest.at(page - 4), highest);
}

TEST_P(Errors, ATargetWithoutRemoteWrite)
{
	const Buffer local(h1, page, { .access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ });

	expect_access_error(local.at(), local);
}

TEST_P(Errors, ATargetOfAnotherPd)
{
	const auto pd = own(ibv_alloc_pd(h1.context.get()), ibv_dealloc_pd);
	const Buffer foreign(h1, page, { .pd = pd.get() });

	expect_access_error(foreign.at(), foreign);
}

TEST_P(Errors, AQpThatWithdrawsRemoteWrite)
{
	connect(a, b);
	expect_transfer(a, b);
	must(b.apply({ {}, IBV_QP_ACCESS_FLAGS }));
	EXPECT_EQ(a.run(small_write()),
		  type == IBV_QPT_RC ? IBV_WC_REM_INV_REQ_ERR : IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(b, type == IBV_QPT_RC ? IBV_EVENT_QP_REQ_ERR : IBV_EVENT_QP_ACCESS_ERR);
	EXPECT_TRUE(target.is_blank());
}

TEST_P(Errors, ADeregisteredLkey)
{
	source.deregister();
	expect_local_error({ source.sge(0, 8) }, IBV_WC_LOC_PROT_ERR);
}

TEST_P(Errors, OneBytePastTheSecondSource)
{
	expect_local_error({ source.sge(0, 2 * mtu), source.sge(buffer_size - 7, 8) },
			   IBV_WC_LOC_PROT_ERR);
}

TEST_P(Errors, ASourceOfAnotherPd)
{
	const auto pd = own(ibv_alloc_pd(h0.context.get()), ibv_dealloc_pd);
	Buffer foreign(h0, page, { .pd = pd.get() });

	expect_local_error({ foreign.fill().whole() }, IBV_WC_LOC_PROT_ERR);
}

TEST_P(Errors, AMessageOneByteTooLong)
{
	expect_local_error({ source.sge(0, 1U << 31), source.sge(0, 1) }, IBV_WC_LOC_LEN_ERR);
}

TEST_P(Errors, WritesAheadOfABadLkeyStillSucceed)
{
	connect(a, b);
	must(a.try_post({ { .id = 1, .from = { source.whole() }, .to = target.at() },
			  { .id = 2, .from = { { 0, 1, 0 } } } }));
	expect_completion(a.wait_send(), 1);
	expect_completion(a.wait_send(), 2, IBV_WC_LOC_PROT_ERR);
	EXPECT_TRUE(target.holds_only(source.bytes()));
}

TEST_P(Errors, PacketsLongerThanThePeersMtu)
{
	a.advance(IBV_QPS_RTS, b);
	b.advance(IBV_QPS_RTR, a, { .mtu = IBV_MTU_256 });
	expect_failure({ .from = { source.sge(0, mtu) }, .to = target.at() },
		       IBV_WC_REM_INV_REQ_ERR);
	expect_qp_event(b, IBV_EVENT_QP_REQ_ERR);
	EXPECT_TRUE(target.is_blank());
}

TEST_P(Errors, ADeadPeerUsesUpTheVerbsRetries)
{
	const Growth unknown(h1, "drop_unknown_qp");
	const auto start = std::chrono::steady_clock::now();

	a.advance(IBV_QPS_RTS, b, { .timeout = 12, .retry = 3 });
	b.qp.reset();
	must(a.try_post({ { .id = 1, .flags = 0 }, { .id = 2 } }));
	expect_completion(a.wait_send(), 1, IBV_WC_RETRY_EXC_ERR);
	// A lower bound holds on any machine.
	EXPECT_GE(std::chrono::steady_clock::now() - start,
		  4 * std::chrono::nanoseconds(4096 << 12));
	expect_completion(a.wait_send(), 2, IBV_WC_WR_FLUSH_ERR);
	EXPECT_EQ(a.state(), IBV_QPS_ERR);
	unknown.wait(4);
}

TEST_P(Errors, MrcsTimeoutAndRetriesOverrideThoseOfVerbs)
{
	const auto start = std::chrono::steady_clock::now();
	Path path = { .timeout = 0 };

	// Waits of 1, 1, 1, 2 and 4 timeouts.
	path.mrc.comp_mask = MRCDV_QP_TIMEOUT | MRCDV_QP_RETRY;
	path.mrc.timeout = 13;
	path.mrc.retry_linear = path.mrc.retry_exp = 2;
	a.advance(IBV_QPS_RTS, b, path);
	EXPECT_EQ(a.run({}), IBV_WC_RETRY_EXC_ERR);
	EXPECT_GE(std::chrono::steady_clock::now() - start,
		  9 * std::chrono::nanoseconds(1024 << 13));
}

TEST_P(Errors, APeerInErrorIsSilent)
{
	const Growth dropped(h1, "drop_qp_state");

	connect(a, b, { .timeout = 12, .retry = 1 });
	b.move_to(IBV_QPS_ERR);
	EXPECT_EQ(a.run(small_write()), IBV_WC_RETRY_EXC_ERR);
	dropped.wait();
	EXPECT_TRUE(target.is_blank());
}

TEST_P(Errors, AQpThatIsNotThePeerIsIgnored)
{
	const Growth dropped(h1, "drop_source");
	Endpoint stranger(h1, type);
	Buffer own_source(h1, 8);

	connect(a, b);
	stranger.advance(IBV_QPS_RTS, b, { .timeout = 12, .retry = 1 });
	EXPECT_EQ(stranger.run({ .from = { own_source.fill().whole() }, .to = target.at() }),
		  IBV_WC_RETRY_EXC_ERR);
	dropped.wait();
	EXPECT_TRUE(target.is_blank());
	expect_transfer(a, b);
}

using Overruns = TwoHosts;

TEST_F(Overruns, ChangeNothingOnAnRcQp)
{
	Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC);
	Buffer source(h0, 8 * mtu), target(h1, 8 * mtu - 1);

	connect(a, b);
	EXPECT_EQ(a.run({ .from = { source.fill().whole() }, .to = target.at() }),
		  IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
	EXPECT_TRUE(target.is_blank());
}

} // namespace
