// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "stream.h"

#include <arpa/inet.h>

#include <algorithm>

#include "interrupt.h"
#include "quota.h"
#include "receives.h"

namespace mrcperf {
namespace {

class Sender {
public:
	Sender(const Session &session, const Offer &target, const Begin &stream)
		: session_(session), target_(target), stream_(stream), quota_(session.options),
		  loss_timer_(session.connection.settings())
	{
	}

	uint64_t run()
	{
		for (;;) {
			take_credits();
			fill_window();
			if (done() == posted_ && !more_to_send())
				return posted_;
			take_completions();
		}
	}

private:
	// A slot is free once the server has verified it and our own NIC has let go of it.
	uint64_t done() const
	{
		return std::min(verified_, completed_);
	}

	bool more_to_send() const
	{
		return !interrupted() && quota_.wants_more_than(posted_);
	}

	void take_credits()
	{
		while (const auto message = session_.control.poll()) {
			const uint64_t verified = session_.control.as<Credit>(*message).messages;

			if (verified < verified_ || verified > posted_)
				fail("the server has verified {} of {} messages", verified,
				     posted_);
			verified_ = verified;
			loss_timer_.restart();
		}
		if (verified_ < posted_)
			loss_timer_.check();
		session_.report.update(verified_);
	}

	void fill_window()
	{
		if (!more_to_send())
			return;
		const uint64_t limit = std::min(done() + stream_.depth,
						session_.options.count.value_or(UINT64_MAX));

		if (verified_ == posted_)
			loss_timer_.restart();
		for (; posted_ < limit; posted_++) {
			const auto data = slot(session_, stream_, posted_);

			Pattern(stream_.seed, posted_).fill(data);
			session_.connection.post(data,
						 target_.buffer + slot_offset(stream_, posted_),
						 target_.rkey, posted_);
		}
		session_.connection.flush();
	}

	// While credits are what we lack, a completion is not worth waking for.
	void take_completions()
	{
		for (const ibv_wc &wc :
		     session_.connection.await(session_.control, session_.report.next_sample(),
					       completed_ < verified_))
			check_turn(session_, completed_++, wc);
	}

	const Session &session_;
	const Offer &target_;
	const Begin &stream_;
	const Quota quota_;
	LossTimer loss_timer_;
	uint64_t posted_ = 0;
	uint64_t completed_ = 0;
	uint64_t verified_ = 0;
};

// Which messages of a stream have come. Only datagrams may come in any order.
class Arrivals {
public:
	Arrivals(const Session &session, const Begin &stream)
		: seen_(session.connection.settings().is_ud() ? stream.depth : 0)
	{
	}

	// Returns the number that the message of @wc must have.
	uint64_t add(const ibv_wc &wc)
	{
		count_++;
		if (seen_.empty())
			return without_gap_++;

		const uint32_t ahead = ntohl(wc.imm_data) - static_cast<uint32_t>(without_gap_);
		const uint64_t message = without_gap_ + ahead;

		if (ahead >= seen_.size() || seen_[message % seen_.size()])
			fail("datagram {} came twice, or was never sent", ntohl(wc.imm_data));
		seen_[message % seen_.size()] = true;
		for (; seen_[without_gap_ % seen_.size()]; without_gap_++)
			seen_[without_gap_ % seen_.size()] = false;
		return message;
	}

	uint64_t count() const
	{
		return count_;
	}

	uint64_t without_gap() const
	{
		return without_gap_;
	}

private:
	std::vector<bool> seen_; // a ring, of those beyond the first gap
	uint64_t count_ = 0;
	uint64_t without_gap_ = 0;
};

} // namespace

uint64_t slot_offset(const Begin &stream, uint64_t message)
{
	return stream_buffer_bytes(stream.size, message % stream.depth);
}

std::span<uint8_t> slot(const Session &session, const Begin &stream, uint64_t message)
{
	return session.connection.buffer().subspan(slot_offset(stream, message), stream.size);
}

void check_fit(const Session &session, const Begin &stream)
{
	if (!stream.depth ||
	    stream_buffer_bytes(stream.size, stream.depth) > session.connection.buffer().size())
		fail("the client's messages do not fit the buffer that it asked for");
}

void check_turn(const Session &session, uint64_t message, const ibv_wc &wc)
{
	if (wc.wr_id != static_cast<uint32_t>(message))
		fail("{} {} completed in place of {}", name_of(session.op()), wc.wr_id, message);
}

void verify_bytes(std::span<const uint8_t> data, const Pattern &pattern, uint64_t message)
{
	if (const auto offset = pattern.first_wrong_byte(data))
		fail("wrong data in message {} of {} bytes: byte {} is {:#04x}, not {:#04x}",
		     message, data.size(), *offset, data[*offset], pattern.byte_at(*offset));
}

void verify(std::span<const uint8_t> data, const Begin &stream, uint64_t message, const ibv_wc &wc)
{
	if (!is_receive(wc) || !(wc.wc_flags & IBV_WC_WITH_IMM) ||
	    ntohl(wc.imm_data) != static_cast<uint32_t>(message))
		fail("immediate {} came in place of {}", ntohl(wc.imm_data), message);
	if (wc.byte_len != stream.size)
		fail("message {} has {} bytes, not {}", message, wc.byte_len, stream.size);
	verify_bytes(data, Pattern(stream.seed, message), message);
}

// Enough to fill a path, within the 8 MiB that users may lock, and soon drained on a slow one.
uint32_t stream_depth(const Options &options, uint64_t size)
{
	const uint64_t fewest = size > 64 << 20 ? 1 : 2;

	return options.depth.value_or(
		std::clamp<uint64_t>((4 << 20) / std::max<uint64_t>(size, 1), fewest, 128));
}

uint64_t stream_buffer_bytes(uint64_t size, uint32_t depth)
{
	constexpr uint64_t cache_line = 64;

	return (size + cache_line - 1) / cache_line * cache_line * depth;
}

void end_stream(const Session &session, uint64_t messages)
{
	session.control.send(End{ messages });
	session.control.expect<End>();
}

void send_stream(const Session &session, const Offer &target, const Begin &stream)
{
	session.control.send(stream);
	await_receives(session);
	session.report.begin(stream.size, stream.depth);
	const uint64_t messages = Sender(session, target, stream).run();
	session.report.end();
	end_stream(session, messages);
	use_up_receives(session, stream.depth, 0);
}

void receive_stream(const Session &session, const Begin &stream)
{
	const auto &[options, control, connection, report] = session;
	std::optional<Message> last;

	check_fit(session, stream);
	Arrivals arrivals(session, stream);
	provide_receives(session, stream);
	report.begin(stream.size, stream.depth);
	while (!(last = control.poll())) {
		const auto completions = connection.await(control, report.next_sample());
		const uint64_t credit_every = std::max(stream.depth / 4, 1U);
		uint64_t credited = arrivals.without_gap();

		for (const ibv_wc &wc : completions) {
			const auto data = slot(session, stream, arrivals.count());

			verify(data, stream, arrivals.add(wc), wc);
			connection.post_receives(1, 0, data);
			if (arrivals.without_gap() - credited >=
			    (&wc == &completions.back() ? 1 : credit_every))
				control.send(Credit{ credited = arrivals.without_gap() });
		}
		report.update(arrivals.count());
	}

	const uint64_t sent = control.as<End>(*last).messages;
	const uint64_t received = arrivals.count() + connection.poll().size();
	if (received != sent)
		fail("{} immediates came for {} messages", received, sent);
	report.end();
	control.send(End{ received });
	use_up_receives(session, 0, stream.depth);
}

} // namespace mrcperf
