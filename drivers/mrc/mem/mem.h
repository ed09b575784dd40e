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
	MRC_BIND_WINDOWS = BIT(5),
};

#define MRC_REMOTE_RIGHTS (MRC_REMOTE_READ | MRC_REMOTE_WRITE | MRC_REMOTE_ATOMIC)

/**
 * struct mrc_region_attr - pinned memory that the NIC may copy to and from
 * @pages: kernel addresses of its pages; they stay the caller's. Without any, each
 *	address is a kernel pointer, as a device's DMA addresses are when it has no hardware.
 * @pd: only QPs of this domain may use it
 * @iova: the address of its first byte in work requests and packets
 * @length: in bytes
 * @offset: of its first byte in the first page
 * @rights: enum mrc_right
 * @qpn: the only QP that may use it, or 0 for all those of @pd
 * @page_shift: of the size of each of @pages, which need not be the CPU's
 */
struct mrc_region_attr {
	void *const *pages;
	const struct mrc_pd *pd;
	u64 iova;
	u64 length;
	u32 offset;
	u32 rights;
	u32 qpn;
	u8 page_shift;
};

/* A device's table of keys. These two may sleep. */
struct mrc_keys *mrc_keys_create(void);
void mrc_keys_destroy(struct mrc_keys *keys);

/*
 * A new region has a random key, which is not valid yet. Work requests make that of a
 * fast region or a window valid, and mrc_region_bind() that of any other. These may
 * sleep. A region that windows are bound to cannot be changed or destroyed: -EBUSY.
 */
struct mrc_region *mrc_region_create(struct mrc_keys *keys);
struct mrc_region *mrc_fast_region_create(const struct mrc_pd *pd, u32 max_pages);
struct mrc_region *mrc_window_create(const struct mrc_pd *pd, bool type_2);
int mrc_region_destroy(struct mrc_region *region);

/* The top 24 bits of a key find its region and never change. The low 8 are its owner's. */
u32 mrc_region_key(const struct mrc_region *region);

/* Makes the key valid for @attr. On return the NIC has stopped touching the pages that it had. */
int mrc_region_bind(struct mrc_region *region, const struct mrc_region_attr *attr);

/**
 * struct mrc_page_list - the memory that a fast region is to get when it is next registered
 * @capacity: of @pages
 * @count: how many of them are filled in
 * @offset: of the first byte in the first page
 * @page_shift: of the size of each
 * @pages: their kernel addresses
 */
struct mrc_page_list {
	u32 capacity;
	u32 count;
	u32 offset;
	u8 page_shift;
	void *pages[];
};

/* Its owner may fill it in at any time, except while a registration is posted. */
struct mrc_page_list *mrc_fast_region_list(struct mrc_region *region);

/*
 * A range of memory, as a work request or a packet names it. @qpn is the QP by which a
 * peer asks for it.
 */
struct mrc_span {
	u64 iova;
	u32 length;
	u32 key;
	u32 qpn;
};

/**
 * struct mrc_grant - what a work request gives to a fast region or a window
 * @iova: of the first byte; for a window, as @region_key's region names it
 * @length: in bytes
 * @key: names the one to change, whatever its low bits
 * @region_key: of the region that a window looks into
 * @rights: enum mrc_right
 * @qpn: the QP of the work request
 * @low_key: the low bits that its key is to have
 * @zero_based: peers are to name a window's first byte as 0
 */
struct mrc_grant {
	u64 iova;
	u64 length;
	u32 key;
	u32 region_key;
	u32 rights;
	u32 qpn;
	u8 low_key;
	bool zero_based;
};

/*
 * These change keys for a QP of @pd: call them with bottom halves off and under RCU. They
 * return false, having changed nothing, if that is not allowed. Otherwise no copy under
 * the old key is still going on. @by_qpn is 0 unless a peer asks.
 */
bool mrc_mem_register(const struct mrc_pd *pd, const struct mrc_grant *grant);
bool mrc_mem_bind_window(const struct mrc_pd *pd, const struct mrc_grant *grant);
bool mrc_mem_invalidate(const struct mrc_pd *pd, u32 key, u32 by_qpn);

/*
 * The rest is called likewise. Each returns false, having copied nothing, unless a region
 * of @pd grants @right to all of @span.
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
