// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "topology.h"

#include <algorithm>
#include <stdexcept>

namespace mrcctl::map {
namespace {

constexpr size_t address_words = 8;
constexpr unsigned word_bits = 16;
// A hop and a downlink.
constexpr size_t tail_words = 3;

uint32_t peer_bits(const in6_addr &address, unsigned first, unsigned width)
{
	uint32_t value = 0;

	for (unsigned bit = first; bit < first + width; bit++)
		value = value << 1 | (address.s6_addr[bit / 8] >> (7 - bit % 8) & 1);
	return value;
}

void write_bits(Path &path, const mrcnl_patch &patch, uint32_t value, bool known)
{
	for (unsigned i = 0; i < patch.width; i++) {
		Usid &word = path.at((patch.offset + i) / word_bits);
		Usid bit = 0x8000 >> (patch.offset + i) % word_bits;

		if (!known || word == any_usid)
			word = any_usid;
		else
			word = value >> (patch.width - 1 - i) & 1 ? word | bit : word & ~bit;
	}
}

void trim(Path &path)
{
	while (!path.empty() && !path.back())
		path.pop_back();
}

bool is_extended(const Path &path)
{
	return path.size() > address_words &&
	       !std::equal(path.begin() + address_words, path.end(), path.begin());
}

} // namespace

Path to_path(const mrcnl_bytes &bytes)
{
	Path path;

	for (size_t i = 0; i < bytes.length; i += 2)
		path.push_back(bytes.bytes[i] << 8 | bytes.bytes[i + 1]);
	return path;
}

mrcnl_bytes to_bytes(Path words, size_t block)
{
	mrcnl_bytes path{};

	if (words.size() > address_words) {
		Path again(words.begin(), words.begin() + static_cast<ptrdiff_t>(block));

		words.insert(words.begin() + address_words, again.begin(), again.end());
	}
	if (words.size() > 2 * address_words)
		return path;

	path.length = words.size() > address_words ? MRCNL_EV_SIZE : sizeof(in6_addr);
	for (size_t i = 0; i < words.size(); i++) {
		path.bytes[2 * i] = words[i] >> 8;
		path.bytes[2 * i + 1] = words[i];
	}
	return path;
}

Path block_of(const fabric::Design &design)
{
	Path words;

	for (unsigned bit = 0; bit < design.srv6.block.length; bit += word_bits)
		words.push_back(peer_bits(design.srv6.block.address, bit, word_bits));
	return words;
}

Path fill_template(const mrcnl_route &route, const Prefix &peers, uint32_t plane, uint32_t entropy)
{
	Path path = to_path(route.tmpl);

	for (uint32_t i = 0; i < route.patches.count; i++) {
		const mrcnl_patch &patch = route.patches.items[i];
		bool from_peer = patch.from == MRC_PATCH_FROM_PEER;
		unsigned end = address_words * word_bits - patch.shift;
		uint32_t source = patch.from == MRC_PATCH_FROM_PLANE ? plane : entropy & 0xffff;
		uint32_t value = from_peer ?
					 peer_bits(peers.address, end - patch.width, patch.width) :
					 source >> patch.shift;

		write_bits(path, patch, value + patch.add, !from_peer || end <= peers.length);
	}
	return path;
}

Topology::Topology(const fabric::Design &design, uint32_t plane, uint32_t host)
	: head_(block_of(design)), block_(head_.size()), names_switches_(true)
{
	using fabric::Role;

	const fabric::Host &self = design.hosts[host];
	auto usid = [&](Role role, uint32_t n) { return design.srv6.usid(role, plane, n); };
	std::set<Usid> leaves;

	downlink = usid(Role::host, self.downlink);
	own_leaf = usid(Role::leaf, self.leaf);
	head_.push_back(own_leaf);
	for (uint32_t leaf = 0; leaf < design.leaves; leaf++)
		if (leaf != self.leaf)
			leaves.insert(usid(Role::leaf, leaf));
	for (uint32_t spine = 0; spine < design.spines; spine++)
		spines[usid(Role::spine, spine)] = leaves;
	for (const fabric::Host &other : design.hosts)
		if (&other != &self)
			hosts.push_back(
				{ other.address,
				  other.leaf == self.leaf ? any_usid : usid(Role::leaf, other.leaf),
				  usid(Role::host, other.downlink) });
}

Topology::Topology(const std::vector<Path> &own, const std::vector<Path> &others)
{
	std::vector<Path> all = own;

	all.insert(all.end(), others.begin(), others.end());
	for (const Path &path : all)
		if (is_extended(path) && path[1] != path[address_words + 1])
			block_ = 1;

	Path first = flatten(own.at(0));

	if (first.size() < 2 || first.size() > 3 + tail_words)
		throw std::runtime_error("the route to its own address is not one of two tiers");

	bool crosses = crosses_spine(first, all);

	downlink = first.back();
	head_.assign(first.begin(), first.end() - (crosses ? tail_words : 1));
	names_switches_ = head_.size() == 3 ||
			  (crosses && head_.size() == 2 && head_[1] == first[first.size() - 2]);
	if (names_switches_)
		own_leaf = head_.back();

	for (const Path &path : own) {
		if (std::optional<Hop> hop = hop_of(path)) {
			own_leaf = homes_[hop->spine] = hop->leaf;
			spines[hop->spine];
		}
	}
	for (const Path &path : others)
		add_other(path);
}

void Topology::add_other(const Path &path)
{
	std::optional<Hop> hop = hop_of(path);

	if (!hop || hop->spine == any_usid)
		return;
	if (own_leaf == any_usid)
		throw std::runtime_error(
			"the routes do not tell the way back from a spine; give the device's own "
			"address a route that crosses the spines");

	std::set<Usid> &leaves = spines[hop->spine];

	if (hop->leaf != any_usid && hop->leaf != home(hop->spine).leaf)
		leaves.insert(hop->leaf);
}

// As one list of words, without padding and without the block that an SRH repeats.
Path Topology::flatten(const Path &path) const
{
	Path words(path.begin(), path.begin() + address_words);

	trim(words);
	if (is_extended(path))
		words.insert(words.end(), path.begin() + address_words + block_, path.end());
	trim(words);
	return words;
}

// Four words are either F3216 with uN and no hop, or F1616 with uA and one.
bool Topology::crosses_spine(const Path &own, const std::vector<Path> &all) const
{
	if (own.size() != 1 + tail_words)
		return own.size() > 1 + tail_words;
	return std::ranges::any_of(all, [&](const Path &path) {
		Path other = flatten(path);

		return other.size() == own.size() &&
		       !std::equal(own.begin(), own.end() - 1, other.begin());
	});
}

std::optional<Hop> Topology::hop_of(const Path &path) const
{
	Path words = flatten(path);

	if (words.size() != head_.size() + tail_words ||
	    !std::equal(head_.begin(), head_.end(), words.begin()))
		return std::nullopt;
	return Hop{ words[head_.size()], words[head_.size() + 1] };
}

Hop Topology::home(Usid spine) const
{
	auto found = homes_.find(spine);

	return { spine, found == homes_.end() ? own_leaf : found->second };
}

mrcnl_bytes Topology::loop(const std::vector<Hop> &hops) const
{
	return path(hops, downlink);
}

mrcnl_bytes Topology::path(const std::vector<Hop> &hops, Usid last) const
{
	Path words = head_;

	for (const Hop &hop : hops)
		words.insert(words.end(), { hop.spine, hop.leaf });
	words.push_back(last);
	return to_bytes(words, head_.size() - names_switches_);
}

void Topology::add_host(const in6_addr &address, const Path &path, uint32_t entropy)
{
	std::optional<Hop> hop = hop_of(path);
	Path words = flatten(path);
	bool is_far = hop && hop->leaf != home(hop->spine).leaf;

	if (!hop && (words.size() != head_.size() + 1 ||
		     !std::equal(head_.begin(), head_.end(), words.begin())))
		return;
	if (is_far) {
		spines[hop->spine].insert(hop->leaf);
		entropies.emplace(hop->spine, entropy);
	}
	if (hosts.empty() || !IN6_ARE_ADDR_EQUAL(&hosts.back().address, &address))
		hosts.push_back({ address, is_far ? hop->leaf : any_usid, words.back() });
}

} // namespace mrcctl::map
