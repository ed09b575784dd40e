// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A controller: it makes EV profile 1, and denies each path to PEER that an event reports bad
// and that then fails to answer. docs/controller.md walks through it.
//
//   c++ -std=c++20 deny_bad_paths.cpp $(pkg-config --cflags --libs libmrc)
#include <arpa/inet.h>
#include <mrc_ctl.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr uint64_t id = 1; // of both the format and the EV profile
constexpr int probes = 3;
constexpr uint32_t probe_timeout_ns = 250'000'000;

void require(bool ok, const char *what)
{
	if (!ok) {
		perror(what);
		exit(1);
	}
}

mrc_context *open_device(const char *name)
{
	ibv_device **devices = ibv_get_device_list(nullptr);
	ibv_context *verbs = nullptr;

	require(devices, "ibv_get_device_list");
	errno = ENODEV;
	for (ibv_device **device = devices; *device; device++)
		if (!strcmp(ibv_get_device_name(*device), name))
			verbs = ibv_open_device(*device);
	require(verbs, name);
	ibv_free_device_list(devices);
	return mrc_create_context(verbs, nullptr);
}

// An EV is a UDP source port, which the switches hash.
void make_format(mrc_context *context)
{
	mrc_ctl_ev_fmt_field port = { 16 };
	mrc_ctl_ev_fmt_profile_attr attr = {};

	attr.profile_state = MRC_CTL_PROFILE_OFFLINE;
	attr.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP;
	attr.ev_fmt_op = { MRC_CTL_EV_FMT_OP_MODIFY_FIELDS, &port, 1 };
	require(!mrc_ctl_modify_ev_fmt_profile(context, id, &attr,
					       MRC_CTL_EV_FMT_PROFILE_STATE |
						       MRC_CTL_EV_FMT_PROFILE_MODE |
						       MRC_CTL_EV_FMT_PROFILE_OP),
		"setting the format");
	attr.profile_state = MRC_CTL_PROFILE_ONLINE;
	require(!mrc_ctl_modify_ev_fmt_profile(context, id, &attr, MRC_CTL_EV_FMT_PROFILE_STATE),
		"putting the format online");
}

// The mask covers the whole port, so an EV is its own expansion and a probe can take it as it is.
void make_profile(mrc_context *context)
{
	mrc_ctl_ev_field port = {
		.width = 16, .init_val = 0, .min_val = 0xc000, .max_val = 0xffff, .mask = 0xffff
	};
	mrc_ctl_ev_profile_attr attr = {};

	attr.profile_state = MRC_CTL_PROFILE_OFFLINE;
	attr.ev_mode = MRC_CTL_EV_MODE_GEN;
	attr.ev_fmt_profile_id = id;
	attr.ev_count = 32;
	attr.ev_event_mask = MRC_CTL_EV_ASSUMED_BAD;
	attr.ev_fields_op = { MRC_CTL_EV_FIELDS_OP_MODIFY_FIELDS, &port, 1 };
	require(!mrc_ctl_modify_ev_profile(
			context, id, &attr,
			MRC_CTL_EV_PROFILE_STATE | MRC_CTL_EV_PROFILE_MODE |
				MRC_CTL_EV_PROFILE_FMT_ID | MRC_CTL_EV_PROFILE_COUNT |
				MRC_CTL_EV_PROFILE_EVENT_MASK | MRC_CTL_EV_PROFILE_EV_FIELDS_OP),
		"setting the EV profile");
	attr.profile_state = MRC_CTL_PROFILE_ONLINE;
	require(!mrc_ctl_modify_ev_profile(context, id, &attr, MRC_CTL_EV_PROFILE_STATE),
		"putting the EV profile online");
}

// One lost packet is enough for an event, and a denial lasts. So ask the path first.
bool answers(mrc_context *context, const ibv_gid &peer, const mrc_ctl_ev &ev)
{
	static uint16_t next_id;
	mrc_ctl_ep_req requests[probes] = {};
	mrc_ctl_ep_rsp responses[probes];
	int answered;

	for (mrc_ctl_ep_req &request : requests) {
		request.req_id = next_id++;
		request.dgid = peer;
		request.ev_fmt_mode = MRC_CTL_EV_FMT_MODE_UDP;
		request.req_ev = ev;
	}
	if (mrc_ctl_ep_batch_send_wait(context, 0, MRC_CTL_EP_OP_EV_PROBE, requests, probes,
				       probe_timeout_ns, responses, &answered))
		require(errno == ETIMEDOUT, "probing");
	return answered;
}

void deny(mrc_context *context, const mrc_ctl_ev &ev)
{
	mrc_ctl_ev_op_entry entry = { ev, {}, MRC_CTL_EV_DENIED, MRC_CTL_EV_OP_F_ALL_COPIES };
	mrc_ctl_ev_profile_attr attr = {};

	attr.ev_op = { MRC_CTL_EV_OP_MODIFY_EV_STATE, &entry, 1 };
	require(!mrc_ctl_modify_ev_profile(context, id, &attr, MRC_CTL_EV_PROFILE_EV_OP),
		"denying an EV");
	printf("denied %d/0x%02x%02x\n", ev.port, ev.val[0], ev.val[1]);
}

} // namespace

int main(int argc, char **argv)
{
	mrc_comp_channel *channel;
	ibv_gid peer;

	if (argc != 3 || inet_pton(AF_INET6, argv[2], peer.raw) != 1) {
		fprintf(stderr, "usage: %s DEVICE PEER (an IPv6 address, or ::ffff:IPV4)\n",
			argv[0]);
		return 2;
	}
	setvbuf(stdout, nullptr, _IOLBF, 0);

	mrc_context *context = open_device(argv[1]);
	require(context, "mrc_create_context");
	require(!mrc_create_comp_channel(context, &channel), "mrc_create_comp_channel");
	mrc_cq *cq = mrc_ctl_create_ev_event_cq(context, 256, nullptr, channel, 0);
	require(cq, "mrc_ctl_create_ev_event_cq");

	make_format(context);
	make_profile(context);
	puts("profile 1 is online");

	for (;;) {
		mrc_ctl_ev_event event;
		void *cookie;

		// Arm first, so that no event slips in between the last poll and the wait.
		require(!mrc_req_notify_cq(cq, 0), "mrc_req_notify_cq");
		while (mrc_ctl_poll_ev_event(cq, 1, &event) == 1)
			if (event.profile_id == id && !answers(context, peer, event.ev))
				deny(context, event.ev);
		require(!mrc_get_cq_event(channel, &cq, &cookie), "mrc_get_cq_event");
		mrc_ack_cq_events(cq, 1);
	}
}
