// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "qp.h"

#include "host.h"

namespace sim {

Qp::Qp(Host &host, const QpConfig &settings, u32 qpn, unsigned remote_host, u32 peer_qpn,
       bool peer_ordered)
	: Halves(settings, qpn, peer_qpn, host.clock.now()), config(settings),
	  peer_host(remote_host), ledger(settings, peer_ordered), host_(host)
{
}

void Qp::post(u32 length, bool has_imm, bool signaled)
{
	backlog_.push_back({ length, has_imm, signaled });
}

void Qp::stream(u32 length, unsigned depth)
{
	on_completion = [this, length](mrc_status status) {
		if (status == MRC_STATUS_OK)
			post(length);
	};
	while (depth--)
		post(length);
	ring();
}

void Qp::post_receives(u64 count)
{
	receives += count;
}

void Qp::set_planes(u32 planes)
{
	mrc_req_set_planes(req, host_.clock.now(), planes & config.planes);
	mrc_rsp_set_planes(rsp, planes);
	ring();
}

void Qp::set_peer_planes(u32 planes)
{
	mrc_req_set_peer_planes(req, host_.clock.now(), planes);
	ring();
}

void Qp::complete()
{
	for (;;) {
		mrc_status status;

		while (!backlog_.empty() && ledger.outstanding() < config.max_messages) {
			const Request &request = backlog_.front();
			const mrc_message message =
				ledger.post(request.length, request.has_imm, request.signaled);

			mrc_req_post(req, &message);
			backlog_.pop_front();
		}
		if (!mrc_req_complete(req, &status))
			return;
		ledger.completed(status);
		if (on_completion)
			on_completion(status);
	}
}

// Bursts of one let the rules be checked around each packet.
void Qp::transmit()
{
	mrc_segment segment{};
	const mrc_packet &packet = segment.pkt;

	for (;;) {
		const bool blocked =
			ledger.outstanding() < config.max_messages && mrc_req_blocked(req);

		if (!burst(host_.clock.now(), { &segment, 1 }))
			return;
		if (mrc_opcode_has(packet.opcode, MRC_PKT_DATA))
			ledger.sent(packet, { segment.cookie, segment.pkt.data.offset });
		if (mrc_opcode_has(packet.opcode, MRC_PKT_DATA) && !packet.retransmit) {
			const mrc_req_info now = info();

			require(now.inflight <= now.cwnd, "the congestion window is respected");
			require(!blocked, "a blocked requester sends nothing new");
		}
		host_.send(Frame(segment), peer_host);
	}
}

// Like the driver, this leaves a timer alone that will fire too early.
void Qp::ring()
{
	complete();
	transmit();

	const Time deadline = mrc_req_deadline(req);

	require(deadline != MRC_NEVER || finished(), "a requester with work to do has a deadline");
	if (deadline < armed_) {
		armed_ = std::max(deadline, host_.clock.now());
		host_.clock.schedule(armed_, *this);
	}
}

void Qp::fire(Frame *)
{
	const Time now = host_.clock.now();

	if (now != armed_)
		return;
	if (now < host_.stalled_until()) {
		armed_ = host_.stalled_until();
		host_.clock.schedule(armed_, *this);
		return;
	}
	armed_ = MRC_NEVER;
	mrc_req_expire(req, now);
	ring();
	require(armed_ > now, "an expiry moves the deadline on");
}

void Qp::perform(const mrc_task &task)
{
	if (task.buffer) {
		auto *frame = static_cast<Frame *>(task.buffer);

		if (task.kind == MRC_TASK_PLACE) {
			const mrc_packet packet = frame->decode();

			require(receives || !config.ordered ||
					!mrc_opcode_has(packet.opcode, MRC_PKT_IMMDT),
				"an RC QP places nothing of a packet that lacks its receive");
			peer->ledger.placed(packet, frame->source);
			mrc_rsp_done(rsp, MRC_TASK_DONE);
		}
		held_--;
		host_.fabric.release(frame);
	} else if (!receives) {
		mrc_rsp_done(rsp, MRC_TASK_NO_RECEIVE);
	} else if (task.kind == MRC_TASK_RESERVE) {
		mrc_rsp_done(rsp, MRC_TASK_DONE);
	} else {
		const u32 message = peer->ledger.delivered(task);

		receives--;
		mrc_rsp_done(rsp, MRC_TASK_DONE);
		if (on_immediate)
			on_immediate(message);
	}
}

void Qp::serve()
{
	mrc_packet reply;
	mrc_task task;

	while (mrc_rsp_task(rsp, &task))
		perform(task);
	while (mrc_rsp_reply(rsp, host_.clock.now(), &reply))
		host_.send(Frame(reply), peer_host);
}

void Qp::take_request(Frame *frame, const mrc_packet &packet)
{
	const Time now = host_.clock.now();
	const u8 reason = refusal ? refusal(packet) : 0;

	if (reason)
		mrc_rsp_refuse(rsp, now, &packet, static_cast<mrc_nack_reason>(reason));
	if (!reason && mrc_rsp_receive(rsp, now, &packet, frame, held_ < hold_budget))
		held_++;
	else
		host_.fabric.release(frame);
	serve();
}

void Qp::receive(Frame *frame, const mrc_packet &packet)
{
	if (ready && !mrc_opcode_has(packet.opcode, MRC_PKT_REPLY)) {
		take_request(frame, packet);
		return;
	}
	host_.fabric.release(frame);
	if (!ready)
		return;
	ledger.replied(packet);
	take_reply(host_.clock.now(), packet);
	ring();
}

} // namespace sim
