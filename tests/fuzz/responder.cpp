// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A responder takes any series of packets on either channel, and is held to a record of what it
// has accepted.
#include <deque>
#include <optional>

#include "qp.h"

namespace fuzz {
namespace {

constexpr unsigned most_packets = 5000;

constexpr std::initializer_list<u8> data_opcodes = {
	MRC_OP_WRITE_FIRST,
	MRC_OP_WRITE_MIDDLE,
	MRC_OP_WRITE_LAST,
	MRC_OP_WRITE_LAST_IMM,
	MRC_OP_WRITE_ONLY,
	MRC_OP_WRITE_ONLY_IMM,
	MRC_OP_SEND_FIRST,
	MRC_OP_SEND_MIDDLE,
	MRC_OP_SEND_LAST,
	MRC_OP_SEND_LAST_IMM,
	MRC_OP_SEND_ONLY,
	MRC_OP_SEND_ONLY_IMM,
	MRC_OP_SEND_LAST_INV,
	MRC_OP_SEND_ONLY_INV,
	MRC_OP_READ_REQUEST,
	MRC_OP_CMP_SWAP,
	MRC_OP_FETCH_ADD,
	MRC_OP_READ_RESPONSE_FIRST,
	MRC_OP_READ_RESPONSE_MIDDLE,
	MRC_OP_READ_RESPONSE_LAST,
	MRC_OP_READ_RESPONSE_ONLY,
	MRC_OP_ATOMIC_RESPONSE,
	MRC_OP_ERROR_RESPONSE,
};

QpConfig choose_channel(Input &input)
{
	QpConfig config = choose_config(input);

	config.responses = config.ordered && input.between(0, 2) == 2;
	return config;
}

class Session {
public:
	explicit Session(Input &input)
		: input_(input), config_(choose_channel(input)), qp_(config_, 1, 2, now_),
		  records_(size_t{ config_.mpr } * MRC_MPR_UNIT)
	{
	}

	void run()
	{
		while (!input_.empty() && packets_ < most_packets) {
			step();
			serve();
		}
		for (unsigned i = 0; i < MRC_PARTING_ACKS; i++)
			if (mrc_packet ack; mrc_rsp_parting_ack(qp_.rsp, now_, &ack))
				check_reply(Frame(ack).decode());
		mrc_rsp_abort(qp_.rsp);
		serve();
		for (const Record &record : records_)
			require(!record.held, "every buffer comes back");
	}

private:
	// Its address is the packet's buffer.
	struct Record {
		bool accepted, held, placed, awaits_receive, awaits_delivery, solicited;
		u8 opcode;
		u32 imm, length;
	};

	void step()
	{
		switch (input_.between(0, 15)) {
		case 0:
			now_ += input_.magnitude(34);
			resize();
			break;
		case 1:
			planes_ = input_.any<u32>();
			mrc_rsp_set_planes(qp_.rsp, planes_);
			break;
		case 2:
			change_evs();
			break;
		case 3:
			mrc_rsp_set_pressure(qp_.rsp, input_.byte());
			break;
		case 4:
			change_results();
			break;
		case 5:
			mrc_rsp_set_rnr_timer(qp_.rsp, input_.byte());
			break;
		case 6:
			send_odd_one();
			break;
		case 7:
			change_room();
			break;
		case 8:
		case 9:
		case 10:
			send_message();
			break;
		case 11:
			ask_for_window();
			break;
		default:
			send_run();
		}
	}

	void resize()
	{
		qp_.resize(now_, input_.byte() < 0xe0);

		const size_t window = size_t{ mrc_rsp_mpr(qp_.rsp) } * MRC_MPR_UNIT;

		require(window >= size_t{ config_.mpr } * MRC_MPR_UNIT && end_ <= passed_ + window,
			"a window shrinks only to its first size, and forgets no packet");
		records_.resize(window);
	}

