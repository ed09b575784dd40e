// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * On ordinary servers each port has an address of its own, and no route to the peer's GID.
 * So two of our hosts tell each other their addresses, beside the traffic.
 *
 * An invitation finds out whether the peer is one of ours. A question to its GID then draws
 * its addresses and a key. An address is used once a question to it has been answered with
 * that key, and the peer has done the same for ours.
 *
 * The questions go in rounds. After any change a few follow each other quickly, and ask every
 * pair of planes. Later ones only check, and stop when the QPs do.
 */

#include <net/xfrm.h>

#include "../net/filter.h"
#include "hello.h"
#include "state.h"

#define QUICK_ROUNDS 7
/* It doubles for each round, so the last is 1.3 s after the first. */
#define FIRST_WAIT max(HZ / 50, 1)
#define CHECK_INTERVAL HZ
/* An answer counts for this many rounds, which is seconds even if they are quick. */
#define ROUNDS_AWAITED 16
/* The offer may have been lost, and the usual answer not. */
#define MAX_REFUSALS 3
#define MAX_HOLD (HZ / 8)
#define PROMPTS_PER_SECOND 8

static struct mrc_port *peers_port(const struct mrc_peer *peer)
{
	return peer->hops.port;
}

/* A denied plane still takes probes, which is all that a peer without QPs is for. */
static u32 asking_planes(const struct mrc_peer *peer)
{
	const struct mrc_port *port = peers_port(peer);

	return peer->greeted ? READ_ONCE(port->configured) : READ_ONCE(port->usable);
}

/* Whether packets may go between @way's addresses in place of the GIDs. */
static bool way_is_allowed(const struct mrc_peer *peer, u8 number, const struct mrc_ends *way)
{
	const struct mrc_plane *plane = mrc_port_plane(peers_port(peer), number);
	struct dst_entry *dst = plane ? mrc_fib_lookup(plane, way, NULL) : NULL;
	bool allowed = dst;

	if (dst && (!ipv6_addr_equal(&way->saddr, &peer->hops.ends.saddr) ||
		    !ipv6_addr_equal(&way->daddr, &peer->hops.ends.daddr)))
		allowed = !mrc_filter_would_expose(plane->port, dst, &peer->hops.ends, way);
	dst_release(dst);
	return allowed;
}

/* The planes that have an address besides the GID. */
static u32 planes_with_another(const struct mrc_listing *listing)
{
	u32 planes = 0, left;

	for (left = listing->planes; left; left &= left - 1)
		if (!ipv6_addr_equal(&listing->of[__ffs(left)], &listing->of[0]))
			planes |= BIT(__ffs(left));
	return planes;
}

static u32 differing_planes(const struct mrc_listing *one, const struct mrc_listing *other)
{
	u32 planes = 0;
	u8 number;

	mrc_for_each_plane(number)
		if (!ipv6_addr_equal(&one->of[number], &other->of[number]))
			planes |= BIT(number);
	return planes;
}

/* Returns whether our addresses have changed. */
static bool read_own_addresses(struct mrc_peer *peer)
{
	struct mrc_hello *hello = &peer->hello;
	struct mrc_listing local;

	if (!mrc_listing_read(peers_port(peer), &peer->hops.ends, &local))
		WRITE_ONCE(hello->enabled, false);
	if (mrc_listings_equal(&local, &hello->local))
		return false;
	mrc_pairing_forget(&hello->pairing, differing_planes(&local, &hello->local),
			   MRC_ALL_PLANES);
	hello->local = local;
	return true;
}

static void read_direct_routes(struct mrc_peer *peer)
{
	u32 left = asking_planes(peer);

	peer->hello.direct = 0;
	for (; left; left &= left - 1)
		if (way_is_allowed(peer, __ffs(left), &peer->hops.ends))
			peer->hello.direct |= BIT(__ffs(left));
}

/* A fabric that routes both GIDs over every plane was built to be used so. */
static u32 planes_to_pair(const struct mrc_hello *hello)
{
	if (hello->local.floating && hello->remote.floating)
		return hello->local.planes & ~hello->direct;
	return hello->local.planes;
}

static bool stands_to_gain(const struct mrc_peer *peer)
{
	const struct mrc_hello *hello = &peer->hello;
	u32 planes = planes_with_another(&hello->local) & asking_planes(peer);

	return hello->forced || planes & ~(hello->local.floating ? hello->direct : 0);
}

/*
 * A port that has an address of its own would announce the GID as its own by ARP, and a
 * router may drop that source. So it waits a little, while the port with the GID works.
 */
