// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tells the listener of the paths that QPs give up and take back. */

#include <kunit/visibility.h>

#include "qp.h"

/* Applies the rate limit. An event that passes learns how many have not since the last. */
bool mrc_nic_admit_event(struct mrc_nic *nic, struct mrc_ev_event *event)
{
	if (!mrc_quota_take(&nic->ev_events, MRC_EV_EVENTS_PER_SECOND)) {
		atomic_inc(&nic->ev_events_dropped);
		return false;
	}
	event->dropped = atomic_xchg(&nic->ev_events_dropped, 0);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_admit_event);

void mrc_qp_announce(struct mrc_qp *qp, const struct mrc_event *event)
{
	struct mrc_ev_event news = {
		.peer = &qp->flow.ends->daddr,
		.reason = (enum mrc_counter)event->id,
		.qpn = qp->number,
		.entropy = event->entropy,
		.plane = event->plane,
	};
	const struct mrc_path_entry *entry;
	const struct mrc_paths *paths;

	switch (event->id) {
	case MRC_EVENT_EV_BAD_LOSS:
	case MRC_EVENT_EV_BAD_TIMEOUT:
	case MRC_EVENT_EV_BAD_PEER:
		break;
	case MRC_EVENT_EV_GOOD_PROBE:
	case MRC_EVENT_EV_GOOD_REVIVED:
	case MRC_EVENT_EV_GOOD_PLANE:
		news.good = true;
		break;
	case MRC_EVENT_EV_PLANE_SILENT:
	case MRC_EVENT_EV_PLANE_ANSWERED:
		news.good = event->id == MRC_EVENT_EV_PLANE_ANSWERED;
		news.whole_plane = true;
		break;
	default:
		return;
	}

	/* Only the requester has these events. */
	lockdep_assert_held(&qp->sender.lock);
	paths = qp->sender.paths;
	if (paths) {
		if (!(paths->events & (news.good ? MRC_EV_EVENTS_GOOD : MRC_EV_EVENTS_BAD)))
			return;
		news.profile = qp->flow.policy->attr.ev_profile;
		entry = news.whole_plane ? NULL : mrc_paths_find(paths, news.plane, news.entropy);
		news.value = entry ? &entry->value : NULL;
	}

	if (mrc_nic_admit_event(qp->nic, &news))
		mrc_listener->ev_changed(qp->nic, &news);
}
