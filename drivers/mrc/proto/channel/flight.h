/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The sending end's record of each packet, from its first sending to the cumulative ack. */
#ifndef MRC_PROTO_CHANNEL_FLIGHT_H
#define MRC_PROTO_CHANNEL_FLIGHT_H

#include "sequence.h"

#define MRC_NO_SLOT 0xffff

/**
 * struct mrc_slot - a packet; it can be read until the ring comes round
 * @sent: when it last left
 * @cookie: that of its run
 * @older: the neighbours in the list of packets in flight
 * @newer: see @older
 * @ev: the id of the EV that it last took
 * @size: nominal
 * @sends: how often it has left, up to 255
 * @cause: the event that will name its resend
 * @waited: bits in the time that it took to infer its loss; 0 if none was, or it proved false
 * @ack_request: it last asked for a SACK
 * @echoed: a SACK has answered its last sending
 * @shown_missing: a bitmap has shown a hole in its place
 * @overtaken: when it was taken for lost, a later packet had crossed its plane
 * @may_stall: see struct mrc_run
 * @counted: it is among its plane's packets in flight
 */
struct mrc_slot {
	u64 sent;
	u32 cookie;
	u16 older;
	u16 newer;
	u16 ev;
	u16 size;
	u8 sends;
	u8 cause;
	u8 waited;
	u8 ack_request : 1;
	u8 echoed : 1;
	u8 shown_missing : 1;
	u8 overtaken : 1;
	u8 may_stall : 1;
	u8 counted : 1;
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

/* Whether @seq has been sent, and its slot has not been used again. */
static inline bool mrc_flight_remembers(const struct mrc_flight *flight, u32 seq)
{
	return flight->next - seq - 1 <= flight->lost.mask;
}

static inline bool mrc_flight_is_flying(const struct mrc_flight *flight, u32 seq)
{
	return mrc_flight_has(flight, seq) && !mrc_bitmap_test(&flight->delivered, seq) &&
	       !mrc_bitmap_test(&flight->lost, seq);
}

/* Whether the oldest packet has arrived, and yet the cumulative ack stops short of it. */
static inline bool mrc_flight_is_stalled(const struct mrc_flight *flight)
{
	return mrc_bitmap_test(&flight->delivered, flight->first);
}

/* The bytes of storage that mrc_flight_init() needs; a multiple of 8. */
size_t mrc_flight_size(u8 mpr);
void mrc_flight_init(struct mrc_flight *flight, void *storage, u8 mpr, u32 first);

/* The lowest lost packet, or the next new one. */
static inline u32 mrc_flight_to_send(const struct mrc_flight *flight)
{
	return flight->lost_count ? flight->lost_from : flight->next;
}

/* A packet in flight is to be resent, for @cause. */
void mrc_flight_lose(struct mrc_flight *flight, u32 seq, enum mrc_event_id cause);

/* A lost packet is not to be resent any more. */
void mrc_flight_clear_lost(struct mrc_flight *flight, u32 seq);

static inline bool mrc_flight_is_lost(const struct mrc_flight *flight, u32 seq)
{
	return flight->lost_count && mrc_bitmap_test(&flight->lost, seq);
}

/* Puts @seq in flight: the next new packet, whose slot is filled in, or a lost one. */
static inline void mrc_flight_send(struct mrc_flight *flight, u32 seq)
{
	struct mrc_slot *slot = mrc_flight_slot(flight, seq);
	u16 index = seq & flight->lost.mask;

	if (seq == flight->next)
		flight->next++;
	else
		mrc_flight_clear_lost(flight, seq);

	slot->older = flight->newest;
	slot->newer = MRC_NO_SLOT;
	if (flight->newest == MRC_NO_SLOT)
		flight->oldest = index;
	else
		flight->slots[flight->newest].newer = index;
	flight->newest = index;
	flight->bytes += slot->size;
}

static inline void mrc_flight_unlink(struct mrc_flight *flight, const struct mrc_slot *slot)
{
	if (slot->older == MRC_NO_SLOT)
		flight->oldest = slot->newer;
	else
		flight->slots[slot->older].newer = slot->newer;
	if (slot->newer == MRC_NO_SLOT)
		flight->newest = slot->older;
	else
		flight->slots[slot->newer].older = slot->older;
	flight->bytes -= slot->size;
}

/* A packet in flight, or a lost one, has arrived. The caller marks it or moves @first past it. */
static inline void mrc_flight_arrive(struct mrc_flight *flight, u32 seq)
{
	const struct mrc_slot *slot = mrc_flight_slot(flight, seq);

	flight->delivered_bytes += slot->size;
	if (mrc_flight_is_lost(flight, seq))
		mrc_flight_clear_lost(flight, seq);
	else
		mrc_flight_unlink(flight, slot);
}

static inline void mrc_flight_mark(struct mrc_flight *flight, u32 seq)
{
	mrc_bitmap_set(&flight->delivered, seq);
	flight->delivered_count++;
}

/* False if @seq was not marked as delivered. */
static inline bool mrc_flight_unmark(struct mrc_flight *flight, u32 seq)
{
	if (!flight->delivered_count || !mrc_bitmap_test(&flight->delivered, seq))
		return false;
	mrc_bitmap_clear(&flight->delivered, seq);
	flight->delivered_count--;
	return true;
}

#endif /* MRC_PROTO_CHANNEL_FLIGHT_H */
