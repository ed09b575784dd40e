// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A QP with no network and no timer: its owner carries its packets, and moves its clock.
#pragma once

#include "engine.h"

namespace sim {

class ManualQp final : public Engine {
public:
	ManualQp(const QpConfig &settings, u32 qpn, u32 peer_qpn, const Time &clock)
		: Engine(settings, qpn, peer_qpn, settings.ordered, clock), clock_(clock)
	{
	}

	// The buffers are on the heap, so that the sanitizer sees any that is lost or returned twice.
	void receive(const Frame &frame, const mrc_packet &packet)
	{
		take(new Frame(frame), packet);
		if (awaits_responses() && !slow_to_open)
			open_responses();
	}

	// What the driver does after each call.
	void drive()
	{
		mrc_status status;

		reply();
		do {
			woken_ = false;
			transmit();
		} while (woken_);
		while (take_completion(status))
			completions.push_back(status);
	}

	std::deque<Frame> outbox;
	std::vector<mrc_status> completions;
	std::function<void(const Frame &)> on_send;
	bool queue_is_full = false; // for all but replies
	bool slow_to_open = false; // the owner calls open_responses()

private:
	Time now() const override
	{
		return clock_;
	}

	bool send(const Frame &frame) override
	{
		if (queue_is_full && frame.path.traffic_class != MRC_CLASS_CONTROL)
			return false;
		if (on_send)
			on_send(frame);
		outbox.push_back(frame);
		return true;
	}

	void wake() override
	{
		woken_ = true;
	}

	void release(Frame *frame) override
	{
		delete frame;
	}

	const Time &clock_;
	bool woken_ = false;
};

} // namespace sim
