/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The responder's state, shared by responder.c and rsp_reply.c. */
#ifndef MRC_PROTO_OP_RSP_H
#define MRC_PROTO_OP_RSP_H

#include "responder.h"
#include "../channel/sequence.h"

/* What is left to do when the cumulative ack reaches a packet. */
struct mrc_rsp_slot {
	u16 stash : 11;
	u16 has_imm : 1;
	u16 solicited : 1;
	u16 ends_message : 1;
	u16 ack_request : 1;
	u16 lacks_receive : 1;
};

struct mrc_immediate {
	u32 value; /* in a free place, the next free place */
	u32 length;
};

/* The request that the next replies answer. */
struct mrc_trigger {
	u64 arrival;
	struct mrc_path path;
	struct mrc_timestamp timestamp;
	u32 seq;
	u16 probe_id;
	bool is_probe;
	bool accepted; /* a SACK may name @seq */
	bool retransmit;
};

/* The way back for requests that arrive on one plane. It is kept for as long as it works. */
struct mrc_return_path {
	u32 entropy;
	u8 plane;
	u8 changes;
};

/**
 * struct mrc_rsp - a responder
 * @config: with the defaults filled in
 * @random: for return paths
 * @received: packets in the window that have been accepted
 * @unreported: those of them that no SACK has shown yet
 * @slots: ring, valid where @received is set
 * @held: ring of buffers that wait for their turn to be placed, if any can
 * @stash: immediates that wait for their turn to be delivered
 * @to_place: the buffer that has just arrived, unless it is held
 * @expected: the packet after the cumulative ack
 * @end: one more than the highest packet accepted
 * @sweep: where a SACK with no news starts its bitmap
 * @waiting: the number of bits set in @received
 * @held_count: buffers in @held
 * @stash_free: the first free place in @stash
 * @stash_used: places taken
 * @rcvd_bytes: nominal size of all packets accepted
 * @msn: messages completed
 * @acked_msn: what the last ACK said of @msn
 * @unsacked_bytes: counted towards the SACK threshold
 * @unsacked_packets: accepted since the last SACK
 * @task: the kind of the task that is out
 * @task_seq: its packet
 * @status: MRC_STATUS_OK until the responder stops
 * @failed_seq: the packet that stopped it, or with @denied is going to
 * @failure_time: when the peer was last told
 * @unexpected: the failure is reported by a NACK and not by a NAK
 * @denied: an early packet has been denied access, and fails the QP in its turn
 * @starved: the packet at @expected found no receive, and waits for a retry
 * @trigger: see struct mrc_trigger
 * @returns: by the plane of the request
 * @evs: what return paths are chosen from, or NULL for any value
 * @planes: those that replies can leave by
 * @nack_seq: the packet that the NACK names
 * @nack_reason: of the NACK that is due, or 0
 * @nack_info: its vendor_info
 * @rnr_timer: see mrc_rsp_set_rnr_timer()
 * @pressure: see mrc_rsp_set_pressure()
 * @restores: SACKs that have yet to say that the pressure is over
 * @ack_due: an ACK is to be sent, news or not
 * @sack_due: a SACK is to be sent
 * @failure_due: the failure is to be reported
 */
struct mrc_rsp {
	struct mrc_rsp_config config;
	u64 random;

	struct mrc_bitmap received;
	struct mrc_bitmap unreported;
	struct mrc_rsp_slot *slots;
	void **held;
	struct mrc_immediate *stash;
	void *to_place;
	u32 expected;
	u32 end;
	u32 sweep;
	u16 waiting;
	u16 held_count;
	u16 stash_free;
	u16 stash_used;

	u32 rcvd_bytes;
	u32 msn;
	u32 acked_msn;
	u32 unsacked_bytes;
	u32 unsacked_packets;

	enum mrc_task_kind task;
	u32 task_seq;
	enum mrc_status status;
	u32 failed_seq;
	u64 failure_time;
	bool unexpected;
	bool denied;
	bool starved;

	struct mrc_trigger trigger;
	struct mrc_return_path returns[MRC_MAX_PLANES];
	const struct mrc_ev_set *evs;
	u32 planes;
	u32 nack_seq;
	u8 nack_reason;
	u8 nack_info;
	u8 rnr_timer;
	u8 pressure;
	u8 restores;
	bool ack_due;
	bool sack_due;
	bool failure_due;
};

static inline u32 mrc_rsp_window(const struct mrc_rsp *rsp)
{
	return rsp->config.channel.mpr * MRC_MPR_UNIT;
}

/* Gives up the return path of the trigger's plane, as replies seem to get lost on it. */
void mrc_rsp_change_return(struct mrc_rsp *rsp);

#endif /* MRC_PROTO_OP_RSP_H */
