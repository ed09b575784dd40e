// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Tells the listener of the paths that QPs give up and take back. */

#include "path_mtu.h"
#include "steer.h"

void mrc_flow_report_ev(const struct mrc_flow *flow, const struct mrc_ev_table *table,
			const struct mrc_event *event)
{
	const struct mrc_ev_entry *entry = NULL;
	bool good = false, whole_plane = false;
	struct mrc_ev_event report __uninitialized;

	switch (event->id) {
	case MRC_EVENT_EV_BAD_LOSS:
	case MRC_EVENT_EV_BAD_TIMEOUT:
	case MRC_EVENT_EV_BAD_PEER:
		break;
	case MRC_EVENT_EV_GOOD_PROBE:
	case MRC_EVENT_EV_GOOD_REVIVED:
	case MRC_EVENT_EV_GOOD_PLANE:
		good = true;
		break;
	case MRC_EVENT_EV_PLANE_SILENT:
	case MRC_EVENT_EV_PLANE_ANSWERED:
		good = event->id == MRC_EVENT_EV_PLANE_ANSWERED;
		whole_plane = true;
		break;
	default:
		return;
	}

	report = (struct mrc_ev_event){
		.peer = flow->ends->daddr,
		.reason = (enum mrc_counter)event->id,
		.qpn = flow->qpn,
		.entropy = event->entropy,
		.plane = event->plane,
		.good = good,
		.whole_plane = whole_plane,
	};
	if (!good || whole_plane)
		mrc_mtu_watch_observe(flow, event);

	if (table && !(table->events & (report.good ? MRC_EV_EVENTS_GOOD : MRC_EV_EVENTS_BAD)))
		return;
	report.profile = mrc_route_attr(flow->route)->ev_profile;
	if (table && !report.whole_plane)
		entry = mrc_ev_table_find(table, report.plane, report.entropy);
	if (entry) {
		memcpy(report.value, entry->value.bytes, sizeof(report.value));
		report.has_value = true;
	}
	mrc_event_queue_post(&flow->nic->ev_events, &report);
}
