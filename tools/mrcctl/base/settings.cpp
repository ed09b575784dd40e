// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "settings.h"

#include <fmt/core.h>

namespace mrcctl {
namespace {

// Each of these forms has a parse() and a get() for one kind of value.

template <uint64_t min, uint64_t max>
struct Number {
	static uint64_t parse(const char *name, std::string_view text)
	{
		return parse_number(name, text, min, max);
	}

	static Value get(uint64_t number)
	{
		return number;
	}
};

using Id = Number<0, UINT64_MAX>;
using Dscp = Number<0, 63>;

struct Bits : Number<0, UINT32_MAX> {
	static constexpr auto get = hex;
};

struct Signed {
	static int32_t parse(const char *name, std::string_view text)
	{
		if (!text.starts_with('-'))
			return parse_number(name, text, 0, INT32_MAX);
		return -static_cast<int64_t>(parse_number(fmt::format("{} after its minus", name),
							  text.substr(1), 0, INT32_MAX + 1ULL));
	}

	static Value get(int64_t number)
	{
		return Quantity{ std::to_string(number), number };
	}
};

struct Switch {
	static constexpr auto parse = parse_switch;

	static Value get(bool on)
	{
		return on;
	}
};

template <const auto &names>
struct Choice {
	static uint32_t parse(const char *name, std::string_view text)
	{
		return parse_name(name, text, names);
	}

	static Value get(uint32_t value)
	{
		return name_of(value, names);
	}
};

template <const auto &names>
struct Flags {
	static uint32_t parse(const char *name, std::string_view text)
	{
		uint32_t flags = 0;

		if (!same_word(text, "none"))
			for (std::string_view part : split(text, ','))
				flags |= 1U << parse_name(fmt::format("each of {}", name), part,
							  names);
		return flags;
	}

	static Value get(uint32_t flags)
	{
		Words words;

		for (uint64_t bit : set_bits(flags))
			words.emplace_back(name_of(bit, names));
		return words;
	}
};

struct Time {
	static uint64_t parse(const char *name, std::string_view text)
	{
		return parse_time(name, text, UINT32_MAX);
	}

	static constexpr auto get = exact_time;
};

struct Size {
	static uint64_t parse(const char *name, std::string_view text)
	{
		return parse_size(name, text, 1 << 30);
	}

	static constexpr auto get = exact_size;
};

template <uint32_t max>
struct Ratio {
	static uint32_t parse(const char *name, std::string_view text)
	{
		return parse_ratio(name, text, max);
	}

