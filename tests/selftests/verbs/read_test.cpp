// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// READ and the atomics: their results, their limits and their rights.
#include <atomic>

#include "fixture.h"

TEST_P(Operations, ReadsOfEachLengthArriveWhole)
{
	const size_t lengths[] = { 0, 1, mtu - 1, mtu, mtu + 1, 2 * mtu, buffer_size - 5 };
	const Growth responses(h0, "rx_response_packets");

	repeat(1, [&] {
		for (const size_t length : lengths) {
			SCOPED_TRACE(length);
			near.clear();
			a.post(Read{
				.id = 7, .from = far.fill().at(5), .to = { near.sge(3, length) } });

			const ibv_wc wc = a.wait_send();
			EXPECT_TRUE(near.holds_only(far.bytes(5, length), 3));
			expect_completion(wc, 7);
			EXPECT_EQ(wc.opcode, IBV_WC_RDMA_READ);
			EXPECT_EQ(wc.byte_len, length);
		}
	});
	EXPECT_EQ(a.run(Read{}), IBV_WC_SUCCESS);
	EXPECT_FALSE(poll_one(b.qp->recv_cq));
	EXPECT_GT(responses(), 0U);
}

TEST_P(Operations, AReadIsScattered)
{
	repeat(2, [&] {
		near.clear();
		EXPECT_EQ(a.run(Read{ .from = far.fill().at(),
				      .to = { near.sge(9000, 1),
					      { 0, 0, 0 },
					      near.sge(5000, 2500),
					      near.sge(0, 3000) } }),
			  IBV_WC_SUCCESS);
		EXPECT_TRUE(same(near.bytes(9000, 1), far.bytes(0, 1)));
		EXPECT_TRUE(same(near.bytes(5000, 2500), far.bytes(1, 2500)));
		EXPECT_TRUE(same(near.bytes(0, 3000), far.bytes(2501, 3000)));
	});
}

TEST_P(Operations, EachAtomicExecutesOnceAndInOrder)
{
	constexpr uint64_t count = 48, step = 0x0100000000000003;
	uint64_t expected = 0;

	repeat(by_kernel(4, 1), [&] {
		std::vector<Work> requests;

		// An addition, a swap that does the same, and one that must not match.
		for (uint64_t i = 0, value = expected; i < count; value += i++ % 3 < 2 ? step : 0) {
			Atomic atomic = { i, far.at(8), { near.sge(8 * i, 8) }, step };

			if (i % 3) {
				atomic.compare_add = i % 3 == 1 ? value : value - step;
				atomic.swap = value + step;
			}
			requests.emplace_back(atomic);
		}
		a.post_all(requests);
		for (uint64_t i = 0; i < count; expected += i++ % 3 < 2 ? step : 0) {
			const ibv_wc wc = a.wait_send();

			expect_completion(wc, i);
			ASSERT_EQ(wc.opcode, i % 3 ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD);
			ASSERT_EQ(wc.byte_len, 8U);
			ASSERT_EQ(near.word(8 * i), expected);
		}
		EXPECT_EQ(far.word(8), expected);
	});
	EXPECT_EQ(far.word(0) | far.word(16), 0U);
}

TEST_P(Operations, MoreReadsThanTheLimitWaitTheirTurn)
{
	for (const uint8_t limit : { 0, 3, 128 }) {
		Path path = full_rc;

		path.max_rd_atomic = limit;
		path.max_dest_rd_atomic = std::max<uint8_t>(limit, 1);
		reconnect(path);
		near.clear();
		far.fill();
		for (size_t i = 0; i < 16; i++)
			a.post(Read{ i, far.at(i * 4 * mtu), { near.sge(i * 4 * mtu, 4 * mtu) } });
		for (size_t i = 0; i < 16; i++)
			expect_completion(a.wait_send(), i);
		EXPECT_TRUE(near.holds_only(far.bytes()));
	}
}

// The target may still be resending responses whose acknowledgements were lost.
TEST_P(Operations, ARegionMayGoAsSoonAsItsReadHasCompleted)
{
	repeat(by_kernel(20, 3), [&] {
		Buffer brief(h1, 4 * mtu, { .access = IBV_ACCESS_REMOTE_READ });

		ASSERT_EQ(a.run(Read{ .from = brief.at(), .to = { near.sge(0, 4 * mtu) } }),
			  IBV_WC_SUCCESS);
	});
	expect_transfer(a, b);
	expect_transfer(b, a);
}

