// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The requester's deadlines:
 *
 *   tail    Replies have stopped: probe, so that the answer shows what is lost.
 *           It follows the RTT, and uses up no retries.
 *   ACK     A message was SACKed and its transport ACK has not come: probe.
 *   retry   The QP's own schedule. It starts again with every sign of progress,
 *           resends the oldest packet, and in the end gives up.
 *   pause   The peer lacks a receive, or keeps refusing one packet. The three
 *           above stand still meanwhile.
 *   health  A bad EV is due for a probe; see health.c.
 */
#include <linux/limits.h>

#include "req.h"

#define TIMEOUT_UNIT 1024ULL
/* Many paths may be dead, each way, so probes back off slowly. */
#define PROBES_PER_DOUBLING 4

#define MAX_BACKOFF 20
/* Another responder may not ACK a probe, so after this many it gets a duplicate. */
#define PROBES_BEFORE_NUDGE 2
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
/* A wait for a receive that has no limit must not keep both ends busy. */
#define MAX_RNR_BACKOFF (4 * NSEC_PER_MSEC)

static u64 timeout(const struct mrc_req *req, unsigned int doublings)
{
	return TIMEOUT_UNIT << min_t(unsigned int, req->config.channel.timeout + doublings,
				     MRC_MAX_TIMEOUT);
}

static bool retries_used_up(const struct mrc_req *req)
{
	return req->config.channel.retry_exp < MRC_RETRY_FOREVER &&
	       req->timers.retries >=
		       req->config.channel.retry_linear + req->config.channel.retry_exp;
}

/* How long the current step of the retry schedule lasts. */
static u64 retry_wait(const struct mrc_req *req)
{
	const struct mrc_timers *timers = &req->timers;
	u64 wait = timeout(req, timers->retries -
					min(timers->retries, req->config.channel.retry_linear));

	/* A peer that answers gets the time for a probe and a resend in each step. */
	if (req->health.local && timers->heard)
		return max(wait, 2 * mrc_rtt_patience(&req->rtt));
	return wait;
}

/* How long after the last progress the requester gives up, if its retries took @scheduled. */
static u64 longest_silence(const struct mrc_req *req, u64 scheduled)
{
	u64 for_neighbour = req->timers.unresolved ?
				    ALL_NEIGHBOUR_RETRIES :
				    min_t(u64, TIMEOUT_TOLERANCE * scheduled, ONE_NEIGHBOUR_RETRY);

	return max3(scheduled, for_neighbour, MIN_SILENCE_IN_RTTS * req->rtt.smoothed);
}

static u64 retry_deadline(const struct mrc_req *req)
{
	const struct mrc_timers *timers = &req->timers;
	u64 deadline = timers->retry_start + retry_wait(req);

	if (!req->health.local || !retries_used_up(req))
		return deadline;
	return timers->last_progress + longest_silence(req, deadline - timers->last_progress);
}

static u64 probe_interval(const struct mrc_req *req)
{
	u8 backoff = req->timers.probes / PROBES_PER_DOUBLING;

	return mrc_rtt_patience(&req->rtt) << min_t(u8, backoff, MAX_BACKOFF);
}

static u64 probe_deadline(const struct mrc_req *req)
{
	const struct mrc_timers *timers = &req->timers;
	u64 since = timers->last_send;

	if (!req->health.local)
		return MRC_NEVER;
	if (timers->ack_owed)
		since = timers->ack_owed;
	else if (req->flight.first == req->flight.next)
		return MRC_NEVER;
	/* While replies are still coming in, the rest may be queued behind them. */
	return max(since + probe_interval(req),
		   timers->ack_owed ? 0 : timers->last_progress + mrc_rtt_margin(&req->rtt));
}

u64 mrc_req_deadline(const struct mrc_req *req)
{
	u64 health;

	if (req->status != MRC_STATUS_OK)
		return MRC_NEVER;
	health = mrc_health_deadline(&req->health, mrc_rtt_patience(&req->rtt));
	if (!req->timers.running)
		return health;
	if (req->timers.pause_end)
		return min(health, req->timers.pause_end);
	return min3(health, retry_deadline(req), probe_deadline(req));
}

static void restart_schedule(struct mrc_timers *timers, u64 now)
{
	timers->last_progress = max(timers->last_progress, now);
	timers->retry_start = timers->last_progress;
	timers->last_retry = timers->last_progress;
	timers->retries = 0;
	timers->nacks = 0;
	timers->probes = 0;
	timers->heard = false;
	timers->unresolved = false;
}

void mrc_req_await_neighbour(struct mrc_req *req)
{
	req->timers.unresolved = true;
}

void mrc_req_start_timers(struct mrc_req *req, u64 now)
{
	req->timers.running = true;
	restart_schedule(&req->timers, now);
	mrc_nscc_restart(&req->cc.nscc);
}

void mrc_req_note_reply(struct mrc_req *req, u64 now, bool progress)
{
	struct mrc_timers *timers = &req->timers;

	timers->unanswered = 0;
	if (!progress) {
		timers->heard = true;
		return;
	}
	restart_schedule(timers, now);
	timers->probe_due = false;
	timers->running &= req->messages.acked != req->messages.posted;
	if (!timers->ack_owed && mrc_req_awaits_ack(req))
		timers->ack_owed = now;
}

