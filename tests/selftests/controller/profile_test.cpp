// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The three kinds of profile, and the operations on EVs.
#include <limits>

#include "controller.h"

namespace {

constexpr mrc_ctl_ev_state good = MRC_CTL_EV_GOOD;
constexpr mrc_ctl_ev_state denied = MRC_CTL_EV_DENIED;
constexpr uint32_t all_copies = MRC_CTL_EV_OP_F_ALL_COPIES;
constexpr mrc_ctl_ev_op replace = MRC_CTL_EV_OP_REPLACE_EV;
constexpr mrc_ctl_ev_op set_state = MRC_CTL_EV_OP_MODIFY_EV_STATE;

// A value that the enum does not have.
template <typename Enum>
void spoil(Enum &place, int value = 99)
{
	memcpy(&place, &value, sizeof(place));
}

class Profiles : public Controller {
protected:
	template <typename Attr>
	int state(uint64_t which = id)
	{
		Attr attr = {};

		spoil(attr.cur_profile_state);
		must(query(attr, state_bit, which));
		EXPECT_EQ(attr.cur_profile_state, attr.profile_state);
		return attr.profile_state;
	}

	// @needed is what takes @attr, which can go online, out of INIT.
	template <typename Attr>
	void walk_the_states(Attr attr, int needed)
	{
		EXPECT_EQ(state<Attr>(), init);
		EXPECT_EQ(step(attr, init), 0);
		EXPECT_EQ(query(attr, 0x4), EINVAL);
		EXPECT_EQ(modify(attr, needed), EINVAL);
		EXPECT_EQ(step(attr, offline), EINVAL);
		EXPECT_EQ(step(attr, online, needed), EINVAL);
		EXPECT_EQ(step(attr, offline, needed | 0x10000), EINVAL);
		EXPECT_EQ(state<Attr>(), init);

		attr.vendor_cfg[127] = 1;
		EXPECT_EQ(step(attr, offline, needed | INT_MIN), 0);
		EXPECT_EQ(query(attr, INT_MIN), 0);
		EXPECT_EQ(attr.vendor_cfg[127], 0);
		EXPECT_EQ(state<Attr>(), offline);

		attr.cur_profile_state = online;
		EXPECT_EQ(step(attr, online, cur_state_bit), EINVAL);
		attr.cur_profile_state = offline;
		EXPECT_EQ(step(attr, online, cur_state_bit), 0);
		EXPECT_EQ(state<Attr>(), online);
		spoil(attr.profile_state, 3);
		EXPECT_EQ(modify(attr, state_bit), EINVAL);

		EXPECT_EQ(step(attr, init), EINVAL);
		EXPECT_EQ(step(attr, offline), 0);
		EXPECT_EQ(modify(attr, state_bit, 0), EINVAL);
		EXPECT_EQ(state<Attr>(0), online);
		EXPECT_EQ(step(attr, init), 0);
		EXPECT_EQ(state<Attr>(), init);
	}

	// A letter for the state of each EV.
	std::string states()
	{
		std::string letters;

		for (const mrc_ctl_ev_op_entry &entry : evs())
			letters += entry.state == good ? 'g' : entry.state == denied ? 'd' : '?';
		return letters;
	}

