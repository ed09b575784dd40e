/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The objects that mrc registers with ib_core. A null udata means that the kernel asks. */
#ifndef MRC_VERBS_H
#define MRC_VERBS_H

#include <rdma/ib_verbs.h>
#include <rdma/uverbs_ioctl.h>

#include "../compat/rdma.h"
#include "../engine/engine.h"

#define MRC_PORT 1
#define MRC_MAX_PDS 65536
#define MRC_MAX_CQS 32768
#define MRC_MAX_MRS 65536
#define MRC_MAX_MWS 65536
#define MRC_MAX_FAST_PAGES 4096
#define MRC_MAX_SRQS 16384
#define MRC_QP_CAPS \
	(MRC_UAPI_QP_PEER_NO_TRIM_NACK | MRC_UAPI_QP_DYNAMIC_MPR | MRC_UAPI_QP_PEER_NO_SERVICE_TIME)

/* The counts are of users' objects, so that they cannot use up what the kernel needs. */
struct mrc_ib_dev {
	struct ib_device ibdev;
	struct mrc_nic *nic;
	struct mrc_keys *keys;
	struct work_struct rescan_work; /* finds the GIDs of a netdev that has returned */
	atomic_t pd_count;
	atomic_t cq_count;
	atomic_t mr_count;
	atomic_t mw_count;
	atomic_t srq_count;
	struct list_head guid_link;
	u64 times_down; /* of its port; written under the RTNL */
	bool leaving; /* its users are being, or have been, cut off */
};

struct mrc_ib_ucontext {
	struct ib_ucontext ibucontext;
};

struct mrc_ib_pd {
	struct ib_pd ibpd;
	struct mrc_pd pd;
	bool user;
};

/**
 * struct mrc_ib_ring - a ring in a process's memory, or in the kernel's
 * @umem: NULL for the kernel's, and for one that is borrowed
 * @borrowed: it lies in a page that another ring has pinned
 * @view: for the NIC
 * @lock: the kernel's users take it to post or to poll, in any context
 */
struct mrc_ib_ring {
	struct ib_umem *umem;
	bool borrowed;
	struct mrc_ring view;
	spinlock_t lock; /* the index that a process would own */
};

struct mrc_ib_cq {
	struct ib_cq ibcq;
	struct mrc_cq *cq;
	struct mutex resize_lock; /* the ring */
	struct mrc_ib_ring ring;
};

struct mrc_ib_mw {
	struct ib_mw ibmw;
	struct mrc_region *window;
};

struct mrc_ib_srq {
	struct ib_srq ibsrq;
	struct mrc_ib_ring ring;
	struct mrc_rq rq;
	u32 max_sge;
};

/* Only the kernel's. A process keeps its own, and puts the addresses in each work request. */
struct mrc_ib_ah {
	struct ib_ah ibah;
	struct mrc_wqe_address address;
	struct rdma_ah_attr attr;
};

/**
 * struct mrc_ib_qp - a queue pair
 * @ibqp: ib_core's part
 * @qp: the NIC's part
 * @sq: the send ring
 * @rq: the receive ring, unless it has an SRQ
 * @type: as the NIC knows it
 * @cap: as granted
 * @signal_all: as created
 * @uses_fast_lkeys: the kernel has posted memory by a key that can be invalidated; under
 *	the lock of @sq
 * @removal_seen: since when the GSI QP has taken its device to be going, or 0; likewise
 * @lock: serializes modify and query; ranks outside all of the NIC's locks
 * @attr: the verbs attributes, as last set. The NIC may have failed the QP since.
 * @local: the address of the source GID in @attr
 * @local_ifindex: that GID's netdev
 * @mrc_attr: MRC's own attributes; comp_mask says which have been set
 * @choice: holds the profiles that @mrc_attr names, if any
 */
struct mrc_ib_qp {
	struct ib_qp ibqp;
	struct mrc_qp *qp;
	struct mrc_ib_ring sq;
	struct mrc_ib_ring rq;
	enum mrc_qp_type type;
	struct ib_qp_cap cap;
	bool signal_all;
	bool uses_fast_lkeys;
	u64 removal_seen;
	struct mutex lock; /* the members below */
	struct ib_qp_attr attr;
	struct in6_addr local;
	int local_ifindex;
	struct mrc_modify_qp_cmd mrc_attr;
	struct mrc_route *choice;
};

static inline struct mrc_ib_dev *to_mdev(struct ib_device *ibdev)
{
	return container_of(ibdev, struct mrc_ib_dev, ibdev);
}

static inline struct mrc_ib_pd *to_mpd(struct ib_pd *ibpd)
{
	return container_of(ibpd, struct mrc_ib_pd, ibpd);
}

static inline struct mrc_ib_cq *to_mcq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct mrc_ib_cq, ibcq);
}

static inline struct mrc_ib_srq *to_msrq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct mrc_ib_srq, ibsrq);
}

static inline struct mrc_ib_ah *to_mah(struct ib_ah *ibah)
{
	return container_of(ibah, struct mrc_ib_ah, ibah);
}

