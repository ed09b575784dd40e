// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The deadlines of a channel's sending end:
 *
 *   PTO     Replies have stopped: send a tail-loss probe, whose answer shows what
 *           is lost. This probe timeout follows the RTT, and uses up no retries.
 *   ACK     The awaited packet was SACKed and its transport ACK has not come: probe.
 *   retry   The QP's own schedule. It starts again with every sign of progress,
 *           resends the oldest packet, and in the end gives up.
 *   pause   The peer has stalled. The three above stand still meanwhile.
 *   silence What is in flight is long overdue, and takes no room from other channels.
 *   room    Nothing is in flight, as the channel waits for room in the window that it
 *           shares. The retries stand still for as long as the peer answers anyone.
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
/* A packet that has failed so often may never pass, so waiting to send it uses up retries. */
#define MAX_EXCUSED_FAILURES 8
/* Likewise a queue of the host's own that has been full so often: for 8 s at the longest hold. */
#define MAX_EXCUSED_REFUSALS 2048
/* A channel that waits for room probes a peer that has answered nobody for this long. */
#define MAX_PATIENCE (500 * NSEC_PER_MSEC)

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
		return max(wait, 2 * mrc_rtt_pto(tx->rtt));
	return wait;
}

/* How long after the last progress the channel gives up, if its retries took @scheduled. */
static u64 longest_silence(const struct mrc_tx *tx, u64 scheduled)
{
	u64 for_neighbour = tx->timers.unresolved ?
				    ALL_NEIGHBOUR_RETRIES :
				    min_t(u64, TIMEOUT_TOLERANCE * scheduled, ONE_NEIGHBOUR_RETRY);

	/* Retries that were used before the RTT was known were too short. */
	if (tx->timers.heard)
		scheduled = max(scheduled, 2 * mrc_rtt_pto(tx->rtt) * (tx->timers.retries + 1));
	return max3(scheduled, for_neighbour,
		    MIN_SILENCE_IN_RTTS * max(tx->rtt->smoothed, tx->rtt->peak));
}

static u64 retry_deadline(const struct mrc_tx *tx)
{
	const struct mrc_timers *timers = &tx->timers;
	u64 deadline = timers->retry_start + retry_wait(tx), since;

	/* The time for a neighbour is no use to a channel that has no plane to ask by. */
	if (!mrc_health_has_plane(tx->health) || !retries_used_up(tx))
		return deadline;
	since = max(timers->last_progress, timers->excused);
	return since + longest_silence(tx, deadline - since);
}

/* Probes that have backed off from a guess must not do so from the real RTT as well. */
static u8 probe_timeouts(const struct mrc_tx *tx)
{
	return tx->timers.guessing && tx->rtt->smoothed ? 0 : tx->timers.probe_timeouts;
}

static u64 pto_deadline(const struct mrc_tx *tx)
{
	const struct mrc_timers *timers = &tx->timers;
	u8 backoff = min_t(u8, probe_timeouts(tx) / PROBES_PER_DOUBLING, MAX_BACKOFF);
	u64 interval = mrc_rtt_pto(tx->rtt) << backoff;

	if (!mrc_health_has_plane(tx->health))
		return MRC_NEVER;
	if (timers->ack_wait_start)
		return timers->ack_wait_start + interval;
	if (tx->flight.first == tx->flight.next)
		return MRC_NEVER;
	/* While replies are still coming in, the rest may be queued behind them. */
	return max(timers->last_send + interval,
		   timers->last_progress + mrc_rtt_reorder_window(tx->rtt));
}

static bool wants_room(const struct mrc_tx *tx)
{
	return tx->claim.queued || tx->claim.paced;
}

static u64 patience_deadline(const struct mrc_tx *tx)
{
	const struct mrc_qpcc *qpcc = tx->config.qpcc;
	u64 patience = min_t(u64, qp_timeout(tx, 3), MAX_PATIENCE);

	/* The window may be full of packets for a QP that is not there. Only an RTT can tell. */
	if (!tx->rtt->smoothed && qpcc->first == &tx->claim)
		patience = MRC_INITIAL_PTO;
	return max(tx->timers.waiting_since, qpcc->last_reply) +
	       max(patience, MIN_SILENCE_IN_RTTS * tx->rtt->peak);
}

