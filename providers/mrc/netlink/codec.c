// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "codec.h"

/* The items of an answer. For a dump the array grows as they come in. */
struct answer {
	const struct member *members;
	size_t item_size;
	char *items;
	size_t count;
	size_t capacity;
};

/* Returns the table's empty last entry if @attr is not in it. */
static const struct member *find_member(const struct member *members, int attr)
{
	while (members->attr && members->attr != attr)
		members++;
	return members;
}

static int copy_payload(void *place, size_t least, size_t most, const struct nlattr *attr)
{
	size_t length = nla_len(attr);

	if (length < least || length > most)
		return -EBADMSG;
	memcpy(place, nla_data(attr), length);
	return 0;
}

static int decode_member(const struct member *member, const struct nlattr *attr, void *item)
{
	void *place = (char *)item + member->offset;
	struct mrcnl_bytes *bytes = place;
	uint32_t *count = item;

	switch (member->kind) {
	case FIXED:
		return copy_payload(place, member->size, member->size, attr);
	case WIDE:
		if (nla_len(attr) != sizeof(uint32_t))
			return copy_payload(place, member->size, member->size, attr);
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
		return copy_payload(bytes->bytes, 0, sizeof(bytes->bytes), attr);
	case PADDED:
		return copy_payload(place, 0, member->size, attr);
	case NEST:
		return mrcnl_decode(member->inner, nla_data(attr), nla_len(attr), place);
	case ARRAY:
		if (*count == member->size / member->inner_size)
			return -EBADMSG;
		place = (char *)place + (*count)++ * member->inner_size;
		return mrcnl_decode(member->inner, nla_data(attr), nla_len(attr), place);
	case EACH:
		return 0;
	}
	return -EBADMSG;
}

int mrcnl_decode(const struct member *members, const struct nlattr *attrs, int length, void *item)
{
	int err = 0;

	for (; !err && nla_ok(attrs, length); attrs = nla_next(attrs, &length)) {
		const struct member *member = find_member(members, nla_type(attrs));

		if (member->attr)
			err = decode_member(member, attrs, item);
	}
	return err;
}

static void encode_nest(struct mrcnl *nl, int attr, const struct member *members, const void *item)
{
	struct nlattr *nest = mrcnl_start_nest(nl, attr);

	mrcnl_encode(nl, members, MRCNL_ALL, item);
	mrcnl_end_nest(nl, nest);
}

static void encode_array(struct mrcnl *nl, const struct member *member, const char *items)
{
	uint32_t count = *(const uint32_t *)(items - member->offset);

	if (count > member->size / member->inner_size)
		mrcnl_fail(nl, -E2BIG);
	for (uint32_t i = 0; !nl->error && i < count; i++)
		encode_nest(nl, member->attr, member->inner, items + i * member->inner_size);
}

static void encode_member(struct mrcnl *nl, const struct member *member, const void *place)
{
	const struct mrcnl_bytes *bytes = place;
	size_t size = member->size;

	switch (member->kind) {
	case FIXED:
	case WIDE:
		mrcnl_put(nl, member->attr, place, size);
		break;
	case STRING:
		mrcnl_put(nl, member->attr, place, strlen(place) + 1);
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
		while (size && !((const uint8_t *)place)[size - 1])
			size--;
		mrcnl_put(nl, member->attr, place, size);
		break;
	case NEST:
	case EACH:
		encode_nest(nl, member->attr, member->inner, place);
		break;
	case ARRAY:
		encode_array(nl, member, place);
		break;
	}
}

void mrcnl_encode(struct mrcnl *nl, const struct member *members, uint32_t attrs, const void *item)
{
	for (const struct member *member = members; member->attr; member++)
		if (attrs & MRCNL_ATTR(member->attr))
			encode_member(nl, member, (const char *)item + member->offset);
}

void mrcnl_encode_one(struct mrcnl *nl, const struct member *members, int attr, const void *value)
{
	encode_member(nl, find_member(members, attr), value);
}

void mrcnl_encode_each(struct mrcnl *nl, int attr, const struct member *members, const void *items,
		       size_t size, size_t count)
{
	size_t room = NLA_HDRLEN;

	for (const struct member *member = members; member->attr; member++)
		room += nla_total_size((int)member->size);
	mrcnl_make_room(nl, count * room);
	for (size_t i = 0; i < count; i++)
		encode_nest(nl, attr, members, (const char *)items + i * size);
}

static int read_only_item(const struct nlattr *attrs, int length, void *arg)
{
	const struct answer *answer = arg;

	return mrcnl_decode(answer->members, attrs, length, answer->items);
}

int mrcnl_read_one(struct mrcnl *nl, const struct member *members, size_t size, void *item)
{
	struct answer answer = { .members = members, .items = memset(item, 0, size) };

	return mrcnl_finish(nl, read_only_item, &answer);
}

/* Adds an item for a message; or for @nest in it, which is that of the member @each. */
static int append_item(struct answer *answer, const struct nlattr *attrs, int length,
		       const struct member *each, const struct nlattr *nest)
{
	char *item;
	int err;

	if (answer->count == answer->capacity) {
		size_t capacity = answer->capacity ? 2 * answer->capacity : 16;
		char *items = reallocarray(answer->items, capacity, answer->item_size);

		if (!items)
			return -ENOMEM;
		answer->items = items;
		answer->capacity = capacity;
	}
	item = memset(answer->items + answer->count++ * answer->item_size, 0, answer->item_size);
	err = mrcnl_decode(answer->members, attrs, length, item);
	if (err || !each)
		return err;
	return mrcnl_decode(each->inner, nla_data(nest), nla_len(nest), item + each->offset);
}

static int read_items(const struct nlattr *attrs, int length, void *arg)
{
	struct answer *answer = arg;
	const struct member *each = answer->members;
	const struct nlattr *nest = attrs;
	int left = length, err = 0;

	while (each->attr && each->kind != EACH)
		each++;
	if (!each->attr)
		return append_item(answer, attrs, length, NULL, NULL);

	for (; !err && nla_ok(nest, left); nest = nla_next(nest, &left))
		if (nla_type(nest) == each->attr)
			err = append_item(answer, attrs, length, each, nest);
	return err;
}

int mrcnl_read_all(struct mrcnl *nl, const struct member *members, size_t size, void *result)
{
	struct answer answer = { .members = members, .item_size = size };
	int err = mrcnl_finish(nl, read_items, &answer);

	if (err) {
		free(answer.items);
		answer.items = NULL;
	}
	memcpy(result, &answer.items, sizeof(answer.items));
	return err ? err : (int)answer.count;
}
