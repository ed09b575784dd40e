// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "unverified.h"

#include "interrupt.h"
#include "quota.h"

namespace mrcperf {
namespace {

constexpr int polls_per_look = 64;

void post_discarding(Connection &connection, uint32_t receives, size_t qp)
{
	const auto memory = connection.buffer();

	connection.post_receives(receives, qp,
				 memory.first(std::min<size_t>(memory.size(), max_message)));
}

} // namespace

// Each QP's window is two chains of requests. One keeps the device busy while the other is being
// replaced, so this process has to wake only twice for each window.
void send_unverified(const Session &session, const Offer &target, const Begin &stream)
{
	const auto &[options, control, connection, report] = session;
	uint64_t posted = 0, completed = 0;

	Pattern(stream.seed, 0).fill(slot(session, stream, 0));
	report.begin(stream.size, stream.depth);

	const Quota quota(options);
	const auto post = [&](uint64_t count, size_t qp) {
		if (!count || interrupted() || !quota.wants_more_than(posted))
			return;
		count = std::min(count, session.options.count.value_or(UINT64_MAX) - posted);
		session.connection.post_chain(stream.size, target, count, qp);
		posted += count;
	};

	for (const uint32_t count : { (stream.depth + 1) / 2, stream.depth / 2 })
		for (size_t qp = 0; qp < options.qps; qp++)
			post(count, qp);
	while (completed < posted) {
		for (const ibv_wc &wc : connection.await(control, report.next_sample())) {
			const auto count = static_cast<uint32_t>(wc.wr_id);

			completed += count;
			post(count, qp_of(wc));
		}
		control.expect_nothing();
		report.update(completed);
	}
	report.end();
}

void start_discarding(Connection &connection, uint32_t receives, size_t qps)
{
	for (size_t qp = 0; qp < qps; qp++)
		post_discarding(connection, receives, qp);
}

Message discard_sends(const Session &session)
{
	for (;;) {
		auto done = session.connection.await(session.control, Time::max(), false);

		// Looking at the control connection is a system call, too dear for each poll.
		for (int polls = 1; !done.empty(); polls++) {
			for (const ibv_wc &wc : done)
				post_discarding(session.connection, 1, qp_of(wc));
			if (polls == polls_per_look)
				break;
			done = session.connection.poll();
		}
		if (auto message = session.control.poll())
			return *message;
	}
}

} // namespace mrcperf
