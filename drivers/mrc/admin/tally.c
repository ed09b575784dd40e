// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What became of the data that was sent on each plane, to each peer and in all. */

#include "family.h"

static int put_tally(struct sk_buff *skb, const struct mrc_tally *tally)
{
	if (nla_put_uint(skb, MRC_A_TALLY_SENT, tally->sent) ||
	    nla_put_uint(skb, MRC_A_TALLY_RESENT, tally->resent) ||
	    nla_put_uint(skb, MRC_A_TALLY_MARKED, tally->marked) ||
	    nla_put_uint(skb, MRC_A_TALLY_TRIMMED, tally->trimmed) ||
	    nla_put_uint(skb, MRC_A_TALLY_RTT_SUM, tally->rtt_sum) ||
	    nla_put_uint(skb, MRC_A_TALLY_RTT_SAMPLES, tally->rtt_samples))
		return -EMSGSIZE;
	return 0;
}

static int fill_peer_tally(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
			   u64 *key)
{
	struct mrc_tally_info found;

	if (!mrc_nic_tally_from(nic, key, &found))
		return -ENOENT;
	if (nla_put_uint(skb, MRC_A_TALLY_ID, *key) ||
	    nla_put_in6_addr(skb, MRC_A_TALLY_PEER, &found.peer) ||
	    nla_put_u32(skb, MRC_A_TALLY_PLANE, found.plane))
		return -EMSGSIZE;
	return put_tally(skb, &found.tally);
}

const struct mrc_nl_object mrc_nl_peer_tally_object = {
	.fill = fill_peer_tally,
};

static int fill_plane_tally(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
			    u64 *key)
{
	struct mrc_tally tally;

	for (*key = max(*key, 1); *key <= MRC_MAX_PLANES; ++*key) {
		if (!mrc_port_any_plane(&nic->port, *key))
			continue;
		tally = mrc_nic_plane_tally(nic, *key);
		return nla_put_u32(skb, MRC_A_TALLY_PLANE, *key) ?: put_tally(skb, &tally);
	}
	return -ENOENT;
}

const struct mrc_nl_object mrc_nl_plane_tally_object = {
	.fill = fill_plane_tally,
};
