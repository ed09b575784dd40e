// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// When a requester tries again and when it gives up: after silence, NACKs and RNR.
#include <utility>

#include "model/clock.h"
#include "requester_steps.h"

namespace sim {
namespace {

TEST(Retries, AreLinearAndThenExponential)
{
	Bench bench(two_and_two);

	bench.post(8, false, 1);
	bench.send();
	EXPECT_EQ(wait_for_failure(bench),
		  (std::vector{ timeout, 2 * timeout, 3 * timeout, 5 * timeout }));
	EXPECT_EQ(bench.now, second + 9 * timeout);
	EXPECT_EQ(bench.completions(), Statuses{ MRC_STATUS_RETRY_EXCEEDED });
}

// From the first packet until a requester with this MRC timeout gives a silent peer up.
Time silence_allowed(void (*adjust)(QpConfig &), bool unresolved = false)
{
	Bench bench(adjust);

	bench.post(8);
	bench.send();
	if (unresolved)
		mrc_req_await_neighbour(bench.sender.req);
	wait_for_failure(bench);
	return bench.now - second;
}

TEST(Retries, OutlastALostArpRequestWithinFourTimesTheirSchedule)
{
	const auto brief = [](QpConfig &config) { config.timeout = 10; };

	EXPECT_EQ(silence_allowed(nullptr), 1500 * ms);
	EXPECT_EQ(silence_allowed(brief), 4 * 8 * (1024 << 10));
	EXPECT_EQ(silence_allowed(brief, true), 3500 * ms);
	EXPECT_EQ(silence_allowed(slow), 8 * timeout);
}

TEST(Retries, CanGoOnForEverAtTheLongestWait)
{
	Bench bench([](QpConfig &config) { config.retry_exp = MRC_RETRY_FOREVER; });

	bench.post(8);
	bench.send();
	const std::vector<Time> resends = wait_for_failure(bench);

	EXPECT_EQ(resends.at(39) - resends[38], 1024ULL << 24);
}

TEST(Retries, RunOutOnTimeWithNoPlane)
{
	Bench bench([](QpConfig &config) {
		slow(config);
		config.planes = 0;
	});

	bench.post(8, false, 2);
	bench.send();
	EXPECT_TRUE(wait_for_failure(bench).empty());
	EXPECT_EQ(bench.now, second + 8 * timeout);
	EXPECT_EQ(bench.completions(), (Statuses{ MRC_STATUS_RETRY_EXCEEDED, MRC_STATUS_FLUSHED }));
}

TEST(Retries, RunOutWhenOnlyProbesGetThrough)
{
	Bench bench(slow);

	bench.post(pmtu);
	while (bench.now < second + 9 * timeout &&
	       mrc_req_status(bench.sender.req) == MRC_STATUS_OK) {
		bench.send();
		bench.expire();
		bench.answer(bench.deliver(std::exchange(bench.probes, {})));
	}
	EXPECT_EQ(bench.completions(), Statuses{ MRC_STATUS_RETRY_EXCEEDED });
}

TEST(Nacks, SixReasonsBringAResendOnAnotherEv)
{
	for (const auto reason :
	     { MRC_NACK_TRIMMED, MRC_NACK_TRIMMED_LASTHOP, MRC_NACK_NO_BITMAP,
	       MRC_NACK_NO_PKT_BUFFER, MRC_NACK_NO_RESOURCE, MRC_NACK_PSN_OOR_WINDOW }) {
		Bench bench;

		bench.post(pmtu);
		const mrc_packet write = bench.send()[0];
		const Packets refusal = refuse(bench, write, reason);

		bench.answer(refusal);
		const mrc_packet resent = only(bench.send(), write.opcode);

		EXPECT_TRUE(resent.retransmit);
		EXPECT_NE(resent.path.entropy, write.path.entropy);
		EXPECT_EQ(bench.sender.events[MRC_EVENT_EV_SKIP_TRIM], reason == MRC_NACK_TRIMMED);

		// A late copy of the NACK is not about the resend.
		bench.answer(refusal);
		EXPECT_EQ(indexes(bench.send()), Numbers{});
		bench.answer(bench.deliver({ resent }));
		EXPECT_EQ(bench.completions(), success);
	}
}

TEST(Nacks, UseUpRetriesNoFasterThanSilence)
{
	for (const auto reason : { MRC_NACK_TRIMMED_LASTHOP, MRC_NACK_NO_PKT_BUFFER }) {
		Bench bench(two_and_two);

		bench.post(pmtu);
		while (bench.now < second + 10 * timeout &&
		       mrc_req_status(bench.sender.req) == MRC_STATUS_OK) {
			Packets writes = bench.send();

			while (writes.empty())
				writes = bench.expire();
			bench.answer(refuse(bench, writes[0], reason));
		}
		EXPECT_GE(bench.now, second + 9 * timeout);
		EXPECT_EQ(bench.completions(), Statuses{ MRC_STATUS_RETRY_EXCEEDED });
	}
}

TEST(Nacks, AReservedReasonIsIgnoredAndAnUnexpectedEventIsFatal)
{
	Bench bench;

	bench.post(8);
	const mrc_packet write = bench.send()[0];

	bench.answer(refuse(bench, write, static_cast<mrc_nack_reason>(0x03)));
	EXPECT_EQ(indexes(bench.send()), Numbers{});
	EXPECT_EQ(bench.sender.events[MRC_EVENT_DROP_INVALID_REPLY], 1);
	bench.answer(refuse(bench, write, MRC_NACK_UNEXP_EVENT));
	EXPECT_EQ(bench.completions(), Statuses{ MRC_STATUS_REMOTE_OPERATION });
}

void impatient_rc(QpConfig &config)
{
	config.ordered = true;
	config.retry_linear = 1;
	config.rnr_timer = 26; // 81.92 ms
}

TEST(Rnr, WaitsForEverWhicheverRepliesAreLost)
{
	for (const auto adjust : { impatient_rc, +[](QpConfig &c) { c.retry_linear = 1; } }) {
		Bench bench(adjust, true);
		Random random(1);

		bench.deliver_result = MRC_TASK_NO_RECEIVE;
		bench.post(8, true, 2);
		for (Packets requests = bench.send(); bench.now < 20 * second;
		     requests = bench.expire()) {
			requests.insert(requests.end(), bench.probes.begin(), bench.probes.end());
			bench.probes.clear();

			Packets replies = bench.deliver(requests);

			std::erase_if(replies,
				      [&](const mrc_packet &) { return random.chance(0.3); });
			bench.answer(replies);
			ASSERT_EQ(bench.completions(), Statuses{});
		}
		bench.deliver_result = MRC_TASK_DONE;
		while (mrc_req_deadline(bench.sender.req) != MRC_NEVER) {
			bench.answer(bench.deliver(bench.expire()));
			bench.exchange();
		}
		EXPECT_EQ(bench.completions(), Statuses(2, MRC_STATUS_OK));
		EXPECT_EQ(bench.immediates, (Numbers{ 0, 1 }));
	}
}

TEST(Rnr, WithNoLimitThePauseDoublesUntilAReceiveComes)
{
	Bench bench([](QpConfig &config) {
		config.ordered = true;
		config.rnr_timer = 1; // 10 us
	});

	for (int message = 0; message < 2; message++) {
		bench.deliver_result = MRC_TASK_NO_RECEIVE;
		bench.post(8, true);
		bench.answer(bench.deliver(bench.send()));
		for (Time pause = 10 * us; pause < second; pause *= 2) {
			ASSERT_EQ(mrc_req_deadline(bench.sender.req) - bench.now,
				  std::min(pause, 4 * ms));
			bench.answer(bench.deliver(bench.expire()));
		}
		bench.deliver_result = MRC_TASK_DONE;
		bench.answer(bench.deliver(bench.expire()));
		EXPECT_EQ(bench.completions(), success);
	}
}

// Or each NACK that the network doubles would keep one more copy going round.
TEST(Rnr, NacksOfEarlierCopiesDrawNoMore)
{
	Bench bench([](QpConfig &config) {
		config.ordered = true;
		config.rnr_retry = 6;
		config.rnr_timer = 1; // 10 us, half the RTT
	});

	bench.deliver_result = MRC_TASK_NO_RECEIVE;
	bench.post(8, true);
	bench.answer(bench.deliver(bench.send()));
	for (int retry = 0; retry < 5; retry++) {
		const Packets nacks = bench.deliver(bench.expire());

		bench.answer(nacks);
		const Time deadline = mrc_req_deadline(bench.sender.req);

		ASSERT_EQ(deadline - bench.now, 2 * trip);
		bench.answer(nacks);
		ASSERT_EQ(mrc_req_deadline(bench.sender.req), deadline);
	}
	EXPECT_EQ(bench.completions(), Statuses{});
}

TEST(Rnr, IsChargedToItsOwnCount)
{
	Bench bench([](QpConfig &config) {
		impatient_rc(config);
		config.rnr_retry = 3;
	});

	bench.deliver_result = MRC_TASK_NO_RECEIVE;
	bench.post(8);
	bench.post(8, true);
	const Packets replies = bench.deliver(bench.send());

	EXPECT_EQ(only(replies, nack).nack.reason, MRC_NACK_NO_RESOURCE);
	EXPECT_EQ(only(replies, sack).sack.cack_psn, first_psn);
	bench.answer(replies);
	for (int retry = 0; retry < 3; retry++)
		bench.answer(bench.deliver(bench.expire()));
	EXPECT_EQ(bench.completions(), (Statuses{ MRC_STATUS_OK, MRC_STATUS_RNR_EXCEEDED }));
	EXPECT_EQ((bench.now - second) / ms, 245);
}

TEST(Rnr, ThePauseIsTheReceiversTimerAsItIsNow)
{
	Bench bench(impatient_rc);
	const auto pause_after = [&](const Packets &replies) {
		bench.answer(replies);
		return mrc_req_deadline(bench.sender.req) - bench.now;
	};

	bench.deliver_result = MRC_TASK_NO_RECEIVE;
	bench.post(8, true);
	mrc_rsp_set_rnr_timer(bench.receiver.rsp, 31);
	EXPECT_EQ(pause_after(bench.deliver(bench.send())), 491520 * us);
	mrc_rsp_set_rnr_timer(bench.receiver.rsp, 0);
	EXPECT_EQ(pause_after(bench.deliver(bench.expire())), 655360 * us);

	// The requester's own timer serves for a peer that names none.
	Packets untimed = bench.deliver(bench.expire());

	untimed.back().nack.vendor_info = 0;
	EXPECT_EQ(pause_after(untimed), 81920 * us);
}

void no_rnr_retry(QpConfig &config)
{
	config.ordered = true;
	config.rnr_retry = 0;
}

TEST(Rnr, APassingShortageIsNoLackOfAReceive)
{
	Bench bench(no_rnr_retry);

	bench.post(8, true);
	bench.answer(refuse(bench, bench.send()[0], MRC_NACK_NO_RESOURCE));
	bench.exchange();
	EXPECT_EQ(bench.completions(), success);
}

TEST(Rnr, IsNotBlamedOnAMessageWhoseAckWasLost)
{
	Bench bench(no_rnr_retry);

	bench.deliver_result = MRC_TASK_NO_RECEIVE;
	bench.post(8);
	bench.post(8, true);
	const Packets replies = bench.deliver(bench.send());

	bench.answer({ only(replies, sack), only(replies, nack) });
	bench.expire();
	bench.exchange();
	EXPECT_EQ(bench.completions(), (Statuses{ MRC_STATUS_OK, MRC_STATUS_RNR_EXCEEDED }));
}

// The sanitizers judge this one: a peer may break the connection, and nothing else.
} // namespace
} // namespace sim
