// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Routes use profiles, and EV profiles use formats. Some changes need an object offline, and so
// all that uses it out of the way. Those come first; then things are built from the formats up,
// and last what is left over is deleted from the routes down.
#include "plan.h"

#include <set>
#include <utility>

#include <fmt/core.h>

#include "settings.h"
#include "writer.h"

namespace mrcctl::config {
namespace {

using Ids = std::set<uint64_t>;

template <typename Key, typename Item>
const Item *find(const std::map<Key, Item> &items, const Key &key)
{
	auto found = items.find(key);

	return found == items.end() ? nullptr : &found->second;
}

template <typename Key, typename Item>
bool overflows(const std::map<Key, Item> &from, const std::map<Key, Item> &to, size_t limit)
{
	auto leaves = [&](const auto &entry) { return !to.contains(entry.first); };

	return to.size() + std::ranges::count_if(from, leaves) > limit;
}

bool same_evs(const Profile &a, const Profile &b)
{
	return std::ranges::equal(a.evs, b.evs, [](const Ev &x, const Ev &y) {
		return x.denied == y.denied && identity(x) == identity(y);
	});
}

std::set<std::string> denied_evs(const Profile *profile)
{
	std::set<std::string> denied;

	if (profile && profile->mode != MRC_PROFILE_MODE_EXPLICIT)
		for (const Ev &ev : profile->evs)
			denied.insert(identity(ev));
	return denied;
}

// Which EVs a profile generates is known only once the kernel has it.
void set_denials(Kernel &kernel, const Device &device, const Profile &profile)
{
	std::set<std::string> denied = denied_evs(&profile), present;
	std::vector<mrcnl_ev> changes;

	for (const mrcnl_ev_info &info : kernel.list(mrcnl_list_evs, device.dev, profile.id)) {
		mrcnl_ev ev = as_configured(info.ev);
		bool wanted = denied.contains(identity(ev));

		present.insert(identity(ev));
		if (std::exchange(ev.denied, wanted) != wanted)
			changes.push_back(ev);
	}
	for (const Ev &ev : profile.evs)
		if (!present.contains(identity(ev)))
			throw Error(ev.line,
				    fmt::format("profile {} has no EV {}", profile.id,
						ev_text(ev, ev_bits(profile,
								    device.format_of(profile)))));
	if (!changes.empty())
		kernel.call(mrcnl_deny_evs, device.dev, profile.id, changes.data(), changes.size());
}

void set_profile(Kernel &kernel, const char *dev, const Profile &profile)
{
	std::vector<mrcnl_ev> evs(profile.evs.begin(), profile.evs.end());

	kernel.call(mrcnl_set_profile, dev, &profile, MRCNL_ALL, evs.data(),
		    profile.mode == MRC_PROFILE_MODE_EXPLICIT ? evs.size() : 0);
}

class Planner {
public:
	Planner(const Device &from, const Device &to) : now_(from), to_(to)
	{
	}

	std::vector<Step> run(const std::vector<mrcnl_qp> &qps);

private:
	// Adds a step that calls a function of the client for this device.
	template <typename Function, typename... Args>
	void request(const char *action, const char *object, const auto &name, int line,
		     Function function, Args... args)
	{
		const char *dev = to_.dev;

		steps_.push_back({ action, object, fmt::format("{}", name), line ? line : to_.line,
				   [=](Kernel &kernel) { kernel.call(function, dev, args...); } });
	}

	// Sets the formats, CC profiles or routes that differ.
	template <typename Key, typename Item>
	void set_all(const char *object, const std::map<Key, Item> &now,
		     const std::map<Key, Item> &wanted, auto function)
	{
		for (const auto &[key, item] : wanted) {
			const Item *old = find(now, key);

			if (!old || lines_of(*old) != lines_of(item))
				request(old ? "change" : "add", object, key, item.line, function,
					&item, MRCNL_ALL);
		}
	}

	// Of `ids`, takes offline those that stay, and deletes the others.
	template <typename Item>
	void withdraw(const char *object, const Ids &ids, std::map<uint64_t, Item> &now,
		      const std::map<uint64_t, Item> &wanted, auto take_offline, auto remove)
	{
		for (uint64_t id : ids) {
			Item &item = now.at(id);

			if (wanted.contains(id)) {
				item.state = MRC_PROFILE_STATE_OFFLINE;
				request("offline", object, id, wanted.at(id).line, take_offline,
					item);
			} else {
				request("delete", object, id, 0, remove, id);
				now.erase(id);
			}
		}
	}

