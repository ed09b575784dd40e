/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A random series of verbs calls between two hosts, with mistakes among them.
#pragma once

#include <map>

#include "objects.h"

// Each call, and all that followed from it. It holds nothing that two devices may differ in.
using Trace = std::vector<std::string>;
// How often each status of a completion, and each refusal of a call, came up.
using Tally = std::map<std::string, uint64_t>;

Trace run_program(uint64_t seed, const Host &a, const Host &b, Tally &tally);
