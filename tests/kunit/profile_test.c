// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* From profiles and routes to the EVs and SRv6 paths that packets bear, and their events. */

#include <linux/rtnetlink.h>

#include "fixture.h"
#include "steer/state.h"

#define FORMAT 1
#define PROFILE 2

#define WITH_RTNL(call) (rtnl_lock(), unlock_rtnl(call))

static int unlock_rtnl(int result)
{
	rtnl_unlock();
	return result;
}

static struct mrc_nic *nic_with_planes(struct kunit *test, u32 planes)
{
	struct mrc_nic *nic = test_nic(test);

	nic->port.configured = planes;
	return nic;
}

static void add_format(struct kunit *test, struct mrc_nic *nic, enum mrc_ev_format_mode mode,
		       struct mrc_ev_slots slots)
{
	struct mrc_format_attr format = { FORMAT, mode, slots, .online = true };

	KUNIT_ASSERT_EQ(test, WITH_RTNL(mrc_nic_set_format(nic, &format, NULL)), 0);
}

static struct mrc_ev_profile_attr profile_of(enum mrc_ev_mode mode, u32 count,
					     struct mrc_ev_fields fields)
{
	return (struct mrc_ev_profile_attr){
		.id = PROFILE,
		.format = FORMAT,
		.mode = mode,
		.count = count,
		.fields = fields,
		.online = true,
	};
}

struct expansion {
	const char *name;
	enum mrc_ev_format_mode mode;
	struct mrc_ev_slots slots;
	struct mrc_ev_fields fields;
	struct mrc_ev_value ev;
	u8 expanded[MRC_EV_BYTES];
	u8 bytes;
	u32 entropy;
};

/* The worked examples of the OCP API's expansion. */
static const struct expansion expansions[] = {
	{
		.name = "UDP",
		.mode = MRC_FORMAT_UDP,
		.slots = { 1, { 16 } },
		.fields = { 1, { { 16, 0xc000, 0x00ff } } },
		.ev = { { 0x2a }, .plane = 1 },
		.expanded = { 0xc0, 0x2a },
		.bytes = 2,
		.entropy = 49194,
	},
	{
		.name = "Structured EV",
		.mode = MRC_FORMAT_STEV,
		.slots = { 3, { 8, 12, 12 } },
		.fields = { 3, { { 8, 0x50, 0x07 }, { 12, 0x8f0, 0x30f }, { 5, 0, 0x1f } } },
		.ev = { { 0xb3, 0x6c }, .plane = 1 },
		.expanded = { 0x55, 0xaf, 0x60, 0x1b },
		.bytes = 4,
		.entropy = 0x55af601b,
	},
	{
		.name = "SRv6",
		.mode = MRC_FORMAT_SRV6,
		.slots = { 4, { 32, 16, 16, 16 } },
		.fields = { 3,
			    { { 32, 0xfcbbbb00 },
			      { 16, 0x0100, 0x003f },
			      { 16, 0xe000, 0x03ff } } },
		.ev = { { 0x16, 0x9c }, .plane = 2 },
		.expanded = { 0xfc, 0xbb, 0xbb, 0x00, 0x01, 0x05, 0xe2, 0x9c },
		.bytes = 16,
		.entropy = 0xc400,
	},
};

KUNIT_ARRAY_PARAM_DESC(expansion, expansions, name);

static void expands(struct kunit *test)
{
	const struct expansion *example = test->param_value;
	struct mrc_ev_profile_attr attr = profile_of(MRC_EV_MODE_EXPLICIT, 1, example->fields);
	struct mrc_nic *nic = nic_with_planes(test, 0);
	struct mrc_ev_value stray = example->ev;
	struct mrc_ev_info info;

	add_format(test, nic, example->mode, example->slots);
	KUNIT_ASSERT_EQ(test, WITH_RTNL(mrc_nic_set_ev_profile(nic, &attr, &example->ev, NULL)), 0);

	/* A bit that no field takes is refused, and the profile stays as it was. */
	stray.bytes[2] = 0x80;
	KUNIT_EXPECT_EQ(test, WITH_RTNL(mrc_nic_set_ev_profile(nic, &attr, &stray, NULL)), -EINVAL);

	KUNIT_ASSERT_EQ(test, mrc_nic_list_evs(nic, PROFILE, &info, 1), 1);
	KUNIT_EXPECT_MEMEQ(test, info.expanded, example->expanded, MRC_EV_BYTES);
	KUNIT_EXPECT_EQ(test, info.expanded_bytes, example->bytes);
	KUNIT_EXPECT_EQ(test, info.entropy, example->entropy);
}