static void hold_planes(struct mrc_peer *peer)
{
	struct mrc_hello *hello = &peer->hello;
	u32 others = planes_with_another(&hello->local);
	bool expected = hello->keyed ? hello->tries > QUICK_ROUNDS / 2 :
				       !hello->refusals && time_before(jiffies, hello->hold_end);

	if (!hello->tries)
		hello->hold_end = jiffies;
	hello->held = expected && hello->direct & hello->local.planes & ~others ?
			      hello->direct & others :
			      0;
}

/*
 * Routes go with the port that has the GID, and may come back well after it. So what is
 * left says something only if the route between the GIDs went while that port worked.
 */
static void judge_diversion(struct mrc_peer *peer)
{
	const struct mrc_ends *ends = &peer->hops.ends;
	const struct mrc_port *port = peers_port(peer);
	const struct net_device *holder = mrc_port_holder(port, &ends->saddr, ends->ifindex);
	struct mrc_hello *hello = &peer->hello;

	if (!holder || !netif_running(holder) || !netif_carrier_ok(holder)) {
		hello->routed = false;
	} else if (hello->direct) {
		hello->routed = true;
		hello->diverted = false;
	} else if (hello->routed || hello->diverted) {
		hello->diverted = mrc_fib_diverts(port, holder, ends);
	}
}

static struct mrc_ends ends_of_question(const struct mrc_peer *peer, u8 ours, u8 theirs)
{
	const struct mrc_plane *plane = mrc_port_plane(peers_port(peer), ours);
	const struct mrc_hello *hello = &peer->hello;

	if (!theirs)
		return peer->hops.ends;
	return (struct mrc_ends){ hello->local.of[ours], hello->remote.of[theirs],
				  plane ? plane->netdev->ifindex : 0 };
}

static __be64 nonce_of(const struct mrc_hello *hello, const struct mrc_ends *ends,
		       const struct mrc_hello_message *message)
{
	struct {
		struct in6_addr saddr;
		struct in6_addr daddr;
		__be32 round;
		u32 planes;
	} __aligned(SIPHASH_ALIGNMENT) input = { ends->saddr, ends->daddr, message->round,
						 message->from_plane << 8 | message->to_plane };

	return cpu_to_be64(siphash(&input, sizeof(input), &hello->secret));
}

static struct mrc_flow flow_between(const struct mrc_peer *peer, const struct mrc_ends *ends)
{
	return (struct mrc_flow){ .nic = peer->flow.nic, .ends = ends, .route = peer->flow.route };
}

static void ask_address(struct mrc_peer *peer, u8 ours, u8 theirs, u8 flags)
{
	struct mrc_ends ends = ends_of_question(peer, ours, theirs);
	struct mrc_flow flow = flow_between(peer, &ends);
	struct mrc_hello *hello = &peer->hello;
	struct mrc_hello_message question = {
		.flags = flags,
		.from_plane = ours,
		.to_plane = theirs,
		.round = cpu_to_be32(hello->round),
		.asker = peer->hops.ends.saddr,
		.teller = peer->hops.ends.daddr,
	};

	if (!way_is_allowed(peer, ours, &ends)) {
		mrc_pairing_forget(&hello->pairing, BIT(ours), BIT(theirs));
		return;
	}
	if (ipv6_addr_equal(&ends.daddr, &question.teller) ||
	    mrc_pairing_proven(&hello->pairing) & BIT(theirs))
		mrc_listing_encode(&hello->local, &question);
	question.nonce = nonce_of(hello, &ends, &question);
	mrc_hello_send(&flow, ours, MRC_HELLO_ASK, 0, &question);
}

static void ask_from_plane(struct mrc_peer *peer, u8 ours, bool all, u8 flags)
{
	struct mrc_hello *hello = &peer->hello;
	u8 partner = hello->pairing.partner[ours];
	u32 theirs = hello->remote.planes;

	if (!(planes_to_pair(hello) & BIT(ours))) {
		mrc_pairing_forget(&hello->pairing, BIT(ours), MRC_ALL_PLANES);
		theirs = 0;
	} else if (!all && mrc_pairing_is_content(&hello->pairing, ours)) {
		theirs &= BIT(partner);
	}
	if (!partner && hello->direct & ~hello->held & BIT(ours))
		theirs |= BIT(0);
	for (; theirs; theirs &= theirs - 1)
		ask_address(peer, ours, __ffs(theirs), flags);
}

static void invite_peer(struct mrc_peer *peer)
{
	struct mrc_flow flow = flow_between(peer, &peer->hops.ends);
	struct mrc_hello *hello = &peer->hello;
	u32 planes = hello->direct & ~hello->held, skipped;

	if (!planes || hello->refusals >= MAX_REFUSALS)
		return;
	for (skipped = hello->round % hweight32(planes); skipped; skipped--)
		planes &= planes - 1;
	mrc_hello_send(&flow, __ffs(planes), MRC_HELLO_INVITE, hello->invitation, NULL);
}

