/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The state of steer/, which no other folder sees.
 *
 * Profiles and routes change under the RTNL and steer->lock together, except for
 * their counts of users, which need only the latter. The data path reaches them
 * under RCU, through a route: a peer holds its route, and that its two profiles.
 */
#ifndef MRC_STEER_STATE_H
#define MRC_STEER_STATE_H

#include <linux/hashtable.h>
#include <linux/siphash.h>

#include "ev_table.h"

#define MRC_PEER_HASH_BITS 8

struct mrc_ends;
struct mrc_flow;

/**
 * struct mrc_steer - where a NIC's packets go
 * @lock: for writers
 * @peers: by address, read under RCU
 * @senders: the same, by every address that they may send from
 * @senders_lock: for its writers
 * @formats: sorted by id
 * @ev_profiles: likewise
 * @cc_profiles: likewise
 * @routes: in the order of creation, read under RCU
 * @last_route: the serial number of the newest
 * @last_peer: that of the newest peer
 * @probes: those that await an answer; NULL before the first
 * @strangers: limits the answers to hosts that have no QP here
 * @secrets: make the keys of the hello
 * @greetings: removes the peers that administrators have made
 */
struct mrc_steer {
	struct mutex lock; /* peers, profiles and routes */
	DECLARE_HASHTABLE(peers, MRC_PEER_HASH_BITS);
	DECLARE_HASHTABLE(senders, MRC_PEER_HASH_BITS);
	spinlock_t senders_lock; /* @senders */
	struct list_head formats;
	struct list_head ev_profiles;
	struct list_head cc_profiles;
	struct list_head routes;
	u32 last_route;
	u32 last_peer;
	struct mrc_probes *probes;
	struct mrc_quota strangers;
	siphash_key_t secrets[2];
	struct delayed_work greetings;
};

/* What the three kinds of profile have in common. */
struct mrc_profile {
	struct list_head link;
	u64 id;
	u32 users;
	bool online;
	struct rcu_head rcu;
};

struct mrc_format {
	struct mrc_profile base;
	struct mrc_format_attr attr;
};

/**
 * struct mrc_ev_profile - an EV profile
 * @base: its id and state
 * @attr: as set, with the size filled in
 * @evs: compact
 * @format: while online, unless the mode is automatic
 * @table: while online
 */
struct mrc_ev_profile {
	struct mrc_profile base;
	struct mrc_ev_profile_attr attr;
	struct mrc_ev_value *evs;
	struct mrc_format *format;
	struct mrc_ev_table __rcu *table;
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
 * struct mrc_route - constant but for @users; a change replaces it
 * @link: in steer->routes, until it is replaced or deleted; never if a QP chose it
 * @attr: as set
 * @ev: NULL for the default
 * @cc: likewise
 * @serial: its place in the list
 * @users: the list, and peers
 * @rcu: for freeing
 */
struct mrc_route {
	struct list_head link;
	struct mrc_route_attr attr;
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

/* ev_profile.c */
void mrc_ev_profiles_refresh(struct mrc_nic *nic);

/* route.c. A NULL route is the default one. */
struct mrc_route *mrc_route_lookup(struct mrc_nic *nic, const struct in6_addr *peer);
struct mrc_route *mrc_route_get(struct mrc_nic *nic, const struct in6_addr *peer,
				const struct mrc_route *choice);
void mrc_route_put(struct mrc_nic *nic, struct mrc_route *route);
unsigned int mrc_route_overhead(const struct mrc_route *route);
unsigned int mrc_route_srv6_path(const struct mrc_route *route, const struct in6_addr *peer,
				 u8 plane, u32 entropy, u8 *path);
void mrc_routes_clear(struct mrc_nic *nic);

/* NULL with the default EV profile, and for a route that has lost its last user. */
static inline struct mrc_ev_table *mrc_route_ev_table(const struct mrc_route *route)
{
	return route && route->ev ? rcu_dereference(route->ev->table) : NULL;
}

/* peer.c */
void mrc_peers_announce_planes(struct mrc_nic *nic);
void mrc_peers_review_host(struct mrc_nic *nic);
void mrc_peers_forget_plane(struct mrc_nic *nic, u8 number);

/* greeting.c */
void mrc_greetings_init(struct mrc_steer *steer);
void mrc_greetings_cleanup(struct mrc_steer *steer);
/* Under RCU. If a peer between @ends has other addresses on @plane, puts those in their place. */
void mrc_nic_find_way(struct mrc_nic *nic, u8 plane, struct mrc_ends *ends);

/* probe.c. Sizes are of the outermost IP packet, and the overhead is all before the BTH. */
const char *mrc_probe_ends_fault(struct mrc_nic *nic, struct mrc_ends *ends);
unsigned int mrc_probe_overhead(const struct mrc_flow *flow);
unsigned int mrc_probe_plain_size(const struct mrc_flow *flow);
int mrc_probe_send_padded(const struct mrc_flow *flow, struct mrc_packet *pkt, unsigned int size);
bool mrc_probe_awaits_wrapped(struct mrc_nic *nic, const struct mrc_arrival *arrival);
bool mrc_probe_receive(struct mrc_nic *nic, const struct mrc_frame *frame,
		       const struct mrc_packet *pkt, u64 arrival);

#endif /* MRC_STEER_STATE_H */
