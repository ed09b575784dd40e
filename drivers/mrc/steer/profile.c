// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The rules that all profiles follow, and the two simple kinds: EV formats and CC. */

#include <kunit/visibility.h>
#include <linux/rtnetlink.h>

#include "state.h"

struct mrc_profile *mrc_profile_from(struct list_head *list, u64 id)
{
	struct mrc_profile *profile;

	list_for_each_entry(profile, list, link)
		if (profile->id >= id)
			return profile;
	return NULL;
}

struct mrc_profile *mrc_profile_find(struct list_head *list, u64 id)
{
	struct mrc_profile *profile = mrc_profile_from(list, id);

	return profile && profile->id == id ? profile : NULL;
}

static int check_unused(const struct mrc_profile *profile, const char *kind,
			struct netlink_ext_ack *extack)
{
	if (!profile->users)
		return 0;
	NL_SET_ERR_MSG_FMT(extack, "%s %llu is in use by a route, QP or profile", kind,
			   profile->id);
	return -EBUSY;
}

int mrc_profile_check_set(struct list_head *list, const char *kind, u64 id, bool online,
			  struct netlink_ext_ack *extack)
{
	const struct mrc_profile *profile = mrc_profile_find(list, id);

	if (profile)
		return online ? 0 : check_unused(profile, kind, extack);
	if (!id) {
		NL_SET_ERR_MSG_FMT(extack, "%s 0 is the built-in default", kind);
		return -EINVAL;
	}
	if (list_count_nodes(list) == MRC_MAX_PROFILES) {
		NL_SET_ERR_MSG_FMT(extack, "a device has at most %u %ss", MRC_MAX_PROFILES, kind);
		return -ENOSPC;
	}
	return 0;
}

void mrc_profile_insert(struct list_head *list, struct mrc_profile *profile, u64 id)
{
	struct mrc_profile *next = mrc_profile_from(list, id);

	profile->id = id;
	list_add_tail(&profile->link, next ? &next->link : list);
}

struct mrc_profile *mrc_profile_remove(struct list_head *list, const char *kind, u64 id,
				       struct netlink_ext_ack *extack)
{
	struct mrc_profile *profile = mrc_profile_find(list, id);
	int err;

	if (!profile) {
		NL_SET_ERR_MSG_FMT(extack, "the device has no %s %llu", kind, id);
		return ERR_PTR(-ENOENT);
	}
	err = check_unused(profile, kind, extack);
	if (err)
		return ERR_PTR(err);
	list_del(&profile->link);
	return profile;
}

static struct mrc_format *to_format(struct mrc_profile *profile)
{
	return profile ? container_of(profile, struct mrc_format, base) : NULL;
}

static int check_format_attr(const struct mrc_format *old, const struct mrc_format_attr *attr,
			     struct netlink_ext_ack *extack)
{
	static const u16 widest[] = {
		[MRC_FORMAT_UDP] = 16,
		[MRC_FORMAT_STEV] = 32,
		[MRC_FORMAT_SRV6] = 256,
	};
	const struct mrc_ev_slots *slots = &attr->slots;

	if (attr->mode >= ARRAY_SIZE(widest) || slots->count > MRC_MAX_EV_FIELDS ||
	    memchr(slots->width, 0, slots->count) || (attr->online && !slots->count)) {
		NL_SET_ERR_MSG(extack, "a format needs a mode and slots that are not empty");
		return -EINVAL;
	}
	if (mrc_ev_slots_width(slots) > widest[attr->mode]) {
		NL_SET_ERR_MSG_FMT(extack, "the slots have %u bits, and this mode at most %u",
				   mrc_ev_slots_width(slots), widest[attr->mode]);
		return -E2BIG;
	}
	if (old && old->base.online && attr->online &&
	    (old->attr.mode != attr->mode || old->attr.slots.count != slots->count ||
	     memcmp(old->attr.slots.width, slots->width, slots->count))) {
		NL_SET_ERR_MSG(extack, "a format cannot change while it is online");
		return -EBUSY;
	}
	return 0;
}

int mrc_nic_set_format(struct mrc_nic *nic, const struct mrc_format_attr *attr,
		       struct netlink_ext_ack *extack)
{
	struct mrc_format *format;
	int err;

	ASSERT_RTNL();

	guard(mutex)(&nic->steer->lock);
	format = to_format(mrc_profile_find(&nic->steer->formats, attr->id));
	err = mrc_profile_check_set(&nic->steer->formats, "format", attr->id, attr->online, extack);
	if (!err)
		err = check_format_attr(format, attr, extack);
	if (err)
		return err;

