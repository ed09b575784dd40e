// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

#include <linux/module.h>

#include "admin/admin.h"
#include "verbs/verbs.h"

static int __init mrc_init(void)
{
	int err;

	err = mrc_intake_init();
	if (err)
		return err;

	err = mrc_core_init(&mrc_admin_listener, mrc_admin_default_wire());
	if (err)
		goto err_intake;

	err = mrc_admin_init();
	if (err)
		goto err_core;

	err = mrc_verbs_register();
	if (err)
		goto err_admin;
	return 0;

err_admin:
	mrc_admin_exit();
err_core:
	mrc_core_exit();
err_intake:
	mrc_intake_exit();
	return err;
}

static void __exit mrc_exit(void)
{
	mrc_verbs_unregister();
	mrc_admin_exit();
	mrc_core_exit();
	mrc_intake_exit();
}

module_init(mrc_init);
module_exit(mrc_exit);

MODULE_DESCRIPTION("OCP Multipath Reliable Connection over a software NIC");
/* On newer kernels no symbol pulls ib_uverbs in, and verbs/device.c needs it to come first. */
MODULE_SOFTDEP("pre: ib_uverbs post: rdma_ucm");
MODULE_LICENSE("Dual BSD/GPL");
