// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* A device's counters. Each carries its name, so a new one needs no new tool. */

#include "family.h"

static size_t stats_size(void)
{
	size_t size = 0;
	unsigned int i;

	for (i = 0; i < MRC_CNT_COUNT; i++)
		size += nla_total_size(nla_total_size(strlen(mrc_counter_names[i]) + 1) +
				       nla_total_size_64bit(sizeof(u64)));
	return size;
}

static int fill_stats(struct sk_buff *skb, const struct genl_info *info, struct mrc_nic *nic,
		      u64 *key)
{
	unsigned int i;

	if (*key)
		return -ENOENT;

	for (i = 0; i < MRC_CNT_COUNT; i++) {
		struct nlattr *nest = nla_nest_start(skb, MRC_A_STATS_COUNTER);

		if (!nest || nla_put_string(skb, MRC_A_COUNTER_NAME, mrc_counter_names[i]) ||
		    nla_put_u64_64bit(skb, MRC_A_COUNTER_VALUE, mrc_counter_read(&nic->counters, i),
				      MRC_A_COUNTER_PAD))
			return -EMSGSIZE;
		nla_nest_end(skb, nest);
	}
	return 0;
}

const struct mrc_nl_object mrc_nl_stats_object = {
	.size = stats_size,
	.fill = fill_stats,
};

/* One device's counters may outgrow the buffer that a dump gets by default. */
int mrc_nl_stats_get_start(struct netlink_callback *cb)
{
	size_t payload = mrc_nl_message_size(&mrc_nl_stats_object);

	cb->min_dump_alloc = nlmsg_total_size(genlmsg_total_size(payload));
	return 0;
}
