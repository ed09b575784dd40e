/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Names that are made from numbers, such as "swp{n+1}" or "node{n:3}".
#pragma once

#include <vector>

#include "output.h"

namespace mrcctl::fabric {

struct Variables {
	uint32_t n = 0;
	uint32_t plane = 0;
	uint32_t leaf = 0;
	uint32_t downlink = 0;
	std::string_view peer = {};
};

class Pattern {
public:
	// Throws a UsageError that names `what`. `allowed` are the variables that it may use.
	Pattern(std::string_view what, std::string_view text, const Words &allowed);
	explicit Pattern(std::string_view text) : Pattern("", text, { "n", "plane" })
	{
	}

	std::string operator()(const Variables &variables) const;
	bool uses_peer() const;

	// Where a file gave it, or 0.
	int line = 0;

private:
	// Text, and then {variable*factor+addend:digits}. A null `variable` is the peer's name.
	struct Part {
		std::string text;
		uint32_t Variables::*variable;
		uint64_t factor, addend;
		int digits;
	};

	std::vector<Part> parts_;
	std::string tail_;
};

} // namespace mrcctl::fabric
