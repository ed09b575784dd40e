// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "configuration.h"

#include <array>

namespace {

const char *const dev = Rig::device, *const srv6_route = "an SRv6 route";
constexpr uint64_t port_format = 1, srv6_format = 2, explicit_profile = 2, srv6_profile = 3;

const mrcnl_ev first_ev = { 1, { 0xc0, 1 }, false, false };
const mrcnl_ev second_ev = { 1, { 0xc0, 2 }, false, false };
const mrcnl_ev spare_ev = { 1, { 0xc0, 3 }, false, false };

Change format(const char *name, uint64_t id, mrc_format_mode mode, mrcnl_bytes slots)
{
	const mrcnl_format format = { "", id, MRC_PROFILE_STATE_ONLINE, mode, slots, 0 };

	return { name, [=](mrcnl *nl) { return mrcnl_set_format(nl, dev, &format, MRCNL_ALL); },
		 [=](mrcnl *nl) { return mrcnl_del_format(nl, dev, id); } };
}

Change profile(const char *name, uint64_t id, mrc_profile_mode mode, uint64_t format,
	       const mrcnl_fields &fields = {}, const std::vector<mrcnl_ev> &evs = {})
{
	mrcnl_profile profile = {};

	profile.id = id;
	profile.format = format;
	profile.state = MRC_PROFILE_STATE_ONLINE;
	profile.mode = mode;
	profile.count = evs.empty() ? 8 : evs.size();
	profile.events = MRC_EV_EVENT_MASK_GOOD | MRC_EV_EVENT_MASK_BAD;
	profile.fields = fields;
	return { name,
		 [=](mrcnl *nl) {
			 return mrcnl_set_profile(nl, dev, &profile, MRCNL_ALL, evs.data(),
						  evs.size());
		 },
		 [=](mrcnl *nl) { return mrcnl_del_profile(nl, dev, id); } };
}

Request set_nscc(uint32_t max_cwnd)
{
	mrcnl_cc cc = {};

	cc.id = nscc_profile;
	cc.state = MRC_PROFILE_STATE_ONLINE;
	cc.algorithm = MRC_CC_KIND_NSCC;
	cc.base_rtt = 1000000;
	cc.max_cwnd = max_cwnd;
	return [=](mrcnl *nl) { return mrcnl_set_cc(nl, dev, &cc, MRCNL_ALL); };
}

Change route(const char *name, const in6_addr &prefix, uint32_t length, uint64_t profile,
	     const mrcnl_patches &patches = {})
{
	mrcnl_route route = { "", prefix, length, profile, nscc_profile, {}, patches, {}, {} };

	if (patches.count) {
		route.tmpl = { MRCNL_EV_SIZE, { 0xfc, 0xbb } };
		route.source = ipv6_link.own;
	}
	return { name, [=](mrcnl *nl) { return mrcnl_set_route(nl, dev, &route, MRCNL_ALL); },
		 [=](mrcnl *nl) { return mrcnl_del_route(nl, dev, &prefix, length); } };
}

Request set_interop(uint32_t on)
{
	return [=](mrcnl *nl) {
		mrcnl_dev settings = {};

		settings.port_high = settings.sender_first = on;
		settings.dscp_control = 48 - on;
		return mrcnl_set_dev(nl, dev, &settings,
				     MRCNL_ATTR(MRC_A_DEV_PORT_HIGH) |
					     MRCNL_ATTR(MRC_A_DEV_SENDER_FIRST) |
					     MRCNL_ATTR(MRC_A_DEV_DSCP_CONTROL));
	};
}

Request deny_plane(bool denied)
{
	return [=](mrcnl *nl) { return mrcnl_deny_plane(nl, dev, 2, denied, false); };
}

Request deny_ev(bool denied)
{
	mrcnl_ev ev = first_ev;

	ev.denied = denied;
	return [=](mrcnl *nl) { return mrcnl_deny_evs(nl, dev, explicit_profile, &ev, 1); };
}

Request replace_ev(const mrcnl_ev &from, const mrcnl_ev &to)
{
	return [=](mrcnl *nl) {
		return mrcnl_replace_evs(nl, dev, explicit_profile, &from, 1, &to, 1, false);
	};
}

// The last argument of @call is for its answer, which is not wanted.
template <typename Answer, typename Call, typename... Arguments>
Request ask(Call call, Arguments... arguments)
{
	return [=](mrcnl *nl) {
		Answer answer = {};
		const int result = call(nl, dev, arguments..., &answer);

		if constexpr (std::is_pointer_v<Answer>)
			free(answer);
		return std::min(result, 0);
	};
}

template <typename Item>
void append(Bytes &bytes, const Item &item)
{
	const auto *start = reinterpret_cast<const uint8_t *>(&item);

	bytes.insert(bytes.end(), start, start + sizeof(item));
}

template <typename Item>
void append_all(Bytes &bytes, int (*list)(mrcnl *, const char *, Item **), mrcnl *netlink)
{
	for (const Item &item : listed<Item>(list, netlink, dev))
		append(bytes, item);
}

} // namespace

