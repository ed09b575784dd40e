// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Runs rounds of the mutators in a lab guest, and prints what they did.
#include <charconv>
#include <chrono>

#include "mutator.h"

namespace {

using Mutator = void (*)(Rig &, Dice &, Tally &);

const std::map<std::string, Mutator> mutators = {
	{ "netlink", mutate_netlink },
	{ "packets", mutate_packets },
	{ "rings", mutate_rings },
	{ "uverbs", mutate_uverbs },
};

constexpr char usage[] = "usage: mrc-mutate SEED ROUNDS SECONDS netlink|packets|rings|uverbs\n"
			 "Runs that many rounds, and then more until the time is up.\n"
			 "Their seeds count up from SEED.\n";

bool parse(std::string_view text, uint64_t &number)
{
	const auto [end, error] = std::from_chars(text.begin(), text.end(), number);

	return error == std::errc() && end == text.end();
}

} // namespace

int main(int argc, char **argv)
{
	using Clock = std::chrono::steady_clock;
	uint64_t seed, rounds, seconds;

	if (argc != 5 || !parse(argv[1], seed) || !parse(argv[2], rounds) ||
	    !parse(argv[3], seconds) || !mutators.contains(argv[4])) {
		fputs(usage, stderr);
		return 2;
	}

	try {
		// The rig makes netdevs, so it must never run on a real machine.
		variable("MRC_LAB_KERNEL");
		const auto end = Clock::now() + std::chrono::seconds(seconds);
		Tally tally;
		Rig rig;

		for (; tally["rounds"] < rounds || Clock::now() < end; tally["rounds"]++, seed++) {
			Dice dice(seed);

			mutators.at(argv[4])(rig, dice, tally);
			require(!rig.count_qps(), "a round leaves no QP behind");
		}
		std::string counts;
		for (const auto &[what, count] : tally) {
			require(count, "the run has " + what);
			counts += (counts.empty() ? "" : ", ") + std::to_string(count) + ' ' + what;
		}
		puts(counts.c_str());
	} catch (const std::exception &error) {
		fprintf(stderr, "mrc-mutate: %s, at seed %lu: %s\n", argv[4], seed, error.what());
		return 1;
	}
	return 0;
}
