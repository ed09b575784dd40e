// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fmt/core.h>

#include "lookup.h"

namespace mrcctl {
namespace {

const char *state_of(const mrcnl_ev_info &info)
{
	if (info.ev.denied)
		return "denied";
	if (!info.expanded.length)
		return "offline";
	return info.bad_qps ? "bad" : "good";
}

std::string expanded_text(const mrcnl_bytes &expanded, bool srv6)
{
	std::string text = "0x";

	if (srv6)
		return to_text(path_words(expanded));
	for (uint8_t byte : std::span(expanded.bytes, expanded.length))
		text += fmt::format("{:02x}", byte);
	return text;
}

Record describe(const mrcnl_profile &profile, const EvNotation &notation, const mrcnl_ev_info &info)
{
	Line line = { { "dev", profile.dev },
		      { "profile", profile.id },
		      { "ev", ev_text(info.ev, notation.bits) },
		      { "plane", info.ev.plane },
		      { "state", state_of(info) } };

	if (info.expanded.length)
		line.insert(line.end(),
			    { { "expanded", expanded_text(info.expanded, notation.srv6) },
			      { "entropy", hex(info.entropy) },
			      { "bad-qps", info.bad_qps } });
	if (info.ev.provisional)
		line.push_back({ "provisional", true });
	return { line };
}

void show(Context &context)
{
	std::vector<Record> records;

	for (const mrcnl_profile &profile :
	     take_selection(context, "PROFILE", mrcnl_list_profiles, mrcnl_get_profile)) {
		EvNotation notation(context.kernel, profile.dev, profile);

		for (const mrcnl_ev_info &info :
		     context.kernel.list(mrcnl_list_evs, profile.dev, profile.id))
			records.push_back(describe(profile, notation, info));
	}
	print(records, context.format);
}

template <bool denied>
void mark(Context &context)
{
	const char *dev = context.args.name("DEV");
	uint64_t profile = take_id(context.args, "PROFILE");
	std::vector<mrcnl_ev> evs = EvNotation(context.kernel, dev, profile).take_all(context.args);

	for (mrcnl_ev &ev : evs)
		ev.denied = denied;
	context.kernel.call(mrcnl_deny_evs, dev, profile, evs.data(), evs.size());
}

void replace(Context &context)
{
	Arguments &args = context.args;
	const char *dev = args.name("DEV");
	uint64_t profile = take_id(args, "PROFILE");
	const char *old_text = args.word("EV");

	args.expect("with");

	const char *new_text = args.word("NEW-EV");
	bool all_copies = args.accept("all");

	args.expect_end();

	unsigned bits = EvNotation(context.kernel, dev, profile).bits;
	mrcnl_ev old_ev = parse_ev("EV", old_text, bits);
	mrcnl_ev new_ev = parse_ev("NEW-EV", new_text, bits);

	context.kernel.call(mrcnl_replace_evs, dev, profile, &old_ev, 1, &new_ev, 1, all_copies);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV [PROFILE]]",
	  "Show EVs in their compact and expanded forms, and their state.\n"
	  "An EV is written PLANE/VALUE, as in 1/0x2a. VALUE has the bits that the masks of the\n"
	  "profile's fields take, as one number; beyond 64 bits, as one or two IPv6 addresses.",
	  show },
	{ "deny", "DEV PROFILE EV...", "Keep data off these EVs, all or none. Probes may use them.",
	  mark<true> },
	{ "allow", "DEV PROFILE EV...", "Undo deny.", mark<false> },
	{ "replace", "DEV PROFILE EV with NEW-EV [all]",
	  "Replace the first copy of an EV in an explicit profile, or all copies.\n"
	  "Either may be \"empty\", which is a place that is not filled yet.",
	  replace },
};

} // namespace

const Object ev_object = { "ev", "the entropy values of profiles, each of which is a path", verbs };

} // namespace mrcctl
