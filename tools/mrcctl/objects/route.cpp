// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_route &route)
{
	Line name = { { "dev", route.dev }, { "route", prefix_text(prefix_of(route)) } };

	return { describe_settings(route, name),
		 Line{ { "patches", describe_list("patch", route.patches) } } };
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
		mrcnl_probe egress;

		kernel.call(mrcnl_get_path, route.dev, &peer, info.ev.plane, info.entropy,
			    &in6addr_any, &egress);
		rows.lines.push_back({ { "ev", ev_text(info.ev, notation.bits) },
				       { "path", path_words(egress.path) } });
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
	Prefix prefix = parse_prefix("PREFIX", args.word("PREFIX"));
	mrcnl_route route = {};
	uint32_t given = 0;

	route.prefix = prefix.address;
	route.prefix_length = prefix.length;
	while (!args.empty()) {
		if (accept_list(args, "patch", route.patches))
			give_once(given, MRC_A_ROUTE_PATCHES, "the list of patches");
		else if (!accept_setting(args, route, given))
			unknown_setting(args.peek());
	}
	context.kernel.call(mrcnl_set_route, dev, &route, given);
}

void remove(Context &context)
{
	const char *dev = context.args.name("DEV");
	Prefix prefix = parse_prefix("PREFIX", context.args.word("PREFIX"));

	context.args.expect_end();
	context.kernel.call(mrcnl_del_route, dev, &prefix.address, prefix.length);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]", "Show the routes of one device, or of all, oldest first.",
	  show_by_device<mrcnl_list_routes, describe> },
	{ "get", "DEV ADDRESS",
	  "Show the route that a new QP to ADDRESS would take, and the SRv6 path of each EV.",
	  get },
	{ "set", "DEV PREFIX [SETTING VALUE]... [patch PATCH]...",
	  "Create a route, or change the settings given. The longest prefix that matches applies.\n"
	  "A QP keeps the route that it found when it connected." ROUTE_SETTINGS_HELP
	  "\nPatches write numbers over the template, and replace all the old ones. "
	  "PATCH is none, or:" PATCH_SETTINGS_HELP,
	  set },
	{ "delete", "DEV PREFIX", "Delete a route. QPs that have it keep it.", remove },
};

} // namespace

const Object route_object = { "route", "the profiles and SRv6 template for each destination",
			      verbs };

} // namespace mrcctl
