// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "experiments.h"

#include <algorithm>

#include "crowded.h"
#include "imperfect.h"
#include "stalled_cpu.h"
#include "tail_latency.h"

namespace sim {
namespace {

using std::string;

Report one_flow(u64 seed)
{
	Scenario scenario = datacentre(seed);
	const Outcome mrc = run_scenario(scenario);

	scenario.qp.ordered = true;
	return { { at_least("MRC QP: rate", mrc.total(), 98),
		   at_least("RC QP: rate", run_scenario(scenario).total(), 98),
		   share_of("replies per WRITE", mrc.control) },
		 {} };
}

Report permutation(u64 seed, unsigned leaves, Time duration)
{
	Scenario scenario = datacentre(seed, leaves, leaves);
	Series ranked{ "flows", {} };

	scenario.flows = ring(scenario.topology.hosts, seed);
	scenario.duration = duration;

	Outcome outcome = run_scenario(scenario);

	std::sort(outcome.shares.begin(), outcome.shares.end());
	for (const double share : outcome.shares)
		ranked.points.emplace_back(ranked.points.size() + 1, 100 * share);
	return { { at_least("slowest flow", outcome.least(), 92),
		   share_of("mean flow", outcome.total() / scenario.topology.hosts),
		   no_errors("all flows", outcome.errors) },
		 { "Permutation of " + std::to_string(scenario.topology.hosts) + " hosts",
		   "flows, slowest first",
		   "% of the payload ceiling",
		   { ranked } } };
}

// Each host passes on a slice as soon as it has the same slice of the step before.
class AllReduce {
public:
	static constexpr unsigned hosts = 64, slices = 16, steps = 2 * (hosts - 1);
	static constexpr u32 slice_size = 64 << 10;

	AllReduce(u64 seed, unsigned qps, bool pinned)
		: world_(datacentre(seed, 8, 8).topology, seed), qps_(qps)
	{
		for (const Flow &flow : ring(hosts, seed))
			for (unsigned i = 0; i < qps; i++)
				senders_.push_back(&connect(flow, i, pinned));
	}

	// The bus bandwidth, as a share of the payload ceiling.
	double run()
	{
		const Time start = world_.clock.now();

		for (size_t i = 0; i < senders_.size(); i++)
			start_sender(i);
		require(world_.clock.run_until([&] { return received_ == hosts * steps * slices; },
					       second),
			"the all-reduce ends");
		return 8e9 * steps * slices * slice_size /
		       static_cast<double>(world_.clock.now() - start) /
		       world_.fabric.topology.ceiling(senders_[0]->config.pmtu);
	}

private:
	Qp &connect(const Flow &flow, unsigned index, bool pinned)
	{
		QpConfig config;

		if (pinned) {
			config.ev_count = 1;
			config.shares_window = false;
			config.planes = plane_bit(1 + index % world_.fabric.topology.planes);
		}
		return world_.connect(flow.from, flow.to, config);
	}

	void start_sender(size_t index)
	{
		Qp *sender = senders_[index], *next = senders_[(index + qps_) % senders_.size()];
		const unsigned own_slices = slices / qps_;

		sender->peer->on_immediate = [=, this](u32 message) {
			received_++;
			if (message / own_slices == steps - 1)
				return;
			next->post(slice_size, true);
			next->ring();
		};
		for (unsigned slice = 0; slice < own_slices; slice++)
			sender->post(slice_size, true);
		sender->ring();
	}

