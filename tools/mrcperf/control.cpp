// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "control.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "socket.h"

namespace mrcperf {
namespace {

constexpr double heartbeat_seconds = 0.5;
constexpr size_t max_line = 16 << 10;

} // namespace

Control::Control(const Options &options)
	: peer_(options.is_server ? "client" : "server"), peer_timeout_(options.peer_timeout),
	  fd_(options.is_server ? accept_one(options.host, options.port) :
				  connect_patiently(options.host, options.port, peer_timeout_))
{
	const int yes = 1;

	setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
}

Control::~Control()
{
	close(fd_);
}

// A broken connection is left for the next read to find, after the peer's last words.
void Control::send(const Message &message)
{
	const std::string line = encode(message);

	for (size_t sent = 0; sent < line.size();) {
		const ssize_t n =
			::send(fd_, &line[sent], line.size() - sent, MSG_NOSIGNAL | MSG_DONTWAIT);
		pollfd room = { .fd = fd_, .events = POLLOUT, .revents = 0 };

		if (n >= 0)
			sent += n;
		else if (errno != EAGAIN)
			break;
		else if (!::poll(&room, 1, static_cast<int>(peer_timeout_ * 1000)))
			fail("the {} has read nothing for {} s", peer_, peer_timeout_);
	}
	last_sent_ = Clock::now();
}

// One attempt that cannot block or throw: the peer may be what has failed.
void Control::report_failure(const std::string &reason)
{
	const std::string line = encode(Failure{ reason });

	::send(fd_, line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool Control::read_more()
{
	char chunk[4096];
	const ssize_t n = recv(fd_, chunk, sizeof(chunk), MSG_DONTWAIT);

	if (n < 0 && errno == EAGAIN)
		return false;
	if (n <= 0)
		fail("the {} has gone: {}", peer_, n ? strerror(errno) : "connection closed");
	if (input_.size() > max_line)
		fail("the peer does not speak mrcperf's protocol");
	input_.append(chunk, n);
	last_heard_ = Clock::now();
	return true;
}

void Control::keep_alive()
{
	const Time now = Clock::now();

	if (now >= after(last_heard_, peer_timeout_))
		fail("the {} has been silent for {} s", peer_, peer_timeout_);
	if (now >= after(last_sent_, heartbeat_seconds))
		send(Heartbeat{ ++heartbeats_ });
}

std::optional<Message> Control::poll()
{
	for (;;) {
		const size_t end = input_.find('\n');

		if (end == std::string::npos) {
			if (read_more())
				continue;
			keep_alive();
			return std::nullopt;
		}
		Message message = decode(std::string_view(input_).substr(0, end));
		input_.erase(0, end + 1);
		if (const auto *failure = std::get_if<Failure>(&message))
			fail("the {} failed: {}", peer_, failure->reason);
		if (!std::holds_alternative<Heartbeat>(message))
			return message;
	}
}

void Control::wait(Time deadline, int other_fd)
{
	const auto left = std::min(deadline, after(last_sent_, heartbeat_seconds)) - Clock::now();
	const auto milliseconds = std::chrono::ceil<std::chrono::milliseconds>(left).count();
	pollfd fds[] = { { fd_, POLLIN, 0 }, { other_fd, POLLIN, 0 } };

	if (milliseconds > 0)
		::poll(fds, std::size(fds), static_cast<int>(milliseconds));
}

Message Control::receive()
{
	for (;;) {
		if (auto message = poll())
			return *message;
		wait(Time::max());
	}
}

} // namespace mrcperf
