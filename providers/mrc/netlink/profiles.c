// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Formats, EV profiles and their EVs, and CC profiles. */

#include <assert.h>

#include "codec.h"

/* The attributes that say which one is meant are the same in each kind. */
#define ATTR_ID 2
#define NAMING (MRCNL_ATTR(MRCNL_ATTR_DEV) | MRCNL_ATTR(ATTR_ID))
static_assert(MRC_A_FORMAT_ID == ATTR_ID && MRC_A_PROFILE_ID == ATTR_ID && MRC_A_CC_ID == ATTR_ID &&
		      MRC_A_EV_INFO_PROFILE == ATTR_ID,
	      "ids");

/* The most that an EV takes in a request: a nest of a plane, a value and two flags. */
#define EV_ROOM (5 * NLA_HDRLEN + sizeof(uint32_t) + MRCNL_EV_SIZE)

static const struct member format_members[] = {
	{ MRC_A_FORMAT_DEV, STRING, PLACE(mrcnl_format, dev) },
	{ MRC_A_FORMAT_ID, WIDE, PLACE(mrcnl_format, id) },
	{ MRC_A_FORMAT_STATE, FIXED, PLACE(mrcnl_format, state) },
	{ MRC_A_FORMAT_MODE, FIXED, PLACE(mrcnl_format, mode) },
	{ MRC_A_FORMAT_SLOTS, BYTES, PLACE(mrcnl_format, slots) },
	{ MRC_A_FORMAT_USERS, FIXED, PLACE(mrcnl_format, users) },
	{ 0 },
};

static const struct member field_members[] = {
	{ MRC_A_FIELD_WIDTH, FIXED, PLACE(mrcnl_field, width) },
	{ MRC_A_FIELD_INIT, FIXED, PLACE(mrcnl_field, init) },
	{ MRC_A_FIELD_MASK, FIXED, PLACE(mrcnl_field, mask) },
	{ MRC_A_FIELD_MIN_VAL, FIXED, PLACE(mrcnl_field, min) },
	{ MRC_A_FIELD_MAX_VAL, FIXED, PLACE(mrcnl_field, max) },
	{ 0 },
};

static const struct member fields_members[] = {
	{ MRC_A_FIELDS_FIELD, NEST, .size = sizeof(struct mrcnl_field), .inner = field_members },
	{ 0 },
};

static const struct member profile_members[] = {
	{ MRC_A_PROFILE_DEV, STRING, PLACE(mrcnl_profile, dev) },
	{ MRC_A_PROFILE_ID, WIDE, PLACE(mrcnl_profile, id) },
	{ MRC_A_PROFILE_STATE, FIXED, PLACE(mrcnl_profile, state) },
	{ MRC_A_PROFILE_MODE, FIXED, PLACE(mrcnl_profile, mode) },
	{ MRC_A_PROFILE_FORMAT, WIDE, PLACE(mrcnl_profile, format) },
	{ MRC_A_PROFILE_COUNT, FIXED, PLACE(mrcnl_profile, count) },
	{ MRC_A_PROFILE_MIN_ACTIVE, FIXED, PLACE(mrcnl_profile, min_active) },
	{ MRC_A_PROFILE_SEED, WIDE, PLACE(mrcnl_profile, seed) },
	{ MRC_A_PROFILE_EVENTS, FIXED, PLACE(mrcnl_profile, events) },
	{ MRC_A_PROFILE_FIELDS, LIST, PLACE(mrcnl_profile, fields), .inner = fields_members },
	{ MRC_A_PROFILE_SIZE, FIXED, PLACE(mrcnl_profile, size) },
	{ MRC_A_PROFILE_USERS, FIXED, PLACE(mrcnl_profile, users) },
	{ 0 },
};

static const struct member ev_members[] = {
	{ MRC_A_EV_PLANE, FIXED, PLACE(mrcnl_ev, plane) },
	{ MRC_A_EV_VALUE, PADDED, PLACE(mrcnl_ev, value) },
	{ MRC_A_EV_DENIED, FLAG, PLACE(mrcnl_ev, denied) },
	{ MRC_A_EV_PROVISIONAL, FLAG, PLACE(mrcnl_ev, provisional) },
	{ 0 },
};

