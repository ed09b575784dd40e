/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* MRC 1.0's packets and the extension's, from the BTH to the end of the transport headers. */
#ifndef MRC_PROTO_WIRE_WIRE_H
#define MRC_PROTO_WIRE_WIRE_H

#include <linux/align.h>

#include "opcode.h"

#define MRC_UDP_LEN 8
#define MRC_ICRC_LEN 4
/* The longest run of headers before a payload is a WRITE's: BTH, METH, TSETH, RETH and ImmDt. */
#define MRC_MAX_WRITE_HEADERS 40
/* The longest in any packet: BTH, SETH and CC_STATE. */
#define MRC_MAX_HEADERS 48

#define MRC_PSN_MASK 0xffffff
#define MRC_QPN_MASK 0xffffff
/* Datagrams name their QP in the DETH, so that none can ever be taken for a connected QP's. */
#define MRC_DATAGRAM_QPN 1
#define MRC_ENDPOINT_QPN 2
#define MRC_DEFAULT_PKEY 0xffff
#define MRC_MAX_MESSAGE 0x80000000U
/* The payload of an atomic request: the value to swap in or add, and the one to compare with. */
#define MRC_OPERANDS_LEN 16

/* Congestion control counts a packet as its UDP length plus this. */
#define MRC_NOMINAL_HEADER 40
/* A SACK counts received bytes in units of 256, and timestamps tick every 128 ns. */
#define MRC_RCVD_SHIFT 8
#define MRC_TICK_SHIFT 7

/* Planes are numbered from 1. In a mask of planes, bit N stands for plane N. */
#define MRC_MAX_PLANES 16

enum mrc_syndrome {
	MRC_SYNDROME_ACK = 0x1f,
	MRC_SYNDROME_INVALID_REQUEST = 0x61,
	MRC_SYNDROME_REMOTE_ACCESS = 0x62,
	MRC_SYNDROME_REMOTE_OPERATION = 0x63,
};

enum mrc_nack_reason {
	MRC_NACK_TRIMMED = 0x01,
	MRC_NACK_TRIMMED_LASTHOP = 0x02,
	MRC_NACK_NO_BITMAP = 0x06,
	MRC_NACK_NO_PKT_BUFFER = 0x07,
	MRC_NACK_NO_RESOURCE = 0x0a,
	MRC_NACK_PSN_OOR_WINDOW = 0x0b,
	MRC_NACK_UNEXP_EVENT = 0x19,
};

/*
 * The vendor_info of an RC QP's NACK for want of a receive: this tag, and the
 * five bits of its min_rnr_timer. All other NACKs have 0 there.
 */
#define MRC_RNR_TAG 0xa0
#define MRC_RNR_TIMER_MASK 0x1f

/*
 * The vendor_info of a probe that asks for a larger window: this tag, and the logarithm
 * of the MPR that it asks for. All other probes have 0 there.
 */
#define MRC_WINDOW_TAG 0xb0
#define MRC_WINDOW_ORDER_MASK 0x0f
#define MRC_MAX_WINDOW_ORDER 8

/* The m field of a SACK. */
enum mrc_mark {
	MRC_MARK_NONE,
	MRC_MARK_SKIP_ONCE,
	MRC_MARK_ALWAYS_SKIP,
};

enum mrc_endpoint_op {
	MRC_ENDPOINT_PORT_STATUS,
	MRC_ENDPOINT_EV_PROBE,
	MRC_ENDPOINT_HELLO = 3, /* the extension's */
};

/* The vendor_info of an endpoint request. The first marks an EV probe, and the rest a hello. */
enum mrc_hello_kind {
	MRC_HELLO_INVITE = 0x48,
	MRC_HELLO_OFFER,
	MRC_HELLO_ASK,
	MRC_HELLO_TELL,
};

/*
 * The vendor_info of an EV probe whose answer is to take the path of another plane: one of these
 * tags, and that plane's number less one. With the second it still leaves by the plane of arrival.
 */
#define MRC_ANSWER_ON_TAG 0xc0
#define MRC_ANSWER_AS_TAG 0xd0
#define MRC_ANSWER_PLANE_MASK 0x0f

