// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What a controller sends into the fabric and hears of it: endpoint operations and EV events.
#include <fcntl.h>
#include <linux/if_ether.h>
#include <linux/if_packet.h>
#include <sched.h>

#include <algorithm>
#include <bitset>

#include "controller.h"

namespace {

// Only a test that is about to fail waits so long.
constexpr uint32_t longest_ns = UINT32_MAX;
constexpr size_t ipv6_size = 40, udp_size = 8, bth_size = 12;

// Sees the IPv6 packets that h0 sends.
class Tap {
public:
	Tap()
	{
		const int home = open("/proc/thread-self/ns/net", O_RDONLY);
		const int h0 = open("/run/netns/h0", O_RDONLY);

		must(setns(h0, CLONE_NEWNET) ? errno : 0);
		fd_ = socket(AF_PACKET, SOCK_DGRAM, htons(ETH_P_ALL));
		must(setns(home, CLONE_NEWNET) ? errno : 0);
		close(h0);
		close(home);
	}

	~Tap()
	{
		close(fd_);
	}

	// Waits for the next that is not the kernel's own.
	void next()
	{
		wait_until([&] {
			sockaddr_ll from = {};
			socklen_t size = sizeof(from);

			return recvfrom(fd_, bytes, sizeof(bytes), MSG_DONTWAIT,
					reinterpret_cast<sockaddr *>(&from), &size) > 0 &&
			       from.sll_pkttype == PACKET_OUTGOING &&
			       from.sll_protocol == htons(ETH_P_IPV6) &&
			       bytes[6] != IPPROTO_ICMPV6 && bytes[6] != IPPROTO_HOPOPTS;
		});
	}

	uint32_t word(size_t offset) const
	{
		uint32_t value;

		memcpy(&value, bytes + offset, sizeof(value));
		return ntohl(value);
	}

	uint32_t dscp() const
	{
		return word(0) >> 22 & 0x3f;
	}

	// The flow label and the UDP source port.
	uint32_t entropy() const
	{
		return word(0) << 16 | word(ipv6_size) >> 16;
	}

	uint8_t bytes[256] = {};

private:
	int fd_;
};

class Operations : public Controller {
protected:
	mrc_ctl_ep_req request(const mrc_ctl_ev &path,
			       mrc_ctl_ev_fmt_mode mode = MRC_CTL_EV_FMT_MODE_UDP)
	{
		return { next_id++, h0.gid, h1.gid, mode, path, {} };
	}

	// An SRv6 path that plain routes take to h1.
	mrc_ctl_ep_req encapsulated()
	{
		mrc_ctl_ep_req result = request(ev(2, 0), MRC_CTL_EV_FMT_MODE_SRV6);

		memcpy(result.req_ev.val, h1.gid.raw, sizeof(h1.gid.raw));
		return result;
	}

	int send(std::vector<mrc_ctl_ep_req> requests, uint32_t timeout_ns = longest_ns)
	{
		int answered = -1;

		responses.assign(requests.size(), {});
		const int error = error_of(mrc_ctl_ep_batch_send_wait(
			context, dscp, op, requests.data(), static_cast<int>(requests.size()),
			timeout_ns, responses.data(), &answered));
		responses.resize(answered);
		return error;
	}

