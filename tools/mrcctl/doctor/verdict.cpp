// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Runs a rule's expressions as the kernel would, on registers whose bytes may be unknown.
#include "verdict.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <net/if_arp.h>

#include <linux/if_ether.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_conntrack_common.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nf_tables_compat.h>
#include <linux/netfilter/xt_addrtype.h>
#include <linux/netfilter/xt_conntrack.h>
#include <linux/netfilter/xt_multiport.h>
#include <linux/netfilter/xt_tcpudp.h>

#include <algorithm>
#include <cstring>
#include <set>

namespace mrcctl::doctor {
namespace {

using Value = std::vector<std::optional<uint8_t>>;

// In this order, so that the least of a rule's matches is the rule's.
enum class Match {
	no,
	maybe,
	yes
};

Match match_if(bool holds)
{
	return holds ? Match::yes : Match::no;
}

Match inverse(Match match)
{
	return match == Match::maybe ? match : match_if(match == Match::no);
}

template <typename Object>
Value value_of(const Object &object)
{
	const auto *bytes = reinterpret_cast<const uint8_t *>(&object);

	return Value(bytes, bytes + sizeof(object));
}

Bytes constant(const Attributes &attributes, int type)
{
	return attributes.nested(type).nested(NFTA_DATA_VALUE).data;
}

// Below, at or above 0, like memcmp(); or nothing if that turns on an unknown byte.
std::optional<int> order(const Value &value, const Bytes &other)
{
	for (size_t i = 0; i < other.size(); i++) {
		if (i >= value.size() || !value[i])
			return std::nullopt;
		if (*value[i] != other[i])
			return *value[i] - other[i];
	}
	return 0;
}

Match compare(const Value &value, uint32_t operation, const Bytes &other)
{
	const std::optional<int> sign = order(value, other);

	if (!sign)
		return Match::maybe;
	switch (operation) {
	case NFT_CMP_EQ:
		return match_if(!*sign);
	case NFT_CMP_NEQ:
		return match_if(*sign);
	case NFT_CMP_LT:
		return match_if(*sign < 0);
	case NFT_CMP_LTE:
		return match_if(*sign <= 0);
	case NFT_CMP_GT:
		return match_if(*sign > 0);
	default:
		return match_if(*sign >= 0);
	}
}

uint8_t protocol_of(const Packet &packet)
{
	return packet.wrapped ? IPPROTO_IPV6 : IPPROTO_UDP;
}

void put(Value &header, size_t offset, const Value &field, size_t skip = 0)
{
	std::copy(field.begin() + static_cast<ptrdiff_t>(skip), field.end(), &header[offset]);
}

Value network_header(const Packet &packet)
{
	const size_t skip = packet.ipv4 ? 12 : 0, source = packet.ipv4 ? 12 : 8;
	Value header(40);

	// With an SRH, the next header is not the protocol.
	if (packet.wrapped)
		return header;
	header[packet.ipv4 ? 9 : 6] = IPPROTO_UDP;
	if (packet.ipv4)
		put(header, 6, value_of(htons(0x4000))); // not a fragment
	if (packet.source)
		put(header, source, value_of(*packet.source), skip);
	if (packet.destination)
		put(header, source + 16 - skip, value_of(*packet.destination), skip);
	return header;
}

Value ether_type(const Packet &packet)
{
	return value_of(htons(packet.ipv4 ? ETH_P_IP : ETH_P_IPV6));
}

Value payload(const Packet &packet, const Attributes &load)
{
	Value header(ETH_HLEN);

	if (load.number(NFTA_PAYLOAD_BASE) == NFT_PAYLOAD_LL_HEADER)
		put(header, offsetof(ethhdr, h_proto), ether_type(packet));
	else if (load.number(NFTA_PAYLOAD_BASE) == NFT_PAYLOAD_NETWORK_HEADER)
		header = network_header(packet);
	else if (load.number(NFTA_PAYLOAD_BASE) == NFT_PAYLOAD_TRANSPORT_HEADER && !packet.wrapped)
		put(header, 2, value_of(htons(packet.port)));
	header.erase(header.begin(),
		     header.begin() + std::min<ptrdiff_t>(load.number(NFTA_PAYLOAD_OFFSET),
							  std::ssize(header)));
	header.resize(load.number(NFTA_PAYLOAD_LEN));
	return header;
}

Value meta(const Packet &packet, uint32_t key)
{
	const bool applies = packet.outgoing == (key == NFT_META_OIF || key == NFT_META_OIFNAME);
	char netdev[IF_NAMESIZE] = {};

	if (applies)
		packet.netdev.copy(netdev, sizeof(netdev) - 1);
	switch (key) {
	case NFT_META_NFPROTO:
		return value_of(uint32_t{ packet.ipv4 ? NFPROTO_IPV4 : NFPROTO_IPV6 });
	case NFT_META_PROTOCOL:
		return ether_type(packet);
	case NFT_META_IIFTYPE:
	case NFT_META_OIFTYPE:
		return value_of(uint16_t{ ARPHRD_ETHER });
	case NFT_META_L4PROTO:
		return value_of(protocol_of(packet));
	case NFT_META_PKTTYPE:
		return value_of(uint8_t{});
	case NFT_META_IIF:
	case NFT_META_OIF:
		return value_of(uint32_t{ applies ? if_nametoindex(netdev) : 0 });
	case NFT_META_IIFNAME:
	case NFT_META_OIFNAME:
		return value_of(netdev);
	default:
		return Value(sizeof(netdev));
	}
}

template <typename Info>
Info info_of(const Attributes &match)
{
	const Bytes bytes = match.nested(NFTA_MATCH_INFO).data;
	Info info = {};

	std::memcpy(&info, bytes.data(), std::min(bytes.size(), sizeof(info)));
	return info;
}

bool lists_port(const xt_multiport_v1 &info, uint16_t port)
{
	for (unsigned int i = 0; i < std::min<unsigned int>(info.count, XT_MULTI_PORTS); i++) {
		const uint16_t first = info.ports[i];

		// A range takes two places.
		i += info.pflags[i] && i + 1 < XT_MULTI_PORTS;
		if (port >= first && port <= info.ports[i])
			return true;
	}
	return false;
}

// The matches that iptables-nft does not translate, as far as usual firewalls have them.
Match xtables_match(const Packet &packet, const Attributes &match)
{
	const std::string name = match.text(NFTA_MATCH_NAME);
	const uint32_t revision = match.number(NFTA_MATCH_REV);

	if (name == "comment")
		return Match::yes;
	if (name == "udp") {
		const auto udp = info_of<xt_udp>(match);
		const bool within = packet.port >= udp.dpts[0] && packet.port <= udp.dpts[1];

		return std::min(match_if(within != !!(udp.invflags & XT_UDP_INV_DSTPT)),
				udp.spts[0] || udp.spts[1] < UINT16_MAX ? Match::maybe :
									  Match::yes);
	}
	if (const auto ports = info_of<xt_multiport_v1>(match);
	    name == "multiport" && revision == 1 && ports.flags == XT_MULTIPORT_DESTINATION)
		return match_if(lists_port(ports, packet.port) != !!ports.invert);
	if (const auto ct = info_of<xt_conntrack_mtinfo3>(match);
	    name == "conntrack" && revision == 3 &&
	    (ct.match_flags & ~XT_CONNTRACK_STATE_ALIAS) == XT_CONNTRACK_STATE)
		return match_if(!(ct.state_mask & XT_CONNTRACK_STATE_UNTRACKED) ==
				!!(ct.invert_flags & XT_CONNTRACK_STATE));
	if (const auto type = info_of<xt_addrtype_info_v1>(match);
	    name == "addrtype" && revision == 1 && !type.source && !type.flags)
		return match_if(type.dest &
				(packet.outgoing ? XT_ADDRTYPE_UNICAST : XT_ADDRTYPE_LOCAL));
	return Match::maybe;
}

// What a chain, or one rule, can end in.
struct Outcomes {
	Verdicts verdicts;
	bool returns = false; // to the chain that called this one
	bool goes_on = false; // to the next rule
};

class Walk {
public:
	Walk(const Ruleset &ruleset, const Packet &packet) : ruleset_(ruleset), packet_(packet)
	{
	}

