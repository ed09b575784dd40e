// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Creates devices for "rdma link add", and ties each to its NIC. */

#include <linux/if_vlan.h>
#include <rdma/ib_cache.h>
#include <rdma/rdma_netlink.h>

#include "verbs.h"

/*
 * Programs expect the "device" link in sysfs to lead somewhere. A plane's card
 * will not do: it is one of many, may leave first, and would have udev rename us.
 */
static struct device *parent;

static void port_changed(void *owner, bool active)
{
	struct mrc_ib_dev *dev = owner;
	struct ib_event event = {
		.device = &dev->ibdev,
		.element.port_num = MRC_PORT,
		.event = active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR,
	};

	if (!active)
		WRITE_ONCE(dev->times_down, dev->times_down + 1);
	if (ib_device_try_get(&dev->ibdev)) {
		ib_dispatch_event(&event);
		ib_device_put(&dev->ibdev);
	}
}

/*
 * ib_core credits a VLAN's addresses to the port under it, and so finds none for a device
 * on the VLAN itself. It is given that port, and add_gid() refuses what is not the VLAN's.
 */
static int set_gid_netdev(struct ib_device *ibdev, struct net_device *netdev)
{
	if (netdev && is_vlan_dev(netdev))
		netdev = vlan_dev_real_dev(netdev);
	return ib_device_set_netdev(ibdev, netdev, MRC_PORT);
}

static void rescan_gids(struct work_struct *work)
{
	struct mrc_ib_dev *dev = container_of(work, struct mrc_ib_dev, rescan_work);

	if (ib_device_try_get(&dev->ibdev)) {
		rdma_roce_rescan_device(&dev->ibdev);
		ib_device_put(&dev->ibdev);
	}
}

/* ib_core drops the old netdev's GIDs by itself. Looking for the new one's takes the RTNL. */
static void netdev_changed(void *owner, struct net_device *netdev)
{
	struct mrc_ib_dev *dev = owner;

	WARN_ON(set_gid_netdev(&dev->ibdev, netdev));
	if (netdev)
		schedule_work(&dev->rescan_work);
}

/* A device that is not enabled just now is removed by enable_driver() instead. */
static void netdev_gone(void *owner)
{
	struct mrc_ib_dev *dev = owner;

	if (ib_device_try_get(&dev->ibdev)) {
		ib_unregister_device_queued(&dev->ibdev);
		ib_device_put(&dev->ibdev);
	}
}

/* Without this operation, ib_core reports the carrier of the GIDs' netdev as the port's state. */
static void __maybe_unused ignore_netdev_state(struct ib_device *ibdev, struct net_device *netdev,
					       unsigned long event)
{
}

static bool visible_from(void *owner, const struct net *net)
{
	const struct mrc_ib_dev *dev = owner;

	return rdma_dev_access_netns(&dev->ibdev, net);
}

static const struct mrc_nic_ops nic_ops = {
	.port_changed = port_changed,
	.netdev_changed = netdev_changed,
	.netdev_gone = netdev_gone,
	.visible_from = visible_from,
};

/* A move to another namespace comes here too, and would ignore an error. */
static int enable_driver(struct ib_device *ibdev)
{
	if (mrc_nic_publish(to_mdev(ibdev)->nic))
		ib_unregister_device_queued(ibdev);
	return 0;
}

static void dealloc_driver(struct ib_device *ibdev)
{
	struct mrc_ib_dev *dev = to_mdev(ibdev);

	WARN_ON(atomic_read(&dev->pd_count) || atomic_read(&dev->cq_count));
	mrc_nic_destroy(dev->nic);
	cancel_work_sync(&dev->rescan_work);
	mrc_keys_destroy(dev->keys);
	mrc_release_guid(dev);
}

