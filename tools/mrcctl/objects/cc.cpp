// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

namespace mrcctl {
namespace {

// How many of the parameters go on each line.
constexpr size_t line_lengths[] = { 4, 4, 5 };

Record describe(const mrcnl_cc &cc)
{
	// The state and the algorithm come before NSCC's parameters.
	constexpr size_t general = 2;
	Record record = { describe_settings(cc_settings.first(general), cc) };
	Line &first = record.front();

	first.insert(first.begin(), { { "dev", cc.dev }, { "cc", cc.id } });
	first.push_back({ "users", cc.users });
	if (cc.algorithm == MRC_CC_KIND_NSCC)
		add_lines(record, describe_settings(cc_settings.subspan(general), cc),
			  line_lengths);
	return record;
}

void show(Context &context)
{
	print_each(take_selection(context, "ID", mrcnl_list_ccs, mrcnl_get_cc), describe,
		   context.format);
}

void set(Context &context)
{
	set_by_id(context, cc_settings, mrcnl_set_cc);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV [ID]]", "Show CC profiles.", show },
	{ "set", "DEV ID [SETTING VALUE]...",
	  "Create a profile, or change the settings given. Running QPs follow at once.\n"
	  "While it stays online, its algorithm cannot change.\n"
	  "  state online|offline          a new one is online\n"
	  "  algorithm adaptive|nscc|none  NSCC that measures the path, NSCC as set, or no window\n"
	  "Only nscc has the rest. It needs the first two, and derives those that are 0.\n"
	  "  base-rtt TIME                 of a full packet on an empty path, such as 12us\n"
	  "  max-cwnd SIZE                 the greatest window, such as 256KiB\n"
	  "  target-delay TIME             queueing delay to aim for\n"
	  "  qa-threshold TIME             queueing delay that calls for quick adapt\n"
	  "  adjust-period TIME            growth is applied at least this often\n"
	  "  adjust-bytes SIZE             and whenever this much has been acknowledged\n"
	  "  fi SIZE                       growth per round trip with delay and no mark\n"
	  "  eta SIZE                      growth per period in any case\n"
	  "  fi-scale RATIO                growth per byte acknowledged in fast increase, such as 0.25\n"
	  "  gamma RATIO                   weighs the excess delay in a decrease\n"
	  "  max-md-jump RATIO             the least factor that one decrease may apply\n"
	  "  qa-gate N                     quick adapt needs under max-cwnd >> N delivered in a period\n"
	  "  disable-qa on|off             no quick adapt",
	  set },
	{ "delete", "DEV ID", "Delete a profile that no route or QP has.",
	  delete_by_id<mrcnl_del_cc> },
};

} // namespace

const Object cc_object = { "cc", "congestion control profiles", verbs };

} // namespace mrcctl
