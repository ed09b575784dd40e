/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Finds the planes that pass small packets to a peer but not full ones, and their MTU.
 *
 * Nothing is sent until the QPs' losses single a plane out. Then padded EV probes
 * bisect its MTU. Each round sends a trial size and, behind it on the same path, a
 * control of a size that has passed. Only a round whose control is answered counts
 * against the trial, so a dead plane gives no result. The last two sizes are one step
 * apart, and loss or congestion cannot tell those apart for long.
 *
 * MRC does not oblige a peer to answer a padded probe. So nothing is concluded
 * unless it has answered a full-size one, the witness, on another plane.
 *
 * Sizes are those of the outermost IP packet.
 */
#ifndef MRC_PROTO_PATH_MTU_H
#define MRC_PROTO_PATH_MTU_H

#include "../connection.h"

/* The length of every MRC packet is a multiple of this. */
#define MRC_MTU_STEP 4
/* The most that are due at once: a round, and a recheck of every plane. */
#define MRC_MTU_PROBES (3 + MRC_MAX_PLANES)

/**
 * struct mrc_mtu_limits - what the caller knows without probing
 * @planes: those that are up at both ends
 * @plain: the size of a probe without padding
 * @full: that of the QPs' largest packet
 * @ports: the MTU of each local port by its number less one, or 0 if there is none
 */
struct mrc_mtu_limits {
	u32 planes;
	u16 plain;
	u16 full;
	u16 ports[MRC_MAX_PLANES];
};

struct mrc_mtu_probe {
	u32 path; /* random bits to choose the EV by */
	u16 id;
	u16 size;
	u8 plane;
};

/**
 * struct mrc_mtu_search - the bisection of one plane
 * @round_start: when the probes of this round left
 * @id: of the first of them
 * @low: the largest size that has passed
 * @high: the least that seems not to
 * @trial: the size that is being tried
 * @plane: or 0 between searches
 * @witness: the plane that the last witness took
 * @answers: mask of this round's probes that have been answered
 * @strikes: rounds in which only the control passed, since @trial was chosen
 * @silences: rounds in a row in which neither passed
 * @rounds: in all
 * @witnessed: the peer answers full-size probes
 */
struct mrc_mtu_search {
	u64 round_start;
	u16 id;
	u16 low;
	u16 high;
	u16 trial;
	u8 plane;
	u8 witness;
	u8 answers;
	u8 strikes;
	u8 silences;
	u8 rounds;
	bool witnessed;
};

/**
 * struct mrc_mtu - what is known of the planes to one peer
 * @search: one runs at a time
 * @random: for ids and paths
 * @next_search: none starts before this
 * @next_repeat: until then, losses on a plane in @small are no news
 * @next_recheck: the planes in @small are not tried again before this
 * @searches: how many have ended; the caller may clear it
 * @small: planes whose MTU is too small
 * @own_port: those of them where that is the local port's
 * @changed: planes with news; the caller clears it
 * @silent: planes that a QP has given up, and that have not answered since
 * @suspects: planes that wait for a search
 * @rechecked: planes whose last recheck has had no answer
 * @found: the MTU of each plane by its number less one; 0 unless it is in @small
 * @recheck_id: a recheck's id is this plus its plane
 * @last_searched: the suspects take turns
 * @streak_plane: the plane of the last EV that went bad
 * @streak: how many in a row were on it
 * @recheck_wanted: see mrc_mtu_want_recheck()
 */
struct mrc_mtu {
	struct mrc_mtu_search search;
	u64 random;
	u64 next_search;
	u64 next_repeat;
	u64 next_recheck;
	u32 searches;
	u32 small;
	u32 own_port;
	u32 changed;
	u32 silent;
	u32 suspects;
	u32 rechecked;
	u16 found[MRC_MAX_PLANES];
	u16 recheck_id;
	u8 last_searched;
	u8 streak_plane;
	u8 streak;
	bool recheck_wanted;
};

void mrc_mtu_init(struct mrc_mtu *mtu, u64 seed);

/* Takes an event of one of the peer's QPs. */
void mrc_mtu_observe(struct mrc_mtu *mtu, u64 now, const struct mrc_event *event);

/* Asks for one more look at the planes that are too small. An idle peer gets none. */
void mrc_mtu_want_recheck(struct mrc_mtu *mtu);

/* Takes the response to an EV probe; false if @id is none of ours. */
bool mrc_mtu_answered(struct mrc_mtu *mtu, u16 id);

/* When to call mrc_mtu_advance(), or MRC_NEVER. Each call here may change it. */
u64 mrc_mtu_deadline(const struct mrc_mtu *mtu);

/* Draws the conclusions, and returns how many of MRC_MTU_PROBES @probes to send, in order. */
unsigned int mrc_mtu_advance(struct mrc_mtu *mtu, u64 now, const struct mrc_mtu_limits *limits,
			     struct mrc_mtu_probe *probes);

#endif /* MRC_PROTO_PATH_MTU_H */
