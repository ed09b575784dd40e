// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The loops form a tree: to the host's leaf, on to a spine, and on to another leaf. Each is its
// parent and one more link, there and back, so what it loses beyond its parent is that link's.
#include "diagnosis.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

namespace mrcctl::map {
namespace {

constexpr ProbeResult flawless = { .sent = 1, .received = 1 };
// In standard deviations: how clearly a loop must lose more than a parent that loses too.
constexpr double significance = 5;

double delivered(const ProbeResult &result)
{
	return result.sent ? static_cast<double>(result.received) / result.sent : 0;
}

std::string label(const char *role, Usid usid)
{
	return usid == any_usid ? role : fmt::format("{}:{:04x}", role, usid);
}

struct Verdict {
	Health health;
	// Of what the parent delivers.
	double share;
};

Verdict judge(const ProbeResult &loop, const ProbeResult &parent, double threshold)
{
	if (!parent.received || !loop.sent)
		return { Health::unknown, 1 };

	double share = std::min(delivered(loop) / delivered(parent), 1.0);
	double lost = loop.sent - loop.received, inherited = parent.sent - parent.received;
	// One lost probe is no evidence, unless it was the only one.
	bool evident = inherited ? lost - inherited > significance * std::sqrt(lost + inherited) :
				   lost > 1 || !loop.received;

	if (!evident || 1 - std::sqrt(share) < threshold)
		return { loop.received ? Health::ok : Health::unknown, inherited ? 1 : share };
	return { loop.received ? Health::lossy : Health::dead, share };
}

// The loops that are to be probed together. It fills in the results where it was told to.
class Batch {
public:
	void add(uint32_t plane, const mrcnl_bytes &path, ProbeResult &result)
	{
		mrcnl_probe probe{};

		probe.plane = plane;
		probe.path = path;
		probes_.push_back(probe);
		results_.push_back(&result);
	}

	void run(const Prober &prober) const
	{
		if (probes_.empty())
			return;

		std::vector<ProbeResult> results = prober(probes_);

		for (size_t i = 0; i < results_.size(); i++)
			*results_[i] = results.at(i);
	}

private:
	std::vector<mrcnl_probe> probes_;
	std::vector<ProbeResult *> results_;
};

class PlaneSurvey {
public:
	PlaneSurvey(uint32_t number, const Topology &topology, const Limits &limits)
		: number_(number), topology_(topology), limits_(limits)
	{
	}

	void plan_loops(Batch &batch);
	void plan_detours(Batch &batch);
	void report(std::vector<Finding> &findings) const;

private:
	// Reaches a suspect spine from another leaf. `control` is as long, and avoids the spine.
	struct Detour {
		ProbeResult through;
		ProbeResult control;
	};

	Verdict judge_uplink(Usid spine) const;
	Verdict judge_far(Hop hop) const;
	std::optional<Hop> way_round(Usid spine) const;
	Health health_from_afar(Usid spine) const;
	bool own_leaf_fails() const;
	// Of the spines that reach a leaf and can tell: how many there are, if all find fault.
	size_t accusers_of(Usid leaf) const;

	Finding link(std::string name, Verdict verdict, const ProbeResult &probes,
		     Hop affects) const;
	Finding blame(std::string name, Verdict verdict, const ProbeResult &probes,
		      Hop affects) const;
	void report_uplink(Usid spine, std::vector<Finding> &findings) const;
	void report_far(std::vector<Finding> &findings) const;

