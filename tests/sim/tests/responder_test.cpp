// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "bench.h"

namespace sim {
namespace {

constexpr u8 ack = MRC_OP_ACK, sack = MRC_OP_SACK, nack = MRC_OP_NACK;

void ordered(QpConfig &config)
{
	config.ordered = true;
}

// A WRITE Only that asks for nothing, with any PSN.
mrc_packet write_at(u32 index, bool has_imm = false)
{
	mrc_packet packet{};

	packet.path.plane = 1;
	packet.path.entropy = 0xc000 + index % 256;
	packet.opcode = has_imm ? MRC_OP_WRITE_ONLY_IMM : MRC_OP_WRITE_ONLY;
	packet.psn = (first_psn + index) & MRC_PSN_MASK;
	packet.data.imm = index;
	mrc_wire_set_length(&packet);
	return packet;
}

mrc_packet asking(mrc_packet packet)
{
	packet.ack_request = true;
	return packet;
}

TEST(Responder, PlacesOnArrivalAndDeliversImmediatesInOrder)
{
	Bench bench;

	bench.deliver({ write_at(2, true), write_at(1, true) });
	EXPECT_EQ(bench.placed, (Numbers{ 2, 1 }));
	EXPECT_EQ(bench.immediates, Numbers{});
	bench.deliver({ write_at(0) });
	EXPECT_EQ(bench.immediates, (Numbers{ 1, 2 }));
}

TEST(Responder, RcPlacesInOrderAndSacksWhatItHolds)
{
	Bench bench(ordered);
	const mrc_sack report =
		only(bench.deliver({ write_at(1), asking(write_at(2)) }), sack).sack;

	EXPECT_EQ(bench.placed, Numbers{});
	EXPECT_EQ(report.cack_psn, first_psn - 1);
	EXPECT_EQ(report.bitmap, 0b1101);
	EXPECT_EQ(report.ooo_count, 2);

	// The packet that asked is answered again once the hole has closed.
	EXPECT_EQ(only(bench.deliver({ write_at(0) }), ack).ack.msn, 3);
	EXPECT_EQ(bench.placed, (Numbers{ 0, 1, 2 }));
}

TEST(Responder, OverTheHoldBudgetOnlyTheExpectedPacketIsTaken)
{
	Bench bench(ordered);

	bench.may_hold = false;
	EXPECT_EQ(only(bench.deliver({ write_at(1) }), nack).nack.reason, MRC_NACK_NO_PKT_BUFFER);
	EXPECT_EQ(only(bench.deliver({ asking(write_at(0)) }), sack).sack.bitmap, 1);
	EXPECT_EQ(bench.placed, Numbers{ 0 });
}

TEST(Responder, AbortReturnsHeldBuffersSilently)
{
	Bench bench(ordered);

	bench.deliver({ write_at(1), write_at(700) });
	mrc_rsp_abort(bench.receiver.rsp);
	EXPECT_EQ(opcodes(bench.serve()), Numbers{});
	EXPECT_EQ(bench.discarded, (Numbers{ 700, 1 }));
	EXPECT_EQ(opcodes(bench.deliver({ asking(write_at(0)) })), Numbers{});
}

TEST(Responder, SortsPacketsByTheirDistance)
{
	Bench bench;
	const u32 half = 1 << 23;

	EXPECT_EQ(opcodes(bench.deliver({ asking(write_at(1023)) })), Numbers{ sack });
	EXPECT_EQ(opcodes(bench.deliver({ write_at(1023) })), (Numbers{ sack, ack }));
	EXPECT_EQ(opcodes(bench.deliver({ asking(write_at(1024)), asking(write_at(half)) })),
		  Numbers{});
	EXPECT_EQ(only(bench.deliver({ write_at(half + 1) }), sack).sack.ack_offset, 0);
	EXPECT_EQ(bench.placed, Numbers{ 1023 });
	EXPECT_EQ(bench.receiver.events[MRC_EVENT_DROP_OUTSIDE_WINDOW], 2);
	EXPECT_EQ(bench.receiver.events[MRC_EVENT_DROP_DUPLICATE], 2);
}

TEST(Responder, SacksAtTheThresholdAndForMarksAndResends)
{
	Bench bench;
	mrc_packet marked = write_at(16), resent = write_at(17);

	for (u32 index = 0; index < 15; index++)
		EXPECT_EQ(opcodes(bench.deliver({ write_at(index) })), Numbers{});
	EXPECT_EQ(only(bench.deliver({ write_at(15) }), sack).sack.rcvd_bytes,
		  (16 * 84 + 255) / 256);

	marked.path.congested = resent.retransmit = true;
	const mrc_sack report = only(bench.deliver({ marked }), sack).sack;

	EXPECT_EQ(report.mark, MRC_MARK_SKIP_ONCE);
	EXPECT_EQ(report.entropy, marked.path.entropy);
	EXPECT_TRUE(only(bench.deliver({ resent }), sack).retransmit);
}

TEST(Responder, AcksEachPacketThatAsksAndSendsTheSackFirst)
{
	Bench bench;

	bench.post(3 * pmtu);
	const Packets writes = bench.send();
	const Packets inside = bench.deliver({ asking(writes[0]) });

	ASSERT_EQ(opcodes(inside), (Numbers{ sack, ack }));
	EXPECT_EQ(inside[1].psn, first_psn);
	EXPECT_EQ(inside[1].ack.msn, 0);
	EXPECT_EQ(opcodes(bench.deliver({ writes[1] })), Numbers{});
	EXPECT_EQ(opcodes(bench.deliver({ writes[2] })), (Numbers{ sack, ack }));
}

TEST(Responder, RemembersThatADuplicateAskedUntilTheHoleFills)
{
	for (const bool is_rc : { false, true }) {
		Bench bench(nullptr, is_rc);

		bench.deliver({ write_at(1), asking(write_at(1)) });
		const Packets replies = bench.deliver({ write_at(0) });

		ASSERT_EQ(opcodes(replies), (Numbers{ sack, ack }));
		EXPECT_EQ(replies[1].psn, first_psn + 1);
	}
}

TEST(Responder, PlacesAShortMessageInOrderAtTheSmallestMtu)
{
	Bench bench([](QpConfig &config) { config.pmtu = 256; });

	bench.post(8);
	bench.post(MRC_ASCENDING_BYTES);
	bench.post(MRC_ASCENDING_BYTES + 1);
	const Packets writes = bench.send();

	bench.deliver({ writes[5], writes[2] });
	EXPECT_EQ(bench.placed, Numbers{ 5 });
	bench.deliver({ writes[1] });
	EXPECT_EQ(bench.placed, (Numbers{ 5, 1, 2 }));
}

TEST(Responder, RcPlacesNothingMoreUntilARetryFindsAReceive)
{
	Bench bench(ordered);

	bench.deliver_result = MRC_TASK_NO_RECEIVE;
	bench.deliver({ write_at(0), write_at(2), write_at(1, true) });
	EXPECT_EQ(bench.placed, Numbers{ 0 });

	// The requester may have given up by now.
	bench.deliver_result = MRC_TASK_DONE;
	bench.deliver({ write_at(3) });
	EXPECT_EQ(bench.placed, Numbers{ 0 });

	bench.deliver({ write_at(1, true) });
	EXPECT_EQ(bench.placed, (Numbers{ 0, 1, 2, 3 }));
	EXPECT_EQ(bench.immediates, Numbers{ 1 });
}

TEST(Responder, BitmapsStartAtTheLowestNewsAndStayInTheWindow)
{
	Bench bench;
	const Packets early{ write_at(267), write_at(298), write_at(299), write_at(1022),
			     asking(write_at(274)) };
	const mrc_sack low = only(bench.deliver(early), sack).sack;
	const mrc_sack high = only(bench.deliver({ asking(write_at(1023)) }), sack).sack;

	EXPECT_EQ(low.bitmap_offset, 268);
	EXPECT_EQ(low.bitmap, 0x180000081);
	EXPECT_EQ(high.bitmap_offset, 1024 - 64);
	EXPECT_EQ(high.bitmap, 1ULL << 63);
}

TEST(Responder, NacksTrimsWithTheirOwnLength)
{
	Bench bench;

	bench.post(pmtu);
	const mrc_packet write = bench.send()[0];
	const mrc_packet reply = only(bench.deliver({ trimmed(write) }), nack);

	EXPECT_EQ(reply.nack.reason, MRC_NACK_TRIMMED);
	EXPECT_EQ(reply.nack.entropy, write.path.entropy);
	EXPECT_EQ(reply.path.udp_length, write.path.udp_length);
	EXPECT_EQ(only(bench.deliver({ trimmed(write, MRC_CLASS_TRIMMED_LASTHOP) }), nack)
			  .nack.reason,
		  MRC_NACK_TRIMMED_LASTHOP);
	EXPECT_EQ(bench.placed, Numbers{});
}

TEST(Responder, NoSackNamesATrimmedPacket)
{
	Bench bench;
	const mrc_sack report =
		only(bench.deliver_batch({ asking(write_at(0)), trimmed(write_at(5)) }), sack).sack;

	EXPECT_EQ(report.cack_psn, first_psn);
	EXPECT_EQ(report.ack_offset, 0);
	EXPECT_EQ(report.bitmap, 1);
}

TEST(Batch, EachPacketKeepsItsSackOrNackAndOneAckServesAll)
{
	Bench bench;
	mrc_packet marked = write_at(1), probe{};

	marked.path.congested = true;
	probe.opcode = MRC_OP_PROBE;
	probe.path.plane = 2;
	probe.probe.id = 7;
	const Packets replies =
		bench.deliver_batch({ asking(write_at(0)), trimmed(write_at(4)), marked, probe,
				      trimmed(write_at(5)), asking(write_at(2)), write_at(3) });

	ASSERT_EQ(opcodes(replies), (Numbers{ sack, sack, sack, sack, ack, nack, nack }));
	EXPECT_EQ(replies[0].sack.entropy, write_at(0).path.entropy);
	EXPECT_EQ(static_cast<s16>(replies[0].sack.ack_offset), -3);
	EXPECT_EQ(replies[0].sack.mark, MRC_MARK_NONE);
	EXPECT_EQ(replies[1].sack.entropy, marked.path.entropy);
	EXPECT_EQ(replies[1].sack.mark, MRC_MARK_SKIP_ONCE);
	EXPECT_TRUE(replies[2].sack.answers_probe);
	EXPECT_EQ(replies[2].sack.ack_offset, 7);
	EXPECT_EQ(replies[2].path.plane, 2);
	EXPECT_EQ(replies[4].psn, first_psn + 3);
	EXPECT_EQ(replies[4].ack.msn, 4);
	EXPECT_EQ(replies[5].nack.psn, first_psn + 4);
	EXPECT_EQ(replies[6].nack.psn, first_psn + 5);
}

TEST(Batch, OfAnyLengthLosesNoNack)
{
	Bench bench;
	Packets requests;

	for (u32 index = 0; index < 100; index++)
		requests.push_back(trimmed(write_at(index)));
	EXPECT_EQ(indexes(bench.deliver_batch(requests)), indexes(requests));
}

Packets writes_from(u32 first, u32 count)
{
	Packets requests;

	for (u32 index = first; index < first + count; index++)
		requests.push_back(write_at(index));
	return requests;
}

TEST(Batch, InOrderDrawsOneSackForEachPlane)
{
	Bench bench;
	Packets requests = writes_from(64, 64);

	EXPECT_EQ(opcodes(bench.deliver_batch(writes_from(0, 64))), (Numbers{ sack, ack }));
	for (mrc_packet &request : std::span(requests).first(32))
		request.path.plane = 2;
	const Packets replies = bench.deliver_batch(requests);
	ASSERT_EQ(opcodes(replies), (Numbers{ sack, sack, ack }));
	EXPECT_EQ(replies[0].sack.entropy, requests[31].path.entropy);
	EXPECT_EQ(replies[1].sack.entropy, requests[63].path.entropy);
}

TEST(Batch, KeepsEverySackBehindAHoleOrAMark)
{
	Bench with_hole, with_mark;
	Packets marked = writes_from(0, 64);

	marked[15].path.congested = true;
	EXPECT_EQ(opcodes(with_hole.deliver_batch(writes_from(1, 64))), Numbers(4, sack));
	EXPECT_EQ(opcodes(with_mark.deliver_batch(marked)),
		  (Numbers{ sack, sack, sack, sack, ack }));
}

TEST(Responder, ThatYieldsStillAcknowledgesWhatItHasPlaced)
{
	Bench bench(ordered);
	mrc_packet first = write_at(0);
	mrc_task task;

	bench.deliver({ write_at(1), write_at(2) });
	ASSERT_TRUE(mrc_rsp_receive(bench.receiver.rsp, bench.now, &first, &first, true));
	ASSERT_TRUE(mrc_rsp_task(bench.receiver.rsp, &task));
	mrc_rsp_done(bench.receiver.rsp, MRC_TASK_DONE);
	mrc_rsp_set_yielding(bench.receiver.rsp, true);
	EXPECT_FALSE(mrc_rsp_task(bench.receiver.rsp, &task));
	EXPECT_EQ(mrc_rsp_expected_psn(bench.receiver.rsp), first_psn + 1);

	mrc_rsp_set_yielding(bench.receiver.rsp, false);
	bench.serve();
	EXPECT_EQ(bench.placed, (Numbers{ 1, 2 }));
}

TEST(Batch, OneSackForManyRequestsCastsNoDoubtOnTheWayBack)
{
	Bench bench;
	Packets requests;

	for (int i = 0; i < 8; i++) {
		bench.post(64);
		requests.push_back(bench.send().at(0));
		ASSERT_TRUE(requests.back().ack_request);
	}
	const Packets replies = bench.deliver_batch(requests);
	ASSERT_EQ(opcodes(replies), (Numbers{ sack, sack, ack }));
	bench.answer(replies);
	bench.post(64);
	EXPECT_EQ(bench.send().size(), 1);
	EXPECT_TRUE(bench.probes.empty());
}

TEST(Responder, ReportsServiceTime)
{
	const struct {
		bool service_time;
		mrc_timestamp request;
		u16 reply;
	} cases[] = { { true, { 0xfffe, true, false }, 3 },
		      { true, { 0x1234, true, true }, 0x1234 },
		      { true, {}, 5 },
		      { false, { 0x1234, true, false }, 0x1234 },
		      { false, {}, 0 } };

	for (const auto &[service_time, request, reply] : cases) {
		Bench bench(service_time ? nullptr : +[](QpConfig &c) { c.service_time = false; });
		mrc_packet probe{};

		probe.opcode = MRC_OP_PROBE;
		probe.path.plane = 1;
		probe.timestamp = request;
		mrc_rsp_receive(bench.receiver.rsp, bench.now - 5 * 128, &probe, &probe, true);
		EXPECT_EQ(only(bench.serve(), sack).sack.timestamp, reply);
	}
}

TEST(Responder, PassesPressureOnAndThenRestores)
{
	Bench bench([](QpConfig &config) { config.dynamic_mpr = true; });

	mrc_rsp_set_pressure(bench.receiver.rsp, 127);
	const mrc_sack pressed = only(bench.deliver({ asking(write_at(0)) }), sack).sack;
	mrc_rsp_set_pressure(bench.receiver.rsp, 0);
	const mrc_sack relieved = only(bench.deliver({ asking(write_at(1)) }), sack).sack;

	EXPECT_EQ(pressed.cwnd_penalty, 127);
	EXPECT_EQ(pressed.mpr, 1);
	EXPECT_TRUE(relieved.restore_cwnd);
	EXPECT_EQ(relieved.mpr, 8);
	EXPECT_EQ(only(Bench().deliver({ asking(write_at(0)) }), sack).sack.mpr, 0);
}

TEST(Responder, KeepsItsReturnPathUntilAResendComesTwice)
{
	Bench bench;
	mrc_packet again = write_at(0);
	const mrc_path before = only(bench.deliver({ asking(write_at(0)) }), sack).path;

	EXPECT_EQ(only(bench.deliver({ asking(write_at(1)) }), sack).path.entropy, before.entropy);
	again.retransmit = true;
	EXPECT_NE(only(bench.deliver({ again }), sack).path.entropy, before.entropy);
	mrc_rsp_set_planes(bench.receiver.rsp, plane_bit(2));
	EXPECT_EQ(only(bench.deliver({ asking(write_at(2)) }), sack).path.plane, 2);
}

// The second of three messages meets the fault, after the first has succeeded.
void expect_failure(void (*spoil)(Bench &, mrc_packet &), u8 opcode, u8 code, mrc_status status)
{
	Bench bench;

	bench.post(8, true, 3);
	Packets writes = bench.send();

	bench.deliver({ writes[0] });
	spoil(bench, writes[1]);
	const Packets replies = bench.deliver({ writes[1] });
	const mrc_packet &reply = replies.at(replies.size() - 1);

	EXPECT_EQ(reply.opcode, opcode);
	EXPECT_EQ(reply.psn, writes[1].psn);
	EXPECT_EQ(opcode == ack ? reply.ack.syndrome : reply.nack.reason, code);
	EXPECT_EQ(mrc_rsp_status(bench.receiver.rsp), status);
	bench.answer(replies);
	EXPECT_EQ(bench.completions(), (Statuses{ MRC_STATUS_OK, status, MRC_STATUS_FLUSHED }));
	EXPECT_EQ(mrc_req_deadline(bench.sender.req), MRC_NEVER);

	// It is repeated for a requester that missed it, but not for every packet.
	bench.now += ms;
	EXPECT_EQ(opcodes(bench.deliver({ writes[2], writes[2] })), Numbers{ opcode });
	EXPECT_EQ(bench.immediates, Numbers{ 0 });
}

TEST(Errors, MalformedRequests)
{
	void (*const faults[])(Bench &, mrc_packet &) = {
		[](Bench &, mrc_packet &write) { write.opcode = 0xc4; },
		[](Bench &, mrc_packet &write) { write.data.message_length++; },
		[](Bench &, mrc_packet &write) { write.opcode = MRC_OP_WRITE_FIRST; },
		[](Bench &, mrc_packet &write) { write.opcode = MRC_OP_WRITE_MIDDLE; },
		[](Bench &, mrc_packet &write) { write.opcode = MRC_OP_WRITE_LAST; },
		[](Bench &, mrc_packet &write) {
			write.data.message_length = write.data.payload_length = pmtu + 4;
		},
		[](Bench &, mrc_packet &write) {
			write.opcode = MRC_OP_WRITE_FIRST;
			write.data.payload_length = pmtu;
			write.data.message_length = MRC_MAX_MESSAGE + 1;
		},
	};

	for (const auto fault : faults)
		expect_failure(fault, ack, 0x61, MRC_STATUS_INVALID_REQUEST);
}

TEST(Errors, AccessDenied)
{
	expect_failure(
		[](Bench &bench, mrc_packet &) { bench.place_result = MRC_TASK_ACCESS_DENIED; },
		ack, 0x62, MRC_STATUS_REMOTE_ACCESS);
}

TEST(Errors, NoReceiveOrAFaultOfTheQp)
{
	expect_failure(
		[](Bench &bench, mrc_packet &) { bench.deliver_result = MRC_TASK_NO_RECEIVE; }, ack,
		0x63, MRC_STATUS_REMOTE_OPERATION);
	expect_failure([](Bench &bench, mrc_packet &) { bench.deliver_result = MRC_TASK_QP_FAULT; },
		       ack, 0x63, MRC_STATUS_REMOTE_OPERATION);
}

TEST(Errors, UnexpectedEvent)
{
	expect_failure([](Bench &bench, mrc_packet &) { bench.place_result = MRC_TASK_UNEXPECTED; },
		       nack, 0x19, MRC_STATUS_REMOTE_OPERATION);
}

TEST(Errors, AFullStashIsFatalOnlyOnAnMrcQp)
{
	const auto two_places = [](QpConfig &config) { config.max_wimm = 2; };
	const Packets early{ write_at(1, true), write_at(2, true), write_at(3, true) };
	Bench mrc(two_places), rc(two_places, true);

	EXPECT_EQ(only(mrc.deliver(early), ack).ack.syndrome, 0x61);
	EXPECT_EQ(only(rc.deliver(early), nack).nack.reason, MRC_NACK_NO_PKT_BUFFER);
	rc.deliver({ write_at(0, true), write_at(3, true) });
	EXPECT_EQ(rc.immediates, (Numbers{ 0, 1, 2, 3 }));
}

TEST(Errors, RcRefusesAMalformedPacketOnlyInItsTurn)
{
	Bench bench(ordered);

	bench.post(8, false, 2);
	Packets writes = bench.send();

	writes[1].data.message_length++;
	bench.answer(bench.deliver({ writes[1] }));
	bench.answer(bench.deliver(writes));
	EXPECT_EQ(bench.completions(), (Statuses{ MRC_STATUS_OK, MRC_STATUS_INVALID_REQUEST }));
}

TEST(Errors, ANakThatOvertakesPacketsGivesItsCauseToTheFirstOfThem)
{
	Bench bench;

	bench.post(8, false, 3);
	Packets writes = bench.send();

	writes[1].data.message_length++;
	bench.answer(bench.deliver({ writes[1] }));
	EXPECT_EQ(bench.completions(),
		  (Statuses{ MRC_STATUS_INVALID_REQUEST, MRC_STATUS_FLUSHED, MRC_STATUS_FLUSHED }));
}

TEST(Errors, AnEarlyPacketThatIsDeniedFailsInItsTurnAndNoOtherEarlyOneIsTried)
{
	Bench bench;

	bench.post(8, false, 4);
	const Packets writes = bench.send();

	bench.place_result = MRC_TASK_ACCESS_DENIED;
	bench.answer(bench.deliver({ writes[2], writes[3], writes[1] }));
	EXPECT_EQ(bench.placed, Numbers{ 2 });
	bench.place_result = MRC_TASK_DONE;
	bench.answer(bench.deliver({ writes[0] }));
	// The refused packets go again after a pause.
	bench.answer(bench.deliver(bench.expire()));
	bench.exchange();
	EXPECT_EQ(bench.completions(), (Statuses{ MRC_STATUS_OK, MRC_STATUS_OK,
						  MRC_STATUS_REMOTE_ACCESS, MRC_STATUS_FLUSHED }));
}

TEST(Errors, OfTwoEarlyPacketsThatAreDeniedTheLowerFails)
{
	Bench bench([](QpConfig &config) { config.pmtu = 256; });

	bench.post(MRC_ASCENDING_BYTES);
	bench.post(8);
	const Packets writes = bench.send();

	bench.denied = { 1, 2 };
	bench.answer(bench.deliver({ writes[1], writes[2], writes[0] }));
	EXPECT_EQ(bench.completions(), (Statuses{ MRC_STATUS_REMOTE_ACCESS, MRC_STATUS_FLUSHED }));
}

} // namespace
} // namespace sim
