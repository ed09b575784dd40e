// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "socket.h"

#include <netdb.h>
#include <netinet/in.h>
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
	return !bind(fd, address.ai_addr, address.ai_addrlen) && !listen(fd, 1);
}

} // namespace

int accept_one(const std::string &host, uint16_t port)
{
	int listener = first_that_works(resolve(host.empty() ? "::" : host, port), listen_at);

	if (listener < 0 && host.empty() && errno == EAFNOSUPPORT)
		listener = first_that_works(resolve("0.0.0.0", port), listen_at);
	if (listener < 0)
		fail("cannot listen on TCP port {}: {}", port, strerror(errno));

	const int fd = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
	if (fd < 0)
		fail("cannot accept a client: {}", strerror(errno));
	close(listener);
	return fd;
}

int connect_patiently(const std::string &host, uint16_t port, double seconds)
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
			fail("no server at {}, TCP port {}: {}", host, port,
			     strerror(errno == EINPROGRESS ? ETIMEDOUT : errno));
		std::this_thread::sleep_for(std::chrono::milliseconds(100));
	}
}

} // namespace mrcperf
