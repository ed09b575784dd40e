// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "lookup.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_plane &plane)
{
	Record record = { Line{ { "dev", plane.dev },
				{ "plane", plane.number },
				{ "netdev", plane.netdev },
				{ "state", link_state_name(plane.state) },
				{ "mtu", plane.mtu },
				{ "speed", plane.speed },
				{ "denied", plane.denied != 0 } },
			  Line{ { "tx-packets", plane.tx_packets },
				{ "tx-bytes", plane.tx_bytes },
				{ "rx-packets", plane.rx_packets },
				{ "rx-bytes", plane.rx_bytes } } };

	if (plane.provisional)
		record[0].push_back({ "provisional", true });
	return record;
}

void show(Context &context)
{
	print_each(context.kernel.list(mrcnl_list_planes, context.args.device_filter()), describe,
		   context.format);
}

void add(Context &context)
{
	const char *dev = context.args.name("DEV");
	uint32_t number = context.args.number("NUMBER", 1, MRCNL_MAX_PLANES);

	context.args.expect("netdev");

	const char *netdev = context.args.name("NETDEV");

	context.args.expect_end();
	context.kernel.call(mrcnl_add_plane, dev, number, netdev);
}

void remove(Context &context)
{
	const char *dev = context.args.name("DEV");
	uint32_t number = context.args.number("NUMBER", 1, MRCNL_MAX_PLANES);

	context.args.expect_end();
	context.kernel.call(mrcnl_del_plane, dev, number);
}

template <bool denied>
void mark(Context &context)
{
	const char *dev = context.args.name("DEV");
	uint32_t number = context.args.number("NUMBER", 1, MRCNL_MAX_PLANES);

	context.args.expect_end();
	context.kernel.call(mrcnl_deny_plane, dev, number, denied);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]", "Show the planes of one device, or of all, and their traffic.", show },
	{ "add", "DEV NUMBER netdev NETDEV",
	  "Make NETDEV, of the device's network namespace, a plane of DEV.\n"
	  "NUMBER is 1 to 16, and must be the same for this plane on every host.",
	  add },
	{ "delete", "DEV NUMBER", "Take a plane away. Its traffic moves to the others.", remove },
	{ "deny", "DEV NUMBER",
	  "Treat a plane as down, and tell the peers so. It still receives, and takes probes.",
	  mark<true> },
	{ "allow", "DEV NUMBER", "Undo deny.", mark<false> },
};

} // namespace

const Object plane_object = { "plane", "the Ethernet ports that a device sprays over", verbs };

} // namespace mrcctl
