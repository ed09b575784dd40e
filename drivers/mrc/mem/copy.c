// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Copies between packets and registered memory. */

#include <kunit/visibility.h>
#include <linux/unaligned.h>

#include "../net/icrc.h"
#include "../proto/connection.h"
#include "region.h"

/* The end of a long payload is written in order too: that is where flags go. */
#define ASCENDING_TAIL 16

/* Where @iova lies, in bytes from the start of the region's first page. */
static u64 position_of(const struct mrc_region_attr *region, u64 iova)
{
	return iova - region->iova + region->offset;
}

/* The kernel address of @iova. Cuts @length so that it ends within the page. */
static void *translate_iova(const struct mrc_region_attr *region, u64 iova, u32 *length)
{
	u64 position = position_of(region, iova), page_size = BIT_ULL(region->page_shift);
	u32 offset = position & (page_size - 1);

	if (!region->pages)
		return (void *)(uintptr_t)iova;
	*length = min_t(u64, *length, page_size - offset);
	return region->pages[position >> region->page_shift] + offset;
}

bool mrc_mem_allows(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right)
{
	const struct mrc_region_attr *region = mrc_region_get(pd, span, right);

	if (region)
		mrc_region_put(region);
	return region;
}

bool mrc_mem_gather(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
		    struct sk_buff *skb)
{
	const struct mrc_region_attr *region = mrc_region_get(pd, span, right);
	u32 done, chunk;

	if (!region)
		return false;

	for (done = 0; done < span->length; done += chunk) {
		const void *from;

		chunk = span->length - done;
		from = translate_iova(region, span->iova + done, &chunk);
		mrc_icrc_put(skb, from, chunk);
	}
	mrc_region_put(region);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_mem_gather);

/* In the widest aligned stores that fit, so that an aligned word is never seen torn. */
static void copy_ascending(void *to, const u8 *from, u32 length)
{
	while (length) {
		unsigned long alignment = (unsigned long)to;
		u32 size;

		/* Orders each store after all before it, those of earlier packets too. */
		smp_wmb();
		if (length >= 8 && IS_ALIGNED(alignment, 8)) {
			WRITE_ONCE(*(u64 *)to, get_unaligned((const u64 *)from));
			size = 8;
		} else if (length >= 4 && IS_ALIGNED(alignment, 4)) {
			WRITE_ONCE(*(u32 *)to, get_unaligned((const u32 *)from));
			size = 4;
		} else if (length >= 2 && IS_ALIGNED(alignment, 2)) {
			WRITE_ONCE(*(u16 *)to, get_unaligned((const u16 *)from));
			size = 2;
		} else {
			WRITE_ONCE(*(u8 *)to, *from);
			size = 1;
		}
		to += size;
		from += size;
		length -= size;
	}
}

/* How much of a payload may be copied in any order. It ends on a word boundary. */
static u32 bulk_length(const struct mrc_region_attr *region, const struct mrc_span *span)
{
	u64 start = position_of(region, span->iova);

	if (span->length <= MRC_ASCENDING_BYTES)
		return 0;
	return round_down(start + span->length - ASCENDING_TAIL, sizeof(u64)) - start;
}

bool mrc_mem_place(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
		   const struct sk_buff *skb, unsigned int offset)
{
	const struct mrc_region_attr *region = mrc_region_get(pd, span, right);
	u8 buffer[MRC_ASCENDING_BYTES] __uninitialized;
	u32 bulk, done, chunk;
	const u8 *tail;
	void *to;

	if (!region)
		return false;
	bulk = bulk_length(region, span);
	tail = skb_header_pointer(skb, offset + bulk, span->length - bulk, buffer);
	if (!tail) {
		mrc_region_put(region);
		return false;
	}

	/* Earlier packets become visible before any byte of this one. */
	smp_wmb();
	for (done = 0; done < bulk; done += chunk) {
		chunk = bulk - done;
		to = translate_iova(region, span->iova + done, &chunk);
		skb_copy_bits(skb, offset + done, to, chunk);
	}
	for (; done < span->length; done += chunk) {
		chunk = span->length - done;
		to = translate_iova(region, span->iova + done, &chunk);
		copy_ascending(to, tail + done - bulk, chunk);
	}
	mrc_region_put(region);
	return true;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_mem_place);

static bool copy_buffer(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
			void *load_to, const void *store_from)
{
	const struct mrc_region_attr *region = mrc_region_get(pd, span, right);
	u32 done, chunk;

	if (!region)
		return false;

	for (done = 0; done < span->length; done += chunk) {
		void *memory;

		chunk = span->length - done;
		memory = translate_iova(region, span->iova + done, &chunk);
		if (load_to)
			memcpy(load_to + done, memory, chunk);
		else
			copy_ascending(memory, store_from + done, chunk);
	}
	mrc_region_put(region);
	return true;
}

bool mrc_mem_load(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
		  void *to)
{
	return copy_buffer(pd, span, right, to, NULL);
}

bool mrc_mem_store(const struct mrc_pd *pd, const struct mrc_span *span, enum mrc_right right,
		   const void *from)
{
	return copy_buffer(pd, span, right, NULL, from);
}

/* Adds @operand, or swaps it in if there is a value to @compare with. */
static bool change_word(const struct mrc_pd *pd, const struct mrc_span *span, const u64 *compare,
			u64 operand, u64 *original)
{
	const struct mrc_region_attr *region = mrc_region_get(pd, span, MRC_REMOTE_ATOMIC);
	u32 length = span->length;
	atomic64_t *word;
	bool whole;

	if (!region)
		return false;
	word = translate_iova(region, span->iova, &length);
	whole = length == sizeof(*word) && IS_ALIGNED((unsigned long)word, sizeof(*word));
	if (whole)
		*original = compare ? atomic64_cmpxchg(word, *compare, operand) :
				      atomic64_fetch_add(operand, word);
	mrc_region_put(region);
	return whole;
}

bool mrc_mem_cmp_swap(const struct mrc_pd *pd, const struct mrc_span *span, u64 compare, u64 swap,
		      u64 *original)
{
	return change_word(pd, span, &compare, swap, original);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_mem_cmp_swap);

bool mrc_mem_fetch_add(const struct mrc_pd *pd, const struct mrc_span *span, u64 add, u64 *original)
{
	return change_word(pd, span, NULL, add, original);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_mem_fetch_add);