	World world_;
	unsigned qps_, received_ = 0;
	std::vector<Qp *> senders_;
};

Report all_reduce(u64 seed)
{
	const double sprayed = AllReduce(seed, 1, false).run();
	const double pinned = AllReduce(seed, 16, true).run();

	return { { at_least("1 sprayed QP: bus bandwidth", sprayed, 100 * pinned),
		   share_of("16 pinned QPs: bus bandwidth", pinned),
		   share_of("4 pinned QPs: bus bandwidth", AllReduce(seed, 4, true).run()) },
		 {} };
}

Report random_loss(u64 seed)
{
	Scenario scenario = datacentre(seed);
	Series rate{ "rate", {} }, resent{ "packets resent", {} };
	std::vector<Figure> figures;
	double lossless = 0;

	scenario.duration = 5 * ms;
	for (const double percent : { 0., 0.1, 0.5, 1., 2., 3., 5. }) {
		scenario.setup = [=](World &world) { set_path_loss(world, percent / 100); };

		const Outcome outcome = run_scenario(scenario);

		if (!percent)
			lossless = outcome.total();
		rate.points.emplace_back(percent, 100 * outcome.total() / lossless);
		resent.points.emplace_back(percent, 100 * outcome.resent);
		if (percent == 0.1)
			figures.push_back(
				at_least("0.1% loss: rate", outcome.total() / lossless, 97));
		if (percent == 1) {
			figures.push_back(
				at_least("1% loss: rate", outcome.total() / lossless, 85));
			figures.push_back(below("1% loss: resent", outcome.resent, 2));
		}
	}
	return { figures,
		 { "Random loss",
		   "% of packets lost, each way",
		   "% of the lossless rate",
		   { rate, resent } } };
}

// Hosts 1 to 7 send to host 0, and the victim shares both leaves with some of them.
void add_incast(Report &report, const string &name, Scenario scenario)
{
	scenario.flows = incast(7);
	scenario.flows.push_back({ 9, 8 });
	scenario.warmup += 8 * scenario.stagger;
	scenario.duration = 3 * ms;

	Outcome outcome = run_scenario(scenario);
	const double victim = outcome.shares.back();

	outcome.shares.pop_back();
	report.figures.insert(
		report.figures.end(),
		{ { name + ": Jain index", outcome.jain(), "", Figure::Goal::at_least, 0.98 },
		  share_of(name + ": sum of the 7", outcome.total()),
		  at_least(name + ": victim", victim, 95),
		  no_errors(name, outcome.errors) });
}

Report incast_with_victim(u64 seed)
{
	Scenario scenario = datacentre(seed, 8, 8);
	Report report;

	add_incast(report, "trimming", scenario);
	scenario.topology.trim = scenario.qp.trim_nack = false;
	add_incast(report, "no trimming", scenario);
	scenario.stagger = 200 * us;
	add_incast(report, "late starters", scenario);
	return report;
}

// Watches one flow, and one path between its leaves, round trip by round trip.
class Watch {
public:
	explicit Watch(const Scenario &scenario) : trial(scenario), rtt_(scenario.topology.rtt())
	{
	}

	struct Shares {
		double rate, path;
	};

	Shares run(unsigned rtts)
	{
		const Counts start = counts();
		double sum = 0;

		for (unsigned i = 0; i < rtts; i++) {
			const Counts before = counts();
			const double share = trial.measure(rtt_).total();

			sum += share;
			rate.points.emplace_back(++elapsed_, 100 * share);
			path.points.emplace_back(elapsed_, 100 * path_share(before));
		}
		return { sum / rtts, path_share(start) };
	}

	u64 errors() const
	{
		return trial.qps[0]->ledger.failures;
	}

	Trial trial;
	Series rate{ "rate, of the payload ceiling", {} },
		path{ "packets that take the spine", {} };

private:
	struct Counts {
		u64 path, all;
	};

	Counts counts()
	{
		Fabric &fabric = trial.world.fabric;

		return { fabric.uplink(1, 0, 0).counters.requests, fabric.totals().requests };
	}

	double path_share(const Counts &before)
	{
		const Counts now = counts();

		return ratio(now.path - before.path, std::max(now.all - before.all, 1ULL));
	}

