// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "receives.h"

#include <cmath>

namespace mrcperf {

void provide_receives(const Session &session, const Begin &stream)
{
	if (session.op() != Op::send)
		return;
	for (uint32_t message = 0; message < stream.depth; message++)
		session.connection.post_receives(1, 0, slot(session, stream, message));
	session.control.send(Credit{ 0 });
}

void await_receives(const Session &session)
{
	if (session.op() == Op::send)
		session.control.expect<Credit>();
}

void use_up_receives(const Session &session, uint32_t theirs, uint32_t ours)
{
	const auto &[options, control, connection, report] = session;
	LossTimer timer(connection.settings());
	std::optional<Message> end;

	if (session.op() != Op::send)
		return;
	for (uint32_t sent = 0; sent < theirs; sent++)
		connection.post({}, 0, 0, sent);
	connection.flush();
	for (uint64_t left = uint64_t{ theirs } + ours; left;) {
		const auto completions = connection.await(control, Time::max());

		if (completions.empty())
			timer.check();
		else
			timer.restart();
		for (const ibv_wc &wc : completions)
			if (is_receive(wc) && wc.byte_len)
				fail("a message of {} bytes came after the last", wc.byte_len);
		left -= completions.size();
		if (end)
			control.expect_nothing();
		else
			end = control.poll();
	}
	control.send(End{ ours });
	control.as<End>(end ? *end : control.receive());
}

LossTimer::LossTimer(const QpSettings &settings)
	: seconds_(settings.is_ud() && settings.timeout ?
			   4.096e-6 * std::exp2(settings.timeout) * (settings.retry + 1) :
			   0),
	  start_(Clock::now())
{
}

void LossTimer::restart()
{
	start_ = Clock::now();
}

void LossTimer::check() const
{
	if (seconds_ > 0 && seconds_between(start_, Clock::now()) > seconds_)
		fail("a datagram has not arrived within {:.3g} s", seconds_);
}

} // namespace mrcperf
