/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The nftables rules of the caller's namespace, as the kernel holds them. iptables-nft's are too.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

namespace mrcctl::doctor {

using Bytes = std::vector<uint8_t>;

// A run of netlink attributes. One that is absent reads as empty, or as 0.
struct Attributes {
	Bytes data;

	bool has(int type) const;
	Attributes nested(int type) const;
	std::string text(int type) const;
	uint32_t number(int type) const;
	std::vector<Attributes> elements() const;
};

// Of a chain or a set.
struct Name {
	uint8_t family;
	std::string table;
	std::string name;

	bool operator<(const Name &other) const
	{
		return std::tie(family, table, name) <
		       std::tie(other.family, other.table, other.name);
	}
};

struct Expression {
	std::string kind;
	Attributes attributes;
};

using Rule = std::vector<Expression>;

// A chain that is attached to a hook, in a table that is not dormant.
struct BaseChain {
	Name name;
	uint32_t hook;
	std::vector<std::string> netdevs;
	bool drops_by_default;
};

struct Set {
	bool has_intervals;
	std::vector<Attributes> elements;
};

struct Ruleset {
	std::vector<BaseChain> base_chains;
	std::map<Name, std::vector<Rule>> rules;
	std::map<Name, Set> sets;
};

// Nothing if the caller may not read it.
std::optional<Ruleset> read_ruleset();

} // namespace mrcctl::doctor
