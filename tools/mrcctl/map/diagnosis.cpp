// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The paths form a tree: to the host's leaf, on to a spine, on to another leaf, and on to another
// host. Each is its parent and one more link, there and back, so what it suffers beyond its parent
// is that link's doing. Behind a faulty uplink, links are reached from their other ends.
#include "diagnosis.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace mrcctl::map {
namespace {

// In standard deviations: how clearly a path must lose more than a parent that loses too.
constexpr double significance = 5;
constexpr Hop everything = { any_usid, any_usid };
// No EV stands for the link of another host.
constexpr Hop nothing = { 0, 0 };

double delivered(const ProbeResult &result)
{
	return result.sent ? static_cast<double>(result.received) / result.sent : 0;
}

Verdict judge_loss(const ProbeResult &path, const ProbeResult &parent, double threshold)
{
	if (!parent.received || !path.sent)
		return { Health::unknown, 1 };

	double share = std::min(delivered(path) / delivered(parent), 1.0);
	double lost = path.sent - path.received, inherited = parent.sent - parent.received;
	double pooled = (lost + inherited) / (path.sent + parent.sent);
	double deviation = std::sqrt(pooled / path.sent + pooled / parent.sent);
	// One lost probe is no evidence, unless it was the only one.
	bool evident = (!path.received && delivered(parent) > 0.5) ||
		       (inherited ? delivered(parent) - delivered(path) > significance * deviation :
				    lost > 1);

	if (!evident || 1 - std::sqrt(share) < threshold)
		return { path.received ? Health::ok : Health::unknown, inherited ? 1 : share };
	return { path.received ? Health::lossy : Health::dead, share };
}

// The paths that are to be probed together. It fills in the readings where it was told to.
class Batch {
public:
	mrcnl_probe &add(uint32_t plane, const mrcnl_bytes &path, Reading &reading)
	{
		mrcnl_probe &probe = probes_.emplace_back();

		probe.plane = plane;
		probe.path = path;
		readings_.push_back(&reading);
		return probe;
	}

	void run(Examiner &examiner) const
	{
		std::vector<Reading> readings = examiner.examine(probes_);

		for (size_t i = 0; i < readings_.size(); i++)
			*readings_[i] = readings.at(i);
	}

private:
	Paths probes_;
	std::vector<Reading *> readings_;
};

class PlaneSurvey {
public:
	PlaneSurvey(uint32_t number, const Topology &topology, const Limits &limits)
		: number_(number), topology_(topology), limits_(limits),
		  hosts_(topology.hosts.size())
	{
	}

	void plan_loops(Batch &batch);
	void plan_detours(Batch &batch);
	void plan_hosts(Batch &batch);
	void report(std::vector<Finding> &findings) const;

private:
	// A path, and the one that it is compared with, if there is a way to test it at all.
	struct Trial {
		Reading reading;
		const Reading *parent = nullptr;
	};

	Verdict judge(const Trial &trial) const;
	Verdict judge_uplink(Usid spine) const;
	const Trial &far_trial(Hop hop) const;
	// The best loop through another leaf, if any gets there.
	std::optional<Hop> way_to(Usid leaf) const;
	Health health_from_afar(Usid spine) const;
	bool own_leaf_fails() const;
	// Of the spines that reach a leaf and can tell: how many there are, if all find fault.
	size_t accusers_of(Usid leaf) const;

	Finding finding(std::vector<Part> parts, const Trial &trial, Hop affects) const;
	void report_uplink(Usid usid, std::vector<Finding> &findings) const;
	void report_far(std::vector<Finding> &findings) const;
	void report_hosts(std::vector<Finding> &findings) const;

