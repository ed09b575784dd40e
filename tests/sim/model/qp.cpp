// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "qp.h"

#include "host.h"

namespace sim {

Qp::Qp(Host &host, const QpConfig &settings, u32 qpn, unsigned remote_host, u32 peer_qpn,
       bool peer_ordered)
	: Engine(settings, qpn, peer_qpn, peer_ordered, host.clock.now()), peer_host(remote_host),
	  host_(host)
{
}

Time Qp::now() const
{
	return host_.clock.now();
}

bool Qp::send(const Frame &frame)
{
	return host_.send(frame, peer_host);
}

void Qp::wake()
{
	if (armed_ != now())
		host_.clock.schedule(now(), *this);
	armed_ = now();
}

void Qp::release(Frame *frame)
{
	host_.fabric.release(frame);
}

void Qp::post(const Request &request)
{
	backlog_.push_back(request.normalized(config.ordered));
}

void Qp::post(u32 length, bool has_imm, bool signaled)
{
	post({ MRC_WRITE, length, has_imm, signaled });
}

void Qp::stream(mrc_operation op, u32 length, unsigned depth)
{
	on_completion = [=, this](mrc_status status) {
		if (status == MRC_STATUS_OK)
			post({ op, length });
	};
	while (depth--)
		post({ op, length });
	ring();
}

void Qp::post_receives(u64 count)
{
	receives += count;
}

void Qp::set_planes(u32 planes)
{
	use_planes(planes);
	ring();
}

void Qp::set_peer_planes(u32 planes)
{
	use_peer_planes(planes);
	ring();
}

void Qp::complete()
{
	for (;;) {
		mrc_status status;

		for (; !backlog_.empty() && has_room(); backlog_.pop_front())
			submit(backlog_.front());
		if (!take_completion(status))
			return;
		if (on_completion)
			on_completion(status);
	}
}

// Like the driver, this leaves a timer alone that will fire too early.
void Qp::ring()
{
	reply();
	complete();
	transmit();
	if (stopped())
		complete();

	const Time due = deadline();

	if (due < armed_) {
		armed_ = std::max(due, now());
		host_.clock.schedule(armed_, *this);
	}
}

void Qp::fire(Frame *)
{
	if (now() != armed_)
		return;
	if (now() < host_.stalled_until()) {
		armed_ = host_.stalled_until();
		host_.clock.schedule(armed_, *this);
		return;
	}
	armed_ = MRC_NEVER;
	expire();
	ring();
	idle_expiries_ = deadline() > now() ? 0 : idle_expiries_ + 1;
	require(idle_expiries_ < 3, "an expiry moves the deadline on");
}

void Qp::open_responses_later()
{
	opening_ = true;
	host_.clock.after(opening_time, [this] {
		open_responses();
		ring();
	});
}

void Qp::receive(Frame *frame, const mrc_packet &packet)
{
	const bool is_reply = mrc_opcode_has(packet.opcode, MRC_PKT_REPLY);

	if (!ready) {
		release(frame);
		return;
	}
	if (const u8 reason = refusal && !is_reply ? refusal(packet) : 0) {
		refuse(packet, static_cast<mrc_nack_reason>(reason));
		release(frame);
	} else {
		take(frame, packet);
	}
	if (!opening_ && awaits_responses())
		open_responses_later();
	if (is_reply || responses || stopped() || awaits_rings())
		ring();
	else
		reply();
}

} // namespace sim
