// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sets a requester up, and passes settings and questions on to its channel and its paths. */
#include "requester_internal.h"

size_t mrc_req_size(const struct mrc_req_config *config)
{
	return sizeof(struct mrc_req) + config->max_messages * sizeof(struct mrc_posted) +
	       mrc_flight_size(config->channel.mpr) + mrc_ev_size(config->ev_count);
}

struct mrc_req *mrc_req_init(void *storage, const struct mrc_req_config *config)
{
	const struct mrc_tx_config *channel = &config->channel;
	struct mrc_req *req = storage;
	u8 *rest = (u8 *)&req->ring[config->max_messages];

	req->max_messages = config->max_messages;
	req->max_wimm = config->max_wimm;
	req->max_rd_atomic = max_t(u8, config->max_rd_atomic, 1);
	req->rnr_retry = config->rnr_retry;
	req->rnr_timer = config->rnr_timer;
	mrc_ev_init(&req->pool, rest + mrc_flight_size(channel->mpr), &channel->conn,
		    config->ev_count, &channel->qpcc->shares);
	mrc_health_init(&req->health, &req->pool);
	mrc_tx_init(&req->tx, rest, channel, &req->pool, &req->health);
	return req;
}

void mrc_req_leave(struct mrc_req *req)
{
	mrc_tx_leave(&req->tx);
}

void mrc_req_unsent(struct mrc_req *req, u64 now, u32 psn)
{
	mrc_tx_unsent(&req->tx, now, psn);
}

u64 mrc_req_deadline(const struct mrc_req *req)
{
	return mrc_tx_deadline(&req->tx);
}

void mrc_req_expire(struct mrc_req *req, u64 now)
{
	mrc_tx_expire(&req->tx, now);
}

void mrc_req_keep_alive(struct mrc_req *req, u64 now, const struct mrc_packet *pkt)
{
	if (mrc_opcode_has(pkt->opcode, MRC_PKT_DATA) && !mrc_packet_is_trimmed(pkt))
		mrc_tx_keep_alive(&req->tx, now);
}

void mrc_req_await_neighbour(struct mrc_req *req)
{
	mrc_tx_await_neighbour(&req->tx);
}

void mrc_req_abort(struct mrc_req *req, enum mrc_status status)
{
	mrc_tx_abort(&req->tx, status);
}

enum mrc_status mrc_req_status(const struct mrc_req *req)
{
	return req->tx.status;
}

void mrc_req_set_planes(struct mrc_req *req, u64 now, u32 planes)
{
	mrc_health_set_local(&req->health, now, planes);
}

void mrc_req_set_peer_planes(struct mrc_req *req, u64 now, u32 planes)
{
	mrc_health_set_peer(&req->health, now, planes);
}

void mrc_req_set_evs(struct mrc_req *req, const struct mrc_ev_set *set)
{
	mrc_ev_use_set(&req->pool, set);
}

void mrc_req_set_cc(struct mrc_req *req, const struct mrc_cc_profile *profile)
{
	mrc_tx_set_cc(&req->tx, profile);
}

u32 mrc_req_next_psn(const struct mrc_req *req)
{
	return req->tx.flight.next & MRC_PSN_MASK;
}

void mrc_req_query(const struct mrc_req *req, struct mrc_req_info *info)
{
	*info = (struct mrc_req_info){
		.smoothed_rtt = req->tx.rtt->smoothed,
		.base_rtt = mrc_cc_base_rtt(req->tx.cc),
		.cwnd = mrc_cc_window(req->tx.cc),
		.inflight = mrc_tx_inflight(&req->tx),
		.active_evs = mrc_ev_active(&req->pool),
		.bad_evs = req->pool.bad,
		.planes = mrc_ev_data_planes(&req->pool),
		.mpr = req->tx.mpr,
	};
}

void mrc_req_count_bad_evs(const struct mrc_req *req, u16 *bad)
{
	const struct mrc_ev_pool *pool = &req->pool;
	unsigned int plane, i;

	for (plane = 0; pool->bad && plane < MRC_MAX_PLANES; plane++)
		for (i = 0; i < pool->planes[plane].count; i++)
			if (pool->evs[pool->planes[plane].first + i].state == MRC_EV_ASSUMED_BAD)
				bad[plane]++;
}

bool mrc_req_ev_from(const struct mrc_req *req, u32 id, struct mrc_req_ev *info)
{
	for (; id < MRC_EV_IDS; id = mrc_ev_id(mrc_ev_plane(id) + 1, 0)) {
		const struct mrc_ev *ev = mrc_ev_find(&req->pool, id);

		if (!ev)
			continue;
		*info = (struct mrc_req_ev){ .entropy = mrc_ev_entropy(&req->pool, id),
					     .id = id,
					     .index = mrc_ev_index(id),
					     .plane = mrc_ev_plane(id),
					     .state = ev->state,
					     .active = ev->position != MRC_NO_EV };
		return true;
	}
	return false;
}
