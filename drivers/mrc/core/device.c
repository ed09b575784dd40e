// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* The life of a NIC, and the list of them all. */

#include <kunit/visibility.h>
#include <linux/if_arp.h>
#include <linux/rtnetlink.h>

#include "../net/buffer.h"
#include "../net/filter.h"
#include "../net/netdev.h"
#include "device.h"

static struct mrc_wire_settings default_wire;
static LIST_HEAD(nics);
static u32 last_index;

static bool only_holds_addresses(const struct net_device *netdev)
{
	return mrc_netdev_is_ours(netdev) ||
	       (netdev->rtnl_link_ops && !strcmp(netdev->rtnl_link_ops->kind, "dummy"));
}

static bool nic_awaits(const struct mrc_nic *nic, const struct net_device *netdev)
{
	return !nic->port.netdev && __dev_get_by_name(nic->port.net, nic->awaited) == netdev;
}

static bool netdev_has_nic(const struct net_device *netdev)
{
	const struct mrc_nic *nic;

	list_for_each_entry(nic, &nics, link)
		if (nic->port.netdev == netdev)
			return true;
	return false;
}

static int join_netdev(struct mrc_nic *nic)
{
	struct net_device *netdev = nic->port.netdev;
	struct mrc_nic *other;
	int err;

	ASSERT_RTNL();

	if (netdev->reg_state != NETREG_REGISTERED)
		return -ENODEV;
	if (netdev->type != ARPHRD_ETHER)
		return -EMEDIUMTYPE;
	list_for_each_entry(other, &nics, link)
		if (other->port.netdev == netdev || nic_awaits(other, netdev))
			return -EEXIST;

	nic->port.net = dev_net(netdev);
	err = mrc_filter_attach(&nic->port);
	if (err)
		return err;
	if (!only_holds_addresses(netdev)) {
		err = mrc_nic_add_plane(nic, 1, netdev->name, NULL);
		if (err) {
			mrc_filter_detach(&nic->port);
			return err;
		}
	}
	mrc_netdev_set_port(netdev, &nic->port);
	nic->net = dev_net(netdev);
	nic->index = ++last_index;
	list_add_tail(&nic->link, &nics);
	return 0;
}

/* After this the NIC has no part in the namespace, which may be about to go. */
static void leave_netdev(struct mrc_nic *nic)
{
	ASSERT_RTNL();

	list_del_init(&nic->link);
	mrc_nic_remove_planes(nic);
	if (nic->port.netdev)
		mrc_netdev_set_port(nic->port.netdev, NULL);
	/* This also waits for the netdev's packets that still use the port. */
	mrc_filter_detach(&nic->port);
	WRITE_ONCE(nic->port.netdev, NULL);
	WRITE_ONCE(nic->port.net, NULL);
}

struct mrc_nic *mrc_nic_alloc(struct net_device *netdev, const char *name,
			      const struct mrc_port_ops *port_ops)
{
	struct mrc_nic *nic = kzalloc(sizeof(*nic), GFP_KERNEL);

	if (!nic)
		return NULL;
	nic->counters = (struct mrc_counters){ alloc_percpu(struct mrc_counter_values), name };
	if (!nic->counters.values) {
		kfree(nic);
		return NULL;
	}
	mrc_port_init(&nic->port, netdev, port_ops);
	nic->port.udp_port = default_wire.udp_port;
	nic->max_wimm = default_wire.max_wimm;
	memcpy(nic->dscp, default_wire.dscp, sizeof(nic->dscp));
	mrc_event_queue_init(&nic->ev_events, nic);
	INIT_LIST_HEAD(&nic->link);
	nic->name = name;
	return nic;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_alloc);

int mrc_nic_attach(struct mrc_nic *nic, const struct mrc_nic_ops *ops, void *owner)
{
	int err;

	nic->ops = ops;
	nic->owner = owner;
	rtnl_lock();
	err = join_netdev(nic);
	rtnl_unlock();
	return err;
}

