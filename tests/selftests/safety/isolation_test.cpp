// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A process cannot reach another's memory or queues, nor a third host a QP.
#include <sched.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <sys/mman.h>

#include <array>
#include <thread>

#include "configuration.h"
#include "intercept.h"
#include "pinned.h"
#include "rigged.h"

namespace {

// A connected pair and its memory, which must come through every test untouched.
class Isolation : public Rigged {
protected:
	Isolation()
	{
		secret.fill();
		connect(sender, receiver);
		receiver.post_receives(1);
	}

	void TearDown() override
	{
		EXPECT_TRUE(target.is_blank());
		EXPECT_FALSE(poll_one(receiver.qp->recv_cq));
		EXPECT_FALSE(host.has_event());
		expect_transfer(sender, receiver);
	}

	void as_another_user(const std::function<void(const Host &own)> &body) const
	{
		Child intruder([&] {
			become_nobody(8 << 20);
			body(rig.open());
		});

		EXPECT_EQ(intruder.join(), 0);
	}

	Buffer secret{ host, page };
	Buffer target{ host, page };
	Endpoint sender{ host, IBV_QPT_RC };
	Endpoint receiver{ host, IBV_QPT_RC };
};

TEST_F(Isolation, AnotherProcesssHandlesNameNothing)
{
	as_another_user([&](const Host &own) {
		for (uint32_t handle = 0; handle <= receiver.qp->handle; handle++) {
			const auto refuses = [&](uint32_t number, auto request) {
				uint64_t response[32];

				return mrcv_execute(own.context.get(), { number,
									 MRCV_BUFFER(request),
									 MRCV_BUFFER(response),
									 {},
									 {} });
			};
			ib_uverbs_modify_qp modify = {};
			mrc_modify_qp_cmd attributes;
			ibv_qp qp = {};

			qp.context = own.context.get();
			qp.handle = modify.qp_handle = handle;
			modify.attr_mask = IBV_QP_STATE;
			modify.qp_state = IBV_QPS_ERR;
			EXPECT_NE(mrcv_doorbell(&qp), 0);
			EXPECT_NE(mrcv_query_mrc_attr(&qp, &attributes), 0);
			EXPECT_NE(refuses(IB_USER_VERBS_CMD_MODIFY_QP, modify), 0);
			EXPECT_NE(refuses(IB_USER_VERBS_CMD_DESTROY_QP,
					  ib_uverbs_destroy_qp{ 0, handle, 0 }),
				  0);
			EXPECT_NE(refuses(IB_USER_VERBS_CMD_DEREG_MR, ib_uverbs_dereg_mr{ handle }),
				  0);
		}
	});
}

TEST_F(Isolation, AnotherProcesssRingsCannotBeMapped)
{
	// The rings are in their process's own memory, and the device maps nothing at all.
	as_another_user([&](const Host &own) {
		for (off_t offset = 0; offset < static_cast<off_t>(64 * page); offset += page)
			EXPECT_EQ(mmap(nullptr, page, PROT_READ, MAP_SHARED, own.context->cmd_fd,
				       offset),
				  MAP_FAILED);
	});
}

TEST_F(Isolation, AnotherProcesssKeysOpenNothing)
{
	as_another_user([&](const Host &own) {
		Endpoint reader(own, IBV_QPT_MRC), writer(own, IBV_QPT_MRC);
		Buffer loot(own, page), junk(own, page);

		reader.advance(IBV_QPS_RTS, reader);
		EXPECT_EQ(reader.run({ .from = { secret.whole() }, .to = loot.at() }),
			  IBV_WC_LOC_PROT_ERR);
		EXPECT_TRUE(loot.is_blank());

		Endpoint accomplice(own, IBV_QPT_MRC);
		connect(writer, accomplice);
		EXPECT_EQ(writer.run({ .from = { junk.fill().whole() }, .to = target.at() }),
			  IBV_WC_REM_ACCESS_ERR);
	});
}

// These would take the addresses in a work request for the kernel's own.
TEST_F(Isolation, TheKernelsOwnVerbsAreClosedToProcesses)
{
	const auto answer = [&](uint32_t number, auto request) {
		uint64_t response[32];

		return mrcv_execute(
			host.context.get(),
			{ number, MRCV_BUFFER(request), MRCV_BUFFER(response), {}, {} });
	};

	// Each request begins with the place of the response, and then a handle.
	for (const auto &[number, handle] :
	     { std::pair{ IB_USER_VERBS_CMD_POST_SEND, sender.qp->handle },
	       { IB_USER_VERBS_CMD_POST_RECV, receiver.qp->handle },
	       { IB_USER_VERBS_CMD_POST_SRQ_RECV, 0 },
	       { IB_USER_VERBS_CMD_POLL_CQ, receiver.qp->recv_cq->handle },
	       { IB_USER_VERBS_CMD_CREATE_AH, 0 } })
		EXPECT_EQ(answer(number, std::array<uint64_t, 8>{ 0, handle }), EOPNOTSUPP)
			<< number;
}

TEST_F(Isolation, TheKernelsKeyOpensNothingToAProcess)
{
	const Buffer memory(host, page, { .access = all_rights });
	const ibv_sge stolen = { kernel_address, 64, kernel_key() };

	for (const Work &request : { Work(Send{ .from = { stolen } }),
				     Work(Read{ .from = memory.at(), .to = { stolen } }),
				     Work(Atomic{ .word = memory.at(), .result = { stolen } }) }) {
		Endpoint end(host, IBV_QPT_RC);

		end.advance(IBV_QPS_RTS, end, full_rc);
		end.receive(0, { memory.whole() });
		EXPECT_EQ(end.run(request), IBV_WC_LOC_PROT_ERR);
	}

	const auto ah = handle_for(host, ipv6_link.own);
	for (const bool as_source : { true, false }) {
		Endpoint end(host, IBV_QPT_UD);

		end.advance(IBV_QPS_RTS, end);
		end.receive(0, { as_source ? memory.whole() : stolen });
		end.post(Send{ .from = { as_source ? stolen : secret.sge(0, 8) },
			       .to = { ah.get(), end.qp->qp_num, Path().qkey } });
		EXPECT_EQ((as_source ? end.wait_send() : end.wait_receive()).status,
			  IBV_WC_LOC_PROT_ERR);
	}
	EXPECT_TRUE(memory.is_blank());
}

// It has the peer's address, and here also knows the QP's number, its PSN and the key.
TEST_F(Isolation, AnotherProcessCannotPoseAsThePeerOnTheSameDevice)
{
	const Growth dropped(host, "drop_source");

	as_another_user([&](const Host &own) {
		Endpoint impostor(own, IBV_QPT_RC);
		Buffer junk(own, 8);

		impostor.advance(IBV_QPS_RTS, receiver, { .timeout = 12, .retry = 1 });
		EXPECT_EQ(impostor.run(
				  { .from = { junk.fill().whole() }, .to = target.at(), .imm = 1 }),
			  IBV_WC_RETRY_EXC_ERR);
	});
	dropped.wait();
}

// IP would drop such a packet, but does not see it.
TEST_F(Isolation, TheNetworkCannotPoseAsTheDeviceItself)
{
	const Growth dropped(host, "drop_source");

	rig.send(datagram({ ipv6_link.own, ipv6_link.own },
			  write_to(receiver, first_psn, target.at(), secret.bytes(0, 8))));
	dropped.wait();
}

TEST_F(Isolation, NoPacketFromAThirdAddressReachesAQp)
{
	for (const Link &link : { ipv6_link, ipv4_link }) {
		const Host local = rig.open(link);
		const Growth dropped(local, "drop_source");
		Endpoint end(local, IBV_QPT_MRC);
		Buffer memory(local, page);
		const Bytes write = write_to(end, first_psn, memory.at(), secret.bytes(0, 64));
		Bytes nak = headers(ack, end.qp->qp_num, first_psn);
		std::vector<Bytes> packets;

		connect_to_peer(end, link, { .timeout = 0 });
		end.post({});
		nak[bth_size] = 0x62;
		for (const Bytes &transport :
		     { write, nak, headers(sack, end.qp->qp_num, first_psn),
		       headers(nack, end.qp->qp_num, first_psn),
		       headers(probe, end.qp->qp_num, first_psn),
		       headers(send_only, end.qp->qp_num, first_psn),
		       request_to(end, first_psn, read_request, memory.at()),
		       request_to(end, first_psn, fetch_add, memory.at()),
		       headers(read_response_only, end.qp->qp_num, first_psn, flag_response) })
			packets.push_back(datagram({ link.stranger, link.own }, transport));
		packets.push_back(packets[0]);
		trim(packets.back(), 96, dscp_trimmed);

		for (const Bytes &packet : packets)
			rig.send(packet);
		dropped.wait(packets.size());
		// The peer's address on the outside does not help.
		if (!IN6_IS_ADDR_V4MAPPED(&link.own)) {
			const Growth left_wrapped(local, "drop_srv6");

			for (const bool with_srh : { false, true })
				rig.send(encapsulate(packets[0], link.peer, with_srh));
			left_wrapped.wait(2);
		}
		EXPECT_TRUE(memory.is_blank());
		EXPECT_FALSE(poll_one(end.qp->send_cq));

		// From the peer, the same packets count.
		send(write, link);
		wait_until([&] { return memory.holds_only(secret.bytes(0, 64)); });
		send(nak, link);
		EXPECT_EQ(end.wait_send().status, IBV_WC_REM_ACCESS_ERR);
	}
}

TEST_F(Isolation, PsnsAreShownToAdministratorsAndNobodyElse)
{
	const auto count = [](uint32_t psn) {
		const std::string psns = std::to_string(psn) + " sq-psn " + std::to_string(psn);

		return std::stoi(output_of("rdma resource show qp link rig/1 | grep 'rq-psn " +
					   psns + " ' | wc -l"));
	};

	EXPECT_EQ(sender.query().sq_psn, first_psn);
	EXPECT_EQ(count(first_psn), 2);
	as_another_user([&](const Host &) { EXPECT_EQ(count(0), 2); });
}

TEST_F(Isolation, NobodyElseConfiguresTheDeviceEvenFromItsOwnNamespace)
{
	const Bytes before = configuration_of(netlink.get());

	as_another_user([&](const Host &) {
		for (const int namespaces : { 0, CLONE_NEWUSER | CLONE_NEWNET }) {
			must(unshare(namespaces) ? errno : 0);
			const Netlink own = open_mrcnl();

			for (const Change &change : changes) {
				EXPECT_EQ(change.make(own.get()), -EPERM) << change.name;
				EXPECT_EQ(change.undo(own.get()), -EPERM) << change.name;
			}
		}
	});
	EXPECT_EQ(configuration_of(netlink.get()), before);
}

Netlink listener_in(int namespaces)
{
	must(unshare(namespaces) ? errno : 0);
	Netlink listener = open_mrcnl();

	must(std::max(-mrcnl_subscribe(listener.get(), MRC_MCGRP_EVENTS), 0));
	return listener;
}

// Or else a user with thousands of them could make each event take minutes.
TEST_F(Isolation, EventsAreNotSentToTheNamespacesThatAUserMakes)
{
	must(-mrcnl_add_plane(netlink.get(), Rig::device, 2, "spare", false));
	Child process([] {
		const Netlink roots = listener_in(CLONE_NEWNET);
		const Netlink users = listener_in(CLONE_NEWUSER | CLONE_NEWNET);
		mrcnl_event event;

		// Of three further events, the second has gone out whole since both subscribed.
		while (mrcnl_next_event(roots.get(), &event) == 1)
			;
		for (int heard = 0; heard < 3; heard++)
			wait_until([&] { return mrcnl_next_event(roots.get(), &event) == 1; });
		EXPECT_EQ(mrcnl_next_event(users.get(), &event), 0);
	});
	std::jthread changer([&](const std::stop_token &stop) {
		for (bool denied = false; !stop.stop_requested(); usleep(20000))
			EXPECT_EQ(mrcnl_deny_plane(netlink.get(), Rig::device, 2, denied = !denied,
						   false),
				  0);
	});

	EXPECT_EQ(process.join(), 0);
}

TEST_F(Isolation, AMappingThatOutlivesItsQueueIsOrdinaryMemoryAndReachesNoOtherQueue)
{
	const uint64_t before = pinned_bytes();
	std::optional<Endpoint> old(std::in_place, host, IBV_QPT_MRC);
	// With an old size of 0, this maps the same page a second time.
	void *kept = mremap(to_mrcv_qp(old->qp.get())->sq.control, 0, page, MREMAP_MAYMOVE);

	ASSERT_NE(kept, MAP_FAILED);
	EXPECT_TRUE(same({ static_cast<uint8_t *>(kept), page }, Bytes(page)));
	EXPECT_GT(pinned_bytes(), before);
	old.reset();
	EXPECT_EQ(pinned_bytes(), before);

	memset(kept, 0xff, page);
	expect_device_works();
	EXPECT_TRUE(same({ static_cast<uint8_t *>(kept), page }, Bytes(page, 0xff)));
	munmap(kept, page);
}

TEST_F(Isolation, AModuleOfAnotherReleaseIsRefusedWithTheRemedy)
{
	on_uverbs_ioctl = [](int fd, ib_uverbs_ioctl_hdr *request) {
		const int result = real_uverbs_ioctl(fd, request);

		for (const ib_uverbs_attr &attr : std::span(request->attrs, request->num_attrs))
			if (request->object_id == UVERBS_OBJECT_DEVICE &&
			    request->method_id == UVERBS_METHOD_GET_CONTEXT &&
			    attr.attr_id == UVERBS_ATTR_UHW_OUT)
				reinterpret_cast<mrc_alloc_ucontext_resp *>(attr.data)
					->abi_version++;
		return result;
	};
	testing::internal::CaptureStderr();
	EXPECT_EQ(refusal(ibv_open_device(host.context->device), ibv_close_device), EPROTO);
	EXPECT_NE(testing::internal::GetCapturedStderr().find("reload the module"),
		  std::string::npos);
	on_uverbs_ioctl = nullptr;
}

} // namespace
