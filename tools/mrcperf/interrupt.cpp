// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "interrupt.h"

#include <atomic>
#include <csignal>

#include "base.h"

namespace mrcperf {
namespace {

std::atomic<Time> first_signal = Time::max();

// timeout(1) signals a process and then its group, which must count as once.
void on_signal(int number)
{
	if (!interrupted()) {
		first_signal = Clock::now();
	} else if (Clock::now() > after(first_signal, 1)) {
		std::signal(number, SIG_DFL);
		std::raise(number);
	}
}

} // namespace

void catch_interrupts()
{
	std::signal(SIGINT, on_signal);
	std::signal(SIGTERM, on_signal);
}

bool interrupted()
{
	return first_signal.load() != Time::max();
}

} // namespace mrcperf
