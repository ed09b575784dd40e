// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Which profiles and SRv6 template serve each destination prefix. */

#include <kunit/visibility.h>
#include <linux/rculist.h>
#include <linux/rtnetlink.h>

#include "profile.h"

static bool is_ipv4(const struct mrc_policy_attr *attr)
{
	return ipv6_addr_v4mapped(&attr->prefix);
}

/* It runs when a QP connects and for endpoint operations, so a list will do. */
struct mrc_policy *mrc_policy_lookup(struct mrc_nic *nic, const struct in6_addr *peer)
{
	struct mrc_policy *policy, *best = NULL;

	list_for_each_entry_rcu(policy, &nic->policies, link, lockdep_is_held(&nic->config_lock)) {
		const struct mrc_policy_attr *attr = &policy->attr;

		if (ipv6_prefix_equal(&attr->prefix, peer, attr->prefix_length) &&
		    is_ipv4(attr) == ipv6_addr_v4mapped(peer) &&
		    (!best || attr->prefix_length > best->attr.prefix_length))
			best = policy;
	}
	return best;
}

void mrc_policy_put(struct mrc_nic *nic, struct mrc_policy *policy)
{
	lockdep_assert_held(&nic->config_lock);

	if (!policy || --policy->users)
		return;
	if (policy->ev)
		policy->ev->base.users--;
	if (policy->cc)
		policy->cc->base.users--;
	kfree_rcu(policy, rcu);
}

/* The bytes of encapsulation on each packet. */
unsigned int mrc_policy_overhead(const struct mrc_policy *policy)
{
	const struct mrc_paths *paths;
	unsigned int bytes = 0;

	rcu_read_lock();
	paths = mrc_policy_paths(policy);
	if (policy && policy->attr.has_template)
		bytes = mrc_template_bytes(&policy->attr.tmpl);
	else if (paths && paths->srv6)
		bytes = paths->expanded_bytes;
	rcu_read_unlock();

	if (!bytes)
		return 0;
	return bytes == MRC_EV_BYTES ? MRC_MAX_SRV6_LEN : sizeof(struct ipv6hdr);
}

/* As mrc_nic_srv6_path(), under RCU. A plane without an EV has no path either. */
unsigned int mrc_policy_path(const struct mrc_policy *policy, const struct in6_addr *peer, u8 plane,
			     u32 entropy, u8 *path)
{
	const struct mrc_paths *paths = mrc_policy_paths(policy);
	const struct mrc_path_entry *entry;

	if (likely(!paths) || !plane || plane > MRC_MAX_PLANES)
		return 0;
	if (policy->attr.has_template) {
		mrc_template_apply(&policy->attr.tmpl, peer->s6_addr, plane, entropy, path);
		return mrc_template_bytes(&policy->attr.tmpl);
	}

	entry = paths->srv6 ? mrc_paths_srv6(paths, plane, entropy) : NULL;
	if (!entry)
		return 0;
	memcpy(path, entry->expanded, MRC_EV_BYTES);
	return paths->expanded_bytes;
}

unsigned int mrc_nic_srv6_path(struct mrc_nic *nic, const struct in6_addr *peer, u8 plane,
			       u32 entropy, u8 *path)
{
	guard(rcu)();
	return mrc_policy_path(mrc_policy_lookup(nic, peer), peer, plane, entropy, path);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_srv6_path);

static struct mrc_policy *find(struct mrc_nic *nic, const struct in6_addr *prefix, u8 length)
{
	struct mrc_policy *policy;

	list_for_each_entry(policy, &nic->policies, link)
		if (policy->attr.prefix_length == length &&
		    ipv6_addr_equal(&policy->attr.prefix, prefix))
			return policy;
	return NULL;
}

static struct mrc_profile *online_profile(struct list_head *list, u64 id, const char *kind,
					  struct netlink_ext_ack *extack)
{
	struct mrc_profile *profile = mrc_profile_find(list, id);

	if (!id || (profile && profile->online))
		return profile;
	NL_SET_ERR_MSG_FMT(extack, "%s profile %llu %s", kind, id,
			   profile ? "is not online" : "does not exist");
	return ERR_PTR(-EINVAL);
}

