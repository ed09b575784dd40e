/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The doctor's checks. Each adds at least one finding, so that a clean result shows too.
#pragma once

#include <net/if.h>

#include <optional>

#include "gids.h"
#include "host.h"
#include "kernel.h"
#include "output.h"

namespace mrcctl::doctor {

constexpr uint32_t largest_path_mtu = 4096;

enum class Status {
	ok,
	skipped,
	warning,
	fault
};

struct Finding {
	std::string check;
	std::string dev; // empty if it is about the host
	Status status;
	std::string text;
	std::string remedy;
};

using Findings = std::vector<Finding>;

struct Device {
	mrcnl_dev dev;
	std::vector<mrcnl_plane> planes;
	std::vector<Gid> gids;

	// The device's own netdev may have VLANs above it, whose addresses are GIDs too.
	bool has_gid_on(unsigned int ifindex) const
	{
		return std::ranges::any_of(gids, [&](const Gid &gid) {
			return if_nametoindex(gid.netdev.c_str()) == ifindex;
		});
	}
};

// How the driver would send. With the unspecified address as `source`, it chooses one.
inline mrcnl_probe egress_of(Kernel &kernel, const mrcnl_plane &plane, const in6_addr &source,
			     const in6_addr &peer)
{
	mrcnl_probe egress = {};

	kernel.call(mrcnl_get_path, plane.dev, &peer, plane.number, 0, &source, &egress);
	return egress;
}

// verbs.cpp
void check_memlock(Findings &findings);
void check_provider(const Device &device, Findings &findings);
void check_gids(Kernel &kernel, const Device &device, const std::optional<in6_addr> &peer,
		Findings &findings);

// presence.cpp. The first takes absent planes out of `device`, and says if the rest can be checked.
bool check_presence(Device &device, Findings &findings);
void check_container(Kernel &kernel, Findings &findings);

// In these and those below, `peer` is null if none was named.
class Peer;

// mtu.cpp
void check_mtu(Kernel &kernel, const Device &device, Peer *peer, Findings &findings);

// answers.cpp
std::string doctor_on_peer(const Peer &peer);
std::string unanswered_neighbour(const in6_addr &neighbour);
void check_answers(const Device &device, const Peer &peer, Findings &findings);

// network.cpp
std::string plane_name(const mrcnl_plane &plane);
void check_planes(const Device &device, Findings &findings);

// routes.cpp. This and all that follow must run in the device's namespace.
std::string address_advice(const mrcnl_plane &plane, unsigned int peers_plane);
void check_routes(const Device &device, const Links &links, Peer *peer, Findings &findings);

// links.cpp
void check_links(const Device &device, const Links &links, Findings &findings);

// roce.cpp
void check_roce(Kernel &kernel, const Device &device, const Links &links, Findings &findings);

// arp.cpp
void check_arp_filters(const Device &device, const Links &links, Findings &findings);
void check_arp_flux(const Device &device, const Links &links, Findings &findings);

// firewall.cpp
void check_firewall(const Device &device, const Links &links, Peer *peer, Findings &findings);

// rdma_cm.cpp
void check_rdma_cm(const Device &device, const Links &links, const std::optional<in6_addr> &peer,
		   Findings &findings);

// Collects one check's findings for a device, and ends with `all_is_well` if there are none.
class Check {
public:
	Check(Findings &findings, const char *name, const char *dev)
		: findings_(findings), first_(findings.size()), name_(name), dev_(dev)
	{
	}

	void add(Status status, std::string text, std::string remedy = "")
	{
		findings_.push_back({ name_, dev_, status, std::move(text), std::move(remedy) });
	}

	void finish(std::string all_is_well, Status status = Status::ok)
	{
		if (findings_.size() == first_)
			add(status, std::move(all_is_well));
	}

private:
	Findings &findings_;
	size_t first_;
	const char *name_;
	const char *dev_;
};

} // namespace mrcctl::doctor