	uint32_t number_;
	const Topology &topology_;
	const Limits &limits_;
	Trial host_;
	std::map<Usid, Trial> uplinks_;
	std::map<Hop, Trial> far_;
	// From a leaf up to a suspect spine and back. Its control is as long, and avoids that spine.
	std::map<Hop, Trial> detours_;
	std::map<Usid, Reading> controls_;
	// As in the topology.
	std::vector<Trial> hosts_;
	mutable std::map<Usid, std::optional<Hop>> ways_;
};

const Reading flawless = { { .sent = 1, .received = 1 } };

void PlaneSurvey::plan_loops(Batch &batch)
{
	host_.parent = &flawless;
	batch.add(number_, topology_.loop({}), host_.reading);
	for (const auto &[spine, leaves] : topology_.spines) {
		Hop home = topology_.home(spine);
		Trial &uplink = uplinks_[spine] = { {}, &host_.reading };

		batch.add(number_, topology_.loop({ home }), uplink.reading);
		if (limits_.near)
			continue;
		for (Usid leaf : leaves) {
			Trial &far = far_[{ spine, leaf }] = { {}, &uplink.reading };

			batch.add(number_, topology_.loop({ { spine, leaf }, home }), far.reading);
		}
	}
}

Verdict PlaneSurvey::judge(const Trial &trial) const
{
	if (!trial.parent)
		return { Health::unknown, 1 };
	return map::judge(trial.reading, *trial.parent, limits_.loss);
}

Verdict PlaneSurvey::judge_uplink(Usid spine) const
{
	return judge(uplinks_.at(spine));
}

// A detour sees the link better than a loop over a faulty uplink does, if its control got through.
const PlaneSurvey::Trial &PlaneSurvey::far_trial(Hop hop) const
{
	auto detour = detours_.find(hop);

	if (detour != detours_.end() && judge(detour->second).health != Health::unknown)
		return detour->second;
	return far_.at(hop);
}

std::optional<Hop> PlaneSurvey::way_to(Usid leaf) const
{
	auto [way, is_new] = ways_.try_emplace(leaf);
	std::pair<Health, uint32_t> best = { Health::dead, 0 };

	for (auto uplink = uplinks_.begin(); is_new && uplink != uplinks_.end(); ++uplink) {
		auto far = far_.find({ uplink->first, leaf });

		if (far == far_.end() || !far->second.reading.probes.received)
			continue;

		Health health = std::max(judge(uplink->second).health, judge(far->second).health);
		const ProbeResult &probes = far->second.reading.probes;

		if (std::pair cost = { health, probes.sent - probes.received }; cost < best) {
			best = cost;
			way->second = far->first;
		}
	}
	return way->second;
}

void PlaneSurvey::plan_detours(Batch &batch)
{
	for (const auto &[hop, far] : far_) {
		std::optional<Hop> way;

		if (!is_faulty(judge_uplink(hop.spine).health) || !(way = way_to(hop.leaf)) ||
		    judge_uplink(way->spine).health != Health::ok ||
		    judge(far_.at(*way)).health != Health::ok)
			continue;

		Hop home = topology_.home(way->spine);

		if (!controls_.contains(hop.leaf))
			batch.add(number_, topology_.loop({ *way, *way, home }),
				  controls_[hop.leaf]);
		detours_[hop].parent = &controls_[hop.leaf];
		batch.add(number_, topology_.loop({ *way, hop, home }), detours_[hop].reading);
	}
}

void PlaneSurvey::plan_hosts(Batch &batch)
{
	for (size_t i = 0; i < hosts_.size(); i++) {
		const FarHost &host = topology_.hosts[i];
		std::optional<Hop> way = way_to(host.leaf);

		if (host.leaf == any_usid ? !host_.reading.probes.received : !way)
			continue;

		mrcnl_probe &probe =
			batch.add(number_,
				  topology_.path(way ? std::vector{ *way } : std::vector<Hop>(),
						 host.downlink),
				  hosts_[i].reading);

		hosts_[i].parent = way ? &far_.at(*way).reading : &host_.reading;
		probe.peer = host.address;
		if (way && topology_.entropies.contains(way->spine))
			probe.entropy = topology_.entropies.at(way->spine);
	}
}

// The best that any other leaf finds of a spine.
Health PlaneSurvey::health_from_afar(Usid spine) const
{
	std::optional<Health> best;

	for (auto detour = detours_.lower_bound({ spine, 0 });
	     detour != detours_.end() && detour->first.spine == spine; ++detour)
		if (Health health = judge(detour->second).health; health != Health::unknown)
			best = std::min(best.value_or(health), health);
	return best.value_or(Health::unknown);
}

bool PlaneSurvey::own_leaf_fails() const
{
	return judge(host_).health == Health::lossy && uplinks_.size() > 1 &&
	       std::ranges::all_of(uplinks_, [&](const auto &uplink) {
		       return judge(uplink.second).health == Health::lossy;
	       });
}

size_t PlaneSurvey::accusers_of(Usid leaf) const
{
	size_t count = 0;

	for (const auto &[spine, uplink] : uplinks_) {
		if (!far_.contains({ spine, leaf }) || judge(uplink).health != Health::ok)
			continue;
		if (judge(far_.at({ spine, leaf })).health < Health::lossy)
			return 0;
		count++;
	}
	return count;
}

// A path crosses its last link twice, and the switch at its end once.
Finding PlaneSurvey::finding(std::vector<Part> parts, const Trial &trial, Hop affects) const
{
	auto [health, share] = judge(trial);
	double loss = 1 - (parts.size() == 1 ? share : std::sqrt(share));

	return { number_, std::move(parts), health, loss, trial.reading, affects };
}

// A rate or an MTU is always a port's, so only losses are held against a whole switch.
void PlaneSurvey::report_uplink(Usid usid, std::vector<Finding> &findings) const
{
	Part spine = { Role::spine, usid };
	Hop affects = { usid, any_usid };
	Finding link =
		finding({ { Role::leaf, topology_.own_leaf }, spine }, uplinks_.at(usid), affects);
	Health from_afar = health_from_afar(usid);

	if (link.health >= Health::lossy && from_afar == link.health) {
		findings.push_back(finding({ spine }, uplinks_.at(usid), affects));
		link.blamed = spine;
	} else if (link.health >= Health::lossy && from_afar == Health::unknown) {
		link.or_switch = spine;
	}
	findings.push_back(link);
}

void PlaneSurvey::report_far(std::vector<Finding> &findings) const
{
	std::map<Usid, size_t> accusers;
	std::set<Usid> failing_spines, failing_leaves;

	for (const auto &[spine, uplink] : uplinks_)
		if (Health health = judge(uplink).health;
		    health >= Health::lossy && health == health_from_afar(spine))
			failing_spines.insert(spine);

	for (const auto &[hop, far] : far_) {
		Part spine = { Role::spine, hop.spine }, leaf = { Role::leaf, hop.leaf };
		Finding link = finding({ spine, leaf }, far_trial(hop), hop);

		if (!accusers.contains(hop.leaf))
			accusers[hop.leaf] = accusers_of(hop.leaf);

		if (failing_spines.contains(hop.spine)) {
			link.blamed = spine;
		} else if (link.health >= Health::lossy && accusers[hop.leaf] > 1) {
			if (failing_leaves.insert(hop.leaf).second)
				findings.push_back(finding({ leaf }, far, { any_usid, hop.leaf }));
			link.blamed = leaf;
		} else if (link.health >= Health::lossy && accusers[hop.leaf]) {
			link.or_switch = leaf;
		}
		findings.push_back(link);
	}
}

void PlaneSurvey::report_hosts(std::vector<Finding> &findings) const
{
	for (size_t i = 0; i < hosts_.size(); i++) {
		const FarHost &host = topology_.hosts[i];
		bool is_near = host.leaf == any_usid;
		Part leaf = { Role::leaf, is_near ? topology_.own_leaf : host.leaf };

		if (limits_.near && !is_near)
			continue;
		findings.push_back(
			finding({ leaf, { Role::host, host.downlink } }, hosts_[i], nothing));
		findings.back().peer = host.address;
		// A lossy leaf takes its toll again on the way back.
		if (findings.back().health == Health::lossy && !is_near &&
		    accusers_of(host.leaf) > 1)
			findings.back().blamed = leaf;
	}
}

void PlaneSurvey::report(std::vector<Finding> &findings) const
{
	Part leaf = { Role::leaf, topology_.own_leaf };
	size_t first = findings.size();

	findings.push_back(
		finding({ { Role::host, topology_.downlink }, leaf }, host_, everything));
	if (findings.back().health >= Health::lossy)
		findings.back().or_switch = leaf;
	for (const auto &[spine, uplink] : uplinks_)
		report_uplink(spine, findings);
	report_far(findings);
	report_hosts(findings);

	if (!own_leaf_fails())
		return;
	for (size_t i = first; i < findings.size(); i++)
		findings[i].blamed = leaf;
	findings.push_back(finding({ leaf }, host_, everything));
}

} // namespace

