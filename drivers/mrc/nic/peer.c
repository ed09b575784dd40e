// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <kunit/visibility.h>

#include "peer.h"

#define ANSWERS_TO_STRANGERS_PER_SECOND 10000

/* QPs that choose the same profiles have equal policies, but each its own. */
static bool same_policy(const struct mrc_policy *a, const struct mrc_policy *b)
{
	return a == b || (a && b && !memcmp(&a->attr, &b->attr, sizeof(a->attr)));
}

/* An address can move to or from the device while older QPs still have a peer for it. */
static struct mrc_peer *find(struct mrc_nic *nic, const struct mrc_ends *ends, bool loopback,
			     const struct mrc_policy *policy)
{
	struct mrc_peer *peer;

	hash_for_each_possible(nic->peers, peer, link, ipv6_addr_hash(&ends->daddr))
		if (!memcmp(&peer->route.ends, ends, sizeof(*ends)) &&
		    peer->route.loopback == loopback && same_policy(peer->flow.policy, policy))
			return peer;
	return NULL;
}

/* With a profile, only its EVs are known to lead anywhere. One of those stays as it is. */
static void send_on_profile(const struct mrc_flow *flow, struct mrc_packet *pkt)
{
	const struct mrc_paths *paths = mrc_policy_paths(flow->policy);
	struct mrc_path *path = &pkt->path;

	if (paths && !mrc_paths_find(paths, path->plane, path->entropy)) {
		const struct mrc_ev_choice *choice =
			mrc_ev_set_choose(&paths->set, path->plane, get_random_u32());

		if (!choice) {
			mrc_report_drop(flow->nic, MRC_CNT_DROP_NO_ROUTE, pkt);
			return;
		}
		path->entropy = choice->entropy;
	}
	mrc_packet_send(flow, pkt);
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
		send_on_profile(&peer->flow, &pkt);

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

/* A plane has one next hop, so any of its SRv6 paths will do to find it. */
static bool outer_destination(struct mrc_route *route, u8 number, struct in6_addr *outer)
{
	const struct mrc_policy *policy = container_of(route, struct mrc_peer, route)->flow.policy;
	const struct mrc_ev_choice *choice;
	u8 path[MRC_EV_BYTES];

	choice = mrc_ev_set_choose(&mrc_policy_paths(policy)->set, number, 0);
	if (!choice || !mrc_policy_path(policy, &route->ends.daddr, number, choice->entropy, path))
		return false;
	memcpy(outer, path, sizeof(*outer));
	return true;
}

static struct mrc_peer *create(struct mrc_nic *nic, const struct mrc_ends *ends, bool loopback,
			       struct mrc_policy *policy)
{
	struct mrc_peer *peer = kzalloc(sizeof(*peer), GFP_KERNEL_ACCOUNT);

	if (!peer || mrc_route_init(&peer->route, &nic->port, ends, loopback)) {
		kfree(peer);
		return NULL;
	}
	peer->flow = (struct mrc_flow){
		.nic = nic,
		.route = &peer->route,
		.ends = &peer->route.ends,
		.policy = policy,
	};
	if (policy)
		policy->users++;
	if (mrc_policy_overhead(policy))
		peer->route.outer_destination = outer_destination;
	spin_lock_init(&peer->lock);
	timer_setup(&peer->timer, peer_timer, 0);
	mrc_port_status_init(&peer->status, get_random_u64(), ktime_get_ns(),
			     READ_ONCE(nic->port.configured), READ_ONCE(nic->port.usable));
	peer->planes = mrc_port_status_peer(&peer->status);
	hash_add_rcu(nic->peers, &peer->link, ipv6_addr_hash(&ends->daddr));

	spin_lock_bh(&peer->lock);
	send_updates(peer);
	spin_unlock_bh(&peer->lock);
	return peer;
}

struct mrc_peer *mrc_peer_get(struct mrc_nic *nic, const struct mrc_ends *ends,
			      const struct mrc_policy *choice)
{
	bool loopback = mrc_port_has_address(&nic->port, &ends->daddr);
	struct mrc_policy *policy = NULL;
	struct mrc_peer *peer;

	guard(mutex)(&nic->config_lock);
	/* Packets to the device itself never reach the fabric. */
	if (!loopback)
		policy = mrc_policy_get(nic, &ends->daddr, choice);
	if (IS_ERR(policy))
		return ERR_CAST(policy);
	peer = find(nic, ends, loopback, policy) ?: create(nic, ends, loopback, policy);
	mrc_policy_put(nic, policy);
	if (!peer)
		return ERR_PTR(-ENOMEM);
	peer->users++;
	return peer;
}

void mrc_peer_put(struct mrc_peer *peer)
{
	guard(mutex)(&peer->flow.nic->config_lock);
	if (--peer->users)
		return;

	hash_del_rcu(&peer->link);
	/* Whoever has found it already will take the lock before using the route. */
	spin_lock_bh(&peer->lock);
	peer->closed = true;
	spin_unlock_bh(&peer->lock);

	timer_shutdown_sync(&peer->timer);
	mrc_route_cleanup(&peer->route);
	mrc_policy_put(peer->flow.nic, peer->flow.policy);
	kfree_rcu(peer, rcu);
}

void mrc_peers_announce_planes(struct mrc_nic *nic)
{
	struct mrc_peer *peer;
	unsigned int bucket;

	guard(mutex)(&nic->config_lock);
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

	guard(mutex)(&nic->config_lock);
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
	struct mrc_ends ends = { frame->daddr, frame->saddr, frame->ifindex };
	struct mrc_flow flow = {
		.nic = nic,
		.ends = &ends,
		.policy = mrc_policy_lookup(nic, &frame->saddr),
	};
	struct mrc_packet response;

	if (mrc_endpoint_answer(request, ktime_get_ns() - arrival, &response))
		send_on_profile(&flow, &response);
	else
		mrc_report_drop(nic, MRC_CNT_DROP_ENDPOINT_OP, request);
}

/* Returns false if the sender is a stranger. */
static bool tell_peers(struct mrc_nic *nic, const struct mrc_frame *frame,
		       const struct mrc_packet *pkt, u64 arrival)
{
	struct mrc_peer *peer;
	bool known = false;

	hash_for_each_possible_rcu(nic->peers, peer, link, ipv6_addr_hash(&frame->saddr)) {
		if (!mrc_peer_sent(peer, frame))
			continue;
		known = true;
		if (pkt->endpoint.op == MRC_ENDPOINT_PORT_STATUS)
			take_status(peer, pkt, arrival);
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
		mrc_report_drop(nic, MRC_CNT_DROP_SOURCE, pkt);
		return;
	}

	if (!request && mrc_probe_receive(nic, frame, pkt, arrival))
		return;

	known = (request || pkt->endpoint.op != MRC_ENDPOINT_EV_PROBE) &&
		tell_peers(nic, frame, pkt, arrival);
	if (request && (known || mrc_quota_take(&nic->strangers, ANSWERS_TO_STRANGERS_PER_SECOND)))
		answer(nic, frame, pkt, arrival);
	else if (!known)
		mrc_report_drop(nic, request ? MRC_CNT_DROP_RATE_LIMIT : MRC_CNT_DROP_SOURCE, pkt);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_endpoint_receive);
