// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs a QP's requester: feeds it messages, replies and the time, and sends
 * what it asks for.
 *
 * A pass runs wherever its cause arose: in the doorbell call, in the softirq
 * that received a reply, or in the QP's work. Each has a budget, and what is
 * left over waits in the work queue behind the other QPs.
 */

#include "sender.h"

#define FETCH_BUDGET 128
/* A whole pass's worth of segments would not fit on the stack. */
#define BURST_SEGMENTS 8
#define PACKET_BUDGET (4 * BURST_SEGMENTS)
#define SLACK_STEP (64 * NSEC_PER_USEC)
#define MAX_SLACK min_t(u32, TICK_NSEC, 4 * NSEC_PER_MSEC)

static const enum ib_wc_status wc_status[] = {
	[MRC_STATUS_OK] = IB_WC_SUCCESS,
	[MRC_STATUS_FLUSHED] = IB_WC_WR_FLUSH_ERR,
	[MRC_STATUS_LOCAL_ERROR] = IB_WC_LOC_PROT_ERR,
	[MRC_STATUS_BAD_RESPONSE] = IB_WC_BAD_RESP_ERR,
	[MRC_STATUS_INVALID_REQUEST] = IB_WC_REM_INV_REQ_ERR,
	[MRC_STATUS_REMOTE_ACCESS] = IB_WC_REM_ACCESS_ERR,
	[MRC_STATUS_REMOTE_OPERATION] = IB_WC_REM_OP_ERR,
	[MRC_STATUS_RETRY_EXCEEDED] = IB_WC_RETRY_EXC_ERR,
	[MRC_STATUS_RNR_EXCEEDED] = IB_WC_RNR_RETRY_EXC_ERR,
};

static void complete_messages(struct mrc_sender *sender)
{
	enum mrc_status status;

	if (mrc_req_status(sender->req) != MRC_STATUS_OK)
		mrc_half_fail(&sender->half);
	while (mrc_req_complete(sender->req, &status))
		if (!mrc_sq_complete(&sender->sq, wc_status[status]))
			mrc_half_fail_with_event(&sender->half, IB_EVENT_QP_FATAL);
}

void mrc_sender_flush(struct mrc_sender *sender)
{
	spin_lock(&sender->half.lock);
	if (sender->req) {
		mrc_req_abort(sender->req, MRC_STATUS_FLUSHED);
		complete_messages(sender);
	}
	mrc_sq_flush(&sender->sq);
	mrc_half_unlock(&sender->half);
}

/* Planes and profiles change without a word to the QPs, of which there may be thousands. */
static void update_profiles(struct mrc_sender *sender, const struct mrc_route *route)
{
	struct mrc_ev_table *evs = mrc_route_newer_evs(route, sender->half.evs);
	const struct mrc_cc_profile *cc = mrc_route_newer_cc(route, &sender->cc_serial);

	if (unlikely(evs)) {
		/* The requester reads the old table until it has taken up the new one. */
		swap(evs, sender->half.evs);
		mrc_req_set_evs(sender->req, &sender->half.evs->set);
		mrc_ev_table_put(evs);
	}
	if (unlikely(cc))
		mrc_req_set_cc(sender->req, cc);
}

static void update_planes(struct mrc_sender *sender, u64 now)
{
	u32 peer_planes = mrc_peer_planes(sender->half.qp->peer);
	u32 planes = mrc_half_planes(&sender->half);

	if (unlikely(planes != sender->half.planes)) {
		sender->half.planes = planes;
		mrc_req_set_planes(sender->req, now, planes);
	}
	if (unlikely(peer_planes != sender->peer_planes)) {
		sender->peer_planes = peer_planes;
		mrc_req_set_peer_planes(sender->req, now, peer_planes);
	}
}

/* Hands new entries to the requester. Returns true if the budget ran out. */
static bool fetch_messages(struct mrc_sender *sender)
{
	int waiting = mrc_sq_waiting(&sender->sq), count;
	struct mrc_message message __uninitialized;

	if (waiting < 0) {
		mrc_half_fail_with_event(&sender->half, IB_EVENT_QP_FATAL);
		return false;
	}
	for (count = 0; count < waiting && !mrc_sq_stalled(&sender->sq); count++) {
		if (count == FETCH_BUDGET)
			return true;
		if (mrc_sq_fetch(&sender->sq, &message))
			mrc_req_post(sender->req, &message);
	}
	if (mrc_sq_fault_due(&sender->sq)) {
		mrc_half_fail(&sender->half);
		mrc_sq_complete_fault(&sender->sq);
	}
	return false;
}