static const struct member ev_info_members[] = {
	{ MRC_A_EV_INFO_EV, NEST, PLACE(mrcnl_ev_info, ev), .inner = ev_members },
	{ MRC_A_EV_INFO_EXPANDED, BYTES, PLACE(mrcnl_ev_info, expanded) },
	{ MRC_A_EV_INFO_ENTROPY, FIXED, PLACE(mrcnl_ev_info, entropy) },
	{ MRC_A_EV_INFO_BAD_QPS, FIXED, PLACE(mrcnl_ev_info, bad_qps) },
	{ 0 },
};

static const struct member cc_members[] = {
	{ MRC_A_CC_DEV, STRING, PLACE(mrcnl_cc, dev) },
	{ MRC_A_CC_ID, WIDE, PLACE(mrcnl_cc, id) },
	{ MRC_A_CC_STATE, FIXED, PLACE(mrcnl_cc, state) },
	{ MRC_A_CC_ALGORITHM, FIXED, PLACE(mrcnl_cc, algorithm) },
	{ MRC_A_CC_BASE_RTT, WIDE, PLACE(mrcnl_cc, base_rtt) },
	{ MRC_A_CC_TARGET_DELAY, WIDE, PLACE(mrcnl_cc, target_delay) },
	{ MRC_A_CC_QA_THRESHOLD, WIDE, PLACE(mrcnl_cc, qa_threshold) },
	{ MRC_A_CC_ADJUST_PERIOD, WIDE, PLACE(mrcnl_cc, adjust_period) },
	{ MRC_A_CC_MAX_CWND, FIXED, PLACE(mrcnl_cc, max_cwnd) },
	{ MRC_A_CC_ADJUST_BYTES, FIXED, PLACE(mrcnl_cc, adjust_bytes) },
	{ MRC_A_CC_FI, FIXED, PLACE(mrcnl_cc, fi) },
	{ MRC_A_CC_ETA, FIXED, PLACE(mrcnl_cc, eta) },
	{ MRC_A_CC_FI_SCALE, FIXED, PLACE(mrcnl_cc, fi_scale) },
	{ MRC_A_CC_GAMMA, FIXED, PLACE(mrcnl_cc, gamma) },
	{ MRC_A_CC_MAX_MD_JUMP, FIXED, PLACE(mrcnl_cc, max_md_jump) },
	{ MRC_A_CC_QA_GATE, FIXED, PLACE(mrcnl_cc, qa_gate) },
	{ MRC_A_CC_DISABLE_QA, FIXED, PLACE(mrcnl_cc, disable_qa) },
	{ MRC_A_CC_USERS, FIXED, PLACE(mrcnl_cc, users) },
	{ 0 },
};

static void begin_by_id(struct mrcnl *nl, uint8_t command, const char *dev, uint64_t id)
{
	mrcnl_begin(nl, command, command == MRC_CMD_EV_GET ? NLM_F_DUMP : 0, dev);
	mrcnl_put(nl, ATTR_ID, &id, sizeof(id));
}

static void put_evs(struct mrcnl *nl, int attr, const struct mrcnl_ev *evs, size_t count)
{
	mrcnl_make_room(nl, count * EV_ROOM);
	for (size_t i = 0; i < count; i++) {
		struct nlattr *nest = mrcnl_start_nest(nl, attr);

		mrcnl_encode(nl, ev_members, MRCNL_ALL, &evs[i]);
		mrcnl_end_nest(nl, nest);
	}
}

int mrcnl_list_formats(struct mrcnl *nl, const char *dev, struct mrcnl_format **formats)
{
	return mrcnl_dump(nl, MRC_CMD_FORMAT_GET, dev, format_members, sizeof(**formats), formats);
}

int mrcnl_get_format(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_format *format)
{
	begin_by_id(nl, MRC_CMD_FORMAT_GET, dev, id);
	return mrcnl_read_one(nl, format_members, sizeof(*format), format);
}

