// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

namespace mrcctl {
namespace {

// How many of the parameters go on each line.
constexpr size_t line_lengths[] = { 4, 4, 5 };

Record describe(const mrcnl_cc &cc)
{
	// The first line ends with the state and the algorithm, which come before NSCC's parameters.
	constexpr size_t general = 4;
	Line all = describe_settings(cc, { { "dev", cc.dev }, { "cc", cc.id } });
	Record record = { Line(all.begin(), all.begin() + general) };

	record.front().push_back({ "users", cc.users });
	if (cc.algorithm == MRC_CC_KIND_NSCC)
		add_lines(record, Line(all.begin() + general, all.end()), line_lengths);
	return record;
}

constexpr Verb verbs[] = {
	{ "show", "[DEV [ID]]", "Show CC profiles.",
	  show_by_id<mrcnl_list_ccs, mrcnl_get_cc, describe> },
	{ "set", "DEV ID [SETTING VALUE]...",
	  "Create a profile, or change the settings given. Running QPs follow at once.\n"
	  "While it stays online, its algorithm cannot change." CC_SETTINGS_HELP,
	  set_by_id<mrcnl_cc, mrcnl_set_cc> },
	{ "delete", "DEV ID", "Delete a profile that no route or QP has.",
	  delete_by_id<mrcnl_del_cc> },
};

} // namespace

const Object cc_object = { "cc", "congestion control profiles", verbs };

} // namespace mrcctl
