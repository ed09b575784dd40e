// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "reader.h"

#include <algorithm>

namespace mrcctl::fabric {
namespace {

using config::Entry;
using config::Mapping;
using config::require;

constexpr uint32_t max_count = 1 << count_bits;
// So that "apply" can read the file.
constexpr size_t max_listed_paths = 100'000;
constexpr uint32_t least_mtu = 1280;
constexpr uint64_t max_delay = 1'000'000'000;
constexpr uint64_t max_threshold = 1 << 28;

template <typename Value>
void read_choice(const Mapping &mapping, const char *key, std::initializer_list<const char *> names,
		 Value &value)
{
	if (const Entry *entry = mapping.find(key))
		value = static_cast<Value>(entry->parse(parse_name, Names(names)));
}

void read_shape(const Mapping &file, Design &design)
{
	file.get("mode");
	read_choice(file, "mode", { "ecmp", "stev", "srv6" }, design.mode);
	design.planes = file.get("planes").parse(parse_number, 1, MRCNL_MAX_PLANES);
	design.leaves = file.get("leaves").parse(parse_number, 1, max_count);
	design.spines = file.get("spines").parse(parse_number, 1, max_count);
	design.hosts_per_leaf = file.get("hosts-per-leaf").parse(parse_number, 1, max_count);
	require(design.mode == Mode::ecmp || design.planes * design.spines <= MRCNL_MAX_EVS,
		file.line_of("spines"),
		"{} planes of {} spines need an EV each, and a profile holds {}", design.planes,
		design.spines, MRCNL_MAX_EVS);
}

bool overlap(const Prefix &a, const Prefix &b)
{
	return contains(a, b.address) || contains(b, a.address);
}

Prefix read_routable(const Entry &entry)
{
	Prefix prefix = entry.parse(parse_prefix);
	bool ipv4 = IN6_IS_ADDR_V4MAPPED(&prefix.address);

	for (std::string_view special : { "::/8", "fe80::/10", "ff00::/8", "0.0.0.0/8",
					  "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3" })
		require(ipv4 == (special.find(':') != special.npos) ||
				!overlap(prefix, parse_prefix("", special)),
			entry.line, "{} must not overlap {}, which switches do not route",
			entry.key, special);
	return prefix;
}

void read_usids(const Entry &entry, Design &design)
{
	Mapping mapping(entry, "usids");
	Srv6 &srv6 = design.srv6;
	std::map<uint32_t, std::pair<const char *, uint32_t>> ranges;

	mapping.allow_only({ "leaf", "spine", "downlink", "port", "plane-shift" });
	if (const Entry *shift = mapping.find("plane-shift"))
		srv6.plane_shift = shift->parse(parse_number, 1, count_bits);
	require(std::max({ design.leaves, design.spines, design.hosts_per_leaf }) <=
			1U << srv6.plane_shift,
		mapping.line_of("plane-shift"),
		"a plane-shift of {} leaves room for only {} leaves, spines or downlinks",
		srv6.plane_shift, 1 << srv6.plane_shift);

	auto read_range = [&](const char *key, uint32_t &base, uint32_t size) {
		if (const Entry *given = mapping.find(key))
			base = given->parse(parse_number, 1, UINT16_MAX);
		require(base % size == 0, mapping.line_of(key),
			"the {} uSIDs must start at a multiple of {:#x}", key, size);
		for (const auto &[start, other] : ranges)
			require(base >= start + other.second || start >= base + size,
				mapping.line_of(mapping.find(key) ? key : other.first),
				"the {} uSIDs, {:#x} to {:#x}, overlap the {} uSIDs", key, base,
				base + size - 1, other.first);
		ranges[base] = { key, size };
	};
	uint32_t size = 1 << (srv6.plane_shift + plane_bits);

	read_range("leaf", srv6.leaf, size);
	read_range("spine", srv6.spine, size);
	read_range("downlink", srv6.downlink, size);
	read_range("port", srv6.port, 2 * max_count);
}

void read_srv6(const Entry &entry, Design &design)
{
	Mapping mapping(entry, "srv6");
	Srv6 &srv6 = design.srv6;

	require(design.mode == Mode::srv6, entry.line, "these settings need \"mode: srv6\"");
	mapping.allow_only({ "block", "behaviour", "srh", "paths", "usids" });
	if (const Entry *block = mapping.find("block")) {
		srv6.block = read_routable(*block);
		require(srv6.block.length == usid_bits || srv6.block.length == 2 * usid_bits,
			block->line, "block must be an IPv6 prefix of 16 or 32 bits");
		// Hosts take the first word of zeros for the end of a path.
		require(srv6.block.address.s6_addr16[srv6.block.length / usid_bits - 1],
			block->line, "the last 16 bits of block must not all be 0");
	}
	read_choice(mapping, "behaviour", { "uN", "uA" }, srv6.by_port);
	read_choice(mapping, "srh", { "none", "copy", "extend" }, srv6.srh);
	read_choice(mapping, "paths", { "template", "list" }, srv6.listed);
	if (const Entry *usids = mapping.find("usids"))
		read_usids(*usids, design);
}

void read_addresses(const Mapping &file, Design &design)
{
	int line = file.line_of(file.find("addresses") ? "addresses" : "srv6");

	if (const Entry *addresses = file.find("addresses"))
		design.addresses = read_routable(*addresses);
	if (const Entry *srv6 = file.find("srv6"))
		read_srv6(*srv6, design);
	if (design.mode != Mode::srv6)
		return;
	require(!design.ipv4(), line, "SRv6 needs IPv6 addresses");
	require(!overlap(design.addresses, design.srv6.block), line,
		"the hosts' addresses, {}, overlap the SRv6 block, {}",
		prefix_text(design.addresses), prefix_text(design.srv6.block));
}

// By default a fifth and four fifths of one plane's bandwidth-delay product.
void read_ecn(const Entry *entry, Design &design)
{
	constexpr double links_there_and_back = 8, least_packets = 16;
	double packet = design.full_packet();
	double on_a_link =
		static_cast<double>(design.rate) * static_cast<double>(design.delay) / 8e9;
	double depth = std::clamp<double>(links_there_and_back * (on_a_link + packet),
					  least_packets * packet, max_threshold);

	design.ecn_min = static_cast<uint64_t>(0.2 * depth);
	design.ecn_max = static_cast<uint64_t>(0.8 * depth);
	if (!entry)
		return;
	if (entry->node->kind != config::Node::Kind::mapping) {
		design.ecn = entry->parse(parse_switch);
		return;
	}

	Mapping mapping(*entry, "ecn");

	mapping.allow_only({ "min", "max" });
	design.ecn_min = mapping.get("min").parse(parse_size, max_threshold);
	design.ecn_max = mapping.get("max").parse(parse_size, max_threshold);
	require(design.ecn_min >= design.full_packet(), mapping.line_of("min"),
		"min is less than one packet of {} bytes", design.full_packet());
	require(design.ecn_min < design.ecn_max, mapping.line_of("max"), "max must be above min");
}

void read_links(const Mapping &file, Design &design)
{
	if (const Entry *rate = file.find("rate")) {
		design.rate = rate->parse(parse_rate);
		design.rate_is_given = true;
	}
	if (const Entry *delay = file.find("delay"))
		design.delay = delay->parse(parse_time, max_delay);
	if (const Entry *mtu = file.find("mtu"))
		design.mtu = mtu->parse(parse_number, least_mtu, UINT16_MAX);
	if (const Entry *trimming = file.find("trimming"))
		design.trimming = trimming->parse(parse_switch);
	read_ecn(file.find("ecn"), design);
}

// Without regular addresses, or with listed paths, a device needs something for every peer.
void check_routes(const Mapping &file, const Design &design)
{
	if (design.mode != Mode::srv6)
		return;
	require(!design.srv6.listed || design.hosts.size() <= MRCNL_MAX_PROFILES,
		file.line_of("srv6"),
		"listed paths need a profile for each of {} hosts, and a device holds {}; use "
		"\"paths: template\"",
		design.hosts.size(), MRCNL_MAX_PROFILES);
	require(!design.srv6.listed ||
			design.hosts.size() * design.planes * design.spines <= max_listed_paths,
		file.line_of("srv6"),
		"a host would list more than {} paths; use \"paths: template\"", max_listed_paths);
	require(design.downlink_bits || design.hosts.size() <= MRCNL_MAX_ROUTES,
		file.line_of("hosts"),
		"addresses of your own need a route for each of {} hosts, and a device holds {}",
		design.hosts.size(), MRCNL_MAX_ROUTES);
}

} // namespace

Design parse(std::string_view bytes)
{
	config::NodePtr root = config::parse_document(bytes);
	Mapping file({ "", root->line, root.get() }, "a fabric file");
	Design design;

	file.check_version(version);
	file.allow_only({ "version", "mode", "planes", "leaves", "spines", "hosts-per-leaf",
			  "hosts", "names", "ports", "addresses", "srv6", "rate", "delay", "mtu",
			  "ecn", "trimming" });
	read_shape(file, design);
	read_addresses(file, design);
	read_links(file, design);

	HostNames names = read_names(file, design);

	read_hosts(file, names, design);
	check_routes(file, design);
	check_names(names, design);
	return design;
}

} // namespace mrcctl::fabric
