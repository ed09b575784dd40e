// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "engine.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace sim {
namespace {

// Judged by the bytes, and not by the protocol's own tables.
bool is_plain_mrc(const Frame &frame)
{
	const u8 opcode = frame.opcode(), reserved_bits = 0x4f;

	return ((opcode >= 0xc6 && opcode <= 0xcb) || opcode == 0xd1 ||
		(opcode >= 0xdc && opcode <= 0xde)) &&
	       !(frame.headers[8] & reserved_bits);
}

} // namespace

Engine::Engine(const QpConfig &settings, u32 qpn, u32 peer_qpn, bool peer_ordered, Time now)
	: Channels(settings, qpn, peer_qpn, peer_ordered, now), qpn_(qpn), peer_qpn_(peer_qpn),
	  planes_(settings.planes)
{
	events.on_wake = [this] { wake(); };
}

bool Engine::awaits_responses() const
{
	return !responses && mrc_rsp_lacks_response_room(rsp);
}

void Engine::open_responses()
{
	if (responses || stopped_)
		return;

	const u16 room = std::bit_ceil(2U * config.max_dest_rd_atomic);
	QpConfig settings = config;

	settings.responses = true;
	settings.qpcc = qpcc;
	settings.seed = ~config.seed;
	settings.mpr = MRC_DEFAULT_MPR;
	settings.dynamic_mpr = false;
	settings.grows = true;
	settings.max_messages = room;
	settings.timeout = 16;
	settings.retry_linear = 0;
	settings.retry_exp = MRC_RETRY_FOREVER;
	settings.planes &= planes_;
	responses = std::make_unique<Channels>(settings, qpn_, peer_qpn_, true, now());
	responses->events.on_wake = events.on_wake;
	responses->ledger.forged = ledger.forged;
	mrc_rsp_set_planes(responses->rsp, planes_);
	if (peer_planes_)
		mrc_req_set_peer_planes(responses->req, now(), peer_planes_);
	mrc_rsp_set_response_room(rsp, room);
	settle();
}

void Engine::use_planes(u32 planes)
{
	planes_ = planes;
	for (Channels *channels : { static_cast<Channels *>(this), responses.get() })
		if (channels) {
			mrc_req_set_planes(channels->req, now(), planes & config.planes);
			mrc_rsp_set_planes(channels->rsp, planes);
		}
}

void Engine::use_peer_planes(u32 planes)
{
	peer_planes_ = planes;
	mrc_req_set_peer_planes(req, now(), planes);
	if (responses)
		mrc_req_set_peer_planes(responses->req, now(), planes);
}

void Engine::submit(const Request &request)
{
	const mrc_message message = ledger.post(request);

	if (mrc_needs_response(request.op))
		open_responses();
	mrc_req_post(req, &message);
}

bool Engine::take_completion(mrc_status &status)
{
	if (!mrc_req_complete(req, &status))
		return false;
	ledger.completed(status);
	return true;
}

bool Engine::emit(const mrc_packet &packet, const Source &source)
{
	const Frame frame(packet, source);

	require(ledger.extended || peer->ledger.extended || is_plain_mrc(frame),
		"programs that only write keep to MRC 1.0");
	return send(frame);
}

// False if the payload cannot be read.
bool Engine::read_request(const mrc_packet &packet, const Source &source)
{
	if (mrc_needs_response(mrc_opcode_op(packet.opcode)) ||
	    (source.fault != Fault::source_lost && !std::exchange(lose_next_source, false)))
		return true;
	ledger.lost_source(source.message);
	mrc_req_source_lost(req, source.message);
	settle();
	return false;
}

// Each region goes at the first moment that a program could know that its READ is over.
void Engine::read_response(mrc_packet &packet, Source &source)
{
	if (mrc_opcode_op(packet.opcode) != MRC_READ_RESPONSE)
		return;
	source.value = writes_;
	require(source.message < peer->ledger.answered || peer->ledger.forged ||
			packet.data.rkey == rkey_,
		"a key outlives the READs that were posted before its invalidation");
	if (source.message < peer->ledger.answered ||
	    (response_faults_.at(source.message) == Fault::region_lost &&
	     source.offset >= packet.data.message_length / 2 / config.pmtu * config.pmtu)) {
		mrc_req_void_response(&packet);
		voided++;
	}
}

