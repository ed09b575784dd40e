// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "group.h"

#include <poll.h>

#include "socket.h"

namespace mrcperf {
namespace {

constexpr double tending_seconds = 0.25;
constexpr double newcomer_seconds = 0.01;

} // namespace

Group::Member::Member(int fd, std::string name, double timeout)
	: control(fd, std::move(name), timeout)
{
}

Group::Group(const Options &options) : options_(options), by_rank_(options.ranks)
{
}

std::vector<Join> Group::assemble(const Greeting &greeting)
{
	const Time deadline = after(Clock::now(), options_.peer_timeout);
	const Listener listener(options_.bind, options_.port);
	std::vector<Join> joins;

	while (joins.size() + 1 < options_.ranks) {
		if (Clock::now() >= deadline)
			name_the_missing();
		wait(newcomers_.empty() ? deadline : after(Clock::now(), newcomer_seconds),
		     listener.fd());
		tend();
		for (int fd; (fd = listener.accept()) >= 0;)
			newcomers_.emplace_back(fd, "a newcomer", options_.peer_timeout)
				.control.send(greeting);
		while (const auto join = hear_newcomer()) {
			admit(*join);
			joins.push_back(*join);
		}
	}
	newcomers_.clear();
	return joins;
}

// Whoever asks to join becomes the last of the members. A stranger is dropped, and the job goes on.
std::optional<Join> Group::hear_newcomer()
{
	for (auto next = newcomers_.begin(); next != newcomers_.end();) {
		const auto newcomer = next++;

		try {
			if (const auto message = newcomer->control.poll()) {
				const auto join = newcomer->control.as<Join>(*message);

				members_.splice(members_.end(), newcomers_, newcomer);
				return join;
			}
		} catch (const std::runtime_error &) {
			newcomer->control.say_last(Abort{ fmt::format(
				"the peer is rank 0 of 'mrcperf {}'", name_of(options_.command)) });
			newcomers_.erase(newcomer);
		}
	}
	return std::nullopt;
}

void Group::admit(const Join &join)
{
	if (join.collective != name_of(options_.command))
		fail_for_peer("rank {} runs {}, but rank 0 runs {}", join.rank, join.collective,
			      name_of(options_.command));
	if (join.ranks != options_.ranks || join.rank >= join.ranks)
		fail_for_peer("rank {} counts {} ranks, but rank 0 counts {}", join.rank,
			      join.ranks, options_.ranks);
	if (!join.rank || by_rank_[join.rank])
		fail_for_peer("two processes claim to be rank {}", join.rank);
	by_rank_[join.rank] = &members_.back();
	members_.back().control.rename(fmt::format("rank {}", join.rank));
}

void Group::name_the_missing() const
{
	const bool several = options_.ranks - members_.size() > 2;
	std::string list;

	for (uint32_t rank = 1; rank < options_.ranks; rank++)
		if (!by_rank_[rank])
			list += fmt::format("{}{}", list.empty() ? "" : ", ", rank);
	fail_for_peer("{} {} did not join within {} s", several ? "ranks" : "rank", list,
		      options_.peer_timeout);
}

void Group::join(const Join &self)
{
	const int fd =
		connect_patiently("rank 0", options_.host, options_.port, options_.peer_timeout);

	by_rank_[0] = &members_.emplace_back(fd, "rank 0", options_.peer_timeout);
	by_rank_[0]->control.expect_greeting();
	send(0, self);
}

void Group::send(uint32_t rank, const Message &message)
{
	by_rank_[rank]->control.send(message);
}

void Group::broadcast(const Message &message)
{
	for (Member &member : members_)
		member.control.send(message);
}

Message Group::receive(uint32_t rank)
{
	auto &[control, inbox] = *by_rank_[rank];

	// Rank 0 hangs up after its last message, so nobody may read beyond that.
	if (inbox.empty() && rank == 0)
		return control.receive();
	for (; inbox.empty(); tend())
		wait(Time::max());

	const Message message = std::move(inbox.front());
	inbox.pop_front();
	return message;
}

void Group::tend()
{
	const Time now = Clock::now();

	if (now < next_tending_)
		return;
	next_tending_ = after(now, tending_seconds);
	for (auto &[control, inbox] : members_)
		while (auto message = control.poll())
			inbox.push_back(std::move(*message));
}

void Group::wait(Time deadline, int other_fd)
{
	std::vector<pollfd> fds = { { other_fd, POLLIN, 0 } };

	for (const Member &member : members_)
		fds.push_back({ member.control.fd(), POLLIN, 0 });
	const int ready =
		poll(fds.data(), fds.size(), milliseconds_until(std::min(deadline, next_tending_)));
	if (ready > (fds[0].revents ? 1 : 0))
		next_tending_ = {};
}

void Group::report_failure(const std::exception &error)
{
	const Abort abort = { dynamic_cast<const PeerError *>(&error) ?
				      error.what() :
				      fmt::format("rank {} failed: {}", options_.rank,
						  error.what()) };

	for (auto *list : { &members_, &newcomers_ })
		for (Member &member : *list)
			member.control.say_last(abort);
}

} // namespace mrcperf
