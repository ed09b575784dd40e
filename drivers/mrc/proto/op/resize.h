/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * Larger rings for a requester or a responder whose window grows; see channel/window.h.
 *
 * After MRC_EVENT_WINDOW_WANTED, *_rings_wanted() gives the bytes that are needed, and goes
 * on doing so until *_grow() is called. Otherwise it gives 0. *_grow() takes that much zeroed
 * storage in place of any that it took before, or NULL for a refusal. A requester may then
 * have more to send.
 *
 * Call *_shrink() at *_review_time(), which only these calls bring forward; earlier is
 * harmless. If it returns true, the storage is no longer in use. An end that has stopped
 * keeps it. A responder's tasks must have been worked off before it grows or shrinks. A
 * requester's *_grow() and *_shrink() are shared calls, in the sense of requester.h.
 */
#ifndef MRC_PROTO_OP_RESIZE_H
#define MRC_PROTO_OP_RESIZE_H

#include "requester.h"
#include "responder.h"

size_t mrc_req_rings_wanted(const struct mrc_req *req);
void mrc_req_grow(struct mrc_req *req, u64 now, void *storage);
u64 mrc_req_review_time(const struct mrc_req *req);
bool mrc_req_shrink(struct mrc_req *req, u64 now);

size_t mrc_rsp_rings_wanted(const struct mrc_rsp *rsp);
void mrc_rsp_grow(struct mrc_rsp *rsp, u64 now, void *storage);
u64 mrc_rsp_review_time(const struct mrc_rsp *rsp);
bool mrc_rsp_shrink(struct mrc_rsp *rsp, u64 now);

/* The window now, in units of MRC_MPR_UNIT. */
u8 mrc_rsp_mpr(const struct mrc_rsp *rsp);

#endif /* MRC_PROTO_OP_RESIZE_H */
