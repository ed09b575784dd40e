// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// RC's order between different operations.
#include "fixture.h"

TEST_P(Operations, EachOperationSeesTheWritesBeforeIt)
{
	constexpr size_t size = 16 * mtu;
	Buffer source(h0, size), message(h1, 8);

	repeat(by_kernel(6, 1), [&] {
		const Write write = { .from = { source.whole() }, .to = far.at(), .flags = 0 };

		source.fill();
		a.post_all({ write, Read{ .from = far.at(), .to = { near.sge(0, size) } } });
		expect_completion(a.wait_send(), 0);
		EXPECT_TRUE(same(near.bytes(0, size), source.bytes()));

		source.fill();
		a.post_all({ write,
			     Atomic{ .word = far.at(size / 2), .result = { near.sge(0, 8) } } });
		expect_completion(a.wait_send(), 0);
		EXPECT_EQ(near.word(), source.word(size / 2));
		EXPECT_EQ(far.word(size / 2), source.word(size / 2) + 1);

		source.fill();
		b.receive(0, { message.whole() });
		a.post_all({ write, Send{} });
		expect_completion(b.wait_receive(), 0);
		EXPECT_TRUE(same(far.bytes(0, size), source.bytes()));
		expect_completion(a.wait_send(), 0);
	});
}

TEST_P(Operations, TheLastOfOverlappingReadsWins)
{
	constexpr size_t size = 2 * mtu, count = 16;

	repeat(by_kernel(6, 1), [&] {
		far.fill();
		for (size_t i = 0; i < count; i++)
			a.post(Read{ i,
				     far.at(i * size),
				     { near.sge(0, size) },
				     i + 1 < count ? 0 : Read().flags });
		expect_completion(a.wait_send(), count - 1);
		EXPECT_TRUE(near.holds_only(far.bytes((count - 1) * size, size)));
	});
}

// The write could otherwise change what is being read, or send what has not yet arrived.
TEST_P(Operations, AFenceWaitsForReadsAndAtomics)
{
	constexpr size_t size = 16 * mtu;
	constexpr unsigned int fenced = IBV_SEND_SIGNALED | IBV_SEND_FENCE;

	repeat(by_kernel(4, 1), [&] {
		const std::vector before(far.fill().bytes().begin(), far.bytes().end());
		const std::span old = std::span(before).first(size);

		near.fill();
		a.post_all({ Read{ .from = far.at(), .to = { near.sge(0, size) }, .flags = 0 },
			     Write{ .from = { near.sge(0, size) },
				    .to = far.at(size / 2),
				    .flags = fenced } });
		expect_completion(a.wait_send(), 0);
		EXPECT_TRUE(same(near.bytes(0, size), old));
		EXPECT_TRUE(same(far.bytes(size / 2, size), old));

		const uint64_t word = far.word(3 * size);

		b.receive(0, { far.sge(0, 8) });
		a.post_all({ Atomic{ .word = far.at(3 * size),
				     .result = { near.sge(0, 8) },
				     .flags = 0 },
			     Send{ .from = { near.sge(0, 8) }, .flags = fenced } });
		expect_completion(b.wait_receive(), 0);
		EXPECT_EQ(far.word(), word);
		expect_completion(a.wait_send(), 0);
	});
}

TEST_P(Operations, AReadBeforeAFailingRequestStillSucceeds)
{
	constexpr size_t size = 32 * mtu;

	repeat(by_kernel(3, 1), [&] {
		for (const bool local : { false, true }) {
			reconnect(full_rc);
			near.clear();
			a.post_all({ Read{ 1, far.fill().at(), { near.sge(0, size) } },
				     Write{ 2, { local ? ibv_sge{ 0, 1, 0 } : near.sge(size, 1) } },
				     Read{ 3, far.at(), { near.sge(size, 8) } } });
			expect_completion(a.wait_send(), 1);
			expect_completion(a.wait_send(), 2,
					  local ? IBV_WC_LOC_PROT_ERR : IBV_WC_REM_ACCESS_ERR);
			expect_completion(a.wait_send(), 3, IBV_WC_WR_FLUSH_ERR);
			EXPECT_TRUE(near.holds_only(far.bytes(0, size)));
			if (!local)
				expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
		}
	});
}

