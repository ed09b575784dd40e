// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Batches of EV probes and port status updates. The kernel sends each; the waiting is done here. */
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/random.h>
#include <time.h>

#include "ctl.h"

#define NS_PER_SECOND 1000000000
#define MAX_DSCP 63
/* The source ports that name SRv6 paths. */
#define SRV6_NAME_BASE 0xc000
#define SRV6_NAME_MASK 0x3fff

/**
 * struct batch - one call's requests
 * @call: its socket
 * @dev: the device's settings
 * @requests: the caller's
 * @responses: likewise
 * @first_cookie: that of the first request; all listeners hear all answers
 * @count: of @requests
 * @sent: those that left the device
 * @answered: of @responses
 * @overrun: the socket has lost answers
 */
struct batch {
	struct mrcc_call *call;
	struct mrcnl_dev dev;
	const struct mrc_ctl_ep_req *requests;
	struct mrc_ctl_ep_rsp *responses;
	uint64_t first_cookie;
	int count;
	int sent;
	int answered;
	bool overrun;
};

static uint32_t half_at(const uint8_t *bytes)
{
	return bytes[0] << 8 | bytes[1];
}

/* Puts the request's EV where a QP would put the same one. */
static int to_probe(const struct batch *batch, int index, struct mrcnl_probe *probe)
{
	const struct mrc_ctl_ep_req *request = &batch->requests[index];
	const uint8_t *value = request->req_ev.val;
	static const uint8_t no_segment[sizeof(struct in6_addr)];

	*probe = (struct mrcnl_probe){
		.cookie = batch->first_cookie + index,
		.plane = request->req_ev.port,
		.entropy = half_at(value),
	};
	memcpy(&probe->source, &request->sgid, sizeof(probe->source));
	memcpy(&probe->peer, &request->dgid, sizeof(probe->peer));

	switch (request->ev_fmt_mode) {
	case MRC_CTL_EV_FMT_MODE_UDP:
		break;
	case MRC_CTL_EV_FMT_MODE_STEV:
		if (IN6_IS_ADDR_V4MAPPED(&probe->peer))
			break;
		if (batch->dev.port_high)
			probe->entropy |= half_at(value + 2) << 16;
		else
			probe->entropy = probe->entropy << 16 | half_at(value + 2);
		break;
	case MRC_CTL_EV_FMT_MODE_SRV6:
		/* The name picks the way back, so that varies from request to request. */
		probe->entropy = SRV6_NAME_BASE | (request->req_id & SRV6_NAME_MASK);
		memcpy(probe->path.bytes, value, sizeof(probe->path.bytes));
		probe->path.length = sizeof(no_segment);
		if (memcmp(value + sizeof(no_segment), no_segment, sizeof(no_segment)))
			probe->path.length = sizeof(probe->path.bytes);
		break;
	default:
		return mrcc_invalid(batch->call, "unknown format mode");
	}
	return mrcc_check_port(batch->call, &batch->dev, request->req_ev.port);
}

/* Takes the answers that have come. The kernel gives at most one for each request. */
static int collect_answers(struct batch *batch)
{
	struct mrcnl_event event;
	int got;

	while (batch->answered < batch->count &&
	       (got = mrcnl_next_event(batch->call->nl, &event))) {
		const struct mrcnl_probe *answer = &event.probe;

		if (got == -ENOBUFS)
			batch->overrun = true;
		else if (got < 0)
			return got;
		else if (answer->cookie - batch->first_cookie < (uint64_t)batch->count)
			batch->responses[batch->answered++] = (struct mrc_ctl_ep_rsp){
				.req_id = batch->requests[answer->cookie - batch->first_cookie]
						  .req_id,
				.port = answer->plane,
				.rtt = MIN(answer->rtt, UINT32_MAX),
				.adj_svc_time = answer->service_time != 0,
			};
	}
	return 0;
}