	int configure(const mrc_ctl_cc_nscc_cfg &config)
	{
		cc.cc_config = &config;
		return modify(cc, MRC_CTL_CC_PROFILE_CONFIG);
	}
};

TEST_F(Profiles, OfEachKindMoveOneStepAtATime)
{
	mrc_ctl_ev_fmt_field port = { 16 };

	format.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP;
	format.ev_fmt_op = { MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, &port, 1 };
	walk_the_states(format, MRC_CTL_EV_FMT_PROFILE_MODE | MRC_CTL_EV_FMT_PROFILE_OP);
	profile.ev_mode = MRC_CTL_EV_MODE_AUTO;
	profile.ev_count = 4;
	walk_the_states(profile, MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_COUNT);
	walk_the_states(cc, MRC_CTL_CC_PROFILE_ALGORITHM);

	EXPECT_EQ(mrc_ctl_modify_ev_profile(context, id, nullptr, 0), 0);
	EXPECT_EQ(error_of(mrc_ctl_modify_ev_profile(context, id, nullptr, state_bit)), EINVAL);
}

TEST_F(Profiles, InUseStayOnline)
{
	make_list({ ev(1, 50001) });
	must(step(cc, offline, MRC_CTL_CC_PROFILE_ALGORITHM));
	must(step(cc, online));
	route(id, id);
	{
		Connection connection;

		unroute();
		connection.transfer();
		EXPECT_EQ(step(profile, offline), EBUSY);
		EXPECT_EQ(step(cc, offline), EBUSY);
	}
	EXPECT_EQ(step(format, offline), EBUSY);
	EXPECT_EQ(step(cc, offline), 0);
	EXPECT_EQ(step(profile, offline), 0);
	EXPECT_EQ(step(format, offline), 0);
	EXPECT_EQ(step(profile, online), EINVAL);
}

TEST_F(Profiles, FormatsKeepTheirFields)
{
	constexpr int mode = MRC_CTL_EV_FMT_PROFILE_MODE, op = MRC_CTL_EV_FMT_PROFILE_OP;
	mrc_ctl_ev_fmt_field fields[17] = { { 8 }, { 12 }, { 12 }, { 1 } }, found[3] = {};

	EXPECT_EQ(step(format, offline, mode), EINVAL);
	format.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_STEV;
	ASSERT_EQ(step(format, offline, mode), 0);
	EXPECT_EQ(step(format, online), EINVAL);
	for (const auto &[count, error] :
	     { std::pair(-1, EINVAL), { 4, E2BIG }, { 5, EINVAL }, { 17, E2BIG }, { 3, 0 } }) {
		format.ev_fmt_op = { MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, fields, count };
		EXPECT_EQ(modify(format, op), error) << count;
	}
	EXPECT_EQ(query(format, op), EINVAL);
	ASSERT_EQ(step(format, online), 0);
	format.ev_fmt_op.fmt_field_count = 2;
	EXPECT_EQ(modify(format, op), EINVAL);
	format.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_SRV6;
	EXPECT_EQ(modify(format, mode), EINVAL);

	format.ev_fmt_op = { MRC_CTL_EV_FMT_OP_QUERY_FIELDS, nullptr, 0 };
	EXPECT_EQ(modify(format, op), E2BIG);
	ASSERT_EQ(format.ev_fmt_op.fmt_field_count, 3);
	EXPECT_EQ(query(format, op), EINVAL);
	format.ev_fmt_op.fmt_fields = found;
	EXPECT_EQ(query(format, mode | op), 0);
	EXPECT_EQ(format.ev_fmt_mode, MRC_CTL_EV_FMT_MODE_STEV);
	EXPECT_EQ(memcmp(found, fields, sizeof(found)), 0);
}

TEST_F(Profiles, EvProfilesKeepTheirSettings)
{
	constexpr int min_active = MRC_CTL_EV_PROFILE_MIN_ACTIVE, count = MRC_CTL_EV_PROFILE_COUNT;
	constexpr int events = MRC_CTL_EV_PROFILE_EVENT_MASK;
	constexpr int settings =
		MRC_CTL_EV_PROFILE_MODE | MRC_CTL_EV_PROFILE_FMT_ID | count | min_active | events;
	const mrc_ctl_ev_field field = { 16, 0xc000, 3, 7, 0x00f0 };
	mrc_ctl_ev_field found[2] = {};

	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_GEN, 64, { field }), EINVAL);
	make_format(MRC_CTL_EV_FMT_MODE_UDP, { { 16 } });
	EXPECT_EQ(make_profile(mrc_ctl_ev_mode(3), 64), EINVAL);
	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_GEN, 64), EINVAL);
	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_GEN, 0, { field }), EINVAL);
	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_GEN, 4097, { field }), E2BIG);
	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_GEN, 64, { field, field }), EINVAL);
	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_GEN, 64, { { 33, 0, 0, 0, 1 } }), EINVAL);
	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_GEN, 64, std::vector(17, field)), E2BIG);
	ASSERT_EQ(make_profile(MRC_CTL_EV_MODE_GEN, 64, { field }), 0);

	profile.ev_min_active = profile.ev_event_mask = 65;
	EXPECT_EQ(modify(profile, min_active), EINVAL);
	EXPECT_EQ(query(profile, events), 0);
	EXPECT_EQ(profile.ev_event_mask, 0);
	profile.ev_min_active = 2;
	ASSERT_EQ(step(profile, online, min_active), 0);
	profile.ev_event_mask = MRC_CTL_EV_DENIED;
	EXPECT_EQ(modify(profile, events), EINVAL);
	profile.ev_event_mask = MRC_CTL_EV_ASSUMED_BAD;
	EXPECT_EQ(modify(profile, events), 0);

	// The field allows five EVs on each port.
	profile = {};
	profile.ev_fields_op = { MRC_CTL_EV_FIELDS_OP_QUERY_FIELDS, found, 0 };
	EXPECT_EQ(query(profile, MRC_CTL_EV_PROFILE_EV_FIELDS_OP), E2BIG);
	EXPECT_EQ(profile.ev_fields_op.field_count++, 1);
	ASSERT_EQ(query(profile, settings | MRC_CTL_EV_PROFILE_EV_FIELDS_OP), 0);
	EXPECT_EQ(profile.ev_fields_op.field_count, 1);
	EXPECT_EQ(memcmp(found, &field, sizeof(field)), 0);
	EXPECT_EQ(profile.ev_mode, MRC_CTL_EV_MODE_GEN);
	EXPECT_EQ(profile.ev_fmt_profile_id, id);
	EXPECT_EQ(profile.ev_count, 10U);
	EXPECT_EQ(profile.ev_min_active, 2U);
	EXPECT_EQ(profile.ev_event_mask, MRC_CTL_EV_ASSUMED_BAD);
	const Entries generated = evs();
	for (size_t i = 0; i < generated.size(); i++)
		EXPECT_EQ(generated[i].ev, ev(1 + i / 5, (3 + i % 5) << 12));

	EXPECT_EQ(modify(profile, settings), 0);
	profile.ev_count = profile.ev_min_active = 4;
	EXPECT_EQ(modify(profile, count), EINVAL);
	EXPECT_EQ(modify(profile, min_active), EINVAL);
	EXPECT_EQ(query(profile, MRC_CTL_EV_PROFILE_EV_OP | MRC_CTL_EV_PROFILE_EV_FIELDS_OP),
		  EINVAL);
	EXPECT_EQ(edit(set_state, {}, MRC_CTL_EV_PROFILE_EV_FIELDS_OP), EINVAL);
	EXPECT_EQ(edit(replace, { { generated[0].ev, generated[1].ev, good, 0 } }), EINVAL);
	EXPECT_EQ(edit(set_state, { { generated[6].ev, {}, denied, 0 } }), 0);
	EXPECT_EQ(states(), "ggggggdggg");

	EXPECT_EQ(make_profile(MRC_CTL_EV_MODE_AUTO, 6), 0);
	EXPECT_EQ(states(), "gggggg");
}

