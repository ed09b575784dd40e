// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Do not edit directly, auto-generated from drivers/mrc/admin/mrc.yaml */

#include "settings.h"

namespace mrcctl {

template <>
Settings<mrcnl_dev> settings_of()
{
	static constexpr Setting<mrcnl_dev> table[] = {
		{ "udp-port", MRC_A_DEV_UDP_PORT, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.udp_port = parse_number(what, text, 1, 65535U);
		  },
		  [](const mrcnl_dev &item) -> Value { return uint64_t{ item.udp_port }; } },
		{ "dscp-no-trim", MRC_A_DEV_DSCP_NO_TRIM, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.dscp_no_trim = parse_number(what, text, 0, 63U);
		  },
		  [](const mrcnl_dev &item) -> Value { return uint64_t{ item.dscp_no_trim }; } },
		{ "dscp-trimmable", MRC_A_DEV_DSCP_TRIMMABLE, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.dscp_trimmable = parse_number(what, text, 0, 63U);
		  },
		  [](const mrcnl_dev &item) -> Value { return uint64_t{ item.dscp_trimmable }; } },
		{ "dscp-retransmit", MRC_A_DEV_DSCP_RETRANSMIT, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.dscp_retransmit = parse_number(what, text, 0, 63U);
		  },
		  [](const mrcnl_dev &item) -> Value { return uint64_t{ item.dscp_retransmit }; } },
		{ "dscp-trimmed", MRC_A_DEV_DSCP_TRIMMED, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.dscp_trimmed = parse_number(what, text, 0, 63U);
		  },
		  [](const mrcnl_dev &item) -> Value { return uint64_t{ item.dscp_trimmed }; } },
		{ "dscp-trimmed-lasthop", MRC_A_DEV_DSCP_TRIMMED_LASTHOP, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.dscp_trimmed_lasthop = parse_number(what, text, 0, 63U);
		  },
		  [](const mrcnl_dev &item) -> Value { return uint64_t{ item.dscp_trimmed_lasthop }; } },
		{ "dscp-control", MRC_A_DEV_DSCP_CONTROL, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.dscp_control = parse_number(what, text, 0, 63U);
		  },
		  [](const mrcnl_dev &item) -> Value { return uint64_t{ item.dscp_control }; } },
		{ "port-high", MRC_A_DEV_PORT_HIGH, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.port_high = parse_switch(what, text);
		  },
		  [](const mrcnl_dev &item) -> Value { return item.port_high != 0; } },
		{ "sender-first", MRC_A_DEV_SENDER_FIRST, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.sender_first = parse_switch(what, text);
		  },
		  [](const mrcnl_dev &item) -> Value { return item.sender_first != 0; } },
		{ "bitmap-msb-first", MRC_A_DEV_BITMAP_MSB_FIRST, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.bitmap_msb_first = parse_switch(what, text);
		  },
		  [](const mrcnl_dev &item) -> Value { return item.bitmap_msb_first != 0; } },
		{ "msn-from-zero", MRC_A_DEV_MSN_FROM_ZERO, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.msn_from_zero = parse_switch(what, text);
		  },
		  [](const mrcnl_dev &item) -> Value { return item.msn_from_zero != 0; } },
		{ "check-control-pkey", MRC_A_DEV_CHECK_CONTROL_PKEY, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.check_control_pkey = parse_switch(what, text);
		  },
		  [](const mrcnl_dev &item) -> Value { return item.check_control_pkey != 0; } },
		{ "max-wimm", MRC_A_DEV_MAX_WIMM, false,
		  [](const char *what, std::string_view text, mrcnl_dev &item) {
			  item.max_wimm = parse_number(what, text, 1, 1024U);
		  },
		  [](const mrcnl_dev &item) -> Value { return uint64_t{ item.max_wimm }; } },
	};

	return table;
}

template <>
mrcnl_dev defaults_of()
{
	mrcnl_dev item = {};

	item.udp_port = 4791;
	item.dscp_trimmable = 26;
	item.dscp_retransmit = 27;
	item.dscp_trimmed = 49;
	item.dscp_trimmed_lasthop = 50;
	item.dscp_control = 48;
	item.max_wimm = 32;
	return item;
}

