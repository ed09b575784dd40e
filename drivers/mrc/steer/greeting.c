// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The peers as administrators see them, and those that they make to probe with no QP. */

#include <linux/rtnetlink.h>

#include "peer.h"
#include "state.h"

#define GREETING_LIFETIME (10 * HZ)

/* With @all, even those whose time has not come. */
static void end_greetings(struct mrc_steer *steer, bool all)
{
	struct hlist_node *next;
	struct mrc_peer *peer;
	unsigned int bucket;

	guard(mutex)(&steer->lock);
	hash_for_each_safe(steer->peers, bucket, next, peer, link) {
		if (!peer->greeted)
			continue;
		if (all || time_after_eq(jiffies, peer->greeting_end))
			mrc_peer_destroy(peer);
		else
			schedule_delayed_work(&steer->greetings, HZ);
	}
}

static void expire_greetings(struct work_struct *work)
{
	end_greetings(container_of(work, struct mrc_steer, greetings.work), false);
}

void mrc_greetings_init(struct mrc_steer *steer)
{
	INIT_DELAYED_WORK(&steer->greetings, expire_greetings);
}

void mrc_greetings_cleanup(struct mrc_steer *steer)
{
	end_greetings(steer, true);
	cancel_delayed_work_sync(&steer->greetings);
}

/* Under RCU or steer->lock. A greeted peer comes before one with QPs. */
static struct mrc_peer *peer_between(struct mrc_steer *steer, const struct mrc_ends *ends)
{
	struct mrc_peer *peer, *found = NULL;

	hash_for_each_possible_rcu(steer->peers, peer, link, ipv6_addr_hash(&ends->daddr),
				   lockdep_is_held(&steer->lock))
		if (ipv6_addr_equal(&peer->hops.ends.saddr, &ends->saddr) &&
		    ipv6_addr_equal(&peer->hops.ends.daddr, &ends->daddr) &&
		    (!found || peer->greeted))
			found = peer;
	return found;
}

static bool is_reached_by_srv6(struct mrc_nic *nic, const struct in6_addr *dest)
{
	guard(rcu)();
	return mrc_route_overhead(mrc_route_lookup(nic, dest));
}

int mrc_nic_greet(struct mrc_nic *nic, const struct in6_addr *source, const struct in6_addr *dest,
		  bool always, struct netlink_ext_ack *extack)
{
	struct mrc_ends ends = { *source, *dest };
	const char *fault = mrc_probe_ends_fault(nic, &ends);
	struct mrc_steer *steer = nic->steer;
	struct mrc_peer *peer;

	if (fault) {
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);
		return -EINVAL;
	}

	guard(mutex)(&steer->lock);
	peer = peer_between(steer, &ends);
	if (peer && peer->greeted)
		mrc_peer_destroy(peer);
	/* It holds no route, which would keep profiles in use. SRv6 has no use for a hello. */
	if (is_reached_by_srv6(nic, dest))
		return 0;
	peer = mrc_peer_create(nic, &ends, NULL,
			       always ? MRC_PEER_FOR_SURVEY : MRC_PEER_FOR_PROBES);
	if (!peer)
		return -ENOMEM;
	peer->greeting_end = jiffies + GREETING_LIFETIME;
	schedule_delayed_work(&steer->greetings, GREETING_LIFETIME);
	return 0;
}

void mrc_nic_find_way(struct mrc_nic *nic, u8 plane, struct mrc_ends *ends)
{
	const struct mrc_peer *peer = peer_between(nic->steer, ends);

	if (peer)
		mrc_nexthops_way(&peer->hops, plane, ends);
}

static enum mrc_hello_phase phase_of_hello(const struct mrc_hello *hello)
{
	if (hello->enabled && hello->tries)
		return MRC_HELLO_ASKING;
	return hello->keyed ? MRC_HELLO_SETTLED : MRC_HELLO_NONE;
}

static void describe_way(struct mrc_peer *peer, u8 plane, struct mrc_way_info *info)
{
	const struct mrc_hello *hello = &peer->hello;
	struct mrc_ends ends = peer->hops.ends;

	guard(rcu)();
	spin_lock_bh(&peer->lock);
	mrc_nexthops_way(&peer->hops, plane, &ends);
	*info = (struct mrc_way_info){
		.source = peer->hops.ends.saddr,
		.dest = peer->hops.ends.daddr,
		.local = ends.saddr,
		.remote = ends.daddr,
		.qps = peer->users,
		.peer_planes = hello->remote.planes,
		.phase = phase_of_hello(hello),
		.plane = plane,
		.peer_plane = hello->pairing.partner[plane],
		.arrival_plane = hello->arrival[plane],
		.up = peer->planes & READ_ONCE(peer->hops.port->usable) & BIT(plane),
	};
	if (!mrc_nexthops_netdev(&peer->hops, plane, info->netdev))
		info->up = false;
	spin_unlock_bh(&peer->lock);
}

bool mrc_nic_way_from(struct mrc_nic *nic, u64 *key, struct mrc_way_info *info)
{
	struct mrc_peer *peer;
	u8 plane;

	ASSERT_RTNL();

	guard(mutex)(&nic->steer->lock);
	for (; (peer = mrc_peer_from(nic->steer, *key)); *key = peer->key + MRC_PEER_KEY_STEP) {
		mrc_for_each_plane(plane) {
			if (peer->hops.loopback || peer->key + plane < *key ||
			    !(nic->port.configured & BIT(plane)))
				continue;
			describe_way(peer, plane, info);
			*key = peer->key + plane;
			return true;
		}
	}
	return false;
}
