/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's counters. Their names are user interface: add, but never rename. */
#ifndef MRC_CORE_COUNTERS_H
#define MRC_CORE_COUNTERS_H

#include <linux/percpu.h>

#include "../proto/event.h"

/* X(ID, name). Bytes are counted from the IP header. */
#define MRC_TRAFFIC_COUNTERS(X)                   \
	X(TX_PACKETS, tx_packets)                 \
	X(TX_BYTES, tx_bytes)                     \
	X(TX_DATA_PACKETS, tx_data_packets)       \
	X(TX_RESENT, tx_resent)                   \
	X(TX_ACKS, tx_acks)                       \
	X(TX_SACKS, tx_sacks)                     \
	X(TX_NACKS, tx_nacks)                     \
	X(TX_PROBES, tx_probes)                   \
	X(TX_ENDPOINT, tx_endpoint)               \
	X(TX_FROM_RESERVE, tx_from_reserve)       \
	X(RX_PACKETS, rx_packets)                 \
	X(RX_BYTES, rx_bytes)                     \
	X(RX_DATA_PACKETS, rx_data_packets)       \
	X(RX_ACKS, rx_acks)                       \
	X(RX_SACKS, rx_sacks)                     \
	X(RX_NACKS, rx_nacks)                     \
	X(RX_PROBES, rx_probes)                   \
	X(RX_ENDPOINT, rx_endpoint)               \
	X(RX_ECN_MARKED, rx_ecn_marked)           \
	X(PEER_PLANE_CHANGES, peer_plane_changes) \
	X(MTU_SEARCHES, mtu_searches)             \
	X(PEER_MTU_CHANGES, peer_mtu_changes)     \
	X(DOORBELLS, doorbells)                   \
	X(QP_ERRORS, qp_errors)                   \
	X(CQ_OVERFLOWS, cq_overflows)

/* Of the extension. All but the datagrams count as data packets too. */
#define MRC_EXTENSION_COUNTERS(X)                   \
	X(TX_SEND_PACKETS, tx_send_packets)         \
	X(TX_READ_REQUESTS, tx_read_requests)       \
	X(TX_ATOMIC_REQUESTS, tx_atomic_requests)   \
	X(TX_RESPONSE_PACKETS, tx_response_packets) \
	X(TX_DATAGRAMS, tx_datagrams)               \
	X(RX_SEND_PACKETS, rx_send_packets)         \
	X(RX_READ_REQUESTS, rx_read_requests)       \
	X(RX_ATOMIC_REQUESTS, rx_atomic_requests)   \
	X(RX_RESPONSE_PACKETS, rx_response_packets) \
	X(RX_DATAGRAMS, rx_datagrams)               \
	X(DATAGRAM_RESENT, datagram_resent)         \
	X(DATAGRAM_GIVEN_UP, datagram_given_up)     \
	X(DROP_QKEY, drop_qkey)                     \
	X(DROP_MAD_METHOD, drop_mad_method)         \
	X(DROP_NO_RECEIVE, drop_no_receive)

/* Packets that never reached the protocol, or never left the host. */
#define MRC_DROP_COUNTERS(X)                  \
	X(DROP_TRUNCATED, drop_truncated)     \
	X(DROP_VERSION, drop_version)         \
	X(DROP_LENGTH, drop_length)           \
	X(DROP_ICRC, drop_icrc)               \
	X(DROP_PKEY, drop_pkey)               \
	X(DROP_UNKNOWN_QP, drop_unknown_qp)   \
	X(DROP_QP_STATE, drop_qp_state)       \
	X(DROP_SOURCE, drop_source)           \
	X(DROP_ENDPOINT_OP, drop_endpoint_op) \
	X(DROP_HELLO, drop_hello)             \
	X(DROP_RATE_LIMIT, drop_rate_limit)   \
	X(DROP_NO_MEMORY, drop_no_memory)     \
	X(DROP_NO_ROUTE, drop_no_route)       \
	X(DROP_MTU, drop_mtu)                 \
	X(DROP_TX_QUEUE, drop_tx_queue)       \
	X(DROP_FIREWALL, drop_firewall)       \
	X(DROP_IPSEC, drop_ipsec)             \
	X(DROP_SRV6, drop_srv6)

/* The protocol's events come first, so that an event's id is its counter's. */
#define MRC_COUNTERS(X) \
	MRC_EVENTS(X) MRC_DROP_COUNTERS(X) MRC_TRAFFIC_COUNTERS(X) MRC_EXTENSION_COUNTERS(X)

#define MRC_COUNTER_ID(id, name) MRC_CNT_##id,
enum mrc_counter {
	MRC_COUNTERS(MRC_COUNTER_ID) MRC_CNT_COUNT
};

extern const char *const mrc_counter_names[MRC_CNT_COUNT];

struct mrc_counter_values {
	u64 value[MRC_CNT_COUNT];
};

struct mrc_counters {
	struct mrc_counter_values __percpu *values;
	const char *dev; /* the device's name, for tracepoints */
};

static inline void mrc_count_add(struct mrc_counters *counters, enum mrc_counter id, u64 amount)
{
	this_cpu_add(counters->values->value[id], amount);
}

static inline void mrc_count(struct mrc_counters *counters, enum mrc_counter id)
{
	mrc_count_add(counters, id, 1);
}

u64 mrc_counter_read(const struct mrc_counters *counters, enum mrc_counter id);
void mrc_count_packet(struct mrc_counters *counters, const struct mrc_packet *pkt,
		      unsigned int length, bool sent);

/* These two also fire a tracepoint. */
void mrc_count_drop(struct mrc_counters *counters, enum mrc_counter reason,
		    const struct mrc_packet *pkt);
void mrc_count_event(struct mrc_counters *counters, u32 qpn, const struct mrc_event *event);

#endif /* MRC_CORE_COUNTERS_H */
