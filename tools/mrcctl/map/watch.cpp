// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The watcher's denials are provisional: the kernel lets them neither replace nor lift an
// administrator's. So it needs no record of its own, and takes over from one that was killed.

#include <fmt/core.h>

#include "interrupt.h"
#include "lookup.h"
#include "survey.h"

namespace mrcctl::map {
namespace {

// A part is trusted again once so many surveys in a row have found it healthy.
constexpr unsigned probation = 3;

bool lies_on(Hop part, Hop hop)
{
	return (part.spine == any_usid || part.spine == hop.spine) &&
	       (part.leaf == any_usid || part.leaf == hop.leaf);
}

// The least bad health that is to be denied: a poor path is better than none.
std::optional<Health> bar_for(const std::vector<Health> &choices)
{
	Health best = choices.empty() ? Health::dead : std::ranges::min(choices);

	if (best == Health::dead)
		return std::nullopt;
	return best == Health::lossy ? Health::dead : Health::lossy;
}

class Watcher {
public:
	Watcher(Kernel &kernel, const Request &request, Format format)
		: kernel_(kernel), request_(request), dev_(request.dev.c_str()), format_(format)
	{
	}

	void step();
	void lift_all();

private:
	struct Fault {
		Health health;
		unsigned clean_surveys;
	};

	void announce(const std::vector<Finding> &findings);
	void remember(const std::vector<Finding> &findings);
	Health health_of(uint32_t plane, Hop hop) const;
	Health health_of(const RoutedEv &ev) const;
	std::set<uint32_t> steer_planes();
	void steer_evs(uint64_t id, const std::vector<RoutedEv> &evs,
		       const std::set<uint32_t> &planes);
	void set_plane(const mrcnl_plane &plane, bool deny);
	void set_evs(uint64_t id, const std::vector<mrcnl_ev> &changes);
	void lift_evs(const std::map<uint64_t, std::vector<RoutedEv>> &except);

