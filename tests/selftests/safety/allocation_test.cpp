// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Fails each allocation and each user copy of a request in turn. The debug kernel's leak scan and
// its warnings have the last word.
#include <fcntl.h>

#include <filesystem>
#include <fstream>

#include "configuration.h"
#include "intercept.h"
#include "pinned.h"
#include "rigged.h"

namespace {

// kmemleak's records would be half of all the chances, and it survives each of them.
bool let_caches_fail(bool all)
{
	for (const auto &cache : std::filesystem::directory_iterator("/sys/kernel/slab"))
		if (!cache.path().filename().string().starts_with("kmemleak"))
			write_number(cache.path() / "failslab",
				     all || cache.path().filename() == "vmap_area");
	write_number("/sys/kernel/debug/failslab/cache-filter", 1);
	return true;
}

// The kernel counts down a thread's chances to fail, and takes the last.
class Injector {
public:
	Injector()
	{
		[[maybe_unused]] static const bool once = let_caches_fail(true);
		const std::string knobs = "/sys/kernel/debug/fail";

		for (const char *kind : { "slab", "_page_alloc", "_usercopy" })
			write_number(knobs + kind + "/verbose", 0);
		write_number(knobs + "slab/ignore-gfp-wait", 0);
		write_number(knobs + "_page_alloc/ignore-gfp-wait", 0);
		write_number(knobs + "_page_alloc/ignore-gfp-highmem", 0);
		write_number(knobs + "_page_alloc/min-order", 0);
		must(fd_ < 0 ? errno : 0);
	}

	Injector(const Injector &) = delete;

	~Injector()
	{
		close(fd_);
	}

	// Returns whether @call had as many chances as @nth.
	bool fails(unsigned int nth, const std::function<void()> &call) const
	{
		const std::string number = std::to_string(nth);
		char left[16] = {};

		must(write(fd_, number.data(), number.size()) < 0 ? errno : 0);
		call();
		const int error = errno;
		// The next two copies may take the chance themselves.
		const bool taken = pread(fd_, left, sizeof(left), 0) > 0 && left[0] == '0';
		while (write(fd_, "0", 1) < 0)
			;
		errno = error;
		return taken;
	}

private:
	const int fd_ = open("/proc/thread-self/fail-nth", O_RDWR);
};

// While it lives, nobody gets four pages or more in one piece, be it from vmalloc().
class Shortage {
public:
	Shortage()
	{
		let_caches_fail(false);
		write_number(min_order, 2);
		set(true);
	}

	Shortage(const Shortage &) = delete;

	~Shortage()
	{
		set(false);
		write_number(min_order, 0);
		let_caches_fail(true);
	}

private:
	static constexpr char min_order[] = "/sys/kernel/debug/fail_page_alloc/min-order";

	static void set(bool on)
	{
		for (const std::string kind : { "slab", "_page_alloc" }) {
			const std::string knobs = "/sys/kernel/debug/fail" + kind;

			write_number(knobs + "/probability", on ? 100 : 0);
			write_number(knobs + "/times", on ? INT_MAX : 1);
		}
	}
};

class Allocations : public Rigged {
protected:
	// @attempt makes a request, and returns 0 or an errno value. @after must take it back if
	// it worked, which it may, since the kernel can do without some of its allocations.
	// The chances after the first @in_turn are sampled, at growing distances.
	void fail_each(const std::string &name, const std::function<int()> &attempt,
		       const std::function<void(int error)> &after, unsigned int in_turn = UINT_MAX)
	{
		const testing::ScopedTrace trace(__FILE__, __LINE__, name);
		unsigned int nth = 0, faults = 0, refusals = 0;

		// The chances vary with the state of the kernel's caches, so one miss is no end.
		for (int misses = 0; misses < 2 && !HasFailure();) {
			int error = 0;

			failed_ = false;
			nth += nth < in_turn ? 1 : nth;
			nth_ = nth;
			error = attempt();
			nth_ = 0;
			misses = failed_ ? 0 : misses + 1;
			faults += failed_;
			refusals += error != 0;
			EXPECT_TRUE(failed_ || !error) << nth << ": " << strerror(error);
			after(error);
		}
		printf("# %s: %u faults, %u refusals\n", name.c_str(), faults, refusals);
		EXPECT_GT(refusals, 0U);
	}

	// The part of an attempt in which a failure is injected.
	void at_risk(const std::function<void()> &call)
	{
		if (nth_)
			failed_ |= injector_.fails(nth_, call);
		else
			call();
	}

