/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* What is kept for a peer, by peer.c and by the two parts that it drives. */
#ifndef MRC_STEER_PEER_STATE_H
#define MRC_STEER_PEER_STATE_H

#include <linux/timer.h>

#include "../core/quota.h"
#include "../proto/path/endpoint.h"
#include "../proto/path/mtu.h"
#include "../proto/path/pairing.h"
#include "flow.h"
#include "hello_message.h"

/* Finds a peer by the source of a packet. */
struct mrc_sender_key {
	struct hlist_node link;
	const struct in6_addr *addr;
	struct mrc_peer *peer;
};

/**
 * struct mrc_hello - under the peer's lock, except for @busy
 * @busy: a QP has sent since the last check
 * @enabled: there is a network between the two, and no SRv6
 * @forced: say hello even if no plane stands to gain
 * @speaks: the peer has answered an invitation with an offer
 * @keyed: @key and @remote have come
 * @protected: they came through IPsec
 * @routed: the GIDs have had a route since their port last came up
 * @diverted: the host has since routed the peer's GID elsewhere
 * @prompted: the peer's question calls for a round of ours
 * @refusals: invitations that drew only the answer of any MRC device
 * @tries: quick rounds that are left
 * @invitation: the id of the invitations
 * @arrival: by our plane, the peer's plane that its last question came in by; or 0
 * @direct: planes that have a route between the GIDs
 * @held: those of them that are expected to get addresses of their own
 * @round: counts the rounds of questions
 * @listed_round: the round whose answer gave @remote
 * @next_try: when the next quick round is due, in jiffies
 * @next_check: likewise the next check, if the peer is busy then
 * @hold_end: likewise when to stop holding planes back for a peer that has not answered
 * @prompts: limits the rounds that questions prompt, since anyone can send one
 * @secret: makes the nonces
 * @key: the peer's, for the proofs
 * @local: our addresses
 * @remote: those that the peer claims
 * @pairing: which of them are proven, and which go together
 * @published: what the data path sees of that, or NULL
 * @timer: sends all questions; idle with the peer
 */
struct mrc_hello {
	bool busy;
	bool enabled;
	bool forced;
	bool speaks;
	bool keyed;
	bool protected;
	bool routed;
	bool diverted;
	bool prompted;
	u8 refusals;
	u8 tries;
	u16 invitation;
	u8 arrival[MRC_MAX_PLANES + 1];
	u32 direct;
	u32 held;
	u32 round;
	u32 listed_round;
	unsigned long next_try;
	unsigned long next_check;
	unsigned long hold_end;
	struct mrc_quota prompts;
	siphash_key_t secret;
	siphash_key_t key;
	struct mrc_listing local;
	struct mrc_listing remote;
	struct mrc_pairing pairing;
	struct mrc_published *published;
	struct timer_list timer;
};

/**
 * struct mrc_mtu_watch - runs proto/path/mtu.c for a peer
 * @dormant: a plane is too small, and only new traffic will have it tried again
 * @pmtus: a bit for the path MTU of each QP that has connected to the peer
 * @flow: the peer's
 * @peer_planes: those that the peer reports as working
 * @lock: may be taken under a QP's
 * @state: the search, and what it has found
 * @timer: sends all probes and events, and so keeps them in order; idle with the peer
 */
struct mrc_mtu_watch {
	bool dormant;
	atomic_t pmtus;
	const struct mrc_flow *flow;
	const u32 *peer_planes;
	spinlock_t lock; /* @state, and writes to @dormant */
	struct mrc_mtu state;
	struct timer_list timer;
};

/**
 * struct mrc_peer - what all QPs between two addresses share, if they have the same route
 * @flow: for endpoint operations; it holds the route
 * @hops: its next hop on each plane
 * @planes: ours that lead to a working plane of the peer, for QPs to read without a lock
 * @lock: taken only for endpoint operations
 * @status: the exchange of port status updates
 * @closed: the last QP has gone
 * @timer: repeats updates; idle while all is well
 * @mtu: looks for planes whose MTU is too small
 * @hello: learns the peer's address on each plane
 * @greeted: an administrator has made it, and no QP can use it
 * @greeting_end: when it then goes, in jiffies
 * @users: QPs; under steer->lock
 * @key: its place in a listing, with room for a plane's number in the low byte
 * @sender: in steer->senders, for its GID
 * @link: in steer->peers
 * @rcu: for freeing
 */
struct mrc_peer {
	struct mrc_flow flow;
	struct mrc_nexthops hops;
	u32 planes;
	spinlock_t lock; /* the next two, and @hello */
	struct mrc_port_status status;
	bool closed;
	struct timer_list timer;
	struct mrc_mtu_watch mtu;
	struct mrc_hello hello;
	bool greeted;
	unsigned long greeting_end;
	unsigned int users;
	u64 key;
	struct mrc_sender_key sender;
	struct hlist_node link;
	struct rcu_head rcu;
};

#endif /* MRC_STEER_PEER_STATE_H */
