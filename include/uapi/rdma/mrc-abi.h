/* SPDX-License-Identifier: ((GPL-2.0 WITH Linux-syscall-note) OR Linux-OpenIB) */
/*
 * What mrc.ko and its provider share: the payloads of verbs commands, and the
 * rings. The two are installed together, and must agree on the version.
 *
 * Structures grow only at the end or into reserved members. A request may be
 * shorter than the kernel's version, which reads the rest as zero, or longer
 * if the excess is zero. Unknown flags and non-zero reserved members are
 * refused. A response is cut or zero-filled to the size that the caller offers.
 */
#ifndef MRC_ABI_USER_H
#define MRC_ABI_USER_H

#include <linux/types.h>

#define MRC_UVERBS_ABI_VERSION 5

/* "MRC": far above the ids that enum rdma_driver_id hands out. */
#define MRC_DRIVER_ID 0x4d5243

#define MRC_MAX_WR 16384
#define MRC_MAX_CQE 1048576
#define MRC_MAX_SGE 32
#define MRC_MAX_INLINE 1024
#define MRC_MAX_SRQ_WR 65536
#define MRC_RING_ALIGN 128

/* Driver-private methods of UVERBS_OBJECT_QP. */
enum mrc_qp_methods {
	/* Makes the NIC look at both of a QP's work queues. */
	MRC_METHOD_QP_DOORBELL = 0x1000,
	/* Gives MRC's own attributes as they apply, and the mask of those that were set. */
	MRC_METHOD_QP_QUERY,
};

enum mrc_qp_doorbell_attrs {
	MRC_ATTR_QP_DOORBELL_HANDLE = 0x1000,
};

enum mrc_qp_query_attrs {
	MRC_ATTR_QP_QUERY_HANDLE = 0x1000,
	MRC_ATTR_QP_QUERY_RESP, /* struct mrc_modify_qp_cmd */
};

/**
 * struct mrc_ring_control - the start of every ring; the slots follow it
 * @producer: entries written so far, stored with release ordering
 * @calls: work queues only; how often @producer has been stored. A hint, from
 *	which the NIC learns how many doorbells it saves by not asking for them.
 * @consumer: entries whose slots are free again, stored with release ordering
 * @need_doorbell: work queues only; non-zero while the NIC is not going to
 *	look at the ring by itself
 * @adopted: CQs only; a resize has moved the CQ to this ring
 *
 * Both indexes run freely and wrap at 2^32; entry N is in slot N % slots. The
 * process owns @producer and @calls of a work queue, and @consumer of a CQ. The
 * kernel owns the rest, and never reads back what it wrote. Moving a QP to RESET
 * sets both indexes of its rings to 0.
 *
 * To post: write the entries, store @producer, issue a full barrier, and ring
 * the doorbell if @need_doorbell is set. The NIC sets the flag, issues a full
 * barrier and reads @producer again, so one side always sees the other.
 *
 * A work request's slot is freed before its completion becomes visible.
 */
struct mrc_ring_control {
	__u32 producer;
	__u32 calls;
	__u32 reserved0[14];
	__u32 consumer;
	__u32 reserved1[15];
	__u32 need_doorbell;
	__u32 adopted;
	__u32 reserved2[30];
};

/**
 * struct mrc_ring_info - a ring in the process's memory, which the kernel pins
 * @addr: of its struct mrc_ring_control, which is all 0; aligned to a page. A QP's
 *	receive ring may instead start at a multiple of MRC_RING_ALIGN after the end of its
 *	send ring, if it ends within the same page. That page is then pinned only once.
 * @slot_size: bytes from one slot to the next; a multiple of 16
 * @slots: the least power of two that holds the queue's depth
 */
struct mrc_ring_info {
	__aligned_u64 addr;
	__u32 slot_size;
	__u32 slots;
};

/* The same layout as struct ibv_sge. */
struct mrc_sge {
	__aligned_u64 addr;
	__u32 length;
	__u32 lkey;
};

