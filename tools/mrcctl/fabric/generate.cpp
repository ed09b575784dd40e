// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Which files a design gives, and the cabling list.
#include <fmt/core.h>

#include "files.h"

namespace mrcctl::fabric {
namespace {

constexpr std::string_view for_linux = "On Linux, run setup.sh as root, and then queues.sh.\n\n";
constexpr std::string_view for_sonic =
	"config_db.json is for SONiC, and has NOT BEEN TRIED on a switch. Check its ports and buffers\n"
	"against your platform, and merge it with: sonic-cfggen -j config_db.json --write-to-db\n";
constexpr std::string_view for_map =
	"\nport_sids.json, untried too, needs a release with uA. Only \"mrcctl map\" uses it, to tell\n"
	"where a cable leads.\n";
constexpr std::string_view not_for_sonic =
	"There is no config_db.json: SONiC has no table for Structured EV.\n";

std::string csv_field(const std::string &text)
{
	std::string quoted = "\"";

	if (text.find_first_of(",\"") == text.npos)
		return text;
	for (char c : text)
		quoted.append(c == '"' ? 2 : 1, c);
	return quoted + '"';
}

void add_cable(const Design &design, End lower, std::string &list)
{
	End upper = design.far_end(lower).value();
	auto sonic_name = [&](End end) {
		return end.node.role == Role::host ? "" : design.sonic_port({ end.port });
	};

	list += fmt::format("{},{},{},{},{},{},{}\n", lower.node.plane,
			    csv_field(design.name(lower.node)), design.port_name(lower),
			    csv_field(design.name(upper.node)), design.port_name(upper),
			    sonic_name(lower), sonic_name(upper));
}

std::string cabling(const Design &design)
{
	std::string list = "plane,from,from_port,to,to_port,from_sonic_port,to_sonic_port\n";

	for (uint32_t plane = 1; plane <= design.planes; plane++) {
		for (uint32_t leaf = 0; leaf < design.leaves; leaf++)
			for (uint32_t spine = 0; spine < design.spines; spine++)
				add_cable(design,
					  { { Role::leaf, plane, leaf },
					    design.hosts_per_leaf + spine },
					  list);
		for (uint32_t host = 0; host < design.hosts.size(); host++)
			add_cable(design, { { Role::host, plane, host }, 0 }, list);
	}
	return list;
}

void write_host(const Design &design, uint32_t n, const Writer &write)
{
	const Host &host = design.hosts[n];
	std::string folder = "hosts/" + host.name;
	auto network_file = [&](const std::string &netdev) {
		return fmt::format("{}/50-mrc-{}.network", folder, netdev);
	};

	write(folder + "/mrc.yaml", config::to_yaml({ host_device(design, n) }));
	write(folder + "/setup.sh", linux_host(design, n));
	write(network_file(host.netdev), networkd_netdev(design, host));
	for (uint32_t plane = 1; plane <= design.planes; plane++) {
		Port port = describe_port(design, { { Role::host, plane, n }, 0 });

		write(network_file(port.name), networkd_port(design, port));
	}
}

void write_switch(const Design &design, Node node, const Writer &write)
{
	Switch tables = describe_switch(design, node);
	std::string folder = "switches/" + tables.name, readme(for_linux);

	write(folder + "/setup.sh", linux_switch(design, tables));
	write(folder + "/queues.sh", linux_queues(design, tables));
	if (design.mode == Mode::stev) {
		readme += not_for_sonic;
	} else {
		write(folder + "/config_db.json", sonic_config(design, tables));
		readme += for_sonic;
	}
	if (design.mode == Mode::srv6 && !design.srv6.by_port) {
		write(folder + "/port_sids.json", sonic_port_sids(design, tables));
		readme += for_map;
	}
	write(folder + "/README", readme);
}

} // namespace

void generate(const Design &design, const Writer &write)
{
	for (uint32_t host = 0; host < design.hosts.size(); host++)
		write_host(design, host, write);
	for (Node node : design.switches())
		write_switch(design, node, write);
	write("cabling.csv", cabling(design));
	write("fabric.svg", picture(design));
}

} // namespace mrcctl::fabric
