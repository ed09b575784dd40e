/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The peer that the user has named, and what a hello and probes have found of the ways to it.
#pragma once

#include <map>

#include "checks.h"
#include "interrupt.h"
#include "prober.h"

namespace mrcctl::doctor {

// What one plane has found. Each entropy stands for a path.
struct Way {
	// All zero if no hello was tried.
	mrcnl_peer hello;
	// Both are empty if the plane is down or has no route.
	std::vector<uint32_t> answering, silent;
	// The neighbours that ARP or ND has lately asked for in vain.
	std::vector<in6_addr> unresolved;
};

class Peer {
public:
	// Says hello and sends small probes, which takes a few seconds if some get no answer.
	Peer(Kernel &kernel, const Device &device, const in6_addr &address);

	const in6_addr &address() const;
	// The GID that the tests are made from.
	const in6_addr &source() const;
	// Why nothing was sent, or "".
	const std::string &untested() const;
	const Way &way(const mrcnl_plane &plane) const;
	bool answers() const;
	// The mask of the planes for which it has listed an address, if it has said hello.
	std::optional<uint32_t> listed_planes() const;

	// As egress_of() and probe_paths(), with the addresses that the hello has found.
	mrcnl_probe egress(const mrcnl_plane &plane, const in6_addr &source, uint32_t entropy = 0);
	std::vector<ProbeResult> probe(std::vector<mrcnl_probe> probes, const ProbePlan &plan);

private:
	in6_addr choose_source();
	void greet();
	void renew_greeting();
	std::vector<uint32_t> entropies_on(const mrcnl_plane &plane);
	void probe_every_path();

	Kernel &kernel_;
	const Device &device_;
	in6_addr address_;
	in6_addr source_ = {};
	std::string untested_;
	std::map<uint32_t, Way> ways_;
	std::optional<Clock::time_point> greeted_at_;
};

} // namespace mrcctl::doctor