	uint16_t next_id = 1000;
	uint8_t dscp = 0;
	mrc_ctl_ep_op_type op = MRC_CTL_EP_OP_EV_PROBE;
	std::vector<mrc_ctl_ep_rsp> responses;
};

TEST_F(Operations, EachProbeOfABatchIsAnsweredOnce)
{
	std::vector<mrc_ctl_ep_req> requests;
	std::bitset<64> seen;

	for (size_t i = 0; i < seen.size(); i++)
		requests.push_back(request(ev(1 + i % 2, 50000 + i)));
	requests[0].sgid = {};
	ASSERT_EQ(send(requests), 0);
	ASSERT_EQ(responses.size(), seen.size());
	for (const mrc_ctl_ep_rsp &response : responses) {
		seen.set(response.req_id - 1000);
		EXPECT_EQ(response.port, 1 + response.req_id % 2);
		EXPECT_GT(response.rtt, 0U);
	}
	EXPECT_TRUE(seen.all());
	EXPECT_EQ(send({}), 0);
}

TEST_F(Operations, AProbeTakesThePathThatItNames)
{
	const mrc_ctl_ev wide = { { 0x12, 0x34, 0xd6, 0x78 }, 1 };
	mrcnl_dev dev = {};
	mrc_ctl_ep_req with_srh = encapsulated();
	const Growth not_unwrapped(h1, "drop_srv6");
	Tap tap;

	dscp = 10;
	EXPECT_EQ(send({ request(ev(1, 0xc123)), request(wide, MRC_CTL_EV_FMT_MODE_STEV) }), 0);
	// It reaches h1, which is not set up for SRv6 and so does not answer.
	send({ encapsulated() }, 0);
	not_unwrapped.wait();
	tap.next();
	EXPECT_EQ(tap.entropy(), 0xc123U);
	EXPECT_EQ(tap.dscp(), 10U);
	tap.next();
	EXPECT_EQ(tap.entropy(), 0x1234d678U);
	tap.next();
	EXPECT_EQ(tap.bytes[6], IPPROTO_IPV6);

	with_srh.req_ev.val[16] = 0xfc;
	send({ with_srh }, 0);
	tap.next();
	EXPECT_EQ(tap.bytes[6], IPPROTO_ROUTING);
	EXPECT_EQ(tap.bytes[ipv6_size + 8], 0xfc);

	dev.port_high = 1;
	must(-mrcnl_set_dev(netlink, "mrc0", &dev, MRCNL_ATTR(MRC_A_DEV_PORT_HIGH)));
	EXPECT_EQ(send({ request(wide, MRC_CTL_EV_FMT_MODE_STEV) }), 0);
	dev.port_high = 0;
	must(-mrcnl_set_dev(netlink, "mrc0", &dev, MRCNL_ATTR(MRC_A_DEV_PORT_HIGH)));
	tap.next();
	EXPECT_EQ(tap.entropy(), 0xd6781234U);
}

TEST_F(Operations, WhatWasAnsweredIsKeptAfterATimeout)
{
	mrc_ctl_ep_req silent = encapsulated(), unroutable = encapsulated();
	const mrc_ctl_ep_req working = request(ev(1, 50000));

	// It reaches h1, and is not for it.
	silent.dgid.raw[14] ^= 0x80;
	EXPECT_EQ(send({ silent }, 1000000), ETIMEDOUT);
	EXPECT_TRUE(responses.empty());

	unroutable.req_ev.val[0] = 0x20;
	EXPECT_EQ(send({ unroutable, working }), ETIMEDOUT);
	ASSERT_EQ(responses.size(), 1U);
	EXPECT_EQ(responses[0].req_id, working.req_id);
}

TEST_F(Operations, BadBatchesAreRefused)
{
	const mrc_ctl_ep_req good = request(ev(1, 50000));
	const Growth sent(h0, "tx_packets");
	mrc_ctl_ep_req foreign = good, nowhere = good;
	int answered;

	foreign.sgid = h1.gid;
	nowhere.dgid = {};
	EXPECT_EQ(send({ foreign }), EINVAL);
	EXPECT_EQ(send({ nowhere }), EINVAL);
	EXPECT_EQ(send({ good, request(ev(0, 1)) }), EINVAL);
	EXPECT_EQ(send({ good, request(ev(3, 1)) }), EINVAL);
	EXPECT_EQ(send({ good, request(ev(1, 1), mrc_ctl_ev_fmt_mode(3)) }), EINVAL);
	EXPECT_EQ(send(std::vector(8193, good)), ENOMEM);
	EXPECT_EQ(error_of(mrc_ctl_ep_batch_send_wait(context, 0, op, &foreign, 1, 0, nullptr,
						      &answered)),
		  EINVAL);
	EXPECT_EQ(error_of(mrc_ctl_ep_batch_send_wait(context, 0, op, nullptr, 0, 0, nullptr,
						      nullptr)),
		  EINVAL);
	dscp = 64;
	EXPECT_EQ(send({ good }), EINVAL);
	memset(&op, 1, sizeof(op));
	EXPECT_EQ(send({ good }), ENOTSUP);
	EXPECT_EQ(sent(), 0U);
}

TEST_F(Operations, APortStatusUpdateReachesThePeersQps)
{
	mrc_ctl_ep_req update = request(ev(2, 50000));
	const Growth changes(h1, "peer_plane_changes");
	const Connection connection;
	Tap tap;

	op = MRC_CTL_EP_OP_PORT_STATUS_UPDATE;
	update.op.port_status_update.port_status = 0x4;
	ASSERT_EQ(send({ update }), 0);
	EXPECT_EQ(responses.at(0).req_id, update.req_id);
	EXPECT_EQ(changes(), 1U);
	tap.next();
	EXPECT_EQ(tap.dscp(), 48U);
	EXPECT_EQ(tap.word(ipv6_size + udp_size + bth_size + 4), 0x4U);

	EXPECT_EQ(send({ update }), 0);
	EXPECT_EQ(changes(), 1U);
	update.op.port_status_update.port_status = 0x6;
	EXPECT_EQ(send({ update }), 0);
	EXPECT_EQ(changes(), 2U);
}

class Events : public Controller {
protected:
	static Owned<mrc_cq> cq_on(mrc_context *on, int size)
	{
		return own(mrc_ctl_create_ev_event_cq(on, size, nullptr, nullptr, 0),
			   mrc_destroy_cq);
	}

