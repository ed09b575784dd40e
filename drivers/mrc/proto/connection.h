/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * What the two halves of a QP have in common.
 *
 * Nothing in this folder does I/O. The caller supplies zeroed storage, hands in
 * the time, packets and messages, and asks what to send, place and complete,
 * and when to call again. It serializes the calls on each object. Times are
 * nanoseconds on a clock that never goes back.
 */
#ifndef MRC_PROTO_CONNECTION_H
#define MRC_PROTO_CONNECTION_H

#include <linux/compiler.h>

#include "event.h"
#include "wire/wire.h"

#define MRC_NEVER (~0ULL)

#define MRC_MPR_UNIT 128
#define MRC_MAX_MPR 32
#define MRC_DEFAULT_MPR 8
/* A SACK has 8 bits for a window that has grown, and 15 for offsets and counts within it. */
#define MRC_MAX_GROWN_MPR 255
#define MRC_MAX_WIMM 1024
/* MRC asks no device to take more than 32 WriteIMMs at once, but some peers send 128. */
#define MRC_DEFAULT_WIMM_DEST 128
/* READs and atomics in flight. The CM has eight bits for the number. */
#define MRC_MAX_RD_ATOMIC 128

/* A message of up to this many bytes becomes visible in the order of its addresses. */
#define MRC_ASCENDING_BYTES 512

/* The code of a min_rnr_timer of 0.64 ms. */
#define MRC_DEFAULT_RNR_TIMER 12

/**
 * struct mrc_connection - settings that both halves use
 * @observer: hears of drops, resends and EV changes
 * @seed: for every pseudo-random choice
 * @local_qpn: this QP
 * @remote_qpn: the peer's
 * @pmtu: payload bytes per packet: 256 to 4096, a power of two
 * @ordered: an RC QP: it has the extension, acts in PSN order, and waits for receives
 * @responses: the channel carries READ and atomic responses, and not requests
 * @flow_label: EVs have 32 bits, as over IPv6, and not 16
 * @dynamic_mpr: both ends have agreed on it
 */
struct mrc_connection {
	struct mrc_observer *observer;
	u64 seed;
	u32 local_qpn;
	u32 remote_qpn;
	u16 pmtu;
	bool ordered;
	bool responses;
	bool flow_label;
	bool dynamic_mpr;
};

enum mrc_ev_state {
	MRC_EV_GOOD,
	MRC_EV_SKIP,
	MRC_EV_ASSUMED_BAD,
	MRC_EV_DENIED,
};

struct mrc_cc_profile;
struct mrc_ev_set;

/* How a message or a QP ended. */
enum mrc_status {
	MRC_STATUS_OK,
	MRC_STATUS_FLUSHED,
	MRC_STATUS_LOCAL_ERROR,
	MRC_STATUS_BAD_RESPONSE,
	MRC_STATUS_INVALID_REQUEST,
	MRC_STATUS_REMOTE_ACCESS,
	MRC_STATUS_REMOTE_OPERATION,
	MRC_STATUS_RETRY_EXCEEDED,
	MRC_STATUS_RNR_EXCEEDED,
};

/* The three statuses that a NAK reports are in the order of their syndromes, this far below. */
#define MRC_STATUS_TO_SYNDROME (MRC_SYNDROME_INVALID_REQUEST - MRC_STATUS_INVALID_REQUEST)

#endif /* MRC_PROTO_CONNECTION_H */
