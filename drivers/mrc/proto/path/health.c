// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/limits.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "health.h"

/*
 * Each loss adds to an EV's loss score. Each delivery takes off enough to cancel
 * twice the QP's own loss rate, so uniform loss makes no EV look lossy at any rate.
 */
#define SCORE_PER_LOSS 64
#define LOSSY_SCORE (SCORE_PER_LOSS * 5 / 2)

/*
 * Taking an EV for bad takes one off false_alarms, and an answer to its first probe
 * adds two. From this count on, one loss is not enough to take an EV for bad.
 */
#define MANY_FALSE_ALARMS 3
#define MAX_FALSE_ALARMS 8

/* 16 bits of that time span a second. An old probe that looks new only costs its EV a turn. */
#define PROBE_TIME_SHIFT 14
#define ANSWERS_AFTER_SILENCE 3
#define ANSWERS_IF_LOSSY 8

#define LOSSES_FOR_SILENT_PLANE 8
#define MISSED_FOR_NEW_RETURN 3

/* The slow round sends a probe for so many data packets, or after a time if they are few. */
#define SLOW_PACKETS 256
#define SLOW_PTOS 8
#define SLOW_MIN_INTERVAL (10 * NSEC_PER_MSEC)
/* With no data at all the time doubles, and the round stops after this many probes. */
#define SLOW_IDLE_PROBES 8

static struct mrc_plane_health *plane_health(struct mrc_health *health, u16 id)
{
	return &health->planes[mrc_ev_plane(id) - 1];
}

/* Call before an EV or plane goes bad, so that its first slow probe waits a whole interval. */
static void start_slow_round(struct mrc_health *health, u64 now)
{
	if (mrc_health_is_degraded(health))
		return;
	health->slow_time = now;
	health->slow_packets = 0;
}

/* What befell the EVs of a plane that was down says nothing about them. */
static void reset_plane_health(struct mrc_health *health, u64 now, u8 plane)
{
	u16 index;

	health->planes[plane - 1] = (struct mrc_plane_health){ .delivered_sent = now };
	for (index = 0; index < health->pool->planes[plane - 1].count; index++) {
		u16 id = mrc_ev_id(plane, index);
		struct mrc_ev *ev = mrc_ev_find(health->pool, id);

		ev->loss_score = 0;
		ev->skip_share = 0;
		mrc_ev_set_state(health->pool, id, MRC_EV_GOOD, MRC_EVENT_EV_GOOD_PLANE);
	}
}

/* With no plane believed to work, the best guess is better than sending nothing. */
static void update_usable(struct mrc_health *health, u64 now)
{
	u32 reported = health->local & health->peer ?: health->local;
	u32 usable = reported & ~health->silent ?: reported;
	u32 gained;

	for (gained = usable & ~health->pool->usable; gained; gained &= gained - 1)
		reset_plane_health(health, now, __ffs(gained));
	health->pool->usable = usable;
	mrc_shares_set_planes(health->pool->shares, now, reported);
}

void mrc_health_init(struct mrc_health *health, struct mrc_ev_pool *pool)
{
	health->pool = pool;
	health->peer = MRC_ALL_PLANES;
	health->budget = MRC_PROBE_BUDGET;
	health->last_good = MRC_NO_EV;
}

void mrc_health_set_local(struct mrc_health *health, u64 now, u32 planes)
{
	start_slow_round(health, now);
	health->local = planes & MRC_ALL_PLANES;
	health->silent &= health->local;
	mrc_ev_add_planes(health->pool, health->local);
	update_usable(health, now);
}

