// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The promises of order, on links that lose, repeat and reorder packets.
#include <atomic>

#include "fixture.h"

namespace {

constexpr size_t packets = 32;

class Faults : public TwoHosts {
public:
	static void SetUpTestSuite()
	{
		degrade_links();
	}

	static void TearDownTestSuite()
	{
		restore_links();
	}

protected:
	bool every_fault_happened() const
	{
		return reordered() && duplicates() && resent();
	}

	// Repeats @round at least @rounds times, and until the links have done their worst.
	void repeat(size_t rounds, const std::function<void()> &round)
	{
		size_t done = 0;

		wait_until([&] {
			round();
			return HasFailure() || (++done >= rounds && every_fault_happened());
		});
	}

	uint8_t last_byte_of(size_t packet) const
	{
		return std::atomic_ref(target.bytes()[(packet + 1) * mtu - 1]).load();
	}

	// Writes all but the last packet's worth, and that as a flag. Was data missing at the flag?
	bool flag_overtakes_data(Endpoint &a, unsigned int flags = 0)
	{
		const size_t size = (packets - 1) * mtu;

		target.clear();
		source.fill();
		must(a.try_post(
			{ { .from = { source.sge(0, size) }, .to = target.at(), .flags = 0 },
			  { .from = { source.sge(size, mtu) },
			    .to = target.at(size),
			    .flags = IBV_SEND_SIGNALED | flags } }));
		spin_until([&] { return last_byte_of(packets - 1); });
		const bool overtook = !same(target.bytes(), source.bytes());
		finish(a);
		return overtook;
	}

	// Writes one message, and watches for a packet in memory while an earlier one is not.
	bool message_shows_a_hole(Endpoint &a)
	{
		bool hole = false;

		target.clear();
		a.post({ .from = { source.fill().whole() }, .to = target.at() });
		spin_until([&] {
			size_t present = 0;

			// Backwards, so that a packet that lands meanwhile cannot fake a hole.
			for (size_t packet = packets; packet--;) {
				const bool landed = last_byte_of(packet);

				hole |= present && !landed;
				present += landed;
			}
			return present == packets;
		});
		finish(a);
		return hole;
	}

	void finish(Endpoint &a)
	{
		expect_completion(a.wait_send(), 0);
		EXPECT_TRUE(target.holds_only(source.bytes()));
	}

	void check_immediates(ibv_qp_type from, ibv_qp_type to, const Path &path = {});

	const Growth reordered{ h1, "rx_out_of_order" };
	const Growth duplicates{ h1, "drop_duplicate" };
	const Growth resent{ h0, "resend_fast" };
	const Growth held{ h1, "rx_held" };
	Buffer source{ h0, packets *mtu };
	Buffer target{ h1, packets *mtu };
};

// Each immediate closes a plain write and its own data, of sizes that vary.
void Faults::check_immediates(ibv_qp_type from, ibv_qp_type to, const Path &path)
{
	constexpr size_t slot = 4 * mtu, slots = packets * mtu / slot;
	Endpoint a(h0, from), b(h1, to);
	uint32_t sent = 0, received = 0;

	connect(a, b, path);
	b.post_receives(b.granted.max_recv_wr);
	repeat(by_kernel(20, 3), [&] {
		target.clear();
		source.fill();
		for (size_t start = 0; start < slots * slot; start += slot, sent++) {
			const size_t split = slot - sent % 5 * 700;

			a.post({ .from = { source.sge(start, split) },
				 .to = target.at(start),
				 .flags = 0 });
			a.post({ .id = sent,
				 .from = { source.sge(start + split, slot - split) },
				 .to = target.at(start + split),
				 .imm = sent });
		}
		for (size_t end = slot; end <= slots * slot; end += slot, received++) {
			std::optional<ibv_wc> wc;

			spin_until([&] { return (wc = poll_one(b.qp->recv_cq)).has_value(); });
			ASSERT_TRUE(same(target.bytes(0, end), source.bytes(0, end)));
			ASSERT_EQ(wc->status, IBV_WC_SUCCESS);
			ASSERT_EQ(wc->imm_data, received);
			ASSERT_EQ(wc->byte_len, received % 5 * 700);
			b.post_receives(1);
		}
		for (uint32_t id = sent - slots; id < sent; id++)
			expect_completion(a.wait_send(), id);
	});
	EXPECT_EQ(a.run({}), IBV_WC_SUCCESS);
	EXPECT_FALSE(poll_one(b.qp->recv_cq));
}

TEST_F(Faults, RcImmediatesCompleteOnceInOrderAfterTheirData)
{
	check_immediates(IBV_QPT_RC, IBV_QPT_RC);
}

TEST_F(Faults, MrcImmediatesCompleteOnceInOrderAfterTheirData)
{
	check_immediates(IBV_QPT_MRC, IBV_QPT_MRC);
}

TEST_F(Faults, ImmediatesKeepToASmallLimitBetweenTheTypes)
{
	Path path;

	path.mrc.comp_mask = MRCDV_QP_MAX_WIMM | MRCDV_QP_MAX_WIMM_DEST;
	path.mrc.max_wimm = path.mrc.max_wimm_dest = 2;
	check_immediates(IBV_QPT_RC, IBV_QPT_MRC, path);
}

TEST_F(Faults, ASenderThatIgnoresTheLimitOverflowsTheStash)
{
	Endpoint a(h0, IBV_QPT_MRC), b(h1, IBV_QPT_MRC);
	Path path;

	path.mrc.comp_mask = MRCDV_QP_MAX_WIMM_DEST;
	path.mrc.max_wimm_dest = 2;
	connect(a, b, path);

	std::multiset<ibv_wc_status> statuses;
	wait_until([&] {
		while (poll_one(b.qp->recv_cq))
			;
		b.post_receives(packets);
		must(a.try_post(std::vector<Write>(packets, { .imm = 0 })));
		for (size_t i = 0; i < packets; i++)
			statuses.insert(a.wait_send().status);
		return a.state() == IBV_QPS_ERR;
	});
	EXPECT_EQ(statuses.count(IBV_WC_REM_INV_REQ_ERR), 1U);
	expect_qp_event(b, IBV_EVENT_QP_REQ_ERR);
	EXPECT_GT(reordered(), 0U);
}

// The order is the receiver's doing, so the sender's type must not matter.
TEST_F(Faults, OnAnRcQpAFlagIsNeverSeenBeforeItsData)
{
	for (const ibv_qp_type type : { IBV_QPT_RC, IBV_QPT_MRC }) {
		Endpoint a(h0, type), b(h1, IBV_QPT_RC);

		connect(a, b);
		repeat(by_kernel(20, 3), [&] { EXPECT_FALSE(flag_overtakes_data(a)); });
	}
	EXPECT_GT(held(), 0U);
}

TEST_F(Faults, OnAnRcQpAMessageFillsInAscendingOrder)
{
	Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC);

