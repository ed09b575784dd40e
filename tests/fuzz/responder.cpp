// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A responder takes any series of requests, and is held to a record of what it has accepted.
#include <deque>

#include "qp.h"

namespace fuzz {
namespace {

constexpr unsigned most_packets = 5000;

class Session {
public:
	explicit Session(Input &input)
		: input_(input), config_(choose_config(input)), qp_(config_, 1, 2, now_),
		  records_(size_t{ config_.mpr } * MRC_MPR_UNIT)
	{
	}

	void run()
	{
		while (!input_.empty() && packets_ < most_packets) {
			step();
			serve();
		}
		mrc_rsp_abort(qp_.rsp);
		serve();
		for (const Record &record : records_)
			require(!record.held, "every buffer comes back");
	}

private:
	// Its address is the packet's buffer.
	struct Record {
		bool accepted, held, placed, awaits_receive, reserved, ends_message, solicited;
		u32 imm, length;
	};

	void step()
	{
		switch (input_.between(0, 15)) {
		case 0:
			now_ += input_.magnitude(34);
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
		default:
			send_run();
		}
	}

	void change_evs()
	{
		auto evs = std::make_unique<EvSet>(input_, 64);

		mrc_rsp_set_evs(qp_.rsp, evs.get());
		evs_ = std::move(evs);
	}

	void change_results()
	{
		const u8 choice = input_.byte();

		may_hold_ = !(choice & 1);
		deliver_result_ = choice & 2 ? MRC_TASK_NO_RECEIVE : MRC_TASK_DONE;
		if (choice == 0xfc)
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

	// A well-formed WRITE or probe, in or near the window.
	mrc_packet choose_request()
	{
		const u8 flags = input_.byte(), kind = input_.between(0, 6);
		const u32 distance = input_.magnitude(13);
		mrc_packet packet{};

		mrc_packet_start(&packet, kind == 6 ? MRC_OP_PROBE : MRC_OP_WRITE_FIRST + kind, 1,
				 expected_psn() + (flags & 1 ? -distance : distance));
		packet.path = { flags, 0, static_cast<u8>(input_.between(1, MRC_MAX_PLANES)),
				MRC_CLASS_NO_TRIM, !!(flags & 2) };
		packet.ack_request = flags & 4;
		packet.retransmit = flags & 8;
		packet.solicited = flags & 16;
		packet.timestamp.present = flags & 32;
		packet.data.payload_length =
			packet.opcode < MRC_OP_WRITE_LAST ? config_.pmtu : 1 + flags;
		packet.data.message_length =
			packet.data.payload_length +
			(packet.opcode < MRC_OP_WRITE_ONLY) * (flags & 64 ? 1 : 2) * config_.pmtu;
		mrc_wire_set_length(&packet);
		return packet;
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

		switch (input_.between(0, 3)) {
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
		case 2:
			damage(input_, frame);
			break;
		default:
			mrc_rsp_refuse(
				qp_.rsp, now_, &packet,
				input_.one_of({ MRC_NACK_NO_BITMAP, MRC_NACK_NO_PKT_BUFFER,
						MRC_NACK_NO_RESOURCE, MRC_NACK_UNEXP_EVENT }));
			return;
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
			require(!wanted || !in_turn || !healthy(), "a packet in its turn is taken");
			return;
		}
		require(wanted, "only a new, whole WRITE in the window is taken");
		require(in_turn || may_hold_, "the hold budget is respected");
		require(packet.data.payload_length <= config_.pmtu &&
				packet.data.payload_length <= packet.data.message_length,
			"a payload fits the PMTU and its message");
		records_[offset] = { .accepted = true,
				     .held = true,
				     .placed = false,
				     .awaits_receive = mrc_opcode_has(packet.opcode, MRC_PKT_IMMDT),
				     .reserved = false,
				     .ends_message = packet.opcode >= MRC_OP_WRITE_LAST,
				     .solicited = packet.solicited,
				     .imm = packet.data.imm,
				     .length = packet.data.message_length };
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
		require(!config_.ordered || record.reserved == record.awaits_receive,
			"an RC QP places nothing of a packet that lacks its receive");
		denied_ |= place_result_ == MRC_TASK_ACCESS_DENIED;
		record.placed = place_result_ == MRC_TASK_DONE;
		mrc_rsp_done(qp_.rsp, place_result_);
	}

	void reserve_receive()
	{
		Record &record = records_[0];

		require(healthy() && config_.ordered && record.awaits_receive && !record.reserved,
			"a receive is reserved once, for the packet whose turn it is");
		record.reserved = deliver_result_ == MRC_TASK_DONE;
		mrc_rsp_done(qp_.rsp, deliver_result_);
	}

	void take_immediate(const mrc_task &task)
	{
		Record &record = records_[0];

		require(healthy() && record.placed && record.awaits_receive,
			"immediates complete once, in order, after all earlier data");
		require(task.imm == record.imm && task.length == record.length &&
				task.solicited == record.solicited,
			"a receive completion describes its message");
		record.awaits_receive = deliver_result_ != MRC_TASK_DONE;
		mrc_rsp_done(qp_.rsp, deliver_result_);
	}

	void pass_finished()
	{
		for (; records_[0].placed && !records_[0].awaits_receive; passed_++, waiting_--) {
			messages_ += records_[0].ends_message;
			records_.pop_front();
			records_.emplace_back();
		}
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
	}

	void check_reply(const mrc_packet &reply) const
	{
		const u32 planes = planes_ & first_planes(MRC_MAX_PLANES);

		require(!planes || planes & plane_bit(reply.path.plane),
			"replies leave by planes that are up");
		require(!evs_ || evs_->allows(reply.path), "replies take allowed EVs");
		if (reply.opcode == MRC_OP_SACK)
			check_sack(reply.sack);
		if (reply.opcode != MRC_OP_ACK)
			return;
		require(reply.ack.msn == messages_, "an ACK counts the finished messages");
		require(reply.ack.syndrome == MRC_SYNDROME_ACK ? !offset_of(reply.psn + 1) :
								 !healthy(),
			"an ACK covers what is finished, and a NAK is final");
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
};

} // namespace
} // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	fuzz::Input input(bytes, size);

	fuzz::Session(input).run();
	return 0;
}
