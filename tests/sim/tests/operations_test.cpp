// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// SEND, READ and atomics between two RC QPs. The ledgers check their rules at every step.
#include <algorithm>
#include <utility>

#include "bench.h"
#include "model/manual_qp.h"

namespace sim {
namespace {

using Frames = std::deque<Frame>;
using Filter = std::function<bool(const mrc_packet &)>;

constexpr mrc_status ok = MRC_STATUS_OK, flushed = MRC_STATUS_FLUSHED;
const Request read{ MRC_READ, 8 }, add{ MRC_FETCH_ADD }, write{ MRC_WRITE, 8 }, send{ MRC_SEND, 8 };

Request with(Request request, Fault fault)
{
	request.fault = fault;
	return request;
}

bool is_response(const mrc_packet &packet)
{
	return packet.response && mrc_opcode_has(packet.opcode, MRC_PKT_DATA);
}

bool is_reply(const mrc_packet &packet)
{
	return mrc_opcode_has(packet.opcode, MRC_PKT_REPLY);
}

// The data packets that wait to leave.
Packets data_of(const ManualQp &qp)
{
	Packets packets;

	for (const Frame &frame : qp.outbox)
		if (mrc_opcode_has(frame.opcode(), MRC_PKT_DATA))
			packets.push_back(frame.decode());
	return packets;
}

class Pair {
public:
	explicit Pair(void (*adjust)(QpConfig &) = nullptr, bool target_is_rc = true)
		: initiator(configure(adjust, true), 1, 2, now),
		  target(configure(adjust, target_is_rc), 2, 1, now)
	{
		initiator.peer = &target;
		target.peer = &initiator;
	}

	~Pair()
	{
		initiator.stop();
		target.stop();
	}

	void post(std::initializer_list<Request> requests)
	{
		for (const Request &request : requests)
			initiator.submit(request.normalized(true));
		initiator.drive();
	}

	// Takes all that waits in `from` to its peer, but for what `lost` names.
	void carry(ManualQp &from)
	{
		ManualQp &to = &from == &target ? initiator : target;

		now += trip;
		for (const Frame &frame : std::exchange(from.outbox, {})) {
			if (lost && lost(frame.decode()))
				continue;
			to.receive(frame, frame.decode());
			to.drive();
		}
	}

	// With the timers running.
	void run_for(Time duration)
	{
		for (const Time end = now + duration; now < end;) {
			if (initiator.outbox.empty() && target.outbox.empty())
				now = std::max(now, std::min({ end, initiator.deadline(),
							       target.deadline() }));
			for (ManualQp *qp : { &initiator, &target }) {
				qp->expire();
				qp->drive();
				carry(*qp);
			}
		}
	}

	// Hands the target a request that no requester of ours would send.
	void inject(u32 index, u8 opcode, const mrc_data &data)
	{
		mrc_packet packet{};

		mrc_packet_start(&packet, opcode, 2, first_psn + index);
		packet.path.plane = 1;
		packet.data = data;
		mrc_wire_set_length(&packet);
		initiator.ledger.forged = true;
		if (target.responses)
			target.responses->ledger.forged = true;
		initiator.ledger.extended = true;
		target.receive(Frame(packet), packet);
	}

