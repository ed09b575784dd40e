// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "greet.h"
#include "lookup.h"
#include "traffic.h"

namespace mrcctl {
namespace {

Record describe(const mrcnl_peer &way)
{
	Record record = { Line{ { "dev", way.dev },
				{ "source", address_text(way.source) },
				{ "peer", address_text(way.peer) },
				{ "qps", way.qps },
				{ "hello", name_of(way.hello, hello_state_names) } },
			  Line{ { "plane", way.plane },
				{ "state", name_of(way.state, link_state_names) },
				{ "local", address_text(way.local) },
				{ "remote", address_text(way.remote) } } };

	if (*way.netdev)
		record[1].push_back({ "netdev", way.netdev });
	if (way.peer_plane)
		record[1].push_back({ "peer-plane", way.peer_plane });
	if (way.arrival_plane)
		record[1].push_back({ "arrival-plane", way.arrival_plane });
	return record;
}

void show(Context &context)
{
	std::map<std::string, Traffic> devices;
	std::vector<Record> records;

	for (const mrcnl_peer &way :
	     context.kernel.list(mrcnl_list_peers, context.args.device_filter())) {
		if (!devices.contains(way.dev))
			devices[way.dev] = Traffic(Tallies(context.kernel, way.dev));
		records.push_back(describe(way));
		if (way.qps)
			records.back().push_back(describe_totals(
				devices[way.dev].peers[address_text(way.peer)][way.plane]));
	}
	print(records, context.format);
}

void greet(Context &context)
{
	const char *dev = context.args.name("DEV");
	in6_addr peer = parse_address("PEER", context.args.word("PEER")), source = {};

	if (!context.args.empty()) {
		context.args.expect("source");
		source = parse_address("source", context.args.value("source"));
	}
	context.args.expect_end();
	print_each(greet_peer(context.kernel, dev, source, peer, Greeting::always), describe,
		   context.format);
}

constexpr Verb verbs[] = {
	{ "show", "[DEV]",
	  "Show the addresses by which each plane reaches each peer, and its traffic.", show },
	{ "greet", "DEV PEER [source ADDRESS]",
	  "Say hello to the device at address PEER, with no QP, and show the same for it.", greet },
};

} // namespace

const Object peer_object = { "peer", "other hosts, and their address on each plane", verbs };

} // namespace mrcctl
