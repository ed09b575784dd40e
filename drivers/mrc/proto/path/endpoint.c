// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/minmax.h>
#include <linux/time64.h>

#include "endpoint.h"
#include "entropy.h"

/* An unanswered update is repeated at doubling intervals, up to the period. */
#define FIRST_REPEAT (2 * NSEC_PER_MSEC)
#define PERIOD (250 * NSEC_PER_MSEC)
/* With every plane up, a peer that does not answer is left alone after this many rounds. */
#define MAX_ROUNDS 24

/* An update that is this little behind the newest, this soon after it, was overtaken. */
#define OVERTAKEN_IDS 64
#define OVERTAKEN_TIME NSEC_PER_SEC

static void build_endpoint(struct mrc_packet *pkt, u8 opcode, u8 op, u16 id,
			   const struct mrc_path *path)
{
	*pkt = (struct mrc_packet){
		.path = { .entropy = path->entropy,
			  .plane = path->plane,
			  .traffic_class = MRC_CLASS_CONTROL },
		.dest_qpn = MRC_ENDPOINT_QPN,
		.psn = id,
		.pkey = MRC_DEFAULT_PKEY,
		.opcode = opcode,
		.endpoint.op = op,
	};
	mrc_wire_set_length(pkt);
}

bool mrc_endpoint_answer(const struct mrc_packet *request, u64 service_time,
			 struct mrc_packet *response)
{
	if (request->endpoint.op > MRC_ENDPOINT_EV_PROBE)
		return false;
	build_endpoint(response, MRC_OP_ENDPOINT_RESPONSE, request->endpoint.op, request->psn,
		       &request->path);
	response->endpoint.timestamp = mrc_wire_echo_time(&request->timestamp, service_time);
	return true;
}

void mrc_endpoint_probe(const struct mrc_path *path, u16 id, struct mrc_packet *pkt)
{
	build_endpoint(pkt, MRC_OP_ENDPOINT_REQUEST, MRC_ENDPOINT_EV_PROBE, id, path);
	pkt->path.traffic_class = path->traffic_class;
}

void mrc_endpoint_hello(const struct mrc_path *path, u16 id, enum mrc_hello_kind kind,
			struct mrc_packet *pkt)
{
	build_endpoint(pkt, MRC_OP_ENDPOINT_REQUEST,
		       kind == MRC_HELLO_INVITE ? MRC_ENDPOINT_EV_PROBE : MRC_ENDPOINT_HELLO, id,
		       path);
	pkt->endpoint.vendor_info = kind;
}

/* The first round goes out on every plane, since the news is urgent and any path may be dead. */
static void announce_planes(struct mrc_port_status *status, u64 now)
{
	status->local_id++;
	status->rounds = 0;
	status->answered = false;
	status->unsent = status->local;
	status->deadline = status->local ? now : MRC_NEVER;
}

void mrc_port_status_init(struct mrc_port_status *status, u64 seed, u64 now, u32 configured, u32 up)
{
	*status = (struct mrc_port_status){
		.random = seed,
		.deadline = MRC_NEVER,
		.local = configured & MRC_ALL_PLANES,
		.remote = MRC_ALL_PLANES,
		.answered = true,
	};
	status->local_id = mrc_random(&status->random);
	mrc_port_status_set(status, now, configured, up);
}

void mrc_port_status_set(struct mrc_port_status *status, u64 now, u32 configured, u32 up)
{
	up &= MRC_ALL_PLANES;
	status->degraded = configured & ~up;
	if (up == status->local)
		return;
	status->local = up;
	announce_planes(status, now);
}

static bool must_repeat(const struct mrc_port_status *status)
{
	return status->degraded || (!status->answered && status->rounds < MAX_ROUNDS);
}

static void end_update_round(struct mrc_port_status *status, u64 now)
{
	u64 interval = min_t(u64, (u64)FIRST_REPEAT << status->rounds, PERIOD);

	if (status->rounds < MAX_ROUNDS)
		status->rounds++;
	status->deadline = now + (status->answered ? PERIOD : interval);
}

bool mrc_port_status_next(struct mrc_port_status *status, u64 now, struct mrc_packet *pkt)
{
	struct mrc_path path = {};

	if (now < status->deadline)
		return false;
	if (!must_repeat(status)) {
		status->deadline = MRC_NEVER;
		return false;
	}

	status->plane = mrc_plane_after(status->unsent ?: status->local, status->plane);
	status->unsent &= ~BIT(status->plane);
	if (!status->unsent)
		end_update_round(status, now);

	path.plane = status->plane;
	path.entropy = mrc_entropy_from(mrc_random(&status->random), false);
	build_endpoint(pkt, MRC_OP_ENDPOINT_REQUEST, MRC_ENDPOINT_PORT_STATUS, status->local_id,
		       &path);
	pkt->endpoint.port_mask = status->local;
	return true;
}

u64 mrc_port_status_deadline(const struct mrc_port_status *status)
{
	return must_repeat(status) ? status->deadline : MRC_NEVER;
}

static bool take_update(struct mrc_port_status *status, u64 now, u16 id, u32 planes)
{
	u16 behind = status->remote_id - id;
	u32 before = status->remote;

	if (status->heard && behind && behind <= OVERTAKEN_IDS &&
	    now - status->remote_time < OVERTAKEN_TIME)
		return false;
	status->heard = true;
	status->remote_id = id;
	status->remote_time = now;
	status->remote = planes & MRC_ALL_PLANES;
	return status->remote != before;
}

bool mrc_port_status_receive(struct mrc_port_status *status, u64 now, const struct mrc_packet *pkt)
{
	if (pkt->endpoint.op != MRC_ENDPOINT_PORT_STATUS)
		return false;
	if (pkt->opcode == MRC_OP_ENDPOINT_REQUEST)
		return take_update(status, now, pkt->psn, pkt->endpoint.port_mask);
	if ((u16)pkt->psn == status->local_id)
		status->answered = true;
	return false;
}

u32 mrc_port_status_peer(const struct mrc_port_status *status)
{
	return status->remote;
}
