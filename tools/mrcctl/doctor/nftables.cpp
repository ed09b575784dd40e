// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "nftables.h"

#include <arpa/inet.h>

#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <netlink/attr.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "exchange.h"

namespace mrcctl::doctor {
namespace {

const nlattr *first_of(const Bytes &data)
{
	return reinterpret_cast<const nlattr *>(data.data());
}

Attributes copy_of(const void *start, int length)
{
	const auto *bytes = static_cast<const uint8_t *>(start);

	return { Bytes(bytes, bytes + length) };
}

using Visitor = std::function<void(uint8_t family, const Attributes &)>;

// Only the elements of a set have to be asked for by name.
int dump_objects(int type, const Visitor &visit, const Name *set = nullptr)
{
	nfgenmsg header = { set ? set->family : uint8_t{ NFPROTO_UNSPEC }, NFNETLINK_V0, 0 };
	Message request =
		new_message(NFNL_SUBSYS_NFTABLES << 8 | type, NLM_F_DUMP, &header, sizeof(header));
	auto reader = [&](nlmsghdr *answer) {
		visit(static_cast<nfgenmsg *>(nlmsg_data(answer))->nfgen_family,
		      copy_of(nlmsg_attrdata(answer, sizeof(header)),
			      nlmsg_attrlen(answer, sizeof(header))));
	};

	if (set) {
		nla_put_string(request.get(), NFTA_SET_ELEM_LIST_TABLE, set->table.c_str());
		nla_put_string(request.get(), NFTA_SET_ELEM_LIST_SET, set->name.c_str());
	}
	return exchange(NETLINK_NETFILTER, request, reader).result;
}

BaseChain base_chain(const Name &name, const Attributes &chain)
{
	const Attributes hook = chain.nested(NFTA_CHAIN_HOOK);
	BaseChain base = {
		name, hook.number(NFTA_HOOK_HOOKNUM), {}, chain.number(NFTA_CHAIN_POLICY) == NF_DROP
	};

	for (const Attributes &netdev : hook.nested(NFTA_HOOK_DEVS).elements())
		base.netdevs.emplace_back(reinterpret_cast<const char *>(netdev.data.data()));
	return base;
}

void read_rules(Ruleset &ruleset)
{
	dump_objects(NFT_MSG_GETRULE, [&](uint8_t family, const Attributes &attributes) {
		const Name chain = { family, attributes.text(NFTA_RULE_TABLE),
				     attributes.text(NFTA_RULE_CHAIN) };
		Rule &rule = ruleset.rules[chain].emplace_back();

		for (const Attributes &one : attributes.nested(NFTA_RULE_EXPRESSIONS).elements())
			rule.push_back({ one.text(NFTA_EXPR_NAME), one.nested(NFTA_EXPR_DATA) });
	});
}

void read_sets(Ruleset &ruleset)
{
	dump_objects(NFT_MSG_GETSET, [&](uint8_t family, const Attributes &set) {
		ruleset.sets[{ family, set.text(NFTA_SET_TABLE), set.text(NFTA_SET_NAME) }]
			.has_intervals = set.number(NFTA_SET_FLAGS) & NFT_SET_INTERVAL;
	});
	for (auto &entry : ruleset.sets) {
		auto add = [&](uint8_t, const Attributes &list) {
			for (Attributes &one : list.nested(NFTA_SET_ELEM_LIST_ELEMENTS).elements())
				entry.second.elements.push_back(std::move(one));
		};

		dump_objects(NFT_MSG_GETSETELEM, add, &entry.first);
	}
}

} // namespace

bool Attributes::has(int type) const
{
	return nla_find(first_of(data), static_cast<int>(data.size()), type);
}

Attributes Attributes::nested(int type) const
{
	const nlattr *found = nla_find(first_of(data), static_cast<int>(data.size()), type);

	return found ? copy_of(nla_data(found), nla_len(found)) : Attributes{};
}

std::string Attributes::text(int type) const
{
	const Bytes value = nested(type).data;

	return { value.begin(), std::ranges::find(value, 0) };
}

uint32_t Attributes::number(int type) const
{
	const Bytes value = nested(type).data;
	uint32_t number = 0;

	if (value.size() == sizeof(number))
		std::memcpy(&number, value.data(), sizeof(number));
	return ntohl(number);
}

std::vector<Attributes> Attributes::elements() const
{
	std::vector<Attributes> list;
	int left = static_cast<int>(data.size());

	for (const nlattr *one = first_of(data); nla_ok(one, left); one = nla_next(one, &left))
		list.push_back(copy_of(nla_data(one), nla_len(one)));
	return list;
}

std::optional<Ruleset> read_ruleset()
{
	std::set<Name> dormant;
	Ruleset ruleset;
	int result = dump_objects(NFT_MSG_GETTABLE, [&](uint8_t family, const Attributes &table) {
		if (table.number(NFTA_TABLE_FLAGS) & NFT_TABLE_F_DORMANT)
			dormant.insert({ family, table.text(NFTA_TABLE_NAME), "" });
	});

	if (result == -NLE_PERM)
		return std::nullopt;
	// Any other failure means a kernel without nftables.
	if (result < 0)
		return ruleset;

	dump_objects(NFT_MSG_GETCHAIN, [&](uint8_t family, const Attributes &chain) {
		const Name name = { family, chain.text(NFTA_CHAIN_TABLE),
				    chain.text(NFTA_CHAIN_NAME) };

		// A NAT chain sees only packets that are tracked.
		if (chain.has(NFTA_CHAIN_HOOK) && chain.text(NFTA_CHAIN_TYPE) != "nat" &&
		    !dormant.contains({ family, name.table, "" }))
			ruleset.base_chains.push_back(base_chain(name, chain));
	});
	read_rules(ruleset);
	read_sets(ruleset);
	return ruleset;
}

} // namespace mrcctl::doctor
