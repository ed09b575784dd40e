/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the doctor reads of the host's netdevs, in the caller's network namespace.
#pragma once

#include <netinet/in.h>

#include <string>
#include <vector>

namespace mrcctl::doctor {

// An address of a netdev, with the length of its subnet. IPv4 is mapped.
struct Address {
	in6_addr address;
	unsigned int length;

	bool is_ipv4() const;
	bool covers(const in6_addr &other) const;
};

struct Link {
	std::string name;
	unsigned int ifindex;
	uint32_t mtu;
	bool up;
	bool uses_arp;
	// As in "ip link add type", and empty for a card.
	std::string kind;
	// The bond, bridge or VRF that it belongs to, or 0.
	unsigned int master;
	// What a VLAN or the like is on, or 0, as also if that is in another namespace.
	unsigned int lower;
	// Of a bond or an ipvlan, in the kernel's numbers.
	unsigned int mode;
	unsigned int hash_policy;
	// All but IPv6's link-local ones.
	std::vector<Address> addresses;

	bool has_address(bool ipv4) const;
};

class Links {
public:
	Links();

	// All zero if there is no such netdev.
	const Link &operator[](const std::string &name) const;
	const Link &operator[](unsigned int ifindex) const;
	const std::vector<Link> &all() const;

private:
	std::vector<Link> links_;
};

// The first line of a file in /proc or /sys, or "" if it cannot be read.
std::string read_line(const std::string &path);

} // namespace mrcctl::doctor
