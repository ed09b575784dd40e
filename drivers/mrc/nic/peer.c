// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include "peer.h"

static struct mrc_peer *find(struct mrc_nic *nic, const struct in6_addr *local,
			     const struct in6_addr *remote)
{
	struct mrc_peer *peer;

	hash_for_each_possible_rcu(nic->peers, peer, link, ipv6_addr_hash(remote),
				   lockdep_is_held(&nic->peer_lock))
		if (ipv6_addr_equal(&peer->route.daddr, remote) &&
		    ipv6_addr_equal(&peer->route.saddr, local))
			return peer;
	return NULL;
}

static void send_updates(struct mrc_peer *peer)
{
	u64 now = ktime_get_ns(), deadline;
	struct mrc_packet pkt;

	lockdep_assert_held(&peer->lock);

	if (peer->closed || peer->route.loopback)
		return;

	guard(rcu)();
	while (mrc_port_status_next(&peer->status, now, &pkt))
		mrc_packet_send(&peer->flow, &pkt);

	deadline = mrc_port_status_deadline(&peer->status);
	if (deadline != MRC_NEVER)
		mod_timer(&peer->timer, jiffies + nsecs_to_jiffies(max(deadline, now) - now) + 1);
}

static void peer_timer(struct timer_list *timer)
{
	struct mrc_peer *peer = from_timer(peer, timer, timer);

	spin_lock(&peer->lock);
	send_updates(peer);
	spin_unlock(&peer->lock);
}

static struct mrc_peer *create(struct mrc_nic *nic, const struct in6_addr *local,
			       const struct in6_addr *remote)
{
	struct mrc_peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL_ACCOUNT);

	if (!peer || mrc_route_init(&peer->route, &nic->port, local, remote)) {
		kfree(peer);
		return NULL;
	}
	peer->flow = (struct mrc_flow){
		.nic = nic,
		.route = &peer->route,
		.saddr = &peer->route.saddr,
		.daddr = &peer->route.daddr,
	};
	spin_lock_init(&peer->lock);
	timer_setup(&peer->timer, peer_timer, 0);
	mrc_port_status_init(&peer->status, get_random_u64(), ktime_get_ns(),
			     READ_ONCE(nic->port.configured), READ_ONCE(nic->port.usable));
	peer->planes = mrc_port_status_peer(&peer->status);
	hash_add_rcu(nic->peers, &peer->link, ipv6_addr_hash(remote));

	spin_lock_bh(&peer->lock);
	send_updates(peer);
	spin_unlock_bh(&peer->lock);
	return peer;
}

struct mrc_peer *mrc_peer_get(struct mrc_nic *nic, const struct in6_addr *local,
			      const struct in6_addr *remote)
{
	struct mrc_peer *peer;

	guard(mutex)(&nic->peer_lock);
	peer = find(nic, local, remote) ?: create(nic, local, remote);
	if (peer)
		peer->users++;
	return peer;
}

void mrc_peer_put(struct mrc_peer *peer)
{
	guard(mutex)(&peer->flow.nic->peer_lock);
	if (--peer->users)
		return;

	hash_del_rcu(&peer->link);
	/* Whoever has found it already will take the lock before using the route. */
	spin_lock_bh(&peer->lock);
	peer->closed = true;
	spin_unlock_bh(&peer->lock);

	timer_shutdown_sync(&peer->timer);
	mrc_route_cleanup(&peer->route);
	kfree_rcu(peer, rcu);
}

void mrc_peers_announce_planes(struct mrc_nic *nic)
{
	struct mrc_peer *peer;
	unsigned int bucket;

	guard(mutex)(&nic->peer_lock);
	hash_for_each(nic->peers, bucket, peer, link) {
		spin_lock_bh(&peer->lock);
		mrc_port_status_set(&peer->status, ktime_get_ns(), nic->port.configured,
				    nic->port.usable);
		send_updates(peer);
		spin_unlock_bh(&peer->lock);
	}
}

void mrc_peers_forget_plane(struct mrc_nic *nic, u8 number)
{
	struct mrc_peer *peer;
	unsigned int bucket;

	guard(mutex)(&nic->peer_lock);
	hash_for_each(nic->peers, bucket, peer, link)
		mrc_route_forget_plane(&peer->route, number);
}

static void take_status(struct mrc_peer *peer, const struct mrc_packet *pkt, u64 arrival)
{
	spin_lock(&peer->lock);
	if (mrc_port_status_receive(&peer->status, arrival, pkt)) {
		WRITE_ONCE(peer->planes, mrc_port_status_peer(&peer->status));
		mrc_count(peer->flow.nic, MRC_CNT_PEER_PLANE_CHANGES);
	}
	send_updates(peer);
	spin_unlock(&peer->lock);
}

static void answer(struct mrc_nic *nic, const struct mrc_frame *frame,
		   const struct mrc_packet *request, u64 arrival)
{
	struct mrc_flow flow = { .nic = nic, .saddr = &frame->daddr, .daddr = &frame->saddr };
	struct mrc_packet response;

	if (mrc_endpoint_answer(request, ktime_get_ns() - arrival, &response))
		mrc_packet_send(&flow, &response);
	else
		mrc_report_drop(nic, MRC_CNT_DROP_ENDPOINT_OP, request);
}

void mrc_endpoint_receive(struct mrc_nic *nic, const struct mrc_frame *frame,
			  const struct mrc_packet *pkt, u64 arrival)
{
	struct mrc_peer *peer = find(nic, &frame->daddr, &frame->saddr);

	if (peer && pkt->endpoint.op == MRC_ENDPOINT_PORT_STATUS)
		take_status(peer, pkt, arrival);

	if (pkt->opcode == MRC_OP_ENDPOINT_RESPONSE) {
		if (!peer)
			mrc_report_drop(nic, MRC_CNT_DROP_SOURCE, pkt);
	} else if (peer || __ratelimit(&nic->strangers)) {
		answer(nic, frame, pkt, arrival);
	} else {
		mrc_report_drop(nic, MRC_CNT_DROP_RATE_LIMIT, pkt);
	}
}
