/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Everything out of the ordinary that the protocol reports to its caller. */
#ifndef MRC_PROTO_EVENT_H
#define MRC_PROTO_EVENT_H

#include "wire/wire.h"

/* One list per kind, of X(ID, counter name). */
#define MRC_DROP_EVENTS(X)                            \
	X(DROP_DUPLICATE, drop_duplicate)             \
	X(DROP_OUTSIDE_WINDOW, drop_outside_window)   \
	X(DROP_HOLD_BUDGET, drop_hold_budget)         \
	X(DROP_REFUSED, drop_refused)                 \
	X(DROP_TRIMMED, drop_trimmed)                 \
	X(DROP_TRIMMED_LASTHOP, drop_trimmed_lasthop) \
	X(DROP_AFTER_FAILURE, drop_after_failure)     \
	X(DROP_STALE_REPLY, drop_stale_reply)         \
	X(DROP_INVALID_REPLY, drop_invalid_reply)

#define MRC_RESEND_EVENTS(X)                          \
	X(RESEND_FAST, resend_fast)                   \
	X(RESEND_EARLY_TIMEOUT, resend_early_timeout) \
	X(RESEND_TIMEOUT, resend_timeout)             \
	X(RESEND_TRIMMED, resend_trimmed)             \
	X(RESEND_NACK, resend_nack)                   \
	X(RESEND_RNR, resend_rnr)                     \
	X(RESEND_FOR_ACK, resend_for_ack)

#define MRC_EV_EVENTS(X)                        \
	X(EV_SKIP_ECN, ev_skip_ecn)             \
	X(EV_SKIP_TRIM, ev_skip_trim)           \
	X(EV_BAD_LOSS, ev_bad_loss)             \
	X(EV_BAD_TIMEOUT, ev_bad_timeout)       \
	X(EV_BAD_PEER, ev_bad_peer)             \
	X(EV_GOOD_PROBE, ev_good_probe)         \
	X(EV_GOOD_REVIVED, ev_good_revived)     \
	X(EV_GOOD_PLANE, ev_good_plane)         \
	X(EV_SPARE_USED, ev_spare_used)         \
	X(EV_PLANE_SILENT, ev_plane_silent)     \
	X(EV_PLANE_ANSWERED, ev_plane_answered) \
	X(EV_RETURN_CHANGED, ev_return_changed)

#define MRC_OTHER_EVENTS(X)                   \
	X(RX_OUT_OF_ORDER, rx_out_of_order)   \
	X(RX_HELD, rx_held)                   \
	X(RX_NO_RECEIVE, rx_no_receive)       \
	X(RX_ZERO_MPR, rx_zero_mpr)           \
	X(LOSS_SPURIOUS, loss_spurious)       \
	X(RETRY_TIMEOUT, retry_timeout)       \
	X(CWND_DECREASE, cwnd_decrease)       \
	X(CWND_QUICK_ADAPT, cwnd_quick_adapt) \
	X(WINDOW_WANTED, window_wanted)       \
	X(WINDOW_GROWN, window_grown)         \
	X(WINDOW_SHRUNK, window_shrunk)

#define MRC_EVENTS(X) MRC_DROP_EVENTS(X) MRC_RESEND_EVENTS(X) MRC_EV_EVENTS(X) MRC_OTHER_EVENTS(X)

#define MRC_EVENT_ID(id, name) MRC_EVENT_##id,
enum mrc_event_id {
	MRC_EVENTS(MRC_EVENT_ID) MRC_EVENT_COUNT
};

/* Members that do not apply to an event are 0. */
struct mrc_event {
	enum mrc_event_id id;
	u32 psn;
	u32 entropy;
	u8 plane;
};

/**
 * struct mrc_observer - embedded by the caller; neither member may call back into the protocol
 * @notify: something has happened
 * @wake: a requester has been given room in the window that it shares, and is to be asked for
 *	packets soon. This comes from within a call on another requester.
 */
struct mrc_observer {
	void (*notify)(struct mrc_observer *observer, const struct mrc_event *event);
	void (*wake)(struct mrc_observer *observer);
};

static inline void mrc_notify(struct mrc_observer *observer, enum mrc_event_id id, u32 psn,
			      u32 entropy, u8 plane)
{
	const struct mrc_event event = { id, psn & MRC_PSN_MASK, entropy, plane };

	observer->notify(observer, &event);
}

static inline void mrc_notify_packet(struct mrc_observer *observer, enum mrc_event_id id,
				     const struct mrc_packet *pkt)
{
	mrc_notify(observer, id, pkt->psn, pkt->path.entropy, pkt->path.plane);
}

#endif /* MRC_PROTO_EVENT_H */
