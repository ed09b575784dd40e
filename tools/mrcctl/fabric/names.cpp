// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Reads and checks the names of a fabric file.
//
// A host's or switch's name goes into paths, comments, CSV, JSON and SVG, where almost any text
// can be made safe. A netdev's also goes into the languages of ip, tc, nft and systemd, so it is
// kept to the characters that mean nothing in any of them.
#include <net/if.h>

#include <algorithm>
#include <unordered_map>

#include <nlohmann/json.hpp>

#include "reader.h"

namespace mrcctl::fabric {
namespace {

using config::Entry;
using config::Mapping;
using config::require;

constexpr size_t max_node_name = 128;
constexpr size_t max_sonic_name = 32;

// Each name in use, and the line that gave it.
using Taken = std::unordered_map<std::string, int>;

void read_pattern(const Mapping &mapping, const char *key, const Words &allowed, Pattern &pattern)
{
	const Entry *entry = mapping.find(key);

	if (!entry)
		return;
	read_text(*entry);
	pattern = entry->parse([&](auto what, auto text) { return Pattern(what, text, allowed); });
	pattern.line = entry->line;
}

bool is_utf8(const std::string &text)
{
	try {
		nlohmann::json(text).dump();
		return true;
	} catch (const nlohmann::json::type_error &) {
		return false;
	}
}

// A default has no line, so a clash is put down to the other name.
void take(Taken &taken, const std::string &name, int line, std::string_view bearers)
{
	auto [first, added] = taken.emplace(name, line);

	require(added, line ? line : first->second, "two {} would be called \"{}\"", bearers, name);
}

void take_node_name(Taken &taken, const std::string &name, int line)
{
	auto is_unfit = [](unsigned char c) { return c < ' ' || c == '/' || c == 0x7f; };

	// XML has no way to write these two.
	bool has_noncharacter =
		name.find("\ufffe") != name.npos || name.find("\uffff") != name.npos;

	require(is_utf8(name) && !has_noncharacter, line,
		"a name is not UTF-8 text; save the file in that encoding");
	require(name.size() <= max_node_name && std::ranges::none_of(name, is_unfit), line,
		"a name is also a folder's: it has at most {} bytes, and no \"/\" or control character",
		max_node_name);
	// Others would make it an option, a hidden file, or a formula in a spreadsheet.
	require(std::isalnum(static_cast<unsigned char>(name[0])) || name[0] & 0x80, line,
		"the name \"{}\" must start with a letter or a digit", name);
	take(taken, name, line, "hosts or switches");
}

void check_word(const std::string &name, int line, size_t most)
{
	auto is_plain = [](unsigned char c) {
		return std::isalnum(c) || c == '.' || c == '-' || c == '_';
	};

	require(name.size() <= most && std::isalnum(static_cast<unsigned char>(name[0])) &&
			std::ranges::all_of(name, is_plain),
		line,
		"\"{}\" must be a letter or digit, and then at most {} letters, digits, \".\", \"-\" "
		"or \"_\"",
		name, most - 1);
}

void take_netdev(Taken &taken, const std::string &name, int line, const std::string &owner)
{
	check_word(name, line, IFNAMSIZ - 1);
	for (const char *reserved : { "lo", "sid", "all", "default" })
		require(name != reserved, line, "a netdev cannot be called \"{}\"", name);
	take(taken, name, line, "netdevs of " + owner);
}

void check_host(const HostNames &names, const Design &design, uint32_t n, Taken &nodes)
{
	const Host &host = design.hosts[n];
	Variables variables = { .n = n, .leaf = host.leaf, .downlink = host.downlink };
	auto line_of = [&](const Pattern &pattern, const std::string &name, int own) {
		return pattern.line && pattern(variables) == name ? pattern.line : own;
	};
	Taken netdevs;

	take_node_name(nodes, host.name, line_of(names.host, host.name, host.name_line));
	check_word(host.device, names.device.line, MRCNL_NAME_SIZE - 1);
	take_netdev(netdevs, host.netdev, line_of(names.netdev, host.netdev, host.netdev_line),
		    host.name);
	for (uint32_t plane = 1; plane <= design.planes; plane++)
		take_netdev(netdevs, design.port_name({ { Role::host, plane, n }, 0 }),
			    host.ports.empty() ? design.host_port.line : host.ports_line,
			    host.name);
}

void check_ports(const Design &design, Node node)
{
	std::string owner = design.name(node);
	Taken netdevs, sonic;

	for (uint32_t port = 0; port < design.port_count(node); port++) {
		std::string name = design.sonic_port({ port });

		check_word(name, design.sonic_port.line, max_sonic_name);
		take(sonic, name, design.sonic_port.line, "SONiC ports of " + owner);
		if (design.far_end({ node, port }) || !design.switch_port.uses_peer())
			take_netdev(netdevs, design.port_name({ node, port }),
				    design.switch_port.line, owner);
	}
}

} // namespace

std::string read_text(const Entry &entry)
{
	require(entry.node->kind != config::Node::Kind::mapping, entry.line,
		"{} must be a name; one that starts with \"{{\" needs quotes", entry.key);
	require(entry.node->kind != config::Node::Kind::list, entry.line,
		"{} must be one name, and not a list", entry.key);

	std::string text = entry.text();

	require(!text.empty(), entry.line, "{} has no value", entry.key);
	return text;
}

HostNames read_names(const Mapping &file, Design &design)
{
	const Words of_host = { "n", "leaf", "downlink" }, of_switch = { "n", "plane" };
	HostNames names;

	if (const Entry *entry = file.find("names")) {
		Mapping mapping(*entry, "names");

		mapping.allow_only({ "host", "leaf", "spine", "device", "netdev", "sonic-pool" });
		read_pattern(mapping, "host", of_host, names.host);
		read_pattern(mapping, "device", of_host, names.device);
		read_pattern(mapping, "netdev", of_host, names.netdev);
		read_pattern(mapping, "leaf", of_switch, design.leaf_name);
		read_pattern(mapping, "spine", of_switch, design.spine_name);
		if (const Entry *pool = mapping.find("sonic-pool"))
			check_word(design.sonic_pool = read_text(*pool), pool->line,
				   max_sonic_name);
	}
	if (const Entry *entry = file.find("ports")) {
		Mapping mapping(*entry, "ports");

		mapping.allow_only({ "host", "switch", "sonic" });
		read_pattern(mapping, "host", { "plane" }, design.host_port);
		read_pattern(mapping, "switch", { "n", "peer" }, design.switch_port);
		read_pattern(mapping, "sonic", { "n" }, design.sonic_port);
	}
	return names;
}

void check_names(const HostNames &names, const Design &design)
{
	Taken nodes;

	for (Node node : design.switches())
		take_node_name(
			nodes, design.name(node),
			(node.role == Role::leaf ? design.leaf_name : design.spine_name).line);
	for (uint32_t n = 0; n < design.hosts.size(); n++)
		check_host(names, design, n, nodes);
	for (Node node : design.switches())
		if (design.switch_port.uses_peer() || (node.plane == 1 && !node.n))
			check_ports(design, node);
}

} // namespace mrcctl::fabric
