// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rig.h"

#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <linux/netlink.h>
#include <net/if.h>
#include <rdma/rdma_netlink.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

namespace {

constexpr size_t slot_size = 8192, slots = 16;
constexpr int gids_in_use = 4;

constexpr char wiring[] = R"(ip -batch - <<END && ip -n rig link set dev far addrgenmode none up
netns add rig
link add name spare mtu 4400 up type dummy
link add name near address 02:00:00:00:07:01 mtu 4400 type veth peer name far netns rig \
	address 02:00:00:00:07:02 mtu 4400
link set dev near addrgenmode none up
address add fd00:7::1/64 dev near nodad
address add 10.7.0.1/24 dev near
address add fe80::ff:fe00:701/64 dev near nodad
route add fcbb::/16 via fd00:7::2 dev near
$(for to in fd00:7::2 fd00:7::3 10.7.0.2 10.7.0.3 fe80::2; do
	echo neigh add $to lladdr 02:00:00:00:07:02 dev near nud permanent
done)
END)";

template <typename Result>
Result checked(Result result, Caller caller = Caller::current())
{
	must(result < 0 ? errno : 0, caller);
	return result;
}

using Attribute = std::pair<uint16_t, std::string>;

// One request to ib_core. Returns 0 or an errno value.
int ask_ib_core(int command, const std::vector<Attribute> &attributes)
{
	struct {
		nlmsghdr header;
		union {
			nlmsgerr error;
			char attributes[256];
		};
	} message = {};
	size_t size = 0;

	for (const auto &[type, value] : attributes) {
		const nlattr header = { static_cast<uint16_t>(NLA_HDRLEN + value.size()), type };

		std::memcpy(message.attributes + size, &header, sizeof(header));
		value.copy(message.attributes + size + NLA_HDRLEN, value.size());
		size += NLA_ALIGN(header.nla_len);
	}
	message.header.nlmsg_len = NLMSG_LENGTH(size);
	message.header.nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	message.header.nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK;

	const int fd = checked(socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA));
	iovec part = { &message, message.header.nlmsg_len };
	msghdr request = {};

	request.msg_iov = &part;
	request.msg_iovlen = 1;
	const bool answered = sendmsg(fd, &request, 0) > 0 &&
			      recv(fd, &message, sizeof(message), MSG_DONTWAIT) > 0;
	const int error = answered ? -message.error.error : errno;

	close(fd);
	return error;
}

Attribute text(uint16_t type, const char *value)
{
	return { type, { value, strlen(value) + 1 } };
}

void bind_to_far(int fd, uint16_t protocol)
{
	sockaddr_ll far = {};

	far.sll_family = AF_PACKET;
	far.sll_protocol = htons(protocol);
	far.sll_ifindex = static_cast<int>(if_nametoindex("far"));
	checked(bind(fd, reinterpret_cast<sockaddr *>(&far), sizeof(far)));
}

} // namespace

Netlink open_mrcnl()
{
	mrcnl *netlink;

	must(-mrcnl_open(&netlink));
	return { netlink, mrcnl_close };
}

Rig::Rig()
{
	shell(wiring);
	at_far_end([this] { open_sockets(); });
	must(add_device());
}

Rig::~Rig()
{
	munmap(ring_.data(), ring_.size());
	close(ring_socket_);
	close(socket_);
	delete_device();
	if (std::system("printf '%s\\n' 'link delete dev near' 'link delete dev spare' "
			"'netns delete rig' | ip -batch -"))
		_exit(EXIT_FAILURE);
}

void Rig::open_sockets()
{
	// A block is a whole number of pages, of any size.
	const tpacket_req geometry = { slots * slot_size, 1, slot_size, slots };
	const int yes = 1, room = 4 << 20;

	socket_ = checked(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0));
	checked(setsockopt(socket_, SOL_PACKET, PACKET_IGNORE_OUTGOING, &yes, sizeof(yes)));
	checked(setsockopt(socket_, SOL_SOCKET, SO_RCVBUFFORCE, &room, sizeof(room)));
	bind_to_far(socket_, ETH_P_ALL);

	ring_socket_ = checked(socket(AF_PACKET, SOCK_RAW | SOCK_CLOEXEC, 0));
	checked(setsockopt(ring_socket_, SOL_PACKET, PACKET_TX_RING, &geometry, sizeof(geometry)));
	bind_to_far(ring_socket_, 0);
	void *start = mmap(nullptr, slots * slot_size, PROT_READ | PROT_WRITE, MAP_SHARED,
			   ring_socket_, 0);
	must(start == MAP_FAILED ? errno : 0);
	ring_ = { static_cast<uint8_t *>(start), slots * slot_size };
}

void Rig::at_far_end(const std::function<void()> &body) const
{
	const int home = checked(::open("/proc/thread-self/ns/net", O_RDONLY));
	const int far = checked(::open("/run/netns/rig", O_RDONLY));
	const auto come_back = [&](const int *) {
		setns(home, CLONE_NEWNET);
		close(far);
		close(home);
	};
	const std::unique_ptr<const int, decltype(come_back)> visit(&far, come_back);

	checked(setns(far, CLONE_NEWNET));
	body();
}

