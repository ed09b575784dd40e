// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The programs of a random run: their connections, what they post, and what must come of it.
#pragma once

#include "model/host.h"
#include "random_run.h"

namespace sim {

// Faults begin within this many RTTs, and last for up to as many.
constexpr u64 fault_rtts = 100;

class RandomTraffic {
public:
	RandomTraffic(Random &random, World &world, bool extended)
		: random_(random), world_(world), shape_(world.fabric.topology), rtt_(shape_.rtt()),
		  extended_(extended)
	{
	}

	void start();
	bool finished() const;

	// All that has been posted is complete, and there is more to come.
	bool resting() const;
	void check_outcome(const Qp &qp, RandomRun &result) const;

	// Calls `fault` with true now, and with false when it is over.
	void for_a_while(const std::function<void(bool)> &fault);

	std::vector<Qp *> qps;

private:
	QpConfig random_config();
	Qp &connect(const QpConfig &config, bool peer_ordered);
	Qp &connect_rc(u8 rnr_retry);
	void start_programs();
	void start_doomed_program();
	u32 random_length(u32 pmtu);
	Request random_request(const Qp &qp, double imm_share, u32 ops);
	Time random_pause(const Qp &qp);
	bool all_completed() const;
	void post_bursts(Qp &qp, u64 packets);
	void ration_receives(Qp &qp, bool after_responses);

	Random &random_;
	World &world_;
	const Topology &shape_;
	const Time rtt_;
	const bool extended_; // or else it only writes, and nothing is to fail
	std::set<const Engine *> mixing_; // those that post every operation
	std::set<const Engine *> rationed_; // those that run out of receives
	std::map<const Engine *, Fault> doomed_;
	unsigned posting_ = 0;
};

} // namespace sim
