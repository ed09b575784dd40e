// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Addresses, and the kernel's address handles. These may be called with interrupts off. */

#include "verbs.h"

int mrc_check_address(struct ib_device *ibdev, const struct rdma_ah_attr *ah)
{
	const struct in6_addr *local = mrc_gid_addr(&ah->grh.sgid_attr->gid);
	const struct in6_addr *remote = mrc_gid_addr(&ah->grh.dgid);

	if (ipv6_addr_v4mapped(local) != ipv6_addr_v4mapped(remote))
		return mrc_refuse(ibdev, -EINVAL, "%pI6c and %pI6c are of different families",
				  local, remote);
	if (!mrc_address_is_host(remote))
		return mrc_refuse(ibdev, -EINVAL, "%pI6c is not a host's address", remote);
	return 0;
}

/* The MAC that ib_core has found is ignored, since each plane has a next hop of its own. */
int mrc_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init, struct ib_udata *udata)
{
	const struct ib_global_route *grh = &init->ah_attr->grh;
	struct mrc_ib_ah *ah = to_mah(ibah);
	int err = mrc_check_address(ibah->device, init->ah_attr);

	if (err)
		return err;
	memcpy(ah->address.sgid, &grh->sgid_attr->gid, sizeof(ah->address.sgid));
	memcpy(ah->address.dgid, &grh->dgid, sizeof(ah->address.dgid));
	ah->attr = *init->ah_attr;
	ah->attr.grh.sgid_attr = NULL;
	return 0;
}

int mrc_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	*attr = to_mah(ibah)->attr;
	return 0;
}

/* Work requests hold a copy of the addresses, so nothing has to be waited for. */
int mrc_destroy_ah(struct ib_ah *ibah, u32 flags)
{
	return 0;
}
