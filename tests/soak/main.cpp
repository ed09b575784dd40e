// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// In each episode several hosts get a fault, a process is killed, and all is mended. Then every
// host must reach every other again, and every kind of traffic must flow.
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <map>

#include "soak.h"

namespace {

using Clock = std::chrono::steady_clock;

constexpr auto time_to_recover = std::chrono::minutes(5);
constexpr size_t faults_at_once = 3, episodes_per_namespace = 8;

class Soak {
public:
	explicit Soak(uint64_t seed) : random_(seed)
	{
		for (int host = 0; host < hosts; host++)
			start_sender(host);
	}

	void run_episode();
	void report() const;

private:
	void start_sender(int host);
	void wait_for_traffic() const;

	Random random_;
	Progress &progress_ =
		*static_cast<Progress *>(mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE,
					      MAP_SHARED | MAP_ANONYMOUS, -1, 0));
	std::optional<Child> senders_[hosts];
	size_t episodes_ = 0;
	size_t faults_ = 0;
	std::map<std::string, size_t> done_;
};

void Soak::start_sender(int host)
{
	const uint64_t seed = random_();

	if (senders_[host] && WTERMSIG(senders_[host]->kill()) != SIGKILL)
		throw std::runtime_error("a process ended by itself");
	senders_[host].emplace([&] {
		// Or the senders would starve the commands that break things.
		setpriority(PRIO_PROCESS, 0, 19);
		send_for_ever(host, seed, progress_);
	});
}

void Soak::wait_for_traffic() const
{
	const auto deadline = Clock::now() + time_to_recover;
	struct Mark {
		const std::atomic<uint64_t> &count;
		uint64_t before;
		std::string complaint;
	};
	std::vector<Mark> marks;

	for (int pair = 0; pair < hosts * hosts; pair++) {
		const int from = pair / hosts, to = pair % hosts;
		const auto &batches = progress_.batches[from][to];

		marks.push_back(
			{ batches, batches, fmt::format("h{} does not reach h{}", from, to) });
	}
	for (size_t kind = 0; kind < traffic_names.size(); kind++) {
		const auto &bytes = progress_.kinds[kind].bytes;

		marks.push_back(
			{ bytes, bytes, fmt::format("no {} get through", traffic_names[kind]) });
	}
	for (const Mark &mark : marks)
		while (mark.count == mark.before && !progress_.failed) {
			if (Clock::now() > deadline)
				throw std::runtime_error(mark.complaint);
			usleep(100000);
		}
	if (progress_.failed)
		throw std::runtime_error("a rule was broken");
}

void Soak::run_episode()
{
	std::array<int, hosts> victims = { 0, 1, 2, 3 };
	const auto linger = [&] { usleep(random_() % 1000000); };
	std::vector<Fault> faults;

	std::ranges::shuffle(victims, random_);
	if (++episodes_ % episodes_per_namespace == 4)
		faults.push_back(lost_namespace(victims[0]));
	else
		for (size_t i = 0; i < faults_at_once; i++)
			faults.push_back(fault_of(faults_++, victims[i], random_));

	for (const Fault &fault : faults) {
		shell(fault.cause);
		done_[fault.name]++;
		linger();
	}
	start_sender(static_cast<int>(random_() % hosts));
	done_["processes killed"]++;
	std::ranges::shuffle(faults, random_);
	for (const Fault &fault : faults) {
		shell(fault.mend);
		linger();
	}
	wait_for_traffic();

	uint64_t bytes = 0;
	for (const Tally &tally : progress_.kinds)
		bytes += tally.bytes;
	fmt::print("episode {}: {} MiB verified\n", episodes_, bytes >> 20);
}

void Soak::report() const
{
	if (progress_.failed)
		throw std::runtime_error("a rule was broken");
	for (size_t kind = 0; kind < traffic_names.size(); kind++) {
		const Tally &tally = progress_.kinds[kind];

		fmt::print("{:6} KiB of {} verified over {} connections; faults broke {}\n",
			   tally.bytes >> 10, traffic_names[kind], tally.connections.load(),
			   tally.broken_connections.load());
	}
	fmt::print("{:6} MRs deregistered under traffic\n", progress_.deregistrations.load());
	for (const auto &[what, count] : done_)
		fmt::print("{:6} {}\n", count, what);
}

} // namespace

int main(int argc, char **argv)
{
	setvbuf(stdout, nullptr, _IOLBF, 0);
	try {
		if (argc != 3 || variable("MRC_HOSTS") != std::to_string(hosts))
			throw std::runtime_error("use tests/soak/run");
		const auto end = Clock::now() + std::chrono::seconds(std::stoul(argv[2]));
		Soak soak(std::stoul(argv[1]));

		do
			soak.run_episode();
		while (Clock::now() < end);
		// With the traffic still running.
		shell("rmmod mrc");
		soak.report();
	} catch (const std::exception &error) {
		fmt::print(stderr, "mrc-soak: {}\n", error.what());
		return 1;
	}
	return 0;
}
