// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A rate is found with a train of full packets: a link that is slower than the sender spreads them
// out, so each takes longer than the one before. Other traffic and a stalled CPU only ever make a
// train look slower, so the best of several counts.
#include "examine.h"

#include <algorithm>

#include "text.h"

namespace mrcctl::map {
namespace {

using namespace std::chrono_literals;

// A device answers 10,000 probes a second from hosts that have no QP on it.
constexpr auto gap_for_a_peer = 200us;
constexpr uint32_t window = 128;
constexpr auto most_patience = 50ms;
// A path that loses some probes gets so many times its count more, to tell chance from a fault.
constexpr uint32_t second_look = 4;

// No loop's probe is longer than this without padding.
constexpr uint32_t least_size = 160;
constexpr uint32_t size_step = 4;
constexpr uint32_t sizes_at_once = 16;

// A token bucket lets the first packets of a train pass at any rate.
constexpr size_t train_length = 24, train_lead = 10;
constexpr unsigned max_trains = 6;
constexpr auto train_end = 200ms;

bool mostly_passes(const Reading &reading)
{
	return 2 * reading.probes.received > reading.probes.sent;
}

} // namespace

ProbePlan Examiner::plan_for(const Paths &paths, uint32_t rounds) const
{
	std::map<std::string, int64_t> counts;
	ProbePlan plan = plan_;

	for (const mrcnl_probe &path : paths)
		if (!IN6_IS_ADDR_UNSPECIFIED(&path.peer))
			counts[address_text(path.peer)]++;
	for (const auto &[peer, count] : counts)
		plan.gap = std::max<std::chrono::nanoseconds>(plan.gap, gap_for_a_peer * count /
										paths.size());
	plan.rounds = rounds;
	plan.window = window;
	plan.patience = longest_rtt_ ? std::min<std::chrono::nanoseconds>(
					       2ms + 4 * std::chrono::nanoseconds(longest_rtt_),
					       most_patience) :
				       most_patience;
	return plan;
}

// With a shorter wait than the plan's, once it is known how long an answer takes.
std::vector<bool> Examiner::passes(const Paths &paths, uint32_t tries) const
{
	ProbePlan plan = plan_for(paths, tries);
	std::vector<bool> passed;

	plan.window = sizes_at_once;
	plan.timeout = std::min(plan.timeout, 300ms + 4 * std::chrono::nanoseconds(longest_rtt_));
	for (const ProbeResult &result : prober_(paths, plan))
		passed.push_back(result.received);
	return passed;
}

std::vector<bool> Examiner::try_out(const Paths &paths) const
{
	std::vector<bool> passed;

	for (const ProbeResult &result : prober_(paths, plan_for(paths, 3)))
		passed.push_back(result.received);
	return passed;
}

uint32_t Examiner::find_mtu(const mrcnl_probe &path) const
{
	uint32_t good = least_size, bad = expected_.full_packet;

	while (bad > good + size_step) {
		uint32_t step =
			((bad - good) / size_step + sizes_at_once - 1) / sizes_at_once * size_step;
		Paths sizes;

		for (uint32_t size = good + step; size < bad; size += step)
			sizes.emplace_back(path).size = size;

		std::vector<bool> passed = passes(sizes, 3);

		for (size_t i = 0; i < sizes.size(); i++)
			if (passed[i])
				good = sizes[i].size;
		bad = std::min(bad, good + step);
	}
	return good;
}

// Those of `suspects` that pass no probe of this size.
std::vector<size_t> Examiner::failing(const Paths &paths, const std::vector<size_t> &suspects,
				      uint32_t size, uint32_t tries) const
{
	std::vector<size_t> failed;
	Paths padded;

	for (size_t i : suspects)
		padded.emplace_back(paths[i]).size = size;

	std::vector<bool> passed = passes(padded, tries);

	for (size_t i = 0; i < passed.size(); i++)
		if (!passed[i])
			failed.push_back(suspects[i]);
	return failed;
}

void Examiner::test_sizes(const Paths &paths, std::vector<Reading> &readings) const
{
	std::vector<size_t> suspects;

	for (size_t i = 0; i < paths.size(); i++)
		if (mostly_passes(readings[i]))
			suspects.push_back(i);
	// A lossy path must not be taken for a small one.
	for (uint32_t tries : { 1, 12 })
		suspects = failing(paths, suspects, expected_.full_packet, tries);

	// Many paths share the link that is at fault, so each size that is found is tried on all.
	while (!suspects.empty()) {
		uint32_t mtu = readings[suspects[0]].mtu = find_mtu(paths[suspects[0]]);

		suspects.erase(suspects.begin());

		std::vector<size_t> no_larger = failing(paths, suspects, mtu + size_step, 3);
		std::vector<size_t> smaller = failing(paths, no_larger, mtu, 3);

		for (size_t i : no_larger)
			if (!std::ranges::binary_search(smaller, i))
				readings[i].mtu = mtu;
		std::erase_if(suspects, [&](size_t i) { return readings[i].mtu; });
	}
}

void Examiner::look_again(const Paths &paths, std::vector<Reading> &readings) const
{
	std::vector<ProbeResult *> totals;
	Paths lossy;

	for (size_t i = 0; i < paths.size(); i++) {
		ProbeResult &probes = readings[i].probes;

		if (probes.received && probes.received < probes.sent) {
			totals.push_back(&probes);
			lossy.push_back(paths[i]);
		}
	}

	std::vector<ProbeResult> more = prober_(lossy, plan_for(lossy, second_look * plan_.rounds));

	for (size_t i = 0; i < more.size(); i++) {
		totals[i]->sent += more[i].sent;
		totals[i]->received += more[i].received;
	}
}

// Packets may overtake each other, so the Nth to arrive is compared with the Nth to leave.
Examiner::Train Examiner::send_train(mrcnl_probe path) const
{
	const ProbePlan plan = {
		.rounds = 1, .gap = {}, .timeout = plan_.timeout, .quiet = train_end
	};
	std::vector<uint64_t> departures, arrivals;

	path.size = expected_.full_packet;
	for (const ProbeResult &car : prober_(Paths(train_length, path), plan)) {
		if (!car.received)
			continue;
		departures.push_back(car.departure);
		arrivals.push_back(car.departure + car.min_rtt);
	}
	if (arrivals.size() < 4)
		return { 0, false };
	std::ranges::sort(arrivals);

	size_t lead = arrivals.size() * train_lead / train_length;
	uint64_t leaving = departures.back() - departures[lead];
	uint64_t arriving = arrivals.back() - arrivals[lead];
	double bits = 8.0 * path.size * static_cast<double>(arrivals.size() - 1 - lead);

	return { bits * 1e9 / static_cast<double>(std::max({ leaving, arriving, uint64_t{ 1 } })),
		 arriving > 2 * leaving };
}

// Slow is under half of what is expected, in every train.
uint64_t Examiner::confirm_slow(const mrcnl_probe &path, Train first) const
{
	auto port = expected_.port_rates.find(path.plane);
	uint64_t expected = port == expected_.port_rates.end() ?
				    expected_.rate :
				    std::min(expected_.rate, port->second);
	unsigned trains = 1, held_back = first.held_back;
	double best = first.rate;

	for (; 2 * best < static_cast<double>(expected); trains++) {
		if (2 * (trains - held_back) > max_trains)
			return 0;
		if (trains == max_trains)
			return static_cast<uint64_t>(best);

		Train train = send_train(path);

		best = std::max(best, train.rate);
		held_back += train.held_back;
	}
	return 0;
}

void Examiner::test_rates(const Paths &paths, std::vector<Reading> &readings)
{
	std::map<size_t, Train> trains;
	std::vector<double> rates;

	for (size_t i = 0; i < paths.size(); i++) {
		if (!mostly_passes(readings[i]) || readings[i].mtu)
			continue;
		trains[i] = send_train(paths[i]);
		rates.push_back(trains[i].rate);
	}
	// One slow link is on many of the paths, so the median could be its rate.
	std::ranges::sort(rates);
	if (!expected_.rate && !rates.empty())
		expected_.rate = static_cast<uint64_t>(rates[rates.size() * 3 / 4]);
	for (const auto &[i, train] : trains)
		readings[i].slow_rate = confirm_slow(paths[i], train);
}

std::vector<Reading> Examiner::examine(const Paths &paths)
{
	std::vector<Reading> readings;

	// While a switch looks for its neighbour, it holds only a few packets.
	if (expected_.full_packet)
		for (const ProbeResult &result : prober_(paths, plan_for(paths, 1)))
			longest_rtt_ = std::max(longest_rtt_, result.max_rtt);
	for (const ProbeResult &result : prober_(paths, plan_for(paths, plan_.rounds))) {
		readings.push_back({ result });
		longest_rtt_ = std::max(longest_rtt_, result.max_rtt);
	}
	if (expected_.full_packet) {
		look_again(paths, readings);
		test_sizes(paths, readings);
		test_rates(paths, readings);
	}
	return readings;
}

} // namespace mrcctl::map
