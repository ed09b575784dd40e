// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A host's addresses and routes, for systemd-networkd.
#include <fmt/core.h>

#include "files.h"

namespace mrcctl::fabric {
namespace {

// One cut cable must not hold up a boot, and mrc.service makes the mrc netdev only later.
std::string head(const std::string &netdev, const std::string &link_settings)
{
	return fmt::format("# From \"mrcctl fabric generate\".\n"
			   "[Match]\nName={}\n\n"
			   "[Link]\nRequiredForOnline=no\n{}\n"
			   "[Network]\nLinkLocalAddressing=no\nIPv6AcceptRA=no\n"
			   "ConfigureWithoutCarrier=yes\n\n",
			   netdev, link_settings);
}

} // namespace

std::string networkd_netdev(const Design &design, const Host &host)
{
	return head(host.netdev, "") +
	       fmt::format("[Address]\nAddress={}\n", host_address(design, host));
}

std::string networkd_port(const Design &design, const Port &port)
{
	return head(port.name, fmt::format("MTUBytes={}\n", design.mtu)) +
	       fmt::format("[Address]\nAddress={}\nScope=link\nDuplicateAddressDetection=none\n\n"
			   "[Route]\nDestination={}\nGateway={}\nMetric={}\n",
			   port.address, prefix_text(design.planes_prefix()), port.gateway,
			   plane_metric(port.end.node.plane));
}

} // namespace mrcctl::fabric