static int add_gid(const struct ib_gid_attr *attr, void **context)
{
	/* ib_core holds the netdev until it has called del_gid(). */
	struct net_device *netdev = rcu_dereference_protected(attr->ndev, true);
	struct mrc_address *address;
	struct in6_addr addr;

	memcpy(&addr, &attr->gid, sizeof(addr));
	address = mrc_nic_add_address(to_mdev(attr->device)->nic, &addr, netdev);
	/* The first GID is made of a MAC address: on a VLAN, that of the port under it. */
	if (address == ERR_PTR(-EADDRNOTAVAIL) && !attr->index)
		address = NULL;
	if (IS_ERR(address))
		return PTR_ERR(address);
	*context = address;
	return 0;
}

static int del_gid(const struct ib_gid_attr *attr, void **context)
{
	mrc_nic_del_address(to_mdev(attr->device)->nic, *context);
	return 0;
}

static const struct ib_device_ops device_ops = {
	.owner = THIS_MODULE,
	.driver_id = MRC_DRIVER_ID,
	.uverbs_abi_ver = MRC_UVERBS_ABI_VERSION,
	.device_group = &mrc_device_group,
	.port_groups = mrc_port_groups,

	.add_gid = add_gid,
	.alloc_hw_port_stats = mrc_alloc_hw_stats,
	.alloc_mr = mrc_alloc_mr,
	.alloc_mw = mrc_alloc_mw,
	.alloc_pd = mrc_alloc_pd,
	.alloc_ucontext = mrc_alloc_ucontext,
	.create_ah = mrc_create_ah,
	.create_cq = mrc_create_cq,
	.create_qp = mrc_create_qp,
	.create_srq = mrc_create_srq,
	.dealloc_driver = dealloc_driver,
	.dealloc_mw = mrc_dealloc_mw,
	.dealloc_pd = mrc_dealloc_pd,
	.dealloc_ucontext = mrc_release_ucontext,
	.del_gid = del_gid,
	.dereg_mr = mrc_dereg_mr,
	.destroy_ah = mrc_destroy_ah,
	.destroy_cq = mrc_destroy_cq,
	.destroy_qp = mrc_destroy_qp,
	.destroy_srq = mrc_destroy_srq,
	.disassociate_ucontext = mrc_release_ucontext,
	.enable_driver = enable_driver,
	.fill_res_qp_entry = mrc_fill_res_qp,
	.get_dev_fw_str = mrc_get_fw_str,
	.get_dma_mr = mrc_get_dma_mr,
	.get_hw_stats = mrc_get_hw_stats,
	.get_link_layer = mrc_link_layer,
	.get_port_immutable = mrc_port_immutable,
	.map_mr_sg = mrc_map_mr_sg,
	.modify_device = mrc_modify_device,
	.modify_qp = mrc_modify_qp,
	.modify_srq = mrc_modify_srq,
	.poll_cq = mrc_poll_cq,
	.post_recv = mrc_post_recv,
	.post_send = mrc_post_send,
	.post_srq_recv = mrc_post_srq_recv,
	.query_ah = mrc_query_ah,
	.query_device = mrc_query_device,
	.query_pkey = mrc_query_pkey,
	.query_port = mrc_query_port,
	.query_qp = mrc_query_qp,
	.query_srq = mrc_query_srq,
	.reg_user_mr = mrc_reg_user_mr,
#ifdef MRC_HAVE_REPORT_PORT_EVENT
	.report_port_event = ignore_netdev_state,
#endif
	.req_notify_cq = mrc_req_notify_cq,
	.rereg_user_mr = mrc_rereg_user_mr,
	.resize_user_cq = mrc_resize_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, mrc_ib_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, mrc_ib_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_mw, mrc_ib_mw, ibmw),
	INIT_RDMA_OBJ_SIZE(ib_pd, mrc_ib_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_qp, mrc_ib_qp, ibqp),
	INIT_RDMA_OBJ_SIZE(ib_srq, mrc_ib_srq, ibsrq),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, mrc_ib_ucontext, ibucontext),
};

/*
 * ib_core puts every new device in the initial namespace. In exclusive mode that
 * would hide it from whoever made it, and leave it where they cannot delete it.
 */