	Time now = second;
	ManualQp initiator, target;
	Filter lost;

private:
	static QpConfig configure(void (*adjust)(QpConfig &), bool ordered)
	{
		QpConfig config{ .first_psn = first_psn,
				 .pmtu = pmtu,
				 .planes = first_planes(2),
				 .ordered = ordered };

		if (adjust)
			adjust(config);
		return config;
	}
};

TEST(Send, BearsOffsetsAndSharesTheReceiveCountWithWriteImm)
{
	Pair pair;

	pair.post({ { MRC_SEND, 2 * pmtu + 1, true },
		    read,
		    { MRC_WRITE, 8, true },
		    { MRC_SEND, 0 } });
	const Packets packets = data_of(pair.initiator);

	ASSERT_EQ(opcodes(packets), (Numbers{ 0xc0, 0xc1, 0xc3, 0xcc, 0xcb, 0xc4 }));
	EXPECT_EQ(packets[2].data.offset, 2 * pmtu);
	EXPECT_EQ((Numbers{ packets[2].data.rqmsn, packets[3].data.rqmsn, packets[4].data.rqmsn,
			    packets[5].data.rqmsn }),
		  (Numbers{ 1, 0, 2, 3 }));
	pair.target.receives = 3;
	pair.run_for(ms);
	EXPECT_EQ(pair.initiator.completions, Statuses(4, ok));
	EXPECT_EQ(pair.target.receives, 0);
}

TEST(Send, WaitsForAReceiveAndBlocksNoResponseEitherWay)
{
	Pair pair;

	pair.initiator.receives = pair.target.receives = 0;
	pair.target.submit(send);
	pair.post({ { MRC_READ, 100 * pmtu }, { MRC_SEND, 3 * pmtu } });
	pair.run_for(second);
	EXPECT_EQ(pair.initiator.completions, Statuses{ ok });
	EXPECT_EQ(pair.initiator.ledger.bytes_placed, 0);
	pair.initiator.receives = pair.target.receives = 1;
	pair.run_for(10 * ms);
	EXPECT_EQ(pair.initiator.completions, Statuses(2, ok));
	EXPECT_EQ(pair.target.completions, Statuses{ ok });
}

const Request invalidate{ .op = MRC_SEND, .length = 8, .invalidates = true };

// The engine's rules catch any packet that is taken to a key that has gone.
TEST(Invalidation, LateDuplicatesAreAcknowledgedAndReachNoKey)
{
	Pair pair;
	Frames copies;

	pair.initiator.on_send = [&](const Frame &frame) { copies.push_back(frame); };
	pair.post({ { MRC_WRITE, 3 * pmtu }, read, add, invalidate, write });
	pair.run_for(ms);
	pair.initiator.on_send = nullptr;
	const u64 placed = pair.initiator.ledger.bytes_placed;

	pair.initiator.outbox = copies;
	pair.carry(pair.initiator);
	EXPECT_EQ(pair.target.events[MRC_EVENT_DROP_DUPLICATE], 7);
	EXPECT_EQ(pair.initiator.ledger.bytes_placed, placed);
	pair.post({ write, invalidate });
	pair.run_for(ms);
	EXPECT_EQ(pair.initiator.completions, Statuses(7, ok));
	EXPECT_FALSE(pair.target.stopped());
}

TEST(Invalidation, WaitsAtTheTargetForTheWritesThatItOvertook)
{
	Pair pair;

	pair.post({ { MRC_WRITE, 2 * pmtu },
		    { .op = MRC_SEND, .length = pmtu + 1, .invalidates = true },
		    write });
	EXPECT_EQ(opcodes(data_of(pair.initiator)), (Numbers{ 0xc6, 0xc8, 0xc0, 0xd6, 0xca }));
	std::ranges::reverse(pair.initiator.outbox);
	pair.run_for(ms);
	EXPECT_EQ(pair.initiator.completions, Statuses(3, ok));
	EXPECT_EQ(pair.initiator.ledger.packets_resent, 0);
}

TEST(Invalidation, WaitsAtTheInitiatorForTheReadsOfItsKeyAlone)
{
	Pair pair;

	pair.lost = is_response;
	pair.post({ read, invalidate });
	pair.run_for(ms);
	EXPECT_EQ(pair.initiator.ledger.bytes_placed, 0);
	pair.lost = nullptr;
	pair.run_for(second);
	EXPECT_EQ(pair.initiator.completions, Statuses(2, ok));

	Halves alone(pair.initiator.config, 1, 2, pair.now);
	mrc_message of_one = make_message(MRC_READ, 8), of_another = make_message(MRC_SEND, 0);
	std::array<mrc_segment, 4> burst;

	of_one.rkey = 1;
	of_another.imm = 2;
	of_another.invalidates = true;
	mrc_req_post(alone.req, &of_one);
	mrc_req_post(alone.req, &of_another);
	EXPECT_EQ(alone.burst(pair.now, burst), 2);
}

TEST(Send, PacketsOutOfSequenceAreRefused)
{
	const mrc_data first{ {}, 0, 3 * pmtu, 0, 0, pmtu, 1, 1 },
		middle{ {}, 0, 3 * pmtu, pmtu, 0, pmtu, 1, 1 };
	Pair headless, restarted, interrupted;

	headless.inject(0, MRC_OP_SEND_MIDDLE, middle);
	for (Pair *pair : { &restarted, &interrupted }) {
		pair->inject(0, MRC_OP_SEND_FIRST, first);
		pair->inject(1, MRC_OP_SEND_MIDDLE, middle);
		EXPECT_FALSE(pair->target.stopped());
	}
	restarted.inject(2, MRC_OP_SEND_FIRST, first);
	interrupted.inject(2, MRC_OP_WRITE_ONLY, {});
	for (const Pair *pair : { &headless, &restarted, &interrupted })
		EXPECT_EQ(mrc_rsp_status(pair->target.rsp), MRC_STATUS_INVALID_REQUEST);
}

TEST(Extension, MalformedRequestsAreRefused)
{
	const struct {
		u8 opcode;
		u32 length, offset;
		u16 payload;
	} cases[] = {
		{ MRC_OP_SEND_ONLY, 8, pmtu, 8 },
		{ MRC_OP_SEND_ONLY, 9, 0, 8 },
		{ MRC_OP_SEND_MIDDLE, 3 * pmtu, 0, pmtu },
		{ MRC_OP_SEND_MIDDLE, 3 * pmtu, 4, pmtu },
		{ MRC_OP_SEND_MIDDLE, 3 * pmtu, 2 * pmtu, pmtu },
		{ MRC_OP_SEND_MIDDLE, 3 * pmtu, -pmtu, pmtu },
		{ MRC_OP_SEND_LAST, 3 * pmtu, 3 * pmtu, pmtu },
		{ MRC_OP_READ_REQUEST, 8, 0, 8 },
		{ MRC_OP_READ_REQUEST, MRC_MAX_MESSAGE + 1, 0, 0 },
		{ MRC_OP_FETCH_ADD, 8, 0, 8 },
		{ MRC_OP_CMP_SWAP, 4, 0, 16 },
		{ MRC_OP_READ_RESPONSE_ONLY, 8, 0, 8 },
		{ MRC_OP_ERROR_RESPONSE, 0, 0, 0 },
		{ MRC_OP_DATAGRAM, 0, 0, 0 },
	};

	for (const auto &[opcode, length, offset, payload] : cases) {
		const bool inside = opcode == MRC_OP_SEND_MIDDLE || opcode == MRC_OP_SEND_LAST;
		Pair pair;

		if (inside)
			pair.inject(0, MRC_OP_SEND_FIRST, { {}, 0, 3 * pmtu, 0, 0, pmtu, 1, 1 });
		pair.inject(inside, opcode, { {}, 0, length, offset, 0, payload, 1, 1 });
		EXPECT_EQ(mrc_rsp_status(pair.target.rsp), MRC_STATUS_INVALID_REQUEST)
			<< std::hex << +opcode << " at " << offset;
	}
}

TEST(Extension, AnMrcQpRefusesEveryOperation)
{
	for (const Request &request : { send, read, add, Request{ MRC_CMP_SWAP } }) {
		Pair pair(nullptr, false);

		pair.post({ write, request, write });
		pair.run_for(ms);
		EXPECT_EQ(pair.initiator.completions,
			  (Statuses{ ok, MRC_STATUS_INVALID_REQUEST, flushed }));
	}
}

TEST(Read, IsAnsweredOnAChannelWithItsOwnPsns)
{
	Pair pair;

	pair.post({ write, { MRC_READ, 2 * pmtu + 1 }, add, { MRC_READ, 0 } });
	pair.carry(pair.initiator);
	const Packets responses = data_of(pair.target);

	ASSERT_EQ(opcodes(responses), (Numbers{ 0xcd, 0xce, 0xcf, 0xd2, 0xd0 }));
	EXPECT_EQ(indexes(responses), (Numbers{ 0, 1, 2, 3, 4 }));
	EXPECT_EQ(responses[4].data.msn, 3);

	// An ACK completes neither a READ nor what follows it.
	pair.lost = is_response;
	pair.carry(pair.target);
	EXPECT_EQ(pair.initiator.completions, Statuses{ ok });
	pair.lost = nullptr;
	pair.run_for(100 * ms);
	EXPECT_EQ(pair.initiator.completions, Statuses(4, ok));
	EXPECT_EQ(std::min(pair.initiator.deadline(), pair.target.deadline()), MRC_NEVER);
}

TEST(Read, AResponseStandsInForTheAck)
{
	Pair pair;

	pair.lost = is_reply;
	pair.post({ write, read });
	pair.carry(pair.initiator);
	pair.carry(pair.target);
	EXPECT_EQ(pair.initiator.completions, Statuses(2, ok));
	EXPECT_EQ(pair.initiator.deadline(), MRC_NEVER);
}

TEST(Read, WaitsBeyondMaxRdAtomicAndBehindAFence)
{
	Pair limited([](QpConfig &config) { config.max_rd_atomic = 2; }), fenced;

	limited.post({ read, add, read });
	fenced.post({ read, { MRC_WRITE, 8, false, true, true } });
	EXPECT_EQ(data_of(limited.initiator).size(), 2);
	for (Pair *pair : { &limited, &fenced }) {
		pair->lost = is_response;
		pair->run_for(ms);
		EXPECT_EQ(pair->initiator.ledger.packets_sent, pair == &limited ? 2 : 1);
		pair->lost = nullptr;
		pair->run_for(100 * ms);
		EXPECT_EQ(pair->initiator.completions, Statuses(pair == &limited ? 3 : 2, ok));
	}
}

TEST(Read, WaitsAtTheTargetForRoomAndSoDoesAllAfterIt)
{
	Pair pair([](QpConfig &config) { config.max_dest_rd_atomic = 1; });

	pair.target.slow_to_open = true;
	pair.post({ read, add, read, write });
	pair.carry(pair.initiator);
	EXPECT_TRUE(mrc_rsp_lacks_response_room(pair.target.rsp));
	EXPECT_EQ(mrc_rsp_expected_psn(pair.target.rsp), first_psn);
	pair.target.open_responses();
	EXPECT_EQ(mrc_rsp_expected_psn(pair.target.rsp), first_psn + 2);
	pair.run_for(ms);
	EXPECT_EQ(pair.initiator.completions, Statuses(4, ok));
}

TEST(Responses, AChannelThatWasOpenedInAdvanceProbesNoPlane)
{
	Pair pair;

	pair.target.open_responses();
	pair.target.use_peer_planes(plane_bit(1));
	pair.post({ write });
	pair.run_for(10 * second);
	EXPECT_EQ(mrc_req_deadline(pair.target.responses->req), MRC_NEVER);
	EXPECT_EQ(pair.initiator.completions, Statuses{ ok });
}

void short_timeout(QpConfig &config)
{
	config.timeout = 6; // 66 us
	config.retry_linear = 1;
}

TEST(Read, ResponsesBehindAHoleRestartTheRetriesAndProbesDoNot)
{
	for (const bool only_probes : { false, true }) {
		Pair pair(short_timeout);

		pair.post({ { MRC_READ, 2 * pmtu } });
		pair.carry(pair.initiator);
		mrc_packet late = data_of(pair.target).at(1);

		pair.lost = is_response;
		pair.carry(pair.target);
		late.opcode = only_probes ? u8{ MRC_OP_PROBE } : late.opcode;
		for (unsigned round = 0; round < 200; round++) {
			pair.initiator.receive(Frame(late), late);
			pair.run_for(50 * us);
		}
		EXPECT_EQ(pair.initiator.stopped(), only_probes);
	}
}

TEST(Read, OutlastsTheTimeoutWhileResponsesComeAndNoLonger)
{
	Pair served(short_timeout), deserted(short_timeout);

	// In a window that grew, the READ would be over too soon.
	served.target.has_ring_memory = false;
	served.post({ { MRC_READ, 50000 * pmtu } });
	served.run_for(1 * ms);
	EXPECT_EQ(served.initiator.completions, Statuses{});
	served.run_for(100 * ms);
	EXPECT_EQ(served.initiator.completions, Statuses{ ok });

	deserted.lost = is_response;
	deserted.post({ read, write });
	deserted.run_for(1 * ms);
	EXPECT_EQ(deserted.initiator.completions, (Statuses{ MRC_STATUS_RETRY_EXCEEDED, flushed }));
}

TEST(Read, MemoryThatGoesFailsItOnlyIfTheDataHasNotArrived)
{
	Pair early, late;

	early.post({ read, with({ MRC_READ, 4 * pmtu }, Fault::region_lost), write });
	early.run_for(ms);
	EXPECT_EQ(early.initiator.completions, (Statuses{ ok, MRC_STATUS_REMOTE_ACCESS, flushed }));

	// The model's regions go as soon as their READs are over, so the resend finds none.
	late.lost = [](const mrc_packet &packet) { return packet.response && is_reply(packet); };
	late.post({ read });
	late.run_for(100 * ms);
	EXPECT_GT(late.target.voided, 0);
	late.lost = nullptr;
	late.post({ read });
	late.run_for(second);
	EXPECT_EQ(late.initiator.completions, Statuses(2, ok));
}

TEST(Read, AResponseThatFitsNoRequestIsBad)
{
	const struct {
		Request request;
		u8 opcode;
		u32 length;
	} cases[] = { { write, MRC_OP_READ_RESPONSE_ONLY, 8 },
		      { read, MRC_OP_READ_RESPONSE_ONLY, 12 },
		      { read, MRC_OP_ATOMIC_RESPONSE, 8 },
		      { add, MRC_OP_READ_RESPONSE_ONLY, 8 },
		      { add, MRC_OP_ERROR_RESPONSE, 0 } };

	for (const auto &[request, opcode, length] : cases) {
		Pair pair;
		u32 number;

		pair.post({ request });
		EXPECT_FALSE(mrc_req_take_response(pair.initiator.req, pair.now, opcode, length,
						   &number));
		pair.initiator.drive();
		EXPECT_EQ(pair.initiator.completions, Statuses{ MRC_STATUS_BAD_RESPONSE });
	}
}

TEST(Atomic, IsNotExecutedAgainWhateverIsResent)
{
	Pair pair;

	pair.post({ add, { MRC_CMP_SWAP }, { MRC_CMP_SWAP }, add });
	pair.lost = [](const mrc_packet &packet) {
		return is_response(packet) || is_reply(packet);
	};
	pair.run_for(200 * ms);
	EXPECT_GT(pair.target.events[MRC_EVENT_DROP_DUPLICATE], 0);
	pair.lost = nullptr;
	pair.run_for(second);
	EXPECT_EQ(pair.initiator.ledger.executed, 4);
	EXPECT_EQ(pair.initiator.completions, Statuses(4, ok));
}

TEST(Errors, WaitForTheResponsesToEarlierRequests)
{
	const std::pair<Request, mrc_status> cases[] = {
		{ with(write, Fault::denied), MRC_STATUS_REMOTE_ACCESS },
		{ with(add, Fault::unsupported), MRC_STATUS_INVALID_REQUEST },
		{ with(send, Fault::bad_receive), MRC_STATUS_REMOTE_OPERATION },
		{ with(send, Fault::no_receive), MRC_STATUS_RNR_EXCEEDED },
		{ with(send, Fault::source_lost), MRC_STATUS_LOCAL_ERROR },
	};

	for (const auto &[request, status] : cases) {
		Pair pair([](QpConfig &config) { config.rnr_retry = 0; });

		pair.lost = is_response;
		pair.post({ read, request, write });
		pair.run_for(10 * ms);
		EXPECT_EQ(pair.initiator.completions, Statuses{});
		pair.lost = nullptr;
		pair.run_for(second);
		EXPECT_EQ(pair.initiator.completions, (Statuses{ ok, status, flushed }));
	}
}

TEST(Errors, AMalformedRequestWaitsForThemToo)
{
	Pair pair;

	pair.post({ read });
	pair.carry(pair.initiator);
	pair.inject(1, MRC_OP_SEND_ONLY, { {}, 0, 9, 0, 0, 8, 2, 1 });
	EXPECT_FALSE(pair.target.stopped());
	pair.run_for(ms);
	EXPECT_EQ(pair.initiator.completions, Statuses{ ok });
	pair.inject(1, MRC_OP_SEND_ONLY, { {}, 0, 9, 0, 0, 8, 2, 1 });
	EXPECT_EQ(mrc_rsp_status(pair.target.rsp), MRC_STATUS_INVALID_REQUEST);
}

// The response acknowledges the READ alone, so the SEND seems to have arrived and stalled.
TEST(Rnr, IsNotTakenFromAShortageWhenAResponseOvertakesTheSack)
{
	Pair pair([](QpConfig &config) { config.rnr_retry = 0; });

	pair.post({ read, send });
	const Frames requests = std::exchange(pair.initiator.outbox, {});

	pair.initiator.outbox = { requests[1] };
	pair.carry(pair.initiator);
	pair.carry(pair.target);
	pair.initiator.outbox = { requests[0] };
	pair.carry(pair.initiator);
	pair.lost = is_reply;
	pair.carry(pair.target);
	pair.lost = nullptr;
	pair.target.refuse(requests[1].decode(), MRC_NACK_NO_RESOURCE);
	pair.target.drive();
	pair.run_for(100 * ms);
	EXPECT_EQ(pair.initiator.completions, Statuses(2, ok));
}

TEST(PartingAcks, TakeEachPlaneAndMakeUpForALostAck)
{
	Pair pair;
	Numbers planes;

	pair.target.use_planes(first_planes(2));
	pair.post({ send });
	pair.carry(pair.initiator);
	pair.target.outbox.clear();
	pair.target.stop();
	for (const Frame &frame : pair.target.outbox)
		planes.push_back(frame.path.plane);
	ASSERT_EQ(planes.size(), MRC_PARTING_ACKS);
	EXPECT_NE(planes[0], planes[1]);
	pair.carry(pair.target);
	EXPECT_EQ(pair.initiator.completions, Statuses{ ok });
}

TEST(PartingAcks, RetireTheLastResponse)
{
	Pair pair;

	pair.post({ read });
	pair.carry(pair.initiator);
	pair.carry(pair.target);
	pair.initiator.outbox.clear();
	pair.initiator.stop();
	pair.carry(pair.initiator);
	EXPECT_EQ(pair.target.deadline(), MRC_NEVER);
}

TEST(PartingAcks, AreNotSentByAnMrcQpNorIfThePeerCannotNeedThem)
{
	Pair mrc(nullptr, false), unused, idle, failed;

	for (Pair *pair : { &mrc, &idle })
		pair->post({ write });
	failed.post({ write, with(write, Fault::denied) });
	for (Pair *pair : { &mrc, &unused, &idle, &failed }) {
		mrc_packet ack;

		pair->run_for(pair == &idle ? 2 * second : ms);
		EXPECT_FALSE(mrc_rsp_parting_ack(pair->target.rsp, pair->now, &ack));
	}
}

} // namespace
} // namespace sim
