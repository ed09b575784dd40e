// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The deadlines of a channel's sending end:
 *
 *   PTO     Replies have stopped: send a tail-loss probe, whose answer shows what
 *           is lost. This probe timeout follows the RTT, and uses up no retries.
 *   ACK     The awaited packet was SACKed and its transport ACK has not come: probe.
 *   retry   The QP's own schedule. It starts again with every sign of progress,
 *           resends the oldest packet, and in the end gives up.
 *   pause   The peer has stalled, or keeps refusing one packet. The three above
 *           stand still meanwhile.
 *   health  A bad EV is due for a probe; see path/health.c.
 */
#include <linux/limits.h>

#include "tx_internal.h"

#define TIMEOUT_UNIT 1024ULL
/* Many paths may be dead, each way, so probes back off slowly. */
#define PROBES_PER_DOUBLING 4
#define MAX_BACKOFF 20
/* Another implementation may not ACK a probe, so after this many it gets a duplicate. */
#define PROBES_BEFORE_DUPLICATE 2
/* However short the timeout, a silent peer is given this many round trips. */
#define MIN_SILENCE_IN_RTTS 4
/*
 * ARP and ND try three times, a second apart. A request that the peer or a router
 * loses cannot be seen from here, so any silence is given the time for one retry,
 * as far as that is within the factor by which InfiniBand lets a timeout run late.
 */
#define ONE_NEIGHBOUR_RETRY (1500 * NSEC_PER_MSEC)
#define ALL_NEIGHBOUR_RETRIES (3500 * NSEC_PER_MSEC)
#define TIMEOUT_TOLERANCE 4
/* Longer pauses after NACKs would leave the path to the senders that had better luck. */
#define MAX_NACK_BACKOFF 5

static u64 qp_timeout(const struct mrc_tx *tx, unsigned int doublings)
{
	return TIMEOUT_UNIT << min_t(unsigned int, tx->config.timeout + doublings, MRC_MAX_TIMEOUT);
}

static bool retries_used_up(const struct mrc_tx *tx)
{
	return tx->config.retry_exp < MRC_RETRY_FOREVER &&
	       tx->timers.retries >= tx->config.retry_linear + tx->config.retry_exp;
}

/* How long the current step of the retry schedule lasts. */
static u64 retry_wait(const struct mrc_tx *tx)
{
	const struct mrc_timers *timers = &tx->timers;
	u64 wait = qp_timeout(tx, timers->retries - min(timers->retries, tx->config.retry_linear));

	/*
	 * A peer that answers gets the time for a probe and a resend in each step. So does one
	 * that has acknowledged everything, and only owes responses: it may be resending those.
	 */
	if (mrc_health_has_plane(tx->health) && (timers->heard || !tx->has_awaited))
		return max(wait, 2 * mrc_rtt_pto(&tx->rtt));
	return wait;
}

/* How long after the last progress the channel gives up, if its retries took @scheduled. */
static u64 longest_silence(const struct mrc_tx *tx, u64 scheduled)
{
	u64 for_neighbour = tx->timers.unresolved ?
				    ALL_NEIGHBOUR_RETRIES :
				    min_t(u64, TIMEOUT_TOLERANCE * scheduled, ONE_NEIGHBOUR_RETRY);

	return max3(scheduled, for_neighbour, MIN_SILENCE_IN_RTTS * tx->rtt.smoothed);
}

static u64 retry_deadline(const struct mrc_tx *tx)
{
	const struct mrc_timers *timers = &tx->timers;
	u64 deadline = timers->retry_start + retry_wait(tx);

	/* The time for a neighbour is no use to a channel that has no plane to ask by. */
	if (!mrc_health_has_plane(tx->health) || !retries_used_up(tx))
		return deadline;
	return timers->last_progress + longest_silence(tx, deadline - timers->last_progress);
}

static u64 pto_deadline(const struct mrc_tx *tx)
{
	const struct mrc_timers *timers = &tx->timers;
	u8 backoff = min_t(u8, timers->probe_timeouts / PROBES_PER_DOUBLING, MAX_BACKOFF);
	u64 interval = mrc_rtt_pto(&tx->rtt) << backoff;

	if (!mrc_health_has_plane(tx->health))
		return MRC_NEVER;
	if (timers->ack_wait_start)
		return timers->ack_wait_start + interval;
	if (tx->flight.first == tx->flight.next)
		return MRC_NEVER;
	/* While replies are still coming in, the rest may be queued behind them. */
	return max(timers->last_send + interval,
		   timers->last_progress + mrc_rtt_reorder_window(&tx->rtt));
}

u64 mrc_tx_deadline(const struct mrc_tx *tx)
{
	u64 health;

	if (tx->status != MRC_STATUS_OK)
		return MRC_NEVER;
	health = mrc_health_deadline(tx->health, mrc_rtt_pto(&tx->rtt));
	if (!tx->timers.running)
		return health;
	if (tx->timers.pause_end)
		return min(health, tx->timers.pause_end);
	return min3(health, retry_deadline(tx), pto_deadline(tx));
}

static void restart_schedule(struct mrc_timers *timers, u64 now)
{
	timers->last_progress = max(timers->last_progress, now);
	timers->retry_start = timers->last_progress;
	timers->last_retry = timers->last_progress;
	timers->retries = 0;
	timers->nacks = 0;
	timers->probe_timeouts = 0;
	timers->heard = false;
	timers->unresolved = false;
}

/* Unlike progress on this channel, it does not put off the probe for a lost tail. */
void mrc_tx_keep_alive(struct mrc_tx *tx, u64 now)
{
	tx->timers.retry_start = max(tx->timers.retry_start, now);
	tx->timers.last_retry = tx->timers.retry_start;
	tx->timers.retries = 0;
}