template <>
Settings<mrcnl_format> settings_of()
{
	static constexpr Setting<mrcnl_format> table[] = {
		{ "state", MRC_A_FORMAT_STATE, false,
		  [](const char *what, std::string_view text, mrcnl_format &item) {
			  item.state = parse_name(what, text, profile_state_names);
		  },
		  [](const mrcnl_format &item) -> Value { return name_of(item.state, profile_state_names); } },
		{ "mode", MRC_A_FORMAT_MODE, true,
		  [](const char *what, std::string_view text, mrcnl_format &item) {
			  item.mode = parse_name(what, text, format_mode_names);
		  },
		  [](const mrcnl_format &item) -> Value { return name_of(item.mode, format_mode_names); } },
		{ "slots", MRC_A_FORMAT_SLOTS, false,
		  [](const char *what, std::string_view text, mrcnl_format &item) {
			  item.slots = parse_slots(what, text);
		  },
		  [](const mrcnl_format &item) -> Value { return slot_widths(item.slots); } },
	};

	return table;
}

template <>
mrcnl_format defaults_of()
{
	mrcnl_format item = {};

	item.state = MRC_PROFILE_STATE_ONLINE;
	return item;
}

template <>
Settings<mrcnl_field> settings_of()
{
	static constexpr Setting<mrcnl_field> table[] = {
		{ "width", MRC_A_FIELD_WIDTH, true,
		  [](const char *what, std::string_view text, mrcnl_field &item) {
			  item.width = parse_number(what, text, 1, 32U);
		  },
		  [](const mrcnl_field &item) -> Value { return uint64_t{ item.width }; } },
		{ "init", MRC_A_FIELD_INIT, false,
		  [](const char *what, std::string_view text, mrcnl_field &item) {
			  item.init = parse_number(what, text, 0, 4294967295U);
		  },
		  [](const mrcnl_field &item) -> Value { return hex(item.init); } },
		{ "mask", MRC_A_FIELD_MASK, false,
		  [](const char *what, std::string_view text, mrcnl_field &item) {
			  item.mask = parse_number(what, text, 0, 4294967295U);
		  },
		  [](const mrcnl_field &item) -> Value { return hex(item.mask); } },
		{ "min", MRC_A_FIELD_MIN_VAL, false,
		  [](const char *what, std::string_view text, mrcnl_field &item) {
			  item.min = parse_number(what, text, 0, 4294967295U);
		  },
		  [](const mrcnl_field &item) -> Value { return uint64_t{ item.min }; } },
		{ "max", MRC_A_FIELD_MAX_VAL, false,
		  [](const char *what, std::string_view text, mrcnl_field &item) {
			  item.max = parse_number(what, text, 0, 4294967295U);
		  },
		  [](const mrcnl_field &item) -> Value { return uint64_t{ item.max }; } },
	};

	return table;
}

template <>
mrcnl_field defaults_of()
{
	mrcnl_field item = {};

	return item;
}

template <>
Settings<mrcnl_profile> settings_of()
{
	static constexpr Setting<mrcnl_profile> table[] = {
		{ "state", MRC_A_PROFILE_STATE, false,
		  [](const char *what, std::string_view text, mrcnl_profile &item) {
			  item.state = parse_name(what, text, profile_state_names);
		  },
		  [](const mrcnl_profile &item) -> Value { return name_of(item.state, profile_state_names); } },
		{ "mode", MRC_A_PROFILE_MODE, true,
		  [](const char *what, std::string_view text, mrcnl_profile &item) {
			  item.mode = parse_name(what, text, profile_mode_names);
		  },
		  [](const mrcnl_profile &item) -> Value { return name_of(item.mode, profile_mode_names); } },
		{ "format", MRC_A_PROFILE_FORMAT, false,
		  [](const char *what, std::string_view text, mrcnl_profile &item) {
			  item.format = parse_number(what, text, 0, 18446744073709551615U);
		  },
		  [](const mrcnl_profile &item) -> Value { return uint64_t{ item.format }; } },
		{ "count", MRC_A_PROFILE_COUNT, false,
		  [](const char *what, std::string_view text, mrcnl_profile &item) {
			  item.count = parse_number(what, text, 1, 4096U);
		  },
		  [](const mrcnl_profile &item) -> Value { return uint64_t{ item.count }; } },
		{ "min-active", MRC_A_PROFILE_MIN_ACTIVE, false,
		  [](const char *what, std::string_view text, mrcnl_profile &item) {
			  item.min_active = parse_number(what, text, 0, 4096U);
		  },
		  [](const mrcnl_profile &item) -> Value { return uint64_t{ item.min_active }; } },
		{ "seed", MRC_A_PROFILE_SEED, false,
		  [](const char *what, std::string_view text, mrcnl_profile &item) {
			  item.seed = parse_number(what, text, 0, 18446744073709551615U);
		  },
		  [](const mrcnl_profile &item) -> Value { return uint64_t{ item.seed }; } },
		{ "events", MRC_A_PROFILE_EVENTS, false,
		  [](const char *what, std::string_view text, mrcnl_profile &item) {
			  item.events = parse_flags(what, text, ev_event_mask_names);
		  },
		  [](const mrcnl_profile &item) -> Value { return flag_names(item.events, ev_event_mask_names); } },
	};

	return table;
}

