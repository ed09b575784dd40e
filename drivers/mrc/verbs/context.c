// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* User contexts, protection domains, and the rules for commands' driver payloads. */

#include "verbs.h"

/* Reads a request of any size, as mrc-abi.h lays down. @size is 0 if none is defined. */
int mrc_udata_read(struct ib_udata *udata, void *cmd, size_t size)
{
	size_t given = udata ? udata->inlen : 0;

	if (given > size && !ib_is_udata_cleared(udata, size, given - size))
		return -EOPNOTSUPP;
	if (!size)
		return 0;

	memset(cmd, 0, size);
	return given ? ib_copy_from_udata(cmd, udata, min(given, size)) : 0;
}

int mrc_udata_write(struct ib_udata *udata, const void *resp, size_t size)
{
	if (udata->outlen > size && clear_user(udata->outbuf + size, udata->outlen - size))
		return -EFAULT;
	return ib_copy_to_udata(udata, (void *)resp, min(udata->outlen, size));
}

int mrc_alloc_ucontext(struct ib_ucontext *ibucontext, struct ib_udata *udata)
{
	struct mrc_alloc_ucontext_resp resp = {
		.abi_version = MRC_UVERBS_ABI_VERSION,
		.max_inline_data = MRC_MAX_INLINE,
		.max_wimm = MRC_MAX_WIMM,
		.max_mpr = MRC_MAX_MPR,
		.qp_caps = MRC_QP_CAPS,
	};

	return mrc_udata_read(udata, NULL, 0) ?: mrc_udata_write(udata, &resp, sizeof(resp));
}

/*
 * A context holds nothing. Offering to disassociate one all the same lets a device
 * be removed, and the module unloaded, without waiting for its users.
 */
void mrc_release_ucontext(struct ib_ucontext *ibucontext)
{
}

int mrc_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	int err = mrc_udata_read(udata, NULL, 0);

	if (err)
		return err;
	if (!mrc_count_object(&to_mdev(ibpd->device)->pd_count, MRC_MAX_PDS, udata))
		return mrc_refuse(ibpd->device, -ENOMEM, "too many PDs");
	to_mpd(ibpd)->user = udata;
	to_mpd(ibpd)->pd.keys = to_mdev(ibpd->device)->keys;
	return 0;
}

int mrc_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata)
{
	mrc_uncount_object(&to_mdev(ibpd->device)->pd_count, to_mpd(ibpd)->user);
	return 0;
}
