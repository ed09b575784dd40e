// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "fixture.h"

#include <utility>

#define TRACE(caller) const testing::ScopedTrace trace((caller).file, (caller).line, "")

void TwoHosts::TearDown()
{
	for (const Host *host : { &h0, &h1 })
		while (host->has_event())
			ADD_FAILURE() << "unexpected event on " << host->context->device->name
				      << ": " << ibv_event_type_str(host->wait_event().event_type);
}

QpPair::QpPair()
{
	source.fill();
}

Write QpPair::small_write(uint64_t id) const
{
	return { .id = id, .from = { source.sge(0, 8) }, .to = target.at() };
}

Connected::Connected()
{
	connect(a, b);
}

RcPair::RcPair()
{
	connect(a, b, full_rc);
}

// With new PSNs, into which no late packet of the old connection fits.
void RcPair::reconnect(Path path)
{
	path.psn = psn_ += 100000;
	a.move_to(IBV_QPS_RESET);
	b.move_to(IBV_QPS_RESET);
	connect(a, b, path);
}

namespace {

bool degraded;

} // namespace

void degrade_links()
{
	if (!std::exchange(degraded, true))
		shell("mrc-fabric degrade all --loss 5 --duplicate 5 --delay 2ms --jitter 2ms");
}

void restore_links()
{
	if (std::exchange(degraded, false))
		shell("mrc-fabric restore all");
}

Operations::Operations()
{
	if (GetParam() == Links::bad)
		degrade_links();
}

void Operations::TearDownTestSuite()
{
	restore_links();
}

void Operations::repeat(size_t rounds, const std::function<void()> &round) const
{
	const auto seen = [&](const char *name) {
		return [near_end = Growth(h0, name), far_end = Growth(h1, name)] {
			return near_end() || far_end();
		};
	};
	const auto reordered = seen("rx_out_of_order"), repeated = seen("drop_duplicate"),
		   resent = seen("tx_resent");
	size_t done = 0;

	wait_until([&] {
		round();
		return HasFailure() || GetParam() == Links::clean ||
		       (++done >= rounds && reordered() && repeated() && resent());
	});
}

Silence::Silence()
{
	shell("mrc-fabric blackhole h1");
}

Silence::~Silence()
{
	EXPECT_NO_THROW(shell("mrc-fabric restore h1"));
}

std::string type_name(const testing::TestParamInfo<ibv_qp_type> &info)
{
	return info.param == IBV_QPT_RC ? "rc" : "mrc";
}

void expect_completion(const ibv_wc &wc, uint64_t id, ibv_wc_status status, Caller caller)
{
	TRACE(caller);
	EXPECT_EQ(wc.wr_id, id);
	EXPECT_STREQ(ibv_wc_status_str(wc.status), ibv_wc_status_str(status));
}

void expect_qp_event(const Endpoint &endpoint, ibv_event_type event, Caller caller)
{
	const ibv_async_event seen = endpoint.host.wait_event(caller);

	TRACE(caller);
	EXPECT_STREQ(ibv_event_type_str(seen.event_type), ibv_event_type_str(event));
	EXPECT_EQ(seen.element.qp, endpoint.qp.get());
	EXPECT_EQ(endpoint.state(), IBV_QPS_ERR);
}

void expect_transfer(Endpoint &from, const Endpoint &to, Caller caller)
{
	Buffer source(from.host, 20 * mtu + 3), target(to.host, 20 * mtu + 3);

	TRACE(caller);
	from.post({ .id = 77, .from = { source.fill().whole() }, .to = target.at() }, caller);
	expect_completion(from.wait_send(caller), 77);
	EXPECT_TRUE(target.holds_only(source.bytes()));
}
