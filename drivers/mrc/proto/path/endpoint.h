/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Endpoint operations, which belong to no QP: EV probes and port status updates. */
#ifndef MRC_PROTO_PATH_ENDPOINT_H
#define MRC_PROTO_PATH_ENDPOINT_H

#include "../connection.h"

/* Builds the response to @request; false if its operation is unknown. */
bool mrc_endpoint_answer(const struct mrc_packet *request, u64 service_time,
			 struct mrc_packet *response);

/* Builds an EV probe for @path. The response bears the same @id as its PSN. */
void mrc_endpoint_probe(const struct mrc_path *path, u16 id, struct mrc_packet *pkt);

/* Builds the headers of an invitation, which is an EV probe, or of another @kind of hello. */
void mrc_endpoint_hello(const struct mrc_path *path, u16 id, enum mrc_hello_kind kind,
			struct mrc_packet *pkt);

/* What this device and one peer have told each other about their planes. */
struct mrc_port_status {
	u64 random;
	u64 deadline;
	u64 remote_time;
	u32 local;
	u32 remote;
	u32 unsent; /* planes that have yet to carry this round's update */
	u16 local_id;
	u16 remote_id;
	u8 rounds;
	u8 plane;
	bool degraded;
	bool answered;
	bool heard;
};

/* @configured is the planes that exist here, and @up those of them that work. */
void mrc_port_status_init(struct mrc_port_status *status, u64 seed, u64 now, u32 configured,
			  u32 up);
void mrc_port_status_set(struct mrc_port_status *status, u64 now, u32 configured, u32 up);

/* The next update, if one is due. Call it until there is none. */
bool mrc_port_status_next(struct mrc_port_status *status, u64 now, struct mrc_packet *pkt);

/* When to call mrc_port_status_next(), or MRC_NEVER. */
u64 mrc_port_status_deadline(const struct mrc_port_status *status);

/* Takes the peer's update, or its response to ours; true if its planes changed. */
bool mrc_port_status_receive(struct mrc_port_status *status, u64 now, const struct mrc_packet *pkt);

/* The peer's working planes: all, until it says otherwise. */
u32 mrc_port_status_peer(const struct mrc_port_status *status);

#endif /* MRC_PROTO_PATH_ENDPOINT_H */
