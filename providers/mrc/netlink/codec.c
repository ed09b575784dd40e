// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "codec.h"

static int copy_exactly(void *place, size_t size, const struct nlattr *attr)
{
	if ((size_t)nla_len(attr) != size)
		return -EBADMSG;
	memcpy(place, nla_data(attr), size);
	return 0;
}

static int copy_at_most(void *place, size_t size, const struct nlattr *attr)
{
	if ((size_t)nla_len(attr) > size)
		return -EBADMSG;
	memcpy(place, nla_data(attr), nla_len(attr));
	return 0;
}

static int decode_list(const struct member *member, const struct nlattr *list, uint32_t *count)
{
	const struct member *element = member->inner;
	size_t capacity = (member->size - sizeof(*count)) / element->size;
	const struct nlattr *attr = nla_data(list);
	int left = nla_len(list), err = 0;

	for (; !err && nla_ok(attr, left); attr = nla_next(attr, &left)) {
		if (nla_type(attr) != element->attr)
			continue;
		if (*count == capacity)
			return -EBADMSG;
		err = mrcnl_decode(element->inner, nla_data(attr), nla_len(attr),
				   (char *)(count + 1) + *count * element->size);
		++*count;
	}
	return err;
}

static int decode_member(const struct member *member, const struct nlattr *attr, void *place)
{
	struct mrcnl_bytes *bytes = place;

	switch (member->kind) {
	case FIXED:
		return copy_exactly(place, member->size, attr);
	case WIDE:
		if (nla_len(attr) != sizeof(uint32_t))
			return copy_exactly(place, member->size, attr);
		*(uint64_t *)place = nla_get_u32(attr);
		return 0;
	case STRING:
		nla_strlcpy(place, attr, member->size);
		return 0;
	case FLAG:
		*(bool *)place = true;
		return 0;
	case BYTES:
		bytes->length = nla_len(attr);
		return copy_at_most(bytes->bytes, sizeof(bytes->bytes), attr);
	case PADDED:
		return copy_at_most(place, member->size, attr);
	case NEST:
		return mrcnl_decode(member->inner, nla_data(attr), nla_len(attr), place);
	case LIST:
		return decode_list(member, attr, place);
	}
	return -EBADMSG;
}

int mrcnl_decode(const struct member *members, const struct nlattr *attrs, int length, void *item)
{
	int err = 0;

	for (const struct member *member = members; member->attr && !err; member++) {
		const struct nlattr *attr = nla_find(attrs, length, member->attr);

		if (attr)
			err = decode_member(member, attr, (char *)item + member->offset);
	}
	return err;
}

static size_t length_without_padding(const uint8_t *bytes, size_t size)
{
	while (size && !bytes[size - 1])
		size--;
	return size;
}

static void encode_nest(struct mrcnl *nl, const struct member *member, const void *item)
{
	struct nlattr *nest = mrcnl_start_nest(nl, member->attr);

	mrcnl_encode(nl, member->inner, MRCNL_ALL, item);
	mrcnl_end_nest(nl, nest);
}

static void encode_list(struct mrcnl *nl, const struct member *member, const uint32_t *count)
{
	const struct member *element = member->inner;
	struct nlattr *nest;

	if (*count > (member->size - sizeof(*count)) / element->size) {
		mrcnl_fail(nl, -E2BIG);
		return;
	}
	nest = mrcnl_start_nest(nl, member->attr);
	for (uint32_t i = 0; i < *count; i++)
		encode_nest(nl, element, (const char *)(count + 1) + i * element->size);
	mrcnl_end_nest(nl, nest);
}

static void encode_member(struct mrcnl *nl, const struct member *member, const void *place)
{
	const struct mrcnl_bytes *bytes = place;

	switch (member->kind) {
	case FIXED:
	case WIDE:
		mrcnl_put(nl, member->attr, place, member->size);
		break;
	case STRING:
		mrcnl_put_string(nl, member->attr, place);
		break;
	case FLAG:
		if (*(const bool *)place)
			mrcnl_put(nl, member->attr, NULL, 0);
		break;
	case BYTES:
		if (bytes->length > sizeof(bytes->bytes))
			mrcnl_fail(nl, -E2BIG);
		mrcnl_put(nl, member->attr, bytes->bytes, bytes->length);
		break;
	case PADDED:
		mrcnl_put(nl, member->attr, place, length_without_padding(place, member->size));
		break;
	case NEST:
		encode_nest(nl, member, place);
		break;
	case LIST:
		encode_list(nl, member, place);
		break;
	}
}

void mrcnl_encode(struct mrcnl *nl, const struct member *members, uint32_t attrs, const void *item)
{
	for (const struct member *member = members; member->attr; member++)
		if (attrs & MRCNL_ATTR(member->attr))
			encode_member(nl, member, (const char *)item + member->offset);
}

void *mrcnl_append(struct list *list)
{
	if (list->count == list->capacity) {
		size_t capacity = list->capacity ? 2 * list->capacity : 16;
		char *items = reallocarray(list->items, capacity, list->item_size);

		if (!items)
			return NULL;
		list->items = items;
		list->capacity = capacity;
	}
	return memset(list->items + list->count++ * list->item_size, 0, list->item_size);
}

int mrcnl_collect(struct mrcnl *nl, mrcnl_reader *reader, struct list *list, void *result)
{
	int err = mrcnl_finish(nl, reader, list);

	if (err) {
		free(list->items);
		list->items = NULL;
	}
	memcpy(result, &list->items, sizeof(list->items));
	return err ? err : (int)list->count;
}

static int read_next(const struct nlattr *attrs, int length, void *arg)
{
	struct list *list = arg;
	void *item = mrcnl_append(list);

	return item ? mrcnl_decode(list->members, attrs, length, item) : -ENOMEM;
}

int mrcnl_read_all(struct mrcnl *nl, const struct member *members, size_t size, void *result)
{
	struct list list = { .members = members, .item_size = size };

	return mrcnl_collect(nl, read_next, &list, result);
}

static int read_only(const struct nlattr *attrs, int length, void *arg)
{
	const struct list *list = arg;

	return mrcnl_decode(list->members, attrs, length, list->items);
}

int mrcnl_read_one(struct mrcnl *nl, const struct member *members, size_t size, void *item)
{
	struct list list = { .members = members, .items = memset(item, 0, size) };

	return mrcnl_finish(nl, read_only, &list);
}

int mrcnl_dump(struct mrcnl *nl, uint8_t command, const char *dev, const struct member *members,
	       size_t size, void *result)
{
	mrcnl_begin(nl, command, NLM_F_DUMP, dev);
	return mrcnl_read_all(nl, members, size, result);
}
