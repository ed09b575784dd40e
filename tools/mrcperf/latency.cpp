// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "latency.h"

#include <algorithm>
#include <numeric>

#include "interrupt.h"
#include "pattern.h"
#include "quota.h"

namespace mrcperf {
namespace {

// The client's two slots.
constexpr uint64_t outgoing = 0, incoming = 1;

// Seconds from posting a message to seeing its echo. Filling and checking lie outside.
double round_trip(const Session &session, const Offer &target, const Begin &stream,
		  uint64_t message)
{
	const auto &[options, control, connection, report] = session;
	const auto data = slot(session, stream, outgoing);
	std::optional<Time> echoed;
	bool completed = false;

	Pattern(stream.seed, message).fill(data);
	const Time start = Clock::now();
	connection.write(data, target.buffer + slot_offset(stream, message), target.rkey, message);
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
			verify(slot(session, stream, incoming), stream, message, wc);
			connection.post_receives(1);
		}
		if (echoed || completions.empty())
			control.expect_nothing();
		if (echoed && completed)
			return seconds_between(start, *echoed);
	}
}

Latency summarize(uint32_t size, std::vector<float> &samples)
{
	const size_t count = samples.size();
	const auto percentile = [&](size_t percent) {
		return samples[(count * percent + 99) / 100 - 1];
	};

	std::ranges::sort(samples);
	return { .size = size,
		 .messages = count,
		 .min = samples.front(),
		 .median = percentile(50),
		 .mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count,
		 .p99 = percentile(99),
		 .max = samples.back() };
}

} // namespace

void measure_latency(const Session &session, const Offer &target, const Begin &stream)
{
	const auto &[options, control, connection, report] = session;
	const Offer own = connection.offer();
	std::vector<float> one_way;
	uint64_t sent = 0;

	control.send(
		Echo{ stream, own.buffer + slot_offset(stream, incoming), own.rkey, options.spin });
	while (sent < options.warmup && !interrupted())
		round_trip(session, target, stream, sent++);

	const Quota quota(options);
	while (quota.wants_more_than(one_way.size()) && !interrupted()) {
		one_way.push_back(round_trip(session, target, stream, sent++) / 2);
		report.show_count(stream.size, one_way.size());
	}
	control.send(End{ sent });
	control.expect<End>();
	if (!one_way.empty())
		report.add(summarize(stream.size, one_way));
}

void echo_stream(const Session &session, const Echo &echo)
{
	const auto &[options, control, connection, report] = session;
	const Begin &stream = echo.stream;
	uint64_t echoed = 0, completed = 0;
	std::optional<ibv_wc> arrival;
	std::optional<End> end;

	check_fit(session, stream);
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

			connection.write(data, echo.buffer, echo.rkey, echoed);
			connection.flush();
			verify(data, stream, echoed++, *arrival);
			connection.post_receives(1);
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
}

} // namespace mrcperf
