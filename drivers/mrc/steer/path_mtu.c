// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sends the probes that look for a small MTU on the way to a peer, and reports what they find. */

#include "../proto/path/endpoint.h"
#include "../proto/path/entropy.h"
#include "path_mtu.h"
#include "state.h"

/* The longest packet is a WriteIMM's, and we send no TSETH. */
static u16 full_packet_size(const struct mrc_mtu_watch *watch)
{
	u32 pmtus = atomic_read(&watch->pmtus);

	return mrc_probe_overhead(watch->flow) + MRC_MAX_WRITE_HEADERS - MRC_TSETH_LEN +
	       (pmtus ? rounddown_pow_of_two(pmtus) : 0) + MRC_ICRC_LEN;
}

/* Under RCU or the RTNL. Returns 0 if there is no such plane. */
static u16 own_port_mtu(const struct mrc_nic *nic, u8 number)
{
	const struct mrc_plane *plane = mrc_port_plane(&nic->port, number);

	return plane ? clamp_t(u32, READ_ONCE(plane->netdev->mtu), 1, U16_MAX) : 0;
}

static void read_mtu_limits(struct mrc_mtu_watch *watch, struct mrc_mtu_limits *limits)
{
	u8 number;

	limits->planes = mrc_nexthops_planes(watch->flow->hops) & READ_ONCE(*watch->peer_planes);
	limits->plain = mrc_probe_plain_size(watch->flow);
	limits->full = full_packet_size(watch);
	mrc_for_each_plane(number)
		limits->ports[number - 1] = own_port_mtu(watch->flow->nic, number);
}

static void send_mtu_probe(const struct mrc_flow *flow, const struct mrc_mtu_probe *probe)
{
	const struct mrc_ev_table *table = mrc_route_ev_table(flow->route);
	struct mrc_path path = {
		.entropy = mrc_entropy_from(probe->path, !ipv6_addr_v4mapped(&flow->ends->daddr)),
		.plane = probe->plane,
		.traffic_class = MRC_CLASS_NO_TRIM,
	};
	struct mrc_packet pkt;

	if (table) {
		const struct mrc_ev_choice *choice =
			mrc_ev_set_choose(&table->set, probe->plane, probe->path);

		if (!choice)
			return;
		path.entropy = choice->entropy;
	}
	mrc_endpoint_probe(&path, probe->id, &pkt);
	mrc_probe_send_padded(flow, &pkt, probe->size);
}

/* Call after every change of the state. Once the timer has been shut down, it stays so. */
static void schedule_watch(struct mrc_mtu_watch *watch)
{
	u64 deadline = mrc_mtu_deadline(&watch->state), now;

	lockdep_assert_held(&watch->lock);

	WRITE_ONCE(watch->dormant, watch->state.small && !watch->state.recheck_wanted);
	if (deadline == MRC_NEVER)
		return;
	now = ktime_get_ns();
	timer_reduce(&watch->timer, jiffies + nsecs_to_jiffies(max(deadline, now) - now) + 1);
}

static struct mrc_path_mtu describe_finding(const struct mrc_mtu_watch *watch, u8 plane)
{
	return (struct mrc_path_mtu){
		.peer = watch->flow->ends->daddr,
		.mtu = watch->state.found[plane - 1],
		.needed = full_packet_size(watch),
		.plane = plane,
		.own_port = watch->state.own_port & BIT(plane),
	};
}

static void mtu_watch_timer(struct timer_list *timer)
{
	struct mrc_mtu_watch *watch = timer_container_of(watch, timer, timer);
	struct mrc_mtu_probe probes[MRC_MTU_PROBES];
	struct mrc_nic *nic = watch->flow->nic;
	struct mrc_mtu_limits limits;
	unsigned int count, i;
	u32 changed;

	guard(rcu)();
	read_mtu_limits(watch, &limits);

	spin_lock(&watch->lock);
	count = mrc_mtu_advance(&watch->state, ktime_get_ns(), &limits, probes);
	mrc_count_add(&nic->counters, MRC_CNT_MTU_SEARCHES, watch->state.searches);
	watch->state.searches = 0;
	changed = watch->state.changed;
	watch->state.changed = 0;
	schedule_watch(watch);
	spin_unlock(&watch->lock);

	for (i = 0; i < count; i++)
		send_mtu_probe(watch->flow, &probes[i]);

	/* Only this timer changes the findings, so it can read them without the lock. */
	for (; changed; changed &= changed - 1) {
		struct mrc_path_mtu finding = describe_finding(watch, __ffs(changed));

		mrc_count(&nic->counters, MRC_CNT_PEER_MTU_CHANGES);
		mrc_listener->path_mtu_changed(nic, &finding);
	}
}

void mrc_mtu_watch_init(struct mrc_mtu_watch *watch, struct mrc_flow *flow, const u32 *peer_planes)
{
	flow->pmtus = &watch->pmtus;
	watch->flow = flow;
	watch->peer_planes = peer_planes;
	spin_lock_init(&watch->lock);
	mrc_mtu_init(&watch->state, get_random_u64());
	timer_setup(&watch->timer, mtu_watch_timer, 0);
}

void mrc_mtu_watch_cleanup(struct mrc_mtu_watch *watch)
{
	timer_shutdown_sync(&watch->timer);
}

void mrc_mtu_watch_wake(struct mrc_mtu_watch *watch)
{
	spin_lock_bh(&watch->lock);
	mrc_mtu_want_recheck(&watch->state);
	schedule_watch(watch);
	spin_unlock_bh(&watch->lock);
}

void mrc_mtu_watch_observe(const struct mrc_flow *flow, const struct mrc_event *event)
{
	struct mrc_mtu_watch *watch = container_of(flow->pmtus, struct mrc_mtu_watch, pmtus);
	u32 suspects;

	if (flow->hops->loopback)
		return;

	spin_lock(&watch->lock);
	suspects = watch->state.suspects;
	mrc_mtu_observe(&watch->state, ktime_get_ns(), event);
	if (watch->state.suspects != suspects)
		schedule_watch(watch);
	spin_unlock(&watch->lock);
}

bool mrc_mtu_watch_receive(struct mrc_mtu_watch *watch, const struct mrc_packet *pkt)
{
	bool awaited;

	spin_lock(&watch->lock);
	awaited = mrc_mtu_answered(&watch->state, pkt->psn);
	if (awaited)
		schedule_watch(watch);
	spin_unlock(&watch->lock);
	return awaited;
}

/* The local port is read afresh, because the watch of an idle peer has not seen it change. */
bool mrc_mtu_watch_read(struct mrc_mtu_watch *watch, u8 plane, struct mrc_path_mtu *finding)
{
	u16 port = own_port_mtu(watch->flow->nic, plane);

	if (!port || watch->flow->hops->loopback)
		return false;

	spin_lock_bh(&watch->lock);
	*finding = describe_finding(watch, plane);
	spin_unlock_bh(&watch->lock);
	if (port >= finding->needed)
		return finding->mtu && !finding->own_port;
	finding->mtu = port;
	finding->own_port = true;
	return true;
}
