/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Sends a QP's requests, and completes them. With @conn.responses it sends READ and
 * atomic responses instead: they are messages like any other, on a channel of their own.
 *
 * After any call that changes it, the caller takes completions with
 * mrc_req_complete() and packets with mrc_req_burst() until there are none, and
 * sets its timer by mrc_req_deadline(). It may put that off to the end of a
 * batch.
 *
 * Requesters may share a QPCC. Calls that are marked "shared" below use it, and
 * have to be serialized over all of those requesters.
 */
#ifndef MRC_PROTO_OP_REQUESTER_H
#define MRC_PROTO_OP_REQUESTER_H

#include "../channel/channel.h"

#define MRC_RNR_FOREVER 7

struct mrc_req;

/**
 * struct mrc_req_config - a requester's settings, fixed for its life
 * @channel: those of the channel that carries its requests
 * @max_messages: the most that may be posted and not completed; a power of two
 * @ev_count: EVs in use over all planes, or 0 for the default
 * @max_wimm: WriteIMMs in flight; later ones wait their turn. At least 1.
 * @max_rd_atomic: likewise READs and atomics, until their responses are in. 0 counts as 1.
 * @rnr_retry: retries for want of a receive, or MRC_RNR_FOREVER
 * @rnr_timer: the wait before each, if the peer names none; in the code of min_rnr_timer
 */
struct mrc_req_config {
	struct mrc_tx_config channel;
	u32 max_messages;
	u16 ev_count;
	u16 max_wimm;
	u8 max_rd_atomic;
	u8 rnr_retry;
	u8 rnr_timer;
};

/*
 * Messages are numbered from 0 in the order of posting, wrapping at 2^32. One that
 * is @fenced does not start until all before it have been acknowledged and answered.
 * A SEND that @invalidates a key of the peer's has that key in @imm.
 *
 * A READ response has the address, key and length of its request, and an atomic response
 * has only @original. The caller supplies an atomic's operands as its payload.
 */
struct mrc_message {
	union {
		u64 remote_addr;
		u64 original;
	};
	u32 rkey;
	u32 length;
	u32 imm;
	u8 op; /* enum mrc_operation */
	bool has_imm;
	bool invalidates;
	bool solicited;
	bool signaled;
	bool fenced;
};

size_t mrc_req_size(const struct mrc_req_config *config);

/* Nothing can be sent until mrc_req_set_planes() has named a plane. */
struct mrc_req *mrc_req_init(void *storage, const struct mrc_req_config *config);

/* Shared. Stops for good, and gives up its part in the QPCC, which may then be freed. */
void mrc_req_leave(struct mrc_req *req);

/* Post all that is waiting before sending: the last packet asks for an ACK. */
void mrc_req_post(struct mrc_req *req, const struct mrc_message *message);

/*
 * Shared. Fills @burst with the requests and probes that may leave now, and returns how
 * many. If that is @budget, there may be more. Each is complete, path included,
 * and counts as sent: if it cannot leave, it is lost. Its cookie is the number
 * of its message. Its offset, address and key are set even where the wire lacks them.
 */
unsigned int mrc_req_burst(struct mrc_req *req, u64 now, struct mrc_segment *burst,
			   unsigned int budget);

/*
 * Shared. The host's own queue had no room for a packet of the bursts at @now; @psn is
 * MRC_NO_PSN for a probe. That is no loss: data will leave again as it was, and the peer's
 * silence meanwhile uses up no retries. Ask for another burst afterwards.
 */
void mrc_req_unsent(struct mrc_req *req, u64 now, u32 psn);

/*
 * Shared. True if a message posted now would have to wait for a reply or the deadline
 * in any case, so that the caller need not be told of new ones before then.
 */
bool mrc_req_blocked(const struct mrc_req *req);

/* Shared. Takes an ACK, NAK, SACK or NACK that arrived at @now. */
void mrc_req_receive(struct mrc_req *req, u64 now, const struct mrc_packet *pkt);

/*
 * For each packet that arrives on the channel of responses. Data restarts the retries even
 * if it has to wait behind a hole, just as the SACK of a request does. Probes do not.
 */
