/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The TCP connection to a peer.
#pragma once

#include "base.h"
#include "messages.h"

namespace mrcperf {

// Sleeps without neglecting its peers.
class Waiter {
public:
	// Returns when there may be a message, when @other_fd is readable, or by @deadline.
	virtual void wait(Time deadline, int other_fd = -1) = 0;

protected:
	~Waiter() = default;
};

// Throws when the peer fails, hangs up or falls silent, so that no wait outlives it.
class Control final : public Waiter {
public:
	// Between client and server.
	explicit Control(const Options &options);
	// Takes over @fd. @peer is what errors call the other end.
	Control(int fd, std::string peer, double peer_timeout);
	Control(const Control &) = delete;
	~Control();

	int fd() const;
	void rename(std::string peer);

	void send(const Message &message);
	// One attempt that cannot block or throw: the peer may be what has failed.
	void say_last(const Message &message);

	// Neither blocks. Call one at least once a second: it keeps the heartbeat going.
	std::optional<Message> poll();
	void expect_nothing();

	void wait(Time deadline, int other_fd = -1) override;
	Message receive();
	Greeting expect_greeting();

	template <typename Kind>
	Kind as(const Message &message) const
	{
		if (!std::holds_alternative<Kind>(message))
			fail_for_peer("{} sent something other than '{}'", peer_, Kind::name);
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

	std::string peer_;
	double peer_timeout_;
	int fd_;
	std::string input_;
	Time last_heard_ = Clock::now();
	Time last_sent_ = Clock::now();
	uint64_t heartbeats_ = 0;
};

} // namespace mrcperf
