/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Judges paths and planes by the fate of their packets, and probes the bad ones.
 *
 * One loss takes an EV out of use, as a dead path must not get a second packet.
 * It is probed at once, and if the loss was chance the answer brings it back
 * within a round trip. An EV that misses a probe, or loses packets much more
 * often than the others do, must answer several in a row, and waits for them
 * in a slow round that costs a small share of the traffic. Once several losses
 * have proved to be chance, it takes two in a row to put an EV out of use.
 */
#ifndef MRC_PROTO_PATH_HEALTH_H
#define MRC_PROTO_PATH_HEALTH_H

#include "ev.h"

#define MRC_URGENT_PROBES 32
/* Probes outside the slow round's pace cost this many data packets, of which so many are saved. */
#define MRC_PROBE_COST 16
#define MRC_PROBE_BUDGET (128 * MRC_PROBE_COST)
/* The unit of mrc_health.loss_rate, which is an average over about so many packets. */
#define MRC_LOSS_RATE_ONE 65536
#define MRC_LOSS_RATE_PACKETS 256

struct mrc_plane_health {
	u64 delivered_sent; /* when the newest packet that arrived was sent */
	u8 losses; /* of packets sent since */
	u8 missed_replies;
};

/**
 * struct mrc_health - what a sender knows of its paths
 * @pool: the EVs, whose states it sets
 * @planes: by number less one
 * @local: planes that can send
 * @peer: planes that the peer reports as up, or that have answered since
 * @silent: planes on which everything gets lost
 * @losing_replies: planes whose requests arrive and whose replies do not
 * @last_good: the EV that a SACK last echoed, or MRC_NO_EV
 * @loss_rate: the recent share of packets lost, over all paths
 * @false_alarms: how far losses by chance have lately outnumbered those of bad EVs
 * @budget: data packets that have not been spent on probes
 * @urgent: ring of the ids that are to be probed at once
 * @urgent_head: its first entry
 * @urgent_count: its length
 * @slow_time: of the last probe of the slow round
 * @slow_packets: data packets sent since
 * @slow_credit: probes of the slow round that need not wait
 * @slow_idle: probes of the slow round since the last data packet
 * @slow_ev: the EV that the slow round probed last
 * @slow_plane: the plane that it probed last
 * @plane_is_next: planes and EVs take turns in the slow round
 */
struct mrc_health {
	struct mrc_ev_pool *pool;
	struct mrc_plane_health planes[MRC_MAX_PLANES];
	u32 local;
	u32 peer;
	u32 silent;
	u32 losing_replies;
	u16 last_good;
	u32 loss_rate;
	u8 false_alarms;
	u16 budget;

	u16 urgent[MRC_URGENT_PROBES];
	u8 urgent_head;
	u8 urgent_count;

	u64 slow_time;
	u32 slow_packets;
	u8 slow_credit;
	u8 slow_idle;
	u16 slow_ev;
	u8 slow_plane;
	bool plane_is_next;
};

void mrc_health_init(struct mrc_health *health, struct mrc_ev_pool *pool);
void mrc_health_set_local(struct mrc_health *health, u64 now, u32 planes);
void mrc_health_set_peer(struct mrc_health *health, u64 now, u32 planes);

static inline bool mrc_health_has_plane(const struct mrc_health *health)
{
	return health->local;
}

/* Planes that can send, and are believed not to reach the peer. */
static inline u32 mrc_health_avoided(const struct mrc_health *health)
{
	return health->local & (~health->peer | health->silent);
}

/* Whether the slow round has an EV or a plane to probe. */
static inline bool mrc_health_is_degraded(const struct mrc_health *health)
{
	return health->local && (health->pool->bad || mrc_health_avoided(health));
}

/* While this is false, mrc_health_next_probe() has nothing. */
static inline bool mrc_health_may_probe(const struct mrc_health *health)
{
	return health->urgent_count || health->slow_credit || mrc_health_is_degraded(health);
}

static inline void mrc_health_sent(struct mrc_health *health)
{
	health->budget += health->budget < MRC_PROBE_BUDGET;
	health->slow_packets++;
	health->slow_idle = 0;
}

/* An EV that has a loss score has delivered a packet. */
void mrc_health_lower_score(struct mrc_health *health, u16 id);

static inline void mrc_health_delivered(struct mrc_health *health, u16 id, u64 sent)
{
	struct mrc_plane_health *plane = &health->planes[mrc_ev_plane(id) - 1];
	const struct mrc_ev *ev;

	health->loss_rate -= health->loss_rate / MRC_LOSS_RATE_PACKETS;
	if (sent > plane->delivered_sent) {
		plane->delivered_sent = sent;
		plane->losses = 0;
	}
	ev = mrc_ev_find(health->pool, id);
	if (ev && ev->loss_score)
		mrc_health_lower_score(health, id);
}

/* Whether a packet that left after @sent has crossed the plane of @id. */
static inline bool mrc_health_crossed_since(const struct mrc_health *health, u16 id, u64 sent)
{
	return health->planes[mrc_ev_plane(id) - 1].delivered_sent > sent;
}

/* False if the loss must not cut the window: its plane is down, or has a limit of its own. */
bool mrc_health_lost(struct mrc_health *health, u64 now, u16 id, u64 sent, enum mrc_event_id why);

/* A SACK echoed @id with @mark. */
void mrc_health_echoed(struct mrc_health *health, u64 now, u16 id, enum mrc_mark mark);

/* A probe on @id has been answered. */
static inline void mrc_health_set_good(struct mrc_health *health, u16 id)
{
	health->last_good = id;
}

/* Like mrc_ev_pick(), but prefers an EV that is known to have worked just now. */
u16 mrc_health_pick_good(struct mrc_health *health, u16 avoid);

/* A packet on @id arrived and asked for a SACK, and that has not come. */
void mrc_health_missed_reply(struct mrc_health *health, u16 id);

/*
 * The EV to probe now, or MRC_NO_EV. @new_return says whether to ask the
 * peer for another return path. A probe is overdue after @pto.
 */
u16 mrc_health_next_probe(struct mrc_health *health, u64 now, u64 pto, bool *new_return);
void mrc_health_answered(struct mrc_health *health, u64 now, u16 id, enum mrc_mark mark);

/* When the next probe is due, or MRC_NEVER. */
u64 mrc_health_deadline(const struct mrc_health *health, u64 pto);

#endif /* MRC_PROTO_PATH_HEALTH_H */
