// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Device and port attributes. */
#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "provider.h"

/* The limits of what the device lacks (multicast, XRC) stay 0. */
static struct ibv_device_attr device_attr(const struct ib_uverbs_query_device_resp *resp)
{
	struct ibv_device_attr attr = {
		.node_guid = resp->node_guid,
		.sys_image_guid = resp->sys_image_guid,
		.max_mr_size = resp->max_mr_size,
		.page_size_cap = resp->page_size_cap,
		.vendor_id = resp->vendor_id,
		.vendor_part_id = resp->vendor_part_id,
		.hw_ver = resp->hw_ver,
		.max_qp = resp->max_qp,
		.max_qp_wr = resp->max_qp_wr,
		.device_cap_flags = resp->device_cap_flags,
		.max_sge = resp->max_sge,
		.max_sge_rd = resp->max_sge_rd,
		.max_cq = resp->max_cq,
		.max_cqe = resp->max_cqe,
		.max_mr = resp->max_mr,
		.max_mw = resp->max_mw,
		.max_pd = resp->max_pd,
		.max_qp_rd_atom = resp->max_qp_rd_atom,
		.max_res_rd_atom = resp->max_res_rd_atom,
		.max_qp_init_rd_atom = resp->max_qp_init_rd_atom,
		.atomic_cap = resp->atomic_cap,
		.max_ah = resp->max_ah,
		.max_srq = resp->max_srq,
		.max_srq_wr = resp->max_srq_wr,
		.max_srq_sge = resp->max_srq_sge,
		.max_pkeys = resp->max_pkeys,
		.local_ca_ack_delay = resp->local_ca_ack_delay,
		.phys_port_cnt = resp->phys_port_cnt,
	};

	snprintf(attr.fw_ver, sizeof(attr.fw_ver), "%u.%u.%u", (uint16_t)(resp->fw_ver >> 32),
		 (uint16_t)(resp->fw_ver >> 16), (uint16_t)resp->fw_ver);
	return attr;
}

int mrcv_query_device_ex(struct ibv_context *context, const struct ibv_query_device_ex_input *input,
			 struct ibv_device_attr_ex *attr, size_t attr_size)
{
	struct ib_uverbs_query_device cmd = {};
	struct ib_uverbs_query_device_resp resp;
	struct ibv_device_attr_ex all = {};
	int err;

	if ((input && input->comp_mask) || attr_size < sizeof(attr->orig_attr))
		return EINVAL;
	err = mrcv_execute(context, MRCV_COMMAND(QUERY_DEVICE, cmd, .out = MRCV_BUFFER(resp)));
	if (err)
		return err;
	all.orig_attr = device_attr(&resp);
	all.device_cap_flags_ex = resp.device_cap_flags;
	all.phys_port_cnt_ex = resp.phys_port_cnt;

	/* The caller's structure may be older or newer than ours. */
	memset(attr, 0, attr_size);
	memcpy(attr, &all, attr_size < sizeof(all) ? attr_size : sizeof(all));
	return 0;
}

int mrcv_query_port(struct ibv_context *context, uint8_t port, struct ibv_port_attr *attr)
{
	struct ib_uverbs_query_port cmd = { .port_num = port };
	struct ib_uverbs_query_port_resp resp;
	int err;

	err = mrcv_execute(context, MRCV_COMMAND(QUERY_PORT, cmd, .out = MRCV_BUFFER(resp)));
	if (err)
		return err;
	/* Member by member: the host's structure, already zeroed, may be shorter than ours. */
	attr->state = resp.state;
	attr->max_mtu = resp.max_mtu;
	attr->active_mtu = resp.active_mtu;
	attr->gid_tbl_len = resp.gid_tbl_len;
	attr->port_cap_flags = resp.port_cap_flags;
	attr->max_msg_sz = resp.max_msg_sz;
	attr->bad_pkey_cntr = resp.bad_pkey_cntr;
	attr->qkey_viol_cntr = resp.qkey_viol_cntr;
	attr->pkey_tbl_len = resp.pkey_tbl_len;
	attr->max_vl_num = resp.max_vl_num;
	attr->active_width = resp.active_width;
	attr->active_speed = resp.active_speed;
	attr->phys_state = resp.phys_state;
	attr->link_layer = resp.link_layer;
	attr->flags = resp.flags;
	return 0;
}

static bool query_routable_gid(struct ibv_context *context, int index, struct in6_addr *address)
{
	union ibv_gid gid;

	if (mrcv_host.query_gid(context, MRCV_PORT, index, &gid))
		return false;
	memcpy(address, &gid, sizeof(*address));
	return !IN6_IS_ADDR_UNSPECIFIED(address) && !IN6_IS_ADDR_LINKLOCAL(address);
}

bool mrcv_has_routable_gid(struct ibv_context *context)
{
	struct ibv_port_attr port = {};
	struct in6_addr address;

	mrcv_query_port(context, MRCV_PORT, &port);
	for (int i = 0; i < port.gid_tbl_len; i++) {
		if (query_routable_gid(context, i, &address))
			return true;
	}
	return false;
}

/* Lists the indexes, other than @wrong, that a peer could route to. */
static void suggest_gids(struct ibv_context *context, int wrong, const char *if_none)
{
	struct ibv_port_attr port = {};
	bool found = false;

	mrcv_query_port(context, MRCV_PORT, &port);
	for (int i = 0; i < port.gid_tbl_len; i++) {
		char text[INET6_ADDRSTRLEN];
		struct in6_addr address;

		if (i == wrong || !query_routable_gid(context, i, &address))
			continue;
		fprintf(stderr, "%s index %d (%s)", found ? " or" : "; use", i,
			inet_ntop(AF_INET6, &address, text, sizeof(text)));
		found = true;
	}
	fprintf(stderr, "%s\n", found ? "" : if_none);
}

/* Programs default to the index that other NICs' first address has, and print only an errno. */
void mrcv_explain_missing_gid(struct ibv_context *context, int index)
{
	flockfile(stderr);
	fprintf(stderr, "libmrc: %s has no GID at index %d", context->device->name, index);
	suggest_gids(context, index, ", and no address but link-local ones");
	funlockfile(stderr);
}

/* Others default to index 0, which is link-local and so leads nowhere on most planes. */
void mrcv_explain_no_route(struct ibv_context *context, const struct ibv_global_route *route)
{
	char from[INET6_ADDRSTRLEN], to[INET6_ADDRSTRLEN];
	union ibv_gid gid = {};

	mrcv_host.query_gid(context, MRCV_PORT, route->sgid_index, &gid);
	flockfile(stderr);
	fprintf(stderr, "libmrc: %s has no route from GID index %d (%s) to %s",
		context->device->name, route->sgid_index,
		inet_ntop(AF_INET6, &gid, from, sizeof(from)),
		inet_ntop(AF_INET6, &route->dgid, to, sizeof(to)));
	suggest_gids(context, route->sgid_index, "; \"mrcctl doctor\" with that peer says why");
	funlockfile(stderr);
}
