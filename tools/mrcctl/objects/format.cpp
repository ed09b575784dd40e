// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_format &format)
{
	Line line = describe_settings(format_settings, format);

	line.insert(line.begin(), { { "dev", format.dev }, { "format", format.id } });
	line.push_back({ "users", format.users });
	return { line };
}

void show(Context &context)
{
	print_each(take_selection(context, "ID", mrcnl_list_formats, mrcnl_get_format), describe,
		   context.format);
}

void set(Context &context)
{
	set_by_id(context, format_settings, mrcnl_set_format);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV [ID]]", "Show EV formats.", show },
	{ "set", "DEV ID [SETTING VALUE]...",
	  "Create a format, or change the settings given. One that stays online cannot change.\n"
	  "  state online|offline  a new one is online\n"
	  "  mode udp|stev|srv6    up to 16, 32 or 256 bits: port, flow label too, or SRv6 path\n"
	  "  slots WIDTH,...       the bits in each part of an expanded EV",
	  set },
	{ "delete", "DEV ID", "Delete a format that no online profile has.",
	  delete_by_id<mrcnl_del_format> },
};

} // namespace

const Object format_object = { "format", "EV formats: where an EV goes in a packet", verbs };

} // namespace mrcctl
