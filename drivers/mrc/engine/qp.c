// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a QP. */

#include <linux/memcontrol.h>
#include <linux/sched/mm.h>
#include <linux/wait_bit.h>

#include "../proto/cc/profile.h"
#include "qp.h"

/* InfiniBand and MRC reserve the lowest numbers, and multicast the highest. */
#define QPN_RANGE XA_LIMIT(16, MRC_QPN_MASK - 1)

/*
 * The completion that names the error has to precede all flushed ones, also in a CQ
 * that both queues share. The half that met the error keeps its lock until it has
 * written that completion, so each half's lock is taken before the other's flush.
 */
static void flush_both_halves(struct mrc_qp *qp)
{
	spin_lock(&qp->receiver.half.lock);
	spin_unlock(&qp->receiver.half.lock);
	mrc_sender_flush(&qp->sender);
	mrc_receiver_flush(&qp->receiver);
}

/* A failure during this call queues the QP's work, which comes here again. */
static void run_qp(struct mrc_qp *qp, bool doorbell)
{
	lockdep_assert_in_softirq();

	rcu_read_lock();
	if (mrc_qp_failed(qp)) {
		flush_both_halves(qp);
	} else {
		mrc_sender_run(&qp->sender, doorbell);
		if (!doorbell)
			mrc_receiver_run(&qp->receiver);
	}
	rcu_read_unlock();
}

static void qp_work(struct mrc_bh_work *work)
{
	/* No deadline is to pass for want of a reply that has arrived. */
	rcu_read_lock();
	mrc_intake_flush();
	rcu_read_unlock();
	run_qp(container_of(work, struct mrc_qp, common.work), false);
}

static void open_responses(struct work_struct *work)
{
	struct mrc_qp *qp = container_of(work, struct mrc_qp, common.open_work);
	struct mem_cgroup *old = set_active_memcg(qp->memcg);

	mrc_sender_open_responses(&qp->sender);
	mrc_receiver_open_responses(&qp->receiver);
	set_active_memcg(old);
}

static void resize_qp_windows(struct work_struct *work)
{
	struct mrc_qp *qp = container_of(work, struct mrc_qp, common.resize_work.work);
	struct mem_cgroup *old = set_active_memcg(qp->memcg);

	mrc_resize_windows(&qp->rings, &qp->sender, &qp->receiver);
	set_active_memcg(old);
}

void mrc_qp_kick(struct mrc_qp *qp)
{
	mrc_half_schedule(&qp->sender.half);
}

void mrc_qp_doorbell(struct mrc_qp *qp)
{
	mrc_count(&qp->common.nic->counters, MRC_CNT_DOORBELLS);
	local_bh_disable();
	run_qp(qp, true);
	local_bh_enable();
}

void mrc_qp_flush(struct mrc_qp *qp)
{
	atomic_set(&qp->common.failed, 1);
	local_bh_disable();
	run_qp(qp, false);
	local_bh_enable();
}

/* The number is only reserved at first, so that no packet finds half a QP. */
static int reserve_number(struct mrc_engine *engine, struct mrc_qp_common *qp)
{
	if (!qp->attr.gsi)
		return xa_alloc_cyclic(&engine->qps, &qp->number, NULL, QPN_RANGE,
				       &engine->next_qpn, GFP_KERNEL);
	qp->number = MRC_GSI_QPN;
	return xa_insert(&engine->qps, qp->number, NULL, GFP_KERNEL);
}

static void uncount_qp(struct mrc_engine *engine, const struct mrc_qp_attr *attr)
{
	if (!attr->kernel)
		atomic_dec(&engine->qp_count);
}

struct mrc_qp *mrc_qp_create(struct mrc_nic *nic, const struct mrc_qp_attr *attr)
{
	struct mrc_engine *engine = nic->engine;
	struct mrc_qp *qp;

	if (!attr->kernel && !atomic_add_unless(&engine->qp_count, 1, MRC_MAX_QPS))
		return ERR_PTR(-ENOMEM);

	qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	if (!qp)
		goto err_uncount;
	qp->common.nic = nic;
	qp->common.datagrams = engine->datagrams;
	qp->common.attr = *attr;
	INIT_WORK(&qp->common.work, qp_work);
	INIT_WORK(&qp->common.open_work, open_responses);
	INIT_DELAYED_WORK(&qp->common.resize_work, resize_qp_windows);

	if (reserve_number(engine, &qp->common) < 0)
		goto err_free;
	if (mrc_sender_init(&qp->sender, &qp->common, &engine->holds))
		goto err_erase;
	if (mrc_receiver_init(&qp->receiver, &qp->common, &engine->holds))
		goto err_sender;
	if (mrc_hold_open(&qp->rings.budget, &engine->rings, attr->user))
		goto err_receiver;
	qp->memcg = get_mem_cgroup_from_mm(current->mm);
	xa_store(&engine->qps, qp->common.number, qp, GFP_KERNEL);
	return qp;

err_receiver:
	mrc_receiver_cleanup(&qp->receiver);
err_sender:
	mrc_sender_cleanup(&qp->sender);
err_erase:
	xa_erase(&engine->qps, qp->common.number);
err_free:
	kfree(qp);
err_uncount:
	uncount_qp(engine, attr);
	return ERR_PTR(-ENOMEM);
}

static void leave_peer(struct mrc_qp_common *common)
{
	if (common->congestion)
		mrc_congestion_put(&common->nic->engine->congestion, common->congestion);
	if (common->peer)
		mrc_peer_put(common->peer);
	common->congestion = NULL;
	common->peer = NULL;
}

