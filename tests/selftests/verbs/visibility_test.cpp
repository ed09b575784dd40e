// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The order in which a reader on another CPU sees the bytes of one write.
#include <sched.h>

#include <atomic>
#include <thread>

#include "fixture.h"

namespace {

class Visibility : public QpPair {};
ON_BOTH_QP_TYPES(Visibility);

void pin_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

// NCCL sends eight records of 64 bytes in one write, and reads each once a late word of it changes.
TEST_P(Visibility, NoWordOf512BytesIsSeenBeforeAnEarlierOne)
{
	constexpr size_t words = 64;
	const uint64_t rounds = by_kernel(4000, 50);
	const Buffer fifo(h1, 2 * page);
	// NCCL aligns its records to 32 bytes. These also cross a page.
	const auto *record = reinterpret_cast<uint64_t *>(fifo.bytes(page - 160).data());
	// On arm64, plain loads could pass each other.
	const auto seen = [&](size_t n) { return __atomic_load_n(&record[n], __ATOMIC_ACQUIRE); };
	auto *sent = reinterpret_cast<uint64_t *>(source.bytes().data());
	std::atomic<bool> done = false;
	uint64_t torn = 0;

	connect(a, b);
	std::jthread reader([&] {
		pin_to(1);
		while (!done)
			for (size_t word = 5; word < words; word += 8) {
				const uint64_t late = seen(word);

				torn += seen(word - 1) < late || seen(word - 5) < late;
			}
	});
	std::jthread writer([&] {
		pin_to(0);
		for (uint64_t round = 1; round <= rounds && !HasFailure(); round++) {
			std::fill_n(sent, words, round);
			a.post({ .from = { source.sge(0, 8 * words) }, .to = fifo.at(page - 160) });
			spin_until([&] { return poll_one(a.qp->send_cq).has_value(); });
		}
		done = true;
	});

	writer.join();
	reader.join();
	EXPECT_EQ(seen(words - 1), rounds);
	EXPECT_EQ(torn, 0U);
}

// It speaks of messages of any length, and longer ones are copied in any order.
TEST_P(Visibility, TheQueryPromisesNoOrder)
{
	connect(a, b);
	EXPECT_EQ(ibv_query_qp_data_in_order(b.qp.get(), IBV_WR_RDMA_WRITE, 0), 0);
}

} // namespace
