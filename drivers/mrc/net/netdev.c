// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * rdma_cm and UCX use a device only if the host's route to the peer leaves by the netdev
 * of the GID, and ib_core asks no driver about that. A plane cannot be that netdev, since
 * it may fail, and a dummy would swallow all else that is sent to the peer.
 *
 * So this netdev takes the best route to the peers, and passes the ordinary IP packets
 * that follow it on to a plane, by the plane's own route. Nothing is received on it, and
 * MRC's packets go to the planes directly.
 */

#include <linux/etherdevice.h>
#include <linux/ethtool.h>
#include <linux/module.h>
#include <net/ip.h>
#include <net/ip_tunnels.h>
#include <net/ipv6.h>
#include <net/netdev_lock.h>
#include <net/rtnetlink.h>
#include <rdma/ib_addr.h>

#include "netdev.h"
#include "nexthop.h"

#define OFFLOADS \
	(NETIF_F_SG | NETIF_F_FRAGLIST | NETIF_F_HIGHDMA | NETIF_F_HW_CSUM | NETIF_F_GSO_SOFTWARE)

/**
 * struct mrc_netdev - the private part
 * @port: whose planes carry its packets; NULL while it has no RDMA device
 * @fitted_mtu: what the planes last called for, or 0
 */
struct mrc_netdev {
	struct mrc_port __rcu *port;
	u32 fitted_mtu;
};

/*
 * Only what the host has routed here goes on. That keeps out what a packet socket or tc
 * has made up, and the netdev's own multicasts, which belong to no plane's link.
 */
static bool is_routed_unicast(struct sk_buff *skb, const struct net_device *netdev)
{
	const struct dst_entry *dst = skb_dst(skb);

	if (!dst || READ_ONCE(dst->dev) != netdev || !pskb_inet_may_pull(skb))
		return false;
	if (skb->protocol == htons(ETH_P_IP))
		return dst->ops->family == AF_INET && skb_rtable(skb)->rt_type == RTN_UNICAST;
	return skb->protocol == htons(ETH_P_IPV6) && dst->ops->family == AF_INET6 &&
	       !(ipv6_addr_type(&ipv6_hdr(skb)->daddr) &
		 (IPV6_ADDR_MULTICAST | IPV6_ADDR_LINKLOCAL));
}

/* The planes in @mask from the one that @hash picks upwards. */
static u32 planes_from_hash(u32 mask, u32 hash)
{
	u32 skipped = reciprocal_scale(hash, hweight32(mask));

	while (skipped--)
		mask &= mask - 1;
	return mask;
}

/*
 * A flow keeps to one plane, so that it stays in order. TCP draws a new hash after each
 * timeout, and so leaves a plane that has gone silent. Other protocols leave it once its
 * next hop has stopped answering ARP or ND.
 */
static struct dst_entry *route_by_plane(const struct mrc_port *port, struct sk_buff *skb)
{
	u32 left = READ_ONCE(port->usable), first = planes_from_hash(left, skb_get_hash(skb));
	struct dst_entry *unresolved = NULL;

	while (left) {
		u8 number = __ffs((left & first) ?: left);
		const struct mrc_plane *plane = mrc_port_plane(port, number);
		struct dst_entry *dst = plane ? mrc_fib_route_by(plane->netdev, skb) : NULL;

		left &= ~BIT(number);
		if (dst && mrc_nexthop_resolve(dst, skb)) {
			dst_release(unresolved);
			return dst;
		}
		if (unresolved)
			dst_release(dst);
		else
			unresolved = dst;
	}
	return unresolved;
}

/* The firewall has seen the packet leave by this netdev, and NAT must not be done twice. */
static void restart_ip_output(struct sk_buff *skb)
{
	skb_pull(skb, skb_network_offset(skb));
	memset(skb->cb, 0, sizeof(skb->cb));
	if (skb->protocol == htons(ETH_P_IP)) {
		IPCB(skb)->flags = IPSKB_REROUTED;
	} else {
		IP6CB(skb)->flags = IP6SKB_REROUTED;
		/* It may be a fragment already. If it is too long, its sender is told. */
		skb->ignore_df = false;
	}
}