enum mrc_wqe_flags {
	MRC_WQE_SIGNALED = 1 << 0,
	MRC_WQE_SOLICITED = 1 << 1,
	MRC_WQE_INLINE = 1 << 2,
	MRC_WQE_FENCE = 1 << 3,
	/* A WRITE of an aligned word is never torn. This only names it in its completion. */
	MRC_WQE_ATOMIC_WRITE = 1 << 4,
};

/**
 * struct mrc_send_wqe - the start of a send queue's slot
 * @wr_id: comes back in the completion
 * @remote_addr: of a WRITE, a READ or an atomic; the start of a window to be bound
 * @ud: in its place, the traffic class of a datagram and the QP that it goes to
 * @rkey: goes with @remote_addr; the Q_Key of a datagram; a window's new key
 * @imm_data: with an immediate
 * @invalidate_rkey: in its place, the key that is to become invalid
 * @opcode: enum ib_uverbs_wr_opcode. One that the QP does not offer fails it.
 * @flags: enum mrc_wqe_flags
 * @count: the struct mrc_sge that follow or, with MRC_WQE_INLINE, the payload bytes
 * @reserved: zero
 *
 * An atomic has a struct mrc_wqe_atomic between this and its SGEs, and a datagram a
 * struct mrc_wqe_address. Binding a window has a struct mrc_wqe_bind, and nothing
 * after it. The smallest slot has room for an atomic with one SGE.
 */
struct mrc_send_wqe {
	__aligned_u64 wr_id;
	union {
		__aligned_u64 remote_addr;
		struct {
			__u32 traffic_class;
			__u32 qpn;
		} ud;
	};
	__u32 rkey;
	union {
		__be32 imm_data;
		__u32 invalidate_rkey;
	};
	__u8 opcode;
	__u8 flags;
	__u16 count;
	__u32 reserved;
};

/* The room that a send needs is rounded up to whole cache lines. */
#define MRC_SEND_SLOT_ALIGN 64

struct mrc_wqe_atomic {
	__aligned_u64 compare_add;
	__aligned_u64 swap;
};

/* The GIDs of an address handle, which the kernel does not keep. @sgid must be the port's. */
struct mrc_wqe_address {
	__u8 sgid[16];
	__u8 dgid[16];
};

/* Only the low 8 bits of the entry's new key count, and only the top 24 of @target_key. */
struct mrc_wqe_bind {
	__aligned_u64 length;
	__u32 target_key; /* the window's */
	__u32 region_lkey;
	__u32 access; /* enum ib_uverbs_access_flags */
	__u32 reserved;
};

/* The start of a receive queue's slot. @count struct mrc_sge follow. */
struct mrc_recv_wqe {
	__aligned_u64 wr_id;
	__u32 count;
	__u32 reserved;
};

/* What a datagram came in. UCX before 1.19 looks for these very values in a completion's SL. */
enum mrc_cqe_network {
	MRC_CQE_NO_GRH,
	MRC_CQE_IPV6,
	MRC_CQE_IPV4,
};

/* Linux 6.1 has no name for it. */
#define MRC_CQE_ATOMIC_WRITE 9

/* libibverbs's IBV_WC_WITH_INV. The kernel's flag for that has another value. */
#define MRC_CQE_WITH_INV 8

/* @status, @opcode and @wc_flags hold the values of the verbs enums. */
struct mrc_cqe {
	__aligned_u64 wr_id;
	__u32 qp_num;
	__u32 src_qp;
	__u32 byte_len;
	union {
		__be32 imm_data;
		__u32 invalidated_rkey;
	};
	__u8 status;
	__u8 opcode;
	__u16 wc_flags;
	__u8 network; /* enum mrc_cqe_network */
	__u8 reserved;
	__u16 vlan_id; /* for the GSI QP: of the GID that a datagram came to, or 0xffff */
};

/* @abi_version comes first in every version, so that the provider can explain a mismatch. */
struct mrc_alloc_ucontext_resp {
	__u32 abi_version;
	__u32 max_inline_data;
	__u16 max_wimm;
	__u8 max_mpr;
	__u8 reserved;
	__u32 qp_caps; /* enum mrc_uapi_qp_caps */
};

/*
 * Also for resizing, during which the process must not poll. The kernel then moves the
 * entries that wait to the same indexes in the new ring, and lets go of the old one.
 */
