/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Stands in for the kernel's header, as far as drivers/mrc/proto uses it. */
#ifndef MRC_SIM_LINUX_TIME64_H
#define MRC_SIM_LINUX_TIME64_H

#define NSEC_PER_USEC 1000L
#define NSEC_PER_MSEC 1000000L
#define NSEC_PER_SEC 1000000000L

#endif
