// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each function of the application API, with the errors that its manual page lists.
#include <arpa/inet.h>
#include <fcntl.h>
#include <mrcnl.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "side.h"

extern "C" {
#include "host.h"
}

namespace {

using Devices = TwoHosts;
using Contexts = Sides;
using Cqs = Sides;
using Channels = Sides;
using Hints = Sides;
using Qps = Sides;
using Events = Sides;

constexpr int all_hint_attrs = 7 | MRC_QP_HINT_VENDOR_CFG;

int descriptor_of(const Side &side)
{
	int fd;

	must(minus_one(mrc_get_comp_channel_fd(side.channel.get(), &fd)));
	return fd;
}

Owned<mrc_qp_hint> make_hint(const Side &side, mrc_qp_hint_init_attr init = {})
{
	return own(mrc_create_qp_hint(side.context.get(), &init), mrc_destroy_qp_hint);
}

// That @destroy does not return before @acknowledge is called.
void expect_waits(const std::function<int()> &destroy, const std::function<void()> &acknowledge)
{
	std::atomic<int> result = -1;
	std::thread destroyer([&] { result = destroy(); });

	usleep(50'000);
	EXPECT_EQ(result, -1);
	acknowledge();
	destroyer.join();
	EXPECT_EQ(result, 0);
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
	const int fd = descriptor_of(side);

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

TEST_F(Cqs, BadArgumentsAreRefused)
{
	const auto create = [](mrc_context *context, int cqe, mrc_comp_channel *channel,
			       int vector) {
		return refusal(mrc_create_cq(context, cqe, nullptr, channel, vector),
			       mrc_destroy_cq);
	};
	ibv_wc wc;

	EXPECT_EQ(create(a.context.get(), 1, nullptr, 0), 0);
	EXPECT_EQ(create(nullptr, 1, nullptr, 0), EINVAL);
	EXPECT_EQ(create(a.context.get(), 0, nullptr, 0), EINVAL);
	EXPECT_EQ(create(a.context.get(), -1, nullptr, 0), EINVAL);
	EXPECT_EQ(create(a.context.get(), 1, nullptr, h0.context->num_comp_vectors), EINVAL);
	EXPECT_EQ(create(a.context.get(), 1, b.channel.get(), 0), EINVAL);
	EXPECT_EQ(minus_one(mrc_poll_cq(nullptr, 1, &wc)), EINVAL);
	EXPECT_EQ(minus_one(mrc_poll_cq(a.cq.get(), -1, &wc)), EINVAL);
	EXPECT_EQ(minus_one(mrc_poll_cq(a.cq.get(), 1, nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_cq(nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_cq(a.cq.get())), EBUSY);
	connect(a, b);
	expect_transfer(a, b);
}

TEST_F(Cqs, QueuesCountAsLockedMemory)
{
	Child child([] {
		const Host host = Host::open(0);
		Side side(host);
		const rlimit none = {};

		must(setrlimit(RLIMIT_MEMLOCK, &none) || setuid(65534) ? errno : 0);
		EXPECT_EQ(refusal(mrc_create_cq(side.context.get(), 1, nullptr, nullptr, 0),
				  mrc_destroy_cq),
			  ENOMEM);
		EXPECT_EQ(refusal(mrc_create_qp(side.context.get(), &side.init), mrc_destroy_qp),
			  ENOMEM);
	});

	EXPECT_EQ(child.join(), 0);
}

TEST_F(Cqs, APollGivesNoMoreThanAskedOrThere)
{
	ibv_wc wc[4];

	a.advance(IBV_QPS_INIT);
	for (uint64_t id = 0; id < 3; id++)
		must(a.post_receive(id));
	must(a.step(IBV_QPS_ERR, IBV_QP_STATE));
	EXPECT_EQ(mrc_poll_cq(a.cq.get(), 0, nullptr), 0);
	EXPECT_EQ(mrc_poll_cq(a.cq.get(), 2, wc), 2);
	EXPECT_EQ(mrc_poll_cq(a.cq.get(), 2, wc + 2), 1);
	for (uint64_t id = 0; id < 3; id++)
		expect_completion(wc[id], id, IBV_WC_WR_FLUSH_ERR);
}

TEST_F(Channels, BadArgumentsAreRefused)
{
	mrc_comp_channel *channel;
	mrc_cq *cq;
	int fd;

	EXPECT_EQ(as_verbs(mrc_create_comp_channel(nullptr, &channel)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_create_comp_channel(a.context.get(), nullptr)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_comp_channel_fd(nullptr, &fd)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_comp_channel_fd(a.channel.get(), nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_req_notify_cq(nullptr, 0)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_cq_event(nullptr, &cq, nullptr)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_cq_event(a.channel.get(), nullptr, nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_comp_channel(nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_comp_channel(a.channel.get())), EBUSY);
}

TEST_F(Channels, AWaiterGetsTheCqAndItsCookieAndHoldsOffDestruction)
{
	void *cookie = nullptr;
	mrc_cq *cq = nullptr;

	connect(a, b);
	must(mrc_req_notify_cq(a.cq.get(), 0));
	std::thread waiter([&] { EXPECT_EQ(mrc_get_cq_event(a.channel.get(), &cq, &cookie), 0); });
	usleep(20'000);
	EXPECT_EQ(a.post({ Write{} }), 0);
	waiter.join();
	EXPECT_EQ(cq, a.cq.get());
	EXPECT_EQ(cookie, &a);

	a.qp.reset();
	expect_waits([&] { return mrc_destroy_cq(a.cq.release()); },
		     [&] { mrc_ack_cq_events(cq, 1); });
	EXPECT_EQ(mrc_destroy_comp_channel(a.channel.release()), 0);
}

TEST_F(Channels, TheDescriptorShowsOneEventForEachRequest)
{
	const int fd = descriptor_of(b);
	const auto write = [&](unsigned int flags) {
		must(b.post_receive());
		must(a.post({ { .imm = 0, .flags = flags } }));
		b.wait();
	};
	mrc_cq *cq;

	connect(a, b);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	for (const int solicited_only : { 0, 1 }) {
		if (solicited_only)
			must(mrc_req_notify_cq(b.cq.get(), 1));
		write(0);
		EXPECT_FALSE(is_readable(fd));
		EXPECT_EQ(minus_one(mrc_get_cq_event(b.channel.get(), &cq, nullptr)), EAGAIN);

		must(mrc_req_notify_cq(b.cq.get(), solicited_only));
		write(solicited_only ? IBV_SEND_SOLICITED : 0);
		wait_until([&] { return is_readable(fd); });
		EXPECT_EQ(mrc_get_cq_event(b.channel.get(), &cq, nullptr), 0);
	}
	mrc_ack_cq_events(b.cq.get(), 2);
}

TEST_F(Channels, ASignalEndsTheWait)
{
	std::atomic<int> error = 0;
	const auto before = signal(SIGUSR1, [](int) {});
	std::thread waiter([&] {
		mrc_cq *cq;

		error = minus_one(mrc_get_cq_event(a.channel.get(), &cq, nullptr));
	});

	wait_until([&] { return error || pthread_kill(waiter.native_handle(), SIGUSR1); });
	waiter.join();
	signal(SIGUSR1, before);
	EXPECT_EQ(error, EINTR);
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

TEST_F(Qps, CreationChecksItsAttributes)
{
	const auto create = [&](const std::function<void(mrc_qp_init_attr &)> &change) {
		mrc_qp_init_attr init = a.init;

		change(init);
		return refusal(mrc_create_qp(a.context.get(), &init), mrc_destroy_qp);
	};
	const Side sibling(h0);
	uint32_t qpn;

	EXPECT_EQ(create([](auto &init) { init.protocol_version = MRC_PROTOCOL_VERSION_1; }), 0);
	EXPECT_EQ(create([](auto &init) { init.send_ops_flags = 3; }), 0);
	EXPECT_EQ(create([](auto &init) { init.recv_cq = nullptr, init.cap.max_recv_wr = 0; }), 0);
	EXPECT_EQ(create([](auto &init) { init.send_cq = nullptr, init.cap.max_send_wr = 0; }), 0);
	EXPECT_EQ(create([](auto &init) { init.recv_cq = nullptr; }), EINVAL);
	EXPECT_EQ(create([&](auto &init) { init.send_cq = sibling.cq.get(); }), EINVAL);
	EXPECT_EQ(create([](auto &init) { init.pd = nullptr; }), EINVAL);
	EXPECT_EQ(create([&](auto &init) { init.pd = h1.pd.get(); }), EINVAL);
	EXPECT_EQ(create([](auto &init) { init.cap.max_send_wr = 1 << 20; }), EINVAL);
	EXPECT_EQ(create([](auto &init) { memset(&init.protocol_version, 2, 1); }), EINVAL);
	EXPECT_EQ(create([](auto &init) { init.send_ops_flags = IBV_QP_EX_WITH_SEND; }),
		  EOPNOTSUPP);
	EXPECT_EQ(refusal(mrc_create_qp(nullptr, &a.init), mrc_destroy_qp), EINVAL);
	EXPECT_EQ(refusal(mrc_create_qp(a.context.get(), nullptr), mrc_destroy_qp), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_qpn(nullptr, &qpn)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_qpn(a.qp.get(), nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_qp(nullptr)), EINVAL);
}

TEST_F(Qps, AQueryGivesWhatWasSetUntilReset)
{
	mrc_qp_init_attr init;

	for (Side *side : { &a, &b }) {
		side->mrc = { { 3, 4 }, { 5, 6 }, 21, {}, { 2, 9 }, nullptr, MRC_QP_CAP_DYNAMIC_MPR,
			      {} };
		side->mrc.vendor_cfg[127] = 42;
		side->advance(IBV_QPS_INIT);
		// The requester's values too, as the API's walk-through has it.
		must(side->step(IBV_QPS_RTR, rtr_mask, all_mrc_attrs));
		side->advance(IBV_QPS_RTS);
	}
	expect_transfer(a, b);

	mrc_qp_attr now = a.mrc_now();
	EXPECT_EQ(std::tuple(now.mpr.mpr, now.mpr.mpr_dest, now.wimm.max_wimm,
			     now.wimm.max_wimm_dest),
		  std::tuple(3, 4, 5, 6));
	EXPECT_EQ(std::tuple(now.timeout, now.retry.linear_cnt, now.retry.exp_cnt, now.cap,
			     now.vendor_cfg[127]),
		  std::tuple(21, 2, 9, 2U, 42));
	EXPECT_EQ(a.verbs_now().dest_qp_num, b.qpn());
	must(mrc_query_qp(a.qp.get(), nullptr, 0, nullptr, 0, &init));
	EXPECT_EQ(std::tuple(init.qp_context, init.send_cq, init.pd, init.cap.max_inline_data),
		  std::tuple(&a, a.cq.get(), h0.pd.get(), a.init.cap.max_inline_data));

	must(a.step(IBV_QPS_RESET, IBV_QP_STATE));
	now = a.mrc_now();
	EXPECT_EQ(std::tuple(now.mpr.mpr, now.mpr.mpr_dest, now.wimm.max_wimm,
			     now.wimm.max_wimm_dest),
		  std::tuple(8, 8, 128, 128));
	EXPECT_EQ(std::tuple(now.timeout, now.cap, now.vendor_cfg[127]), std::tuple(16, 0U, 0));

	EXPECT_EQ(as_verbs(mrc_query_qp(nullptr, nullptr, 0, nullptr, 0, &init)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_query_qp(a.qp.get(), nullptr, 1, nullptr, 0, nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_query_qp(a.qp.get(), nullptr, 0, nullptr, 1, nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_query_qp(a.qp.get(), nullptr, 0, &now, 1 << 10, nullptr)), EINVAL);
}

TEST_F(Qps, OnlyTheStateAndTheAddressAreRequired)
{
	for (Side *side : { &a, &b }) {
		side->verbs.ah_attr.port_num = side->verbs.ah_attr.is_global = 0;
		must(side->step(IBV_QPS_INIT, IBV_QP_STATE));
		EXPECT_EQ(side->step(IBV_QPS_RTR, IBV_QP_STATE | IBV_QP_AV), EINVAL);
		EXPECT_EQ(side->step(IBV_QPS_RTR, IBV_QP_STATE | IBV_QP_DEST_QPN), EINVAL);
		must(side->step(IBV_QPS_RTR, IBV_QP_STATE | IBV_QP_AV | IBV_QP_DEST_QPN));
		must(side->step(IBV_QPS_RTS, IBV_QP_STATE));
	}
	EXPECT_EQ(a.verbs_now().path_mtu, IBV_MTU_4096);
	// 67 ms * (8 + 2 + 4 + ... + 64) is 9 s.
	EXPECT_EQ(a.mrc_now().retry.exp_cnt, 6);
	expect_transfer(a, b);
}

TEST_F(Qps, UnsupportedVerbsAttributesAreTakenAtAnyStep)
{
	constexpr int timing = IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT;
	constexpr int others = IBV_QP_PORT | IBV_QP_RNR_RETRY | IBV_QP_MIN_RNR_TIMER |
			       IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_MAX_DEST_RD_ATOMIC;

	a.verbs.retry_cnt = 5;
	must(a.step(IBV_QPS_INIT, init_mask | others | timing));
	must(a.step(IBV_QPS_RTR, rtr_mask | others | timing));
	must(a.step(IBV_QPS_RTS, (rts_mask & ~timing) | others));
	must(a.step(IBV_QPS_RTS, IBV_QP_STATE | others | timing));
	const mrc_qp_attr now = a.mrc_now();
	EXPECT_EQ(std::tuple(now.timeout, now.retry.linear_cnt, now.retry.exp_cnt),
		  std::tuple(a.verbs.timeout + 2, 5, 0));
	b.advance(IBV_QPS_RTS);
	expect_transfer(a, b);
}

TEST_F(Qps, ARefusedStepChangesNothing)
{
	const auto rtr = [&](int verbs_mask, int mask, const std::function<void(Side &)> &change) {
		const ibv_qp_attr verbs = a.verbs;

		a.mrc = {};
		change(a);
		const int error = a.step(IBV_QPS_RTR, rtr_mask | verbs_mask, mask);
		a.verbs = verbs;
		return error;
	};
	const auto as_is = [](Side &) {};

	EXPECT_EQ(rtr(0, 0, as_is), EINVAL);
	a.advance(IBV_QPS_INIT);
	EXPECT_EQ(rtr(0, 1 << 10, as_is), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_MPR_DEST, [](Side &s) { s.mrc.mpr.mpr_dest = 33; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_MAX_WIMM, [](Side &s) { s.mrc.wimm.max_wimm = 1025; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_TIMEOUT, [](Side &s) { s.mrc.timeout = 25; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_RETRY_CNT, [](Side &s) { s.mrc.retry = { 8, 0 }; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_RETRY_CNT, [](Side &s) { s.mrc.retry = { 0, 26 }; }), EINVAL);
	EXPECT_EQ(rtr(0, MRC_QP_CAP, [](Side &s) { s.mrc.cap = 8; }), EINVAL);
	EXPECT_EQ(rtr(IBV_QP_PORT, 0, [](Side &s) { s.verbs.port_num = 2; }), EINVAL);
	EXPECT_EQ(rtr(IBV_QP_CUR_STATE, 0, as_is), EINVAL);
	EXPECT_EQ(rtr(IBV_QP_ALT_PATH, 0, as_is), EOPNOTSUPP);
	EXPECT_EQ(rtr(0, 0, [](Side &s) { s.verbs.ah_attr.grh.sgid_index = 40; }), ENODATA);
	EXPECT_EQ(rtr(0, MRC_QP_MPR_DEST,
		      [](Side &s) {
			      s.mrc.mpr.mpr_dest = 2;
			      inet_pton(AF_INET6, "2001:db8::1", &s.verbs.ah_attr.grh.dgid);
		      }),
		  ENETUNREACH);
	EXPECT_EQ(as_verbs(mrc_modify_qp(nullptr, nullptr, 0, nullptr, 0)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_modify_qp(a.qp.get(), nullptr, 1, nullptr, 0)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_modify_qp(a.qp.get(), nullptr, 0, nullptr, 1)), EINVAL);
	EXPECT_EQ(a.mrc_now().mpr.mpr_dest, 8);

	EXPECT_EQ(rtr(IBV_QP_CUR_STATE, 0, [](Side &s) { s.verbs.cur_qp_state = IBV_QPS_INIT; }),
		  0);
	EXPECT_EQ(a.step(IBV_QPS_RTS, rts_mask, MRC_QP_CAP), EINVAL);
	connect(a, b);
	EXPECT_EQ(a.step(IBV_QPS_SQD, IBV_QP_STATE), EOPNOTSUPP);
	expect_transfer(a, b);
}

TEST_F(Qps, APostStopsAtTheFirstBadRequest)
{
	Side small(h0, { 0, 1, 1, 1, 0 });
	ibv_send_wr good = Write{ .id = 1 }.request(), bad = good, *refused = nullptr;
	ibv_recv_wr receives[2] = {}, *refused_receive = nullptr;

	EXPECT_EQ(as_verbs(mrc_post_send(nullptr, &good, &refused)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_post_recv(nullptr, receives, &refused_receive)), EINVAL);
	EXPECT_EQ(small.post_receive(), EINVAL);
	small.advance(IBV_QPS_INIT);
	receives[0].next = &receives[1];
	EXPECT_EQ(as_verbs(mrc_post_recv(small.qp.get(), receives, &refused_receive)), ENOMEM);
	EXPECT_EQ(refused_receive, &receives[1]);
	EXPECT_EQ(small.post({ Write{} }), EINVAL);
	connect(small, small);
	EXPECT_EQ(small.post({ Write{} }), ENOMEM);

	connect(a, b);
	good.next = &bad;
	bad.opcode = IBV_WR_SEND;
	EXPECT_EQ(as_verbs(mrc_post_send(a.qp.get(), &good, &refused)), EOPNOTSUPP);
	EXPECT_EQ(refused, &bad);
	expect_completion(a.wait(), 1);
	EXPECT_EQ(a.post({ { .from = std::vector<ibv_sge>(a.init.cap.max_send_sge + 1) } }),
		  EINVAL);
	expect_transfer(a, b);
}

TEST_F(Events, AQpsErrorNamesItAndHoldsOffDestruction)
{
	connect(a, b);
	must(a.post({ { .id = 1, .imm = 0 } }));
	expect_completion(a.wait(), 1, IBV_WC_REM_OP_ERR);

	mrc_async_event event = b.wait_event();
	EXPECT_EQ(event.event_type, IBV_EVENT_QP_FATAL);
	EXPECT_EQ(event.element.qp, b.qp.get());
	EXPECT_EQ(b.verbs_now().qp_state, IBV_QPS_ERR);
	expect_waits([&] { return mrc_destroy_qp(b.qp.release()); },
		     [&] { mrc_ack_async_event(&event); });
}

TEST_F(Events, AnOverflowNamesTheCq)
{
	Side tight(h0, a.init.cap, 1);

	connect(tight, b);
	must(tight.post({ {}, {} }));
	mrc_async_event first = tight.wait_event(), second = tight.wait_event();
	EXPECT_EQ(first.event_type, IBV_EVENT_CQ_ERR);
	EXPECT_EQ(first.element.cq, tight.cq.get());
	EXPECT_EQ(second.element.qp, tight.qp.get());
	mrc_ack_async_event(&first);
	mrc_ack_async_event(&second);
}

TEST_F(Events, ThoseOfVerbsQpsAreSkipped)
{
	const Host host = Host::open(1);
	Endpoint sender(h0, IBV_QPT_MRC), receiver(host, IBV_QPT_MRC);
	const Side side(host);
	mrc_async_event event;

	connect(sender, receiver);
	EXPECT_EQ(sender.run({ .imm = 0 }), IBV_WC_REM_OP_ERR);
	wait_until([&] { return host.has_event(); });
	fcntl(host.context->async_fd, F_SETFL, O_NONBLOCK);
	EXPECT_EQ(minus_one(mrc_get_async_event(side.context.get(), &event)), EAGAIN);
	EXPECT_EQ(ibv_destroy_qp(receiver.qp.release()), 0);
	EXPECT_EQ(minus_one(mrc_get_async_event(nullptr, &event)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_async_event(side.context.get(), nullptr)), EINVAL);
}

// Two EV profiles and two CC profiles on mrc0, and a route to h1 by the second of each.
class Profiles : public Sides {
protected:
	static constexpr uint64_t own_id = 1ULL << 40, routes_id = 2;

	Profiles()
	{
		must(-mrcnl_open(&netlink));
		for (const uint64_t id : { own_id, routes_id }) {
			mrcnl_cc cc = {};

			cc.id = id;
			cc.state = MRC_PROFILE_STATE_ONLINE;
			must(-mrcnl_set_cc(netlink, "mrc0", &cc, MRCNL_ATTR(MRC_A_CC_STATE)));
			must(set_state(id, MRC_PROFILE_STATE_ONLINE));
		}
		memcpy(&route.prefix.address, &h1.gid, sizeof(h1.gid));
		route.prefix.length = 128;
		route.profile = route.cc = routes_id;
		must(-mrcnl_set_route(netlink, "mrc0", &route,
				      MRCNL_ATTR(MRC_A_ROUTE_PROFILE) |
					      MRCNL_ATTR(MRC_A_ROUTE_CC)));
	}

	~Profiles() override
	{
		a.qp.reset();
		EXPECT_EQ(mrcnl_del_route(netlink, "mrc0", &route.prefix), 0);
		for (const uint64_t id : { own_id, routes_id }) {
			EXPECT_EQ(mrcnl_del_profile(netlink, "mrc0", id), 0);
			EXPECT_EQ(mrcnl_del_cc(netlink, "mrc0", id), 0);
		}
		mrcnl_close(netlink);
	}

	int set_state(uint64_t id, uint32_t state) const
	{
		mrcnl_profile profile = {};

		profile.id = id;
		profile.state = state;
		profile.count = 32;
		return -mrcnl_set_profile(
			netlink, "mrc0", &profile,
			MRCNL_ATTR(MRC_A_PROFILE_STATE) | MRCNL_ATTR(MRC_A_PROFILE_COUNT), nullptr);
	}

	int choose(uint64_t ev, uint64_t cc)
	{
		a.mrc.profile = { ev, cc };
		return a.step(IBV_QPS_INIT, init_mask, MRC_QP_EV_PROFILE_ID | MRC_QP_CC_PROFILE_ID);
	}

	mrcnl *netlink = nullptr;
	mrcnl_route route = {};
};

TEST_F(Profiles, AQpsOwnTakeThePlaceOfTheRoutes)
{
	for (const auto &[ev, cc] :
	     { std::pair(own_id, own_id), { own_id, 0 }, { 0, own_id }, {} }) {
		mrcnl_qp seen;

		must(choose(ev, cc));
		connect(a, b);
		expect_transfer(a, b);
		must(-mrcnl_get_qp(netlink, "mrc0", a.qpn(), &seen));
		EXPECT_EQ(seen.profile, ev ? ev : routes_id);
		EXPECT_EQ(seen.cc, cc ? cc : routes_id);
		EXPECT_EQ(a.mrc_now().profile.ev_profile_id, ev);
		EXPECT_EQ(a.mrc_now().profile.cc_profile_id, cc);
		for (Side *side : { &a, &b }) {
			must(side->step(IBV_QPS_RESET, IBV_QP_STATE));
			side->verbs.rq_psn = side->verbs.sq_psn =
				(side->verbs.sq_psn + 4096) % 65536;
		}
	}
}

TEST_F(Profiles, OneMustBeOnlineAndThenStaysSo)
{
	EXPECT_EQ(choose(99, 0), EINVAL);
	EXPECT_EQ(choose(own_id, 99), EINVAL);
	must(choose(own_id, own_id));
	EXPECT_EQ(set_state(own_id, MRC_PROFILE_STATE_OFFLINE), EBUSY);
	EXPECT_EQ(mrcnl_del_cc(netlink, "mrc0", own_id), -EBUSY);

	must(a.step(IBV_QPS_RESET, IBV_QP_STATE));
	EXPECT_EQ(set_state(own_id, MRC_PROFILE_STATE_OFFLINE), 0);
	EXPECT_EQ(choose(own_id, 0), EINVAL);
	must(choose(0, own_id));
	a.advance(IBV_QPS_RTR);
	EXPECT_EQ(a.step(IBV_QPS_RTS, rts_mask, MRC_QP_CC_PROFILE_ID), EINVAL);
}

class WithVerbs : public TwoHosts, public testing::WithParamInterface<ibv_qp_type> {};
ON_BOTH_QP_TYPES(WithVerbs);

TEST_P(WithVerbs, WritesAndImmediatesGoBothWays)
{
	Buffer here(h0, 40 * mtu + 1), there(h1, 40 * mtu + 1);
	Endpoint plain(h1, GetParam());
	Side side(h0);

	side.aim(h1, plain.qp->qp_num);
	side.advance(IBV_QPS_RTS);
	for (const ibv_qp_state state : { IBV_QPS_INIT, IBV_QPS_RTR, IBV_QPS_RTS }) {
		Step step = plain.step_to(state, plain);

		step.attr.dest_qp_num = side.qpn();
		step.attr.ah_attr.grh.dgid = h0.gid;
		must(plain.apply(step));
	}

	plain.post_receives(1);
	must(side.post(
		{ { .id = 1, .from = { here.fill().whole() }, .to = there.at(), .imm = 7 } }));
	EXPECT_EQ(plain.wait_receive().imm_data, 7U);
	EXPECT_TRUE(there.holds_only(here.bytes()));
	expect_completion(side.wait(), 1);

	must(side.post_receive());
	plain.post({ .id = 2, .from = { there.fill().whole() }, .to = here.at(), .imm = 8 });
	EXPECT_EQ(side.wait().imm_data, 8U);
	EXPECT_TRUE(here.holds_only(there.bytes()));
	expect_completion(plain.wait_send(), 2);
}

} // namespace
