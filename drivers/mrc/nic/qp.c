// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a QP. */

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
	spin_lock(&qp->receiver.lock);
	spin_unlock(&qp->receiver.lock);
	mrc_sender_flush(qp);
	mrc_receiver_flush(qp);
}

/* A failure during this call queues the QP's work, which comes here again. */
static void run_qp(struct mrc_qp *qp, bool doorbell)
{
	lockdep_assert_in_softirq();

	rcu_read_lock();
	if (mrc_qp_failed(qp))
		flush_both_halves(qp);
	else
		mrc_sender_run(qp, doorbell);
	rcu_read_unlock();
}

static void qp_work(struct mrc_bh_work *work)
{
	run_qp(container_of(work, struct mrc_qp, work), false);
}

void mrc_qp_doorbell(struct mrc_qp *qp)
{
	mrc_count(qp->nic, MRC_CNT_DOORBELLS);
	local_bh_disable();
	run_qp(qp, true);
	local_bh_enable();
}

static void observe(struct mrc_observer *observer, const struct mrc_event *event)
{
	struct mrc_qp *qp = container_of(observer, struct mrc_qp, observer);

	mrc_report_event(qp->nic, qp->number, event);
	mrc_qp_announce(qp, event);
}

struct mrc_qp *mrc_qp_create(struct mrc_nic *nic, const struct mrc_qp_attr *attr)
{
	struct mrc_qp *qp;
	int err = -ENOMEM;

	if (!atomic_add_unless(&nic->qp_count, 1, MRC_MAX_QPS))
		return ERR_PTR(err);

	qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	if (!qp)
		goto err_uncount;
	qp->nic = nic;
	qp->attr = *attr;
	qp->observer.notify = observe;
	INIT_WORK(&qp->work, qp_work);
	mrc_sender_init(qp);
	mrc_receiver_init(qp);

	qp->sender.sq.copies.slots =
		kvmalloc_array(attr->sq.mask + 1, attr->sq.slot_size, GFP_KERNEL_ACCOUNT);
	if (!qp->sender.sq.copies.slots)
		goto err_free;

	err = mrc_hold_open(&qp->receiver.hold, &nic->holds, attr->user);
	if (err)
		goto err_free;

	err = xa_alloc_cyclic(&nic->qps, &qp->number, qp, QPN_RANGE, &nic->next_qpn, GFP_KERNEL);
	if (err < 0)
		goto err_close_hold;
	return qp;

err_close_hold:
	mrc_hold_close(&qp->receiver.hold);
err_free:
	kvfree(qp->sender.sq.copies.slots);
	kfree(qp);
err_uncount:
	atomic_dec(&nic->qp_count);
	return ERR_PTR(err);
}

static void stop(struct mrc_qp *qp)
{
	mrc_receiver_stop(qp);
	mrc_sender_stop(qp);
	cancel_work_sync(&qp->work);
	if (qp->peer)
		mrc_peer_put(qp->peer);
	qp->peer = NULL;
}

void mrc_qp_destroy(struct mrc_qp *qp)
{
	xa_erase(&qp->nic->qps, qp->number);
	stop(qp);
	mrc_hold_close(&qp->receiver.hold);
	atomic_dec(&qp->nic->qp_count);
	kvfree(qp->sender.sq.copies.slots);
	kfree_rcu(qp, rcu);
}

void mrc_qp_reset(struct mrc_qp *qp)
{
	stop(qp);
	atomic_set(&qp->failed, 0);
	mrc_sender_reset(qp);
	mrc_receiver_reset(qp);
}

static struct mrc_connection connection(struct mrc_qp *qp, const struct mrc_qp_settings *settings)
{
	return (struct mrc_connection){
		.observer = &qp->observer,
		.seed = get_random_u64(),
		.local_qpn = qp->number,
		.remote_qpn = settings->remote_qpn,
		.pmtu = settings->pmtu,
		.ordered = qp->attr.ordered,
		.flow_label = !ipv6_addr_v4mapped(&settings->remote),
		.dynamic_mpr = settings->caps & MRC_UAPI_QP_DYNAMIC_MPR,
	};
}

/* The MTU of the way to the peer, or 0 if there is none. */
static u32 path_mtu(struct mrc_peer *peer)
{
	u32 mtu;

	local_bh_disable();
	rcu_read_lock();
	mtu = mrc_route_mtu(&peer->route);
	rcu_read_unlock();
	local_bh_enable();
	return mtu;
}

static int check_path(struct mrc_nic *nic, struct mrc_peer *peer,
		      const struct mrc_qp_settings *settings)
{
	u32 mtu;

	if (!mrc_port_has_address(&nic->port, &settings->local))
		return -EADDRNOTAVAIL;
	mtu = path_mtu(peer);
	if (!mtu)
		return -ENETUNREACH;
	if (settings->pmtu > mrc_pmtu_within(mtu, mrc_policy_overhead(peer->flow.policy)))
		return -EMSGSIZE;

	/* The peer would take every packet for a trimmed one. */
	if (settings->dscp && (settings->dscp == READ_ONCE(nic->dscp[MRC_CLASS_TRIMMED]) ||
			       settings->dscp == READ_ONCE(nic->dscp[MRC_CLASS_TRIMMED_LASTHOP])))
		return -EINVAL;
	return 0;
}

