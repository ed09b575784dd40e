// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A switch drops what bears another's uSID, so a cable in the wrong port looks dead. But a probe
// can leave by a port uSID, whatever is at the other end, and then name the switch that it guesses
// is there. If it comes home, the guess was right. The other end of such a cable is itself on a
// dead link, which leaves few guesses.
#include "cabling.h"

#include <algorithm>
#include <deque>

namespace mrcctl::map {
namespace {

using fabric::Design;
using fabric::End;
using fabric::Node;

// Nearly all of them are lost, and only so many can be waited for in a few seconds.
constexpr size_t max_guesses = 4096;

class Tracer {
public:
	Tracer(const Design &design, uint32_t host, const Fabric &fabric,
	       std::vector<Finding> &findings);
	void run(const Examiner &examiner);

private:
	// That the cable in `from` leads to `to`, and to that port of it if it is known.
	struct Guess {
		Finding *link;
		End from;
		Node to;
		std::optional<uint32_t> port;
		// It is an ordinary probe. If that is answered, the link has just come back to life.
		bool is_control = false;
	};

	Usid usid(Node node) const
	{
		return design_.srv6.usid(node.role, node.plane, node.n);
	}

	Node own_leaf(uint32_t plane) const
	{
		return { Role::leaf, plane, self_.leaf };
	}

	void find_ways(const std::multimap<Node, Node> &alive);
	std::vector<Path> ways_to(Node node) const;
	mrcnl_probe *add(const Guess &guess, Path usids);
	void guess_switch_port(Finding &link, End from);
	void guess_own_port(Finding &link, End from);
	void guess_host(uint32_t n, const std::vector<End> &dead_downlinks);
	void ask_host(const Guess &guess, uint32_t answer_plane, bool by_arrival);
	void guess_hosts();
	void conclude(const Guess &guess);
	void acquit_switches();

	const Design &design_;
	uint32_t host_;
	const fabric::Host &self_;
	const Fabric &fabric_;
	std::vector<Finding> &findings_;

