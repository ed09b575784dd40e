// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "bench.h"

namespace sim {
namespace {

QpConfig adjusted(void (*adjust)(QpConfig &))
{
	QpConfig config;

	config.pmtu = pmtu;
	config.first_psn = first_psn;
	config.planes = first_planes(2);
	if (adjust)
		adjust(config);
	return config;
}

QpConfig with_order(QpConfig config, int ordered)
{
	config.ordered = ordered < 0 ? config.ordered : ordered;
	return config;
}

} // namespace

Bench::Bench(void (*adjust)(QpConfig &), int responder_ordered)
	: config(adjusted(adjust)), sender(config, 0x111, 0x222, now),
	  receiver(with_order(config, responder_ordered), 0x222, 0x111, now)
{
}

// Takes back the buffers that the responder still holds.
Bench::~Bench()
{
	mrc_task task;

	mrc_rsp_abort(receiver.rsp);
	while (mrc_rsp_task(receiver.rsp, &task))
		delete static_cast<u32 *>(task.buffer);
}

void Bench::post(u32 length, bool has_imm, unsigned count, bool fenced)
{
	while (count--) {
		mrc_message message = make_message(MRC_WRITE, length);

		message.remote_addr = 0x10000;
		message.rkey = 0xabcd;
		message.imm = posted_++;
		message.has_imm = has_imm;
		message.fenced = fenced;
		mrc_req_post(sender.req, &message);
	}
}

Packets Bench::send()
{
	std::array<mrc_segment, 7> burst{};
	Packets writes;
	unsigned count;

	do {
		count = sender.burst(now, burst);
		for (const mrc_segment &segment : std::span(burst).first(count))
			(segment.pkt.opcode == MRC_OP_PROBE ? probes : writes)
				.push_back(Frame(segment).decode());
	} while (count == burst.size());
	return writes;
}

void Bench::run_tasks()
{
	mrc_task task;

	while (mrc_rsp_task(receiver.rsp, &task)) {
		const auto *index = static_cast<const u32 *>(task.buffer);

		if (task.kind == MRC_TASK_DELIVER && deliver_result == MRC_TASK_DONE)
			immediates.push_back(task.imm);
		if (index)
			(task.kind == MRC_TASK_PLACE ? placed : discarded).push_back(*index);
		if (task.kind == MRC_TASK_PLACE && denied.contains(*index))
			mrc_rsp_done(receiver.rsp, MRC_TASK_ACCESS_DENIED);
		else if (task.kind != MRC_TASK_DISCARD)
			mrc_rsp_done(receiver.rsp, index ? place_result : deliver_result);
		delete index;
	}
}

Packets Bench::serve()
{
	Packets replies;
	mrc_packet reply;

	run_tasks();
	while (mrc_rsp_reply(receiver.rsp, now, &reply))
		replies.push_back(Frame(reply).decode());
	return replies;
}

// The buffers are on the heap, so that the sanitizer sees any that is lost or returned twice.
Packets Bench::deliver(const Packets &requests, bool as_batch)
{
	Packets replies;

	now += trip;
	for (const mrc_packet &request : requests) {
		auto *index = new u32((request.psn - config.first_psn) & MRC_PSN_MASK);

		if (!mrc_rsp_receive(receiver.rsp, now, &request, index, may_hold))
			delete index;
		run_tasks();
		if (as_batch && &request != &requests.back() && !mrc_rsp_must_reply(receiver.rsp))
			continue;
		for (const mrc_packet &reply : serve())
			replies.push_back(reply);
	}
	return replies;
}

Packets Bench::deliver_batch(const Packets &requests)
{
	return deliver(requests, true);
}

void Bench::answer(const Packets &replies)
{
	now += trip;
	for (const mrc_packet &reply : replies)
		sender.take_reply(now, reply);
}

void Bench::exchange()
{
	for (Packets requests = send(); !requests.empty() || !probes.empty(); requests = send()) {
		requests.insert(requests.end(), probes.begin(), probes.end());
		probes.clear();
		answer(deliver(requests));
	}
}

Packets Bench::expire()
{
	const Time deadline = mrc_req_deadline(sender.req);

	require(deadline != MRC_NEVER, "there is a deadline to wait for");
	now = std::max(now, deadline);
	mrc_req_expire(sender.req, now);
	return send();
}

Statuses Bench::completions()
{
	Statuses statuses;
	mrc_status status;

	while (mrc_req_complete(sender.req, &status))
		statuses.push_back(status);
	return statuses;
}

Numbers opcodes(const Packets &packets)
{
	Numbers numbers;

	for (const mrc_packet &packet : packets)
		numbers.push_back(packet.opcode);
	return numbers;
}

Numbers indexes(const Packets &packets)
{
	Numbers numbers;

	for (const mrc_packet &packet : packets)
		numbers.push_back(packet.psn - first_psn);
	return numbers;
}

mrc_packet only(const Packets &packets, u8 opcode)
{
	Packets found;

	for (const mrc_packet &packet : packets)
		if (packet.opcode == opcode)
			found.push_back(packet);
	require(found.size() == 1, "there is one packet with the opcode");
	return found[0];
}

mrc_packet trimmed(mrc_packet packet, mrc_class how)
{
	Frame frame(packet);

	frame.length = 20;
	frame.path.traffic_class = how;
	return frame.decode();
}

} // namespace sim
