// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../net/crc.h"
#include "outlet.h"

/* A whole pass's worth of segments would not fit on the stack. */
#define BURST_SEGMENTS 8
#define PACKET_BUDGET (8 * BURST_SEGMENTS)
#define SLACK_STEP (64 * NSEC_PER_USEC)
#define MAX_SLACK min_t(u32, TICK_NSEC, 4 * NSEC_PER_MSEC)
/* At any rate of random loss, under one packet in 2,700 is the first to be lost in so many. */
#define PUNCTUAL_PACKETS 1024

struct built_packet {
	struct sk_buff *skb;
	u32 psn; /* MRC_NO_PSN for a probe */
	u16 payload_length;
	bool retransmit;
};

static enum hrtimer_restart outlet_timer(struct hrtimer *timer)
{
	mrc_half_schedule(container_of(timer, struct mrc_outlet, timer)->end.half);
	return HRTIMER_NORESTART;
}

void mrc_outlet_init(struct mrc_outlet *outlet, struct mrc_half *half, const struct mrc_sq *sq)
{
	mrc_end_init(&outlet->end, half);
	outlet->sq = sq;
	/* A timer that moved to a busier CPU would take the QP's work with it. */
	hrtimer_setup(&outlet->timer, outlet_timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_PINNED);
}

struct mrc_req *mrc_outlet_prepare(struct mrc_outlet *outlet, struct mrc_req_config *config)
{
	const struct mrc_qp_common *qp = outlet->end.half->qp;
	void *storage;

	mrc_end_configure(&outlet->end, &config->channel.conn);
	config->channel.qpcc = qp->congestion->qpcc;
	config->ev_count = mrc_route_max_evs(qp->nic, qp->flow.route);
	/* With the defaults this only just fits in 32 KiB, and kmalloc's next size is 64 KiB. */
	storage = kvzalloc(mrc_req_size(config), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	return storage ? mrc_req_init(storage, config) : NULL;
}

void mrc_outlet_start(struct mrc_outlet *outlet, struct mrc_req *req)
{
	lockdep_assert_held(&outlet->end.half->lock);

	/* The first pass tells the requester of its profiles and planes. */
	outlet->end.planes = 0;
	outlet->peer_planes = 0;
	outlet->cc_serial = 0;
	outlet->slack = MAX_SLACK;
	outlet->relax_from = 0;
	outlet->wakeup = MRC_NEVER;
	WRITE_ONCE(outlet->req, req);
}

void mrc_outlet_abort(struct mrc_outlet *outlet)
{
	if (!outlet->req)
		return;
	mrc_outlet_lock(outlet);
	mrc_req_leave(outlet->req);
	mrc_outlet_unlock(outlet);
}

struct mrc_req *mrc_outlet_stop(struct mrc_outlet *outlet)
{
	struct mrc_req *req = outlet->req;

