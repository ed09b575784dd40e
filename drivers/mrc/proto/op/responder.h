/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Takes a QP's requests, and says what to do about each, and when. With @conn.responses
 * it does the same for READ and atomic responses. No reply needs a timer.
 *
 * After each mrc_rsp_receive(), and after mrc_rsp_abort(), the caller works off
 * mrc_rsp_task(). It sends what mrc_rsp_reply() has at the end of a batch of
 * packets, and before then whenever mrc_rsp_must_reply() says so.
 */
#ifndef MRC_PROTO_OP_RESPONDER_H
#define MRC_PROTO_OP_RESPONDER_H

#include "../channel/channel.h"

struct mrc_rsp;

/**
 * struct mrc_rsp_config - a responder's settings, fixed for its life
 * @channel: those of the channel that brings its requests
 * @max_wimm: places for immediates that wait for earlier packets
 */
struct mrc_rsp_config {
	struct mrc_rx_config channel;
	u16 max_wimm;
};

enum mrc_task_kind {
	/*
	 * RC only: set a receive aside for the first packet of a SEND, or the last of a
	 * WriteIMM, and report with mrc_rsp_done(). If there is none, the responder
	 * keeps that packet, and asks again when the requester retries.
	 */
	MRC_TASK_RESERVE,
	/*
	 * Do what @buffer's opcode says, and report with mrc_rsp_done(). The last packet
	 * of a SEND completes its receive. A READ or an atomic gets its response posted.
	 */
	MRC_TASK_PLACE,
	/* Complete a receive with a WriteIMM's immediate, and report with mrc_rsp_done(). */
	MRC_TASK_DELIVER,
	/* @buffer is not needed after all. */
	MRC_TASK_DISCARD,
};

struct mrc_task {
	enum mrc_task_kind kind;
	enum mrc_operation op;
	void *buffer;
	u32 imm;
	u32 length;
	bool solicited;
};

enum mrc_task_result {
	MRC_TASK_DONE,
	/* PLACE: wrong R_Key, permission or bounds. */
	MRC_TASK_ACCESS_DENIED,
	/* RESERVE or PLACE: the QP does not offer that, or the message is too long. */
	MRC_TASK_UNSUPPORTED,
	/* RESERVE or DELIVER: no receive is posted. */
	MRC_TASK_NO_RECEIVE,
	/* A fault of the QP's own, such as a corrupt ring or a full CQ. */
	MRC_TASK_QP_FAULT,
	/* Anything else that the QP cannot survive. */
	MRC_TASK_UNEXPECTED,
};

size_t mrc_rsp_size(const struct mrc_rsp_config *config);
struct mrc_rsp *mrc_rsp_init(void *storage, const struct mrc_rsp_config *config);

/* Whether @pkt, which is whole data, would have to wait for earlier packets if it came now. */
bool mrc_rsp_must_hold(const struct mrc_rsp *rsp, const struct mrc_packet *pkt);

/**
 * mrc_rsp_receive() - take data, a probe or a packet that has no business here
 * @rsp: the responder; once it has failed it only repeats its NAK
 * @arrival: when the packet reached the device
 * @pkt: need not outlive the call
 * @buffer: the caller's handle for the packet, not NULL
 * @may_hold: the caller can afford to keep @buffer until earlier packets arrive
 *
 * Return: true if @buffer was taken. It then comes back in exactly one PLACE or
 * DISCARD task.
 */
bool mrc_rsp_receive(struct mrc_rsp *rsp, u64 arrival, const struct mrc_packet *pkt, void *buffer,
		     bool may_hold);

bool mrc_rsp_task(struct mrc_rsp *rsp, struct mrc_task *task);
void mrc_rsp_done(struct mrc_rsp *rsp, enum mrc_task_result result);

/* Where the buffer is kept whose turn has come, and which has to wait even so; or NULL. */
void **mrc_rsp_waiting_buffer(struct mrc_rsp *rsp);

/*
 * A READ or an atomic waits until there is room for its response, and there is none at
 * first. The room is free again when the peer has acknowledged the response. A later
 * request's failure waits for that too, because a QP that has failed sends no more.
 * After the first two calls, work off the tasks.
 */
void mrc_rsp_set_response_room(struct mrc_rsp *rsp, u16 responses);
void mrc_rsp_response_done(struct mrc_rsp *rsp);
bool mrc_rsp_lacks_response_room(const struct mrc_rsp *rsp);

/* The next SACK, NACK, ACK or NAK. @pkt is complete, path included. */
bool mrc_rsp_reply(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt);

/* While it is @yielding, mrc_rsp_task() finishes with what has been placed, and places no more. */
void mrc_rsp_set_yielding(struct mrc_rsp *rsp, bool yielding);

/* True if a reply could be lost unless all are collected before the next packet. */
bool mrc_rsp_must_reply(const struct mrc_rsp *rsp);

/* How long a requester is to wait for a receive, in the code of min_rnr_timer. */
void mrc_rsp_set_rnr_timer(struct mrc_rsp *rsp, u8 code);

/*
 * A program may leave as soon as it has its last message, and then nobody would answer
 * a peer that lost the ACK. So before it stops, an RC QP sends this many more.
 */
#define MRC_PARTING_ACKS 3
bool mrc_rsp_parting_ack(struct mrc_rsp *rsp, u64 now, struct mrc_packet *pkt);

/* Stops for good. Held buffers are discarded, and so are all replies but a NAK. */
void mrc_rsp_abort(struct mrc_rsp *rsp);

/* MRC_STATUS_OK, or what stopped the responder, named as the peer will see it. */
enum mrc_status mrc_rsp_status(const struct mrc_rsp *rsp);

/* The planes that replies can leave by; all, until this is called. */
void mrc_rsp_set_planes(struct mrc_rsp *rsp, u32 planes);

/* Replies take only allowed EVs of @set, which has to stay as it is until the next call. */
void mrc_rsp_set_evs(struct mrc_rsp *rsp, const struct mrc_ev_set *set);

/*
 * How short of resources the caller is, up to MRC_MAX_PRESSURE. The responder passes
 * it on as the window penalty and, with dynamic MPR, narrows its window.
 */
void mrc_rsp_set_pressure(struct mrc_rsp *rsp, u8 pressure);

/* The first PSN that has not been acknowledged cumulatively. */
u32 mrc_rsp_expected_psn(const struct mrc_rsp *rsp);

#endif /* MRC_PROTO_OP_RESPONDER_H */
