// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Follows the messages of one channel, and checks each step against the rules.
#pragma once

#include <deque>
#include <set>

#include "proto.h"

namespace sim {

// What a program posts. The ledger makes up addresses, immediates and operands.
struct Request {
	mrc_operation op = MRC_WRITE;
	u32 length = 0;
	bool has_imm = false, signaled = true, fenced = false;
	Fault fault = Fault::none;
	// A SEND that ends the key of all requests so far. The target registers its memory anew.
	bool invalidates = false;

	// Drops or corrects what the operation cannot have, a fault included.
	Request normalized(bool ordered) const;
};

constexpr u32 first_rkey = 0xabcd00;

class Ledger {
public:
	// `ordered` is the responder's.
	Ledger(const QpConfig &config, bool ordered);

	mrc_message post(const Request &request);
	void post_response(const mrc_message &response);

	// Returns what the segment carries.
	Source sent(const mrc_segment &segment);
	void unsent(const mrc_packet &packet);
	void lost_source(u32 number);
	void replied(const mrc_packet &packet);
	void placed(const mrc_packet &packet, const Source &source);

	// Returns the number of the message.
	u32 delivered(const mrc_task &task);

	// The requester takes `packet` for part of the response to message `number`.
	void took_response(u32 number, const mrc_packet &packet, const Source &source);
	void completed(mrc_status status);

	bool never_left(const mrc_packet &packet) const
	{
		return never_left_.contains(packet.psn);
	}

	Fault fault_of(u32 number)
	{
		return find(number).fault;
	}

	u32 outstanding() const
	{
		return posted_ - completed_;
	}

	// Replies and responses may be lies, so success means only that all was sent and answered.
	bool forged = false;

	u64 packets_sent = 0, packets_resent = 0, bytes_placed = 0;
	u64 steps = 0; // placements and completions
	u64 placed_out_of_order = 0, successes = 0, failures = 0;
	u32 executed = 0, answered = 0; // READs and atomics
	bool extended = false; // something other than a WRITE has been posted
	mrc_status first_error = MRC_STATUS_OK;
	bool blamed_rightly = false; // that error is the one that its message's fault calls for

private:
	struct Record {
		mrc_message message;
		u64 first_packet;
		u32 packets, missing;
		std::vector<bool> placed;
		Fault fault = Fault::none;
		u64 found = 0; // the word before an atomic, or the packets written before a READ
		u32 response_bytes = 0;
		bool awaits_delivery = false, awaits_response = false, unreadable = false;

		u64 end() const
		{
			return first_packet + packets;
		}

		bool done() const
		{
			return !missing && !awaits_delivery;
		}
	};

	Record &add(const mrc_message &message);
	Record &find(u32 number);
	Source source_of(u32 number, u32 offset);
	void check_headers(const mrc_packet &packet, const Source &source);
	void check_start(const Record &record, u32 number);
	void take_ack(u64 end);
	void pass_done_records();

	QpConfig config_;
	bool ordered_;
	std::deque<Record> records_; // from number `oldest_` on
	u32 oldest_ = 0, posted_ = 0, completed_ = 0;
	u32 done_ = 0; // the first message with something left to place or deliver
	std::deque<u64> wimm_ends_; // of the WriteIMMs in flight
	std::deque<u32> unanswered_; // the READs and atomics in flight
	u8 mpr_; // the largest window that the peer has offered
	std::set<u32> never_left_; // PSNs that the host's queue refused at their first sending
	u32 rkey_ = first_rkey;
	u64 next_address_ = 0x7f0000001003;
	u64 word_ = 0,
	    writes_ = 0; // the target's memory, once all that is posted has been executed
	// Counted from the first packet of the connection. A SACK moves only `acknowledged_`.
	u64 packets_posted_ = 0, next_new_ = 0, next_in_order_ = 0, acknowledged_ = 0, acked_ = 0;
};

} // namespace sim
