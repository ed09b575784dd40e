/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The private interface of the host: the libibverbs that has loaded us.
 *
 * No package ships its headers, and its layouts change between releases without
 * a new ABI number. So nothing private is imported at link time: the four
 * functions that a provider cannot do without are looked up at load, and the
 * layouts are measured. Every command goes to the kernel directly. Nothing public
 * is imported either, since programs put libraries of their own in the host's place.
 */
#ifndef MRCV_HOST_H
#define MRCV_HOST_H

#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#if !defined(__x86_64__) && !defined(__aarch64__)
#error "The private layouts of libibverbs are known for x86-64 and arm64 only"
#endif

#define MRCV_HOST_RELEASES "36 to 65"

/* More than any release's table of operations holds. */
#define MRCV_HOST_SLOTS 128
/* Room for a struct verbs_context, which grows at its front, to outgrow our headers. */
#define MRCV_HOST_CONTEXT_GROWTH 256
/* Room for the host's view of a QP or CQ, which grows at its end. */
#define MRCV_HOST_QUEUE_SIZE 512

enum mrcv_op {
	MRCV_OP_ALLOC_MW,
	MRCV_OP_ALLOC_PD,
	MRCV_OP_BIND_MW,
	MRCV_OP_CREATE_AH,
	MRCV_OP_CREATE_CQ,
	MRCV_OP_CREATE_CQ_EX,
	MRCV_OP_CREATE_QP,
	MRCV_OP_CREATE_QP_EX,
	MRCV_OP_CREATE_SRQ,
	MRCV_OP_DEALLOC_MW,
	MRCV_OP_DEALLOC_PD,
	MRCV_OP_DEREG_MR,
	MRCV_OP_DESTROY_AH,
	MRCV_OP_DESTROY_CQ,
	MRCV_OP_DESTROY_QP,
	MRCV_OP_DESTROY_SRQ,
	MRCV_OP_FREE_CONTEXT,
	MRCV_OP_MODIFY_QP,
	MRCV_OP_MODIFY_SRQ,
	MRCV_OP_POLL_CQ,
	MRCV_OP_POST_RECV,
	MRCV_OP_POST_SEND,
	MRCV_OP_POST_SRQ_RECV,
	MRCV_OP_QUERY_DEVICE_EX,
	MRCV_OP_QUERY_PORT,
	MRCV_OP_QUERY_QP,
	MRCV_OP_QUERY_SRQ,
	MRCV_OP_REG_MR,
	MRCV_OP_REQ_NOTIFY_CQ,
	MRCV_OP_REREG_MR,
	MRCV_OP_RESIZE_CQ,
	MRCV_OP_COUNT
};

struct mrcv_host_device {
	struct ibv_device ibv;
	const struct mrcv_host_driver *driver;
	uint64_t host_owned[4];
	uint64_t core_support;
};

#define MRCV_HOST_MATCH_DRIVER_ID 3

struct mrcv_host_match {
	void *unused;
	uint64_t driver_id;
	uint16_t pci_id[2];
	uint8_t kind;
};

struct mrcv_host_driver {
	const char *name;
	uint32_t min_kernel_abi;
	uint32_t max_kernel_abi;
	const struct mrcv_host_match *matches;
	void *unused[2];
	void *(*alloc_context)(struct ibv_device *device, int cmd_fd, void *private_data);
	void *import_context;
	struct mrcv_host_device *(*alloc_device)(void *sysfs_device);
	void (*free_device)(struct mrcv_host_device *device);
};

struct mrcv_host_mr {
	struct ibv_mr ibv;
	int type;
	int access;
};

/**
 * struct mrcv_host - what was found out about the host
 * @register_driver: keeps the pointer
 * @alloc_context: returns @size zeroed bytes with the host's context at @offset
 * @set_ops: installs the non-null entries of a table of MRCV_HOST_SLOTS
 * @uninit_context: closes a context, and leaves the freeing to the caller
 * @query_gid: the public verb, safe from whatever interposes its name
 * @qp_to_qp_ex: likewise
 * @abi: the number in IBVERBS_PRIVATE_<number>
 * @context_size: of the host's struct verbs_context
 * @qp_mask_offset: of the word that marks a QP as extended
 * @slot: where each enum mrcv_op goes in the table
 */
struct mrcv_host {
	void (*register_driver)(const struct mrcv_host_driver *driver);
	void *(*alloc_context)(struct ibv_device *device, int cmd_fd, size_t size, size_t offset,
			       uint32_t driver_id);
	void (*set_ops)(void *context, void *const *table);
	void (*uninit_context)(void *context);
	int (*query_gid)(struct ibv_context *context, uint8_t port, int index, union ibv_gid *gid);
	struct ibv_qp_ex *(*qp_to_qp_ex)(struct ibv_qp *qp);
	unsigned int abi;
	size_t context_size;
	size_t qp_mask_offset;
	uint8_t slot[MRCV_OP_COUNT];
};

/* Each returns NULL, or what stands in the way. The first includes the second. */
const char *mrcv_host_bind(struct mrcv_host *host);
const char *mrcv_host_measure(struct mrcv_host *host);

void mrcv_host_mark_extended(const struct mrcv_host *host, struct ibv_qp *qp);

/* Release 44 added ibv_wr_atomic_write(). Neither the host nor our headers need have it. */
#define MRCV_HOST_WITH_ATOMIC_WRITE (1U << 12)
void mrcv_host_set_atomic_write(const struct mrcv_host *host, struct ibv_qp_ex *qp,
				void (*op)(struct ibv_qp_ex *qp, uint32_t rkey, uint64_t addr,
					   const void *word));

#endif /* MRCV_HOST_H */