const std::vector<Change> changes = {
	format("a format of ports", port_format, MRC_FORMAT_MODE_UDP, { 1, { 16 } }),
	format("an SRv6 format", srv6_format, MRC_FORMAT_MODE_SRV6, { 2, { 32, 16 } }),
	profile("an automatic profile", automatic_profile, MRC_PROFILE_MODE_AUTO, 0),
	profile("an explicit profile", explicit_profile, MRC_PROFILE_MODE_EXPLICIT, port_format, {},
		{ first_ev, second_ev }),
	profile("a generated profile", srv6_profile, MRC_PROFILE_MODE_GENERATED, srv6_format,
		{ 2, { { 32, 0xfcbbbb00, 0, 0, 0 }, { 16, 0x100, 0xff, 1, 9 } } }),
	{ "a CC profile", set_nscc(1 << 20),
	  [](mrcnl *nl) { return mrcnl_del_cc(nl, dev, nscc_profile); } },
	route("an IPv4 route", ipv4_link.peer, 128, explicit_profile),
	route(srv6_route, ipv6_link.peer, 128, srv6_profile),
	route("a route with a template", address("fd00:7::"), 64, automatic_profile,
	      { 2, { { MRC_PATCH_FROM_EV, 0, 8, 32, 0 }, { MRC_PATCH_FROM_PEER, 0, 8, 48, -1 } } }),
	{ "a CC profile's change", set_nscc(1 << 16), set_nscc(1 << 20) },
	{ "an EV's denial", deny_ev(true), deny_ev(false) },
	{ "an EV's replacement", replace_ev(second_ev, spare_ev), replace_ev(spare_ev, second_ev) },
	{ "a plane", [](mrcnl *nl) { return mrcnl_add_plane(nl, dev, 2, "spare", false); },
	  [](mrcnl *nl) { return mrcnl_del_plane(nl, dev, 2); } },
	{ "a plane's denial", deny_plane(true), deny_plane(false) },
	{ "the device's settings", set_interop(1), set_interop(0) },
};

std::vector<std::pair<const char *, Request>> questions(uint32_t qpn)
{
	const mrcnl_probe plain = { "", 1, {}, ipv4_link.peer, 1, 0xc001, 0, {}, 0, 0, 0,
				    "", 0, 0,  false };
	const mrcnl_probe routed = {
		"", 2, ipv6_link.own, ipv6_link.peer, 1, 7, 9, { 16, { 0xfc, 0xbb } }, 0, 0, 2, "",
		0,  0, false
	};

	return {
		{ "a probe",
		  [=](mrcnl *nl) { return mrcnl_send_probe(nl, dev, &plain, MRCNL_EV_PROBE); } },
		{ "a port status",
		  [=](mrcnl *nl) { return mrcnl_send_probe(nl, dev, &routed, MRCNL_ALL); } },
		{ "the device", ask<mrcnl_dev>(mrcnl_get_dev) },
		{ "a plane", ask<mrcnl_plane>(mrcnl_get_plane, 1) },
		{ "a format", ask<mrcnl_format>(mrcnl_get_format, srv6_format) },
		{ "a profile", ask<mrcnl_profile>(mrcnl_get_profile, srv6_profile) },
		{ "a CC profile", ask<mrcnl_cc>(mrcnl_get_cc, nscc_profile) },
		{ "a route", ask<mrcnl_route>(mrcnl_get_route, &ipv6_link.stranger) },
		{ "a path",
		  ask<mrcnl_probe>(mrcnl_get_path, &ipv6_link.stranger, 1, 0xc001, &in6addr_any) },
		{ "a QP", ask<mrcnl_qp>(mrcnl_get_qp, qpn) },
		{ "the counters", ask<mrcnl_stats *>(mrcnl_list_stats) },
		{ "the routes", ask<mrcnl_route *>(mrcnl_list_routes) },
		{ "the QPs", ask<mrcnl_qp *>(mrcnl_list_qps) },
		{ "a profile's EVs", ask<mrcnl_ev_info *>(mrcnl_list_evs, srv6_profile) },
		{ "a QP's EVs", ask<mrcnl_qp_ev *>(mrcnl_list_qp_evs, qpn) },
	};
}

Bytes configuration_of(mrcnl *netlink)
{
	Bytes bytes;

	append_all(bytes, mrcnl_list_devs, netlink);
	append_all(bytes, mrcnl_list_formats, netlink);
	append_all(bytes, mrcnl_list_ccs, netlink);
	append_all(bytes, mrcnl_list_routes, netlink);
	for (const mrcnl_plane &plane : listed<mrcnl_plane>(mrcnl_list_planes, netlink, dev))
		append(bytes, std::array{ plane.number, plane.ifindex, plane.denied });
	for (const auto &profile : listed<mrcnl_profile>(mrcnl_list_profiles, netlink, dev)) {
		append(bytes, profile);
		if (profile.mode == MRC_PROFILE_MODE_EXPLICIT)
			for (const auto &info :
			     listed<mrcnl_ev_info>(mrcnl_list_evs, netlink, dev, profile.id))
				append(bytes, info.ev);
	}
	return bytes;
}

void set_up_srv6(mrcnl *netlink)
{
	for (const Change &change : changes) {
		must(-change.make(netlink));
		if (change.name == srv6_route)
			return;
	}
}
