// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What map says of the links and switches of an SRv6 fabric.
#include "cabling.h"
#include "survey.h"

namespace mrcctl::map {
namespace {

std::string name_of(const Request &request, const Finding &finding, Part part)
{
	if (!request.design)
		return label(part);
	return request.design->name(node_of(*request.design, request.host, finding, part));
}

void report_unseen(const Request &request, const std::map<uint32_t, Words> &unseen,
		   const std::string &links, std::vector<Report> &reports)
{
	for (const auto &[plane, prefixes] : unseen)
		reports.push_back({ Health::unknown,
				    { { "dev", request.dev },
				      { "plane", uint64_t{ plane } },
				      { "link", links },
				      { "state", std::string("untested") },
				      { "peers", prefixes } } });
}

} // namespace

Line describe_health(Health health, double loss, const Reading &reading)
{
	constexpr const char *healths[] = { "ok",    "unknown", "slow",	    "small-mtu",
					    "lossy", "dead",	"miscabled" };
	const ProbeResult &probes = reading.probes;
	Line line = { { "state", std::string(healths[static_cast<int>(health)]) } };

	if (health == Health::miscabled)
		return line;
	if (health == Health::slow)
		line.push_back({ "rate", rounded_rate(reading.slow_rate) });
	if (health == Health::small_mtu)
		line.push_back({ "mtu", uint64_t{ reading.mtu } });
	if (health != Health::unknown)
		line.push_back({ "loss", percentage(loss) });
	line.push_back({ "sent", uint64_t{ probes.sent } });
	line.push_back({ "received", uint64_t{ probes.received } });
	if (probes.received)
		line.push_back({ "rtt", rounded_time(probes.min_rtt) });
	return line;
}

Record describe(const Request &request, const Finding &finding)
{
	bool is_link = finding.parts.size() > 1;
	Words names;

	for (Part part : finding.parts)
		names.push_back(name_of(request, finding, part));

	Line line = { { "dev", request.dev },
		      { "plane", uint64_t{ finding.plane } },
		      { is_link ? "link" : "switch", join(names, "-") } };

	for (const Field &field : describe_health(finding.health, finding.loss, finding.reading))
		line.push_back(field);
	if (finding.health == Health::miscabled)
		line.insert(line.end(),
			    { { "port", finding.port }, { "leads-to", finding.leads_to } });
	if (finding.or_switch)
		line.push_back({ "or-switch", name_of(request, finding, *finding.or_switch) });
	if (request.design && is_link) {
		Words ends;

		for (fabric::End end : ends_of(*request.design, request.host, finding))
			ends.push_back(end_name(*request.design, end));
		line.push_back({ "ends", ends });
	} else if (finding.peer) {
		line.push_back({ "peer", address_text(*finding.peer) });
	}
	return { line };
}

std::vector<Report> report_links(Kernel &kernel, const Request &request)
{
	Survey survey = take_survey(kernel, request);
	std::vector<Report> reports;

	for (const Finding &finding : survey.findings)
		if (!finding.blamed)
			reports.push_back({ finding.health, describe(request, finding).front() });
	report_unseen(request, survey.unseen_leaves, "spine:*-leaf:*", reports);
	report_unseen(request, survey.unseen_hosts, "leaf:*-host:*", reports);
	return reports;
}

} // namespace mrcctl::map
