// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Devices, planes and counters: between their attributes and their structures. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "request.h"

/* Where an attribute goes. A table of these ends with an empty one. */
struct field {
	int attr;
	enum {
		NUMBER,
		STRING
	} kind;
	size_t offset;
	size_t size;
};

#define PLACE(type, member) offsetof(struct type, member), sizeof(((struct type *)0)->member)

static const struct field dev_fields[] = {
	{ MRC_A_DEV_NAME, STRING, PLACE(mrcnl_dev, dev) },
	{ MRC_A_DEV_NETDEV, STRING, PLACE(mrcnl_dev, netdev) },
	{ MRC_A_DEV_STATE, NUMBER, PLACE(mrcnl_dev, state) },
	{ MRC_A_DEV_MTU, NUMBER, PLACE(mrcnl_dev, mtu) },
	{ MRC_A_DEV_SPEED, NUMBER, PLACE(mrcnl_dev, speed) },
	{ MRC_A_DEV_PLANES, NUMBER, PLACE(mrcnl_dev, planes) },
	{ MRC_A_DEV_UDP_PORT, NUMBER, PLACE(mrcnl_dev, udp_port) },
	{ MRC_A_DEV_DSCP_NO_TRIM, NUMBER, PLACE(mrcnl_dev, dscp_no_trim) },
	{ MRC_A_DEV_DSCP_TRIMMABLE, NUMBER, PLACE(mrcnl_dev, dscp_trimmable) },
	{ MRC_A_DEV_DSCP_RETRANSMIT, NUMBER, PLACE(mrcnl_dev, dscp_retransmit) },
	{ MRC_A_DEV_DSCP_TRIMMED, NUMBER, PLACE(mrcnl_dev, dscp_trimmed) },
	{ MRC_A_DEV_DSCP_TRIMMED_LASTHOP, NUMBER, PLACE(mrcnl_dev, dscp_trimmed_lasthop) },
	{ MRC_A_DEV_DSCP_CONTROL, NUMBER, PLACE(mrcnl_dev, dscp_control) },
	{ 0 },
};

static const struct field plane_fields[] = {
	{ MRC_A_PLANE_DEV, STRING, PLACE(mrcnl_plane, dev) },
	{ MRC_A_PLANE_NETDEV, STRING, PLACE(mrcnl_plane, netdev) },
	{ MRC_A_PLANE_NUMBER, NUMBER, PLACE(mrcnl_plane, number) },
	{ MRC_A_PLANE_STATE, NUMBER, PLACE(mrcnl_plane, state) },
	{ MRC_A_PLANE_MTU, NUMBER, PLACE(mrcnl_plane, mtu) },
	{ MRC_A_PLANE_SPEED, NUMBER, PLACE(mrcnl_plane, speed) },
	{ MRC_A_PLANE_TX_PACKETS, NUMBER, PLACE(mrcnl_plane, tx_packets) },
	{ MRC_A_PLANE_TX_BYTES, NUMBER, PLACE(mrcnl_plane, tx_bytes) },
	{ MRC_A_PLANE_RX_PACKETS, NUMBER, PLACE(mrcnl_plane, rx_packets) },
	{ MRC_A_PLANE_RX_BYTES, NUMBER, PLACE(mrcnl_plane, rx_bytes) },
	{ 0 },
};

static const struct field stats_fields[] = {
	{ MRC_A_STATS_DEV, STRING, PLACE(mrcnl_counter, dev) },
	{ 0 },
};

static const struct field counter_fields[] = {
	{ MRC_A_COUNTER_NAME, STRING, PLACE(mrcnl_counter, name) },
	{ MRC_A_COUNTER_VALUE, NUMBER, PLACE(mrcnl_counter, value) },
	{ 0 },
};

/* An array that grows as a dump comes in. */
struct list {
	const struct field *fields;
	size_t item_size;
	char *items;
	size_t count;
	size_t capacity;
};

