// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "socket.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>
#include <memory>
#include <thread>

#include "base.h"

namespace mrcperf {
namespace {

using Addresses = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

Addresses resolve(const std::string &host, uint16_t port)
{
	addrinfo hints = {};
	addrinfo *list = nullptr;

	hints.ai_socktype = SOCK_STREAM;
	if (int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &list))
		fail("cannot resolve '{}': {}", host, gai_strerror(error));
	return { list, freeaddrinfo };
}

// The first socket for which @use returns true, or -1 with errno set.
template <typename Use>
int first_that_works(const Addresses &addresses, Use use)
{
	for (const addrinfo *at = addresses.get(); at; at = at->ai_next) {
		const int fd = socket(at->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

		if (fd < 0)
			continue;
		if (use(fd, *at))
			return fd;
		const int error = errno;
		close(fd);
		errno = error;
	}
	return -1;
}

bool listen_at(int fd, const addrinfo &address)
{
	const int yes = 1, no = 0;

	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
	if (address.ai_family == AF_INET6)
		setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &no, sizeof(no));
	return !bind(fd, address.ai_addr, address.ai_addrlen) && !listen(fd, SOMAXCONN);
}

} // namespace

Listener::Listener(const std::string &host, uint16_t port)
	: fd_(first_that_works(resolve(host.empty() ? "::" : host, port), listen_at))
{
	if (fd_ < 0 && host.empty() && errno == EAFNOSUPPORT)
		fd_ = first_that_works(resolve("0.0.0.0", port), listen_at);
	if (fd_ < 0)
		fail("cannot listen on TCP port {}: {}", port, strerror(errno));
	fcntl(fd_, F_SETFL, O_NONBLOCK);
}

Listener::~Listener()
{
	close(fd_);
}

int Listener::fd() const
{
	return fd_;
}

int Listener::accept() const
{
	const int fd = accept4(fd_, nullptr, nullptr, SOCK_CLOEXEC);

	if (fd < 0 && errno != EAGAIN && errno != ECONNABORTED)
		fail("cannot accept a connection: {}", strerror(errno));
	return fd;
}

int accept_one(const std::string &host, uint16_t port)
{
	const Listener listener(host, port);
	pollfd caller = { .fd = listener.fd(), .events = POLLIN, .revents = 0 };
	int fd;

	while ((fd = listener.accept()) < 0)
		poll(&caller, 1, -1);
	return fd;
}

int connect_patiently(const char *peer, const std::string &host, uint16_t port, double seconds)
{
	const Time deadline = after(Clock::now(), seconds);
	const Addresses addresses = resolve(host, port);
	// Bounds each attempt, and later each send, when packets vanish without a refusal.
	const timeval limit = { .tv_sec = static_cast<time_t>(seconds), .tv_usec = 0 };
	const auto reach = [&](int fd, const addrinfo &address) {
		setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit));
		return !connect(fd, address.ai_addr, address.ai_addrlen);
	};

	for (;;) {
		if (const int fd = first_that_works(addresses, reach); fd >= 0)
			return fd;
		if (Clock::now() >= deadline)
			fail("no {} at {}, TCP port {}: {}", peer, host, port,
			     strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
		std::this_thread::sleep_for(std::chrono::milliseconds(100));
	}
}

} // namespace mrcperf