	// A refusal must leave the process's charge as it was.
	template <typename Object>
	void fail_creating(const std::string &name, const std::function<Object *()> &create,
			   int (*destroy)(Object *))
	{
		const uint64_t before = pinned_bytes();

		fail_each(
			name,
			[&] {
				Object *object = nullptr;

				errno = 0;
				at_risk([&] { object = create(); });
				EXPECT_TRUE(object || errno);
				return refusal(object, destroy);
			},
			[&](int) { wait_until([&] { return pinned_bytes() == before; }); });
	}

	// The kernel handles a netlink request within the call that sends it.
	int request(const std::function<int()> &call)
	{
		on_sendmsg = [&](int fd, const msghdr *message, int flags) {
			ssize_t sent = -1;

			at_risk([&] { sent = real_sendmsg(fd, message, flags); });
			return sent;
		};
		const int error = call();
		on_sendmsg = nullptr;
		return error;
	}

	// With a socket of its own, because a failure may leave an answer half read.
	int request(const Request &call)
	{
		const Netlink own = open_mrcnl();

		return request([&] { return -call(own.get()); });
	}

	void configure()
	{
		for (const Change &change : changes)
			must(-change.make(netlink.get()));
	}

private:
	const Injector injector_;
	unsigned int nth_ = 0;
	bool failed_ = false;
};

TEST_F(Allocations, OfContextsAndTheirObjects)
{
	ibv_context *context = host.context.get();
	const auto cq = own(ibv_create_cq(context, 1, nullptr, nullptr, 0), ibv_destroy_cq);
	const auto make_srq = [&] {
		ibv_srq_init_attr init = { nullptr, { 200, 2, 0 } };

		return ibv_create_srq(host.pd.get(), &init);
	};
	const auto make_qp = [&](ibv_qp_type type, ibv_srq *srq) {
		ibv_qp_init_attr init = { nullptr,	     cq.get(), cq.get(), srq,
					  { 8, 8, 1, 1, 0 }, type,     0 };

		return ibv_create_qp(host.pd.get(), &init);
	};
	Bytes memory(3 * page);

	fail_creating<ibv_context>(
		"a context", [&] { return ibv_open_device(context->device); }, ibv_close_device);
	fail_creating<ibv_pd>(
		"a PD", [&] { return ibv_alloc_pd(context); }, ibv_dealloc_pd);
	fail_creating<ibv_mr>(
		"an MR", [&] { return ibv_reg_mr(host.pd.get(), memory.data(), memory.size(), 0); },
		ibv_dereg_mr);
	fail_creating<ibv_comp_channel>(
		"a channel", [&] { return ibv_create_comp_channel(context); },
		ibv_destroy_comp_channel);
	fail_creating<ibv_cq>(
		"a CQ", [&] { return ibv_create_cq(context, 200, nullptr, nullptr, 0); },
		ibv_destroy_cq);
	fail_creating<ibv_srq>("an SRQ", make_srq, ibv_destroy_srq);
	fail_creating<ibv_qp>(
		"an RC QP", [&] { return make_qp(IBV_QPT_RC, nullptr); }, ibv_destroy_qp);

	const auto srq = own(make_srq(), ibv_destroy_srq);
	fail_creating<ibv_qp>(
		"a UD QP with an SRQ", [&] { return make_qp(IBV_QPT_UD, srq.get()); },
		ibv_destroy_qp);
	EXPECT_EQ(rig.count_qps(), 0U);
	expect_device_works();
}

TEST_F(Allocations, OfAReregistration)
{
	constexpr int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	Endpoint end(host, IBV_QPT_RC);
	Buffer source(host, page);
	Bytes memory(page);
	const Remote start = { reinterpret_cast<uintptr_t>(memory.data()) };
	const auto mr = own(ibv_reg_mr(host.pd.get(), memory.data(), page, access), ibv_dereg_mr);
	const uint64_t before = pinned_bytes();

	end.advance(IBV_QPS_RTS, end);
	fail_each(
		"a reregistration",
		[&] {
			int result = 0;

			at_risk([&] {
				result = ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_TRANSLATION,
						      nullptr, memory.data(), page, 0);
			});
			return result ? errno : 0;
		},
		[&](int) {
			EXPECT_EQ(pinned_bytes(), before);
			EXPECT_EQ(end.run({ .from = { source.fill().whole() },
					    .to = { start.addr, mr->rkey } }),
				  IBV_WC_SUCCESS);
			EXPECT_TRUE(same(memory, source.bytes()));
		});
}