/* One probe timeout passes with every lost tail. Unlike the probes, this never backs off. */
static u64 silence_deadline(const struct mrc_tx *tx)
{
	const struct mrc_flight *flight = &tx->flight;

	if (!tx->claim.inflight || flight->newest == MRC_NO_SLOT || !tx->rtt->smoothed)
		return MRC_NEVER;
	return max(flight->slots[flight->newest].sent, tx->timers.last_heard) +
	       2 * mrc_rtt_pto(tx->rtt);
}

u64 mrc_tx_deadline(const struct mrc_tx *tx)
{
	u64 deadline;

	if (tx->status != MRC_STATUS_OK || !mrc_tx_may_probe_paths(tx))
		return MRC_NEVER;
	deadline = mrc_health_deadline(tx->health, mrc_rtt_pto(tx->rtt));
	if (!tx->timers.running)
		return deadline;
	deadline = min(deadline, silence_deadline(tx));
	if (tx->timers.pause_end)
		return min(deadline, tx->timers.pause_end);
	if (tx->claim.paced)
		deadline = min(deadline, mrc_qpcc_resume_time(tx->config.qpcc));
	if (tx->timers.waiting_since)
		return min(deadline, patience_deadline(tx));
	return min3(deadline, retry_deadline(tx), pto_deadline(tx));
}

static void restart_schedule(struct mrc_timers *timers, u64 now)
{
	timers->last_progress = max(timers->last_progress, now);
	timers->retry_start = timers->last_progress;
	timers->last_retry = timers->last_progress;
	timers->retries = 0;
	timers->failures = 0;
	timers->refusals = 0;
	timers->probe_timeouts = 0;
	timers->heard = false;
	timers->unresolved = false;
}

static void end_waiting(struct mrc_timers *timers, u64 now)
{
	u64 waited = now - timers->waiting_since;

	timers->waiting_since = 0;
	timers->last_progress = min(timers->last_progress + waited, now);
	timers->retry_start = min(timers->retry_start + waited, now);
	timers->last_retry = min(timers->last_retry + waited, now);
}

void mrc_tx_note_waiting(struct mrc_tx *tx, u64 now)
{
	struct mrc_timers *timers = &tx->timers;
	bool waits = wants_room(tx) && tx->flight.oldest == MRC_NO_SLOT &&
		     tx->config.qpcc->last_reply >= timers->doubted && !mrc_tx_lacks_ack(tx) &&
		     timers->failures < MAX_EXCUSED_FAILURES &&
		     timers->refusals < MAX_EXCUSED_REFUSALS && mrc_health_has_plane(tx->health);

	if (waits && !timers->waiting_since) {
		/* If nothing was sent, the retries have counted only the silence of others. */
		if (tx->flight.first == tx->flight.next)
			restart_schedule(timers, now);
		timers->waiting_since = now;
	} else if (!waits && timers->waiting_since) {
		end_waiting(timers, now);
		/* The step may have run out unseen as the wait began, or shrunk with the RTT. */
		if (now >= timers->retry_start + retry_wait(tx))
			timers->retry_start = now;
	}
}

/* Unlike progress on this channel, it does not put off the probe for a lost tail. */
void mrc_tx_keep_alive(struct mrc_tx *tx, u64 now)
{
	tx->timers.retry_start = max(tx->timers.retry_start, now);
	tx->timers.last_retry = tx->timers.retry_start;
	tx->timers.retries = 0;
}

/* The peer cannot answer what never left, so neither this channel nor one that waits blames it. */
void mrc_tx_note_refusal(struct mrc_tx *tx, u64 now)
{
	if (tx->timers.refusals == MAX_EXCUSED_REFUSALS)
		return;
	tx->timers.refusals++;
	tx->config.qpcc->last_reply = max(tx->config.qpcc->last_reply, now);
	tx->timers.excused = now;
	mrc_tx_keep_alive(tx, now);
}

