// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Goes beneath the provider: a process that spoils its rings or commands harms only itself.
#include <sys/mman.h>

#include <algorithm>
#include <random>

#include "fixture.h"
#include "pinned.h"

extern "C" {
#include "provider.h"
}

namespace {

class Rings : public Connected {
protected:
	void expect_others_unharmed()
	{
		Endpoint c(h0, type), d(h1, type);

		connect(c, d);
		expect_transfer(c, d);
	}

	void submit(const mrc_send_wqe &wqe)
	{
		*static_cast<mrc_send_wqe *>(mrcv_ring_slot(&sq)) = wqe;
		sq.next++;
		mrcv_ring_produce(&sq);
		must(mrcv_doorbell(a.qp.get()));
	}

	void reconnect(uint32_t psn)
	{
		for (Endpoint *end : { &a, &b }) {
			end->move_to(IBV_QPS_RESET);
			while (end->host.has_event())
				end->host.wait_event();
		}
		connect(a, b, { .psn = psn });
	}

	int modify_with(void *payload, size_t size)
	{
		ib_uverbs_modify_qp request = {};
		mrcv_command command = {};

		request.qp_handle = a.qp->handle;
		command.number = IB_USER_VERBS_CMD_MODIFY_QP;
		command.in = { &request, sizeof(request) };
		command.driver_in = { payload, size };
		return mrcv_execute(h0.context.get(), command);
	}

