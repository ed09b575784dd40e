// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A QP of a simulated host: an engine with a send queue, a timer and a network.
#pragma once

#include "clock.h"
#include "engine.h"

namespace sim {

class Host;

class Qp final : private Handler, public Engine {
public:
	Qp(Host &host, const QpConfig &settings, u32 qpn, unsigned remote_host, u32 peer_qpn,
	   bool peer_ordered);

	// Messages wait in `backlog` while the send queue is full, and until ring().
	void post(const Request &request);
	void post(u32 length, bool has_imm = false, bool signaled = true);
	void ring();
	void post_receives(u64 count);

	// Keeps `depth` messages outstanding from now on.
	void stream(mrc_operation op, u32 length, unsigned depth);

	bool finished() const
	{
		return backlog_.empty() && !ledger.outstanding();
	}

	Qp &far_end() const
	{
		return static_cast<Qp &>(*peer);
	}

	// For the host.
	void receive(Frame *frame, const mrc_packet &packet);
	void set_planes(u32 planes);
	void set_peer_planes(u32 planes);

	const unsigned peer_host;
	bool ready = true; // or else it ignores packets, like a QP in INIT
	Time opening_time = 10 * us; // that it takes to open the channels of responses
	std::function<void(mrc_status)> on_completion;
	// A reason to refuse the request, or 0.
	std::function<u8(const mrc_packet &)> refusal;

private:
	Time now() const override;
	bool send(const Frame &frame) override;
	void wake() override;
	void release(Frame *frame) override;
	void fire(Frame *) override;
	void complete();
	void open_responses_later();

	Host &host_;
	std::deque<Request> backlog_;
	Time armed_ = MRC_NEVER;
	unsigned idle_expiries_ = 0; // in a row. The end of one wait may show that another is over.
	bool opening_ = false;
};

} // namespace sim
