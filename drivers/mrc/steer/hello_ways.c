// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Gives the data path what the hello has found: each plane's addresses, and whether it is up. */

#include "peer.h"
#include "state.h"

struct mrc_published {
	struct mrc_ways ways;
	struct mrc_sender_key keys[MRC_MAX_PLANES + 1];
	struct rcu_head rcu;
};

/* Ports on one subnet are likeliest to be on one plane. The GIDs go together, as before hello. */
static void weigh_pairs(const struct mrc_hello *hello, struct mrc_affinity *affinity)
{
	u32 ours, theirs;

	for (ours = hello->local.planes; ours; ours &= ours - 1) {
		const struct in6_addr *local = &hello->local.of[__ffs(ours)];

		for (theirs = hello->pairing.open[__ffs(ours)]; theirs; theirs &= theirs - 1) {
			const struct in6_addr *remote = &hello->remote.of[__ffs(theirs)];
			bool gids = ipv6_addr_equal(local, &hello->local.of[0]) &&
				    ipv6_addr_equal(remote, &hello->remote.of[0]);

			affinity->of[__ffs(ours)][__ffs(theirs)] =
				gids ? U8_MAX : ipv6_addr_diff(local, remote);
		}
	}
}

static void describe_ways(const struct mrc_hello *hello, struct mrc_ways *ways)
{
	u32 proven = mrc_pairing_proven(&hello->pairing);

	memset(ways, 0, sizeof(*ways));
	memcpy(ways->local, hello->local.of, sizeof(ways->local));
	memcpy(ways->proven, hello->pairing.proven, sizeof(ways->proven));
	memcpy(ways->partner, hello->pairing.partner, sizeof(ways->partner));
	for (; proven; proven &= proven - 1)
		ways->remote[__ffs(proven)] = hello->remote.of[__ffs(proven)];
}

static void replace_published(struct mrc_peer *peer, struct mrc_published *new)
{
	struct mrc_published *old = peer->hello.published;
	struct mrc_steer *steer = peer->flow.nic->steer;
	u8 number;

	mrc_for_each_plane(number) {
		const struct in6_addr *addr = new ? &new->ways.remote[number] : NULL;

		if (addr && !ipv6_addr_any(addr) && !ipv6_addr_equal(addr, &peer->hops.ends.daddr))
			mrc_sender_add(steer, &new->keys[number], peer, addr);
		if (old && old->keys[number].peer)
			mrc_sender_del(steer, &old->keys[number]);
	}
	peer->hello.published = new;
	mrc_nexthops_set_ways(&peer->hops, new ? &new->ways : NULL);
	if (old)
		kfree_rcu(old, rcu);
}

/* Without the memory, the next round tries again. */
static void publish_ways(struct mrc_peer *peer)
{
	const struct mrc_published *old = peer->hello.published;
	struct mrc_published *new = kzalloc(sizeof(*new), GFP_ATOMIC | __GFP_NOWARN);

	if (!new)
		return;
	describe_ways(&peer->hello, &new->ways);
	if (old && !memcmp(&old->ways, &new->ways, sizeof(new->ways)))
		kfree(new);
	else
		replace_published(peer, new);
}

/* The peer reports its planes by its own numbers. Without a hello they are taken for ours. */
static u32 planes_that_reach(const struct mrc_hello *hello, u32 theirs_up)
{
	u32 planes = 0;
	u8 ours;

	mrc_for_each_plane(ours) {
		u8 partner = hello->pairing.partner[ours];

		if (theirs_up & BIT(partner			 ?:
					    hello->arrival[ours] ?:
								   ours) &&
		    (partner || !(hello->held & BIT(ours))))
			planes |= BIT(ours);
	}
	return planes;
}

void mrc_hello_publish(struct mrc_peer *peer)
{
	u32 theirs_up = mrc_port_status_peer(&peer->status);
	struct mrc_hello *hello = &peer->hello;

	lockdep_assert_held(&peer->lock);

	if (hello->keyed) {
		struct mrc_affinity affinity = {};

		weigh_pairs(hello, &affinity);
		mrc_pairing_match(&hello->pairing, READ_ONCE(peer->hops.port->usable), theirs_up,
				  &affinity);
		publish_ways(peer);
	}
	WRITE_ONCE(peer->planes, planes_that_reach(hello, theirs_up));
}

void mrc_hello_withdraw(struct mrc_peer *peer)
{
	spin_lock_bh(&peer->lock);
	replace_published(peer, NULL);
	spin_unlock_bh(&peer->lock);
}
