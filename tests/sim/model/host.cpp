// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "host.h"

namespace sim {
namespace {

constexpr u32 first_qpn = 0x10;

} // namespace

Host::Host(Clock &time, Fabric &network, unsigned number)
	: clock(time), fabric(network), number_(number),
	  configured_(first_planes(network.topology.planes)), up_(configured_)
{
	fabric.attach(number, *this);
}

u32 Host::next_qpn() const
{
	return first_qpn + qps.size();
}

Qp &Host::add_qp(const QpConfig &config, unsigned peer_host, u32 peer_qpn, bool peer_ordered)
{
	QpConfig initial = config;

	if (auto [peer, added] = peers_.try_emplace(peer_host); added) {
		mrc_port_status_init(&peer->second, config.seed, clock.now(), configured_, up_);
		send_port_status();
	}
	initial.planes &= configured_;
	if (config.shares_window)
		initial.qpcc = qpccs_.try_emplace({ peer_host, config.pmtu, config.trim_nack },
						  std::make_shared<std::vector<u8>>())
				       .first->second;

	Qp &qp = qps.emplace_back(*this, initial, next_qpn(), peer_host, peer_qpn, peer_ordered);

	qp.set_planes(up_);
	return qp;
}

void Host::set_plane(unsigned plane, bool up)
{
	up_ = up ? up_ | plane_bit(plane) : up_ & ~plane_bit(plane);
	for (auto &[host, status] : peers_)
		mrc_port_status_set(&status, clock.now(), configured_, up_);
	send_port_status();
	for (Qp &qp : qps)
		qp.set_planes(up_);
}

void Host::stall(Time duration)
{
	stalled_until_ = std::max(stalled_until_, clock.now() + duration);
}

bool Host::send(Frame frame, unsigned to)
{
	if (!up_)
		return true;
	require(up_ & plane_bit(frame.path.plane), "packets leave by planes that are up");
	frame.from = number_;
	frame.to = to;
	return fabric.send(frame);
}

void Host::send_port_status()
{
	Time deadline = MRC_NEVER;
	mrc_packet update;

	for (auto &[host, status] : peers_) {
		while (mrc_port_status_next(&status, clock.now(), &update))
			send(Frame(update), host);
		deadline = std::min(deadline, mrc_port_status_deadline(&status));
	}
	if (deadline < armed_) {
		armed_ = deadline;
		clock.schedule(deadline, *this);
	}
}

void Host::take_endpoint_packet(unsigned from, const mrc_packet &packet)
{
	mrc_port_status &status = peers_.at(from);
	mrc_packet response;

	if (packet.opcode == MRC_OP_ENDPOINT_REQUEST && mrc_endpoint_answer(&packet, 0, &response))
		send(Frame(response), from);
	if (!mrc_port_status_receive(&status, clock.now(), &packet))
		return;
	for (Qp &qp : qps)
		if (qp.peer_host == from)
			qp.set_peer_planes(mrc_port_status_peer(&status));
}

void Host::fire(Frame *frame)
{
	if (!frame) {
		if (clock.now() == armed_)
			armed_ = MRC_NEVER;
		send_port_status();
		return;
	}
	if (clock.now() < stalled_until_) {
		clock.schedule(stalled_until_, *this, frame);
		return;
	}
	if (!(up_ & plane_bit(frame->path.plane))) {
		fabric.release(frame);
		return;
	}

	const mrc_packet packet = frame->decode();

	if (packet.dest_qpn == MRC_ENDPOINT_QPN) {
		take_endpoint_packet(frame->from, packet);
		fabric.release(frame);
	} else {
		qps.at(packet.dest_qpn - first_qpn).receive(frame, packet);
	}
}

World::World(const Topology &topology, u64 seed)
	: random(seed), fabric(clock, topology, random.next())
{
	for (unsigned number = 0; number < topology.hosts; number++)
		hosts.emplace_back(clock, fabric, number);
}

Qp &World::connect(unsigned from, unsigned to, QpConfig config)
{
	return connect(from, to, config, config.ordered);
}

Qp &World::connect(unsigned from, unsigned to, QpConfig config, bool peer_ordered)
{
	const u32 qpn = hosts.at(from).next_qpn();
	const bool ordered = config.ordered;

	config.seed = random.next();
	Qp &near = hosts[from].add_qp(config, to, hosts.at(to).next_qpn(), peer_ordered);

	config.seed = random.next();
	config.ordered = peer_ordered;
	Qp &far = hosts[to].add_qp(config, from, qpn, ordered);

	near.peer = &far;
	far.peer = &near;
	return near;
}

void World::add_stalls(unsigned host, Time interval, Time longest)
{
	clock.after(random.between(0, 2 * interval), [=, this] {
		hosts[host].stall(random.between(0, longest));
		add_stalls(host, interval, longest);
	});
}

Events World::events() const
{
	Events sum;

	for (const Host &host : hosts)
		for (const Qp &qp : host.qps) {
			sum.add(qp.events);
			if (qp.responses)
				sum.add(qp.responses->events);
		}
	return sum;
}

} // namespace sim
