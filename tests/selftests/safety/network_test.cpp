// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the network can do to a QP: change under it, keep its packets, or lend it memory.
#include <poll.h>
#include <sched.h>

#include <list>
#include <thread>

#include "rigged.h"

namespace {

class Network : public Rigged {
protected:
	Network()
	{
		source.fill();
	}

	Buffer source{ host, 4 << 20 };
	Buffer target{ host, 2 * page };
};

TEST_F(Network, ALinkLocalAddressWorksOnThePlaneThatHasIt)
{
	const Host local = rig.open(local_link);
	Endpoint end(local, IBV_QPT_RC);
	Buffer memory(local, 8);

	connect_to_peer(end, local_link);
	send(write_to(end, first_psn, memory.at(), source.bytes(0, 8)), local_link);
	EXPECT_EQ(get_field(rig.wait_for(ack), 5, 3), peer_qpn);
	EXPECT_TRUE(memory.holds_only(source.bytes(0, 8)));
}

TEST_F(Network, ALinkLocalAddressOfNoPlaneIsRefusedAtOnce)
{
	const Host here("mrc0", 0), there("mrc1", 0);
	Endpoint end(here, IBV_QPT_RC), peer(there, IBV_QPT_RC);

	end.advance(IBV_QPS_INIT, peer);
	EXPECT_EQ(end.apply(end.step_to(IBV_QPS_RTR, peer)), ENETUNREACH);
}

TEST_F(Network, AnotherUserOfTheUdpPortGetsAllThatIsNotMrc)
{
	constexpr uint8_t roce_write_only = 0x0a;
	const Growth taken(host, "drop_unknown_qp");
	const sockaddr_in port = { AF_INET, htons(mrc_port), {}, {} };
	const int fd = socket(AF_INET, SOCK_DGRAM, 0);
	uint8_t opcode = 0;

	must(bind(fd, reinterpret_cast<const sockaddr *>(&port), sizeof(port)) ? errno : 0);
	send(headers(probe, 7, 0), ipv4_link);
	taken.wait();
	send(headers(roce_write_only, 7, 0), ipv4_link);
	EXPECT_NO_THROW(wait_until([&] { return recv(fd, &opcode, 1, MSG_DONTWAIT) > 0; }));
	EXPECT_EQ(opcode, roce_write_only);
	close(fd);
}

TEST_F(Network, AnOldQpDoesNotDecideWhereAnAddressIsForNewOnes)
{
	const Link moved = { ipv4_link.own, ipv4_link.stranger, {} };
	const Host local = rig.open(ipv4_link);
	Endpoint old(local, IBV_QPT_RC), fresh(local, IBV_QPT_RC);

	shell("ip address add 10.7.0.3/32 dev near");
	const Host gone = rig.open({ moved.peer, {}, {} });
	connect_to_peer(old, moved);
	shell("printf '%s\\n' 'address delete 10.7.0.3/32 dev near' "
	      "'neigh replace 10.7.0.3 lladdr 02:00:00:00:07:02 dev near' | ip -batch -");
	wait_until([&] {
		ibv_gid_entry entry;

		return ibv_query_gid_ex(gone.context.get(), 1, gone.gid_index, &entry, 0) ==
		       ENODATA;
	});

	connect_to_peer(fresh, moved);
	fresh.post({});
	EXPECT_EQ(get_field(rig.wait_for(write_only), 5, 3), peer_qpn);
}

TEST_F(Network, AnMtuThatStopsFittingEndsInAnErrorAndNoFragment)
{
	const Growth too_long(host, "drop_mtu");
	Endpoint end(host, IBV_QPT_RC);

	connect_to_peer(end, ipv6_link, { .mtu = IBV_MTU_4096, .timeout = 12, .retry = 2 });
	shell("ip link set dev near mtu 1500");
	const uint64_t before = read_number("/sys/class/net/near/statistics/tx_bytes");
	EXPECT_EQ(end.run({ .from = { source.sge(0, 256 << 10) } }), IBV_WC_RETRY_EXC_ERR);
	EXPECT_GT(too_long(), 0U);
	EXPECT_LT(read_number("/sys/class/net/near/statistics/tx_bytes") - before, 4 * page);
	shell("ip link set dev near mtu 4400");
}

TEST_F(Network, PacketsParkedInAQdiscAreBoundedAndOutliveTheirDevice)
{
	const mrcdv_qp_attr one_window = { MRCDV_QP_MPR, 0, 0, 0, 1, 0, 0, 0, 0 };
	const Growth sent(host, "tx_data_packets");
	constexpr uint8_t retries = 3;

	shell("tc qdisc add dev near root netem delay 200s limit 1000000");
	for (const ibv_qp_type type : { IBV_QPT_RC, IBV_QPT_MRC }) {
		Endpoint end(host, type);

		connect_to_peer(end, ipv6_link,
				{ .timeout = 12, .retry = retries, .mrc = one_window });
		EXPECT_EQ(end.run({ .from = { source.whole() } }), IBV_WC_RETRY_EXC_ERR);
	}
	EXPECT_GT(sent(), 0U);
	// Of 8,192 packets, a window for each try at most, and one for the early timer.
	EXPECT_LE(sent(), 2 * 128 * (retries + 2U));

	source.deregister();
	rig.renew_device();
	EXPECT_FALSE(rig.receive());
	shell("tc qdisc delete dev near root");
}

// Through veth, a packet is received on the CPU that sent it.
TEST_F(Network, OneCpuServesAQpAmongManyThatResendForEver)
{
	Child on_one_cpu([&] {
		const mrcdv_qp_attr impatient = {
			MRCDV_QP_TIMEOUT | MRCDV_QP_RETRY, 0, 0, 0, 0, 0, 0, 7, MRCDV_RETRY_FOREVER
		};
		const Host own = rig.open();
		const Growth resent(own, "tx_resent");
		const Buffer data(own, 64 * mtu);
		std::list<Endpoint> unanswered;
		cpu_set_t cpus = {};

		CPU_SET(0, &cpus);
		must(sched_setaffinity(0, sizeof(cpus), &cpus) ? errno : 0);
		// With one DSCP they would share a window, and most would only wait for room.
		for (uint8_t dscp = 32; dscp < 48; dscp++)
			connect_to_peer(unanswered.emplace_back(own, IBV_QPT_MRC), ipv6_link,
					{ .mrc = impatient, .dscp = dscp });
		for (Endpoint &end : unanswered)
			end.post({ .from = { data.whole() } });

		Endpoint one(own, IBV_QPT_RC), other(own, IBV_QPT_RC);
		connect(one, other);
		wait_until([&] {
			expect_transfer(one, other);
			return resent() >= 10 * unanswered.size();
		});
		for (const Endpoint &end : unanswered)
			EXPECT_EQ(end.state(), IBV_QPS_RTS);
	});

	EXPECT_EQ(on_one_cpu.join(), 0);
}

int zero_copy_socket()
{
	const int fd = socket(AF_INET6, SOCK_DGRAM, 0), yes = 1;
	const sockaddr_in6 from = { AF_INET6, htons(Envelope().entropy), 0, ipv6_link.peer, 0 };
	const sockaddr_in6 to = { AF_INET6, htons(mrc_port), 0, ipv6_link.own, 0 };

	must(setsockopt(fd, SOL_SOCKET, SO_ZEROCOPY, &yes, sizeof(yes)) ||
			     bind(fd, reinterpret_cast<const sockaddr *>(&from), sizeof(from)) ||
			     connect(fd, reinterpret_cast<const sockaddr *>(&to), sizeof(to)) ?
		     errno :
		     0);
	return fd;
}

// With MSG_ZEROCOPY and veth, a packet arrives in the very pages of its sender.
TEST_F(Network, AHeldPacketKeepsNoPageOfALocalSender)
{
	const Growth held(host, "rx_held");
	Endpoint end(host, IBV_QPT_RC);
	Bytes early =
		datagram({ ipv6_link.peer, ipv6_link.own },
			 write_to(end, first_psn + 1, target.at(mtu), source.bytes(mtu, mtu)));
	const std::span lent = std::span(early).subspan(bth_offset(early));
	pollfd returned = {};

	connect_to_peer(end);
	shell("printf '%s\\n' 'address add fd00:7::2/64 dev far nodad' "
	      "'neigh add fd00:7::1 lladdr 02:00:00:00:07:01 dev far' | ip -n rig -batch -");
	rig.at_far_end([&] { returned.fd = zero_copy_socket(); });
	must(::send(returned.fd, lent.data(), lent.size(), MSG_ZEROCOPY) < 0 ? errno : 0);
	held.wait();
	EXPECT_NO_THROW(wait_until([&] { return poll(&returned, 1, 0) > 0; }));

	std::fill(lent.begin(), lent.end(), 0);
	send(write_to(end, first_psn, target.at(), source.bytes(0, mtu)));
	EXPECT_NO_THROW(wait_until([&] { return target.holds_only(source.bytes(0, 2 * mtu)); }));
	close(returned.fd);
	shell("ip -n rig address flush dev far");
}

TEST_F(Network, ARegionThatIsReregisteredUnderTrafficLosesNoWrite)
{
	constexpr int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	Endpoint one(host, IBV_QPT_MRC), other(host, IBV_QPT_MRC);
	Bytes memory(64 * mtu);
	const auto mr =
		own(ibv_reg_mr(host.pd.get(), memory.data(), memory.size(), access), ibv_dereg_mr);
	const Write write = { .from = { source.sge(0, memory.size()) },
			      .to = { reinterpret_cast<uintptr_t>(memory.data()), mr->rkey } };

	connect(one, other, { .mtu = IBV_MTU_256 });
	std::jthread changer([&](const std::stop_token &stop) {
		while (!stop.stop_requested())
			EXPECT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr,
					       nullptr, 0, access),
				  0);
	});
	for (size_t round = 0; round < by_kernel(100, 5); round++) {
		std::fill(memory.begin(), memory.end(), 0);
		ASSERT_EQ(one.run(write), IBV_WC_SUCCESS);
		ASSERT_TRUE(same(memory, source.bytes(0, memory.size())));
	}
}

} // namespace
