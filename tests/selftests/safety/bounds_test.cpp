// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each limit that the manual gives can be reached, and one more is refused.
#include "rigged.h"

namespace {

using Bounds = Rigged;
// These take too long on the debug kernel, and only repeat what other tests do there.
using Counts = Rigged;

// A process makes objects until it is refused. Its end must free them all for the next.
void expect_room_for(const Rig &rig, size_t wanted,
		     const std::function<std::function<bool()>(const Host &)> &maker)
{
	for (const size_t count : { wanted, size_t{ 1 } }) {
		Child process([&] {
			const Host *host = new Host(rig.open());
			const auto make = maker(*host);
			size_t made = 0;

			while (made < count && make())
				made++;
			EXPECT_EQ(made, count);
			if (count == wanted) {
				EXPECT_FALSE(make());
				EXPECT_EQ(errno, ENOMEM);
			}
		});

		EXPECT_EQ(process.join(), 0);
	}
}

ibv_device_attr limits_of(const Host &host)
{
	ibv_device_attr limits;

	must(ibv_query_device(host.context.get(), &limits));
	return limits;
}

TEST_F(Counts, OfPds)
{
	ASSERT_EQ(limits_of(host).max_pd, 65536);
	// Each Host has one.
	expect_room_for(rig, 65536 - 2, [](const Host &own) {
		return [&] { return ibv_alloc_pd(own.context.get()); };
	});
}

TEST_F(Counts, OfMrs)
{
	static char byte;

	ASSERT_EQ(limits_of(host).max_mr, 65536);
	expect_room_for(rig, 65536, [](const Host &own) {
		return [&] { return ibv_reg_mr(own.pd.get(), &byte, 1, 0); };
	});
}

TEST_F(Counts, OfCqs)
{
	ASSERT_EQ(limits_of(host).max_cq, 32768);
	expect_room_for(rig, 32768, [](const Host &own) {
		return [&] { return ibv_create_cq(own.context.get(), 1, nullptr, nullptr, 0); };
	});
}

TEST_F(Counts, OfQps)
{
	ASSERT_EQ(limits_of(host).max_qp, 16384);
	expect_room_for(rig, 16384, [](const Host &own) {
		ibv_qp_init_attr init = {};

		init.send_cq = init.recv_cq =
			ibv_create_cq(own.context.get(), 1, nullptr, nullptr, 0);
		init.qp_type = IBV_QPT_RC;
		return [&own, init]() mutable { return ibv_create_qp(own.pd.get(), &init); };
	});
}

TEST_F(Counts, OfSrqs)
{
	ASSERT_EQ(limits_of(host).max_srq, 16384);
	expect_room_for(rig, 16384, [](const Host &own) {
		return [&] {
			ibv_srq_init_attr init = { nullptr, { 1, 1, 0 } };

			return ibv_create_srq(own.pd.get(), &init);
		};
	});
}

// @make gets the numbers from 1.
void expect_limit(uint32_t limit, int error, const std::function<int(uint32_t)> &make)
{
	for (uint32_t number = 1; number <= limit; number++)
		ASSERT_EQ(make(number), 0) << number;
	EXPECT_EQ(make(limit + 1), -error);
}

TEST_F(Counts, OfRoutes)
{
	expect_limit(4096, ENOSPC, [&](uint32_t number) {
		mrcnl_route route = {};

		route.prefix = ipv6_link.peer;
		route.prefix_length = 128;
		set_field(route.prefix.s6_addr, 12, 4, number);
		return mrcnl_set_route(netlink.get(), Rig::device, &route, 0);
	});
	EXPECT_EQ(listed<mrcnl_route>(mrcnl_list_routes, netlink.get(), Rig::device).size(), 4096U);
}

TEST_F(Bounds, OfProfilesOfEachKind)
{
	expect_limit(256, ENOSPC, [&](uint32_t id) {
		const mrcnl_format format = { "", id, 0, MRC_FORMAT_MODE_UDP, { 1, { 16 } }, 0 };

		return mrcnl_set_format(netlink.get(), Rig::device, &format, MRCNL_ALL);
	});
	expect_limit(256, ENOSPC, [&](uint32_t id) {
		mrcnl_profile profile = {};

		profile.id = id;
		profile.count = 1;
		return mrcnl_set_profile(netlink.get(), Rig::device, &profile, MRCNL_ALL, nullptr,
					 0);
	});
	expect_limit(256, ENOSPC, [&](uint32_t id) {
		mrcnl_cc cc = {};

		cc.id = id;
		return mrcnl_set_cc(netlink.get(), Rig::device, &cc, 0);
	});
}

TEST_F(Bounds, OfEvsInAProfileAndOnAPlane)
{
	const mrcnl_format format = { "", 1, 1, MRC_FORMAT_MODE_UDP, { 1, { 16 } }, 0 };
	const auto set = [&](uint32_t count, uint32_t planes) {
		std::vector<mrcnl_ev> evs(count);
		mrcnl_profile profile = {};

		profile.id = profile.count = count;
		profile.format = format.id;
		profile.state = MRC_PROFILE_STATE_ONLINE;
		profile.mode = MRC_PROFILE_MODE_EXPLICIT;
		for (uint32_t i = 0; i < count; i++) {
			evs[i].plane = 1 + i % planes;
			set_field(evs[i].value, 0, 2, i);
		}
		return mrcnl_set_profile(netlink.get(), Rig::device, &profile, MRCNL_ALL,
					 evs.data(), count);
	};

	must(-mrcnl_set_format(netlink.get(), Rig::device, &format, MRCNL_ALL));
	EXPECT_EQ(set(1024, 1), 0);
	EXPECT_EQ(set(1025, 1), -E2BIG);
	EXPECT_EQ(set(4096, 16), 0);
	EXPECT_EQ(set(4097, 16), -E2BIG);
}

TEST_F(Bounds, OfPlanes)
{
	shell("for n in $(seq 16); do echo link add name more$n group 77 type dummy; done |"
	      "ip -batch -");
	// The device's own netdev is the first.
	expect_limit(15, ERANGE, [&](uint32_t more) {
		return mrcnl_add_plane(netlink.get(), Rig::device, 1 + more,
				       ("more" + std::to_string(more)).c_str(), false);
	});
	expect_device_works();
	shell("ip link delete group 77");
	for (uint32_t number = 2; number <= 16; number++)
		must(-mrcnl_del_plane(netlink.get(), Rig::device, number));
	EXPECT_EQ(listed<mrcnl_plane>(mrcnl_list_planes, netlink.get(), Rig::device).size(), 1U);
}

TEST_F(Bounds, OfWhatAPeerCanMakeAnRcQpHold)
{
	constexpr size_t budget = 16 << 20, window = 32 * 128, payload = 4096;
	const mrcdv_qp_attr widest = { MRCDV_QP_MPR_DEST, 0, 0, 0, 0, window / 128, 0, 0, 0 };
	const Growth held(host, "rx_held"), refused(host, "drop_hold_budget");
	Buffer source(host, payload), target(host, budget);
	Endpoint end(host, IBV_QPT_RC);
	size_t early = 0;
	const auto send_number = [&](size_t n) {
		send(write_to(end, first_psn + n, target.at(n * payload), source.bytes()));
		rig.drain();
	};

	source.fill();
	connect_to_peer(end, ipv6_link, { .mtu = IBV_MTU_4096, .mrc = widest });
	while (early + 64 < window && !refused())
		for (int i = 0; i < 64; i++)
			send_number(++early);
	wait_until([&] { return held() + refused() == early; });
	EXPECT_GT(refused(), 0U);
	// A buffer is up to four times its payload.
	EXPECT_GE(held() * 4 * payload, budget / 2);
	EXPECT_TRUE(target.is_blank());

	// The packet that all wait for is still taken, and frees the budget.
	send_number(0);
	wait_until([&] { return same(target.bytes(held() * payload, payload), source.bytes()); });
	const uint64_t placed = held();
	send_number(placed + 2);
	held.wait(placed + 1);
}

// Each arrives in a page of its own. With pages of 16 KiB, 1,024 of those would fill the budget.
TEST_F(Bounds, OfHeldPacketsDoNotShrinkWithLargerPages)
{
	constexpr size_t early = 1200, payload = 4096;
	const mrcdv_qp_attr wide = { MRCDV_QP_MPR_DEST, 0, 0, 0, 0, 16, 0, 0, 0 };
	const Growth held(host, "rx_held"), refused(host, "drop_hold_budget");
	Buffer source(host, (early + 1) * payload), target(host, (early + 1) * payload);
	Endpoint end(host, IBV_QPT_RC);
	const auto send_number = [&](size_t n) {
		const Bytes write = write_to(end, first_psn + n, target.at(n * payload),
					     source.bytes(n * payload, payload));

		rig.send(datagram({ ipv6_link.peer, ipv6_link.own }, write), true);
		rig.drain();
	};

	source.fill();
	connect_to_peer(end, ipv6_link, { .mtu = IBV_MTU_4096, .mrc = wide });
	for (size_t n = 1; n <= early; n++)
		send_number(n);
	wait_until([&] { return held() + refused() == early; });
	ASSERT_EQ(refused(), 0U);
	send_number(0);
	wait_until([&] { return target.holds_only(source.bytes()); });
}

} // namespace
