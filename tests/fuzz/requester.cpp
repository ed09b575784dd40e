// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A QP sends every operation to a real peer, over a network that the input controls. The peer may
// post too.
//
// With an honest peer, all the simulator's rules hold, and once the network is left alone every
// message completes. A forger also rewrites replies and responses, and makes them up; success then
// means only that the whole message was sent, and answered if it needs a response.
#include "model/manual_qp.h"
#include "qp.h"

namespace fuzz {
namespace {

constexpr unsigned most_packets = 2000, most_steps = 2000;
// A forger can make a requester that retries for ever wait for ever.
constexpr unsigned honest_rounds = 20 * most_packets, forged_rounds = 40;

mrc_cc_profile choose_cc(Input &input, mrc_cc_algorithm algorithm)
{
	mrc_cc_profile profile{ algorithm, {} };
	mrc_nscc_params &params = profile.params;

	if (algorithm != MRC_CC_NSCC)
		return profile;
	for (u64 *time : { &params.base_rtt, &params.target_delay, &params.qa_threshold,
			   &params.adjust_period })
		*time = input.magnitude(32);
	for (u32 *bytes : { &params.max_cwnd, &params.adjust_bytes, &params.fi, &params.eta })
		*bytes = input.magnitude(30);
	params.base_rtt += !params.base_rtt;
	params.max_cwnd += !params.max_cwnd;
	params.fi_scale = input.magnitude(20);
	params.gamma = input.between(0, MRC_NSCC_ONE);
	params.max_md_jump = input.between(0, MRC_NSCC_ONE);
	params.qa_gate = input.between(0, 31);
	params.disable_qa = input.flag();
	return profile;
}

class Session {
public:
	explicit Session(Input &input)
		: input_(input), config_(choose_config(input)), forger_(input.flag()),
		  algorithm_(input.one_of({ MRC_CC_ADAPTIVE, MRC_CC_NSCC, MRC_CC_NONE })),
		  sender_(config_, 1, 2, now_), receiver_(config_, 2, 1, now_),
		  planes_(config_.planes)
	{
		sender_.peer = &receiver_;
		receiver_.peer = &sender_;
		sender_.ledger.forged = receiver_.ledger.forged = forger_;
		sender_.on_send = [this](const Frame &frame) { check_path(frame); };
		change_cc();
	}

	void run()
	{
		for (unsigned i = 0; i < most_steps && !input_.empty(); i++) {
			step();
			drive();
		}
		finish();
	}

private:
	void step()
	{
		switch (input_.between(0, 15)) {
		case 0:
		case 1:
			post();
			break;
		case 2:
		case 3:
			now_ += input_.magnitude(34);
			break;
		case 4:
			expire();
			break;
		case 5:
			change_paths();
			break;
		case 6:
			change_conditions();
			break;
		case 7:
			disturb(sender_.outbox);
			break;
		case 8:
			disturb(receiver_.outbox);
			break;
		case 9:
			trouble_data(input_.flag() ? receiver_ : sender_);
			break;
		case 10:
			forge();
			break;
		case 11:
		case 12:
			carry(sender_, 1 + input_.magnitude(8));
			break;
		case 13:
			carry(receiver_, 1 + input_.magnitude(8));
			break;
		case 14:
			if (input_.flag())
				push_window();
			else
				rest();
			break;
		default:
			round_trip(input_.magnitude(24));
		}
	}

	ManualQp &peer_of(const ManualQp &qp)
	{
		return &qp == &sender_ ? receiver_ : sender_;
	}

	Fault choose_fault()
	{
		const auto fault =
			static_cast<Fault>(input_.between(0, static_cast<u32>(Fault::sink_lost)));

		return fault == Fault::no_receive && config_.rnr_retry == MRC_RNR_FOREVER ?
			       Fault::none :
			       fault;
	}