struct mrc_create_cq_cmd {
	__u32 comp_mask;
	__u32 reserved;
	struct mrc_ring_info ring;
};

/* Its slots are a receive queue's. It never asks for a doorbell. */
struct mrc_create_srq_cmd {
	__u32 comp_mask;
	__u32 reserved;
	struct mrc_ring_info ring;
};

enum mrc_create_qp_flags {
	/* An RC QP, with all of RC's operations and guarantees, and not an MRC QP. */
	MRC_CREATE_QP_ORDERED = 1 << 0,
};

/*
 * A QP is created as IB_QPT_UD or else IB_QPT_RC. It is granted all that fits in a
 * send slot. With an SRQ, @rq is all 0.
 */
struct mrc_create_qp_cmd {
	__u32 comp_mask;
	__u32 flags;
	struct mrc_ring_info sq;
	struct mrc_ring_info rq;
};

enum mrc_uapi_qp_caps {
	MRC_UAPI_QP_PEER_NO_TRIM_NACK = 1 << 0,
	MRC_UAPI_QP_DYNAMIC_MPR = 1 << 1,
	MRC_UAPI_QP_PEER_NO_SERVICE_TIME = 1 << 2,
};

enum mrc_modify_qp_mask {
	/* As responder: up to and including the step to RTR. */
	MRC_MODIFY_QP_MPR_DEST = 1 << 0,
	MRC_MODIFY_QP_MAX_WIMM_DEST = 1 << 1,
	MRC_MODIFY_QP_CAPS = 1 << 2,
	/* As requester: up to and including the step to RTS. */
	MRC_MODIFY_QP_MPR = 1 << 3,
	MRC_MODIFY_QP_MAX_WIMM = 1 << 4,
	MRC_MODIFY_QP_TIMEOUT = 1 << 5,
	MRC_MODIFY_QP_RETRY = 1 << 6,
	/* For both roles: up to and including the step to RTR. */
	MRC_MODIFY_QP_EV_PROFILE = 1 << 7,
	MRC_MODIFY_QP_CC_PROFILE = 1 << 8,
	/* Wherever verbs allow IB_QP_AV. */
	MRC_MODIFY_QP_AV = 1 << 9,
};

/*
 * Given IB_QP_AV, ib_core looks for one route and one neighbour, and fails where the
 * peer is reached by the planes alone. So the address passes it by, in this.
 */
struct mrc_qp_av {
	__u8 dgid[16];
	__u32 flow_label;
	__u8 sgid_index;
	__u8 hop_limit;
	__u8 traffic_class;
	__u8 sl;
	__u8 static_rate;
	__u8 is_global;
	__u8 port_num;
	__u8 reserved[5];
};

/**
 * struct mrc_modify_qp_cmd - MRC's own QP attributes, all optional
 * @comp_mask: enum mrc_modify_qp_mask, the members that are valid
 * @caps: enum mrc_uapi_qp_caps
 * @max_wimm: WriteIMMs that this QP keeps in flight
 * @max_wimm_dest: WriteIMMs that it lets the peer keep in flight
 * @mpr: the peer's PSN window, in units of 128 packets
 * @mpr_dest: its own PSN window
 * @timeout: 1.024 us * 2^@timeout, at most 24; overrides the verbs timeout
 * @retry_linear: retries at that interval, at most 7
 * @retry_exp: further retries at doubling intervals; 25 never gives up. The
 *	two override the verbs retry count.
 * @reserved: zero
 * @ev_profile: an online profile, or 0 for that of the route to the peer
 * @cc_profile: likewise
 * @av: the peer
 */
struct mrc_modify_qp_cmd {
	__u32 comp_mask;
	__u32 caps;
	__u16 max_wimm;
	__u16 max_wimm_dest;
	__u8 mpr;
	__u8 mpr_dest;
	__u8 timeout;
	__u8 retry_linear;
	__u8 retry_exp;
	__u8 reserved[7];
	__aligned_u64 ev_profile;
	__aligned_u64 cc_profile;
	struct mrc_qp_av av;
};

#endif /* MRC_ABI_USER_H */