	// A larger window has to be earned, so some whole messages may come first.
	void ask_for_window()
	{
		mrc_packet probe = choose_request(), data = probe;

		data.opcode = config_.responses ? MRC_OP_READ_RESPONSE_ONLY : MRC_OP_WRITE_ONLY;
		set_lengths(data, 0, 1, 1);
		for (size_t left = input_.flag() * records_.size() / 4;
		     left && packets_ < most_packets; left--) {
			data.psn = config_.first_psn + std::max(end_, passed_);
			receive(Frame(data));
			serve();
		}
		probe.opcode = MRC_OP_PROBE;
		probe.probe = { .id = 0, .spdcid = 0, .dpdcid = 0, .vendor_info = MRC_WINDOW_TAG };
		probe.probe.vendor_info |= ~input_.byte() & MRC_WINDOW_ORDER_MASK;
		mrc_wire_set_length(&probe);
		receive(Frame(probe));
		serve();
		// Each time after the first is a review, and the second of those finds no traffic.
		for (unsigned left = input_.between(0, 3); left; left--, now_ += 2 * second)
			resize();
	}

	void change_evs()
	{
		auto evs = std::make_unique<EvSet>(input_, 64);

		mrc_rsp_set_evs(qp_.rsp, evs.get());
		evs_ = std::move(evs);
	}

	void change_room()
	{
		if (!room_) {
			room_ = input_.between(1, 4);
			mrc_rsp_set_response_room(qp_.rsp, room_);
		}
		for (u32 left = input_.between(0, responses_); left; left--, responses_--)
			mrc_rsp_response_done(qp_.rsp);
	}

	void change_results()
	{
		const u8 choice = input_.byte();

		may_hold_ = !(choice & 1);
		deliver_result_ = choice & 2 ? MRC_TASK_NO_RECEIVE : MRC_TASK_DONE;
		if (choice == 0xfb)
			place_result_ = MRC_TASK_UNSUPPORTED;
		else if (choice == 0xfc)
			place_result_ = MRC_TASK_ACCESS_DENIED;
		else if (choice == 0xfd)
			place_result_ = MRC_TASK_UNEXPECTED;
		else if (choice == 0xfe)
			deliver_result_ = MRC_TASK_QP_FAULT;
	}

	u32 expected_psn() const
	{
		return (config_.first_psn + passed_) & MRC_PSN_MASK;
	}

	u32 offset_of(u32 psn) const
	{
		return (psn - expected_psn()) & MRC_PSN_MASK;
	}

	bool belongs_here(u8 opcode) const
	{
		const mrc_operation op = mrc_opcode_op(opcode);

		return config_.ordered ? mrc_is_response(op) == config_.responses : op == MRC_WRITE;
	}

	// Others would end most sessions at once, so they are rare.
	u8 choose_opcode()
	{
		size_t index = input_.byte();

		if (index >= 0xe0 && index < 0xf8)
			return MRC_OP_PROBE;
		for (const bool any = index >= 0xf8;; index++)
			if (const u8 opcode = data_opcodes.begin()[index % data_opcodes.size()];
			    any || belongs_here(opcode))
				return opcode;
	}

	// Makes `packet` number `part` of a message with `parts`, whose last has `tail` bytes.
	void set_lengths(mrc_packet &packet, u32 part, u32 parts, u32 tail) const
	{
		const mrc_operation op = mrc_opcode_op(packet.opcode);
		mrc_data &data = packet.data;

		data.offset = part * config_.pmtu;
		data.message_length =
			mrc_is_atomic(op) ? MRC_ATOMIC_LEN : (parts - 1) * config_.pmtu + tail;
		data.payload_length = part + 1 < parts ? config_.pmtu : tail;
		if (op != MRC_WRITE && !mrc_opcode_has(packet.opcode, MRC_PKT_OETH))
			data.payload_length = mrc_is_atomic(op) ? MRC_OPERANDS_LEN : 0;
		mrc_wire_set_length(&packet);
	}

	// Well-formed data or a probe, in or near the window.
	mrc_packet choose_request()
	{
		const u8 flags = input_.byte(), opcode = choose_opcode();
		const bool first = mrc_opcode_has(opcode, MRC_PKT_FIRST),
			   last = mrc_opcode_has(opcode, MRC_PKT_LAST);
		const u32 part = first ? 0 : flags & 64 ? 1 : 2;
		const u32 distance = input_.magnitude(qp_.grown_bytes() ? 16 : 13);
		mrc_packet packet{};

		mrc_packet_start(&packet, opcode, 1,
				 expected_psn() + (flags & 1 ? -distance : distance));
		packet.path = { flags, 0, static_cast<u8>(input_.between(1, MRC_MAX_PLANES)),
				MRC_CLASS_NO_TRIM, !!(flags & 2) };
		packet.ack_request = flags & 4;
		packet.retransmit = flags & 8;
		packet.solicited = flags & 16;
		packet.timestamp.present = flags & 32;
		packet.response = config_.responses;
		set_lengths(packet, part, part + (last ? 1 : 2), 1 + flags);
		return packet;
	}

