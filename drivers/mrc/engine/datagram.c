// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <linux/timer.h>

#include "../proto/channel/datagram.h"
#include "datagram.h"

/* Datagrams have no congestion control, so their resends must not add much to a queue. */
#define RESENDS_PER_TICK 64
#define MAX_SOURCES 4096
#define SOURCE_HASH_BITS 10

/* An address that datagrams have come from lately. */
struct source {
	struct hlist_node link;
	struct list_head age;
	struct in6_addr addr;
	u64 last_heard;
	struct mrc_datagram_history history;
};

/**
 * struct mrc_datagrams - what a device has sent and received
 * @nic: the device
 * @tx_lock: held while sending, so that an ACK cannot free what is being read
 * @oldest: no datagram with a lower id is kept
 * @next_id: that of the next datagram
 * @plane: that the latest one first took
 * @rtt: to all destinations together
 * @timer: runs while any datagram is kept
 * @outgoing: ring, by id
 * @rx_lock: for the rest
 * @source_count: against MAX_SOURCES
 * @hash_key: keeps strangers from choosing their bucket
 * @by_age: the sources, starting with the one that has been silent longest
 * @sources: the same by address
 */
struct mrc_datagrams {
	struct mrc_nic *nic;

	spinlock_t tx_lock; /* the next six */
	u64 oldest;
	u64 next_id;
	u8 plane;
	struct mrc_rtt rtt;
	struct timer_list timer;
	struct mrc_outgoing *outgoing[MRC_DATAGRAM_WINDOW];

	spinlock_t rx_lock; /* the rest */
	u32 source_count;
	u32 hash_key;
	struct list_head by_age;
	DECLARE_HASHTABLE(sources, SOURCE_HASH_BITS);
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

	spin_lock(&datagrams->tx_lock);
	slot = slot_of(datagrams, datagrams->next_id);
	if (*slot)
		give_up(datagrams, slot);
	*slot = outgoing;
	outgoing->pkt.datagram.id = datagrams->next_id++;
	if (datagrams->next_id - datagrams->oldest > MRC_DATAGRAM_WINDOW)
		datagrams->oldest++;

	outgoing->first_sent = ktime_get_ns();
	outgoing->pkt.path.plane = datagrams->plane;
	transmit_datagram(datagrams, outgoing, outgoing->first_sent);
	datagrams->plane = outgoing->pkt.path.plane;
	wake_by(datagrams, outgoing->deadline, outgoing->first_sent);
	spin_unlock(&datagrams->tx_lock);
}

static void resend_datagrams(struct timer_list *timer)
{
	struct mrc_datagrams *datagrams = from_timer(datagrams, timer, timer);
	u64 now = ktime_get_ns(), deadline = MRC_NEVER, id;
	unsigned int budget = RESENDS_PER_TICK;

	guard(rcu)();
	spin_lock(&datagrams->tx_lock);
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
	spin_unlock(&datagrams->tx_lock);
}

static void take_datagram_ack(struct mrc_datagrams *datagrams, const struct mrc_frame *frame,
			      const struct mrc_packet *ack, u64 now)
{
	struct mrc_outgoing **slot = slot_of(datagrams, ack->datagram.id), *outgoing;

	spin_lock(&datagrams->tx_lock);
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
	spin_unlock(&datagrams->tx_lock);
}

static bool is_stale(const struct source *source, u64 now)
{
	return now > source->last_heard + MRC_DATAGRAM_MEMORY;
}

/* A stale source is used again. With too many that are not, one may be delivered a duplicate. */
static struct source *new_source(struct mrc_datagrams *datagrams, u64 now)
{
	struct source *source = list_first_entry_or_null(&datagrams->by_age, struct source, age);

	if (source && (datagrams->source_count == MAX_SOURCES || is_stale(source, now))) {
		hash_del(&source->link);
		source->history = (struct mrc_datagram_history){};
		return source;
	}
	source = kzalloc(sizeof(*source), GFP_ATOMIC | __GFP_NOWARN);
	if (source) {
		list_add_tail(&source->age, &datagrams->by_age);
		datagrams->source_count++;
	}
	return source;
}

