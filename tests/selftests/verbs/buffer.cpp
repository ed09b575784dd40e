// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <sys/mman.h>

#include <cstring>

#include "objects.h"

namespace {

// x86-64 and arm64 have this size whatever that of their pages, but not always by default.
constexpr int huge_shift = 21, huge_flags = MAP_HUGETLB | huge_shift << MAP_HUGE_SHIFT;
constexpr size_t huge_page = 1 << huge_shift;

bool is_zero(std::span<const uint8_t> data)
{
	return data.empty() || (!data[0] && same(data.subspan(1), data.first(data.size() - 1)));
}

std::span<uint8_t> map(size_t size, bool huge)
{
	const size_t unit = huge ? huge_page : page, length = (size + unit - 1) / unit * unit;
	void *start = mmap(nullptr, length, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | (huge ? huge_flags : 0), -1, 0);

	must(start == MAP_FAILED ? errno : 0);
	return { static_cast<uint8_t *>(start), length };
}

} // namespace

bool same(std::span<const uint8_t> left, std::span<const uint8_t> right)
{
	return left.size() == right.size() &&
	       (left.empty() || !std::memcmp(left.data(), right.data(), left.size()));
}

Buffer::Buffer(const Host &host, size_t size, const Region &region)
	: mapping_(map(region.misalignment + size + 2 * page, region.huge)),
	  bytes_(mapping_.subspan(page + region.misalignment, size)),
	  iova_(region.iova.value_or(reinterpret_cast<uintptr_t>(bytes_.data())))
{
	mr_ = own(ibv_reg_mr_iova2(region.pd ? region.pd : host.pd.get(), bytes_.data(), size,
				   iova_, region.access),
		  ibv_dereg_mr);
	lkey_ = mr_->lkey;
	rkey_ = mr_->rkey;
}

Buffer::~Buffer()
{
	mr_.reset();
	munmap(mapping_.data(), mapping_.size());
}

std::span<uint8_t> Buffer::bytes(size_t offset, size_t length) const
{
	return bytes_.subspan(offset, length);
}

ibv_mw_bind_info Buffer::part(size_t offset, size_t length, unsigned int access) const
{
	return { mr_.get(), iova_ + offset, length, access };
}

ibv_sge Buffer::sge(size_t offset, size_t length) const
{
	return { iova_ + offset, static_cast<uint32_t>(length), lkey_ };
}

ibv_sge Buffer::whole() const
{
	return sge(0, bytes_.size());
}

Remote Buffer::at(size_t offset) const
{
	return { iova_ + offset, rkey_ };
}

uint64_t &Buffer::word(size_t offset) const
{
	return *reinterpret_cast<uint64_t *>(&bytes_[offset]);
}

Buffer &Buffer::fill()
{
	static uint64_t state;

	for (size_t at = 0; at < bytes_.size(); at += 8) {
		state = state * 6364136223846793005 + 1442695040888963407;
		const uint64_t word = (state ^ state >> 32) | 0x0101010101010101;

		if (bytes_.size() - at >= 8)
			std::memcpy(&bytes_[at], &word, 8);
		else
			std::memcpy(&bytes_[at], &word, bytes_.size() - at);
	}
	return *this;
}

void Buffer::clear()
{
	std::memset(bytes_.data(), 0, bytes_.size());
}

bool Buffer::is_blank() const
{
	return is_zero(mapping_);
}

bool Buffer::holds_only(std::span<const uint8_t> data, size_t offset) const
{
	const size_t start = bytes_.data() - mapping_.data() + offset;

	return same(bytes(offset, data.size()), data) && is_zero(mapping_.first(start)) &&
	       is_zero(mapping_.subspan(start + data.size()));
}

void Buffer::deregister()
{
	must(ibv_dereg_mr(mr_.release()));
}
