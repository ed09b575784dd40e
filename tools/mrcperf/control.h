/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The TCP connection to the peer.
#pragma once

#include "base.h"
#include "messages.h"

namespace mrcperf {

// Throws when the peer fails, hangs up or falls silent, so that no wait outlives it.
class Control {
public:
	explicit Control(const Options &options);
	Control(const Control &) = delete;
	~Control();

	void send(const Message &message);
	void report_failure(const std::string &reason);

	// Does not block. Call it at least once a second: it keeps the heartbeat going.
	std::optional<Message> poll();
	// Returns when there may be a message, when @other_fd is readable, or by @deadline.
	void wait(Time deadline, int other_fd = -1);
	Message receive();

	template <typename Kind>
	Kind as(const Message &message) const
	{
		if (!std::holds_alternative<Kind>(message))
			fail("the {} sent something other than '{}'", peer_, Kind::name);
		return std::get<Kind>(message);
	}

	template <typename Kind>
	Kind expect()
	{
		return as<Kind>(receive());
	}

private:
	bool read_more();
	void keep_alive();

	const char *peer_;
	double peer_timeout_;
	int fd_;
	std::string input_;
	Time last_heard_ = Clock::now();
	Time last_sent_ = Clock::now();
	uint64_t heartbeats_ = 0;
};

} // namespace mrcperf