	void post()
	{
		const u32 length = input_.magnitude(8) * config_.pmtu + input_.byte();
		const u8 flags = input_.byte();
		const Request request = Request{ input_.one_of({ MRC_WRITE, MRC_SEND, MRC_READ,
								 MRC_CMP_SWAP, MRC_FETCH_ADD }),
						 length,
						 !!(flags & 1),
						 !!(flags & 2),
						 (flags & 0xc) == 0xc,
						 flags >= 0xe0 ? choose_fault() : Fault::none }
						.normalized(config_.ordered);
		ManualQp &qp = (flags & 0x30) == 0x10 ? receiver_ : sender_;

		for (u64 left = 1 + input_.magnitude(8);
		     left && packets_ < most_packets && qp.has_room(); left--) {
			qp.submit(request);
			packets_ += 1 + request.length / config_.pmtu;
		}
	}

	void resize(ManualQp &qp)
	{
		qp.resize(now_, qp.has_ring_memory);
		if (qp.responses)
			qp.responses->resize(now_, qp.has_ring_memory);
	}

	// Single steps would seldom keep a window full for long enough that it grows.
	void push_window()
	{
		const u32 packets = 2 * MRC_MPR_UNIT + input_.byte();
		const Request request{ input_.one_of({ MRC_WRITE, MRC_READ }),
				       packets * config_.pmtu };

		if (packets_ < most_packets && sender_.has_room()) {
			sender_.submit(request.normalized(config_.ordered));
			packets_ += packets;
		}
		for (unsigned left = input_.between(1, 12); left; left--) {
			round_trip(10 * us);
			resize(receiver_);
			resize(sender_);
		}
	}

	// One end reviews its windows, while the other's work item and both timers are late.
	void rest()
	{
		ManualQp &qp = input_.flag() ? receiver_ : sender_;

		for (unsigned left = input_.between(0, 2); left; left--) {
			now_ += 2 * second;
			resize(qp);
		}
	}

	void expire()
	{
		const Time deadline = std::min(sender_.deadline(), receiver_.deadline());

		if (deadline == MRC_NEVER)
			return;
		now_ = std::max(now_, std::min(deadline, now_ + 100 * second));
		for (ManualQp *qp : { &sender_, &receiver_ }) {
			qp->expire();
			drive();
			require(qp->deadline() > now_, "an expiry moves the deadline on");
		}
	}

	// Unlike the engine, this also tries planes that the QP did not start with.
	void use_planes()
	{
		mrc_req_set_planes(sender_.req, now_, planes_);
		if (sender_.responses)
			mrc_req_set_planes(sender_.responses->req, now_, planes_);
	}

	void change_paths()
	{
		const u8 what = input_.between(0, 2);

		if (what == 0) {
			planes_ = input_.any<u16>() << 1;
			use_planes();
		} else if (what == 1) {
			sender_.use_peer_planes(input_.any<u16>() << 1);
		} else {
			auto evs = std::make_unique<EvSet>(input_, config_.ev_count ?: 256);

			mrc_req_set_evs(sender_.req, evs.get());
			evs_ = std::move(evs);
		}
	}

	void change_cc()
	{
		const mrc_cc_profile profile = choose_cc(input_, algorithm_);

		mrc_req_set_cc(sender_.req, &profile);
	}

	void change_conditions()
	{
		const u8 choice = input_.byte();

		for (ManualQp *qp : { &sender_, &receiver_ }) {
			qp->hold_budget = choice & 1 ? 0 : Engine::unlimited;
			qp->receives = choice & 2 ? 0 : Engine::unlimited;
			qp->slow_to_open = choice & 32;
			qp->has_ring_memory = !(choice & 64);
			if (!qp->slow_to_open && qp->awaits_responses())
				qp->open_responses();
		}
		mrc_rsp_set_pressure(receiver_.rsp, choice & 4 ? input_.byte() : 0);
		batched_ = choice & 16;
		if (choice & 8)
			change_cc();
		sender_.queue_is_full = choice % 7 == 6;
		sender_.lose_next_source = choice == 0xfe;
		if (choice == 0xff)
			sender_.stop();
	}