void mrc_tx_await_neighbour(struct mrc_tx *tx)
{
	tx->timers.unresolved = true;
}

void mrc_tx_start_timers(struct mrc_tx *tx, u64 now)
{
	tx->timers.running = true;
	restart_schedule(&tx->timers, now);
	if (!tx->config.qpcc->used)
		mrc_cc_restart(tx->cc);
}

void mrc_tx_note_reply(struct mrc_tx *tx, u64 now, bool progress)
{
	struct mrc_timers *timers = &tx->timers;

	mrc_qpcc_note_reply(tx->config.qpcc, now);
	timers->unanswered = 0;
	timers->last_heard = now;
	timers->silent = false;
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

/* NACKs count only if they hold up the whole channel, and use up retries no faster than silence. */
void mrc_tx_charge_nack(struct mrc_tx *tx, u64 now, u32 seq)
{
	struct mrc_timers *timers = &tx->timers;

	if (seq != tx->flight.first ||
	    timers->last_progress > mrc_flight_slot(&tx->flight, seq)->sent)
		return;
	if (now < timers->last_retry + retry_wait(tx) || use_retry(tx, now))
		timers->retry_start = max(timers->retry_start, now);
}

void mrc_tx_pause(struct mrc_tx *tx, u64 now, u64 duration)
{
	/* The peer is alive, so the time that it stalls for uses up no retries. */
	restart_schedule(&tx->timers, now);
	tx->timers.pause_end = now + duration;
}

u64 mrc_tx_reply_time(const struct mrc_tx *tx, u64 now)
{
	u64 sent = mrc_flight_slot(&tx->flight, tx->flight.first)->sent;

	return tx->rtt->smoothed ?: min(now - min(now, sent), qp_timeout(tx, 0));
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

	restart_schedule(timers, now);
	timers->duplicate_due = true;
	timers->pause_end = 0;
	restart_pto(timers, now);
}

static bool all_have_arrived(const struct mrc_flight *flight)
{
	return flight->oldest == MRC_NO_SLOT && !flight->lost_count;
}

/* The far end may have gone, and what was sent to it must not hold up the peer's other QPs. */
static void fall_silent(struct mrc_tx *tx)
{
	tx->timers.silent = true;
	if (mrc_qpcc_is_contended(tx->config.qpcc, &tx->claim))
		mrc_tx_leave_planes(tx);
	mrc_tx_share_room(tx);
}

static void pto_expired(struct mrc_tx *tx, u64 now)
{
	struct mrc_timers *timers = &tx->timers;

	timers->probe_timeouts = probe_timeouts(tx);
	timers->guessing = !tx->rtt->smoothed;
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
		timers->tlp_due |= (wants_room(tx) || timers->silent) &&
				   mrc_qpcc_take_probe(tx->config.qpcc, now);
	} else if (timers->refusals ||
		   (tx->rtt->smoothed &&
		    now < flight->slots[flight->oldest].sent + mrc_rtt_pto(tx->rtt))) {
		/* The packet may be in our own queue, or the timeout shorter than the path. */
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
	if (now >= silence_deadline(tx))
		fall_silent(tx);
	if (tx->timers.pause_end) {
		if (now >= tx->timers.pause_end)
			end_pause(tx, now);
		return;
	}
	mrc_tx_note_waiting(tx, now);
	if (tx->timers.waiting_since) {
		if (now < patience_deadline(tx))
			return;
		end_waiting(&tx->timers, now);
		tx->timers.doubted = now;
		tx->timers.tlp_due |= mrc_qpcc_take_probe(tx->config.qpcc, now);
		tx->timers.last_send = now;
	}
	if (now >= pto_deadline(tx))
		pto_expired(tx, now);
	if (now >= retry_deadline(tx))
		retry_expired(tx, now);
	mrc_tx_share_room(tx);
}