	if (!format) {
		format = kzalloc(sizeof(*format), GFP_KERNEL_ACCOUNT);
		if (!format)
			return -ENOMEM;
		mrc_profile_insert(&nic->steer->formats, &format->base, attr->id);
	}
	format->base.online = attr->online;
	format->attr = *attr;
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_set_format);

int mrc_nic_del_format(struct mrc_nic *nic, u64 id, struct netlink_ext_ack *extack)
{
	struct mrc_profile *profile;

	guard(mutex)(&nic->steer->lock);
	profile = mrc_profile_remove(&nic->steer->formats, "format", id, extack);
	if (IS_ERR(profile))
		return PTR_ERR(profile);
	kfree(to_format(profile));
	return 0;
}

bool mrc_nic_format_from(struct mrc_nic *nic, u64 id, struct mrc_format_attr *attr)
{
	const struct mrc_format *format;

	guard(mutex)(&nic->steer->lock);
	format = to_format(mrc_profile_from(&nic->steer->formats, id));
	if (!format)
		return false;
	*attr = format->attr;
	attr->users = format->base.users;
	return true;
}

static struct mrc_cc_entry *to_cc(struct mrc_profile *profile)
{
	return profile ? container_of(profile, struct mrc_cc_entry, base) : NULL;
}

static struct mrc_cc_version *cc_version(struct mrc_nic *nic, const struct mrc_cc_entry *cc)
{
	return rcu_dereference_protected(cc->version, lockdep_is_held(&nic->steer->lock));
}

static const char *cc_fault(const struct mrc_cc_attr *attr)
{
	const struct mrc_nscc_params *params = &attr->profile.params;

	if (attr->profile.algorithm > MRC_CC_NONE)
		return "unknown congestion control algorithm";
	if (attr->profile.algorithm == MRC_CC_NSCC && attr->online &&
	    (!params->base_rtt || !params->max_cwnd))
		return "NSCC needs a base RTT and a maximum window";
	return NULL;
}

int mrc_nic_set_cc(struct mrc_nic *nic, const struct mrc_cc_attr *attr,
		   struct netlink_ext_ack *extack)
{
	struct mrc_cc_version *version, *old;
	const char *fault = cc_fault(attr);
	struct mrc_cc_entry *cc;
	int err;

	ASSERT_RTNL();

	if (fault) {
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);
		return -EINVAL;
	}

	guard(mutex)(&nic->steer->lock);
	err = mrc_profile_check_set(&nic->steer->cc_profiles, "CC profile", attr->id, attr->online,
				    extack);
	if (err)
		return err;
	cc = to_cc(mrc_profile_find(&nic->steer->cc_profiles, attr->id));
	old = cc ? cc_version(nic, cc) : NULL;
	if (cc && cc->base.online && attr->online &&
	    old->profile.algorithm != attr->profile.algorithm) {
		NL_SET_ERR_MSG(extack, "the algorithm cannot change while the profile is online");
		return -EBUSY;
	}

	version = kzalloc(sizeof(*version), GFP_KERNEL_ACCOUNT);
	if (!version)
		return -ENOMEM;
	if (!cc) {
		cc = kzalloc(sizeof(*cc), GFP_KERNEL_ACCOUNT);
		if (!cc) {
			kfree(version);
			return -ENOMEM;
		}
		mrc_profile_insert(&nic->steer->cc_profiles, &cc->base, attr->id);
	}

	version->profile = attr->profile;
	version->serial = old ? old->serial + 1 : 1;
	rcu_assign_pointer(cc->version, version);
	cc->base.online = attr->online;
	kfree_rcu(old, rcu);
	return 0;
}

int mrc_nic_del_cc(struct mrc_nic *nic, u64 id, struct netlink_ext_ack *extack)
{
	struct mrc_profile *profile;

	guard(mutex)(&nic->steer->lock);
	profile = mrc_profile_remove(&nic->steer->cc_profiles, "CC profile", id, extack);
	if (IS_ERR(profile))
		return PTR_ERR(profile);

	/* Only QPs read it, and it has none. */
	kfree(cc_version(nic, to_cc(profile)));
	kfree(to_cc(profile));
	return 0;
}

bool mrc_nic_cc_from(struct mrc_nic *nic, u64 id, struct mrc_cc_attr *attr)
{
	const struct mrc_cc_entry *cc;

	guard(mutex)(&nic->steer->lock);
	cc = to_cc(mrc_profile_from(&nic->steer->cc_profiles, id));
	if (cc)
		*attr = (struct mrc_cc_attr){ cc->base.id, cc_version(nic, cc)->profile,
					      cc->base.online, cc->base.users };
	return cc;
}