static void send_round(struct mrc_peer *peer, bool all, u8 flags)
{
	struct mrc_hello *hello = &peer->hello;
	u32 left;

	hello->round++;
	read_direct_routes(peer);
	hold_planes(peer);
	judge_diversion(peer);
	if (hello->speaks && hello->diverted) {
		mrc_pairing_forget(&hello->pairing, MRC_ALL_PLANES, MRC_ALL_PLANES);
	} else if (hello->speaks) {
		for (left = asking_planes(peer); left; left &= left - 1)
			ask_from_plane(peer, __ffs(left), all, flags);
	} else if (hello->refusals < MAX_REFUSALS && (hello->prompted || stands_to_gain(peer))) {
		invite_peer(peer);
	} else {
		hello->tries = 0;
	}
}

static void start_quick_rounds(struct mrc_hello *hello)
{
	hello->tries = QUICK_ROUNDS;
	hello->next_try = jiffies;
	timer_reduce(&hello->timer, jiffies);
}

static void run_due_round(struct mrc_peer *peer)
{
	struct mrc_hello *hello = &peer->hello;
	bool check = READ_ONCE(hello->busy) && time_after_eq(jiffies, hello->next_check);
	bool quick;

	if (read_own_addresses(peer))
		start_quick_rounds(hello);
	quick = hello->tries && time_after_eq(jiffies, hello->next_try);
	if (quick)
		hello->next_try = jiffies + (FIRST_WAIT << (QUICK_ROUNDS - hello->tries--));
	if (check) {
		WRITE_ONCE(hello->next_check, jiffies + CHECK_INTERVAL);
		WRITE_ONCE(hello->busy, false);
		mrc_pairing_check(&hello->pairing, asking_planes(peer));
	}
	if (!hello->enabled)
		hello->tries = 0;
	else if (quick || check || hello->prompted)
		send_round(peer, quick || hello->prompted, quick || check ? 0 : MRC_HELLO_PROMPTED);
	hello->prompted = false;
	mrc_hello_publish(peer);

	if (hello->tries)
		timer_reduce(&hello->timer, hello->next_try);
	if (READ_ONCE(hello->busy))
		timer_reduce(&hello->timer, hello->next_check);
}

static void hello_timer(struct timer_list *timer)
{
	struct mrc_peer *peer = timer_container_of(peer, timer, hello.timer);

	guard(rcu)();
	spin_lock(&peer->lock);
	if (!peer->closed && peer->hello.enabled)
		run_due_round(peer);
	spin_unlock(&peer->lock);
}

void mrc_hello_init(struct mrc_peer *peer, bool forced)
{
	struct mrc_hello *hello = &peer->hello;

	timer_setup(&hello->timer, hello_timer, 0);
	hello->enabled = !peer->hops.loopback && !mrc_route_overhead(peer->flow.route);
	hello->forced = forced;
	hello->invitation = get_random_u16();
	hello->next_check = jiffies + CHECK_INTERVAL;
	hello->hold_end = jiffies + MAX_HOLD;
	get_random_bytes(&hello->secret, sizeof(hello->secret));

	guard(rcu)();
	if (hello->enabled)
		run_due_round(peer);
}

void mrc_hello_cleanup(struct mrc_peer *peer)
{
	timer_shutdown_sync(&peer->hello.timer);
	mrc_hello_withdraw(peer);
}

void mrc_hello_review(struct mrc_peer *peer, bool planes_changed)
{
	struct mrc_hello *hello = &peer->hello;

	/* The next round finds the route again, if it is still there. */
	if (planes_changed)
		hello->routed = false;
	if (hello->enabled && (read_own_addresses(peer) || planes_changed ||
			       (hello->speaks && mrc_filter_overhead(peers_port(peer)))))
		start_quick_rounds(hello);
	mrc_hello_publish(peer);
}

bool mrc_hello_take_reply(struct mrc_peer *peer, const struct mrc_packet *pkt)
{
	struct mrc_hello *hello = &peer->hello;

	if (!hello->enabled || (u16)pkt->psn != hello->invitation)
		return false;
	if (hello->speaks)
		return true;
	if (pkt->opcode == MRC_OP_ENDPOINT_RESPONSE) {
		hello->refusals += hello->refusals < MAX_REFUSALS;
	} else {
		hello->speaks = true;
		hello->refusals = 0;
		start_quick_rounds(hello);
	}
	return true;
}

static bool answers_a_question(const struct mrc_peer *peer, const struct mrc_frame *frame,
			       const struct mrc_hello_message *answer)
{
	struct mrc_ends ends;

	if (!peer->hello.speaks || !answer->from_plane || answer->from_plane > MRC_MAX_PLANES ||
	    answer->to_plane > MRC_MAX_PLANES || answer->arrival_plane > MRC_MAX_PLANES ||
	    peer->hello.round - be32_to_cpu(answer->round) >= ROUNDS_AWAITED)
		return false;
	ends = ends_of_question(peer, answer->from_plane, answer->to_plane);
	return ipv6_addr_equal(&frame->saddr, &ends.daddr) &&
	       ipv6_addr_equal(&frame->daddr, &ends.saddr) &&
	       answer->nonce == nonce_of(&peer->hello, &ends, answer);
}