/* Unknown attributes are skipped and missing ones stay zero, so any kernel version will do. */
static int decode(const struct field *field, const struct nlattr *attrs, int length, char *item)
{
	for (; field->attr; field++) {
		const struct nlattr *attr = nla_find(attrs, length, field->attr);

		if (!attr)
			continue;
		if (field->kind == STRING)
			nla_strlcpy(item + field->offset, attr, field->size);
		else if ((size_t)nla_len(attr) == field->size)
			memcpy(item + field->offset, nla_data(attr), field->size);
		else
			return -EBADMSG;
	}
	return 0;
}

static char *append(struct list *list)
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

static int read_item(const struct nlattr *attrs, int length, void *arg)
{
	struct list *list = arg;
	char *item = append(list);

	return item ? decode(list->fields, attrs, length, item) : -ENOMEM;
}

static int read_counters(const struct nlattr *attrs, int length, void *arg)
{
	struct list *list = arg;
	const struct nlattr *attr;
	int left, err = 0;

	for (attr = attrs, left = length; !err && nla_ok(attr, left);
	     attr = nla_next(attr, &left)) {
		char *item;

		if (nla_type(attr) != MRC_A_STATS_COUNTER)
			continue;
		item = append(list);
		if (!item)
			return -ENOMEM;
		err = decode(stats_fields, attrs, length, item);
		if (!err)
			err = decode(list->fields, nla_data(attr), nla_len(attr), item);
	}
	return err;
}

static int dump(struct mrcnl *nl, uint8_t command, const char *dev, mrcnl_reader *reader,
		struct list *list)
{
	int err;

	mrcnl_begin(nl, command, NLM_F_DUMP, dev);
	err = mrcnl_finish(nl, reader, list);
	if (!err)
		return (int)list->count;
	free(list->items);
	list->items = NULL;
	return err;
}

int mrcnl_list_devs(struct mrcnl *nl, const char *dev, struct mrcnl_dev **devs)
{
	struct list list = { .fields = dev_fields, .item_size = sizeof(**devs) };
	int count = dump(nl, MRC_CMD_DEV_GET, dev, read_item, &list);

	*devs = (struct mrcnl_dev *)list.items;
	return count;
}

int mrcnl_list_planes(struct mrcnl *nl, const char *dev, struct mrcnl_plane **planes)
{
	struct list list = { .fields = plane_fields, .item_size = sizeof(**planes) };
	int count = dump(nl, MRC_CMD_PLANE_GET, dev, read_item, &list);

	*planes = (struct mrcnl_plane *)list.items;
	return count;
}

int mrcnl_list_counters(struct mrcnl *nl, const char *dev, struct mrcnl_counter **counters)
{
	struct list list = { .fields = counter_fields, .item_size = sizeof(**counters) };
	int count = dump(nl, MRC_CMD_STATS_GET, dev, read_counters, &list);

	*counters = (struct mrcnl_counter *)list.items;
	return count;
}

int mrcnl_set_dev(struct mrcnl *nl, const char *dev, const struct mrcnl_setting *settings,
		  size_t count)
{
	mrcnl_begin(nl, MRC_CMD_DEV_SET, 0, dev);
	for (size_t i = 0; i < count; i++)
		mrcnl_put_u32(nl, settings[i].attr, settings[i].value);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_add_plane(struct mrcnl *nl, const char *dev, uint32_t number, const char *netdev)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_ADD, 0, dev);
	mrcnl_put_u32(nl, MRC_A_PLANE_NUMBER, number);
	mrcnl_put_string(nl, MRC_A_PLANE_NETDEV, netdev);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_del_plane(struct mrcnl *nl, const char *dev, uint32_t number)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_DEL, 0, dev);
	mrcnl_put_u32(nl, MRC_A_PLANE_NUMBER, number);
	return mrcnl_finish(nl, NULL, NULL);
}
