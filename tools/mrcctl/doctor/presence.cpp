// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether a device's netdevs exist, and whether a container has the device that it needs.
#include <net/if.h>

#include <linux/rtnetlink.h>
#include <netlink/attr.h>

#include <fmt/core.h>

#include "checks.h"
#include "exchange.h"

namespace mrcctl::doctor {
namespace {

std::string bring_back(const char *netdev)
{
	return fmt::format("ip link set dev {} up, once its driver is loaded", netdev);
}

// The macvlans, ipvlans and VLANs here that are on a port of another namespace.
std::vector<std::string> lent_netdevs()
{
	std::vector<std::string> names;
	auto reader = [&](nlmsghdr *link) {
		nlattr *name = nlmsg_find_attr(link, sizeof(ifinfomsg), IFLA_IFNAME);
		nlattr *info = nlmsg_find_attr(link, sizeof(ifinfomsg), IFLA_LINKINFO);

		if (!name || !info || !nlmsg_find_attr(link, sizeof(ifinfomsg), IFLA_LINK_NETNSID))
			return;

		nlattr *kind = nla_find(static_cast<nlattr *>(nla_data(info)), nla_len(info),
					IFLA_INFO_KIND);

		if (kind && std::string_view(nla_get_string(kind)).ends_with("vlan"))
			names.emplace_back(nla_get_string(name));
	};
	ifinfomsg header = {};
	Message request = new_message(RTM_GETLINK, NLM_F_DUMP, &header, sizeof(header));

	if (int result = exchange(NETLINK_ROUTE, request, reader).result; result < 0)
		throw std::runtime_error(std::string("cannot list the netdevs: ") +
					 nl_geterror(result));
	return names;
}

} // namespace

bool check_presence(Device &device, Findings &findings)
{
	Check check(findings, "netdevs", device.dev.dev);
	Status loss = device.dev.state == MRC_LINK_STATE_UP ? Status::warning : Status::fault;

	if (device.dev.absent)
		check.add(Status::fault,
			  fmt::format("the device has no address until its netdev {} returns",
				      device.dev.netdev),
			  bring_back(device.dev.netdev));
	for (const mrcnl_plane &plane : device.planes)
		if (plane.absent)
			check.add(
				loss,
				plane_name(plane) + " is down until a netdev of that name comes up",
				fmt::format(
					"{}; or, if it has gone for good, mrcctl plane delete {} {}",
					bring_back(plane.netdev), plane.dev, plane.number));
	check.finish("the device has all its netdevs");

	bool lost_some =
		std::erase_if(device.planes, [](const mrcnl_plane &plane) { return plane.absent; });

	return !device.dev.absent && !(lost_some && device.planes.empty());
}

void check_container(Kernel &kernel, Findings &findings)
{
	auto is_here = [](const mrcnl_dev &dev) { return dev.ifindex || dev.absent; };

	if (std::ranges::any_of(kernel.list(mrcnl_list_devs, nullptr), is_here))
		return;
	for (const std::string &netdev : lent_netdevs())
		Check(findings, "container", "")
			.add(Status::fault,
			     fmt::format(
				     "no device has the addresses of {}: a device works only in its "
				     "own network namespace",
				     netdev),
			     fmt::format(
				     "rdma link add NAME type mrc netdev {}, in this namespace, as "
				     "the host's root",
				     netdev));
}

} // namespace mrcctl::doctor
