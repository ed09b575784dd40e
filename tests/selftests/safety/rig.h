/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A device on one end of a veth pair, "near". Whoever uses the rig is all of the network at the
// other end, "far". The dummy netdev "spare" can be a further plane.
#pragma once

#include <mrcnl.h>

#include "frames.h"
#include "objects.h"

// The addresses of one family.
struct Link {
	in6_addr own;
	in6_addr peer;
	in6_addr stranger;
};

// Inline, so that they are ready before any other file's constants that use them.
inline const Link ipv6_link = { address("fd00:7::1"), address("fd00:7::2"), address("fd00:7::3") };
inline const Link ipv4_link = { address("10.7.0.1"), address("10.7.0.2"), address("10.7.0.3") };
inline const Link local_link = { address("fe80::ff:fe00:701"), address("fe80::2"),
				 address("fe80::3") };

// What a QP takes for the number of the forged one.
constexpr uint32_t peer_qpn = 0x123456;

using Netlink = std::unique_ptr<mrcnl, void (*)(mrcnl *)>;
Netlink open_mrcnl();

// Calls one of the mrcnl_list_ functions.
template <typename Item, typename List, typename... Arguments>
std::vector<Item> listed(List list, Arguments... arguments)
{
	Item *items = nullptr;
	const int count = list(arguments..., &items);
	const std::unique_ptr<Item, void (*)(void *)> owner(items, free);

	must(std::max(-count, 0));
	return { items, items + count };
}

class Rig {
public:
	static constexpr char device[] = "rig";

	Rig();
	Rig(const Rig &) = delete;
	~Rig();

	// As "rdma link add" and "rdma link delete". They return 0 or an errno value.
	int add_device() const;
	int delete_device() const;
	// Leaves a new device, with nothing configured.
	void renew_device() const;
	// Waits until the address is a GID.
	Host open(const Link &link = ipv6_link) const;
	size_t count_qps() const;

	// @in_pieces leaves all but the Ethernet header in page fragments.
	void send(const Bytes &packet, bool in_pieces = false);
	// The next packet that has left the device, if any.
	std::optional<Bytes> receive() const;
	// Waits for one with this opcode, and gives it from the BTH on.
	Bytes wait_for(uint8_t opcode, Caller caller = Caller::current()) const;
	void drain() const;
	// Calls @body in the namespace of the far end.
	void at_far_end(const std::function<void()> &body) const;

private:
	void open_sockets();

	int socket_ = -1;
	int ring_socket_ = -1;
	std::span<uint8_t> ring_;
	size_t next_slot_ = 0;
};

// Takes a QP from RESET to RTS, with the link's peer for its own.
void connect_to_peer(Endpoint &end, const Link &link = ipv6_link, const Path &path = {});
// A message of one packet, from the BTH on.
Bytes write_to(const Endpoint &end, uint32_t psn, Remote to, std::span<const uint8_t> payload);
// A READ of @size bytes, or an atomic whose operands are both 1.
Bytes request_to(const Endpoint &end, uint32_t psn, Opcode opcode, Remote of, uint32_t size = 8);
// For a host's own PD.
Owned<ibv_ah> handle_for(const Host &host, const in6_addr &to);
// Gives up root, for good.
void become_nobody(size_t locked_memory);