void mrc_req_keep_alive(struct mrc_req *req, u64 now, const struct mrc_packet *pkt);

/*
 * Shared. Takes the headers of a response's packet, in its turn on the channel of responses. If
 * it fits the request whose turn it is, gives that one's number. The caller then places
 * it, and calls mrc_req_answered() if it was the last. If not, the requester stops.
 */
bool mrc_req_take_response(struct mrc_req *req, u64 now, u8 opcode, u32 message_length,
			   u32 *message);
void mrc_req_answered(struct mrc_req *req);

/*
 * For a packet of a READ response whose memory is gone. The peer may have had the
 * packet, and its program may since have let ours deregister the memory. So an error
 * is sent in its place, which counts only if it is no duplicate.
 */
static inline void mrc_req_void_response(struct mrc_packet *pkt)
{
	pkt->opcode = MRC_OP_ERROR_RESPONSE;
	pkt->data.payload_length = 0;
	mrc_wire_set_length(pkt);
}

/* Shared. When to call mrc_req_expire(): MRC_NEVER while idle and healthy. */
u64 mrc_req_deadline(const struct mrc_req *req);

/* Shared. Harmless before the deadline. Hand in the replies that are waiting first. */
void mrc_req_expire(struct mrc_req *req, u64 now);

/* Retires the oldest message, if its outcome is known. */
bool mrc_req_complete(struct mrc_req *req, enum mrc_status *status);

/*
 * Stops for good. The oldest message that has not succeeded yet ends with
 * @status, whichever was at fault, since programs read only the first error. The
 * rest are flushed.
 */
void mrc_req_abort(struct mrc_req *req, enum mrc_status status);

/*
 * The payload of @message can no longer be read. Nothing more of it or of later
 * ones is sent, and it fails with MRC_STATUS_LOCAL_ERROR once it is the oldest.
 * The caller drops the rest of its burst, which holds no data of earlier messages.
 */
void mrc_req_source_lost(struct mrc_req *req, u32 message);

/* A packet is waiting for ARP or ND, so until the next progress silence proves little. */
void mrc_req_await_neighbour(struct mrc_req *req);

/* MRC_STATUS_OK, or what stopped the requester. */
enum mrc_status mrc_req_status(const struct mrc_req *req);

/* Shared. The planes that can carry packets from here to the peer. */
void mrc_req_set_planes(struct mrc_req *req, u64 now, u32 planes);

/* Shared. The planes that the peer reports as up. An answered probe overrules it. */
void mrc_req_set_peer_planes(struct mrc_req *req, u64 now, u32 planes);

/*
 * Uses these EVs in place of automatic ones; @ev_count must have room for them.
 * @set has to stay as it is until the next call has returned.
 */
void mrc_req_set_evs(struct mrc_req *req, const struct mrc_ev_set *set);

/* Shared. Copies @profile. Once packets have been sent, the algorithm must stay the same. */
void mrc_req_set_cc(struct mrc_req *req, const struct mrc_cc_profile *profile);

/* The PSN that the next new packet will take. */
u32 mrc_req_next_psn(const struct mrc_req *req);

/* Times are 0 until they have been measured; sizes are nominal bytes. */
struct mrc_req_info {
	u64 smoothed_rtt;
	u64 base_rtt;
	u32 cwnd;
	u32 inflight;
	u32 active_evs;
	u32 bad_evs;
	u32 planes; /* those that carry data now */
	u8 mpr;
};

/* Shared. */
void mrc_req_query(const struct mrc_req *req, struct mrc_req_info *info);
/* Adds each plane's bad EVs to @bad, which goes by the plane's number less one. */
void mrc_req_count_bad_evs(const struct mrc_req *req, u16 *bad);

struct mrc_req_ev {
	u32 entropy;
	u16 id;
	u16 index; /* in its plane */
	u8 plane;
	u8 state; /* enum mrc_ev_state */
	bool active; /* it takes turns, unlike a spare that waits */
};

/* The EV with the lowest id that is @id or more; false if there is none. */
bool mrc_req_ev_from(const struct mrc_req *req, u32 id, struct mrc_req_ev *info);

#endif /* MRC_PROTO_OP_REQUESTER_H */