namespace {

class Reads : public RcPair {
protected:
	Reads()
	{
		far.fill();
	}

	Work read(Remote from) const
	{
		return Read{ .from = from, .to = { near.sge(0, 8) } };
	}

	Work add(Remote word) const
	{
		return Atomic{ .word = word, .result = { near.sge(0, 8) } };
	}

	void expect_refusal(const Work &request, ibv_wc_status status, const Path &path = full_rc,
			    Caller caller = Caller::current())
	{
		const std::vector before(far.bytes().begin(), far.bytes().end());

		reconnect(path);
		a.post(request);
		expect_completion(a.wait_send(), 0, status, caller);
		if (status == IBV_WC_REM_ACCESS_ERR)
			expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR, caller);
		else if (status == IBV_WC_REM_INV_REQ_ERR)
			expect_qp_event(b, IBV_EVENT_QP_REQ_ERR, caller);
		EXPECT_TRUE(near.is_blank());
		EXPECT_TRUE(far.holds_only(before));
	}

	// Runs @meanwhile after b has taken a READ into @into, and before a has seen any response.
	ibv_wc_status read_around(const Buffer &into, const std::function<void()> &meanwhile)
	{
		const Growth responses(h1, "tx_response_packets");

		// This finds the neighbours, which silence would prevent.
		expect_transfer(a, b);
		{
			const Silence silence;

			a.post(Read{ .from = far.at(), .to = { into.whole() } });
			responses.wait();
			meanwhile();
		}
		return a.wait_send().status;
	}
};

TEST_F(Reads, EachNeedsItsOwnRightOnTheRegion)
{
	Buffer unreadable(h1, page, { .access = all_rights & ~IBV_ACCESS_REMOTE_READ });
	Buffer unchangeable(h1, page, { .access = all_rights & ~IBV_ACCESS_REMOTE_ATOMIC });
	const uint64_t before = unchangeable.fill().word();

	expect_refusal(read(unreadable.fill().at()), IBV_WC_REM_ACCESS_ERR);
	expect_refusal(add(unchangeable.at()), IBV_WC_REM_ACCESS_ERR);
	reconnect(full_rc);
	EXPECT_EQ(a.run(add(unreadable.at())), IBV_WC_SUCCESS);
	EXPECT_EQ(a.run(read(unchangeable.at())), IBV_WC_SUCCESS);
	EXPECT_EQ(near.word(), before);
}

TEST_F(Reads, EachNeedsItsOwnRightOnTheQpAndRoomThere)
{
	Path unreadable = full_rc, unchangeable = full_rc, no_room = full_rc;

	unreadable.access &= ~IBV_ACCESS_REMOTE_READ;
	unchangeable.access &= ~IBV_ACCESS_REMOTE_ATOMIC;
	no_room.max_dest_rd_atomic = 0;
	expect_refusal(read(far.at()), IBV_WC_REM_INV_REQ_ERR, unreadable);
	expect_refusal(add(far.at()), IBV_WC_REM_INV_REQ_ERR, unchangeable);
	expect_refusal(read(far.at()), IBV_WC_REM_INV_REQ_ERR, no_room);
	expect_refusal(add(far.at()), IBV_WC_REM_INV_REQ_ERR, no_room);
	reconnect(unreadable);
	EXPECT_EQ(a.run(add(far.at())), IBV_WC_SUCCESS);
	reconnect(unchangeable);
	EXPECT_EQ(a.run(read(far.at())), IBV_WC_SUCCESS);
}

TEST_F(Reads, StayWithinALiveRegionOfTheQpsPd)
{
	const auto pd = own(ibv_alloc_pd(h1.context.get()), ibv_dealloc_pd);
	Buffer foreign(h1, page, { .access = all_rights, .pd = pd.get() });
	Buffer stale(h1, page, { .access = all_rights });

	stale.fill().deregister();
	for (const Remote bad :
	     { foreign.fill().at(), stale.at(), far.at(-8), far.at(buffer_size) }) {
		expect_refusal(read(bad), IBV_WC_REM_ACCESS_ERR);
		expect_refusal(add(bad), IBV_WC_REM_ACCESS_ERR);
	}
	expect_refusal(Read{ .from = far.at(1), .to = { near.whole() } }, IBV_WC_REM_ACCESS_ERR);
}

