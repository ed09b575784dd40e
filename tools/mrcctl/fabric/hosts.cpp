// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Reads the hosts of a fabric file, and gives them their places and addresses.
#include <algorithm>
#include <bit>

#include "reader.h"

namespace mrcctl::fabric {
namespace {

using config::Entry;
using config::Mapping;
using config::require;

constexpr size_t max_hosts = 1 << 18;

// What the file says of one host.
struct Listing {
	std::optional<uint32_t> leaf, downlink;
	bool has_address = false;
};

Listing read_host(const Entry &entry, const Design &design, Host &host)
{
	Listing listing;

	host.line = host.name_line = host.netdev_line = host.address_line = entry.line;
	if (entry.node->kind != config::Node::Kind::mapping) {
		host.name = read_text(entry);
		return listing;
	}

	Mapping mapping(entry, "a host");

	mapping.allow_only({ "name", "address", "leaf", "downlink", "netdev", "ports" });
	host.name_line = mapping.line_of("name");
	host.netdev_line = mapping.line_of("netdev");
	host.ports_line = mapping.line_of("ports");
	host.address_line = mapping.line_of("address");
	if (const Entry *name = mapping.find("name"))
		host.name = read_text(*name);
	if (const Entry *netdev = mapping.find("netdev"))
		host.netdev = read_text(*netdev);
	for (const Entry &port : mapping.items("ports", MRCNL_MAX_PLANES))
		host.ports.push_back(read_text(port));
	require(!mapping.find("ports") || host.ports.size() == design.planes,
		mapping.line_of("ports"), "ports lists {}, and the fabric has {} planes",
		host.ports.size(), design.planes);
	if (const Entry *address = mapping.find("address")) {
		host.address = address->parse(parse_address);
		listing.has_address = true;
	}
	if (const Entry *leaf = mapping.find("leaf"))
		listing.leaf = leaf->parse(parse_number, 0, design.leaves - 1);
	if (const Entry *downlink = mapping.find("downlink")) {
		require(listing.leaf.has_value(), downlink->line, "a downlink needs its \"leaf\"");
		listing.downlink = downlink->parse(parse_number, 0, design.hosts_per_leaf - 1);
	}
	return listing;
}

std::vector<Listing> read_listings(const Mapping &file, Design &design)
{
	const Entry *entry = file.find("hosts");
	size_t room = size_t{ design.leaves } * design.hosts_per_leaf, count = room;
	int line = file.line_of(entry ? "hosts" : "hosts-per-leaf");
	std::vector<Entry> items;

	if (entry && entry->node->kind == config::Node::Kind::list)
		count = (items = entry->items(max_hosts)).size();
	else if (entry)
		count = entry->parse(parse_number, 1, UINT32_MAX);
	require(count, line, "hosts lists none");
	require(count <= max_hosts, line, "that makes {} hosts, and a fabric has at most {}", count,
		max_hosts);
	require(count <= room, line, "{} hosts do not fit on {} leaves of {}", count, design.leaves,
		design.hosts_per_leaf);

	std::vector<Listing> listings(count);

	design.hosts.resize(count);
	design.seats.resize(room);
	for (size_t n = 0; n < items.size(); n++)
		listings[n] = read_host(items[n], design, design.hosts[n]);
	return listings;
}

// Those that name their place choose first. The rest fill the leaves in order.
void seat_hosts(const std::vector<Listing> &listings, Design &design)
{
	size_t next = 0;
	auto seat = [&](uint32_t n, size_t place) {
		design.seats[place] = n;
		design.hosts[n].leaf = place / design.hosts_per_leaf;
		design.hosts[n].downlink = place % design.hosts_per_leaf;
	};

	for (uint32_t n = 0; n < listings.size(); n++) {
		auto [leaf, downlink, has_address] = listings[n];

		if (!leaf || !downlink)
			continue;

		size_t place = size_t{ *leaf } * design.hosts_per_leaf + *downlink;

		if (std::optional<uint32_t> other = design.seats[place])
			require(false, design.hosts[n].line,
				"downlink {} of leaf {} was already given in line {}", *downlink,
				*leaf, design.hosts[*other].line);
		seat(n, place);
	}
	for (uint32_t n = 0; n < listings.size(); n++) {
		auto [leaf, downlink, has_address] = listings[n];

		if (!leaf || downlink)
			continue;

		std::span row = std::span(design.seats)
					.subspan(size_t{ *leaf } * design.hosts_per_leaf,
						 design.hosts_per_leaf);
		auto free = std::ranges::find(row, std::optional<uint32_t>());

		require(free != row.end(), design.hosts[n].line,
			"leaf {} has no room: hosts-per-leaf is {}", *leaf, design.hosts_per_leaf);
		seat(n, &*free - design.seats.data());
	}
	for (uint32_t n = 0; n < listings.size(); n++) {
		if (listings[n].leaf)
			continue;
		while (design.seats[next])
			next++;
		seat(n, next);
	}
}

// A whole group of the address if there is room: it is easy to read, and a fabric can grow.
std::optional<unsigned> choose_downlink_bits(const Design &design)
{
	unsigned least = std::bit_width(design.hosts_per_leaf + 1);
	unsigned leaf_bits = std::bit_width(design.leaves - 1);

	for (unsigned bits : { std::max(least, design.ipv4() ? 8U : 16U), least })
		if (design.addresses.length + leaf_bits + bits <= address_bits)
			return bits;
	return std::nullopt;
}

void check_address(const Design &design, const Host &host)
{
	const Prefix &prefix = design.addresses;
	in6_addr next = offset_address(host.address, 1);

	require(contains(prefix, host.address), host.address_line,
		"{} is outside the fabric's \"addresses\", {}", address_text(host.address),
		prefix_text(prefix));
	require(!IN6_ARE_ADDR_EQUAL(&host.address, &prefix.address) &&
			(!design.ipv4() || contains(prefix, next)),
		host.address_line, "{} stands for all of {}, and cannot be a host's",
		address_text(host.address), prefix_text(prefix));
}

void give_addresses(const std::vector<Listing> &listings, int line, Design &design)
{
	std::map<std::string, const Host *> owners;
	bool regular = true;

	design.downlink_bits = choose_downlink_bits(design);
	for (size_t n = 0; n < listings.size(); n++) {
		Host &host = design.hosts[n];
		in6_addr usual = {};

		require(design.downlink_bits || listings[n].has_address, line,
			"{} has no room for {} leaves of {} hosts", prefix_text(design.addresses),
			design.leaves, design.hosts_per_leaf);
		if (design.downlink_bits)
			usual = offset_address(design.leaf_prefix(host.leaf).address,
					       host.downlink + 1);
		if (listings[n].has_address)
			check_address(design, host);
		else
			host.address = usual;
		regular &= IN6_ARE_ADDR_EQUAL(&host.address, &usual);
	}
	if (regular)
		return;

	design.downlink_bits.reset();
	for (const Host &host : design.hosts) {
		auto [first, added] = owners.emplace(address_text(host.address), &host);

		require(added, host.address_line, "{} is also the address of the host in line {}",
			first->first, first->second->address_line);
	}
}

} // namespace

void read_hosts(const Mapping &file, const HostNames &names, Design &design)
{
	std::vector<Listing> listings = read_listings(file, design);

	seat_hosts(listings, design);
	give_addresses(listings, file.line_of("addresses"), design);
	for (uint32_t n = 0; n < design.hosts.size(); n++) {
		Host &host = design.hosts[n];
		Variables variables = { .n = n, .leaf = host.leaf, .downlink = host.downlink };

		if (host.name.empty())
			host.name = names.host(variables);
		if (host.netdev.empty())
			host.netdev = names.netdev(variables);
		host.device = names.device(variables);
	}
}

} // namespace mrcctl::fabric
