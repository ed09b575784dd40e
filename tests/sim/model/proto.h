// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The driver's protocol code, for C++: owned storage, counted events and packets as bytes.
#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <unordered_map>
#include <vector>

extern "C" {
#include "foreign.h"
#include "proto/path/endpoint.h"
#include "proto/cc/profile.h"
#include "proto/channel/datagram.h"
#include "proto/path/ev_set.h"
#include "proto/op/resize.h"
}

// The kernel's macros would hide the functions of the standard library.
#undef min
#undef max
#undef clamp

namespace sim {

using Time = u64;
constexpr Time us = 1000, ms = 1000 * us, second = 1000 * ms;

// The protocol broke one of its promises.
struct Violation : std::runtime_error {
	using std::runtime_error::runtime_error;
};

inline void require(bool holds, const char *promise)
{
	if (!holds)
		throw Violation(promise);
}

constexpr u32 plane_bit(unsigned plane)
{
	return 1U << plane;
}

constexpr u32 first_planes(unsigned count)
{
	return (2U << count) - 2;
}

struct Events : mrc_observer {
	std::array<u64, MRC_EVENT_COUNT> counts{};
	std::function<void()> on_wake;

	Events()
	{
		notify = [](mrc_observer *self, const mrc_event *event) {
			static_cast<Events *>(self)->counts[event->id]++;
		};
		wake = [](mrc_observer *self) { static_cast<Events *>(self)->on_wake(); };
	}

	u64 operator[](mrc_event_id id) const
	{
		return counts[id];
	}

	void add(const Events &other)
	{
		for (size_t id = 0; id < counts.size(); id++)
			counts[id] += other.counts[id];
	}
};

#define SIM_EVENT_NAME(id, name) #name,
inline constexpr std::array event_names{ MRC_EVENTS(SIM_EVENT_NAME) };

// A signaled message with no address, key or immediate.
inline mrc_message make_message(mrc_operation op, u32 length)
{
	mrc_message message{};

	message.op = op;
	message.length = length;
	message.signaled = true;
	return message;
}

// What is to go wrong with a message.
enum class Fault : u8 {
	none,
	denied, // by the target's memory region
	unsupported, // by the target's QP
	bad_receive,
	no_receive, // ever
	source_lost, // the initiator cannot read the payload
	region_lost, // the target cannot read all of the response
	sink_lost, // the initiator cannot place the response
};

// Stands for a payload: where it comes from, and what its receiver will find.
struct Source {
	u32 message = 0, offset = 0;
	Fault fault = Fault::none;
	// An atomic's operands. In a READ response, the WRITE packets that the memory had taken.
	u64 value = 0, compare = 0;

	u64 applied(mrc_operation atomic, u64 word) const
	{
		return atomic == MRC_FETCH_ADD ? word + value : word == compare ? value : word;
	}
};

struct Handler;

// A packet as it travels. Its payload is not stored: `source` says which bytes it is.
struct Frame {
	std::array<u8, MRC_MAX_HEADERS> headers;
	mrc_path path;
	Source source;
	u32 length; // from the BTH on
	u32 from, to; // hosts
	Handler *taker = nullptr; // takes it in place of the host, if it is not MRC's

	Frame() = default;

	explicit Frame(const mrc_packet &packet, Source payload = {})
		: path(packet.path), source(payload), length(mrc_wire_length(&packet)), from(0),
		  to(0)
	{
		mrc_wire_encode(&packet, headers.data());
	}

	explicit Frame(const mrc_segment &segment)
		: Frame(segment.pkt, { segment.cookie, segment.pkt.data.offset })
	{
	}

	u8 opcode() const
	{
		return headers[0];
	}

	mrc_packet decode() const
	{
		mrc_packet packet;

		packet.path = path;
		require(mrc_wire_decode(&packet, headers.data(), length) == MRC_WIRE_OK,
			"what is encoded decodes");
		return packet;
	}
};

// The storage of a QPCC. The first requester to use it fills it in.
using Qpcc = std::shared_ptr<std::vector<u8>>;

// Both halves' settings, with the driver's defaults.
struct QpConfig {
	u64 seed = 1;
	u32 first_psn = 0x100;
	u16 pmtu = 4096;
	u8 mpr = MRC_DEFAULT_MPR;
	u16 max_wimm = 32; // A device's default.
	u32 max_messages = 128;
	u16 ev_count = 0;
	u32 planes = first_planes(MRC_MAX_PLANES); // those that it may use
	u32 sack_threshold = 0; // another NIC's, or 0 for ours
	u8 timeout = 16; // 67 ms
	u8 retry_linear = 7;
	u8 retry_exp = 0;
	u8 rnr_retry = MRC_RNR_FOREVER;
	u8 rnr_timer = MRC_DEFAULT_RNR_TIMER;
	u8 max_rd_atomic = 16, max_dest_rd_atomic = 16;
	bool ordered = false;
	bool responses = false;
	bool flow_label = true;
	bool dynamic_mpr = false;
	bool trim_nack = true;
	bool service_time = true;
	bool timestamps = false; // a TSETH in each WRITE, as another NIC may send
	bool shares_window = true; // with its host's other QPs to the same peer
	Qpcc qpcc{}; // or else it gets its own
	// Without this, as in the driver, any MPR but the default is one that a program has fixed.
	std::optional<bool> grows = {};
	const mrc_ev_set *evs = nullptr; // a profile's, with `ev_count` to match

	bool window_grows() const
	{
		return !dynamic_mpr && grows.value_or(mpr == MRC_DEFAULT_MPR);
	}

