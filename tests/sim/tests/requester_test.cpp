// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <utility>

#include "model/clock.h"
#include "requester_steps.h"

namespace sim {
namespace {

TEST(Requester, CutsAndNumbersMessages)
{
	Bench bench;

	bench.post(0);
	bench.post(2 * pmtu + 1, true);
	const Packets writes = bench.send();

	EXPECT_EQ(opcodes(writes), (Numbers{ 0xca, 0xc6, 0xc7, 0xc9 }));
	EXPECT_EQ(indexes(writes), (Numbers{ 0, 1, 2, 3 }));
	EXPECT_EQ(writes[0].data.msn, 1);
	EXPECT_EQ(writes[0].data.rqmsn, 0);
	EXPECT_EQ(writes[2].data.msn, 2);
	EXPECT_EQ(writes[2].data.rqmsn, 1);
	EXPECT_EQ(writes[3].data.va, 0x10000 + 2 * pmtu);
	EXPECT_FALSE(writes[2].ack_request);
	EXPECT_TRUE(writes[3].ack_request);
}

TEST(Requester, CrossesThePsnWrapWithLoss)
{
	Bench bench([](QpConfig &config) { config.first_psn = MRC_PSN_MASK - 1; });

	bench.post(4 * pmtu);
	const Packets writes = bench.send();

	EXPECT_EQ(writes[2].psn, 0);
	bench.answer(bench.deliver({ writes[3], writes[0] }));
	bench.expire();
	bench.exchange();
	EXPECT_EQ(bench.placed, (Numbers{ 3, 0, 1, 2 }));
	EXPECT_EQ(bench.completions(), success);
}

TEST(Requester, ASackCompletesNothingAndALostAckCostsOnlyAProbe)
{
	Bench bench;

	bench.post(8);
	bench.answer({ only(bench.deliver(bench.send()), sack) });
	EXPECT_EQ(bench.completions(), Statuses{});
	EXPECT_EQ(indexes(bench.expire()), Numbers{});
	bench.exchange();
	EXPECT_EQ(bench.completions(), success);
	EXPECT_EQ(mrc_req_deadline(bench.sender.req), MRC_NEVER);
}

TEST(Requester, ForgetsTheProbesBackoffAtTheFirstSampleOfTheRtt)
{
	Bench bench(slow);

	bench.post(8);
	bench.send();
	while (bench.probes.size() < 20)
		bench.expire();
	bench.answer(bench.deliver({ bench.probes.back() }));
	EXPECT_EQ(indexes(bench.send()), Numbers{ 0 });
	EXPECT_LT(mrc_req_deadline(bench.sender.req) - bench.now, 10 * trip);
}

TEST(Requester, ResendsForAnAckIfProbesDrawNone)
{
	Bench bench;
	Packets resent;

	bench.post(8);
	bench.answer({ only(bench.deliver(bench.send()), sack) });
	while (resent.empty())
		resent = bench.expire();
	bench.answer(bench.deliver(resent));
	EXPECT_EQ(bench.completions(), success);
	EXPECT_EQ(bench.sender.events[MRC_EVENT_RESEND_FOR_ACK], 1);
	EXPECT_EQ(bench.sender.info().bad_evs, 0);
}

TEST(Requester, AStalledPeerCausesProbesAndNoResend)
{
	Bench bench;

	warm_up(bench);
	bench.post(8 * pmtu);
	const Packets writes = bench.send();
	const u32 cwnd = bench.sender.info().cwnd;

	for (const Time end = bench.now + 40 * ms; bench.now < end;)
		EXPECT_EQ(indexes(bench.expire()), Numbers{});
	EXPECT_LT(bench.probes.size(), 40);
	bench.answer(bench.deliver(writes));
	bench.exchange();
	EXPECT_EQ(bench.completions(), success);
	EXPECT_GE(bench.sender.info().cwnd, cwnd);
}

TEST(Requester, ResendsOnceOnASackAndThenOnlyOnATimer)
{
	Bench bench;

	warm_up(bench);
	bench.post(pmtu);
	const mrc_packet lost = bench.send()[0];
	Packets resent;

	while (resent.size() < 2) {
		bench.post(pmtu);
		for (const mrc_packet &write : bench.send())
			if (write.retransmit)
				resent.push_back(write);
			else
				bench.answer(bench.deliver({ write }));
	}
	EXPECT_EQ(indexes(resent), (Numbers{ 1, 1 }));
	EXPECT_NE(resent[0].path.entropy, lost.path.entropy);
	EXPECT_EQ(resent[0].path.traffic_class, MRC_CLASS_RETRANSMIT);
	EXPECT_EQ(bench.sender.events[MRC_EVENT_RESEND_FAST], 1);
	EXPECT_EQ(bench.sender.events[MRC_EVENT_RESEND_EARLY_TIMEOUT], 1);
}

// Where many paths are dead, one that has just carried a probe must not be forgotten.
TEST(Requester, ASecondResendTakesTheEvOfTheProbeThatWasAnswered)
{
	Bench bench;
	const auto answer_second_probe = [&] {
		bench.expire();
		bench.expire();

		const mrc_packet probe = bench.probes.back();

		bench.answer(bench.deliver({ probe }));
		return probe.path.entropy;
	};

	warm_up(bench);
	bench.post(pmtu);
	bench.send();
	answer_second_probe();
	ASSERT_EQ(indexes(bench.send()), Numbers{ 1 });

	const u32 entropy = answer_second_probe();

	EXPECT_EQ(only(bench.send(), MRC_OP_WRITE_ONLY).path.entropy, entropy);
}

// Some peers send the ACK first, and new packets then take the place of the one that the SACK echoes.
TEST(Requester, MatchesASackWhoseAckHasRefilledThePeersWindow)
{
	Bench bench([](QpConfig &config) {
		config.mpr = 1;
		config.max_messages = 256;
	});
	const mrc_cc_profile unlimited{ MRC_CC_NONE, {} };

	mrc_req_set_cc(bench.sender.req, &unlimited);
	bench.post(8, false, 256);
	const Packets writes = bench.send();
	const Packets replies = bench.deliver({ writes.begin(), writes.begin() + 8 });

	ASSERT_EQ(writes.size(), MRC_MPR_UNIT);
	ASSERT_EQ(opcodes(replies), (Numbers{ sack, ack }));
	bench.answer({ replies[1] });
	EXPECT_EQ(bench.send().size(), 8);
	mrc_req_receive(bench.sender.req, bench.now, &replies[0]);
	EXPECT_EQ(bench.sender.info().smoothed_rtt, 2 * trip);
}

TEST(Errors, BadResponse)
{
	Bench remote;

	remote.post(8);
	mrc_packet reply = only(remote.deliver(remote.send()), ack);

	reply.psn++;
	remote.answer({ reply });
	EXPECT_EQ(remote.completions(), Statuses{});
	reply.psn--;
	reply.ack.syndrome = 0x60;
	remote.answer({ reply });
	EXPECT_EQ(remote.completions(), Statuses{ MRC_STATUS_BAD_RESPONSE });
}

TEST(Errors, AnUnreadableMessageFailsAfterThoseBeforeItHaveSucceeded)
{
	Bench bench;

	bench.post(8, false, 3);
	bench.send();
	mrc_req_source_lost(bench.sender.req, 1);
	while (mrc_req_status(bench.sender.req) == MRC_STATUS_OK) {
		bench.answer(bench.deliver(bench.expire()));
		bench.exchange();
	}
	EXPECT_EQ(bench.placed, Numbers{ 0 });
	EXPECT_EQ(bench.completions(),
		  (Statuses{ MRC_STATUS_OK, MRC_STATUS_LOCAL_ERROR, MRC_STATUS_FLUSHED }));
}

// One packet has been acknowledged, and the next is in flight.
TEST(Replies, EndTheQpOnlyIfTheyNameAPacketInFlight)
{
	for (const s32 index : { -0x7fffff, -4096, -1, 0, 1, 2, 4096, 0x7fffff }) {
		for (const u8 opcode : { ack, nack }) {
			Bench bench;
			mrc_packet reply{};

			warm_up(bench);
			bench.post(8);
			bench.send();
			mrc_packet_start(&reply, opcode, 0, first_psn + index);
			if (opcode == ack) {
				reply.ack.syndrome = MRC_SYNDROME_REMOTE_OPERATION;
			} else {
				reply.nack.psn = reply.psn;
				reply.nack.reason = MRC_NACK_UNEXP_EVENT;
			}
			bench.answer({ reply });
			EXPECT_EQ(mrc_req_status(bench.sender.req) != MRC_STATUS_OK, index == 1)
				<< "opcode " << +opcode << ", packet " << index;
		}
	}
}

TEST(Replies, ASackThatNamesAPacketNeverSentCountsForNothing)
{
	void (*const lies[])(mrc_sack &) = {
		[](mrc_sack &report) { report.bitmap |= 1 << 3; },
		[](mrc_sack &report) { report.ack_offset = 3; },
		[](mrc_sack &report) {
			report.cack_psn -= 100;
			report.ack_offset += 100;
		},
	};

	for (const auto lie : lies) {
		Bench bench;

		bench.post(pmtu, false, 2);
		mrc_packet reply = only(bench.deliver({ bench.send()[1] }), sack);
		const u32 inflight = bench.sender.info().inflight;

		lie(reply.sack);
		bench.answer({ reply });
		EXPECT_EQ(bench.sender.info().inflight, inflight);
		EXPECT_EQ(bench.sender.events[MRC_EVENT_DROP_INVALID_REPLY] +
				  bench.sender.events[MRC_EVENT_DROP_STALE_REPLY],
			  1);
	}
}

// Its CC_STATE would otherwise read as the greatest penalty, and as a count of everything.
TEST(Replies, ASackOfAnotherAlgorithmStillRepairsLossAndOpensTheWindow)
{
	Bench bench;
	const u32 first_cwnd = bench.sender.info().cwnd;

	bench.post(300 * pmtu);
	for (Packets requests = bench.send(); bench.completions().empty();) {
		std::erase_if(requests, [](const mrc_packet &write) {
			return write.psn == first_psn + 200 && !write.retransmit;
		});
		requests.insert(requests.end(), bench.probes.begin(), bench.probes.end());
		bench.probes.clear();

		Packets replies = bench.deliver(requests);

		for (mrc_packet &reply : replies) {
			Frame frame(reply);

			frame.headers[MRC_BTH_LEN + 16] |= 0x70;
			std::fill(frame.headers.end() - 8, frame.headers.end(), 0x7f);
			reply = frame.decode();
		}
		bench.answer(replies);
		requests = bench.send();
		if (requests.empty() && mrc_req_deadline(bench.sender.req) != MRC_NEVER)
			requests = bench.expire();
	}
	EXPECT_EQ(bench.placed.size(), 300);
	EXPECT_EQ(bench.sender.events[MRC_EVENT_RESEND_FAST], 1);
	EXPECT_GT(bench.sender.info().cwnd, first_cwnd);
}

TEST(Requester, AFencedMessageWaitsForTheAckOfAllBeforeIt)
{
	Bench bench;

	bench.post(8);
	bench.post(8, false, 1, true);
	bench.post(8);
	const Packets writes = bench.send();
	const Packets replies = bench.deliver(writes);

	EXPECT_EQ(indexes(writes), Numbers{ 0 });
	bench.answer({ only(replies, sack) });
	EXPECT_EQ(indexes(bench.send()), Numbers{});
	bench.answer({ only(replies, ack) });
	EXPECT_EQ(indexes(bench.send()), (Numbers{ 1, 2 }));
}

TEST(Requester, OnlyAnAckMakesRoomForAWriteImm)
{
	Bench bench([](QpConfig &config) { config.max_wimm = 2; });

	bench.post(8, true, 3);
	const Packets writes = bench.send();
	const Packets replies = bench.deliver(writes);

	EXPECT_EQ(indexes(writes), (Numbers{ 0, 1 }));
	bench.answer({ only(replies, sack) });
	EXPECT_TRUE(mrc_req_blocked(bench.sender.req));
	EXPECT_EQ(indexes(bench.send()), Numbers{});
	bench.answer({ only(replies, ack) });
	EXPECT_EQ(indexes(bench.send()), Numbers{ 2 });
}

TEST(Requester, AdoptsADynamicMprFromSacksThatAdvance)
{
	Bench bench([](QpConfig &config) {
		config.dynamic_mpr = true;
		config.max_messages = 256;
	});

	bench.post(0);
	mrc_rsp_set_pressure(bench.receiver.rsp, 127);
	Packets replies = bench.deliver(bench.send());

	replies[0].sack.cwnd_penalty = 0;
	bench.answer(replies);
	replies[0].sack.mpr = 8;
	bench.answer(replies);
	bench.post(0, false, 200);
	EXPECT_EQ(bench.send().size(), 128);
}

TEST(Requester, TakesServiceTimeOutOfTheRtt)
{
	for (const auto adjust :
	     { +[](QpConfig &) {}, +[](QpConfig &c) { c.timestamps = true; } }) {
		Bench bench(adjust);

		bench.post(pmtu);
		const mrc_packet write = bench.send()[0];

		EXPECT_EQ(write.timestamp.present, bench.config.timestamps);
		mrc_rsp_receive(bench.receiver.rsp, bench.now + trip, &write, new u32, true);
		bench.now += trip + 1000 * 128;
		bench.answer(bench.serve());
		EXPECT_EQ(bench.sender.info().base_rtt, 2 * trip);
	}
}

TEST(Requester, SurvivesRepliesWithAnyBitsFlipped)
{
	Random random(1);
	u64 invalid = 0;

	for (int run = 0; run < 300; run++) {
		Bench bench([](QpConfig &config) { config.dynamic_mpr = true; });

		bench.post(50 * pmtu, true, 10);
		for (int round = 0; round < 30; round++) {
			mrc_req_expire(bench.sender.req, bench.now);
			Packets replies = bench.deliver(bench.send());

			for (mrc_packet &reply : replies) {
				Frame frame(reply);

				frame.headers[random.between(8, MRC_MAX_HEADERS - 1)] ^=
					random.next();
				reply = frame.decode();
			}
			bench.answer(replies);
		}
		EXPECT_LE(bench.completions().size(), 10);
		invalid += bench.sender.events[MRC_EVENT_DROP_INVALID_REPLY];
	}
	EXPECT_GT(invalid, 0);
}

// The kernel rounds each allocation up to a power of two.
TEST(Requester, FitsIn32KiBAndItsResponderIn16)
{
	QpConfig config;
	Events events;

	config.ordered = true;
	config.max_messages = 64;
	const mrc_req_config req = config.requester(config.connection(events, 1, 2));
	mrc_rsp_config rsp = config.responder(req.channel.conn);

	rsp.max_wimm = MRC_DEFAULT_WIMM_DEST;
	EXPECT_LE(mrc_req_size(&req), 32 << 10);
	EXPECT_LE(mrc_rsp_size(&rsp), 16 << 10);
}

} // namespace
} // namespace sim
