/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The provider's objects and verbs. Each verb behaves as its ibv_ namesake, and
 * the rest of libmrc can call it without going through libibverbs, which programs
 * interpose. The prefix is mrcv_ because the OCP API owns mrc_.
 */
#ifndef MRCV_PROVIDER_H
#define MRCV_PROVIDER_H

#include <errno.h>
#include <infiniband/mrcdv.h>

#include "command.h"
#include "host.h"
#include "ring.h"

#define MRCV_PORT 1

struct mrcv_context {
	char host_room[MRCV_HOST_CONTEXT_GROWTH];
	struct verbs_context verbs;
	struct mrc_alloc_ucontext_resp limits;
};

/* @ah_count: the kernel does not know the address handles, so it cannot count them. */
struct mrcv_pd {
	struct ibv_pd ibv;
	unsigned int ah_count;
};

struct mrcv_ah {
	struct ibv_ah ibv;
	struct mrc_wqe_address address;
	uint8_t traffic_class;
};

struct mrcv_srq {
	struct ibv_srq ibv;
	struct mrcv_ring ring;
	uint32_t max_sge;
};

/**
 * struct mrcv_cq - a completion queue
 * @ring: its lock is the CQ's
 * @peek: the indexes that pollers read without the lock; NULL once it has been resized
 * @current: the entry that the extended interface is reading
 * @single_threaded: the program does the locking
 * @first_ring: after a resize, the ring that @peek pointed into
 * @wrapper: here and in a QP, the OCP API's object if there is one
 */
struct mrcv_cq {
	union {
		struct ibv_cq ibv;
		struct ibv_cq_ex ex;
		char host_room[MRCV_HOST_QUEUE_SIZE];
	};
	struct mrcv_ring ring;
	const struct mrc_ring_control *peek;
	struct mrc_cqe current;
	bool single_threaded;
	struct mrcv_ring first_ring;
	struct mrc_cq *wrapper;
};

/**
 * struct mrcv_batch - the ibv_wr_ calls since ibv_wr_start(), under the send ring's lock
 * @without_data: the last request, until it has been given its data
 * @unaddressed: the last request if it is a datagram, until it has been given its address
 * @first: the ring index to go back to
 * @error: the first one, for ibv_wr_complete() to return
 */
struct mrcv_batch {
	struct mrc_send_wqe *without_data;
	struct mrc_send_wqe *unaddressed;
	uint32_t first;
	int error;
};

/*
 * @operations are the enum ibv_qp_create_send_ops_flags that it offers. @data_offset
 * is where in a send slot the SGEs or inline bytes begin. With an SRQ, @rq is all 0.
 */
struct mrcv_qp {
	union {
		struct ibv_qp ibv;
		struct ibv_qp_ex ex;
		char host_room[MRCV_HOST_QUEUE_SIZE];
	};
	struct mrcv_ring sq;
	struct mrcv_batch batch;
	struct ibv_qp_cap cap;
	uint32_t operations;
	uint32_t data_offset;
	struct mrcv_ring rq;
	struct mrc_qp *wrapper;
};

static inline struct mrcv_context *to_mrcv_context(struct ibv_context *context)
{
	return (struct mrcv_context *)((char *)context -
				       offsetof(struct mrcv_context, verbs.context));
}

static inline struct mrcv_pd *to_mrcv_pd(struct ibv_pd *pd)
{
	return (struct mrcv_pd *)pd;
}

static inline struct mrcv_ah *to_mrcv_ah(struct ibv_ah *ah)
{
	return (struct mrcv_ah *)ah;
}

static inline struct mrcv_srq *to_mrcv_srq(struct ibv_srq *srq)
{
	return (struct mrcv_srq *)srq;
}

/* Takes a struct ibv_cq or a struct ibv_cq_ex. */
static inline struct mrcv_cq *to_mrcv_cq(void *cq)
{
	return (struct mrcv_cq *)cq;
}

/* Takes a struct ibv_qp or a struct ibv_qp_ex. */
static inline struct mrcv_qp *to_mrcv_qp(void *qp)
{
	return (struct mrcv_qp *)qp;
}

/* provider.c */
extern struct mrcv_host mrcv_host;
bool mrcv_owns(const struct ibv_device *device);
void *mrcv_fail(int err);
void mrcv_await_acks(const uint32_t *acknowledged, uint32_t reported, pthread_mutex_t *mutex,
		     pthread_cond_t *cond);

/* device.c */
int mrcv_query_device_ex(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			 struct ibv_device_attr_ex *attr, size_t attr_size);
int mrcv_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr);
bool mrcv_has_routable_gid(struct ibv_context *context);
void mrcv_explain_missing_gid(struct ibv_context *context, int index);
void mrcv_explain_no_route(struct ibv_context *context, const struct ibv_global_route *route);

/* memory.c */
struct ibv_pd *mrcv_alloc_pd(struct ibv_context *context);
int mrcv_dealloc_pd(struct ibv_pd *pd);
struct ibv_mr *mrcv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access);
int mrcv_rereg_mr(struct mrcv_host_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		  int access);
int mrcv_dereg_mr(struct ibv_mr *mr);
struct ibv_mw *mrcv_alloc_mw(struct ibv_pd *pd, enum ibv_mw_type type);
int mrcv_dealloc_mw(struct ibv_mw *mw);

/* ah.c */
struct ibv_ah *mrcv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int mrcv_destroy_ah(struct ibv_ah *ah);

/* srq.c */
struct ibv_srq *mrcv_create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *init_attr);
int mrcv_modify_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask);
int mrcv_query_srq(struct ibv_srq *srq, struct ibv_srq_attr *attr);
int mrcv_destroy_srq(struct ibv_srq *srq);

/* cq.c */
struct ibv_cq *mrcv_create_cq(struct ibv_context *context, int cqe,
			      struct ibv_comp_channel *channel, int comp_vector);
struct ibv_cq_ex *mrcv_create_cq_ex(struct ibv_context *context, struct ibv_cq_init_attr_ex *attr);
int mrcv_resize_cq(struct ibv_cq *ibcq, int cqe);
int mrcv_destroy_cq(struct ibv_cq *ibcq);
int mrcv_req_notify_cq(struct ibv_cq *cq, int solicited_only);

/* poll.c */
int mrcv_poll_cq(struct ibv_cq *ibcq, int count, struct ibv_wc *wc);
void mrcv_set_poll_ops(struct ibv_cq_ex *cq);
void mrcv_remove_completions(const struct ibv_qp *qp);

/* qp.c */
struct ibv_qp *mrcv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *mrcv_create_qp_ex(struct ibv_context *context, struct ibv_qp_init_attr_ex *attr);
int mrcv_destroy_qp(struct ibv_qp *ibqp);

/* qp_attr.c */
int mrcv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask);
int mrcv_modify_qp_with(struct ibv_qp *ibqp, const struct ibv_qp_attr *attr, int mask,
			struct mrc_modify_qp_cmd mrc_cmd);
int mrcv_query_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask,
		  struct ibv_qp_init_attr *init_attr);

/* post.c */
int mrcv_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int mrcv_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind);
int mrcv_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);
int mrcv_post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

/* batch.c */
void mrcv_set_batch_ops(struct ibv_qp_ex *qp);

#endif /* MRCV_PROVIDER_H */
