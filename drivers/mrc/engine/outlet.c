// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "outlet.h"

/* A whole pass's worth of segments would not fit on the stack. */
#define BURST_SEGMENTS 8
#define PACKET_BUDGET (4 * BURST_SEGMENTS)
#define SLACK_STEP (64 * NSEC_PER_USEC)
#define MAX_SLACK min_t(u32, TICK_NSEC, 4 * NSEC_PER_MSEC)

static enum hrtimer_restart outlet_timer(struct hrtimer *timer)
{
	mrc_half_schedule(container_of(timer, struct mrc_outlet, timer)->end.half);
	return HRTIMER_NORESTART;
}

void mrc_outlet_init(struct mrc_outlet *outlet, struct mrc_half *half, const struct mrc_sq *sq)
{
	mrc_end_init(&outlet->end, half);
	outlet->sq = sq;
	hrtimer_init(&outlet->timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	outlet->timer.function = outlet_timer;
}

struct mrc_req *mrc_outlet_prepare(struct mrc_outlet *outlet, struct mrc_req_config *config)
{
	const struct mrc_qp_common *qp = outlet->end.half->qp;
	void *storage;

	mrc_end_configure(&outlet->end, &config->channel.conn);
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
	outlet->wakeup = MRC_NEVER;
	WRITE_ONCE(outlet->req, req);
}

struct mrc_req *mrc_outlet_stop(struct mrc_outlet *outlet)
{
	struct mrc_req *req = outlet->req;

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
	if (unlikely(cc))
		mrc_req_set_cc(outlet->req, cc);
}

/* Planes and profiles change without a word to the QPs, of which there may be thousands. */
void mrc_outlet_refresh(struct mrc_outlet *outlet, u64 now)
{
	const struct mrc_qp_common *qp = outlet->end.half->qp;
	u32 peer_planes = mrc_peer_planes(qp->peer), planes;

	if (qp->flow.route)
		update_profiles(outlet, qp->flow.route);

	planes = mrc_end_planes(&outlet->end);
	if (unlikely(planes != outlet->end.planes)) {
		outlet->end.planes = planes;
		mrc_req_set_planes(outlet->req, now, planes);
	}
	if (unlikely(peer_planes != outlet->peer_planes)) {
		outlet->peer_planes = peer_planes;
		mrc_req_set_peer_planes(outlet->req, now, peer_planes);
	}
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
	if (likely(gather_payload(outlet, segment, skb))) {
		outlet->end.packets++;
		outlet->end.bytes += pkt->data.payload_length;
		outlet->resent += pkt->retransmit;
		return skb;
	}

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
static struct sk_buff **build_burst(struct mrc_outlet *outlet, struct mrc_segment *burst,
				    unsigned int count, struct sk_buff **batch)
{
	const struct mrc_flow *flow = &outlet->end.half->qp->flow;
	struct mrc_segment *segment;
	bool source_lost = false;

	for (segment = burst; segment < burst + count; segment++) {
		struct sk_buff *skb = NULL;

		/* After a lost source, the burst's other data is of that message or later ones. */
		if (!mrc_opcode_has(segment->pkt.opcode, MRC_PKT_DATA))
			skb = mrc_packet_begin(flow, &segment->pkt);
		else if (!source_lost)
			skb = begin_data(outlet, segment, &source_lost);
		if (skb) {
			mrc_packet_finish(flow, &segment->pkt, skb);
			*batch++ = skb;
		}
	}
	return batch;
}

/* The batch is handed over in one go, which lets a qdisc and its netdev treat it as one. */
bool mrc_outlet_send(struct mrc_outlet *outlet, u64 now)
{
	struct mrc_segment burst[BURST_SEGMENTS] __uninitialized;
	struct sk_buff *batch[PACKET_BUDGET] __uninitialized;
	struct sk_buff **end = batch, **skb;
	unsigned int sent = 0, count;

	do {
		count = mrc_req_burst(outlet->req, now, burst, BURST_SEGMENTS);
		end = build_burst(outlet, burst, count, end);
		sent += count;
	} while (count == BURST_SEGMENTS && sent < PACKET_BUDGET);

	for (skb = batch; skb < end; skb++)
		if (mrc_packet_transmit(&outlet->end.half->qp->flow, *skb) == MRC_SEND_UNRESOLVED)
			mrc_req_await_neighbour(outlet->req);
	return sent == PACKET_BUDGET;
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
				       HRTIMER_MODE_ABS);
	}
}

/*
 * With a round trip of microseconds that would still be an interrupt for every
 * few messages. So the timer may wait for the next tick, until a deadline turns
 * out to be real. It is punctual from then on, and each false alarm relaxes it.
 */
void mrc_outlet_expire(struct mrc_outlet *outlet, u64 now, bool polling)
{
	if (now >= mrc_req_deadline(outlet->req))
		outlet->slack = 0;
	else if (!polling)
		outlet->slack = min_t(u32, outlet->slack + SLACK_STEP, MAX_SLACK);

	outlet->wakeup = MRC_NEVER;
	mrc_req_expire(outlet->req, now);
}
