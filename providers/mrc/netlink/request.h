/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One exchange with the kernel, whatever it is about. */
#ifndef MRCNL_REQUEST_H
#define MRCNL_REQUEST_H

#include <netlink/attr.h>

#include "mrcnl.h"

/* Takes the attributes of one message of the answer. Returns 0 or a negative errno. */
typedef int mrcnl_reader(const struct nlattr *attrs, int length, void *arg);

/*
 * Begins a request about @dev, which may be NULL. An error in building it is
 * kept until mrcnl_finish(), so only that one needs checking.
 */
void mrcnl_begin(struct mrcnl *nl, uint8_t command, int flags, const char *dev);
void mrcnl_put_u32(struct mrcnl *nl, int attr, uint32_t value);
void mrcnl_put_string(struct mrcnl *nl, int attr, const char *value);
/* Sends the request and reads the whole answer. @reader may be NULL. */
int mrcnl_finish(struct mrcnl *nl, mrcnl_reader *reader, void *arg);

#endif /* MRCNL_REQUEST_H */
