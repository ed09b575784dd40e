// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Address handles. The kernel never sees one, because ib_core would want a single
 * route and neighbour for it. Each datagram's request carries the two GIDs instead.
 */
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "provider.h"

static bool is_ipv4(const union ibv_gid *gid)
{
	return IN6_IS_ADDR_V4MAPPED((const struct in6_addr *)gid->raw);
}

/* Refuses what ib_core does, with the same errno. */
static int find_source(struct ibv_context *context, const struct ibv_ah_attr *attr,
		       union ibv_gid *sgid)
{
	if (attr->port_num != MRCV_PORT || !attr->is_global ||
	    mrcv_host.query_gid(context, MRCV_PORT, attr->grh.sgid_index, sgid))
		return EINVAL;
	if (!sgid->global.subnet_prefix && !sgid->global.interface_id) {
		mrcv_explain_missing_gid(context, attr->grh.sgid_index);
		return ENODATA;
	}
	return is_ipv4(sgid) == is_ipv4(&attr->grh.dgid) ? 0 : EINVAL;
}

struct ibv_ah *mrcv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct mrcv_ah *ah;
	union ibv_gid sgid;
	int err = find_source(pd->context, attr, &sgid);

	if (err)
		return mrcv_fail(err);
	ah = calloc(1, sizeof(*ah));
	if (!ah)
		return NULL;
	memcpy(ah->address.sgid, sgid.raw, sizeof(sgid.raw));
	memcpy(ah->address.dgid, attr->grh.dgid.raw, sizeof(attr->grh.dgid.raw));
	ah->traffic_class = attr->grh.traffic_class;
	__atomic_add_fetch(&to_mrcv_pd(pd)->ah_count, 1, __ATOMIC_RELAXED);
	return &ah->ibv;
}

int mrcv_destroy_ah(struct ibv_ah *ah)
{
	__atomic_sub_fetch(&to_mrcv_pd(ah->pd)->ah_count, 1, __ATOMIC_RELEASE);
	free(ah);
	return 0;
}
