// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Gathers the packets that a CPU receives in one softirq. The stack hands them over singly, but
 * a batch needs the clock, the vector registers, each QP and its lock only once, and one ACK.
 *
 * The first packet of a softirq goes on at once, so that a lone one never waits. It queues the
 * work that delivers the last, which runs as soon as the netdevs have been polled. That work
 * is wasted on a few packets, so while softirqs keep bringing only a few, most go singly.
 */

#include <linux/sizes.h>
#include <net/dst.h>

#include "qp.h"

#define BATCH_PACKETS 64
/* What has been summed is to be in the cache still when it is copied. */
#define BATCH_BYTES SZ_128K
#define FEW_PACKETS 4
#define SPARSE_SOFTIRQS 4
#define SINGLE_PACKETS 64

/*
 * Other CPUs take @lock only to drain it. This one can find it taken if it has preempted the
 * holder, or if a reply that is being sent is redirected straight back to a plane.
 */
struct intake {
	spinlock_t lock; /* all but the next two */
	struct mrc_bh_work work;
	unsigned int singles_left;
	unsigned int count;
	unsigned int bytes;
	unsigned int sparse; /* softirqs in a row */
	u64 seen; /* since @work was queued */
	struct mrc_received packets[BATCH_PACKETS];
};

static struct intake __percpu *intakes;

static void deliver_intake(struct intake *intake)
{
	if (intake->count)
		mrc_dispatch_connected(intake->packets, intake->count);
	intake->count = 0;
	intake->bytes = 0;
}

static void drain_intake(struct intake *intake)
{
	rcu_read_lock();
	spin_lock(&intake->lock);
	deliver_intake(intake);
	if (intake->seen > FEW_PACKETS)
		intake->sparse = 0;
	else if (intake->sparse < SPARSE_SOFTIRQS)
		intake->sparse++;
	else
		WRITE_ONCE(intake->singles_left, SINGLE_PACKETS);
	intake->seen = 0;
	spin_unlock(&intake->lock);
	rcu_read_unlock();
}

static void intake_work(struct mrc_bh_work *work)
{
	drain_intake(container_of(work, struct intake, work));
}

/* The packet may outlast the RCU read section that it came in, and so its netdev and its route. */
static __always_inline bool prepare_received(struct mrc_received *packet, struct mrc_nic *nic,
					     const struct mrc_arrival *arrival)
{
	struct sk_buff *skb;

	if (!mrc_packet_decode(nic, arrival, &packet->pkt)) {
		kfree_skb(arrival->skb);
		return false;
	}
	/* A packet tap may still be using it. */
	skb = skb_share_check(arrival->skb, GFP_ATOMIC);
	if (unlikely(!skb)) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_NO_MEMORY, &packet->pkt);
		return false;
	}
	skb_dst_drop(skb);
	skb->dev = NULL;
	packet->nic = nic;
	packet->skb = skb;
	packet->frame = arrival->frame;
	return true;
}

static void deliver_alone(struct mrc_nic *nic, const struct mrc_arrival *arrival)
{
	struct mrc_received packet __uninitialized;

	if (prepare_received(&packet, nic, arrival))
		mrc_dispatch_connected(&packet, 1);
}

static void gather_packet(struct intake *intake, struct mrc_nic *nic,
			  const struct mrc_arrival *arrival)
{
	intake->bytes += arrival->frame.length;
	intake->count += prepare_received(&intake->packets[intake->count], nic, arrival);

	if (!intake->seen++) {
		deliver_intake(intake);
		queue_work(system_bh_wq, &intake->work);
	} else if (intake->count == BATCH_PACKETS || intake->bytes >= BATCH_BYTES) {
		deliver_intake(intake);
	}
}

void mrc_intake_add(struct mrc_nic *nic, const struct mrc_arrival *arrival)
{
	struct intake *intake = this_cpu_ptr(intakes);
	unsigned int singles_left = READ_ONCE(intake->singles_left);

	if (singles_left) {
		WRITE_ONCE(intake->singles_left, singles_left - 1);
	} else if (spin_trylock(&intake->lock)) {
		gather_packet(intake, nic, arrival);
		spin_unlock(&intake->lock);
		return;
	}
	deliver_alone(nic, arrival);
}

void mrc_intake_flush(void)
{
	struct intake *intake = this_cpu_ptr(intakes);

	/* Other CPUs only ever empty it. */
	if (!data_race(intake->count))
		return;
	if (!spin_trylock(&intake->lock))
		return;
	deliver_intake(intake);
	spin_unlock(&intake->lock);
}

void mrc_intake_drain_all(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		local_bh_disable();
		drain_intake(per_cpu_ptr(intakes, cpu));
		local_bh_enable();
	}
}

int mrc_intake_init(void)
{
	int cpu;

	intakes = alloc_percpu(struct intake);
	if (!intakes)
		return -ENOMEM;
	for_each_possible_cpu(cpu) {
		struct intake *intake = per_cpu_ptr(intakes, cpu);

		spin_lock_init(&intake->lock);
		INIT_WORK(&intake->work, intake_work);
	}
	return 0;
}

void mrc_intake_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		cancel_work_sync(&per_cpu_ptr(intakes, cpu)->work);
	free_percpu(intakes);
}
