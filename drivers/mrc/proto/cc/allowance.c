// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/time64.h>

#include "allowance.h"
#include "pipe.h"

#define LOSS_RATE_PACKETS 64
/*
 * Rates of loss. Only a crowd loses as much as the first two; a link that did would be called
 * broken. The crowd then settles a little above the third.
 */
#define CROWD_DROPS (MRC_NSCC_ONE / 3)
#define CROWD_TRIMS (MRC_NSCC_ONE / 4)
#define CROWD_GOES_ON (MRC_NSCC_ONE / 8)
#define CROWDED_ROUNDS 24
/* Pacing goes down to a packet in so many round trips. */
#define LEAST_PACE 64

/* A queue that TCP fills overflows less often than this, in round trips; a bad link does not. */
#define RARE_LOSS 8
/* CUBIC's times are counted in these, which are nearly a quarter of a second. */
#define CUBIC_TIME_SHIFT 28
/* Its curve is 0.4 packets for a second cubed, which is one for so many of those cubed. */
#define CUBIC_TIME_CUBED 129
#define MAX_CUBIC_TIME 128

static void average_loss(struct mrc_allowance *allowance, u32 bytes, u32 mtu, bool lost)
{
	u32 span = LOSS_RATE_PACKETS * mtu;
	u64 sum;

	bytes = min(bytes, span);
	sum = (u64)allowance->loss_rate * (span - bytes) + (lost ? (u64)MRC_NSCC_ONE * bytes : 0);
	allowance->loss_rate = div_u64(sum, span);
}

void mrc_allowance_deliver(struct mrc_allowance *allowance, u32 bytes, u32 mtu, bool delayed)
{
	if (allowance->loss_rate)
		average_loss(allowance, bytes, mtu, false);
	if (delayed)
		allowance->queued = CROWDED_ROUNDS;
}

/* Above a packet, all senders must judge alike, or those that have yielded would starve. */
static bool is_in_a_crowd(const struct mrc_allowance *allowance, const struct mrc_loss *loss)
{
	if (loss->trimmed)
		return allowance->loss_rate > CROWD_TRIMS;
	return allowance->loss_rate > (allowance->crowded ? CROWD_GOES_ON : CROWD_DROPS);
}

static void yield_to_crowd(struct mrc_allowance *allowance, u64 now, const struct mrc_load *load)
{
	u32 window = min(allowance->bytes, load->cwnd);
	/* With no sign of a queue, sending less than a packet would help nobody. */
	bool paces = allowance->queued || !load->rtt;
	u32 least = paces ? load->mtu / LEAST_PACE : min(window, load->mtu);

	allowance->bytes = max(window / 8 * 5, least);
	allowance->crowded = allowance->bytes < load->mtu ? CROWDED_ROUNDS : 0;
	allowance->plateau = now;
}

/*
 * CUBIC's cut, RFC 9438. It costs nothing to give up what stands in a queue, whatever lost
 * the packet. But a base RTT that was measured beside TCP hides some of that queue, so a
 * @rare loss is cut for in full. If the path then runs empty, two rounds make up for it.
 */
static void yield_to_tcp(struct mrc_allowance *allowance, u64 now, const struct mrc_load *load,
			 bool rare)
{
	u32 window = min(allowance->bytes, load->cwnd), time = 0;
	u32 least = rare ? min(load->floor, MRC_FAIR_PACKETS * load->mtu) : load->floor;
	u32 kept = max3(window / 10 * 7, least, load->mtu);

	if (kept >= window)
		return;
	allowance->bytes = kept;
	while (time < MAX_CUBIC_TIME &&
	       time * time * time / CUBIC_TIME_CUBED * load->mtu < window - kept)
		time++;
	allowance->plateau = now + ((u64)time << CUBIC_TIME_SHIFT);
}

void mrc_allowance_lose(struct mrc_allowance *allowance, u64 now, const struct mrc_loss *loss,
			const struct mrc_load *load)
{
	bool rare = now > allowance->episode + RARE_LOSS * load->rtt && load->rtt > MRC_SLACK_TIME;

	if (!loss->unsent)
		average_loss(allowance, loss->size, load->mtu, true);
	/* It takes a round trip to learn of a loss, and another for a cut to show. */
	if (now <= allowance->episode + 2 * load->rtt)
		return;
	allowance->episode = now;

	if (is_in_a_crowd(allowance, loss))
		yield_to_crowd(allowance, now, load);
	else if (!loss->trimmed && load->rtt && loss->inflight >= load->cwnd / 4)
		yield_to_tcp(allowance, now, load, rare);
}

/*
 * The slope of CUBIC's curve, or else of Reno's. Each drain and each loss costs us round
 * trips that TCP does not lose, so the slope is steeper where those are very long.
 */
static u32 tcp_growth(const struct mrc_allowance *allowance, u64 now, const struct mrc_load *load)
{
	u64 apart = max(now, allowance->plateau) - min(now, allowance->plateau);
	u64 time = min_t(u64, apart >> CUBIC_TIME_SHIFT, MAX_CUBIC_TIME);
	u64 slope = 3 * time * time * load->mtu / CUBIC_TIME_CUBED;
	u64 bytes = slope * load->rtt >> CUBIC_TIME_SHIFT;

	bytes *= min_t(u64, 1 + (load->rtt >> (CUBIC_TIME_SHIFT - 1)), 4);
	return min_t(u64, max_t(u64, bytes, load->mtu / 2), allowance->bytes / 2);
}

/*
 * The first term fixes the rate of loss, whatever the size of the crowd. The second is the
 * same for each RTT that passes, of which a paced round has many, and evens the shares out.
 */
static u32 crowd_growth(u32 bytes, u32 mtu)
{
	return bytes / 32 + 1 + mtu * mtu / bytes / 16384;
}

u32 mrc_allowance_raise(struct mrc_allowance *allowance, u64 now, const struct mrc_load *load)
{
	u32 bytes = allowance->bytes, growth;

	allowance->queued -= !!allowance->queued;
	if (bytes == MRC_NO_ALLOWANCE)
		return 0;
	if (bytes >= load->mtu)
		allowance->crowded = 0;
	if (allowance->crowded) {
		allowance->crowded--;
		allowance->bytes += crowd_growth(bytes, load->mtu);
		return 0;
	}

	growth = tcp_growth(allowance, now, load);
	/* While there is no queue, there is nothing to share. */
	allowance->bytes = max(bytes + growth, min(load->floor, bytes + bytes / 4));
	if (allowance->bytes / 8 > load->cwnd)
		allowance->bytes = MRC_NO_ALLOWANCE;
	return growth;
}
