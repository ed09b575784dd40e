/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What NICs report to their listener, which passes it on to administrators. */
#ifndef MRC_CORE_EVENT_H
#define MRC_CORE_EVENT_H

#include <linux/in6.h>
#include <linux/llist.h>
#include <linux/workqueue.h>

#include "../compat/compat.h"
#include "../proto/path/expand.h"
#include "counters.h"
#include "quota.h"

#define MRC_EV_EVENTS_PER_SECOND 1000

struct mrc_nic;

struct mrc_probe_answer {
	u64 cookie;
	u64 rtt; /* in nanoseconds, less @service_time */
	u64 service_time; /* as the peer reported it */
	u8 plane; /* of arrival */
};

/**
 * struct mrc_ev_event - a QP has taken an EV, or a whole plane, out of use or back
 * @profile: its EV profile
 * @value: the compact EV, if @has_value
 * @peer: the QP's
 * @reason: the counter that went up
 * @dropped: events that the rate limit has held back since the last one
 * @qpn: the QP
 * @entropy: see struct mrc_ev_info
 * @plane: the EV's
 * @whole_plane: no single EV is meant
 * @good: it is back
 * @has_value: false with the default profile, and for a whole plane
 */
struct mrc_ev_event {
	u64 profile;
	u8 value[MRC_EV_BYTES];
	struct in6_addr peer;
	enum mrc_counter reason;
	u32 dropped;
	u32 qpn;
	u32 entropy;
	u8 plane;
	bool whole_plane;
	bool good;
	bool has_value;
};

/**
 * struct mrc_path_mtu - whether a plane carries full packets to a peer
 * @peer: its address
 * @mtu: the largest IP packet that passes, or 0 if full ones do
 * @needed: the size of a full one
 * @plane: its number
 * @own_port: @mtu is that of the plane's netdev
 */
struct mrc_path_mtu {
	struct in6_addr peer;
	u16 mtu;
	u16 needed;
	u8 plane;
	bool own_port;
};

/**
 * struct mrc_nic_listener - hears from all NICs
 * @ev_changed: must not sleep; no lock is held. It is called at most MRC_EV_EVENTS_PER_SECOND times
 * @probe_answered: in a softirq with no lock held
 * @path_mtu_changed: likewise
 * @plane_changed: under the RTNL: added, deleted, denied, allowed, up or down
 * @nic_leaving: after the NIC's last report, without the RTNL. It may sleep, and
 *	the listener must be done with the NIC when it returns.
 */
struct mrc_nic_listener {
	void (*ev_changed)(const struct mrc_nic *nic, const struct mrc_ev_event *event);
	void (*probe_answered)(const struct mrc_nic *nic, const struct mrc_probe_answer *answer);
	void (*path_mtu_changed)(const struct mrc_nic *nic, const struct mrc_path_mtu *finding);
	void (*plane_changed)(const struct mrc_nic *nic, u8 number);
	void (*nic_leaving)(const struct mrc_nic *nic);
};

extern const struct mrc_nic_listener *mrc_listener;

/**
 * struct mrc_event_queue - a NIC's EV events on their way to the listener
 * @nic: whose they are
 * @quota: the rate limit
 * @dropped: events that were held back since the last one that passed
 * @queue: those that have passed
 * @work: delivers them, because a QP holds its lock when it reports one
 */
struct mrc_event_queue {
	const struct mrc_nic *nic;
	struct mrc_quota quota;
	atomic_t dropped;
	struct llist_head queue;
	struct mrc_bh_work work;
};

void mrc_event_queue_init(struct mrc_event_queue *events, const struct mrc_nic *nic);
void mrc_event_queue_cleanup(struct mrc_event_queue *events);
/* Applies the rate limit. An event that passes learns how many have not since the last. */
bool mrc_event_queue_admit(struct mrc_event_queue *events, struct mrc_ev_event *event);
/* Queues a copy of @event if it is admitted. Does not sleep. */
void mrc_event_queue_post(struct mrc_event_queue *events, struct mrc_ev_event *event);

#endif /* MRC_CORE_EVENT_H */