static netdev_tx_t netdev_pass_on(struct sk_buff *skb, struct net_device *netdev)
{
	struct mrc_netdev *priv = netdev_priv(netdev);
	const struct mrc_port *port;
	struct dst_entry *dst;

	guard(rcu)();
	if (!is_routed_unicast(skb, netdev)) {
		DEV_STATS_INC(netdev, tx_dropped);
		kfree_skb(skb);
		return NETDEV_TX_OK;
	}
	restart_ip_output(skb);

	/* Under SRv6 the planes may have no route to a peer, while another network has. */
	port = rcu_dereference(priv->port);
	dst = port ? route_by_plane(port, skb) : NULL;
	dst = dst ?: mrc_fib_route_around(netdev, skb);
	if (!dst) {
		DEV_STATS_INC(netdev, tx_carrier_errors);
		DEV_STATS_INC(netdev, tx_errors);
		dst_link_failure(skb);
		kfree_skb(skb);
		return NETDEV_TX_OK;
	}

	/* A route that encapsulates sends no error for a packet that it makes too long. */
	if (dst_mtu(dst) < dst_mtu(skb_dst(skb)))
		skb_dst_update_pmtu_no_confirm(skb, dst_mtu(dst));

	DEV_STATS_INC(netdev, tx_packets);
	DEV_STATS_ADD(netdev, tx_bytes, skb->len);
	skb_dst_drop(skb);
	skb_dst_set(skb, dst);
	dst_output(dev_net(netdev), NULL, skb);
	return NETDEV_TX_OK;
}

/* A qdisc on this netdev is locked around those of the planes. */
static int netdev_init_locks(struct net_device *netdev)
{
	netdev_lockdep_set_classes(netdev);
	return 0;
}

static const struct net_device_ops netdev_ops = {
	.ndo_init = netdev_init_locks,
	.ndo_start_xmit = netdev_pass_on,
	.ndo_set_mac_address = eth_mac_addr,
	.ndo_validate_addr = eth_validate_addr,
};

static const struct ethtool_ops netdev_ethtool_ops = {
	.get_link = ethtool_op_get_link,
};

/* ib_core takes only Ethernet for RoCE, and the device's GUID is made of the MAC address. */
static void netdev_set_up(struct net_device *netdev)
{
	ether_setup(netdev);
	eth_hw_addr_random(netdev);
	netdev->netdev_ops = &netdev_ops;
	netdev->ethtool_ops = &netdev_ethtool_ops;
	netdev->needs_free_netdev = true;
	netdev->max_mtu = ETH_MAX_MTU;
	netdev->flags = IFF_NOARP;
	/* Nothing could be received by a VLAN, bridge or bond above it. */
	netdev->priv_flags |= IFF_NO_QUEUE | IFF_NO_RX_HANDLER;
	netdev->priv_flags &= ~IFF_TX_SKB_SHARING;
	netdev->features = OFFLOADS | NETIF_F_VLAN_CHALLENGED;
	netdev->hw_features = OFFLOADS;
	mrc_set_lockless_tx(netdev);
	netif_keep_dst(netdev);
}

static int netdev_check_request(struct nlattr *attrs[], struct nlattr *data[],
				struct netlink_ext_ack *extack)
{
	const struct nlattr *mac = attrs[IFLA_ADDRESS];

	if (mac && (nla_len(mac) != ETH_ALEN || !is_valid_ether_addr(nla_data(mac)))) {
		NL_SET_ERR_MSG_ATTR(extack, mac, "that is not a unicast Ethernet address");
		return -EINVAL;
	}
	return 0;
}

static struct rtnl_link_ops netdev_link_ops __read_mostly = {
	.kind = MRC_NETDEV_KIND,
	.priv_size = sizeof(struct mrc_netdev),
	.setup = netdev_set_up,
	.validate = netdev_check_request,
};

void mrc_netdev_set_port(struct net_device *netdev, struct mrc_port *port)
{
	struct mrc_netdev *priv = netdev_priv(netdev);

	ASSERT_RTNL();

	if (!mrc_netdev_is_ours(netdev))
		return;
	rcu_assign_pointer(priv->port, port);
	priv->fitted_mtu = 0;
	netdev->max_mtu = ETH_MAX_MTU;
}

void mrc_netdev_fit_mtu(struct net_device *netdev, u32 link_mtu, u16 pmtu)
{
	struct mrc_netdev *priv = netdev_priv(netdev);
	u32 mtu;

	ASSERT_RTNL();

	if (!mrc_netdev_is_ours(netdev) || netdev->reg_state != NETREG_REGISTERED)
		return;

	/* With any less, the netdev would lose its IPv6 addresses for good. */
	mtu = max_t(u32, link_mtu, IPV6_MIN_MTU);
	/* ib_core allows for RoCE's headers, and not for SRv6 or ESP: a few hundred steps. */
	while (mtu > IPV6_MIN_MTU && pmtu && ib_mtu_enum_to_int(iboe_get_mtu(mtu)) > pmtu)
		mtu--;

	/* An administrator's lower MTU stands until the planes call for another. */
	if (mtu == priv->fitted_mtu)
		return;
	priv->fitted_mtu = mtu;
	netdev->max_mtu = mtu;
	if (dev_set_mtu(netdev, mtu))
		netdev_warn(netdev, "cannot follow the planes to an MTU of %u\n", mtu);
}

int mrc_netdev_register(void)
{
	return rtnl_link_register(&netdev_link_ops);
}

void mrc_netdev_unregister(void)
{
	rtnl_link_unregister(&netdev_link_ops);
}

MODULE_ALIAS_RTNL_LINK(MRC_NETDEV_KIND);
