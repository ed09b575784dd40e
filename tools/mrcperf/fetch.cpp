// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fetch.h"

#include "interrupt.h"
#include "quota.h"

namespace mrcperf {
namespace {

// An atomic works on a word in the host's byte order.
uint64_t &first_word(std::span<uint8_t> data)
{
	return *reinterpret_cast<uint64_t *>(data.data());
}

uint64_t words_skipped(const Begin &stream, uint64_t message)
{
	return message % (uint64_t{ stream.depth } + 1);
}

} // namespace

uint64_t fetch_margin(uint32_t depth)
{
	return sizeof(uint64_t) * depth;
}

void begin_fetches(const Session &session, const Begin &stream)
{
	session.control.send(stream);
	session.control.expect<Credit>();
}

void post_fetch(const Session &session, const Offer &target, const Begin &stream, uint64_t message)
{
	const auto data = slot(session, stream, message);
	const Pattern values(stream.seed, 0);

	if (is_atomic(session.op()))
		session.connection.post_atomic(data, target, message, values.word_at(message),
					       values.word_at(message + 1));
	else
		session.connection.post(
			data, target.buffer + sizeof(uint64_t) * words_skipped(stream, message),
			target.rkey, message);
}

void verify_fetch(const Session &session, const Begin &stream, uint64_t message, const ibv_wc &wc)
{
	const auto data = slot(session, stream, message);
	const Pattern pattern(stream.seed, 0);

	check_turn(session, message, wc);
	if (!is_atomic(session.op()))
		verify_bytes(data, pattern.after(words_skipped(stream, message)), message);
	else if (first_word(data) != pattern.word_at(message))
		fail("atomic {} found {:#x}, not {:#x}", message, first_word(data),
		     pattern.word_at(message));
}

void fetch_stream(const Session &session, const Offer &target, const Begin &stream)
{
	const auto &[options, control, connection, report] = session;
	uint64_t posted = 0, verified = 0;

	begin_fetches(session, stream);
	report.begin(stream.size, stream.depth);
	for (const Quota quota(options);;) {
		while (posted < verified + stream.depth && !interrupted() &&
		       quota.wants_more_than(posted))
			post_fetch(session, target, stream, posted++);
		connection.flush();
		if (verified == posted)
			break;
		for (const ibv_wc &wc : connection.await(control, report.next_sample()))
			verify_fetch(session, stream, verified++, wc);
		control.expect_nothing();
		report.update(verified);
	}
	report.end();
	end_stream(session, verified);
}

void serve_fetches(const Session &session, const Begin &stream)
{
	const auto memory = session.connection.buffer();
	const uint64_t bytes = stream.size + fetch_margin(stream.depth);
	const Pattern pattern(stream.seed, 0);

	if (bytes > memory.size())
		fail("the client's messages do not fit the buffer that it asked for");
	if (is_atomic(session.op()))
		first_word(memory) = pattern.word_at(0);
	else
		pattern.fill(memory.first(bytes));
	session.control.send(Credit{ 0 });

	const auto end = session.control.expect<End>();
	if (is_atomic(session.op()) && first_word(memory) != pattern.word_at(end.messages))
		fail("{} atomics left {:#x}, not {:#x}", end.messages, first_word(memory),
		     pattern.word_at(end.messages));
	session.control.send(end);
}

} // namespace mrcperf
