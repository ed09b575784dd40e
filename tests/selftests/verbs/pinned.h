/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the process has been charged against RLIMIT_MEMLOCK.
#pragma once

#include <fstream>

#include "objects.h"

inline uint64_t pinned_bytes()
{
	std::ifstream status("/proc/self/status");
	uint64_t kibibytes = 0;

	for (std::string word; status >> word && word != "VmPin:";)
		;
	must(status >> kibibytes ? 0 : ENODATA);
	return kibibytes << 10;
}