template <>
mrcnl_profile defaults_of()
{
	mrcnl_profile item = {};

	item.state = MRC_PROFILE_STATE_ONLINE;
	item.events = MRC_EV_EVENT_MASK_GOOD | MRC_EV_EVENT_MASK_BAD;
	return item;
}

template <>
Settings<mrcnl_cc> settings_of()
{
	static constexpr Setting<mrcnl_cc> table[] = {
		{ "state", MRC_A_CC_STATE, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.state = parse_name(what, text, profile_state_names);
		  },
		  [](const mrcnl_cc &item) -> Value { return name_of(item.state, profile_state_names); } },
		{ "algorithm", MRC_A_CC_ALGORITHM, true,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.algorithm = parse_name(what, text, cc_kind_names);
		  },
		  [](const mrcnl_cc &item) -> Value { return name_of(item.algorithm, cc_kind_names); } },
		{ "base-rtt", MRC_A_CC_BASE_RTT, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.base_rtt = parse_time(what, text, 4294967295U);
		  },
		  [](const mrcnl_cc &item) -> Value { return exact_time(item.base_rtt); } },
		{ "max-cwnd", MRC_A_CC_MAX_CWND, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.max_cwnd = parse_size(what, text, 1073741824U);
		  },
		  [](const mrcnl_cc &item) -> Value { return exact_size(item.max_cwnd); } },
		{ "target-delay", MRC_A_CC_TARGET_DELAY, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.target_delay = parse_time(what, text, 4294967295U);
		  },
		  [](const mrcnl_cc &item) -> Value { return exact_time(item.target_delay); } },
		{ "qa-threshold", MRC_A_CC_QA_THRESHOLD, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.qa_threshold = parse_time(what, text, 4294967295U);
		  },
		  [](const mrcnl_cc &item) -> Value { return exact_time(item.qa_threshold); } },
		{ "adjust-period", MRC_A_CC_ADJUST_PERIOD, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.adjust_period = parse_time(what, text, 4294967295U);
		  },
		  [](const mrcnl_cc &item) -> Value { return exact_time(item.adjust_period); } },
		{ "adjust-bytes", MRC_A_CC_ADJUST_BYTES, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.adjust_bytes = parse_size(what, text, 1073741824U);
		  },
		  [](const mrcnl_cc &item) -> Value { return exact_size(item.adjust_bytes); } },
		{ "fi", MRC_A_CC_FI, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.fi = parse_size(what, text, 1073741824U);
		  },
		  [](const mrcnl_cc &item) -> Value { return exact_size(item.fi); } },
		{ "eta", MRC_A_CC_ETA, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.eta = parse_size(what, text, 1073741824U);
		  },
		  [](const mrcnl_cc &item) -> Value { return exact_size(item.eta); } },
		{ "fi-scale", MRC_A_CC_FI_SCALE, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.fi_scale = parse_ratio(what, text, 1048576U / MRCNL_RATIO_ONE);
		  },
		  [](const mrcnl_cc &item) -> Value { return ratio(item.fi_scale); } },
		{ "gamma", MRC_A_CC_GAMMA, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.gamma = parse_ratio(what, text, 65536U / MRCNL_RATIO_ONE);
		  },
		  [](const mrcnl_cc &item) -> Value { return ratio(item.gamma); } },
		{ "max-md-jump", MRC_A_CC_MAX_MD_JUMP, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.max_md_jump = parse_ratio(what, text, 65536U / MRCNL_RATIO_ONE);
		  },
		  [](const mrcnl_cc &item) -> Value { return ratio(item.max_md_jump); } },
		{ "qa-gate", MRC_A_CC_QA_GATE, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.qa_gate = parse_number(what, text, 0, 31U);
		  },
		  [](const mrcnl_cc &item) -> Value { return uint64_t{ item.qa_gate }; } },
		{ "disable-qa", MRC_A_CC_DISABLE_QA, false,
		  [](const char *what, std::string_view text, mrcnl_cc &item) {
			  item.disable_qa = parse_switch(what, text);
		  },
		  [](const mrcnl_cc &item) -> Value { return item.disable_qa != 0; } },
	};

	return table;
}

