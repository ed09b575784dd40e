// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <algorithm>

#include "mutator.h"

namespace {

constexpr uint8_t secret_byte = 0xa7;
// No other source has this many in a row.
constexpr size_t telltale = 12;

} // namespace

Bystander::Bystander(Host home) : host(std::move(home))
{
	std::ranges::fill(secret.bytes(), secret_byte);
	connect(sender, receiver);
}

void Bystander::check()
{
	require(target.is_blank(), "nothing lands in a bystander's memory");
	require(sender.run({ .from = { secret.whole() }, .to = target.at() }) == IBV_WC_SUCCESS &&
			target.holds_only(Bytes(page, secret_byte)),
		"a bystander's QPs go on working");
	target.clear();
}

bool Bystander::is_copied_in(std::span<const uint8_t> memory) const
{
	return memmem(memory.data(), memory.size(), secret.bytes().data(), telltale);
}
