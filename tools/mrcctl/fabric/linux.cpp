// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Shell scripts for a Linux host or switch. Each may be run again.
#include <algorithm>

#include <fmt/core.h>

#include "files.h"
#include "settings.h"

namespace mrcctl::fabric {
namespace {

// Clear of the tables that Linux has, 253 to 255.
constexpr uint32_t first_table = 1000;
// Before the main table, whose default route would take everything.
constexpr uint32_t rule_priority = 30000;
// tc takes no more. RED uses it only to age its average while a queue is empty.
constexpr uint64_t max_red_rate = 32'000'000'000;

class Script {
public:
	Script(const Design &design, std::string_view purpose, const std::string &owner)
		: design_(design)
	{
		add("#!/bin/sh\n# {} of {}, from \"mrcctl fabric generate\".\nset -e", purpose,
		    owner);
	}

	template <typename... Args>
	void add(fmt::format_string<Args...> line, Args &&...args)
	{
		text += fmt::format(line, std::forward<Args>(args)...);
		text += '\n';
	}

	int family() const
	{
		return design_.ipv4() ? 4 : 6;
	}

	// Without a newline, which Linux 6.1 refuses for some.
	void set(std::string_view key, std::string_view value)
	{
		add("printf {} >/proc/sys/net/ipv{}/{}", value, family(), key);
	}

	void begin_batch()
	{
		add("ip -{} -batch - <<'END'", family());
	}

	void raise(const Port &port)
	{
		add("link set dev {} addrgenmode none", port.name);
		add("link set dev {} mtu {} up", port.name, design_.mtu);
		add("address replace {} dev {} {}", port.address, port.name,
		    design_.ipv4() ? "scope link" : "nodad");
	}

	void route(std::string_view prefix, const Port &port, std::string_view more = "")
	{
		add("route replace {} via {} dev {}{}", prefix, port.gateway, port.name, more);
	}

