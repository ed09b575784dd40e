/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The netdev of "ip link add NAME type mrc", which holds a port's addresses. */
#ifndef MRC_NET_NETDEV_H
#define MRC_NET_NETDEV_H

#include "port.h"

/* Without the RTNL. Unregistering deletes every such netdev. */
int mrc_netdev_register(void);
void mrc_netdev_unregister(void);

/*
 * Under the RTNL. These do nothing to a netdev of another type. After @port has been
 * replaced by NULL, packets may use the old one until an RCU grace period has passed.
 */
void mrc_netdev_set_port(struct net_device *netdev, struct mrc_port *port);
/* Gives it the largest MTU up to @link_mtu from which rdma_cm derives no more than @pmtu. */
void mrc_netdev_fit_mtu(struct net_device *netdev, u32 link_mtu, u16 pmtu);

#endif /* MRC_NET_NETDEV_H */