/* Appends the packets of a burst to @batch, and returns its new end. */
static struct sk_buff **build_burst(struct mrc_sender *sender, const struct mrc_segment *burst,
				    unsigned int count, struct sk_buff **batch)
{
	const struct mrc_flow *flow = &sender->half.qp->flow;
	const struct mrc_segment *segment;
	bool source_lost = false;

	for (segment = burst; segment < burst + count; segment++) {
		const struct mrc_packet *pkt = &segment->pkt;
		bool data = mrc_opcode_has(pkt->opcode, MRC_PKT_DATA);
		struct sk_buff *skb = data && source_lost ? NULL : mrc_packet_begin(flow, pkt);

		/* To the protocol this is a loss like any other. */
		if (!skb)
			continue;
		if (data) {
			u32 length = pkt->data.payload_length;

			if (!mrc_sq_gather(&sender->sq, segment->cookie, pkt->data.offset, length,
					   skb)) {
				/* The burst's other data is of this message or of later ones. */
				source_lost = true;
				mrc_req_source_lost(sender->req, segment->cookie);
				kfree_skb(skb);
				continue;
			}
			sender->half.packets++;
			sender->half.bytes += length;
			sender->resent += pkt->retransmit;
		}
		mrc_packet_finish(flow, pkt, skb);
		*batch++ = skb;
	}
	return batch;
}

/*
 * Builds a batch and then hands it over in one go, which lets a qdisc and its
 * netdev treat it as one. Returns true if the budget ran out.
 */
static bool send_batch(struct mrc_sender *sender, u64 now)
{
	struct mrc_segment burst[BURST_SEGMENTS] __uninitialized;
	struct sk_buff *batch[PACKET_BUDGET] __uninitialized;
	struct sk_buff **end = batch, **skb;
	unsigned int sent = 0, count;

	do {
		count = mrc_req_burst(sender->req, now, burst, BURST_SEGMENTS);
		end = build_burst(sender, burst, count, end);
		sent += count;
	} while (count == BURST_SEGMENTS && sent < PACKET_BUDGET);

	for (skb = batch; skb < end; skb++)
		if (mrc_packet_transmit(&sender->half.qp->flow, *skb) == MRC_SEND_UNRESOLVED)
			mrc_req_await_neighbour(sender->req);
	return sent == PACKET_BUDGET;
}

static enum hrtimer_restart sender_timer_fired(struct hrtimer *timer)
{
	mrc_half_schedule(&container_of(timer, struct mrc_sender, timer)->half);
	return HRTIMER_NORESTART;
}

/*
 * The deadline recedes with nearly every reply, and a timer is costly to move. So
 * it is only ever brought forward; if it then fires for nothing, it is set again.
 */
static void wake_by(struct mrc_sender *sender, u64 deadline, u32 slack)
{
	if (deadline != MRC_NEVER && deadline + slack < sender->wakeup) {
		sender->wakeup = deadline + slack;
		hrtimer_start_range_ns(&sender->timer, ns_to_ktime(deadline), slack,
				       HRTIMER_MODE_ABS);
	}
}

/*
 * With a round trip of microseconds that would still be an interrupt for every
 * few messages. So the timer may wait for the next tick, until a deadline turns
 * out to be real. It is punctual from then on, and each false alarm relaxes it.
 */
static void expire_timer(struct mrc_sender *sender, u64 now)
{
	if (now >= mrc_req_deadline(sender->req))
		sender->slack = 0;
	else if (!mrc_poll_active(&sender->poll))
		sender->slack = min_t(u32, sender->slack + SLACK_STEP, MAX_SLACK);

	sender->wakeup = MRC_NEVER;
	mrc_poll_timer(&sender->poll, now);
	mrc_req_expire(sender->req, now);
}

/* Makes sure that a pass follows the next post. Returns true if one came already. */
static bool await_posts(struct mrc_sender *sender)
{
	struct mrc_sq *sq = &sender->sq;

	/* A reply or the timer brings the next pass, and nothing could be sent before it. */
	if (mrc_sq_stalled(sq) || mrc_req_blocked(sender->req))
		return false;
	if (mrc_poll_active(&sender->poll) &&
	    mrc_poll_goes_on(&sender->poll, mrc_wq_calls(&sq->wq), ktime_get_ns())) {
		wake_by(sender, sender->poll.due, 0);
		return false;
	}
	mrc_wq_enable_doorbell(&sq->wq);
	return mrc_sq_waiting(sq);
}

