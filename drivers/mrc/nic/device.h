/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Inside the NIC: the device, and what its parts offer each other.
 *
 * The data path runs with bottom halves off and under RCU: in the doorbell
 * call, in the receive softirq, in a QP's BH work and in a peer's timer.
 *
 * Locks, outermost first. No two on one line are held together.
 *   generic netlink's locks, ib_core's for unregistering
 *   RTNL (the list of NICs, planes, settings), a verbs QP's mutex
 *   ib_core's for a GID table, the listener's for sending
 *   nic->config_lock, nic->region_lock, nic->holds.lock, port->address_lock,
 *	a verbs context's mutex
 *   sender->lock, receiver->lock, peer->lock
 *   cq->lock, probes->lock, port->loopback's, netfilter's, IPsec's, and those of neighbours,
 *	qdiscs and netdevs
 *   ib_core's for event queues, the listener's for its own queue
 */
#ifndef MRC_NIC_DEVICE_H
#define MRC_NIC_DEVICE_H

#include <linux/hashtable.h>
#include <linux/xarray.h>

#include "../net/port.h"
#include "control.h"
#include "hold.h"

#define MRC_REGION_HASH_BITS 12
#define MRC_PEER_HASH_BITS 8
#define MRC_MAX_DSCP 63

extern const struct mrc_nic_listener *mrc_listener;

/* A rate limit for the data path: it takes no lock, and so refuses nothing under the limit. */
struct mrc_quota {
	unsigned long second; /* of the last use */
	atomic_t used;
};

static inline bool mrc_quota_take(struct mrc_quota *quota, int per_second)
{
	unsigned long second = jiffies / HZ;

	if (READ_ONCE(quota->second) != second && xchg(&quota->second, second) != second)
		atomic_set(&quota->used, 0);
	return atomic_add_unless(&quota->used, 1, per_second);
}

struct mrc_counters {
	u64 value[MRC_CNT_COUNT];
};

/**
 * struct mrc_nic - one device
 * @port: its planes and addresses
 * @dscp: by enum mrc_class
 * @interop: enum mrc_interop
 * @max_wimm: see mrc_nic_max_wimm()
 * @overhead: the most that any policy adds to a packet
 * @counters: summed when read
 * @qps: by number, read under RCU
 * @next_qpn: numbers are handed out in a cycle, so none returns soon
 * @qp_count: against MRC_MAX_QPS
 * @holds: memory of the early packets that its RC QPs keep
 * @region_lock: for writers
 * @region_count: against MRC_MAX_REGIONS
 * @regions: by key, read under RCU
 * @config_lock: for writers
 * @peers: by address, read under RCU
 * @formats: see profile.h
 * @ev_profiles: likewise
 * @cc_profiles: likewise
 * @policies: read under RCU
 * @last_policy: the serial number of the newest
 * @probes: those that await an answer; NULL before the first
 * @strangers: limits the answers to hosts that have no QP here
 * @ev_events: limits what the listener hears
 * @ev_events_dropped: since it last heard
 * @link: in the list of NICs, for as long as the netdev exists
 * @net: the netdev's namespace, for comparison only
 * @index: unique, and in the order of the list
 * @published: administrators can see it
 * @name: the owner's
 * @ops: the owner's callbacks
 * @owner: their argument
 */
struct mrc_nic {
	struct mrc_port port;
	u8 dscp[MRC_CLASS_COUNT];
	u32 interop;
	u16 max_wimm;
	u32 overhead;
	struct mrc_counters __percpu *counters;

	struct xarray qps;
	u32 next_qpn;
	atomic_t qp_count;
	struct mrc_hold_pool holds;

	struct mutex region_lock; /* the next two */
	u32 region_count;
	DECLARE_HASHTABLE(regions, MRC_REGION_HASH_BITS);

	struct mutex config_lock; /* peers, profiles and policies */
	DECLARE_HASHTABLE(peers, MRC_PEER_HASH_BITS);
	struct list_head formats;
	struct list_head ev_profiles;
	struct list_head cc_profiles;
	struct list_head policies;
	u32 last_policy;
	struct mrc_probes *probes;
	struct mrc_quota strangers;
	struct mrc_quota ev_events;
	atomic_t ev_events_dropped;

	struct list_head link;
	const struct net *net;
	u32 index;
	bool published;
	const char *name;
	const struct mrc_nic_ops *ops;
	void *owner;
};

static inline void mrc_count_add(struct mrc_nic *nic, enum mrc_counter counter, u64 amount)
{
	this_cpu_add(nic->counters->value[counter], amount);
}

static inline void mrc_count(struct mrc_nic *nic, enum mrc_counter counter)
{
	mrc_count_add(nic, counter, 1);
}

/* counters.c: these count and trace. */
void mrc_count_packet(struct mrc_nic *nic, const struct mrc_packet *pkt, unsigned int length,
		      bool sent);
void mrc_report_drop(struct mrc_nic *nic, enum mrc_counter reason, const struct mrc_packet *pkt);
void mrc_report_event(struct mrc_nic *nic, u32 qpn, const struct mrc_event *event);

/* announce.c */
bool mrc_nic_admit_event(struct mrc_nic *nic, struct mrc_ev_event *event);

/* planes.c */
u16 mrc_pmtu_within(u32 mtu, unsigned int overhead);
void mrc_nic_remove_planes(struct mrc_nic *nic);
void mrc_nic_plane_event(struct mrc_nic *nic, struct net_device *netdev, unsigned long event);

/* dispatch.c */
extern const struct mrc_port_ops mrc_dispatch_ops;

/* unwrap.c */
bool mrc_nic_may_unwrap(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			const struct ipv6hdr *outer);

/* cq.c: false if the CQ has overflowed. */
bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_cqe *cqe, bool solicited);

#endif /* MRC_NIC_DEVICE_H */
