// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/hashtable.h>
#include <linux/sizes.h>
#include <linux/timer.h>

#include "../proto/channel/datagram.h"
#include "sources.h"

#define MAX_SOURCES 4096
#define SOURCE_HASH_BITS 10
/* Beyond this, early datagrams are delivered out of order. */
#define MAX_EARLY_BYTES SZ_8M
#define CHECK_INTERVAL nsecs_to_jiffies(MRC_DATAGRAM_PATIENCE / 4)

/* A copy of a datagram that has overtaken another. */
struct early_datagram {
	struct list_head link;
	struct mrc_arrival arrival;
	struct mrc_packet pkt;
	u64 deadline;
};

/**
 * struct source - an address that datagrams have come from lately
 * @link: in the table by address
 * @age: in the list by age
 * @held_up: in that list, while @early is not empty
 * @early: of struct early_datagram, by id
 * @addr: the address
 * @last_heard: when a new datagram last came
 * @history: which have come
 */
struct source {
	struct hlist_node link;
	struct list_head age;
	struct list_head held_up;
	struct list_head early;
	struct in6_addr addr;
	u64 last_heard;
	struct mrc_datagram_history history;
};

/**
 * struct mrc_sources - a device's sources
 * @nic: the device
 * @deliver: hands a datagram to its QP
 * @hash_key: keeps strangers from choosing their bucket
 * @lock: held while delivering, or another CPU could still deliver a later datagram first
 * @count: against MAX_SOURCES
 * @early_bytes: against MAX_EARLY_BYTES
 * @timer: runs while any source is held up
 * @held_up: the sources that have early datagrams
 * @by_age: all, starting with the one that has been silent longest
 * @by_address: the same
 */
struct mrc_sources {
	struct mrc_nic *nic;
	mrc_deliver_fn *deliver;
	u32 hash_key;
	spinlock_t lock; /* the rest */
	u32 count;
	u32 early_bytes;
	struct timer_list timer;
	struct list_head held_up;
	struct list_head by_age;
	DECLARE_HASHTABLE(by_address, SOURCE_HASH_BITS);
};

static bool predecessor_has_come(const struct source *source, const struct mrc_packet *pkt)
{
	return !mrc_datagram_is_missing(&source->history, pkt->datagram.id - pkt->psn);
}

static void free_early(struct mrc_sources *sources, struct early_datagram *early)
{
	sources->early_bytes -= early->arrival.skb->truesize;
	list_del(&early->link);
	consume_skb(early->arrival.skb);
	kfree(early);
}

/* Delivers the datagrams whose turn it is, or that have waited long enough by @now. */
static void release_early(struct mrc_sources *sources, struct source *source, u64 now)
{
	struct early_datagram *early, *next;

	list_for_each_entry_safe(early, next, &source->early, link) {
		if (now < early->deadline && !predecessor_has_come(source, &early->pkt))
			return;
		sources->deliver(sources->nic, &early->arrival, &early->pkt);
		free_early(sources, early);
	}
	list_del_init(&source->held_up);
}

static void release_overdue(struct timer_list *timer)
{
	struct mrc_sources *sources = timer_container_of(sources, timer, timer);
	struct source *source, *next;
	u64 now = ktime_get_ns();

	guard(rcu)();
	spin_lock(&sources->lock);
	list_for_each_entry_safe(source, next, &sources->held_up, held_up)
		release_early(sources, source, now);
	if (!list_empty(&sources->held_up))
		timer_reduce(timer, jiffies + CHECK_INTERVAL);
	spin_unlock(&sources->lock);
}

/* A copy refers to nothing else, such as a netdev or a local sender's pages. */
static struct early_datagram *copy_early(const struct mrc_arrival *arrival)
{
	struct early_datagram *early = kzalloc(sizeof(*early), GFP_ATOMIC | __GFP_NOWARN);
	unsigned int length = arrival->skb->len;
	struct sk_buff *skb = early ? alloc_skb(length, GFP_ATOMIC | __GFP_NOWARN) : NULL;

	if (!skb) {
		kfree(early);
		return NULL;
	}
	skb_copy_bits(arrival->skb, 0, skb_put(skb, length), length);
	early->arrival.frame = arrival->frame;
	early->arrival.skb = skb;
	return early;
}

