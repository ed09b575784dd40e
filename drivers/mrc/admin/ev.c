// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The EVs of a profile. */

#include <linux/rtnetlink.h>

#include "family.h"

/* A dump works from a copy, so that it is all of one moment and visits the QPs only once. */
struct snapshot {
	char dev[IB_DEVICE_NAME_MAX];
	u64 profile;
	u32 next;
	u32 count;
	struct mrc_ev_info evs[] __counted_by(count);
};

struct dump_state {
	struct snapshot *snapshot;
};

static struct dump_state *dump_state_of(struct netlink_callback *cb)
{
	NL_ASSERT_CTX_FITS(struct dump_state);
	return (struct dump_state *)cb->ctx;
}

/* Finds the profile that the attribute @type names. */
static int find_named_profile(const struct genl_info *info, struct netlink_ext_ack *extack,
			      struct mrc_nic *nic, int type, struct mrc_ev_profile_attr *profile)
{
	u64 id;

	if (mrc_nl_missing(info, extack, type, "EV profile"))
		return -EINVAL;

	id = nla_get_uint(info->attrs[type]);
	if (mrc_nic_ev_profile_from(nic, id, profile) && profile->id == id)
		return 0;
	NL_SET_ERR_MSG_ATTR_FMT(extack, info->attrs[type], "the device has no EV profile %llu", id);
	return -ENOENT;
}

/* Profiles change only under the RTNL, so @profile is still true. */
static struct snapshot *take_ev_snapshot(struct mrc_nic *nic,
					 const struct mrc_ev_profile_attr *profile)
{
	struct snapshot *snapshot;

	snapshot = kvzalloc(struct_size(snapshot, evs, profile->size), GFP_KERNEL_ACCOUNT);
	if (!snapshot)
		return NULL;

	strscpy(snapshot->dev, nic->name, sizeof(snapshot->dev));
	snapshot->profile = profile->id;
	snapshot->count = profile->size;
	mrc_nic_list_evs(nic, profile->id, snapshot->evs, snapshot->count);
	mrc_nic_count_bad_evs(nic, profile->id, snapshot->evs, snapshot->count);
	return snapshot;
}

static int start_ev_dump(struct netlink_callback *cb)
{
	const struct genl_info *info = genl_info_dump(cb);
	struct mrc_nic *nic = mrc_nl_find_nic(info, cb->extack);
	struct mrc_ev_profile_attr profile;
	int err;

	if (IS_ERR(nic))
		return PTR_ERR(nic);
	err = find_named_profile(info, cb->extack, nic, MRC_A_EV_INFO_PROFILE, &profile);
	if (err)
		return err;

	dump_state_of(cb)->snapshot = take_ev_snapshot(nic, &profile);
	return dump_state_of(cb)->snapshot ? 0 : -ENOMEM;
}

int mrc_nl_ev_get_start(struct netlink_callback *cb)
{
	int err;

	rtnl_lock();
	err = start_ev_dump(cb);
	rtnl_unlock();
	return err;
}

static int fill_ev_info(struct sk_buff *skb, u64 profile, const struct mrc_ev_info *ev)
{
	if (nla_put_uint(skb, MRC_A_EV_INFO_PROFILE, profile) ||
	    mrc_nl_put_ev(skb, MRC_A_EV_INFO_EV, &ev->value))
		return -EMSGSIZE;
	if (ev->expanded_bytes &&
	    (nla_put(skb, MRC_A_EV_INFO_EXPANDED, ev->expanded_bytes, ev->expanded) ||
	     nla_put_u32(skb, MRC_A_EV_INFO_ENTROPY, ev->entropy) ||
	     nla_put_u32(skb, MRC_A_EV_INFO_BAD_QPS, ev->bad_qps)))
		return -EMSGSIZE;
	return 0;
}

int mrc_nl_ev_get_dumpit(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct snapshot *snapshot = dump_state_of(cb)->snapshot;

	for (; snapshot->next < snapshot->count; snapshot->next++) {
		void *header = mrc_nl_start(skb, genl_info_dump(cb), NLM_F_MULTI, snapshot->dev);

		if (!header ||
		    fill_ev_info(skb, snapshot->profile, &snapshot->evs[snapshot->next])) {
			genlmsg_cancel(skb, header);
			return mrc_nl_dump_result(skb, -EMSGSIZE);
		}
		genlmsg_end(skb, header);
	}
	return 0;
}