// Bursts of one let the rules be checked around each packet.
void Engine::transmit_on(Channels &channels)
{
	mrc_segment segment{};
	mrc_packet &packet = segment.pkt;

	for (;;) {
		const bool blocked = channels.ledger.outstanding() < channels.config.max_messages &&
				     mrc_req_blocked(channels.req);

		if (!channels.burst(now(), { &segment, 1 }))
			return;
		require(packet.response == channels.config.responses, "a packet names its channel");
		if (!mrc_opcode_has(packet.opcode, MRC_PKT_DATA)) {
			if (!emit(packet))
				mrc_req_unsent(channels.req, now(), MRC_NO_PSN);
			continue;
		}

		const bool is_new = !packet.retransmit && !channels.ledger.never_left(packet);
		Source source = channels.ledger.sent(segment);

		if (is_new) {
			const mrc_req_info info = channels.info();

			require(info.inflight <= info.cwnd, "the congestion window is respected");
			require(!blocked, "a blocked requester sends nothing new");
		}
		if (packet.response)
			read_response(packet, source);
		if ((packet.response || read_request(packet, source)) && !emit(packet, source)) {
			channels.ledger.unsent(packet);
			mrc_req_unsent(channels.req, now(), packet.psn);
		}
	}
}

void Engine::transmit()
{
	transmit_on(*this);
	if (responses)
		transmit_on(*responses);
}

mrc_task_result Engine::take_receive(Fault fault)
{
	if (fault == Fault::no_receive || (!has_receive_ && !receives))
		return MRC_TASK_NO_RECEIVE;
	receives -= !std::exchange(has_receive_, true);
	return MRC_TASK_DONE;
}

void Engine::post_response(const mrc_packet &request, const Source &source)
{
	const mrc_operation op = mrc_opcode_op(request.opcode);
	mrc_message response = make_message(MRC_READ_RESPONSE, request.data.message_length);

	require(responses && responses->ledger.outstanding() < responses->config.max_messages,
		"a request is executed only when there is room for its response");
	response.rkey = request.data.rkey;
	if (mrc_is_atomic(op)) {
		response = make_message(MRC_ATOMIC_RESPONSE, 0);
		response.original = std::exchange(word_, source.applied(op, word_));
	}
	response_faults_.push_back(source.fault);
	responses->ledger.post_response(response);
	mrc_req_post(responses->req, &response);
}

void Engine::use_key(const mrc_packet &packet)
{
	if (peer->ledger.forged)
		return;
	require(!mrc_opcode_has(packet.opcode, MRC_PKT_RETH) || packet.data.rkey == rkey_,
		"no packet comes to a key before its registration or after its invalidation");
	if (mrc_opcode_has(packet.opcode, MRC_PKT_IETH))
		require(packet.data.imm == rkey_++, "each key is invalidated once, in order");
}

mrc_task_result Engine::execute(const mrc_packet &packet, const Source &source)
{
	const mrc_operation op = mrc_opcode_op(packet.opcode);

	require(has_receive_ == (op == MRC_SEND || mrc_opcode_has(packet.opcode, MRC_PKT_IMMDT)) ||
			!config.ordered,
		"an RC QP has a receive set aside exactly while it needs one");
	if (source.fault == Fault::denied)
		return MRC_TASK_ACCESS_DENIED;
	if (source.fault == Fault::unsupported)
		return MRC_TASK_UNSUPPORTED;
	if (source.fault == Fault::bad_receive)
		return MRC_TASK_QP_FAULT;

	use_key(packet);
	peer->ledger.placed(packet, source);
	writes_ += op == MRC_WRITE;
	if (op == MRC_SEND && mrc_opcode_has(packet.opcode, MRC_PKT_LAST))
		has_receive_ = false;
	if (mrc_needs_response(op))
		post_response(packet, source);
	return MRC_TASK_DONE;
}

mrc_task_result Engine::place_response(const mrc_packet &packet, const Source &source)
{
	u32 number;

	if (!mrc_req_take_response(req, now(), packet.opcode, packet.data.message_length,
				   &number)) {
		require(mrc_req_status(req) != MRC_STATUS_OK,
			"a refused response stops the requester");
		// Only a fault of the peer's own draws a NAK.
		if (packet.opcode != MRC_OP_ERROR_RESPONSE)
			mrc_rsp_abort(responses->rsp);
		return MRC_TASK_ACCESS_DENIED;
	}
	ledger.took_response(number, packet, source);
	if (!ledger.forged)
		peer->responses->ledger.placed(packet, source);
	if (ledger.fault_of(number) == Fault::sink_lost) {
		mrc_req_abort(req, MRC_STATUS_LOCAL_ERROR);
		mrc_rsp_abort(responses->rsp);
	} else if (mrc_opcode_has(packet.opcode, MRC_PKT_LAST)) {
		mrc_req_answered(req);
	}
	return MRC_TASK_DONE;
}

