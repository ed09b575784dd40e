// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The addresses that a port answers to: its device's GIDs, so only a few. */

#include <linux/rculist.h>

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

static int kind_of(const struct in6_addr *addr)
{
	return ipv6_addr_type(addr) & (IPV6_ADDR_MAPPED | IPV6_ADDR_LINKLOCAL);
}

/* @dest itself if it is the port's, or else the oldest address of its family and scope. */
bool mrc_port_choose_address(const struct mrc_port *port, const struct in6_addr *dest,
			     struct in6_addr *source)
{
	const struct mrc_address *address;
	bool found = false;

	guard(rcu)();
	list_for_each_entry_rcu(address, &port->addresses, link) {
		if (kind_of(&address->addr) != kind_of(dest))
			continue;
		*source = address->addr;
		found = true;
		if (ipv6_addr_equal(source, dest))
			break;
	}
	return found;
}
