// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "../net/buffer.h"
#include "inlet.h"

/* Twice what a copy of the largest payload takes. */
#define TOO_MUCH_TO_KEEP SZ_16K
/* A packet that fills a hole can release a whole window, which is too much for one softirq. */
#define PLACEMENT_BUDGET 64

int mrc_inlet_init(struct mrc_inlet *inlet, struct mrc_half *half, struct mrc_hold_pool *holds)
{
	mrc_end_init(&inlet->end, half);
	return mrc_hold_open(&inlet->hold, holds, half->qp->attr.user);
}

void mrc_inlet_cleanup(struct mrc_inlet *inlet)
{
	mrc_hold_close(&inlet->hold);
}

struct mrc_rsp *mrc_inlet_prepare(struct mrc_inlet *inlet, struct mrc_rsp_config *config)
{
	void *storage;

	mrc_end_configure(&inlet->end, &config->channel.conn);
	storage = kvzalloc(mrc_rsp_size(config), GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	return storage ? mrc_rsp_init(storage, config) : NULL;
}

void mrc_inlet_start(struct mrc_inlet *inlet, struct mrc_rsp *rsp)
{
	lockdep_assert_held(&inlet->end.half->lock);

	inlet->end.planes = U32_MAX;
	inlet->pressure = 0;
	inlet->budget = PLACEMENT_BUDGET;
	inlet->hold.limit = MRC_QP_HOLD_BUDGET;
	WRITE_ONCE(inlet->rsp, rsp);
}

/* A buffer that is a small part of a page keeps all of that page from being freed. */
static u32 memory_kept(const struct sk_buff *skb)
{
	const struct skb_shared_info *info = skb_shinfo(skb);
	u32 pages = skb->head_frag ? page_size(virt_to_head_page(skb->head)) : 0;
	unsigned int i;

	for (i = 0; i < info->nr_frags; i++)
		pages += page_size(compound_head(skb_frag_page(&info->frags[i])));
	return max(pages, skb->truesize);
}

static void detach_packet(struct sk_buff *skb)
{
	skb_orphan(skb);
	nf_reset_ct(skb);
	skb_ext_reset(skb);
	mrc_inlet_cb(skb)->detached = true;
}

/* Returns a copy of the payload alone or, if there is no memory for that, @skb. */
static struct sk_buff *shrink_packet(struct sk_buff *skb)
{
	struct mrc_inlet_cb cb = *mrc_inlet_cb(skb);
	u16 length = cb.data.payload_length;
	struct sk_buff *copy = alloc_skb(length, GFP_ATOMIC | __GFP_NOWARN);

	if (copy) {
		skb_copy_bits(skb, cb.payload, skb_put(copy, length), length);
		mrc_buffer_free(skb);
		skb = copy;
		cb.payload = 0;
		*mrc_inlet_cb(skb) = cb;
	}
	detach_packet(skb);
	return skb;
}

/* May replace the packet, whatever the result. */
static bool prepare_to_hold(struct mrc_inlet *inlet, struct sk_buff **packet)
{
	struct sk_buff *skb = *packet;
	u32 charge;

	/* Or with pages of 64 KiB the budget would last for an eighth as many packets. */
	if (memory_kept(skb) >= TOO_MUCH_TO_KEEP) {
		skb = shrink_packet(skb);
		*packet = skb;
	}
	/* Memory from the reserves is for the packets that fill holes, and must come back soon. */
	if (skb_pfmemalloc(skb))
		return false;
	/* Through veth, the fragments may be a local sender's own pages. */
	if (skb_has_frag_list(skb) || skb_orphan_frags_rx(skb, GFP_ATOMIC))
		return false;
	charge = memory_kept(skb);
	if (!mrc_hold_charge(&inlet->hold, charge))
		return false;
	mrc_inlet_cb(skb)->charge = charge;
	detach_packet(skb);
	return true;
}

static void release_packet(struct mrc_inlet *inlet, struct sk_buff *skb)
{
	u32 charge = mrc_inlet_cb(skb)->charge;

	lockdep_assert_held(&inlet->end.half->lock);

	if (charge)
		mrc_hold_uncharge(&inlet->hold, charge);
	mrc_buffer_free(skb);
}

void mrc_inlet_discard(struct mrc_inlet *inlet, const struct mrc_task *task)
{
	release_packet(inlet, task->buffer);
}

void mrc_inlet_done(struct mrc_inlet *inlet, const struct mrc_task *task,
		    enum mrc_task_result result)
{
	mrc_rsp_done(inlet->rsp, result);
	if (task->kind != MRC_TASK_PLACE)
		return;
	if (result == MRC_TASK_DONE) {
		inlet->end.packets++;
		inlet->end.bytes += mrc_inlet_cb(task->buffer)->data.payload_length;
		if (mrc_inlet_cb(task->buffer)->detached && inlet->budget && !--inlet->budget)
			mrc_rsp_set_yielding(inlet->rsp, true);
	}
	release_packet(inlet, task->buffer);
}

static void send_replies(struct mrc_inlet *inlet)
{
	struct mrc_packet reply __uninitialized;
	u64 now = ktime_get_ns();

	while (mrc_rsp_reply(inlet->rsp, now, &reply))
		mrc_packet_send(&inlet->end.half->qp->flow, &reply);
}

void mrc_inlet_end_batch(struct mrc_inlet *inlet)
{
	void **waiting = mrc_rsp_waiting_buffer(inlet->rsp);

	/*
	 * The packet whose turn it is cannot be refused for want of budget, and yet may have to
	 * wait, as for a receive. So it is kept small.
	 */
	if (unlikely(waiting) && !mrc_inlet_cb(*waiting)->detached)
		*waiting = shrink_packet(*waiting);
	send_replies(inlet);
	inlet->in_batch = false;
	if (unlikely(!inlet->budget)) {
		mrc_rsp_set_yielding(inlet->rsp, false);
		inlet->unfinished = true;
		mrc_handover_want_pass(&inlet->end.half->handover);
		mrc_half_schedule(inlet->end.half);
	}
	inlet->budget = PLACEMENT_BUDGET;
}

static void send_parting_acks(struct mrc_inlet *inlet)
{
	const struct mrc_flow *flow = &inlet->end.half->qp->flow;
	unsigned int count = flow->hops->loopback ? 0 : MRC_PARTING_ACKS;
	u64 now = ktime_get_ns();
	struct mrc_packet ack;

	guard(rcu)();
	while (count-- && mrc_rsp_parting_ack(inlet->rsp, now, &ack))
		mrc_packet_send(flow, &ack);
}

void mrc_inlet_abort(struct mrc_inlet *inlet)
{
	struct mrc_task task;

	lockdep_assert_held(&inlet->end.half->lock);

	if (!inlet->rsp)
		return;
	send_parting_acks(inlet);
	mrc_rsp_abort(inlet->rsp);
	inlet->unfinished = false;
	WARN_ON_ONCE(mrc_inlet_task(inlet, &task));
}

struct mrc_rsp *mrc_inlet_stop(struct mrc_inlet *inlet)
{
	struct mrc_rsp *rsp = inlet->rsp;

