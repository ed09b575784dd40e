// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

#include <fmt/core.h>

namespace mrcctl {

uint64_t take_id(Arguments &args, std::string_view what)
{
	return parse_number(what, args.word(what), 1, UINT64_MAX);
}

EvNotation::EvNotation(Kernel &kernel, const char *dev, const mrcnl_profile &profile)
{
	std::optional<mrcnl_format> format = kernel.find(mrcnl_get_format, dev, profile.format);

	bits = ev_bits(profile, format ? &*format : nullptr);
	srv6 = format && format->mode == MRC_FORMAT_MODE_SRV6;
}

EvNotation::EvNotation(Kernel &kernel, const char *dev, uint64_t profile)
	: EvNotation(kernel, dev, kernel.get(mrcnl_get_profile, dev, profile))
{
}

std::vector<mrcnl_ev> EvNotation::take_all(Arguments &args) const
{
	std::vector<mrcnl_ev> evs;

	do {
		if (evs.size() == MRCNL_MAX_EVS)
			throw UsageError(fmt::format("a list has at most {} EVs", MRCNL_MAX_EVS));
		evs.push_back(parse_ev("EV", args.word("EV"), bits));
	} while (!args.empty());
	return evs;
}

} // namespace mrcctl
