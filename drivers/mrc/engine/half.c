// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/wait_bit.h>

#include "half.h"

static void observe_event(struct mrc_observer *observer, const struct mrc_event *event)
{
	struct mrc_half *half = container_of(observer, struct mrc_half, observer);

	mrc_count_event(&half->qp->nic->counters, half->qp->number, event);
	mrc_flow_report_ev(&half->qp->flow, half->evs, event);
}

void mrc_half_init(struct mrc_half *half, struct mrc_qp_common *qp, struct mrc_cq *cq)
{
	spin_lock_init(&half->lock);
	half->qp = qp;
	half->cq = cq;
	half->observer.notify = observe_event;
}

struct mrc_connection mrc_half_connection(struct mrc_half *half,
					  const struct mrc_qp_settings *settings)
{
	struct mrc_connection conn = settings->conn;

	conn.observer = &half->observer;
	conn.seed = get_random_u64();
	conn.local_qpn = half->qp->number;
	conn.ordered = half->qp->attr.ordered;
	conn.flow_label = !ipv6_addr_v4mapped(&settings->ends.daddr);
	return conn;
}

void mrc_half_stop(struct mrc_half *half)
{
	lockdep_assert_held(&half->lock);

	mrc_ev_table_put(half->evs);
	half->evs = NULL;
	half->packets = 0;
	half->bytes = 0;
}

/* All users of a device share its addresses, so within it the sending QP has to match too. */
static bool is_from_peer(const struct mrc_qp_common *qp, const struct mrc_frame *frame)
{
	return mrc_flow_receives(&qp->flow, frame) &&
	       frame->looped_from == (qp->flow.hops->loopback ? qp->remote_qpn : 0);
}

bool mrc_half_admits(struct mrc_half *half, bool running, const struct mrc_frame *frame,
		     const struct mrc_packet *pkt)
{
	lockdep_assert_held(&half->lock);

	if (likely(running && is_from_peer(half->qp, frame)))
		return true;
	mrc_count_drop(&half->qp->nic->counters,
		       running ? MRC_CNT_DROP_SOURCE : MRC_CNT_DROP_QP_STATE, pkt);
	return false;
}

bool mrc_half_fail(struct mrc_half *half)
{
	lockdep_assert_held(&half->lock);

	if (atomic_xchg(&half->qp->failed, 1))
		return false;
	mrc_count(&half->qp->nic->counters, MRC_CNT_QP_ERRORS);
	mrc_half_schedule(half);
	return true;
}

void mrc_half_fail_with_event(struct mrc_half *half, enum ib_event_type event)
{
	if (mrc_half_fail(half)) {
		half->event = event;
		half->event_due = true;
	}
}

void mrc_half_unlock(struct mrc_half *half) __releases(&half->lock)
{
	enum ib_event_type event = half->event;
	struct mrc_qp_common *qp = half->qp;
	bool event_due = half->event_due;

	if (likely(!event_due && !mrc_cq_callback_due(half->cq))) {
		spin_unlock(&half->lock);
		return;
	}

	/* Without the lock, only this count keeps the QP's owner and its CQ from going. */
	atomic_inc(&qp->callers);
	half->event_due = false;
	spin_unlock(&half->lock);

	/* The CQ comes first, because its overflow may be why the QP failed. */
	mrc_cq_call_back(half->cq);
	if (event_due)
		qp->attr.event(qp->attr.owner, event);
	if (atomic_dec_and_test(&qp->callers))
		wake_up_var(&qp->callers);
}