TEST_F(Reads, AnAtomicNeedsAnAlignedWordAndRoomForItsResult)
{
	expect_refusal(add(far.at(4)), IBV_WC_REM_INV_REQ_ERR);
	expect_refusal(Atomic{ .word = far.at(), .result = { near.sge(0, 7) } },
		       IBV_WC_LOC_LEN_ERR);
}

TEST_F(Reads, AnAtomicWriteStoresAnAlignedWord)
{
	constexpr uint64_t value = 0x0123456789abcdef;
	Endpoint rc(h0, IBV_QPT_RC, { .extended = true }),
		mrc(h0, IBV_QPT_MRC, { .extended = true });
	const auto store = [&](const Endpoint &from, size_t offset) {
		ibv_qp_ex *qp = ibv_qp_to_qp_ex(from.qp.get());

		ibv_wr_start(qp);
		qp->wr_id = offset;
		qp->wr_flags = IBV_SEND_SIGNALED;
		ibv_wr_atomic_write(qp, far.at().rkey, far.at(offset).addr, &value);
		return ibv_wr_complete(qp);
	};

	far.clear();
	b.move_to(IBV_QPS_RESET);
	connect(rc, b);
	mrc.advance(IBV_QPS_RTS, b);
	EXPECT_EQ(store(mrc, 0), EOPNOTSUPP);
	EXPECT_EQ(store(rc, 4), EINVAL);
	ASSERT_EQ(store(rc, 8), 0);

	const ibv_wc wc = rc.wait_send();
	expect_completion(wc, 8);
	EXPECT_EQ(wc.opcode, IBV_WC_ATOMIC_WRITE);
	EXPECT_TRUE(
		far.holds_only({ reinterpret_cast<const uint8_t *>(&value), sizeof(value) }, 8));
}

TEST_F(Reads, TheResultNeedsLocalWrite)
{
	const Buffer read_only(h0, 8, { .access = 0 });

	expect_refusal(Read{ .from = far.at(), .to = { read_only.whole() } }, IBV_WC_LOC_PROT_ERR);
	expect_refusal(Atomic{ .word = far.at(), .result = { read_only.whole() } },
		       IBV_WC_LOC_PROT_ERR);
	EXPECT_TRUE(read_only.is_blank());
}

TEST_F(Reads, FailIfTheirSourceIsDeregisteredOnTheWay)
{
	EXPECT_EQ(read_around(near, [&] { far.deregister(); }), IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
	EXPECT_TRUE(near.is_blank());
}

TEST_F(Reads, FailIfTheirDestinationIsDeregisteredOnTheWay)
{
	EXPECT_EQ(read_around(near, [&] { near.deregister(); }), IBV_WC_LOC_PROT_ERR);
	EXPECT_TRUE(near.is_blank());
}

TEST_F(Reads, NoMoreThanTheLimitAreInFlightAndResendsExecuteNothing)
{
	Path path = full_rc;

	path.max_rd_atomic = 3;
	reconnect(path);
	expect_transfer(a, b);
	far.clear();
	{
		const Silence silence;

		for (size_t i = 0; i < 8; i++)
			a.post(Atomic{ i, far.at(), { near.sge(8 * i, 8) } });
		wait_until([&] { return std::atomic_ref(far.word()).load() >= 3; });
		Growth(h1, "drop_duplicate").wait();
		EXPECT_EQ(far.word(), 3U);
	}
	for (size_t i = 0; i < 8; i++) {
		expect_completion(a.wait_send(), i);
		EXPECT_EQ(near.word(8 * i), i);
	}
	EXPECT_EQ(far.word(), 8U);
}

TEST_F(Reads, AtomicsAreAtomicAgainstTheCpu)
{
	constexpr uint64_t count = 64;
	uint64_t added = 0;

	far.clear();
	for (size_t round = by_kernel(8, 1); round; round--, added += count) {
		std::vector<Work> requests(
			count,
			Atomic{ .word = far.at(), .result = { near.sge(0, 8) }, .flags = 0 });

		requests.back().wr.send_flags = IBV_SEND_SIGNALED;
		a.post_all(requests);
		spin_until([&] {
			std::atomic_ref(far.word()).fetch_add(1);
			added++;
			return poll_one(a.qp->send_cq).has_value();
		});
	}
	EXPECT_EQ(far.word(), added);
}

} // namespace
