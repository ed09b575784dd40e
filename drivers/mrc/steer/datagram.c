// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* Finds a path for a packet whose sender has no peer: the data path cannot make one. */

#include "../net/icrc.h"
#include "../proto/path/entropy.h"
#include "state.h"
#include "steer.h"

static struct sk_buff *build_datagram(const struct mrc_flow *flow, const struct mrc_packet *pkt,
				      const void *payload)
{
	struct sk_buff *skb = mrc_packet_begin(flow, pkt);

	if (!skb)
		return NULL;
	if (payload)
		mrc_icrc_put(skb, payload, pkt->datagram.payload_length);
	mrc_packet_finish(flow, pkt, skb);
	return skb;
}

static void spray_datagram(const struct mrc_flow *flow, struct mrc_packet *pkt, const void *payload)
{
	const struct mrc_ev_table *table = mrc_route_ev_table(flow->route);
	u32 planes = READ_ONCE(flow->nic->port.usable) & (table ? table->planes : U32_MAX);
	struct mrc_path *path = &pkt->path;

	if (!planes)
		mrc_count_drop(&flow->nic->counters, MRC_CNT_DROP_NO_ROUTE, pkt);

	for (; planes; planes &= ~BIT(path->plane)) {
		const struct mrc_ev_choice *choice;
		struct sk_buff *skb;

		path->plane = mrc_plane_after(planes, path->plane);
		choice = table ? mrc_ev_set_choose(&table->set, path->plane, get_random_u32()) :
				 NULL;
		if (choice)
			path->entropy = choice->entropy;
		skb = build_datagram(flow, pkt, payload);
		if (!skb || mrc_packet_transmit(flow, skb, NULL) != -ENETUNREACH)
			return;
	}
}

void mrc_steer_datagram(struct mrc_nic *nic, const struct mrc_ends *ends, u8 dscp,
			struct mrc_packet *pkt, const void *payload)
{
	struct mrc_flow flow = { .nic = nic, .ends = ends, .dscp = dscp };
	struct sk_buff *skb;

	pkt->path.entropy = mrc_entropy_from(get_random_u32(), !ipv6_addr_v4mapped(&ends->daddr));
	mrc_wire_set_length(pkt);
	if (!mrc_port_has_address(&nic->port, &ends->daddr)) {
		flow.route = mrc_route_lookup(nic, &ends->daddr);
		spray_datagram(&flow, pkt, payload);
		return;
	}

	skb = build_datagram(&flow, pkt, payload);
	if (skb && mrc_loopback_send(&nic->port, MRC_DATAGRAM_QPN, skb))
		mrc_count_drop(&nic->counters, MRC_CNT_DROP_TX_QUEUE, pkt);
}
