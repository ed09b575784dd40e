// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Anyone may send a datagram, and a process writes the addresses of its own.
#include <thread>

#include "rigged.h"

namespace {

constexpr uint32_t qkey = Path().qkey, gsi_qkey = 0x80010000;
constexpr size_t mad_size = 256;

enum class Method : uint8_t {
	get = 1,
	set,
	send
};

class AnyDatagram : public Rigged {
protected:
	AnyDatagram()
	{
		source.fill();
		end.advance(IBV_QPS_RTS, end);
	}

	void post_to(const Destination &to)
	{
		EXPECT_EQ(end.run(Send{ .from = { source.whole() }, .to = to }), IBV_WC_SUCCESS);
	}

	// The Send is a DREQ, which the CM answers though it has no such connection. The others
	// are of a class that nobody serves, which ib_core would answer with a copy.
	Bytes management_request(size_t size = mad_size, Method method = Method::send)
	{
		constexpr uint8_t cm = 7, unserved = 9, class_version = 2, dreq = 0x15;
		Bytes mad = { 1, method == Method::send ? cm : unserved, class_version,
			      static_cast<uint8_t>(method) };

		mad.resize(size);
		set_field(mad, 8, 8, ++next_id);
		set_field(mad, 16, 2, dreq);
		return ud_packet({ gsi_qkey, datagram_qpn, datagram_qpn, next_id }, mad);
	}

