// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "latency.h"

#include <algorithm>
#include <numeric>

#include "fetch.h"
#include "interrupt.h"
#include "quota.h"
#include "receives.h"

namespace mrcperf {
namespace {

// The client's two slots.
constexpr uint64_t outgoing = 0, incoming = 1;

// Half the seconds from posting a message to seeing its echo. Filling and checking lie outside.
double time_echo(const Session &session, const Offer &target, const Begin &stream, uint64_t message)
{
	const auto &[options, control, connection, report] = session;
	const auto data = slot(session, stream, outgoing);
	const auto echo = slot(session, stream, incoming);
	const LossTimer loss_timer(connection.settings());
	std::optional<Time> echoed;
	bool completed = false;

	Pattern(stream.seed, message).fill(data);
	const Time start = Clock::now();
	connection.post(data, target.buffer + slot_offset(stream, message), target.rkey, message);
	connection.flush();
	for (;;) {
		const auto completions = connection.await(control, Time::max());
		const Time now = Clock::now();

		for (const ibv_wc &wc : completions) {
			if (!is_receive(wc)) {
				completed = true;
				continue;
			}
			echoed = now;
			verify(echo, stream, message, wc);
			connection.post_receives(1, 0, echo);
		}
		if (completions.empty())
			loss_timer.check();
		if (echoed || completions.empty())
			control.expect_nothing();
		if (echoed && completed)
			return seconds_between(start, *echoed) / 2;
	}
}

double time_fetch(const Session &session, const Offer &target, const Begin &stream,
		  uint64_t message)
{
	const auto &[options, control, connection, report] = session;
	const Time start = Clock::now();

	post_fetch(session, target, stream, message);
	connection.flush();
	for (;;) {
		const auto completions = connection.await(control, Time::max());
		const Time now = Clock::now();

		control.expect_nothing();
		if (!completions.empty()) {
			verify_fetch(session, stream, message, completions.front());
			return seconds_between(start, now);
		}
	}
}

void begin_echoes(const Session &session, const Begin &stream)
{
	const auto &[options, control, connection, report] = session;
	const Offer own = connection.offer();

	if (session.op() == Op::send)
		connection.post_receives(1, 0, slot(session, stream, incoming));
	control.send(
		Echo{ stream, own.buffer + slot_offset(stream, incoming), own.rkey, options.spin });
	await_receives(session);
}

Latency summarize(uint32_t size, std::vector<float> &samples)
{
	const size_t count = samples.size();
	const auto quantile = [&](size_t thousandths) {
		return samples[(count * thousandths + 999) / 1000 - 1];
	};

	std::ranges::sort(samples);
	return { .size = size,
		 .messages = count,
		 .min = samples.front(),
		 .median = quantile(500),
		 .mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count,
		 .p99 = quantile(990),
		 .p999 = quantile(999),
		 .max = samples.back() };
}

} // namespace

void measure_latency(const Session &session, const Offer &target, const Begin &stream)
{
	const auto &[options, control, connection, report] = session;
	const auto time = is_fetch(session.op()) ? time_fetch : time_echo;
	std::vector<float> samples;
	uint64_t sent = 0;

	(is_fetch(session.op()) ? begin_fetches : begin_echoes)(session, stream);
	while (sent < options.warmup && !interrupted())
		time(session, target, stream, sent++);

	const Quota quota(options);
	while (quota.wants_more_than(samples.size()) && !interrupted()) {
		samples.push_back(time(session, target, stream, sent++));
		report.show_count(stream.size, samples.size());
	}
	end_stream(session, sent);
	use_up_receives(session, stream.depth, 1);
	if (!samples.empty())
		report.add(summarize(stream.size, samples));
}

void echo_stream(const Session &session, const Echo &echo)
{
	const auto &[options, control, connection, report] = session;
	const Begin &stream = echo.stream;
	uint64_t echoed = 0, completed = 0;
	std::optional<ibv_wc> arrival;
	std::optional<End> end;

	check_fit(session, stream);
	provide_receives(session, stream);
	connection.set_spinning(echo.spin);
	report.begin(stream.size, 1);
	while (!end || completed < echoed) {
		for (const ibv_wc &wc : connection.await(control, report.next_sample())) {
			if (is_receive(wc))
				arrival = wc;
			else
				completed++;
		}
		if (arrival && echoed - completed < echo_sends) {
			const auto data = slot(session, stream, echoed);

			connection.post(data, echo.buffer, echo.rkey, echoed);
			connection.flush();
			verify(data, stream, echoed++, *arrival);
			connection.post_receives(1, 0, data);
			arrival.reset();
		}
		report.update(echoed);
		if (const auto message = control.poll())
			end = control.as<End>(*message);
	}

	if (echoed != end->messages)
		fail("{} immediates came for {} messages", echoed, end->messages);
	report.end();
	control.send(End{ echoed });
	use_up_receives(session, 1, stream.depth);
}

} // namespace mrcperf
