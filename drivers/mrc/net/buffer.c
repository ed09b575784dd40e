// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A full packet is a little more than 4 KiB, so kmalloc() would hand out, and on most kernels
 * zero, 8 KiB. A page pool for each CPU recycles them instead, and cuts larger pages up.
 *
 * Two free pages side by side are the first thing that a machine runs out of, and storage
 * has to send in order to free memory. So a few buffers are set aside for the kernel's QPs.
 */

#include <linux/local_lock.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <net/page_pool/helpers.h>

#include "buffer.h"
#include "frame.h"

#define HEADROOM (NET_SKB_PAD + MRC_MAX_SRV6_LEN)
#define LARGEST_BUFFER SZ_8K
#define SPARE_BYTES SZ_2M
#define RESERVE_BUFFERS 128

static DEFINE_PER_CPU(struct page_pool *, pools);

/* On PREEMPT_RT, one section with bottom halves off can preempt another. Elsewhere this is free. */
static DEFINE_PER_CPU(local_lock_t, pool_lock) = INIT_LOCAL_LOCK(pool_lock);

/* We keep a reference to each, so one that has no other is free. */
static struct page *reserve[RESERVE_BUFFERS];

static int fill_reserve(void)
{
	unsigned int i;

	for (i = 0; i < RESERVE_BUFFERS; i++) {
		reserve[i] = alloc_pages(GFP_KERNEL | __GFP_COMP, get_order(LARGEST_BUFFER));
		if (!reserve[i])
			return -ENOMEM;
	}
	return 0;
}

static int create_pools(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page_pool *pool = page_pool_create(&(struct page_pool_params){
			.order = get_order(LARGEST_BUFFER),
			.pool_size = SPARE_BYTES / PAGE_ALIGN(LARGEST_BUFFER),
			.nid = NUMA_NO_NODE,
		});

		if (IS_ERR(pool))
			return PTR_ERR(pool);
		per_cpu(pools, cpu) = pool;
	}
	return 0;
}

int mrc_buffers_init(void)
{
	int err = fill_reserve() ?: create_pools();

	if (err)
		mrc_buffers_exit();
	return err;
}

/* A pool outlives this, without the module's help, until its last buffer is back. */
void mrc_buffers_exit(void)
{
	unsigned int i;
	int cpu;

	for_each_possible_cpu(cpu)
		page_pool_destroy(per_cpu(pools, cpu));
	for (i = 0; i < RESERVE_BUFFERS && reserve[i]; i++)
		put_page(reserve[i]);
}

struct sk_buff *mrc_buffer_alloc(unsigned int length, unsigned int headers)
{
	unsigned int headroom = L1_CACHE_ALIGN(HEADROOM + headers) - headers;
	unsigned int size = SKB_HEAD_ALIGN(headroom + length);
	struct page_pool *pool = this_cpu_read(pools);
	struct sk_buff *skb;
	void *data;

	lockdep_assert_in_softirq();

	local_lock_nested_bh(&pool_lock);
	data = page_pool_dev_alloc_va(pool, &size);
	local_unlock_nested_bh(&pool_lock);
	if (unlikely(!data))
		return NULL;
	skb = napi_build_skb(data, size);
	if (unlikely(!skb)) {
		page_pool_free_va(pool, data, false);
		return NULL;
	}
	skb_mark_for_recycle(skb);
	skb_reserve(skb, headroom);
	return skb;
}

static struct page *claim_reserve_page(void)
{
	unsigned int i;

	for (i = 0; i < RESERVE_BUFFERS; i++) {
		if (page_ref_freeze(reserve[i], 1)) {
			page_ref_unfreeze(reserve[i], 2);
			return reserve[i];
		}
	}
	return NULL;
}

struct sk_buff *mrc_buffer_from_reserve(void)
{
	struct page *page = claim_reserve_page();
	struct sk_buff *skb;
	unsigned int flags;

	if (!page)
		return NULL;
	/* The sk_buff itself may take the kernel's last pages, as for a socket that swaps. */
	flags = memalloc_noreclaim_save();
	skb = napi_build_skb(page_address(page), page_size(page));
	memalloc_noreclaim_restore(flags);
	if (!skb) {
		put_page(page);
		return NULL;
	}
	/* This keeps a receiver on the same machine from holding on to it. */
	skb->pfmemalloc = true;
	skb_reserve(skb, HEADROOM);
	return skb;
}
