// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/*
 * The endpoint operations that an administrator sends: EV probes and port status
 * updates. Whoever asks keeps the time and counts the losses.
 */

#include <linux/rtnetlink.h>

#include "../net/icrc.h"
#include "../proto/path/endpoint.h"
#include "flow.h"
#include "state.h"

struct outstanding {
	struct in6_addr dest;
	u64 cookie;
	u64 sent; /* 0 once answered */
	u16 id;
	u8 op;
	bool wrapped; /* it was given an SRv6 path of its own */
};

/* Made at a NIC's first probe, and kept for as long as the NIC. */
struct mrc_probes {
	spinlock_t lock; /* the rest */
	u16 next_id;
	struct outstanding slots[MRC_MAX_PROBES];
};

static struct mrc_probes *get_probes(struct mrc_nic *nic)
{
	struct mrc_probes *probes = nic->steer->probes;

	ASSERT_RTNL();

	if (probes)
		return probes;
	probes = kvzalloc(sizeof(*probes), GFP_KERNEL_ACCOUNT);
	if (!probes)
		return NULL;
	spin_lock_init(&probes->lock);
	probes->next_id = get_random_u16();
	/* Pairs with mrc_probe_receive(). */
	smp_store_release(&nic->steer->probes, probes);
	return probes;
}

static u8 probe_op(const struct mrc_probe_attr *attr)
{
	return attr->update ? MRC_ENDPOINT_PORT_STATUS : MRC_ENDPOINT_EV_PROBE;
}

static u16 record_probe(struct mrc_probes *probes, const struct mrc_probe_attr *attr,
			const struct in6_addr *dest)
{
	u16 id;

	spin_lock(&probes->lock);
	id = probes->next_id++;
	probes->slots[id % MRC_MAX_PROBES] =
		(struct outstanding){ *dest, attr->cookie,   ktime_get_ns(),
				      id,    probe_op(attr), attr->path_bytes };
	spin_unlock(&probes->lock);
	return id;
}

/* Chooses the source, if that is ::. */
const char *mrc_probe_ends_fault(struct mrc_nic *nic, struct mrc_ends *ends)
{
	if (!mrc_address_is_host(&ends->daddr))
		return "the destination is not a host's address";
	if (ipv6_addr_any(&ends->saddr) &&
	    !mrc_port_choose_address(&nic->port, &ends->daddr, &ends->saddr))
		return "the device has no address of the destination's family and scope";
	if (!mrc_port_has_address(&nic->port, &ends->saddr) ||
	    ipv6_addr_v4mapped(&ends->saddr) != ipv6_addr_v4mapped(&ends->daddr))
		return "the source is not the device's, or not of the destination's family";
	return NULL;
}

static const char *probe_fault(struct mrc_nic *nic, const struct mrc_probe_attr *attr,
			       struct mrc_ends *ends)
{
	bool ipv4 = ipv6_addr_v4mapped(&attr->dest);

	if (!mrc_port_any_plane(&nic->port, attr->plane))
		return "the device has no such plane";
	if (attr->path_bytes && (ipv4 || (attr->path_bytes != sizeof(struct in6_addr) &&
					  attr->path_bytes != MRC_EV_BYTES)))
		return "an SRv6 path has 16 or 32 bytes, and leads to an IPv6 address";
	if (attr->size && attr->update)
		return "a port status update cannot be padded";
	return mrc_probe_ends_fault(nic, ends);
}

static void build_endpoint_probe(const struct mrc_probe_attr *attr, u16 id, struct mrc_packet *pkt)
{
	struct mrc_path path = { .entropy = attr->entropy, .plane = attr->plane };

	if (attr->update && !attr->dscp)
		path.traffic_class = MRC_CLASS_CONTROL;
	mrc_endpoint_probe(&path, id, pkt);
	pkt->endpoint.op = probe_op(attr);
	pkt->endpoint.port_mask = attr->planes;
	if (attr->answer_plane && !attr->update)
		pkt->endpoint.vendor_info =
			(attr->answer_by_arrival ? MRC_ANSWER_AS_TAG : MRC_ANSWER_ON_TAG) |
			(attr->answer_plane - 1);
}

unsigned int mrc_probe_overhead(const struct mrc_flow *flow)
{
	struct mrc_frame frame = { .daddr = flow->ends->daddr };

	if (!flow->srv6_bytes)
		frame.ip_offset = mrc_route_overhead(flow->route);
	else if (flow->srv6_bytes == MRC_EV_BYTES)
		frame.ip_offset = MRC_MAX_SRV6_LEN;
	else
		frame.ip_offset = sizeof(struct ipv6hdr);
	return mrc_frame_bth_offset(&frame);
}

unsigned int mrc_probe_plain_size(const struct mrc_flow *flow)
{
	return mrc_probe_overhead(flow) + MRC_BTH_LEN + MRC_ERTH_LEN + MRC_ICRC_LEN;
}

/*
 * The zeros go before the ICRC. Routers strip what follows the IP packet, and to a
 * receiver, bytes between the ends of the UDP and IP packets are a bad length.
 */
int mrc_probe_send_padded(const struct mrc_flow *flow, struct mrc_packet *pkt, unsigned int size)
{
	unsigned int plain = mrc_probe_plain_size(flow), left, length;
	struct mrc_flow padded = *flow;
	static const u8 zeros[256];
	struct sk_buff *skb;

	padded.padding = round_down(max(size, plain) - plain, 4);
	pkt->path.udp_length += padded.padding;
	skb = mrc_packet_begin(&padded, pkt);
	if (!skb)
		return -ENOBUFS;
	for (left = padded.padding; left; left -= length) {
		length = min_t(unsigned int, left, sizeof(zeros));
		mrc_icrc_put(skb, zeros, length);
	}
	mrc_packet_finish(flow, pkt, skb);
	return mrc_packet_transmit(flow, skb, NULL);
}

