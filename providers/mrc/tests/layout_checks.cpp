// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The binary interfaces, pinned at compile time: a change here breaks existing programs.
#include <infiniband/mrcdv.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/mrc-abi.h>

#include <type_traits>

extern "C" {
#include "host.h"
}

#define AT(type, member, offset) static_assert(offsetof(type, member) == (offset))
// Hidden padding could carry kernel memory out.
#define SHARED(type, size) \
	static_assert(sizeof(type) == (size) && std::has_unique_object_representations_v<type>)
#define BOTH(public_name, kernel_name, value) \
	static_assert((public_name) == (value) && (kernel_name) == (value))

// With the kernel.
static_assert(MRC_UVERBS_ABI_VERSION == 5 && MRC_DRIVER_ID == 0x4d5243);
static_assert(MRC_METHOD_QP_DOORBELL == 0x1000 && MRC_ATTR_QP_DOORBELL_HANDLE == 0x1000);
static_assert(MRC_METHOD_QP_QUERY == 0x1001 && MRC_ATTR_QP_QUERY_HANDLE == 0x1000 &&
	      MRC_ATTR_QP_QUERY_RESP == 0x1001);
static_assert(MRC_WQE_SIGNALED == 1 && MRC_WQE_SOLICITED == 2 && MRC_WQE_INLINE == 4);
static_assert(MRC_CREATE_QP_ORDERED == 1);

SHARED(mrc_ring_control, 256);
AT(mrc_ring_control, producer, 0);
AT(mrc_ring_control, consumer, 64);
AT(mrc_ring_control, need_doorbell, 128);
AT(mrc_ring_control, adopted, 132);

SHARED(mrc_ring_info, 16);
AT(mrc_ring_info, addr, 0);
AT(mrc_ring_info, slot_size, 8);
AT(mrc_ring_info, slots, 12);

SHARED(mrc_sge, 16);
AT(mrc_sge, addr, 0);
AT(mrc_sge, length, 8);
AT(mrc_sge, lkey, 12);

SHARED(mrc_send_wqe, 32);
AT(mrc_send_wqe, wr_id, 0);
AT(mrc_send_wqe, remote_addr, 8);
AT(mrc_send_wqe, rkey, 16);
AT(mrc_send_wqe, imm_data, 20);
AT(mrc_send_wqe, opcode, 24);
AT(mrc_send_wqe, flags, 25);
AT(mrc_send_wqe, count, 26);
AT(mrc_send_wqe, ud.traffic_class, 8);
AT(mrc_send_wqe, ud.qpn, 12);
SHARED(mrc_wqe_address, 32);
SHARED(mrc_wqe_atomic, 16);
SHARED(mrc_wqe_bind, 24);
static_assert(sizeof(mrc_send_wqe) + sizeof(mrc_wqe_atomic) + sizeof(mrc_sge) <=
	      MRC_SEND_SLOT_ALIGN);
static_assert(sizeof(mrc_send_wqe) + sizeof(mrc_wqe_bind) <= MRC_SEND_SLOT_ALIGN);

SHARED(mrc_recv_wqe, 16);
AT(mrc_recv_wqe, wr_id, 0);
AT(mrc_recv_wqe, count, 8);

SHARED(mrc_cqe, 32);
AT(mrc_cqe, wr_id, 0);
AT(mrc_cqe, qp_num, 8);
AT(mrc_cqe, src_qp, 12);
AT(mrc_cqe, byte_len, 16);
AT(mrc_cqe, imm_data, 20);
AT(mrc_cqe, status, 24);
AT(mrc_cqe, opcode, 25);
AT(mrc_cqe, wc_flags, 26);
AT(mrc_cqe, network, 28);

SHARED(mrc_alloc_ucontext_resp, 16);
AT(mrc_alloc_ucontext_resp, abi_version, 0);
AT(mrc_alloc_ucontext_resp, max_inline_data, 4);
AT(mrc_alloc_ucontext_resp, max_wimm, 8);
AT(mrc_alloc_ucontext_resp, max_mpr, 10);
AT(mrc_alloc_ucontext_resp, qp_caps, 12);

SHARED(mrc_create_cq_cmd, 24);
AT(mrc_create_cq_cmd, comp_mask, 0);
AT(mrc_create_cq_cmd, ring, 8);

SHARED(mrc_create_srq_cmd, 24);
AT(mrc_create_srq_cmd, ring, 8);

SHARED(mrc_create_qp_cmd, 40);
AT(mrc_create_qp_cmd, comp_mask, 0);
AT(mrc_create_qp_cmd, flags, 4);
AT(mrc_create_qp_cmd, sq, 8);
AT(mrc_create_qp_cmd, rq, 24);

SHARED(mrc_qp_av, 32);
AT(mrc_qp_av, flow_label, 16);
AT(mrc_qp_av, sgid_index, 20);
AT(mrc_qp_av, port_num, 26);

