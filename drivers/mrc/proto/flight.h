/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The requester's record of each packet, from its first sending to the cumulative ack. */
#ifndef MRC_PROTO_FLIGHT_H
#define MRC_PROTO_FLIGHT_H

#include "sequence.h"

#define MRC_NO_SLOT 0xffff

/**
 * struct mrc_slot - a packet; it can be read until the ring comes round
 * @sent: when it last left
 * @message: the number of its message
 * @older: the neighbours in the list of packets in flight
 * @newer: see @older
 * @ev: the id of the EV that it last took
 * @size: nominal
 * @sends: how often it has left, up to 255
 * @cause: the event that will name its resend
 * @ack_request: it last asked for a SACK
 * @echoed: a SACK has answered its last sending
 * @shown_missing: a bitmap has shown a hole in its place
 */
struct mrc_slot {
	u64 sent;
	u32 message;
	u16 older;
	u16 newer;
	u16 ev;
	u16 size;
	u8 sends;
	u8 cause;
	u8 ack_request : 1;
	u8 echoed : 1;
	u8 shown_missing : 1;
};

/**
 * struct mrc_flight - the packets in [@first, @next): each in flight, lost or delivered
 * @slots: ring
 * @delivered: packets that are known to have arrived
 * @lost: packets that wait to be resent
 * @first: the packet after the cumulative ack
 * @next: the next new packet
 * @lost_from: the lowest lost packet, if there is one
 * @bytes: of the packets in flight
 * @delivered_bytes: of all packets ever known to have arrived
 * @delivered_count: bits set in @delivered
 * @lost_count: bits set in @lost
 * @oldest: the packets in flight form a list, in the order of sending
 * @newest: see @oldest
 */
struct mrc_flight {
	struct mrc_slot *slots;
	struct mrc_bitmap delivered;
	struct mrc_bitmap lost;
	u32 first;
	u32 next;
	u32 lost_from;
	u32 bytes;
	u32 delivered_bytes;
	u16 delivered_count;
	u16 lost_count;
	u16 oldest;
	u16 newest;
};

static inline struct mrc_slot *mrc_flight_slot(const struct mrc_flight *flight, u32 seq)
{
	return &flight->slots[seq & flight->lost.mask];
}

/* The packet whose slot has @index. */
static inline u32 mrc_flight_seq(const struct mrc_flight *flight, u16 index)
{
	return flight->first + ((index - flight->first) & flight->lost.mask);
}

static inline bool mrc_flight_has(const struct mrc_flight *flight, u32 seq)
{
	return seq - flight->first < flight->next - flight->first;
}

static inline bool mrc_flight_is_flying(const struct mrc_flight *flight, u32 seq)
{
	return mrc_flight_has(flight, seq) && !mrc_bitmap_test(&flight->delivered, seq) &&
	       !mrc_bitmap_test(&flight->lost, seq);
}

void mrc_flight_init(struct mrc_flight *flight, u32 first);

/* Puts @seq in flight: the next new packet, whose slot is filled in, or a lost one. */
void mrc_flight_send(struct mrc_flight *flight, u32 seq);
void mrc_flight_lose(struct mrc_flight *flight, u32 seq);
void mrc_flight_deliver(struct mrc_flight *flight, u32 seq);

/* Moves the cumulative ack past the first packet, which has been delivered. */
void mrc_flight_advance(struct mrc_flight *flight);

/* The lowest lost packet, or the next new one. */
u32 mrc_flight_to_send(const struct mrc_flight *flight);

#endif /* MRC_PROTO_FLIGHT_H */
