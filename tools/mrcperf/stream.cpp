// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "stream.h"

#include <arpa/inet.h>

#include <algorithm>

#include "interrupt.h"
#include "pattern.h"
#include "quota.h"

namespace mrcperf {
namespace {

class Sender {
public:
	Sender(const Session &session, const Offer &target, const Begin &stream)
		: session_(session), target_(target), stream_(stream), quota_(session.options)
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
		}
		session_.report.update(verified_);
	}

	void fill_window()
	{
		if (!more_to_send())
			return;
		const uint64_t limit = std::min(done() + stream_.depth,
						session_.options.count.value_or(UINT64_MAX));

		for (; posted_ < limit; posted_++) {
			const auto data = slot(session_, stream_, posted_);

			Pattern(stream_.seed, posted_).fill(data);
			session_.connection.write(data,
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
					       completed_ < verified_)) {
			if (wc.wr_id != static_cast<uint32_t>(completed_))
				fail("write {} completed in place of {}", wc.wr_id, completed_);
			completed_++;
		}
	}

	const Session &session_;
	const Offer &target_;
	const Begin &stream_;
	const Quota quota_;
	uint64_t posted_ = 0;
	uint64_t completed_ = 0;
	uint64_t verified_ = 0;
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

void verify(std::span<const uint8_t> data, const Begin &stream, uint64_t message, const ibv_wc &wc)
{
	const Pattern pattern(stream.seed, message);

	if (wc.opcode != IBV_WC_RECV_RDMA_WITH_IMM ||
	    ntohl(wc.imm_data) != static_cast<uint32_t>(message))
		fail("immediate {} came in place of {}", ntohl(wc.imm_data), message);
	if (wc.byte_len != stream.size)
		fail("message {} has {} bytes, not {}", message, wc.byte_len, stream.size);
	if (const auto offset = pattern.first_wrong_byte(data))
		fail("wrong data in message {} of {} bytes: byte {} is {:#04x}, not {:#04x}",
		     message, stream.size, *offset, data[*offset], pattern.byte_at(*offset));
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

void send_stream(const Session &session, const Offer &target, const Begin &stream)
{
	session.control.send(stream);
	session.report.begin(stream.size, stream.depth);
	const uint64_t messages = Sender(session, target, stream).run();
	session.report.end();

	// The next stream's data must not overtake the end of this one.
	session.control.send(End{ messages });
	session.control.expect<End>();
}

void receive_stream(const Session &session, const Begin &stream)
{
	const auto &[options, control, connection, report] = session;
	std::optional<Message> last;
	uint64_t verified = 0;

	check_fit(session, stream);
	report.begin(stream.size, stream.depth);
	while (!(last = control.poll())) {
		const auto completions = connection.await(control, report.next_sample());
		const uint64_t credit_every = std::max(stream.depth / 4, 1U);
		uint64_t credited = verified;

		for (const ibv_wc &wc : completions) {
			verify(slot(session, stream, verified), stream, verified, wc);
			verified++;
			connection.post_receives(1);
			if (verified - credited >= credit_every || &wc == &completions.back())
				control.send(Credit{ credited = verified });
		}
		report.update(verified);
	}

	const uint64_t sent = control.as<End>(*last).messages;
	const uint64_t received = verified + connection.poll().size();
	if (received != sent)
		fail("{} immediates came for {} messages", received, sent);
	report.end();
	control.send(End{ verified });
}

} // namespace mrcperf
