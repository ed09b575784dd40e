// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The calls that known MRC programs make, in their order and with their values.
// ../unchanged_programs.sh has the shim.
#include <arpa/inet.h>
#include <sys/stat.h>

#include <fstream>
#include <thread>

#include "side.h"

namespace {

using Benchmark = TwoHosts;
using NcclPlugin = TwoHosts;
using Perftest = Sides;
using Mscclpp = TwoHosts;

constexpr int every_access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE |
			     IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC |
			     IBV_ACCESS_RELAXED_ORDERING;
constexpr unsigned int signaled = IBV_SEND_SIGNALED;

bool has_arrived(uint8_t &byte)
{
	return __atomic_load_n(&byte, __ATOMIC_ACQUIRE);
}

std::string sysfs(const Host &host, const std::string &name)
{
	return host.context->device->ibdev_path + ('/' + name);
}

bool is_folder(const std::string &path)
{
	struct stat status;

	return !stat(path.c_str(), &status) && S_ISDIR(status.st_mode);
}

TEST_F(Benchmark, WritesToAPeerInInitAndThenStreams)
{
	constexpr ibv_qp_cap cap = { 128, 1, 1, 1, 0 };
	constexpr size_t size = 300, count = 128;
	const Region region = { .access = every_access };
	Buffer source(h0, count * size + 8, region), target(h1, count * size + 8, region);
	Side server(h0, cap), client(h1, cap);
	const Growth early(h1, "drop_qp_state");

	introduce(server, client);
	for (Side *side : { &server, &client }) {
		side->verbs.path_mtu = IBV_MTU_4096;
		side->verbs.timeout = 7;
		side->verbs.retry_cnt = side->verbs.rnr_retry = 14;
	}
	server.verbs.sq_psn = client.verbs.rq_psn = 0x9a3f51;
	client.advance(IBV_QPS_INIT);
	server.advance(IBV_QPS_RTS);
	must(server.post(
		{ { .from = { source.fill().sge(0, 8) }, .to = target.at(), .flags = 0 } }));

	// Many times what seven retries would last. Nobody makes a call meanwhile.
	early.wait();
	usleep(200'000);
	client.advance(IBV_QPS_RTS);
	wait_until([&] { return has_arrived(target.bytes()[7]); });

	for (size_t i = 0; i < count; i++) {
		const bool last = i % 64 == 63;

		must(server.post({ { .id = i,
				     .from = { source.sge(i * size, size) },
				     .to = target.at(i * size),
				     .flags = last ? signaled : 0 } }));
		if (last)
			expect_completion(server.wait(), i);
	}
	must(client.post_receive());
	must(server.post({ { .from = { source.sge(count * size, 8) },
			     .to = target.at(count * size),
			     .imm = 1 } }));
	EXPECT_EQ(client.wait().opcode, IBV_WC_RECV_RDMA_WITH_IMM);
	EXPECT_TRUE(target.holds_only(source.bytes()));
	expect_completion(server.wait(), 0);
}

// A QP as the plugin makes it, with a verbs CQ beside it.
struct PluginSide : Side {
	explicit PluginSide(const Host &home) : Side(home, { 128, 64, 1, 1, 512 })
	{
		mrc_qp_hint_init_attr hint = { { 1, 1, 0, { 1, 0, 0, 0, 100 } } };

		mrc.qp_hint = mrc_create_qp_hint(context.get(), &hint);
		mrc.timeout = 20;
		verbs.rq_psn = verbs.sq_psn = 0;
		verbs.qp_access_flags = every_access & ~IBV_ACCESS_RELAXED_ORDERING;
	}

	void start()
	{
		must(step(IBV_QPS_INIT, init_mask, MRC_QP_HINT));
		must(step(IBV_QPS_RTR, rtr_mask | IBV_QP_MIN_RNR_TIMER));
		must(step(IBV_QPS_RTS, rts_mask, MRC_QP_TIMEOUT));
	}

	Owned<ibv_cq> flush_cq =
		own(ibv_create_cq(host.context.get(), 16, nullptr, nullptr, 0), ibv_destroy_cq);
};

void start(PluginSide &one, PluginSide &other)
{
	introduce(one, other);
	one.start();
	other.start();
}

TEST_F(NcclPlugin, FindsWhatItNeedsOfTheDevice)
{
	std::ifstream types(sysfs(h0, "ports/1/gid_attrs/types/" + std::to_string(h0.gid_index)));
	ibv_port_attr port;
	std::string type;

	EXPECT_TRUE(is_folder(sysfs(h0, "device")));
	std::getline(types, type);
	EXPECT_EQ(type, "RoCE v2");
	must(ibv_query_port(h0.context.get(), 1, &port));
	EXPECT_EQ(port.state, IBV_PORT_ACTIVE);
	// Any other error would have it build a QP for RDMA READs.
	EXPECT_EQ(refusal(ibv_reg_dmabuf_mr(h0.pd.get(), 0, 0, 0, -1, 0), ibv_dereg_mr),
		  EOPNOTSUPP);
}

TEST_F(NcclPlugin, ChainsCompleteInOrderWithinOneDeviceOrBetweenTwo)
{
	constexpr size_t piece = 700, chain_size = 9 * piece, chains = 12;

	for (const Host *far : { &h1, &h0 }) {
		const Region region = { .access = every_access };
		Buffer source(h0, chains * chain_size, region);
		Buffer target(*far, chains * chain_size, region);
		PluginSide sender(h0), receiver(*far);

		EXPECT_GE(sender.init.cap.max_inline_data, 512U);
		start(sender, receiver);
		EXPECT_EQ(sender.mrc_now().timeout, 20);
		source.fill();
		for (uint32_t i = 0; i < chains; i++) {
			std::vector<Write> chain = { { .flags = 0 } };

			for (size_t at = i * chain_size; chain.size() < 8; at += piece)
				chain.push_back({ .from = { source.sge(at, piece) },
						  .to = target.at(at),
						  .flags = 0 });
			chain.push_back({ .id = i, .imm = 0x01020300 + i });
			must(receiver.post_receive(i));
			must(sender.post(chain));
		}
		for (uint32_t i = 0; i < chains; i++) {
			const ibv_wc wc = receiver.wait();

			expect_completion(wc, i);
			EXPECT_EQ(wc.imm_data, 0x01020300 + i);
			EXPECT_TRUE(same(target.bytes(i * chain_size, 7 * piece),
					 source.bytes(i * chain_size, 7 * piece)));
		}
		for (uint32_t i = 0; i < chains; i++)
			expect_completion(sender.wait(), i);
	}
}

TEST_F(NcclPlugin, ACreditsIndexIsNeverSeenBeforeItsRecord)
{
	constexpr size_t size = 64, index = 48, count = 128;
	Buffer source(h0, count * size), fifo(h1, count * size);
	PluginSide sender(h0), receiver(h1);

	start(sender, receiver);
	source.fill();
	const std::jthread writer([&] {
		for (size_t i = 0; i < count; i++)
			EXPECT_EQ(sender.post({ { .from = { source.sge(i * size, size) },
						  .to = fifo.at(i * size),
						  .flags = IBV_SEND_INLINE |
							   (i % 64 ? 0U : signaled) } }),
				  0);
	});
	for (size_t at = 0; at < count * size; at += size) {
		spin_until([&] { return has_arrived(fifo.bytes()[at + index]); });
		ASSERT_TRUE(same(fifo.bytes(at, index), source.bytes(at, index))) << at;
	}
}

TEST_F(NcclPlugin, FindsItsCookiesInTheEventsOfVerbsAndStartsAgain)
{
	PluginSide sender(h0), receiver(h1);
	Side tight(h0, { 2, 0, 1, 1, 0 }, 1);

	start(sender, receiver);
	must(sender.post({ { .imm = 0 } }));
	expect_completion(sender.wait(), 0, IBV_WC_REM_OP_ERR);
	const ibv_async_event event = h1.wait_event();
	ASSERT_EQ(event.event_type, IBV_EVENT_QP_FATAL);
	EXPECT_EQ(event.element.qp->qp_context, &receiver);
	EXPECT_EQ(event.element.qp->qp_num, receiver.qpn());

	for (Side *side : { &sender, &receiver }) {
		must(side->step(IBV_QPS_ERR, IBV_QP_STATE));
		must(side->step(IBV_QPS_RESET, IBV_QP_STATE));
		side->verbs.rq_psn = side->verbs.sq_psn = 1 << 20;
	}
	start(sender, receiver);
	expect_transfer(sender, receiver);

	connect(tight, tight);
	must(tight.post({ {}, {} }));
	const ibv_async_event overflow = h0.wait_event();
	ASSERT_EQ(overflow.event_type, IBV_EVENT_CQ_ERR);
	EXPECT_EQ(overflow.element.cq->cq_context, &tight);
	EXPECT_EQ(h0.wait_event().element.qp->qp_context, &tight);
}

TEST_F(NcclPlugin, WriteImmsBeyondTheLimitWait)
{
	constexpr uint32_t count = 300;
	Side sender(h0, { count, 0, 1, 1, 0 }), receiver(h1, { 0, count, 1, 1, 0 });
	std::vector<Write> writes;

	connect(sender, receiver);
	ASSERT_LT(sender.mrc_now().wimm.max_wimm, count);
	for (uint32_t i = 0; i < count; i++) {
		must(receiver.post_receive(i));
		writes.push_back({ .id = i, .imm = i });
	}
	must(sender.post(writes));
	for (uint32_t i = 0; i < count; i++) {
		ASSERT_EQ(receiver.wait().imm_data, i);
		expect_completion(sender.wait(), i);
	}
}

// CoreWeave's fork, with RC's full masks.
TEST_F(Perftest, SetsOnlyTheWindowForReceivingAndLeavesTheServerInRtr)
{
	for (const uint8_t mpr : { 0, 2, 16 }) {
		for (Side *side : { &a, &b }) {
			mrc_qp_hint_init_attr hint = {};

			side->mrc.qp_hint = mrc_create_qp_hint(side->context.get(), &hint);
			side->mrc.mpr.mpr_dest = mpr;
			side->verbs.min_rnr_timer = 12;
			side->verbs.max_rd_atomic = side->verbs.max_dest_rd_atomic = 1;
			side->verbs.rq_psn = side->verbs.sq_psn = mpr << 16;
			must(side->step(IBV_QPS_RESET, IBV_QP_STATE));
			must(side->step(IBV_QPS_INIT, init_mask, MRC_QP_HINT));
			must(side->step(IBV_QPS_RTR,
					rtr_mask | IBV_QP_MIN_RNR_TIMER | IBV_QP_MAX_DEST_RD_ATOMIC,
					MRC_QP_MPR_DEST));
		}
		must(a.step(IBV_QPS_RTS, rts_mask | IBV_QP_MAX_QP_RD_ATOMIC));
		EXPECT_EQ(a.mrc_now().mpr.mpr_dest, mpr ? mpr : 8);
		EXPECT_EQ(a.mrc_now().mpr.mpr, mpr == 2 ? 2 : 8);
		expect_transfer(a, b);
	}
}

TEST_F(Mscclpp, HasNoReceiveQueueAndAnEcnBitForATrafficClass)
{
	Side sender(h0, { 64, 0, 1, 0, 0 }), receiver(h1);

	introduce(sender, receiver);
	for (Side *side : { &sender, &receiver }) {
		side->verbs.ah_attr.grh.traffic_class = 1;
		side->mrc.timeout = 20;
		must(side->step(IBV_QPS_INIT, init_mask, MRC_QP_EV_PROFILE_ID));
		must(side->step(IBV_QPS_RTR, rtr_mask));
		must(side->step(IBV_QPS_RTS, rts_mask, MRC_QP_TIMEOUT));
	}
	expect_transfer(sender, receiver);
	EXPECT_EQ(sender.post_receive(), ENOMEM);
}

// A macvlan on a dummy has neither a speed nor a card, and an MTU of 1500.
class BareNetdev : public testing::Test {
protected:
	BareNetdev()
	{
		shell("printf '%s\\n' 'link add name floor type dummy' "
		      "'link set dev floor addrgenmode none up' "
		      "'link add link floor name bare type macvlan' "
		      "'link set dev bare addrgenmode none up' 'address add 10.78.0.1/24 dev bare' | "
		      "ip -batch - && rdma link add bare0 type mrc netdev bare");
	}

	~BareNetdev() override
	{
		EXPECT_NO_THROW(shell("ip link delete dev floor"));
		EXPECT_NO_THROW(
			wait_until([] { return !is_folder("/sys/class/infiniband/bare0"); }));
	}
};

TEST_F(BareNetdev, ServesProgramsUntilItIsRemoved)
{
	Host host("bare0", 0);
	ibv_port_attr port;
	mrc_async_event event;
	mrc_cq *cq;

	wait_until([&] {
		must(ibv_query_port(host.context.get(), 1, &port));
		host.gid_index = (host.gid_index + 1) % 4;
		return !ibv_query_gid(host.context.get(), 1, host.gid_index, &host.gid) &&
		       !host.gid.global.subnet_prefix && host.gid.raw[12] == 10 &&
		       port.state == IBV_PORT_ACTIVE;
	});
	EXPECT_TRUE(is_folder(sysfs(host, "device")));
	// The slowest link that verbs can name: one lane of 2.5 Gb/s.
	EXPECT_EQ(port.active_speed, 1);
	EXPECT_EQ(port.active_width, 1);

	// The benchmark asks for 4096 whatever the port says.
	Side side(host);
	side.aim(host, side.qpn());
	inet_pton(AF_INET6, "::ffff:10.78.0.2", &side.verbs.ah_attr.grh.dgid);
	side.verbs.path_mtu = IBV_MTU_4096;
	side.advance(IBV_QPS_RTS);
	EXPECT_EQ(side.verbs_now().path_mtu, IBV_MTU_1024);

	const auto wait_for = [&](ibv_event_type type) {
		do {
			event = side.wait_event();
			mrc_ack_async_event(&event);
		} while (event.event_type != type);
	};
	shell("ip link set dev bare down");
	wait_for(IBV_EVENT_PORT_ERR);
	EXPECT_EQ(event.element.port_num, 1);

	shell("rdma link delete bare0");
	wait_for(IBV_EVENT_DEVICE_FATAL);
	EXPECT_EQ(minus_one(mrc_get_cq_event(side.channel.get(), &cq, nullptr)), EIO);
	EXPECT_EQ(side.post({ Write{} }), EIO);
	EXPECT_EQ(mrc_destroy_qp(side.qp.release()), 0);
	EXPECT_EQ(mrc_destroy_cq(side.cq.release()), 0);
}

} // namespace
