// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Sets up a NIC's steering, and takes it down. */

#include <kunit/visibility.h>

#include "state.h"
#include "steer.h"

static const struct mrc_plane_ops steer_plane_ops = {
	.removed = mrc_peers_forget_plane,
	.layout_changed = mrc_ev_profiles_refresh,
	.state_changed = mrc_peers_announce_planes,
	.host_changed = mrc_peers_review_host,
};

int mrc_steer_create(struct mrc_nic *nic)
{
	struct mrc_steer *steer = kzalloc(sizeof(*steer), GFP_KERNEL);

	if (!steer)
		return -ENOMEM;
	mutex_init(&steer->lock);
	spin_lock_init(&steer->senders_lock);
	get_random_bytes(steer->secrets, sizeof(steer->secrets));
	mrc_greetings_init(steer);
	INIT_LIST_HEAD(&steer->formats);
	INIT_LIST_HEAD(&steer->ev_profiles);
	INIT_LIST_HEAD(&steer->cc_profiles);
	INIT_LIST_HEAD(&steer->routes);
	nic->steer = steer;
	nic->plane_ops = &steer_plane_ops;
	return 0;
}
EXPORT_SYMBOL_IF_KUNIT(mrc_steer_create);

static void delete_profiles(struct mrc_nic *nic, struct list_head *list,
			    int (*del)(struct mrc_nic *nic, u64 id, struct netlink_ext_ack *extack))
{
	struct mrc_profile *profile, *next;

	list_for_each_entry_safe(profile, next, list, link)
		WARN_ON(del(nic, profile->id, NULL));
}

void mrc_steer_destroy(struct mrc_nic *nic)
{
	struct mrc_steer *steer = nic->steer;

	if (!steer)
		return;
	mrc_greetings_cleanup(steer);
	/* A profile cannot be deleted while it has users, so those go first. */
	mrc_routes_clear(nic);
	delete_profiles(nic, &steer->cc_profiles, mrc_nic_del_cc);
	delete_profiles(nic, &steer->ev_profiles, mrc_nic_del_ev_profile);
	delete_profiles(nic, &steer->formats, mrc_nic_del_format);
	kvfree(steer->probes);
	mutex_destroy(&steer->lock);
	kfree(steer);
}
EXPORT_SYMBOL_IF_KUNIT(mrc_steer_destroy);
