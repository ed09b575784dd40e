// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What tells one device from another: its node GUID and its description. */

#include <linux/jhash.h>
#include <linux/unaligned.h>
#include <net/addrconf.h>

#include "verbs.h"

/* An EUI-64 has the two halves of a MAC address, and between them ff:fe or ff:ff. */
#define TAG_OFFSET 3
#define TAGS 0xfffe

static DEFINE_MUTEX(guids_lock); /* the list, and the GUIDs of the devices in it */
static LIST_HEAD(guid_holders);

static bool guid_is_taken(__be64 guid)
{
	const struct mrc_ib_dev *dev;

	lockdep_assert_held(&guids_lock);

	list_for_each_entry(dev, &guid_holders, guid_link)
		if (dev->ibdev.node_guid == guid)
			return true;
	return false;
}

/*
 * librdmacm finds a device by its GUID, so no two may share one. The MAC address sets hosts
 * apart, but rxe, siw and RoCE cards use its EUI-64 too, and VLANs and ipvlans share their
 * parent's. So a hash of the device's name takes the place of the EUI-64's filler, and a
 * device that is made again gets the GUID that it had.
 */
int mrc_claim_guid(struct mrc_ib_dev *dev, const char *name, const struct net_device *netdev)
{
	u32 first = jhash(name, strlen(name), 0) % TAGS, tries;
	__be64 guid;

	INIT_LIST_HEAD(&dev->guid_link);
	addrconf_addr_eui48((u8 *)&guid, netdev->dev_addr);

	guard(mutex)(&guids_lock);
	for (tries = 0; tries < TAGS; tries++) {
		put_unaligned_be16((first + tries) % TAGS, (u8 *)&guid + TAG_OFFSET);
		if (!guid_is_taken(guid)) {
			dev->ibdev.node_guid = guid;
			list_add(&dev->guid_link, &guid_holders);
			return 0;
		}
	}
	return -ENOSPC;
}

/* Also takes a device whose claim failed. */
void mrc_release_guid(struct mrc_ib_dev *dev)
{
	guard(mutex)(&guids_lock);
	list_del(&dev->guid_link);
}

int mrc_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change)
{
	const size_t size = IB_DEVICE_NODE_DESC_MAX;
	const char *text = change->node_desc, *newline = memchr(text, '\n', size);

	if (mask != IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;

	/* Neither description need end in a zero, and echo(1) adds a newline that is not meant. */
	memcpy_and_pad(ibdev->node_desc, size, text, (newline ?: text + size) - text, 0);
	return 0;
}