TEST_F(Profiles, ExplicitEvsAreFilledByReplacing)
{
	const mrc_ctl_ev none = MRC_CTL_EV_UNPOPULATED, zero = ev(1, 0);
	mrc_ctl_ev_op_entry entry = {};

	make_format(MRC_CTL_EV_FMT_MODE_UDP, { { 16 } });
	ASSERT_EQ(make_profile(MRC_CTL_EV_MODE_EXP, 3), 0);
	EXPECT_EQ(state_of(none), MRC_CTL_EV_UNKNOWN);
	EXPECT_EQ(edit(replace, { { none, zero, {}, 0 } }), 0);
	EXPECT_EQ(states(), "g??");
	EXPECT_EQ(step(profile, online), EINVAL);

	EXPECT_EQ(edit(replace, { { none, ev(3, 1), good, 0 } }), EINVAL);
	EXPECT_EQ(edit(replace, { { none, ev(0, 1), good, 0 } }), EINVAL);
	EXPECT_EQ(edit(replace, { { none, { { 0, 0, 1 }, 1 }, good, 0 } }), EINVAL);
	EXPECT_EQ(edit(replace, { { none, zero, good, 2 } }), EINVAL);
	EXPECT_EQ(edit(replace, { { ev(200, 0), zero, good, 0 } }), ENOENT);
	EXPECT_EQ(edit(replace, Entries(MRCNL_MAX_EVS + 1)), E2BIG);

	// One call fills it and puts it online.
	profile.profile_state = online;
	EXPECT_EQ(edit(replace, { { none, ev(2, 7), denied, all_copies } }, state_bit), 0);
	EXPECT_EQ(state<mrc_ctl_ev_profile_attr>(), online);
	EXPECT_EQ(states(), "gdd");
	EXPECT_EQ(edit(replace, { { zero, none, good, 0 } }), EINVAL);
	EXPECT_EQ(edit(replace, { { ev(2, 7), ev(1, 8), good, 0 } }), 0);
	EXPECT_EQ(states(), "ggd");

	profile.ev_op = { MRC_CTL_EV_OP_QUERY_EV_ARRAY, &entry, 1 };
	EXPECT_EQ(query(profile, MRC_CTL_EV_PROFILE_EV_OP), E2BIG);
	EXPECT_EQ(profile.ev_op.entry_count, 3);
	profile.ev_op = { MRC_CTL_EV_OP_QUERY_EV_STATE, &entry, 1 };
	EXPECT_EQ(query(profile, MRC_CTL_EV_PROFILE_EV_OP), ENOENT);
	entry.ev = ev(2, 7);
	EXPECT_EQ(modify(profile, MRC_CTL_EV_PROFILE_EV_OP), 0);
	EXPECT_EQ(entry.state, denied);
	profile.ev_op.op = set_state;
	EXPECT_EQ(query(profile, MRC_CTL_EV_PROFILE_EV_OP), EINVAL);
	spoil(profile.ev_op.op);
	EXPECT_EQ(modify(profile, MRC_CTL_EV_PROFILE_EV_OP), EINVAL);
}

