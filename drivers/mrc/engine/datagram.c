// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hash.h>
#include <linux/timer.h>

#include "../proto/channel/datagram.h"
#include "datagram.h"

/* Datagrams have no congestion control, so their resends must not add much to a queue. */
#define RESENDS_PER_TICK 64
#define DESTINATION_HASH_BITS 8

/**
 * struct mrc_datagrams - what a device has sent
 * @nic: the device
 * @lock: held while sending, so that an ACK cannot free what is being read
 * @oldest: no datagram with a lower id is kept
 * @next_id: that of the next datagram
 * @plane: that the latest one first took
 * @rtt: to all destinations together
 * @timer: runs while any datagram is kept
 * @outgoing: ring, by id
 * @latest: the id of the last datagram to each destination, by its hash
 */
struct mrc_datagrams {
	struct mrc_nic *nic;

	spinlock_t lock; /* the rest */
	u64 oldest;
	u64 next_id;
	u8 plane;
	struct mrc_rtt rtt;
	struct timer_list timer;
	struct mrc_outgoing *outgoing[MRC_DATAGRAM_WINDOW];
	u64 latest[1 << DESTINATION_HASH_BITS];
};

static struct mrc_outgoing **slot_of(struct mrc_datagrams *datagrams, u64 id)
{
	return &datagrams->outgoing[id % MRC_DATAGRAM_WINDOW];
}

static void forget_datagram(struct mrc_outgoing **slot)
{
	kfree(*slot);
	*slot = NULL;
}

static void give_up(struct mrc_datagrams *datagrams, struct mrc_outgoing **slot)
{
	mrc_count_drop(&datagrams->nic->counters, MRC_CNT_DATAGRAM_GIVEN_UP, &(*slot)->pkt);
	forget_datagram(slot);
}

static void transmit_datagram(struct mrc_datagrams *datagrams, struct mrc_outgoing *outgoing,
			      u64 now)
{
	mrc_steer_datagram(datagrams->nic, &outgoing->ends, outgoing->dscp, &outgoing->pkt,
			   outgoing->payload);
	outgoing->deadline = now + mrc_datagram_timeout(&datagrams->rtt, ++outgoing->sends);
}

static void wake_by(struct mrc_datagrams *datagrams, u64 deadline, u64 now)
{
	timer_reduce(&datagrams->timer, jiffies + nsecs_to_jiffies(max(deadline, now) - now) + 1);
}

/* How many ids back the last datagram to the same address is, or 0 if that has arrived. */
static u32 link_to_predecessor(struct mrc_datagrams *datagrams, const struct mrc_outgoing *outgoing)
{
	const struct in6_addr *daddr = &outgoing->ends.daddr;
	u64 *latest = &datagrams->latest[hash_32(ipv6_addr_hash(daddr), DESTINATION_HASH_BITS)];
	const struct mrc_outgoing *before = *slot_of(datagrams, *latest);
	u64 id = outgoing->pkt.datagram.id, before_id = *latest;

	*latest = id;
	if (!before || before->pkt.datagram.id != before_id ||
	    memcmp(&before->ends, &outgoing->ends, sizeof(before->ends)))
		return 0;
	return id - before_id;
}

void mrc_datagrams_send(struct mrc_datagrams *datagrams, struct mrc_outgoing *outgoing)
{
	struct mrc_nic *nic = datagrams->nic;
	struct mrc_outgoing **slot;

	/* Nothing is lost or repeated on the way to the device itself. */
	if (mrc_port_has_address(&nic->port, &outgoing->ends.daddr)) {
		mrc_steer_datagram(nic, &outgoing->ends, 0, &outgoing->pkt, outgoing->payload);
		kfree(outgoing);
		return;
	}

	spin_lock(&datagrams->lock);
	slot = slot_of(datagrams, datagrams->next_id);
	if (*slot)
		give_up(datagrams, slot);
	*slot = outgoing;
	outgoing->pkt.datagram.id = datagrams->next_id++;
	outgoing->pkt.psn = link_to_predecessor(datagrams, outgoing);
	if (datagrams->next_id - datagrams->oldest > MRC_DATAGRAM_WINDOW)
		datagrams->oldest++;

	outgoing->first_sent = ktime_get_ns();
	outgoing->pkt.path.plane = datagrams->plane;
	transmit_datagram(datagrams, outgoing, outgoing->first_sent);
	datagrams->plane = outgoing->pkt.path.plane;
	wake_by(datagrams, outgoing->deadline, outgoing->first_sent);
	spin_unlock(&datagrams->lock);
}

static void resend_datagrams(struct timer_list *timer)
{
	struct mrc_datagrams *datagrams = timer_container_of(datagrams, timer, timer);
	u64 now = ktime_get_ns(), deadline = MRC_NEVER, id;
	unsigned int budget = RESENDS_PER_TICK;

	guard(rcu)();
	spin_lock(&datagrams->lock);
	while (datagrams->oldest != datagrams->next_id && !*slot_of(datagrams, datagrams->oldest))
		datagrams->oldest++;

	for (id = datagrams->oldest; id != datagrams->next_id; id++) {
		struct mrc_outgoing **slot = slot_of(datagrams, id), *outgoing = *slot;

		if (!outgoing)
			continue;
		if (now > outgoing->first_sent + MRC_DATAGRAM_LIFETIME) {
			give_up(datagrams, slot);
			continue;
		}
		if (now >= outgoing->deadline && budget) {
			budget--;
			mrc_count(&datagrams->nic->counters, MRC_CNT_DATAGRAM_RESENT);
			outgoing->pkt.retransmit = true;
			transmit_datagram(datagrams, outgoing, now);
		}
		deadline = min(deadline, outgoing->deadline);
	}
	if (deadline != MRC_NEVER)
		wake_by(datagrams, deadline, now);
	spin_unlock(&datagrams->lock);
}

void mrc_datagrams_take_ack(struct mrc_datagrams *datagrams, const struct mrc_frame *frame,
			    const struct mrc_packet *ack, u64 now)
{
	struct mrc_outgoing **slot = slot_of(datagrams, ack->datagram.id), *outgoing;

	spin_lock(&datagrams->lock);
	outgoing = *slot;
	if (outgoing && outgoing->pkt.datagram.id == ack->datagram.id &&
	    ipv6_addr_equal(&outgoing->ends.daddr, &frame->saddr)) {
		/* The ACK of a resend could answer any of them. */
		if (!ack->retransmit && now > outgoing->first_sent)
			mrc_rtt_sample(&datagrams->rtt, now - outgoing->first_sent);
		forget_datagram(slot);
	} else {
		mrc_count_drop(&datagrams->nic->counters, MRC_CNT_DROP_STALE_REPLY, ack);
	}
	spin_unlock(&datagrams->lock);
}

struct mrc_datagrams *mrc_datagrams_create(struct mrc_nic *nic)
{
	struct mrc_datagrams *datagrams = kvzalloc(sizeof(*datagrams), GFP_KERNEL);

	if (!datagrams)
		return NULL;
	datagrams->nic = nic;
	spin_lock_init(&datagrams->lock);
	datagrams->next_id = get_random_u64();
	datagrams->oldest = datagrams->next_id;
	timer_setup(&datagrams->timer, resend_datagrams, 0);
	return datagrams;
}

void mrc_datagrams_destroy(struct mrc_datagrams *datagrams)
{
	unsigned int i;

	timer_shutdown_sync(&datagrams->timer);
	for (i = 0; i < MRC_DATAGRAM_WINDOW; i++)
		kfree(datagrams->outgoing[i]);
	kvfree(datagrams);
}
