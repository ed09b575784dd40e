// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "interrupt.h"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <poll.h>

namespace mrcctl {
namespace {

constexpr int stop_signals[] = { SIGINT, SIGTERM };

volatile sig_atomic_t signalled;

void note_signal(int)
{
	signalled = 1;
}

} // namespace

void catch_interrupts()
{
	struct sigaction action = {};

	// A second signal ends a command that is stuck.
	action.sa_handler = note_signal;
	action.sa_flags = SA_RESTART | SA_RESETHAND;
	for (int number : stop_signals)
		sigaction(number, &action, nullptr);
}

bool interrupted()
{
	return signalled;
}

void wait_until(Clock::time_point deadline, int fd)
{
	Clock::time_point now = Clock::now();
	std::chrono::nanoseconds left = std::max(deadline, now) - now;
	timespec timeout = { left.count() / std::nano::den, left.count() % std::nano::den };
	pollfd source = { fd, POLLIN, 0 };
	sigset_t stops, before;
	int error = 0;

	// Blocked until ppoll(), so that none can slip in after the check.
	sigemptyset(&stops);
	for (int number : stop_signals)
		sigaddset(&stops, number);
	sigprocmask(SIG_BLOCK, &stops, &before);
	if (!interrupted() && ppoll(&source, 1, &timeout, &before) < 0)
		error = errno;
	sigprocmask(SIG_SETMASK, &before, nullptr);

	if (error && error != EINTR)
		throw std::system_error(error, std::generic_category(), "cannot wait");
}

} // namespace mrcctl
