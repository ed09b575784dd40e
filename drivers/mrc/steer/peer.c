// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The hosts that a NIC has QPs with, and the operations that belong to no QP. */

#include <kunit/visibility.h>

#include "peer.h"
#include "state.h"
#include "steer.h"

#define ANSWERS_TO_STRANGERS_PER_SECOND 10000

/* QPs that choose the same profiles have equal routes, but each its own. */
static bool same_route(const struct mrc_route *a, const struct mrc_route *b)
{
	return a == b || (a && b && !memcmp(&a->attr, &b->attr, sizeof(a->attr)));
}

/* An address can move to or from the device while older QPs still have a peer for it. */
static struct mrc_peer *find_peer(struct mrc_nic *nic, const struct mrc_ends *ends, bool loopback,
				  const struct mrc_route *route)
{
	struct mrc_peer *peer;

	hash_for_each_possible(nic->steer->peers, peer, link, ipv6_addr_hash(&ends->daddr))
		if (!memcmp(&peer->hops.ends, ends, sizeof(*ends)) &&
		    peer->hops.loopback == loopback && same_route(peer->flow.route, route))
			return peer;
	return NULL;
}

/* With a profile, only its EVs are known to lead anywhere. One of those stays as it is. */
static void send_on_profile(const struct mrc_flow *flow, struct mrc_packet *pkt)
{
	const struct mrc_ev_table *table = mrc_route_ev_table(flow->route);
	struct mrc_path *path = &pkt->path;

	if (table && !mrc_ev_table_find(table, path->plane, path->entropy)) {
		const struct mrc_ev_choice *choice =
			mrc_ev_set_choose(&table->set, path->plane, get_random_u32());

		if (!choice) {
			mrc_count_drop(&flow->nic->counters, MRC_CNT_DROP_NO_ROUTE, pkt);
			return;
		}
		path->entropy = choice->entropy;
	}
	mrc_packet_send(flow, pkt);
}

static void send_port_status(struct mrc_peer *peer)
{
	u64 now = ktime_get_ns(), deadline;
	struct mrc_packet pkt;

	lockdep_assert_held(&peer->lock);

	if (peer->closed || peer->hops.loopback)
		return;

	guard(rcu)();
	while (mrc_port_status_next(&peer->status, now, &pkt))
		send_on_profile(&peer->flow, &pkt);

	deadline = mrc_port_status_deadline(&peer->status);
	if (deadline != MRC_NEVER)
		mod_timer(&peer->timer, jiffies + nsecs_to_jiffies(max(deadline, now) - now) + 1);
}

static void peer_timer(struct timer_list *timer)
{
	struct mrc_peer *peer = from_timer(peer, timer, timer);

	spin_lock(&peer->lock);
	send_port_status(peer);
	spin_unlock(&peer->lock);
}

/* A plane has one next hop, so any of its SRv6 paths will do to find it. */
static bool outer_destination(struct mrc_nexthops *hops, u8 number, struct in6_addr *outer)
{
	const struct mrc_route *route = container_of(hops, struct mrc_peer, hops)->flow.route;
	const struct mrc_ev_choice *choice;
	u8 path[MRC_EV_BYTES];

	choice = mrc_ev_set_choose(&mrc_route_ev_table(route)->set, number, 0);
	if (!choice ||
	    !mrc_route_srv6_path(route, &hops->ends.daddr, number, choice->entropy, path))
		return false;
	memcpy(outer, path, sizeof(*outer));
	return true;
}

static struct mrc_peer *create_peer(struct mrc_nic *nic, const struct mrc_ends *ends, bool loopback,
				    struct mrc_route *route)
{
	struct mrc_peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL_ACCOUNT);

	if (!peer || mrc_nexthops_init(&peer->hops, &nic->port, ends, loopback)) {
		kfree(peer);
		return NULL;
	}
	peer->flow = (struct mrc_flow){
		.nic = nic,
		.hops = &peer->hops,
		.ends = &peer->hops.ends,
		.route = route,
	};
	if (route)
		route->users++;
	if (mrc_route_overhead(route))
		peer->hops.outer_destination = outer_destination;
	spin_lock_init(&peer->lock);
	timer_setup(&peer->timer, peer_timer, 0);
	mrc_port_status_init(&peer->status, get_random_u64(), ktime_get_ns(),
			     READ_ONCE(nic->port.configured), READ_ONCE(nic->port.usable));
	peer->planes = mrc_port_status_peer(&peer->status);
	mrc_mtu_watch_init(&peer->mtu, &peer->flow, &peer->planes);
	hash_add_rcu(nic->steer->peers, &peer->link, ipv6_addr_hash(&ends->daddr));

	spin_lock_bh(&peer->lock);
	send_port_status(peer);
	spin_unlock_bh(&peer->lock);
	return peer;
}

struct mrc_peer *mrc_peer_get(struct mrc_nic *nic, const struct mrc_ends *ends,
			      const struct mrc_route *choice)
{
	bool loopback = mrc_port_has_address(&nic->port, &ends->daddr);
	struct mrc_route *route = NULL;
	struct mrc_peer *peer;

	guard(mutex)(&nic->steer->lock);
	/* Packets to the device itself never reach the fabric. */
	if (!loopback)
		route = mrc_route_get(nic, &ends->daddr, choice);
	if (IS_ERR(route))
		return ERR_CAST(route);
	peer = find_peer(nic, ends, loopback, route) ?: create_peer(nic, ends, loopback, route);
	mrc_route_put(nic, route);
	if (!peer)
		return ERR_PTR(-ENOMEM);
	peer->users++;
	return peer;
}

