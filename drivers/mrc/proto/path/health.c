// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "health.h"

/*
 * Each loss adds to an EV's suspicion. Each delivery takes off enough to cancel
 * twice the QP's own loss rate, so uniform loss makes no suspects at any rate.
 */
#define SUSPICION_PER_LOSS 64
#define SUSPECT (SUSPICION_PER_LOSS * 5 / 2)

/* A retirement takes one off the acquittals, and an answer to its first probe adds two. */
#define LENIENT 3
#define MAX_ACQUITTALS 8

#define PROBE_TIME_SHIFT 10
#define ANSWERS_AFTER_SILENCE 3
#define ANSWERS_FOR_SUSPECT 8

#define LOSSES_FOR_SILENT_PLANE 8
#define MISSED_FOR_NEW_RETURN 3

/* The slow round sends a probe for so many data packets, or after a time if they are few. */
#define SLOW_PACKETS 256
#define SLOW_PATIENCES 8
#define SLOW_MIN_INTERVAL (10 * NSEC_PER_MSEC)
/* With no data at all the time doubles, and the round stops after this many probes. */
#define SLOW_IDLE_PROBES 8

static struct mrc_plane_health *plane_of(struct mrc_health *health, u16 id)
{
	return &health->planes[mrc_ev_plane(id) - 1];
}

/* Call before adding a patient, so that its first slow probe waits a whole interval. */
static void start_slow_round(struct mrc_health *health, u64 now)
{
	if (mrc_health_has_patients(health))
		return;
	health->slow_time = now;
	health->slow_packets = 0;
}

/* What befell the EVs of a plane that was down says nothing about them. */
static void forgive_plane(struct mrc_health *health, u64 now, u8 plane)
{
	u16 index;

	health->planes[plane - 1] = (struct mrc_plane_health){ .delivered_sent = now };
	for (index = 0; index < health->table.planes[plane - 1].count; index++) {
		u16 id = mrc_ev_id(plane, index);
		struct mrc_ev *ev = mrc_ev_find(&health->table, id);

		ev->suspicion = 0;
		ev->shun = 0;
		mrc_ev_set_state(&health->table, id, MRC_EV_GOOD, MRC_EVENT_EV_GOOD_PLANE);
	}
}

/* With no plane believed to work, the best guess is better than sending nothing. */
static void update_usable(struct mrc_health *health, u64 now)
{
	u32 reported = health->local & health->peer ?: health->local;
	u32 usable = reported & ~health->silent ?: reported;
	u32 gained;

	for (gained = usable & ~health->table.usable; gained; gained &= gained - 1)
		forgive_plane(health, now, __ffs(gained));
	health->table.usable = usable;
}

void mrc_health_init(struct mrc_health *health, const struct mrc_connection *conn, u16 ev_count)
{
	mrc_ev_init(&health->table, conn, ev_count);
	health->peer = MRC_ALL_PLANES;
	health->budget = MRC_PROBE_BUDGET;
	health->proven = MRC_NO_EV;
}

void mrc_health_set_local(struct mrc_health *health, u64 now, u32 planes)
{
	start_slow_round(health, now);
	health->local = planes & MRC_ALL_PLANES;
	health->silent &= health->local;
	mrc_ev_add_planes(&health->table, health->local);
	update_usable(health, now);
}

void mrc_health_set_peer(struct mrc_health *health, u64 now, u32 planes)
{
	start_slow_round(health, now);
	health->silent &= health->peer | ~planes;
	health->peer = planes;
	update_usable(health, now);
}

static void probe_urgently(struct mrc_health *health, u16 id)
{
	if (health->urgent_count < MRC_URGENT_PROBES)
		health->urgent[(health->urgent_head + health->urgent_count++) % MRC_URGENT_PROBES] =
			id;
}

void mrc_health_relieve(struct mrc_health *health, u16 id)
{
	u32 relief = 1 + 2 * SUSPICION_PER_LOSS * health->loss_rate / MRC_LOSS_RATE_ONE;
	struct mrc_ev *ev = mrc_ev_find(&health->table, id);

	ev->suspicion -= min_t(u32, ev->suspicion, relief);
}