	void find_obstacles();
	void add_leftovers();
	void check_qps(const std::vector<mrcnl_qp> &qps) const;
	void clear_obstacles(bool leftover_routes);
	void add_planes(const std::map<uint32_t, Plane> &before);
	void change_planes();
	void set_profiles(bool planes_changed);

	// The device as the steps that take things away have left it.
	Device now_;
	const Device &to_;
	// What has to go offline, or go.
	Ids formats_, profiles_, ccs_;
	std::vector<Step> steps_;
};

void Planner::find_obstacles()
{
	for (const auto &[id, old] : now_.formats) {
		const EvFormat *format = find(to_.formats, id);

		if (format && is_online(old) && lines_of(*format) != lines_of(old))
			formats_.insert(id);
	}
	for (const auto &[id, old] : now_.profiles) {
		const Profile *profile = find(to_.profiles, id);
		bool reshaped =
			profile && (!is_online(*profile) || profile->mode != old.mode ||
				    profile->format != old.format || profile->count != old.count);

		if (is_online(old) && (reshaped || formats_.contains(old.format)))
			profiles_.insert(id);
	}
	for (const auto &[id, old] : now_.ccs) {
		const Cc *cc = find(to_.ccs, id);

		if (cc && is_online(old) && (!is_online(*cc) || cc->algorithm != old.algorithm))
			ccs_.insert(id);
	}
}

void Planner::add_leftovers()
{
	auto add = [](Ids &ids, const auto &now, const auto &wanted) {
		for (const auto &entry : now)
			if (!wanted.contains(entry.first))
				ids.insert(entry.first);
	};

	add(formats_, now_.formats, to_.formats);
	add(profiles_, now_.profiles, to_.profiles);
	add(ccs_, now_.ccs, to_.ccs);
}

void Planner::check_qps(const std::vector<mrcnl_qp> &qps) const
{
	auto check = [&](const char *kind, uint32_t qpn, uint64_t id, const Ids &obstacles,
			 const auto &wanted) {
		if (!id || (wanted.contains(id) && !obstacles.contains(id)))
			return;
		if (!wanted.contains(id))
			throw Error(to_.line,
				    fmt::format("{} {} is not in the file, but QP {} uses it", kind,
						id, qpn));
		throw Error(wanted.at(id).line,
			    fmt::format("{} {} would have to go offline, but QP {} uses it; "
					"keep it, and give the new one another id",
					kind, id, qpn));
	};

	for (const mrcnl_qp &qp : qps) {
		check("profile", qp.qpn, qp.profile, profiles_, to_.profiles);
		check("cc", qp.qpn, qp.cc, ccs_, to_.ccs);
	}
}

void Planner::clear_obstacles(bool leftover_routes)
{
	auto delete_route = [](mrcnl *nl, const char *dev, const Prefix &prefix) {
		return mrcnl_del_route(nl, dev, &prefix.address, prefix.length);
	};
	auto profile_state = [](mrcnl *nl, const char *dev, const Profile &item) {
		return mrcnl_set_profile(nl, dev, &item, MRCNL_ATTR(MRC_A_PROFILE_STATE), nullptr,
					 0);
	};
	auto format_state = [](mrcnl *nl, const char *dev, const EvFormat &item) {
		return mrcnl_set_format(nl, dev, &item, MRCNL_ATTR(MRC_A_FORMAT_STATE));
	};
	auto cc_state = [](mrcnl *nl, const char *dev, const Cc &item) {
		return mrcnl_set_cc(nl, dev, &item, MRCNL_ATTR(MRC_A_CC_STATE));
	};

	std::erase_if(now_.routes, [&](const auto &entry) {
		const auto &[prefix, route] = entry;
		bool goes = profiles_.contains(route.profile) || ccs_.contains(route.cc) ||
			    (leftover_routes && !to_.routes.contains(prefix));

		if (goes)
			request("delete", "route", prefix, 0, delete_route, prefix_of(route));
		return goes;
	});
	withdraw("profile", std::exchange(profiles_, {}), now_.profiles, to_.profiles,
		 profile_state, mrcnl_del_profile);
	withdraw("format", std::exchange(formats_, {}), now_.formats, to_.formats, format_state,
		 mrcnl_del_format);
	withdraw("cc", std::exchange(ccs_, {}), now_.ccs, to_.ccs, cc_state, mrcnl_del_cc);
}

// Those whose number and netdev are both free.
void Planner::add_planes(const std::map<uint32_t, Plane> &before)
{
	for (const auto &[number, plane] : to_.planes) {
		const std::string &netdev = plane.netdev;
		auto holds_netdev = [&](const auto &entry) {
			return entry.second.netdev == netdev;
		};

		if (now_.planes.contains(number) || std::ranges::any_of(now_.planes, holds_netdev))
			continue;

		// A misspelt name must not take the place of a netdev that is there.
		const Plane *old = find(before, number);
		bool may_wait = !old || old->absent || plane.absent;

		request("add", "plane", number, plane.line, mrcnl_add_plane, number, netdev.c_str(),
			may_wait);
		if (plane.denied)
			request("deny", "plane", number, plane.line, mrcnl_deny_plane, number, true,
				false);
		now_.planes[number] = plane;
	}
}

void Planner::change_planes()
{
	const std::map<uint32_t, Plane> before = now_.planes;

	add_planes(before);
	std::erase_if(now_.planes, [&](const auto &entry) {
		const Plane *plane = find(to_.planes, entry.first);
		bool goes = !plane || plane->netdev != entry.second.netdev;

		if (goes)
			request("delete", "plane", entry.first, plane ? plane->line : 0,
				mrcnl_del_plane, entry.first);
		return goes;
	});
	add_planes(before);

	// Allowing first keeps the port active.
	for (bool denied : { false, true })
		for (const auto &[number, plane] : to_.planes)
			if (plane.denied == denied && now_.planes.at(number).denied != denied)
				request(denied ? "deny" : "allow", "plane", number, plane.line,
					mrcnl_deny_plane, number, denied, false);
}

void Planner::set_profiles(bool planes_changed)
{
	const Device *device = &to_;

	for (const auto &entry : to_.profiles) {
		const Profile *profile = &entry.second, *old = find(now_.profiles, entry.first);
		bool listed = profile->mode == MRC_PROFILE_MODE_EXPLICIT;
		bool changed = !old || lines_of(*old) != lines_of(*profile) ||
			       old->count != profile->count ||
			       (listed && !same_evs(*old, *profile));
		std::string name = std::to_string(profile->id);

		if (changed)
			steps_.push_back(
				{ old ? "change" : "add", "profile", name, profile->line,
				  [=](Kernel &k) { set_profile(k, device->dev, *profile); } });
		if (!listed && (denied_evs(old) != denied_evs(profile) ||
				((changed || planes_changed) && !profile->evs.empty())))
			steps_.push_back({ "change", "denials", name, profile->line,
					   [=](Kernel &k) { set_denials(k, *device, *profile); } });
	}
}

std::vector<Step> Planner::run(const std::vector<mrcnl_qp> &qps)
{
	// With no room for both the old and the new, the old goes first.
	bool crowded = overflows(now_.formats, to_.formats, MRCNL_MAX_PROFILES) ||
		       overflows(now_.profiles, to_.profiles, MRCNL_MAX_PROFILES) ||
		       overflows(now_.ccs, to_.ccs, MRCNL_MAX_PROFILES) ||
		       overflows(now_.routes, to_.routes, MRCNL_MAX_ROUTES);

	if (crowded)
		add_leftovers();
	find_obstacles();
	check_qps(qps);

	// A misspelt netdev is the likeliest refusal, and is best met while all else stands.
	change_planes();

	bool planes_changed = !steps_.empty();

	clear_obstacles(crowded);
	set_all("format", now_.formats, to_.formats, mrcnl_set_format);
	set_profiles(planes_changed);
	set_all("cc", now_.ccs, to_.ccs, mrcnl_set_cc);
	set_all("route", now_.routes, to_.routes, mrcnl_set_route);
	if (wire_lines(now_) != wire_lines(to_))
		request("change", "dev", to_.dev, 0, mrcnl_set_dev, &to_, MRCNL_ALL);

	std::erase_if(now_.routes,
		      [&](const auto &entry) { return to_.routes.contains(entry.first); });
	add_leftovers();
	clear_obstacles(true);
	return std::move(steps_);
}

} // namespace

std::vector<Step> plan(const Device &from, const Device &to, const std::vector<mrcnl_qp> &qps)
{
	return Planner(from, to).run(qps);
}

} // namespace mrcctl::config
