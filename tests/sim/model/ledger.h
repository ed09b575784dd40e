// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Follows the messages of one direction of a connection, and checks each step against the rules.
#pragma once

#include <deque>

#include "proto.h"

namespace sim {

class Ledger {
public:
	// `ordered` is the responder's.
	Ledger(const QpConfig &config, bool ordered);

	// Makes up the address and the immediate.
	mrc_message post(u32 length, bool has_imm, bool signaled);
	void sent(const mrc_packet &packet, const Source &source);
	void replied(const mrc_packet &packet);
	void placed(const mrc_packet &packet, const Source &source);

	// Returns the number of the message.
	u32 delivered(const mrc_task &task);
	void completed(mrc_status status);

	u32 outstanding() const
	{
		return posted_ - completed_;
	}

	u64 packets_sent = 0, packets_resent = 0, bytes_placed = 0;
	u64 steps = 0; // placements and completions
	u64 placed_out_of_order = 0, successes = 0, failures = 0;

private:
	struct Record {
		mrc_message message;
		u64 first_packet;
		u32 packets, missing;
		std::vector<bool> placed;
		bool delivered = false;

		bool done() const
		{
			return !missing && delivered == message.has_imm;
		}
	};

	Record &find(u32 number);
	void check_payload(const mrc_packet &packet, const Source &source);
	void pass_done_records();

	QpConfig config_;
	bool ordered_;
	std::deque<Record> records_; // from number `oldest_` on
	u32 oldest_ = 0, posted_ = 0, completed_ = 0;
	u32 done_ = 0; // the first message with something left to place or deliver
	u32 wimm_inflight_ = 0;
	u64 next_address_ = 0x7f0000001003;
	// Counted from the first packet of the connection.
	u64 packets_posted_ = 0, next_new_ = 0, next_in_order_ = 0, acknowledged_ = 0;
};

} // namespace sim
