// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "crowded.h"

#include <optional>

#include "model/tcp.h"

namespace sim {
namespace {

using std::string;

// Each flow writes `count` messages, `depth` at a time, from a cold start.
struct Job {
	Topology topology;
	std::vector<Flow> flows;
	u32 size;
	unsigned depth, count;
};

struct JobOutcome {
	double slowdown; // over the time that the busiest host's planes need
	double resent;
	u64 errors;
};

double ideal_time(const Job &job)
{
	std::map<unsigned, unsigned> leaving, arriving;
	unsigned most = 0;

	for (const Flow &flow : job.flows)
		most = std::max({ most, ++leaving[flow.from], ++arriving[flow.to] });
	return 8e9 * most * job.count * job.size / job.topology.ceiling(QpConfig().pmtu);
}

JobOutcome run_job(const Job &job, u64 seed)
{
	World world(job.topology, seed);
	const Time start = world.clock.now();
	u64 left = job.flows.size() * job.count, sent = 0, resent = 0, errors = 0;
	std::vector<Qp *> qps;

	for (const Flow &flow : job.flows)
		qps.push_back(
			&world.connect(flow.from, flow.to, { .max_messages = 2 * job.depth }));
	for (Qp *qp : qps) {
		qp->on_completion = [&, qp, unposted = job.count - job.depth](mrc_status) mutable {
			left--;
			if (unposted && unposted--)
				qp->post(job.size);
		};
		for (unsigned i = 0; i < job.depth; i++)
			qp->post(job.size);
		qp->ring();
	}
	require(world.clock.run_until([&] { return !left; }, 600 * second), "the job ends");
	for (const Qp *qp : qps) {
		sent += qp->ledger.packets_sent;
		resent += qp->ledger.packets_resent;
		errors += qp->ledger.failures;
	}
	return { static_cast<double>(world.clock.now() - start) / ideal_time(job),
		 ratio(resent, sent), errors };
}

void add_job(Report &report, const string &name, const Job &job, u64 seed, double most_resent)
{
	const JobOutcome outcome = run_job(job, seed);

	report.figures.insert(
		report.figures.end(),
		{ no_errors(name, outcome.errors),
		  below(name + ": resent", outcome.resent, most_resent),
		  share_of(name + ": rate, until the last is done", 1 / outcome.slowdown) });
}

// One link with a qdisc of 100 packets.
Job on_one_link(unsigned qps, double rate, Time delay)
{
	return { { .planes = 1,
		   .pair = true,
		   .link = { .rate = rate, .delay = delay },
		   .host_queue = 100,
		   .ecn = false },
		 std::vector<Flow>(qps, { 0, 1 }),
		 16 << 10,
		 2,
		 4 };
}

Job incast_job(unsigned senders, u32 size, u64 seed)
{
	Job job{ datacentre(seed).topology, incast(senders), size, 1, 1 };

	job.topology.hosts = senders + 1;
	job.topology.leaves = job.topology.spines = 8;
	return job;
}

// The shares of the link that mrc and TCP have in a minute, when the one has had a head start.
std::pair<double, double> race_tcp(u64 seed, unsigned buffer_in_bdps, u16 pmtu, bool tcp_first,
				   bool own_queue = false)
{
	const Time head_start = Random(seed).between(second, 10 * second);
	const Time warmup = 15 * second, duration = 60 * second;
	Scenario scenario;

	scenario.seed = seed;
	scenario.qp.pmtu = pmtu;
	scenario.topology = { .planes = 1,
			      .spines = 1,
			      .link = { .rate = 40e6, .delay = 2500 * us },
			      .frame = pmtu == 4096 ? 4200U : 1500U,
			      .ecn = false };
	scenario.topology.buffer = buffer_in_bdps * 100000 / scenario.topology.frame;

	if (own_queue)
		scenario.topology.host_queue = scenario.topology.buffer;

	World world(scenario.topology, seed);
	Qp &qp = world.connect(0, 1, scenario.qp);
	std::optional<TcpFlow> tcp;
	const auto share = [&](u64 bytes) {
		return 8e9 * static_cast<double>(bytes) / duration / scenario.topology.link.rate;
	};

	world.fabric.host_port(1, 0).link.rate *= own_queue ? 1 : 25;
	world.clock.after(tcp_first ? 0 : head_start,
			  [&] { tcp.emplace(world, 0, 1, scenario.topology.frame - 86); });
	world.clock.after(tcp_first ? head_start : 0, [&] { qp.stream(MRC_WRITE, 1 << 20, 8); });
	world.clock.run_for(warmup);

	const u64 ours = qp.ledger.bytes_placed, theirs = tcp->bytes_delivered;

	world.clock.run_for(duration);
	return { share(qp.ledger.bytes_placed - ours), share(tcp->bytes_delivered - theirs) };
}

} // namespace

Report many_qps(u64 seed)
{
	Job to_many = on_one_link(0, 10e9, 5 * us);
	Report report;

	add_job(report, "512 QPs at 20 Mb/s", on_one_link(512, 20e6, 1 * ms), seed, 5);
	add_job(report, "512 QPs at 1 Gb/s and 10 ms", on_one_link(512, 1e9, 5 * ms), seed, 5);
	to_many.topology.pair = false;
	to_many.topology.hosts = 257;
	for (unsigned host = 1; host <= 256; host++)
		to_many.flows.push_back({ 0, host });
	add_job(report, "256 peers at 10 Gb/s", to_many, seed, 5);
	to_many.topology.link = { .rate = 20e6, .delay = 1 * ms };
	add_job(report, "256 peers at 20 Mb/s", to_many, seed, 5);
	return report;
}

Report most_qps(u64 seed)
{
	Report report;

	add_job(report, "16,384 QPs at 10 Gb/s", on_one_link(16384, 10e9, 5 * us), seed, 5);
	return report;
}

Report wide_incast(u64 seed)
{
	Job dropping = incast_job(512, 1 << 20, seed), trimming = incast_job(8, 16 << 20, seed);
	Report report;

	dropping.topology.trim = false;
	dropping.topology.queue = 6;
	add_job(report, "512:1, 30 packets, marks", dropping, seed, 25);
	dropping.topology.ecn = false;
	add_job(report, "512:1, 30 packets, no marks", dropping, seed, 25);
	dropping.topology.planes = 1;
	dropping.topology.link = { .rate = 1e9, .delay = 20 * us };
	add_job(report, "512:1, 30 packets, one plane of 1 Gb/s", dropping, seed, 25);
	trimming.topology.queue = 2;
	add_job(report, "8:1, trimming at 2 packets", trimming, seed, 25);
	trimming.topology.planes = 1;
	add_job(report, "8:1, trimming at 2 packets, one plane", trimming, seed, 25);
	return report;
}

// The lab's: slow links that mark, and one of three senders with half the RTT of the others.
Report uneven_incast(u64 seed)
{
	Scenario scenario;
	Report report;

	scenario.seed = seed;
	scenario.topology = { .planes = 2,
			      .hosts = 4,
			      .spines = 2,
			      .link = { .rate = 25e6, .delay = 2 * ms },
			      .burst = 11500,
			      .host_ecn = true };
	scenario.flows = incast(3);
	scenario.warmup = 2 * second;
	scenario.duration = 20 * second;
	for (const auto &[stagger, target] : { std::pair{ 0 * ms, 0.98 }, { 300 * ms, 0.96 } }) {
		scenario.stagger = stagger;
		report.figures.push_back({ stagger ? "late starters: Jain index" : "Jain index",
					   run_scenario(scenario).jain(), "",
					   Figure::Goal::at_least, target });
	}

	// Marks hide from the sender that shrinking does not shorten its delay.
	scenario.stagger = 0;
	scenario.fault = [](World &world) {
		lengthen({ &world.fabric.host_port(1, 2), &world.fabric.host_port(2, 2) }, 30 * ms);
	};

	Trial trial(scenario);

	trial.measure(12 * second);
	report.figures.push_back(at_least("the near sender's share, 12 s after its path lengthens",
					  trial.measure(10 * second).shares[1], 15));
	return report;
}

// One plane of 10 Gb/s, whose switches neither mark nor trim.
Report tail_drop(u64 seed)
{
	Scenario scenario;

	scenario.seed = seed;
	scenario.topology = { .planes = 1,
			      .hosts = 9,
			      .link = { .rate = 10e9, .jitter = 1 * us },
			      .buffer = 50,
			      .ecn = false };
	scenario.flows = incast(8);
	scenario.warmup = 5 * ms;
	scenario.duration = 30 * ms;

	const Outcome crowd = run_scenario(scenario);

	scenario.flows = incast(1);
	scenario.topology.buffer = 30;
	scenario.setup = [](World &world) { world.fabric.host_link(1, 0)[1]->link.rate /= 2; };
	return { { { "8:1: Jain index", crowd.jain(), "", Figure::Goal::at_least, 0.8 },
		   below("8:1: resent", crowd.resent, 25),
		   below("one flow to a slower port: resent", run_scenario(scenario).resent, 7) },
		 {} };
}

Report all_to_all(u64 seed)
{
	Job job{ datacentre(seed, 8, 8).topology, {}, 256 << 10, 1, 1 };
	Report report;

	for (unsigned step = 1; step < job.topology.hosts; step++)
		for (unsigned host = 0; host < job.topology.hosts; host++)
			job.flows.push_back({ host, (host + step) % job.topology.hosts });
	for (const bool trim : { false, true })
		for (const unsigned host_queue : { 1000, 100 }) {
			const string name = string(trim ? "trimming" : "no trimming") +
					    ", qdiscs of " + std::to_string(host_queue);

			job.topology.trim = trim;
			job.topology.host_queue = host_queue;

			const JobOutcome outcome = run_job(job, seed);

			report.figures.push_back({ name + ": time over the ideal", outcome.slowdown,
						   "", Figure::Goal::below, 2 });
			report.figures.push_back(no_errors(name, outcome.errors));
		}
	return report;
}

Report beside_tcp(u64 seed)
{
	Report report;

	for (const u16 pmtu : { 4096, 1024 })
		for (const unsigned bdps : { 1, 4, 40 })
			for (const bool tcp_first : { false, true }) {
				const string name = "PMTU " + std::to_string(pmtu) + ", " +
						    std::to_string(bdps) + " BDPs, " +
						    (tcp_first ? "TCP" : "mrc") + " first";
				const auto [ours, theirs] = race_tcp(seed, bdps, pmtu, tcp_first);

				report.figures.push_back(at_least(name + ": mrc", ours, 20));
				report.figures.push_back(at_least(name + ": TCP", theirs, 20));
			}
	for (const unsigned bdps : { 1, 4 }) {
		const string name = "the sender's own queue, " + std::to_string(bdps) + " BDPs";
		const auto [ours, theirs] = race_tcp(seed, bdps, 1024, false, true);

		report.figures.push_back(at_least(name + ": mrc", ours, 20));
		report.figures.push_back(at_least(name + ": TCP", theirs, 20));
	}
	return report;
}

} // namespace sim