static const char *fault_of(const struct mrc_policy *policy)
{
	const struct mrc_format *format = policy->ev ? policy->ev->format : NULL;
	bool srv6 = format && format->mode == MRC_FORMAT_SRV6;
	bool wide = format && mrc_ev_slots_width(&format->slots) > 16;
	const struct mrc_policy_attr *attr = &policy->attr;
	struct in6_addr masked;

	if (attr->prefix_length > 128)
		return "the prefix is too long";
	ipv6_addr_prefix(&masked, &attr->prefix, attr->prefix_length);
	if (!ipv6_addr_equal(&masked, &attr->prefix))
		return "the prefix has bits set beyond its length";
	if (is_ipv4(attr) && (srv6 || wide || attr->has_template))
		return "SRv6 and EVs of more than 16 bits need an IPv6 prefix";
	if (!ipv6_addr_any(&attr->source) && !srv6 && !attr->has_template)
		return "an outer source address needs SRv6";
	if (!attr->has_template)
		return NULL;
	if (!policy->ev || srv6 || wide)
		return "a template needs an EV profile that fills only the source port";
	return mrc_template_check(&attr->tmpl);
}

static int resolve(struct mrc_nic *nic, struct mrc_policy *policy, struct netlink_ext_ack *extack)
{
	struct mrc_profile *ev, *cc;
	const char *fault;

	ev = online_profile(&nic->ev_profiles, policy->attr.ev_profile, "EV", extack);
	if (IS_ERR(ev))
		return PTR_ERR(ev);
	cc = online_profile(&nic->cc_profiles, policy->attr.cc_profile, "CC", extack);
	if (IS_ERR(cc))
		return PTR_ERR(cc);
	policy->ev = ev ? container_of(ev, struct mrc_ev_profile, base) : NULL;
	policy->cc = cc ? container_of(cc, struct mrc_cc_entry, base) : NULL;

	fault = fault_of(policy);
	if (fault) {
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);
		return -EINVAL;
	}
	return 0;
}

/* Gives a new policy its first user. */
static void hold_profiles(struct mrc_policy *policy)
{
	policy->users = 1;
	if (policy->ev)
		policy->ev->base.users++;
	if (policy->cc)
		policy->cc->base.users++;
}

static struct mrc_policy *create_unlisted(struct mrc_nic *nic, const struct mrc_policy_attr *attr)
{
	struct mrc_policy *policy = kzalloc(sizeof(*policy), GFP_KERNEL_ACCOUNT);

	if (!policy)
		return ERR_PTR(-ENOMEM);
	policy->attr = *attr;
	if (resolve(nic, policy, NULL)) {
		kfree(policy);
		return ERR_PTR(-EINVAL);
	}
	hold_profiles(policy);
	return policy;
}

struct mrc_policy *mrc_choice_get(struct mrc_nic *nic, u64 ev_profile, u64 cc_profile)
{
	struct mrc_policy_attr attr = { .ev_profile = ev_profile, .cc_profile = cc_profile };

	if (!ev_profile && !cc_profile)
		return NULL;
	guard(mutex)(&nic->config_lock);
	return create_unlisted(nic, &attr);
}

void mrc_choice_put(struct mrc_nic *nic, struct mrc_policy *choice)
{
	if (!choice)
		return;
	guard(mutex)(&nic->config_lock);
	mrc_policy_put(nic, choice);
}

/* A reference to the route to @peer, with the profiles of @choice in place of its own. */
struct mrc_policy *mrc_policy_get(struct mrc_nic *nic, const struct in6_addr *peer,
				  const struct mrc_policy *choice)
{
	struct mrc_policy *route = mrc_policy_lookup(nic, peer);
	struct mrc_policy wanted = {};

	lockdep_assert_held(&nic->config_lock);

	if (!choice) {
		if (route)
			route->users++;
		return route;
	}
	if (route) {
		wanted.attr = route->attr;
		wanted.ev = route->ev;
	}
	wanted.attr.prefix = *peer;
	wanted.attr.prefix_length = 128;
	wanted.attr.cc_profile = choice->attr.cc_profile ?: wanted.attr.cc_profile;
	wanted.attr.ev_profile = choice->attr.ev_profile ?: wanted.attr.ev_profile;
	wanted.ev = choice->ev ?: wanted.ev;

	/* The route's encapsulation stays, as far as it suits the chosen EVs. */
	if (fault_of(&wanted))
		wanted.attr.has_template = false;
	if (fault_of(&wanted))
		wanted.attr.source = (struct in6_addr){};
	return create_unlisted(nic, &wanted.attr);
}

