// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fabric.h"

namespace sim {
namespace {

constexpr unsigned trimmed_frame = 256;
constexpr unsigned drop_depths = 5;
constexpr unsigned least_depth = 16;
constexpr double last_mark = 0.8;

bool is_request(const Frame &frame)
{
	return mrc_opcode_has(frame.opcode(), MRC_PKT_SACKED);
}

bool has_priority(const Frame &frame)
{
	return frame.path.traffic_class >= MRC_CLASS_TRIMMED;
}

} // namespace

Time Topology::rtt() const
{
	const double serialization = link.rate && !burst ? frame * 8e9 / link.rate : 0;

	return hops() * (2 * link.delay + static_cast<Time>(serialization));
}

unsigned Topology::depth() const
{
	const double in_flight = link.rate * 2 * hops() * static_cast<double>(link.delay) / 8e9;

	if (queue)
		return queue;
	return std::max(static_cast<unsigned>(in_flight / frame) + 2 * hops(), least_depth);
}

double Topology::ceiling(u32 pmtu) const
{
	const u32 headers = MRC_BTH_LEN + mrc_opcodes[MRC_OP_WRITE_MIDDLE].headers;

	return planes * link.rate * pmtu / (framing + headers + pmtu + MRC_ICRC_LEN);
}

Port::Port(Fabric &fabric, Node from, Node to, unsigned index)
	: link(fabric.topology.link), fabric_(fabric), from_(from), to_(to), index_(index)
{
}

u64 Port::size(const Frame &frame) const
{
	return frame.length + fabric_.topology.framing;
}

bool Port::send(Frame *frame)
{
	(is_request(*frame) ? counters.requests : counters.replies)++;
	if (link.silent || fabric_.random_.chance(link.loss)) {
		counters.lost++;
		fabric_.release(frame);
		return true;
	}
	if (!fabric_.random_.chance(link.duplication))
		return enqueue(frame);
	counters.duplicated++;

	const bool first_fitted = enqueue(fabric_.copy(*frame));

	return enqueue(frame) || first_fitted;
}

void Port::trim(Frame &frame)
{
	counters.trimmed++;
	frame.length = std::min(frame.length, trimmed_frame - fabric_.topology.framing);
	frame.path.traffic_class =
		to_ == Node::host ? MRC_CLASS_TRIMMED_LASTHOP : MRC_CLASS_TRIMMED;
}

bool Port::overflows(const Queue &queue, const Frame &frame) const
{
	const Topology &topology = fabric_.topology;

	if (from_ == Node::host)
		return queue.frames.size() >= topology.host_queue;
	return queue.bytes + size(frame) > (topology.buffer ?
						    u64{ topology.buffer } * topology.frame :
						    drop_depths * fabric_.depth_);
}

bool Port::enqueue(Frame *frame)
{
	if (!link.rate) {
		propagate(frame, fabric_.clock_.now());
		return true;
	}
	if (!waiting_ && free_at_ <= static_cast<double>(fabric_.clock_.now())) {
		transmit(frame);
		return true;
	}

	if (fabric_.topology.trim && from_ != Node::host && !has_priority(*frame) &&
	    frame->path.traffic_class != MRC_CLASS_NO_TRIM &&
	    data_.bytes + size(*frame) > fabric_.depth_)
		trim(*frame);

	Queue &queue = has_priority(*frame) ? priority_ : data_;

	if (overflows(queue, *frame)) {
		counters.overflowed++;
		fabric_.release(frame);
		return false;
	}
	queue.frames.push_back(frame);
	queue.bytes += size(*frame);
	await_line();
	return true;
}

void Port::await_line()
{
	if (waiting_ || (!priority_.bytes && !data_.bytes))
		return;
	waiting_ = true;
	fabric_.clock_.schedule(static_cast<Time>(free_at_), *this);
}

void Port::mark(Frame &frame)
{
	const double fill = static_cast<double>(data_.bytes) / static_cast<double>(fabric_.depth_);
	const double first = fabric_.topology.first_mark;

	if (!fabric_.topology.ecn || (to_ == Node::host && !fabric_.topology.last_hop_ecn) ||
	    (from_ == Node::host && !fabric_.topology.host_ecn) ||
	    !fabric_.random_.chance((fill - first) / (last_mark - first)))
		return;
	counters.marked++;
	frame.path.congested = true;
}

// A token bucket; with no burst, that is a line that sends one bit after another.
void Port::transmit(Frame *frame)
{
	const double now = static_cast<double>(fabric_.clock_.now());
	const double per_byte = 8e9 / link.rate;

	free_at_ = std::max(free_at_, now - fabric_.topology.burst * per_byte) +
		   static_cast<double>(size(*frame)) * per_byte;
	propagate(frame, static_cast<Time>(std::max(now, free_at_)));
}

void Port::propagate(Frame *frame, Time departure)
{
	const Time extra = link.jitter ? fabric_.random_.between(0, 2 * link.jitter) : 0;

	fabric_.clock_.schedule(departure + link.delay - std::min(link.jitter, link.delay) + extra,
				*this, frame);
}

void Port::fire(Frame *frame)
{
	if (frame) {
		fabric_.arrive(frame, to_, index_);
		return;
	}

	Queue &queue = priority_.bytes ? priority_ : data_;

	frame = queue.frames.front();
	queue.frames.pop_front();
	queue.bytes -= size(*frame);
	if (&queue == &data_)
		mark(*frame);
	transmit(frame);
	waiting_ = false;
	await_line();
}

Fabric::Fabric(Clock &clock, const Topology &shape, u64 seed)
	: topology(shape), clock_(clock), random_(seed), hash_seed_(random_.next()),
	  depth_(u64{ shape.depth() } * shape.frame), hosts_(shape.hosts)
{
	using enum Port::Node;

	for (unsigned i = 0; i < shape.planes * shape.hosts; i++) {
		const unsigned n = i % shape.hosts;

		if (shape.pair) {
			host_ports_.emplace_back(*this, host, host, 1 - n);
			continue;
		}
		host_ports_.emplace_back(*this, host, leaf, shape.leaf_of(n));
		last_hops_.emplace_back(*this, leaf, host, n);
	}
	for (unsigned i = 0; !shape.pair && i < shape.planes * shape.leaves * shape.spines; i++) {
		uplinks_.emplace_back(*this, leaf, spine, i % shape.spines);
		downlinks_.emplace_back(*this, spine, leaf, i / shape.spines % shape.leaves);
	}
}

Port &Fabric::host_port(unsigned plane, unsigned host)
{
	return host_ports_.at((plane - 1) * topology.hosts + host);
}

Port &Fabric::last_hop(unsigned plane, unsigned host)
{
	return topology.pair ? host_port(plane, 1 - host) :
			       last_hops_.at((plane - 1) * topology.hosts + host);
}

Port &Fabric::uplink(unsigned plane, unsigned leaf, unsigned spine)
{
	return uplinks_.at(((plane - 1) * topology.leaves + leaf) * topology.spines + spine);
}

Port &Fabric::downlink(unsigned plane, unsigned leaf, unsigned spine)
{
	return downlinks_.at(((plane - 1) * topology.leaves + leaf) * topology.spines + spine);
}

std::vector<Port *> Fabric::host_link(unsigned plane, unsigned host)
{
	return { &host_port(plane, host), &last_hop(plane, host) };
}

std::vector<Port *> Fabric::spine_link(unsigned plane, unsigned leaf, unsigned spine)
{
	return { &uplink(plane, leaf, spine), &downlink(plane, leaf, spine) };
}

std::vector<Port *> Fabric::spine_links(unsigned plane, unsigned spine)
{
	std::vector<Port *> ports;

	for (unsigned leaf = 0; leaf < topology.leaves; leaf++)
		for (Port *port : spine_link(plane, leaf, spine))
			ports.push_back(port);
	return ports;
}

PortCounters Fabric::totals() const
{
	PortCounters sum;

	for (const auto *ports : { &host_ports_, &last_hops_, &uplinks_, &downlinks_ })
		for (const Port &port : *ports) {
			sum.lost += port.counters.lost;
			sum.duplicated += port.counters.duplicated;
			sum.overflowed += port.counters.overflowed;
			sum.trimmed += port.counters.trimmed;
			sum.marked += port.counters.marked;
		}
	for (const Port &port : host_ports_) {
		sum.requests += port.counters.requests;
		sum.replies += port.counters.replies;
	}
	return sum;
}

void Fabric::attach(unsigned host, Handler &receiver)
{
	hosts_.at(host) = &receiver;
}

Frame *Fabric::copy(const Frame &frame)
{
	if (spare_frames_.empty())
		return &frames_.emplace_back(frame);

	Frame *spare = spare_frames_.back();

	spare_frames_.pop_back();
	*spare = frame;
	return spare;
}

void Fabric::release(Frame *frame)
{
	spare_frames_.push_back(frame);
}

bool Fabric::send(const Frame &original)
{
	Frame *frame = copy(original);

	if (!filter || filter(*frame))
		return host_port(frame->path.plane, frame->from).send(frame);
	release(frame);
	return true;
}

void Fabric::arrive(Frame *frame, Port::Node node, unsigned index)
{
	const unsigned plane = frame->path.plane, leaf = topology.leaf_of(frame->to);

	if (node == Port::Node::host) {
		(frame->taker ? frame->taker : hosts_[index])->fire(frame);
	} else if (node == Port::Node::spine) {
		downlink(plane, leaf, index).send(frame);
	} else if (index == leaf) {
		last_hop(plane, frame->to).send(frame);
	} else if (topology.names_spines) {
		uplink(plane, index, frame->path.entropy % MRC_MAX_EVS_PER_PLANE % topology.spines)
			.send(frame);
	} else {
		const u64 flow =
			u64{ frame->from } << 48 | u64{ frame->to } << 32 | frame->path.entropy;

		uplink(plane, index, Random::mix(flow ^ hash_seed_) % topology.spines).send(frame);
	}
}

} // namespace sim
