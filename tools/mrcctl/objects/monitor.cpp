// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <ctime>

#include <fmt/core.h>

#include "interrupt.h"
#include "lookup.h"

namespace mrcctl {
namespace {

std::string time_now()
{
	char seconds[sizeof("2000-01-01T00:00:00")];
	timespec now;
	tm parts;

	clock_gettime(CLOCK_REALTIME, &now);
	std::strftime(seconds, sizeof(seconds), "%FT%T", gmtime_r(&now.tv_sec, &parts));
	return fmt::format("{}.{:06}Z", seconds, now.tv_nsec / 1000);
}

// The profile, or its device, may be gone by the time that its event is read.
std::optional<std::string> name_ev(Kernel &kernel, const mrcnl_ev_event &event)
{
	mrcnl_profile profile;
	mrcnl_format format;

	if (!event.value.length ||
	    mrcnl_get_profile(kernel.handle(), event.dev, event.profile, &profile))
		return std::nullopt;

	bool has_format = !mrcnl_get_format(kernel.handle(), event.dev, profile.format, &format);
	unsigned bits = ev_bits(profile, has_format ? &format : nullptr);

	return fmt::format("{}/{}", event.plane, ev_value_text(event.value.bytes, bits));
}

Line describe(Kernel &kernel, const mrcnl_ev_event &event)
{
	Line line = { { "event", event.whole_plane ? "qp-plane" : "ev" },
		      { "dev", event.dev },
		      { "state", name_of(event.state, path_state_names) },
		      { "plane", event.plane } };

	if (std::optional<std::string> name = name_ev(kernel, event))
		line.push_back({ "ev", *name });
	if (!event.whole_plane)
		line.push_back({ "entropy", hex(event.entropy) });
	line.insert(line.end(), { { "profile", event.profile },
				  { "qpn", event.qpn },
				  { "peer", address_text(event.peer) },
				  { "reason", event.reason },
				  { "dropped", event.dropped } });
	return line;
}

Line describe(const mrcnl_plane &plane, bool deleted)
{
	Line line = { { "event", "plane" },
		      { "dev", plane.dev },
		      { "state", deleted ? "deleted" : name_of(plane.state, link_state_names) },
		      { "plane", plane.number } };

	if (!deleted)
		line.insert(line.end(),
			    { { "netdev", plane.netdev }, { "denied", plane.denied != 0 } });
	return line;
}

Line describe(const mrcnl_path_mtu &event)
{
	Line line = { { "event", "path-mtu" },
		      { "dev", event.dev },
		      { "state", name_of(event.state, path_state_names) },
		      { "plane", event.plane },
		      { "peer", address_text(event.peer) },
		      { "needed", event.needed } };

	if (event.state == MRC_PATH_STATE_BAD)
		line.insert(line.end(),
			    { { "mtu", event.mtu }, { "own-port", event.own_port != 0 } });
	return line;
}

void report(Line line, Format format)
{
	line.insert(line.begin(), { "time", time_now() });
	print_now({ line }, format);
}

void report(Context &context, const char *dev, const mrcnl_event &event)
{
	auto is_wanted = [&](const char *name) { return !dev || !std::strcmp(dev, name); };

	if (event.command == MRC_CMD_EV_NTF) {
		if (is_wanted(event.ev_event.dev))
			report(describe(context.kernel, event.ev_event), context.format);
	} else if (event.command == MRC_CMD_PATH_MTU_NTF) {
		if (is_wanted(event.path_mtu.dev))
			report(describe(event.path_mtu), context.format);
	} else if (is_wanted(event.plane.dev)) {
		report(describe(event.plane, event.command == MRC_CMD_PLANE_DEL_NTF),
		       context.format);
	}
}

void run(Context &context)
{
	const char *dev = context.args.device_filter();
	Kernel &kernel = context.kernel;

	// Or else a wrong name would look like a quiet fabric.
	if (dev)
		kernel.list(mrcnl_list_devs, dev);
	catch_interrupts();

	int fd = kernel.call(mrcnl_subscribe, MRC_MCGRP_EVENTS);

	while (!interrupted()) {
		mrcnl_event event;
		int result = mrcnl_next_event(kernel.handle(), &event);

		if (result == -ENOBUFS)
			report({ { "event", "overrun" } }, context.format);
		else if (kernel.check(result))
			report(context, dev, event);
		else
			wait_until(Clock::time_point::max(), fd);
	}
}

constexpr Verb verbs[] = {
	{ "", "[DEV]",
	  "Print a line whenever a plane changes, a QP takes a path out of use or back, or\n"
	  "a plane's MTU on the way to a peer proves too small or is mended.\n"
	  "It runs until it is interrupted. With -j, each line is a JSON object.",
	  run },
};

} // namespace

const Object monitor_object = { "monitor", "watch paths and planes fail and recover", verbs };

} // namespace mrcctl