/* Programs take their MTU from the port, so that leaves room for any policy's headers. */
static void update_overhead(struct mrc_nic *nic)
{
	const struct mrc_policy *policy;
	unsigned int overhead = 0;

	list_for_each_entry(policy, &nic->policies, link)
		overhead = max(overhead, mrc_policy_overhead(policy));
	WRITE_ONCE(nic->overhead, overhead);
}

int mrc_nic_set_policy(struct mrc_nic *nic, const struct mrc_policy_attr *attr,
		       struct netlink_ext_ack *extack)
{
	struct mrc_policy *policy, *old;
	int err;

	ASSERT_RTNL();

	guard(mutex)(&nic->config_lock);
	old = find(nic, &attr->prefix, attr->prefix_length);
	if (!old && list_count_nodes(&nic->policies) == MRC_MAX_POLICIES) {
		NL_SET_ERR_MSG_FMT(extack, "a device has at most %u routes", MRC_MAX_POLICIES);
		return -ENOSPC;
	}

	policy = kzalloc(sizeof(*policy), GFP_KERNEL_ACCOUNT);
	if (!policy)
		return -ENOMEM;
	policy->attr = *attr;
	err = resolve(nic, policy, extack);
	if (err) {
		kfree(policy);
		return err;
	}

	hold_profiles(policy);
	policy->serial = old ? old->serial : ++nic->last_policy;
	if (old)
		list_replace_rcu(&old->link, &policy->link);
	else
		list_add_tail_rcu(&policy->link, &nic->policies);
	mrc_policy_put(nic, old);
	update_overhead(nic);
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_set_policy);

static void unlist(struct mrc_nic *nic, struct mrc_policy *policy)
{
	list_del_rcu(&policy->link);
	mrc_policy_put(nic, policy);
}

int mrc_nic_del_policy(struct mrc_nic *nic, const struct in6_addr *prefix, u8 prefix_length,
		       struct netlink_ext_ack *extack)
{
	struct mrc_policy *policy;

	ASSERT_RTNL();

	guard(mutex)(&nic->config_lock);
	policy = find(nic, prefix, prefix_length);
	if (!policy) {
		NL_SET_ERR_MSG(extack, "the device has no route for that prefix");
		return -ENOENT;
	}
	unlist(nic, policy);
	update_overhead(nic);
	return 0;
}

void mrc_policies_clear(struct mrc_nic *nic)
{
	struct mrc_policy *policy, *next;

	guard(mutex)(&nic->config_lock);
	list_for_each_entry_safe(policy, next, &nic->policies, link)
		unlist(nic, policy);
}

bool mrc_nic_policy_from(struct mrc_nic *nic, u32 *serial, struct mrc_policy_attr *attr)
{
	const struct mrc_policy *policy;

	guard(mutex)(&nic->config_lock);
	list_for_each_entry(policy, &nic->policies, link) {
		if (policy->serial >= *serial) {
			*serial = policy->serial;
			*attr = policy->attr;
			return true;
		}
	}
	return false;
}

bool mrc_nic_policy_at(struct mrc_nic *nic, const struct in6_addr *prefix, u8 prefix_length,
		       struct mrc_policy_attr *attr)
{
	const struct mrc_policy *policy;

	guard(mutex)(&nic->config_lock);
	policy = find(nic, prefix, prefix_length);
	if (policy)
		*attr = policy->attr;
	return policy;
}

bool mrc_nic_policy_for(struct mrc_nic *nic, const struct in6_addr *peer,
			struct mrc_policy_attr *attr)
{
	const struct mrc_policy *policy;

	guard(mutex)(&nic->config_lock);
	policy = mrc_policy_lookup(nic, peer);
	if (policy)
		*attr = policy->attr;
	return policy;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_policy_for);
