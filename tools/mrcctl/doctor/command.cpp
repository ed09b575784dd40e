// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// mrcctl doctor: runs the checks in the order in which a host is set up.
#include <memory>

#include "checks.h"
#include "command.h"
#include "peer.h"
#include "text.h"

namespace mrcctl {
namespace {

using namespace doctor;

bool check_module(Findings &findings)
{
	Check check(findings, "module", "");
	mrcnl *handle = nullptr;
	int result = mrcnl_open(&handle);

	if (result == -ENOENT)
		check.add(Status::fault, "the mrc module is not loaded", "modprobe mrc");
	else if (result)
		check.add(Status::fault, std::string("netlink fails: ") + std::strerror(-result));
	else
		mrcnl_close(handle);
	check.finish("the mrc module is loaded");
	return !result;
}

void check_device(Kernel &kernel, const mrcnl_dev &dev, const std::optional<in6_addr> &peer,
		  Findings &findings)
{
	Device device = { dev, kernel.list(mrcnl_list_planes, dev.dev), routable_gids(dev.dev) };
	const std::unique_ptr<Peer> tested =
		peer ? std::make_unique<Peer>(kernel, device, *peer) : nullptr;

	check_provider(device, findings);
	if (!check_presence(device, findings))
		return;
	check_gids(kernel, device, peer, findings);
	check_planes(device, findings);
	if (tested)
		check_answers(device, *tested, findings);
	check_mtu(kernel, device, tested.get(), findings);
	if (!dev.ifindex) {
		for (const char *name :
		     { "routes", "links", "roce", "rp-filter", "arp-flux", "firewall", "rdma-cm" })
			Check(findings, name, dev.dev)
				.add(Status::skipped, "the device is in another network namespace",
				     "run this there, with \"ip netns exec\"");
		return;
	}

	const Links links;

	check_routes(device, links, tested.get(), findings);
	check_links(device, links, findings);
	check_roce(kernel, device, links, findings);
	check_arp_filters(device, links, findings);
	check_arp_flux(device, links, findings);
	check_firewall(device, links, tested.get(), findings);
	check_rdma_cm(device, links, peer, findings);
}

Record describe(const Finding &finding)
{
	constexpr const char *statuses[] = { "ok", "skipped", "warning", "fault" };
	Record record = { Line{ { "status", name_of(static_cast<int>(finding.status), statuses) },
				{ "check", finding.check } },
			  Line{ { "found", finding.text } } };

	if (!finding.dev.empty())
		record[0].push_back({ "dev", finding.dev });
	if (!finding.remedy.empty())
		record.push_back({ { "mend", finding.remedy } });
	return record;
}

void run(Context &context)
{
	Arguments &args = context.args;
	const char *dev = args.empty() || args.peek() == "peer" ? nullptr : args.name("DEV");
	std::optional<in6_addr> peer;
	std::vector<Record> records;
	Findings findings;

	if (args.accept("peer"))
		peer = parse_address("peer", args.value("peer"));
	args.expect_end();

	if (check_module(findings)) {
		std::vector<mrcnl_dev> devs = context.kernel.list(mrcnl_list_devs, dev);

		check_memlock(findings);
		check_container(context.kernel, findings);
		if (devs.empty())
			Check(findings, "device", "")
				.add(Status::fault, "there is no MRC device",
				     "rdma link add mrc0 type mrc netdev NETDEV");
		for (const mrcnl_dev &each : devs)
			check_device(context.kernel, each, peer, findings);
	}

	for (const Finding &finding : findings) {
		records.push_back(describe(finding));
		if (finding.status == Status::fault)
			context.exit_status = EXIT_FAILURE;
	}
	print(records, context.format);
}

constexpr Verb verbs[] = {
	{ "", "[DEV] [peer ADDRESS]",
	  "Look for the usual faults in the set-up, and say how to mend each. It changes nothing.\n"
	  "With a peer, routes and addresses are checked against that, and as root it says hello,\n"
	  "sends small and full-size probes on each plane, and tells which ports answered.\n"
	  "The exit status is 1 if there is a fault; warnings leave it 0.",
	  run },
};

} // namespace

const Object doctor_object = { "doctor", "find faults in the set-up of this host", verbs };

} // namespace mrcctl
