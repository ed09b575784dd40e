// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * Address handles. The kernel never sees one, because ib_core would want a single
 * route and neighbour for it. Each datagram's request carries the two GIDs instead.
 */
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "provider.h"

#define UCX_TRIAL_DLID 0xc000
#define UCX_TRIAL_FLOW_LABEL 1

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

/*
 * Without an IPv4 address, UCX takes the first GID from which it can make a trial handle to
 * that same GID. That would be the link-local one, which no peer can route to, and UCX would
 * abort. So the trial fails if there is a better GID. Other handles may still loop back by it.
 */
static bool would_mislead_ucx(struct ibv_context *context, const struct ibv_ah_attr *attr,
			      const union ibv_gid *sgid)
{
	return attr->dlid == UCX_TRIAL_DLID && attr->grh.flow_label == UCX_TRIAL_FLOW_LABEL &&
	       IN6_IS_ADDR_LINKLOCAL((const struct in6_addr *)sgid->raw) &&
	       !memcmp(sgid, &attr->grh.dgid, sizeof(*sgid)) && mrcv_has_routable_gid(context);
}

struct ibv_ah *mrcv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct mrcv_ah *ah;
	union ibv_gid sgid;
	int err = find_source(pd->context, attr, &sgid);

	if (err)
		return mrcv_fail(err);
	if (would_mislead_ucx(pd->context, attr, &sgid))
		return mrcv_fail(ENETUNREACH);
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
