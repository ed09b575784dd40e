// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a device says of itself: limits, its port, and counters. */

#include <rdma/ib_mad.h>

#include "verbs.h"

#define GID_TABLE_LENGTH 64
/* A software device has no OUI, but programs take 0 for a fault. */
#define VENDOR_ID 0xffffff
/* perftest switches features by the part id alone; this one is no other NIC's. */
#define PART_ID MRC_DRIVER_ID
/* The driver is this NIC's firmware. Keep in step with CMakeLists.txt. */
#define RELEASE_MAJOR 0
#define RELEASE_MINOR 1
#define RELEASE_PATCH 0

void mrc_get_fw_str(struct ib_device *ibdev, char *text)
{
	snprintf(text, IB_FW_VERSION_NAME_MAX, "%u.%u.%u", RELEASE_MAJOR, RELEASE_MINOR,
		 RELEASE_PATCH);
}

int mrc_query_device(struct ib_device *ibdev, struct ib_device_attr *attr, struct ib_udata *udata)
{
	int err = mrc_udata_read(udata, NULL, 0);

	if (err)
		return err;

	*attr = (struct ib_device_attr){
		.fw_ver = (u64)RELEASE_MAJOR << 32 | RELEASE_MINOR << 16 | RELEASE_PATCH,
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = VENDOR_ID,
		.vendor_part_id = PART_ID,
		.device_cap_flags = IB_DEVICE_CURR_QP_STATE_MOD | IB_DEVICE_PORT_ACTIVE_EVENT |
				    IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |
				    IB_DEVICE_MEM_MGT_EXTENSIONS | IB_DEVICE_MEM_WINDOW |
				    IB_DEVICE_MEM_WINDOW_TYPE_2B,
		.kernel_cap_flags = IBK_ALLOW_USER_UNREG,
		.max_mr_size = U64_MAX,
		.page_size_cap = PAGE_MASK,
		.max_qp = MRC_MAX_QPS,
		.max_qp_wr = MRC_MAX_WR,
		.max_send_sge = MRC_MAX_SGE,
		.max_recv_sge = MRC_MAX_SGE,
		.max_sge_rd = MRC_MAX_SGE,
		.max_cq = MRC_MAX_CQS,
		.max_cqe = MRC_MAX_CQE,
		.max_mr = MRC_MAX_MRS,
		.max_mw = MRC_MAX_MWS,
		.max_fast_reg_page_list_len = MRC_MAX_FAST_PAGES,
		.max_pd = MRC_MAX_PDS,
		.max_qp_rd_atom = MRC_MAX_RD_ATOMIC,
		.max_qp_init_rd_atom = MRC_MAX_RD_ATOMIC,
		.max_res_rd_atom = MRC_MAX_RD_ATOMIC * MRC_MAX_QPS,
		/* They are atomic toward the CPUs too, but UCX 1.13 takes GLOB for none. */
		.atomic_cap = IB_ATOMIC_HCA,
		/* They are in the memory of whoever makes them. */
		.max_ah = INT_MAX,
		.max_srq = MRC_MAX_SRQS,
		.max_srq_wr = MRC_MAX_SRQ_WR,
		.max_srq_sge = MRC_MAX_SGE,
		.max_pkeys = 1,
	};
	return 0;
}

/* The fastest link that verbs can name and that the planes together match. */
static void set_link_rate(struct ib_port_attr *attr, u32 mbps)
{
	static const struct {
		u32 gbps;
		u16 speed;
		u8 width;
	} rates[] = {
		{ 800, IB_SPEED_NDR, IB_WIDTH_8X }, { 400, IB_SPEED_NDR, IB_WIDTH_4X },
		{ 200, IB_SPEED_HDR, IB_WIDTH_4X }, { 100, IB_SPEED_EDR, IB_WIDTH_4X },
		{ 80, IB_SPEED_QDR, IB_WIDTH_8X },  { 50, IB_SPEED_HDR, IB_WIDTH_1X },
		{ 40, IB_SPEED_QDR, IB_WIDTH_4X },  { 25, IB_SPEED_EDR, IB_WIDTH_1X },
		{ 20, IB_SPEED_QDR, IB_WIDTH_2X },  { 10, IB_SPEED_QDR, IB_WIDTH_1X },
		{ 5, IB_SPEED_DDR, IB_WIDTH_1X },   { 0, IB_SPEED_SDR, IB_WIDTH_1X },
	};
	unsigned int i = 0;

	while (rates[i].gbps > mbps / 1000)
		i++;
	attr->active_speed = rates[i].speed;
	attr->active_width = rates[i].width;
}

int mrc_query_port(struct ib_device *ibdev, u32 port, struct ib_port_attr *attr)
{
	struct mrc_port_info info;

	mrc_nic_query_port(to_mdev(ibdev)->nic, &info);
	*attr = (struct ib_port_attr){
		.state = info.active ? IB_PORT_ACTIVE : IB_PORT_DOWN,
		.phys_state =
			info.active ? IB_PORT_PHYS_STATE_LINK_UP : IB_PORT_PHYS_STATE_DISABLED,
		.max_mtu = IB_MTU_4096,
		.active_mtu = ib_mtu_int_to_enum(info.pmtu),
		.gid_tbl_len = GID_TABLE_LENGTH,
		.port_cap_flags = IB_PORT_CM_SUP,
		.ip_gids = true,
		.max_msg_sz = MRC_MAX_MESSAGE,
		.pkey_tbl_len = 1,
		.max_vl_num = 1,
	};
	set_link_rate(attr, info.speed);
	return 0;
}

int mrc_port_immutable(struct ib_device *ibdev, u32 port, struct ib_port_immutable *immutable)
{
	*immutable = (struct ib_port_immutable){
		.pkey_tbl_len = 1,
		.gid_tbl_len = GID_TABLE_LENGTH,
		.core_cap_flags = RDMA_CORE_PORT_IBA_ROCE_UDP_ENCAP,
		.max_mad_size = IB_MGMT_MAD_SIZE,
	};
	return 0;
}

enum rdma_link_layer mrc_link_layer(struct ib_device *ibdev, u32 port)
{
	return IB_LINK_LAYER_ETHERNET;
}

int mrc_query_pkey(struct ib_device *ibdev, u32 port, u16 index, u16 *pkey)
{
	if (index)
		return -EINVAL;
	*pkey = MRC_DEFAULT_PKEY;
	return 0;
}

#define STAT_DESC(id, counter) { .name = #counter },

struct rdma_hw_stats *mrc_alloc_hw_stats(struct ib_device *ibdev, u32 port)
{
	static const struct rdma_stat_desc descs[] = { MRC_COUNTERS(STAT_DESC) };

	return rdma_alloc_hw_stats_struct(descs, ARRAY_SIZE(descs), RDMA_HW_STATS_DEFAULT_LIFESPAN);
}

int mrc_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats, u32 port, int index)
{
	unsigned int i;

	for (i = 0; i < MRC_CNT_COUNT; i++)
		stats->value[i] = mrc_counter_read(&to_mdev(ibdev)->nic->counters, i);
	return MRC_CNT_COUNT;
}
