// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Devices, contexts and hints in the application API, with the errors that its manual lists.
#include <fcntl.h>

#include "side.h"

extern "C" {
#include "host.h"
}

namespace {

using Devices = TwoHosts;
using Contexts = Sides;
using Hints = Sides;

constexpr int all_hint_attrs = 7 | MRC_QP_HINT_VENDOR_CFG;

Owned<mrc_qp_hint> make_hint(const Side &side, mrc_qp_hint_init_attr init = {})
{
	return own(mrc_create_qp_hint(side.context.get(), &init), mrc_destroy_qp_hint);
}

TEST_F(Devices, TheVersionsAreTheHeaders)
{
	uint32_t versions[4] = { 9, 9, 9, 9 };

	mrc_query_version(nullptr, nullptr, nullptr, nullptr);
	mrc_query_version(&versions[0], &versions[1], &versions[2], &versions[3]);
	EXPECT_EQ(versions[0], 0x01000001U);
	EXPECT_EQ(versions[1], 0U);
	EXPECT_EQ(versions[2], 0x01000000U);
	EXPECT_EQ(versions[3], 0U);
}

TEST_F(Devices, BothQueriesGiveTheLimits)
{
	const Side side(h0);

	for (const bool extended : { false, true }) {
		mrc_attr attr = {};
		int supported = 0;

		ASSERT_EQ(extended ? mrc_query_device_ex(h0.context.get(), side.context.get(),
							 &attr, &supported) :
				     mrc_query_device(h0.context.get(), &attr, &supported),
			  0);
		EXPECT_EQ(supported, 1);
		EXPECT_EQ(attr.mrc_protocol_version, MRC_PROTOCOL_VERSION_1);
		EXPECT_EQ(attr.wimm_attr.max_wimm, 1024);
		EXPECT_EQ(attr.wimm_attr.max_wimm_dest, 1024);
		EXPECT_EQ(attr.mpr_attr.max_mpr, 32);
		EXPECT_EQ(attr.mpr_attr.mpr_resolution, 1);
		EXPECT_EQ(attr.cap, 7U);
		EXPECT_EQ(minus_one(mrc_query_device_ex(h1.context.get(), side.context.get(), &attr,
							nullptr)),
			  EINVAL);
		EXPECT_EQ(minus_one(mrc_query_device(nullptr, &attr, &supported)), EINVAL);
	}
	EXPECT_EQ(minus_one(mrc_query_device(h0.context.get(), nullptr, nullptr)), EINVAL);
}

TEST_F(Devices, AnotherDriversIsNotSupported)
{
	const mrcv_host_driver driver = {};
	mrcv_host_device device = {};
	ibv_context verbs = {};
	mrc_device_attr attr;
	int supported = 1;

	device.driver = &driver;
	verbs.device = &device.ibv;
	EXPECT_EQ(mrc_query_device(&verbs, &attr, &supported), 0);
	EXPECT_EQ(supported, 0);
	EXPECT_EQ(attr.mrc_protocol_version, 0U);
	EXPECT_EQ(refusal(mrc_create_context(&verbs, nullptr), mrc_destroy_context), EOPNOTSUPP);
}

TEST_F(Contexts, TakeEveryVersionUpToTheLibrarys)
{
	const auto create = [&](uint32_t version, uint32_t vendor = 0) {
		mrc_context_attr attr = { version, vendor };

		return refusal(mrc_create_context(h0.context.get(), &attr), mrc_destroy_context);
	};

	for (const uint32_t version : { 0U, 1U, 0x01000000U, 0x01000001U, MRC_API_VER_LATEST })
		EXPECT_EQ(create(version), 0) << version;
	EXPECT_EQ(create(0, MRC_API_VER(1, 0, 1)), 0);
	EXPECT_EQ(create(MRC_API_VER(1, 0, 2)), EINVAL);
	EXPECT_EQ(refusal(mrc_create_context(nullptr, nullptr), mrc_destroy_context), EINVAL);
	EXPECT_EQ(minus_one(mrc_destroy_context(nullptr)), EINVAL);
}

TEST_F(Contexts, OneDestroysWhatIsLeftInItAndNoOthers)
{
	Host host = Host::open(0);
	Side side(host), other(host);
	const int fd = side.channel_fd();

	side.mrc.qp_hint = make_hint(side).release();
	must(side.step(IBV_QPS_INIT, init_mask, MRC_QP_HINT));
	EXPECT_TRUE(side.qp.release() && side.cq.release() && side.channel.release());
	EXPECT_EQ(mrc_destroy_context(side.context.release()), 0);
	EXPECT_EQ(fcntl(fd, F_GETFD), -1);

	connect(other, b);
	expect_transfer(other, b);
	other.qp.reset();
	EXPECT_EQ(ibv_dealloc_pd(host.pd.release()), 0);
}

TEST_F(Hints, TheMaskNamesWhatIsReadOrChanged)
{
	const auto hint = make_hint(a, { { 1, 2, 3, { 4 } } });
	const auto read = [&](int mask) {
		mrc_qp_hint_attr attr = {};

		must(minus_one(mrc_query_qp_hint(hint.get(), &attr, mask)));
		return attr.num_qps_per_peer * 1000 + attr.num_send_peers * 100 +
		       attr.num_remote_recv_peers * 10 + attr.vendor_cfg[0];
	};
	mrc_qp_hint_attr change = { 5, -1, 7, { 8 } };

	EXPECT_EQ(read(all_hint_attrs), 1234);
	EXPECT_EQ(read(MRC_QP_HINT_NUM_SEND_PEERS | MRC_QP_HINT_VENDOR_CFG), 204);
	EXPECT_EQ(minus_one(mrc_modify_qp_hint(hint.get(), &change, all_hint_attrs)), EINVAL);
	EXPECT_EQ(mrc_modify_qp_hint(hint.get(), &change, MRC_QP_HINT_NUM_QPS_PER_PEER), 0);
	EXPECT_EQ(read(all_hint_attrs), 5234);
	change.num_send_peers = 6;
	EXPECT_EQ(mrc_modify_qp_hint(hint.get(), &change, all_hint_attrs), 0);
	EXPECT_EQ(read(all_hint_attrs), 5678);

	for (const auto call : { mrc_query_qp_hint, mrc_modify_qp_hint }) {
		EXPECT_EQ(call(hint.get(), nullptr, 0), 0);
		EXPECT_EQ(minus_one(call(hint.get(), nullptr, 1)), EINVAL);
		EXPECT_EQ(minus_one(call(hint.get(), &change, 8)), EINVAL);
		EXPECT_EQ(minus_one(call(nullptr, &change, 1)), EINVAL);
	}
}

TEST_F(Hints, OneIsBusyUntilItsLastQpLetsGo)
{
	auto hint = make_hint(a);
	auto second = own(mrc_create_qp(a.context.get(), &a.init), mrc_destroy_qp);

	a.mrc.qp_hint = b.mrc.qp_hint = hint.get();
	EXPECT_EQ(b.step(IBV_QPS_INIT, init_mask, MRC_QP_HINT), EINVAL);
	EXPECT_EQ(a.step(IBV_QPS_RTS, rts_mask, MRC_QP_HINT), EINVAL);
	EXPECT_EQ(a.mrc_now().qp_hint, nullptr);
	must(a.step(IBV_QPS_INIT, init_mask, MRC_QP_HINT));
	must(mrc_modify_qp(second.get(), nullptr, 0, &a.mrc, MRC_QP_HINT));
	EXPECT_EQ(a.mrc_now().qp_hint, hint.get());

	must(a.step(IBV_QPS_RESET, IBV_QP_STATE));
	EXPECT_EQ(minus_one(mrc_destroy_qp_hint(hint.get())), EBUSY);
	second.reset();
	EXPECT_EQ(mrc_destroy_qp_hint(hint.release()), 0);
	EXPECT_EQ(minus_one(mrc_destroy_qp_hint(nullptr)), EINVAL);
}

TEST_F(Hints, ThereAreAsManyAsTheDeviceSaysWhichIsMoreThanQps)
{
	mrc_qp_hint_init_attr init = {}, negative = { { 0, 0, -1, {} } };
	const auto create = [](mrc_context *context, mrc_qp_hint_init_attr *attr) {
		return refusal(mrc_create_qp_hint(context, attr), mrc_destroy_qp_hint);
	};
	ibv_device_attr verbs;
	mrc_device_attr device;
	uint32_t count = 0;

	EXPECT_EQ(create(nullptr, &init), EINVAL);
	EXPECT_EQ(create(a.context.get(), nullptr), EINVAL);
	EXPECT_EQ(create(a.context.get(), &negative), EINVAL);

	must(ibv_query_device(h0.context.get(), &verbs));
	must(mrc_query_device(h0.context.get(), &device, nullptr));
	while (count <= device.qp_attr.max_qp_hint && mrc_create_qp_hint(a.context.get(), &init))
		count++;
	EXPECT_EQ(errno, ENOMEM);
	EXPECT_EQ(count, device.qp_attr.max_qp_hint);
	EXPECT_GT(count, uint32_t(verbs.max_qp));
}

} // namespace
