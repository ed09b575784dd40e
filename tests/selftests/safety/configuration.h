/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Every kind of netlink request, as an administrator would make them of the rig's device.
#pragma once

#include "rig.h"

// Returns a negative errno on failure, as the functions of mrcnl.h do.
using Request = std::function<int(mrcnl *netlink)>;

struct Change {
	const char *name;
	Request make;
	Request undo;
};

// For a new device, in this order. They leave routes for the peer of each family.
extern const std::vector<Change> changes;
// Makes them as far as the route that wraps packets for the IPv6 peer.
void set_up_srv6(mrcnl *netlink);
// These change nothing. They need all of the above, and a QP in RTS.
std::vector<std::pair<const char *, Request>> questions(uint32_t qpn);

// The profiles that a QP can choose afterwards.
constexpr uint64_t automatic_profile = 1, nscc_profile = 1;

// All that the changes can alter, for comparison.
Bytes configuration_of(mrcnl *netlink);