static void accuse(struct mrc_health *health, u64 now, u16 id, enum mrc_event_id why)
{
	struct mrc_ev *ev = mrc_ev_find(&health->table, id);

	if (!ev || ev->state > MRC_EV_SKIP || !mrc_ev_may_retire(&health->table))
		return;
	ev->suspicion = min_t(u32, ev->suspicion + SUSPICION_PER_LOSS, U8_MAX);
	if (why == MRC_EVENT_EV_BAD_LOSS && health->acquittals >= LENIENT &&
	    ev->suspicion < 2 * SUSPICION_PER_LOSS)
		return;

	start_slow_round(health, now);
	mrc_ev_set_state(&health->table, id, MRC_EV_ASSUMED_BAD, why);
	ev->awaits_answer = false;
	ev->first_probe = false;

	if (ev->suspicion >= SUSPECT) {
		ev->countdown = ANSWERS_FOR_SUSPECT;
	} else if (why == MRC_EVENT_EV_BAD_PEER) {
		ev->countdown = ANSWERS_AFTER_SILENCE;
	} else {
		ev->countdown = 1;
		ev->first_probe = true;
		health->acquittals -= !!health->acquittals;
		probe_urgently(health, id);
	}
}

/* Finding a dead plane EV by EV would cost a packet for each of them. */
static void blame_plane(struct mrc_health *health, u64 now, u16 id, u64 sent)
{
	struct mrc_plane_health *plane = plane_of(health, id);
	u8 number = mrc_ev_plane(id);

	if (sent <= plane->delivered_sent || health->silent & BIT(number) ||
	    ++plane->losses < LOSSES_FOR_SILENT_PLANE)
		return;
	mrc_notify(health->table.observer, MRC_EVENT_EV_PLANE_SILENT, 0, 0, number);
	health->silent |= BIT(number);
	update_usable(health, now);
	probe_urgently(health, id);
}

bool mrc_health_lost(struct mrc_health *health, u64 now, u16 id, u64 sent, enum mrc_event_id why)
{
	if (!(health->table.usable & BIT(mrc_ev_plane(id))))
		return false;
	health->loss_rate += (MRC_LOSS_RATE_ONE - health->loss_rate) / MRC_LOSS_RATE_PACKETS;
	accuse(health, now, id, why);
	blame_plane(health, now, id, sent);
	return true;
}

void mrc_health_echoed(struct mrc_health *health, u64 now, u16 id, enum mrc_mark mark)
{
	plane_of(health, id)->missed_replies = 0;
	mrc_health_prove(health, id);
	if (mark == MRC_MARK_SKIP_ONCE)
		mrc_ev_congested(&health->table, id, MRC_EVENT_EV_SKIP_ECN);
	else if (mark == MRC_MARK_ALWAYS_SKIP)
		accuse(health, now, id, MRC_EVENT_EV_BAD_PEER);
}

u16 mrc_health_pick_proven(struct mrc_health *health, u16 avoid)
{
	const struct mrc_ev *ev = mrc_ev_find(&health->table, health->proven);

	if (ev && ev->state <= MRC_EV_SKIP && health->proven != avoid &&
	    health->table.usable & BIT(mrc_ev_plane(health->proven)))
		return health->proven;
	return mrc_ev_pick(&health->table, avoid);
}

void mrc_health_trimmed(struct mrc_health *health, u16 id)
{
	mrc_ev_congested(&health->table, id, MRC_EVENT_EV_SKIP_TRIM);
}

void mrc_health_missed_reply(struct mrc_health *health, u16 id)
{
	struct mrc_plane_health *plane = plane_of(health, id);

	if (++plane->missed_replies < MISSED_FOR_NEW_RETURN)
		return;
	plane->missed_replies = 0;
	health->unheard |= BIT(mrc_ev_plane(id));
	probe_urgently(health, id);
}

u64 mrc_health_deadline(const struct mrc_health *health, u64 patience)
{
	u64 interval = max_t(u64, SLOW_PATIENCES * patience, SLOW_MIN_INTERVAL);

	if (!mrc_health_has_patients(health) || health->slow_idle >= SLOW_IDLE_PROBES)
		return MRC_NEVER;
	return health->slow_time + (interval << health->slow_idle);
}

static bool take_slow_turn(struct mrc_health *health, u64 now, u64 patience)
{
	if (!mrc_health_has_patients(health) ||
	    (health->slow_packets < SLOW_PACKETS && now < mrc_health_deadline(health, patience)))
		return false;
	health->slow_time = now;
	health->slow_packets = 0;
	health->slow_idle++;
	return true;
}