std::string label(Part part)
{
	constexpr const char *roles[] = { "host", "leaf", "spine" };
	const char *role = roles[static_cast<int>(part.role)];

	return part.usid == any_usid ? role : fmt::format("{}:{:04x}", role, part.usid);
}

std::string Finding::name() const
{
	return label(parts.front()) + (parts.size() > 1 ? "-" + label(parts.back()) : "");
}

Verdict judge(const Reading &path, const Reading &parent, double threshold)
{
	Verdict verdict = judge_loss(path.probes, parent.probes, threshold);

	if (verdict.health != Health::ok)
		return verdict;
	if (path.mtu && (!parent.mtu || path.mtu < parent.mtu))
		verdict.health = Health::small_mtu;
	else if (path.slow_rate && (!parent.slow_rate || 2 * path.slow_rate < parent.slow_rate))
		verdict.health = Health::slow;
	else if (path.mtu || path.slow_rate)
		verdict.health = Health::unknown;
	return verdict;
}

Verdict judge(const Reading &path, double threshold)
{
	return judge(path, flawless, threshold);
}

std::vector<Finding> diagnose(const Fabric &fabric, const Limits &limits, Examiner &examiner)
{
	std::vector<PlaneSurvey> surveys;
	std::vector<Finding> findings;
	Batch loops, rest;

	for (const auto &[number, topology] : fabric)
		surveys.emplace_back(number, topology, limits);
	for (PlaneSurvey &survey : surveys)
		survey.plan_loops(loops);
	loops.run(examiner);
	for (PlaneSurvey &survey : surveys) {
		survey.plan_detours(rest);
		survey.plan_hosts(rest);
	}
	rest.run(examiner);
	for (const PlaneSurvey &survey : surveys)
		survey.report(findings);
	return findings;
}

} // namespace mrcctl::map
