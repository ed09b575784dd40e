/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#ifndef MRC_KUNIT_VECTORS_H
#define MRC_KUNIT_VECTORS_H

#include "proto/wire/wire.h"

#define VECTOR_ROWS 6

enum vector_id {
	VECTOR_WRITE,
	VECTOR_WRITE_IPV4,
	VECTOR_WRITE_IMM,
	VECTOR_SACK,
	VECTOR_TRIMMED,
	VECTOR_TRIM_NACK,
	VECTOR_ACK,
	VECTOR_PROBE,
	VECTOR_PROBE_ANSWER,
	VECTOR_EV_PROBE,
	VECTOR_ENDPOINT_RESPONSE,
	VECTOR_PORT_STATUS,
	VECTOR_SRV6,
	VECTOR_SRV6_SRH,
	VECTOR_COUNT
};

/**
 * struct vector - a packet from 2001:db8::1 to 2001:db8::2
 * @name: for the test's report
 * @hex: its bytes in rows of 32, from the outermost IP header
 * @pkt: its fields
 * @payload: of a WRITE that is not trimmed
 * @trimmed_to: the length to which a switch has cut it, or 0
 * @reply: it goes the other way
 * @ipv4: it is from 192.0.2.1 to 192.0.2.2
 * @srv6: it is encapsulated, to fc00:0:101:201:102:2::
 * @srh: with an SRH that repeats that address
 */
struct vector {
	const char *name;
	const char *hex[VECTOR_ROWS + 1];
	struct mrc_packet pkt;
	const char *payload;
	unsigned int trimmed_to;
	bool reply;
	bool ipv4;
	bool srv6;
	bool srh;
};

extern const struct vector vectors[VECTOR_COUNT];

#endif /* MRC_KUNIT_VECTORS_H */
