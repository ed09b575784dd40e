// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <set>

#include <fmt/core.h>

#include "greet.h"
#include "interrupt.h"
#include "lookup.h"
#include "prober.h"
#include "settings.h"

namespace mrcctl {
namespace {

using namespace std::chrono_literals;

// The first dynamic port, with no flow label.
constexpr uint32_t default_entropy = 0xc000;
constexpr uint32_t max_count = 1'000'000;

struct Request {
	const char *dev;
	// What all its probes share. With plane 0, every plane is meant.
	mrcnl_probe probe = {};
	ProbePlan plan = { .interval = 100ms };
	uint64_t profile = 0;
	const char *ev = nullptr;
	// An entropy or a path was given, so no profile comes into it.
	bool raw = false;
};

struct Targets {
	std::vector<mrcnl_probe> probes;
	// Empty without a profile.
	Words names;
};

void take_option(Arguments &args, std::string_view name, Request &request)
{
	if (name == "profile")
		request.profile = parse_number(name, args.value(name), 1, UINT64_MAX);
	else if (name == "ev")
		request.ev = args.value(name);
	else if (name == "plane")
		request.probe.plane = args.number(name, 1, MRCNL_MAX_PLANES);
	else if (name == "entropy")
		request.probe.entropy = args.number(name, 0, UINT32_MAX);
	else if (name == "path")
		request.probe.path = parse_path(name, args.value(name));
	else if (name == "source")
		request.probe.source = parse_address(name, args.value(name));
	else if (name == "dscp")
		request.probe.dscp = args.number(name, 0, 63);
	else if (name == "size")
		request.probe.size = args.number(name, 1, MRCNL_MAX_PROBE_SIZE);
	else if (name == "count")
		request.plan.rounds = args.number(name, 1, max_count);
	else if (name == "interval")
		request.plan.interval = args.time(name);
	else if (name == "timeout")
		request.plan.timeout = args.time(name);
	else
		unknown_setting(name);
}

Request take_request(Arguments &args)
{
	Request request = { args.name("DEV") };
	std::set<std::string_view> given;

	request.probe.peer = parse_address("PEER", args.word("PEER"));
	request.probe.entropy = default_entropy;
	while (!args.empty()) {
		std::string_view name = args.word("SETTING");

		if (!given.insert(name).second)
			throw UsageError(fmt::format("{} is given twice", name));
		take_option(args, name, request);
	}

	if (!request.plan.timeout.count())
		throw UsageError("timeout cannot be 0");
	request.raw = given.contains("entropy") || given.contains("path");
	if (request.raw && (request.profile || request.ev))
		throw UsageError("entropy and path cannot go with profile or ev");
	return request;
}

Targets plane_targets(Kernel &kernel, const Request &request)
{
	Targets targets;

	if (request.ev)
		throw std::runtime_error("the route to the peer has no EV profile; name one");
	if (request.probe.plane)
		return { { request.probe }, {} };

	for (const mrcnl_plane &plane : kernel.list(mrcnl_list_planes, request.dev))
		targets.probes.emplace_back(request.probe).plane = plane.number;
	if (targets.probes.empty())
		throw std::runtime_error("the device has no plane");
	return targets;
}

// A profile may list EVs for planes that the device lacks. QPs pass over those too.
std::vector<mrcnl_ev_info> choose_evs(Kernel &kernel, const Request &request, uint64_t profile,
				      unsigned bits)
{
	uint32_t planes = kernel.list(mrcnl_list_devs, request.dev).at(0).planes;
	std::vector<mrcnl_ev_info> evs = kernel.list(mrcnl_list_evs, request.dev, profile);
	mrcnl_ev wanted = request.ev ? parse_ev("ev", request.ev, bits) : mrcnl_ev{};

	if (!evs.empty() && !evs.front().expanded.length)
		throw std::runtime_error(fmt::format("EV profile {} is not online", profile));
	if (request.probe.plane)
		planes &= 1U << request.probe.plane;

	std::erase_if(evs, [&](const mrcnl_ev_info &info) {
		return !(planes & 1U << info.ev.plane) ||
		       (request.ev && ev_text(info.ev, bits) != ev_text(wanted, bits));
	});
	if (evs.empty())
		throw std::runtime_error(fmt::format(
			"EV profile {} has no such EV on the device's planes", profile));
	return evs;
}

Targets profile_targets(Kernel &kernel, const Request &request, uint64_t profile)
{
	EvNotation notation(kernel, request.dev, profile);
	std::vector<mrcnl_ev_info> evs = choose_evs(kernel, request, profile, notation.bits);
	Targets targets = { { evs.size(), request.probe }, Words(evs.size()) };

	for (size_t i = 0; i < evs.size(); i++) {
		targets.probes[i].plane = evs[i].ev.plane;
		targets.probes[i].entropy = evs[i].entropy;
		if (notation.srv6)
			targets.probes[i].path = evs[i].expanded;
		targets.names[i] = ev_text(evs[i].ev, notation.bits);
	}
	return targets;
}

Targets find_targets(Kernel &kernel, const Request &request)
{
	uint64_t profile = request.profile;

	if (!profile && !request.raw)
		if (auto route = kernel.find(mrcnl_get_route, request.dev, &request.probe.peer))
			profile = route->profile;
	return profile ? profile_targets(kernel, request, profile) : plane_targets(kernel, request);
}

Line describe(const ProbeResult &result)
{
	double loss = result.sent ? 1 - static_cast<double>(result.received) / result.sent : 0;
	Line line = { { "sent", result.sent },
		      { "received", result.received },
		      { "loss", Quantity{ fmt::format("{:.3g}%", 100 * loss), loss } } };

	if (result.received)
		line.insert(line.end(),
			    { { "rtt-min", rounded_time(result.min_rtt) },
			      { "rtt-avg", rounded_time(result.total_rtt / result.received) },
			      { "rtt-max", rounded_time(result.max_rtt) } });
	if (result.unroutable)
		line.push_back({ "error", "no-route" });
	else if (result.too_big)
		line.push_back({ "error", "too-big" });
	return line;
}

void run(Context &context)
{
	Request request = take_request(context.args);
	Targets targets = find_targets(context.kernel, request);

	if (!request.probe.path.length)
		greet_peer(context.kernel, request.dev, request.probe.source, request.probe.peer,
			   Greeting::as_a_qp_would);
	catch_interrupts();

	std::vector<ProbeResult> results =
		probe_paths(context.kernel, request.dev, targets.probes, request.plan);
	std::vector<Record> records;

	for (size_t i = 0; i < results.size(); i++) {
		Line line = describe(results[i]);

		if (!targets.names.empty())
			line.insert(line.begin(), { "ev", targets.names[i] });
		line.insert(line.begin(), { { "plane", targets.probes[i].plane },
					    { "entropy", hex(targets.probes[i].entropy) } });
		records.push_back({ line });
		if (!results[i].received)
			context.exit_status = EXIT_FAILURE;
	}
	print(records, context.format);
}

constexpr Verb verbs[] = {
	{ "", "DEV PEER [SETTING VALUE]...",
	  "Send EV probes to the MRC device at address PEER, and show each path's RTT and loss.\n"
	  "By default it probes every EV of the route's profile, or else one path on each plane.\n"
	  "Denied EVs and planes are probed too. It fails if any path gave no answer at all.\n"
	  "  profile ID      every EV of this profile\n"
	  "  ev EV           only this EV of the profile\n"
	  "  plane N         only this plane\n"
	  "  entropy N       one path: flow label << 16 | UDP source port\n"
	  "  path PATH       one SRv6 path: DESTINATION, or DESTINATION,SEGMENT with an SRH\n"
	  "  source ADDRESS  one of the device's own\n"
	  "  dscp N          by default, that of data that is not trimmed\n"
	  "  size N          pad each probe to an IP packet of N bytes, to test the MTU\n"
	  "  count N         probes for each path; 3\n"
	  "  interval TIME   between those of one path; 100ms\n"
	  "  timeout TIME    after which a probe is lost; 1s",
	  run },
};

} // namespace

const Object probe_object = { "probe", "ping one path, or every EV of a profile", verbs };

} // namespace mrcctl