	// The links that no probe crossed, by each of their ports.
	std::map<std::pair<Node, uint32_t>, Finding *> silent_;
	// Both ends of those that join switches.
	std::set<Node> suspects_;
	// The switches from this host's leaf to each that can be reached.
	std::map<Node, Path> ways_;
	std::vector<Guess> guesses_;
	Paths probes_;
};

Tracer::Tracer(const Design &design, uint32_t host, const Fabric &fabric,
	       std::vector<Finding> &findings)
	: design_(design), host_(host), self_(design.hosts[host]), fabric_(fabric),
	  findings_(findings)
{
	std::multimap<Node, Node> alive;

	if (std::ranges::find(findings, Health::dead, &Finding::health) == findings.end())
		return;
	for (Finding &link : findings) {
		if (link.parts.size() < 2)
			continue;

		std::array<End, 2> ends = ends_of(design, host, link);
		bool joins_switches =
			ends[0].node.role != Role::host && ends[1].node.role != Role::host;

		for (int i : { 0, 1 }) {
			if (!link.reading.probes.received)
				silent_[{ ends[i].node, ends[i].port }] = &link;
			if (joins_switches && link.reading.probes.received)
				alive.emplace(ends[i].node, ends[1 - i].node);
			else if (joins_switches)
				suspects_.insert(ends[i].node);
		}
	}
	find_ways(alive);
}

void Tracer::find_ways(const std::multimap<Node, Node> &alive)
{
	std::deque<Node> queue;

	for (const auto &[plane, topology] : fabric_)
		ways_[queue.emplace_back(own_leaf(plane))] = { topology.own_leaf };
	for (; !queue.empty(); queue.pop_front())
		for (auto [link, end] = alive.equal_range(queue.front()); link != end; ++link) {
			auto [way, added] = ways_.try_emplace(link->second, ways_[queue.front()]);

			if (added)
				way->second.push_back(usid(queue.emplace_back(link->second)));
		}
}

// A link that no loop can cross may still work one way, so some direct ways are tried too.
std::vector<Path> Tracer::ways_to(Node node) const
{
	constexpr size_t most_ways = 2;
	Usid home = usid(own_leaf(node.plane));
	std::vector<Path> ways;

	if (ways_.contains(node))
		ways.push_back(ways_.at(node));
	if (node.role == Role::spine && (ways.empty() || ways[0].size() > 2))
		ways.push_back({ home, usid(node) });
	if (!ways.empty())
		return ways;

	for (auto spine = ways_.lower_bound({ Role::spine, node.plane, 0 });
	     spine != ways_.end() && spine->first.plane == node.plane && ways.size() < most_ways;
	     ++spine)
		ways.emplace_back(spine->second).push_back(usid(node));
	return ways;
}

mrcnl_probe *Tracer::add(const Guess &guess, Path usids)
{
	Path block = block_of(design_);
	mrcnl_probe probe = {};

	usids.insert(usids.begin(), block.begin(), block.end());
	probe.plane = guess.link->plane;
	probe.path = to_bytes(usids, block.size());
	if (!probe.path.length || guesses_.size() == max_guesses)
		return nullptr;
	guesses_.push_back(guess);
	return &probes_.emplace_back(probe);
}

void Tracer::guess_switch_port(Finding &link, End from)
{
	Node planned = design_.far_end(from).value().node;

	for (Node to : suspects_) {
		if (to.role != planned.role || to == planned || guesses_.size() == max_guesses)
			continue;
		for (const Path &out : ways_to(from.node))
			for (const Path &back : ways_to(to)) {
				Path usids = out;

				usids.push_back(design_.srv6.port_usid(planned.role, planned.n));
				usids.insert(usids.end(), back.rbegin(), back.rend());
				usids.push_back(
					design_.srv6.usid(Role::host, to.plane, self_.downlink));
				add({ &link, from, to, {} }, usids);
			}
	}
}

// The likeliest first: the same rack on any plane, then any leaf of the same plane.
void Tracer::guess_own_port(Finding &link, End from)
{
	std::vector<Node> leaves;

	for (uint32_t plane = 1; plane <= design_.planes; plane++)
		leaves.push_back(own_leaf(plane));
	for (uint32_t step = 0; step < design_.planes; step++)
		for (uint32_t leaf = 0; leaf < design_.leaves; leaf++)
			if (leaf != self_.leaf)
				leaves.push_back({ Role::leaf,
						   (link.plane - 1 + step) % design_.planes + 1,
						   leaf });

	for (Node leaf : leaves)
		for (uint32_t port = 0; port < design_.hosts_per_leaf; port++)
			// Only a silent link's port can hold this cable.
			if (silent_.contains({ leaf, port }) &&
			    (leaf != own_leaf(link.plane) || port != self_.downlink))
				add({ &link, from, leaf, port },
				    { usid(leaf),
				      design_.srv6.usid(Role::host, leaf.plane, port) });
}

// A host's answer starts with the uSID of its own leaf. So it must be on that leaf of whichever plane
// the probe takes, or else answer on a plane whose link works.
void Tracer::guess_host(uint32_t n, const std::vector<End> &dead_downlinks)
{
	const fabric::Host &host = design_.hosts[n];
	std::vector<uint32_t> dead, alive;

	for (const auto &[plane, topology] : fabric_)
		(silent_.contains({ { Role::host, plane, n }, 0 }) ? dead : alive).push_back(plane);

	for (End from : dead_downlinks) {
		bool same_leaf = from.node.n == host.leaf;
		// Which of its ports has answered is known only if there is no choice.
		Guess guess = { silent_.at({ from.node, from.port }),
				from,
				{ Role::host, dead[0], n },
				dead.size() == 1 ? std::optional(0U) : std::nullopt };

		if (same_leaf && from.port == host.downlink)
			ask_host({ guess.link, from, guess.to, {}, true }, from.node.plane, false);
		if (same_leaf || !alive.empty())
			ask_host(guess, same_leaf ? from.node.plane : alive[0], same_leaf);
	}
}

void Tracer::ask_host(const Guess &guess, uint32_t answer_plane, bool by_arrival)
{
	const fabric::Host &host = design_.hosts[guess.to.n];
	const std::map<Usid, uint32_t> &entropies = fabric_.at(answer_plane).entropies;
	auto back = ways_.find({ Role::leaf, answer_plane, host.leaf });
	Path usids = ways_.at(guess.from.node);

	usids.push_back(design_.srv6.usid(Role::host, guess.from.node.plane, guess.from.port));

	mrcnl_probe *probe = back == ways_.end() ? nullptr : add(guess, usids);

	if (!probe)
		return;
	probe->peer = host.address;
	probe->answer_plane = guess.is_control ? 0 : answer_plane;
	probe->answer_by_arrival = by_arrival;
	if (back->second.size() > 1 && entropies.contains(back->second[1]))
		probe->entropy = entropies.at(back->second[1]);
}

void Tracer::guess_hosts()
{
	std::vector<End> downlinks;
	std::set<uint32_t> hosts;

	for (const auto &[port, link] : silent_) {
		auto [node, number] = port;

		if (link->health != Health::dead || !link->peer)
			continue;
		if (node.role == Role::host)
			hosts.insert(node.n);
		else if (ways_.contains(node))
			downlinks.push_back({ node, number });
	}
	for (uint32_t host : hosts)
		if (guesses_.size() < max_guesses)
			guess_host(host, downlinks);
}

void Tracer::conclude(const Guess &guess)
{
	auto mark = [](Finding &link, std::string port, std::string leads_to) {
		link.health = Health::miscabled;
		link.port = std::move(port);
		link.leads_to = std::move(leads_to);
		link.or_switch.reset();
	};
	std::string from = end_name(design_, guess.from);

	if (!guess.port)
		return mark(*guess.link, from, design_.name(guess.to));

	std::string to = end_name(design_, { guess.to, *guess.port });
	Finding &displaced = *silent_.at({ guess.to, *guess.port });

	mark(*guess.link, from, to);
	if (displaced.health != Health::miscabled)
		mark(displaced, to, from);
}

// A switch that has passed a probe on is not dead, and its links speak for themselves.
void Tracer::acquit_switches()
{
	std::set<std::pair<uint32_t, Usid>> acquitted;

	for (const Finding &link : findings_)
		if (link.health == Health::miscabled && link.blamed)
			acquitted.insert({ link.plane, link.blamed->usid });
	for (Finding &link : findings_)
		if (link.blamed && acquitted.contains({ link.plane, link.blamed->usid }))
			link.blamed.reset();
	std::erase_if(findings_, [&](const Finding &finding) {
		return finding.parts.size() == 1 &&
		       acquitted.contains({ finding.plane, finding.parts[0].usid });
	});
}

void Tracer::run(const Examiner &examiner)
{
	for (Health health : { Health::dead, Health::unknown }) {
		for (const auto &[port, link] : silent_) {
			End from = { port.first, port.second };
			bool to_host = design_.far_end(from).value().node.role == Role::host;

			if (link->health != health || to_host || guesses_.size() == max_guesses)
				continue;
			if (from.node.role != Role::host)
				guess_switch_port(*link, from);
			else if (from.node.n == host_)
				guess_own_port(*link, from);
		}
	}
	guess_hosts();

	std::vector<bool> right = examiner.try_out(probes_);

	// A control comes just before the guess that it would refute.
	for (size_t i = 0; i < right.size(); i++) {
		if (right[i] && guesses_[i].is_control)
			i++;
		else if (right[i])
			conclude(guesses_[i]);
	}
	acquit_switches();
}

} // namespace

Node node_of(const Design &design, uint32_t host, const Finding &finding, Part part)
{
	auto number = [&](Part of) { return of.usid & ((1 << design.srv6.plane_shift) - 1); };

	if (part.role != Role::host)
		return { part.role, finding.plane, number(part) };
	if (finding.peer)
		host = design.seats[number(finding.parts[0]) * design.hosts_per_leaf + number(part)]
			       .value();
	return { Role::host, finding.plane, host };
}

std::array<End, 2> ends_of(const Design &design, uint32_t host, const Finding &link)
{
	Node first = node_of(design, host, link, link.parts[0]);
	Node second = node_of(design, host, link, link.parts[1]);
	// Of the two, the one that is no leaf has a port that is easy to tell.
	bool leaf_first = first.role == Role::leaf;
	Node leaf = leaf_first ? first : second, other = leaf_first ? second : first;
	End end = { other, other.role == Role::spine ? leaf.n : 0 };
	End leaf_end = design.far_end(end).value();

	return leaf_first ? std::array{ leaf_end, end } : std::array{ end, leaf_end };
}

std::string end_name(const Design &design, End end)
{
	return design.name(end.node) + ':' + design.port_name(end);
}

void trace_cables(const Design &design, uint32_t host, const Fabric &fabric,
		  const Examiner &examiner, std::vector<Finding> &findings)
{
	Tracer(design, host, fabric, findings).run(examiner);
}

} // namespace mrcctl::map