int mrc_nl_ev_get_done(struct netlink_callback *cb)
{
	kvfree(dump_state_of(cb)->snapshot);
	return 0;
}

int mrc_nl_ev_set_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct mrc_ev_value *evs __free(kvfree) = NULL;
	u32 count;

	if (mrc_nl_missing(info, info->extack, MRC_A_PROFILE_ID, "EV profile") ||
	    mrc_nl_missing(info, info->extack, MRC_A_PROFILE_EV, "EV"))
		return -EINVAL;

	evs = mrc_nl_get_evs(info, MRC_A_PROFILE_EV, &count);
	if (IS_ERR(evs))
		return PTR_ERR(evs);
	return mrc_nic_deny_evs(mrc_nl_nic(info), nla_get_uint(info->attrs[MRC_A_PROFILE_ID]), evs,
				count, info->extack);
}

/*
 * Returns whether there was a copy of @old. Copies that equal @new already are
 * passed over, so that they can be denied one at a time.
 */
static bool replace_ev(struct mrc_ev_value *evs, u32 count, const struct mrc_ev_value *old,
		       const struct mrc_ev_value *new, bool all_copies)
{
	bool found = false;
	u32 i;

	for (i = 0; i < count; i++) {
		if (evs[i].plane != old->plane || memcmp(evs[i].bytes, old->bytes, MRC_EV_BYTES))
			continue;
		found = true;
		if (!memcmp(&evs[i], new, sizeof(*new)))
			continue;
		evs[i] = *new;
		if (!all_copies)
			break;
	}
	return found;
}

static int replace_listed_evs(struct genl_info *info, struct mrc_ev_value *evs, u32 count)
{
	bool all_copies = nla_get_flag(info->attrs[MRC_A_PROFILE_ALL_COPIES]);
	struct mrc_ev_value *old __free(kvfree) = NULL;
	struct mrc_ev_value *new __free(kvfree) = NULL;
	u32 old_count, new_count, i;

	old = mrc_nl_get_evs(info, MRC_A_PROFILE_EV, &old_count);
	if (IS_ERR(old))
		return PTR_ERR(old);
	new = mrc_nl_get_evs(info, MRC_A_PROFILE_NEW_EV, &new_count);
	if (IS_ERR(new))
		return PTR_ERR(new);
	if (!old_count || old_count != new_count) {
		GENL_SET_ERR_MSG(info, "the request needs EVs, and a new one for each");
		return -EINVAL;
	}

	for (i = 0; i < old_count; i++) {
		if (!replace_ev(evs, count, &old[i], &new[i], all_copies)) {
			GENL_SET_ERR_MSG_FMT(info, "the profile has no such EV on plane %u",
					     old[i].plane);
			return -ENOENT;
		}
		cond_resched();
	}
	return 0;
}

int mrc_nl_ev_replace_doit(struct sk_buff *skb, struct genl_info *info)
{
	struct snapshot *snapshot __free(kvfree) = NULL;
	struct mrc_ev_value *evs __free(kvfree) = NULL;
	struct mrc_nic *nic = mrc_nl_nic(info);
	struct mrc_ev_profile_attr profile;
	int err;
	u32 i;

	err = find_named_profile(info, info->extack, nic, MRC_A_PROFILE_ID, &profile);
	if (err)
		return err;
	if (profile.mode != MRC_EV_MODE_EXPLICIT) {
		GENL_SET_ERR_MSG(info, "only the EVs of an explicit profile can be replaced");
		return -EINVAL;
	}

	snapshot = take_ev_snapshot(nic, &profile);
	evs = kvcalloc(profile.count, sizeof(*evs), GFP_KERNEL);
	if (!snapshot || !evs)
		return -ENOMEM;
	for (i = 0; i < snapshot->count; i++)
		evs[i] = snapshot->evs[i].value;

	err = replace_listed_evs(info, evs, profile.count);
	return err ?: mrc_nic_set_ev_profile(nic, &profile, evs, info->extack);
}