	mrc_inlet_abort(inlet);
	WRITE_ONCE(inlet->rsp, NULL);
	mrc_end_stop(&inlet->end);
	return rsp;
}

static void refresh_responder(struct mrc_inlet *inlet)
{
	struct mrc_channel_end *end = &inlet->end;
	struct mrc_ev_table *evs = mrc_route_newer_evs(end->half->qp->flow.route, end->evs);
	u8 pressure = mrc_hold_pressure(&inlet->hold);
	u32 planes;

	if (unlikely(evs)) {
		swap(evs, end->evs);
		mrc_rsp_set_evs(inlet->rsp, &end->evs->set);
		mrc_ev_table_put(evs);
	}
	planes = mrc_end_planes(end);
	if (unlikely(planes != end->planes)) {
		end->planes = planes;
		mrc_rsp_set_planes(inlet->rsp, planes);
	}
	if (unlikely(pressure != inlet->pressure)) {
		inlet->pressure = pressure;
		mrc_rsp_set_pressure(inlet->rsp, pressure);
	}
}

static void take_packet(struct mrc_inlet *inlet, const struct mrc_received *packet, u64 now)
{
	const struct mrc_packet *pkt = &packet->pkt;
	struct sk_buff *skb = packet->skb;
	struct mrc_inlet_cb *cb = mrc_inlet_cb(skb);
	bool may_hold = false;

	cb->data = pkt->data;
	cb->charge = 0;
	cb->payload = mrc_frame_bth_offset(&packet->frame) + mrc_wire_header_length(pkt);
	cb->opcode = pkt->opcode;
	cb->solicited = pkt->solicited;
	cb->detached = false;
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) && !mrc_packet_is_trimmed(pkt) &&
	    mrc_rsp_must_hold(inlet->rsp, pkt))
		may_hold = prepare_to_hold(inlet, &skb);
	if (!mrc_rsp_receive(inlet->rsp, now, pkt, skb, may_hold))
		release_packet(inlet, skb);
}

/* A responder that failed by itself goes on repeating its NAK, which may have been lost. */
static bool inlet_running(const struct mrc_inlet *inlet)
{
	enum mrc_status status;

	if (!inlet->rsp || likely(!mrc_half_failed(inlet->end.half)))
		return inlet->rsp;
	status = mrc_rsp_status(inlet->rsp);
	return status != MRC_STATUS_OK && status != MRC_STATUS_FLUSHED;
}

bool mrc_inlet_receive(struct mrc_inlet *inlet, const struct mrc_received *packet, u64 arrival)
{
	if (!mrc_half_admits(inlet->end.half, inlet_running(inlet), packet)) {
		kfree_skb(packet->skb);
		return false;
	}
	if (!inlet->in_batch)
		refresh_responder(inlet);
	else if (mrc_rsp_must_reply(inlet->rsp))
		send_replies(inlet);
	inlet->in_batch = true;
	/* Each packet pays for one, so that those that wait can only become fewer. */
	if (unlikely(!inlet->budget++))
		mrc_rsp_set_yielding(inlet->rsp, false);
	take_packet(inlet, packet, arrival);
	return true;
}
