// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The hosts that a NIC has QPs with, and what it tells them of its planes. */

#include "peer.h"
#include "state.h"
#include "steer.h"

/* A key is a bucket, a serial number and a plane. */
#define KEY_BUCKET_SHIFT 40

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
		if (!peer->greeted && !memcmp(&peer->hops.ends, ends, sizeof(*ends)) &&
		    peer->hops.loopback == loopback && same_route(peer->flow.route, route))
			return peer;
	return NULL;
}

static void send_port_status(struct mrc_peer *peer)
{
	u64 now = ktime_get_ns(), deadline;
	struct mrc_packet pkt;

	lockdep_assert_held(&peer->lock);

	if (peer->closed || peer->hops.loopback || peer->greeted)
		return;

	guard(rcu)();
	while (mrc_port_status_next(&peer->status, now, &pkt))
		if (mrc_flow_fit_profile(&peer->flow, &pkt))
			mrc_packet_send(&peer->flow, &pkt);

	deadline = mrc_port_status_deadline(&peer->status);
	if (deadline != MRC_NEVER)
		mod_timer(&peer->timer, jiffies + nsecs_to_jiffies(max(deadline, now) - now) + 1);
}

static void peer_timer(struct timer_list *timer)
{
	struct mrc_peer *peer = timer_container_of(peer, timer, timer);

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

void mrc_sender_add(struct mrc_steer *steer, struct mrc_sender_key *key, struct mrc_peer *peer,
		    const struct in6_addr *addr)
{
	key->peer = peer;
	key->addr = addr;
	spin_lock(&steer->senders_lock);
	hash_add_rcu(steer->senders, &key->link, ipv6_addr_hash(addr));
	spin_unlock(&steer->senders_lock);
}

void mrc_sender_del(struct mrc_steer *steer, struct mrc_sender_key *key)
{
	spin_lock(&steer->senders_lock);
	hash_del_rcu(&key->link);
	spin_unlock(&steer->senders_lock);
}

struct mrc_peer *mrc_peer_create(struct mrc_nic *nic, const struct mrc_ends *ends,
				 struct mrc_route *route, enum mrc_peer_purpose purpose)
{
	struct mrc_peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL_ACCOUNT);
	u32 hash = ipv6_addr_hash(&ends->daddr);
	struct mrc_steer *steer = nic->steer;

	lockdep_assert_held(&steer->lock);

	if (!peer)
		return NULL;
	mrc_nexthops_init(&peer->hops, &nic->port, ends,
			  mrc_port_has_address(&nic->port, &ends->daddr));
	peer->greeted = purpose != MRC_PEER_FOR_QPS;
	steer->last_peer++;
	peer->key = (u64)hash_min(hash, MRC_PEER_HASH_BITS) << KEY_BUCKET_SHIFT |
		    (u64)steer->last_peer * MRC_PEER_KEY_STEP;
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

	/* The answer to the first packet may come at once. */
	spin_lock_bh(&peer->lock);
	hash_add_rcu(steer->peers, &peer->link, hash);
	mrc_sender_add(steer, &peer->sender, peer, &peer->hops.ends.daddr);
	mrc_hello_init(peer, purpose == MRC_PEER_FOR_SURVEY);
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
	peer = find_peer(nic, ends, loopback, route) ?:
		       mrc_peer_create(nic, ends, route, MRC_PEER_FOR_QPS);
	mrc_route_put(nic, route);
	if (!peer)
		return ERR_PTR(-ENOMEM);
	peer->users++;
	return peer;
}

void mrc_peer_destroy(struct mrc_peer *peer)
{
	hash_del_rcu(&peer->link);
	/* Whoever has found it already will take the lock before using the next hops. */
	spin_lock_bh(&peer->lock);
	mrc_sender_del(peer->flow.nic->steer, &peer->sender);
	peer->closed = true;
	spin_unlock_bh(&peer->lock);

	timer_shutdown_sync(&peer->timer);
	mrc_hello_cleanup(peer);
	mrc_mtu_watch_cleanup(&peer->mtu);
	mrc_nexthops_cleanup(&peer->hops);
	mrc_route_put(peer->flow.nic, peer->flow.route);
	kfree_rcu(peer, rcu);
}

void mrc_peer_put(struct mrc_peer *peer)
{
	guard(mutex)(&peer->flow.nic->steer->lock);
	if (!--peer->users)
		mrc_peer_destroy(peer);
}

struct mrc_peer *mrc_peer_from(struct mrc_steer *steer, u64 key)
{
	struct mrc_peer *peer, *first = NULL;
	u64 bucket = key >> KEY_BUCKET_SHIFT;

	for (; !first && bucket < HASH_SIZE(steer->peers); bucket++)
		hlist_for_each_entry(peer, &steer->peers[bucket], link)
			if (peer->key + MRC_MAX_PLANES >= key && (!first || peer->key < first->key))
				first = peer;
	return first;
}

const struct mrc_flow *mrc_peer_flow(const struct mrc_peer *peer)
{
	return &peer->flow;
}

u32 mrc_peer_planes(struct mrc_peer *peer)
{
	mrc_mtu_watch_traffic(&peer->mtu);
	mrc_hello_traffic(&peer->hello);
	return READ_ONCE(peer->planes);
}

void mrc_peers_announce_planes(struct mrc_nic *nic)
{
	struct mrc_peer *peer;
	unsigned int bucket;

	guard(mutex)(&nic->steer->lock);
	hash_for_each(nic->steer->peers, bucket, peer, link) {
		spin_lock_bh(&peer->lock);
		rcu_read_lock();
		mrc_hello_review(peer, true);
		rcu_read_unlock();
		mrc_port_status_set(&peer->status, ktime_get_ns(), nic->port.configured,
				    nic->port.usable);
		send_port_status(peer);
		spin_unlock_bh(&peer->lock);
	}
}

void mrc_peers_review_host(struct mrc_nic *nic)
{
	struct mrc_peer *peer;
	unsigned int bucket;

	guard(mutex)(&nic->steer->lock);
	hash_for_each(nic->steer->peers, bucket, peer, link) {
		spin_lock_bh(&peer->lock);
		rcu_read_lock();
		mrc_hello_review(peer, false);
		rcu_read_unlock();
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

void mrc_peer_take_port_status(struct mrc_peer *peer, const struct mrc_packet *pkt, u64 now)
{
	if (mrc_port_status_receive(&peer->status, now, pkt)) {
		mrc_hello_review(peer, true);
		mrc_count(&peer->flow.nic->counters, MRC_CNT_PEER_PLANE_CHANGES);
	}
	send_port_status(peer);
}

bool mrc_nic_path_mtu_from(struct mrc_nic *nic, u64 *key, struct mrc_path_mtu *finding)
{
	struct mrc_peer *peer;
	u8 plane;

	guard(mutex)(&nic->steer->lock);
	for (; (peer = mrc_peer_from(nic->steer, *key)); *key = peer->key + MRC_PEER_KEY_STEP) {
		if (peer->greeted)
			continue;
		/* An idle peer would never learn of a repair, so a listing counts as traffic. */
		mrc_mtu_watch_traffic(&peer->mtu);
		mrc_for_each_plane(plane) {
			if (peer->key + plane >= *key &&
			    mrc_mtu_watch_read(&peer->mtu, plane, finding)) {
				*key = peer->key + plane;
				return true;
			}
		}
	}
	return false;
}
