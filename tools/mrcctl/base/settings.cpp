// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "settings.h"

#include <fmt/core.h>

namespace mrcctl {

void give_once(uint32_t &given, uint16_t attr, std::string_view name)
{
	if (given & MRCNL_ATTR(attr))
		throw UsageError(fmt::format("{} is given twice", name));
	given |= MRCNL_ATTR(attr);
}

void unknown_setting(std::string_view name)
{
	throw UsageError(fmt::format("unknown setting \"{}\"", name));
}

} // namespace mrcctl
