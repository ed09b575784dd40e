/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The driver is written for the newest Linux, and this folder gives older ones what they lack.
 * Distributions backport features under old version numbers, so nothing here tests a version:
 * the script "probe" asks the compiler, and writes an MRC_HAVE_ macro for each feature it finds.
 *
 * Kbuild includes this file ahead of each one outside proto/. It searches include/ only for
 * headers that the kernel does not have.
 */
#ifndef MRC_COMPAT_H
#define MRC_COMPAT_H

#include "compat/features.h"

#ifndef MRC_HAVE_TIMER_SHUTDOWN_SYNC
#error "mrc needs Linux 6.2 or later, or a 6.1 that is recent enough to have timer_shutdown_sync()"
#endif

#include "base.h"
#include "genetlink.h"
#include "net.h"
#include "netlink.h"
#include "timer.h"
#include "work.h"

#endif /* MRC_COMPAT_H */
