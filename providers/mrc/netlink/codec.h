/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Between attributes and structures, by tables. */
#ifndef MRCNL_CODEC_H
#define MRCNL_CODEC_H

#include "request.h"

enum member_kind {
	/* Of the same size in both: a 32-bit number or an address. */
	FIXED,
	/* A uint64_t, which may travel as 32 bits. */
	WIDE,
	STRING,
	FLAG,
	/* A struct mrcnl_bytes. */
	BYTES,
	/* An array whose last zeros need not travel. */
	PADDED,
	/* A structure that @inner describes. */
	NEST,
	/* A uint32_t count and an array after it. @inner is one NEST, for each element. */
	LIST,
};

/* Where an attribute goes. A table of these ends with an empty one. */
struct member {
	int attr;
	enum member_kind kind;
	size_t offset;
	size_t size;
	const struct member *inner;
};

#define PLACE(type, name) \
	.offset = offsetof(struct type, name), .size = sizeof(((struct type *)0)->name)

/* An array that grows as a dump comes in. */
struct list {
	const struct member *members;
	size_t item_size;
	char *items;
	size_t count;
	size_t capacity;
};

/* Unknown attributes are skipped and missing ones are left alone, so any kernel version will do. */
int mrcnl_decode(const struct member *members, const struct nlattr *attrs, int length, void *item);
/* Adds the members that are in the mask @attrs to the request. */
void mrcnl_encode(struct mrcnl *nl, const struct member *members, uint32_t attrs, const void *item);

/* A new item of zeros, or NULL. */
void *mrcnl_append(struct list *list);

/*
 * These finish a request. @result is the address of a pointer, which gets the
 * array, or NULL after an error. They return its length.
 */
int mrcnl_collect(struct mrcnl *nl, mrcnl_reader *reader, struct list *list, void *result);
int mrcnl_read_all(struct mrcnl *nl, const struct member *members, size_t size, void *result);
/* For an answer of one message. */
int mrcnl_read_one(struct mrcnl *nl, const struct member *members, size_t size, void *item);

/* A whole dump that takes nothing but @dev. */
int mrcnl_dump(struct mrcnl *nl, uint8_t command, const char *dev, const struct member *members,
	       size_t size, void *result);

extern const struct member mrcnl_plane_members[];

#endif /* MRCNL_CODEC_H */
