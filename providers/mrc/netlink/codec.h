/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Between attributes and structures, by the tables in mrcnl_gen.c. */
#ifndef MRCNL_CODEC_H
#define MRCNL_CODEC_H

#include "request.h"

enum member_kind {
	/* Of the same size in the message and in the structure: a number or an address. */
	FIXED,
	/* A uint64_t, which may travel as 32 bits. */
	WIDE,
	STRING,
	FLAG,
	/* A struct mrcnl_bytes. */
	BYTES,
	/* An array of bytes whose last zeros need not travel. */
	PADDED,
	/* A structure that @inner describes. */
	NEST,
	/* An array of those, whose count is the first member of the enclosing structure. */
	ARRAY,
	/* A NEST that a dump's message repeats. Each makes an item of the result. */
	EACH,
};

/* Where an attribute goes. A table of these ends with an empty one. */
struct member {
	int attr;
	enum member_kind kind;
	size_t offset;
	size_t size;
	const struct member *inner;
	size_t inner_size;
};

#define PLACE(type, name) .offset = offsetof(type, name), .size = sizeof(((type *)0)->name)

/* By command; NULL for one that is no event. */
extern const struct member *const mrcnl_event_members[MRC_CMD_MAX + 1];

/* Unknown attributes are skipped and missing ones are left alone, so any kernel version will do. */
int mrcnl_decode(const struct member *members, const struct nlattr *attrs, int length, void *item);

/* These add to the request: the members in the mask @attrs, one value, or a nest for each item. */
void mrcnl_encode(struct mrcnl *nl, const struct member *members, uint32_t attrs, const void *item);
void mrcnl_encode_one(struct mrcnl *nl, const struct member *members, int attr, const void *value);
void mrcnl_encode_each(struct mrcnl *nl, int attr, const struct member *members, const void *items,
		       size_t size, size_t count);

/* Finishes a request whose answer is one message. */
int mrcnl_read_one(struct mrcnl *nl, const struct member *members, size_t size, void *item);
/*
 * Finishes a dump. @result is the address of a pointer, which gets the array, or
 * NULL after an error. Returns its length.
 */
int mrcnl_read_all(struct mrcnl *nl, const struct member *members, size_t size, void *result);

#endif /* MRCNL_CODEC_H */
