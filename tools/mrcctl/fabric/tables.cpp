// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tables.h"

#include <algorithm>

namespace mrcctl::fabric {
namespace {

// A number for a link that no other link of either of its nodes has.
uint32_t link_number(End lower, End upper)
{
	if (lower.node.role == Role::host)
		return upper.port * MRCNL_MAX_PLANES + lower.node.plane - 1;
	return (lower.node.n + upper.node.n) % (1 << count_bits);
}

// On IPv6 the address goes by the role, so a cable in the wrong port still carries the probes that
// find it. On IPv4 a switch needs another subnet on each port.
std::string link_address(const Design &design, End end, End far)
{
	static const in6_addr of_downlinks = parse_address("", "169.254.2.0");
	static const in6_addr of_uplinks = parse_address("", "169.254.144.0");

	if (!design.ipv4())
		return end.node.role == Role::leaf ? "fe80::1" :
		       end.node.role == Role::host ? "fe80::2" :
						     "fe80::3";

	bool is_lower = end.node.role < far.node.role;
	End lower = is_lower ? end : far, upper = is_lower ? far : end;

	return address_text(
		offset_address(lower.node.role == Role::host ? of_downlinks : of_uplinks,
			       2 * link_number(lower, upper) + is_lower));
}

void add_srv6_routes(const Design &design, Switch &result, size_t port)
{
	auto [role, plane, n] = result.ports[port].far.node;
	uint32_t number = role == Role::host ? design.hosts[n].downlink : n;

	result.routes.push_back(
		{ sid_prefix(design, design.srv6.usid(role, plane, number)), port });
	if (role != Role::host)
		result.port_sids.push_back({ design.srv6.port_usid(role, n), port });
}

void add_ip_routes(const Design &design, Switch &result, size_t port)
{
	auto [role, plane, n] = result.ports[port].far.node;
	auto add_host = [&](uint32_t host) {
		result.routes.push_back(
			{ prefix_text({ design.hosts[host].address, address_bits }), port });
	};

	if (role == Role::spine) {
		result.uplinks.push_back(port);
	} else if (role == Role::host) {
		add_host(n);
	} else if (design.downlink_bits) {
		result.routes.push_back({ prefix_text(design.leaf_prefix(n)), port });
	} else {
		for (uint32_t downlink = 0; downlink < design.hosts_per_leaf; downlink++)
			if (auto host = design.seats[n * design.hosts_per_leaf + downlink])
				add_host(*host);
	}
}

} // namespace

Port describe_port(const Design &design, End end)
{
	End far = design.far_end(end).value();

	return { end, far, design.port_name(end),
		 link_address(design, end, far) + (design.ipv4() ? "/31" : "/64"),
		 link_address(design, far, end) };
}

Switch describe_switch(const Design &design, Node node)
{
	Switch result = { node, design.name(node), {}, {}, {}, {}, {} };

	for (uint32_t port = 0; port < design.port_count(node); port++) {
		if (!design.far_end({ node, port }))
			continue;
		result.ports.push_back(describe_port(design, { node, port }));
		if (design.mode == Mode::srv6)
			add_srv6_routes(design, result, result.ports.size() - 1);
		else
			add_ip_routes(design, result, result.ports.size() - 1);
	}
	// Or else a packet for a host that does not exist would go up and down until it expired.
	if (!result.uplinks.empty() && design.downlink_bits &&
	    design.leaf_prefix(node.n).length > design.addresses.length)
		result.unreachable = prefix_text(design.leaf_prefix(node.n));
	return result;
}

std::string sid_prefix(const Design &design, uint32_t usid)
{
	return prefix_text({ design.srv6.address({ usid }), design.srv6.block.length + usid_bits });
}

std::string host_address(const Design &design, const Host &host)
{
	std::string prefix = prefix_text(design.addresses);

	return address_text(host.address) + prefix.substr(prefix.find('/'));
}

} // namespace mrcctl::fabric
