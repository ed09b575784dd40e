// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <net/if.h>

#include "mapping.h"
#include "rules.h"

namespace mrcctl::config {
namespace {

constexpr size_t max_devices = 4096;

std::string read_name(const Entry &entry, size_t size)
{
	std::string name = entry.text();

	if (entry.node->kind != Node::Kind::scalar || name.empty() || name.size() >= size)
		throw Error(entry.line, fmt::format("{} must be a name of 1 to {} characters",
						    entry.key, size - 1));
	return name;
}

uint64_t read_id(const Mapping &mapping)
{
	return mapping.get("id").parse(parse_number, 1, UINT64_MAX);
}

template <typename Key, typename Item>
void add(std::map<Key, Item> &items, const Key &key, const Item &item, const char *kind)
{
	auto [first, added] = items.emplace(key, item);

	if (!added)
		throw Error(item.line, fmt::format("{} {} was already given in line {}", kind, key,
						   first->second.line));
}

void read_plane(const Entry &entry, Device &device)
{
	Mapping mapping(entry, "a plane");

	mapping.allow_only({ "plane", "netdev", "denied" });

	uint32_t number = mapping.get("plane").parse(parse_number, 1, MRCNL_MAX_PLANES);
	const Entry *denied = mapping.find("denied");
	Plane plane = { read_name(mapping.get("netdev"), IFNAMSIZ),
			denied && denied->parse(parse_switch), entry.line };

	for (const auto &[other_number, other] : device.planes)
		if (other.netdev == plane.netdev && other_number != number)
			throw Error(entry.line, fmt::format("{} is already plane {}", plane.netdev,
							    other_number));
	add(device.planes, number, plane, "plane");
}

void read_format(const Entry &entry, Device &device)
{
	Mapping mapping(entry, "a format");
	EvFormat format = { mapping.read<mrcnl_format>({ "id" }), entry.line };

	format.id = read_id(mapping);
	check_format(format);
	add(device.formats, format.id, format, "format");
}

mrcnl_field read_field(const Entry &entry, unsigned slot_width)
{
	Located<mrcnl_field> field = { Mapping(entry, "a field").read<mrcnl_field>({}),
				       entry.line };

	check_field(field, slot_width);
	return field;
}

// PLANE/VALUE, or {ev: PLANE/VALUE, denied: on}.
Ev read_ev(const Entry &entry, unsigned bits)
{
	const Node &node = *entry.node;

	if (node.kind != Node::Kind::mapping || node.children.empty() ||
	    node.children[0]->text.ends_with(':'))
		return { entry.parse(parse_ev, bits), entry.line };

	Mapping mapping(entry, "an EV");

	mapping.allow_only({ "ev", "denied" });

	Ev ev = { mapping.get("ev").parse(parse_ev, bits), entry.line };

	if (const Entry *denied = mapping.find("denied"))
		ev.denied = denied->parse(parse_switch);
	return ev;
}

void read_denied(const Mapping &mapping, unsigned bits, Profile &profile)
{
	std::set<std::string> listed, denied;

	for (const Ev &ev : profile.evs)
		listed.insert(identity(ev));
	for (const Entry &entry : mapping.items("denied", MRCNL_MAX_EVS)) {
		Ev ev = { entry.parse(parse_ev, bits), entry.line };

		if (!denied.insert(identity(ev)).second)
			continue;
		if (profile.mode != MRC_PROFILE_MODE_EXPLICIT)
			profile.evs.push_back(ev);
		else if (!listed.contains(identity(ev)))
			throw Error(entry.line, entry.text() + " is not among the profile's evs");
	}
	for (Ev &ev : profile.evs)
		ev.denied |= denied.contains(identity(ev));
}

void count_evs(const Mapping &mapping, size_t listed, Profile &profile)
{
	if (!listed)
		return;
	if (profile.mode != MRC_PROFILE_MODE_EXPLICIT)
		throw Error(mapping.line_of("evs"), "only an explicit profile lists its evs");
	if (mapping.find("count") && profile.count != listed)
		throw Error(mapping.line_of("count"),
			    fmt::format("count is {}, but evs lists {}", profile.count, listed));
	profile.count = listed;
}

void read_profile(const Entry &entry, Device &device)
{
	Mapping mapping(entry, "a profile");
	Profile profile = {
		{ mapping.read<mrcnl_profile>({ "id", "fields", "evs", "denied" }), entry.line }, {}
	};
	std::vector<Entry> fields = mapping.items("fields", MRCNL_MAX_FIELDS);
	std::vector<Entry> evs = mapping.items("evs", MRCNL_MAX_EVS);
	const EvFormat *format = device.format_of(profile);

	profile.id = read_id(mapping);
	profile.fields.count = fields.size();
	count_evs(mapping, evs.size(), profile);
	check_profile(profile, device);
	for (size_t i = 0; i < fields.size(); i++)
		profile.fields.items[i] = read_field(fields[i], format->slots.bytes[i]);

	unsigned bits = ev_bits(profile, format);

	for (const Entry &ev : evs)
		profile.evs.push_back(read_ev(ev, bits));
	if (profile.mode == MRC_PROFILE_MODE_EXPLICIT)
		profile.evs.resize(profile.count, { {}, entry.line });
	read_denied(mapping, bits, profile);
	check_evs(profile, device);
	add(device.profiles, profile.id, profile, "profile");
}

void read_cc(const Entry &entry, Device &device)
{
	Mapping mapping(entry, "a CC profile");
	Cc cc = { mapping.read<mrcnl_cc>({ "id" }), entry.line };

	cc.id = read_id(mapping);
	check_cc(cc);
	add(device.ccs, cc.id, cc, "cc");
}

mrcnl_patch read_patch(const Entry &entry, const Route &route, bool allow_overlap)
{
	Located<mrcnl_patch> patch = { Mapping(entry, "a patch").read<mrcnl_patch>({}),
				       entry.line };

	check_patch(patch, route);
	if (!allow_overlap)
		check_overlap(patch, route);
	return patch;
}

void read_route(const Entry &entry, Device &device, bool allow_overlap)
{
	Mapping mapping(entry, "a route");
	Route route = { mapping.read<mrcnl_route>({ "prefix", "overlap", "patches" }), entry.line };
	Prefix prefix = mapping.get("prefix").parse(parse_prefix);

	route.prefix = prefix.address;
	route.prefix_length = prefix.length;
	if (const Entry *overlap = mapping.find("overlap"))
		allow_overlap = overlap->parse(parse_switch);
	for (const Entry &item : mapping.items("patches", MRCNL_MAX_PATCHES)) {
		mrcnl_patch patch = read_patch(item, route, allow_overlap);

		route.patches.items[route.patches.count++] = patch;
	}
	check_route(route, device);
	add(device.routes, prefix_text(prefix), route, "route");
}

// Each kind comes after those that it refers to, whatever their order in the file.
Device read_device(const Entry &entry, bool allow_overlap)
{
	Mapping mapping(entry, "a device");
	Device device(mapping.read<mrcnl_dev>({ "dev", "netdev", "make-netdev", "planes", "formats",
						"profiles", "cc", "routes" }));

	read_name(mapping.get("dev"), sizeof(device.dev)).copy(device.dev, sizeof(device.dev));
	if (const Entry *netdev = mapping.find("netdev"))
		read_name(*netdev, IFNAMSIZ).copy(device.netdev, sizeof(device.netdev));
	if (const Entry *make = mapping.find("make-netdev")) {
		device.own_netdev = make->parse(parse_switch);
		if (device.own_netdev && !*device.netdev)
			throw Error(make->line, "make-netdev needs \"netdev\", which names it");
	}
	device.line = entry.line;
	check_wire(device);

	// An oversight must not take a device off the network.
	const Entry &planes = mapping.get("planes");

	if (planes.node->kind == Node::Kind::null)
		throw Error(planes.line, "planes has no value; write [] to delete them all");
	for (const Entry &item : planes.items(MRCNL_MAX_PLANES))
		read_plane(item, device);
	for (const Entry &item : mapping.items("formats", MRCNL_MAX_PROFILES))
		read_format(item, device);
	for (const Entry &item : mapping.items("profiles", MRCNL_MAX_PROFILES))
		read_profile(item, device);
	for (const Entry &item : mapping.items("cc", MRCNL_MAX_PROFILES))
		read_cc(item, device);
	for (const Entry &item : mapping.items("routes", MRCNL_MAX_ROUTES))
		read_route(item, device, allow_overlap);
	return device;
}

// Empty places cost a file nothing, so its size does not bound them.
void check_size(const Device &device, size_t &evs)
{
	constexpr size_t most = size_t{ 2 } * MRCNL_MAX_PROFILES * MRCNL_MAX_EVS;

	for (const auto &[id, profile] : device.profiles)
		evs += profile.evs.size();
	if (evs > most)
		throw Error(device.line, fmt::format("the file has more than {} EVs", most));
}

} // namespace

Config parse(std::string_view bytes, bool allow_overlap)
{
	NodePtr root = parse_document(bytes);
	Mapping mapping({ "", root->line, root.get() }, "the file");
	std::map<std::string, Located<mrcnl_dev>> seen;
	Config config;
	size_t evs = 0;

	mapping.check_version(version);
	mapping.allow_only({ "version", "devices" });
	for (const Entry &entry : mapping.get("devices").items(max_devices)) {
		const Device &device = config.emplace_back(read_device(entry, allow_overlap));

		add<std::string, Located<mrcnl_dev>>(seen, device.dev, device, "device");
		check_size(device, evs);
	}
	if (config.empty())
		throw Error(mapping.line_of("devices"), "the file names no device");
	return config;
}

} // namespace mrcctl::config