TEST_P(Operations, AStalledSendBlocksNoResponse)
{
	const Growth stalled_here(h0, "resend_rnr"), stalled_there(h1, "resend_rnr");

	b.post(Send{ .id = 1 });
	stalled_there.wait();
	repeat(1, [&] {
		EXPECT_EQ(a.run(Read{ .from = far.fill().at(), .to = { near.whole() } }),
			  IBV_WC_SUCCESS);
		EXPECT_TRUE(near.holds_only(far.bytes()));
	});

	// Nor does one that follows the READ on its own queue.
	a.post_all({ Read{ 2, far.fill().at(), { near.whole() } }, Send{ .id = 3 } });
	expect_completion(a.wait_send(), 2);
	EXPECT_TRUE(near.holds_only(far.bytes()));
	stalled_here.wait();
	EXPECT_FALSE(poll_one(b.qp->send_cq));

	a.post_receives(1);
	b.post_receives(1);
	expect_completion(a.wait_send(), 3);
	expect_completion(b.wait_send(), 1);
}

namespace {

constexpr size_t slot = 3 * mtu;

// Slot 0 is the source, 1 to 3 take the peer's writes and sends, and 4 and 5 the results.
std::vector<Work> every_operation(const Buffer &own, const Buffer &peer)
{
	const ibv_sge source = own.sge(0, slot);

	return { Write{ 0, { source }, peer.at(slot) },
		 Read{ 1, peer.at(slot), { own.sge(4 * slot, slot) } },
		 Send{ .id = 2, .from = { source } },
		 Atomic{ 3, peer.at(6 * slot), { own.sge(5 * slot, 8) }, 5 },
		 Write{ .id = 4, .imm = 40 },
		 Atomic{ 5,
			 peer.at(6 * slot),
			 { own.sge(5 * slot + 8, 8) },
			 peer.word(6 * slot) + 5,
			 77 },
		 Send{ .id = 6,
		       .from = { own.sge(0, 30), own.sge(30, 30) },
		       .imm = 60,
		       .flags = IBV_SEND_SIGNALED | IBV_SEND_INLINE } };
}

void expect_every_result(Endpoint &end, const Buffer &own, const Buffer &peer, uint64_t peer_word)
{
	uint64_t id = 0;

	for (const ibv_wc_opcode opcode :
	     { IBV_WC_RDMA_WRITE, IBV_WC_RDMA_READ, IBV_WC_SEND, IBV_WC_FETCH_ADD,
	       IBV_WC_RDMA_WRITE, IBV_WC_COMP_SWAP, IBV_WC_SEND }) {
		const ibv_wc wc = end.wait_send();

		expect_completion(wc, id++);
		EXPECT_EQ(wc.opcode, opcode);
	}
	EXPECT_EQ(end.wait_receive().byte_len, slot);
	EXPECT_EQ(end.wait_receive().imm_data, 40U);
	EXPECT_EQ(end.wait_receive().imm_data, 60U);
	EXPECT_TRUE(same(own.bytes(2 * slot, slot), peer.bytes(0, slot)));
	EXPECT_TRUE(same(own.bytes(3 * slot, 60), peer.bytes(0, 60)));
	EXPECT_TRUE(same(own.bytes(4 * slot, slot), own.bytes(0, slot)));
	EXPECT_EQ(own.word(5 * slot), peer_word);
	EXPECT_EQ(own.word(5 * slot + 8), peer_word + 5);
	EXPECT_EQ(peer.word(6 * slot), 77U);
}

void exchange_everything(Endpoint &one, Endpoint &other)
{
	Buffer ours(one.host, 7 * slot, { .access = all_rights });
	Buffer theirs(other.host, 7 * slot, { .access = all_rights });
	const uint64_t our_word = ours.fill().word(6 * slot),
		       their_word = theirs.fill().word(6 * slot);
	const auto forth = every_operation(ours, theirs), back = every_operation(theirs, ours);

	for (const auto &[end, buffer] : { std::pair{ &one, &ours }, { &other, &theirs } }) {
		end->receive(0, { buffer->sge(2 * slot, slot) });
		end->receive(1, {});
		end->receive(2, { buffer->sge(3 * slot, slot) });
	}
	one.post_all(forth);
	other.post_all(back);
	expect_every_result(one, ours, theirs, their_word);
	expect_every_result(other, theirs, ours, our_word);
}

} // namespace

TEST_P(Operations, AllAreMixedBothWaysThroughBothInterfaces)
{
	Endpoint extended(h0, IBV_QPT_RC, { .extended = true }), plain(h1, IBV_QPT_RC);

	connect(extended, plain, full_rc);
	repeat(by_kernel(6, 1), [&] { exchange_everything(extended, plain); });
}

using Loopback = TwoHosts;

TEST_F(Loopback, CarriesEveryOperation)
{
	Endpoint one(h0, IBV_QPT_RC), other(h0, IBV_QPT_RC);

	connect(one, other, full_rc);
	exchange_everything(one, other);
}
