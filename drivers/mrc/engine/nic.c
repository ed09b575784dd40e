// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Puts a NIC together from its parts, and takes it apart. */

#include "qp.h"

static int create_engine(struct mrc_nic *nic)
{
	struct mrc_engine *engine = kzalloc(sizeof(*engine), GFP_KERNEL);

	if (!engine)
		return -ENOMEM;
	xa_init_flags(&engine->qps, XA_FLAGS_ALLOC);
	engine->next_qpn = get_random_u32() & MRC_QPN_MASK;
	mrc_hold_pool_init(&engine->holds);
	mrc_hold_pool_init(&engine->rings);
	mrc_congestion_table_init(&engine->congestion);
	engine->datagrams = mrc_datagrams_create(nic);
	engine->sources = mrc_sources_create(nic, mrc_dispatch_to_ud_qp);
	nic->engine = engine;
	return engine->datagrams && engine->sources ? 0 : -ENOMEM;
}

static void destroy_engine(struct mrc_engine *engine)
{
	if (!engine)
		return;
	if (engine->sources)
		mrc_sources_destroy(engine->sources);
	if (engine->datagrams)
		mrc_datagrams_destroy(engine->datagrams);
	WARN_ON(!xa_empty(&engine->qps));
	xa_destroy(&engine->qps);
	mrc_congestion_table_cleanup(&engine->congestion);
	mrc_hold_pool_cleanup(&engine->rings);
	mrc_hold_pool_cleanup(&engine->holds);
	kfree(engine);
}

struct mrc_nic *mrc_nic_create(struct net_device *netdev, const char *name,
			       const struct mrc_nic_ops *ops, void *owner)
{
	struct mrc_nic *nic = mrc_nic_alloc(netdev, name, &mrc_dispatch_ops);
	int err;

	if (!nic)
		return ERR_PTR(-ENOMEM);
	/* Attaching comes last, because packets may arrive from then on. */
	err = mrc_steer_create(nic) ?: create_engine(nic) ?: mrc_nic_attach(nic, ops, owner);
	if (err) {
		mrc_nic_destroy(nic);
		return ERR_PTR(err);
	}
	return nic;
}

void mrc_nic_destroy(struct mrc_nic *nic)
{
	mrc_nic_detach(nic);
	mrc_intake_drain_all();
	destroy_engine(nic->engine);
	mrc_steer_destroy(nic);
	mrc_nic_free(nic);
}