	mrc_outlet_abort(outlet);
	/* The timer takes no lock, so it can be waited for under one. */
	hrtimer_cancel(&outlet->timer);
	WRITE_ONCE(outlet->req, NULL);
	outlet->resent = 0;
	mrc_end_stop(&outlet->end);
	return req;
}

static void update_profiles(struct mrc_outlet *outlet, const struct mrc_route *route)
{
	struct mrc_ev_table *evs = mrc_route_newer_evs(route, outlet->end.evs);
	const struct mrc_cc_profile *cc = mrc_route_newer_cc(route, &outlet->cc_serial);

	if (unlikely(evs)) {
		/* The requester reads the old table until it has taken up the new one. */
		swap(evs, outlet->end.evs);
		mrc_req_set_evs(outlet->req, &outlet->end.evs->set);
		mrc_ev_table_put(evs);
	}
	if (unlikely(cc)) {
		mrc_outlet_lock(outlet);
		mrc_req_set_cc(outlet->req, cc);
		mrc_outlet_unlock(outlet);
	}
}

/* Planes and profiles change without a word to the QPs, of which there may be thousands. */
void mrc_outlet_refresh(struct mrc_outlet *outlet, u64 now)
{
	const struct mrc_qp_common *qp = outlet->end.half->qp;
	u32 peer_planes = mrc_peer_planes(qp->peer), planes;

	if (qp->flow.route)
		update_profiles(outlet, qp->flow.route);

	planes = mrc_end_planes(&outlet->end);
	if (likely(planes == outlet->end.planes && peer_planes == outlet->peer_planes))
		return;

	mrc_outlet_lock(outlet);
	if (planes != outlet->end.planes)
		mrc_req_set_planes(outlet->req, now, planes);
	if (peer_planes != outlet->peer_planes)
		mrc_req_set_peer_planes(outlet->req, now, peer_planes);
	mrc_outlet_unlock(outlet);
	outlet->end.planes = planes;
	outlet->peer_planes = peer_planes;
}

/* The time is read under the lock, so that the requester's never goes back. */
void mrc_outlet_receive(struct mrc_outlet *outlet, const struct mrc_packet *pkt)
{
	mrc_outlet_lock(outlet);
	mrc_req_receive(outlet->req, ktime_get_ns(), pkt);
	mrc_outlet_unlock(outlet);
}

void mrc_outlet_query(const struct mrc_outlet *outlet, struct mrc_req_info *info)
{
	mrc_outlet_lock(outlet);
	mrc_req_query(outlet->req, info);
	mrc_outlet_unlock(outlet);
}

bool mrc_outlet_blocked(const struct mrc_outlet *outlet)
{
	bool blocked;

	mrc_outlet_lock(outlet);
	blocked = mrc_req_blocked(outlet->req);
	mrc_outlet_unlock(outlet);
	return blocked;
}

static bool gather_payload(const struct mrc_outlet *outlet, const struct mrc_segment *segment,
			   struct sk_buff *skb)
{
	const struct mrc_qp_common *qp = outlet->end.half->qp;
	const struct mrc_data *data = &segment->pkt.data;
	struct mrc_span span = { data->va, data->payload_length, data->rkey, qp->number };

	if (!span.length)
		return true;
	if (outlet->sq)
		return mrc_sq_gather(outlet->sq, segment->cookie, data->offset, span.length, skb);
	return mrc_mem_gather(qp->attr.sq.pd, &span, MRC_REMOTE_READ, skb);
}

/* NULL if there is no buffer, which is a loss like any other, or if a request's memory is gone. */
static struct sk_buff *begin_data(struct mrc_outlet *outlet, struct mrc_segment *segment,
				  bool *source_lost)
{
	const struct mrc_flow *flow = &outlet->end.half->qp->flow;
	struct mrc_packet *pkt = &segment->pkt;
	struct sk_buff *skb = mrc_packet_begin(flow, pkt);

	if (!skb)
		return NULL;
	if (likely(gather_payload(outlet, segment, skb)))
		return skb;

	kfree_skb(skb);
	if (!outlet->sq) {
		mrc_req_void_response(pkt);
		return mrc_packet_begin(flow, pkt);
	}
	mrc_req_source_lost(outlet->req, segment->cookie);
	*source_lost = true;
	return NULL;
}

/* Appends the packets of a burst to @batch, and returns its new end. */
static struct built_packet *build_burst(struct mrc_outlet *outlet, struct mrc_segment *burst,
					unsigned int count, struct built_packet *batch)
{
	const struct mrc_flow *flow = &outlet->end.half->qp->flow;
	struct mrc_segment *segment;
	bool source_lost = false;

	for (segment = burst; segment < burst + count; segment++) {
		const struct mrc_packet *pkt = &segment->pkt;
		bool is_data = mrc_opcode_has(pkt->opcode, MRC_PKT_DATA);
		struct sk_buff *skb = NULL;

		/* After a lost source, the burst's other data is of that message or later ones. */
		if (!is_data)
			skb = mrc_packet_begin(flow, pkt);
		else if (!source_lost)
			skb = begin_data(outlet, segment, &source_lost);
		if (!skb)
			continue;
		mrc_packet_finish(flow, pkt, skb);
		*batch++ = (struct built_packet){ skb, is_data ? pkt->psn : MRC_NO_PSN,
						  pkt->data.payload_length, pkt->retransmit };
	}
	return batch;
}

/* Moves @end past the packets that it builds. True if the budget ran out. */
static noinline_for_stack bool build_batch(struct mrc_outlet *outlet, u64 now,
					   struct built_packet **end)
{
	struct mrc_segment burst[BURST_SEGMENTS] __uninitialized;
	unsigned int sent = 0, count;
	bool claimed = false;

