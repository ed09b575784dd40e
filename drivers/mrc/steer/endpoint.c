// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Takes the packets that belong to no QP: passes them to the peers, and answers them. */

#include <kunit/visibility.h>

#include "peer.h"
#include "state.h"
#include "steer.h"

#define ANSWERS_TO_STRANGERS_PER_SECOND 10000

static bool is_hello_of_kind(const struct mrc_packet *pkt, enum mrc_hello_kind kind)
{
	u8 op = kind == MRC_HELLO_INVITE ? MRC_ENDPOINT_EV_PROBE : MRC_ENDPOINT_HELLO;

	return pkt->opcode == MRC_OP_ENDPOINT_REQUEST && pkt->endpoint.op == op &&
	       pkt->endpoint.vendor_info == kind;
}

static bool may_answer_sender(struct mrc_nic *nic, const struct mrc_packet *pkt, bool known)
{
	if (known || mrc_quota_take(&nic->steer->strangers, ANSWERS_TO_STRANGERS_PER_SECOND))
		return true;
	mrc_count_drop(&nic->counters, MRC_CNT_DROP_RATE_LIMIT, pkt);
	return false;
}

/* A port in the wrong switch cannot answer by its own paths, which that switch does not know. */
static noinline_for_stack void answer_as_plane(const struct mrc_flow *back,
					       struct mrc_packet *response, u8 vendor_info)
{
	u8 arrival = response->path.plane, path[MRC_EV_BYTES];
	struct mrc_flow flow = *back;

	response->path.plane = (vendor_info & MRC_ANSWER_PLANE_MASK) + 1;
	if (!mrc_flow_fit_profile(back, response))
		return;
	if ((vendor_info & ~MRC_ANSWER_PLANE_MASK) == MRC_ANSWER_AS_TAG) {
		flow.srv6_path = path;
		flow.srv6_bytes =
			mrc_route_srv6_path(back->route, &back->ends->daddr, response->path.plane,
					    response->path.entropy, path);
		response->path.plane = arrival;
	}
	mrc_packet_send(&flow, response);
}

/* Only under SRv6. Elsewhere the byte may be another vendor's, with another meaning. */
static bool asks_for_a_plane(const struct mrc_flow *back, const struct mrc_packet *request)
{
	u8 tag = request->endpoint.vendor_info & ~MRC_ANSWER_PLANE_MASK;

	return request->endpoint.op == MRC_ENDPOINT_EV_PROBE &&
	       (tag == MRC_ANSWER_ON_TAG || tag == MRC_ANSWER_AS_TAG) &&
	       mrc_route_overhead(back->route);
}

static void answer_endpoint(const struct mrc_flow *back, const struct mrc_packet *request, u64 now)
{
	struct mrc_packet response;

	/* The offer goes first, so that the usual answer is not taken for a refusal. */
	if (is_hello_of_kind(request, MRC_HELLO_INVITE) && !mrc_route_overhead(back->route))
		mrc_hello_offer(back, request);
	if (!mrc_endpoint_answer(request, ktime_get_ns() - now, &response))
		mrc_count_drop(&back->nic->counters, MRC_CNT_DROP_ENDPOINT_OP, request);
	else if (asks_for_a_plane(back, request))
		answer_as_plane(back, &response, request->endpoint.vendor_info);
	else if (mrc_flow_fit_profile(back, &response))
		mrc_packet_send(back, &response);
}

/* Whether the packet is a request from this peer, or an answer that it waits for. */
static bool pass_to_peer(struct mrc_peer *peer, const struct mrc_packet *pkt, u64 now)
{
	bool request = pkt->opcode == MRC_OP_ENDPOINT_REQUEST;

	lockdep_assert_held(&peer->lock);

	if (peer->closed)
		return false;
	if (is_hello_of_kind(pkt, MRC_HELLO_OFFER))
		return mrc_hello_take_reply(peer, pkt);
	if (!request && pkt->endpoint.op == MRC_ENDPOINT_EV_PROBE)
		return mrc_hello_take_reply(peer, pkt) | mrc_mtu_watch_receive(&peer->mtu, pkt);
	if (pkt->endpoint.op == MRC_ENDPOINT_PORT_STATUS)
		mrc_peer_take_port_status(peer, pkt, now);
	return true;
}

static bool pass_to_peers(struct mrc_nic *nic, const struct mrc_frame *frame,
			  const struct mrc_packet *pkt, u64 now)
{
	struct mrc_sender_key *key;
	bool taken = false;

	hash_for_each_possible_rcu(nic->steer->senders, key, link, ipv6_addr_hash(&frame->saddr)) {
		if (!ipv6_addr_equal(key->addr, &frame->saddr) ||
		    !mrc_flow_receives(&key->peer->flow, frame))
			continue;
		spin_lock(&key->peer->lock);
		taken |= pass_to_peer(key->peer, pkt, now);
		spin_unlock(&key->peer->lock);
	}
	return taken;
}