static void sender_pass(struct mrc_sender *sender, bool timers)
{
	const struct mrc_route *route = sender->half.qp->flow.route;
	u64 now = ktime_get_ns();
	bool more;

	lockdep_assert_held(&sender->half.lock);

	mrc_wq_disable_doorbell(&sender->sq.wq);
	if (route)
		update_profiles(sender, route);
	update_planes(sender, now);
	if (timers && sender->wakeup != MRC_NEVER && !hrtimer_is_queued(&sender->timer))
		expire_timer(sender, now);

	more = fetch_messages(sender);
	if (mrc_half_failed(&sender->half))
		return;
	more |= send_batch(sender, now);
	complete_messages(sender);
	if (mrc_half_failed(&sender->half))
		return;

	if (more || await_posts(sender))
		mrc_half_schedule(&sender->half);
	wake_by(sender, mrc_req_deadline(sender->req), sender->slack);
}

static bool sender_running(const struct mrc_sender *sender)
{
	return sender->req && !mrc_half_failed(&sender->half);
}

/*
 * Only the QP's work acts on deadlines, because the softirq has by then delivered
 * the replies that were waiting.
 */
void mrc_sender_run(struct mrc_sender *sender, bool doorbell)
{
	spin_lock(&sender->half.lock);
	if (sender_running(sender)) {
		if (doorbell && sender->sq.wq.ring.depth >= MRC_POLL_MIN_POSTS)
			mrc_poll_doorbell(&sender->poll, mrc_wq_calls(&sender->sq.wq));
		sender_pass(sender, !doorbell);
	}
	mrc_half_unlock(&sender->half);
}

void mrc_sender_receive(struct mrc_sender *sender, const struct mrc_frame *frame,
			const struct mrc_packet *pkt)
{
	struct mrc_half *half = &sender->half;

	spin_lock(&half->lock);
	if (!mrc_half_admits(half, sender_running(sender), frame, pkt)) {
		spin_unlock(&half->lock);
		return;
	}

	/* The time is read under the lock, so that the requester's never goes back. */
	mrc_req_receive(sender->req, ktime_get_ns(), pkt);
	complete_messages(sender);

	/* A program that sleeps for these completions should not wait for a whole pass. */
	if (mrc_cq_callback_due(half->cq)) {
		mrc_half_unlock(half);
		spin_lock(&half->lock);
		if (!sender->req) {
			spin_unlock(&half->lock);
			return;
		}
	}

	/* With its work queued, the QP has had its turn. */
	if (!work_pending(&half->qp->work) && !mrc_half_failed(half))
		sender_pass(sender, false);
	mrc_half_unlock(half);
}

int mrc_sender_init(struct mrc_sender *sender, struct mrc_qp_common *qp)
{
	mrc_half_init(&sender->half, qp, qp->attr.sq.cq);
	hrtimer_init(&sender->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	sender->timer.function = sender_timer_fired;
	return mrc_sq_init(&sender->sq, &qp->attr.sq, qp->number);
}

void mrc_sender_cleanup(struct mrc_sender *sender)
{
	mrc_sq_cleanup(&sender->sq);
}

int mrc_sender_start(struct mrc_sender *sender, const struct mrc_qp_settings *settings)
{
	struct mrc_qp_common *qp = sender->half.qp;
	struct mrc_req_config config = settings->req;
	void *storage;

	config.channel.conn = mrc_half_connection(&sender->half, settings);
	config.max_messages = qp->attr.sq.ring.mask + 1;
	config.ev_count = mrc_route_max_evs(qp->nic, qp->flow.route);
	/* With the defaults this only just fits in 32 KiB, and kmalloc's next size is 64 KiB. */
	storage = kvzalloc(mrc_req_size(&config), GFP_KERNEL_ACCOUNT);
	if (!storage)
		return -ENOMEM;

	rcu_read_lock();
	local_bh_disable();
	spin_lock(&sender->half.lock);
	/* The first pass tells the requester of its profiles and planes. */
	sender->half.planes = 0;
	sender->peer_planes = 0;
	sender->cc_serial = 0;
	sender->resent = 0;
	sender->poll = (struct mrc_poll){};
	sender->slack = MAX_SLACK;
	sender->wakeup = MRC_NEVER;
	sender->req = mrc_req_init(storage, &config);
	if (sender_running(sender))
		sender_pass(sender, false);
	mrc_half_unlock(&sender->half);
	local_bh_enable();
	rcu_read_unlock();
	return 0;
}

void mrc_sender_stop(struct mrc_sender *sender)
{
	struct mrc_req *req;

	spin_lock_bh(&sender->half.lock);
	req = sender->req;
	sender->req = NULL;
	mrc_half_stop(&sender->half);
	spin_unlock_bh(&sender->half.lock);

	hrtimer_cancel(&sender->timer);
	kvfree(req);
}

void mrc_sender_reset(struct mrc_sender *sender)
{
	spin_lock_bh(&sender->half.lock);
	mrc_sq_reset(&sender->sq);
	spin_unlock_bh(&sender->half.lock);
}
