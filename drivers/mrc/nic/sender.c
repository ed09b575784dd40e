// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Runs a QP's requester: feeds it messages, replies and the time, and sends
 * what it asks for.
 *
 * A pass runs wherever its cause arose: in the doorbell call, in the softirq
 * that received a reply, or in the QP's work. Each has a budget, and what is
 * left over waits in the work queue behind the other QPs.
 */

#include "qp.h"

#define FETCH_BUDGET 128
#define PACKET_BUDGET 32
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

static void take_completions(struct mrc_qp *qp)
{
	enum mrc_status status;

	if (mrc_req_status(qp->sender.req) != MRC_STATUS_OK)
		mrc_qp_fail(qp);
	while (mrc_req_complete(qp->sender.req, &status))
		mrc_sq_complete(qp, wc_status[status]);
}

void mrc_sender_flush(struct mrc_qp *qp)
{
	spin_lock(&qp->sender.lock);
	if (qp->sender.req) {
		mrc_req_abort(qp->sender.req, MRC_STATUS_FLUSHED);
		take_completions(qp);
	}
	mrc_sq_flush(qp);
	spin_unlock(&qp->sender.lock);
}

static void update_profiles(struct mrc_qp *qp, const struct mrc_policy *policy)
{
	struct mrc_sender *sender = &qp->sender;
	struct mrc_paths *paths = mrc_paths_newer(policy, sender->paths);
	const struct mrc_cc_version *cc = policy->cc ? rcu_dereference(policy->cc->version) : NULL;

	if (unlikely(paths)) {
		swap(paths, sender->paths);
		mrc_req_set_evs(sender->req, &sender->paths->set);
		mrc_paths_put(paths);
	}
	if (unlikely(cc && cc->serial != sender->cc_serial)) {
		sender->cc_serial = cc->serial;
		mrc_req_set_cc(sender->req, &cc->profile);
	}
}

/* Planes and profiles change without a word to the QPs, of which there may be thousands. */
static void update_planes(struct mrc_qp *qp, u64 now)
{
	struct mrc_sender *sender = &qp->sender;
	u32 planes = mrc_qp_planes(qp, sender->paths);
	u32 peer_planes = READ_ONCE(qp->peer->planes);

	if (unlikely(planes != sender->planes)) {
		sender->planes = planes;
		mrc_req_set_planes(sender->req, now, planes);
	}
	if (unlikely(peer_planes != sender->peer_planes)) {
		sender->peer_planes = peer_planes;
		mrc_req_set_peer_planes(sender->req, now, peer_planes);
	}
}

static struct sk_buff *build(struct mrc_qp *qp, const struct mrc_segment *segment)
{
	const struct mrc_packet *pkt = &segment->pkt;
	struct sk_buff *skb = mrc_packet_begin(&qp->flow, pkt);

	if (!skb)
		return NULL;

	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA)) {
		u32 length = pkt->write.payload_length;

		if (!mrc_sq_gather(qp, segment, length, skb)) {
			kfree_skb(skb);
			mrc_req_source_lost(qp->sender.req, segment->cookie);
			return NULL;
		}
		qp->sender.packets++;
		qp->sender.bytes += length;
		qp->sender.resent += pkt->retransmit;
	}
	mrc_packet_finish(&qp->flow, pkt, skb);
	return skb;
}

/*
 * Builds a batch and then hands it over in one go, which lets a qdisc and its
 * netdev treat it as one. Returns true if the budget ran out.
 */
static bool send_batch(struct mrc_qp *qp, u64 now)
{
	struct sk_buff *batch[PACKET_BUDGET] __uninitialized;
	struct mrc_segment segment __uninitialized;
	unsigned int count, i;

	for (count = 0; count < PACKET_BUDGET; count++) {
		if (!mrc_req_burst(qp->sender.req, now, &segment, 1))
			break;
		batch[count] = build(qp, &segment);
	}
	for (i = 0; i < count; i++)
		if (batch[i] && mrc_packet_transmit(&qp->flow, batch[i]) == MRC_SEND_UNRESOLVED)
			mrc_req_await_neighbour(qp->sender.req);
	return count == PACKET_BUDGET;
}

static enum hrtimer_restart timer_fired(struct hrtimer *timer)
{
	mrc_qp_schedule(container_of(timer, struct mrc_qp, sender.timer));
	return HRTIMER_NORESTART;
}