	Outcomes run_chain(const Name &chain);

private:
	// The state of one rule.
	struct Run {
		const Name &chain;
		Value registers = Value(NFT_REG_MAX * NFT_REG_SIZE + NFT_REG_SIZE);
		Outcomes outcomes = { .verdicts = {}, .returns = false, .goes_on = true };

		Value read(uint32_t number) const;
		void write(uint32_t number, Value value);
	};

	Match execute(Run &run, const Expression &expression);
	Match look_up(Run &run, const Attributes &lookup);
	Outcomes take_verdict(const Name &chain, const Attributes &data);

	const Ruleset &ruleset_;
	const Packet &packet_;
	std::map<Name, Outcomes> known_;
};

// Registers have two sets of numbers, for 16 bytes and for 4.
size_t offset_of(uint32_t number)
{
	return number < NFT_REG32_00 ?
		       size_t{ number } * NFT_REG_SIZE :
		       NFT_REG_SIZE + size_t{ number - NFT_REG32_00 } * NFT_REG32_SIZE;
}

Value Walk::Run::read(uint32_t number) const
{
	return { registers.begin() + static_cast<ptrdiff_t>(offset_of(number)), registers.end() };
}

void Walk::Run::write(uint32_t number, Value value)
{
	value.resize((value.size() + NFT_REG32_SIZE - 1) & ~(NFT_REG32_SIZE - 1), 0);
	value.resize(std::min(value.size(), registers.size() - offset_of(number)));
	put(registers, offset_of(number), value);
}

Outcomes Walk::take_verdict(const Name &chain, const Attributes &data)
{
	const Attributes verdict = data.nested(NFTA_DATA_VERDICT);
	const auto code = static_cast<int32_t>(verdict.number(NFTA_VERDICT_CODE));

	if (code != NFT_JUMP && code != NFT_GOTO)
		return { { code == NF_ACCEPT, code == NF_DROP },
			 code == NFT_RETURN,
			 code == NFT_CONTINUE };

	const Outcomes called =
		run_chain({ chain.family, chain.table, verdict.text(NFTA_VERDICT_CHAIN) });

	return { called.verdicts, called.returns && code == NFT_GOTO,
		 called.returns && code == NFT_JUMP };
}

// A set of intervals holds where each starts, and the first value after each.
Match Walk::look_up(Run &run, const Attributes &lookup)
{
	const auto set = ruleset_.sets.find(
		{ run.chain.family, run.chain.table, lookup.text(NFTA_LOOKUP_SET) });
	const bool gives_verdict =
		lookup.has(NFTA_LOOKUP_DREG) && lookup.number(NFTA_LOOKUP_DREG) == NFT_REG_VERDICT;
	const Value key = run.read(lookup.number(NFTA_LOOKUP_SREG));
	const Attributes *found = nullptr;
	std::pair<Bytes, bool> best;

	if (lookup.has(NFTA_LOOKUP_DREG))
		std::ranges::fill(run.registers, std::nullopt);
	if (set == ruleset_.sets.end())
		return Match::maybe;
	for (const Attributes &element : set->second.elements) {
		const std::pair place = { constant(element, NFTA_SET_ELEM_KEY),
					  !(element.number(NFTA_SET_ELEM_FLAGS) &
					    NFT_SET_ELEM_INTERVAL_END) };
		const std::optional<int> sign = order(key, place.first);

		if (!sign || element.has(NFTA_SET_ELEM_KEY_END)) {
			run.outcomes.verdicts = { gives_verdict, gives_verdict };
			return Match::maybe;
		}
		// A catch-all element has no key, and so comes before all others.
		if ((!*sign || (*sign > 0 && set->second.has_intervals)) && place >= best) {
			best = place;
			found = place.second ? &element : nullptr;
		}
	}
	if (found && gives_verdict)
		run.outcomes = take_verdict(run.chain, found->nested(NFTA_SET_ELEM_DATA));
	return match_if(!found == !!(lookup.number(NFTA_LOOKUP_FLAGS) & NFT_LOOKUP_F_INV));
}

Value bitwise(Value value, const Attributes &operation)
{
	const Bytes mask = constant(operation, NFTA_BITWISE_MASK);
	const Bytes flip = constant(operation, NFTA_BITWISE_XOR);

	// A shift has neither.
	if (mask.empty() || flip.size() != mask.size())
		return Value(operation.number(NFTA_BITWISE_LEN));
	value.resize(mask.size());
	for (size_t i = 0; i < mask.size(); i++)
		if (value[i] || !mask[i])
			value[i] = (value[i].value_or(0) & mask[i]) ^ flip[i];
	return value;
}

Match in_range(const Value &value, const Attributes &range)
{
	const Match within =
		std::min(compare(value, NFT_CMP_GTE, constant(range, NFTA_RANGE_FROM_DATA)),
			 compare(value, NFT_CMP_LTE, constant(range, NFTA_RANGE_TO_DATA)));

	return range.number(NFTA_RANGE_OP) == NFT_RANGE_EQ ? within : inverse(within);
}

Match Walk::execute(Run &run, const Expression &expression)
{
	static const std::set<std::string> harmless = { "counter", "log", "notrack", "objref" };
	const auto &[kind, its] = expression;

	if (kind == "cmp")
		return compare(run.read(its.number(NFTA_CMP_SREG)), its.number(NFTA_CMP_OP),
			       constant(its, NFTA_CMP_DATA));
	if (kind == "range")
		return in_range(run.read(its.number(NFTA_RANGE_SREG)), its);
	if (kind == "lookup")
		return look_up(run, its);
	if (kind == "match")
		return xtables_match(packet_, its);

	// Those that set something have no destination, and write to register 0, which nothing reads.
	if (kind == "payload") {
		run.write(its.number(NFTA_PAYLOAD_DREG), payload(packet_, its));
	} else if (kind == "meta") {
		run.write(its.number(NFTA_META_DREG),
			  its.has(NFTA_META_DREG) ? meta(packet_, its.number(NFTA_META_KEY)) :
						    Value{});
	} else if (kind == "ct") {
		// An untracked packet has a state, and nothing else.
		if (its.has(NFTA_CT_DREG) && its.number(NFTA_CT_KEY) != NFT_CT_STATE)
			return Match::no;
		run.write(its.number(NFTA_CT_DREG),
			  value_of(uint32_t{ NF_CT_STATE_UNTRACKED_BIT }));
	} else if (kind == "bitwise") {
		run.write(its.number(NFTA_BITWISE_DREG),
			  bitwise(run.read(its.number(NFTA_BITWISE_SREG)), its));
	} else if (kind == "immediate") {
		if (its.number(NFTA_IMMEDIATE_DREG) == NFT_REG_VERDICT)
			run.outcomes = take_verdict(run.chain, its.nested(NFTA_IMMEDIATE_DATA));
	} else if (kind == "reject" ||
		   (kind == "target" && its.text(NFTA_TARGET_NAME) == "REJECT")) {
		run.outcomes = { { false, true }, false, false };
	} else if (kind == "queue") {
		run.outcomes = { { true, true }, false, false };
	} else if (kind != "target" && !harmless.contains(kind)) {
		std::ranges::fill(run.registers, std::nullopt);
		return Match::maybe;
	}
	return Match::yes;
}

// The kernel refuses a loop of chains, so this ends.
Outcomes Walk::run_chain(const Name &chain)
{
	const auto rules = ruleset_.rules.find(chain);
	Outcomes all;

	if (known_.contains(chain))
		return known_[chain];
	if (rules == ruleset_.rules.end())
		return { {}, true, false };

	for (const Rule &rule : rules->second) {
		Run run = { chain };
		Match match = Match::yes;

		for (auto one = rule.begin(); one != rule.end() && match != Match::no; ++one)
			match = std::min(match, execute(run, *one));
		if (match == Match::no)
			continue;
		all.verdicts.accept |= run.outcomes.verdicts.accept;
		all.verdicts.drop |= run.outcomes.verdicts.drop;
		all.returns |= run.outcomes.returns;
		if (match == Match::yes && !run.outcomes.goes_on)
			return known_[chain] = all;
	}
	all.returns = true;
	return known_[chain] = all;
}

} // namespace

Verdicts verdicts_of(const Ruleset &ruleset, const BaseChain &chain, const Packet &packet)
{
	Outcomes outcomes = Walk(ruleset, packet).run_chain(chain.name);

	(chain.drops_by_default ? outcomes.verdicts.drop : outcomes.verdicts.accept) |=
		outcomes.returns;
	return outcomes.verdicts;
}

} // namespace mrcctl::doctor
