/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Setting up TCP connections.
#pragma once

#include <cstdint>
#include <string>

namespace mrcperf {

// An empty host means every address.
class Listener {
public:
	Listener(const std::string &host, uint16_t port);
	Listener(const Listener &) = delete;
	~Listener();

	int fd() const;
	// A connected descriptor, or -1 if nobody is waiting.
	int accept() const;

private:
	int fd_;
};

// Both return a connected descriptor. @peer says whom we hope to find.
int accept_one(const std::string &host, uint16_t port);
int connect_patiently(const char *peer, const std::string &host, uint16_t port, double seconds);

} // namespace mrcperf
