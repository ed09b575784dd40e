// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the device says of itself is true, and what it lacks is refused.
#include "fixture.h"

namespace {

class Limits : public TwoHosts {
protected:
	Limits()
	{
		must(ibv_query_device(context, &limits));
	}

	int refuse_qp(const std::function<void(ibv_qp_init_attr_ex &)> &change)
	{
		ibv_qp_init_attr_ex init = {};

		init.send_cq = init.recv_cq = cq.get();
		init.qp_type = IBV_QPT_RC;
		init.pd = h0.pd.get();
		init.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS;
		change(init);
		return refusal(ibv_create_qp_ex(context, &init), ibv_destroy_qp);
	}

	int refuse_cq(int entries, int vector = 0)
	{
		return refusal(ibv_create_cq(context, entries, nullptr, nullptr, vector),
			       ibv_destroy_cq);
	}

	ibv_context *context = h0.context.get();
	Owned<ibv_cq> cq = own(ibv_create_cq(context, 1, nullptr, nullptr, 0), ibv_destroy_cq);
	ibv_device_attr limits = {};
};

TEST_F(Limits, TheDeviceAndItsPortDescribeThemselves)
{
	ibv_device_attr_ex extended;
	ibv_port_attr port;
	ibv_gid_entry gid;

	EXPECT_EQ(limits.max_qp, 16384);
	EXPECT_EQ(limits.max_qp_wr, 16384);
	EXPECT_EQ(limits.max_sge, 32);
	EXPECT_EQ(limits.atomic_cap, IBV_ATOMIC_HCA);
	EXPECT_EQ(limits.max_sge_rd, 32);
	EXPECT_EQ(limits.max_qp_rd_atom, 128);
	EXPECT_EQ(limits.max_qp_init_rd_atom, 128);
	EXPECT_GT(limits.max_srq, 0);
	EXPECT_GT(limits.max_ah, 0);
	EXPECT_EQ(limits.max_mw, 65536);
	EXPECT_EQ(limits.max_mcast_grp, 0);
	EXPECT_NE(limits.node_guid, 0U);
	EXPECT_EQ(limits.node_guid, ibv_get_device_guid(context->device));

	must(ibv_query_device_ex(context, nullptr, &extended));
	EXPECT_EQ(extended.orig_attr.max_cqe, limits.max_cqe);
	EXPECT_EQ(extended.phys_port_cnt_ex, 1U);
	EXPECT_EQ(extended.odp_caps.general_caps, 0U);

	must(ibv_query_port(context, 1, &port));
	EXPECT_EQ(port.state, IBV_PORT_ACTIVE);
	EXPECT_EQ(port.active_mtu, IBV_MTU_4096);
	EXPECT_EQ(port.link_layer, IBV_LINK_LAYER_ETHERNET);
	EXPECT_EQ(port.max_msg_sz, 1U << 31);
	EXPECT_EQ(ibv_query_port(context, 2, &port), EINVAL);

	must(ibv_query_gid_ex(context, 1, h0.gid_index, &gid, 0));
	EXPECT_EQ(gid.gid_type, IBV_GID_TYPE_ROCE_V2);
}

TEST_F(Limits, EachQpCapacityIsGrantedAndOneMoreRefused)
{
	const std::pair<uint32_t ibv_qp_cap::*, int> capacities[] = {
		{ &ibv_qp_cap::max_send_wr, limits.max_qp_wr },
		{ &ibv_qp_cap::max_recv_wr, limits.max_qp_wr },
		{ &ibv_qp_cap::max_send_sge, limits.max_sge },
		{ &ibv_qp_cap::max_recv_sge, limits.max_sge },
		{ &ibv_qp_cap::max_inline_data, 1024 },
	};

	for (const auto &most : capacities) {
		for (const ibv_qp_type type : { IBV_QPT_RC, IBV_QPT_UD })
			EXPECT_EQ(refuse_qp([&](auto &init) {
					  init.qp_type = type;
					  init.cap.*most.first = most.second;
				  }),
				  0);
		EXPECT_EQ(refuse_qp([&](auto &init) { init.cap.*most.first = most.second + 1; }),
			  EINVAL);
		EXPECT_EQ(refuse_qp([&](auto &init) { init.cap.*most.first = ~0U; }), EINVAL);
	}
}

TEST_F(Limits, TheDeepestQueuesHoldWhatTheyClaim)
{
	const uint32_t depth = limits.max_qp_wr;
	Endpoint a(h0, IBV_QPT_MRC, { .cap = { depth, depth, 1, 1, 0 } }), silent(h1, IBV_QPT_MRC);
	size_t refused = 0;

	a.advance(IBV_QPS_RTS, silent);
	a.post_receives(depth);
	EXPECT_EQ(a.try_receive(), ENOMEM);
	EXPECT_EQ(a.try_post(std::vector<Write>(depth + 1), &refused), ENOMEM);
	EXPECT_EQ(refused, depth);
	a.move_to(IBV_QPS_ERR);
	for (uint64_t id = 0; id < depth; id++) {
		ASSERT_EQ(a.wait_send().status, IBV_WC_WR_FLUSH_ERR);
		ASSERT_EQ(a.wait_receive().wr_id, id);
	}
}

TEST_F(Limits, TheLargestSrqIsGrantedAndOneMoreRefused)
{
	const auto refuse_srq = [&](uint32_t depth, uint32_t sges) {
		ibv_srq_init_attr init = { .srq_context = nullptr, .attr = { depth, sges, 0 } };

		return refusal(ibv_create_srq(h0.pd.get(), &init), ibv_destroy_srq);
	};

	EXPECT_EQ(refuse_srq(limits.max_srq_wr, 1), 0);
	EXPECT_EQ(refuse_srq(limits.max_srq_wr + 1, 1), EINVAL);
	EXPECT_EQ(refuse_srq(1, limits.max_srq_sge), 0);
	EXPECT_EQ(refuse_srq(1, limits.max_srq_sge + 1), EINVAL);
	EXPECT_EQ(refuse_srq(0, 1), EINVAL);
}

TEST_F(Limits, TheLargestCqIsGrantedAndOneMoreRefused)
{
	EXPECT_EQ(refuse_cq(limits.max_cqe), 0);
	EXPECT_EQ(refuse_cq(limits.max_cqe + 1), EINVAL);
	EXPECT_EQ(refuse_cq(0), EINVAL);
	EXPECT_EQ(refuse_cq(-1), EINVAL);
	EXPECT_EQ(refuse_cq(1, context->num_comp_vectors - 1), 0);
	EXPECT_EQ(refuse_cq(1, context->num_comp_vectors), EINVAL);
}

// All of it would take too long. It gets as far as the peer, which objects to the key alone.
TEST_F(Limits, TheLongestMessageIsSent)
{
	Endpoint a(h0, IBV_QPT_MRC, { .cap = { 1, 0, 32, 0, 0 } }), b(h1, IBV_QPT_MRC);
	const Buffer source(h0, (1U << 31) / 32, { .access = 0 });

	connect(a, b);
	EXPECT_EQ(a.run({ .from = std::vector(32, source.whole()) }), IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
}

TEST_F(Limits, OtherKindsOfQpAreRefused)
{
	const auto foreign =
		own(ibv_create_cq(h1.context.get(), 1, nullptr, nullptr, 0), ibv_destroy_cq);

	for (const ibv_qp_type type : { IBV_QPT_UC, IBV_QPT_RAW_PACKET, IBV_QPT_XRC_SEND })
		EXPECT_EQ(refuse_qp([&](auto &init) { init.qp_type = type; }), EOPNOTSUPP);
	for (const auto &lack : { std::pair{ IBV_QPT_RC, IBV_QP_EX_WITH_TSO },
				  { IBV_QPT_MRC, IBV_QP_EX_WITH_BIND_MW },
				  { IBV_QPT_MRC, IBV_QP_EX_WITH_SEND },
				  { IBV_QPT_MRC, IBV_QP_EX_WITH_RDMA_READ },
				  { IBV_QPT_MRC, IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD },
				  { IBV_QPT_UD, IBV_QP_EX_WITH_RDMA_WRITE } })
		EXPECT_EQ(refuse_qp([&](auto &init) {
				  std::tie(init.qp_type, init.send_ops_flags) = lack;
			  }),
			  EOPNOTSUPP);
	EXPECT_EQ(refuse_qp([](auto &init) { init.comp_mask |= IBV_QP_INIT_ATTR_RX_HASH; }),
		  EOPNOTSUPP);
	EXPECT_EQ(refuse_qp([](auto &init) { init.recv_cq = nullptr; }), EINVAL);
	EXPECT_EQ(refuse_qp([&](auto &init) { init.send_cq = foreign.get(); }), EINVAL);
}

TEST_F(Limits, AnUnknownTypeInTheEnvironmentIsExplained)
{
	setenv("MRC_QP_TYPE", "ud", 1);
	testing::internal::CaptureStderr();
	EXPECT_EQ(refuse_qp([](auto &) {}), EINVAL);
	EXPECT_EQ(testing::internal::GetCapturedStderr(),
		  "libmrc: MRC_QP_TYPE is \"ud\", but must be rc or mrc\n");
	unsetenv("MRC_QP_TYPE");
}

TEST_F(Limits, VerbsThatTheDeviceLacksAreRefused)
{
	const Endpoint endpoint(h0, IBV_QPT_UD);
	ibv_alloc_dm_attr dm = { .length = 64, .log_align_req = 0, .comp_mask = 0 };

	EXPECT_EQ(refusal(ibv_reg_dmabuf_mr(h0.pd.get(), 0, page, 0, -1, 0), ibv_dereg_mr),
		  EOPNOTSUPP);
	EXPECT_EQ(refusal(ibv_alloc_dm(h0.context.get(), &dm), ibv_free_dm), EOPNOTSUPP);
	EXPECT_EQ(ibv_attach_mcast(endpoint.qp.get(), &h0.gid, 0), EOPNOTSUPP);
}

} // namespace