	// A whole message, forwards or backwards, after all that has been accepted or after a hole.
	void send_message()
	{
		mrc_packet packet = choose_request();
		const u8 opcode = packet.opcode, how = input_.byte();
		const bool ends_several = mrc_opcode_has(opcode, MRC_PKT_LAST) &&
					  !mrc_opcode_has(opcode, MRC_PKT_FIRST);
		const u32 parts = ends_several ? 2 + how / 32 : 1;
		// First, Middle, Last and Last with an immediate follow each other.
		const u8 middle = mrc_opcode_has(opcode, MRC_PKT_IETH) ?
					  MRC_OP_SEND_MIDDLE :
					  opcode - mrc_opcode_has(opcode, MRC_PKT_IMMDT) - 1;
		const u32 first = config_.first_psn + std::max(end_, passed_) + (how % 8 == 7);

		for (u32 i = 0; i < parts; i++) {
			const u32 part = how & 8 ? parts - 1 - i : i;

			if (parts > 1) {
				packet.opcode = part + 1 == parts ? opcode : middle - !part;
				set_lengths(packet, part, parts, 1 + how);
			}
			packet.psn = first + part;
			receive(Frame(packet));
			serve();
		}
	}

	void send_run()
	{
		mrc_packet packet = choose_request();
		const u32 stride = input_.one_of({ 1, -1, 2, 65 });

		for (u64 left = 1 + input_.magnitude(8); left; left--, packet.psn += stride) {
			packet.data.imm = packets_;
			receive(Frame(packet));
			serve();
		}
	}

	void send_odd_one()
	{
		const mrc_packet packet = choose_request();
		Frame frame(packet);

		switch (input_.between(0, 2)) {
		case 0:
			frame.length = input_.between(0, 63);
			frame.path.traffic_class =
				input_.one_of<u8>({ MRC_CLASS_NO_TRIM, MRC_CLASS_TRIMMED,
						    MRC_CLASS_TRIMMED_LASTHOP });
			break;
		case 1:
			frame.length = input_.between(0, 9000);
			frame.path.udp_length = MRC_UDP_LEN + frame.length;
			break;
		default:
			damage(input_, frame);
		}
		receive(frame);
	}

	// Whether it is the second packet of two, and has to be seen after a first that is missing.
	bool ends_short_message(const mrc_packet &packet, u32 offset) const
	{
		return offset < records_.size() && !records_[offset - 1].accepted &&
		       (packet.opcode == MRC_OP_WRITE_LAST ||
			packet.opcode == MRC_OP_WRITE_LAST_IMM) &&
		       packet.data.message_length <= MRC_ASCENDING_BYTES;
	}

	static bool takes_receive(u8 opcode)
	{
		return mrc_opcode_has(opcode, mrc_opcode_op(opcode) == MRC_SEND ? MRC_PKT_FIRST :
										  MRC_PKT_IMMDT);
	}

	// The driver copies by these lengths, and checks only the message's against the buffer.
	void check_accepted(const mrc_packet &packet) const
	{
		const mrc_data &data = packet.data;

		require(belongs_here(packet.opcode), "a channel takes only its own operations");
		if (mrc_is_atomic(mrc_opcode_op(packet.opcode)))
			require(data.payload_length == MRC_OPERANDS_LEN,
				"an atomic has its operands");
		else
			require(data.payload_length <= config_.pmtu &&
					u64{ data.offset } + data.payload_length <=
						data.message_length &&
					data.message_length <= MRC_MAX_MESSAGE,
				"a payload fits the PMTU and its message");
	}