/* This runs with ib_core's locks held, and so does without the RTNL. */
int mrc_nic_publish(struct mrc_nic *nic)
{
	/* Pairs with nic_netdev_event(): either it sees the owner ready, or we see its work. */
	smp_store_mb(nic->published, true);
	return READ_ONCE(nic->port.net) ? 0 : -ENODEV;
}

/* When this returns no packet is being received, and no administrator can find the NIC. */
void mrc_nic_detach(struct mrc_nic *nic)
{
	rtnl_lock();
	if (!list_empty(&nic->link))
		leave_netdev(nic);
	rtnl_unlock();
	mrc_port_cleanup(&nic->port);
	mrc_event_queue_cleanup(&nic->ev_events);
	mrc_listener->nic_leaving(nic);
}

void mrc_nic_free(struct mrc_nic *nic)
{
	free_percpu(nic->counters.values);
	kfree(nic);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_nic_free);

static bool is_own_or_above(const struct mrc_nic *nic, struct net_device *netdev)
{
	struct net_device *own;

	guard(rcu)();
	own = READ_ONCE(nic->port.netdev);
	return own && (own == netdev || netdev_has_upper_dev_all_rcu(own, netdev));
}

struct mrc_address *mrc_nic_add_address(struct mrc_nic *nic, const struct in6_addr *addr,
					struct net_device *netdev)
{
	if (!is_own_or_above(nic, netdev))
		return ERR_PTR(-EADDRNOTAVAIL);
	/*
	 * A container's macvlan. As a GID here its address could carry nothing, and rdma_cm
	 * would choose this device over the container's own.
	 */
	if (!net_eq(dev_net(netdev), nic->net)) {
		net_info_ratelimited(
			"%s: %s is in another namespace; to use %pI6c, run \"rdma link add\" there\n",
			nic->name, netdev->name, addr);
		return ERR_PTR(-EADDRNOTAVAIL);
	}
	return mrc_port_add_address(&nic->port, addr, netdev->ifindex);
}

void mrc_nic_del_address(struct mrc_nic *nic, struct mrc_address *address)
{
	if (address)
		mrc_port_del_address(&nic->port, address);
}

static void read_all_speeds(struct work_struct *work)
{
	struct mrc_nic *nic;

	rtnl_lock();
	list_for_each_entry(nic, &nics, link)
		mrc_port_read_speeds(&nic->port);
	rtnl_unlock();
}

static DECLARE_WORK(speed_work, read_all_speeds);

void mrc_nics_read_speeds_later(void)
{
	schedule_work(&speed_work);
}

static bool nic_visible_from(const struct mrc_nic *nic, const struct net *net)
{
	return READ_ONCE(nic->published) && nic->ops->visible_from(nic->owner, net);
}

/* Any user can make thousands of namespaces, and must not multiply the cost of each event. */
bool mrc_nic_heard_in(const struct mrc_nic *nic, const struct net *net)
{
	return (net->user_ns == &init_user_ns || net_eq(net, nic->net)) &&
	       nic_visible_from(nic, net);
}

bool mrc_any_nic_heard_in(const struct net *net)
{
	struct mrc_nic *nic;

	ASSERT_RTNL();

	list_for_each_entry(nic, &nics, link)
		if (mrc_nic_heard_in(nic, net))
			return true;
	return false;
}

struct mrc_nic *mrc_nic_from_index(const struct net *net, u32 index)
{
	struct mrc_nic *nic;

	ASSERT_RTNL();

	list_for_each_entry(nic, &nics, link)
		if (nic->index >= index && nic_visible_from(nic, net))
			return nic;
	return NULL;
}

struct mrc_nic *mrc_nic_find(const struct net *net, const char *name)
{
	struct mrc_nic *nic;

	ASSERT_RTNL();

	list_for_each_entry(nic, &nics, link)
		if (nic_visible_from(nic, net) && !strcmp(nic->name, name))
			return nic;
	return NULL;
}

