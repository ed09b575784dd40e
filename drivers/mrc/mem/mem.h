/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Registered memory: its keys, and the copies between it and packets. */
#ifndef MRC_MEM_MEM_H
#define MRC_MEM_MEM_H

#include <linux/skbuff.h>
#include <rdma/mrc-abi.h>

struct mrc_keys;
struct mrc_region;

/* A protection domain. Its address is its identity. */
struct mrc_pd {
	struct mrc_keys *keys;
};

/* None is 0, so a look-up that names no right is refused. */
enum mrc_right {
	MRC_LOCAL_READ = BIT(0),
	MRC_LOCAL_WRITE = BIT(1),
	MRC_REMOTE_READ = BIT(2),
	MRC_REMOTE_WRITE = BIT(3),
	MRC_REMOTE_ATOMIC = BIT(4),
};

/**
 * struct mrc_region_attr - pinned memory that the NIC may copy to and from
 * @pages: kernel addresses of its pages; they stay the caller's. Without any, each
 *	address is a kernel pointer, as a device's DMA addresses are when it has no hardware.
 * @pd: only QPs of this domain may use it
 * @iova: the address of its first byte in work requests and packets
 * @length: in bytes
 * @offset: of its first byte in the first page
 * @rights: enum mrc_right
 */
struct mrc_region_attr {
	void *const *pages;
	const struct mrc_pd *pd;
	u64 iova;
	u64 length;
	u32 offset;
	u32 rights;
};

/* A device's table of keys. These four may sleep. */
struct mrc_keys *mrc_keys_create(void);
void mrc_keys_destroy(struct mrc_keys *keys);
/* A new region has a random key, which is not valid yet. */
struct mrc_region *mrc_region_create(struct mrc_keys *keys);
void mrc_region_destroy(struct mrc_keys *keys, struct mrc_region *region);

/* The top 24 bits of a key find its region and never change. The low 8 are its owner's. */
u32 mrc_region_key(const struct mrc_region *region);

/*
 * Makes the key valid for @attr, with @low_key as its low bits; or makes it invalid.
 * Neither sleeps, and on return the NIC has stopped touching the pages that it had.
 */
void mrc_region_bind(struct mrc_region *region, u8 low_key, const struct mrc_region_attr *attr);
void mrc_region_invalidate(struct mrc_region *region);

/* A range of memory, as a work request or a packet names it. */
struct mrc_span {
	u64 iova;
	u32 length;
	u32 key;
};

/*
 * The rest is the data path: call it with bottom halves off and under RCU. Each returns
 * false, having copied nothing, unless a region of @pd grants @right to all of @span.
 */
bool mrc_mem_allows(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right);

/* Appends to an outgoing packet, with mrc_icrc_put(). */
bool mrc_mem_gather(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
		    struct sk_buff *skb);

/*
 * Copies a payload from @offset in @skb. A reader who sees its last byte sees all
 * of it, and all that was placed before. Up to MRC_ASCENDING_BYTES become visible
 * in the order of their addresses.
 */
bool mrc_mem_place(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
		   const struct sk_buff *skb, unsigned int offset);

/* These copy from and to the kernel's own memory. */
bool mrc_mem_load(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
		  void *to);
bool mrc_mem_store(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
		   const void *from);

/* For peers, on an aligned word. They are atomic toward the host's CPUs too. */
bool mrc_mem_cmp_swap(const struct mrc_pd *pd, const struct mrc_span *span, u64 compare, u64 swap,
		      u64 *original);
bool mrc_mem_fetch_add(const struct mrc_pd *pd, const struct mrc_span *span, u64 add,
		       u64 *original);

/**
 * struct mrc_extent - a part of the memory that a work request lists
 * @pd: of the work request
 * @sge: the list, which the caller knows to be long enough
 * @offset: where the part begins, in bytes from the start of @sge
 * @length: in bytes
 */
struct mrc_extent {
	const struct mrc_pd *pd;
	const struct mrc_sge *sge;
	u32 offset;
	u32 length;
};

/* The same copies for a list, by the local rights. One that fails may have copied a part. */
bool mrc_extent_gather(struct mrc_extent extent, struct sk_buff *skb);
bool mrc_extent_place(struct mrc_extent extent, const struct sk_buff *skb, unsigned int offset);
bool mrc_extent_load(struct mrc_extent extent, void *to);
bool mrc_extent_store(struct mrc_extent extent, const void *from);

#endif /* MRC_MEM_MEM_H */
