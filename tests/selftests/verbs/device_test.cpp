// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What happens to a device while a program uses it. Each test makes a device of its own.
#include <arpa/inet.h>

#include <filesystem>

#include "fixture.h"

namespace {

// Its name, unlike the lab's, gives the provider no hint.
const std::string name = "scratch";
const std::string folder = "/sys/class/infiniband/" + name;

class OwnDevice : public testing::Test {
protected:
	OwnDevice()
	{
		shell("printf '%s\\n' 'link add name near mtu 1500 type veth peer name far' "
		      "'link set dev near addrgenmode none up' 'link set dev far addrgenmode none up' "
		      "'address add 10.77.0.1/24 dev near' | ip -batch - && "
		      "rdma link add " +
		      name + " type mrc netdev near");
		host.emplace(name, 0);
		wait_until([&] { return find_ipv4_gid(*host) && port().state == IBV_PORT_ACTIVE; });
	}

	~OwnDevice() override
	{
		host.reset();
		EXPECT_NO_THROW(shell("ip link delete dev near"));
		EXPECT_NO_THROW(wait_until([] {
			return !std::filesystem::exists(folder) &&
			       !std::filesystem::exists(folder + "_far");
		}));
	}

	ibv_port_attr port() const
	{
		ibv_port_attr attr;

		must(ibv_query_port(host->context.get(), 1, &attr));
		return attr;
	}

	static bool find_ipv4_gid(Host &of)
	{
		for (of.gid_index = 0; of.gid_index < 4; of.gid_index++)
			if (!ibv_query_gid(of.context.get(), 1, of.gid_index, &of.gid) &&
			    of.gid.raw[12] == 10 && !of.gid.global.subnet_prefix)
				return true;
		return false;
	}

	// GID changes, and the port's first coming up, are announced at times of their own.
	void wait_for(ibv_event_type event) const
	{
		while (host->wait_event().event_type != event)
			;
	}

	std::optional<Host> host;
};

TEST_F(OwnDevice, ThePortFollowsItsPlanesMtuAndCarrier)
{
	Endpoint a(*host, IBV_QPT_RC);
	Step step = a.step_to(IBV_QPS_RTR, a, { .mtu = IBV_MTU_2048 });

	EXPECT_EQ(port().active_mtu, IBV_MTU_1024);
	inet_pton(AF_INET6, "::ffff:10.77.0.2", &step.attr.ah_attr.grh.dgid);
	a.advance(IBV_QPS_INIT, a);
	EXPECT_EQ(a.apply(step), EMSGSIZE);

	shell("ip link set dev far down");
	wait_for(IBV_EVENT_PORT_ERR);
	EXPECT_EQ(port().state, IBV_PORT_DOWN);
	shell("ip link set dev far up");
	wait_for(IBV_EVENT_PORT_ACTIVE);
	EXPECT_EQ(port().state, IBV_PORT_ACTIVE);
}

TEST_F(OwnDevice, AnIpv4DatagramComesWithItsHeader)
{
	shell("ip address add 10.77.0.2/24 dev far && "
	      "echo 1 | tee /proc/sys/net/ipv4/conf/near/accept_local "
	      ">/proc/sys/net/ipv4/conf/far/accept_local && "
	      "rdma link add scratch_far type mrc netdev far");
	Host peer("scratch_far", 0);
	Buffer source(*host, 100), target(peer, sizeof(ibv_grh) + 100);
	Endpoint a(*host, IBV_QPT_UD), b(peer, IBV_QPT_UD);

	wait_until([&] { return find_ipv4_gid(peer); });
	connect(a, b);

	ibv_ah_attr address = host->address_of(peer);
	const auto ah = own(ibv_create_ah(host->pd.get(), &address), ibv_destroy_ah);

	b.receive(0, { target.whole() });
	a.post(Send{ .from = { source.fill().whole() },
		     .to = { ah.get(), b.qp->qp_num, Path().qkey } });
	ibv_wc wc = b.wait_receive();
	EXPECT_EQ(wc.byte_len, 140U);
	EXPECT_EQ(wc.sl, 2);
	EXPECT_TRUE(same(target.bytes(40), source.bytes()));
	EXPECT_TRUE(same(target.bytes(0, 20), std::vector<uint8_t>(20)));
	// libibverbs takes it for IPv4 only if the header's checksum is right.
	must(ibv_init_ah_from_wc(peer.context.get(), 1, &wc,
				 reinterpret_cast<ibv_grh *>(target.bytes().data()), &address) ?
		     EINVAL :
		     0);
	EXPECT_TRUE(same(address.grh.dgid.raw, host->gid.raw));
	EXPECT_EQ(address.grh.sgid_index, peer.gid_index);
	EXPECT_GT(peer.counter("rx_datagrams"), 0U);
}

TEST_F(OwnDevice, RemovalFlushesTheQpsAndLeavesOnlyCleaningUp)
{
	Buffer buffer(*host, page);
	Endpoint rc(*host, IBV_QPT_RC), mrc(*host, IBV_QPT_MRC), silent(*host, IBV_QPT_RC);
	ibv_port_attr attr;

	connect(rc, mrc);
	expect_transfer(rc, mrc);
	for (Endpoint *end : { &rc, &mrc }) {
		end->move_to(IBV_QPS_RESET);
		end->advance(IBV_QPS_RTS, silent, { .timeout = 0 });
		end->post({ .id = 1, .from = { buffer.whole() }, .to = buffer.at() });
		end->post_receives(1);
	}

	shell("rdma link delete " + name);
	wait_for(IBV_EVENT_DEVICE_FATAL);
	for (Endpoint *end : { &rc, &mrc }) {
		expect_completion(end->wait_send(), 1, IBV_WC_WR_FLUSH_ERR);
		expect_completion(end->wait_receive(), 0, IBV_WC_WR_FLUSH_ERR);
		EXPECT_EQ(end->try_post({ Write{} }), EIO);
		EXPECT_EQ(end->try_receive(), EIO);
		EXPECT_FALSE(poll_one(end->qp->send_cq));
		EXPECT_EQ(ibv_destroy_qp(end->qp.release()), 0);
		EXPECT_EQ(ibv_destroy_cq(end->own_send_cq.release()), 0);
	}
	EXPECT_EQ(ibv_query_port(host->context.get(), 1, &attr), EIO);
	EXPECT_EQ(refusal(ibv_alloc_pd(host->context.get()), ibv_dealloc_pd), EIO);
	buffer.deregister();
}

size_t count_entries(const char *path)
{
	return std::distance(std::filesystem::directory_iterator(path), {});
}

TEST(Contexts, ClosingLeavesNoDescriptorOrMapping)
{
	const auto use = [] {
		const Host host = Host::open(0);
		Endpoint a(host, IBV_QPT_MRC);

		a.advance(IBV_QPS_RTS, a);
		expect_transfer(a, a);
		for (const int entries : { 1000, 10 })
			must(ibv_resize_cq(a.qp->send_cq, entries));
	};

	// The first use loads libraries.
	use();
	const size_t descriptors = count_entries("/proc/self/fd");
	const size_t mappings = count_entries("/proc/self/map_files");
	use();
	EXPECT_EQ(count_entries("/proc/self/fd"), descriptors);
	EXPECT_EQ(count_entries("/proc/self/map_files"), mappings);
}

} // namespace