int mrc_nic_send_probe(struct mrc_nic *nic, const struct mrc_probe_attr *attr,
		       struct netlink_ext_ack *extack)
{
	struct mrc_ends ends = { attr->source, attr->dest };
	struct mrc_flow flow = {
		.nic = nic,
		.ends = &ends,
		.dscp = attr->dscp,
		.srv6_path = attr->path,
		.srv6_bytes = attr->path_bytes,
	};
	const char *fault = probe_fault(nic, attr, &ends);
	struct mrc_probes *probes;
	struct mrc_packet pkt;
	int err;

	if (fault) {
		NL_SET_ERR_MSG_FMT(extack, "%s", fault);
		return -EINVAL;
	}
	probes = get_probes(nic);
	if (!probes)
		return -ENOMEM;

	rcu_read_lock();
	local_bh_disable();
	flow.route = mrc_route_lookup(nic, &attr->dest);
	if (!attr->path_bytes)
		mrc_nic_find_way(nic, attr->plane, &ends);
	build_endpoint_probe(attr, record_probe(probes, attr, &ends.daddr), &pkt);
	err = mrc_probe_send_padded(&flow, &pkt, attr->size);
	local_bh_enable();
	rcu_read_unlock();

	if (err == -EMSGSIZE && attr->size) {
		NL_SET_ERR_MSG_FMT(extack, "the probe is larger than the MTU of plane %u",
				   attr->plane);
		return err;
	}
	/* A full queue is a loss like any other on the way. */
	if (err != -ENETUNREACH)
		return 0;
	NL_SET_ERR_MSG_FMT(extack, "plane %u has no route for the probe", attr->plane);
	return err;
}

bool mrc_nic_probe_netdev(struct mrc_nic *nic, const struct mrc_probe_attr *attr, char *name)
{
	struct mrc_ends ends = { attr->source, attr->dest };
	struct in6_addr path[MRC_EV_BYTES / sizeof(struct in6_addr)];
	struct dst_entry *dst;
	bool srv6;

	if (probe_fault(nic, attr, &ends) || !mrc_port_plane(&nic->port, attr->plane))
		return false;
	srv6 = mrc_nic_srv6_path(nic, &attr->dest, attr->plane, attr->entropy, (u8 *)path);

	guard(rcu)();
	mrc_nic_find_way(nic, attr->plane, &ends);
	dst = mrc_fib_lookup(mrc_port_plane(&nic->port, attr->plane), &ends, srv6 ? path : NULL);
	if (!dst)
		return false;
	strscpy(name, READ_ONCE(dst->dev)->name, IFNAMSIZ);
	dst_release(dst);
	return true;
}

static bool is_awaited(const struct outstanding *slot, const struct mrc_frame *frame,
		       const struct mrc_packet *pkt)
{
	return slot->sent && slot->id == (u16)pkt->psn && slot->op == pkt->endpoint.op &&
	       ipv6_addr_equal(&slot->dest, &frame->saddr);
}

/* Whether this answers a probe that named its own SRv6 path, and so needed no SRv6 route. */
bool mrc_probe_awaits_wrapped(struct mrc_nic *nic, const struct mrc_arrival *arrival)
{
	/* Pairs with get_probes(). */
	struct mrc_probes *probes = smp_load_acquire(&nic->steer->probes);
	struct mrc_packet pkt = { .path.udp_length = arrival->frame.udp_length };
	const struct outstanding *slot;
	bool awaited;

	if (!probes || mrc_wire_decode(&pkt, arrival->bth, arrival->frame.length) != MRC_WIRE_OK ||
	    !mrc_packet_is_endpoint(&pkt))
		return false;

	slot = &probes->slots[(u16)pkt.psn % MRC_MAX_PROBES];
	spin_lock(&probes->lock);
	awaited = slot->wrapped && is_awaited(slot, &arrival->frame, &pkt);
	spin_unlock(&probes->lock);
	return awaited;
}

/* Takes a response, or a request that has looped back. False if no probe waits for it. */
bool mrc_probe_receive(struct mrc_nic *nic, const struct mrc_frame *frame,
		       const struct mrc_packet *pkt, u64 arrival)
{
	/* Pairs with get_probes(). */
	struct mrc_probes *probes = smp_load_acquire(&nic->steer->probes);
	struct mrc_probe_answer answer = { .plane = pkt->path.plane };
	struct outstanding *slot;
	bool awaited;

	if (!probes)
		return false;

	slot = &probes->slots[(u16)pkt->psn % MRC_MAX_PROBES];
	spin_lock(&probes->lock);
	awaited = is_awaited(slot, frame, pkt) && slot->sent <= arrival;
	if (awaited) {
		answer.cookie = slot->cookie;
		answer.rtt = arrival - slot->sent;
		slot->sent = 0;
	}
	spin_unlock(&probes->lock);
	if (!awaited)
		return false;

	/* Our probes bear no timestamp, so that field of the response is the peer's delay. */
	answer.service_time = (u64)pkt->endpoint.timestamp << MRC_TICK_SHIFT;
	if (answer.service_time >= answer.rtt)
		answer.service_time = 0;
	answer.rtt -= answer.service_time;
	mrc_listener->probe_answered(nic, &answer);
	return true;
}
