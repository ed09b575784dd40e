// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the driver's engine does for one QP: it drives the protocol's objects, acts on their tasks
// and keeps their ledgers. The clock and the network are those of the class that derives from it.
#pragma once

#include <functional>
#include <limits>
#include <memory>

#include "ledger.h"

namespace sim {

// A requester with the ledger of what it sends, and a responder for the same kind of message.
struct Channels : Halves {
	Channels(const QpConfig &settings, u32 qpn, u32 peer_qpn, bool peer_ordered, Time now)
		: Halves(settings, qpn, peer_qpn, now), config(settings),
		  ledger(settings, peer_ordered)
	{
	}

	const QpConfig config;
	Ledger ledger;
};

class Engine : public Channels {
public:
	static constexpr u64 unlimited = std::numeric_limits<u64>::max();

	Engine(const QpConfig &settings, u32 qpn, u32 peer_qpn, bool peer_ordered, Time now);
	virtual ~Engine() = default;

	bool has_room() const
	{
		return ledger.outstanding() < config.max_messages;
	}

	void submit(const Request &request);
	bool take_completion(mrc_status &status);

	// Sends all the data and probes that may leave.
	void transmit();

	// The frame comes back by release(). Replies wait for reply().
	void take(Frame *frame, const mrc_packet &packet);
	void refuse(const mrc_packet &packet, mrc_nack_reason reason);
	bool must_reply() const;
	void reply();

	Time deadline() const;
	void expire();
	void use_planes(u32 planes);
	void use_peer_planes(u32 planes);

	// The driver cannot allocate where packets arrive, so it opens them a little later.
	bool awaits_responses() const;
	void open_responses();

	// Likewise it gets larger rings at a deadline, `resize_time` after they are wanted.
	bool awaits_rings() const
	{
		return resize_at_ != MRC_NEVER;
	}

	// The bytes of the larger rings of all its channels.
	size_t window_memory() const
	{
		return grown_bytes() + (responses ? responses->grown_bytes() : 0);
	}

	// Goes to the error state, as it also does by itself when any of its parts fails.
	void stop();

	bool stopped() const
	{
		return stopped_;
	}

	Engine *peer = nullptr;
	std::unique_ptr<Channels> responses; // made when a READ or an atomic first needs them
	u64 receives = unlimited;
	u64 hold_budget = unlimited; // packets
	Time resize_time = 20 * us;
	bool has_ring_memory = true;
	bool lose_next_source = false; // of whichever WRITE or SEND packet leaves next
	u64 voided = 0; // packets of READ responses whose memory was gone
	std::function<void(u32 message)> on_immediate;

protected:
	virtual Time now() const = 0;
	// False if the host's queue is full.
	virtual bool send(const Frame &frame) = 0;
	// transmit() is to be called soon.
	virtual void wake() = 0;
	virtual void release(Frame *frame) = 0;

private:
	bool emit(const mrc_packet &packet, const Source &source = {});
	void transmit_on(Channels &channels);
	bool read_request(const mrc_packet &packet, const Source &source);
	void read_response(mrc_packet &packet, Source &source);
	mrc_task_result take_receive(Fault fault);
	void use_key(const mrc_packet &packet);
	mrc_task_result execute(const mrc_packet &packet, const Source &source);
	void post_response(const mrc_packet &request, const Source &source);
	mrc_task_result place_response(const mrc_packet &packet, const Source &source);
	void perform(Channels &channels, const mrc_task &task);
	void run_tasks(Channels &channels);
	void settle();
	void resize_windows();

	const u32 qpn_, peer_qpn_;
	u32 planes_, peer_planes_ = 0;
	u64 held_ = 0;
	Time resize_at_ = MRC_NEVER;
	bool has_receive_ = false, stopped_ = false;
	u64 word_ = 0, writes_ = 0; // its memory: what atomics act on, and the WRITE packets placed
	u32 rkey_ = first_rkey; // the one key that is valid
	std::vector<Fault> response_faults_; // by the number of the response
};

} // namespace sim