void Engine::perform(Channels &channels, const mrc_task &task)
{
	auto *frame = static_cast<Frame *>(task.buffer);

	if (task.kind == MRC_TASK_PLACE && channels.config.responses) {
		mrc_rsp_done(channels.rsp, place_response(frame->decode(), frame->source));
	} else if (task.kind == MRC_TASK_PLACE) {
		mrc_rsp_done(rsp, execute(frame->decode(), frame->source));
	} else if (task.kind == MRC_TASK_RESERVE) {
		void **waiting = mrc_rsp_waiting_buffer(rsp);

		require(waiting, "the packet that needs a receive is kept");
		mrc_rsp_done(rsp, take_receive(static_cast<Frame *>(*waiting)->source.fault));
	} else if (task.kind == MRC_TASK_DELIVER && take_receive(Fault::none) != MRC_TASK_DONE) {
		mrc_rsp_done(rsp, MRC_TASK_NO_RECEIVE);
	} else if (task.kind == MRC_TASK_DELIVER) {
		const u32 message = peer->ledger.delivered(task);

		has_receive_ = false;
		mrc_rsp_done(rsp, MRC_TASK_DONE);
		if (on_immediate)
			on_immediate(message);
	}
	if (frame) {
		held_--;
		release(frame);
	}
}

void Engine::run_tasks(Channels &channels)
{
	mrc_task task;

	while (mrc_rsp_task(channels.rsp, &task))
		perform(channels, task);
}

// Passes on what the last call has brought about in one of the objects to the others.
void Engine::settle()
{
	mrc_status status;
	bool failed = false;

	if (responses) {
		run_tasks(*responses);
		while (mrc_req_complete(responses->req, &status)) {
			responses->ledger.completed(status);
			if (status == MRC_STATUS_OK)
				mrc_rsp_response_done(rsp);
		}
		failed = mrc_req_status(responses->req) || mrc_rsp_status(responses->rsp);
	}
	if (!failed)
		run_tasks(*this);
	if (failed || mrc_req_status(req) || mrc_rsp_status(rsp))
		stop();
	if (!awaits_rings() && (wants_rings() || (responses && responses->wants_rings())))
		resize_at_ = now() + resize_time;
}

void Engine::resize_windows()
{
	resize_at_ = MRC_NEVER;
	resize(now(), has_ring_memory);
	if (responses)
		responses->resize(now(), has_ring_memory);
}

void Engine::stop()
{
	const bool first_time = !std::exchange(stopped_, true);
	mrc_packet ack;

	for (Channels *channels : { static_cast<Channels *>(this), responses.get() }) {
		if (!channels)
			continue;
		for (unsigned i = 0; first_time && i < MRC_PARTING_ACKS; i++)
			if (mrc_rsp_parting_ack(channels->rsp, now(), &ack))
				emit(ack);
		mrc_req_leave(channels->req);
		mrc_rsp_abort(channels->rsp);
		run_tasks(*channels);
	}
}

void Engine::take(Frame *frame, const mrc_packet &packet)
{
	Channels &channels = packet.response && responses ? *responses : *this;

	if (mrc_opcode_has(packet.opcode, MRC_PKT_REPLY)) {
		release(frame);
		channels.ledger.replied(packet);
		channels.take_reply(now(), packet);
	} else if (mrc_rsp_receive(channels.rsp, now(), &packet, frame, held_ < hold_budget)) {
		held_++;
	} else {
		release(frame);
	}
	if (&channels != this && !mrc_opcode_has(packet.opcode, MRC_PKT_REPLY))
		mrc_req_keep_alive(req, now(), &packet);
	settle();
}

void Engine::refuse(const mrc_packet &packet, mrc_nack_reason reason)
{
	foreign_refuse(packet.response && responses ? responses->rsp : rsp, now(), &packet, reason);
	settle();
}

bool Engine::must_reply() const
{
	return mrc_rsp_must_reply(rsp) || (responses && mrc_rsp_must_reply(responses->rsp));
}

void Engine::reply()
{
	mrc_packet packet;

	while (mrc_rsp_reply(rsp, now(), &packet))
		emit(packet);
	while (responses && mrc_rsp_reply(responses->rsp, now(), &packet))
		emit(packet);
}

Time Engine::deadline() const
{
	Time earliest = resize_at_;

	for (const Channels *channels :
	     std::initializer_list<const Channels *>{ this, responses.get() }) {
		if (!channels)
			continue;

		const Time due = mrc_req_deadline(channels->req);

		require(due != MRC_NEVER || stopped_ || !channels->ledger.outstanding(),
			"a requester with work to do has a deadline");
		earliest = std::min({ earliest, due, channels->review_time() });
	}
	return earliest;
}

void Engine::expire()
{
	if (now() >= std::min({ resize_at_, review_time(),
				responses ? responses->review_time() : MRC_NEVER }))
		resize_windows();
	mrc_req_expire(req, now());
	if (responses)
		mrc_req_expire(responses->req, now());
	settle();
}

} // namespace sim
