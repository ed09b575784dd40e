// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// CQs, channels and events in the application API, with the errors that its manual lists.
#include <fcntl.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "side.h"

namespace {

using Cqs = Sides;
using Channels = Sides;
using Events = Sides;

// That @destroy does not return before @acknowledge is called.
void expect_waits(const std::function<int()> &destroy, const std::function<void()> &acknowledge)
{
	std::atomic<int> result = -1;
	std::thread destroyer([&] { result = destroy(); });

	usleep(50'000);
	EXPECT_EQ(result, -1);
	acknowledge();
	destroyer.join();
	EXPECT_EQ(result, 0);
}

TEST_F(Cqs, BadArgumentsAreRefused)
{
	const auto create = [](mrc_context *context, int cqe, mrc_comp_channel *channel,
			       int vector) {
		return refusal(mrc_create_cq(context, cqe, nullptr, channel, vector),
			       mrc_destroy_cq);
	};
	ibv_wc wc;

	EXPECT_EQ(create(a.context.get(), 1, nullptr, 0), 0);
	EXPECT_EQ(create(nullptr, 1, nullptr, 0), EINVAL);
	EXPECT_EQ(create(a.context.get(), 0, nullptr, 0), EINVAL);
	EXPECT_EQ(create(a.context.get(), -1, nullptr, 0), EINVAL);
	EXPECT_EQ(create(a.context.get(), 1, nullptr, h0.context->num_comp_vectors), EINVAL);
	EXPECT_EQ(create(a.context.get(), 1, b.channel.get(), 0), EINVAL);
	EXPECT_EQ(minus_one(mrc_poll_cq(nullptr, 1, &wc)), EINVAL);
	EXPECT_EQ(minus_one(mrc_poll_cq(a.cq.get(), -1, &wc)), EINVAL);
	EXPECT_EQ(minus_one(mrc_poll_cq(a.cq.get(), 1, nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_cq(nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_cq(a.cq.get())), EBUSY);
	connect(a, b);
	expect_transfer(a, b);
}

TEST_F(Cqs, QueuesCountAsLockedMemory)
{
	Child child([] {
		const Host host = Host::open(0);
		Side side(host);
		const rlimit none = {};

		must(setrlimit(RLIMIT_MEMLOCK, &none) || setuid(65534) ? errno : 0);
		EXPECT_EQ(refusal(mrc_create_cq(side.context.get(), 1, nullptr, nullptr, 0),
				  mrc_destroy_cq),
			  ENOMEM);
		EXPECT_EQ(refusal(mrc_create_qp(side.context.get(), &side.init), mrc_destroy_qp),
			  ENOMEM);
	});

	EXPECT_EQ(child.join(), 0);
}

TEST_F(Cqs, APollGivesNoMoreThanAskedOrThere)
{
	ibv_wc wc[4];

	a.advance(IBV_QPS_INIT);
	for (uint64_t id = 0; id < 3; id++)
		must(a.post_receive(id));
	must(a.step(IBV_QPS_ERR, IBV_QP_STATE));
	EXPECT_EQ(mrc_poll_cq(a.cq.get(), 0, nullptr), 0);
	EXPECT_EQ(mrc_poll_cq(a.cq.get(), 2, wc), 2);
	EXPECT_EQ(mrc_poll_cq(a.cq.get(), 2, wc + 2), 1);
	for (uint64_t id = 0; id < 3; id++)
		expect_completion(wc[id], id, IBV_WC_WR_FLUSH_ERR);
}

TEST_F(Channels, BadArgumentsAreRefused)
{
	mrc_comp_channel *channel;
	mrc_cq *cq;
	int fd;

	EXPECT_EQ(as_verbs(mrc_create_comp_channel(nullptr, &channel)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_create_comp_channel(a.context.get(), nullptr)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_comp_channel_fd(nullptr, &fd)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_comp_channel_fd(a.channel.get(), nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_req_notify_cq(nullptr, 0)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_cq_event(nullptr, &cq, nullptr)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_cq_event(a.channel.get(), nullptr, nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_comp_channel(nullptr)), EINVAL);
	EXPECT_EQ(as_verbs(mrc_destroy_comp_channel(a.channel.get())), EBUSY);
}

TEST_F(Channels, AWaiterGetsTheCqAndItsCookieAndHoldsOffDestruction)
{
	void *cookie = nullptr;
	mrc_cq *cq = nullptr;

	connect(a, b);
	must(mrc_req_notify_cq(a.cq.get(), 0));
	std::thread waiter([&] { EXPECT_EQ(mrc_get_cq_event(a.channel.get(), &cq, &cookie), 0); });
	usleep(20'000);
	EXPECT_EQ(a.post({ Write{} }), 0);
	waiter.join();
	EXPECT_EQ(cq, a.cq.get());
	EXPECT_EQ(cookie, &a);

	a.qp.reset();
	expect_waits([&] { return mrc_destroy_cq(a.cq.release()); },
		     [&] { mrc_ack_cq_events(cq, 1); });
	EXPECT_EQ(mrc_destroy_comp_channel(a.channel.release()), 0);
}

TEST_F(Channels, TheDescriptorShowsOneEventForEachRequest)
{
	const int fd = b.channel_fd();
	const auto write = [&](unsigned int flags) {
		must(b.post_receive());
		must(a.post({ { .imm = 0, .flags = flags } }));
		b.wait();
	};
	mrc_cq *cq;

	connect(a, b);
	fcntl(fd, F_SETFL, O_NONBLOCK);
	for (const int solicited_only : { 0, 1 }) {
		if (solicited_only)
			must(mrc_req_notify_cq(b.cq.get(), 1));
		write(0);
		EXPECT_FALSE(is_readable(fd));
		EXPECT_EQ(minus_one(mrc_get_cq_event(b.channel.get(), &cq, nullptr)), EAGAIN);

		must(mrc_req_notify_cq(b.cq.get(), solicited_only));
		write(solicited_only ? IBV_SEND_SOLICITED : 0);
		wait_until([&] { return is_readable(fd); });
		EXPECT_EQ(mrc_get_cq_event(b.channel.get(), &cq, nullptr), 0);
	}
	mrc_ack_cq_events(b.cq.get(), 2);
}

TEST_F(Channels, ASignalEndsTheWait)
{
	std::atomic<int> error = 0;
	const auto before = signal(SIGUSR1, [](int) {});
	std::thread waiter([&] {
		mrc_cq *cq;

		error = minus_one(mrc_get_cq_event(a.channel.get(), &cq, nullptr));
	});

	wait_until([&] { return error || pthread_kill(waiter.native_handle(), SIGUSR1); });
	waiter.join();
	signal(SIGUSR1, before);
	EXPECT_EQ(error, EINTR);
}

TEST_F(Events, AQpsErrorNamesItAndHoldsOffDestruction)
{
	connect(a, b);
	must(a.post({ { .id = 1, .imm = 0 } }));
	expect_completion(a.wait(), 1, IBV_WC_REM_OP_ERR);

	mrc_async_event event = b.wait_event();
	EXPECT_EQ(event.event_type, IBV_EVENT_QP_FATAL);
	EXPECT_EQ(event.element.qp, b.qp.get());
	EXPECT_EQ(b.verbs_now().qp_state, IBV_QPS_ERR);
	expect_waits([&] { return mrc_destroy_qp(b.qp.release()); },
		     [&] { mrc_ack_async_event(&event); });
}

TEST_F(Events, AnOverflowNamesTheCq)
{
	Side tight(h0, a.init.cap, 1);

	connect(tight, b);
	must(tight.post({ {}, {} }));
	mrc_async_event first = tight.wait_event(), second = tight.wait_event();
	EXPECT_EQ(first.event_type, IBV_EVENT_CQ_ERR);
	EXPECT_EQ(first.element.cq, tight.cq.get());
	EXPECT_EQ(second.element.qp, tight.qp.get());
	mrc_ack_async_event(&first);
	mrc_ack_async_event(&second);
}

TEST_F(Events, ThoseOfVerbsQpsAreSkipped)
{
	const Host host = Host::open(1);
	Endpoint sender(h0, IBV_QPT_MRC), receiver(host, IBV_QPT_MRC);
	const Side side(host);
	mrc_async_event event;

	connect(sender, receiver);
	EXPECT_EQ(sender.run({ .imm = 0 }), IBV_WC_REM_OP_ERR);
	wait_until([&] { return host.has_event(); });
	fcntl(host.context->async_fd, F_SETFL, O_NONBLOCK);
	EXPECT_EQ(minus_one(mrc_get_async_event(side.context.get(), &event)), EAGAIN);
	EXPECT_EQ(ibv_destroy_qp(receiver.qp.release()), 0);
	EXPECT_EQ(minus_one(mrc_get_async_event(nullptr, &event)), EINVAL);
	EXPECT_EQ(minus_one(mrc_get_async_event(side.context.get(), nullptr)), EINVAL);

	ibv_srq_init_attr init = { .srq_context = nullptr, .attr = { 1, 0, 1 } };
	auto srq = own(ibv_create_srq(host.pd.get(), &init), ibv_destroy_srq);
	Endpoint feeder(h0, IBV_QPT_RC), sharer(host, IBV_QPT_RC, { .srq = srq.get() });

	connect(feeder, sharer);
	sharer.receive(0, {});
	must(ibv_modify_srq(srq.get(), &init.attr, IBV_SRQ_LIMIT));
	EXPECT_EQ(feeder.run(Send{}), IBV_WC_SUCCESS);
	wait_until([&] { return host.has_event(); });
	EXPECT_EQ(minus_one(mrc_get_async_event(side.context.get(), &event)), EAGAIN);
	sharer.qp.reset();
	EXPECT_EQ(ibv_destroy_srq(srq.release()), 0);
}

} // namespace