	void receive(const Frame &frame)
	{
		mrc_packet packet;

		packets_++;
		if (!decode(frame, packet) || mrc_opcode_has(packet.opcode, MRC_PKT_REPLY))
			return;

		const u32 offset = offset_of(packet.psn);
		const bool wanted = healthy() && mrc_opcode_has(packet.opcode, MRC_PKT_DATA) &&
				    !mrc_packet_is_trimmed(&packet) && offset < records_.size() &&
				    !records_[offset].accepted;
		const bool in_turn = !offset || (!config_.ordered && !denied_ &&
						 !ends_short_message(packet, offset));
		Record stray{};

		if (!mrc_rsp_receive(qp_.rsp, now_, &packet, wanted ? &records_[offset] : &stray,
				     may_hold_)) {
			require(!wanted || !in_turn || !healthy() || responses_,
				"a packet in its turn is taken");
			return;
		}
		require(wanted, "only new, whole data in the window is taken");
		require(in_turn || may_hold_, "the hold budget is respected");
		check_accepted(packet);
		records_[offset] = { .accepted = true,
				     .held = true,
				     .placed = false,
				     .awaits_receive =
					     config_.ordered && takes_receive(packet.opcode),
				     .awaits_delivery = packet.opcode == MRC_OP_WRITE_LAST_IMM ||
							packet.opcode == MRC_OP_WRITE_ONLY_IMM,
				     .solicited = packet.solicited,
				     .opcode = packet.opcode,
				     .imm = packet.data.imm,
				     .length = packet.data.message_length };
		end_ = std::max(end_, passed_ + offset + 1);
		waiting_++;
		bytes_ += MRC_NOMINAL_HEADER + packet.path.udp_length;
	}

	bool healthy() const
	{
		return mrc_rsp_status(qp_.rsp) == MRC_STATUS_OK;
	}

	void take_buffer(const mrc_task &task)
	{
		Record &record = *static_cast<Record *>(task.buffer);

		require(record.held, "a buffer comes back once");
		record.held = false;
		require(healthy() == (task.kind == MRC_TASK_PLACE), "only a healthy QP places");
		if (task.kind == MRC_TASK_DISCARD)
			return;
		require(!config_.ordered || &record == &records_[0], "an RC QP places in order");
		require(!record.awaits_receive,
			"an RC QP places nothing of a packet that lacks its receive");
		check_sequence(record.opcode, task.op);
		require(!mrc_needs_response(task.op) || responses_ < room_,
			"a request is executed only when there is room for its response");
		record.placed = place_result_ == MRC_TASK_DONE;
		responses_ += record.placed && mrc_needs_response(task.op);
		report(place_result_);
	}

	void check_sequence(u8 opcode, mrc_operation op)
	{
		require(op == mrc_opcode_op(opcode), "a task names its operation");
		require(op == MRC_ERROR_RESPONSE ||
				(op == MRC_WRITE || mrc_opcode_has(opcode, MRC_PKT_FIRST) ?
					 !open_ :
					 open_ == op),
			"a SEND or a response is begun once, and not interrupted");
		open_ = op == MRC_WRITE || mrc_opcode_has(opcode, MRC_PKT_LAST) ? std::nullopt :
										  std::optional(op);
	}

	void report(mrc_task_result result)
	{
		denied_ |= result == MRC_TASK_ACCESS_DENIED || result == MRC_TASK_UNSUPPORTED;
		mrc_rsp_done(qp_.rsp, result);
	}

	void reserve_receive()
	{
		Record &record = records_[0];
		void **waiting = mrc_rsp_waiting_buffer(qp_.rsp);

		require(healthy() && record.awaits_receive && waiting && *waiting == &record,
			"a receive is reserved once, for the packet whose turn it is");
		record.awaits_receive = deliver_result_ != MRC_TASK_DONE;
		report(deliver_result_);
	}

	void take_immediate(const mrc_task &task)
	{
		Record &record = records_[0];

		require(healthy() && record.placed && record.awaits_delivery,
			"immediates complete once, in order, after all earlier data");
		require(task.imm == record.imm && task.length == record.length &&
				task.solicited == record.solicited,
			"a receive completion describes its message");
		record.awaits_delivery = deliver_result_ != MRC_TASK_DONE;
		report(deliver_result_);
	}

	void pass_finished()
	{
		for (; records_[0].placed && !records_[0].awaits_delivery; passed_++, waiting_--) {
			messages_ += mrc_opcode_has(records_[0].opcode, MRC_PKT_LAST);
			records_.pop_front();
			records_.emplace_back();
		}
	}

