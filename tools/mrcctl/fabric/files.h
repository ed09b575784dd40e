/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The content of each file that a design gives.
#pragma once

#include <functional>

#include "config.h"
#include "tables.h"

namespace mrcctl::fabric {

// `path` is relative. The files of one folder come together.
using Writer = std::function<void(const std::string &path, std::string_view content)>;

void generate(const Design &design, const Writer &write);

// What goes into a host's mrc.yaml.
config::Device host_device(const Design &design, uint32_t n);

std::string linux_host(const Design &design, uint32_t n);
std::string linux_switch(const Design &design, const Switch &tables);
std::string linux_queues(const Design &design, const Switch &tables);

std::string networkd_netdev(const Design &design, const Host &host);
std::string networkd_port(const Design &design, const Port &port);

// What the data needs. Not for Structured EV.
std::string sonic_config(const Design &design, const Switch &tables);
// With uN, what only "mrcctl map" needs.
std::string sonic_port_sids(const Design &design, const Switch &tables);

std::string picture(const Design &design);

} // namespace mrcctl::fabric
