// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Protection domains, memory regions and windows. */
#include <stdlib.h>

#include "provider.h"

struct ibv_pd *mrcv_alloc_pd(struct ibv_context *context)
{
	struct mrcv_pd *pd = calloc(1, sizeof(*pd));
	struct ib_uverbs_alloc_pd cmd = {};
	struct ib_uverbs_alloc_pd_resp resp;
	int err;

	if (!pd)
		return NULL;
	err = mrcv_execute(context, MRCV_COMMAND(ALLOC_PD, cmd, .out = MRCV_BUFFER(resp)));
	if (err) {
		free(pd);
		return mrcv_fail(err);
	}
	pd->ibv.context = context;
	pd->ibv.handle = resp.pd_handle;
	return &pd->ibv;
}

int mrcv_dealloc_pd(struct ibv_pd *pd)
{
	struct ib_uverbs_dealloc_pd cmd = { .pd_handle = pd->handle };
	int err;

	if (__atomic_load_n(&to_mrcv_pd(pd)->ah_count, __ATOMIC_ACQUIRE))
		return EBUSY;
	err = mrcv_execute_destroy(pd->context, MRCV_COMMAND(DEALLOC_PD, cmd));
	if (!err)
		free(pd);
	return err;
}

struct ibv_mr *mrcv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access)
{
	struct mrcv_host_mr *mr = calloc(1, sizeof(*mr));
	struct ib_uverbs_reg_mr cmd = {
		.start = (uintptr_t)addr,
		.length = length,
		.hca_va = iova,
		.pd_handle = pd->handle,
		.access_flags = access,
	};
	struct ib_uverbs_reg_mr_resp resp;
	int err;

	if (!mr)
		return NULL;
	err = mrcv_execute(pd->context, MRCV_COMMAND(REG_MR, cmd, .out = MRCV_BUFFER(resp)));
	if (err) {
		free(mr);
		return mrcv_fail(err);
	}
	mr->ibv = (struct ibv_mr){
		.context = pd->context,
		.pd = pd,
		.addr = addr,
		.length = length,
		.handle = resp.mr_handle,
		.lkey = resp.lkey,
		.rkey = resp.rkey,
	};
	mr->access = access;
	return &mr->ibv;
}

/* The keys do not change, and the host updates the MR's other public members. */
int mrcv_rereg_mr(struct mrcv_host_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		  int access)
{
	struct ib_uverbs_rereg_mr cmd = {
		.mr_handle = mr->ibv.handle,
		.flags = flags,
		.start = (uintptr_t)addr,
		.length = length,
		.hca_va = (uintptr_t)addr,
		.access_flags = access,
	};
	struct ib_uverbs_rereg_mr_resp resp;
	int err;

	if (flags & IBV_REREG_MR_CHANGE_PD) {
		/* Another context's handle would name some other PD in this one. */
		if (!pd || pd->context != mr->ibv.context)
			return errno = EINVAL;
		cmd.pd_handle = pd->handle;
	}
	err = mrcv_execute(mr->ibv.context, MRCV_COMMAND(REREG_MR, cmd, .out = MRCV_BUFFER(resp)));
	if (!err && (flags & IBV_REREG_MR_CHANGE_ACCESS))
		mr->access = access;
	return err;
}

int mrcv_dereg_mr(struct ibv_mr *mr)
{
	struct ib_uverbs_dereg_mr cmd = { .mr_handle = mr->handle };
	int err = mrcv_execute_destroy(mr->context, MRCV_COMMAND(DEREG_MR, cmd));

	if (!err)
		free(mr);
	return err;
}

struct ibv_mw *mrcv_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type)
{
	struct ib_uverbs_alloc_mw cmd = { .pd_handle = pd->handle, .mw_type = type };
	struct ib_uverbs_alloc_mw_resp resp;
	struct ibv_mw *mw;
	int err;

	if (type != IBV_MW_TYPE_1 && type != IBV_MW_TYPE_2)
		return mrcv_fail(EINVAL);
	mw = malloc(sizeof(*mw));
	if (!mw)
		return NULL;
	err = mrcv_execute(pd->context, MRCV_COMMAND(ALLOC_MW, cmd, .out = MRCV_BUFFER(resp)));
	if (err) {
		free(mw);
		return mrcv_fail(err);
	}
	*mw = (struct ibv_mw){
		.context = pd->context,
		.pd = pd,
		.rkey = resp.rkey,
		.handle = resp.mw_handle,
		.type = type,
	};
	return mw;
}

int mrcv_dealloc_mw(struct ibv_mw *mw)
{
	struct ib_uverbs_dealloc_mw cmd = { .mw_handle = mw->handle };
	int err = mrcv_execute_destroy(mw->context, MRCV_COMMAND(DEALLOC_MW, cmd));

	if (!err)
		free(mw);
	return err;
}