void mrc_peer_put(struct mrc_peer *peer)
{
	guard(mutex)(&peer->flow.nic->steer->lock);
	if (--peer->users)
		return;

	hash_del_rcu(&peer->link);
	/* Whoever has found it already will take the lock before using the next hops. */
	spin_lock_bh(&peer->lock);
	peer->closed = true;
	spin_unlock_bh(&peer->lock);

	timer_shutdown_sync(&peer->timer);
	mrc_mtu_watch_cleanup(&peer->mtu);
	mrc_nexthops_cleanup(&peer->hops);
	mrc_route_put(peer->flow.nic, peer->flow.route);
	kfree_rcu(peer, rcu);
}

const struct mrc_flow *mrc_peer_flow(const struct mrc_peer *peer)
{
	return &peer->flow;
}

u32 mrc_peer_planes(struct mrc_peer *peer)
{
	mrc_mtu_watch_traffic(&peer->mtu);
	return READ_ONCE(peer->planes);
}

void mrc_peers_announce_planes(struct mrc_nic *nic)
{
	struct mrc_peer *peer;
	unsigned int bucket;

	guard(mutex)(&nic->steer->lock);
	hash_for_each(nic->steer->peers, bucket, peer, link) {
		spin_lock_bh(&peer->lock);
		mrc_port_status_set(&peer->status, ktime_get_ns(), nic->port.configured,
				    nic->port.usable);
		send_port_status(peer);
		spin_unlock_bh(&peer->lock);
	}
}

void mrc_peers_forget_plane(struct mrc_nic *nic, u8 number)
{
	struct mrc_peer *peer;
	unsigned int bucket;

	guard(mutex)(&nic->steer->lock);
	hash_for_each(nic->steer->peers, bucket, peer, link)
		mrc_nexthops_forget_plane(&peer->hops, number);
}

static void receive_port_status(struct mrc_peer *peer, const struct mrc_packet *pkt, u64 arrival)
{
	spin_lock(&peer->lock);
	if (mrc_port_status_receive(&peer->status, arrival, pkt)) {
		WRITE_ONCE(peer->planes, mrc_port_status_peer(&peer->status));
		mrc_count(&peer->flow.nic->counters, MRC_CNT_PEER_PLANE_CHANGES);
	}
	send_port_status(peer);
	spin_unlock(&peer->lock);
}

static void answer_endpoint(struct mrc_nic *nic, const struct mrc_frame *frame,
			    const struct mrc_packet *request, u64 arrival)
{
	struct mrc_ends ends = { frame->daddr, frame->saddr, frame->ifindex };
	struct mrc_flow flow = {
		.nic = nic,
		.ends = &ends,
		.route = mrc_route_lookup(nic, &frame->saddr),
	};
	struct mrc_packet response;

	if (mrc_endpoint_answer(request, ktime_get_ns() - arrival, &response))
		send_on_profile(&flow, &response);
	else
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_ENDPOINT_OP, request);
}

/* Returns false if the sender is a stranger. */
static bool pass_to_peers(struct mrc_nic *nic, const struct mrc_frame *frame,
			  const struct mrc_packet *pkt, u64 arrival)
{
	struct mrc_peer *peer;
	bool known = false;

	hash_for_each_possible_rcu(nic->steer->peers, peer, link, ipv6_addr_hash(&frame->saddr)) {
		if (!mrc_flow_receives(&peer->flow, frame))
			continue;
		known = true;
		if (pkt->endpoint.op == MRC_ENDPOINT_PORT_STATUS)
			receive_port_status(peer, pkt, arrival);
	}
	return known;
}

void mrc_endpoint_receive(struct mrc_nic *nic, const struct mrc_frame *frame,
			  const struct mrc_packet *pkt, u64 arrival)
{
	bool looped = mrc_port_has_address(&nic->port, &frame->saddr);
	bool request = pkt->opcode == MRC_OP_ENDPOINT_REQUEST && !looped;
	bool known;

	/* IP may not have seen the packet, and an answer to a group would reach all of it. */
	if (!mrc_address_is_host(&frame->saddr)) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_SOURCE, pkt);
		return;
	}

	if (!request && mrc_probe_receive(nic, frame, pkt, arrival))
		return;
	if (mrc_mtu_watch_receive(nic, frame, pkt))
		return;

	known = (request || pkt->endpoint.op != MRC_ENDPOINT_EV_PROBE) &&
		pass_to_peers(nic, frame, pkt, arrival);
	if (request &&
	    (known || mrc_quota_take(&nic->steer->strangers, ANSWERS_TO_STRANGERS_PER_SECOND)))
		answer_endpoint(nic, frame, pkt, arrival);
	else if (!known)
		mrc_count_drop(&nic->counters,
			       request ? MRC_CNT_DROP_RATE_LIMIT : MRC_CNT_DROP_SOURCE, pkt);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_endpoint_receive);
