// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/minmax.h>
#include <linux/time64.h>

#include "entropy.h"
#include "mtu.h"

/* Loss that is spread over the planes all but never hits one of them so often in a row. */
#define SUSPECT_STREAK 32

/* A round lasts until its control is answered, within these bounds. */
#define MIN_ROUND (10 * NSEC_PER_MSEC)
#define MAX_ROUND (500 * NSEC_PER_MSEC)
#define SEARCH_PAUSE NSEC_PER_SEC
#define REPEAT_PAUSE (30ULL * NSEC_PER_SEC)
#define RECHECK_PAUSE NSEC_PER_SEC

/*
 * A wrong turn of the bisection shows at its end, and so may be cheap. A wrong result
 * needs loss to pick the same one of two like packets every time: one chance in 2^24.
 */
#define STRIKES_TO_BISECT 2
#define STRIKES_TO_CONCLUDE 24

/* A search gives up at any of these. */
#define MAX_SILENCES 6
#define MAX_ROUNDS_WITHOUT_WITNESS 6
#define MAX_ROUNDS 200

/* The probes of a round, in the order of sending. A full queue thus spares the trial first. */
enum role {
	WITNESS,
	TRIAL,
	CONTROL,
	ROLES
};

void mrc_mtu_init(struct mrc_mtu *mtu, u64 seed)
{
	*mtu = (struct mrc_mtu){ .random = seed };
}

static void suspect_plane(struct mrc_mtu *mtu, u64 now, u8 plane)
{
	if (plane != mtu->search.plane && (!(mtu->small & BIT(plane)) || now >= mtu->next_repeat))
		mtu->suspects |= BIT(plane);
}

void mrc_mtu_observe(struct mrc_mtu *mtu, u64 now, const struct mrc_event *event)
{
	u8 plane = event->plane;

	switch (event->id) {
	case MRC_EVENT_EV_PLANE_SILENT:
		mtu->silent |= BIT(plane);
		break;
	case MRC_EVENT_EV_PLANE_ANSWERED:
		/* It lost all its data, and yet it passes a probe. */
		if (mtu->silent & BIT(plane))
			suspect_plane(mtu, now, plane);
		mtu->silent &= ~BIT(plane);
		break;
	case MRC_EVENT_EV_BAD_LOSS:
		/* If small messages cross it between the large ones, it never falls silent. */
		mtu->streak = plane == mtu->streak_plane ? (mtu->streak + 1) % SUSPECT_STREAK : 1;
		mtu->streak_plane = plane;
		if (!mtu->streak)
			suspect_plane(mtu, now, plane);
		break;
	default:
		break;
	}
}

void mrc_mtu_want_recheck(struct mrc_mtu *mtu)
{
	mtu->recheck_wanted = mtu->small;
}

bool mrc_mtu_answered(struct mrc_mtu *mtu, u16 id)
{
	u16 role = id - mtu->search.id, plane = id - mtu->recheck_id;

	/* The answers to a search's last round may come after it has ended. */
	if (mtu->search.rounds && role < ROLES) {
		mtu->search.answers |= BIT(role);
		return true;
	}
	if (plane > MRC_MAX_PLANES || !(mtu->rechecked & BIT(plane)))
		return false;
	mtu->rechecked &= ~BIT(plane);
	if (plane != mtu->search.plane)
		mtu->suspects |= BIT(plane);
	return true;
}

static u64 search_deadline(const struct mrc_mtu *mtu)
{
	const struct mrc_mtu_search *search = &mtu->search;
	bool complete = search->answers & BIT(CONTROL);

	if (!search->plane)
		return mtu->suspects ? mtu->next_search : MRC_NEVER;
	/* The witness takes another plane, which may be the slower. */
	if (!search->witnessed && !(search->answers & (BIT(WITNESS) | BIT(TRIAL))))
		complete = false;
	return search->round_start + (complete ? MIN_ROUND : MAX_ROUND);
}

u64 mrc_mtu_deadline(const struct mrc_mtu *mtu)
{
	return min_t(u64, search_deadline(mtu),
		     mtu->recheck_wanted ? mtu->next_recheck : MRC_NEVER);
}

/* A @size of 0 means that full packets pass. */
static void record_mtu(struct mrc_mtu *mtu, u8 plane, u16 size, bool own_port)
{
	if (mtu->found[plane - 1] != size)
		mtu->changed |= BIT(plane);
	mtu->found[plane - 1] = size;
	mtu->small = (mtu->small & ~BIT(plane)) | (size ? BIT(plane) : 0);
	mtu->own_port = (mtu->own_port & ~BIT(plane)) | (own_port ? BIT(plane) : 0);
}

/* A local port needs no probe, and so no help from the peer. */
static void check_own_ports(struct mrc_mtu *mtu, const struct mrc_mtu_limits *limits)
{
	u8 plane;

	for (plane = 1; plane <= MRC_MAX_PLANES; plane++) {
		u16 port = limits->ports[plane - 1];

		if (!port) {
			/* A plane that has been deleted was not mended. */
			record_mtu(mtu, plane, 0, false);
			mtu->changed &= ~BIT(plane);
		} else if (port < limits->full) {
			record_mtu(mtu, plane, port, true);
		} else if (mtu->own_port & BIT(plane)) {
			record_mtu(mtu, plane, 0, false);
		}
	}
}