	std::string text;

private:
	const Design &design_;
};

void add_behaviour(const Design &design, const std::string &prefix, const std::string &action,
		   Script &script)
{
	script.add("route replace {} encap seg6local action {} flavors next-csid lblen {} nflen {} "
		   "dev sid",
		   prefix, action, design.srv6.block.length, usid_bits);
}

// End.X needs Linux 6.6. So where only "mrcctl map" uses the port uSIDs, each is a plain route,
// and whichever switch is at the other end takes it off.
void add_sids(const Design &design, const Switch &tables, Script &script)
{
	const Srv6 &srv6 = design.srv6;
	auto [role, plane, n] = tables.node;

	add_behaviour(design, sid_prefix(design, srv6.usid(role, plane, n)), "End", script);
	if (!srv6.by_port)
		add_behaviour(design,
			      prefix_text({ srv6.address({ srv6.port_usid(role, 0) }),
					    srv6.block.length + usid_bits - count_bits }),
			      "End", script);

	for (auto [usid, port] : tables.port_sids) {
		if (!srv6.by_port) {
			script.route(sid_prefix(design, usid), tables.ports[port]);
			continue;
		}

		// End.X takes an address to look up, and no netdev. No uSID is 0, so this one is free.
		std::string next_hop = address_text(srv6.address({ 0, usid }));

		script.route(next_hop, tables.ports[port]);
		add_behaviour(design, sid_prefix(design, usid), "End.X nh6 " + next_hop, script);
	}
}

// The first rule lets a leaf's own hosts come first. Then each uplink has a table.
void add_stev_rules(const Design &design, const Switch &tables, Script &script)
{
	auto [width, room] = design.spine_field();
	uint32_t ports = 1 << (room - width);
	std::string hosts = prefix_text(design.addresses);
	std::string rule = fmt::format("rule add priority {} to {}", rule_priority, hosts);

	script.add("{} table main suppress_prefixlength {}", rule,
		   hosts.substr(hosts.find('/') + 1));
	for (uint32_t spine = 0; spine < design.spines; spine++) {
		uint32_t table = first_table + spine, port = 0xc000 + spine * ports;

		script.route(hosts, tables.ports[tables.uplinks[spine]],
			     fmt::format(" table {}", table));
		// A rule cannot name port 65535.
		if (design.ipv4())
			script.add("{} ipproto 17 sport {}-{} table {}", rule, port,
				   std::min(port + ports - 1, 65534U), table);
		else
			script.add("{} fwmark {} table {}", rule, table, table);
	}
}

// A rule cannot match the flow label, so nftables turns that into a mark.
void add_stev_marks(const Design &design, Script &script)
{
	script.add("nft -f - <<'END'\ntable ip6 stev\ndelete table ip6 stev\ntable ip6 stev {{\n"
		   "\tchain uplink {{\n\t\ttype filter hook prerouting priority 0");
	for (uint32_t spine = 0; spine < design.spines; spine++)
		script.add("\t\t@nh,16,{} {} meta mark set {}", design.spine_field().width, spine,
			   first_table + spine);
	script.add("\t}}\n}}\nEND");
}

// Only IPv6 can add next hops one by one, and a line of a batch holds only a few.
void add_ipv4_ecmp(const Design &design, const Switch &tables, Script &script)
{
	std::string hops;

	for (size_t port : tables.uplinks)
		hops += fmt::format(" \\\n\tnexthop via {} dev {}", tables.ports[port].gateway,
				    tables.ports[port].name);
	script.add("ip route replace {}{}", prefix_text(design.addresses), hops);
}

void add_ipv6_ecmp(const Design &design, const Switch &tables, Script &script)
{
	for (size_t port : tables.uplinks)
		script.add("route {} {} via {} dev {}",
			   port == tables.uplinks[0] ? "replace" : "append",
			   prefix_text(design.addresses), tables.ports[port].gateway,
			   tables.ports[port].name);
}

} // namespace

std::string linux_host(const Design &design, uint32_t n)
{
	const Host &host = design.hosts[n];
	Script script(design, "The addresses and routes", host.name);

	script.add("[ -e /proc/sys/net/ipv4/conf/{0} ] || ip link add name {0} mtu {1} type mrc",
		   host.netdev, design.mtu);
	// The routes are static, so a host neither asks for routers nor believes them.
	for (uint32_t plane = 1; plane <= design.planes && !design.ipv4(); plane++)
		script.set(fmt::format("conf/{}/accept_ra",
				       design.port_name({ { Role::host, plane, n }, 0 })),
			   "0");
	script.begin_batch();
	script.add("link set dev {0} addrgenmode none\nlink set dev {0} up", host.netdev);
	script.add("address replace {} dev {}", host_address(design, host), host.netdev);
	for (uint32_t plane = 1; plane <= design.planes; plane++) {
		Port port = describe_port(design, { { Role::host, plane, n }, 0 });

		script.raise(port);
		script.route(prefix_text(design.planes_prefix()), port,
			     fmt::format(" metric {}", plane_metric(plane)));
	}
	script.add("END");
	return script.text;
}

std::string linux_switch(const Design &design, const Switch &tables)
{
	bool ecmp = design.mode == Mode::ecmp && !tables.uplinks.empty();
	bool stev = design.mode == Mode::stev && !tables.uplinks.empty();
	Script script(design, "The ports and routes", tables.name);

	script.set("conf/all/forwarding", "1");
	script.set("conf/all/ignore_routes_with_linkdown", "1");
	if (ecmp) {
		script.add("# Linux leaves the UDP ports out of its hash by default.");
		script.set("fib_multipath_hash_fields", design.ipv4() ? "0x37" : "0x3f");
		script.set("fib_multipath_hash_policy", "3");
	}
	if (stev && design.ipv4()) {
		script.add(
			"# The way back to a sender goes by its EV, which rp_filter does not know.");
		script.set("conf/all/rp_filter", "0");
		for (size_t port : tables.uplinks)
			script.set(fmt::format("conf/{}/rp_filter", tables.ports[port].name), "0");
	}
	if (stev)
		script.add("while ip -{} rule delete priority {} 2>/dev/null; do :; done",
			   script.family(), rule_priority);
	if (design.mode == Mode::srv6)
		script.add("# The behaviours hang on a netdev that no fault takes down.\n"
			   "[ -e /proc/sys/net/ipv4/conf/sid ] || ip link add name sid type dummy");

	script.begin_batch();
	for (const Port &port : tables.ports)
		script.raise(port);
	for (const auto &[prefix, port] : tables.routes)
		script.route(prefix, tables.ports[port]);
	if (!tables.unreachable.empty())
		script.add("route replace blackhole {}", tables.unreachable);
	if (design.mode == Mode::srv6) {
		script.add("link set dev sid addrgenmode none\nlink set dev sid mtu {} up",
			   design.mtu);
		add_sids(design, tables, script);
	}
	if (stev)
		add_stev_rules(design, tables, script);
	if (ecmp && !design.ipv4())
		add_ipv6_ecmp(design, tables, script);
	script.add("END");

	if (stev && !design.ipv4())
		add_stev_marks(design, script);
	if (ecmp && design.ipv4())
		add_ipv4_ecmp(design, tables, script);
	return script.text;
}

std::string linux_queues(const Design &design, const Switch &tables)
{
	const auto wire = defaults_of<mrcnl_dev>();
	// A queue that cannot trim drops at five times the depth, of which ecn_max is four fifths.
	uint64_t limit = design.ecn_max * 25 / 4;
	uint64_t packet = design.full_packet();
	Script script(design, "The queues", tables.name);
	Words ports;

	for (const Port &port : tables.ports)
		ports.push_back(port.name);
	script.add("# Control packets go first. Linux cannot trim, so a full queue drops.");
	script.add("for port in {}; do", join(ports, " "));
	script.add(
		"\ttc qdisc delete dev \"$port\" root 2>/dev/null || true\n\ttc -batch - <<-END");
	script.add("\tqdisc add dev $port root handle 1: prio bands 2 priomap {}",
		   join(Words(16, "1"), " "));
	if (design.ecn)
		script.add(
			"\tqdisc add dev $port parent 1:2 red limit {} min {} max {} avpkt {} burst {} "
			"probability 1 bandwidth {}bit ecn",
			limit, design.ecn_min, design.ecn_max, packet, design.ecn_min / packet + 2,
			std::min(design.rate, max_red_rate));
	else
		script.add("\tqdisc add dev $port parent 1:2 bfifo limit {}", limit);
	for (uint32_t dscp : { wire.dscp_control, wire.dscp_trimmed, wire.dscp_trimmed_lasthop })
		script.add(
			"\tfilter add dev $port parent 1: prio 1 protocol {} {:#x} 0xfc flowid 1:1",
			design.ipv4() ? "ip u32 match ip dsfield" : "ipv6 u32 match ip6 priority",
			dscp << 2);
	script.add("\tEND\ndone");
	return script.text;
}

} // namespace mrcctl::fabric