void mrc_health_set_peer(struct mrc_health *health, u64 now, u32 planes)
{
	start_slow_round(health, now);
	/* A plane that the peer newly reports as up gets a fresh chance. */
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

void mrc_health_lower_score(struct mrc_health *health, u16 id)
{
	u32 credit = 1 + 2 * SCORE_PER_LOSS * health->loss_rate / MRC_LOSS_RATE_ONE;
	struct mrc_ev *ev = mrc_ev_find(health->pool, id);

	ev->loss_score -= min_t(u32, ev->loss_score, credit);
}

/* Counts a loss against an EV, and takes it for bad unless single losses have been chance. */
static void count_ev_loss(struct mrc_health *health, u64 now, u16 id, enum mrc_event_id why)
{
	struct mrc_ev *ev = mrc_ev_find(health->pool, id);

	if (!ev || ev->state > MRC_EV_SKIP || !mrc_ev_may_assume_bad(health->pool))
		return;
	ev->loss_score = min_t(u32, ev->loss_score + SCORE_PER_LOSS, U8_MAX);
	if (why == MRC_EVENT_EV_BAD_LOSS && health->false_alarms >= MANY_FALSE_ALARMS &&
	    ev->loss_score < 2 * SCORE_PER_LOSS)
		return;

	start_slow_round(health, now);
	mrc_ev_set_state(health->pool, id, MRC_EV_ASSUMED_BAD, why);
	ev->awaits_answer = false;
	ev->first_probe = false;

	/* Only an EV whose loss may well be chance is probed at once; the others wait. */
	if (ev->loss_score >= LOSSY_SCORE) {
		ev->countdown = ANSWERS_IF_LOSSY;
	} else if (why == MRC_EVENT_EV_BAD_PEER) {
		ev->countdown = ANSWERS_AFTER_SILENCE;
	} else {
		ev->countdown = 1;
		ev->first_probe = true;
		health->false_alarms -= !!health->false_alarms;
		probe_urgently(health, id);
	}
}

/* Finding a dead plane EV by EV would cost a packet for each of them. */
static void count_plane_loss(struct mrc_health *health, u64 now, u16 id, u64 sent)
{
	struct mrc_plane_health *plane = plane_health(health, id);
	u8 number = mrc_ev_plane(id);

	/* If a later packet has crossed the plane, this loss does not mean that it is dead. */
	if (sent <= plane->delivered_sent || health->silent & BIT(number) ||
	    ++plane->losses < LOSSES_FOR_SILENT_PLANE)
		return;
	mrc_notify(health->pool->observer, MRC_EVENT_EV_PLANE_SILENT, 0, 0, number);
	health->silent |= BIT(number);
	update_usable(health, now);
	probe_urgently(health, id);
}

bool mrc_health_lost(struct mrc_health *health, u64 now, u16 id, u64 sent, enum mrc_event_id why)
{
	bool own_fault =
		mrc_shares_is_worse(health->pool->shares, mrc_ev_plane(id), health->pool->usable);

	if (!(health->pool->usable & BIT(mrc_ev_plane(id))))
		return false;
	if (!own_fault)
		health->loss_rate +=
			(MRC_LOSS_RATE_ONE - health->loss_rate) / MRC_LOSS_RATE_PACKETS;
	count_ev_loss(health, now, id, why);
	count_plane_loss(health, now, id, sent);
	return !own_fault;
}

void mrc_health_echoed(struct mrc_health *health, u64 now, u16 id, enum mrc_mark mark)
{
	plane_health(health, id)->missed_replies = 0;
	mrc_health_set_good(health, id);
	if (mark == MRC_MARK_SKIP_ONCE)
		mrc_ev_congested(health->pool, id, MRC_EVENT_EV_SKIP_ECN);
	else if (mark == MRC_MARK_ALWAYS_SKIP)
		count_ev_loss(health, now, id, MRC_EVENT_EV_BAD_PEER);
}

u16 mrc_health_pick_good(struct mrc_health *health, u16 avoid)
{
	const struct mrc_ev *ev = mrc_ev_find(health->pool, health->last_good);

	if (ev && ev->state <= MRC_EV_SKIP && health->last_good != avoid &&
	    health->pool->usable & BIT(mrc_ev_plane(health->last_good)))
		return health->last_good;
	return mrc_ev_pick(health->pool, avoid);
}

void mrc_health_missed_reply(struct mrc_health *health, u16 id)
{
	struct mrc_plane_health *plane = plane_health(health, id);

	if (++plane->missed_replies < MISSED_FOR_NEW_RETURN)
		return;
	plane->missed_replies = 0;
	health->losing_replies |= BIT(mrc_ev_plane(id));
	probe_urgently(health, id);
}

u64 mrc_health_deadline(const struct mrc_health *health, u64 pto)
{
	u64 interval = max_t(u64, SLOW_PTOS * pto, SLOW_MIN_INTERVAL);

	if (!mrc_health_is_degraded(health) || health->slow_idle >= SLOW_IDLE_PROBES)
		return MRC_NEVER;
	return health->slow_time + (interval << health->slow_idle);
}

static bool take_slow_turn(struct mrc_health *health, u64 now, u64 pto)
{
	if (!mrc_health_is_degraded(health) ||
	    (health->slow_packets < SLOW_PACKETS && now < mrc_health_deadline(health, pto)))
		return false;
	health->slow_time = now;
	health->slow_packets = 0;
	health->slow_idle++;
	return true;
}

static u16 next_slow_probe(struct mrc_health *health)
{
	struct mrc_ev_pool *pool = health->pool;
	u32 avoided = mrc_health_avoided(health);
	u16 id = MRC_NO_EV;

	health->plane_is_next = avoided && !health->plane_is_next;
	if (!health->plane_is_next)
		id = mrc_ev_next_bad(pool, health->slow_ev);
	if (id != MRC_NO_EV) {
		health->slow_ev = id;
	} else if (avoided) {
		health->slow_plane = mrc_plane_after(avoided, health->slow_plane);
		id = mrc_ev_any(pool, health->slow_plane);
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

static bool start_probe(struct mrc_health *health, u64 now, u64 pto, u16 id)
{
	struct mrc_ev *ev = mrc_ev_find(health->pool, id);
	u16 time = now >> PROBE_TIME_SHIFT;

	if (!ev || ev->state == MRC_EV_DENIED || !(health->local & BIT(mrc_ev_plane(id))))
		return false;
	if (ev->awaits_answer) {
		if ((u16)(time - ev->probe_time) <=
		    min_t(u64, pto >> PROBE_TIME_SHIFT, U16_MAX / 4))
			return false;
		/* The last probe went unanswered, so the count of answers starts again. */
		ev->first_probe = false;
		ev->countdown =
			ev->loss_score >= LOSSY_SCORE ? ANSWERS_IF_LOSSY : ANSWERS_AFTER_SILENCE;
	}
	ev->awaits_answer = true;
	ev->probe_time = time;
	return true;
}

static u16 choose_probe(struct mrc_health *health, u64 now, u64 pto)
{
	u16 id;

	while (health->budget >= MRC_PROBE_COST && (health->urgent_count || health->slow_credit)) {
		if (health->urgent_count) {
			id = next_urgent_probe(health);
		} else {
			id = next_slow_probe(health);
			health->slow_credit--;
		}
		if (start_probe(health, now, pto, id)) {
			health->budget -= MRC_PROBE_COST;
			return id;
		}
	}
	if (!take_slow_turn(health, now, pto))
		return MRC_NO_EV;
	id = next_slow_probe(health);
	return start_probe(health, now, pto, id) ? id : MRC_NO_EV;
}

u16 mrc_health_next_probe(struct mrc_health *health, u64 now, u64 pto, bool *new_return)
{
	u16 id = choose_probe(health, now, pto);

	if (id != MRC_NO_EV) {
		u32 plane = BIT(mrc_ev_plane(id));

		/* A plane that is avoided carries no data that would mend its way back. */
		*new_return = (health->losing_replies | mrc_health_avoided(health)) & plane;
		health->losing_replies &= ~plane;
	}
	return id;
}

static void plane_answered(struct mrc_health *health, u64 now, u8 plane)
{
	if (!(mrc_health_avoided(health) & BIT(plane)))
		return;
	mrc_notify(health->pool->observer, MRC_EVENT_EV_PLANE_ANSWERED, 0, 0, plane);
	health->planes[plane - 1].losses = 0;
	health->silent &= ~BIT(plane);
	health->peer |= BIT(plane);
	update_usable(health, now);
}

void mrc_health_answered(struct mrc_health *health, u64 now, u16 id, enum mrc_mark mark)
{
	struct mrc_ev *ev = mrc_ev_find(health->pool, id);

	if (!ev || !ev->awaits_answer)
		return;
	ev->awaits_answer = false;
	if (mark == MRC_MARK_ALWAYS_SKIP)
		return;
	plane_answered(health, now, mrc_ev_plane(id));
	if (ev->state != MRC_EV_ASSUMED_BAD)
		return;

	if (ev->first_probe)
		health->false_alarms = min(health->false_alarms + 2, MAX_FALSE_ALARMS);
	if (ev->countdown > 1) {
		/* One repair mends many EVs, so each answer from one sends for two more. */
		if (ev->loss_score < LOSSY_SCORE)
			health->slow_credit = min(health->slow_credit + 2, MRC_URGENT_PROBES);
		ev->countdown--;
		probe_urgently(health, id);
		return;
	}
	mrc_ev_set_state(health->pool, id, mark == MRC_MARK_SKIP_ONCE ? MRC_EV_SKIP : MRC_EV_GOOD,
			 MRC_EVENT_EV_GOOD_PROBE);
}