TEST_F(Allocations, OfAResize)
{
	Endpoint end(host, IBV_QPT_RC);
	ibv_cq *cq = end.qp->send_cq;
	int size = cq->cqe;

	end.advance(IBV_QPS_RTS, end);
	end.move_to(IBV_QPS_ERR);
	fail_each(
		"a resize",
		[&] {
			int error = 0;

			end.post(Write{ .id = 7 });
			at_risk([&] { error = ibv_resize_cq(cq, size + 1); });
			return error;
		},
		[&](int error) {
			size += !error;
			EXPECT_EQ(cq->cqe, size);
			expect_completion(end.wait_send(), 7, IBV_WC_WR_FLUSH_ERR);
			EXPECT_FALSE(poll_one(cq));
			// The driver and the provider agree on which ring is in use.
			end.post(Write{ .id = 8 });
			expect_completion(end.wait_send(), 8, IBV_WC_WR_FLUSH_ERR);
		});
}

// The driver allocates these by itself, in no thread of the program's.
TEST_F(Allocations, OfTheChannelsOfResponses)
{
	Buffer memory(host, page, { .access = all_rights });
	Endpoint initiator(host, IBV_QPT_RC), target(host, IBV_QPT_RC);
	const Read read = { .from = memory.at(), .to = { memory.sge(8, 8) } };

	connect_to_peer(initiator, ipv6_link, full_rc);
	connect_to_peer(target, ipv6_link, full_rc);
	{
		const Shortage shortage;

		EXPECT_EQ(initiator.run(read), IBV_WC_WR_FLUSH_ERR);
		expect_qp_event(initiator, IBV_EVENT_QP_FATAL);
		send(request_to(target, first_psn, fetch_add, memory.at()));
		expect_qp_event(target, IBV_EVENT_QP_FATAL);
	}
	EXPECT_TRUE(memory.is_blank());

	initiator.move_to(IBV_QPS_RESET);
	target.move_to(IBV_QPS_RESET);
	connect(initiator, target, full_rc);
	EXPECT_EQ(initiator.run(read), IBV_WC_SUCCESS);
}

// One that the device could keep is resent until it has left. Any other is counted as lost.
TEST_F(Allocations, OfADatagram)
{
	const auto ah = handle_for(host, ipv6_link.peer);
	const Growth lost(host, "drop_no_memory");
	Endpoint end(host, IBV_QPT_UD);
	Buffer source(host, mtu);
	uint32_t qpn = 100;

	end.advance(IBV_QPS_RTS, end);
	fail_each(
		"a datagram",
		[&] {
			const Work request =
				Send{ .from = { source.whole() }, .to = { ah.get(), ++qpn } };
			const uint64_t before = lost();

			at_risk([&] { post_chain(end.qp.get(), { request }); });
			must(mrcv_doorbell(end.qp.get()));
			expect_completion(end.wait_send(), 0);
			wait_until([&] {
				const auto packet = rig.receive();

				return lost() > before ||
				       (packet &&
					get_deth(std::span(*packet).subspan(bth_offset(*packet)))
							.dest_qpn == qpn);
			});
			return lost() > before ? ENOMEM : 0;
		},
		[&](int) { EXPECT_EQ(end.state(), IBV_QPS_RTS); });
}

