// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "design.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace mrcctl::fabric {

uint32_t Srv6::usid(Role role, uint32_t plane, uint32_t n) const
{
	uint32_t base = role == Role::leaf ? leaf : role == Role::spine ? spine : downlink;

	return base | plane % (1 << plane_bits) << plane_shift | n;
}

uint32_t Srv6::port_usid(Role to, uint32_t n) const
{
	return port | (to == Role::leaf) << count_bits | n;
}

in6_addr Srv6::address(std::initializer_list<uint32_t> usids) const
{
	in6_addr result = block.address;
	unsigned word = block.length / usid_bits;

	for (uint32_t usid : usids)
		result.s6_addr16[word++] = htobe16(usid);
	return result;
}

bool Design::ipv4() const
{
	return IN6_IS_ADDR_V4MAPPED(&addresses.address);
}

Prefix Design::planes_prefix() const
{
	return mode == Mode::srv6 ? srv6.block : addresses;
}

Prefix Design::leaf_prefix(uint32_t leaf) const
{
	unsigned bits = downlink_bits.value();

	return { offset_address(addresses.address, uint64_t{ leaf } << bits), address_bits - bits };
}

// In the flow label if that is for the switches to read, and else in a port from 0xc000 up.
SpineField Design::spine_field() const
{
	unsigned needed = std::bit_width(spines - 1);

	if (mode == Mode::stev && !ipv4())
		return { std::max(needed, 8U), 16 };
	return { std::max(needed, 4U), 14 };
}

uint32_t Design::ip_headers() const
{
	constexpr uint32_t ipv4_header = 20, ipv6_header = 40, srh = 24;

	if (mode == Mode::srv6)
		return 2 * ipv6_header + (srv6.srh == Srv6::Srh::none ? 0 : srh);
	return ipv4() ? ipv4_header : ipv6_header;
}

uint32_t Design::full_packet() const
{
	constexpr uint32_t max_payload = 4096;

	return std::min(mtu, ip_headers() + transport_headers + max_payload);
}

std::vector<Node> Design::switches() const
{
	std::vector<Node> nodes;

	for (uint32_t plane = 1; plane <= planes; plane++) {
		for (uint32_t n = 0; n < leaves; n++)
			nodes.push_back({ Role::leaf, plane, n });
		for (uint32_t n = 0; n < spines; n++)
			nodes.push_back({ Role::spine, plane, n });
	}
	return nodes;
}

uint32_t Design::port_count(Node node) const
{
	return node.role == Role::leaf	? hosts_per_leaf + spines :
	       node.role == Role::spine ? leaves :
					  1;
}

std::optional<End> Design::far_end(End end) const
{
	auto [role, plane, n] = end.node;

	if (role == Role::host)
		return End{ { Role::leaf, plane, hosts[n].leaf }, hosts[n].downlink };
	if (role == Role::spine)
		return End{ { Role::leaf, plane, end.port }, hosts_per_leaf + n };
	if (end.port >= hosts_per_leaf)
		return End{ { Role::spine, plane, end.port - hosts_per_leaf }, n };
	if (std::optional<uint32_t> host = seats[n * hosts_per_leaf + end.port])
		return End{ { Role::host, plane, *host }, 0 };
	return std::nullopt;
}

std::string Design::name(Node node) const
{
	if (node.role == Role::host)
		return hosts[node.n].name;
	return (node.role == Role::leaf ? leaf_name : spine_name)({ node.n, node.plane });
}

std::string Design::port_name(End end) const
{
	auto [role, plane, n] = end.node;

	if (role == Role::host)
		return hosts[n].ports.empty() ? host_port({ .plane = plane }) :
						hosts[n].ports[plane - 1];

	std::optional<End> far = switch_port.uses_peer() ? far_end(end) : std::nullopt;
	std::string peer = far ? name(far->node) : "";

	return switch_port({ .n = end.port, .peer = peer });
}

in6_addr offset_address(in6_addr address, uint64_t number)
{
	uint64_t low;

	std::memcpy(&low, address.s6_addr + sizeof(low), sizeof(low));
	low = htobe64(be64toh(low) + number);
	std::memcpy(address.s6_addr + sizeof(low), &low, sizeof(low));
	return address;
}

bool contains(const Prefix &prefix, const in6_addr &address)
{
	for (unsigned bit = 0; bit < prefix.length; bit++)
		if ((prefix.address.s6_addr[bit / 8] ^ address.s6_addr[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

} // namespace mrcctl::fabric
