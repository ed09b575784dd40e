/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The uverbs ioctl. Every function returns 0 or an errno value. */
#ifndef MRCV_COMMAND_H
#define MRCV_COMMAND_H

#include <infiniband/verbs.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mrc-abi.h>

struct mrcv_buffer {
	void *data;
	size_t size;
};

#define MRCV_BUFFER(object) ((struct mrcv_buffer){ &(object), sizeof(object) })

/* One of enum ib_uverbs_write_cmds. Any of the buffers may be left out. */
struct mrcv_command {
	uint32_t number;
	struct mrcv_buffer in;
	struct mrcv_buffer out;
	struct mrcv_buffer driver_in;
	struct mrcv_buffer driver_out;
};

/* The command's name and request, then initializers for its other buffers. */
#define MRCV_COMMAND(name, request, ...) \
	((struct mrcv_command){          \
		.number = IB_USER_VERBS_CMD_##name, .in = MRCV_BUFFER(request), __VA_ARGS__ })

int mrcv_execute(struct ibv_context *context, struct mrcv_command command);
int mrcv_execute_destroy(struct ibv_context *context, struct mrcv_command command);
int mrcv_get_context(struct ibv_context *context, uint64_t *core_support,
		     struct mrc_alloc_ucontext_resp *limits);
int mrcv_query_mrc_attr(struct ibv_qp *qp, struct mrc_modify_qp_cmd *attr);
int mrcv_doorbell(struct ibv_qp *qp);

#endif /* MRCV_COMMAND_H */
