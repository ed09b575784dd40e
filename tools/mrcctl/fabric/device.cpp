// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A host's MRC device: its planes, an EV for each plane and spine, and its SRv6 paths.
#include <algorithm>
#include <bit>
#include <cstring>

#include "files.h"
#include "settings.h"

namespace mrcctl::fabric {
namespace {

constexpr uint32_t first_port = 0xc000;
constexpr unsigned address_bytes = sizeof(in6_addr);

void add_format(config::Device &device, uint64_t id, uint32_t mode, const Numbers &slots)
{
	mrcnl_format &format = device.formats[id] = { defaults_of<mrcnl_format>() };

	format.id = id;
	format.mode = mode;
	for (uint64_t width : slots)
		format.slots.bytes[format.slots.length++] = width;
}

config::Profile &add_profile(config::Device &device, uint64_t id, uint32_t mode, uint64_t format)
{
	config::Profile &profile = device.profiles[id] = { { defaults_of<mrcnl_profile>() }, {} };

	profile.id = id;
	profile.mode = mode;
	profile.format = format;
	return profile;
}

mrcnl_route &add_route(config::Device &device, const Prefix &prefix, uint64_t profile)
{
	mrcnl_route &route = device.routes[prefix_text(prefix)] = { defaults_of<mrcnl_route>() };

	route.prefix = prefix.address;
	route.prefix_length = prefix.length;
	route.profile = profile;
	return route;
}

// Profile 1. Its EVs are the same on every host, so an answer can take the spine that its request
// came by.
void add_spine_profile(const Design &design, config::Device &device)
{
	auto [width, room] = design.spine_field();
	// A range of 0 to 0 would stand for every number.
	uint32_t mask = design.spines > 1 ? (1U << std::bit_width(design.spines - 1)) - 1 : 0;
	uint32_t rest = room - width, last = design.spines - 1;
	// A routing rule cannot name port 65535.
	uint32_t last_offset = design.ipv4() ? (1U << rest) - 2 : 0;
	std::vector<mrcnl_field> fields;
	Numbers slots;

	if (room == port_bits)
		// The 1 keeps the flow label from being 0.
		fields = { { width, 0, mask, 0, last },
			   { rest, 1, 0, 0, 0 },
			   { port_bits, first_port, 0xffff - first_port, 0, 0 } };
	else
		fields = { { port_bits - rest, first_port >> rest, mask, 0, last },
			   { rest, 0, (1U << rest) - 1, 0, last_offset } };

	config::Profile &profile = add_profile(device, 1, MRC_PROFILE_MODE_GENERATED, 1);

	profile.count = design.planes * design.spines;
	for (const mrcnl_field &field : fields) {
		profile.fields.items[profile.fields.count++] = field;
		slots.push_back(field.width);
	}
	add_format(device, 1,
		   design.mode == Mode::stev ? MRC_FORMAT_MODE_STEV : MRC_FORMAT_MODE_UDP, slots);
}

// One SRv6 path, or a template for many.
class Path {
public:
	explicit Path(const Design &design) : srv6_(design.srv6)
	{
	}

	// A hop to a node, whose number `patch` fills in if there is one.
	void add(Role role, uint32_t n, std::optional<mrcnl_patch> patch = {})
	{
		hops_.push_back({ role, n, patch });
	}

	// With plane 0, it is a template that `patches` complete.
	mrcnl_bytes write(uint32_t plane, mrcnl_patches &patches) const;

private:
	struct Hop {
		Role role;
		uint32_t n;
		std::optional<mrcnl_patch> patch;
	};

	void put(const Hop &hop, uint32_t plane, unsigned offset, mrcnl_bytes &path,
		 mrcnl_patches &patches) const;

	const Srv6 &srv6_;
	std::vector<Hop> hops_;
};

void Path::put(const Hop &hop, uint32_t plane, unsigned offset, mrcnl_bytes &path,
	       mrcnl_patches &patches) const
{
	bool by_port = srv6_.by_port && hop.role != Role::host;
	uint32_t usid =
		by_port ? srv6_.port_usid(hop.role, hop.n) : srv6_.usid(hop.role, plane, hop.n);
	unsigned end = offset + usid_bits;

	path.length = std::max<unsigned>(path.length, (offset / address_bits + 1) * address_bytes);
	std::memcpy(path.bytes + offset / address_bits * address_bytes, &srv6_.block.address,
		    srv6_.block.length / 8);
	path.bytes[offset / 8] = usid >> 8;
	path.bytes[offset / 8 + 1] = usid;

	if (!plane && !by_port)
		patches.items[patches.count++] = { MRC_PATCH_FROM_PLANE, 0, plane_bits,
						   end - srv6_.plane_shift - plane_bits, 0 };
	if (!hop.patch || !hop.patch->width)
		return;

	mrcnl_patch &patch = patches.items[patches.count++] = *hop.patch;

	patch.width = std::min(patch.width, srv6_.plane_shift);
	patch.offset = end - patch.width;
}

mrcnl_bytes Path::write(uint32_t plane, mrcnl_patches &patches) const
{
	mrcnl_bytes path = {};

	for (unsigned i = 0; i < hops_.size(); i++) {
		bool in_srh = srv6_.srh == Srv6::Srh::extend && i && i + 1 == hops_.size();
		unsigned offset = srv6_.block.length + (in_srh ? address_bits : i * usid_bits);

		put(hops_[i], plane, offset, path, patches);
		if (srv6_.srh == Srv6::Srh::copy)
			put(hops_[i], plane, offset + address_bits, path, patches);
	}
	return path;
}

class Srv6Routes {
public:
	Srv6Routes(const Design &design, const Host &host, config::Device &device)
		: design_(design), host_(host), device_(device)
	{
	}

