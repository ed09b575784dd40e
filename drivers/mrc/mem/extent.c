// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Walks the scatter lists of work requests. */

#include <kunit/visibility.h>

#include "mem.h"

/* Takes the next span off the front of @extent. An empty element names no memory. */
static __always_inline bool next_span(struct mrc_extent *extent, struct mrc_span *span)
{
	const struct mrc_sge *sge = extent->sge;

	if (!extent->length)
		return false;
	for (; extent->offset >= sge->length; sge++)
		extent->offset -= sge->length;

	*span = (struct mrc_span){ sge->addr + extent->offset,
				   min(extent->length, sge->length - extent->offset), sge->lkey };
	extent->sge = sge + 1;
	extent->offset = 0;
	extent->length -= span->length;
	return true;
}

bool mrc_extent_gather(struct mrc_extent extent, struct sk_buff *skb)
{
	struct mrc_span span;

	while (next_span(&extent, &span))
		if (!mrc_mem_gather(extent.pd, &span, MRC_LOCAL_READ, skb))
			return false;
	return true;
}

bool mrc_extent_place(struct mrc_extent extent, const struct sk_buff *skb, unsigned int offset)
{
	struct mrc_span span;

	for (; next_span(&extent, &span); offset += span.length)
		if (!mrc_mem_place(extent.pd, &span, MRC_LOCAL_WRITE, skb, offset))
			return false;
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_extent_place);

bool mrc_extent_load(struct mrc_extent extent, void *to)
{
	struct mrc_span span;

	for (; next_span(&extent, &span); to += span.length)
		if (!mrc_mem_load(extent.pd, &span, MRC_LOCAL_READ, to))
			return false;
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_extent_load);

bool mrc_extent_store(struct mrc_extent extent, const void *from)
{
	struct mrc_span span;

	for (; next_span(&extent, &span); from += span.length)
		if (!mrc_mem_store(extent.pd, &span, MRC_LOCAL_WRITE, from))
			return false;
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_extent_store);