SHARED(mrc_modify_qp_cmd, 72);
AT(mrc_modify_qp_cmd, comp_mask, 0);
AT(mrc_modify_qp_cmd, caps, 4);
AT(mrc_modify_qp_cmd, max_wimm, 8);
AT(mrc_modify_qp_cmd, max_wimm_dest, 10);
AT(mrc_modify_qp_cmd, mpr, 12);
AT(mrc_modify_qp_cmd, mpr_dest, 13);
AT(mrc_modify_qp_cmd, timeout, 14);
AT(mrc_modify_qp_cmd, retry_linear, 15);
AT(mrc_modify_qp_cmd, retry_exp, 16);
AT(mrc_modify_qp_cmd, ev_profile, 24);
AT(mrc_modify_qp_cmd, cc_profile, 32);
AT(mrc_modify_qp_cmd, av, 40);
static_assert(MRC_MODIFY_QP_AV == 512);
static_assert(MRC_MODIFY_QP_EV_PROFILE == 128 && MRC_MODIFY_QP_CC_PROFILE == 256);

// With programs. The provider hands these bits to the kernel as they are.
BOTH(MRCDV_QP_MPR_DEST, MRC_MODIFY_QP_MPR_DEST, 1);
BOTH(MRCDV_QP_MAX_WIMM_DEST, MRC_MODIFY_QP_MAX_WIMM_DEST, 2);
BOTH(MRCDV_QP_CAPS, MRC_MODIFY_QP_CAPS, 4);
BOTH(MRCDV_QP_MPR, MRC_MODIFY_QP_MPR, 8);
BOTH(MRCDV_QP_MAX_WIMM, MRC_MODIFY_QP_MAX_WIMM, 16);
BOTH(MRCDV_QP_TIMEOUT, MRC_MODIFY_QP_TIMEOUT, 32);
BOTH(MRCDV_QP_RETRY, MRC_MODIFY_QP_RETRY, 64);
BOTH(MRCDV_QP_CAP_PEER_NO_TRIM_NACK, MRC_UAPI_QP_PEER_NO_TRIM_NACK, 1);
BOTH(MRCDV_QP_CAP_DYNAMIC_MPR, MRC_UAPI_QP_DYNAMIC_MPR, 2);
BOTH(MRCDV_QP_CAP_PEER_NO_SERVICE_TIME, MRC_UAPI_QP_PEER_NO_SERVICE_TIME, 4);

// An opcode goes to the kernel as it is, and is the number of its bit among a QP's operations.
#define OPCODE(name)                                                 \
	static_assert(int{ IBV_WR_##name } == IB_UVERBS_WR_##name && \
		      IBV_QP_EX_WITH_##name == 1 << IBV_WR_##name)
OPCODE(RDMA_WRITE);
OPCODE(RDMA_WRITE_WITH_IMM);
OPCODE(SEND);
OPCODE(SEND_WITH_IMM);
OPCODE(RDMA_READ);
OPCODE(ATOMIC_CMP_AND_SWP);
OPCODE(ATOMIC_FETCH_AND_ADD);
OPCODE(LOCAL_INV);
OPCODE(BIND_MW);
OPCODE(SEND_WITH_INV);
static_assert(MRCV_HOST_WITH_ATOMIC_WRITE == IBV_QP_EX_WITH_ATOMIC_WRITE &&
	      MRC_CQE_ATOMIC_WRITE == IBV_WC_ATOMIC_WRITE);
static_assert(MRC_CQE_WITH_INV == IBV_WC_WITH_INV);

AT(mrcdv_qp_attr, comp_mask, 0);
AT(mrcdv_qp_attr, caps, 8);
AT(mrcdv_qp_attr, max_wimm, 12);
AT(mrcdv_qp_attr, max_wimm_dest, 14);
AT(mrcdv_qp_attr, mpr, 16);
AT(mrcdv_qp_attr, mpr_dest, 17);
AT(mrcdv_qp_attr, timeout, 18);
AT(mrcdv_qp_attr, retry_linear, 19);
AT(mrcdv_qp_attr, retry_exp, 20);

// With libibverbs.
static_assert(sizeof(mrcv_host_device) == 712);
AT(mrcv_host_device, driver, 664);
AT(mrcv_host_device, core_support, 704);
static_assert(sizeof(mrcv_host_match) == 24);
AT(mrcv_host_match, driver_id, 8);
AT(mrcv_host_match, kind, 20);
static_assert(sizeof(mrcv_host_driver) == 72);
AT(mrcv_host_driver, matches, 16);
AT(mrcv_host_driver, alloc_context, 40);
AT(mrcv_host_driver, alloc_device, 56);
AT(mrcv_host_driver, free_device, 64);
static_assert(sizeof(mrcv_host_mr) == 56);
AT(mrcv_host_mr, type, 48);
AT(mrcv_host_mr, access, 52);