	void add_lists();
	void add_templates();

private:
	// Data never takes a host's route to itself. It shows "mrcctl map" the way back from a spine.
	bool crosses_spine(const Host &peer) const
	{
		return peer.leaf != host_.leaf || &peer == &host_;
	}

	Path start() const;
	Path start_by_ev() const;
	void add_template(const Prefix &prefix, const Path &path);
	void add_template_to(const Host &peer);

	const Design &design_;
	const Host &host_;
	config::Device &device_;
};

Path Srv6Routes::start() const
{
	Path path(design_);

	if (!design_.srv6.by_port)
		path.add(Role::leaf, host_.leaf);
	return path;
}

Path Srv6Routes::start_by_ev() const
{
	auto [width, room] = design_.spine_field();
	Path path = start();

	path.add(Role::spine, 0, mrcnl_patch{ MRC_PATCH_FROM_EV, room - width, width, 0, 0 });
	return path;
}

void Srv6Routes::add_lists()
{
	add_format(device_, 1, MRC_FORMAT_MODE_SRV6, { address_bits });
	add_format(device_, 2, MRC_FORMAT_MODE_SRV6, { address_bits, address_bits });

	for (const Host &peer : design_.hosts) {
		uint64_t id = &peer - design_.hosts.data() + 1;
		config::Profile &profile = add_profile(device_, id, MRC_PROFILE_MODE_EXPLICIT, 1);
		uint32_t spines = crosses_spine(peer) ? design_.spines : 1;

		for (; profile.count < design_.planes * spines; profile.count++) {
			config::Ev &ev = profile.evs.emplace_back();
			mrcnl_patches none = {};
			Path path = start();

			if (crosses_spine(peer)) {
				path.add(Role::spine, profile.count % spines);
				path.add(Role::leaf, peer.leaf);
			}
			path.add(Role::host, peer.downlink);
			ev.plane = profile.count / spines + 1;

			mrcnl_bytes bytes = path.write(ev.plane, none);

			std::memcpy(ev.value, bytes.bytes, bytes.length);
			profile.format = bytes.length / address_bytes;
		}
		add_route(device_, { peer.address, address_bits }, id);
	}
}

void Srv6Routes::add_template(const Prefix &prefix, const Path &path)
{
	mrcnl_route &route = add_route(device_, prefix, 1);

	route.tmpl = path.write(0, route.patches);
}

void Srv6Routes::add_template_to(const Host &peer)
{
	Path path = crosses_spine(peer) ? start_by_ev() : start();

	if (crosses_spine(peer))
		path.add(Role::leaf, peer.leaf);
	path.add(Role::host, peer.downlink);
	add_template({ peer.address, address_bits }, path);
}

void Srv6Routes::add_templates()
{
	add_spine_profile(design_, device_);
	if (!design_.downlink_bits) {
		for (const Host &peer : design_.hosts)
			add_template_to(peer);
		return;
	}

	unsigned bits = *design_.downlink_bits;
	unsigned leaf_bits = address_bits - design_.addresses.length - bits;
	mrcnl_patch downlink = { MRC_PATCH_FROM_PEER, 0, bits, 0, -1 };
	Path far = start_by_ev(), near = start();

	far.add(Role::leaf, 0, mrcnl_patch{ MRC_PATCH_FROM_PEER, bits, leaf_bits, 0, 0 });
	far.add(Role::host, 0, downlink);
	near.add(Role::host, 0, downlink);
	// With a single leaf the two prefixes may be the same, and the second is then the right one.
	add_template(design_.addresses, far);
	add_template(design_.leaf_prefix(host_.leaf), near);
	add_template_to(host_);
}

} // namespace

config::Device host_device(const Design &design, uint32_t n)
{
	const Host &host = design.hosts[n];
	config::Device device(defaults_of<mrcnl_dev>());

	host.device.copy(device.dev, sizeof(device.dev) - 1);
	host.netdev.copy(device.netdev, sizeof(device.netdev) - 1);
	device.own_netdev = true;
	for (uint32_t plane = 1; plane <= design.planes; plane++)
		device.planes[plane].netdev = design.port_name({ { Role::host, plane, n }, 0 });

	if (design.mode == Mode::stev) {
		add_spine_profile(design, device);
		add_route(device, design.addresses, 1);
	} else if (design.mode == Mode::srv6 && design.srv6.listed) {
		Srv6Routes(design, host, device).add_lists();
	} else if (design.mode == Mode::srv6) {
		Srv6Routes(design, host, device).add_templates();
	}
	return device;
}

} // namespace mrcctl::fabric
