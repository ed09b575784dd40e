/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The client of the "mrc" generic netlink family. It is linked statically and is
 * no public interface. mrcnl_gen.h has a structure for each attribute set of the
 * spec, which explains the values, and a call for each request:
 *
 * - A "list" call returns the length of an array, which the caller must free().
 *   If it takes nothing but @dev, that may be NULL for every device.
 * - A "get" call fails with -ENOENT if the device has no such thing. Members that
 *   the answer lacks are 0.
 * - A call with @attrs sends the members of @item that are in that mask, and
 *   always those that say which object is meant. It never sends the member dev.
 *
 * Calls return a negative errno on failure. A handle serves one thread at a time.
 */
#ifndef MRCNL_H
#define MRCNL_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <linux/mrc_netlink.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MRCNL_ATTR(attr) (UINT32_C(1) << (attr))
#define MRCNL_ALL UINT32_MAX
/* For mrcnl_send_probe(), without padding. With MRCNL_ALL it sends a port status update. */
#define MRCNL_EV_PROBE (~(MRCNL_ATTR(MRC_A_PROBE_PORT_STATUS) | MRCNL_ATTR(MRC_A_PROBE_SIZE)))

struct mrcnl;

#include "mrcnl_gen.h"

/* Fails with -ENOENT if the module is not loaded. */
int mrcnl_open(struct mrcnl **result);
void mrcnl_close(struct mrcnl *nl);
/* Why the last call failed: in the kernel's words, if it gave any. */
const char *mrcnl_reason(const struct mrcnl *nl);

/*
 * Joins MRC_MCGRP_EVENTS or MRC_MCGRP_PROBES, for all devices. Returns a
 * descriptor to poll, which is the same for both and belongs to the handle.
 */
int mrcnl_subscribe(struct mrcnl *nl, const char *group);
/*
 * As that for MRC_MCGRP_EVENTS, but the kernel passes on only the EV events of
 * @dev that have a value or tell of dropped ones. The handle gets no others.
 */
int mrcnl_subscribe_evs(struct mrcnl *nl, const char *dev);
/* Does not wait. Returns 1, or 0 if there is none; -ENOBUFS, once, after some were lost. */
int mrcnl_next_event(struct mrcnl *nl, struct mrcnl_event *event);

#ifdef __cplusplus
}
#endif

#endif /* MRCNL_H */
