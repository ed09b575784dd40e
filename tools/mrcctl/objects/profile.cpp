// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <fmt/core.h>

#include "lookup.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_profile &profile)
{
	return { describe_settings(profile, { { "dev", profile.dev }, { "profile", profile.id } }),
		 Line{ { "size", profile.size }, { "users", profile.users } },
		 Line{ { "fields", describe_list("field", profile.fields) } } };
}

// The width of an EV follows from settings that the command may leave as they are.
EvNotation notation_after(Kernel &kernel, const char *dev, const mrcnl_profile &changes,
			  uint32_t given)
{
	mrcnl_profile profile = kernel.find(mrcnl_get_profile, dev, changes.id).value_or(changes);

	profile.mode = MRC_PROFILE_MODE_EXPLICIT;
	if (given & MRCNL_ATTR(MRC_A_PROFILE_FORMAT))
		profile.format = changes.format;
	if (given & MRCNL_ATTR(MRC_A_PROFILE_FIELDS))
		profile.fields = changes.fields;
	// Or else the EVs would be blamed for it.
	kernel.get(mrcnl_get_format, dev, profile.format);
	return { kernel, dev, profile };
}

void set(Context &context)
{
	Arguments &args = context.args;
	const char *dev = args.name("DEV");
	mrcnl_profile profile = {};
	std::vector<mrcnl_ev> evs;
	uint32_t given = 0;

	profile.id = take_id(args, "ID");
	while (!args.empty()) {
		if (args.accept("ev"))
			evs = notation_after(context.kernel, dev, profile, given).take_all(args);
		else if (accept_list(args, "field", profile.fields))
			give_once(given, MRC_A_PROFILE_FIELDS, "the list of fields");
		else if (!accept_setting(args, profile, given))
			unknown_setting(args.peek());
	}

	if (!evs.empty()) {
		if (profile.count && profile.count != evs.size())
			throw UsageError(fmt::format("count is {}, but the list has {}",
						     profile.count, evs.size()));
		profile.count = evs.size();
	}
	context.kernel.call(mrcnl_set_profile, dev, &profile, given, evs.data(), evs.size());
}

constexpr Verb verbs[] = {
	{ "show", "[DEV [ID]]", "Show EV profiles. \"mrcctl ev\" shows their EVs.",
	  show_by_id<mrcnl_list_profiles, mrcnl_get_profile, describe> },
	{ "set", "DEV ID [SETTING VALUE]... [field FIELD]... [ev EV...]",
	  "Create a profile, or change the settings given. Running QPs follow at once.\n"
	  "While it stays online, its mode, format and count cannot change." PROFILE_SETTINGS_HELP
	  "\nFields fill the format's slots in order, and replace all the old ones. "
	  "FIELD is none, or:" FIELD_SETTINGS_HELP
	  "\nAn EV is PLANE/VALUE; see \"mrcctl ev help\".",
	  set },
	{ "delete", "DEV ID", "Delete a profile that no route or QP has.",
	  delete_by_id<mrcnl_del_profile> },
};

} // namespace

const Object profile_object = { "profile", "EV profiles: sets of paths to spray over", verbs };

} // namespace mrcctl
