// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What connected QPs cost while they are idle.
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <list>
#include <sstream>

#include "fixture.h"
#include "pinned.h"

namespace {

using Idle = QpPair;
ON_BOTH_QP_TYPES(Idle);

std::string contents(const std::string &path)
{
	std::ostringstream text;

	text << std::ifstream(path).rdbuf();
	return text.str();
}

// What this process's memory cgroup is charged, less the rings, which count as pinned.
double charged(const std::string &group)
{
	return std::stod(contents(group + "/memory.current")) - static_cast<double>(pinned_bytes());
}

TEST_P(Idle, AQpTakesAtMost64KiBOfKernelMemoryHoweverManyThereAre)
{
	const std::string root = "/run/idle", group = root + "/qps";
	const Shape shape = { .send_cq = a.own_send_cq.get(), .recv_cq = a.own_recv_cq.get() };
	std::list<Endpoint> ends;

	shell("mkdir " + root + " && mount -t cgroup2 none " + root + " && echo +memory >" + root +
	      "/cgroup.subtree_control && mkdir " + group);
	write_number(group + "/cgroup.procs", getpid());
	const double before = charged(group);
	const auto start = std::chrono::steady_clock::now();
	// Returns the bytes for each. The time is only shown, since it depends on the machine.
	const auto grow_to = [&](size_t count) {
		while (ends.size() < count)
			ends.emplace_back(h0, type, shape).advance(IBV_QPS_RTS, b);
		const std::chrono::duration<double, std::micro> time =
			std::chrono::steady_clock::now() - start;
		const double each = (charged(group) - before) / count;

		printf("# %zu QPs: %.1f KiB and %.0f us each\n", count, each / 1024,
		       time.count() / count);
		return each;
	};
	const double of_few = grow_to(400), of_many = grow_to(4000);
	write_number(root + "/cgroup.procs", getpid());
	shell("rmdir " + group + " && umount " + root + " && rmdir " + root);

	EXPECT_GT(of_few, 16384);
	EXPECT_LE(of_few, 65536);
	EXPECT_NEAR(of_many / of_few, 1, 0.1);
}

TEST_P(Idle, NoTimerAndNoWorkRuns)
{
	const std::string tracer = "/sys/kernel/tracing/instances/idle";
	const auto driver_runs = [&] {
		std::ofstream(tracer + "/trace").close();
		usleep(300000);
		return (contents(tracer + "/trace") + contents("/proc/timer_list")).find("[mrc]") !=
		       std::string::npos;
	};

	shell("mkdir " + tracer +
	      " && echo hrtimer_expire_entry timer_expire_entry workqueue_execute_start >" +
	      tracer + "/set_event");
	// A write to a peer that is not ready shows that the tracer sees the driver.
	a.advance(IBV_QPS_RTS, b, { .timeout = 0 });
	a.post(small_write());
	EXPECT_NO_THROW(wait_until(driver_runs));

	b.advance(IBV_QPS_RTS, a);
	expect_completion(a.wait_send(), 0);
	EXPECT_NO_THROW(wait_until([&] { return !driver_runs(); }));
	shell("rmdir " + tracer);
}

} // namespace
