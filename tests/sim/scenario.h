// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Steady flows over a fabric, a fault at the end of a warm-up, and what they achieve after it.
#pragma once

#include "model/host.h"

namespace sim {

struct Flow {
	unsigned from, to;
};

struct Scenario {
	Topology topology;
	QpConfig qp;
	std::vector<Flow> flows{ { 0, 1 } };
	// A READ is posted by the host that the data flows to.
	mrc_operation op = MRC_WRITE;
	u32 message_size = 1 << 20;
	unsigned depth = 8;
	Time warmup = 300 * us, duration = 1 * ms;
	Time stagger = 0; // between the starts of the flows
	Time stall = 0; // hosts stop for up to this long, a twentieth of the time
	u64 seed = 1;
	std::function<void(World &)> setup, fault;
};

// Shares are of one healthy host's payload ceiling.
struct Outcome {
	std::vector<double> shares; // by flow
	double resent = 0; // of the data packets sent
	double control = 0; // replies and probes per data packet
	u64 errors = 0;

	double total() const;
	double least() const;
	double jain() const;
};

class Trial {
public:
	// Runs the warm-up, and strikes the fault.
	explicit Trial(const Scenario &scenario);

	// What happens in the time that comes next.
	Outcome measure(Time duration);

	World world;
	std::vector<Qp *> qps;

private:
	QpConfig with_evs(QpConfig config);

	double ceiling_;
	// Where an EV names its spine: one for each plane and spine, which all QPs share.
	std::vector<mrc_ev_choice> choices_;
	mrc_ev_set evs_ = {};
};

Outcome run_scenario(const Scenario &scenario);

// Hosts 1 to `senders` send to host 0.
std::vector<Flow> incast(unsigned senders);

// One cycle through all hosts in a random order.
std::vector<Flow> ring(unsigned hosts, u64 seed);

void silence(const std::vector<Port *> &ports, bool silent = true);
void lengthen(const std::vector<Port *> &ports, Time extra);

// Each path between leaves loses this share of its packets, either way.
void set_path_loss(World &world, double loss);

} // namespace sim
