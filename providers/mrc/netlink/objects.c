// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Devices, planes and counters: between their attributes and their structures. */

#include <errno.h>

#include "codec.h"

static const struct member dev_members[] = {
	{ MRC_A_DEV_NAME, STRING, PLACE(mrcnl_dev, dev) },
	{ MRC_A_DEV_NETDEV, STRING, PLACE(mrcnl_dev, netdev) },
	{ MRC_A_DEV_IFINDEX, FIXED, PLACE(mrcnl_dev, ifindex) },
	{ MRC_A_DEV_STATE, FIXED, PLACE(mrcnl_dev, state) },
	{ MRC_A_DEV_MTU, FIXED, PLACE(mrcnl_dev, mtu) },
	{ MRC_A_DEV_SPEED, FIXED, PLACE(mrcnl_dev, speed) },
	{ MRC_A_DEV_PLANES, FIXED, PLACE(mrcnl_dev, planes) },
	{ MRC_A_DEV_UDP_PORT, FIXED, PLACE(mrcnl_dev, udp_port) },
	{ MRC_A_DEV_DSCP_NO_TRIM, FIXED, PLACE(mrcnl_dev, dscp_no_trim) },
	{ MRC_A_DEV_DSCP_TRIMMABLE, FIXED, PLACE(mrcnl_dev, dscp_trimmable) },
	{ MRC_A_DEV_DSCP_RETRANSMIT, FIXED, PLACE(mrcnl_dev, dscp_retransmit) },
	{ MRC_A_DEV_DSCP_TRIMMED, FIXED, PLACE(mrcnl_dev, dscp_trimmed) },
	{ MRC_A_DEV_DSCP_TRIMMED_LASTHOP, FIXED, PLACE(mrcnl_dev, dscp_trimmed_lasthop) },
	{ MRC_A_DEV_DSCP_CONTROL, FIXED, PLACE(mrcnl_dev, dscp_control) },
	{ MRC_A_DEV_PORT_HIGH, FIXED, PLACE(mrcnl_dev, port_high) },
	{ MRC_A_DEV_SENDER_FIRST, FIXED, PLACE(mrcnl_dev, sender_first) },
	{ MRC_A_DEV_BITMAP_MSB_FIRST, FIXED, PLACE(mrcnl_dev, bitmap_msb_first) },
	{ MRC_A_DEV_MSN_FROM_ZERO, FIXED, PLACE(mrcnl_dev, msn_from_zero) },
	{ MRC_A_DEV_CHECK_CONTROL_PKEY, FIXED, PLACE(mrcnl_dev, check_control_pkey) },
	{ MRC_A_DEV_MAX_PROFILES, FIXED, PLACE(mrcnl_dev, max_profiles) },
	{ MRC_A_DEV_MAX_PROFILE_EVS, FIXED, PLACE(mrcnl_dev, max_profile_evs) },
	{ MRC_A_DEV_MAX_PLANE_EVS, FIXED, PLACE(mrcnl_dev, max_plane_evs) },
	{ MRC_A_DEV_MAX_PROBES, FIXED, PLACE(mrcnl_dev, max_probes) },
	{ MRC_A_DEV_MAX_WIMM, FIXED, PLACE(mrcnl_dev, max_wimm) },
	{ 0 },
};

