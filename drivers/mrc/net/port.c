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

/* Unlike mrc_port_plane(), this finds an absent one too. */
struct mrc_plane *mrc_port_any_plane(const struct mrc_port *port, u8 number)
{
	ASSERT_RTNL();

	return number <= MRC_MAX_PLANES ? port->all_planes[number] : NULL;
}

const char *mrc_plane_name(const struct mrc_plane *plane)
{
	return plane->netdev ? plane->netdev->name : plane->awaited;
}

/* The absent plane that waits for one of the names of @netdev. */
struct mrc_plane *mrc_port_plane_awaiting(const struct mrc_port *port,
					  const struct net_device *netdev)
{
	u8 number;

	mrc_for_each_plane(number) {
		struct mrc_plane *plane = mrc_port_any_plane(port, number);

		if (plane && !plane->netdev &&
		    __dev_get_by_name(port->net, plane->awaited) == netdev)
			return plane;
	}
	return NULL;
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

/*
 * Not for a netdev notifier. With drivers such as mlx5 and bnxt, ethtool takes the netdev's own
 * lock, which most notifiers are called under. A VLAN or bond would take that of a lower netdev.
 */
void mrc_port_read_speeds(struct mrc_port *port)
{
	u8 number;

	ASSERT_RTNL();

	mrc_for_each_plane(number) {
		struct mrc_plane *plane = mrc_port_plane(port, number);

		if (plane && netif_running(plane->netdev) && netif_carrier_ok(plane->netdev))
			plane->link_speed = link_speed(plane->netdev);
	}
	mrc_port_refresh(port);
}

/* Derives the port's state from that of its planes' netdevs. */
void mrc_port_refresh(struct mrc_port *port)
{
	u32 configured = 0, absent = 0, usable = 0, denied = 0, mtu = ETH_MAX_MTU, speed = 0;
	u8 number;

	ASSERT_RTNL();

	mrc_for_each_plane(number) {
		struct mrc_plane *plane = mrc_port_any_plane(port, number);

		if (!plane)
			continue;
		configured |= BIT(number);
		if (plane->netdev)
			plane->mtu = plane->netdev->mtu;
		else
			absent |= BIT(number);
		mtu = min_not_zero(mtu, plane->mtu);
		plane->speed = 0;
		if (plane->denied) {
			denied |= BIT(number);
		} else if (plane->netdev && netif_running(plane->netdev) &&
			   netif_carrier_ok(plane->netdev)) {
			usable |= BIT(number);
			plane->speed = plane->link_speed;
			speed += plane->speed;
		}
	}
	port->denied = denied;
	port->absent = absent;
	WRITE_ONCE(port->configured, configured);
	WRITE_ONCE(port->usable, usable);
	WRITE_ONCE(port->mtu, mtu);
	WRITE_ONCE(port->speed, speed);
}

static int refuse_second_use(const struct mrc_plane *other, struct netlink_ext_ack *extack)
{
	NL_SET_ERR_MSG_FMT(extack, "%s is already plane %u", mrc_plane_name(other), other->number);
	return -EEXIST;
}

/* After this the caller refreshes the port. */
int mrc_plane_take_netdev(struct mrc_plane *plane, struct net_device *netdev,
			  struct netlink_ext_ack *extack)
{
	const struct mrc_plane *other = mrc_port_plane_of(plane->port, netdev);
	int err;

	ASSERT_RTNL();

	if (other)
		return refuse_second_use(other, extack);
	if (netdev->type != ARPHRD_ETHER) {
		NL_SET_ERR_MSG_FMT(extack, "%s is not an Ethernet device", netdev->name);
		return -EINVAL;
	}
	if (mrc_netdev_is_ours(netdev)) {
		NL_SET_ERR_MSG_FMT(extack, "%s is an mrc netdev, which has no link", netdev->name);
		return -EINVAL;
	}

	plane->netdev = netdev;
	err = mrc_ingress_attach(plane);
	if (err) {
		plane->netdev = NULL;
		NL_SET_ERR_MSG_FMT(extack, "cannot attach to %s", netdev->name);
		return err;
	}
	netdev_hold(netdev, &plane->tracker, GFP_KERNEL);
	rcu_assign_pointer(plane->port->planes[plane->number], plane);
	return 0;
}

/* Makes the plane absent. When this returns no packet is being sent or received on it. */
void mrc_plane_release_netdev(struct mrc_plane *plane)
{
	struct mrc_port *port = plane->port;

	ASSERT_RTNL();

	WRITE_ONCE(port->usable, port->usable & ~BIT(plane->number));
	RCU_INIT_POINTER(port->planes[plane->number], NULL);
	mrc_ingress_detach(plane);
	synchronize_net();

	strscpy(plane->awaited, plane->netdev->name, sizeof(plane->awaited));
	netdev_put(plane->netdev, &plane->tracker);
	plane->netdev = NULL;
}

/* @netdev is the one called @name, or NULL. */
static int check_new_plane(const struct mrc_port *port, u8 number, const char *name,
			   const struct net_device *netdev, struct netlink_ext_ack *extack)
{
	const struct mrc_plane *other;
	u8 each;

	if (!number || number > MRC_MAX_PLANES) {
		NL_SET_ERR_MSG_FMT(extack, "planes are numbered from 1 to %u", MRC_MAX_PLANES);
		return -ERANGE;
	}
	if (!netdev && !dev_valid_name(name)) {
		NL_SET_ERR_MSG(extack, "no netdev can have that name");
		return -EINVAL;
	}
	other = mrc_port_any_plane(port, number);
	if (!other && netdev)
		other = mrc_port_plane_awaiting(port, netdev);
	if (other)
		return refuse_second_use(other, extack);
	mrc_for_each_plane(each) {
		other = mrc_port_any_plane(port, each);
		if (other && !strcmp(mrc_plane_name(other), name))
			return refuse_second_use(other, extack);
	}
	return 0;
}

/* The plane is absent if the port's namespace has no netdev called @name. */
int mrc_port_add_plane(struct mrc_port *port, u8 number, const char *name,
		       struct netlink_ext_ack *extack)
{
	struct net_device *netdev = __dev_get_by_name(port->net, name);
	struct mrc_plane *plane;
	int err;

	ASSERT_RTNL();

	err = check_new_plane(port, number, name, netdev, extack);
	if (err)
		return err;

	plane = kzalloc(sizeof(*plane), GFP_KERNEL);
	if (plane)
		plane->stats = alloc_percpu(struct mrc_plane_stats);
	if (!plane || !plane->stats) {
		NL_SET_ERR_MSG_FMT(extack, "cannot attach to %s", name);
		kfree(plane);
		return -ENOMEM;
	}
	plane->port = port;
	plane->number = number;
	strscpy(plane->awaited, name, sizeof(plane->awaited));

	port->all_planes[number] = plane;
	err = netdev ? mrc_plane_take_netdev(plane, netdev, extack) : 0;
	if (err)
		mrc_port_del_plane(port, plane);
	return err;
}

void mrc_port_del_plane(struct mrc_port *port, struct mrc_plane *plane)
{
	ASSERT_RTNL();

	if (plane->netdev)
		mrc_plane_release_netdev(plane);
	port->all_planes[plane->number] = NULL;
	free_percpu(plane->stats);
	kfree(plane);
}