/* Returns false if the datagram need not wait, or cannot. */
static bool keep_if_early(struct mrc_sources *sources, struct source *source,
			  const struct mrc_arrival *arrival, const struct mrc_packet *pkt, u64 now)
{
	struct list_head *place = &source->early;
	struct early_datagram *early;

	list_for_each_entry_reverse(early, &source->early, link) {
		if ((s64)(pkt->datagram.id - early->pkt.datagram.id) > 0) {
			place = &early->link;
			break;
		}
	}
	if ((place == &source->early && predecessor_has_come(source, pkt)) ||
	    sources->early_bytes >= MAX_EARLY_BYTES)
		return false;

	early = copy_early(arrival);
	if (!early)
		return false;
	early->pkt = *pkt;
	early->deadline = now + MRC_DATAGRAM_PATIENCE;
	sources->early_bytes += early->arrival.skb->truesize;
	list_add(&early->link, place);
	list_move(&source->held_up, &sources->held_up);
	timer_reduce(&sources->timer, jiffies + CHECK_INTERVAL);
	return true;
}

static bool is_stale(const struct source *source, u64 now)
{
	return now > source->last_heard + MRC_DATAGRAM_MEMORY;
}

/* A stale source is used again. With too many that are not, one may be delivered a duplicate. */
static struct source *new_source(struct mrc_sources *sources, u64 now)
{
	struct source *source = list_first_entry_or_null(&sources->by_age, struct source, age);

	if (source && (sources->count == MAX_SOURCES || is_stale(source, now))) {
		release_early(sources, source, MRC_NEVER);
		hash_del(&source->link);
		source->history = (struct mrc_datagram_history){};
		return source;
	}
	source = kzalloc(sizeof(*source), GFP_ATOMIC | __GFP_NOWARN);
	if (source) {
		INIT_LIST_HEAD(&source->early);
		INIT_LIST_HEAD(&source->held_up);
		list_add_tail(&source->age, &sources->by_age);
		sources->count++;
	}
	return source;
}

static struct source *source_of(struct mrc_sources *sources, const struct in6_addr *addr, u64 now)
{
	u32 key = __ipv6_addr_jhash(addr, sources->hash_key);
	struct source *source;

	hash_for_each_possible(sources->by_address, source, link, key) {
		if (!ipv6_addr_equal(&source->addr, addr))
			continue;
		if (is_stale(source, now))
			source->history = (struct mrc_datagram_history){};
		return source;
	}

	source = new_source(sources, now);
	if (source) {
		source->addr = *addr;
		hash_add(sources->by_address, &source->link, key);
	}
	return source;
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

void mrc_sources_receive(struct mrc_sources *sources, const struct mrc_arrival *arrival,
			 const struct mrc_packet *pkt, u64 now)
{
	struct mrc_nic *nic = sources->nic;
	struct source *source;

	spin_lock(&sources->lock);
	source = source_of(sources, &arrival->frame.saddr, now);
	if (!source) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_NO_MEMORY, pkt);
	} else if (!mrc_datagram_is_new(&source->history, pkt->datagram.id)) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_DUPLICATE, pkt);
	} else {
		source->last_heard = now;
		list_move_tail(&source->age, &sources->by_age);
		if (!keep_if_early(sources, source, arrival, pkt, now))
			sources->deliver(nic, arrival, pkt);
		release_early(sources, source, now);
	}
	spin_unlock(&sources->lock);

	if (source)
		send_datagram_ack(nic, &arrival->frame, pkt);
}

struct mrc_sources *mrc_sources_create(struct mrc_nic *nic, mrc_deliver_fn *deliver)
{
	struct mrc_sources *sources = kvzalloc(sizeof(*sources), GFP_KERNEL);

	if (!sources)
		return NULL;
	sources->nic = nic;
	sources->deliver = deliver;
	sources->hash_key = get_random_u32();
	spin_lock_init(&sources->lock);
	timer_setup(&sources->timer, release_overdue, 0);
	INIT_LIST_HEAD(&sources->held_up);
	INIT_LIST_HEAD(&sources->by_age);
	return sources;
}

void mrc_sources_destroy(struct mrc_sources *sources)
{
	struct source *source, *next;

	timer_shutdown_sync(&sources->timer);
	list_for_each_entry_safe(source, next, &sources->by_age, age) {
		while (!list_empty(&source->early))
			free_early(sources,
				   list_first_entry(&source->early, struct early_datagram, link));
		kfree(source);
	}
	kvfree(sources);
}
