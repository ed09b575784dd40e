// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_format &format)
{
	Line line = describe_settings(format, { { "dev", format.dev }, { "format", format.id } });

	line.push_back({ "users", format.users });
	return { line };
}

constexpr Verb verbs[] = {
	{ "show", "[DEV [ID]]", "Show EV formats.",
	  show_by_id<mrcnl_list_formats, mrcnl_get_format, describe> },
	{ "set", "DEV ID [SETTING VALUE]...",
	  "Create a format, or change the settings given. One that stays online cannot change." FORMAT_SETTINGS_HELP,
	  set_by_id<mrcnl_format, mrcnl_set_format> },
	{ "delete", "DEV ID", "Delete a format that no online profile has.",
	  delete_by_id<mrcnl_del_format> },
};

} // namespace

const Object format_object = { "format", "EV formats: where an EV goes in a packet", verbs };

} // namespace mrcctl
