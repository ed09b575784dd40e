// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Registers with libibverbs, and opens and closes contexts. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "provider.h"

/* Written only while the library loads. */
struct mrcv_host mrcv_host;

/* How a verb that returns an object fails. */
void *mrcv_fail(int err)
{
	errno = err;
	return NULL;
}

/* An event that the program has read points to its object until it is acknowledged. */
void mrcv_await_acks(const uint32_t *acknowledged, uint32_t reported, pthread_mutex_t *mutex,
		     pthread_cond_t *cond)
{
	pthread_mutex_lock(mutex);
	while (*acknowledged < reported)
		pthread_cond_wait(cond, mutex);
	pthread_mutex_unlock(mutex);
}

/* Where the host, whose struct verbs_context ends where ours does, sees it begin. */
static size_t host_offset(void)
{
	return offsetof(struct mrcv_context, verbs) + sizeof(struct verbs_context) -
	       mrcv_host.context_size;
}

static void free_context(struct ibv_context *context)
{
	char *block = (char *)to_mrcv_context(context);

	mrcv_host.uninit_context(block + host_offset());
	free(block);
}

static void set_ops(void *host_context)
{
	static void *const ops[MRCV_OP_COUNT] = {
		[MRCV_OP_ALLOC_MW] = mrcv_alloc_mw,
		[MRCV_OP_ALLOC_PD] = mrcv_alloc_pd,
		[MRCV_OP_BIND_MW] = mrcv_bind_mw,
		[MRCV_OP_CREATE_AH] = mrcv_create_ah,
		[MRCV_OP_CREATE_CQ] = mrcv_create_cq,
		[MRCV_OP_CREATE_CQ_EX] = mrcv_create_cq_ex,
		[MRCV_OP_CREATE_QP] = mrcv_create_qp,
		[MRCV_OP_CREATE_QP_EX] = mrcv_create_qp_ex,
		[MRCV_OP_CREATE_SRQ] = mrcv_create_srq,
		[MRCV_OP_DEALLOC_MW] = mrcv_dealloc_mw,
		[MRCV_OP_DEALLOC_PD] = mrcv_dealloc_pd,
		[MRCV_OP_DEREG_MR] = mrcv_dereg_mr,
		[MRCV_OP_DESTROY_AH] = mrcv_destroy_ah,
		[MRCV_OP_DESTROY_CQ] = mrcv_destroy_cq,
		[MRCV_OP_DESTROY_QP] = mrcv_destroy_qp,
		[MRCV_OP_DESTROY_SRQ] = mrcv_destroy_srq,
		[MRCV_OP_FREE_CONTEXT] = free_context,
		[MRCV_OP_MODIFY_QP] = mrcv_modify_qp,
		[MRCV_OP_MODIFY_SRQ] = mrcv_modify_srq,
		[MRCV_OP_POLL_CQ] = mrcv_poll_cq,
		[MRCV_OP_POST_RECV] = mrcv_post_recv,
		[MRCV_OP_POST_SEND] = mrcv_post_send,
		[MRCV_OP_POST_SRQ_RECV] = mrcv_post_srq_recv,
		[MRCV_OP_QUERY_DEVICE_EX] = mrcv_query_device_ex,
		[MRCV_OP_QUERY_PORT] = mrcv_query_port,
		[MRCV_OP_QUERY_QP] = mrcv_query_qp,
		[MRCV_OP_QUERY_SRQ] = mrcv_query_srq,
		[MRCV_OP_REG_MR] = mrcv_reg_mr,
		[MRCV_OP_REQ_NOTIFY_CQ] = mrcv_req_notify_cq,
		[MRCV_OP_REREG_MR] = mrcv_rereg_mr,
		[MRCV_OP_RESIZE_CQ] = mrcv_resize_cq,
	};
	void *table[MRCV_HOST_SLOTS] = {};

	for (int op = 0; op < MRCV_OP_COUNT; op++)
		table[mrcv_host.slot[op]] = ops[op];
	mrcv_host.set_ops(host_context, table);
}

static void *alloc_context(struct ibv_device *device, int cmd_fd, void *private_data)
{
	struct mrcv_context *context;
	int err;

	(void)private_data;
	context = mrcv_host.alloc_context(device, cmd_fd, sizeof(*context), host_offset(),
					  MRC_DRIVER_ID);
	if (!context)
		return NULL;
	err = mrcv_get_context(&context->verbs.context,
			       &((struct mrcv_host_device *)device)->core_support,
			       &context->limits);
	if (!err && context->limits.abi_version != MRC_UVERBS_ABI_VERSION) {
		fprintf(stderr, "libmrc: the mrc module is from another release; %s\n",
			"install module and library from one, and reload the module");
		err = EPROTO;
	}
	if (err) {
		free_context(&context->verbs.context);
		return mrcv_fail(err);
	}
	set_ops((char *)context + host_offset());
	return (char *)context + host_offset();
}

static struct mrcv_host_device *alloc_device(void *sysfs_device)
{
	(void)sysfs_device;
	return calloc(1, sizeof(struct mrcv_host_device));
}

static void free_device(struct mrcv_host_device *device)
{
	free(device);
}

/* By id and not by name, so that a device can be called anything. */
static const struct mrcv_host_match matches[] = {
	{ .kind = MRCV_HOST_MATCH_DRIVER_ID, .driver_id = MRC_DRIVER_ID },
	{},
};

static const struct mrcv_host_driver driver = {
	.name = "mrc",
	/* libibverbs would hide a device of another version without saying what to do. */
	.min_kernel_abi = 1,
	.max_kernel_abi = INT_MAX,
	.matches = matches,
	.alloc_context = alloc_context,
	.alloc_device = alloc_device,
	.free_device = free_device,
};

bool mrcv_owns(const struct ibv_device *device)
{
	return ((const struct mrcv_host_device *)device)->driver == &driver;
}

static __attribute__((constructor)) void register_provider(void)
{
	const char *obstacle = mrcv_host_bind(&mrcv_host);

	if (obstacle)
		fprintf(stderr,
			"libmrc: cannot use this libibverbs (ABI %u): %s; rdma-core %s is supported\n",
			mrcv_host.abi, obstacle, MRCV_HOST_RELEASES);
	else
		mrcv_host.register_driver(&driver);
}
