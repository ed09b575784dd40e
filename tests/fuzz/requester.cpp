// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A requester faces a real responder, over a network that the input controls.
//
// With an honest peer, all the simulator's rules hold, and once the network is left alone every
// message completes. A forger also rewrites replies and makes them up; success then means only
// that the whole message was sent.
#include <utility>

#include "model/ledger.h"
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
		  ledger_(config_, config_.ordered), planes_(config_.planes)
	{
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
			disturb(requests_);
			break;
		case 8:
			disturb(replies_);
			break;
		case 9:
			trouble_request();
			break;
		case 10:
			forge();
			break;
		case 11:
		case 12:
			carry_requests(1 + input_.magnitude(8));
			break;
		case 13:
			carry_replies(1 + input_.magnitude(8));
			break;
		default:
			round_trip(input_.magnitude(24));
		}
	}

	void post()
	{
		const u32 length = input_.magnitude(8) * config_.pmtu + input_.byte();
		const u8 flags = input_.byte();

		for (u64 left = 1 + input_.magnitude(8);
		     left && packets_ < most_packets &&
		     ledger_.outstanding() < config_.max_messages;
		     left--) {
			mrc_message message = ledger_.post(length, flags & 1, flags & 2);

			message.fenced = (flags & 0xc) == 0xc;
			mrc_req_post(sender_.req, &message);
			packets_ += 1 + length / config_.pmtu;
		}
	}

	void expire()
	{
		if (mrc_req_deadline(sender_.req) == MRC_NEVER)
			return;
		now_ = std::max(now_, std::min(mrc_req_deadline(sender_.req), now_ + 100 * second));
		mrc_req_expire(sender_.req, now_);
		drive();
		require(mrc_req_deadline(sender_.req) > now_, "an expiry moves the deadline on");
	}

	void change_paths()
	{
		const u8 what = input_.between(0, 2);

		if (what == 0) {
			planes_ = input_.any<u16>() << 1;
			mrc_req_set_planes(sender_.req, now_, planes_);
		} else if (what == 1) {
			mrc_req_set_peer_planes(sender_.req, now_, input_.any<u16>() << 1);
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

		may_hold_ = !(choice & 1);
		has_receives_ = !(choice & 2);
		mrc_rsp_set_pressure(receiver_.rsp, choice & 4 ? input_.byte() : 0);
		batched_ = choice & 16;
		if (choice & 8)
			change_cc();
		lose_source_ = choice == 0xfe;
		if (choice == 0xff)
			mrc_req_abort(sender_.req, MRC_STATUS_FLUSHED);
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

	void trouble_request()
	{
		if (requests_.empty())
			return;
		if (input_.flag()) {
			requests_.front().length = MRC_BTH_LEN + 8;
			requests_.front().path.traffic_class =
				input_.one_of<u8>({ MRC_CLASS_TRIMMED, MRC_CLASS_TRIMMED_LASTHOP });
			return;
		}

		const mrc_packet request = requests_.front().decode();

		requests_.pop_front();
		mrc_rsp_refuse(receiver_.rsp, now_, &request,
			       input_.one_of({ MRC_NACK_NO_BITMAP, MRC_NACK_NO_PKT_BUFFER,
					       MRC_NACK_NO_RESOURCE, MRC_NACK_PSN_OOR_WINDOW,
					       MRC_NACK_UNEXP_EVENT }));
		serve();
	}

	// A reply that names a recent PSN, with any other content.
	Frame invent_reply()
	{
		const u32 psn = mrc_req_next_psn(sender_.req) - input_.magnitude(13);
		mrc_packet reply{};

		mrc_packet_start(&reply,
				 input_.one_of<u8>({ MRC_OP_SACK, MRC_OP_ACK, MRC_OP_NACK }), 1,
				 psn);
		reply.path.plane = 1;
		if (reply.opcode == MRC_OP_ACK) {
			reply.ack = { input_.byte(), input_.byte() };
		} else if (reply.opcode == MRC_OP_NACK) {
			reply.nack = { last_entropy_, psn, 0, 0, 0, input_.byte(), input_.byte() };
		} else {
			reply.sack.entropy = last_entropy_;
			reply.sack.cack_psn = psn;
			reply.sack.bitmap = input_.any<u64>();
			reply.sack.ack_offset = input_.any<u16>();
		}
		mrc_wire_set_length(&reply);
		return Frame(reply);
	}

	void forge()
	{
		if (!forger_)
			return;
		if (replies_.empty() || input_.flag())
			replies_.push_front(invent_reply());
		damage(input_, replies_.front());
		carry_replies(1);
	}

	void carry_requests(size_t count)
	{
		for (; count && !requests_.empty(); count--, requests_.pop_front()) {
			const mrc_packet request = requests_.front().decode();
			auto buffer = std::make_unique<Frame>(requests_.front());

			if (mrc_rsp_receive(receiver_.rsp, now_, &request, buffer.get(), may_hold_))
				static_cast<void>(buffer.release());
			run_tasks();
			if (!batched_ || mrc_rsp_must_reply(receiver_.rsp))
				serve();
		}
		serve();
	}

	void carry_replies(size_t count)
	{
		for (; count && !replies_.empty(); count--, replies_.pop_front()) {
			mrc_packet reply;

			if (!decode(replies_.front(), reply) ||
			    !mrc_opcode_has(reply.opcode, MRC_PKT_REPLY))
				continue;
			ledger_.replied(reply);
			sender_.take_reply(now_, reply);
			drive();
		}
	}

	void round_trip(Time duration)
	{
		carry_requests(requests_.size());
		now_ += duration;
		carry_replies(replies_.size());
	}

	void perform(const mrc_task &task)
	{
		const std::unique_ptr<Frame> frame(static_cast<Frame *>(task.buffer));

		if (task.kind == MRC_TASK_DISCARD)
			return;
		if (!frame && !has_receives_) {
			mrc_rsp_done(receiver_.rsp, MRC_TASK_NO_RECEIVE);
			return;
		}
		if (!forger_ && frame)
			ledger_.placed(frame->decode(), frame->source);
		else if (!forger_ && task.kind == MRC_TASK_DELIVER)
			ledger_.delivered(task);
		mrc_rsp_done(receiver_.rsp, MRC_TASK_DONE);
	}

	void run_tasks()
	{
		mrc_task task;

		while (mrc_rsp_task(receiver_.rsp, &task))
			perform(task);
	}

	void serve()
	{
		mrc_packet reply;

		run_tasks();
		while (mrc_rsp_reply(receiver_.rsp, now_, &reply))
			replies_.emplace_back(reply);
	}

	void record_write(const mrc_packet &write, const Source &source, bool blocked)
	{
		ledger_.sent(write, source);
		if (std::exchange(lose_source_, false))
			mrc_req_source_lost(sender_.req, source.message);
		if (write.retransmit)
			return;

		const mrc_req_info info = sender_.info();

		require(info.inflight <= info.cwnd, "the congestion window is respected");
		require(!blocked, "a blocked requester sends nothing new");
		if (!forger_)
			return;
		ledger_.placed(write, source);
		if (mrc_opcode_has(write.opcode, MRC_PKT_IMMDT))
			ledger_.delivered({ MRC_TASK_DELIVER, MRC_WRITE, nullptr, write.data.imm,
					    write.data.message_length, write.solicited });
	}

	void transmit()
	{
		mrc_segment segment{};
		const mrc_packet &packet = segment.pkt;

		for (unsigned count = 0;; count++) {
			const bool blocked = ledger_.outstanding() < config_.max_messages &&
					     mrc_req_blocked(sender_.req);

			if (!sender_.burst(now_, { &segment, 1 }))
				return;
			require(count < 2 * most_packets, "a requester that hears nothing stops");
			require(planes_ & plane_bit(packet.path.plane),
				"packets leave by planes that are up");
			require(!evs_ || evs_->allows(packet.path), "packets take allowed EVs");
			if (mrc_opcode_has(packet.opcode, MRC_PKT_DATA))
				record_write(packet, { segment.cookie, segment.pkt.data.offset },
					     blocked);
			last_entropy_ = packet.path.entropy;
			requests_.emplace_back(segment);
		}
	}

	// What the driver does after each call.
	void drive()
	{
		mrc_status status;

		while (mrc_req_complete(sender_.req, &status))
			ledger_.completed(status);
		transmit();

		const mrc_req_info info = sender_.info();

		require(info.cwnd > config_.pmtu && info.mpr && info.mpr <= config_.mpr,
			"the windows stay in their ranges");
		require(ledger_.outstanding() ? mrc_req_deadline(sender_.req) != MRC_NEVER :
						ledger_.failures || !info.inflight,
			"a requester has a deadline, or nothing in flight");
	}

	void finish()
	{
		static const mrc_ev_choice choice{ 0xc001, false };
		static const mrc_ev_set one_ev{ &choice, {}, { 1 }, 0 };

		if (evs_)
			mrc_req_set_evs(sender_.req, &one_ev);
		evs_.reset();
		planes_ |= plane_bit(1);
		mrc_req_set_planes(sender_.req, now_, planes_);
		mrc_req_set_peer_planes(sender_.req, now_, planes_);
		may_hold_ = has_receives_ = true;
		drive();
		for (unsigned left = forger_ ? forged_rounds : honest_rounds;
		     left && ledger_.outstanding(); left--) {
			if (requests_.empty() && replies_.empty())
				expire();
			round_trip(10 * us);
		}
		require(forger_ || !ledger_.outstanding(), "there is progress while a path exists");
		mrc_rsp_abort(receiver_.rsp);
		serve();
	}

	Input &input_;
	Time now_ = second;
	const QpConfig config_;
	const bool forger_;
	const mrc_cc_algorithm algorithm_;
	Halves sender_, receiver_;
	Ledger ledger_;
	std::unique_ptr<EvSet> evs_;
	u32 planes_, packets_ = 0, last_entropy_ = 0;
	bool may_hold_ = true, has_receives_ = true, lose_source_ = false, batched_ = false;
	std::deque<Frame> requests_, replies_;
};

} // namespace
} // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	fuzz::Input input(bytes, size);

	fuzz::Session(input).run();
	return 0;
}