	mrcv_ring &sq = to_mrcv_qp(a.qp.get())->sq;
};
ON_BOTH_QP_TYPES(Rings);

TEST_P(Rings, AMalformedEntryFailsWithItsOwnCompletion)
{
	mrc_send_wqe entries[5] = {};
	uint32_t psn = 0;

	entries[0].opcode = type == IBV_QPT_RC ? IB_UVERBS_WR_TSO : IB_UVERBS_WR_SEND;
	entries[1].flags = 0x80;
	entries[2].reserved = 1;
	entries[3].count = a.granted.max_send_sge + 1;
	entries[4].flags = MRC_WQE_INLINE;
	entries[4].count = a.granted.max_inline_data + 1;
	for (mrc_send_wqe &wqe : entries) {
		wqe.wr_id = &wqe - entries;
		submit(wqe);
		expect_completion(a.wait_send(), wqe.wr_id, IBV_WC_LOC_QP_OP_ERR);
		reconnect(psn += 10000);
	}
	expect_transfer(a, b);
}

TEST_P(Rings, ASendIndexBeyondTheDepthIsFatalToItsQp)
{
	sq.control->producer = sq.depth + 1;
	must(mrcv_doorbell(a.qp.get()));
	expect_qp_event(a, IBV_EVENT_QP_FATAL);
	EXPECT_FALSE(poll_one(a.qp->send_cq));
	expect_others_unharmed();
}

TEST_P(Rings, AReceiveIndexBeyondTheDepthIsFatalToItsQp)
{
	to_mrcv_qp(b.qp.get())->rq.control->producer = 1U << 31;
	EXPECT_EQ(a.run({ .imm = 0 }), IBV_WC_REM_OP_ERR);
	expect_qp_event(b, IBV_EVENT_QP_FATAL);
	EXPECT_FALSE(poll_one(b.qp->recv_cq));
	expect_others_unharmed();
}

TEST_P(Rings, AReceiveThatOverrunsItsSlotIsFatalToItsQp)
{
	mrcv_ring &rq = to_mrcv_qp(b.qp.get())->rq;

	static_cast<mrc_recv_wqe *>(mrcv_ring_slot(&rq))->count = b.granted.max_recv_sge + 1;
	rq.control->producer = 1;
	EXPECT_EQ(a.run({ .imm = 0 }), IBV_WC_REM_OP_ERR);
	expect_qp_event(b, IBV_EVENT_QP_FATAL);
	expect_others_unharmed();
}

TEST_P(Rings, OnlyFreshWritableMemoryOfTheRightShapeBecomesARing)
{
	constexpr uint32_t slots = 8, size = sizeof(mrc_cqe);
	auto *memory = static_cast<char *>(mmap(nullptr, 3 * page, PROT_READ | PROT_WRITE,
						MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
	const auto fresh = reinterpret_cast<uintptr_t>(memory);
	const auto create_cq = [&](const mrc_ring_info &ring) {
		ib_uverbs_create_cq request = {};
		ib_uverbs_create_cq_resp response = {};
		mrc_create_cq_cmd payload = { 0, 0, ring };
		mrcv_command command = {};

		request.cqe = slots;
		request.comp_channel = -1;
		command.number = IB_USER_VERBS_CMD_CREATE_CQ;
		command.in = { &request, sizeof(request) };
		command.out = { &response, sizeof(response) };
		command.driver_in = { &payload, sizeof(payload) };
		return mrcv_execute(h0.context.get(), command);
	};

	ASSERT_NE(memory, MAP_FAILED);
	memory[page] = 1;
	ASSERT_EQ(mprotect(memory + 2 * page, page, PROT_READ), 0);
	for (const mrc_ring_info &ring : { mrc_ring_info{ fresh + 64, size, slots },
					   { fresh, size - 16, slots },
					   { fresh, size + 8, slots },
					   { fresh, 1U << 31, slots },
					   { fresh, size, slots / 2 },
					   { fresh, size, slots + 1 },
					   { fresh + page, size, slots } })
		EXPECT_EQ(create_cq(ring), EINVAL) << ring.slot_size << " x " << ring.slots;
	EXPECT_EQ(create_cq({ fresh + 2 * page, size, slots }), EFAULT);
	EXPECT_EQ(create_cq({ 0, size, slots }), EFAULT);
	EXPECT_EQ(create_cq({ fresh, size, slots }), 0);
	munmap(memory, 3 * page);
}

TEST_P(Rings, OfASmallQpLockOnePageBetweenThem)
{
	const uint64_t before = pinned_bytes();
	Endpoint c(
		h0, type,
		{ .cap = { 8, 8, 1, 1, 0 }, .send_cq = a.qp->send_cq, .recv_cq = a.qp->recv_cq });

	EXPECT_EQ(pinned_bytes() - before, page);
}

TEST_P(Rings, AReceiveRingInASendRingsPageMustLieBehindItAndWithinThatPage)
{
	constexpr uint32_t slots = 8, send_size = 128, recv_size = 32;
	constexpr size_t send_bytes = sizeof(mrc_ring_control) + slots * send_size;
	constexpr size_t recv_bytes = sizeof(mrc_ring_control) + slots * recv_size;
	const Buffer memory(h0, 2 * page);
	const uint64_t start = memory.at().addr;
	const auto create_qp = [&](uint64_t offset) {
		ib_uverbs_create_qp request = {};
		ib_uverbs_create_qp_resp response = {};
		mrc_create_qp_cmd payload = {};
		mrcv_command command = {};

		request.pd_handle = h0.pd->handle;
		request.send_cq_handle = request.recv_cq_handle = a.qp->send_cq->handle;
		request.max_send_wr = request.max_recv_wr = slots;
		request.qp_type = IBV_QPT_RC;
		payload.sq = { start, send_size, slots };
		payload.rq = { start + offset, recv_size, slots };
		command.number = IB_USER_VERBS_CMD_CREATE_QP;
		command.in = { &request, sizeof(request) };
		command.out = { &response, sizeof(response) };
		command.driver_in = { &payload, sizeof(payload) };
		if (const int error = mrcv_execute(h0.context.get(), command))
			return error;

		ib_uverbs_destroy_qp destroy = {};
		ib_uverbs_destroy_qp_resp destroyed = {};

		destroy.qp_handle = response.qp_handle;
		command = {};
		command.number = IB_USER_VERBS_CMD_DESTROY_QP;
		command.in = { &destroy, sizeof(destroy) };
		command.out = { &destroyed, sizeof(destroyed) };
		must(mrcv_execute(h0.context.get(), command));
		return 0;
	};
	constexpr size_t step = MRC_RING_ALIGN;

	EXPECT_EQ(create_qp(send_bytes), 0);
	EXPECT_EQ(create_qp(page - recv_bytes), 0);
	for (const uint64_t offset :
	     { send_bytes - step, send_bytes + 16, page - recv_bytes + step, page + step, -step })
		EXPECT_EQ(create_qp(offset), EINVAL) << offset;
	memory.bytes()[send_bytes] = 1;
	EXPECT_EQ(create_qp(send_bytes), EINVAL);
}

TEST_P(Rings, AChildCanGoOnWithItsParentsQueues)
{
	EXPECT_EQ(Child([&] { EXPECT_EQ(a.run({}), IBV_WC_SUCCESS); }).join(), 0);
}

TEST_P(Rings, ACqIndexAheadOfTheKernelsCountsAsOverflow)
{
	to_mrcv_cq(a.qp->send_cq)->ring.control->consumer = 5;
	a.post({});
	EXPECT_EQ(h0.wait_event().event_type, IBV_EVENT_CQ_ERR);
	expect_qp_event(a, IBV_EVENT_QP_FATAL);
	expect_others_unharmed();
}

TEST_P(Rings, TheKernelNeverReadsBackItsOwnIndex)
{
	expect_transfer(a, b);
	sq.control->consumer = 0xdeadbeef;
	expect_transfer(a, b);
	EXPECT_EQ(sq.control->consumer, 2U);
}

TEST_P(Rings, AnEntryChangedAfterItWasReadHasNoEffect)
{
	auto *wqe = static_cast<mrc_send_wqe *>(mrcv_ring_slot(&sq));
	const Growth dropped(h1, "drop_qp_state");

	a.move_to(IBV_QPS_RESET);
	b.move_to(IBV_QPS_RESET);
	a.advance(IBV_QPS_RTS, b, { .timeout = 0 });
	a.post(small_write(7));
	dropped.wait();
	memset(wqe, 0xff, sq.info.slot_size);
	b.advance(IBV_QPS_RTR, a);
	expect_completion(a.wait_send(), 7);
	EXPECT_TRUE(target.holds_only(source.bytes(0, 8)));
}

TEST_P(Rings, RandomEntriesEndInAnErrorAndWriteNothing)
{
	std::mt19937 random(1);

	for (uint32_t round = 1; round <= by_kernel(40, 6); round++) {
		auto *wqe = static_cast<mrc_send_wqe *>(mrcv_ring_slot(&sq));

		std::generate_n(sq.first_slot, sq.info.slots * sq.info.slot_size, std::ref(random));
		// Every other entry gets past the first checks, to its scatter list.
		if (round % 2) {
			wqe->opcode = wqe->flags = wqe->reserved = 0;
			wqe->count = 1 + random() % a.granted.max_send_sge;
		}
		sq.control->producer = 1 + random() % sq.depth;
		must(mrcv_doorbell(a.qp.get()));
		ASSERT_NE(a.wait_send().status, IBV_WC_SUCCESS) << round;
		reconnect(round * 10000);
	}
	EXPECT_TRUE(target.is_blank());
	expect_transfer(a, b);
}

TEST_P(Rings, ADoorbellWithNothingPostedIsHarmless)
{
	ibv_qp unknown = *a.qp;

	unknown.handle = 1 << 20;
	EXPECT_EQ(mrcv_doorbell(&unknown), ENOENT);
	EXPECT_EQ(mrcv_doorbell(a.qp.get()), 0);
	expect_transfer(a, b);
}

TEST_P(Rings, APayloadMayBeShorterOrLongerButNotUnknown)
{
	struct {
		mrc_modify_qp_cmd known;
		uint64_t later;
	} payload = {};

	EXPECT_EQ(modify_with(nullptr, 0), 0);
	EXPECT_EQ(modify_with(&payload, 4), 0);
	EXPECT_EQ(modify_with(&payload, sizeof(payload)), 0);
	payload.later = 1;
	EXPECT_EQ(modify_with(&payload, sizeof(payload)), EOPNOTSUPP);
	payload.known.reserved[6] = 1;
	EXPECT_EQ(modify_with(&payload, sizeof(payload.known)), EOPNOTSUPP);
	payload.known.comp_mask = 1U << 31;
	EXPECT_EQ(modify_with(&payload, 4), EOPNOTSUPP);
}

} // namespace
