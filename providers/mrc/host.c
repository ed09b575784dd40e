// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds the host's private functions and measures its layouts. */
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "host.h"

#define HIGHEST_ABI_SOUGHT 255
#define QP_IS_EXTENDED 2U

/* A public QP or context holds a mutex, whose size differs between CPUs. So count from them. */
#define QP_MASK_LOWEST_OFFSET (offsetof(struct ibv_qp_ex, wr_abort) + sizeof(void *))
#define CONTEXT(front) ((front) + sizeof(struct ibv_context))

/* Named for the first release that has each. */
enum layout {
	LAYOUT_36,
	LAYOUT_59,
	LAYOUT_62,
	LAYOUT_64,
	LAYOUT_65,
	LAYOUT_COUNT
};

/* Keep the libmrc-rdmav links of CMakeLists.txt in step. */
static const struct {
	unsigned int abi;
	enum layout layout;
	size_t context_size;
} known[] = {
	{ 34, LAYOUT_36, CONTEXT(320) }, { 57, LAYOUT_36, CONTEXT(320) },
	{ 59, LAYOUT_59, CONTEXT(344) }, { 59, LAYOUT_62, CONTEXT(352) },
	{ 64, LAYOUT_64, CONTEXT(368) }, { 65, LAYOUT_65, CONTEXT(368) },
};

#define FROM_END(member) (sizeof(struct verbs_context) - offsetof(struct verbs_context, member))
#define COMPAT(op) FROM_END(context.ops._compat_##op)

/* @copy: how far before the context's end the host keeps a public copy, if it does. */
static const struct {
	uint8_t slot[LAYOUT_COUNT];
	size_t copy;
} ops[MRCV_OP_COUNT] = {
	[MRCV_OP_ALLOC_MW] = { { 2, 3, 3, 4, 4 }, FROM_END(context.ops.alloc_mw) },
	[MRCV_OP_ALLOC_PD] = { { 5, 6, 6, 7, 7 }, COMPAT(alloc_pd) },
	[MRCV_OP_BIND_MW] = { { 10, 11, 11, 12, 12 }, FROM_END(context.ops.bind_mw) },
	[MRCV_OP_CREATE_AH] = { { 13, 14, 14, 15, 15 }, COMPAT(create_ah) },
	[MRCV_OP_CREATE_CQ] = { { 15, 16, 16, 17, 18 }, COMPAT(create_cq) },
	[MRCV_OP_CREATE_CQ_EX] = { { 16, 17, 17, 18, 19 }, 0 },
	[MRCV_OP_CREATE_QP] = { { 19, 20, 20, 21, 22 }, COMPAT(create_qp) },
	[MRCV_OP_CREATE_QP_EX] = { { 20, 21, 21, 22, 23 }, FROM_END(create_qp_ex) },
	[MRCV_OP_CREATE_SRQ] = { { 22, 23, 23, 24, 25 }, COMPAT(create_srq) },
	[MRCV_OP_DEALLOC_MW] = { { 25, 27, 27, 28, 29 }, FROM_END(context.ops.dealloc_mw) },
	[MRCV_OP_DEALLOC_PD] = { { 26, 28, 28, 29, 30 }, COMPAT(dealloc_pd) },
	[MRCV_OP_DEREG_MR] = { { 28, 30, 30, 31, 32 }, COMPAT(dereg_mr) },
	[MRCV_OP_DESTROY_AH] = { { 29, 31, 31, 32, 33 }, COMPAT(destroy_ah) },
	[MRCV_OP_DESTROY_CQ] = { { 31, 33, 33, 34, 36 }, COMPAT(destroy_cq) },
	[MRCV_OP_DESTROY_QP] = { { 34, 36, 36, 37, 39 }, COMPAT(destroy_qp) },
	[MRCV_OP_DESTROY_SRQ] = { { 36, 38, 38, 39, 41 }, COMPAT(destroy_srq) },
	[MRCV_OP_FREE_CONTEXT] = { { 39, 41, 42, 44, 46 }, 0 },
	[MRCV_OP_MODIFY_QP] = { { 47, 49, 50, 52, 56 }, COMPAT(modify_qp) },
	[MRCV_OP_MODIFY_SRQ] = { { 49, 51, 52, 54, 58 }, COMPAT(modify_srq) },
	[MRCV_OP_POLL_CQ] = { { 53, 55, 56, 58, 62 }, FROM_END(context.ops.poll_cq) },
	[MRCV_OP_POST_RECV] = { { 54, 56, 57, 59, 63 }, FROM_END(context.ops.post_recv) },
	[MRCV_OP_POST_SEND] = { { 55, 57, 58, 60, 64 }, FROM_END(context.ops.post_send) },
	[MRCV_OP_POST_SRQ_RECV] = { { 57, 59, 60, 62, 66 }, FROM_END(context.ops.post_srq_recv) },
	[MRCV_OP_QUERY_DEVICE_EX] = { { 58, 60, 61, 63, 69 }, FROM_END(query_device_ex) },
	[MRCV_OP_QUERY_PORT] = { { 60, 62, 63, 65, 71 }, 0 },
	[MRCV_OP_QUERY_QP] = { { 61, 63, 65, 67, 73 }, COMPAT(query_qp) },
	[MRCV_OP_QUERY_SRQ] = { { 64, 66, 68, 70, 76 }, COMPAT(query_srq) },
	[MRCV_OP_REG_MR] = { { 68, 70, 72, 74, 82 }, COMPAT(reg_mr) },
	[MRCV_OP_REQ_NOTIFY_CQ] = { { 69, 72, 74, 76, 84 }, FROM_END(context.ops.req_notify_cq) },
	[MRCV_OP_REREG_MR] = { { 70, 73, 75, 77, 85 }, COMPAT(rereg_mr) },
	[MRCV_OP_RESIZE_CQ] = { { 71, 74, 76, 78, 86 }, COMPAT(resize_cq) },
};