	Buffer source{ host, 64 }, target{ host, page };
	Endpoint end{ host, IBV_QPT_UD };
	Owned<ibv_ah> to_peer = handle_for(host, ipv6_link.peer);
	uint64_t next_id = 1;
};

TEST_F(AnyDatagram, LeavesOnlyFromAnAddressOfThePortAndToAHost)
{
	const Growth dropped(host, "drop_no_route"), sent(host, "tx_datagrams");
	const std::pair<in6_addr, in6_addr> forged[] = {
		{ ipv6_link.stranger, ipv6_link.peer },
		{ ipv4_link.stranger, ipv4_link.peer },
		{ ipv6_link.peer, ipv6_link.own },
		{ address("::"), ipv6_link.peer },
		{ ipv6_link.own, address("ff02::1") },
		{ ipv4_link.own, address("224.0.0.1") },
		{ ipv4_link.own, address("255.255.255.255") },
		{ ipv6_link.own, ipv4_link.peer },
		{ ipv4_link.own, ipv6_link.peer },
	};

	for (const auto &[from, to] : forged) {
		const auto ah = handle_for(host, ipv6_link.peer);
		mrc_wqe_address &written = to_mrcv_ah(ah.get())->address;

		memcpy(written.sgid, &from, sizeof(from));
		memcpy(written.dgid, &to, sizeof(to));
		post_to({ ah.get(), peer_qpn, qkey });
	}
	EXPECT_EQ(dropped(), std::size(forged));
	EXPECT_EQ(sent(), 0U);
	EXPECT_FALSE(rig.receive());

	post_to({ to_peer.get(), peer_qpn, qkey });
	EXPECT_EQ(get_deth(rig.wait_for(ud_send)).source_qpn, end.qp->qp_num);
}

TEST_F(AnyDatagram, OfAPlainUserNeverHasAPrivilegedQkey)
{
	Child user([&] {
		become_nobody(8 << 20);
		const Host own = rig.open();
		const auto ah = handle_for(own, ipv6_link.peer);
		Endpoint impostor(own, IBV_QPT_UD);

		EXPECT_EQ(impostor.apply(
				  impostor.step_to(IBV_QPS_INIT, impostor, { .qkey = gsi_qkey })),
			  EPERM);
		impostor.advance(IBV_QPS_RTS, impostor);
		impostor.post(Send{ .to = { ah.get(), datagram_qpn, gsi_qkey } });
		EXPECT_EQ(get_deth(rig.wait_for(ud_send)).qkey, qkey);
	});

	EXPECT_EQ(user.join(), 0);
}

TEST_F(AnyDatagram, StaysOutOfConnectedQpsAndTheirPacketsOutOfUdQps)
{
	const auto to_self = handle_for(host, ipv6_link.own);
	const Growth dropped(host, "drop_unknown_qp");
	Endpoint connected(host, IBV_QPT_RC);

	connect_to_peer(connected);
	connected.receive(0, { target.whole() });
	end.receive(0, { target.whole() });

	// A connected QP's Q_Key is 0.
	post_to({ to_self.get(), connected.qp->qp_num, 0 });
	send(ud_packet({ 0, peer_qpn, connected.qp->qp_num, 1 }, source.bytes()));
	send(write_to(end, 0, target.at(), source.bytes()));
	send(headers(send_only, end.qp->qp_num, 0));
	send(headers(send_only, datagram_qpn, 0));
	dropped.wait(5);
	EXPECT_TRUE(target.is_blank());
	EXPECT_FALSE(poll_one(connected.qp->recv_cq) || poll_one(end.qp->recv_cq));
	EXPECT_EQ(connected.state(), IBV_QPS_RTS);
}

TEST_F(AnyDatagram, FromTheNetworkCannotBeOfTheDeviceItselfOrOfAGroup)
{
	const Growth dropped(host, "drop_source");
	const Bytes packet = ud_packet({ qkey, peer_qpn, end.qp->qp_num, 1 }, source.bytes());

	end.receive(0, { target.whole() });
	for (const in6_addr &from : { ipv6_link.own, address("ff02::1"), address("::") })
		rig.send(datagram({ from, ipv6_link.own }, packet));
	dropped.wait(3);
	EXPECT_TRUE(target.is_blank());
	EXPECT_FALSE(rig.receive());

	send(packet);
	expect_completion(end.wait_receive(), 0);
	EXPECT_LT(rig.wait_for(ud_ack).size(), ud_packet({}, {}).size() + icrc_size);
}

TEST_F(AnyDatagram, IsKeptUntilItsOwnDestinationAnswersOrItIsGivenUp)
{
	const Growth stale(host, "drop_stale_reply"), given_up(host, "datagram_given_up");
	Bytes answer = headers(ud_ack, datagram_qpn, 0);

	post_to({ to_peer.get(), peer_qpn, qkey });
	set_field(answer, bth_size, 8, get_deth(rig.wait_for(ud_send)).id);
	rig.send(datagram({ ipv6_link.stranger, ipv6_link.own }, answer));
	stale.wait();
	given_up.wait();
}

// ib_core takes any datagram for a whole MAD, with what its buffer held before.
TEST_F(AnyDatagram, ThatIsShorterThanAMadDrawsNoAnswer)
{
	const Growth dropped(host, "drop_length");

	send(management_request(24));
	send(management_request());
	EXPECT_EQ(get_field(rig.wait_for(ud_send), header_size(ud_send, 0) + 8, 8), next_id);
	EXPECT_EQ(dropped(), 1U);
}

TEST_F(AnyDatagram, ThatIsAGetOrASetDrawsNoAnswer)
{
	const Growth dropped(host, "drop_mad_method");

	for (const Method method : { Method::get, Method::set, Method::send })
		send(management_request(mad_size, method));
	EXPECT_EQ(get_field(rig.wait_for(ud_send), header_size(ud_send, 0) + 8, 8), next_id);
	EXPECT_EQ(dropped(), 2U);
}

// To answer, ib_core waits up to a second for the sender's MAC address. Here that comes once the
// device has begun to go. The debug kernel tells if the answer then uses what has been freed.
TEST_F(AnyDatagram, MayAwaitItsSendersAddressWhenTheDeviceGoes)
{
	for (const Method method : { Method::get, Method::send }) {
		const Host again = rig.open();
		const Growth arrived(again, "rx_datagrams");
		Child neighbour([] {
			usleep(500'000);
			shell("ip neigh replace fd00:7::9 lladdr 02:00:00:00:07:02 dev near");
		});

		rig.send(datagram({ address("fd00:7::9"), ipv6_link.own },
				  management_request(mad_size, method)));
		arrived.wait();
		EXPECT_EQ(rig.delete_device(), 0);
		EXPECT_EQ(neighbour.join(), 0);
		shell("ip neigh del fd00:7::9 dev near");
		must(rig.add_device());
	}
}

// All of the device's timers run, and the CM is answering management datagrams.
TEST_F(AnyDatagram, MayBeUnderWayWithReadsAndSendsWhenTheDeviceGoes)
{
	const size_t size = by_kernel(16 << 20, 1 << 20);
	const Buffer large(host, 2 * size, { .access = all_rights });
	Endpoint initiator(host, IBV_QPT_RC), responder(host, IBV_QPT_RC), served(host, IBV_QPT_RC);

	connect(initiator, responder, full_rc);
	connect_to_peer(served, ipv6_link, full_rc);
	send(request_to(served, first_psn, read_request, large.at(), size));
	rig.wait_for(read_response_first);
	served.post(Read{ .to = { large.sge(0, size) } });

	const Growth read(host, "rx_response_packets"), sent(host, "rx_send_packets");
	for (int i = 0; i < 16; i++) {
		post_to({ to_peer.get(), peer_qpn, qkey });
		initiator.receive(0, { large.sge(size, size) });
		responder.post(Send{ .from = { large.sge(0, size) } });
		initiator.post(Read{ .from = large.at(), .to = { large.sge(size, size) } });
	}
	// It has no receive, and so never ends.
	initiator.post(Send{ .id = 1 });
	end.receive(0, { target.whole() });
	read.wait();
	sent.wait();

	std::jthread stranger([&](const std::stop_token &stop) {
		for (; !stop.stop_requested(); usleep(200))
			send(management_request());
	});
	Growth(host, "rx_datagrams").wait(8);
	must(rig.delete_device());
	stranger.request_stop();
	stranger.join();
	must(rig.add_device());

	ibv_wc last = {};
	while (!last.wr_id)
		last = initiator.wait_send();
	EXPECT_EQ(last.status, IBV_WC_WR_FLUSH_ERR);
	EXPECT_NE(served.wait_send().status, IBV_WC_SUCCESS);
	EXPECT_EQ(end.wait_receive().status, IBV_WC_WR_FLUSH_ERR);
}

} // namespace