static void stop_qp(struct mrc_qp *qp)
{
	struct mrc_qp_common *common = &qp->common;

	mrc_receiver_stop(&qp->receiver);
	mrc_sender_stop(&qp->sender);
	cancel_work_sync(&common->open_work);
	cancel_delayed_work_sync(&common->resize_work);
	mrc_free_grown_rings(&qp->rings);
	/* A callback may post, and so queue the work again. */
	wait_var_event(&common->callers, !atomic_read_acquire(&common->callers));
	cancel_work_sync(&common->work);
	leave_peer(common);
}

void mrc_qp_destroy(struct mrc_qp *qp)
{
	struct mrc_engine *engine = qp->common.nic->engine;

	xa_erase(&engine->qps, qp->common.number);
	stop_qp(qp);
	mrc_hold_close(&qp->rings.budget);
	mrc_receiver_cleanup(&qp->receiver);
	mrc_sender_cleanup(&qp->sender);
	mem_cgroup_put(qp->memcg);
	uncount_qp(engine, &qp->common.attr);
	kfree_rcu(qp, rcu);
}

void mrc_qp_reset(struct mrc_qp *qp)
{
	stop_qp(qp);
	atomic_set(&qp->common.failed, 0);
	mrc_sender_reset(&qp->sender);
	mrc_receiver_reset(&qp->receiver);
}

/* The windows that a profile gives are those of one QP. */
static bool measures_its_window(const struct mrc_route *route)
{
	const struct mrc_cc_profile *profile;
	u64 serial = 0;

	guard(rcu)();
	profile = route ? mrc_route_newer_cc(route, &serial) : NULL;
	return !profile || profile->algorithm == MRC_CC_ADAPTIVE;
}

static struct mrc_congestion *join_congestion(const struct mrc_qp_common *qp,
					      const struct mrc_qp_settings *settings)
{
	const struct mrc_congestion_key key = {
		.owner = measures_its_window(qp->flow.route) ? (const void *)qp->peer : qp,
		.user = qp->attr.user,
		.pmtu = settings->conn.pmtu,
		.dscp = qp->flow.dscp,
		.trimming = settings->req.channel.peer_trim_nack,
		.kernel = qp->attr.kernel,
	};

	return mrc_congestion_get(&qp->nic->engine->congestion, &key, &settings->ends.daddr);
}

int mrc_qp_start_responder(struct mrc_qp *qp, const struct mrc_qp_settings *settings)
{
	struct mrc_qp_common *common = &qp->common;
	struct mrc_peer *peer;
	int err;

	if (mrc_qp_is_ud(qp))
		return mrc_receiver_start(&qp->receiver, settings);

	peer = mrc_peer_get(common->nic, &settings->ends, settings->choice);
	if (IS_ERR(peer))
		return PTR_ERR(peer);

	/* Neither half runs yet, so nothing reads these. */
	common->peer = peer;
	common->remote_qpn = settings->conn.remote_qpn;
	common->flow = *mrc_peer_flow(peer);
	common->flow.qpn = common->number;
	common->flow.dscp = settings->dscp;
	common->flow.memalloc = common->attr.kernel;
	common->congestion = join_congestion(common, settings);

	err = common->congestion ? mrc_flow_check(&common->flow, settings->conn.pmtu) : -ENOMEM;
	if (!err)
		err = mrc_receiver_start(&qp->receiver, settings);
	if (err)
		leave_peer(common);
	return err;
}

int mrc_qp_start_requester(struct mrc_qp *qp, const struct mrc_qp_settings *settings)
{
	int err = mrc_sender_start(&qp->sender, settings);

	spin_lock_bh(&qp->receiver.half.lock);
	qp->receiver.established |= !err;
	spin_unlock_bh(&qp->receiver.half.lock);
	return err;
}

void mrc_qp_set_access(struct mrc_qp *qp, u32 rights, u32 qkey)
{
	WRITE_ONCE(qp->receiver.rights, rights);
	WRITE_ONCE(qp->common.qkey, qkey);
}

void mrc_qp_set_rnr_timer(struct mrc_qp *qp, u8 code)
{
	spin_lock_bh(&qp->receiver.half.lock);
	if (qp->receiver.requests.rsp)
		mrc_rsp_set_rnr_timer(qp->receiver.requests.rsp, code);
	spin_unlock_bh(&qp->receiver.half.lock);
}

void mrc_qp_query_psns(struct mrc_qp *qp, u32 *sq_psn, u32 *rq_psn)
{
	spin_lock_bh(&qp->sender.half.lock);
	if (qp->sender.requests.req)
		*sq_psn = mrc_req_next_psn(qp->sender.requests.req);
	spin_unlock_bh(&qp->sender.half.lock);

	spin_lock_bh(&qp->receiver.half.lock);
	if (qp->receiver.requests.rsp)
		*rq_psn = mrc_rsp_expected_psn(qp->receiver.requests.rsp);
	spin_unlock_bh(&qp->receiver.half.lock);
}

u32 mrc_qp_number(const struct mrc_qp *qp)
{
	return qp->common.number;
}

void *mrc_nic_qp_owner(struct mrc_nic *nic, u32 qpn)
{
	const struct mrc_qp *qp;

	guard(rcu)();
	qp = xa_load(&nic->engine->qps, qpn);
	return qp ? qp->common.attr.owner : NULL;
}

bool mrc_qp_failed(const struct mrc_qp *qp)
{
	return atomic_read(&qp->common.failed);
}
