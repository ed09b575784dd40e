/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * A channel carries segments one way, reliably and over many paths. Its sending
 * end is a struct mrc_tx (tx.h) and its receiving end a struct mrc_rx (rx.h).
 * What a segment means is its user's business. These are the types that the
 * driver sees too.
 */
#ifndef MRC_PROTO_CHANNEL_CHANNEL_H
#define MRC_PROTO_CHANNEL_CHANNEL_H

#include "../connection.h"
#include "../path/tally.h"

#define MRC_MAX_TIMEOUT 24
#define MRC_MAX_RETRY_LINEAR 7
#define MRC_RETRY_FOREVER 25
#define MRC_MAX_PRESSURE 127
/* Stands for a probe, which has none. */
#define MRC_NO_PSN (~0U)

struct mrc_qpcc;

/**
 * struct mrc_tx_config - the settings of a channel's sending end, fixed for its life
 * @conn: those of the whole QP
 * @first_psn: of the first packet
 * @mpr: the peer's window, or the most that it may be with dynamic MPR
 * @timeout: 1.024 us * 2^@timeout; with the counts, decides when to give up
 * @retry_linear: retries at that interval
 * @retry_exp: retries at doubling intervals, or MRC_RETRY_FOREVER
 * @peer_trim_nack: the peer answers trimmed packets, so data is trimmable
 * @peer_service_time: the peer reports how long it held a packet
 * @grows: the peer may be asked for more than @mpr; see window.h. Not with dynamic MPR.
 * @qpcc: the congestion control that it shares; see qpcc.h
 */
struct mrc_tx_config {
	struct mrc_connection conn;
	u32 first_psn;
	u8 mpr;
	u8 timeout;
	u8 retry_linear;
	u8 retry_exp;
	bool peer_trim_nack;
	bool peer_service_time;
	bool grows;
	struct mrc_qpcc *qpcc;
};

size_t mrc_qpcc_size(void);
/* For channels that all have this PMTU, and @trimming as their peer_trim_nack. */
struct mrc_qpcc *mrc_qpcc_init(void *storage, u16 pmtu, bool trimming, u64 seed);
/* Shared. What its channels have sent on a plane. */
const struct mrc_tally *mrc_qpcc_tally(const struct mrc_qpcc *qpcc, u8 plane);

/**
 * struct mrc_rx_config - the settings of a channel's receiving end, fixed for its life
 * @conn: those of the whole QP
 * @first_psn: of the first packet
 * @mpr: the window, or the most that it may be with dynamic MPR
 * @service_time: report how long a packet was held
 * @grows: the peer may ask for more than @mpr; see window.h. Not with dynamic MPR.
 */
struct mrc_rx_config {
	struct mrc_connection conn;
	u32 first_psn;
	u8 mpr;
	bool service_time;
	bool grows;
};

/**
 * struct mrc_segment - one packet of a burst
 * @pkt: its headers and its path
 * @cookie: with MRC_PKT_DATA, the name that the channel's user gave to the data
 */
struct mrc_segment {
	struct mrc_packet pkt;
	u32 cookie;
};

#endif /* MRC_PROTO_CHANNEL_CHANNEL_H */
