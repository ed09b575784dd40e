// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What administrators see of running QPs. */

#include "qp.h"

/* Call under RCU. */
static struct mrc_qp *qp_from(struct mrc_nic *nic, u32 qpn)
{
	unsigned long index;
	struct mrc_qp *qp;

	/* A UD QP has no peer and no paths to show. */
	xa_for_each_start(&nic->engine->qps, index, qp, qpn)
		if (!mrc_qp_is_ud(qp))
			return qp;
	return NULL;
}

static void add_traffic(struct mrc_qp_info *info, const struct mrc_outlet *outlet,
			const struct mrc_inlet *inlet)
{
	info->tx_packets += outlet->end.packets;
	info->tx_bytes += outlet->end.bytes;
	info->tx_resent += outlet->resent;
	info->rx_packets += inlet->end.packets;
	info->rx_bytes += inlet->end.bytes;
	if (outlet->req)
		mrc_req_count_bad_evs(outlet->req, info->plane_bad_evs);
}

static void read_receiver(struct mrc_qp *qp, struct mrc_qp_info *info)
{
	spin_lock_bh(&qp->receiver.half.lock);
	info->receiving = qp->receiver.requests.rsp;
	if (info->receiving) {
		const struct mrc_route_attr *route = mrc_route_attr(qp->common.flow.route);

		info->local = qp->common.flow.ends->saddr;
		info->remote = qp->common.flow.ends->daddr;
		info->remote_qpn = qp->common.remote_qpn;
		info->ev_profile = route->ev_profile;
		info->cc_profile = route->cc_profile;
	}
	add_traffic(info, &qp->receiver.responses, &qp->receiver.requests);
	spin_unlock_bh(&qp->receiver.half.lock);
}

static void read_sender(struct mrc_qp *qp, struct mrc_qp_info *info)
{
	spin_lock_bh(&qp->sender.half.lock);
	info->sending = qp->sender.requests.req;
	if (info->sending)
		mrc_outlet_query(&qp->sender.requests, &info->req);
	add_traffic(info, &qp->sender.requests, &qp->sender.responses);
	spin_unlock_bh(&qp->sender.half.lock);
}

bool mrc_nic_qp_from(struct mrc_nic *nic, u32 qpn, struct mrc_qp_info *info)
{
	struct mrc_qp *qp;

	guard(rcu)();
	qp = qp_from(nic, qpn);
	if (!qp)
		return false;

	*info = (struct mrc_qp_info){
		.qpn = qp->common.number,
		.ordered = qp->common.attr.sq.type == MRC_QPT_RC,
		.failed = mrc_qp_failed(qp),
	};
	read_receiver(qp, info);
	read_sender(qp, info);
	return true;
}

bool mrc_nic_qp_ev_from(struct mrc_nic *nic, u32 qpn, u32 id, struct mrc_req_ev *info)
{
	struct mrc_qp *qp;
	bool found;

	guard(rcu)();
	qp = xa_load(&nic->engine->qps, qpn);
	if (!qp)
		return false;

	spin_lock_bh(&qp->sender.half.lock);
	found = qp->sender.requests.req && mrc_req_ev_from(qp->sender.requests.req, id, info);
	spin_unlock_bh(&qp->sender.half.lock);
	return found;
}

/* A QP that has been idle since the profile changed knows nothing of its present EVs. */
static void count_bad(const struct mrc_outlet *outlet, const struct mrc_ev_table *table,
		      struct mrc_ev_info *evs, u32 count)
{
	struct mrc_req_info info;
	struct mrc_req_ev ev;
	u32 id;

	if (!outlet->req || outlet->end.evs != table)
		return;
	mrc_outlet_query(outlet, &info);

	for (id = 0; info.bad_evs && mrc_req_ev_from(outlet->req, id, &ev); id = ev.id + 1) {
		u32 place = table->entries[table->set.first[ev.plane - 1] + ev.index].place;

		if (ev.state != MRC_EV_ASSUMED_BAD)
			continue;
		info.bad_evs--;
		if (place < count)
			evs[place].bad_qps++;
	}
}

void mrc_nic_count_bad_evs(struct mrc_nic *nic, u64 profile, struct mrc_ev_info *evs, u32 count)
{
	const struct mrc_ev_table *table = mrc_ev_profile_table(nic, profile);
	struct mrc_qp *qp;
	u32 qpn = 0;

	if (!table || !count)
		return;
	/* There may be thousands, so RCU is held for one QP at a time. */
	do {
		rcu_read_lock();
		qp = qp_from(nic, qpn);
		if (qp) {
			qpn = qp->common.number + 1;
			spin_lock_bh(&qp->sender.half.lock);
			count_bad(&qp->sender.requests, table, evs, count);
			spin_unlock_bh(&qp->sender.half.lock);
		}
		rcu_read_unlock();
		cond_resched();
	} while (qp);
}

bool mrc_nic_tally_from(struct mrc_nic *nic, u64 *key, struct mrc_tally_info *info)
{
	return mrc_congestion_tally_from(&nic->engine->congestion, key, info);
}

struct mrc_tally mrc_nic_plane_tally(struct mrc_nic *nic, u8 plane)
{
	return mrc_congestion_total(&nic->engine->congestion, plane);
}