	// Loses, repeats, delays or marks some packets.
	void disturb(std::deque<Frame> &queue)
	{
		const u8 how = input_.between(0, 3);

		for (u64 left = 1 + input_.magnitude(6); left && !queue.empty(); left--) {
			Frame frame = queue.front();

			frame.path.congested |= how == 3;
			if (how != 1)
				queue.pop_front();
			if (how != 0 && queue.size() < most_packets)
				queue.push_back(frame);
		}
	}

	void trouble_data(ManualQp &from)
	{
		if (from.outbox.empty() ||
		    !mrc_opcode_has(from.outbox.front().opcode(), MRC_PKT_SACKED))
			return;
		if (input_.flag()) {
			from.outbox.front().length = MRC_BTH_LEN + 8;
			from.outbox.front().path.traffic_class =
				input_.one_of<u8>({ MRC_CLASS_TRIMMED, MRC_CLASS_TRIMMED_LASTHOP });
			return;
		}

		const mrc_packet packet = from.outbox.front().decode();

		from.outbox.pop_front();
		peer_of(from).refuse(packet,
				     input_.one_of({ MRC_NACK_NO_BITMAP, MRC_NACK_NO_PKT_BUFFER,
						     MRC_NACK_NO_RESOURCE, MRC_NACK_PSN_OOR_WINDOW,
						     MRC_NACK_UNEXP_EVENT }));
	}

	// A reply that names a recent PSN, with any other content.
	Frame invent_reply()
	{
		const bool response = sender_.responses && input_.flag();
		const u32 psn = mrc_req_next_psn(response ? sender_.responses->req : sender_.req) -
				input_.magnitude(13);
		mrc_packet reply{};

		mrc_packet_start(&reply,
				 input_.one_of<u8>({ MRC_OP_SACK, MRC_OP_ACK, MRC_OP_NACK }), 1,
				 psn);
		reply.path.plane = 1;
		reply.response = response;
		if (reply.opcode == MRC_OP_ACK) {
			reply.ack = { input_.byte(), input_.byte() };
		} else if (reply.opcode == MRC_OP_NACK) {
			reply.nack = { last_entropy_, psn, 0, 0, 0, input_.byte(), input_.byte() };
		} else {
			reply.sack.entropy = last_entropy_;
			reply.sack.cack_psn = psn;
			reply.sack.bitmap = input_.any<u64>();
			reply.sack.ack_offset = input_.any<u16>();
			reply.sack.grown_mpr = input_.byte();
		}
		mrc_wire_set_length(&reply);
		return Frame(reply);
	}

	// Any response, at or near the PSN whose turn it is.
	Frame invent_response()
	{
		const u32 length = input_.one_of<u32>({ 0, 1, MRC_ATOMIC_LEN, config_.pmtu });
		mrc_packet packet{};

		mrc_packet_start(
			&packet,
			input_.one_of<u8>({ MRC_OP_READ_RESPONSE_ONLY, MRC_OP_ATOMIC_RESPONSE,
					    MRC_OP_ERROR_RESPONSE }),
			1, mrc_rsp_expected_psn(sender_.responses->rsp) + input_.magnitude(3));
		packet.path.plane = 1;
		packet.response = true;
		packet.data.message_length = packet.data.payload_length = length;
		mrc_wire_set_length(&packet);
		return Frame(packet);
	}

	void forge()
	{
		if (!forger_)
			return;

		const u8 choice = input_.byte();
		Frame frame = choice & 1 && !receiver_.outbox.empty() ? receiver_.outbox.front() :
			      choice & 2 && sender_.responses	      ? invent_response() :
									invent_reply();
		mrc_packet packet;

		if (!(choice & 4))
			damage(input_, frame);
		// Forged requests are for the responder's fuzzer.
		if (decode(frame, packet) && (mrc_opcode_has(packet.opcode, MRC_PKT_REPLY) ||
					      (packet.response && sender_.responses)))
			sender_.receive(frame, packet);
	}

	void carry(ManualQp &from, size_t count)
	{
		ManualQp &to = peer_of(from);

		for (; count && !from.outbox.empty(); count--) {
			const Frame frame = from.outbox.front();

			from.outbox.pop_front();
			to.receive(frame, frame.decode());
			if (!batched_ || to.must_reply())
				drive();
		}
		drive();
	}