/* The traffic classes. Their DSCP values are a device's configuration. */
enum mrc_class {
	MRC_CLASS_NO_TRIM,
	MRC_CLASS_TRIMMABLE,
	MRC_CLASS_RETRANSMIT,
	MRC_CLASS_TRIMMED,
	MRC_CLASS_TRIMMED_LASTHOP,
	MRC_CLASS_CONTROL,
	MRC_CLASS_COUNT
};

/**
 * struct mrc_path - what the layers below the BTH carry for the transport
 * @entropy: flow label in the high half, UDP source port in the low half
 * @udp_length: the UDP length field; trimmed packets and trim NACKs overstate it
 * @plane: where the packet arrived or is to leave
 * @traffic_class: enum mrc_class. On receipt only the two trimmed classes are
 *	told apart; everything else is MRC_CLASS_NO_TRIM.
 * @congested: the packet arrived marked CE
 */
struct mrc_path {
	u32 entropy;
	u16 udp_length;
	u8 plane;
	u8 traffic_class;
	bool congested;
};

/* A TSETH, or the same four bytes at the end of a probe or endpoint request. */
struct mrc_timestamp {
	u16 value;
	bool present;
	bool private_units;
};

/**
 * struct mrc_data - the headers of a packet that takes a PSN; 0 where its opcode has none
 * @va: of the payload, or of what is to be read
 * @original: in its place, what an atomic found
 * @rkey: goes with @va
 * @message_length: of the whole message, or of what is to be read
 * @offset: of the payload in its message
 * @imm: the immediate, or the key of an IETH; in host order
 * @payload_length: without the pad
 * @msn: counts messages
 * @rqmsn: counts those that take a receive
 */
struct mrc_data {
	union {
		u64 va;
		u64 original;
	};
	u32 rkey;
	u32 message_length;
	u32 offset;
	u32 imm;
	u16 payload_length;
	u16 msn;
	u16 rqmsn;
};

struct mrc_ack {
	u32 msn;
	u8 syndrome;
};

struct mrc_sack {
	u64 bitmap;
	u32 entropy;
	u32 cack_psn;
	u32 rcvd_bytes;
	u16 ack_offset; /* signed, or the probe's id */
	s16 bitmap_offset;
	u16 spdcid;
	u16 dpdcid;
	u16 timestamp;
	u16 ooo_count;
	u8 mark;
	u8 mpr;
	u8 grown_mpr; /* in a byte that MRC reserves; 0 unless the window has grown */
	u8 cwnd_penalty;
	bool restore_cwnd;
	bool answers_probe;
	bool foreign_cc; /* its cc_type is unknown, so CC_STATE's members are all 0 */
};

struct mrc_nack {
	u32 entropy;
	u32 psn;
	u16 spdcid;
	u16 dpdcid;
	u16 timestamp;
	u8 reason;
	u8 vendor_info;
};

struct mrc_probe {
	u16 id;
	u16 spdcid;
	u16 dpdcid;
	u8 vendor_info;
};

/* Requests and responses alike; the id is in the low 16 bits of the PSN. */
struct mrc_endpoint {
	u32 port_mask;
	u16 timestamp; /* of a response */
	u8 op;
	u8 vendor_info; /* of a request */
};

/*
 * An ACK has only the id, which counts the datagrams of a whole device.
 * In place of a PSN, a datagram says how many ids back the one is that it follows.
 */
struct mrc_datagram {
	u64 id;
	u32 qkey;
	u32 source_qpn;
	u32 dest_qpn;
	u32 imm; /* in host order */
	u16 payload_length;
};

/*
 * A packet without its payload. @opcode selects the member of the union. With @response
 * it belongs to the channel of responses, whichever way it travels.
 */
struct mrc_packet {
	struct mrc_path path;
	u32 dest_qpn;
	u32 psn;
	u16 pkey;
	u8 opcode;
	bool solicited;
	bool ack_request;
	bool retransmit;
	bool response;
	struct mrc_timestamp timestamp;
	union {
		struct mrc_data data;
		struct mrc_ack ack;
		struct mrc_sack sack;
		struct mrc_nack nack;
		struct mrc_probe probe;
		struct mrc_endpoint endpoint;
		struct mrc_datagram datagram;
	};
};

enum mrc_wire_result {
	MRC_WIRE_OK,
	MRC_WIRE_TRUNCATED,
	MRC_WIRE_BAD_VERSION,
	MRC_WIRE_BAD_LENGTH,
};

