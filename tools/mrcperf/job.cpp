// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "job.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "collectives.h"
#include "interrupt.h"
#include "pattern.h"
#include "quota.h"

namespace mrcperf {
namespace {

// Between rounds the ranks can agree to stop, so a round should last no longer than this.
constexpr double round_seconds = 0.5;

// What every rank has and does.
class Rank {
public:
	Rank(const Options &options, const Device &device, Group &group, const Plan &plan)
		: collective(Collective::create(options)),
		  peers(collective->peers_of(options.rank)), gid(device.choose_gid(plan.families)),
		  connection(device, gid, plan.qp, collective->capacity(plan.max_size),
			     peers.size()),
		  mesh(group, connection, peers, collective->capacity(plan.max_size).receives),
		  max_size_(plan.max_size)
	{
		connection.set_spinning(plan.spin);
	}

	Done play(const Round &round)
	{
		double seconds = 0;

		if (round.size > max_size_)
			fail("a round of {} bytes does not fit the plan", round.size);
		// Ranks hear of a round at different times. An empty iteration lines them up.
		collective->run(mesh, {});
		for (uint64_t done = 0; done < round.iterations; done++) {
			const Iteration iteration = { round.size, round.seed, round.first + done };

			collective->fill(mesh, iteration);
			const Time start = Clock::now();
			collective->run(mesh, iteration);
			seconds += seconds_between(start, Clock::now());
			collective->verify(mesh, iteration);
		}
		return { seconds, interrupted() };
	}

	const std::unique_ptr<Collective> collective;
	const std::vector<uint32_t> peers;
	const Gid &gid;
	Connection connection;
	Mesh mesh;

private:
	uint64_t max_size_;
};

void follow(const Options &options, const Device &device, Group &group)
{
	std::vector<Offer> offers;

	group.join({ name_of(options.command), options.rank, options.ranks, device.families(),
		     device.mtu() });
	Rank self(options, device, group, group.expect<Plan>(0));

	for (size_t qp = 0; qp < self.peers.size(); qp++)
		group.send(0, self.connection.offer(qp));
	while (offers.size() < self.peers.size())
		offers.push_back(group.expect<Offer>(0));
	self.mesh.connect(offers);
	catch_interrupts();
	group.send(0, Done{});

	for (Message message; !std::holds_alternative<Goodbye>(message = group.receive(0));)
		group.send(0, self.play(group.as<Round>(0, message)));
}

// Settles on what all the ranks can do, and tells them.
Plan agree(const Options &options, const Device &device, Group &group)
{
	Families common = device.families();
	uint32_t mtu = device.mtu();

	for (const Join &join : group.assemble({ protocol_version, common, mtu })) {
		common = { common.ipv4 && join.families.ipv4, common.ipv6 && join.families.ipv6 };
		mtu = std::min(mtu, join.mtu);
	}
	if (!common.ipv4 && !common.ipv6)
		fail("some ranks have only IPv4 GIDs, and others only IPv6");

	const bool ipv4 = device.choose_gid(common).ipv4;
	const Plan plan = { with_mtu(options.qp, mtu),
			    { ipv4, !ipv4 },
			    std::ranges::max(options.sizes),
			    options.spin };
	group.broadcast(plan);
	return plan;
}

// Rank 0, which also directs the others.
class Leader {
public:
	Leader(const Options &options, const Device &device, Group &group, Report &report)
		: options_(options), group_(group), report_(report),
		  plan_(agree(options, device, group)), self_(options, device, group, plan_)
	{
		introduce();
		catch_interrupts();
		gather({});
		report.connected({ device.name(), self_.gid.index, self_.gid.text, {}, plan_.qp });
	}

	void run()
	{
		for (const uint64_t size : options_.sizes)
			measure(self_.collective->usable_size(size));
		report_.set_interrupted(interrupted_);
		group_.broadcast(Goodbye{ interrupted_ });
	}

private:
	// Hands each rank the offers that its peers have made to it.
	void introduce()
	{
		// offers[to][from]
		std::vector<std::map<uint32_t, Offer>> offers(options_.ranks);
		std::vector<Offer> own;

		for (size_t qp = 0; qp < self_.peers.size(); qp++)
			offers[self_.peers[qp]][0] = self_.connection.offer(qp);
		for (uint32_t from = 1; from < options_.ranks; from++)
			for (const uint32_t to : self_.collective->peers_of(from))
				offers[to][from] = group_.expect<Offer>(from);
		for (uint32_t to = 1; to < options_.ranks; to++)
			for (const uint32_t from : self_.collective->peers_of(to))
				group_.send(to, offers[to][from]);
		for (const uint32_t from : self_.peers)
			own.push_back(offers[0][from]);
		self_.mesh.connect(own);
	}

	// Waits for the others, and returns the mean of all ranks' seconds.
	double gather(const Done &own)
	{
		double seconds = 0;

		for (uint32_t rank = 0; rank < options_.ranks; rank++) {
			const Done done = rank ? group_.expect<Done>(rank) : own;

			seconds += done.seconds;
			interrupted_ |= done.interrupted;
		}
		return seconds / options_.ranks;
	}

	// Plays the next round, of @wanted iterations or as many as fit. Returns its seconds.
	double play(Round &round, double wanted)
	{
		const Time start = Clock::now();

		round.first += round.iterations;
		round.iterations = std::ceil(std::clamp(wanted, 1.0, 1 + round_seconds / pace_));
		group_.broadcast(round);
		const double seconds = gather(self_.play(round));
		pace_ = seconds_between(start, Clock::now()) / round.iterations;
		return seconds;
	}

	void measure(uint64_t size)
	{
		Round round = { .size = size, .seed = random_seed(), .first = 0, .iterations = 0 };
		uint64_t done = 0;
		double seconds = 0;

		pace_ = INFINITY;
		for (uint64_t warm = 0; warm < options_.warmup && !interrupted_;
		     warm += round.iterations)
			play(round, options_.warmup - warm);

		for (const Quota quota(options_); quota.wants_more_than(done) && !interrupted_;) {
			seconds += play(round, quota.left(done, pace_));
			done += round.iterations;
			report_.show_count(size, done);
		}
		if (done)
			report_.add(Timing{ size, size / element_bytes, done, seconds / done,
					    self_.collective->bus_factor() });
	}

	const Options &options_;
	Group &group_;
	Report &report_;
	const Plan plan_;
	Rank self_;
	double pace_ = INFINITY; // seconds for an iteration of the last round, with all overheads
	bool interrupted_ = false;
};

} // namespace

void run_collective(const Options &options, const Device &device, Report &report)
{
	Group group(options);

	try {
		if (options.rank)
			follow(options, device, group);
		else
			Leader(options, device, group, report).run();
	} catch (const std::exception &error) {
		group.report_failure(error);
		throw;
	}
}

} // namespace mrcperf