static int send_all(struct batch *batch, uint8_t dscp, enum mrc_ctl_ep_op_type op)
{
	const struct mrcc_call *call = batch->call;
	struct mrcnl_probe probe;
	int err = 0;

	/* One bad request refuses the whole batch, so all are checked before any is sent. */
	for (int i = 0; !err && i < batch->count; i++)
		err = to_probe(batch, i, &probe);

	for (int i = 0; !err && i < batch->count; i++) {
		to_probe(batch, i, &probe);
		probe.dscp = dscp;
		probe.port_status = batch->requests[i].op.port_status_update.port_status;
		err = mrcnl_send_probe(call->nl, call->dev, &probe,
				       op == MRC_CTL_EP_OP_EV_PROBE ? MRCNL_EV_PROBE : MRCNL_ALL);

		/* A port with no route is a dead path like any other, but needs no waiting for. */
		batch->sent += !err;
		if (!err || err == -ENETUNREACH)
			err = collect_answers(batch);
	}
	return err;
}

static int64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static int wait_for_answers(struct batch *batch, int fd, uint32_t timeout_ns)
{
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	int64_t deadline = now_ns() + timeout_ns, left = timeout_ns;
	int err = 0;

	while (!err && batch->answered < batch->sent && left > 0) {
		struct timespec pause = { left / NS_PER_SECOND, left % NS_PER_SECOND };

		if (ppoll(&readable, 1, &pause, NULL) < 0 && errno != EINTR)
			return -errno;
		/* In this order, so that a thread that was held up still sees what came in time. */
		left = deadline - now_ns();
		err = collect_answers(batch);
	}
	if (err || batch->answered == batch->count)
		return err;
	if (batch->overrun)
		return mrcc_refuse(batch->call, -EAGAIN, "answers came faster than they were read");
	return mrcc_refuse(batch->call, -ETIMEDOUT, "some requests were not answered");
}

static int run_batch(struct batch *batch, uint8_t dscp, enum mrc_ctl_ep_op_type op,
		     uint32_t timeout_ns)
{
	struct mrcc_call *call = batch->call;
	int err, fd;

	if (op != MRC_CTL_EP_OP_EV_PROBE && op != MRC_CTL_EP_OP_PORT_STATUS_UPDATE)
		return mrcc_refuse(call, -ENOTSUP, "unknown operation");
	if (dscp > MAX_DSCP)
		return mrcc_invalid(call, "a DSCP is at most 63");
	err = mrcc_check_array(call, batch->requests, batch->count, SIZE_MAX)	       ?:
		      mrcc_check_array(call, batch->responses, batch->count, SIZE_MAX) ?:
		      mrcnl_get_dev(call->nl, call->dev, &batch->dev);
	if (err)
		return err;
	if ((uint32_t)batch->count > batch->dev.max_probes)
		return mrcc_refuse(call, -ENOMEM, "the device cannot remember so many requests");
	if (getrandom(&batch->first_cookie, sizeof(batch->first_cookie), 0) < 0)
		return mrcc_refuse(call, -EAGAIN, "there are no random numbers yet");

	fd = mrcnl_subscribe(call->nl, MRC_MCGRP_PROBES);
	if (fd < 0)
		return fd;
	return send_all(batch, dscp, op) ?: wait_for_answers(batch, fd, timeout_ns);
}

int mrc_ctl_ep_batch_send_wait(struct mrc_context *context, uint8_t dscp,
			       enum mrc_ctl_ep_op_type op, struct mrc_ctl_ep_req *requests,
			       int count, uint32_t timeout_ns, struct mrc_ctl_ep_rsp *responses,
			       int *answered)
{
	struct mrcc_call call = { .name = __func__ };
	struct batch batch = { &call, .requests = requests, .responses = responses,
			       .count = count };
	int err;

	if (!answered)
		return mrcc_end(&call, mrcc_invalid(&call, "there is no place for the count"));
	err = mrcc_begin(&call, context) ?: run_batch(&batch, dscp, op, timeout_ns);
	*answered = batch.answered;
	return mrcc_end(&call, err);
}