static int register_beside(struct ib_device *ibdev, const char *name, struct net_device *netdev)
{
	struct net *net;
	int err;

	rcu_read_lock();
	net = maybe_get_net(dev_net(netdev));
	rcu_read_unlock();
	if (!net)
		return -ENODEV;

	if (!rdma_dev_access_netns(ibdev, net))
		write_pnet(&ibdev->coredev.rdma_net, net);
	err = ib_register_device(ibdev, name, NULL);
	put_net(net);
	return err;
}

static int create_device(const char *name, struct net_device *netdev)
{
	struct mrc_ib_dev *dev = ib_alloc_device(mrc_ib_dev, ibdev);
	struct ib_device *ibdev;
	int err;

	if (!dev)
		return -ENOMEM;
	ibdev = &dev->ibdev;
	INIT_WORK(&dev->rescan_work, rescan_gids);

	err = -ENOMEM;
	dev->keys = mrc_keys_create();
	if (!dev->keys)
		goto err_dealloc;
	dev->nic = mrc_nic_create(netdev, ibdev->name, &nic_ops, dev);
	err = PTR_ERR_OR_ZERO(dev->nic);
	if (err) {
		mrc_keys_destroy(dev->keys);
		goto err_dealloc;
	}

	/* From here on, deallocating the device destroys those two as well. */
	ib_set_device_ops(ibdev, &device_ops);
	ibdev->dev.parent = parent;
	ibdev->driver_def = mrc_uapi_defs;
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = num_possible_cpus();
	strscpy(ibdev->node_desc, "MRC software NIC");

	err = mrc_claim_guid(dev, name, netdev);
	if (err)
		goto err_dealloc;
	err = set_gid_netdev(ibdev, netdev) ?: register_beside(ibdev, name, netdev);
	if (!err)
		return 0;

err_dealloc:
	ib_dealloc_device(ibdev);
	return err;
}

static const char *explain_newlink_error(int err)
{
	switch (err) {
	case -EEXIST:
		return "the netdev has an mrc device already";
	case -EMEDIUMTYPE:
		return "the netdev is neither Ethernet nor a dummy";
	case -ENFILE:
		return "the name is taken";
	case -ENODEV:
		return "the netdev is going away";
	default:
		return "out of resources";
	}
}

/* There is no extack here, so the log has to give the reason. */
static int mrc_newlink(const char *name, struct net_device *netdev)
{
	int err = create_device(name, netdev);

	if (err)
		netdev_err(netdev, "cannot add mrc device %s: %s\n", name,
			   explain_newlink_error(err));
	return err;
}

static struct rdma_link_ops link_ops = {
	.type = "mrc",
	.newlink = mrc_newlink,
};

static int client_add(struct ib_device *ibdev)
{
	if (ibdev->ops.driver_id != MRC_DRIVER_ID)
		return -EOPNOTSUPP;
	WRITE_ONCE(to_mdev(ibdev)->leaving, false);
	return 0;
}

static void client_remove(struct ib_device *ibdev, void *data)
{
	WRITE_ONCE(to_mdev(ibdev)->leaving, true);
}

/*
 * No driver operation announces "rdma link delete". Clients are removed newest
 * first, so this one hears of it before uverbs destroys the users' objects.
 */
static struct ib_client client = {
	.name = "mrc",
	.add = client_add,
	.remove = client_remove,
	.no_kverbs_req = true,
};

int mrc_verbs_register(void)
{
	int err;

	parent = root_device_register(KBUILD_MODNAME);
	if (IS_ERR(parent))
		return PTR_ERR(parent);

	err = ib_register_client(&client);
	if (err) {
		root_device_unregister(parent);
		return err;
	}
	rdma_link_register(&link_ops);
	return 0;
}

void mrc_verbs_unregister(void)
{
	rdma_link_unregister(&link_ops);
	ib_unregister_driver(MRC_DRIVER_ID);
	ib_unregister_client(&client);
	root_device_unregister(parent);
}

MODULE_ALIAS_RDMA_LINK("mrc");