	Kernel &kernel_;
	const Request &request_;
	const char *dev_;
	Format format_;
	std::map<std::pair<uint32_t, Hop>, Fault> faults_;
	std::map<std::pair<uint32_t, std::string>, Health> announced_;
};

// Prints what is new or has changed.
void Watcher::announce(const std::vector<Finding> &findings)
{
	decltype(announced_) current;

	for (const Finding &finding : findings) {
		std::pair key = { finding.plane, finding.name() };
		auto before = announced_.find(key);

		if (before == announced_.end() || before->second != finding.health)
			print_now(describe(request_, finding), format_);
		current[key] = finding.health;
	}
	announced_ = std::move(current);
}

void Watcher::remember(const std::vector<Finding> &findings)
{
	for (auto &[part, fault] : faults_)
		fault.clean_surveys++;
	for (const Finding &finding : findings) {
		std::pair part = { finding.plane, finding.affects };

		if (is_faulty(finding.health))
			faults_[part] = { finding.health, 0 };
		else if (finding.health == Health::unknown && faults_.contains(part))
			faults_[part].clean_surveys = 0;
	}
	std::erase_if(faults_,
		      [](const auto &entry) { return entry.second.clean_surveys >= probation; });
}

Health Watcher::health_of(uint32_t plane, Hop hop) const
{
	constexpr Hop whole_plane = { any_usid, any_usid };
	Health worst = Health::ok;

	// A fault of the whole plane is met by denying that, and not each of its EVs.
	for (const auto &[part, fault] : faults_)
		if (part.first == plane && lies_on(part.second, hop) &&
		    (part.second == whole_plane) == (hop == whole_plane))
			worst = std::max(worst, fault.health);
	return worst;
}

// A denial holds for every route of the profile, so an EV that still serves one stays.
Health Watcher::health_of(const RoutedEv &ev) const
{
	Health best = ev.hops.empty() ? Health::ok : Health::dead;

	for (Hop hop : ev.hops)
		best = std::min(best, health_of(ev.ev.plane, hop));
	return best;
}

void Watcher::set_plane(const mrcnl_plane &plane, bool deny)
{
	if (deny ? plane.denied : !plane.provisional)
		return;
	kernel_.call(mrcnl_deny_plane, dev_, plane.number, deny, true);
	print_now({ Line{ { "dev", request_.dev },
			  { "plane", uint64_t{ plane.number } },
			  { "action", std::string(deny ? "deny" : "allow") } } },
		  format_);
}

void Watcher::set_evs(uint64_t id, const std::vector<mrcnl_ev> &changes)
{
	if (changes.empty())
		return;

	unsigned bits = EvNotation(kernel_, dev_, id).bits;

	kernel_.call(mrcnl_deny_evs, dev_, id, changes.data(), changes.size());
	for (const mrcnl_ev &ev : changes)
		print_now({ Line{ { "dev", request_.dev },
				  { "profile", id },
				  { "ev", ev_text(ev, bits) },
				  { "action", std::string(ev.denied ? "deny" : "allow") } } },
			  format_);
}

// Returns the planes that are left to carry traffic.
std::set<uint32_t> Watcher::steer_planes()
{
	std::vector<mrcnl_plane> planes = kernel_.list(mrcnl_list_planes, dev_);
	auto health = [&](const mrcnl_plane &plane) {
		return health_of(plane.number, { any_usid, any_usid });
	};
	std::vector<Health> choices;
	std::set<uint32_t> left;

	std::erase_if(planes, [](const mrcnl_plane &p) { return p.denied && !p.provisional; });
	std::ranges::transform(planes, std::back_inserter(choices), health);

	std::optional<Health> bar = bar_for(choices);

	// The healthiest first, so that one is allowed before another is denied.
	std::ranges::stable_sort(planes, {}, health);
	for (const mrcnl_plane &plane : planes) {
		bool deny = bar && health(plane) >= *bar;

		set_plane(plane, deny);
		if (!deny)
			left.insert(plane.number);
	}
	return left;
}

void Watcher::steer_evs(uint64_t id, const std::vector<RoutedEv> &evs,
			const std::set<uint32_t> &planes)
{
	std::vector<mrcnl_ev> changes;
	std::vector<Health> choices;

	for (const RoutedEv &routed : evs)
		if (planes.contains(routed.ev.plane) &&
		    (!routed.ev.denied || routed.ev.provisional))
			choices.push_back(health_of(routed));

	std::optional<Health> bar = bar_for(choices);

	for (const RoutedEv &routed : evs) {
		mrcnl_ev ev = routed.ev;
		bool deny = bar && health_of(routed) >= *bar;

		if (deny ? ev.denied : !ev.provisional)
			continue;
		ev.denied = deny;
		ev.provisional = true;
		changes.push_back(ev);
	}
	set_evs(id, changes);
}

void Watcher::lift_evs(const std::map<uint64_t, std::vector<RoutedEv>> &except)
{
	for (const mrcnl_profile &profile : kernel_.list(mrcnl_list_profiles, dev_)) {
		std::vector<mrcnl_ev> changes;

		if (except.contains(profile.id))
			continue;
		for (mrcnl_ev_info info : kernel_.list(mrcnl_list_evs, dev_, profile.id)) {
			info.ev.denied = false;
			if (info.ev.provisional)
				changes.push_back(info.ev);
		}
		set_evs(profile.id, changes);
	}
}

void Watcher::step()
{
	Survey survey = take_survey(kernel_, request_);

	if (interrupted())
		return;
	std::erase_if(survey.findings,
		      [](const Finding &finding) { return finding.blamed.has_value(); });
	announce(survey.findings);
	remember(survey.findings);

	std::set<uint32_t> planes = steer_planes();

	for (const auto &[id, evs] : survey.profiles)
		steer_evs(id, evs, planes);
	lift_evs(survey.profiles);
}

// With nobody watching, nothing would ever allow them again.
void Watcher::lift_all()
{
	for (const mrcnl_plane &plane : kernel_.list(mrcnl_list_planes, dev_))
		set_plane(plane, false);
	lift_evs({});
}

} // namespace

void watch(Kernel &kernel, const Request &request, Format format)
{
	Watcher watcher(kernel, request, format);
	std::string trouble;

	catch_interrupts();
	watcher.step();
	while (wait_until(Clock::now() + request.interval), !interrupted()) {
		// The configuration may be changing under it. Only losing the device is the end.
		try {
			watcher.step();
			trouble.clear();
		} catch (const std::runtime_error &error) {
			kernel.list(mrcnl_list_devs, request.dev.c_str());
			if (trouble == error.what())
				watcher.lift_all();
			else
				fmt::print(stderr, "mrcctl: map: {}\n", trouble = error.what());
		}
	}
	watcher.lift_all();
}

} // namespace mrcctl::map
