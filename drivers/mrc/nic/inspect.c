// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What administrators see of running QPs. */

#include <kunit/visibility.h>

#include "qp.h"

/* Call under RCU. */
static struct mrc_qp *qp_from(struct mrc_nic *nic, u32 qpn)
{
	unsigned long index = qpn;

	return xa_find(&nic->qps, &index, ULONG_MAX, XA_PRESENT);
}

static void read_receiver(struct mrc_qp *qp, struct mrc_qp_info *info)
{
	spin_lock_bh(&qp->receiver.lock);
	info->receiving = qp->receiver.rsp;
	if (info->receiving) {
		const struct mrc_policy *policy = qp->flow.policy;

		info->local = qp->flow.ends->saddr;
		info->remote = qp->flow.ends->daddr;
		info->remote_qpn = qp->remote_qpn;
		info->ev_profile = policy ? policy->attr.ev_profile : 0;
		info->cc_profile = policy ? policy->attr.cc_profile : 0;
		info->rx_packets = qp->receiver.packets;
		info->rx_bytes = qp->receiver.bytes;
	}
	spin_unlock_bh(&qp->receiver.lock);
}

static void read_sender(struct mrc_qp *qp, struct mrc_qp_info *info)
{
	spin_lock_bh(&qp->sender.lock);
	info->sending = qp->sender.req;
	if (info->sending) {
		mrc_req_query(qp->sender.req, &info->req);
		info->tx_packets = qp->sender.packets;
		info->tx_bytes = qp->sender.bytes;
		info->tx_resent = qp->sender.resent;
	}
	spin_unlock_bh(&qp->sender.lock);
}

bool mrc_nic_qp_from(struct mrc_nic *nic, u32 qpn, struct mrc_qp_info *info)
{
	struct mrc_qp *qp;

	guard(rcu)();
	qp = qp_from(nic, qpn);
	if (!qp)
		return false;

	*info = (struct mrc_qp_info){
		.qpn = qp->number,
		.ordered = qp->attr.ordered,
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
	qp = xa_load(&nic->qps, qpn);
	if (!qp)
		return false;

	spin_lock_bh(&qp->sender.lock);
	found = qp->sender.req && mrc_req_ev_from(qp->sender.req, id, info);
	spin_unlock_bh(&qp->sender.lock);
	return found;
}

/* A QP that has been idle since the profile changed knows nothing of its present EVs. */
static void count_bad(struct mrc_sender *sender, const struct mrc_paths *paths,
		      struct mrc_ev_info *evs, u32 count)
{
	struct mrc_req_info info;
	struct mrc_req_ev ev;
	u32 id;

	if (!sender->req || sender->paths != paths)
		return;
	mrc_req_query(sender->req, &info);

	for (id = 0; info.bad_evs && mrc_req_ev_from(sender->req, id, &ev); id = ev.id + 1) {
		u32 place = paths->entries[paths->set.first[ev.plane - 1] + ev.index].place;

		if (ev.state != MRC_EV_ASSUMED_BAD)
			continue;
		info.bad_evs--;
		if (place < count)
			evs[place].bad_qps++;
	}
}

static void add_paths(struct mrc_nic *nic, const struct mrc_paths *paths, u32 size,
		      struct mrc_ev_info *evs, u32 count)
{
	struct mrc_qp *qp;
	u32 i, qpn = 0;

	for (i = 0; i < size; i++) {
		u32 place = paths->entries[i].place;

		if (place >= count)
			continue;
		memcpy(evs[place].expanded, paths->entries[i].expanded, MRC_EV_BYTES);
		evs[place].expanded_bytes = paths->expanded_bytes;
		evs[place].entropy = paths->set.evs[i].entropy;
	}

	do {
		rcu_read_lock();
		qp = qp_from(nic, qpn);
		if (qp) {
			qpn = qp->number + 1;
			spin_lock_bh(&qp->sender.lock);
			count_bad(&qp->sender, paths, evs, count);
			spin_unlock_bh(&qp->sender.lock);
		}
		rcu_read_unlock();
		cond_resched();
	} while (qp);
}

int mrc_nic_list_evs(struct mrc_nic *nic, u64 id, struct mrc_ev_info *evs, u32 count)
{
	const struct mrc_ev_profile *profile;
	const struct mrc_paths *paths;
	struct mrc_profile *found;
	u32 i;

	guard(mutex)(&nic->config_lock);
	found = mrc_profile_find(&nic->ev_profiles, id);
	if (!found)
		return -ENOENT;
	profile = container_of(found, struct mrc_ev_profile, base);

	count = min(count, profile->attr.size);
	for (i = 0; i < count; i++)
		evs[i] = (struct mrc_ev_info){ .value = profile->evs[i] };

	paths = rcu_dereference_protected(profile->paths, lockdep_is_held(&nic->config_lock));
	if (paths && count)
		add_paths(nic, paths, profile->attr.size, evs, count);
	return count;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_list_evs);
