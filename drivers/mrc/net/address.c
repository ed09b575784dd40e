// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The addresses that a port answers to: its device's GIDs, so only a few, and those of its
 * planes. A netdev that is a plane of two devices lends its addresses to neither, since a
 * packet for one of them could be either device's.
 */

#include <linux/inetdevice.h>
#include <linux/rculist.h>
#include <net/addrconf.h>

#include "port.h"

struct mrc_address {
	struct list_head link;
	struct in6_addr addr;
	int ifindex;
	struct rcu_head rcu;
};

struct mrc_address *mrc_port_add_address(struct mrc_port *port, const struct in6_addr *addr,
					 int ifindex)
{
	struct mrc_address *address = kzalloc(sizeof(*address), GFP_KERNEL);

	if (!address)
		return ERR_PTR(-ENOMEM);
	address->addr = *addr;
	address->ifindex = ifindex;

	/* At the front: the link-local default comes first and is seldom used. */
	mutex_lock(&port->address_lock);
	list_add_rcu(&address->link, &port->addresses);
	mutex_unlock(&port->address_lock);
	return address;
}

void mrc_port_del_address(struct mrc_port *port, struct mrc_address *address)
{
	mutex_lock(&port->address_lock);
	list_del_rcu(&address->link);
	mutex_unlock(&port->address_lock);
	kfree_rcu(address, rcu);
}

bool mrc_port_has_address(const struct mrc_port *port, const struct in6_addr *addr)
{
	const struct mrc_address *address;

	guard(rcu)();
	list_for_each_entry_rcu(address, &port->addresses, link)
		if (ipv6_addr_equal(&address->addr, addr))
			return true;
	return false;
}

/* The netdev that has @addr, or 0. A VLAN and its parent share a link-local address. */
int mrc_port_address_ifindex(const struct mrc_port *port, const struct in6_addr *addr,
			     int preferred)
{
	const struct mrc_address *address;
	int ifindex = 0;

	guard(rcu)();
	list_for_each_entry_rcu(address, &port->addresses, link) {
		if (!ipv6_addr_equal(&address->addr, addr))
			continue;
		ifindex = address->ifindex;
		if (ifindex == preferred)
			break;
	}
	return ifindex;
}

/* @dest itself if it is the port's, or else the oldest address of its family and scope. */
bool mrc_port_choose_address(const struct mrc_port *port, const struct in6_addr *dest,
			     struct in6_addr *source)
{
	const struct mrc_address *address;
	bool found = false;

	guard(rcu)();
	list_for_each_entry_rcu(address, &port->addresses, link) {
		if (mrc_address_kind(&address->addr) != mrc_address_kind(dest))
			continue;
		*source = address->addr;
		found = true;
		if (ipv6_addr_equal(source, dest))
			break;
	}
	return found;
}

static void keep_nearer(const struct in6_addr *like, const struct in6_addr *other,
			struct in6_addr *best)
{
	if (mrc_address_kind(other) == mrc_address_kind(like) &&
	    (ipv6_addr_any(best) || ipv6_addr_diff(other, like) > ipv6_addr_diff(best, like)))
		*best = *other;
}

static void choose_ipv4(const struct net_device *netdev, const struct in6_addr *like,
			struct in6_addr *best)
{
	const struct in_device *ipv4 = __in_dev_get_rcu(netdev);
	const struct in_ifaddr *ifa;
	struct in6_addr mapped;

	if (!ipv4)
		return;
	in_dev_for_each_ifa_rcu(ifa, ipv4) {
		/* A secondary address is often a service's, and moves from host to host. */
		if (ifa->ifa_flags & IFA_F_SECONDARY || ifa->ifa_scope == RT_SCOPE_HOST)
			continue;
		ipv6_addr_set_v4mapped(ifa->ifa_local, &mapped);
		keep_nearer(like, &mapped, best);
	}
}

static void choose_ipv6(const struct net_device *netdev, const struct in6_addr *like,
			struct in6_addr *best)
{
	struct inet6_dev *ipv6 = __in6_dev_get(netdev);
	const struct inet6_ifaddr *ifa;

