// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/wait_bit.h>

#include "half.h"

static void observe_event(struct mrc_observer *observer, const struct mrc_event *event)
{
	struct mrc_channel_end *end = container_of(observer, struct mrc_channel_end, observer);
	struct mrc_qp_common *qp = end->half->qp;

	mrc_count_event(&qp->nic->counters, qp->number, event);
	mrc_flow_report_ev(&qp->flow, end->evs, event);
	if (event->id == MRC_EVENT_WINDOW_WANTED)
		mod_delayed_work(system_dfl_wq, &qp->resize_work, 0);
}

/* Another QP has made room. On that one's CPU, all QPs to a peer would soon run on the same. */
static void wake_end(struct mrc_observer *observer)
{
	struct mrc_half *half = container_of(observer, struct mrc_channel_end, observer)->half;
	int cpu = READ_ONCE(half->cpu);

	/* No CPU can finish going offline meanwhile. */
	preempt_disable();
	if (cpu_online(cpu) && cpu != smp_processor_id())
		queue_work_on(cpu, system_bh_wq, &half->qp->work);
	else
		mrc_half_schedule(half);
	preempt_enable();
}

void mrc_half_init(struct mrc_half *half, struct mrc_qp_common *qp, struct mrc_cq *cq)
{
	spin_lock_init(&half->lock);
	mrc_handover_init(&half->handover);
	half->cpu = raw_smp_processor_id();
	half->qp = qp;
	half->cq = cq;
}

void mrc_end_init(struct mrc_channel_end *end, struct mrc_half *half)
{
	end->half = half;
	end->observer.notify = observe_event;
	end->observer.wake = wake_end;
}

void mrc_end_configure(struct mrc_channel_end *end, struct mrc_connection *conn)
{
	const struct mrc_qp_common *qp = end->half->qp;

	conn->observer = &end->observer;
	conn->seed = get_random_u64();
	conn->local_qpn = qp->number;
	conn->ordered = qp->attr.sq.type == MRC_QPT_RC;
	conn->flow_label = !ipv6_addr_v4mapped(&qp->flow.ends->daddr);
}

void mrc_end_stop(struct mrc_channel_end *end)
{
	lockdep_assert_held(&end->half->lock);

	mrc_ev_table_put(end->evs);
	end->evs = NULL;
	end->packets = 0;
	end->bytes = 0;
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
	if (mrc_half_fail(half))
		mrc_half_raise(half, event);
}

void mrc_half_unlock(struct mrc_half *half) __releases(&half->lock)
{
	struct mrc_qp_common *qp = half->qp;
	unsigned long events = half->events;

	if (likely(!events && !mrc_cq_callback_due(half->cq))) {
		spin_unlock(&half->lock);
		return;
	}

	/* Without the lock, only this count keeps the QP's owner and its CQ from going. */
	atomic_inc(&qp->callers);
	half->events = 0;
	spin_unlock(&half->lock);

	/* The CQ comes first, because its overflow may be why the QP failed. */
	mrc_cq_call_back(half->cq);
	for (; events; events &= events - 1)
		qp->attr.event(qp->attr.owner, __ffs(events));
	if (atomic_dec_and_test(&qp->callers))
		wake_up_var(&qp->callers);
}
