// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "network.h"

#include <algorithm>
#include <cstring>
#include <sstream>

#include <nlohmann/json.hpp>

#include "fabric/files.h"

namespace mrcctl::model {
namespace {

constexpr size_t max_hops = 32;

Words words_of(std::string_view line)
{
	std::istringstream stream{ std::string(line) };

	return { std::istream_iterator<std::string>(stream), {} };
}

// The word after `key`, or "".
std::string after(const Words &words, std::string_view key)
{
	auto found = std::ranges::find(words, key);

	return found == words.end() ? "" : *(found + 1);
}

std::string without_length(const std::string &address)
{
	return address.substr(0, address.find('/'));
}

// Takes the first uSID off, and then the SRH's segment if none is left. False if neither is.
bool shift(Packet &packet, unsigned block)
{
	uint8_t *usids = packet.destination.s6_addr + block / 8,
		*end = std::end(packet.destination.s6_addr);

	std::fill(std::copy(usids + 2, end, usids), end, 0);
	if (std::any_of(usids, end, [](uint8_t byte) { return byte; }))
		return true;
	if (!packet.segment)
		return false;
	packet.destination = *packet.segment;
	packet.segment.reset();
	return true;
}

} // namespace

Files generate(const std::string &fabric_file)
{
	Files files;

	fabric::generate(fabric::parse(fabric_file),
			 [&](const std::string &path, std::string_view content) {
				 if (!files.emplace(path, content).second)
					 throw std::logic_error(path + " is written twice");
			 });
	return files;
}

Packet wrapped(const mrcnl_bytes &path)
{
	Packet packet = {};
	in6_addr segment;

	std::memcpy(&packet.destination, path.bytes, sizeof(in6_addr));
	std::memcpy(&segment, path.bytes + sizeof(in6_addr), sizeof(in6_addr));
	if (path.length > sizeof(in6_addr) && !IN6_ARE_ADDR_EQUAL(&segment, &packet.destination))
		packet.segment = segment;
	return packet;
}

Network::Network(const Files &files, bool sonic)
{
	read_cables(files.at("cabling.csv"), sonic);
	for (const auto &[path, text] : files) {
		std::vector<std::string_view> parts = split(path, '/');
		std::string node(parts.size() > 1 ? parts[1] : "");

		if (path.ends_with("/mrc.yaml"))
			devices[node] = config::parse(text).at(0);
		else if (!sonic && path.ends_with("/setup.sh"))
			read_script(node, text);
		else if (sonic && path.ends_with(".json"))
			read_sonic(node, text);
		else if (sonic && path.ends_with(".network"))
			read_networkd(node, text);
	}
	for (const auto &[name, device] : devices)
		nodes_[numbers_.at(name)].is_host = true;
}

Network::Port &Network::port(const std::string &node, const std::string &name)
{
	return ports_.at({ node, name });
}

void Network::read_cables(const std::string &list, bool sonic)
{
	auto add = [&](std::string_view owner, std::string_view linux_name,
		       std::string_view sonic_name) {
		std::string node(owner),
			name(sonic && !sonic_name.empty() ? sonic_name : linux_name);
		size_t number = numbers_.emplace(node, numbers_.size()).first->second;
		auto [port, added] =
			ports_.emplace(std::pair{ node, name }, Port{ node, name, "", number });

		if (!added)
			throw std::logic_error(node + " has two cables in " + name);
		return &port->second;
	};

	for (std::string_view line : split(list, '\n')) {
		std::vector<std::string_view> cells = split(line, ',');

		if (line.empty() || cells[0] == "plane")
			continue;

		Port *lower = add(cells[1], cells[2], cells[5]),
		     *upper = add(cells[3], cells[4], cells[6]);

		lower->far = upper;
		upper->far = lower;
	}
	nodes_.resize(numbers_.size());
}

Network::Bits Network::leading(const in6_addr &address, unsigned length)
{
	Bits bits = 0;

	for (uint32_t word : address.s6_addr32)
		bits = bits << 32 | ntohl(word);
	return bits >> (address_bits - length);
}

Network::Action &Network::route(size_t node, const std::string &prefix)
{
	auto [address, length] = parse_prefix("prefix", prefix);

	return nodes_[node].routes[length][leading(address, length)];
}

void Network::read_route(const std::string &node, const Words &words)
{
	size_t number = numbers_.at(node);
	std::string table = after(words, "table"), next_hop = after(words, "nh6");

	if (words[2] == "blackhole") {
		route(number, words[3]) = {};
		return;
	}

	Action &action = table.empty() ? route(number, words[2]) : nodes_[number].tables[table];

	if (words[1] == "replace" && after(words, "metric").empty())
		action = {};
	if (!next_hop.empty())
		action = route(number, next_hop);
	if (!after(words, "lblen").empty())
		action.block = std::stoi(after(words, "lblen"));
	for (size_t i = 3; i < words.size(); i++)
		if (words[i] == "via")
			action.hops.push_back({ &port(node, words[i + 3]), words[i + 1] });
}

void Network::read_script(const std::string &node, const std::string &text)
{
	std::vector<Rule> &rules = nodes_[numbers_.at(node)].rules;
	Words words;

	for (std::string_view line : split(text, '\n')) {
		std::ranges::move(words_of(line), std::back_inserter(words));
		if (words.empty() || words.back() == "\\")
			continue;
		if (words[0] == "ip")
			words.erase(words.begin());

		std::string range = after(words, "sport"), netdev = after(words, "dev");

		if (words[0] == "route") {
			read_route(node, words);
		} else if (words[0] == "address" && ports_.contains({ node, netdev })) {
			port(node, netdev).address = without_length(words[2]);
		} else if (words[0] == "address") {
			addresses[node] = parse_address("address", without_length(words[2]));
		} else if (!range.empty()) {
			rules.push_back({ 0xffff, static_cast<uint32_t>(std::stoi(range)),
					  static_cast<uint32_t>(
						  std::stoi(range.substr(range.find('-') + 1))),
					  words.back() });
		} else if (words[0].starts_with("@nh,16,")) {
			// Bit 16 of the IPv6 header is the top one of the entropy.
			int low = 32 - std::stoi(words[0].substr(std::strlen("@nh,16,")));
			uint32_t value = std::stoul(words[1]) << low;

			rules.push_back({ UINT32_MAX << low, value, value, words.back() });
		}
		words.clear();
	}
}

void Network::read_sonic(const std::string &node, const std::string &text)
{
	auto db = nlohmann::json::parse(text);
	size_t number = numbers_.at(node);
	auto last_part = [](const std::string &key) { return key.substr(key.find('|') + 1); };

	for (const auto &[key, none] : db["INTERFACE"].items())
		if (key.find('|') != std::string::npos)
			port(node, key.substr(0, key.find('|'))).address =
				without_length(last_part(key));
	for (const auto &[key, fields] : db["STATIC_ROUTE"].items()) {
		Action &action = route(number, last_part(key));
		std::string gateways = fields.value("nexthop", ""),
			    names = fields.value("ifname", "");

		for (size_t i = 0; !names.empty() && i < split(names, ',').size(); i++)
			action.hops.push_back({ &port(node, std::string(split(names, ',')[i])),
						std::string(split(gateways, ',').at(i)) });
	}
	for (const auto &[key, fields] : db["SRV6_MY_SIDS"].items()) {
		Action &action = route(number, last_part(key));

		action.block = parse_prefix("SID", last_part(key)).length - fabric::usid_bits;
		if (fields.at("action") == "uA")
			action.hops = { { &port(node, fields.at("interface")), fields.at("adj") } };
	}
}

void Network::read_networkd(const std::string &node, const std::string &text)
{
	std::map<std::string, std::string> values;

	for (std::string_view line : split(text, '\n'))
		if (auto sides = split(line, '='); sides.size() == 2)
			values.emplace(sides[0], sides[1]);
	if (!values.contains("Gateway")) {
		addresses[node] = parse_address("address", without_length(values.at("Address")));
		return;
	}

	Port &own = port(node, values.at("Name"));

	own.address = without_length(values.at("Address"));
	route(own.owner, values.at("Destination")).hops.push_back({ &own, values.at("Gateway") });
}

const Network::Action *Network::look_up(const Node &node, const Packet &packet) const
{
	for (const auto &[length, actions] : node.routes)
		if (auto found = actions.find(leading(packet.destination, length));
		    found != actions.end())
			return &found->second;
	for (const auto &[mask, first, last, table] : node.rules)
		if ((packet.entropy & mask) >= first && (packet.entropy & mask) <= last)
			return &node.tables.at(table);
	return nullptr;
}

std::vector<const Network::Port *> Network::walk(const Port &first, Packet packet) const
{
	std::vector<const Port *> way;

	way.reserve(8);
	for (size_t at = first.owner; way.empty() || !nodes_[at].is_host;) {
		const Action *action = look_up(nodes_[at], packet);

		if (!action || way.size() == max_hops ||
		    (action->block && !shift(packet, action->block)))
			return {};
		if (action->block && action->hops.empty())
			continue;

		auto hop = way.empty() ?
				   std::ranges::find(action->hops, &first, &Hop::port) :
			   action->hops.empty() ?
				   action->hops.end() :
				   action->hops.begin() + packet.hash % std::ssize(action->hops);

		// The neighbour must be there to answer for the gateway's address.
		if (hop == action->hops.end() || hop->gateway != hop->port->far->address ||
		    hop->gateway == hop->port->address)
			return {};
		way.push_back(hop->port);
		at = hop->port->far->owner;
	}
	return way;
}

} // namespace mrcctl::model
