// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The requester's set-up, and its queue of messages. */
#include "req.h"
#include "../channel/storage.h"

static size_t lay_out(const struct mrc_req_config *config, void *base,
		      struct mrc_messages *messages, struct mrc_flight *flight,
		      struct mrc_ev_pool *table)
{
	u32 ring = mrc_ring_size(config->channel.mpr), evs = mrc_ev_capacity(config->ev_count);
	struct mrc_storage storage = { base };

	mrc_storage_take(&storage, 1, sizeof(struct mrc_req));
	flight->delivered = mrc_storage_take_bitmap(&storage, ring);
	flight->lost = mrc_storage_take_bitmap(&storage, ring);
	table->evs = mrc_storage_take(&storage, evs, sizeof(*table->evs));
	table->order = mrc_storage_take(&storage, evs, sizeof(*table->order));
	messages->ring = mrc_storage_take(&storage, config->max_messages, sizeof(*messages->ring));
	flight->slots = mrc_storage_take(&storage, ring, sizeof(*flight->slots));
	return storage.used;
}

size_t mrc_req_size(const struct mrc_req_config *config)
{
	struct mrc_messages messages;
	struct mrc_ev_pool table;
	struct mrc_flight flight;

	return lay_out(config, NULL, &messages, &flight, &table);
}

struct mrc_req *mrc_req_init(void *storage, const struct mrc_req_config *config)
{
	struct mrc_req *req = storage;

	lay_out(config, storage, &req->messages, &req->flight, &req->health.table);
	req->config = *config;
	req->remembered = config->channel.first_psn;
	req->acked = config->channel.first_psn;
	req->sacked = config->channel.first_psn;
	req->mpr = config->channel.mpr;
	mrc_flight_init(&req->flight, config->channel.first_psn);
	mrc_cc_init(&req->cc, config->channel.conn.observer,
		    mrc_req_nominal_size(req, config->channel.conn.pmtu, true),
		    config->channel.mpr * MRC_MPR_UNIT, config->channel.peer_trim_nack);
	mrc_health_init(&req->health, &config->channel.conn, config->ev_count);
	return req;
}

void mrc_req_post(struct mrc_req *req, const struct mrc_message *message)
{
	*mrc_req_message(req, req->messages.posted++) = (struct mrc_posted){
		.remote_addr = message->remote_addr,
		.rkey = message->rkey,
		.length = message->length,
		.imm = message->imm,
		.rqmsn = message->has_imm ? ++req->messages.rqmsn : 0,
		.has_imm = message->has_imm,
		.solicited = message->has_imm && message->solicited,
		.signaled = message->signaled,
		.fenced = message->fenced,
	};
}

/* @seq has been sent. If it has been acknowledged too, this is the oldest message that has not. */
u32 mrc_req_message_of(const struct mrc_req *req, u32 seq)
{
	u32 number = req->messages.acked;

	while (number != req->messages.sending &&
	       mrc_seq_before(mrc_req_message(req, number)->last, seq))
		number++;
	return number;
}

bool mrc_req_complete(struct mrc_req *req, enum mrc_status *status)
{
	struct mrc_messages *messages = &req->messages;

	if (messages->completed != messages->acked)
		*status = MRC_STATUS_OK;
	else if (req->status != MRC_STATUS_OK && messages->completed != messages->posted)
		*status = messages->acked++ == messages->failed ? req->status : MRC_STATUS_FLUSHED;
	else
		return false;
	messages->completed++;
	return true;
}

void mrc_req_abort(struct mrc_req *req, enum mrc_status status)
{
	if (req->status != MRC_STATUS_OK)
		return;
	req->status = status;
	req->messages.failed = req->messages.acked;
}

/* Fails the unreadable message if its turn has come. It may also have arrived after all. */
void mrc_req_check_source(struct mrc_req *req)
{
	struct mrc_messages *messages = &req->messages;

	if (likely(!messages->unreadable) || mrc_seq_before(messages->acked, messages->failed))
		return;
	messages->unreadable = false;
	if (messages->acked == messages->failed)
		mrc_req_abort(req, MRC_STATUS_LOCAL_ERROR);
}

void mrc_req_source_lost(struct mrc_req *req, u32 message)
{
	/* Only earlier messages are still sent, so each call names an earlier one. */
	req->messages.failed = message;
	req->messages.unreadable = true;
	mrc_req_check_source(req);
}

enum mrc_status mrc_req_status(const struct mrc_req *req)
{
	return req->status;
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
	mrc_ev_use_set(&req->health.table, set);
}

void mrc_req_set_cc(struct mrc_req *req, const struct mrc_cc_profile *profile)
{
	mrc_cc_set_profile(&req->cc, profile);
}

u32 mrc_req_next_psn(const struct mrc_req *req)
{
	return req->flight.next & MRC_PSN_MASK;
}

void mrc_req_query(const struct mrc_req *req, struct mrc_req_info *info)
{
	const struct mrc_ev_pool *table = &req->health.table;

	*info = (struct mrc_req_info){
		.smoothed_rtt = req->rtt.smoothed,
		.base_rtt = req->cc.nscc.params.base_rtt,
		.cwnd = req->cc.nscc.cwnd,
		.inflight = mrc_req_inflight(req),
		.active_evs = mrc_ev_active(table),
		.bad_evs = table->bad,
		.planes = table->usable & table->stocked,
		.mpr = req->mpr,
	};
}

bool mrc_req_ev_from(const struct mrc_req *req, u32 id, struct mrc_req_ev *info)
{
	const struct mrc_ev_pool *table = &req->health.table;

	for (; id < MRC_EV_IDS; id = mrc_ev_id(mrc_ev_plane(id) + 1, 0)) {
		const struct mrc_ev *ev = mrc_ev_find(table, id);

		if (!ev)
			continue;
		*info = (struct mrc_req_ev){ .entropy = mrc_ev_entropy(table, id),
					     .id = id,
					     .index = mrc_ev_index(id),
					     .plane = mrc_ev_plane(id),
					     .state = ev->state,
					     .active = ev->position != MRC_NO_EV };
		return true;
	}
	return false;
}