	static constexpr auto get = ratio;
};

struct Address {
	static constexpr auto parse = parse_address;
	static constexpr auto get = address_text;
};

struct Path {
	static constexpr auto parse = parse_path;
	static constexpr auto get = path_words;
};

struct Slots {
	static constexpr auto parse = parse_slots;
	static constexpr auto get = slot_widths;
};

template <typename Item, typename Member>
Item owner_of(Member Item::*member);

template <auto member, typename Form, typename Item = decltype(owner_of(member))>
constexpr Setting<Item> setting(const char *name, uint16_t attr)
{
	return { name, attr,
		 [](const char *what, std::string_view text, Item &item) {
			 item.*member = Form::parse(what, text);
		 },
		 [](const Item &item) -> Value { return Form::get(item.*member); } };
}

constexpr const char *states[] = { "offline", "online" };
constexpr const char *format_modes[] = { "udp", "stev", "srv6" };
constexpr const char *profile_modes[] = { "auto", "explicit", "generated" };
constexpr const char *events[] = { "good", "bad" };
constexpr const char *algorithms[] = { "adaptive", "nscc", "none" };
constexpr const char *patch_sources[] = { "plane", "ev", "peer" };

constexpr Setting<mrcnl_dev> dev_table[] = {
	setting<&mrcnl_dev::udp_port, Number<1, 65535>>("udp-port", MRC_A_DEV_UDP_PORT),
	setting<&mrcnl_dev::dscp_no_trim, Dscp>("dscp-no-trim", MRC_A_DEV_DSCP_NO_TRIM),
	setting<&mrcnl_dev::dscp_trimmable, Dscp>("dscp-trimmable", MRC_A_DEV_DSCP_TRIMMABLE),
	setting<&mrcnl_dev::dscp_retransmit, Dscp>("dscp-retransmit", MRC_A_DEV_DSCP_RETRANSMIT),
	setting<&mrcnl_dev::dscp_trimmed, Dscp>("dscp-trimmed", MRC_A_DEV_DSCP_TRIMMED),
	setting<&mrcnl_dev::dscp_trimmed_lasthop, Dscp>("dscp-trimmed-lasthop",
							MRC_A_DEV_DSCP_TRIMMED_LASTHOP),
	setting<&mrcnl_dev::dscp_control, Dscp>("dscp-control", MRC_A_DEV_DSCP_CONTROL),
	setting<&mrcnl_dev::port_high, Switch>("port-high", MRC_A_DEV_PORT_HIGH),
	setting<&mrcnl_dev::sender_first, Switch>("sender-first", MRC_A_DEV_SENDER_FIRST),
	setting<&mrcnl_dev::bitmap_msb_first, Switch>("bitmap-msb-first",
						      MRC_A_DEV_BITMAP_MSB_FIRST),
	setting<&mrcnl_dev::msn_from_zero, Switch>("msn-from-zero", MRC_A_DEV_MSN_FROM_ZERO),
	setting<&mrcnl_dev::check_control_pkey, Switch>("check-control-pkey",
							MRC_A_DEV_CHECK_CONTROL_PKEY),
	setting<&mrcnl_dev::max_wimm, Number<1, 1024>>("max-wimm", MRC_A_DEV_MAX_WIMM),
};

constexpr Setting<mrcnl_format> format_table[] = {
	setting<&mrcnl_format::state, Choice<states>>("state", MRC_A_FORMAT_STATE),
	setting<&mrcnl_format::mode, Choice<format_modes>>("mode", MRC_A_FORMAT_MODE),
	setting<&mrcnl_format::slots, Slots>("slots", MRC_A_FORMAT_SLOTS),
};

constexpr Setting<mrcnl_profile> profile_table[] = {
	setting<&mrcnl_profile::state, Choice<states>>("state", MRC_A_PROFILE_STATE),
	setting<&mrcnl_profile::mode, Choice<profile_modes>>("mode", MRC_A_PROFILE_MODE),
	setting<&mrcnl_profile::format, Id>("format", MRC_A_PROFILE_FORMAT),
	setting<&mrcnl_profile::count, Number<1, MRCNL_MAX_EVS>>("count", MRC_A_PROFILE_COUNT),
	setting<&mrcnl_profile::min_active, Number<0, MRCNL_MAX_EVS>>("min-active",
								      MRC_A_PROFILE_MIN_ACTIVE),
	setting<&mrcnl_profile::seed, Id>("seed", MRC_A_PROFILE_SEED),
	setting<&mrcnl_profile::events, Flags<events>>("events", MRC_A_PROFILE_EVENTS),
};

constexpr Setting<mrcnl_field> field_table[] = {
	setting<&mrcnl_field::width, Number<1, 32>>("width", MRC_A_FIELD_WIDTH),
	setting<&mrcnl_field::init, Bits>("init", MRC_A_FIELD_INIT),
	setting<&mrcnl_field::mask, Bits>("mask", MRC_A_FIELD_MASK),
	setting<&mrcnl_field::min, Number<0, UINT32_MAX>>("min", MRC_A_FIELD_MIN_VAL),
	setting<&mrcnl_field::max, Number<0, UINT32_MAX>>("max", MRC_A_FIELD_MAX_VAL),
};

constexpr Setting<mrcnl_cc> cc_table[] = {
	setting<&mrcnl_cc::state, Choice<states>>("state", MRC_A_CC_STATE),
	setting<&mrcnl_cc::algorithm, Choice<algorithms>>("algorithm", MRC_A_CC_ALGORITHM),
	setting<&mrcnl_cc::base_rtt, Time>("base-rtt", MRC_A_CC_BASE_RTT),
	setting<&mrcnl_cc::max_cwnd, Size>("max-cwnd", MRC_A_CC_MAX_CWND),
	setting<&mrcnl_cc::target_delay, Time>("target-delay", MRC_A_CC_TARGET_DELAY),
	setting<&mrcnl_cc::qa_threshold, Time>("qa-threshold", MRC_A_CC_QA_THRESHOLD),
	setting<&mrcnl_cc::adjust_period, Time>("adjust-period", MRC_A_CC_ADJUST_PERIOD),
	setting<&mrcnl_cc::adjust_bytes, Size>("adjust-bytes", MRC_A_CC_ADJUST_BYTES),
	setting<&mrcnl_cc::fi, Size>("fi", MRC_A_CC_FI),
	setting<&mrcnl_cc::eta, Size>("eta", MRC_A_CC_ETA),
	setting<&mrcnl_cc::fi_scale, Ratio<16>>("fi-scale", MRC_A_CC_FI_SCALE),
	setting<&mrcnl_cc::gamma, Ratio<1>>("gamma", MRC_A_CC_GAMMA),
	setting<&mrcnl_cc::max_md_jump, Ratio<1>>("max-md-jump", MRC_A_CC_MAX_MD_JUMP),
	setting<&mrcnl_cc::qa_gate, Number<0, 31>>("qa-gate", MRC_A_CC_QA_GATE),
	setting<&mrcnl_cc::disable_qa, Switch>("disable-qa", MRC_A_CC_DISABLE_QA),
};

constexpr Setting<mrcnl_route> route_table[] = {
	setting<&mrcnl_route::profile, Id>("profile", MRC_A_ROUTE_PROFILE),
	setting<&mrcnl_route::cc, Id>("cc", MRC_A_ROUTE_CC),
	setting<&mrcnl_route::tmpl, Path>("template", MRC_A_ROUTE_TEMPLATE),
	setting<&mrcnl_route::source, Address>("source", MRC_A_ROUTE_SOURCE),
};

constexpr Setting<mrcnl_patch> patch_table[] = {
	setting<&mrcnl_patch::from, Choice<patch_sources>>("from", MRC_A_PATCH_FROM),
	setting<&mrcnl_patch::shift, Number<0, 127>>("shift", MRC_A_PATCH_SHIFT),
	setting<&mrcnl_patch::width, Number<1, 32>>("width", MRC_A_PATCH_WIDTH),
	setting<&mrcnl_patch::offset, Number<0, 255>>("offset", MRC_A_PATCH_OFFSET),
	setting<&mrcnl_patch::add, Signed>("add", MRC_A_PATCH_ADD),
};

} // namespace

const Settings<mrcnl_dev> dev_settings = dev_table;
const Settings<mrcnl_format> format_settings = format_table;
const Settings<mrcnl_profile> profile_settings = profile_table;
const Settings<mrcnl_field> field_settings = field_table;
const Settings<mrcnl_cc> cc_settings = cc_table;
const Settings<mrcnl_route> route_settings = route_table;
const Settings<mrcnl_patch> patch_settings = patch_table;

void give_once(uint32_t &given, uint16_t attr, std::string_view name)
{
	if (given & MRCNL_ATTR(attr))
		throw UsageError(fmt::format("{} is given twice", name));
	given |= MRCNL_ATTR(attr);
}

void unknown_setting(std::string_view name)
{
	throw UsageError(fmt::format("unknown setting \"{}\"", name));
}

std::vector<mrcnl_setting> dev_changes(const mrcnl_dev &dev, uint32_t attrs)
{
	std::vector<mrcnl_setting> changes;

	for (const Setting<mrcnl_dev> &setting : dev_settings) {
		Value value = setting.get(dev);
		const bool *on = std::get_if<bool>(&value);
		uint32_t number = on ? *on : std::get<uint64_t>(value);

		if (attrs & MRCNL_ATTR(setting.attr))
			changes.push_back({ setting.attr, number });
	}
	return changes;
}

} // namespace mrcctl