static bool peer_joins(const struct mrc_peer *peer, const struct in6_addr *ours,
		       const struct in6_addr *theirs)
{
	return ipv6_addr_equal(&peer->hops.ends.saddr, ours) &&
	       ipv6_addr_equal(&peer->hops.ends.daddr, theirs);
}

static bool could_pair_plane(const struct mrc_peer *peer, u8 plane)
{
	const struct mrc_ev_table *table = mrc_route_ev_table(peer->flow.route);

	return READ_ONCE(peer->hello.enabled) && (!table || table->planes & BIT(plane));
}

/* QPs with different profiles have different peers. Each that uses the plane must be ready. */
static void receive_question(const struct mrc_flow *back, const struct mrc_frame *frame,
			     const struct mrc_packet *pkt, struct mrc_hello_message *question)
{
	bool known = false, open = false, closed = false;
	struct mrc_peer *peer;

	hash_for_each_possible_rcu(back->nic->steer->peers, peer, link,
				   ipv6_addr_hash(&question->asker)) {
		if (peer->greeted || !peer_joins(peer, &question->teller, &question->asker))
			continue;
		known = true;
		if (mrc_flow_receives(&peer->flow, frame))
			open = true;
		else if (could_pair_plane(peer, pkt->path.plane))
			closed = true;
		spin_lock(&peer->lock);
		if (!peer->closed)
			mrc_hello_take_question(peer, frame, question);
		spin_unlock(&peer->lock);
	}
	if (may_answer_sender(back->nic, pkt, open))
		mrc_hello_tell(back, pkt->path.plane, question, known, open && !closed);
}

static void receive_answer(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			   const struct mrc_packet *pkt, const struct mrc_hello_message *answer)
{
	struct mrc_peer *peer;
	bool taken = false;

	hash_for_each_possible_rcu(nic->steer->peers, peer, link, ipv6_addr_hash(&answer->teller)) {
		if (!peer_joins(peer, &answer->asker, &answer->teller))
			continue;
		spin_lock(&peer->lock);
		taken |= !peer->closed && mrc_hello_take_answer(peer, arrival, answer);
		spin_unlock(&peer->lock);
	}
	if (!taken)
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_HELLO, pkt);
}

static noinline_for_stack void receive_hello(const struct mrc_flow *back,
					     const struct mrc_arrival *arrival,
					     const struct mrc_packet *pkt)
{
	struct mrc_hello_message message;

	if (!mrc_hello_read(arrival, &message))
		mrc_count_drop(&back->nic->counters, MRC_CNT_DROP_TRUNCATED, pkt);
	else if (is_hello_of_kind(pkt, MRC_HELLO_ASK))
		receive_question(back, &arrival->frame, pkt, &message);
	else
		receive_answer(back->nic, arrival, pkt, &message);
}

void mrc_endpoint_receive(struct mrc_nic *nic, const struct mrc_arrival *arrival,
			  const struct mrc_packet *pkt, u64 now)
{
	const struct mrc_frame *frame = &arrival->frame;
	bool looped = mrc_port_has_address(&nic->port, &frame->saddr);
	bool request = pkt->opcode == MRC_OP_ENDPOINT_REQUEST && !looped &&
		       !is_hello_of_kind(pkt, MRC_HELLO_OFFER);
	struct mrc_ends ends = { frame->daddr, frame->saddr, frame->ifindex };
	struct mrc_flow back = { .nic = nic, .ends = &ends };

	/* IP may not have seen the packet, and an answer to a group would reach all of it. */
	if (!mrc_address_is_host(&frame->saddr)) {
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_SOURCE, pkt);
		return;
	}
	if (!request) {
		if (!mrc_probe_receive(nic, frame, pkt, now) &&
		    (looped || !pass_to_peers(nic, frame, pkt, now)))
			mrc_count_drop(&nic->counters, MRC_CNT_DROP_SOURCE, pkt);
		return;
	}

	if (is_hello_of_kind(pkt, MRC_HELLO_ASK) || is_hello_of_kind(pkt, MRC_HELLO_TELL)) {
		receive_hello(&back, arrival, pkt);
	} else if (may_answer_sender(nic, pkt, pass_to_peers(nic, frame, pkt, now))) {
		back.route = mrc_route_lookup(nic, &frame->saddr);
		answer_endpoint(&back, pkt, now);
	}
}
EXPORT_SYMBOL_IF_KUNIT(mrc_endpoint_receive);
