// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What becomes of a WriteIMM that finds no receive.
#include <chrono>

#include "fixture.h"

namespace {

using NoReceive = TwoHosts;

void expect_fatal(Endpoint &a, Endpoint &b)
{
	connect(a, b);
	EXPECT_EQ(a.run({ .imm = 0 }), IBV_WC_REM_OP_ERR);
	expect_qp_event(b, IBV_EVENT_QP_FATAL);
}

TEST_F(NoReceive, IsFatalOnAnMrcQpWhoeverSends)
{
	for (const ibv_qp_type type : { IBV_QPT_MRC, IBV_QPT_RC }) {
		Endpoint a(h0, type), b(h1, IBV_QPT_MRC);

		expect_fatal(a, b);
	}
}

TEST_F(NoReceive, IsWaitedOutOnAnRcQpAndHoldsBackLaterWrites)
{
	Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC);
	Buffer source(h0, 8), target(h1, 8);
	const Growth retries(h0, "resend_rnr");

	connect(a, b);
	a.post({ .id = 1, .imm = 42 });
	a.post({ .id = 2, .from = { source.fill().whole() }, .to = target.at() });
	// More than any count that a QP can be given.
	retries.wait(10);
	EXPECT_FALSE(poll_one(a.qp->send_cq));
	EXPECT_TRUE(target.is_blank());

	b.post_receives(2);
	EXPECT_EQ(b.wait_receive().imm_data, 42U);
	expect_completion(a.wait_send(), 1);
	expect_completion(a.wait_send(), 2);
	EXPECT_TRUE(target.holds_only(source.bytes()));
	EXPECT_FALSE(poll_one(b.qp->recv_cq));
}

TEST_F(NoReceive, UsesUpTheRnrRetriesOfAnRcQp)
{
	for (const uint8_t count : { 0, 3 }) {
		Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC);

		connect(a, b, { .rnr_retry = count });
		EXPECT_EQ(a.run({ .imm = 0 }), IBV_WC_RNR_RETRY_EXC_ERR);
		EXPECT_EQ(b.state(), IBV_QPS_RTS);
	}
}

TEST_F(NoReceive, KeepsTheSecondMessageOutOfAMailboxThatIsBeingRead)
{
	Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC);
	Buffer first(h0, 64), second(h0, 64), mailbox(h1, 64);
	const Growth starved(h1, "rx_no_receive");

	connect(a, b);
	b.post_receives(1);
	a.post({ .from = { first.fill().whole() }, .to = mailbox.at(), .imm = 1 });
	a.post({ .from = { second.fill().whole() }, .to = mailbox.at(), .imm = 2 });
	EXPECT_EQ(b.wait_receive().imm_data, 1U);
	starved.wait(2);
	EXPECT_TRUE(mailbox.holds_only(first.bytes()));

	b.post_receives(1);
	EXPECT_EQ(b.wait_receive().imm_data, 2U);
	EXPECT_TRUE(mailbox.holds_only(second.bytes()));
}

TEST_F(NoReceive, ThatTheSenderGaveUpOnIsNotDeliveredLater)
{
	Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC), c(h0, IBV_QPT_RC), d(h1, IBV_QPT_RC);
	Buffer source(h0, 8), target(h1, 8);

	connect(a, b, { .rnr_retry = 0 });
	connect(c, d);
	EXPECT_EQ(a.run({ .from = { source.fill().whole() }, .to = target.at(), .imm = 0 }),
		  IBV_WC_RNR_RETRY_EXC_ERR);
	// Other traffic drains the paths of the first QP's probes, and then lets time pass.
	expect_transfer(c, d);
	b.post_receives(1);
	expect_transfer(c, d);
	EXPECT_FALSE(poll_one(b.qp->recv_cq));
	EXPECT_TRUE(target.is_blank());
}

// Lower bounds hold on any machine. The sender's own timer stays at 0.64 ms.
TEST_F(NoReceive, IsRetriedAfterTheReceiversTimer)
{
	for (const bool in_rts : { false, true }) {
		Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC);

		a.advance(IBV_QPS_RTS, b, { .rnr_retry = 2 });
		b.advance(in_rts ? IBV_QPS_RTS : IBV_QPS_INIT, a);

		Step step = in_rts ? Step{} : b.step_to(IBV_QPS_RTR, a);

		step.attr.min_rnr_timer = 28; // 163.84 ms
		step.mask |= IBV_QP_MIN_RNR_TIMER;
		must(b.apply(step));

		const auto start = std::chrono::steady_clock::now();

		EXPECT_EQ(a.run({ .imm = 0 }), IBV_WC_RNR_RETRY_EXC_ERR);
		EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(327));
	}
}

// The one difference between the types that shows on a clean link.
TEST_F(NoReceive, ShowsWhatTheEnvironmentMadeOfAnRcQp)
{
	setenv("MRC_QP_TYPE", "mrc", 1);
	Endpoint a(h0, IBV_QPT_RC), converted(h1, IBV_QPT_RC);
	setenv("MRC_QP_TYPE", "rc", 1);
	Endpoint c(h0, IBV_QPT_RC), kept(h1, IBV_QPT_RC);
	unsetenv("MRC_QP_TYPE");

	EXPECT_EQ(converted.qp->qp_type, IBV_QPT_RC);
	expect_fatal(a, converted);
	connect(c, kept, { .rnr_retry = 0 });
	EXPECT_EQ(c.run({ .imm = 0 }), IBV_WC_RNR_RETRY_EXC_ERR);
}

} // namespace