static bool find_functions(struct mrcv_host *host, void *library, unsigned int abi)
{
	char version[32], name[32];

	snprintf(version, sizeof(version), "IBVERBS_PRIVATE_%u", abi);
	snprintf(name, sizeof(name), "verbs_register_driver_%u", abi);
	host->register_driver = dlvsym(library, name, version);
	host->alloc_context = dlvsym(library, "_verbs_init_and_alloc_context", version);
	host->set_ops = dlvsym(library, "verbs_set_ops", version);
	host->uninit_context = dlvsym(library, "verbs_uninit_context", version);
	host->query_gid = dlvsym(library, "ibv_query_gid", "IBVERBS_1.1");
	host->qp_to_qp_ex = dlvsym(library, "ibv_qp_to_qp_ex", "IBVERBS_1.6");
	if (!host->register_driver || !host->alloc_context || !host->set_ops ||
	    !host->uninit_context || !host->query_gid || !host->qp_to_qp_ex)
		return false;
	host->abi = abi;
	return true;
}

static bool layout_fits(void *const *context, size_t context_size, enum layout layout,
			void *const *table)
{
	for (int op = 0; op < MRCV_OP_COUNT; op++) {
		size_t word = (context_size - ops[op].copy) / sizeof(*context);

		if (ops[op].copy && context[word] != table[ops[op].slot[layout]])
			return false;
	}
	return true;
}

/* Has the host install distinct tags in a scratch context, and sees where they land. */
static bool measure_ops(struct mrcv_host *host)
{
	void *context[2 * MRCV_HOST_SLOTS], *table[COUNT_OF(context)];
	void *hidden[4 * MRCV_HOST_SLOTS] = {};
	char tags[COUNT_OF(table)];

	/* Wherever the host keeps the pointer to its hidden table, it finds ours. */
	for (size_t i = 0; i < COUNT_OF(context); i++) {
		context[i] = hidden;
		table[i] = &tags[i];
	}
	host->set_ops(context, table);

	for (size_t i = 0; i < COUNT_OF(known); i++) {
		if (known[i].abi != host->abi ||
		    !layout_fits(context, known[i].context_size, known[i].layout, table))
			continue;
		host->context_size = known[i].context_size;
		for (int op = 0; op < MRCV_OP_COUNT; op++)
			host->slot[op] = ops[op].slot[known[i].layout];
		return true;
	}
	return false;
}

void mrcv_host_mark_extended(const struct mrcv_host *host, struct ibv_qp *qp)
{
	const uint32_t mask = QP_IS_EXTENDED;

	memcpy((char *)qp + host->qp_mask_offset, &mask, sizeof(mask));
}

/* Its member lies where earlier releases have the mask. */
void mrcv_host_set_atomic_write(const struct mrcv_host *host, struct ibv_qp_ex *qp,
				void (*op)(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr,
					   const void *word))
{
	if (host->qp_mask_offset > QP_MASK_LOWEST_OFFSET)
		memcpy((char *)qp + QP_MASK_LOWEST_OFFSET, &op, sizeof(op));
}

static bool measure_qp_mask(struct mrcv_host *host)
{
	for (size_t offset = QP_MASK_LOWEST_OFFSET; offset < MRCV_HOST_QUEUE_SIZE; offset += 8) {
		union {
			char room[MRCV_HOST_QUEUE_SIZE];
			struct ibv_qp qp;
		} scratch = {};

		host->qp_mask_offset = offset;
		mrcv_host_mark_extended(host, &scratch.qp);
		if (host->qp_to_qp_ex(&scratch.qp))
			return true;
	}
	return false;
}

const char *mrcv_host_measure(struct mrcv_host *host)
{
	if (!measure_ops(host))
		return "its table of operations has an unknown layout";
	if (!measure_qp_mask(host))
		return "its QPs have an unknown layout";
	return NULL;
}

/* Never closed: we keep pointers into it. */
static void *open_host(void)
{
	void *library = dlopen("libibverbs.so.1", RTLD_NOW | RTLD_NOLOAD);

	if (!library || dlsym(library, "verbs_set_ops"))
		return library;
	/* A shim has taken the name, and reaches the real library by its path. */
	dlclose(library);
	return dlopen(MRCV_HOST_PATH, RTLD_NOW);
}

/* Only so that a refusal can name it. */
static unsigned int unknown_abi(void *library)
{
	char version[32];

	for (unsigned int abi = 1; abi <= HIGHEST_ABI_SOUGHT; abi++) {
		snprintf(version, sizeof(version), "IBVERBS_PRIVATE_%u", abi);
		if (dlvsym(library, "verbs_set_ops", version))
			return abi;
	}
	return 0;
}

const char *mrcv_host_bind(struct mrcv_host *host)
{
	void *library = open_host();
	bool found = false;

	if (!library)
		return "it is not loaded as a shared library";
	for (size_t i = 0; i < COUNT_OF(known) && !found; i++)
		found = find_functions(host, library, known[i].abi);
	if (found)
		return mrcv_host_measure(host);
	host->abi = unknown_abi(library);
	return "its private ABI is unknown";
}
