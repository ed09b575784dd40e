// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"
#include "traffic.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_plane &plane)
{
	Record record = { Line{ { "dev", plane.dev },
				{ "plane", plane.number },
				{ "netdev", plane.netdev },
				{ "state", name_of(plane.state, link_state_names) },
				{ "mtu", plane.mtu },
				{ "speed", plane.speed },
				{ "denied", plane.denied != 0 } },
			  Line{ { "tx-packets", plane.tx_packets },
				{ "tx-bytes", plane.tx_bytes },
				{ "rx-packets", plane.rx_packets },
				{ "rx-bytes", plane.rx_bytes } } };

	if (plane.provisional)
		record[0].push_back({ "provisional", true });
	if (plane.absent)
		record[0].push_back({ "absent", true });
	return record;
}

void show(Context &context)
{
	std::map<std::string, Traffic> devices;
	std::vector<Record> records;

	for (const mrcnl_plane &plane :
	     context.kernel.list(mrcnl_list_planes, context.args.device_filter())) {
		if (!devices.contains(plane.dev))
			devices[plane.dev] = Traffic(Tallies(context.kernel, plane.dev));
		records.push_back(describe(plane));
		records.back().push_back(describe_totals(devices[plane.dev].planes[plane.number]));
	}
	print(records, context.format);
}

void add(Context &context)
{
	const char *dev = context.args.name("DEV");
	uint32_t number = context.args.number("NUMBER", 1, MRCNL_MAX_PLANES);

	context.args.expect("netdev");

	const char *netdev = context.args.name("NETDEV");
	bool wait = context.args.accept("wait");

	context.args.expect_end();
	context.kernel.call(mrcnl_add_plane, dev, number, netdev, wait);
}

// A verb that takes "DEV NUMBER", and calls `function` with `rest` after those.
template <auto function, auto... rest>
void for_plane(Context &context)
{
	const char *dev = context.args.name("DEV");
	uint32_t number = context.args.number("NUMBER", 1, MRCNL_MAX_PLANES);

	context.args.expect_end();
	context.kernel.call(function, dev, number, rest...);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]", "Show the planes of one device, or of all, and their traffic.", show },
	{ "add", "DEV NUMBER netdev NETDEV [wait]",
	  "Make NETDEV, of the device's network namespace, a plane of DEV.\n"
	  "NUMBER is 1 to 16. Unless the ports have addresses of their own, it must be the same\n"
	  "for this plane on every host.\n"
	  "With wait, NETDEV need not exist yet: the plane is down until it comes up.",
	  add },
	{ "delete", "DEV NUMBER", "Take a plane away. Its traffic moves to the others.",
	  for_plane<mrcnl_del_plane> },
	{ "deny", "DEV NUMBER",
	  "Treat a plane as down, and tell the peers so. It still receives, and takes probes.",
	  for_plane<mrcnl_deny_plane, true, false> },
	{ "allow", "DEV NUMBER", "Undo deny.", for_plane<mrcnl_deny_plane, false, false> },
};

} // namespace

const Object plane_object = { "plane", "the Ethernet ports that a device sprays over", verbs };

} // namespace mrcctl
