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

int meet(const Options &options)
{
	if (options.command == Command::server)
		return accept_one(options.bind, options.port);
	return connect_patiently("server", options.host, options.port, options.peer_timeout);
}

} // namespace

Control::Control(const Options &options)
	: Control(meet(options), options.command == Command::server ? "the client" : "the server",
		  options.peer_timeout)
{
}

Control::Control(int fd, std::string peer, double peer_timeout)
	: peer_(std::move(peer)), peer_timeout_(peer_timeout), fd_(fd)
{
	const int yes = 1;

	setsockopt(fd_, IPPROTO_TCP, TCP_NODELAY, &yes, sizeof(yes));
}

Control::~Control()
{
	close(fd_);
}

int Control::fd() const
{
	return fd_;
}

void Control::rename(std::string peer)
{
	peer_ = std::move(peer);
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
			fail_for_peer("{} has read nothing for {} s", peer_, peer_timeout_);
	}
	last_sent_ = Clock::now();
}

void Control::say_last(const Message &message)
{
	const std::string line = encode(message);

	::send(fd_, line.data(), line.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

bool Control::read_more()
{
	char chunk[4096];
	const ssize_t n = recv(fd_, chunk, sizeof(chunk), MSG_DONTWAIT);

	if (n < 0 && errno == EAGAIN)
		return false;
	if (n <= 0)
		fail_for_peer("{} has gone: {}", peer_, n ? strerror(errno) : "connection closed");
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
		fail_for_peer("{} has been silent for {} s", peer_, peer_timeout_);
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
			fail_for_peer("{} failed: {}", peer_, failure->reason);
		if (const auto *abort = std::get_if<Abort>(&message))
			throw PeerError(abort->reason);
		if (!std::holds_alternative<Heartbeat>(message))
			return message;
	}
}

void Control::expect_nothing()
{
	if (poll())
		fail_for_peer("{} spoke out of turn", peer_);
}

void Control::wait(Time deadline, int other_fd)
{
	const int left =
		milliseconds_until(std::min(deadline, after(last_sent_, heartbeat_seconds)));
	pollfd fds[] = { { fd_, POLLIN, 0 }, { other_fd, POLLIN, 0 } };

	if (left)
		::poll(fds, std::size(fds), left);
}

Message Control::receive()
{
	for (;;) {
		if (auto message = poll())
			return *message;
		wait(Time::max());
	}
}

Greeting Control::expect_greeting()
{
	const auto greeting = expect<Greeting>();

	if (greeting.version != protocol_version)
		fail("{} speaks version {} of mrcperf's protocol, and this end {}", peer_,
		     greeting.version, protocol_version);
	return greeting;
}

} // namespace mrcperf
