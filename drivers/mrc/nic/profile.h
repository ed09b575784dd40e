/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Profiles and policies inside the NIC.
 *
 * They change under the RTNL and nic->config_lock together, except for their
 * counts of users, which need only the latter. The data path reaches them under
 * RCU, through a policy: a peer holds its policy, and that its two profiles.
 */
#ifndef MRC_NIC_PROFILE_H
#define MRC_NIC_PROFILE_H

#include "device.h"

/* What the three kinds of profile have in common. A list of them is sorted by id. */
struct mrc_profile {
	struct list_head link;
	u64 id;
	u32 users;
	bool online;
	struct rcu_head rcu;
};

struct mrc_format {
	struct mrc_profile base;
	enum mrc_ev_format_mode mode;
	struct mrc_ev_slots slots;
};

struct mrc_path_entry {
	struct mrc_ev_value value;
	u8 expanded[MRC_EV_BYTES];
	u16 place; /* in the profile's own order */
};

/**
 * struct mrc_paths - an online EV profile, worked out for the data path; constant
 * @refs: the profile's, and one for each QP half that the protocol has given it to
 * @rcu: for freeing
 * @set: for the protocol
 * @planes: those that have an EV which is not denied
 * @events: enum mrc_ev_events
 * @expanded_bytes: what the format fills
 * @srv6: the entries are SRv6 paths
 * @entries: in the order of @set
 */
struct mrc_paths {
	refcount_t refs;
	struct rcu_head rcu;
	struct mrc_ev_set set;
	u32 planes;
	u32 events;
	u8 expanded_bytes;
	bool srv6;
	struct mrc_path_entry entries[];
};

/**
 * struct mrc_ev_profile - an EV profile
 * @base: its id and state
 * @attr: as set, with the size filled in
 * @evs: compact
 * @format: while online, unless the mode is automatic
 * @paths: while online
 */
struct mrc_ev_profile {
	struct mrc_profile base;
	struct mrc_ev_profile_attr attr;
	struct mrc_ev_value *evs;
	struct mrc_format *format;
	struct mrc_paths __rcu *paths;
};

struct mrc_cc_version {
	struct mrc_cc_profile profile;
	u64 serial; /* tells it from those before it; never 0 */
	struct rcu_head rcu;
};

struct mrc_cc_entry {
	struct mrc_profile base;
	struct mrc_cc_version __rcu *version;
};

/**
 * struct mrc_policy - constant but for @users; a change replaces it
 * @link: in nic->policies, until it is replaced or deleted; never if a QP chose it
 * @attr: as set
 * @ev: NULL for the default
 * @cc: likewise
 * @serial: its place in the list
 * @users: the list, and peers
 * @rcu: for freeing
 */
struct mrc_policy {
	struct list_head link;
	struct mrc_policy_attr attr;
	struct mrc_ev_profile *ev;
	struct mrc_cc_entry *cc;
	u32 serial;
	u32 users;
	struct rcu_head rcu;
};

/* profile.c. A @kind is what refusals call the profiles of @list. */
struct mrc_profile *mrc_profile_from(struct list_head *list, u64 id);
struct mrc_profile *mrc_profile_find(struct list_head *list, u64 id);
int mrc_profile_check_set(struct list_head *list, const char *kind, u64 id, bool online,
			  struct netlink_ext_ack *extack);
void mrc_profile_insert(struct list_head *list, struct mrc_profile *profile, u64 id);
struct mrc_profile *mrc_profile_remove(struct list_head *list, const char *kind, u64 id,
				       struct netlink_ext_ack *extack);
void mrc_profiles_init(struct mrc_nic *nic);
void mrc_profiles_clear(struct mrc_nic *nic);

/* ev_profile.c */
void mrc_ev_profiles_refresh(struct mrc_nic *nic);

/* paths.c */
struct mrc_paths *mrc_paths_create(const struct mrc_ev_profile *profile, bool port_high);
void mrc_paths_put(struct mrc_paths *paths);
struct mrc_paths *mrc_paths_newer(const struct mrc_policy *policy, const struct mrc_paths *held);
const struct mrc_path_entry *mrc_paths_find(const struct mrc_paths *paths, u8 plane, u32 entropy);
const struct mrc_path_entry *mrc_paths_srv6(const struct mrc_paths *paths, u8 plane, u32 entropy);

/* policy.c. A NULL policy is the default one. */
struct mrc_policy *mrc_policy_lookup(struct mrc_nic *nic, const struct in6_addr *peer);
struct mrc_policy *mrc_policy_get(struct mrc_nic *nic, const struct in6_addr *peer,
				  const struct mrc_policy *choice);
void mrc_policy_put(struct mrc_nic *nic, struct mrc_policy *policy);
unsigned int mrc_policy_overhead(const struct mrc_policy *policy);
unsigned int mrc_policy_path(const struct mrc_policy *policy, const struct in6_addr *peer, u8 plane,
			     u32 entropy, u8 *path);
void mrc_policies_clear(struct mrc_nic *nic);

/* NULL with the default EV profile, and for a policy that has lost its last user. */
static inline struct mrc_paths *mrc_policy_paths(const struct mrc_policy *policy)
{
	return policy && policy->ev ? rcu_dereference(policy->ev->paths) : NULL;
}

#endif /* MRC_NIC_PROFILE_H */
