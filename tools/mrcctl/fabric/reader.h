/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The parts of parse(). Each throws a config::Error.
#pragma once

#include "design.h"
#include "mapping.h"

namespace mrcctl::fabric {

// What the hosts are called, unless the file lists them.
struct HostNames {
	Pattern host{ "h{n}" }, device{ "mrc0" }, netdev{ "ep" };
};

// Reads "names" and "ports".
HostNames read_names(const config::Mapping &file, Design &design);
// Reads "hosts", and gives each host its place, names and address.
void read_hosts(const config::Mapping &file, const HostNames &names, Design &design);
// Every name must be fit for its use, and tell its bearer from the others.
void check_names(const HostNames &names, const Design &design);

// The value of a key that has to be a single text.
std::string read_text(const config::Entry &entry);

} // namespace mrcctl::fabric