// The calls of the OCP's explicit-EV example: the most EVs that a profile may have, all on port 1.
TEST_F(Profiles, TheMostEvsOnOfferFitOnOnePort)
{
	mrc_ctl_device_attr device;
	std::vector<mrc_ctl_ev> list;

	ASSERT_EQ(mrc_ctl_query_device(h0.context.get(), &device), 0);
	for (uint32_t value = 0; value < device.ev.ev_max_count_profile; value++)
		list.push_back(ev(1, value));
	make_list(list);
	EXPECT_EQ(state<mrc_ctl_ev_profile_attr>(), online);
	EXPECT_EQ(evs().size(), list.size());
}

TEST_F(Profiles, CopiesChangeOneAtATimeOrAllAtOnce)
{
	const mrc_ctl_ev copy = ev(1, 5);

	make_list({ copy, copy, ev(2, 5), copy });
	EXPECT_EQ(edit(set_state, { { copy, {}, denied, 0 }, { copy, {}, denied, 0 } }), 0);
	EXPECT_EQ(states(), "ddgg");
	EXPECT_EQ(edit(set_state, { { copy, {}, denied, all_copies }, { copy, {}, good, 0 } }), 0);
	EXPECT_EQ(states(), "gdgd");
	EXPECT_EQ(edit(set_state, { { copy, {}, MRC_CTL_EV_ASSUMED_BAD, 0 } }), EINVAL);
	EXPECT_EQ(edit(set_state, { { copy, {}, {}, 0 } }), EINVAL);
}

TEST_F(Profiles, ABatchStopsAtItsFirstBadEntry)
{
	Entries entries;

	make_list({ ev(1, 0), ev(1, 1), ev(1, 2), ev(1, 3), ev(1, 4), ev(1, 5), ev(1, 6) });
	for (uint16_t i = 0; i < 7; i++)
		entries.push_back({ ev(1, i), {}, denied, all_copies });

	// First one that the library refuses, and then one that the kernel does.
	entries[2].flags = 2;
	EXPECT_EQ(edit(set_state, entries), EINVAL);
	EXPECT_EQ(states(), "ddggggg");
	entries[2].flags = all_copies;
	entries[5].ev.port = 2;
	EXPECT_EQ(edit(set_state, entries), ENOENT);
	EXPECT_EQ(states(), "dddddgg");
}

// Both values of each entry fill all 32 bytes, which is more than one request may hold.
TEST_F(Profiles, TheLongestBatchIsApplied)
{
	const size_t count = by_kernel(2048, 64);
	Entries fill, shift;

	make_format(MRC_CTL_EV_FMT_MODE_SRV6, { { 128 }, { 128 } });
	ASSERT_EQ(make_profile(MRC_CTL_EV_MODE_EXP, count), 0);
	for (size_t i = 0; i < count; i++) {
		mrc_ctl_ev path = ev(1 + i % 2, i), next = path;

		path.val[31] = 1;
		next.val[31] = 2;
		fill.push_back({ MRC_CTL_EV_UNPOPULATED, path, good, 0 });
		shift.push_back({ path, next, good, 0 });
		shift.push_back({ next, path, denied, 0 });
	}
	ASSERT_EQ(edit(replace, fill), 0);
	ASSERT_EQ(edit(replace, shift), 0);
	const Entries found = evs();
	ASSERT_EQ(found.size(), count);
	for (size_t i = 0; i < count; i++)
		ASSERT_TRUE(found[i].ev == fill[i].ev_new && found[i].state == denied) << i;
}