static inline bool mrc_packet_is_endpoint(const struct mrc_packet *pkt)
{
	return pkt->dest_qpn == MRC_ENDPOINT_QPN && mrc_opcode_has(pkt->opcode, MRC_PKT_ENDPOINT);
}

static inline bool mrc_packet_is_datagram(const struct mrc_packet *pkt)
{
	return pkt->dest_qpn == MRC_DATAGRAM_QPN && mrc_opcode_has(pkt->opcode, MRC_PKT_DATAGRAM);
}

static inline bool mrc_packet_is_trimmed(const struct mrc_packet *pkt)
{
	return pkt->path.traffic_class == MRC_CLASS_TRIMMED ||
	       pkt->path.traffic_class == MRC_CLASS_TRIMMED_LASTHOP;
}

/*
 * Sets all but the path and the union, with every flag clear. To zero the whole
 * packet would take a string instruction, which costs more than all these stores.
 */
static inline void mrc_packet_start(struct mrc_packet *pkt, u8 opcode, u32 dest_qpn, u32 psn)
{
	pkt->dest_qpn = dest_qpn;
	pkt->psn = psn & MRC_PSN_MASK;
	pkt->pkey = MRC_DEFAULT_PKEY;
	pkt->opcode = opcode;
	pkt->solicited = false;
	pkt->ack_request = false;
	pkt->retransmit = false;
	pkt->response = false;
	pkt->timestamp = (struct mrc_timestamp){};
}

/* The timestamp field of a reply to a request that bore @request and waited @held ns. */
u16 mrc_wire_echo_time(const struct mrc_timestamp *request, u64 held);

/* Bytes from the start of the BTH to the payload. */
static inline unsigned int mrc_wire_header_length(const struct mrc_packet *pkt)
{
	bool tseth = pkt->timestamp.present && mrc_opcode_has(pkt->opcode, MRC_PKT_DATA);

	return MRC_BTH_LEN + mrc_opcodes[pkt->opcode].headers + (tseth ? MRC_TSETH_LEN : 0);
}

/* Bytes from the start of the BTH to the end of the ICRC, when not trimmed. */
static inline unsigned int mrc_wire_length(const struct mrc_packet *pkt)
{
	u32 payload = 0;

	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA))
		payload = pkt->data.payload_length;
	else if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATAGRAM))
		payload = pkt->datagram.payload_length;
	return mrc_wire_header_length(pkt) + ALIGN(payload, 4) + MRC_ICRC_LEN;
}

/* What congestion control counts for a packet with @payload. */
static inline u32 mrc_nominal_size(u8 opcode, u32 payload)
{
	return MRC_NOMINAL_HEADER + MRC_UDP_LEN + MRC_BTH_LEN + mrc_opcodes[opcode].headers +
	       ALIGN(payload, 4) + MRC_ICRC_LEN;
}

/* Fills in the UDP length of a packet whose headers are complete. */
static inline void mrc_wire_set_length(struct mrc_packet *pkt)
{
	pkt->path.udp_length = MRC_UDP_LEN + mrc_wire_length(pkt);
}

/* Writes mrc_wire_header_length() bytes, and returns that number. */
unsigned int mrc_wire_encode(const struct mrc_packet *pkt, u8 *bth);

/**
 * mrc_wire_decode() - parse the transport headers of a received packet
 * @pkt: the result; the caller has filled in @pkt->path
 * @bth: at least min(@length, MRC_MAX_HEADERS) bytes
 * @length: bytes from the BTH to the end of the IP packet
 *
 * Data or a probe counts as trimmed if it bears a trimmed class, or if its UDP
 * length exceeds what arrived; then only its BTH is required. On return
 * mrc_packet_is_trimmed() is true for those and for no other packet. To an MRC QP the
 * extension's opcodes are reserved, and it has to refuse them. So data of the extension
 * whose length is impossible decodes too, with a message_length that is. Bytes between
 * a control packet's headers and its ICRC are ignored.
 *
 * Return: MRC_WIRE_OK, or why the packet is to be dropped.
 */
enum mrc_wire_result mrc_wire_decode(struct mrc_packet *pkt, const u8 *bth, unsigned int length);

#endif /* MRC_PROTO_WIRE_WIRE_H */
