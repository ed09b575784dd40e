/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

#include "kernel.h"

namespace mrcctl {

// In Prometheus's text format. With a null `dev`, of every device.
void print_metrics(Kernel &kernel, const char *dev);

} // namespace mrcctl