TEST_F(Profiles, FieldsExpandAsTheApiSays)
{
	mrcnl_ev_info *info = nullptr;

	make_format(MRC_CTL_EV_FMT_MODE_STEV, { { 8 }, { 12 }, { 12 } });
	must(make_profile(
		MRC_CTL_EV_MODE_EXP, 1,
		{ { 8, 0x50, 0, 0, 0x07 }, { 12, 0x8f0, 0, 0, 0x30f }, { 5, 0, 0, 0, 0x1f } }));
	must(edit(replace, { { MRC_CTL_EV_UNPOPULATED, ev(2, 0xb36c), good, 0 } }));
	must(step(profile, online));
	EXPECT_EQ(evs().at(0).ev, ev(2, 0xb36c));
	ASSERT_EQ(mrcnl_list_evs(netlink, "mrc0", id, &info), 1);
	EXPECT_EQ(info->entropy, 0x55af601bU);
	free(info);
}

TEST_F(Profiles, NsccTakesItsConfiguration)
{
	constexpr int algorithm = MRC_CTL_CC_PROFILE_ALGORITHM, config = MRC_CTL_CC_PROFILE_CONFIG;
	// Static, so that the padding is zero.
	static const mrc_ctl_cc_nscc_cfg given = { 1,	 2000, 3000,  4000, 5,	  6,	1.5,
						   0.75, 0.25, 70000, 8,    9000, 10000 };
	mrc_ctl_cc_nscc_cfg other = given;
	mrcnl_cc kept;

	cc.algorithm = "reno";
	EXPECT_EQ(step(cc, offline, algorithm), EINVAL);
	cc.algorithm = "uet-1.0-nscc";
	ASSERT_EQ(step(cc, offline, algorithm), 0);
	EXPECT_EQ(step(cc, online), EINVAL);
	EXPECT_EQ(modify(cc, config), EINVAL);
	for (const float gamma : { -1.0F, 1.5F, 1e30F, std::numeric_limits<float>::quiet_NaN() }) {
		other.gamma = gamma;
		EXPECT_EQ(configure(other), EINVAL) << gamma;
	}
	other.gamma = 1e-9F;
	ASSERT_EQ(configure(other), 0);
	ASSERT_EQ(mrcnl_get_cc(netlink, "mrc0", id, &kept), 0);
	EXPECT_EQ(kept.gamma, 1U);

	ASSERT_EQ(step(cc, online), 0);
	ASSERT_EQ(configure(given), 0);
	ASSERT_EQ(mrcnl_get_cc(netlink, "mrc0", id, &kept), 0);
	EXPECT_EQ((std::vector<uint64_t>{ kept.disable_qa, kept.adjust_bytes, kept.adjust_period,
					  kept.base_rtt, kept.eta, kept.fi, kept.fi_scale,
					  kept.gamma, kept.max_md_jump, kept.max_cwnd, kept.qa_gate,
					  kept.qa_threshold, kept.target_delay }),
		  (std::vector<uint64_t>{ 1, 2000, 3000, 4000, 5, 6, 0x18000, 0xc000, 0x4000, 70000,
					  8, 9000, 10000 }));
	cc = {};
	EXPECT_EQ(modify(cc, algorithm), EINVAL);
	ASSERT_EQ(query(cc, algorithm | config), 0);
	EXPECT_STREQ(cc.algorithm, "uet-1.0-nscc");
	EXPECT_EQ(memcmp(cc.cc_config, &given, sizeof(given)), 0);

	EXPECT_EQ(query(cc, algorithm | config, 0), 0);
	EXPECT_STREQ(cc.algorithm, "mrc-adaptive-nscc");
	EXPECT_EQ(cc.cc_config, nullptr);
	cc.algorithm = nullptr;
	EXPECT_EQ(step(cc, offline, algorithm | config), 0);
	ASSERT_EQ(mrcnl_get_cc(netlink, "mrc0", id, &kept), 0);
	EXPECT_EQ(kept.algorithm, MRC_CC_KIND_NONE);
}

} // namespace
