// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A NIC's planes, as administrators and netdevs change them. */

#include <linux/rtnetlink.h>

#include "../net/filter.h"
#include "../net/netdev.h"
#include "device.h"

#define MAX_PMTU 4096
#define MIN_PMTU 256

/* A plane's state as listeners and peers know it. */
struct plane_masks {
	u32 configured;
	u32 absent;
	u32 usable;
	u32 denied;
};

static struct plane_masks plane_masks_of(const struct mrc_nic *nic)
{
	const struct mrc_port *port = &nic->port;

	return (struct plane_masks){ port->configured, port->absent, port->usable, port->denied };
}

static void update_plane_state(struct mrc_nic *nic, u8 number, struct plane_masks before)
{
	struct plane_masks after;

	mrc_port_refresh(&nic->port);
	mrc_nic_fit_netdev(nic);
	after = plane_masks_of(nic);
	if (!memcmp(&before, &after, sizeof(before)))
		return;

	if (before.configured != after.configured)
		nic->plane_ops->layout_changed(nic);
	nic->plane_ops->state_changed(nic);
	mrc_listener->plane_changed(nic, number);
	if (!before.usable != !after.usable)
		nic->ops->port_changed(nic->owner, after.usable);
}

int mrc_nic_add_plane(struct mrc_nic *nic, u8 number, const char *name,
		      struct netlink_ext_ack *extack)
{
	int err = mrc_port_add_plane(&nic->port, number, name, extack);

	if (!err) {
		struct plane_masks before = plane_masks_of(nic);

		mrc_port_read_speeds(&nic->port);
		update_plane_state(nic, number, before);
	}
	return err;
}

static void remove_plane(struct mrc_nic *nic, struct mrc_plane *plane)
{
	struct plane_masks before = plane_masks_of(nic);
	u8 number = plane->number;

	mrc_port_del_plane(&nic->port, plane);
	nic->plane_ops->removed(nic, number);
	update_plane_state(nic, number, before);
}

static struct mrc_plane *named_plane(struct mrc_nic *nic, u8 number, struct netlink_ext_ack *extack)
{
	struct mrc_plane *plane = mrc_port_any_plane(&nic->port, number);

	if (!plane)
		NL_SET_ERR_MSG_FMT(extack, "the device has no plane %u", number);
	return plane;
}

int mrc_nic_del_plane(struct mrc_nic *nic, u8 number, struct netlink_ext_ack *extack)
{
	struct mrc_plane *plane = named_plane(nic, number, extack);

	if (!plane)
		return -ENOENT;
	remove_plane(nic, plane);
	return 0;
}

int mrc_nic_deny_plane(struct mrc_nic *nic, u8 number, bool denied, bool provisional,
		       struct netlink_ext_ack *extack)
{
	struct mrc_plane *plane = named_plane(nic, number, extack);

	if (!plane)
		return -ENOENT;
	if (provisional && plane->denied && !plane->provisional)
		return 0;
	plane->denied = denied;
	plane->provisional = denied && provisional;
	update_plane_state(nic, number, plane_masks_of(nic));
	return 0;
}

void mrc_nic_remove_planes(struct mrc_nic *nic)
{
	u8 number;

	mrc_for_each_plane(number)
		if (nic->port.configured & BIT(number))
			remove_plane(nic, mrc_port_any_plane(&nic->port, number));
}

static void make_plane_absent(struct mrc_nic *nic, struct mrc_plane *plane)
{
	struct plane_masks before = plane_masks_of(nic);

	mrc_plane_release_netdev(plane);
	nic->plane_ops->removed(nic, plane->number);
	update_plane_state(nic, plane->number, before);
}

void mrc_nic_offer_plane(struct mrc_nic *nic, struct net_device *netdev)
{
	struct mrc_plane *plane = mrc_port_plane_awaiting(&nic->port, netdev);
	int err;

	if (!plane)
		return;
	err = mrc_plane_take_netdev(plane, netdev, NULL);
	if (err)
		net_warn_ratelimited("%s: %s cannot be plane %u, which stays down: %pe\n",
				     nic->name, netdev->name, plane->number, ERR_PTR(err));
	else
		update_plane_state(nic, plane->number, plane_masks_of(nic));
}

void mrc_nic_plane_event(struct mrc_nic *nic, struct net_device *netdev, unsigned long event)
{
	struct mrc_plane *plane = mrc_port_plane_of(&nic->port, netdev);

	if (!plane)
		return;

	switch (event) {
	case NETDEV_UNREGISTER:
		make_plane_absent(nic, plane);
		break;
	case NETDEV_UP:
	case NETDEV_DOWN:
	case NETDEV_CHANGE:
	case NETDEV_CHANGEMTU:
		update_plane_state(nic, plane->number, plane_masks_of(nic));
		mrc_nics_read_speeds_later();
		break;
	}
}

bool mrc_nic_query_plane(const struct mrc_nic *nic, u8 number, struct mrc_plane_info *info)
{
	const struct mrc_plane *plane = mrc_port_any_plane(&nic->port, number);
	int cpu;

	if (!plane)
		return false;

	*info = (struct mrc_plane_info){
		.netdev = plane->netdev,
		.name = mrc_plane_name(plane),
		.mtu = plane->mtu,
		.speed = plane->speed,
		.usable = nic->port.usable & BIT(number),
		.denied = plane->denied,
		.provisional = plane->provisional,
	};
	for_each_possible_cpu(cpu) {
		const struct mrc_plane_stats *stats = per_cpu_ptr(plane->stats, cpu);

		info->tx_packets += READ_ONCE(stats->tx_packets);
		info->tx_bytes += READ_ONCE(stats->tx_bytes);
		info->rx_packets += READ_ONCE(stats->rx_packets);
		info->rx_bytes += READ_ONCE(stats->rx_bytes);
	}
	return true;
}

u16 mrc_pmtu_within(u32 mtu, unsigned int overhead)
{
	u16 pmtu;

	overhead += MRC_MAX_IP_UDP_LEN + MRC_MAX_WRITE_HEADERS + MRC_ICRC_LEN;
	for (pmtu = MAX_PMTU; pmtu >= MIN_PMTU; pmtu /= 2)
		if (pmtu + overhead <= mtu)
			return pmtu;
	return 0;
}

void mrc_nic_query_port(const struct mrc_nic *nic, struct mrc_port_info *info)
{
	/* Programs choose their MTU before they name a peer, so any peer has to fit. */
	u32 overhead = max(READ_ONCE(nic->overhead), mrc_filter_overhead(&nic->port));

	info->speed = READ_ONCE(nic->port.speed);
	info->pmtu = mrc_pmtu_within(READ_ONCE(nic->port.mtu), overhead);
	info->active = READ_ONCE(nic->port.usable);
}

/* rdma_cm takes its path MTU from the netdev, and never asks the port. */
void mrc_nic_fit_netdev(struct mrc_nic *nic)
{
	struct mrc_port_info info;

	/* A NIC that is leaving its netdev removes its planes one by one. */
	if (nic->port.configured == nic->port.absent || !nic->port.netdev || list_empty(&nic->link))
		return;
	mrc_nic_query_port(nic, &info);
	mrc_netdev_fit_mtu(nic->port.netdev, nic->port.mtu, info.pmtu);
}
