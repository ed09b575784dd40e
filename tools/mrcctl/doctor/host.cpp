// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Netdevs are read by netlink, since /sys may be that of another namespace.
#include "host.h"

#include <net/if.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "rtnetlink.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

const Link no_link = {};

const nlattr *nested_in(const nlattr *nest, int type)
{
	return nest ? nla_find(static_cast<nlattr *>(nla_data(nest)), nla_len(nest), type) :
		      nullptr;
}

void read_kind(const nlattr *info, Link &link)
{
	const nlattr *kind = nested_in(info, IFLA_INFO_KIND);
	const nlattr *data = nested_in(info, IFLA_INFO_DATA);

	link.kind = kind ? nla_get_string(kind) : "";
	if (link.kind == "bond") {
		if (const nlattr *mode = nested_in(data, IFLA_BOND_MODE))
			link.mode = nla_get_u8(mode);
		if (const nlattr *policy = nested_in(data, IFLA_BOND_XMIT_HASH_POLICY))
			link.hash_policy = nla_get_u8(policy);
	} else if (link.kind == "ipvlan") {
		if (const nlattr *mode = nested_in(data, IFLA_IPVLAN_MODE))
			link.mode = nla_get_u16(mode);
	}
}

Link read_link(nlmsghdr *message)
{
	const auto *header = static_cast<ifinfomsg *>(nlmsg_data(message));
	auto attr = [&](int type) { return nlmsg_find_attr(message, sizeof(*header), type); };
	Link link = {};

	link.name = nla_get_string(attr(IFLA_IFNAME));
	link.ifindex = header->ifi_index;
	link.mtu = number_in(attr(IFLA_MTU));
	link.up = header->ifi_flags & IFF_UP;
	link.uses_arp = !(header->ifi_flags & (IFF_NOARP | IFF_LOOPBACK));
	link.master = number_in(attr(IFLA_MASTER));
	read_kind(attr(IFLA_LINKINFO), link);
	// A veth's link is its other end.
	if (!attr(IFLA_LINK_NETNSID) &&
	    (link.kind == "vlan" || link.kind == "macvlan" || link.kind == "ipvlan"))
		link.lower = number_in(attr(IFLA_LINK));
	return link;
}

void read_address(nlmsghdr *message, std::vector<Link> &links)
{
	const auto *header = static_cast<ifaddrmsg *>(nlmsg_data(message));
	auto attr = [&](int type) { return nlmsg_find_attr(message, sizeof(*header), type); };
	auto link = std::ranges::find(links, header->ifa_index, &Link::ifindex);
	const bool ipv4 = header->ifa_family == AF_INET;

	if (link == links.end() || (!ipv4 && header->ifa_family != AF_INET6))
		return;

	// If there are both, IFA_ADDRESS may be the far end of a point-to-point link.
	const in6_addr address = address_in(attr(attr(IFA_LOCAL) ? IFA_LOCAL : IFA_ADDRESS), ipv4);

	if (!IN6_IS_ADDR_LINKLOCAL(&address))
		link->addresses.push_back(
			{ address, header->ifa_prefixlen + (ipv4 ? mapped_prefix_bits : 0) });
}

} // namespace

bool Address::is_ipv4() const
{
	return IN6_IS_ADDR_V4MAPPED(&address);
}

bool Address::covers(const in6_addr &other) const
{
	unsigned int bytes = length / 8, bits = length % 8;

	return is_ipv4() == IN6_IS_ADDR_V4MAPPED(&other) && !std::memcmp(&address, &other, bytes) &&
	       (!bits || !((address.s6_addr[bytes] ^ other.s6_addr[bytes]) >> (8 - bits)));
}

bool Link::has_address(bool ipv4) const
{
	return std::ranges::count(addresses, ipv4, &Address::is_ipv4);
}

Links::Links()
{
	dump_all(RTM_GETLINK, ifinfomsg{}, "netdevs",
		 [&](nlmsghdr *message) { links_.push_back(read_link(message)); });
	dump_all(RTM_GETADDR, ifaddrmsg{}, "addresses",
		 [&](nlmsghdr *message) { read_address(message, links_); });
}

const Link &Links::operator[](const std::string &name) const
{
	auto link = std::ranges::find(links_, name, &Link::name);

	return link == links_.end() ? no_link : *link;
}

const Link &Links::operator[](unsigned int ifindex) const
{
	auto link = std::ranges::find(links_, ifindex, &Link::ifindex);

	return link == links_.end() ? no_link : *link;
}

const std::vector<Link> &Links::all() const
{
	return links_;
}

std::string read_line(const std::string &path)
{
	std::string line;

	std::getline(std::ifstream(path), line);
	return line;
}

} // namespace mrcctl::doctor