const struct member mrcnl_plane_members[] = {
	{ MRC_A_PLANE_DEV, STRING, PLACE(mrcnl_plane, dev) },
	{ MRC_A_PLANE_NETDEV, STRING, PLACE(mrcnl_plane, netdev) },
	{ MRC_A_PLANE_IFINDEX, FIXED, PLACE(mrcnl_plane, ifindex) },
	{ MRC_A_PLANE_NUMBER, FIXED, PLACE(mrcnl_plane, number) },
	{ MRC_A_PLANE_STATE, FIXED, PLACE(mrcnl_plane, state) },
	{ MRC_A_PLANE_MTU, FIXED, PLACE(mrcnl_plane, mtu) },
	{ MRC_A_PLANE_SPEED, FIXED, PLACE(mrcnl_plane, speed) },
	{ MRC_A_PLANE_DENIED, FIXED, PLACE(mrcnl_plane, denied) },
	{ MRC_A_PLANE_PROVISIONAL, FIXED, PLACE(mrcnl_plane, provisional) },
	{ MRC_A_PLANE_TX_PACKETS, FIXED, PLACE(mrcnl_plane, tx_packets) },
	{ MRC_A_PLANE_TX_BYTES, FIXED, PLACE(mrcnl_plane, tx_bytes) },
	{ MRC_A_PLANE_RX_PACKETS, FIXED, PLACE(mrcnl_plane, rx_packets) },
	{ MRC_A_PLANE_RX_BYTES, FIXED, PLACE(mrcnl_plane, rx_bytes) },
	{ 0 },
};

static const struct member stats_members[] = {
	{ MRC_A_STATS_DEV, STRING, PLACE(mrcnl_counter, dev) },
	{ 0 },
};

static const struct member counter_members[] = {
	{ MRC_A_COUNTER_NAME, STRING, PLACE(mrcnl_counter, name) },
	{ MRC_A_COUNTER_VALUE, FIXED, PLACE(mrcnl_counter, value) },
	{ 0 },
};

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
		item = mrcnl_append(list);
		if (!item)
			return -ENOMEM;
		err = mrcnl_decode(stats_members, attrs, length, item);
		if (!err)
			err = mrcnl_decode(list->members, nla_data(attr), nla_len(attr), item);
	}
	return err;
}

int mrcnl_list_devs(struct mrcnl *nl, const char *dev, struct mrcnl_dev **devs)
{
	return mrcnl_dump(nl, MRC_CMD_DEV_GET, dev, dev_members, sizeof(**devs), devs);
}

int mrcnl_get_dev(struct mrcnl *nl, const char *dev, struct mrcnl_dev *result)
{
	mrcnl_begin(nl, MRC_CMD_DEV_GET, 0, dev);
	return mrcnl_read_one(nl, dev_members, sizeof(*result), result);
}

int mrcnl_get_plane(struct mrcnl *nl, const char *dev, uint32_t number, struct mrcnl_plane *plane)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_GET, 0, dev);
	mrcnl_put_u32(nl, MRC_A_PLANE_NUMBER, number);
	return mrcnl_read_one(nl, mrcnl_plane_members, sizeof(*plane), plane);
}

int mrcnl_list_planes(struct mrcnl *nl, const char *dev, struct mrcnl_plane **planes)
{
	return mrcnl_dump(nl, MRC_CMD_PLANE_GET, dev, mrcnl_plane_members, sizeof(**planes),
			  planes);
}

int mrcnl_list_counters(struct mrcnl *nl, const char *dev, struct mrcnl_counter **counters)
{
	struct list list = { .members = counter_members, .item_size = sizeof(**counters) };

	mrcnl_begin(nl, MRC_CMD_STATS_GET, NLM_F_DUMP, dev);
	return mrcnl_collect(nl, read_counters, &list, counters);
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

static int deny_plane(struct mrcnl *nl, const char *dev, uint32_t number, bool denied,
		      bool provisional)
{
	mrcnl_begin(nl, MRC_CMD_PLANE_SET, 0, dev);
	mrcnl_put_u32(nl, MRC_A_PLANE_NUMBER, number);
	mrcnl_put_u32(nl, MRC_A_PLANE_DENIED, denied);
	mrcnl_put_u32(nl, MRC_A_PLANE_PROVISIONAL, provisional);
	return mrcnl_finish(nl, NULL, NULL);
}

int mrcnl_deny_plane(struct mrcnl *nl, const char *dev, uint32_t number, bool denied)
{
	return deny_plane(nl, dev, number, denied, false);
}

int mrcnl_deny_plane_provisionally(struct mrcnl *nl, const char *dev, uint32_t number, bool denied)
{
	return deny_plane(nl, dev, number, denied, true);
}