	static Owned<mrc_comp_channel> channel_on(mrc_context *on)
	{
		mrc_comp_channel *channel = nullptr;

		must(mrc_create_comp_channel(on, &channel));
		return { channel, mrc_destroy_comp_channel };
	}

	// Takes what @cq has, and counts all that have told of port 2 entering @state.
	size_t heard_of(mrc_cq *cq, mrc_ctl_ev_state state)
	{
		for (mrc_ctl_ev_event event; mrc_ctl_poll_ev_event(cq, 1, &event) == 1;)
			heard.push_back(event);
		return std::count_if(heard.begin(), heard.end(), [&](const auto &event) {
			return event.ev.port == 2 && event.state == state;
		});
	}

	std::vector<mrc_ctl_ev_event> heard;
};

TEST_F(Events, BadArgumentsAreRefused)
{
	const Owned<mrc_context> other = context_on(h0);
	const Owned<mrc_comp_channel> foreign = channel_on(other.get());
	const Owned<mrc_cq> cq = cq_on(context, 1);
	const Owned<mrc_cq> plain =
		own(mrc_create_cq(context, 1, nullptr, nullptr, 0), mrc_destroy_cq);
	const auto create = [&](int size, mrc_comp_channel *channel, int vector) {
		return refusal(mrc_ctl_create_ev_event_cq(context, size, nullptr, channel, vector),
			       mrc_destroy_cq);
	};
	mrc_ctl_ev_event event;
	ibv_wc wc;

	EXPECT_EQ(create(0, nullptr, 0), EINVAL);
	EXPECT_EQ(create(INT_MAX, nullptr, 0), EINVAL);
	EXPECT_EQ(create(1, nullptr, -1), EINVAL);
	EXPECT_EQ(create(1, nullptr, h0.context->num_comp_vectors), EINVAL);
	EXPECT_EQ(create(1, foreign.get(), 0), EINVAL);

	EXPECT_EQ(mrc_ctl_poll_ev_event(cq.get(), 1, &event), 0);
	EXPECT_EQ(mrc_ctl_poll_ev_event(cq.get(), -1, &event), -EINVAL);
	EXPECT_EQ(mrc_ctl_poll_ev_event(cq.get(), 1, nullptr), -EINVAL);
	EXPECT_EQ(mrc_ctl_poll_ev_event(plain.get(), 1, &event), -EINVAL);
	EXPECT_EQ(mrc_ctl_poll_ev_event(nullptr, 1, &event), -EINVAL);
	EXPECT_EQ(mrc_poll_cq(cq.get(), 1, &wc), -1);
}

// One test, as breaking the fabric is slow.
TEST_F(Events, TellOfPathsThatFailAndReturn)
{
	const std::vector paths = { ev(1, 50001), ev(1, 50002), ev(2, 50003),
				    ev(2, 50004), ev(2, 50005), ev(2, 50006) };
	const Owned<mrc_context> old_context = context_on(h0, MRC_API_VER(1, 0, 0));
	const Owned<mrc_context> on_h1 = context_on(h1);
	const Owned<mrc_comp_channel> channel = channel_on(context);
	const Owned<mrc_cq> cq = own(
		mrc_ctl_create_ev_event_cq(context, 4096, this, channel.get(), 0), mrc_destroy_cq);
	const Owned<mrc_cq> tiny = cq_on(context, 1), old = cq_on(old_context.get(), 8);
	const Owned<mrc_cq> elsewhere = cq_on(on_h1.get(), 8);
	mrc_ctl_ev_event events[3] = {};
	mrc_cq *woken = nullptr;
	void *cookie = nullptr;
	int fd;

	must(error_of(mrc_get_comp_channel_fd(channel.get(), &fd)));
	fcntl(fd, F_SETFL, O_NONBLOCK);
	must(mrc_req_notify_cq(cq.get(), 0));
	shell("mrc-fabric blackhole p2");
	std::shared_ptr<void> restore(
		nullptr, [](void *) { EXPECT_EQ(system("mrc-fabric restore p2"), 0); });

	// The built-in profile wakes nobody, once it has passed on word of earlier drops.
	Connection().transfer();
	EXPECT_EQ(error_of(mrc_get_cq_event(channel.get(), &woken, &cookie)), EAGAIN);
	const Growth lost(h0, "ev_bad_loss"), timed_out(h0, "ev_bad_timeout");
	Connection().transfer();
	EXPECT_GT(lost() + timed_out(), 0U);
	EXPECT_FALSE(is_readable(fd));

	// With an empty mask, only a query tells.
	make_list(paths);
	route(id);
	{
		Connection unheard;

		wait_until([&] {
			unheard.transfer();
			return state_of(paths[2]) == MRC_CTL_EV_ASSUMED_BAD;
		});
	}
	EXPECT_EQ(error_of(mrc_get_cq_event(channel.get(), &woken, &cookie)), EAGAIN);
	EXPECT_EQ(heard_of(cq.get(), MRC_CTL_EV_ASSUMED_BAD), 0U);

	// The notification is owed even though polling has taken the events.
	Connection connection;
	const auto hear = [&](mrc_ctl_ev_state state, size_t count) {
		wait_until([&] {
			connection.transfer();
			return heard_of(cq.get(), state) >= count;
		});
	};
	profile.ev_event_mask = MRC_CTL_EV_GOOD | MRC_CTL_EV_ASSUMED_BAD;
	must(modify(profile, MRC_CTL_EV_PROFILE_EVENT_MASK));
	hear(MRC_CTL_EV_ASSUMED_BAD, 3);
	EXPECT_TRUE(is_readable(fd));
	ASSERT_EQ(mrc_get_cq_event(channel.get(), &woken, &cookie), 0);
	mrc_ack_cq_events(woken, 1);
	EXPECT_EQ(woken, cq.get());
	EXPECT_EQ(cookie, this);
	for (const mrc_ctl_ev_event &event : heard) {
		EXPECT_EQ(event.profile_id, id);
		EXPECT_EQ(std::count(paths.begin(), paths.end(), event.ev), 1);
	}
	EXPECT_EQ(heard[1].drop_count, 0U);

	// Before version 1.0.1, an event has 48 bytes.
	const auto *bytes = reinterpret_cast<const uint8_t *>(events);
	ASSERT_EQ(mrc_ctl_poll_ev_event(old.get(), 2, events), 2);
	EXPECT_EQ(memcmp(bytes, &heard[0], 48), 0);
	EXPECT_EQ(memcmp(bytes + 48, &heard[1], 48), 0);
	EXPECT_EQ(std::count(bytes + 96, bytes + sizeof(events), 0), 72);

	// A full CQ keeps the oldest, and marks the gap on the next.
	ASSERT_EQ(mrc_ctl_poll_ev_event(tiny.get(), 3, events), 1);
	EXPECT_EQ(events[0].ev, heard[0].ev);
	restore.reset();
	hear(MRC_CTL_EV_GOOD, 1);
	wait_until([&] { return mrc_ctl_poll_ev_event(tiny.get(), 3, events) == 1; });
	EXPECT_EQ(events[0].drop_count, 1U);

	EXPECT_FALSE(is_readable(fd)) << "the CQ was not armed again";
	EXPECT_EQ(mrc_ctl_poll_ev_event(elsewhere.get(), 3, events), 0);
}

} // namespace
