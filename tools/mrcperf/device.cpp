// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "device.h"

#include <arpa/inet.h>
#include <ifaddrs.h>

#include <algorithm>
#include <bit>

namespace mrcperf {
namespace {

using Context = Owned<ibv_context, ibv_close_device>;

bool is_address_of(const sockaddr *address, const in6_addr &gid)
{
	if (address && address->sa_family == AF_INET6)
		return IN6_ARE_ADDR_EQUAL(
			&reinterpret_cast<const sockaddr_in6 *>(address)->sin6_addr, &gid);
	return address && address->sa_family == AF_INET && IN6_IS_ADDR_V4MAPPED(&gid) &&
	       reinterpret_cast<const sockaddr_in *>(address)->sin_addr.s_addr == gid.s6_addr32[3];
}

Gid describe(const ibv_gid_entry &entry, const ifaddrs *local)
{
	const auto address = std::bit_cast<in6_addr>(entry.gid);
	char text[INET6_ADDRSTRLEN];

	while (local && !is_address_of(local->ifa_addr, address))
		local = local->ifa_next;
	return { .index = entry.gid_index,
		 .text = inet_ntop(AF_INET6, &address, text, sizeof(text)),
		 .ipv4 = family_of(entry.gid).ipv4,
		 .link_local = IN6_IS_ADDR_LINKLOCAL(&address),
		 .in_this_namespace = local != nullptr };
}

// Routable before link-local, and IPv6, whose flow label gives more paths, before IPv4.
std::vector<Gid> list_gids(ibv_context *context)
{
	const auto rank = [](const Gid &gid) {
		return std::tuple(gid.link_local, !gid.in_this_namespace, gid.ipv4, gid.index);
	};
	ibv_port_attr port = {};
	ifaddrs *local = nullptr;
	std::vector<Gid> gids;

	check(ibv_query_port(context, port_number, &port), "query the port");
	check(getifaddrs(&local) ? errno : 0, "list this host's addresses");
	for (int index = 0; index < port.gid_tbl_len; index++) {
		ibv_gid_entry entry;

		if (!ibv_query_gid_ex(context, port_number, index, &entry, 0) &&
		    entry.gid_type == IBV_GID_TYPE_ROCE_V2)
			gids.push_back(describe(entry, local));
	}
	freeifaddrs(local);
	std::ranges::sort(gids, {}, rank);
	return gids;
}

Context open(ibv_device *device)
{
	return Context(created(ibv_open_device(device), fmt::format("open {}", device->name)));
}

// Every namespace sees every device, so without a name prefer one that works in ours.
Context find_and_open(const std::string &name)
{
	const Owned<ibv_device *, ibv_free_device_list> list(ibv_get_device_list(nullptr));
	std::string names;

	if (!list || !*list)
		fail("no RDMA device found; 'rdma link' lists those that the kernel has");
	for (ibv_device **device = list.get(); *device; device++) {
		if (name == (*device)->name)
			return open(*device);
		names += fmt::format(" {}", (*device)->name);
		if (!name.empty())
			continue;
		Context context = open(*device);
		if (std::ranges::any_of(list_gids(context.get()), &Gid::in_this_namespace))
			return context;
	}
	if (!name.empty())
		fail("no RDMA device is called '{}'; there are:{}", name, names);
	return open(*list);
}

std::string enumerate(const std::vector<Gid> &gids)
{
	std::string text;

	for (const Gid &gid : gids)
		text += fmt::format("{}{} ({})", text.empty() ? "" : ", ", gid.index, gid.text);
	return text.empty() ? "none" : text;
}

} // namespace

ibv_gid parse_gid(const std::string &text)
{
	ibv_gid gid;

	if (inet_pton(AF_INET6, text.c_str(), &gid) != 1)
		fail("'{}' is not a GID", text);
	return gid;
}

Families family_of(const ibv_gid &gid)
{
	const auto address = std::bit_cast<in6_addr>(gid);
	const bool ipv4 = IN6_IS_ADDR_V4MAPPED(&address);

	return { .ipv4 = ipv4, .ipv6 = !ipv4 };
}

Device::Device(const Options &options)
	: context_(find_and_open(options.device)), gids_(list_gids(context()))
{
	const std::string all = enumerate(gids_);

	check(ibv_query_port(context(), port_number, &port_), "query the port");
	if (port_.state != IBV_PORT_ACTIVE)
		fail("the port of {} is down", name());
	if (gids_.empty())
		fail("{} has no IP address", name());

	// A link-local GID is the last resort, and must not pass for a way to speak IPv6.
	const bool routable = !gids_.front().link_local;
	std::erase_if(gids_, [&](const Gid &gid) {
		return options.gid_index ? gid.index != options.gid_index :
					   routable && gid.link_local;
	});
	if (gids_.empty())
		fail("{} has no usable GID at index {}; it has {}", name(), *options.gid_index,
		     all);
}

ibv_context *Device::context() const
{
	return context_.get();
}

const char *Device::name() const
{
	return context_->device->name;
}

uint32_t Device::mtu() const
{
	return 128U << port_.active_mtu;
}

ibv_device_attr Device::limits() const
{
	ibv_device_attr limits;

	check(ibv_query_device(context(), &limits), "query the device");
	return limits;
}

Families Device::families() const
{
	return { .ipv4 = std::ranges::any_of(gids_, &Gid::ipv4),
		 .ipv6 = !std::ranges::all_of(gids_, &Gid::ipv4) };
}

const Gid &Device::choose_gid(Families peer) const
{
	for (const Gid &gid : gids_)
		if (gid.ipv4 ? peer.ipv4 : peer.ipv6)
			return gid;
	fail("the peer's GID is {}, but {} can use only {}", peer.ipv4 ? "IPv4" : "IPv6", name(),
	     enumerate(gids_));
}

} // namespace mrcperf
