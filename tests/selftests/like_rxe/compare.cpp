// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Runs random verbs programs on rxe and on RC QPs of mrc, and compares all that they can observe.
//
// usage: verbs_compare RXE_A RXE_B FIRST_SEED COUNT
// The rxe devices use GID 1, and the mrc devices are those of the lab's first two hosts.
#include <algorithm>
#include <iostream>

#include "program.h"

namespace {

constexpr ptrdiff_t lines_of_context = 12;

bool agree(uint64_t seed, const Trace &on_rxe, const Trace &on_mrc)
{
	const auto [left, right] = std::ranges::mismatch(on_rxe, on_mrc);

	if (left == on_rxe.end() && right == on_mrc.end())
		return true;
	std::cout << "seed " << seed << " differs:\n";
	for (auto line = left - std::min(left - on_rxe.begin(), lines_of_context); line != left;
	     ++line)
		std::cout << "       " << *line << '\n';
	std::cout << "  rxe: " << (left == on_rxe.end() ? "(ends)" : *left) << '\n'
		  << "  mrc: " << (right == on_mrc.end() ? "(ends)" : *right) << std::endl;
	return false;
}

} // namespace

int main(int argc, char **argv)
{
	if (argc != 5) {
		std::cerr << "usage: verbs_compare RXE_A RXE_B FIRST_SEED COUNT\n";
		return 2;
	}
	try {
		const Host rxe_a(argv[1], 1), rxe_b(argv[2], 1);
		const uint64_t first = std::stoull(argv[3]), count = std::stoull(argv[4]);
		uint64_t differing = 0;
		Tally tally, unused;

		// A program that gets stuck takes its time to say so.
		for (uint64_t seed = first; seed < first + count && differing < 3; seed++)
			differing +=
				!agree(seed, run_program(seed, rxe_a, rxe_b, unused),
				       run_program(seed, Host::shared(0), Host::shared(1), tally));
		for (const auto &[what, times] : tally)
			std::cout << "seen " << times << ": " << what << '\n';
		return differing != 0;
	} catch (const std::exception &error) {
		std::cerr << error.what() << '\n';
		return 1;
	}
}
