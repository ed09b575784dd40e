// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_route &route)
{
	Line line = describe_settings(route_settings, route);

	line.insert(line.begin(), { { "dev", route.dev }, { "route", prefix_text(route.prefix) } });
	return { line,
		 Line{ { "patches", describe_list("patch", patch_settings, route.patches) } } };
}

void show(Context &context)
{
	print_each(context.kernel.list(mrcnl_list_routes, context.args.device_filter()), describe,
		   context.format);
}

Rows srv6_paths(Kernel &kernel, const mrcnl_route &route, const in6_addr &peer)
{
	Rows rows;

	if (!route.profile)
		return rows;

	EvNotation notation(kernel, route.dev, route.profile);

	if (!notation.srv6 && !route.tmpl.length)
		return rows;
	for (const mrcnl_ev_info &info : kernel.list(mrcnl_list_evs, route.dev, route.profile)) {
		mrcnl_bytes path;

		kernel.call(mrcnl_get_path, route.dev, &peer, info.ev.plane, info.entropy, &path);
		rows.lines.push_back({ { "ev", ev_text(info.ev, notation.bits) },
				       { "path", path_words(path) } });
	}
	return rows;
}

void get(Context &context)
{
	const char *dev = context.args.name("DEV");
	in6_addr peer = parse_address("ADDRESS", context.args.word("ADDRESS"));

	context.args.expect_end();

	std::optional<mrcnl_route> route = context.kernel.find(mrcnl_get_route, dev, &peer);
	Record record = describe(route.value_or(mrcnl_route{}));

	if (!route) {
		record.front()[0].value = dev;
		record.front()[1].value = "none";
	}
	record.push_back(
		{ { "paths", route ? srv6_paths(context.kernel, *route, peer) : Rows{} } });
	print({ record }, context.format);
}

void set(Context &context)
{
	Arguments &args = context.args;
	const char *dev = args.name("DEV");
	mrcnl_route route = {};
	uint32_t given = 0;

	route.prefix = parse_prefix("PREFIX", args.word("PREFIX"));
	while (!args.empty()) {
		if (accept_list(args, "patch", patch_settings, route.patches))
			give_once(given, MRC_A_ROUTE_PATCHES, "the list of patches");
		else if (!accept_setting(args, route_settings, route, given))
			unknown_setting(args.peek());
	}
	context.kernel.call(mrcnl_set_route, dev, &route, given);
}

void remove(Context &context)
{
	const char *dev = context.args.name("DEV");
	mrcnl_prefix prefix = parse_prefix("PREFIX", context.args.word("PREFIX"));

	context.args.expect_end();
	context.kernel.call(mrcnl_del_route, dev, &prefix);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]", "Show the routes of one device, or of all, oldest first.", show },
	{ "get", "DEV ADDRESS",
	  "Show the route that a new QP to ADDRESS would take, and the SRv6 path of each EV.",
	  get },
	{ "set", "DEV PREFIX [SETTING VALUE]... [patch PATCH]...",
	  "Create a route, or change the settings given. The longest prefix that matches applies.\n"
	  "A QP keeps the route that it found when it connected.\n"
	  "  profile ID           the EV profile, or 0 for the default\n"
	  "  cc ID                the CC profile, or 0 for the default\n"
	  "  template PATH        for SRv6: DESTINATION, or DESTINATION,SEGMENT with an SRH; or none\n"
	  "  source ADDRESS       of the outer header, or :: for the endpoint's own\n"
	  "Patches write numbers over the template, and replace all the old ones. PATCH is none, or:\n"
	  "  from plane|ev|peer   the plane's number, the UDP source port, or the peer's address\n"
	  "  shift BITS           how many of its low bits to pass over\n"
	  "  width BITS           how many to take then, up to 32\n"
	  "  offset BITS          where they go, from the start of the template\n"
	  "  add N                is added first, and may be negative",
	  set },
	{ "delete", "DEV PREFIX", "Delete a route. QPs that have it keep it.", remove },
};

} // namespace

const Object route_object = { "route", "the profiles and SRv6 template for each destination",
			      verbs };

} // namespace mrcctl