	do {
		mrc_outlet_lock(outlet);
		count = mrc_req_burst(outlet->req, now, burst, BURST_SEGMENTS);
		mrc_outlet_unlock(outlet);
		if (!sent)
			claimed = mrc_crc_begin_batch(count);
		*end = build_burst(outlet, burst, count, *end);
		sent += count;
	} while (count == BURST_SEGMENTS && sent < PACKET_BUDGET);
	mrc_crc_end_batch(claimed);
	return sent == PACKET_BUDGET;
}

/* False if the host's own queue was full, which the requester has then been told. */
static bool transmit_built(struct mrc_outlet *outlet, u64 now, const struct built_packet *built,
			   struct mrc_exits *exits)
{
	int err = mrc_packet_transmit(&outlet->end.half->qp->flow, built->skb, exits);

	if (unlikely(err == -EBUSY)) {
		mrc_outlet_lock(outlet);
		mrc_req_unsent(outlet->req, now, built->psn);
		mrc_outlet_unlock(outlet);
		return false;
	}
	if (unlikely(err == MRC_SEND_UNRESOLVED))
		mrc_req_await_neighbour(outlet->req);
	if (built->psn != MRC_NO_PSN) {
		outlet->end.packets++;
		outlet->end.bytes += built->payload_length;
		outlet->resent += built->retransmit;
	}
	return true;
}

/* The batch is handed over in one go, which lets a qdisc and its netdev treat it as one. */
static noinline_for_stack bool transmit_batch(struct mrc_outlet *outlet, u64 now,
					      const struct built_packet *built,
					      const struct built_packet *end)
{
	struct mrc_exits exits __uninitialized;
	bool all_left = true;

	exits.known = 0;
	for (; built < end; built++)
		all_left &= transmit_built(outlet, now, built, &exits);
	return all_left;
}

bool mrc_outlet_send(struct mrc_outlet *outlet, u64 now)
{
	struct built_packet batch[PACKET_BUDGET] __uninitialized;
	struct built_packet *end = batch;
	bool more = build_batch(outlet, now, &end);

	return (end > batch && !transmit_batch(outlet, now, batch, end)) || more;
}

/*
 * The deadline recedes with nearly every reply, and a timer is costly to move. So
 * it is only ever brought forward; if it then fires for nothing, it is set again.
 */
void mrc_outlet_wake_by(struct mrc_outlet *outlet, u64 deadline, u32 slack)
{
	if (deadline != MRC_NEVER && deadline + slack < outlet->wakeup) {
		outlet->wakeup = deadline + slack;
		hrtimer_start_range_ns(&outlet->timer, ns_to_ktime(deadline), slack,
				       HRTIMER_MODE_ABS_PINNED);
	}
}

void mrc_outlet_await_deadline(struct mrc_outlet *outlet)
{
	u64 deadline;

	mrc_outlet_lock(outlet);
	deadline = mrc_req_deadline(outlet->req);
	mrc_outlet_unlock(outlet);
	mrc_outlet_wake_by(outlet, deadline, outlet->slack);
}

/*
 * With a round trip of microseconds that would still be an interrupt for every
 * few messages. So the timer may wait for the next tick, until a deadline turns
 * out to be real. It is punctual from then on, and each false alarm relaxes it.
 *
 * False alarms come far more often than losses do, though, and the next lost tail would
 * find the timer relaxed again. So on a QP that has lost packets the first do not count.
 */
void mrc_outlet_expire(struct mrc_outlet *outlet, u64 now, bool polling)
{
	mrc_outlet_lock(outlet);
	if (now >= mrc_req_deadline(outlet->req)) {
		outlet->slack = 0;
		outlet->relax_from = outlet->end.packets + PUNCTUAL_PACKETS;
	} else if (!polling && (!outlet->resent || outlet->end.packets >= outlet->relax_from)) {
		outlet->slack = min_t(u32, outlet->slack + SLACK_STEP, MAX_SLACK);
	}

	outlet->wakeup = MRC_NEVER;
	mrc_req_expire(outlet->req, now);
	mrc_outlet_unlock(outlet);
}
