/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Workqueues. */
#ifndef MRC_COMPAT_WORK_H
#define MRC_COMPAT_WORK_H

#include <linux/workqueue.h>

#ifndef MRC_HAVE_SYSTEM_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#if defined(MRC_HAVE_SYSTEM_BH_WQ) && defined(MRC_HAVE_DISABLE_WORK_SYNC)

/* The tag of a work item that is only ever queued on system_bh_wq. */
#define mrc_bh_work work_struct

#else

#include <linux/interrupt.h>
#include <linux/smp.h>

/*
 * BH work is a tasklet. Both run in the softirq of the CPU that queued them, never
 * on two CPUs at once, and stop being pending just before they run.
 */

struct mrc_bh_work {
	struct tasklet_struct tasklet;
	void (*function)(struct mrc_bh_work *work);
	atomic_t cancellers;
	atomic_t call_pending;
	atomic_t calls;
	call_single_data_t call;
};

#define system_bh_wq ((struct workqueue_struct *)NULL)

static inline void mrc_bh_run(struct tasklet_struct *tasklet)
{
	struct mrc_bh_work *work = from_tasklet(work, tasklet, tasklet);

	if (!atomic_read(&work->cancellers))
		work->function(work);
}

static inline void mrc_bh_called(void *data)
{
	struct mrc_bh_work *work = data;

	atomic_xchg(&work->call_pending, 0);
	tasklet_schedule(&work->tasklet);
	atomic_dec_return_release(&work->calls);
}

static inline void mrc_bh_init(struct mrc_bh_work *work, void (*function)(struct mrc_bh_work *))
{
	tasklet_setup(&work->tasklet, mrc_bh_run);
	work->function = function;
	atomic_set(&work->cancellers, 0);
	atomic_set(&work->call_pending, 0);
	atomic_set(&work->calls, 0);
	INIT_CSD(&work->call, mrc_bh_called, work);
}

static inline void mrc_bh_queue(struct workqueue_struct *unused, struct mrc_bh_work *work)
{
	tasklet_schedule(&work->tasklet);
}

/* Only the CPU itself can queue a tasklet, so it is interrupted. */
static inline void mrc_bh_queue_on(int cpu, struct workqueue_struct *unused,
				   struct mrc_bh_work *work)
{
	if (atomic_xchg(&work->call_pending, 1))
		return;
	atomic_inc(&work->calls);
	smp_call_function_single_async(cpu, &work->call);
}

/* tasklet_kill() alone lets a pending tasklet run, and queue itself again without end. */
static inline void mrc_bh_cancel(struct mrc_bh_work *work)
{
	atomic_inc(&work->cancellers);
	atomic_cond_read_acquire(&work->calls, !VAL);
	tasklet_kill(&work->tasklet);
	atomic_dec(&work->cancellers);
}

/* A tasklet that is marked as queued, and is not, can never be queued again. */
static inline void mrc_bh_disable(struct mrc_bh_work *work)
{
	do
		mrc_bh_cancel(work);
	while (test_and_set_bit(TASKLET_STATE_SCHED, &work->tasklet.state));
	tasklet_unlock_wait(&work->tasklet);
}

static inline bool mrc_bh_pending(struct mrc_bh_work *work)
{
	return test_bit(TASKLET_STATE_SCHED, &work->tasklet.state);
}

/* The kernel's macros, kept as functions for ordinary work. */
static inline void mrc_work_init(struct work_struct *work, work_func_t function)
{
	INIT_WORK(work, function);
}

static inline bool mrc_work_pending(struct work_struct *work)
{
	return work_pending(work);
}

#undef INIT_WORK
#undef work_pending

#define mrc_if_bh(work, bh, other) _Generic(work, struct mrc_bh_work * : bh, default : other)
#define INIT_WORK(work, function) mrc_if_bh(work, mrc_bh_init, mrc_work_init)(work, function)
#define work_pending(work) mrc_if_bh(work, mrc_bh_pending, mrc_work_pending)(work)
#define queue_work(queue, work) mrc_if_bh(work, mrc_bh_queue, queue_work)(queue, work)
#define cancel_work_sync(work) mrc_if_bh(work, mrc_bh_cancel, cancel_work_sync)(work)
#define queue_work_on(cpu, queue, work) \
	mrc_if_bh(work, mrc_bh_queue_on, queue_work_on)(cpu, queue, work)
#define disable_work_sync mrc_bh_disable

#endif

#endif /* MRC_COMPAT_WORK_H */
