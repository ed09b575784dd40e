// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// UD QPs and address handles. device_test.cpp has IPv4.
#include <arpa/inet.h>

#include <set>

#include "fixture.h"

namespace {

constexpr size_t grh = sizeof(ibv_grh), port_mtu = 4096;
constexpr uint32_t qkey = Path().qkey;

Owned<ibv_ah> create_ah(const Host &host, ibv_ah_attr address)
{
	return own(ibv_create_ah(host.pd.get(), &address), ibv_destroy_ah);
}

class Datagrams : public TwoHosts {
protected:
	Datagrams()
	{
		source.fill();
		connect(a, b);
	}

	Send datagram(size_t length, std::optional<uint32_t> imm = {}) const
	{
		return { .from = { source.sge(0, length) }, .to = to_b, .imm = imm };
	}

	// That the next datagram to take a receive is the one sent now.
	void expect_delivery(Caller caller = Caller::current())
	{
		EXPECT_EQ(a.run(datagram(8, 4242), caller), IBV_WC_SUCCESS);

		const ibv_wc wc = b.wait_receive(caller);
		expect_completion(wc, 0, IBV_WC_SUCCESS, caller);
		EXPECT_EQ(wc.imm_data, 4242U);
	}

	Buffer source{ h0, port_mtu + 1 };
	Buffer target{ h1, grh + port_mtu + 1 };
	Endpoint a{ h0, IBV_QPT_UD };
	Endpoint b{ h1, IBV_QPT_UD, { .cap = { 64, 64, 2, 2, 64 } } };
	Owned<ibv_ah> ah = create_ah(h0, h0.address_of(h1));
	const Destination to_b = { ah.get(), b.qp->qp_num, qkey };
};

TEST_F(Datagrams, OfEachLengthArriveBehindTheirHeader)
{
	const auto *header = reinterpret_cast<const ibv_grh *>(target.bytes().data());
	const Growth received(h1, "rx_datagrams");

	for (const size_t length : { size_t{ 0 }, size_t{ 1 }, size_t{ 1001 }, port_mtu })
		for (const auto imm : { std::optional<uint32_t>(), { 0xfeed } }) {
			target.clear();
			// The header is split between the two.
			b.receive(length, { target.sge(0, 25), target.sge(25, grh - 25 + length) });
			a.post(datagram(length, imm));
			EXPECT_EQ(a.wait_send().opcode, IBV_WC_SEND);

			const ibv_wc wc = b.wait_receive();
			expect_completion(wc, length);
			EXPECT_EQ(wc.opcode, IBV_WC_RECV);
			EXPECT_EQ(wc.byte_len, grh + length);
			EXPECT_EQ(wc.src_qp, a.qp->qp_num);
			EXPECT_EQ(wc.wc_flags,
				  IBV_WC_GRH | (imm ? unsigned{ IBV_WC_WITH_IMM } : 0));
			EXPECT_EQ(wc.imm_data, imm.value_or(0));
			EXPECT_TRUE(same(target.bytes(grh, length), source.bytes(0, length)));
			EXPECT_EQ(target.bytes()[grh + length], 0);
			EXPECT_EQ(ntohl(header->version_tclass_flow) >> 28, 6U);
			EXPECT_EQ(header->next_hdr, IPPROTO_UDP);
			EXPECT_TRUE(same(header->sgid.raw, h0.gid.raw));
			EXPECT_TRUE(same(header->dgid.raw, h1.gid.raw));
		}
	EXPECT_GE(received(), 8U);
}

TEST_F(Datagrams, AreAnsweredFromTheirCompletion)
{
	const Buffer answer(h0, grh + 8);

	a.receive(0, { answer.whole() });
	b.receive(0, { target.whole() });
	a.post(datagram(8));

	ibv_wc wc = b.wait_receive();
	const auto back =
		own(ibv_create_ah_from_wc(h1.pd.get(), &wc,
					  reinterpret_cast<ibv_grh *>(target.bytes().data()), 1),
		    ibv_destroy_ah);

	b.post(Send{ .from = { target.sge(grh, 8) }, .to = { back.get(), wc.src_qp, qkey } });
	EXPECT_EQ(a.wait_receive().src_qp, b.qp->qp_num);
	EXPECT_TRUE(same(answer.bytes(grh), source.bytes(0, 8)));
}

TEST_F(Datagrams, LoopBackThroughTheExtendedInterfacesIntoAnSrq)
{
	ibv_srq_init_attr srq_attr = { .srq_context = nullptr, .attr = { 2, 1, 0 } };
	ibv_cq_init_attr_ex cq_attr = {};
	ibv_poll_cq_attr poll_attr = {};

	cq_attr.cqe = 2;
	cq_attr.wc_flags = IBV_WC_STANDARD_FLAGS;

	ibv_cq_ex *extended = ibv_create_cq_ex(h0.context.get(), &cq_attr);
	const auto cq = own(ibv_cq_ex_to_cq(extended), ibv_destroy_cq);
	const auto srq = own(ibv_create_srq(h0.pd.get(), &srq_attr), ibv_destroy_srq);
	Endpoint self(h0, IBV_QPT_UD, { .extended = true, .recv_cq = cq.get(), .srq = srq.get() });
	const auto home = create_ah(h0, h0.address_of(h0));
	const size_t length = self.granted.max_inline_data;
	Buffer mailbox(h0, grh + length);

	self.advance(IBV_QPS_RTS, self);
	for (const unsigned int flags : { 0U, unsigned{ IBV_SEND_INLINE } }) {
		self.receive(5, { mailbox.whole() });
		self.post(Send{ .from = { source.fill().sge(0, 1), source.sge(1, length - 1) },
				.to = { home.get(), self.qp->qp_num, qkey },
				.imm = 9,
				.flags = flags });
		wait_until([&] { return !ibv_start_poll(extended, &poll_attr); });
		EXPECT_EQ(extended->wr_id, 5U);
		EXPECT_EQ(ibv_wc_read_byte_len(extended), grh + length);
		EXPECT_EQ(ibv_wc_read_src_qp(extended), self.qp->qp_num);
		EXPECT_EQ(ibv_wc_read_imm_data(extended), 9U);
		EXPECT_EQ(ibv_wc_read_sl(extended), 1);
		ibv_end_poll(extended);
		EXPECT_TRUE(same(mailbox.bytes(grh), source.bytes(0, length)));
	}

	ibv_qp_ex *batch = ibv_qp_to_qp_ex(self.qp.get());

	ibv_wr_start(batch);
	ibv_wr_send(batch);
	EXPECT_EQ(ibv_wr_complete(batch), EINVAL) << "it has no address";
}

TEST_F(Datagrams, NeedTheReceiversQkey)
{
	const Growth dropped(h1, "drop_qkey");
	Send send = datagram(8, 1);
	Step step = {};

	b.receive(0, { target.whole() });
	send.to.qkey = qkey + 1;
	EXPECT_EQ(a.run(send), IBV_WC_SUCCESS);
	dropped.wait();
	expect_delivery();

	// A Q_Key with the top bit set stands for the sending QP's own.
	step.attr.qkey = qkey + 2;
	step.mask = IBV_QP_QKEY;
	must(a.apply(step));
	must(b.apply(step));
	EXPECT_EQ(b.query().qkey, qkey + 2);
	b.receive(1, { target.whole() });
	send.to.qkey = 1U << 31;
	a.post(send);
	expect_completion(b.wait_receive(), 1);
}

TEST_F(Datagrams, ThatFindNoReceiveAreDroppedForGood)
{
	const Growth dropped(h1, "drop_no_receive");

	EXPECT_EQ(a.run(datagram(8)), IBV_WC_SUCCESS);
	dropped.wait();
	b.receive(0, { target.whole() });
	expect_delivery();
}

TEST_F(Datagrams, ThatAreTooLongHarmNeitherQp)
{
	const Growth unsent(h0, "drop_mtu"), dropped(h1, "drop_length");

	b.receive(0, { target.sge(0, grh + 8) });
	EXPECT_EQ(a.run(datagram(port_mtu + 1)), IBV_WC_SUCCESS);
	EXPECT_EQ(a.run(datagram(9)), IBV_WC_SUCCESS);
	dropped.wait();
	EXPECT_EQ(unsent(), 1U);
	EXPECT_TRUE(target.is_blank());
	expect_delivery();
}

TEST_F(Datagrams, ToNobodyHarmNothing)
{
	const Endpoint connected(h1, IBV_QPT_RC);
	ibv_ah_attr unrouted = h0.address_of(h1);

	inet_pton(AF_INET6, "fd00:99::1", &unrouted.grh.dgid);
	b.receive(0, { target.whole() });

	const auto nowhere = create_ah(h0, unrouted);

	for (const Destination &to : { Destination{ nowhere.get(), to_b.qpn, qkey },
				       { ah.get(), 0xfffffe, qkey },
				       { ah.get(), connected.qp->qp_num, qkey } })
		EXPECT_EQ(a.run(Send{ .to = to }), IBV_WC_SUCCESS);
	expect_delivery();
}

TEST_F(Datagrams, AreNeitherLostNorRepeatedOnBadLinks)
{
	constexpr uint32_t count = 48;
	const Growth resent(h0, "datagram_resent"), repeated(h1, "drop_duplicate");
	std::set<uint32_t> seen;
	uint32_t sent = 0;

	// One more than is ever sent, for a duplicate to take.
	b.receive(0, { target.whole() });
	degrade_links();
	EXPECT_NO_THROW(wait_until([&] {
		for (uint32_t i = 0; i < count; i++) {
			b.receive(0, { target.whole() });
			EXPECT_EQ(a.run(datagram(100, sent++)), IBV_WC_SUCCESS);
		}
		for (uint32_t i = 0; i < count; i++)
			seen.insert(b.wait_receive().imm_data);
		return resent() && repeated();
	}));
	restore_links();
	EXPECT_EQ(seen.size(), sent);
	expect_delivery();
}

TEST_F(Datagrams, ABadKeyFailsTheSendAndErrorFlushes)
{
	a.post_receives(1);
	EXPECT_EQ(a.run(Send{ .from = { { 0, 1, 0 } }, .to = to_b }), IBV_WC_LOC_PROT_ERR);
	a.move_to(IBV_QPS_ERR);
	expect_completion(a.wait_receive(), 0, IBV_WC_WR_FLUSH_ERR);
	EXPECT_EQ(a.run(datagram(8)), IBV_WC_WR_FLUSH_ERR);

	a.move_to(IBV_QPS_RESET);
	a.advance(IBV_QPS_RTS, b);
	b.receive(0, { target.whole() });
	expect_delivery();
}

TEST_F(Datagrams, OnlySendsWithAnAddressOfTheQpsPdArePosted)
{
	const auto pd = own(ibv_alloc_pd(h0.context.get()), ibv_dealloc_pd);
	ibv_ah_attr address = h0.address_of(h1);
	const auto foreign = own(ibv_create_ah(pd.get(), &address), ibv_destroy_ah);

	EXPECT_EQ(post_chain(a.qp.get(), { Write{} }), EOPNOTSUPP);
	EXPECT_EQ(post_chain(a.qp.get(), { Read{} }), EOPNOTSUPP);
	EXPECT_EQ(post_chain(a.qp.get(), { Send{} }), EINVAL);
	EXPECT_EQ(post_chain(a.qp.get(), { Send{ .to = { foreign.get() } } }), EINVAL);
	EXPECT_EQ(ibv_dealloc_pd(pd.get()), EBUSY);
}

TEST_F(Datagrams, ABadAddressMakesNoHandle)
{
	const auto refuse = [&](const std::function<void(ibv_ah_attr &)> &spoil) {
		ibv_ah_attr address = h0.address_of(h1);

		spoil(address);
		return refusal(ibv_create_ah(h0.pd.get(), &address), ibv_destroy_ah);
	};

	EXPECT_EQ(refuse([](auto &address) { address.is_global = 0; }), EINVAL);
	EXPECT_EQ(refuse([](auto &address) { address.port_num = 2; }), EINVAL);
	EXPECT_EQ(refuse([](auto &address) { address.grh.sgid_index = 40; }), ENODATA);
	EXPECT_EQ(refuse([](auto &address) { address.grh.sgid_index = 200; }), EINVAL);
	EXPECT_EQ(refuse([](auto &address) {
			  inet_pton(AF_INET6, "::ffff:10.1.0.2", &address.grh.dgid);
		  }),
		  EINVAL);
}

TEST_F(Datagrams, OnlyUcxIsKeptFromTheLinkLocalGid)
{
	ibv_ah_attr routable = h0.address_of(h0), local = routable;

	local.grh.sgid_index = 0;
	ASSERT_EQ(ibv_query_gid(h0.context.get(), 1, 0, &local.grh.dgid), 0);
	EXPECT_TRUE(create_ah(h0, local));

	routable.dlid = local.dlid = 0xc000;
	routable.grh.flow_label = local.grh.flow_label = 1;
	EXPECT_EQ(refusal(ibv_create_ah(h0.pd.get(), &local), ibv_destroy_ah), ENETUNREACH);
	EXPECT_TRUE(create_ah(h0, routable));
}

} // namespace
