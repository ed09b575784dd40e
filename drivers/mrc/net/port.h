/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A device's attachment to the network: its planes and its addresses. */
#ifndef MRC_NET_PORT_H
#define MRC_NET_PORT_H

#include <linux/netdevice.h>
#include <linux/netfilter.h>
#include <linux/rtnetlink.h>
#include <linux/workqueue.h>

#include "../compat/compat.h"
#include "frame.h"

/* The plane that packets from a device to itself are said to take. */
#define MRC_LOOPBACK_PLANE 1

/* The type of netdev that netdev.c makes. */
#define MRC_NETDEV_KIND "mrc"

#define mrc_for_each_plane(number) for (number = 1; number <= MRC_MAX_PLANES; number++)

struct mrc_port;

struct mrc_plane_stats {
	u64 tx_packets;
	u64 tx_bytes;
	u64 rx_packets;
	u64 rx_bytes;
};

/*
 * A plane outlasts its netdev. It is then absent: it counts as down, mrc_port_plane() does
 * not find it, and it waits for a netdev of the same name.
 */
struct mrc_plane {
	struct mrc_port *port;
	struct net_device *netdev; /* NULL while the plane is absent */
	netdevice_tracker tracker;
	char awaited[IFNAMSIZ];
	struct nf_hook_ops hook;
	struct list_head link; /* among the planes of all ports */
	struct mrc_plane_stats __percpu *stats;
	u32 link_speed; /* in Mb/s, as last read while the link was up */
	unsigned long last_sent; /* in jiffies */
	u32 speed;
	u32 mtu; /* of the netdev that it has or last had, or 0 */
	u8 number;
	bool shared; /* its netdev is a plane of another port too */
	bool denied;
	bool provisional; /* the denial yields to one that is not provisional */
};

/* A packet for this port. @bth points into @skb, or at @copy. */
struct mrc_arrival {
	struct mrc_frame frame;
	struct sk_buff *skb;
	const u8 *bth;
	u8 copy[MRC_MAX_HEADERS];
	u8 plane;
};

/**
 * struct mrc_port_ops - called with bottom halves off, under RCU
 * @receive: consumes a packet
 * @may_unwrap: whether to take a packet that came inside the SRv6 header @outer
 * @unprotected: a packet is being dropped because the IPsec policy does not allow it
 */
struct mrc_port_ops {
	void (*receive)(struct mrc_port *port, struct mrc_arrival *arrival);
	bool (*may_unwrap)(struct mrc_port *port, const struct mrc_arrival *arrival,
			   const struct ipv6hdr *outer);
	void (*unprotected)(struct mrc_port *port, const struct mrc_arrival *arrival);
};

/**
 * struct mrc_port - written under the RTNL and read under RCU, except as noted
 * @ops: its owner's
 * @net: the namespace of all its netdevs; NULL once the device has left it, and has no planes
 * @netdev: holds the addresses; NULL while it is absent, and once the device has left it
 * @input_hooks: at the end of the input chains of IPv4 and IPv6; see filter.c
 * @planes: those that have a netdev, by number
 * @all_planes: those and the absent ones; only under the RTNL
 * @configured: mask of the planes that exist
 * @absent: mask of those that have no netdev
 * @usable: mask of those that are up, have carrier and are not denied
 * @denied: mask of those that the administrator has taken out of use
 * @mtu: the smallest of any plane, even an absent one, which QPs will use when it returns
 * @speed: the sum over usable planes, in Mb/s
 * @udp_port: the destination port of all packets
 * @addresses: of struct mrc_address; written under @address_lock
 * @address_lock: see @addresses
 * @loopback: packets on their way from the port to itself
 * @loopback_work: delivers them, since the sender holds its QP's lock
 */
struct mrc_port {
	const struct mrc_port_ops *ops;
	struct net *net;
	struct net_device *netdev;
	struct nf_hook_ops input_hooks[2];
	struct mrc_plane __rcu *planes[MRC_MAX_PLANES + 1];
	struct mrc_plane *all_planes[MRC_MAX_PLANES + 1];
	u32 configured;
	u32 absent;
	u32 usable;
	u32 denied;
	u32 mtu;
	u32 speed;
	u16 udp_port;
	struct list_head addresses;
	struct mutex address_lock; /* ib_core changes GIDs without the RTNL */
	struct sk_buff_head loopback;
	struct mrc_bh_work loopback_work;
};

/* port.c */
static inline struct mrc_plane *mrc_port_plane(const struct mrc_port *port, u8 number)
{
	return number <= MRC_MAX_PLANES ? rcu_dereference_rtnl(port->planes[number]) : NULL;
}

void mrc_port_init(struct mrc_port *port, struct net_device *netdev,
		   const struct mrc_port_ops *ops);
bool mrc_netdev_is_ours(const struct net_device *netdev);
void mrc_port_cleanup(struct mrc_port *port);
int mrc_port_add_plane(struct mrc_port *port, u8 number, const char *name,
		       struct netlink_ext_ack *extack);
void mrc_port_del_plane(struct mrc_port *port, struct mrc_plane *plane);
int mrc_plane_take_netdev(struct mrc_plane *plane, struct net_device *netdev,
			  struct netlink_ext_ack *extack);
void mrc_plane_release_netdev(struct mrc_plane *plane);
const char *mrc_plane_name(const struct mrc_plane *plane);
struct mrc_plane *mrc_port_any_plane(const struct mrc_port *port, u8 number);
struct mrc_plane *mrc_port_plane_awaiting(const struct mrc_port *port,
					  const struct net_device *netdev);
struct mrc_plane *mrc_port_plane_of(const struct mrc_port *port, const struct net_device *netdev);
void mrc_port_refresh(struct mrc_port *port);
void mrc_port_read_speeds(struct mrc_port *port);
bool mrc_plane_is_under(const struct mrc_plane *plane, struct net_device *netdev);
bool mrc_port_claims(const struct mrc_port *port, struct sk_buff *skb, struct mrc_arrival *arrival);
void mrc_plane_receive(struct mrc_plane *plane, int ifindex, struct mrc_arrival *arrival);

/* address.c */
struct mrc_address *mrc_port_add_address(struct mrc_port *port, const struct in6_addr *addr,
					 int ifindex);
void mrc_port_del_address(struct mrc_port *port, struct mrc_address *address);
bool mrc_port_has_address(const struct mrc_port *port, const struct in6_addr *addr);
int mrc_port_address_ifindex(const struct mrc_port *port, const struct in6_addr *addr,
			     int preferred);
bool mrc_port_choose_address(const struct mrc_port *port, const struct in6_addr *dest,
			     struct in6_addr *source);
/* The next three are about the planes' own addresses, which are no GIDs. Call under RCU. */
bool mrc_plane_choose_address(const struct mrc_plane *plane, const struct in6_addr *like,
			      struct in6_addr *addr);
struct net_device *mrc_port_holder(const struct mrc_port *port, const struct in6_addr *addr,
				   int preferred);
bool mrc_port_answers_to(const struct mrc_port *port, const struct in6_addr *addr, int ifindex);
/* In between these, which sleep, @work is scheduled when an address comes or goes. */
void mrc_addresses_watch(struct work_struct *work);
void mrc_addresses_unwatch(void);

/* ingress.c */
int mrc_ingress_attach(struct mrc_plane *plane);
void mrc_ingress_detach(struct mrc_plane *plane);
bool mrc_net_has_a_plane(const struct net *net);
int mrc_loopback_send(struct mrc_port *port, u32 qpn, struct sk_buff *skb);
void mrc_loopback_work(struct mrc_bh_work *work);

#endif /* MRC_NET_PORT_H */
