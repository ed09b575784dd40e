// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <linux/ethtool.h>
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>

#include "port.h"

void mrc_port_init(struct mrc_port *port, struct net_device *netdev, const struct mrc_port_ops *ops)
{
	port->ops = ops;
	port->netdev = netdev;
	port->mtu = ETH_MAX_MTU;
	INIT_LIST_HEAD(&port->addresses);
	mutex_init(&port->address_lock);
	skb_queue_head_init(&port->loopback);
	INIT_WORK(&port->loopback_work, mrc_loopback_work);
}

bool mrc_netdev_is_ours(const struct net_device *netdev)
{
	return netdev->rtnl_link_ops && !strcmp(netdev->rtnl_link_ops->kind, MRC_NETDEV_KIND);
}

void mrc_port_cleanup(struct mrc_port *port)
{
	WARN_ON(port->configured || !list_empty(&port->addresses));
	disable_work_sync(&port->loopback_work);
	skb_queue_purge(&port->loopback);
	mutex_destroy(&port->address_lock);
}

struct mrc_plane *mrc_port_plane(const struct mrc_port *port, u8 number)
{
	return number <= MRC_MAX_PLANES ? rcu_dereference_rtnl(port->planes[number]) : NULL;
}

struct mrc_plane *mrc_port_plane_of(const struct mrc_port *port, const struct net_device *netdev)
{
	u8 number;

	mrc_for_each_plane(number) {
		struct mrc_plane *plane = mrc_port_plane(port, number);

		if (plane && plane->netdev == netdev)
			return plane;
	}
	return NULL;
}

/* Whether @netdev is a VLAN or the like on @plane. A VRF is above it too, but is no link. */
bool mrc_plane_is_under(const struct mrc_plane *plane, struct net_device *netdev)
{
	return !netif_is_l3_master(netdev) && netdev_has_upper_dev_all_rcu(plane->netdev, netdev);
}

/* Whether @skb, an IP packet, is MRC for this port. If so, starts to fill @arrival in. */
bool mrc_port_claims(const struct mrc_port *port, struct sk_buff *skb, struct mrc_arrival *arrival)
{
	arrival->skb = skb;
	arrival->bth = mrc_frame_parse(&arrival->frame, skb, arrival->copy);
	return arrival->bth && arrival->frame.dest_port == READ_ONCE(port->udp_port) &&
	       mrc_port_answers_to(port, &arrival->frame.daddr, skb->skb_iif);
}

/* Consumes a packet that the port has claimed, and that came in by the netdev @ifindex. */
void mrc_plane_receive(struct mrc_plane *plane, int ifindex, struct mrc_arrival *arrival)
{
	this_cpu_inc(plane->stats->rx_packets);
	this_cpu_add(plane->stats->rx_bytes, arrival->skb->len);
	arrival->frame.looped_from = 0;
	arrival->frame.ifindex = ifindex;
	arrival->plane = plane->number;
	plane->port->ops->receive(plane->port, arrival);
}

static u32 link_speed(struct net_device *netdev)
{
	struct ethtool_link_ksettings link;

	if (__ethtool_get_link_ksettings(netdev, &link) || link.base.speed == (u32)SPEED_UNKNOWN)
		return 0;
	return link.base.speed;
}

/* Derives the port's state from that of its planes' netdevs. */
void mrc_port_refresh(struct mrc_port *port)
{
	u32 configured = 0, usable = 0, denied = 0, mtu = ETH_MAX_MTU, speed = 0;
	u8 number;

	ASSERT_RTNL();

	mrc_for_each_plane(number) {
		struct mrc_plane *plane = mrc_port_plane(port, number);

		if (!plane)
			continue;
		configured |= BIT(number);
		mtu = min(mtu, plane->netdev->mtu);
		plane->speed = 0;
		if (plane->denied) {
			denied |= BIT(number);
		} else if (netif_running(plane->netdev) && netif_carrier_ok(plane->netdev)) {
			usable |= BIT(number);
			plane->speed = link_speed(plane->netdev);
			speed += plane->speed;
		}
	}
	port->denied = denied;
	WRITE_ONCE(port->configured, configured);
	WRITE_ONCE(port->usable, usable);
	WRITE_ONCE(port->mtu, mtu);
	WRITE_ONCE(port->speed, speed);
}

static int check_new_plane(const struct mrc_port *port, u8 number, const struct net_device *netdev,
			   struct netlink_ext_ack *extack)
{
	const struct mrc_plane *other;

	if (!number || number > MRC_MAX_PLANES) {
		NL_SET_ERR_MSG_FMT(extack, "planes are numbered from 1 to %u", MRC_MAX_PLANES);
		return -ERANGE;
	}
	other = mrc_port_plane(port, number) ?: mrc_port_plane_of(port, netdev);
	if (other) {
		NL_SET_ERR_MSG_FMT(extack, "%s is already plane %u", other->netdev->name,
				   other->number);
		return -EEXIST;
	}
	if (!net_eq(dev_net(netdev), dev_net(port->netdev))) {
		NL_SET_ERR_MSG_FMT(extack, "%s is not in the device's namespace", netdev->name);
		return -EXDEV;
	}
	if (netdev->type != ARPHRD_ETHER) {
		NL_SET_ERR_MSG_FMT(extack, "%s is not an Ethernet device", netdev->name);
		return -EINVAL;
	}
	if (mrc_netdev_is_ours(netdev)) {
		NL_SET_ERR_MSG_FMT(extack, "%s is an mrc netdev, which has no link", netdev->name);
		return -EINVAL;
	}
	return 0;
}

int mrc_port_add_plane(struct mrc_port *port, u8 number, struct net_device *netdev,
		       struct netlink_ext_ack *extack)
{
	struct mrc_plane *plane;
	int err;

	ASSERT_RTNL();

	err = check_new_plane(port, number, netdev, extack);
	if (err)
		return err;

	err = -ENOMEM;
	plane = kzalloc(sizeof(*plane), GFP_KERNEL);
	if (!plane)
		goto err_report;
	plane->stats = alloc_percpu(struct mrc_plane_stats);
	if (!plane->stats)
		goto err_free_plane;
	plane->port = port;
	plane->netdev = netdev;
	plane->number = number;

	err = mrc_ingress_attach(plane);
	if (err)
		goto err_free_stats;

	netdev_hold(netdev, &plane->tracker, GFP_KERNEL);
	rcu_assign_pointer(port->planes[number], plane);
	return 0;

err_free_stats:
	free_percpu(plane->stats);
err_free_plane:
	kfree(plane);
err_report:
	NL_SET_ERR_MSG_FMT(extack, "cannot attach to %s", netdev->name);
	return err;
}

/* When this returns no packet is being sent or received on the plane. */
void mrc_port_del_plane(struct mrc_port *port, struct mrc_plane *plane)
{
	ASSERT_RTNL();

	WRITE_ONCE(port->usable, port->usable & ~BIT(plane->number));
	RCU_INIT_POINTER(port->planes[plane->number], NULL);
	mrc_ingress_detach(plane);
	synchronize_net();

	netdev_put(plane->netdev, &plane->tracker);
	free_percpu(plane->stats);
	kfree(plane);
}