void mrc_tx_await_neighbour(struct mrc_tx *tx)
{
	tx->timers.unresolved = true;
}

void mrc_tx_start_timers(struct mrc_tx *tx, u64 now)
{
	tx->timers.running = true;
	restart_schedule(&tx->timers, now);
	mrc_cc_restart(tx->cc);
}

void mrc_tx_note_reply(struct mrc_tx *tx, u64 now, bool progress)
{
	struct mrc_timers *timers = &tx->timers;

	timers->unanswered = 0;
	if (!progress) {
		timers->heard = true;
		return;
	}
	restart_schedule(timers, now);
	timers->tlp_due = false;
	if (!timers->ack_wait_start && mrc_tx_lacks_ack(tx))
		timers->ack_wait_start = now;
}

/* Takes one retry; false if there is none left, and the channel has failed. */
static bool use_retry(struct mrc_tx *tx, u64 now)
{
	if (retries_used_up(tx)) {
		mrc_tx_abort(tx, MRC_STATUS_RETRY_EXCEEDED);
		return false;
	}
	tx->timers.retries += tx->timers.retries < U8_MAX;
	tx->timers.last_retry = now;
	return true;
}

/*
 * NACKs count only if they hold up the whole channel, and use up retries no faster
 * than silence would. The pauses give the cause time to pass, and let many
 * senders share less than a packet each.
 */
void mrc_tx_charge_nack(struct mrc_tx *tx, u64 now, u32 seq)
{
	struct mrc_timers *timers = &tx->timers;
	u64 sent = mrc_flight_slot(&tx->flight, seq)->sent;
	u64 pause;

	if (seq != tx->flight.first || timers->last_progress > sent)
		return;
	if (now >= timers->last_retry + retry_wait(tx) && !use_retry(tx, now))
		return;
	timers->retry_start = max(timers->retry_start, now);
	timers->nacks += timers->nacks < U8_MAX;
	/* The first NACK is acted on at once. After that the pause doubles from one RTT. */
	if (timers->nacks < 2 || now <= sent)
		return;
	pause = min_t(u64, now - sent, U32_MAX) << min_t(u8, timers->nacks - 2, MAX_NACK_BACKOFF);
	timers->pause_end = now + min(pause, qp_timeout(tx, 0));
}

void mrc_tx_pause(struct mrc_tx *tx, u64 now, u64 duration)
{
	/* The peer is alive, so the time that it stalls for uses up no retries. */
	restart_schedule(&tx->timers, now);
	tx->timers.stalled = true;
	tx->timers.pause_end = now + duration;
}

u64 mrc_tx_reply_time(const struct mrc_tx *tx, u64 now)
{
	u64 sent = mrc_flight_slot(&tx->flight, tx->flight.first)->sent;

	return tx->rtt.smoothed ?: min(now - min(now, sent), qp_timeout(tx, 0));
}

static void restart_pto(struct mrc_timers *timers, u64 now)
{
	timers->last_send = now;
	if (timers->ack_wait_start)
		timers->ack_wait_start = now;
}

static void end_pause(struct mrc_tx *tx, u64 now)
{
	struct mrc_timers *timers = &tx->timers;

	if (timers->stalled) {
		restart_schedule(timers, now);
		timers->duplicate_due = true;
	}
	timers->stalled = false;
	timers->pause_end = 0;
	timers->retry_start = now;
	restart_pto(timers, now);
}

static bool all_have_arrived(const struct mrc_flight *flight)
{
	return flight->oldest == MRC_NO_SLOT && !flight->lost_count;
}

static void pto_expired(struct mrc_tx *tx, u64 now)
{
	struct mrc_timers *timers = &tx->timers;

	if (all_have_arrived(&tx->flight) && timers->probe_timeouts >= PROBES_BEFORE_DUPLICATE)
		timers->duplicate_due = true;
	else
		timers->tlp_due = true;
	timers->probe_timeouts += timers->probe_timeouts < U8_MAX;
	restart_pto(timers, now);
}

/* The next wait starts now and not at the deadline, so that a stalled CPU costs one retry. */
static void retry_expired(struct mrc_tx *tx, u64 now)
{
	const struct mrc_flight *flight = &tx->flight;
	struct mrc_timers *timers = &tx->timers;

	mrc_notify(tx->config.conn.observer, MRC_EVENT_RETRY_TIMEOUT, flight->first, 0, 0);
	if (!use_retry(tx, now))
		return;
	timers->retry_start = now;

	if (flight->oldest == MRC_NO_SLOT) {
		timers->duplicate_due = true;
	} else if (tx->rtt.smoothed &&
		   now < flight->slots[flight->oldest].sent + mrc_rtt_pto(&tx->rtt)) {
		/* The timeout is shorter than the path, and the packet is not even late. */
		timers->tlp_due = true;
	} else {
		mrc_tx_lose(tx, now, mrc_flight_seq(flight, flight->oldest),
			    MRC_EVENT_RESEND_TIMEOUT);
		/* Packets that are lost too, and not yet known to be, may fill the window. */
		timers->ignore_cwnd = true;
	}
}

void mrc_tx_expire(struct mrc_tx *tx, u64 now)
{
	if (!mrc_tx_is_busy(tx))
		return;
	if (tx->timers.pause_end) {
		if (now >= tx->timers.pause_end)
			end_pause(tx, now);
		return;
	}
	if (now >= pto_deadline(tx))
		pto_expired(tx, now);
	if (now >= retry_deadline(tx))
		retry_expired(tx, now);
}