int Rig::add_device() const
{
	return ask_ib_core(RDMA_NLDEV_CMD_NEWLINK, { text(RDMA_NLDEV_ATTR_DEV_NAME, device),
						     text(RDMA_NLDEV_ATTR_LINK_TYPE, "mrc"),
						     text(RDMA_NLDEV_ATTR_NDEV_NAME, "near") });
}

int Rig::delete_device() const
{
	if (!std::filesystem::exists(std::filesystem::path("/sys/class/infiniband") / device))
		return ENODEV;
	const int index = ibv_get_device_index(Host(device, 0).context->device);

	return ask_ib_core(RDMA_NLDEV_CMD_DELLINK,
			   { { RDMA_NLDEV_ATTR_DEV_INDEX,
			       { reinterpret_cast<const char *>(&index), sizeof(index) } } });
}

void Rig::renew_device() const
{
	must(delete_device());
	must(add_device());
	drain();
}

Host Rig::open(const Link &link) const
{
	Host host(device, 0);

	wait_until([&] {
		host.gid_index = (host.gid_index + 1) % gids_in_use;
		return !ibv_query_gid(host.context.get(), 1, host.gid_index, &host.gid) &&
		       !std::memcmp(&host.gid, &link.own, sizeof(link.own));
	});
	return host;
}

size_t Rig::count_qps() const
{
	return listed<mrcnl_qp>(mrcnl_list_qps, open_mrcnl().get(), device).size();
}

void Rig::send(const Bytes &packet, bool in_pieces)
{
	Bytes frame = { 2, 0, 0, 0, 7, 1, 2, 0, 0, 0, 7, 2, 0, 0 };

	set_field(frame, 12, 2, !packet.empty() && packet[0] >> 4 == 4 ? ETH_P_IP : ETH_P_IPV6);
	frame.insert(frame.end(), packet.begin(), packet.end());
	if (!in_pieces) {
		checked(::send(socket_, frame.data(), frame.size(), 0));
		return;
	}

	uint8_t *slot = &ring_[next_slot_++ % slots * slot_size];
	auto *header = reinterpret_cast<tpacket_hdr *>(slot);

	std::copy(frame.begin(), frame.end(), slot + TPACKET_ALIGN(sizeof(*header)));
	header->tp_len = frame.size();
	header->tp_status = TP_STATUS_SEND_REQUEST;
	checked(::send(ring_socket_, nullptr, 0, 0));
}

std::optional<Bytes> Rig::receive() const
{
	uint8_t frame[slot_size];

	for (ssize_t size; (size = recv(socket_, frame, sizeof(frame), MSG_DONTWAIT)) > 0;) {
		const Bytes packet(frame + ETH_HLEN, frame + size);
		const size_t bth = bth_offset(packet);

		if (packet.size() >= bth + bth_size && get_field(packet, bth - 6, 2) == mrc_port)
			return packet;
	}
	return std::nullopt;
}

Bytes Rig::wait_for(uint8_t opcode, Caller caller) const
{
	std::optional<Bytes> packet;

	wait_until(
		[&] {
			while ((packet = receive()) && (*packet)[bth_offset(*packet)] != opcode)
				;
			return packet.has_value();
		},
		caller);
	return { &(*packet)[bth_offset(*packet)], packet->data() + packet->size() };
}

void Rig::drain() const
{
	while (receive())
		;
}

void connect_to_peer(Endpoint &end, const Link &link, const Path &path)
{
	Step step = end.step_to(IBV_QPS_RTR, end, path);

	std::memcpy(&step.attr.ah_attr.grh.dgid, &link.peer, sizeof(link.peer));
	step.attr.ah_attr.grh.traffic_class = path.dscp << 2;
	step.attr.dest_qp_num = peer_qpn;
	end.advance(IBV_QPS_INIT, end, path);
	must(mrcdv_modify_qp(end.qp.get(), &step.attr, step.mask, &path.mrc));
	end.advance(IBV_QPS_RTS, end, path);
}

Bytes write_to(const Endpoint &end, uint32_t psn, Remote to, std::span<const uint8_t> payload)
{
	Bytes write = headers(write_only, end.qp->qp_num, psn, flag_ack_request);

	set_reth(write, { to.addr, to.rkey, static_cast<uint32_t>(payload.size()) });
	add_payload(write, payload);
	return write;
}

Bytes request_to(const Endpoint &end, uint32_t psn, Opcode opcode, Remote of, uint32_t size)
{
	Bytes request = headers(opcode, end.qp->qp_num, psn, flag_ack_request), operands(16);

	set_reth(request, { of.addr, of.rkey, size });
	operands[7] = operands[15] = 1;
	if (opcode != read_request)
		add_payload(request, operands);
	return request;
}

Owned<ibv_ah> handle_for(const Host &host, const in6_addr &to)
{
	ibv_ah_attr attr = host.address_of(host);

	std::memcpy(&attr.grh.dgid, &to, sizeof(to));
	return own(ibv_create_ah(host.pd.get(), &attr), ibv_destroy_ah);
}

void become_nobody(size_t locked_memory)
{
	const rlimit limit = { locked_memory, locked_memory };

	must(setrlimit(RLIMIT_MEMLOCK, &limit) || setuid(65534) ? errno : 0);
}
