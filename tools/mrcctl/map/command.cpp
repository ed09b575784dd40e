// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcctl map.
#include <fmt/core.h>

#include "command.h"
#include "survey.h"
#include "text.h"

namespace mrcctl {
namespace map {
namespace {

constexpr uint32_t max_count = 1'000'000;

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
	if (!request.dev.empty())
		return request;

	std::vector<mrcnl_dev> devs = context.kernel.list(mrcnl_list_devs, nullptr);

	if (devs.size() != 1)
		throw UsageError(fmt::format("name a device: there are {}", devs.size()));
	request.dev = devs[0].dev;
	return request;
}

void run(Context &context)
{
	Request request = read_request(context);
	std::vector<Record> records;

	if (context.options.contains("--watch"))
		return watch(context.kernel, request, context.format);

	for (const Finding &finding : take_survey(context.kernel, request).findings) {
		records.push_back(describe(request, finding));
		if (is_faulty(finding.health))
			context.exit_status = EXIT_FAILURE;
	}
	print(records, context.format);
}

constexpr Verb verbs[] = {
	{ "", "[DEV] [count N] [loss RATIO] [timeout TIME] [interval TIME] [--near] [--watch]",
	  "Send N probes (200) round a loop over each link that the SRv6 routes use, and name the\n"
	  "links and switches that are dead or lose RATIO (1%) or more; then the exit status is 1.\n"
	  "No peer is needed. A probe is lost after the timeout (1s).\n"
	  "--near leaves out the links of other leaves.\n"
	  "--watch goes on, with a pause of interval (1s). It denies the EVs or the plane that\n"
	  "fail, and allows them once they are healthy or it is stopped.",
	  run },
};

} // namespace
} // namespace map

const Object map_object = { "map", "find the dead and lossy links of an SRv6 fabric", map::verbs };

} // namespace mrcctl