static u16 next_slow_probe(struct mrc_health *health)
{
	struct mrc_ev_pool *table = &health->table;
	u32 avoided = mrc_health_avoided(health);
	u16 id = MRC_NO_EV;

	health->plane_is_next = avoided && !health->plane_is_next;
	if (!health->plane_is_next)
		id = mrc_ev_next_bad(table, health->slow_ev);
	if (id != MRC_NO_EV) {
		health->slow_ev = id;
	} else if (avoided) {
		health->slow_plane = mrc_plane_after(avoided, health->slow_plane);
		id = mrc_ev_any(table, health->slow_plane);
	}
	return id;
}

static u16 next_urgent_probe(struct mrc_health *health)
{
	u16 id = health->urgent[health->urgent_head];

	health->urgent_head = (health->urgent_head + 1) % MRC_URGENT_PROBES;
	health->urgent_count--;
	return id;
}

static bool start_probe(struct mrc_health *health, u64 now, u64 patience, u16 id)
{
	struct mrc_ev *ev = mrc_ev_find(&health->table, id);
	u32 time = now >> PROBE_TIME_SHIFT;

	if (!ev || ev->state == MRC_EV_DENIED || !(health->local & BIT(mrc_ev_plane(id))))
		return false;
	if (ev->awaits_answer) {
		if (time - ev->probe_time <= patience >> PROBE_TIME_SHIFT)
			return false;
		ev->first_probe = false;
		ev->countdown =
			ev->suspicion >= SUSPECT ? ANSWERS_FOR_SUSPECT : ANSWERS_AFTER_SILENCE;
	}
	ev->awaits_answer = true;
	ev->probe_time = time;
	return true;
}

static u16 choose_probe(struct mrc_health *health, u64 now, u64 patience)
{
	u16 id;

	while (health->budget >= MRC_PROBE_COST && (health->urgent_count || health->slow_credit)) {
		if (health->urgent_count) {
			id = next_urgent_probe(health);
		} else {
			id = next_slow_probe(health);
			health->slow_credit--;
		}
		if (start_probe(health, now, patience, id)) {
			health->budget -= MRC_PROBE_COST;
			return id;
		}
	}
	if (!take_slow_turn(health, now, patience))
		return MRC_NO_EV;
	id = next_slow_probe(health);
	return start_probe(health, now, patience, id) ? id : MRC_NO_EV;
}

u16 mrc_health_next_probe(struct mrc_health *health, u64 now, u64 patience, bool *new_return)
{
	u16 id = choose_probe(health, now, patience);

	if (id != MRC_NO_EV) {
		u32 plane = BIT(mrc_ev_plane(id));

		/* A plane that is avoided carries no data that would mend its way back. */
		*new_return = (health->unheard | mrc_health_avoided(health)) & plane;
		health->unheard &= ~plane;
	}
	return id;
}

static void plane_answered(struct mrc_health *health, u64 now, u8 plane)
{
	if (!(mrc_health_avoided(health) & BIT(plane)))
		return;
	mrc_notify(health->table.observer, MRC_EVENT_EV_PLANE_ANSWERED, 0, 0, plane);
	health->planes[plane - 1].losses = 0;
	health->silent &= ~BIT(plane);
	health->peer |= BIT(plane);
	update_usable(health, now);
}

void mrc_health_answered(struct mrc_health *health, u64 now, u16 id, enum mrc_mark mark)
{
	struct mrc_ev *ev = mrc_ev_find(&health->table, id);

	if (!ev || !ev->awaits_answer)
		return;
	ev->awaits_answer = false;
	if (mark == MRC_MARK_ALWAYS_SKIP)
		return;
	plane_answered(health, now, mrc_ev_plane(id));
	if (ev->state != MRC_EV_ASSUMED_BAD)
		return;

	if (ev->first_probe)
		health->acquittals = min(health->acquittals + 2, MAX_ACQUITTALS);
	if (ev->countdown > 1) {
		/* One repair mends many EVs, so each answer from one sends for two more. */
		if (ev->suspicion < SUSPECT)
			health->slow_credit = min(health->slow_credit + 2, MRC_URGENT_PROBES);
		ev->countdown--;
		probe_urgently(health, id);
		return;
	}
	mrc_ev_set_state(&health->table, id, mark == MRC_MARK_SKIP_ONCE ? MRC_EV_SKIP : MRC_EV_GOOD,
			 MRC_EVENT_EV_GOOD_PROBE);
}
