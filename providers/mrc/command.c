// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Encodes commands for the kernel. */
#include <errno.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <string.h>
#include <sys/ioctl.h>

#include "command.h"

#define MAX_ATTRS 5

union request {
	struct ib_uverbs_ioctl_hdr header;
	char room[sizeof(struct ib_uverbs_ioctl_hdr) + MAX_ATTRS * sizeof(struct ib_uverbs_attr)];
};

static void start(union request *request, uint16_t object, uint16_t method)
{
	request->header = (struct ib_uverbs_ioctl_hdr){
		.length = sizeof(request->header),
		.object_id = object,
		.method_id = method,
		.driver_id = MRC_DRIVER_ID,
	};
}

static void add(union request *request, uint16_t id, uint16_t size, uint64_t data)
{
	request->header.attrs[request->header.num_attrs++] = (struct ib_uverbs_attr){
		.attr_id = id,
		.len = size,
		.flags = UVERBS_ATTR_F_MANDATORY,
		.data = data,
	};
	request->header.length += sizeof(struct ib_uverbs_attr);
}

/* An input that fits in the attribute travels there, and not by address. */
static void add_input(union request *request, uint16_t id, struct mrcv_buffer buffer)
{
	uint64_t data = 0;

	if (!buffer.size)
		return;
	if (buffer.size <= sizeof(data))
		memcpy(&data, buffer.data, buffer.size);
	else
		data = (uintptr_t)buffer.data;
	add(request, id, buffer.size, data);
}

static void add_output(union request *request, uint16_t id, struct mrcv_buffer buffer)
{
	if (buffer.size)
		add(request, id, buffer.size, (uintptr_t)buffer.data);
}

static int submit(struct ibv_context *context, union request *request)
{
	return ioctl(context->cmd_fd, RDMA_VERBS_IOCTL, request) ? errno : 0;
}

int mrcv_execute(struct ibv_context *context, struct mrcv_command command)
{
	uint64_t number = command.number;
	union request request;

	start(&request, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_INVOKE_WRITE);
	add_input(&request, UVERBS_ATTR_WRITE_CMD, MRCV_BUFFER(number));
	add_input(&request, UVERBS_ATTR_CORE_IN, command.in);
	add_output(&request, UVERBS_ATTR_CORE_OUT, command.out);
	add_input(&request, UVERBS_ATTR_UHW_IN, command.driver_in);
	add_output(&request, UVERBS_ATTR_UHW_OUT, command.driver_out);
	return submit(context, &request);
}

/* A device that is removed takes its objects along, which leaves only our memory to free. */
int mrcv_execute_destroy(struct ibv_context *context, struct mrcv_command command)
{
	int err = mrcv_execute(context, command);

	return err == EIO ? 0 : err;
}

int mrcv_get_context(struct ibv_context *context, uint64_t *core_support,
		     struct mrc_alloc_ucontext_resp *limits)
{
	union request request;

	start(&request, UVERBS_OBJECT_DEVICE, UVERBS_METHOD_GET_CONTEXT);
	add_output(&request, UVERBS_ATTR_GET_CONTEXT_NUM_COMP_VECTORS,
		   MRCV_BUFFER(context->num_comp_vectors));
	add_output(&request, UVERBS_ATTR_GET_CONTEXT_CORE_SUPPORT, MRCV_BUFFER(*core_support));
	add_output(&request, UVERBS_ATTR_UHW_OUT, MRCV_BUFFER(*limits));
	return submit(context, &request);
}

int mrcv_query_mrc_attr(struct ibv_qp *qp, struct mrc_modify_qp_cmd *attr)
{
	union request request;

	start(&request, UVERBS_OBJECT_QP, MRC_METHOD_QP_QUERY);
	add(&request, MRC_ATTR_QP_QUERY_HANDLE, 0, qp->handle);
	add_output(&request, MRC_ATTR_QP_QUERY_RESP, MRCV_BUFFER(*attr));
	return submit(qp->context, &request);
}

int mrcv_doorbell(struct ibv_qp *qp)
{
	union request request;

	start(&request, UVERBS_OBJECT_QP, MRC_METHOD_QP_DOORBELL);
	add(&request, MRC_ATTR_QP_DOORBELL_HANDLE, 0, qp->handle);
	return submit(qp->context, &request);
}