TEST_F(Allocations, OfEachStepOfAConnection)
{
	Endpoint end(host, IBV_QPT_RC);
	const auto choose_profiles = [&] {
		ib_uverbs_modify_qp request = {};
		mrc_modify_qp_cmd choice = {};

		request.qp_handle = end.qp->handle;
		choice.comp_mask = MRC_MODIFY_QP_EV_PROFILE | MRC_MODIFY_QP_CC_PROFILE;
		choice.ev_profile = automatic_profile;
		choice.cc_profile = nscc_profile;
		must(mrcv_execute(host.context.get(), { IB_USER_VERBS_CMD_MODIFY_QP,
							MRCV_BUFFER(request),
							{},
							MRCV_BUFFER(choice),
							{} }));
	};
	const auto step = [&](int state) {
		Step step = end.step_to(static_cast<ibv_qp_state>(state), end);

		memcpy(&step.attr.ah_attr.grh.dgid, &ipv6_link.peer, sizeof(ipv6_link.peer));
		return step;
	};

	configure();
	const Bytes before = configuration_of(netlink.get());
	for (int state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		fail_each(
			"QP state " + std::to_string(state),
			[&] {
				int error = 0;

				choose_profiles();
				for (int earlier = IBV_QPS_INIT; earlier < state; earlier++)
					must(end.apply(step(earlier)));
				at_risk([&] { error = end.apply(step(state)); });
				return error;
			},
			[&](int error) {
				EXPECT_EQ(end.state(), error ? state - 1 : state);
				if (error)
					must(end.apply(step(state)));
				end.move_to(IBV_QPS_RESET);
			});
	// No profile has kept a user.
	EXPECT_EQ(configuration_of(netlink.get()), before);
}

// To the protocol, a packet that could not be made is a lost one.
TEST_F(Allocations, OfADoorbell)
{
	const Growth lost(host, "drop_no_memory");
	Endpoint one(host, IBV_QPT_RC), other(host, IBV_QPT_RC);
	Buffer source(host, 8 * mtu), target(host, 8 * mtu);

	connect(one, other);
	fail_each(
		"a doorbell",
		[&] {
			int error = 0;

			at_risk([&] { error = mrcv_doorbell(one.qp.get()); });
			at_risk([&] {
				one.try_post({ { .from = { source.fill().whole() },
						 .to = target.at() } });
			});
			return error;
		},
		[&](int) {
			must(mrcv_doorbell(one.qp.get()));
			expect_completion(one.wait_send(), 0);
			EXPECT_TRUE(target.holds_only(source.bytes()));
		});
}

TEST_F(Allocations, OfEachChangeOfTheConfiguration)
{
	// With a listener, the changes of planes are announced as well.
	ASSERT_GE(mrcnl_subscribe(netlink.get(), MRC_MCGRP_EVENTS), 0);
	for (const Change &change : changes) {
		const Bytes before = configuration_of(netlink.get());

		fail_each(
			change.name, [&] { return request(change.make); },
			[&](int error) {
				if (error && configuration_of(netlink.get()) == before)
					return;
				// Netlink's own way to say that the answer was lost.
				EXPECT_TRUE(!error || error == ENOBUFS) << strerror(error);
				must(-change.undo(netlink.get()));
			});
		EXPECT_EQ(configuration_of(netlink.get()), before) << change.name;
		must(-change.make(netlink.get()));
	}
}

// A listener gets the event, or learns that it has missed one.
TEST_F(Allocations, OfAnEvent)
{
	const auto is_denied = [&] {
		return listed<mrcnl_plane>(mrcnl_list_planes, netlink.get(), Rig::device)[0].denied;
	};
	const Netlink listener = open_mrcnl();
	unsigned int overruns = 0;
	bool denied = false;

	ASSERT_GE(mrcnl_subscribe(listener.get(), MRC_MCGRP_EVENTS), 0);
	fail_each(
		"an event",
		[&] {
			return request([&](mrcnl *nl) {
				return mrcnl_deny_plane(nl, Rig::device, 1, !denied, false);
			});
		},
		[&](int) {
			if (is_denied() == denied)
				return;
			denied = !denied;
			wait_until([&] {
				mrcnl_event event;
				const int got = mrcnl_next_event(listener.get(), &event);

				overruns += got == -ENOBUFS;
				return got == -ENOBUFS ||
				       (got == 1 && event.command == MRC_CMD_PLANE_NTF &&
					event.plane.denied == denied);
			});
		});
	EXPECT_GT(overruns, 0U);
}

TEST_F(Allocations, OfEachQuestion)
{
	Endpoint end(host, IBV_QPT_MRC);

	configure();
	connect_to_peer(end);
	for (const auto &question : questions(end.qp->qp_num))
		fail_each(
			question.first, [&] { return request(question.second); }, [](int) {});
}

// The driver's chances come first. Thousands of ib_core's follow, for each namespace's sysfs files.
TEST_F(Allocations, OfADevice)
{
	// A failed radix_tree_insert() leaves empty nodes behind, which ib_uverbs never frees.
	const std::string radix_nodes = "/sys/kernel/slab/radix_tree_node/failslab";

	write_number(radix_nodes, 0);
	must(rig.delete_device());
	fail_each(
		"a device", [&] { return request([&] { return rig.add_device(); }); },
		[&](int error) {
			const std::string name = Rig::device;
			const bool exists =
				std::filesystem::exists("/sys/class/infiniband/" + name);

			EXPECT_TRUE(exists == !error || error == ENOBUFS) << strerror(error);
			// ib_core may have done without the file that libibverbs needs.
			if (exists)
				shell("rdma link delete " + name);
		},
		48);
	write_number(radix_nodes, 1);
	must(rig.add_device());
}

} // namespace