/*
 * The key counts only between the GIDs, where nobody but the peer has seen the nonce.
 * If IPsec protects what comes that way, it has to protect every other way too.
 */
static bool proves_itself(struct mrc_hello *hello, const struct mrc_arrival *arrival,
			  const struct mrc_hello_message *answer)
{
	const struct mrc_frame *frame = &arrival->frame;
	bool protected = secpath_exists(arrival->skb);

	if (answer->flags & MRC_HELLO_KEYED && ipv6_addr_equal(&frame->saddr, &answer->teller) &&
	    ipv6_addr_equal(&frame->daddr, &answer->asker)) {
		hello->key.key[0] = le64_to_cpu(answer->key[0]);
		hello->key.key[1] = le64_to_cpu(answer->key[1]);
		hello->keyed = true;
		if (protected && !hello->protected)
			mrc_pairing_forget(&hello->pairing, MRC_ALL_PLANES, MRC_ALL_PLANES);
		hello->protected = protected;
	}
	return hello->keyed && (protected || !hello->protected) &&
	       answer->proof == mrc_hello_proof(answer, &frame->saddr, &frame->daddr, &hello->key);
}

static void take_listing(struct mrc_hello *hello, const struct mrc_hello_message *answer)
{
	u32 round = be32_to_cpu(answer->round);
	struct mrc_listing remote;

	if (!(answer->flags & MRC_HELLO_LISTED) || (s32)(round - hello->listed_round) < 0)
		return;
	hello->listed_round = round;
	mrc_listing_decode(&remote, &answer->teller, answer);
	if (mrc_listings_equal(&remote, &hello->remote))
		return;
	mrc_pairing_forget(&hello->pairing, MRC_ALL_PLANES,
			   differing_planes(&remote, &hello->remote));
	hello->remote = remote;
	start_quick_rounds(hello);
}

/* Whether no further quick round could teach anything. */
static bool all_is_known(const struct mrc_peer *peer)
{
	const struct mrc_hello *hello = &peer->hello;
	u32 left;

	for (left = asking_planes(peer); left; left &= left - 1) {
		u8 ours = __ffs(left);

		if (planes_to_pair(hello) & BIT(ours) ?
			    !mrc_pairing_is_content(&hello->pairing, ours) :
			    hello->direct & BIT(ours) && !hello->arrival[ours])
			return false;
	}
	/* The peer learns of a change from our questions, and the first may have been lost. */
	return hello->tries < QUICK_ROUNDS - 1 && !mrc_pairing_waits(&hello->pairing);
}

bool mrc_hello_take_answer(struct mrc_peer *peer, const struct mrc_arrival *arrival,
			   const struct mrc_hello_message *answer)
{
	u8 ours = answer->from_plane, theirs = answer->to_plane;
	struct mrc_hello *hello = &peer->hello;

	if (!answers_a_question(peer, &arrival->frame, answer) ||
	    !proves_itself(hello, arrival, answer))
		return false;
	if (theirs && !hello->diverted)
		mrc_pairing_answered(&hello->pairing, ours, theirs,
				     peer->greeted || answer->flags & MRC_HELLO_OPEN);
	take_listing(hello, answer);
	mrc_hello_publish(peer);
	if (theirs == hello->pairing.partner[ours])
		hello->arrival[ours] = answer->arrival_plane;
	if (all_is_known(peer))
		hello->tries = 0;
	return true;
}

/* Anyone could have sent the question, so it is only a reason to ask for ourselves. */
void mrc_hello_take_question(struct mrc_peer *peer, const struct mrc_frame *frame,
			     const struct mrc_hello_message *question)
{
	struct mrc_hello *hello = &peer->hello;
	bool news = !hello->keyed || !mrc_flow_receives(&peer->flow, frame) ||
		    mrc_pairing_waits(&hello->pairing);
	struct mrc_listing claimed;

	if (!news && question->flags & MRC_HELLO_LISTED) {
		mrc_listing_decode(&claimed, &question->asker, question);
		news = !mrc_listings_equal(&claimed, &hello->remote);
	}
	if (!news || !hello->enabled || hello->prompted || question->flags & MRC_HELLO_PROMPTED ||
	    !mrc_quota_take(&hello->prompts, PROMPTS_PER_SECOND))
		return;
	hello->refusals = 0;
	hello->prompted = true;
	timer_reduce(&hello->timer, jiffies);
}