	uint32_t number_;
	const Topology &topology_;
	const Limits &limits_;
	ProbeResult host_;
	std::map<Usid, ProbeResult> uplinks_;
	std::map<Hop, ProbeResult> far_;
	std::map<Usid, Detour> detours_;
};

void PlaneSurvey::plan_loops(Batch &batch)
{
	batch.add(number_, topology_.loop({}), host_);
	for (const auto &[spine, leaves] : topology_.spines) {
		Hop home = topology_.home(spine);

		batch.add(number_, topology_.loop({ home }), uplinks_[spine]);
		if (limits_.near)
			continue;
		for (Usid leaf : leaves)
			batch.add(number_, topology_.loop({ { spine, leaf }, home }),
				  far_[{ spine, leaf }]);
	}
}

Verdict PlaneSurvey::judge_uplink(Usid spine) const
{
	return judge(uplinks_.at(spine), host_, limits_.loss);
}

Verdict PlaneSurvey::judge_far(Hop hop) const
{
	return judge(far_.at(hop), uplinks_.at(hop.spine), limits_.loss);
}

// A healthy way to a leaf that `spine` is joined to.
std::optional<Hop> PlaneSurvey::way_round(Usid spine) const
{
	for (const auto &[hop, probes] : far_)
		if (topology_.spines.at(spine).contains(hop.leaf) &&
		    judge_uplink(hop.spine).health == Health::ok &&
		    judge_far(hop).health == Health::ok)
			return hop;
	return std::nullopt;
}

void PlaneSurvey::plan_detours(Batch &batch)
{
	for (const auto &[spine, probes] : uplinks_) {
		std::optional<Hop> way;

		if (!is_faulty(judge_uplink(spine).health) || !(way = way_round(spine)))
			continue;

		Hop home = topology_.home(way->spine);
		Detour &detour = detours_[spine];

		batch.add(number_, topology_.loop({ *way, { spine, way->leaf }, home }),
			  detour.through);
		batch.add(number_, topology_.loop({ *way, *way, home }), detour.control);
	}
}

Health PlaneSurvey::health_from_afar(Usid spine) const
{
	auto found = detours_.find(spine);

	if (found == detours_.end())
		return Health::unknown;
	return judge(found->second.through, found->second.control, limits_.loss).health;
}

bool PlaneSurvey::own_leaf_fails() const
{
	return judge(host_, flawless, limits_.loss).health == Health::lossy &&
	       uplinks_.size() > 1 && std::ranges::all_of(uplinks_, [&](const auto &uplink) {
		       return judge_uplink(uplink.first).health == Health::lossy;
	       });
}

size_t PlaneSurvey::accusers_of(Usid leaf) const
{
	size_t count = 0;

	for (const auto &[spine, probes] : uplinks_) {
		if (!far_.contains({ spine, leaf }) || judge_uplink(spine).health != Health::ok)
			continue;
		if (!is_faulty(judge_far({ spine, leaf }).health))
			return 0;
		count++;
	}
	return count;
}

// A loop crosses its last link twice, and the switch at its end once.
Finding PlaneSurvey::link(std::string name, Verdict verdict, const ProbeResult &probes,
			  Hop affects) const
{
	double loss = 1 - std::sqrt(verdict.share);

	return { number_, false, std::move(name), verdict.health, loss, probes, "", affects };
}

Finding PlaneSurvey::blame(std::string name, Verdict verdict, const ProbeResult &probes,
			   Hop affects) const
{
	double loss = 1 - verdict.share;

	return { number_, true, std::move(name), verdict.health, loss, probes, "", affects };
}

void PlaneSurvey::report_uplink(Usid spine, std::vector<Finding> &findings) const
{
	std::string name = label("spine", spine);
	Verdict verdict = judge_uplink(spine);
	Health from_afar = health_from_afar(spine);
	Hop affects = { spine, any_usid };

	if (from_afar == verdict.health && is_faulty(from_afar)) {
		findings.push_back(blame(name, verdict, uplinks_.at(spine), affects));
		return;
	}
	findings.push_back(link(label("leaf", topology_.own_leaf) + "-" + name, verdict,
				uplinks_.at(spine), affects));
	if (is_faulty(verdict.health) && from_afar == Health::unknown)
		findings.back().or_switch = name;
}

void PlaneSurvey::report_far(std::vector<Finding> &findings) const
{
	std::set<Usid> blamed;

	for (const auto &[hop, probes] : far_) {
		std::string leaf = label("leaf", hop.leaf);
		Verdict verdict = judge_far(hop);
		// A lossy spine takes its toll again on the way back.
		bool hidden =
			is_faulty(health_from_afar(hop.spine)) && verdict.health != Health::dead;
		size_t accusers = is_faulty(verdict.health) ? accusers_of(hop.leaf) : 0;

		if (hidden)
			verdict = { Health::unknown, 1 };
		if (accusers > 1) {
			if (!hidden && blamed.insert(hop.leaf).second)
				findings.push_back(
					blame(leaf, verdict, probes, { any_usid, hop.leaf }));
			continue;
		}
		findings.push_back(
			link(label("spine", hop.spine) + "-" + leaf, verdict, probes, hop));
		if (accusers && !hidden)
			findings.back().or_switch = leaf;
	}
}

void PlaneSurvey::report(std::vector<Finding> &findings) const
{
	std::string leaf = label("leaf", topology_.own_leaf);
	Verdict verdict = judge(host_, flawless, limits_.loss);
	Hop everything = { any_usid, any_usid };

	if (own_leaf_fails()) {
		findings.push_back(blame(leaf, verdict, host_, everything));
		return;
	}
	findings.push_back(
		link(label("host", topology_.downlink) + "-" + leaf, verdict, host_, everything));
	if (is_faulty(verdict.health))
		findings.back().or_switch = leaf;
	for (const auto &[spine, probes] : uplinks_)
		report_uplink(spine, findings);
	report_far(findings);
}

} // namespace

std::vector<Finding> diagnose(const Fabric &fabric, const Limits &limits, const Prober &prober)
{
	std::vector<PlaneSurvey> surveys;
	std::vector<Finding> findings;
	Batch loops, detours;

	for (const auto &[number, topology] : fabric)
		surveys.emplace_back(number, topology, limits);
	for (PlaneSurvey &survey : surveys)
		survey.plan_loops(loops);
	loops.run(prober);
	for (PlaneSurvey &survey : surveys)
		survey.plan_detours(detours);
	detours.run(prober);
	for (const PlaneSurvey &survey : surveys)
		survey.report(findings);
	return findings;
}

} // namespace mrcctl::map