	if (!ipv6)
		return;
	read_lock_bh(&ipv6->lock);
	list_for_each_entry(ifa, &ipv6->addr_list, if_list)
		if (!(ifa->flags & (IFA_F_TENTATIVE | IFA_F_TEMPORARY | IFA_F_DEPRECATED)))
			keep_nearer(like, &ifa->addr, best);
	read_unlock_bh(&ipv6->lock);
}

/* Of the plane's addresses of the family and scope of @like, the one that begins most alike. */
bool mrc_plane_choose_address(const struct mrc_plane *plane, const struct in6_addr *like,
			      struct in6_addr *addr)
{
	*addr = (struct in6_addr){};
	if (READ_ONCE(plane->shared))
		return false;
	if (ipv6_addr_v4mapped(like))
		choose_ipv4(plane->netdev, like, addr);
	else
		choose_ipv6(plane->netdev, like, addr);
	return !ipv6_addr_any(addr);
}

static bool plane_lends_address(const struct mrc_plane *plane, const struct in6_addr *addr)
{
	const struct in_device *ipv4 = __in_dev_get_rcu(plane->netdev);
	const struct in_ifaddr *ifa;

	if (READ_ONCE(plane->shared))
		return false;
	if (!ipv6_addr_v4mapped(addr))
		return ipv6_mod_enabled() &&
		       ipv6_chk_addr(dev_net(plane->netdev), addr, plane->netdev, true);
	if (!ipv4)
		return false;
	in_dev_for_each_ifa_rcu(ifa, ipv4)
		if (ifa->ifa_local == addr->s6_addr32[3])
			return true;
	return false;
}

static struct net_device *lending_netdev(const struct mrc_port *port, const struct in6_addr *addr,
					 int preferred)
{
	u32 planes = READ_ONCE(port->configured), left;
	const struct mrc_plane *plane;

	for (left = planes; left; left &= left - 1) {
		plane = mrc_port_plane(port, __ffs(left));
		if (plane && plane->netdev->ifindex == preferred &&
		    plane_lends_address(plane, addr))
			return plane->netdev;
	}
	for (left = planes; left; left &= left - 1) {
		plane = mrc_port_plane(port, __ffs(left));
		if (plane && plane_lends_address(plane, addr))
			return plane->netdev;
	}
	return NULL;
}

/* The netdev that has @addr as a GID or as a plane, or NULL. */
struct net_device *mrc_port_holder(const struct mrc_port *port, const struct in6_addr *addr,
				   int preferred)
{
	int ifindex = mrc_port_address_ifindex(port, addr, preferred);
	const struct net_device *netdev = READ_ONCE(port->netdev);

	if (ifindex && netdev)
		return dev_get_by_index_rcu(dev_net(netdev), ifindex);
	return lending_netdev(port, addr, preferred);
}

/* @ifindex is where to look first. */
bool mrc_port_answers_to(const struct mrc_port *port, const struct in6_addr *addr, int ifindex)
{
	return mrc_port_has_address(port, addr) || lending_netdev(port, addr, ifindex);
}

static struct work_struct *address_work;

static int address_has_changed(const struct net_device *netdev)
{
	if (mrc_net_has_a_plane(dev_net(netdev)))
		schedule_work(address_work);
	return NOTIFY_DONE;
}

static int ipv4_address_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	return address_has_changed(((struct in_ifaddr *)ifa)->ifa_dev->dev);
}

static int ipv6_address_event(struct notifier_block *block, unsigned long event, void *ifa)
{
	return address_has_changed(((struct inet6_ifaddr *)ifa)->idev->dev);
}

static struct notifier_block ipv4_watcher = { .notifier_call = ipv4_address_event };
static struct notifier_block ipv6_watcher = { .notifier_call = ipv6_address_event };

void mrc_addresses_watch(struct work_struct *work)
{
	address_work = work;
	register_inetaddr_notifier(&ipv4_watcher);
	register_inet6addr_notifier(&ipv6_watcher);
}

void mrc_addresses_unwatch(void)
{
	unregister_inet6addr_notifier(&ipv6_watcher);
	unregister_inetaddr_notifier(&ipv4_watcher);
}