int mrc_qp_start_responder(struct mrc_qp *qp, const struct mrc_qp_settings *settings)
{
	struct mrc_rsp_config config = {
		.channel.conn = connection(qp, settings),
		.channel.first_psn = settings->rq_psn,
		.channel.mpr = settings->mpr_dest,
		.channel.service_time = !(settings->caps & MRC_UAPI_QP_PEER_NO_SERVICE_TIME),
		.max_wimm = settings->max_wimm_dest,
	};
	struct mrc_peer *peer;
	void *storage;
	int err;

	peer = mrc_peer_get(
		qp->nic,
		&(struct mrc_ends){ settings->local, settings->remote, settings->local_ifindex },
		settings->choice);
	if (IS_ERR(peer))
		return PTR_ERR(peer);
	err = check_path(qp->nic, peer, settings);
	if (err)
		goto err_put_peer;

	err = -ENOMEM;
	storage = kvzalloc(mrc_rsp_size(&config), GFP_KERNEL_ACCOUNT);
	if (!storage)
		goto err_put_peer;

	qp->peer = peer;
	qp->remote_qpn = settings->remote_qpn;
	qp->flow = peer->flow;
	qp->flow.qpn = qp->number;
	qp->flow.dscp = settings->dscp;
	mrc_receiver_start(qp, storage, &config, settings->rnr_timer);
	return 0;

err_put_peer:
	mrc_peer_put(peer);
	return err;
}

/* The most EVs that the QP's profile can ever have, or 0 for the default. */
static u16 ev_count(struct mrc_qp *qp)
{
	const struct mrc_policy *policy = qp->flow.policy;

	guard(mutex)(&qp->nic->config_lock);
	return policy && policy->ev ? policy->ev->attr.count : 0;
}

int mrc_qp_start_requester(struct mrc_qp *qp, const struct mrc_qp_settings *settings)
{
	struct mrc_req_config config = {
		.channel.conn = connection(qp, settings),
		.channel.first_psn = settings->sq_psn,
		.channel.mpr = settings->mpr,
		.channel.timeout = settings->timeout,
		.channel.retry_linear = settings->retry_linear,
		.channel.retry_exp = settings->retry_exp,
		.channel.peer_trim_nack = !(settings->caps & MRC_UAPI_QP_PEER_NO_TRIM_NACK),
		.channel.peer_service_time = !(settings->caps & MRC_UAPI_QP_PEER_NO_SERVICE_TIME),
		.max_messages = qp->attr.sq.mask + 1,
		.ev_count = ev_count(qp),
		.max_wimm = settings->max_wimm,
		.rnr_retry = settings->rnr_retry,
		.rnr_timer = settings->rnr_timer,
	};
	void *storage = kvzalloc(mrc_req_size(&config), GFP_KERNEL_ACCOUNT);

	if (!storage)
		return -ENOMEM;
	mrc_sender_start(qp, storage, &config);
	return 0;
}

void mrc_qp_allow_writes(struct mrc_qp *qp, bool allow)
{
	WRITE_ONCE(qp->receiver.writable, allow);
}

void mrc_qp_set_rnr_timer(struct mrc_qp *qp, u8 code)
{
	spin_lock_bh(&qp->receiver.lock);
	if (qp->receiver.rsp)
		mrc_rsp_set_rnr_timer(qp->receiver.rsp, code);
	spin_unlock_bh(&qp->receiver.lock);
}

void mrc_qp_query_psns(struct mrc_qp *qp, u32 *sq_psn, u32 *rq_psn)
{
	spin_lock_bh(&qp->sender.lock);
	if (qp->sender.req)
		*sq_psn = mrc_req_next_psn(qp->sender.req);
	spin_unlock_bh(&qp->sender.lock);

	spin_lock_bh(&qp->receiver.lock);
	if (qp->receiver.rsp)
		*rq_psn = mrc_rsp_expected_psn(qp->receiver.rsp);
	spin_unlock_bh(&qp->receiver.lock);
}

u32 mrc_qp_number(const struct mrc_qp *qp)
{
	return qp->number;
}

bool mrc_qp_failed(const struct mrc_qp *qp)
{
	return atomic_read(&qp->failed);
}

void mrc_qp_flush(struct mrc_qp *qp)
{
	atomic_set(&qp->failed, 1);
	local_bh_disable();
	run_qp(qp, false);
	local_bh_enable();
}

static void assert_a_half_locked(struct mrc_qp *qp)
{
	lockdep_assert(lockdep_is_held(&qp->sender.lock) || lockdep_is_held(&qp->receiver.lock));
}

/*
 * Call this before posting the error's completion: whoever polls that must find
 * the QP in the error state. Returns true for the first error.
 */
bool mrc_qp_fail(struct mrc_qp *qp)
{
	assert_a_half_locked(qp);
	if (atomic_xchg(&qp->failed, 1))
		return false;
	mrc_count(qp->nic, MRC_CNT_QP_ERRORS);
	mrc_qp_schedule(qp);
	return true;
}

void mrc_qp_fail_with_event(struct mrc_qp *qp, enum ib_event_type event)
{
	if (mrc_qp_fail(qp))
		qp->attr.event(qp->attr.owner, event);
}

/* All users of a device share its addresses, so within it the sending QP has to match too. */
static bool is_from_peer(const struct mrc_qp *qp, const struct mrc_frame *frame)
{
	return mrc_peer_sent(qp->peer, frame) &&
	       frame->looped_from == (qp->peer->route.loopback ? qp->remote_qpn : 0);
}

/* Whether a half, whose lock the caller holds, may act on a packet. Counts it if not. */
bool mrc_qp_admits(struct mrc_qp *qp, bool running, const struct mrc_frame *frame,
		   const struct mrc_packet *pkt)
{
	assert_a_half_locked(qp);
	if (likely(running && is_from_peer(qp, frame)))
		return true;
	mrc_report_drop(qp->nic, running ? MRC_CNT_DROP_SOURCE : MRC_CNT_DROP_QP_STATE, pkt);
	return false;
}