	Time rtt_;
	unsigned elapsed_ = 0;
};

void add_silence(Report &report, const string &name, u64 seed, bool whole_spine)
{
	Watch watch(datacentre(seed));
	Fabric &fabric = watch.trial.world.fabric;
	const std::vector<Port *> ports =
		whole_spine ? fabric.spine_links(1, 0) : fabric.spine_link(1, 1, 0);
	const double healthy = watch.run(20).path;

	silence(ports);
	watch.run(20);

	const Watch::Shares silent = watch.run(60);

	silence(ports, false);
	watch.run(30);
	report.figures.insert(report.figures.end(),
			      { below(name + ": packets on it after 20 RTTs", silent.path, 1),
				share_of(name + ": rate meanwhile", silent.rate),
				at_least(name + ": its former load, 30 RTTs after repair",
					 watch.run(20).path / healthy, 80),
				no_errors(name, watch.errors()) });
	report.plot = {
		"A spine is silent from RTT 20 to RTT 100", "RTTs", "%", { watch.rate, watch.path }
	};
}

Report silent_path(u64 seed)
{
	Report report;

	add_silence(report, "link", seed, false);
	add_silence(report, "spine", seed, true);
	return report;
}

Report lossy_path(u64 seed)
{
	Scenario scenario = datacentre(seed);
	const double healthy = run_scenario(scenario).total();

	scenario.fault = [](World &world) {
		for (Port *port : world.fabric.spine_link(1, 0, 0))
			port->link.loss = 0.2;
	};

	Watch watch(scenario);
	const Watch::Shares shares = watch.run(400);

	return { { at_least("rate", shares.rate / healthy, 95),
		   share_of("packets that take the path, of 6.25%", shares.path) },
		 {} };
}

Report plane_down(u64 seed)
{
	Report report{
		{},
		{ "Plane 1 is down from RTT 20 to RTT 60", "RTTs", "% of the payload ceiling", {} }
	};

	for (const unsigned host : { 0, 1 }) {
		const string name = host ? "at the receiver" : "at the sender";
		Watch watch(datacentre(seed));

		watch.run(20);
		watch.trial.world.hosts[host].set_plane(1, false);
		watch.run(9);
		report.figures.push_back(at_least(name + ": what is left, in the 10th RTT",
						  watch.run(1).rate / 0.75, 90));
		report.figures.push_back(at_least(name + ": what is left, in the next 30",
						  watch.run(30).rate / 0.75, 90));
		watch.trial.world.hosts[host].set_plane(1, true);
		watch.run(10);
		report.figures.push_back(at_least(name + ": rate, 10 RTTs after its return",
						  watch.run(20).rate, 95));
		report.figures.push_back(no_errors(name, watch.errors()));
		report.plot.series.push_back({ name, watch.rate.points });
	}
	return report;
}

void add_reordering(Report &report, const string &name, Scenario scenario, Time warmup = 0,
		    double most_resent = 0.1)
{
	scenario.warmup = warmup;

	Trial trial(scenario);
	const Outcome outcome = trial.measure(5 * ms);
	const Ledger &ledger = trial.qps[0]->ledger;

	report.figures.insert(
		report.figures.end(),
		{ at_least(name + ": packets overtaken",
			   ratio(ledger.placed_out_of_order, ledger.packets_sent), 10),
		  below(name + ": resent", outcome.resent, most_resent),
		  share_of(name + ": rate", outcome.total()) });
}

Report reordering(u64 seed)
{
	Scenario jitter = datacentre(seed), detour = jitter;
	Report report;

	jitter.topology.link.jitter = jitter.topology.link.delay;
	add_reordering(report, "jitter", jitter);
	detour.setup = [](World &world) {
		for (unsigned plane = 1; plane <= world.fabric.topology.planes; plane++)
			lengthen(world.fabric.spine_link(plane, 0, 0), world.fabric.topology.rtt());
	};
	add_reordering(report, "long paths", detour);
	detour.fault = [lengthen_all = std::exchange(detour.setup, {})](World &world) {
		for (int times = 0; times < 2; times++)
			lengthen_all(world);
	};
	add_reordering(report, "longer paths, from a later time", detour, 5 * ms, 0.5);
	return report;
}

void add_slow_path(Report &report, const string &name, u64 seed, double rate, Time rtt)
{
	Scenario scenario = datacentre(seed);

	scenario.topology.planes = scenario.topology.spines = 2;
	scenario.topology.link = { .rate = rate / 2, .delay = rtt / 8 };
	scenario.topology.trim = false;
	scenario.warmup = 20 * rtt;
	scenario.duration = 2000 * rtt;
	report.figures.push_back(at_least(name, run_scenario(scenario).total(), 85));

	scenario.topology.ecn = false;
	scenario.topology.queue = 4;
	report.figures.push_back(
		at_least(name + ", 20-packet tail drop", run_scenario(scenario).total(), 85));

	scenario.topology.queue = 0;
	scenario.stall = 5 * ms;
	report.figures.push_back(at_least(name + ", no ECN, stalls of up to 5 ms",
					  run_scenario(scenario).total(), 85));
}

Report slow_paths(u64 seed)
{
	Report report;

	add_slow_path(report, "200 Mb/s, 2 ms", seed, 200e6, 2 * ms);
	add_slow_path(report, "20 Mb/s, 60 ms", seed, 20e6, 60 * ms);
	return report;
}

} // namespace

const std::vector<Experiment> &experiments()
{
	static const std::vector<Experiment> all{
		{ "one-flow", one_flow, true },
		{ "permutation-64", [](u64 seed) { return permutation(seed, 8, 1 * ms); }, false },
		{ "permutation-1024", [](u64 seed) { return permutation(seed, 32, 500 * us); },
		  false },
		{ "all-reduce", all_reduce, false },
		{ "loss", random_loss, true },
		{ "incast", incast_with_victim, true },
		{ "silent-path", silent_path, true },
		{ "lossy-path", lossy_path, true },
		{ "plane-down", plane_down, true },
		{ "reordering", reordering, true },
		{ "stalled-cpu", stalled_cpu, true },
		{ "tail-latency", tail_latency, true },
		{ "slow-paths", slow_paths, true },
		{ "unequal-planes", unequal_planes, true },
		{ "bad-plane", bad_plane, true },
		{ "longer-rtt", longer_rtt, true },
		{ "unmarked-incast", unmarked_incast, true },
		{ "heavy-loss", heavy_loss, true },
		{ "eight-planes", eight_lossy_planes, true },
		{ "long-fat", long_fat, false },
		{ "many-qps", many_qps, true },
		{ "most-qps", most_qps, false },
		{ "wide-incast", wide_incast, false },
		{ "uneven-incast", uneven_incast, true },
		{ "tail-drop", tail_drop, true },
		{ "all-to-all", all_to_all, false },
		{ "beside-tcp", beside_tcp, true },
		{ "sweep", sweep, false },
	};

	return all;
}

} // namespace sim
