// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "rules.h"

#include <bit>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "text.h"

namespace mrcctl::config {
namespace {

unsigned width_of(const mrcnl_format &format)
{
	return std::accumulate(format.slots.bytes, format.slots.bytes + format.slots.length, 0U);
}

bool fits(uint64_t value, unsigned bits)
{
	return std::cmp_less_equal(std::bit_width(value), bits);
}

template <typename Item>
const Item *refer(const std::map<uint64_t, Item> &items, uint64_t id, const char *kind, int line,
		  bool online)
{
	auto found = items.find(id);

	require(found != items.end(), line, "the device has no {} {} in this file", kind, id);
	require(!online || is_online(found->second), line, "{} {} is offline", kind, id);
	return &found->second;
}

} // namespace

void check_wire(const Device &device)
{
	for (uint32_t dscp : { device.dscp_no_trim, device.dscp_trimmable, device.dscp_retransmit,
			       device.dscp_control })
		require(dscp != device.dscp_trimmed && dscp != device.dscp_trimmed_lasthop,
			device.line, "DSCP {} cannot mean both trimmed and whole", dscp);
}

void check_format(const EvFormat &format)
{
	unsigned most = format.mode == MRC_FORMAT_MODE_UDP  ? port_bits :
			format.mode == MRC_FORMAT_MODE_STEV ? 2 * port_bits :
							      2 * address_bits;

	require(format.slots.length || !is_online(format), format.line, "a format needs slots");
	require(width_of(format) <= most, format.line,
		"the slots have {} bits, and this mode at most {}", width_of(format), most);
}

void check_field(const Located<mrcnl_field> &field, unsigned slot_width)
{
	require(field.width <= slot_width, field.line,
		"the field is wider than its slot of {} bits", slot_width);
	require(fits(field.init | field.mask, field.width), field.line,
		"init or mask is wider than the field");
	require(fits(field.max, std::popcount(field.mask)), field.line,
		"max needs more bits than the mask has");
	require(field.min <= field.max, field.line, "min is above max");
}

void check_profile(const Profile &profile, const Device &device)
{
	int line = profile.line;

	require(profile.count, line, "a profile needs a count, or a list of evs if it is explicit");
	require(profile.min_active <= profile.count, line, "min-active is above the count");
	if (profile.mode == MRC_PROFILE_MODE_AUTO) {
		require(!profile.format && !profile.fields.count, line,
			"an automatic profile has no format and no fields");
		return;
	}
	require(profile.format, line, "the profile needs a format");
	require(profile.fields.count || profile.mode != MRC_PROFILE_MODE_GENERATED, line,
		"a generated profile needs fields");

	const EvFormat *format =
		refer(device.formats, profile.format, "format", line, is_online(profile));

	require(profile.fields.count <= format->slots.length, line,
		"there are more fields than format {} has slots", format->id);
}

void check_evs(const Profile &profile, const Device &device)
{
	std::map<uint32_t, unsigned> counts;

	for (const Ev &ev : profile.evs) {
		if (profile.mode != MRC_PROFILE_MODE_EXPLICIT) {
			require(device.planes.contains(ev.plane), ev.line,
				"the device has no plane {} in this file", ev.plane);
			continue;
		}
		require(ev.plane || !is_online(profile), ev.line,
			"an online profile needs all of its evs");
		require(!ev.plane || ++counts[ev.plane] <= MRCNL_MAX_PLANE_EVS, ev.line,
			"plane {} has more than {} EVs", ev.plane, MRCNL_MAX_PLANE_EVS);
	}
}

void check_cc(const Cc &cc)
{
	require(cc.algorithm != MRC_CC_KIND_NSCC || !is_online(cc) || (cc.base_rtt && cc.max_cwnd),
		cc.line, "nscc needs base-rtt and max-cwnd");
}

void check_patch(const Located<mrcnl_patch> &patch, const Route &route)
{
	unsigned source_bits = patch.from == MRC_PATCH_FROM_PEER ? address_bits : port_bits;

	require(route.tmpl.length, patch.line, "a patch needs a template");
	require(patch.shift + patch.width <= source_bits, patch.line,
		"the patch takes more than the {} bits of its source", source_bits);
	require(patch.offset + patch.width <= route.tmpl.length * 8, patch.line,
		"the patch lies beyond the end of the template");
}

void check_overlap(const Located<mrcnl_patch> &patch, const Route &route)
{
	const mrcnl_patch *other =
		find_overlap({ route.patches.items, route.patches.count }, patch);

	if (other)
		throw Error(
			patch.line,
			fmt::format(
				"the patch writes bits {} to {}, and an earlier one writes bits {} to {}; "
				"if this overlap is meant, give the route \"overlap: on\"",
				patch.offset, patch.offset + patch.width - 1, other->offset,
				other->offset + other->width - 1));
}

void check_route(const Route &route, const Device &device)
{
	const EvFormat *format = nullptr;
	int line = route.line;

	if (route.cc)
		refer(device.ccs, route.cc, "cc", line, true);
	if (route.profile)
		format = device.format_of(
			*refer(device.profiles, route.profile, "profile", line, true));

	bool port_only =
		!format || (format->mode != MRC_FORMAT_MODE_SRV6 && width_of(*format) <= port_bits);
	bool srv6 = route.tmpl.length || (format && format->mode == MRC_FORMAT_MODE_SRV6);

	require(!IN6_IS_ADDR_V4MAPPED(&route.prefix) || (port_only && !srv6), line,
		"SRv6 and EVs of more than 16 bits need an IPv6 prefix");
	require(srv6 || IN6_IS_ADDR_UNSPECIFIED(&route.source), line, "a source needs SRv6");
	require(!route.tmpl.length || (route.profile && port_only), line,
		"a template needs a profile that fills only the source port");
}

} // namespace mrcctl::config