	connect(a, b);
	repeat(by_kernel(20, 3), [&] { EXPECT_FALSE(message_shows_a_hole(a)); });
	EXPECT_GT(held(), 0U);
}

// This also shows that the two tests above can see what they rule out.
TEST_F(Faults, OnAnMrcQpPacketsAreSeenOutOfOrder)
{
	Endpoint a(h0, IBV_QPT_MRC), b(h1, IBV_QPT_MRC);

	connect(a, b);
	wait_until([&] { return flag_overtakes_data(a); });
	wait_until([&] { return message_shows_a_hole(a); });
	EXPECT_GT(reordered(), 0U);
	EXPECT_EQ(held(), 0U);
}

TEST_F(Faults, OnAnMrcQpAFencedFlagIsNeverSeenBeforeItsData)
{
	for (const ibv_qp_type type : { IBV_QPT_RC, IBV_QPT_MRC }) {
		Endpoint a(h0, type), b(h1, IBV_QPT_MRC);

		connect(a, b);
		repeat(by_kernel(10, 2),
		       [&] { EXPECT_FALSE(flag_overtakes_data(a, IBV_SEND_FENCE)); });
	}
}

TEST_F(Faults, OnAnRcQpTheLastOfOverlappingWritesWins)
{
	Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC);

	connect(a, b);
	repeat(by_kernel(10, 2), [&] {
		source.fill();
		for (size_t packet = 0; packet < packets; packet++)
			a.post({ .from = { source.sge(packet * mtu, mtu) },
				 .to = target.at(),
				 .flags = packet == packets - 1 ? Write().flags : 0 });
		expect_completion(a.wait_send(), 0);
		EXPECT_TRUE(target.holds_only(source.bytes((packets - 1) * mtu)));
	});
}

TEST_F(Faults, AnRcQpWaitsForLateReceives)
{
	Endpoint a(h0, IBV_QPT_RC), b(h1, IBV_QPT_RC);

	connect(a, b);
	repeat(2, [&] {
		const Growth refused(h0, "resend_rnr");

		for (uint32_t i = 0; i < 8; i++)
			a.post({ .id = i,
				 .from = { source.sge(0, 3 * mtu) },
				 .to = target.at(),
				 .imm = i });
		refused.wait();
		for (uint32_t i = 0; i < 8; i++) {
			b.post_receives(1);
			ASSERT_EQ(b.wait_receive().imm_data, i);
			expect_completion(a.wait_send(), i);
		}
	});
}

// A NAK may be lost, and the bad write may overtake earlier ones.
TEST_F(Faults, TheFirstErrorNamesItsCauseAndAllBeforeItSucceed)
{
	constexpr size_t culprit = 24;

	repeat(by_kernel(8, 2), [&, round = 0]() mutable {
		const ibv_qp_type type = round++ % 2 ? IBV_QPT_RC : IBV_QPT_MRC;
		Endpoint a(h0, type), b(h1, type);
		std::vector<Write> writes;

		connect(a, b);
		target.clear();
		source.fill();
		for (size_t i = 0; i < packets; i++)
			writes.push_back({ .id = i,
					   .from = { source.sge(i * mtu, mtu) },
					   .to = i == culprit ? Remote{} : target.at(i * mtu) });
		must(a.try_post(writes));
		for (size_t i = 0; i < packets; i++) {
			const ibv_wc wc = a.wait_send();

			if (i >= culprit)
				expect_completion(wc, i,
						  i == culprit ? IBV_WC_REM_ACCESS_ERR :
								 IBV_WC_WR_FLUSH_ERR);
			else
				expect_completion(wc, i);
		}
		EXPECT_TRUE(same(target.bytes(0, culprit * mtu), source.bytes(0, culprit * mtu)));
		expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
	});
}

} // namespace
