// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A switch's tables as part of SONiC's config_db.json. None of this has been tried on a switch.
#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "files.h"
#include "settings.h"

namespace mrcctl::fabric {
namespace {

using Json = nlohmann::json;
using std::to_string;

// Of the locator, and of every map and profile.
constexpr const char *ours = "MRC";
// A traffic class has the number of its queue.
constexpr const char *whole_queue = "0", *trimmable_queue = "1", *control_queue = "6";
constexpr const char *trimmed_size = "256";

std::string port_name(const Design &design, const Port &port)
{
	return design.sonic_port({ port.end.port });
}

void add_route(const Design &design, const Switch &tables, const std::string &prefix,
	       const std::vector<size_t> &ports, Json &db)
{
	Words gateways, names;

	for (size_t port : ports) {
		gateways.push_back(tables.ports[port].gateway);
		names.push_back(port_name(design, tables.ports[port]));
	}
	db["STATIC_ROUTE"]["default|" + prefix] = { { "nexthop", join(gateways, ",") },
						    { "ifname", join(names, ",") } };
}

Json &add_sid(const Design &design, uint32_t usid, const char *action, Json &db)
{
	return db["SRV6_MY_SIDS"][fmt::format("{}|{}", ours, sid_prefix(design, usid))] = {
		{ "action", action }, { "decap_dscp_mode", "pipe" }
	};
}

void add_port_sids(const Design &design, const Switch &tables, Json &db)
{
	for (auto [usid, port] : tables.port_sids) {
		Json &sid = add_sid(design, usid, "uA", db);

		sid["interface"] = port_name(design, tables.ports[port]);
		sid["adj"] = tables.ports[port].gateway;
	}
}

void add_srv6(const Design &design, const Switch &tables, Json &db)
{
	uint32_t usid = design.srv6.usid(tables.node.role, tables.node.plane, tables.node.n);

	db["SRV6_MY_LOCATORS"][ours] = { { "prefix", address_text(design.srv6.address({ usid })) },
					 { "block_len", to_string(design.srv6.block.length) },
					 { "node_len", to_string(usid_bits) },
					 { "func_len", "0" },
					 { "arg_len", "0" } };
	add_sid(design, usid, "uN", db);
	if (design.srv6.by_port)
		add_port_sids(design, tables, db);
}

void add_classes(const Design &design, Json &db)
{
	const auto wire = defaults_of<mrcnl_dev>();
	Json &classes = db["DSCP_TO_TC_MAP"][ours];

	classes[to_string(wire.dscp_no_trim)] = whole_queue;
	for (uint32_t dscp : { wire.dscp_trimmable, wire.dscp_retransmit })
		classes[to_string(dscp)] = trimmable_queue;
	for (uint32_t dscp : { wire.dscp_control, wire.dscp_trimmed, wire.dscp_trimmed_lasthop })
		classes[to_string(dscp)] = control_queue;
	for (const char *queue : { whole_queue, trimmable_queue, control_queue })
		db["TC_TO_QUEUE_MAP"][ours][queue] = queue;
	db["SCHEDULER"][ours] = { { "type", "STRICT" } };

	if (design.ecn)
		db["WRED_PROFILE"][ours] = { { "ecn", "ecn_all" },
					     { "wred_green_enable", "true" },
					     { "green_min_threshold", to_string(design.ecn_min) },
					     { "green_max_threshold", to_string(design.ecn_max) },
					     { "green_drop_probability", "100" } };
	if (!design.trimming)
		return;
	db["SWITCH_TRIMMING"]["GLOBAL"] = { { "size", trimmed_size },
					    { "dscp_value", to_string(wire.dscp_trimmed) },
					    { "queue_index", control_queue } };
	db["BUFFER_PROFILE"][ours] = { { "packet_discard_action", "trim" },
				       { "pool", design.sonic_pool },
				       { "size", "0" },
				       { "dynamic_th", "0" } };
}

void add_port(const Design &design, const Port &port, Json &db)
{
	std::string name = port_name(design, port), key = name + '|';

	db["PORT"][name] = { { "mtu", to_string(design.mtu) }, { "admin_status", "up" } };
	db["INTERFACE"][name] = Json::object();
	db["INTERFACE"][key + port.address] = Json::object();
	db["PORT_QOS_MAP"][name] = { { "dscp_to_tc_map", ours }, { "tc_to_queue_map", ours } };
	db["QUEUE"][key + control_queue]["scheduler"] = ours;
	if (design.ecn)
		for (const char *queue : { whole_queue, trimmable_queue })
			db["QUEUE"][key + queue]["wred_profile"] = ours;
	if (design.trimming)
		db["BUFFER_QUEUE"][key + trimmable_queue]["profile"] = ours;
}

} // namespace

std::string sonic_config(const Design &design, const Switch &tables)
{
	Json db;

	add_classes(design, db);
	for (const Port &port : tables.ports)
		add_port(design, port, db);
	for (const auto &[prefix, port] : tables.routes)
		add_route(design, tables, prefix, { port }, db);
	if (!tables.uplinks.empty()) {
		add_route(design, tables, prefix_text(design.addresses), tables.uplinks, db);
		db["SWITCH_HASH"]["GLOBAL"]["ecmp_hash"] = { "SRC_IP", "DST_IP", "IP_PROTOCOL",
							     "L4_SRC_PORT", "L4_DST_PORT" };
	}
	if (!tables.unreachable.empty())
		db["STATIC_ROUTE"]["default|" + tables.unreachable]["blackhole"] = "true";
	if (design.mode == Mode::srv6)
		add_srv6(design, tables, db);
	return db.dump(1, '\t') + '\n';
}

std::string sonic_port_sids(const Design &design, const Switch &tables)
{
	Json db;

	add_port_sids(design, tables, db);
	return db.dump(1, '\t') + '\n';
}

} // namespace mrcctl::fabric
