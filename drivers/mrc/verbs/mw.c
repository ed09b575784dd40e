// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Memory windows. Only processes have them, and bind them by work requests. */

#include "verbs.h"

int mrc_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata)
{
	struct mrc_ib_mw *mw = container_of(ibmw, struct mrc_ib_mw, ibmw);
	atomic_t *count = &to_mdev(ibmw->device)->mw_count;
	int err = mrc_udata_read(udata, NULL, 0);

	if (err)
		return err;
	if (!mrc_count_object(count, MRC_MAX_MWS, true))
		return mrc_refuse(ibmw->device, -ENOMEM, "too many windows");

	mw->window = mrc_window_create(&to_mpd(ibmw->pd)->pd, ibmw->type == IB_MW_TYPE_2);
	if (!mw->window) {
		mrc_uncount_object(count, true);
		return -ENOMEM;
	}
	ibmw->rkey = mrc_region_key(mw->window);
	return 0;
}

int mrc_dealloc_mw(struct ib_mw *ibmw)
{
	mrc_uncount_object(&to_mdev(ibmw->device)->mw_count, true);
	return mrc_region_destroy(container_of(ibmw, struct mrc_ib_mw, ibmw)->window);
}
