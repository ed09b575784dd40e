// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ledger.h"

namespace sim {
namespace {

bool can_meet(const Request &request, bool ordered)
{
	switch (request.fault) {
	case Fault::denied:
		return request.op != MRC_SEND;
	case Fault::bad_receive:
		return request.op == MRC_SEND;
	case Fault::no_receive:
		return ordered && (request.op == MRC_SEND || request.has_imm);
	case Fault::source_lost:
		return !mrc_needs_response(request.op);
	case Fault::region_lost:
		return request.op == MRC_READ;
	case Fault::sink_lost:
		return mrc_needs_response(request.op);
	default:
		return true;
	}
}

mrc_status status_of(Fault fault)
{
	switch (fault) {
	case Fault::denied:
	case Fault::region_lost:
		return MRC_STATUS_REMOTE_ACCESS;
	case Fault::unsupported:
		return MRC_STATUS_INVALID_REQUEST;
	case Fault::bad_receive:
		return MRC_STATUS_REMOTE_OPERATION;
	case Fault::no_receive:
		return MRC_STATUS_RNR_EXCEEDED;
	case Fault::source_lost:
	case Fault::sink_lost:
		return MRC_STATUS_LOCAL_ERROR;
	default:
		return MRC_STATUS_OK;
	}
}

u32 payload_of(const mrc_message &message)
{
	const auto op = static_cast<mrc_operation>(message.op);

	return mrc_is_atomic(op) ? MRC_OPERANDS_LEN : op == MRC_READ ? 0 : message.length;
}

} // namespace

Request Request::normalized(bool ordered) const
{
	Request request = *this;

	if (!ordered)
		request.op = MRC_WRITE;
	if (mrc_is_atomic(request.op))
		request.length = MRC_ATOMIC_LEN;
	request.has_imm &= !mrc_needs_response(request.op);
	request.invalidates &= request.op == MRC_SEND && !request.has_imm;
	if (!can_meet(request, ordered))
		request.fault = Fault::none;
	return request;
}

Ledger::Ledger(const QpConfig &config, bool ordered)
	: config_(config), ordered_(ordered), mpr_(config.mpr)
{
}

Ledger::Record &Ledger::add(const mrc_message &message)
{
	const u32 packets = (std::max(payload_of(message), 1U) - 1) / config_.pmtu + 1;

	records_.push_back(
		{ message, packets_posted_, packets, packets, std::vector<bool>(packets) });
	packets_posted_ += packets;
	extended |= message.op != MRC_WRITE;
	posted_++;
	return records_.back();
}

mrc_message Ledger::post(const Request &request)
{
	const u32 number = posted_;
	mrc_message message = make_message(request.op, request.length);

	message.remote_addr = next_address_;
	message.rkey = rkey_;
	message.imm = request.invalidates ? rkey_++ : ~number;
	message.invalidates = request.invalidates;
	message.has_imm = request.has_imm;
	message.solicited = number % 3 == 0;
	message.signaled = request.signaled;
	message.fenced = request.fenced;
	next_address_ += request.length + 1;

	Record &record = add(message);

	record.fault = request.fault;
	record.awaits_delivery = request.has_imm && request.op == MRC_WRITE;
	record.awaits_response = mrc_needs_response(request.op);
	record.found = request.op == MRC_READ ? writes_ : word_;
	if (request.op == MRC_WRITE)
		writes_ += record.packets;
	if (mrc_is_atomic(request.op))
		word_ = source_of(number, 0).applied(request.op, word_);
	return message;
}

void Ledger::post_response(const mrc_message &response)
{
	add(response);
}

Ledger::Record &Ledger::find(u32 number)
{
	require(number - oldest_ < records_.size(), "a message is touched only until it completes");
	return records_[number - oldest_];
}

// A fault strikes one packet, and one compare in three fails.
Source Ledger::source_of(u32 number, u32 offset)
{
	const Record &record = find(number);
	const bool struck = record.fault == Fault::no_receive ||
			    offset / config_.pmtu == number % record.packets;

	return { number, offset, struck ? record.fault : Fault::none, number * 0x100000001ULL + 1,
		 record.found + (number % 3 == 1) };
}

void Ledger::check_headers(const mrc_packet &packet, const Source &source)
{
	const mrc_message &message = find(source.message).message;
	const mrc_data &data = packet.data;
	const u32 total = payload_of(message);
	const bool last = source.offset + data.payload_length == total;
	const auto has = [&](unsigned flags) { return mrc_opcode_has(packet.opcode, flags); };

	require(source.offset % config_.pmtu == 0 && source.offset < std::max(total, 1U) &&
			data.payload_length == std::min<u32>(config_.pmtu, total - source.offset),
		"messages are cut at the PMTU");
	require(mrc_opcode_op(packet.opcode) == message.op &&
			has(MRC_PKT_FIRST) == !source.offset && has(MRC_PKT_LAST) == last &&
			has(MRC_PKT_IMMDT) == (last && message.has_imm) &&
			has(MRC_PKT_IETH) == (last && message.invalidates),
		"the opcode fits the packet's part of its message");
	require(!has(MRC_PKT_RETH) || (data.va == message.remote_addr + source.offset &&
				       data.rkey == message.rkey),
		"every byte goes to its own address");
	require(!has(MRC_PKT_OETH) || data.offset == source.offset, "every byte bears its offset");
	require(data.message_length == message.length, "every packet bears its message's length");
	require((!has(MRC_PKT_IMMDT | MRC_PKT_IETH) || data.imm == message.imm) &&
			packet.solicited == (last && message.solicited &&
					     (message.has_imm || message.op == MRC_SEND)),
		"the last packet has what the receive completion needs");
}

void Ledger::check_start(const Record &record, u32 number)
{
	require(!record.message.fenced || (acked_ == record.first_packet && unanswered_.empty()),
		"a fence waits for all earlier ACKs and responses");
	if (record.message.has_imm && record.message.op == MRC_WRITE)
		wimm_ends_.push_back(record.end());
	if (record.awaits_response)
		unanswered_.push_back(number);
	require(wimm_ends_.size() <= config_.max_wimm, "the WriteIMM limit is respected");
	require(unanswered_.size() <= std::max<u8>(config_.max_rd_atomic, 1),
		"max_rd_atomic is respected");
}

Source Ledger::sent(const mrc_segment &segment)
{
	const mrc_packet &packet = segment.pkt;
	const Source source = source_of(segment.cookie, packet.data.offset);
	const Record &record = find(source.message);
	const u64 index = record.first_packet + source.offset / config_.pmtu;

	check_headers(packet, source);
	require(source.message - completed_ < outstanding(), "a completed message is not read");
	require(packet.psn == ((config_.first_psn + index) & MRC_PSN_MASK),
		"a packet keeps its PSN");
	require(index < acknowledged_ + u64{ mpr_ } * MRC_MPR_UNIT, "the MPR is respected");
	packets_sent++;
	if (packet.retransmit) {
		require(index < next_new_, "only a resend has the rtx bit");
		packets_resent++;
		return source;
	}
	if (never_left_.erase(packet.psn))
		return source;
	require(index == next_new_++, "new packets leave in order");
	if (!source.offset)
		check_start(record, source.message);
	return source;
}

void Ledger::unsent(const mrc_packet &packet)
{
	packets_sent--;
	packets_resent -= packet.retransmit;
	if (!packet.retransmit)
		never_left_.insert(packet.psn);
}

void Ledger::lost_source(u32 number)
{
	find(number).unreadable = true;
}

void Ledger::take_ack(u64 end)
{
	acked_ = std::max(acked_, end);
	acknowledged_ = std::max(acknowledged_, end);
	while (!wimm_ends_.empty() && wimm_ends_.front() <= acked_)
		wimm_ends_.pop_front();
}

void Ledger::replied(const mrc_packet &packet)
{
	const auto widened = [this](u32 psn, u64 known) {
		const u64 end = known + ((psn + 1 - config_.first_psn - known) & MRC_PSN_MASK);

		return end <= next_new_ ? end : known;
	};

	if (packet.opcode == MRC_OP_SACK && config_.window_grows())
		mpr_ = std::max(mpr_, packet.sack.grown_mpr);
	if (packet.opcode == MRC_OP_SACK)
		acknowledged_ = widened(packet.sack.cack_psn, acknowledged_);
	else if (packet.opcode == MRC_OP_ACK && packet.ack.syndrome <= MRC_SYNDROME_ACK)
		take_ack(widened(packet.psn, acked_));
}

void Ledger::pass_done_records()
{
	while (done_ != posted_ && (forged || find(done_).done()))
		done_++;
	for (; oldest_ != done_ && oldest_ != completed_; oldest_++)
		records_.pop_front();
}

void Ledger::placed(const mrc_packet &packet, const Source &source)
{
	if (forged)
		return;

	Record &record = find(source.message);
	const u32 part = source.offset / config_.pmtu;
	const u64 index = record.first_packet + part;

	check_headers(packet, source);
	require(!record.placed[part], "a packet is placed once");
	require(!ordered_ || (index == next_in_order_ && source.message == done_),
		"an RC QP places in order");
	placed_out_of_order += index < next_in_order_;
	next_in_order_ = std::max(next_in_order_, index + 1);
	record.placed[part] = true;
	record.missing--;
	bytes_placed += packet.data.payload_length;
	executed += record.awaits_response;
	steps++;
	pass_done_records();
}

u32 Ledger::delivered(const mrc_task &task)
{
	const u32 number = done_;

	if (forged)
		return number;

	Record &record = find(number);

	require(record.awaits_delivery && !record.missing && task.imm == record.message.imm,
		"immediates complete once, in order, after all earlier data");
	require(task.length == record.message.length && task.solicited == record.message.solicited,
		"a receive completion describes its message");
	record.awaits_delivery = false;
	steps++;
	pass_done_records();
	return number;
}

void Ledger::took_response(u32 number, const mrc_packet &packet, const Source &source)
{
	require(!unanswered_.empty() && number == unanswered_.front(),
		"a response goes to the oldest request that lacks one");

	Record &record = find(number);
	const mrc_data &data = packet.data;
	const bool read = record.message.op == MRC_READ;

	require(mrc_opcode_op(packet.opcode) == (read ? MRC_READ_RESPONSE : MRC_ATOMIC_RESPONSE) &&
			u64{ data.offset } + data.payload_length <=
				(read ? record.message.length : 0),
		"a response fits its request");
	if (!forged) {
		require(source.message == answered && data.offset == record.response_bytes,
			"responses land in order");
		require(!read || source.value >= record.found, "a READ sees every earlier write");
		require(read || data.original == record.found, "each atomic executes exactly once");
	}
	take_ack(record.end());
	record.response_bytes += data.payload_length;
	if (!mrc_opcode_has(packet.opcode, MRC_PKT_LAST) || record.fault == Fault::sink_lost)
		return;
	record.awaits_response = false;
	unanswered_.pop_front();
	answered++;
}

void Ledger::completed(mrc_status status)
{
	require(outstanding(), "a message completes once");

	const Record &record = find(completed_++);

	if (status == MRC_STATUS_OK) {
		require(forged ? record.end() <= next_new_ : record.done(),
			"success means that the whole message has been placed");
		require(!record.awaits_response,
			"a READ or an atomic succeeds only with its response");
		require(!failures, "nothing succeeds after a failure");
		successes++;
	} else if (failures++) {
		require(status == MRC_STATUS_FLUSHED, "all that follows a failure is flushed");
	} else {
		first_error = status;
		blamed_rightly = status == status_of(record.fault) ||
				 (status == MRC_STATUS_LOCAL_ERROR && record.unreadable);
	}
	steps++;
	pass_done_records();
}

} // namespace sim