	mrc_connection connection(Events &events, u32 local_qpn, u32 remote_qpn) const
	{
		return { .observer = &events,
			 .seed = seed * 0x10001 + local_qpn,
			 .local_qpn = local_qpn,
			 .remote_qpn = remote_qpn,
			 .pmtu = pmtu,
			 .ordered = ordered,
			 .responses = responses,
			 .flow_label = flow_label,
			 .dynamic_mpr = dynamic_mpr };
	}

	mrc_req_config requester(const mrc_connection &conn) const
	{
		return { { conn, first_psn, mpr, timeout, retry_linear, retry_exp, trim_nack,
			   service_time, window_grows(), nullptr },
			 max_messages,
			 ev_count,
			 max_wimm,
			 max_rd_atomic,
			 rnr_retry,
			 rnr_timer };
	}

	mrc_rsp_config responder(const mrc_connection &conn) const
	{
		return { { conn, first_psn, mpr, service_time, window_grows() }, max_wimm };
	}
};

// A requester and a responder in storage of their own.
class Halves {
public:
	Halves(const QpConfig &config, u32 local_qpn, u32 remote_qpn, Time now)
		: qpcc(config.qpcc ? config.qpcc : std::make_shared<std::vector<u8>>()),
		  timestamps_(config.timestamps)
	{
		const mrc_connection conn = config.connection(events, local_qpn, remote_qpn);
		mrc_req_config req_config = config.requester(conn);
		const mrc_rsp_config rsp_config = config.responder(conn);

		if (qpcc->empty()) {
			qpcc->resize(mrc_qpcc_size());
			mrc_qpcc_init(qpcc->data(), config.pmtu, config.trim_nack, conn.seed);
		}
		req_config.channel.qpcc = reinterpret_cast<mrc_qpcc *>(qpcc->data());
		req_storage_.resize(mrc_req_size(&req_config));
		rsp_storage_.resize(mrc_rsp_size(&rsp_config));
		req = mrc_req_init(req_storage_.data(), &req_config);
		rsp = mrc_rsp_init(rsp_storage_.data(), &rsp_config);
		if (config.sack_threshold)
			foreign_set_sack_threshold(rsp, config.sack_threshold);
		if (config.evs) {
			mrc_req_set_evs(req, config.evs);
			mrc_rsp_set_evs(rsp, config.evs);
		}
		mrc_req_set_planes(req, now, config.planes);
		mrc_rsp_set_rnr_timer(rsp, config.rnr_timer);
	}

	Halves(const Halves &) = delete;

	// mrc_req_burst(), with the timestamps put in. The requester does not count their bytes and the
	// peer does, which is no worse than a peer that counts duplicates.
	unsigned burst(Time now, std::span<mrc_segment> segments)
	{
		const unsigned count = mrc_req_burst(req, now, segments.data(), segments.size());
		const u16 stamp = now >> MRC_TICK_SHIFT;

		for (mrc_segment &segment : segments.first(count))
			if (timestamps_ && mrc_opcode_has(segment.pkt.opcode, MRC_PKT_DATA)) {
				segment.pkt.timestamp = { stamp, true, false };
				mrc_wire_set_length(&segment.pkt);
				stamps_[segment.pkt.psn] = stamp;
			}
		return count;
	}

	// mrc_req_receive(), with the timestamp taken out of a SACK, which leaves the service time.
	void take_reply(Time now, mrc_packet reply)
	{
		if (timestamps_ && reply.opcode == MRC_OP_SACK) {
			const u32 psn =
				reply.sack.cack_psn + static_cast<s16>(reply.sack.ack_offset);

			reply.sack.timestamp -= stamps_[psn & MRC_PSN_MASK];
		}
		mrc_req_receive(req, now, &reply);
	}

	mrc_req_info info() const
	{
		mrc_req_info info;

		mrc_req_query(req, &info);
		return info;
	}

	bool wants_rings() const
	{
		return mrc_req_rings_wanted(req) || mrc_rsp_rings_wanted(rsp);
	}

	Time review_time() const
	{
		return std::min(mrc_req_review_time(req), mrc_rsp_review_time(rsp));
	}

	// Like the driver's work item, frees larger rings that are idle, and makes those wanted.
	void resize(Time now, bool has_memory = true)
	{
		if (mrc_req_shrink(req, now))
			req_rings_ = Storage();
		if (mrc_rsp_shrink(rsp, now))
			rsp_rings_ = Storage();
		grow(req_rings_, mrc_req_rings_wanted(req), has_memory,
		     [&](void *storage) { mrc_req_grow(req, now, storage); });
		grow(rsp_rings_, mrc_rsp_rings_wanted(rsp), has_memory,
		     [&](void *storage) { mrc_rsp_grow(rsp, now, storage); });
	}

	// The bytes that it has beyond those that it started with.
	size_t grown_bytes() const
	{
		return req_rings_.size() + rsp_rings_.size();
	}

	const Qpcc qpcc;
	Events events;
	mrc_req *req;
	mrc_rsp *rsp;

private:
	using Storage = std::vector<u8>;

	static void grow(Storage &rings, size_t bytes, bool has_memory, const auto &hand_over)
	{
		if (!bytes)
			return;

		Storage larger(has_memory ? bytes : 0);

		hand_over(has_memory ? larger.data() : nullptr);
		if (has_memory)
			rings = std::move(larger);
	}

	Storage req_storage_, rsp_storage_, req_rings_, rsp_rings_;
	const bool timestamps_;
	std::unordered_map<u32, u16> stamps_; // of each PSN's latest sending
};

} // namespace sim
