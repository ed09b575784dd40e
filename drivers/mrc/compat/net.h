/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Netdevs, routes and packet buffers. */
#ifndef MRC_COMPAT_NET_H
#define MRC_COMPAT_NET_H

#include <linux/skbuff.h>

#ifdef MRC_HAVE_NETDEV_LLTX
#define mrc_set_lockless_tx(netdev) ((netdev)->lltx = true)
#else
#define mrc_set_lockless_tx(netdev) ((netdev)->features |= NETIF_F_LLTX)
#endif

#ifndef MRC_HAVE_DST_RTABLE
#define dst_rtable(entry) container_of(entry, struct rtable, dst)
#endif

#ifndef MRC_HAVE_DST_RT6_INFO
#define dst_rt6_info(entry) container_of(entry, struct rt6_info, dst)
#endif

#ifndef SKB_HEAD_ALIGN
#define SKB_HEAD_ALIGN(size) (SKB_DATA_ALIGN(size) + SKB_DATA_ALIGN(sizeof(struct skb_shared_info)))
#endif

#ifndef MRC_HAVE_PAGE_POOL_ALLOC_VA
#include <net/page_pool/helpers.h>

/* A page pool deals either in whole pages or in fragments, so a whole page is one fragment. */

static inline struct page_pool *mrc_page_pool_create(struct page_pool_params *params)
{
#ifdef PP_FLAG_PAGE_FRAG
	params->flags |= PP_FLAG_PAGE_FRAG;
#endif
	return page_pool_create(params);
}

static inline void *mrc_page_pool_dev_alloc_va(struct page_pool *pool, unsigned int *size)
{
	unsigned int whole = PAGE_SIZE << pool->p.order, offset;
	struct page *page;

	if (*size > whole / 2)
		*size = whole;
	page = page_pool_dev_alloc_frag(pool, &offset, *size);
	return page ? page_address(page) + offset : NULL;
}

static inline void mrc_page_pool_free_va(struct page_pool *pool, void *data, bool direct)
{
	page_pool_put_full_page(pool, virt_to_head_page(data), direct);
}

#define page_pool_create mrc_page_pool_create
#define page_pool_dev_alloc_va mrc_page_pool_dev_alloc_va
#define page_pool_free_va mrc_page_pool_free_va
#endif

#endif /* MRC_COMPAT_NET_H */
