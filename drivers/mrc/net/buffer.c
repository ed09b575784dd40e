// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * A full packet is a little more than a page, so kmalloc() would hand out, and
 * on most kernels zero, two. A page pool for each CPU recycles them instead.
 */

#include <linux/sizes.h>
#include <net/page_pool/helpers.h>

#include "buffer.h"
#include "frame.h"

#define HEADROOM (NET_SKB_PAD + MRC_MAX_SRV6_LEN)
#define LARGEST_BUFFER SZ_8K
#define SPARE_BUFFERS 256

static DEFINE_PER_CPU(struct page_pool *, pools);

int mrc_buffers_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		struct page_pool *pool = page_pool_create(&(struct page_pool_params){
			.order = get_order(LARGEST_BUFFER),
			.pool_size = SPARE_BUFFERS,
			.nid = NUMA_NO_NODE,
		});

		if (IS_ERR(pool)) {
			mrc_buffers_exit();
			return PTR_ERR(pool);
		}
		per_cpu(pools, cpu) = pool;
	}
	return 0;
}

/* A pool outlives this, without the module's help, until its last buffer is back. */
void mrc_buffers_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		page_pool_destroy(per_cpu(pools, cpu));
}

struct sk_buff *mrc_buffer_alloc(unsigned int length)
{
	unsigned int size = SKB_HEAD_ALIGN(HEADROOM + length);
	struct page_pool *pool = this_cpu_read(pools);
	struct sk_buff *skb;
	void *data;

	lockdep_assert_in_softirq();

	data = page_pool_dev_alloc_va(pool, &size);
	if (unlikely(!data))
		return NULL;
	skb = napi_build_skb(data, size);
	if (unlikely(!skb)) {
		page_pool_free_va(pool, data, false);
		return NULL;
	}
	skb_mark_for_recycle(skb);
	skb_reserve(skb, HEADROOM);
	return skb;
}
