// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>

#include "../compat/compat.h"
#include "cq.h"

enum arming {
	ARMED_SOLICITED = BIT(0),
	ARMED_ALL = BIT(1),
};

/**
 * struct mrc_cq - a completion queue
 * @lock: for those who complete
 * @produced: entries written so far
 * @overflowed: an entry was lost, so no later one is written
 * @notifications_due: calls of @ops->notify that have not been made yet
 * @overflow_due: likewise for @ops->overflowed
 * @notifying: some CPU is in @ops->notify
 * @ring: shared with its reader
 * @arming: enum arming. It takes no lock, as the kernel arms CQs with interrupts off.
 * @cpu: stands for the one that a card would interrupt, or MRC_ANY_CPU
 * @work: makes the callbacks that fell due meanwhile, or on another CPU
 * @counters: the device's
 * @ops: the owner's callbacks
 * @owner: their argument
 */
struct mrc_cq {
	spinlock_t lock; /* the next six, and the ring's entries */
	u32 produced;
	bool overflowed;
	u32 notifications_due;
	bool overflow_due;
	bool notifying;
	struct mrc_ring ring;
	atomic_t arming;
	int cpu;
	struct mrc_bh_work work;
	struct mrc_counters *counters;
	const struct mrc_cq_ops *ops;
	void *owner;
};

static void make_callbacks(struct mrc_cq *cq)
{
	bool overflow, notify;

	spin_lock(&cq->lock);
	overflow = cq->overflow_due;
	WRITE_ONCE(cq->overflow_due, false);
	/* ib_core promises that a CQ's completion handler never runs twice at once. */
	notify = cq->notifications_due && !cq->notifying;
	if (notify) {
		WRITE_ONCE(cq->notifications_due, cq->notifications_due - 1);
		cq->notifying = true;
	}
	spin_unlock(&cq->lock);

	if (overflow)
		cq->ops->overflowed(cq->owner);
	if (!notify)
		return;
	cq->ops->notify(cq->owner);

	/* Looping here would let other CPUs keep this one busy for as long as they liked. */
	spin_lock(&cq->lock);
	cq->notifying = false;
	if (cq->notifications_due)
		queue_work(system_bh_wq, &cq->work);
	spin_unlock(&cq->lock);
}

static void cq_work(struct mrc_bh_work *work)
{
	make_callbacks(container_of(work, struct mrc_cq, work));
}

struct mrc_cq *mrc_cq_create(const struct mrc_ring *ring, int cpu, struct mrc_counters *counters,
			     const struct mrc_cq_ops *ops, void *owner)
{
	struct mrc_cq *cq = kzalloc(sizeof(*cq), GFP_KERNEL_ACCOUNT);

	if (!cq)
		return ERR_PTR(-ENOMEM);
	spin_lock_init(&cq->lock);
	INIT_WORK(&cq->work, cq_work);
	cq->ring = *ring;
	cq->cpu = cpu;
	cq->counters = counters;
	cq->ops = ops;
	cq->owner = owner;
	return cq;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_create);

void mrc_cq_silence(struct mrc_cq *cq)
{
	cancel_work_sync(&cq->work);
}

void mrc_cq_destroy(struct mrc_cq *cq)
{
	mrc_cq_silence(cq);
	kfree(cq);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_destroy);

void mrc_cq_arm(struct mrc_cq *cq, bool solicited_only)
{
	atomic_or(solicited_only ? ARMED_SOLICITED : ARMED_ALL, &cq->arming);
	/* Pairs with append_cqe(): either that notifies, or the caller's next poll finds it. */
	smp_mb__after_atomic();
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_arm);

int mrc_cq_move(struct mrc_cq *cq, const struct mrc_ring *ring)
{
	u32 consumed, index;
	int err = -EINVAL;

	spin_lock_bh(&cq->lock);
	consumed = READ_ONCE(cq->ring.control->consumer);
	if (cq->produced - consumed <= min(cq->ring.depth, ring->depth)) {
		for (index = consumed; index != cq->produced; index++)
			memcpy(mrc_ring_slot(ring, index), mrc_ring_slot(&cq->ring, index),
			       sizeof(struct mrc_cqe));
		WRITE_ONCE(ring->control->consumer, consumed);
		WRITE_ONCE(ring->control->producer, cq->produced);
		WRITE_ONCE(ring->control->adopted, 1);
		cq->ring = *ring;
		err = 0;
	}
	spin_unlock_bh(&cq->lock);
	return err;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_move);

static bool cq_has_room(struct mrc_cq *cq)
{
	if (cq->overflowed)
		return false;
	/* Pairs with the provider's release, which follows its reads of the entries. */
	if (cq->produced - smp_load_acquire(&cq->ring.control->consumer) < cq->ring.depth)
		return true;

	cq->overflowed = true;
	mrc_count(cq->counters, MRC_CNT_CQ_OVERFLOWS);
	WRITE_ONCE(cq->overflow_due, true);
	return false;
}

static void append_cqe(struct mrc_cq *cq, const struct mrc_cqe *cqe, bool solicited)
{
	int wanted = ARMED_ALL | (solicited || cqe->status != IB_WC_SUCCESS ? ARMED_SOLICITED : 0);

	memcpy(mrc_ring_slot(&cq->ring, cq->produced), cqe, sizeof(*cqe));
	/* Publishes the entry, and the payload that it stands for. */
	smp_store_release(&cq->ring.control->producer, ++cq->produced);
	/* Pairs with mrc_cq_arm(). */
	smp_mb();

	if (atomic_read(&cq->arming) & wanted) {
		atomic_set(&cq->arming, 0);
		WRITE_ONCE(cq->notifications_due, cq->notifications_due + 1);
	}
}

bool mrc_cq_push(struct mrc_cq *cq, const struct mrc_cqe *cqe, bool solicited)
{
	bool room;

	lockdep_assert_in_softirq();

	spin_lock(&cq->lock);
	room = cq_has_room(cq);
	if (room)
		append_cqe(cq, cqe, solicited);
	spin_unlock(&cq->lock);
	return room;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_push);

bool mrc_cq_callback_due(const struct mrc_cq *cq)
{
	return READ_ONCE(cq->notifications_due) || READ_ONCE(cq->overflow_due);
}

/* Returns false if the CQ's CPU is offline. */
static bool call_back_remotely(struct mrc_cq *cq)
{
	bool online;

	/* No CPU can finish going offline meanwhile. On PREEMPT_RT, BH alone would allow that. */
	preempt_disable();
	online = cpu_online(cq->cpu);
	if (online && mrc_cq_callback_due(cq))
		queue_work_on(cq->cpu, system_bh_wq, &cq->work);
	preempt_enable();
	return online;
}

void mrc_cq_call_back(struct mrc_cq *cq)
{
	if (cq->cpu == MRC_ANY_CPU || cq->cpu == smp_processor_id() || !call_back_remotely(cq))
		make_callbacks(cq);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_cq_call_back);
