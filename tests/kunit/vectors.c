// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Packets worked out from the tables of MRC 1.0, independently of the driver,
 * each as bytes and as fields. No capture from an MRC NIC was available.
 */

#include "vectors.h"

#define EIGHT_BYTES "\x00\x01\x02\x03\x04\x05\x06\x07"

/* clang-format off */

#define RESENT_WRITE_IMM {									\
	.path = { .entropy = 0x1233c003, .udp_length = 60,					\
		  .traffic_class = MRC_CLASS_RETRANSMIT },					\
	.opcode = MRC_OP_WRITE_LAST_IMM, .dest_qpn = 0x222, .psn = 0x102,			\
	.pkey = MRC_DEFAULT_PKEY, .solicited = true, .ack_request = true, .retransmit = true,	\
	.timestamp = { .value = 0x4567, .present = true },					\
	.data = { .va = 0x7f0000002400, .rkey = 0xabcd01, .message_length = 1032,		\
		   .imm = 0xdeadbeef, .payload_length = 8, .msn = 2, .rqmsn = 1 },		\
}

const struct vector vectors[VECTOR_COUNT] = {
	[VECTOR_WRITE] = {
		.name = "WRITE Only",
		.hex = {
			"66a01231 00341140 20010db8 00000000 00000000 00000001 20010db8 00000000",
			"00000000 00000002 c00112b7 00340000 ca30ffff 00000222 80000100 00000001",
			"00007f00 00001000 00abcd01 00000005 68656c6c 6f000000 a0276186",
		},
		.pkt = {
			.path = { .entropy = 0x1231c001, .udp_length = 52,
				  .traffic_class = MRC_CLASS_TRIMMABLE },
			.opcode = MRC_OP_WRITE_ONLY,
			.dest_qpn = 0x222,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x100,
			.ack_request = true,
			.data = { .va = 0x7f0000001000, .rkey = 0xabcd01, .message_length = 5,
				   .payload_length = 5, .msn = 1 },
		},
		.payload = "hello",
	},
	[VECTOR_WRITE_IPV4] = {
		.name = "WRITE Only over IPv4",
		.hex = {
			"456a0048 00004000 4011b637 c0000201 c0000202 c00112b7 00340000 ca30ffff",
			"00000222 80000100 00000001 00007f00 00001000 00abcd01 00000005 68656c6c",
			"6f000000 f0c48c1f",
		},
		.pkt = {
			.path = { .entropy = 0xc001, .udp_length = 52,
				  .traffic_class = MRC_CLASS_TRIMMABLE },
			.opcode = MRC_OP_WRITE_ONLY,
			.dest_qpn = 0x222,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x100,
			.ack_request = true,
			.data = { .va = 0x7f0000001000, .rkey = 0xabcd01, .message_length = 5,
				   .payload_length = 5, .msn = 1 },
		},
		.payload = "hello",
		.ipv4 = true,
	},
	[VECTOR_WRITE_IMM] = {
		.name = "WRITE Last with Imm, resent",
		.hex = {
			"66e01233 003c1140 20010db8 00000000 00000000 00000001 20010db8 00000000",
			"00000000 00000002 c00312b7 003c0000 c980ffff 00000222 b0000102 00010002",
			"45670001 00007f00 00002400 00abcd01 00000408 deadbeef 00010203 04050607",
			"c51d8de2",
		},
		.pkt = RESENT_WRITE_IMM,
		.payload = EIGHT_BYTES,
	},
	[VECTOR_SACK] = {
		.name = "SACK",
		.hex = {
			"6c005678 003c1140 20010db8 00000000 00000000 00000002 20010db8 00000000",
			"00000000 00000001 d00112b7 003c0000 dc00ffff 00000111 20000100 00200002",
			"1233c003 01110222 00000100 00080000 00000000 00000005 45670001 00000001",
			"153d93f0",
		},
		.pkt = {
			.path = { .entropy = 0x5678d001, .udp_length = 60,
				  .traffic_class = MRC_CLASS_CONTROL },
			.opcode = MRC_OP_SACK,
			.dest_qpn = 0x111,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x100,
			.retransmit = true,
			.sack = { .mark = MRC_MARK_SKIP_ONCE, .ack_offset = 2,
				  .entropy = 0x1233c003, .spdcid = 0x111, .dpdcid = 0x222,
				  .cack_psn = 0x100, .mpr = 8, .bitmap = 5, .timestamp = 0x4567,
				  .ooo_count = 1, .rcvd_bytes = 1 },
		},
		.reply = true,
	},
	[VECTOR_TRIMMED] = {
		.name = "trimmed WRITE First",
		.hex = {
			"6c601232 001c1140 20010db8 00000000 00000000 00000001 20010db8 00000000",
			"00000000 00000002 c00212b7 04300000 c600ffff 00000222 10000101 00010002",
			"45000001",
		},
		.pkt = {
			.path = { .entropy = 0x1232c002, .udp_length = 1072,
				  .traffic_class = MRC_CLASS_TRIMMED },
			.opcode = MRC_OP_WRITE_FIRST,
			.dest_qpn = 0x222,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x101,
			.timestamp = { .value = 0x4500, .present = true },
			.data = { .payload_length = 1024, .msn = 2, .rqmsn = 1 },
		},
		.trimmed_to = 68,
	},
	[VECTOR_TRIM_NACK] = {
		.name = "trim NACK",
		.hex = {
			"6c005678 002c1140 20010db8 00000000 00000000 00000002 20010db8 00000000",
			"00000000 00000001 d00112b7 04300000 dd00ffff 00000111 00000101 00000100",
			"1232c002 01110222 00000101 20004500 8d37f392",
		},
		.pkt = {
			.path = { .entropy = 0x5678d001, .udp_length = 1072,
				  .traffic_class = MRC_CLASS_CONTROL },
			.opcode = MRC_OP_NACK,
			.dest_qpn = 0x111,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x101,
			.nack = { .reason = MRC_NACK_TRIMMED, .entropy = 0x1232c002,
				  .spdcid = 0x111, .dpdcid = 0x222, .psn = 0x101,
				  .timestamp = 0x4500 },
		},
		.reply = true,
	},
	[VECTOR_ACK] = {
		.name = "transport ACK",
		.hex = {
			"6c005678 001c1140 20010db8 00000000 00000000 00000002 20010db8 00000000",
			"00000000 00000001 d00112b7 001c0000 d100ffff 00000111 00000102 1f000002",
			"f495b0ca",
		},
		.pkt = {
			.path = { .entropy = 0x5678d001, .udp_length = 28,
				  .traffic_class = MRC_CLASS_CONTROL },
			.opcode = MRC_OP_ACK,
			.dest_qpn = 0x111,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x102,
			.ack = { .syndrome = MRC_SYNDROME_ACK, .msn = 2 },
		},
		.reply = true,
	},
	[VECTOR_PROBE] = {
		.name = "reliability probe",
		.hex = {
			"66a01232 00281140 20010db8 00000000 00000000 00000001 20010db8 00000000",
			"00000000 00000002 c00212b7 00280000 de00ffff 00000222 00000000 00000000",
			"80070000 01110222 46000001 2902c7df",
		},
		.pkt = {
			.path = { .entropy = 0x1232c002, .udp_length = 40,
				  .traffic_class = MRC_CLASS_TRIMMABLE },
			.opcode = MRC_OP_PROBE,
			.dest_qpn = 0x222,
			.pkey = MRC_DEFAULT_PKEY,
			.timestamp = { .value = 0x4600, .present = true },
			.probe = { .id = 0x8007, .spdcid = 0x111, .dpdcid = 0x222 },
		},
	},
	[VECTOR_PROBE_ANSWER] = {
		.name = "answer to a probe",
		.hex = {
			"6c005678 003c1140 20010db8 00000000 00000000 00000002 20010db8 00000000",
			"00000000 00000001 d00112b7 003c0000 dc00ffff 00000111 00000000 00028007",
			"1232c002 01110222 00000102 00080000 00000000 00000001 46000000 00000006",
			"74d0b638",
		},
		.pkt = {
			.path = { .entropy = 0x5678d001, .udp_length = 60,
				  .traffic_class = MRC_CLASS_CONTROL },
			.opcode = MRC_OP_SACK,
			.dest_qpn = 0x111,
			.pkey = MRC_DEFAULT_PKEY,
			.sack = { .answers_probe = true, .ack_offset = 0x8007,
				  .entropy = 0x1232c002, .spdcid = 0x111, .dpdcid = 0x222,
				  .cack_psn = 0x102, .mpr = 8, .bitmap = 1, .timestamp = 0x4600,
				  .rcvd_bytes = 6 },
		},
		.reply = true,
	},
	[VECTOR_EV_PROBE] = {
		.name = "EV probe",
		.hex = {
			"6c001232 00281140 20010db8 00000000 00000000 00000001 20010db8 00000000",
			"00000000 00000002 c00212b7 00280000 d800ffff 00000002 0000002a 00010000",
			"00000000 00000000 47000001 f9811dcc",
		},
		.pkt = {
			.path = { .entropy = 0x1232c002, .udp_length = 40,
				  .traffic_class = MRC_CLASS_CONTROL },
			.opcode = MRC_OP_ENDPOINT_REQUEST,
			.dest_qpn = MRC_ENDPOINT_QPN,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x2a,
			.timestamp = { .value = 0x4700, .present = true },
			.endpoint = { .op = MRC_ENDPOINT_EV_PROBE },
		},
	},
	[VECTOR_ENDPOINT_RESPONSE] = {
		.name = "endpoint response",
		.hex = {
			"6c005678 003c1140 20010db8 00000000 00000000 00000002 20010db8 00000000",
			"00000000 00000001 d00112b7 003c0000 d900ffff 00000002 0000002a 00040000",
			"00000000 00000000 00000000 00000000 00000000 00000000 47000000 00000000",
			"8fd79961",
		},
		.pkt = {
			.path = { .entropy = 0x5678d001, .udp_length = 60,
				  .traffic_class = MRC_CLASS_CONTROL },
			.opcode = MRC_OP_ENDPOINT_RESPONSE,
			.dest_qpn = MRC_ENDPOINT_QPN,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x2a,
			.endpoint = { .op = MRC_ENDPOINT_EV_PROBE, .timestamp = 0x4700 },
		},
		.reply = true,
	},
	[VECTOR_PORT_STATUS] = {
		.name = "port status update",
		.hex = {
			"6c001232 00281140 20010db8 00000000 00000000 00000001 20010db8 00000000",
			"00000000 00000002 c00212b7 00280000 d800ffff 00000002 0000002b 00000000",
			"00000016 00000000 00000000 bbfa5e5c",
		},
		.pkt = {
			.path = { .entropy = 0x1232c002, .udp_length = 40,
				  .traffic_class = MRC_CLASS_CONTROL },
			.opcode = MRC_OP_ENDPOINT_REQUEST,
			.dest_qpn = MRC_ENDPOINT_QPN,
			.pkey = MRC_DEFAULT_PKEY,
			.psn = 0x2b,
			.endpoint = { .op = MRC_ENDPOINT_PORT_STATUS, .port_mask = 0x16 },
		},
	},
	[VECTOR_SRV6] = {
		.name = "SRv6",
		.hex = {
			"66e01233 00642940 20010db8 00000000 00000000 00000001 fc000000 01010201",
			"01020002 00000000 66e01233 003c1140 20010db8 00000000 00000000 00000001",
			"20010db8 00000000 00000000 00000002 c00312b7 003c0000 c980ffff 00000222",
			"b0000102 00010002 45670001 00007f00 00002400 00abcd01 00000408 deadbeef",
			"00010203 04050607 c51d8de2",
		},
		.pkt = RESENT_WRITE_IMM,
		.payload = EIGHT_BYTES,
		.srv6 = true,
	},
	[VECTOR_SRV6_SRH] = {
		.name = "SRv6 with an SRH",
		.hex = {
			"66e01233 007c2b40 20010db8 00000000 00000000 00000001 fc000000 01010201",
			"01020002 00000000 29020400 00000000 fc000000 01010201 01020002 00000000",
			"66e01233 003c1140 20010db8 00000000 00000000 00000001 20010db8 00000000",
			"00000000 00000002 c00312b7 003c0000 c980ffff 00000222 b0000102 00010002",
			"45670001 00007f00 00002400 00abcd01 00000408 deadbeef 00010203 04050607",
			"c51d8de2",
		},
		.pkt = RESENT_WRITE_IMM,
		.payload = EIGHT_BYTES,
		.srv6 = true,
		.srh = true,
	},
};

/* clang-format on */