/* Two fields: an uplink from 3 to 12, and four bits that take any value. */
static struct mrc_ev_info *generate(struct kunit *test, struct mrc_nic *nic, u32 count, int size)
{
	struct mrc_ev_fields fields = { 2, { { 8, 0xc0, 0x0f, 3, 12 }, { 8, 0, 0x0f } } };
	struct mrc_ev_profile_attr attr = profile_of(MRC_EV_MODE_GENERATED, count, fields);
	struct mrc_ev_info *evs = kunit_kcalloc(test, size + 1, sizeof(*evs), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, evs);
	add_format(test, nic, MRC_FORMAT_STEV, (struct mrc_ev_slots){ 2, { 8, 8 } });
	KUNIT_ASSERT_EQ(test, WITH_RTNL(mrc_nic_set_ev_profile(nic, &attr, NULL, NULL)), 0);
	KUNIT_ASSERT_EQ(test, mrc_nic_list_evs(nic, PROFILE, evs, size + 1), size);
	return evs;
}

static void few_evs_cover_the_first_field_on_each_plane(struct kunit *test)
{
	struct mrc_ev_info *evs = generate(test, nic_with_planes(test, BIT(1) | BIT(5)), 20, 20);
	unsigned int i;

	for (i = 0; i < 20; i++) {
		KUNIT_EXPECT_EQ(test, evs[i].value.plane, i < 10 ? 1 : 5);
		KUNIT_EXPECT_EQ(test, evs[i].entropy & ~0x0f, 0xc300 + i % 10 * 0x100);
	}
}

static void no_ev_is_generated_twice(struct kunit *test)
{
	struct mrc_ev_info *evs = generate(test, nic_with_planes(test, BIT(1)), 4096, 160);
	unsigned int i;

	for (i = 0; i < 160; i++)
		KUNIT_EXPECT_EQ(test, evs[i].entropy, 0xc300 + i / 16 * 0x100 + i % 16);
}

static void a_denial_outlasts_a_new_plane(struct kunit *test)
{
	struct mrc_nic *nic = nic_with_planes(test, BIT(2));
	struct mrc_ev_info *evs = generate(test, nic, 4096, 160);
	struct mrc_ev_value denied[] = { evs[7].value, evs[8].value };
	unsigned int i;

	/* One unknown EV spoils the whole batch. */
	denied[0].denied = true;
	denied[1].plane = 3;
	KUNIT_EXPECT_EQ(test, WITH_RTNL(mrc_nic_deny_evs(nic, PROFILE, denied, 2, NULL)), -ENOENT);
	KUNIT_ASSERT_EQ(test, mrc_nic_list_evs(nic, PROFILE, evs, 8), 8);
	KUNIT_EXPECT_FALSE(test, evs[7].value.denied);

	KUNIT_ASSERT_EQ(test, WITH_RTNL(mrc_nic_deny_evs(nic, PROFILE, denied, 1, NULL)), 0);
	nic->port.configured |= BIT(1);
	evs = generate(test, nic, 4096, 320);
	for (i = 0; i < 320; i++)
		KUNIT_EXPECT_EQ(test, evs[i].value.denied, i == 160 + 7);
}

static int take_offline(struct mrc_nic *nic)
{
	struct mrc_ev_profile_attr attr =
		list_first_entry(&nic->steer->ev_profiles, struct mrc_ev_profile, base.link)->attr;

	attr.online = false;
	return mrc_nic_set_ev_profile(nic, &attr, NULL, NULL);
}

/* With fewer EVs other ones are drawn, and only those that were there before stay denied. */
static void denials_follow_their_evs(struct kunit *test)
{
	struct mrc_nic *nic = nic_with_planes(test, BIT(1) | BIT(2));
	struct mrc_ev_info *evs = generate(test, nic, 4096, 320);
	unsigned int i;

	for (i = 0; i < 320; i += 3) {
		evs[i].value.denied = true;
		KUNIT_ASSERT_EQ(
			test, WITH_RTNL(mrc_nic_deny_evs(nic, PROFILE, &evs[i].value, 1, NULL)), 0);
	}
	KUNIT_ASSERT_EQ(test, WITH_RTNL(take_offline(nic)), 0);
	evs = generate(test, nic, 100, 100);
	for (i = 0; i < 100; i++) {
		unsigned int place = (evs[i].value.plane - 1) * 160 + evs[i].value.bytes[0] - 0x30;

		KUNIT_EXPECT_EQ(test, evs[i].value.denied, place % 3 == 0);
	}
}

static struct mrc_route_attr route_for(const char *prefix, u8 length, u64 ev_profile)
{
	return (struct mrc_route_attr){ test_address(prefix), length, ev_profile };
}

