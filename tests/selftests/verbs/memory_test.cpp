// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Memory regions.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "fixture.h"

namespace {

using Memory = Connected;
ON_BOTH_QP_TYPES(Memory);
using Registration = TwoHosts;

void expect_exact_copy(Endpoint &a, Endpoint &b, size_t size, const Region &at_a,
		       const Region &at_b)
{
	Buffer from(a.host, size, at_a), to(b.host, size, at_b);

	EXPECT_EQ(a.run({ .from = { from.fill().whole() }, .to = to.at() }), IBV_WC_SUCCESS);
	EXPECT_TRUE(to.holds_only(from.bytes()));
}

TEST_P(Memory, AnyAlignmentIsExact)
{
	for (const size_t offset : { 1UL, 2047UL, page - 1 })
		for (const size_t size : { 1UL, 2UL, 3 * page + 1 }) {
			SCOPED_TRACE(testing::Message() << size << " bytes at " << offset);
			expect_exact_copy(a, b, size, { .misalignment = page - offset },
					  { .misalignment = offset });
		}
}

TEST_P(Memory, AnyIovaIsExact)
{
	// The last ends on the highest address that there is.
	for (const uint64_t iova : { 0UL, 0xfffff123UL, 1UL << 63 | 7, -3 * page }) {
		const Region region = { .misalignment = iova % page, .iova = iova };

		SCOPED_TRACE(iova);
		expect_exact_copy(a, b, 3 * page, region, region);
	}
}

TEST_P(Memory, HugePagesAreExact)
{
	const std::string pool = "/sys/kernel/mm/hugepages/hugepages-2048kB/nr_hugepages";
	const uint64_t before = read_number(pool);
	// Each region straddles two huge pages.
	const Region region = { .misalignment = (2 << 20) - 5 * page - 11, .huge = true };

	write_number(pool, before + 4);
	EXPECT_NO_THROW(expect_exact_copy(a, b, 10 * page, region, region));
	write_number(pool, before);
}

TEST_P(Memory, HabitualAccessFlagsAreAcceptedAndASourceNeedsNone)
{
	const int all = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ |
			IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_RELAXED_ORDERING;
	Buffer from(h0, page), to(h1, page, { .access = all });
	const auto mr =
		own(ibv_reg_mr(h0.pd.get(), from.fill().bytes().data(), page, 0), ibv_dereg_mr);

	EXPECT_EQ(a.run({ .from = { { from.whole().addr, from.whole().length, mr->lkey } },
			  .to = to.at() }),
		  IBV_WC_SUCCESS);
	EXPECT_TRUE(to.holds_only(from.bytes()));
}

TEST_P(Memory, AReregisteredRegionKeepsItsKeyAndTakesEachChange)
{
	const auto elsewhere = own(ibv_alloc_pd(h1.context.get()), ibv_dealloc_pd);
	const Buffer first(h1, page), second(h1, 2 * page);
	uint8_t *moved = second.bytes(5).data();
	const auto mr =
		own(ibv_reg_mr(elsewhere.get(), first.bytes().data(), page, 0), ibv_dereg_mr);
	const auto change = [&](int flags, ibv_pd *pd, void *address, size_t length, int access) {
		return ibv_rereg_mr(mr.get(), flags, pd, address, length, access) ? errno : 0;
	};
	const Remote at_first = { first.at().addr, mr->rkey };
	const ibv_sge data = source.fill().sge(0, page);

	ASSERT_EQ(change(IBV_REREG_MR_CHANGE_PD | IBV_REREG_MR_CHANGE_ACCESS, h1.pd.get(), nullptr,
			 0, Region().access),
		  0);
	// None of these may harm it.
	EXPECT_EQ(change(IBV_REREG_MR_CHANGE_PD, h0.pd.get(), nullptr, 0, 0), EINVAL);
	EXPECT_EQ(change(IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0, IBV_ACCESS_ZERO_BASED),
		  EOPNOTSUPP);
	EXPECT_EQ(change(IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, reinterpret_cast<void *>(page),
			 page, 0),
		  EFAULT);
	EXPECT_EQ(a.run({ .from = { data }, .to = at_first }), IBV_WC_SUCCESS);
	EXPECT_TRUE(first.holds_only(source.bytes(0, page)));

	ASSERT_EQ(change(IBV_REREG_MR_CHANGE_TRANSLATION, nullptr, moved, page, 0), 0);
	EXPECT_EQ(a.run({ .from = { data }, .to = { second.at(5).addr, at_first.rkey } }),
		  IBV_WC_SUCCESS);
	EXPECT_TRUE(second.holds_only(source.bytes(0, page), 5));
	EXPECT_EQ(a.run({ .from = { data }, .to = at_first }), IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
}

TEST_F(Registration, ReadOnlyMemoryCannotBeReregisteredForWriting)
{
	const Buffer buffer(h0, page);
	uint8_t *guard = buffer.bytes().data() - page;

	mprotect(guard, page, PROT_READ);
	const auto mr = own(ibv_reg_mr(h0.pd.get(), guard, page, 0), ibv_dereg_mr);
	EXPECT_EQ(ibv_rereg_mr(mr.get(), IBV_REREG_MR_CHANGE_ACCESS, nullptr, nullptr, 0,
			       Region().access),
		  IBV_REREG_MR_ERR_CMD);
	EXPECT_EQ(errno, EFAULT);
}

TEST_F(Registration, BadRegionsAreRefused)
{
	const Buffer buffer(h0, 2 * page);
	uint8_t *start = buffer.bytes().data();
	const auto refuse = [&](void *address, size_t length, uint64_t iova, int access) {
		return refusal(ibv_reg_mr_iova2(h0.pd.get(), address, length, iova, access),
			       ibv_dereg_mr);
	};

	EXPECT_EQ(refuse(start, 0, 0, 0), EINVAL);
	EXPECT_EQ(refuse(start, 2 * page, -page, 0), EINVAL);
	EXPECT_EQ(refuse(start, page, 1, 0), EINVAL);
	EXPECT_EQ(refuse(start, page, 0, IBV_ACCESS_REMOTE_WRITE), EINVAL);
	// ib_core refuses this before the driver sees it.
	EXPECT_EQ(refuse(start, page, 0, IBV_ACCESS_ON_DEMAND),
		  variable("MRC_LAB_KERNEL") == "6.1" ? EINVAL : EOPNOTSUPP);
	EXPECT_EQ(refuse(start, page, 0, IBV_ACCESS_ZERO_BASED), EOPNOTSUPP);
	EXPECT_EQ(refuse(nullptr, page, 0, 0), EFAULT);
	mprotect(start - page, page, PROT_READ);
	EXPECT_EQ(refuse(start - page, page, 0, IBV_ACCESS_LOCAL_WRITE), EFAULT);
}

TEST_F(Registration, APdInUseCannotBeFreed)
{
	auto pd = own(ibv_alloc_pd(h0.context.get()), ibv_dealloc_pd);
	const Buffer buffer(h0, page, { .pd = pd.get() });

	EXPECT_EQ(ibv_dealloc_pd(pd.get()), EBUSY);
}

TEST_F(Registration, AKeyIsNotSoonReused)
{
	std::set<uint32_t> keys;

	for (int i = 0; i < 20; i++)
		EXPECT_TRUE(keys.insert(Buffer(h0, 1).at().rkey).second);
}

void use_locked_memory_as_nobody(ibv_qp_type type)
{
	constexpr size_t limit = 1 << 20;
	const rlimit memlock = { limit, limit };

	must(setrlimit(RLIMIT_MEMLOCK, &memlock) || setuid(65534) ? errno : 0);
	const Host h0 = Host::open(0), h1 = Host::open(1);
	Endpoint a(h0, type), b(h1, type);
	std::vector<uint8_t> memory(limit);
	const auto refuse = [&](size_t size) {
		return refusal(ibv_reg_mr(h0.pd.get(), memory.data(), size, 0), ibv_dereg_mr);
	};

	connect(a, b);
	expect_transfer(a, b);
	EXPECT_EQ(refuse(limit), ENOMEM);
	EXPECT_EQ(refusal(ibv_create_cq(h0.context.get(), limit / 32, nullptr, nullptr, 0),
			  ibv_destroy_cq),
		  ENOMEM);
	// Refused or released, a charge is returned.
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(refuse(limit * 3 / 4), 0);
}

TEST_P(Memory, APlainUserTransfersWithinTheLockedMemoryLimit)
{
	EXPECT_EQ(Child([&] { use_locked_memory_as_nobody(type); }).join(), 0);
}

TEST_P(Memory, TheParentKeepsItsPagesAcrossForks)
{
	Child lingering([] { pause(); });

	// These stores would move the parent to copies of pages that the child shared.
	source.fill();
	target.clear();
	EXPECT_EQ(a.run({ .from = { source.whole() }, .to = target.at() }), IBV_WC_SUCCESS);
	EXPECT_TRUE(target.holds_only(source.bytes()));

	EXPECT_TRUE(WIFSIGNALED(lingering.kill()));
	EXPECT_EQ(Child([] { execl("/bin/true", "true", nullptr); }).join(), 0);
	EXPECT_EQ(a.run({ .from = { source.fill().whole() }, .to = target.at() }), IBV_WC_SUCCESS);
	EXPECT_TRUE(target.holds_only(source.bytes()));
}

// Fills a's queue with writes, calls @disturb while they flow, and returns the error that follows.
ibv_wc_status stream_until_error(Endpoint &a, const Write &write,
				 const std::function<void()> &disturb)
{
	must(a.try_post(std::vector<Write>(a.granted.max_send_wr, write)));
	expect_completion(a.wait_send(), 0);
	disturb();
	a.post(write);
	// Writes ahead of the culprit that are still in flight are flushed.
	for (;;)
		if (const ibv_wc_status status = a.wait_send().status;
		    status != IBV_WC_SUCCESS && status != IBV_WC_WR_FLUSH_ERR)
			return status;
}

TEST_P(Memory, NothingLandsOnceATargetIsDeregistered)
{
	const Write write = { .from = { source.sge(0, 8 * mtu) }, .to = target.at() };

	const ibv_wc_status status = stream_until_error(a, write, [&] {
		target.deregister();
		target.clear();
	});
	EXPECT_EQ(status, IBV_WC_REM_ACCESS_ERR);
	expect_qp_event(b, IBV_EVENT_QP_ACCESS_ERR);
	EXPECT_TRUE(target.is_blank());
}

TEST_P(Memory, NothingIsReadOnceASourceIsDeregistered)
{
	const Write write = { .from = { source.sge(0, 8 * mtu) }, .to = target.at() };
	const std::vector<uint8_t> original(source.bytes().begin(),
					    source.bytes().begin() + 8 * mtu);

	const ibv_wc_status status = stream_until_error(a, write, [&] {
		source.deregister();
		source.clear();
	});
	EXPECT_EQ(status, IBV_WC_LOC_PROT_ERR);
	EXPECT_TRUE(target.holds_only(original));
}

} // namespace