int mrcnl_del_format(struct mrcnl *nl, const char *dev, uint64_t id)
{
	begin_by_id(nl, MRC_CMD_FORMAT_DEL, dev, id);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_set_format(struct mrcnl *nl, const char *dev, const struct mrcnl_format *format,
		     uint32_t attrs)
{
	begin_by_id(nl, MRC_CMD_FORMAT_SET, dev, format->id);
	mrcnl_encode(nl, format_members, attrs & ~(NAMING | MRCNL_ATTR(MRC_A_FORMAT_USERS)),
		     format);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_list_profiles(struct mrcnl *nl, const char *dev, struct mrcnl_profile **profiles)
{
	return mrcnl_dump(nl, MRC_CMD_PROFILE_GET, dev, profile_members, sizeof(**profiles),
			  profiles);
}

int mrcnl_get_profile(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_profile *profile)
{
	begin_by_id(nl, MRC_CMD_PROFILE_GET, dev, id);
	return mrcnl_read_one(nl, profile_members, sizeof(*profile), profile);
}

int mrcnl_del_profile(struct mrcnl *nl, const char *dev, uint64_t id)
{
	begin_by_id(nl, MRC_CMD_PROFILE_DEL, dev, id);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_set_profile(struct mrcnl *nl, const char *dev, const struct mrcnl_profile *profile,
		      uint32_t attrs, const struct mrcnl_ev *evs)
{
	attrs &= ~(NAMING | MRCNL_ATTR(MRC_A_PROFILE_SIZE) | MRCNL_ATTR(MRC_A_PROFILE_USERS));

	begin_by_id(nl, MRC_CMD_PROFILE_SET, dev, profile->id);
	mrcnl_encode(nl, profile_members, attrs, profile);
	if (evs)
		put_evs(nl, MRC_A_PROFILE_EV, evs, profile->count);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_list_evs(struct mrcnl *nl, const char *dev, uint64_t profile, struct mrcnl_ev_info **evs)
{
	begin_by_id(nl, MRC_CMD_EV_GET, dev, profile);
	return mrcnl_read_all(nl, ev_info_members, sizeof(**evs), evs);
}

int mrcnl_deny_evs(struct mrcnl *nl, const char *dev, uint64_t profile, const struct mrcnl_ev *evs,
		   size_t count)
{
	begin_by_id(nl, MRC_CMD_EV_SET, dev, profile);
	put_evs(nl, MRC_A_PROFILE_EV, evs, count);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_replace_evs(struct mrcnl *nl, const char *dev, uint64_t profile,
		      const struct mrcnl_ev *old_evs, const struct mrcnl_ev *new_evs, size_t count,
		      bool all_copies)
{
	begin_by_id(nl, MRC_CMD_EV_REPLACE, dev, profile);
	if (all_copies)
		mrcnl_put(nl, MRC_A_PROFILE_ALL_COPIES, NULL, 0);
	put_evs(nl, MRC_A_PROFILE_EV, old_evs, count);
	put_evs(nl, MRC_A_PROFILE_NEW_EV, new_evs, count);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_list_ccs(struct mrcnl *nl, const char *dev, struct mrcnl_cc **ccs)
{
	return mrcnl_dump(nl, MRC_CMD_CC_GET, dev, cc_members, sizeof(**ccs), ccs);
}

int mrcnl_get_cc(struct mrcnl *nl, const char *dev, uint64_t id, struct mrcnl_cc *cc)
{
	begin_by_id(nl, MRC_CMD_CC_GET, dev, id);
	return mrcnl_read_one(nl, cc_members, sizeof(*cc), cc);
}

int mrcnl_del_cc(struct mrcnl *nl, const char *dev, uint64_t id)
{
	begin_by_id(nl, MRC_CMD_CC_DEL, dev, id);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_set_cc(struct mrcnl *nl, const char *dev, const struct mrcnl_cc *cc, uint32_t attrs)
{
	begin_by_id(nl, MRC_CMD_CC_SET, dev, cc->id);
	mrcnl_encode(nl, cc_members, attrs & ~(NAMING | MRCNL_ATTR(MRC_A_CC_USERS)), cc);
	return mrcnl_finish(nl, NULL, NULL);
}