static inline struct mrc_ib_qp *to_mqp(struct ib_qp *ibqp)
{
	return container_of(ibqp, struct mrc_ib_qp, ibqp);
}

static inline const struct in6_addr *mrc_gid_addr(const union ib_gid *gid)
{
	return (const struct in6_addr *)gid->raw;
}

static inline u32 mrc_recv_slot_size(u32 sges)
{
	return sizeof(struct mrc_recv_wqe) + sges * sizeof(struct mrc_sge);
}

/* These two keep one of the device's counts. */
static inline bool mrc_count_object(atomic_t *count, int limit, bool user)
{
	return !user || atomic_add_unless(count, 1, limit);
}

static inline void mrc_uncount_object(atomic_t *count, bool user)
{
	if (user)
		atomic_dec(count);
}

/* Uverbs carries only an errno, so the reason goes to dynamic debug. */
#define mrc_refuse(ibdev, err, fmt, ...)                   \
	({                                                 \
		ibdev_dbg(ibdev, fmt "\n", ##__VA_ARGS__); \
		(err);                                     \
	})

/* device.c */
int mrc_verbs_register(void);
void mrc_verbs_unregister(void);

/* query.c */
int mrc_query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata);
int mrc_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr);
int mrc_port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable);
enum rdma_link_layer mrc_link_layer(struct ib_device *ibdev, u32 port);
int mrc_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey);
void mrc_get_fw_str(struct ib_device *ibdev, char *text);
struct rdma_hw_stats *mrc_alloc_hw_stats(struct ib_device *ibdev, u32 port);
int mrc_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index);

int mrc_claim_guid(struct mrc_ib_dev *dev, const char *name, const struct net_device *netdev);
void mrc_release_guid(struct mrc_ib_dev *dev);
int mrc_modify_device(struct ib_device *ibdev, int mask, struct ib_device_modify *change);

extern const struct attribute_group mrc_device_group;
extern const struct attribute_group *mrc_port_groups[];

/* context.c */
int mrc_udata_read(struct ib_udata *udata, void *cmd, size_t size);
int mrc_udata_write(struct ib_udata *udata, const void *resp, size_t size);
int mrc_alloc_ucontext(struct ib_ucontext *ibucontext, struct ib_udata *udata);
void mrc_release_ucontext(struct ib_ucontext *ibucontext);
int mrc_alloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);
int mrc_dealloc_pd(struct ib_pd *ibpd, struct ib_udata *udata);

/* ring.c */
int mrc_ring_get(struct mrc_ib_ring *ring, struct ib_device *ibdev,
		 const struct mrc_ring_info *info, u32 depth, u32 least_slot_size);
int mrc_ring_get_second(struct mrc_ib_ring *ring, const struct mrc_ib_ring *first,
			struct ib_device *ibdev, const struct mrc_ring_info *info, u32 depth,
			u32 least_slot_size);
void mrc_ring_put(struct mrc_ib_ring *ring);

/* ah.c */
int mrc_check_address(struct ib_device *ibdev, const struct rdma_ah_attr *ah);
int mrc_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata);
int mrc_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr);
int mrc_destroy_ah(struct ib_ah *ibah, u32 flags);

/* mr.c */
struct ib_mr *mrc_get_dma_mr(struct ib_pd *ibpd, int access);
struct ib_mr *mrc_reg_user_mr(struct ib_pd *ibpd, u64 start, u64 length, u64 iova, int access,
			      struct ib_dmah *dmah, struct ib_udata *udata);
struct ib_mr *mrc_rereg_user_mr(struct ib_mr *ibmr, int flags, u64 start, u64 length, u64 iova,
				int access, struct ib_pd *ibpd, struct ib_udata *udata);
struct ib_mr *mrc_alloc_mr(struct ib_pd *ibpd, enum ib_mr_type type, u32 max_pages);
int mrc_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int count, unsigned int *offset);
int mrc_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);

/* mw.c */
int mrc_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int mrc_dealloc_mw(struct ib_mw *ibmw);

/* cq.c */
int mrc_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct uverbs_attr_bundle *attrs);
int mrc_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata);
int mrc_resize_cq(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata);
int mrc_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
int mrc_poll_cq(struct ib_cq *ibcq, int count, struct ib_wc *wc);

/* srq.c */
int mrc_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init, struct ib_udata *udata);
int mrc_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr, enum ib_srq_attr_mask mask,
		   struct ib_udata *udata);
int mrc_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr);
int mrc_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata);

/* post.c */
int mrc_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr);
int mrc_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr);
int mrc_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr);

/* qp.c */
extern const struct uapi_definition mrc_uapi_defs[];
int mrc_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init, struct ib_udata *udata);
int mrc_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata);
int mrc_fill_res_qp(struct sk_buff *msg, struct ib_qp *ibqp);

/* qp_state.c */
void mrc_qp_set_defaults(struct mrc_ib_qp *qp);
int mrc_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask, struct ib_udata *udata);
int mrc_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init);
void mrc_query_mrc_attr(struct mrc_ib_qp *qp, struct mrc_modify_qp_cmd *attr);

#endif /* MRC_VERBS_H */