	// Why the packet whose turn it is may still be there when the tasks have run out.
	void check_waiting() const
	{
		const Record &head = records_[0];

		require(!healthy() || !head.accepted || head.awaits_receive ||
				head.awaits_delivery || responses_ ||
				mrc_rsp_lacks_response_room(qp_.rsp),
			"a packet waits only for a receive or for responses");
	}

	bool has_arrived(u32 psn) const
	{
		const u32 offset = offset_of(psn);

		return offset < records_.size() ? records_[offset].accepted :
						  offset > MRC_PSN_MASK / 2;
	}

	void check_sack(const mrc_sack &sack) const
	{
		require(!offset_of(sack.cack_psn + 1), "a SACK gives the cumulative ack");
		require(sack.ooo_count == waiting_ &&
				sack.rcvd_bytes == (bytes_ + 255) >> MRC_RCVD_SHIFT,
			"a SACK's counts are right");
		require(sack.answers_probe ||
				has_arrived(sack.cack_psn + static_cast<s16>(sack.ack_offset)),
			"a SACK names only a packet that has arrived");
		require(sack.bitmap_offset >= 0 && sack.bitmap_offset + 64U <= records_.size() + 1,
			"the bitmap lies in the window");
		for (unsigned bit = 0; bit < 64; bit++)
			require(has_arrived(sack.cack_psn + sack.bitmap_offset + bit) ==
					(sack.bitmap >> bit & 1),
				"the bitmap is true");
		require(sack.mpr <= config_.mpr && !!sack.mpr == config_.dynamic_mpr,
			"the MPR is in its range");
		require(sack.grown_mpr ==
					(qp_.grown_bytes() ? records_.size() / MRC_MPR_UNIT : 0) &&
				(config_.window_grows() || !sack.grown_mpr),
			"a SACK gives the window exactly while it has grown");
	}

	void check_reply(const mrc_packet &reply) const
	{
		const u32 planes = planes_ & first_planes(MRC_MAX_PLANES);

		require(!planes || planes & plane_bit(reply.path.plane),
			"replies leave by planes that are up");
		require(!evs_ || evs_->allows(reply.path), "replies take allowed EVs");
		require(reply.response == config_.responses, "a reply names its channel");
		if (reply.opcode == MRC_OP_SACK)
			check_sack(reply.sack);
		if (reply.opcode != MRC_OP_ACK)
			return;
		require(reply.ack.msn == messages_, "an ACK counts the finished messages");
		require(reply.ack.syndrome == MRC_SYNDROME_ACK ? !offset_of(reply.psn + 1) :
								 !healthy(),
			"an ACK covers what is finished, and a NAK is final");
		require(reply.ack.syndrome == MRC_SYNDROME_ACK || !responses_,
			"a NAK waits until earlier responses have arrived");
	}

	void serve()
	{
		mrc_packet reply;
		mrc_task task;

		while (mrc_rsp_task(qp_.rsp, &task)) {
			if (task.kind == MRC_TASK_RESERVE)
				reserve_receive();
			else if (task.kind == MRC_TASK_DELIVER)
				take_immediate(task);
			else
				take_buffer(task);
			pass_finished();
		}
		check_waiting();
		require(mrc_rsp_expected_psn(qp_.rsp) == expected_psn(),
			"the cumulative ack passes all that is finished, and no more");
		for (unsigned count = 1; mrc_rsp_reply(qp_.rsp, now_, &reply); count++) {
			require(count <= 3, "a request draws at most an ACK, a SACK and a NACK");
			check_reply(Frame(reply).decode());
		}
	}

	Input &input_;
	Time now_ = second;
	const QpConfig config_;
	Halves qp_;
	std::unique_ptr<EvSet> evs_;
	u32 planes_ = first_planes(MRC_MAX_PLANES);
	bool may_hold_ = true, denied_ = false;
	mrc_task_result place_result_ = MRC_TASK_DONE, deliver_result_ = MRC_TASK_DONE;

	std::deque<Record> records_; // the window
	u32 packets_ = 0, passed_ = 0, waiting_ = 0, messages_ = 0, bytes_ = 0;
	u32 end_ = 0; // like `passed_`, the packet after the highest that was accepted
	u32 room_ = 0, responses_ = 0;
	std::optional<mrc_operation> open_; // of the message that has begun and not ended
};

} // namespace
} // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	fuzz::Input input(bytes, size);

	fuzz::Session(input).run();
	return 0;
}
