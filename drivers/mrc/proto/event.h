/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Everything out of the ordinary that the protocol reports to its caller. */
#ifndef MRC_PROTO_EVENT_H
#define MRC_PROTO_EVENT_H

#include <linux/types.h>

/* One list per kind, of X(ID, counter name). */
#define MRC_DROP_EVENTS(X)                            \
	X(DROP_DUPLICATE, drop_duplicate)             \
	X(DROP_OUTSIDE_WINDOW, drop_outside_window)   \
	X(DROP_HOLD_BUDGET, drop_hold_budget)         \
	X(DROP_TRIMMED, drop_trimmed)                 \
	X(DROP_TRIMMED_LASTHOP, drop_trimmed_lasthop) \
	X(DROP_STALE_REPLY, drop_stale_reply)

#define MRC_RESEND_EVENTS(X)              \
	X(RESEND_FAST, resend_fast)       \
	X(RESEND_TIMEOUT, resend_timeout) \
	X(RESEND_TRIMMED, resend_trimmed) \
	X(RESEND_NACK, resend_nack)       \
	X(RESEND_RNR, resend_rnr)         \
	X(RESEND_FOR_ACK, resend_for_ack)

#define MRC_EV_EVENTS(X)              \
	X(EV_SKIP_ECN, ev_skip_ecn)   \
	X(EV_SKIP_TRIM, ev_skip_trim) \
	X(EV_BAD_LOSS, ev_bad_loss)   \
	X(EV_GOOD_PROBE, ev_good_probe)

#define MRC_OTHER_EVENTS(X)                 \
	X(RX_OUT_OF_ORDER, rx_out_of_order) \
	X(RX_HELD, rx_held)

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

/* Embedded by the caller. @notify must not call back into the protocol. */
struct mrc_observer {
	void (*notify)(struct mrc_observer *observer, const struct mrc_event *event);
};

#endif /* MRC_PROTO_EVENT_H */