static void choose_trial(struct mrc_mtu_search *search)
{
	u16 steps = (search->high - search->low) / MRC_MTU_STEP;

	search->trial = search->low + (steps + 1) / 2 * MRC_MTU_STEP;
	search->strikes = 0;
}

/* Returns false if the search is over. */
static bool judge_round(struct mrc_mtu *mtu, const struct mrc_mtu_limits *limits)
{
	struct mrc_mtu_search *search = &mtu->search;

	search->witnessed |= search->answers & BIT(WITNESS);
	search->silences = search->answers & ~BIT(WITNESS) ? 0 : search->silences + 1;

	if (search->answers & BIT(TRIAL)) {
		if (search->trial >= limits->full) {
			record_mtu(mtu, search->plane, 0, false);
			return false;
		}
		search->low = search->trial;
		/* It was chance that this size failed before. */
		if (search->high == search->low)
			search->high = limits->full;
		choose_trial(search);
	} else if (search->answers & BIT(CONTROL) && search->witnessed) {
		search->strikes++;
		if (search->strikes == STRIKES_TO_CONCLUDE) {
			/* What stops all padding is a filter, and no MTU. */
			if (search->low > limits->plain)
				record_mtu(mtu, search->plane, search->low, false);
			return false;
		}
		if (search->strikes == STRIKES_TO_BISECT &&
		    search->trial > search->low + MRC_MTU_STEP) {
			search->high = search->trial;
			choose_trial(search);
		}
	}
	return search->silences < MAX_SILENCES &&
	       search->rounds < (search->witnessed ? MAX_ROUNDS : MAX_ROUNDS_WITHOUT_WITNESS);
}

static void end_search(struct mrc_mtu *mtu, u64 now)
{
	mtu->search.plane = 0;
	mtu->searches++;
	mtu->next_search = now + SEARCH_PAUSE;
	mtu->next_repeat = now + REPEAT_PAUSE;
}

static void begin_search(struct mrc_mtu *mtu, const struct mrc_mtu_limits *limits)
{
	mtu->last_searched = mrc_plane_after(mtu->suspects, mtu->last_searched);
	mtu->suspects &= ~BIT(mtu->last_searched);
	mtu->search = (struct mrc_mtu_search){
		.low = limits->plain,
		.high = limits->full,
		.trial = limits->full,
		.plane = mtu->last_searched,
		.witness = mtu->last_searched,
	};
}

/* Each round takes another path, so that one small link among many is not the plane's MTU. */
static unsigned int begin_round(struct mrc_mtu *mtu, u64 now, const struct mrc_mtu_limits *limits,
				struct mrc_mtu_probe *probes)
{
	struct mrc_mtu_search *search = &mtu->search;
	u32 others = limits->planes & ~mtu->small & ~BIT(search->plane);
	u32 path = mrc_random(&mtu->random);
	struct mrc_mtu_probe *next = probes;
	u16 id = mrc_random(&mtu->random);

	search->round_start = now;
	search->id = id;
	search->answers = 0;
	search->rounds++;
	if (!search->witnessed && others) {
		search->witness = mrc_plane_after(others, search->witness);
		*next++ =
			(struct mrc_mtu_probe){ path, id + WITNESS, limits->full, search->witness };
	}
	*next++ = (struct mrc_mtu_probe){ path, id + TRIAL, search->trial, search->plane };
	*next++ = (struct mrc_mtu_probe){ path, id + CONTROL, search->low, search->plane };
	return next - probes;
}

/* One step more than the MTU shows any rise. A search then says how far it has risen. */
static unsigned int recheck_planes(struct mrc_mtu *mtu, u64 now, u32 planes,
				   struct mrc_mtu_probe *probes)
{
	unsigned int count = 0;

	mtu->recheck_wanted = false;
	mtu->next_recheck = now + RECHECK_PAUSE;
	mtu->recheck_id = mrc_random(&mtu->random);
	mtu->rechecked = planes;
	for (; planes; planes &= planes - 1) {
		u8 plane = __ffs(planes);

		probes[count++] = (struct mrc_mtu_probe){
			.path = mrc_random(&mtu->random),
			.id = mtu->recheck_id + plane,
			.size = mtu->found[plane - 1] + MRC_MTU_STEP,
			.plane = plane,
		};
	}
	return count;
}

unsigned int mrc_mtu_advance(struct mrc_mtu *mtu, u64 now, const struct mrc_mtu_limits *limits,
			     struct mrc_mtu_probe *probes)
{
	struct mrc_mtu_search *search = &mtu->search;
	unsigned int count = 0;
	u32 planes;

	check_own_ports(mtu, limits);
	planes = limits->planes & ~mtu->own_port;
	mtu->suspects &= planes;
	/* With one plane there is no witness, so a search could only confirm a repair. */
	if (!(limits->planes & (limits->planes - 1)))
		mtu->suspects &= mtu->small;

	if (now >= search_deadline(mtu)) {
		if (!search->plane)
			begin_search(mtu, limits);
		else if (!(planes & BIT(search->plane)) || !judge_round(mtu, limits))
			end_search(mtu, now);
		if (search->plane)
			count = begin_round(mtu, now, limits, probes);
	}
	if (mtu->recheck_wanted && now >= mtu->next_recheck)
		count += recheck_planes(mtu, now, planes & mtu->small, probes + count);
	return count;
}