	void round_trip(Time duration)
	{
		carry(sender_, sender_.outbox.size());
		now_ += duration;
		carry(receiver_, receiver_.outbox.size());
	}

	// The planes and the EVs that the input chooses are those of the sender's requests.
	void check_path(const Frame &frame)
	{
		const mrc_packet packet = frame.decode();

		require(++unprompted_ < 4 * most_packets, "a requester that hears nothing stops");
		if (mrc_opcode_has(packet.opcode, MRC_PKT_REPLY))
			return;
		last_entropy_ = packet.path.entropy;
		if (packet.response)
			return;
		require(planes_ & plane_bit(packet.path.plane),
			"packets leave by planes that are up");
		require(!evs_ || evs_->allows(packet.path), "packets take allowed EVs");
	}

	void drive()
	{
		unprompted_ = 0;
		receiver_.drive();
		sender_.drive();

		const mrc_req_info info = sender_.info();

		require(info.cwnd > config_.pmtu && info.mpr &&
				(info.mpr <= config_.mpr || sender_.grown_bytes()),
			"the windows stay in their ranges");
		require(sender_.ledger.outstanding() ? sender_.deadline() != MRC_NEVER :
						       sender_.ledger.failures || !info.inflight,
			"a requester has a deadline, or nothing in flight");
	}

	bool finished() const
	{
		return !sender_.ledger.outstanding() && !receiver_.ledger.outstanding();
	}

	// Only a NAK is sure to reach the peer. Of any other end, its program would have to tell it.
	void hang_up_after(ManualQp &qp)
	{
		const mrc_status status = mrc_rsp_status(qp.rsp);

		if (qp.stopped() && status != MRC_STATUS_REMOTE_ACCESS &&
		    status != MRC_STATUS_INVALID_REQUEST)
			peer_of(qp).stop();
	}

	void check_blame(const Ledger &ledger) const
	{
		const mrc_status error = ledger.first_error;

		require(error != MRC_STATUS_BAD_RESPONSE, "an honest peer's responses are good");
		require(ledger.blamed_rightly || (error != MRC_STATUS_LOCAL_ERROR &&
						  error != MRC_STATUS_REMOTE_ACCESS &&
						  error != MRC_STATUS_INVALID_REQUEST),
			"an error falls on the request that caused it");
	}

	void finish()
	{
		static const mrc_ev_choice choice{ 0xc001, false };
		static const mrc_ev_set one_ev{ &choice, {}, { 1 }, 0 };

		if (evs_)
			mrc_req_set_evs(sender_.req, &one_ev);
		evs_.reset();
		planes_ |= plane_bit(1);
		use_planes();
		sender_.use_peer_planes(planes_);
		for (ManualQp *qp : { &sender_, &receiver_ }) {
			qp->hold_budget = qp->receives = Engine::unlimited;
			qp->queue_is_full = false;
			if (qp->config.ordered)
				qp->open_responses();
		}
		drive();
		for (unsigned left = forger_ ? forged_rounds : honest_rounds; left && !finished();
		     left--) {
			if (sender_.outbox.empty() && receiver_.outbox.empty())
				expire();
			hang_up_after(sender_);
			hang_up_after(receiver_);
			round_trip(10 * us);
		}
		require(forger_ || finished(), "there is progress while a path exists");
		for (ManualQp *qp : { &sender_, &receiver_ }) {
			if (!forger_)
				check_blame(qp->ledger);
			qp->stop();
		}
	}

	Input &input_;
	Time now_ = second;
	const QpConfig config_;
	const bool forger_;
	const mrc_cc_algorithm algorithm_;
	ManualQp sender_, receiver_;
	std::unique_ptr<EvSet> evs_;
	u32 planes_, packets_ = 0, last_entropy_ = 0, unprompted_ = 0;
	bool batched_ = false;
};

} // namespace
} // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	fuzz::Input input(bytes, size);

	fuzz::Session(input).run();
	return 0;
}
