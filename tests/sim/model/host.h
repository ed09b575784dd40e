// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Hosts with one device each, and the world that holds them and the fabric.
#pragma once

#include <map>

#include "fabric.h"
#include "qp.h"

namespace sim {

class Host : private Handler {
public:
	Host(Clock &time, Fabric &network, unsigned number);

	Qp &add_qp(const QpConfig &config, unsigned peer_host, u32 peer_qpn, bool peer_ordered);
	u32 next_qpn() const;

	// The port loses or regains its carrier, which the host notices at once.
	void set_plane(unsigned plane, bool up);

	// Nothing runs on the host for this long, and packets wait for it.
	void stall(Time duration);

	Time stalled_until() const
	{
		return stalled_until_;
	}

	// False if the port's queue is full.
	bool send(Frame frame, unsigned to);

	Clock &clock;
	Fabric &fabric;
	std::deque<Qp> qps;

private:
	// With a frame, it has arrived. Without, a port status update may be due.
	void fire(Frame *frame) override;
	void take_endpoint_packet(unsigned from, const mrc_packet &packet);
	void send_port_status();

	unsigned number_;
	u32 configured_, up_;
	Time stalled_until_ = 0, armed_ = MRC_NEVER;
	std::map<unsigned, mrc_port_status> peers_;
	std::map<std::tuple<unsigned, u16, bool>, Qpcc> qpccs_; // by peer, PMTU and trimming
};

struct World {
	explicit World(const Topology &topology, u64 seed = 1);

	// Returns the end on host `from`. The two ends differ at most in being ordered.
	Qp &connect(unsigned from, unsigned to, QpConfig config = {});
	Qp &connect(unsigned from, unsigned to, QpConfig config, bool peer_ordered);

	// Stalls a host again and again, for up to `longest`, about once per `interval`.
	void add_stalls(unsigned host, Time interval, Time longest);

	// Of all QPs.
	Events events() const;

	Random random;
	Clock clock;
	Fabric fabric;
	std::deque<Host> hosts;
};

} // namespace sim
