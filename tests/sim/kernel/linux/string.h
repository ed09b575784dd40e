/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for the kernel's header, as far as drivers/mrc/proto uses it. */
#ifndef MRC_SIM_LINUX_STRING_H
#define MRC_SIM_LINUX_STRING_H

#include <string.h>

#endif
