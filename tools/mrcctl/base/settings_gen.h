/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Do not edit directly, auto-generated from drivers/mrc/admin/mrc.yaml */

#define DEV_SETTINGS_HELP \
	"\n  udp-port N                 destination port, 1 to 65535" \
	"\n  dscp-no-trim N             DSCP, 0 to 63, of data that must not be trimmed" \
	"\n  dscp-trimmable N           of data that may be trimmed" \
	"\n  dscp-retransmit N          of data that is sent again" \
	"\n  dscp-trimmed N             that a switch gives to a packet that it trims" \
	"\n  dscp-trimmed-lasthop N     the same, for the last switch of a path" \
	"\n  dscp-control N             of acknowledgements and port status" \
	"\n  max-wimm N                 WriteIMMs in flight, 1 to 1024, for QPs that set none" \
	"\nEach of these takes the other reading of a point on which MRC 1.0 is unclear:" \
	"\n  port-high on|off           the UDP source port is the high half of an EV" \
	"\n  sender-first on|off        a SACK's or NACK's spdcid is its own sender's QPN" \
	"\n  bitmap-msb-first on|off    the top bit of a SACK's bitmap stands for its base" \
	"\n  msn-from-zero on|off       the first MSN and RQMSN are 0" \
	"\n  check-control-pkey on|off  check the P_Key of SACKs, NACKs and probes too"

#define FORMAT_SETTINGS_HELP \
	"\n  state online|offline  a new one is online" \
	"\n  mode udp|stev|srv6    up to 16, 32 or 256 bits: port, flow label too, or SRv6 path" \
	"\n  slots WIDTH,...       the bits in each part of an expanded EV"

#define FIELD_SETTINGS_HELP \
	"\n  width BITS                    up to 32" \
	"\n  init N                        the constant part" \
	"\n  mask N                        the positions that are filled from the EV" \
	"\n  min N                         the least that a generated EV puts there" \
	"\n  max N                         the greatest"

#define PROFILE_SETTINGS_HELP \
	"\n  state online|offline          a new one is online" \
	"\n  mode auto|explicit|generated  EVs for ECMP, those listed, or from the fields' ranges" \
	"\n  format ID                     needed unless the mode is auto" \
	"\n  count N                       EVs over all planes, up to 4096" \
	"\n  min-active N                  take no EV for bad while only so many are left" \
	"\n  seed N                        picks automatic and generated EVs" \
	"\n  events good,bad|good|bad|none  the changes that monitor reports"

#define CC_SETTINGS_HELP \
	"\n  state online|offline          a new one is online" \
	"\n  algorithm adaptive|nscc|none  NSCC that measures the path, NSCC as set, or no window" \
	"\nOnly nscc has the rest. It needs the first two, and derives those that are 0." \
	"\n  base-rtt TIME                 of a full packet on an empty path, such as 12us" \
	"\n  max-cwnd SIZE                 the greatest window, such as 256KiB" \
	"\n  target-delay TIME             queueing delay to aim for" \
	"\n  qa-threshold TIME             queueing delay that calls for quick adapt" \
	"\n  adjust-period TIME            growth is applied at least this often" \
	"\n  adjust-bytes SIZE             and whenever this much has been acknowledged" \
	"\n  fi SIZE                       growth per round trip with delay and no mark" \
	"\n  eta SIZE                      growth per period in any case" \
	"\n  fi-scale RATIO                growth per byte acknowledged in fast increase, such as 0.25" \
	"\n  gamma RATIO                   weighs the excess delay in a decrease" \
	"\n  max-md-jump RATIO             the least factor that one decrease may apply" \
	"\n  qa-gate N                     quick adapt needs under max-cwnd >> N delivered in a period" \
	"\n  disable-qa on|off             no quick adapt"

#define PATCH_SETTINGS_HELP \
	"\n  from plane|ev|peer   the plane's number, the UDP source port, or the peer's address" \
	"\n  shift BITS           how many of its low bits to pass over" \
	"\n  width BITS           how many to take then, up to 32" \
	"\n  offset BITS          where they go, from the start of the template" \
	"\n  add N                is added first, and may be negative"

#define ROUTE_SETTINGS_HELP \
	"\n  profile ID           the EV profile, or 0 for the default" \
	"\n  cc ID                the CC profile, or 0 for the default" \
	"\n  template PATH        for SRv6: DESTINATION, or DESTINATION,SEGMENT with an SRH; or none" \
	"\n  source ADDRESS       of the outer header, or :: for the endpoint's own"

inline constexpr const char *link_state_names[] = {
	"down",
	"up",
};

inline constexpr const char *profile_state_names[] = {
	"offline",
	"online",
};

inline constexpr const char *format_mode_names[] = {
	"udp",
	"stev",
	"srv6",
};

inline constexpr const char *profile_mode_names[] = {
	"auto",
	"explicit",
	"generated",
};

inline constexpr const char *ev_event_mask_names[] = {
	"good",
	"bad",
};

inline constexpr const char *path_state_names[] = {
	"good",
	"skip",
	"bad",
	"denied",
};

inline constexpr const char *cc_kind_names[] = {
	"adaptive",
	"nscc",
	"none",
};

inline constexpr const char *patch_from_names[] = {
	"plane",
	"ev",
	"peer",
};

inline constexpr const char *qp_kind_names[] = {
	"mrc",
	"rc",
};

inline constexpr const char *qp_phase_names[] = {
	"init",
	"rtr",
	"rts",
	"error",
};

inline constexpr const char *hello_state_names[] = {
	"none",
	"asking",
	"settled",
};

template <>
Settings<mrcnl_dev> settings_of();
template <>
mrcnl_dev defaults_of();

template <>
Settings<mrcnl_format> settings_of();
template <>
mrcnl_format defaults_of();

template <>
Settings<mrcnl_field> settings_of();
template <>
mrcnl_field defaults_of();

template <>
Settings<mrcnl_profile> settings_of();
template <>
mrcnl_profile defaults_of();

template <>
Settings<mrcnl_cc> settings_of();
template <>
mrcnl_cc defaults_of();

template <>
Settings<mrcnl_patch> settings_of();
template <>
mrcnl_patch defaults_of();

template <>
Settings<mrcnl_route> settings_of();
template <>
mrcnl_route defaults_of();
