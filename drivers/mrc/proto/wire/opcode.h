/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The opcodes, and the one table that says what each packet has and needs. */
#ifndef MRC_PROTO_WIRE_OPCODE_H
#define MRC_PROTO_WIRE_OPCODE_H

#include <linux/types.h>

#define MRC_BTH_LEN 12
#define MRC_METH_LEN 4
#define MRC_TSETH_LEN 4
#define MRC_RETH_LEN 16
#define MRC_IMMDT_LEN 4
#define MRC_AETH_LEN 4
#define MRC_SETH_LEN 28
#define MRC_CC_STATE_LEN 8
#define MRC_NETH_LEN 20
#define MRC_PETH_LEN 16
#define MRC_ERTH_LEN 16
#define MRC_EETH_LEN 36
#define MRC_OETH_LEN 8
#define MRC_IETH_LEN 4
#define MRC_ATOMIC_LEN 8
#define MRC_DETH_LEN 20
#define MRC_DATAGRAM_ID_LEN 8

enum mrc_opcode {
	/* MRC 1.0 */
	MRC_OP_WRITE_FIRST = 0xc6,
	MRC_OP_WRITE_MIDDLE = 0xc7,
	MRC_OP_WRITE_LAST = 0xc8,
	MRC_OP_WRITE_LAST_IMM = 0xc9,
	MRC_OP_WRITE_ONLY = 0xca,
	MRC_OP_WRITE_ONLY_IMM = 0xcb,
	MRC_OP_ACK = 0xd1,
	MRC_OP_ENDPOINT_REQUEST = 0xd8,
	MRC_OP_ENDPOINT_RESPONSE = 0xd9,
	MRC_OP_SACK = 0xdc,
	MRC_OP_NACK = 0xdd,
	MRC_OP_PROBE = 0xde,

	/* The extension of docs/extension.md. Where RC has the like, the low five bits are RC's. */
	MRC_OP_SEND_FIRST = 0xc0,
	MRC_OP_SEND_MIDDLE = 0xc1,
	MRC_OP_SEND_LAST = 0xc2,
	MRC_OP_SEND_LAST_IMM = 0xc3,
	MRC_OP_SEND_ONLY = 0xc4,
	MRC_OP_SEND_ONLY_IMM = 0xc5,
	MRC_OP_READ_REQUEST = 0xcc,
	MRC_OP_READ_RESPONSE_FIRST = 0xcd,
	MRC_OP_READ_RESPONSE_MIDDLE = 0xce,
	MRC_OP_READ_RESPONSE_LAST = 0xcf,
	MRC_OP_READ_RESPONSE_ONLY = 0xd0,
	MRC_OP_ATOMIC_RESPONSE = 0xd2,
	MRC_OP_CMP_SWAP = 0xd3,
	MRC_OP_FETCH_ADD = 0xd4,
	MRC_OP_ERROR_RESPONSE = 0xd5,
	MRC_OP_SEND_LAST_INV = 0xd6,
	MRC_OP_SEND_ONLY_INV = 0xd7,
	MRC_OP_DATAGRAM = 0xda,
	MRC_OP_DATAGRAM_IMM = 0xdb,
	MRC_OP_DATAGRAM_ACK = 0xdf,
};

/* What a message is. All but the first are the extension's. */
enum mrc_operation {
	MRC_WRITE,
	MRC_SEND,
	MRC_READ,
	MRC_CMP_SWAP,
	MRC_FETCH_ADD,
	MRC_READ_RESPONSE,
	MRC_ATOMIC_RESPONSE,
	MRC_ERROR_RESPONSE,
};

static inline bool mrc_is_atomic(enum mrc_operation op)
{
	return op == MRC_CMP_SWAP || op == MRC_FETCH_ADD;
}

static inline bool mrc_needs_response(enum mrc_operation op)
{
	return op == MRC_READ || mrc_is_atomic(op);
}

static inline bool mrc_is_response(enum mrc_operation op)
{
	return op >= MRC_READ_RESPONSE;
}

/**
 * enum mrc_opcode_flag - what a packet has and needs
 * @MRC_PKT_DATA: it takes a PSN, and has a METH, a payload and perhaps a TSETH
 * @MRC_PKT_RETH: it has a RETH
 * @MRC_PKT_IMMDT: it has an immediate
 * @MRC_PKT_FIRST: it begins a message
 * @MRC_PKT_LAST: it ends a message
 * @MRC_PKT_RECEIVE: it consumes a posted receive
 * @MRC_PKT_SACKED: it can draw a SACK, and so switches may mark or trim it
 * @MRC_PKT_REPLY: it answers such packets, and goes to their sender
 * @MRC_PKT_ENDPOINT: it belongs to no QP
 * @MRC_PKT_PKEY: RC has it too, so its P_Key must be valid. MRC leaves that of the others open.
 * @MRC_PKT_OETH: it has an OETH, which gives the offset of its payload
 * @MRC_PKT_DATAGRAM: it is a datagram or the ACK of one
 * @MRC_PKT_IETH: in an immediate's place it has an IETH, the key that it invalidates
 */
enum mrc_opcode_flag {
	MRC_PKT_DATA = 1 << 0,
	MRC_PKT_RETH = 1 << 1,
	MRC_PKT_IMMDT = 1 << 2,
	MRC_PKT_FIRST = 1 << 3,
	MRC_PKT_LAST = 1 << 4,
	MRC_PKT_RECEIVE = 1 << 5,
	MRC_PKT_SACKED = 1 << 6,
	MRC_PKT_REPLY = 1 << 7,
	MRC_PKT_ENDPOINT = 1 << 8,
	MRC_PKT_PKEY = 1 << 9,
	MRC_PKT_OETH = 1 << 10,
	MRC_PKT_DATAGRAM = 1 << 11,
	MRC_PKT_IETH = 1 << 12,
};

/**
 * struct mrc_opcode_info - a row of the table; all 0 for an opcode that is not MRC's
 * @flags: enum mrc_opcode_flag
 * @headers: the bytes of the headers that follow the BTH, without the optional TSETH
 * @op: with MRC_PKT_DATA, the enum mrc_operation of its message
 */
struct mrc_opcode_info {
	u16 flags;
	u8 headers;
	u8 op;
};

extern const struct mrc_opcode_info mrc_opcodes[256];

/* Whether @opcode has any of @flags. */
static inline bool mrc_opcode_has(u8 opcode, unsigned int flags)
{
	return mrc_opcodes[opcode].flags & flags;
}

static inline enum mrc_operation mrc_opcode_op(u8 opcode)
{
	return (enum mrc_operation)mrc_opcodes[opcode].op;
}

/* RoCEv2 may share the UDP port; the top three bits tell the two apart. */
static inline bool mrc_opcode_is_mrc(u8 opcode)
{
	return (opcode & 0xe0) == 0xc0;
}

#endif /* MRC_PROTO_WIRE_OPCODE_H */
