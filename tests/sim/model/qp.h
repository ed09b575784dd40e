// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the software NIC does for one QP: it drives the two halves, and keeps their ledgers.
#pragma once

#include <limits>

#include "clock.h"
#include "ledger.h"

namespace sim {

class Host;

class Qp : private Handler, public Halves {
public:
	static constexpr u64 unlimited = std::numeric_limits<u64>::max();

	Qp(Host &host, const QpConfig &settings, u32 qpn, unsigned remote_host, u32 peer_qpn,
	   bool peer_ordered);

	// Messages wait in `backlog` while the send queue is full, and until ring().
	void post(u32 length, bool has_imm = false, bool signaled = true);
	void ring();
	void post_receives(u64 count);

	// Keeps `depth` messages outstanding from now on.
	void stream(u32 length, unsigned depth);

	bool finished() const
	{
		return backlog_.empty() && !ledger.outstanding();
	}

	// For the host.
	void receive(Frame *frame, const mrc_packet &packet);
	void set_planes(u32 planes);
	void set_peer_planes(u32 planes);

	const QpConfig config;
	const unsigned peer_host;
	Qp *peer = nullptr;
	Ledger ledger; // of what this end sends

	bool ready = true; // or else it ignores packets, like a QP in INIT
	u64 receives = unlimited;
	u64 hold_budget = unlimited; // packets
	std::function<void(mrc_status)> on_completion;
	std::function<void(u32 message)> on_immediate;
	// A reason to refuse the request, or 0.
	std::function<u8(const mrc_packet &)> refusal;

private:
	struct Request {
		u32 length;
		bool has_imm, signaled;
	};

	void fire(Frame *) override;
	void take_request(Frame *frame, const mrc_packet &packet);
	void perform(const mrc_task &task);
	void serve();
	void complete();
	void transmit();

	Host &host_;
	std::deque<Request> backlog_;
	Time armed_ = MRC_NEVER;
	u64 held_ = 0;
};

} // namespace sim