/*
 * The deadline recedes with nearly every reply, and a timer is dear to move. So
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
static void expire(struct mrc_sender *sender, u64 now)
{
	if (now >= mrc_req_deadline(sender->req))
		sender->slack = 0;
	else if (!sender->watch.chances)
		sender->slack = min_t(u32, sender->slack + SLACK_STEP, MAX_SLACK);

	sender->wakeup = MRC_NEVER;
	mrc_watch_timer(&sender->watch, now);
	mrc_req_expire(sender->req, now);
}

/* Makes sure that a pass follows the next post. Returns true if one came already. */
static bool await_posts(struct mrc_sender *sender)
{
	struct mrc_sq *sq = &sender->sq;

	if (sq->fault != IB_WC_SUCCESS || mrc_req_blocked(sender->req))
		return false;
	if (sender->watch.chances &&
	    mrc_watch_goes_on(&sender->watch, mrc_wq_calls(&sq->wq), ktime_get_ns())) {
		wake_by(sender, sender->watch.due, 0);
		return false;
	}
	mrc_wq_listen(&sq->wq);
	return mrc_wq_posted(&sq->wq) != sq->fetched - sq->wq.retired;
}

static void pass(struct mrc_qp *qp, bool timers)
{
	struct mrc_sender *sender = &qp->sender;
	u64 now = ktime_get_ns();
	bool more;

	lockdep_assert_held(&sender->lock);

	mrc_wq_mute(&sender->sq.wq);
	if (qp->flow.policy)
		update_profiles(qp, qp->flow.policy);
	update_planes(qp, now);
	if (timers && sender->wakeup != MRC_NEVER && !hrtimer_is_queued(&sender->timer))
		expire(sender, now);

	more = mrc_sq_fetch(qp, FETCH_BUDGET);
	if (mrc_qp_failed(qp))
		return;
	more |= send_batch(qp, now);
	take_completions(qp);
	if (mrc_qp_failed(qp))
		return;

	if (more || await_posts(sender))
		mrc_qp_schedule(qp);
	wake_by(sender, mrc_req_deadline(sender->req), sender->slack);
}

/*
 * Only the QP's work acts on deadlines, because the softirq has by then delivered
 * the replies that were waiting.
 */
void mrc_sender_run(struct mrc_qp *qp, bool doorbell)
{
	struct mrc_sender *sender = &qp->sender;

	spin_lock(&sender->lock);
	if (sender->req && !mrc_qp_failed(qp)) {
		if (doorbell && sender->sq.wq.ring.depth >= MRC_WATCH_MIN_POSTS)
			mrc_watch_doorbell(&sender->watch, mrc_wq_calls(&sender->sq.wq));
		pass(qp, !doorbell);
	}
	spin_unlock(&sender->lock);
}

void mrc_sender_receive(struct mrc_qp *qp, const struct mrc_frame *frame,
			const struct mrc_packet *pkt)
{
	struct mrc_sender *sender = &qp->sender;

	spin_lock(&sender->lock);
	if (mrc_qp_admits(qp, sender->req && !mrc_qp_failed(qp), frame, pkt)) {
		/* The time is read under the lock, so that the requester's never goes back. */
		mrc_req_receive(sender->req, ktime_get_ns(), pkt);
		take_completions(qp);

		/* With its work queued, the QP has had its turn. */
		if (!work_pending(&qp->work) && !mrc_qp_failed(qp))
			pass(qp, false);
	}
	spin_unlock(&sender->lock);
}

void mrc_sender_init(struct mrc_qp *qp)
{
	struct mrc_sender *sender = &qp->sender;

	spin_lock_init(&sender->lock);
	sender->sq.wq.ring = qp->attr.sq;
	sender->sq.copies.slot_size = qp->attr.sq.slot_size;
	sender->sq.copies.mask = qp->attr.sq.mask;
	hrtimer_init(&sender->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	sender->timer.function = timer_fired;
}

void mrc_sender_start(struct mrc_qp *qp, void *storage, const struct mrc_req_config *config)
{
	struct mrc_sender *sender = &qp->sender;

	rcu_read_lock();
	spin_lock_bh(&sender->lock);
	/* The first pass tells the requester of its profiles and planes. */
	sender->planes = 0;
	sender->peer_planes = 0;
	sender->cc_serial = 0;
	sender->packets = 0;
	sender->bytes = 0;
	sender->resent = 0;
	sender->watch = (struct mrc_watch){};
	sender->slack = MAX_SLACK;
	sender->wakeup = MRC_NEVER;
	sender->req = mrc_req_init(storage, config);
	if (!mrc_qp_failed(qp))
		pass(qp, false);
	spin_unlock_bh(&sender->lock);
	rcu_read_unlock();
}

void mrc_sender_stop(struct mrc_qp *qp)
{
	struct mrc_req *req;

	spin_lock_bh(&qp->sender.lock);
	req = qp->sender.req;
	qp->sender.req = NULL;
	mrc_paths_put(qp->sender.paths);
	qp->sender.paths = NULL;
	spin_unlock_bh(&qp->sender.lock);

	hrtimer_cancel(&qp->sender.timer);
	kvfree(req);
}

void mrc_sender_reset(struct mrc_qp *qp)
{
	struct mrc_sq *sq = &qp->sender.sq;

	spin_lock_bh(&qp->sender.lock);
	mrc_wq_reset(&sq->wq);
	sq->fetched = 0;
	sq->fault = IB_WC_SUCCESS;
	spin_unlock_bh(&qp->sender.lock);
}