static struct source *source_of(struct mrc_datagrams *datagrams, const struct in6_addr *addr,
				u64 now)
{
	u32 key = __ipv6_addr_jhash(addr, datagrams->hash_key);
	struct source *source;

	hash_for_each_possible(datagrams->sources, source, link, key) {
		if (!ipv6_addr_equal(&source->addr, addr))
			continue;
		if (is_stale(source, now))
			source->history = (struct mrc_datagram_history){};
		return source;
	}

	source = new_source(datagrams, now);
	if (source) {
		source->addr = *addr;
		hash_add(datagrams->sources, &source->link, key);
	}
	return source;
}

/* Returns 1 for a new datagram, 0 for a duplicate, or -ENOMEM. */
static int record_datagram(struct mrc_datagrams *datagrams, const struct in6_addr *from, u64 id,
			   u64 now)
{
	struct source *source;
	int is_new = -ENOMEM;

	spin_lock(&datagrams->rx_lock);
	source = source_of(datagrams, from, now);
	if (source)
		is_new = mrc_datagram_is_new(&source->history, id);
	if (is_new > 0) {
		source->last_heard = now;
		list_move_tail(&source->age, &datagrams->by_age);
	}
	spin_unlock(&datagrams->rx_lock);
	return is_new;
}

/* The ACK is shorter than the datagram, so strangers gain nothing by drawing it. */
static void send_datagram_ack(struct mrc_nic *nic, const struct mrc_frame *frame,
			      const struct mrc_packet *pkt)
{
	struct mrc_ends ends = { frame->daddr, frame->saddr, frame->ifindex };
	struct mrc_packet ack = {
		/* The search for a plane starts after this one, and so at that of the arrival. */
		.path = { .plane = pkt->path.plane - 1, .traffic_class = MRC_CLASS_CONTROL },
		.datagram.id = pkt->datagram.id,
	};

	mrc_packet_start(&ack, MRC_OP_DATAGRAM_ACK, MRC_DATAGRAM_QPN, 0);
	ack.retransmit = pkt->retransmit;
	mrc_steer_datagram(nic, &ends, 0, &ack, NULL);
}

bool mrc_datagrams_receive(struct mrc_datagrams *datagrams, const struct mrc_frame *frame,
			   const struct mrc_packet *pkt, u64 now)
{
	struct mrc_nic *nic = datagrams->nic;
	int is_new;

	if (frame->looped_from)
		return true;
	if (!mrc_address_is_host(&frame->saddr) ||
	    mrc_port_has_address(&nic->port, &frame->saddr)) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_SOURCE, pkt);
		return false;
	}
	if (pkt->opcode == MRC_OP_DATAGRAM_ACK) {
		take_datagram_ack(datagrams, frame, pkt, now);
		return false;
	}

	is_new = record_datagram(datagrams, &frame->saddr, pkt->datagram.id, now);
	if (is_new >= 0)
		send_datagram_ack(nic, frame, pkt);
	if (is_new <= 0)
		mrc_count_drop(&nic->counters,
			       is_new ? MRC_CNT_DROP_NO_MEMORY : MRC_CNT_DROP_DUPLICATE, pkt);
	return is_new > 0;
}

struct mrc_datagrams *mrc_datagrams_create(struct mrc_nic *nic)
{
	struct mrc_datagrams *datagrams = kvzalloc(sizeof(*datagrams), GFP_KERNEL);

	if (!datagrams)
		return NULL;
	datagrams->nic = nic;
	spin_lock_init(&datagrams->tx_lock);
	datagrams->next_id = get_random_u64();
	datagrams->oldest = datagrams->next_id;
	timer_setup(&datagrams->timer, resend_datagrams, 0);
	spin_lock_init(&datagrams->rx_lock);
	datagrams->hash_key = get_random_u32();
	INIT_LIST_HEAD(&datagrams->by_age);
	return datagrams;
}

void mrc_datagrams_destroy(struct mrc_datagrams *datagrams)
{
	struct source *source, *next;
	unsigned int i;

	timer_shutdown_sync(&datagrams->timer);
	for (i = 0; i < MRC_DATAGRAM_WINDOW; i++)
		kfree(datagrams->outgoing[i]);
	list_for_each_entry_safe(source, next, &datagrams->by_age, age)
		kfree(source);
	kvfree(datagrams);
}
