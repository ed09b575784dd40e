/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* One exchange with the kernel, whatever it is about. */
#ifndef MRCNL_REQUEST_H
#define MRCNL_REQUEST_H

#include <netlink/attr.h>

#include "mrcnl.h"

#define MRCNL_ATTR_DEV 1

struct mrcnl {
	struct nl_sock *sock;
	struct nl_sock *events; /* from the first subscription on */
	int family;

	/* The exchange in progress. */
	struct nl_msg *request;
	int error;
	char reason[256];
};

/* Takes the attributes of one message of the answer. Returns 0 or a negative errno. */
typedef int mrcnl_reader(const struct nlattr *attrs, int length, void *arg);

/*
 * Begins a request about @dev, which may be NULL. An error in building it is
 * kept until mrcnl_finish(), so only that one needs checking.
 */
void mrcnl_begin(struct mrcnl *nl, uint8_t command, int flags, const char *dev);
void mrcnl_fail(struct mrcnl *nl, int error);
/* For what would not fit in a page. Not inside a nest. */
void mrcnl_make_room(struct mrcnl *nl, size_t bytes);
void mrcnl_put(struct mrcnl *nl, int attr, const void *data, size_t size);
struct nlattr *mrcnl_start_nest(struct mrcnl *nl, int attr);
void mrcnl_end_nest(struct mrcnl *nl, struct nlattr *nest);
/* Sends the request and reads the whole answer. @reader may be NULL. */
int mrcnl_finish(struct mrcnl *nl, mrcnl_reader *reader, void *arg);

int mrcnl_errno_of(int nl_error);

#endif /* MRCNL_REQUEST_H */
