// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What becomes of the entries in a CQ when it is resized, or one of its QPs goes.
#include <atomic>
#include <thread>

#include "fixture.h"
#include "pinned.h"

namespace {

// A QP in error completes each receive at once, which fills a CQ without any traffic.
class CqEntries : public TwoHosts {
protected:
	CqEntries()
	{
		for (Endpoint *end : { &one, &other }) {
			end->advance(IBV_QPS_INIT, *end);
			end->move_to(IBV_QPS_ERR);
		}
	}

	// Returns only once the entry is there: moving to ERR flushes before it returns.
	static void complete(Endpoint &end, uint64_t id)
	{
		must(end.try_receive(id));
		end.move_to(IBV_QPS_ERR);
	}

	std::vector<uint64_t> take_all() const
	{
		std::vector<uint64_t> ids;

		while (const auto wc = poll_one(cq.get()))
			ids.push_back(wc->wr_id);
		return ids;
	}

	// Leaves the indexes where the next entries wrap around the ring's end.
	void advance_indexes()
	{
		for (int i = 0; i < 5; i++)
			complete(one, 0);
		take_all();
	}

	using Ids = std::vector<uint64_t>;

	Owned<ibv_cq> cq =
		own(ibv_create_cq(h0.context.get(), 8, nullptr, nullptr, 0), ibv_destroy_cq);
	Endpoint one{ h0, IBV_QPT_RC, { .recv_cq = cq.get() } };
	Endpoint other{ h0, IBV_QPT_MRC, { .send_cq = cq.get(), .recv_cq = cq.get() } };
};

TEST_F(CqEntries, SurviveGrowingAndShrinking)
{
	const uint64_t pinned = pinned_bytes();

	advance_indexes();
	for (uint64_t id = 0; id < 6; id++)
		complete(one, id);
	for (const int entries : { 1000, 6, 10 }) {
		ASSERT_EQ(ibv_resize_cq(cq.get(), entries), 0);
		EXPECT_EQ(cq->cqe, entries);
	}
	for (uint64_t id = 6; id < 10; id++)
		complete(one, id);
	EXPECT_EQ(take_all(), (Ids{ 0, 1, 2, 3, 4, 5, 6, 7, 8, 9 }));
	EXPECT_EQ(pinned_bytes(), pinned);
}

TEST_F(CqEntries, ThatWouldNotFitPreventResizing)
{
	for (uint64_t id = 0; id < 3; id++)
		complete(one, id);
	for (const int entries : { 2, 0, -1, (1 << 20) + 1 })
		EXPECT_EQ(ibv_resize_cq(cq.get(), entries), EINVAL);
	EXPECT_EQ(cq->cqe, 8);
	complete(one, 3);
	EXPECT_EQ(take_all(), (Ids{ 0, 1, 2, 3 }));
}

TEST_F(CqEntries, AreNeitherLostNorRepeatedByResizingUnderTraffic)
{
	const uint64_t count = by_kernel(400, 40);
	Endpoint a(h0, IBV_QPT_RC, { .send_cq = cq.get() }), b(h1, IBV_QPT_RC);
	std::atomic<uint64_t> resizes = 0;
	const std::jthread resizer([&](const std::stop_token &stop) {
		for (; !stop.stop_requested(); resizes++, usleep(100))
			EXPECT_EQ(ibv_resize_cq(cq.get(), resizes % 2 ? 4 : 300), 0);
	});

	connect(a, b);
	for (uint64_t id = 0; id < count || resizes < 10; id += 4) {
		a.post_all({ Write{ id }, Write{ id + 1 }, Write{ id + 2 }, Write{ id + 3 } });
		for (uint64_t i = 0; i < 4; i++)
			ASSERT_EQ(a.wait_send().wr_id, id + i);
	}
}

TEST_F(CqEntries, OfADestroyedQpMakeRoomAndTheOthersKeepTheirOrder)
{
	advance_indexes();
	for (uint64_t id = 0; id < 8; id++)
		complete(id % 3 ? one : other, id);
	EXPECT_EQ(wait_one(cq.get()).wr_id, 0U);
	one.qp.reset();
	for (uint64_t id = 8; id < 14; id++)
		complete(other, id);
	EXPECT_EQ(take_all(), (Ids{ 3, 6, 8, 9, 10, 11, 12, 13 }));
}

TEST_F(CqEntries, OfAResetQpLeaveBothItsCqs)
{
	one.post({ .id = 1 });
	complete(one, 2);
	complete(other, 3);
	one.move_to(IBV_QPS_RESET);
	EXPECT_FALSE(poll_one(one.qp->send_cq));
	EXPECT_EQ(take_all(), Ids{ 3 });
}

} // namespace
