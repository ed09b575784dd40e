// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "ledger.h"

namespace sim {

Ledger::Ledger(const QpConfig &config, bool ordered) : config_(config), ordered_(ordered)
{
}

mrc_message Ledger::post(u32 length, bool has_imm, bool signaled)
{
	const u32 packets = length ? (length - 1) / config_.pmtu + 1 : 1;
	mrc_message message = make_message(MRC_WRITE, length);

	message.remote_addr = next_address_;
	message.rkey = 0xabcd00 + posted_;
	message.imm = ~posted_;
	message.has_imm = has_imm;
	message.solicited = posted_ % 3 == 0;
	message.signaled = signaled;
	records_.push_back(
		{ message, packets_posted_, packets, packets, std::vector<bool>(packets) });
	next_address_ += length + 1;
	packets_posted_ += packets;
	posted_++;
	return message;
}

Ledger::Record &Ledger::find(u32 number)
{
	require(number - oldest_ < records_.size(), "a message is touched only until it completes");
	return records_[number - oldest_];
}

void Ledger::check_payload(const mrc_packet &packet, const Source &source)
{
	const mrc_message &message = find(source.message).message;

	require(source.offset % config_.pmtu == 0 && source.offset < std::max(message.length, 1U) &&
			packet.data.payload_length ==
				std::min<u32>(config_.pmtu, message.length - source.offset),
		"messages are cut at the PMTU");
	require(packet.data.va == message.remote_addr + source.offset &&
			packet.data.rkey == message.rkey &&
			packet.data.message_length == message.length,
		"every byte goes to its own address");
}

void Ledger::sent(const mrc_packet &packet, const Source &source)
{
	const Record &record = find(source.message);
	const u64 index = record.first_packet + source.offset / config_.pmtu;

	check_payload(packet, source);
	require(source.message - completed_ < outstanding(), "a completed message is not read");
	require(packet.psn == ((config_.first_psn + index) & MRC_PSN_MASK),
		"a packet keeps its PSN");
	require(index < acknowledged_ + u64{ config_.mpr } * MRC_MPR_UNIT, "the MPR is respected");
	packets_sent++;
	if (packet.retransmit) {
		require(index < next_new_, "only a resend has the rtx bit");
		packets_resent++;
		return;
	}
	require(index == next_new_++, "new packets leave in order");
	wimm_inflight_ += record.message.has_imm && !source.offset;
	require(wimm_inflight_ <= config_.max_wimm, "the WriteIMM limit is respected");
}

void Ledger::replied(const mrc_packet &packet)
{
	if (packet.opcode == MRC_OP_NACK)
		return;

	const u32 psn = packet.opcode == MRC_OP_SACK ? packet.sack.cack_psn : packet.psn;
	const u64 gain = (psn + 1 - config_.first_psn - acknowledged_) & MRC_PSN_MASK;

	if (gain <= next_new_ - acknowledged_)
		acknowledged_ += gain;
}

void Ledger::pass_done_records()
{
	while (done_ != posted_ && find(done_).done())
		done_++;
	for (; oldest_ != done_ && oldest_ != completed_; oldest_++)
		records_.pop_front();
}

void Ledger::placed(const mrc_packet &packet, const Source &source)
{
	Record &record = find(source.message);
	const u32 part = source.offset / config_.pmtu;
	const u64 index = record.first_packet + part;

	check_payload(packet, source);
	require(!record.placed[part], "a packet is placed once");
	require(!ordered_ || (index == next_in_order_ && source.message == done_),
		"an RC QP places in order");
	placed_out_of_order += index < next_in_order_;
	next_in_order_ = std::max(next_in_order_, index + 1);
	record.placed[part] = true;
	record.missing--;
	bytes_placed += packet.data.payload_length;
	steps++;
	pass_done_records();
}

u32 Ledger::delivered(const mrc_task &task)
{
	const u32 number = done_;
	Record &record = find(number);

	require(record.message.has_imm && !record.missing && task.imm == record.message.imm,
		"immediates complete once, in order, after all earlier data");
	require(task.length == record.message.length && task.solicited == record.message.solicited,
		"a receive completion describes its message");
	record.delivered = true;
	steps++;
	pass_done_records();
	return number;
}

void Ledger::completed(mrc_status status)
{
	require(outstanding(), "a message completes once");

	const Record &record = find(completed_++);

	if (status == MRC_STATUS_OK) {
		require(record.done(), "success means that the whole message has been placed");
		require(!failures, "nothing succeeds after a failure");
		wimm_inflight_ -= record.message.has_imm;
	}
	(status == MRC_STATUS_OK ? successes : failures)++;
	steps++;
	pass_done_records();
}

} // namespace sim