/* uSIDs of 2 bits of role, 4 of plane and 10 of index; the peer is host 2 of leaf 5. */
static void a_template_takes_plane_uplink_and_downlink(struct kunit *test)
{
	struct in6_addr base = test_address("fcbb:bb00:4003:8000:4000:c000::");
	struct in6_addr want = test_address("fcbb:bb00:4403:8407:4405:c402::");
	struct in6_addr peer = test_address("fd00::5:3");
	struct mrc_route_attr route = route_for("fd00::", 64, PROFILE);
	struct mrc_nic *nic = nic_with_planes(test, BIT(1));
	struct mrc_template *tmpl = &route.tmpl;
	u8 path[MRC_EV_BYTES], offset;

	generate(test, nic, 10, 10);
	route.has_template = true;
	memcpy(tmpl->bytes, &base, sizeof(base));
	for (offset = 34; offset <= 82; offset += 16)
		tmpl->patches[tmpl->patch_count++] =
			(struct mrc_patch){ MRC_PATCH_PLANE, 0, 4, offset };
	tmpl->patches[tmpl->patch_count++] = (struct mrc_patch){ MRC_PATCH_EV, 8, 4, 60 };
	tmpl->patches[tmpl->patch_count++] = (struct mrc_patch){ MRC_PATCH_PEER, 16, 10, 70 };
	tmpl->patches[tmpl->patch_count++] = (struct mrc_patch){ MRC_PATCH_PEER, 0, 10, 86, -1 };
	KUNIT_ASSERT_EQ(test, WITH_RTNL(mrc_nic_set_route(nic, &route, NULL)), 0);

	KUNIT_ASSERT_EQ(test, mrc_nic_srv6_path(nic, &peer, 1, 0xc70f, path), sizeof(want));
	KUNIT_EXPECT_MEMEQ(test, path, &want, sizeof(want));
	KUNIT_EXPECT_EQ(test, nic->overhead, 40);

	tmpl->patches[0].offset = 125;
	KUNIT_EXPECT_EQ(test, WITH_RTNL(mrc_nic_set_route(nic, &route, NULL)), -EINVAL);
	tmpl->has_srh = true;
	KUNIT_EXPECT_EQ(test, WITH_RTNL(mrc_nic_set_route(nic, &route, NULL)), 0);
	KUNIT_EXPECT_EQ(test, nic->overhead, 64);
}

static int matched_length(struct mrc_nic *nic, const char *peer)
{
	struct in6_addr addr = test_address(peer);
	struct mrc_route_attr route;

	return mrc_nic_route_for(nic, &addr, &route) ? route.prefix_length : -1;
}

static void the_longest_prefix_of_the_family_wins(struct kunit *test)
{
	struct mrc_route_attr routes[] = {
		route_for("fd00:1::", 32, 0),
		route_for("::", 0, 0),
		route_for("fd00:1:2::", 48, 0),
		route_for("::ffff:10.1.0.0", 112, 0),
	};
	struct mrc_nic *nic = nic_with_planes(test, 0);
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(routes); i++)
		KUNIT_ASSERT_EQ(test, WITH_RTNL(mrc_nic_set_route(nic, &routes[i], NULL)), 0);
	KUNIT_EXPECT_EQ(test, matched_length(nic, "fd00:1:2::9"), 48);
	KUNIT_EXPECT_EQ(test, matched_length(nic, "fd00:1:3::9"), 32);
	KUNIT_EXPECT_EQ(test, matched_length(nic, "2001:db8::1"), 0);
	KUNIT_EXPECT_EQ(test, matched_length(nic, "::ffff:10.1.2.3"), 112);
	KUNIT_EXPECT_EQ(test, matched_length(nic, "::ffff:10.2.2.3"), -1);
}

/* The limit goes by the clock, so one more second may begin during a burst. */
static void events_beyond_the_limit_are_counted(struct kunit *test)
{
	unsigned long seconds = jiffies / HZ;
	struct mrc_nic *nic = test_nic(test);
	u32 offered, passed = 0, dropped = 0;
	struct mrc_ev_event event = {};

	for (offered = 0; offered < 5 * MRC_EV_EVENTS_PER_SECOND; offered++) {
		if (mrc_event_queue_admit(&nic->ev_events, &event)) {
			passed++;
			dropped += event.dropped;
		} else {
			KUNIT_ASSERT_GE(test, offered, MRC_EV_EVENTS_PER_SECOND);
		}
	}
	seconds = jiffies / HZ - seconds + 1;
	KUNIT_EXPECT_LE(test, passed, seconds * MRC_EV_EVENTS_PER_SECOND);

	/* The first event of the next second tells of the rest, and no other does. */
	nic->ev_events.quota.second--;
	KUNIT_ASSERT_TRUE(test, mrc_event_queue_admit(&nic->ev_events, &event));
	KUNIT_EXPECT_EQ(test, passed + dropped + event.dropped, offered);
	KUNIT_ASSERT_TRUE(test, mrc_event_queue_admit(&nic->ev_events, &event));
	KUNIT_EXPECT_EQ(test, event.dropped, 0);
}

static struct kunit_case cases[] = {
	KUNIT_CASE_PARAM(expands, expansion_gen_params),
	KUNIT_CASE(few_evs_cover_the_first_field_on_each_plane),
	KUNIT_CASE(no_ev_is_generated_twice),
	KUNIT_CASE(a_denial_outlasts_a_new_plane),
	KUNIT_CASE(denials_follow_their_evs),
	KUNIT_CASE(a_template_takes_plane_uplink_and_downlink),
	KUNIT_CASE(the_longest_prefix_of_the_family_wins),
	KUNIT_CASE(events_beyond_the_limit_are_counted),
	{},
};

static struct kunit_suite suite = {
	.name = "mrc_profile",
	.test_cases = cases,
};

kunit_test_suite(suite);
