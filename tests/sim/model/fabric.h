// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Planes of leaves and spines, with priority queues, ECN, trimming and faults.
#pragma once

#include "clock.h"

namespace sim {

// One direction of a link.
struct Link {
	double rate = 100e9; // bits per second; 0 for no limit and no queue
	Time delay = 1300;
	Time jitter = 0; // the delay varies by up to this much either way
	double loss = 0;
	double duplication = 0;
	bool silent = false; // loses everything
};

struct Topology {
	unsigned planes = 4, hosts = 2, leaves = 2, spines = 4;
	bool pair = false; // two hosts and no switch
	Link link;
	// Ports mark from 0.2 to 0.8 of this depth, and trim at it or drop at 5 times it.
	// In full frames; 0 for one plane's bandwidth-delay product.
	unsigned queue = 0;
	unsigned buffer = 0; // full frames at which a switch drops, in place of that
	unsigned host_queue = 1000; // packets in a host's port, as in Linux's qdiscs
	unsigned frame = 4200;
	unsigned framing = 14 + 40 + MRC_UDP_LEN; // bytes on a link besides those from the BTH on
	unsigned burst = 0; // bytes that a port which was idle sends at once
	bool ecn = true;
	bool host_ecn = false; // the hosts' own ports mark too
	bool last_hop_ecn = true;
	bool trim = false;
	double first_mark = 0.2; // in place of that share of the depth
	// The low bits of an EV name its spine, as under Structured EV and SRv6. Or else leaves hash it.
	bool names_spines = false;
	std::vector<unsigned> host_leaves = {}; // or else host N is on leaf N % leaves

	unsigned leaf_of(unsigned host) const
	{
		return host_leaves.empty() ? host % leaves : host_leaves[host];
	}

	unsigned hops() const
	{
		return pair ? 1 : 4;
	}

	// Of a full frame and its reply between leaves, with every queue empty.
	Time rtt() const;
	unsigned depth() const;

	// Payload bits per second that one host's planes can carry.
	double ceiling(u32 pmtu) const;
};

struct PortCounters {
	u64 requests = 0; // WRITEs and probes that were offered to it
	u64 replies = 0;
	u64 lost = 0, duplicated = 0, overflowed = 0, trimmed = 0, marked = 0;
};

class Fabric;

class Port : public Handler {
public:
	enum class Node {
		host,
		leaf,
		spine
	};

	Port(Fabric &fabric, Node from, Node to, unsigned index);

	// False if the queue is full.
	bool send(Frame *frame);

	Link link;
	PortCounters counters;

private:
	struct Queue {
		std::deque<Frame *> frames;
		u64 bytes = 0;
	};

	// With a frame, it has reached the far end. Without, the line has become free.
	void fire(Frame *frame) override;
	bool enqueue(Frame *frame);
	bool overflows(const Queue &queue, const Frame &frame) const;
	void trim(Frame &frame);
	void mark(Frame &frame);
	void transmit(Frame *frame);
	void propagate(Frame *frame, Time departure);
	void await_line();
	u64 size(const Frame &frame) const;

	Fabric &fabric_;
	Node from_, to_;
	unsigned index_; // of the node at the far end
	Queue priority_, data_;
	double free_at_ = 0;
	bool waiting_ = false;
};

// Planes count from 1, all else from 0.
class Fabric {
public:
	Fabric(Clock &clock, const Topology &shape, u64 seed);

	void attach(unsigned host, Handler &receiver);
	// False if the sender's own queue is full, which it can see.
	bool send(const Frame &original);

	// A frame that reaches a host is the host's to release.
	void release(Frame *frame);

	// Each gives the ports of both directions.
	std::vector<Port *> host_link(unsigned plane, unsigned host);
	std::vector<Port *> spine_link(unsigned plane, unsigned leaf, unsigned spine);
	std::vector<Port *> spine_links(unsigned plane, unsigned spine);

	Port &host_port(unsigned plane, unsigned host);
	Port &uplink(unsigned plane, unsigned leaf, unsigned spine);
	PortCounters totals() const;

	size_t frames_in_use() const
	{
		return frames_.size() - spare_frames_.size();
	}

	const Topology topology;

	// Sees each frame that a host sends, and may change it. False drops it.
	std::function<bool(Frame &)> filter;

private:
	friend class Port;

	Frame *copy(const Frame &frame);
	void arrive(Frame *frame, Port::Node node, unsigned index);
	Port &last_hop(unsigned plane, unsigned host);
	Port &downlink(unsigned plane, unsigned leaf, unsigned spine);

	Clock &clock_;
	Random random_;
	u64 hash_seed_;
	u64 depth_; // in bytes
	std::deque<Port> host_ports_, last_hops_, uplinks_, downlinks_;
	std::vector<Handler *> hosts_;
	std::deque<Frame> frames_;
	std::vector<Frame *> spare_frames_;
};

} // namespace sim
