/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the kernel would refuse, found before anything is changed and with no device at hand.
// The kernel has the last word. Each throws an Error; `device` has what the object refers to.
#pragma once

#include "config.h"

namespace mrcctl::config {

void check_wire(const Device &device);
void check_format(const EvFormat &format);
void check_field(const Located<mrcnl_field> &field, unsigned slot_width);
// All but its EVs, which cannot be read until this has passed.
void check_profile(const Profile &profile, const Device &device);
void check_evs(const Profile &profile, const Device &device);
void check_cc(const Cc &cc);
void check_patch(const Located<mrcnl_patch> &patch, const Route &route);
void check_overlap(const Located<mrcnl_patch> &patch, const Route &route);
void check_route(const Route &route, const Device &device);

} // namespace mrcctl::config
