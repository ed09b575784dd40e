// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcctl map.
#include <fmt/core.h>

#include "command.h"
#include "document.h"
#include "file.h"
#include "gids.h"
#include "survey.h"
#include "text.h"

namespace mrcctl {
namespace map {
namespace {

constexpr uint32_t max_count = 1'000'000;
constexpr uint32_t least_size = 256;

bool accept_option(Arguments &args, Request &request)
{
	if (args.accept("count"))
		request.plan.rounds = parse_number("count", args.value("count"), 1, max_count);
	else if (args.accept("loss"))
		request.limits.loss =
			parse_ratio("loss", args.value("loss"), 1) / double{ MRCNL_RATIO_ONE };
	else if (args.accept("timeout"))
		request.plan.timeout = args.time("timeout");
	else if (args.accept("interval"))
		request.interval = args.time("interval");
	else if (args.accept("size"))
		request.size = args.number("size", least_size, MRCNL_MAX_PROBE_SIZE);
	else if (args.accept("fabric"))
		request.design = fabric::parse(
			config::read_file(args.value("fabric"), config::max_file_size));
	else
		return false;
	return true;
}

Request read_request(Context &context)
{
	Request request;

	if (!context.args.empty() && !accept_option(context.args, request))
		request.dev = context.args.name("DEV");
	while (accept_option(context.args, request))
		continue;
	context.args.expect_end();
	if (!request.plan.timeout.count())
		throw UsageError("timeout cannot be 0");
	request.limits.near = context.options.contains("--near");
	request.watching = context.options.contains("--watch");
	if (request.watching && (request.design || request.size))
		throw UsageError(
			"--watch goes by the device's routes, and takes no fabric or size");
	if (!request.dev.empty())
		return request;

	std::vector<mrcnl_dev> devs = context.kernel.list(mrcnl_list_devs, nullptr);

	if (devs.size() != 1)
		throw UsageError(fmt::format("name a device: there are {}", devs.size()));
	request.dev = devs[0].dev;
	return request;
}

// Finds this host in the file, and makes sure that it has the file's planes.
void find_host(Kernel &kernel, const fabric::Design &design, Request &request)
{
	const char *dev = request.dev.c_str();
	uint32_t planes = kernel.list(mrcnl_list_devs, dev).at(0).planes;

	for (uint32_t plane = 1; plane <= design.planes; plane++)
		if (!(planes & 1U << plane))
			throw std::runtime_error(fmt::format(
				"the fabric has a plane {}, and {} has not", plane, dev));
	for (const Gid &gid : routable_gids(dev))
		for (request.host = 0; request.host < design.hosts.size(); request.host++)
			if (IN6_ARE_ADDR_EQUAL(&gid.address, &design.hosts[request.host].address))
				return;
	throw std::runtime_error(fmt::format("no host of the fabric has an address of {}", dev));
}

void run(Context &context)
{
	Request request = read_request(context);

	if (request.watching)
		return watch(context.kernel, request, context.format);
	if (request.design)
		find_host(context.kernel, *request.design, request);

	bool by_link = request.design ? request.design->mode == fabric::Mode::srv6 :
					has_srv6_routes(context.kernel, request.dev.c_str());
	bool list_all = !request.design || context.options.contains("--all");
	size_t healthy = 0, hidden = 0, faulty = 0;
	std::vector<Record> records;

	for (Report &report : (by_link ? report_links : report_peers)(context.kernel, request)) {
		(is_faulty(report.health)    ? faulty :
		 report.health == Health::ok ? healthy :
					       hidden)++;
		if (list_all || is_faulty(report.health))
			records.push_back({ std::move(report.line) });
	}
	print(records, context.format);
	if (request.design && !context.format.json)
		fmt::print("{}: {} ok, {} faulty, {} hidden by those\n",
			   by_link ? "links" : "ways to peers", healthy, faulty, hidden);
	context.exit_status = faulty ? EXIT_FAILURE : EXIT_SUCCESS;
}

constexpr Verb verbs[] = {
	{ "",
	  "[DEV] [fabric FILE] [count N] [loss RATIO] [size N] [timeout TIME] [interval TIME] [--near] [--all] [--watch]",
	  "Send N probes (200) over each link of an SRv6 fabric, and name those that are dead, lose\n"
	  "RATIO (1%) or more, are slow, or do not pass full packets (or size); then the exit status\n"
	  "is 1. A probe is lost after the timeout (1s). Without SRv6, name the planes and peers.\n"
	  "With a fabric file it covers every link, finds miscabling, and lists only the faults\n"
	  "unless you say --all. Without, it goes by the device's routes and QPs.\n"
	  "--near leaves out the links of other leaves.\n"
	  "--watch goes on, with a pause of interval (1s). It denies the EVs or the plane that\n"
	  "lose packets, and allows them once they are healthy or it is stopped.",
	  run },
};

} // namespace
} // namespace map

const Object map_object = { "map", "find the dead, lossy, slow and miscabled links", map::verbs };

} // namespace mrcctl