/* The cumulative ack has moved, so whatever the peer lacked, it has found. */
void mrc_req_note_advance(struct mrc_req *req)
{
	req->timers.pause_end = 0;
	req->timers.rnr = false;
	req->timers.rnr_retries = 0;
}

/* Takes one retry; false if there is none left, and the requester has failed. */
static bool take_retry(struct mrc_req *req, u64 now)
{
	if (retries_used_up(req)) {
		mrc_req_abort(req, MRC_STATUS_RETRY_EXCEEDED);
		return false;
	}
	req->timers.retries += req->timers.retries < U8_MAX;
	req->timers.last_retry = now;
	return true;
}

/*
 * NACKs count only if they hold up the whole QP, and use up retries no faster
 * than silence would. The pauses give the cause time to pass, and let many
 * senders share less than a packet each.
 */
void mrc_req_charge_nack(struct mrc_req *req, u64 now, u32 seq)
{
	struct mrc_timers *timers = &req->timers;
	u64 sent = mrc_flight_slot(&req->flight, seq)->sent;
	u64 pause;

	if (seq != req->flight.first || timers->last_progress > sent)
		return;
	if (now >= timers->last_retry + retry_wait(req) && !take_retry(req, now))
		return;
	timers->retry_start = max(timers->retry_start, now);
	timers->nacks += timers->nacks < U8_MAX;
	if (timers->nacks < 2 || now <= sent)
		return;
	pause = min_t(u64, now - sent, U32_MAX) << min_t(u8, timers->nacks - 2, MAX_NACK_BACKOFF);
	timers->pause_end = now + min(pause, timeout(req, 0));
}

/* Codes 2 to 31 run 20, 30, 40, 60, 80 us and so on. 1 is 10 us, and 0 follows 31. */
static u64 rnr_timer_ns(u8 code)
{
	if (!code)
		code = MRC_RNR_TIMER_MASK + 1;
	return ((code & 1) && code > 1 ? 15ULL : 10ULL) * NSEC_PER_USEC << code / 2;
}

void mrc_req_wait_for_receive(struct mrc_req *req, u64 now, u8 rnr_timer)
{
	struct mrc_timers *timers = &req->timers;
	bool limited = req->config.channel.conn.ordered && req->config.rnr_retry < MRC_RNR_FOREVER;
	u64 pause = rnr_timer_ns(rnr_timer);

	if (timers->rnr)
		return;
	if (limited && timers->rnr_retries >= req->config.rnr_retry) {
		mrc_req_abort(req, MRC_STATUS_RNR_EXCEEDED);
		return;
	}
	if (!limited && pause < MAX_RNR_BACKOFF)
		pause = min_t(u64, pause << timers->rnr_retries, MAX_RNR_BACKOFF);
	timers->rnr_retries += timers->rnr_retries < MAX_BACKOFF;

	restart_schedule(timers, now);
	timers->rnr = true;
	timers->pause_end = now + pause;
}

static void end_pause(struct mrc_req *req, u64 now)
{
	struct mrc_timers *timers = &req->timers;

	if (timers->rnr) {
		restart_schedule(timers, now);
		timers->nudge_due = true;
	}
	timers->rnr = false;
	timers->pause_end = 0;
	timers->retry_start = now;
	timers->last_send = now;
	if (timers->ack_owed)
		timers->ack_owed = now;
}

static bool all_have_arrived(const struct mrc_flight *flight)
{
	return flight->oldest == MRC_NO_SLOT && !flight->lost_count;
}

static void probe(struct mrc_req *req, u64 now)
{
	struct mrc_timers *timers = &req->timers;

	if (all_have_arrived(&req->flight) && timers->probes >= PROBES_BEFORE_NUDGE)
		timers->nudge_due = true;
	else
		timers->probe_due = true;
	timers->probes += timers->probes < U8_MAX;
	timers->last_send = now;
	if (timers->ack_owed)
		timers->ack_owed = now;
}

/* The next wait starts now and not at the deadline, so that a stall here costs one retry. */
static void retry(struct mrc_req *req, u64 now)
{
	const struct mrc_flight *flight = &req->flight;
	struct mrc_timers *timers = &req->timers;

	mrc_notify(req->config.channel.conn.observer, MRC_EVENT_RETRY_TIMEOUT, flight->first, 0, 0);
	if (!take_retry(req, now))
		return;
	timers->retry_start = now;

	if (flight->oldest == MRC_NO_SLOT) {
		timers->nudge_due = true;
	} else if (req->rtt.smoothed &&
		   now < flight->slots[flight->oldest].sent + mrc_rtt_patience(&req->rtt)) {
		/* The timeout is shorter than the path, and the packet is not even late. */
		timers->probe_due = true;
	} else {
		mrc_req_lose(req, now, mrc_flight_seq(flight, flight->oldest),
			     MRC_EVENT_RESEND_TIMEOUT);
		timers->overrun_due = true;
	}
}

void mrc_req_expire(struct mrc_req *req, u64 now)
{
	if (req->status != MRC_STATUS_OK || !req->timers.running)
		return;
	if (req->timers.pause_end) {
		if (now >= req->timers.pause_end)
			end_pause(req, now);
		return;
	}
	if (now >= probe_deadline(req))
		probe(req, now);
	if (now >= retry_deadline(req))
		retry(req, now);
}