template <>
mrcnl_cc defaults_of()
{
	mrcnl_cc item = {};

	item.state = MRC_PROFILE_STATE_ONLINE;
	return item;
}

template <>
Settings<mrcnl_patch> settings_of()
{
	static constexpr Setting<mrcnl_patch> table[] = {
		{ "from", MRC_A_PATCH_FROM, true,
		  [](const char *what, std::string_view text, mrcnl_patch &item) {
			  item.from = parse_name(what, text, patch_from_names);
		  },
		  [](const mrcnl_patch &item) -> Value { return name_of(item.from, patch_from_names); } },
		{ "shift", MRC_A_PATCH_SHIFT, false,
		  [](const char *what, std::string_view text, mrcnl_patch &item) {
			  item.shift = parse_number(what, text, 0, 127U);
		  },
		  [](const mrcnl_patch &item) -> Value { return uint64_t{ item.shift }; } },
		{ "width", MRC_A_PATCH_WIDTH, true,
		  [](const char *what, std::string_view text, mrcnl_patch &item) {
			  item.width = parse_number(what, text, 1, 32U);
		  },
		  [](const mrcnl_patch &item) -> Value { return uint64_t{ item.width }; } },
		{ "offset", MRC_A_PATCH_OFFSET, true,
		  [](const char *what, std::string_view text, mrcnl_patch &item) {
			  item.offset = parse_number(what, text, 0, 255U);
		  },
		  [](const mrcnl_patch &item) -> Value { return uint64_t{ item.offset }; } },
		{ "add", MRC_A_PATCH_ADD, false,
		  [](const char *what, std::string_view text, mrcnl_patch &item) {
			  item.add = parse_signed(what, text);
		  },
		  [](const mrcnl_patch &item) -> Value { return signed_number(item.add); } },
	};

	return table;
}

template <>
mrcnl_patch defaults_of()
{
	mrcnl_patch item = {};

	return item;
}

template <>
Settings<mrcnl_route> settings_of()
{
	static constexpr Setting<mrcnl_route> table[] = {
		{ "profile", MRC_A_ROUTE_PROFILE, false,
		  [](const char *what, std::string_view text, mrcnl_route &item) {
			  item.profile = parse_number(what, text, 0, 18446744073709551615U);
		  },
		  [](const mrcnl_route &item) -> Value { return uint64_t{ item.profile }; } },
		{ "cc", MRC_A_ROUTE_CC, false,
		  [](const char *what, std::string_view text, mrcnl_route &item) {
			  item.cc = parse_number(what, text, 0, 18446744073709551615U);
		  },
		  [](const mrcnl_route &item) -> Value { return uint64_t{ item.cc }; } },
		{ "template", MRC_A_ROUTE_TEMPLATE, false,
		  [](const char *what, std::string_view text, mrcnl_route &item) {
			  item.tmpl = parse_path(what, text);
		  },
		  [](const mrcnl_route &item) -> Value { return path_words(item.tmpl); } },
		{ "source", MRC_A_ROUTE_SOURCE, false,
		  [](const char *what, std::string_view text, mrcnl_route &item) {
			  item.source = parse_address(what, text);
		  },
		  [](const mrcnl_route &item) -> Value { return address_text(item.source); } },
	};

	return table;
}

template <>
mrcnl_route defaults_of()
{
	mrcnl_route item = {};

	return item;
}

} // namespace mrcctl