/* Whether @netdev, which is leaving its namespace, takes the NIC with it. */
static bool nic_goes_with(const struct mrc_nic *nic, const struct net_device *netdev)
{
	const struct mrc_plane *plane = mrc_port_plane_of(&nic->port, netdev);

	/* A dying namespace may have none of the NIC's netdevs left, but has its loopback. */
	if (net_eq(dev_net(netdev), nic->net) && !check_net(nic->net))
		return true;
	if (nic->port.netdev != netdev)
		return false;
	/* Absent planes count, since the ports of one card go one after the other. */
	return only_holds_addresses(netdev) ||
	       !(nic->port.configured & ~(plane ? BIT(plane->number) : 0));
}

static void nic_loses_netdev(struct mrc_nic *nic)
{
	strscpy(nic->awaited, nic->port.netdev->name, sizeof(nic->awaited));
	WRITE_ONCE(nic->port.netdev, NULL);
	nic->ops->netdev_changed(nic->owner, NULL);
}

static void offer_netdev(struct mrc_nic *nic, struct net_device *netdev)
{
	if (nic_awaits(nic, netdev) && netdev->type == ARPHRD_ETHER &&
	    !mrc_netdev_is_ours(netdev) && !netdev_has_nic(netdev)) {
		WRITE_ONCE(nic->port.netdev, netdev);
		nic->ops->netdev_changed(nic->owner, netdev);
	}
	mrc_nic_offer_plane(nic, netdev);
}

/*
 * A new netdev is not taken for an absent one until it comes up. Before that it may bear
 * the name only in passing: the kernel calls it eth1, and udev has yet to rename it.
 */
static bool has_settled_name(const struct net_device *netdev, unsigned long event)
{
	return event == NETDEV_PRE_UP || (event == NETDEV_CHANGENAME && netif_running(netdev));
}

static int nic_netdev_event(struct notifier_block *block, unsigned long event, void *info)
{
	struct net_device *netdev = netdev_notifier_info_to_dev(info);
	struct mrc_nic *nic, *next;

	list_for_each_entry_safe(nic, next, &nics, link) {
		/* A move to another namespace is announced the same way. */
		if (event == NETDEV_UNREGISTER && nic_goes_with(nic, netdev)) {
			leave_netdev(nic);
			/* Pairs with mrc_nic_publish(). */
			smp_mb();
			nic->ops->netdev_gone(nic->owner);
			continue;
		}
		if (event == NETDEV_UNREGISTER && nic->port.netdev == netdev)
			nic_loses_netdev(nic);
		else if (has_settled_name(netdev, event))
			offer_netdev(nic, netdev);
		mrc_nic_plane_event(nic, netdev, event);
	}
	return NOTIFY_DONE;
}

static struct notifier_block netdev_notifier = {
	.notifier_call = nic_netdev_event,
};

static void review_all_nics(struct work_struct *work)
{
	struct mrc_nic *nic;

	rtnl_lock();
	list_for_each_entry(nic, &nics, link) {
		mrc_nic_fit_netdev(nic);
		nic->plane_ops->host_changed(nic);
	}
	rtnl_unlock();
}

static DECLARE_WORK(review_work, review_all_nics);

int mrc_core_init(const struct mrc_nic_listener *listener, struct mrc_wire_settings defaults)
{
	int err = mrc_buffers_init();

	if (err)
		return err;
	mrc_listener = listener;
	default_wire = defaults;

	err = register_netdevice_notifier(&netdev_notifier);
	if (err)
		goto err_crc;
	err = mrc_netdev_register();
	if (err)
		goto err_notifier;
	mrc_filter_watch_policies(&review_work);
	mrc_addresses_watch(&review_work);
	return 0;

err_notifier:
	unregister_netdevice_notifier(&netdev_notifier);
err_crc:
	mrc_buffers_exit();
	return err;
}

void mrc_core_exit(void)
{
	mrc_filter_unwatch_policies();
	mrc_addresses_unwatch();
	cancel_work_sync(&review_work);
	mrc_netdev_unregister();
	unregister_netdevice_notifier(&netdev_notifier);
	cancel_work_sync(&speed_work);
	mrc_buffers_exit();
}
