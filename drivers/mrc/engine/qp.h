/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* A whole QP, and a NIC's table of them. Only engine/ sees inside. */
#ifndef MRC_ENGINE_QP_H
#define MRC_ENGINE_QP_H

#include <linux/xarray.h>

#include "datagram.h"
#include "receiver.h"
#include "resize.h"
#include "sender.h"
#include "sources.h"

/**
 * struct mrc_engine - a NIC's QPs
 * @qps: by number, read under RCU
 * @next_qpn: numbers are handed out in a cycle, so none returns soon
 * @qp_count: those of users, against MRC_MAX_QPS
 * @holds: memory of the early packets that its RC QPs keep
 * @rings: memory of the rings of its windows that have grown
 * @congestion: what its connected QPs share
 * @datagrams: those that its UD QPs have sent
 * @sources: where theirs come from
 */
struct mrc_engine {
	struct xarray qps;
	u32 next_qpn;
	atomic_t qp_count;
	struct mrc_hold_pool holds;
	struct mrc_hold_pool rings;
	struct mrc_congestion_table congestion;
	struct mrc_datagrams *datagrams;
	struct mrc_sources *sources;
};

/* The halves often run on different CPUs, so they share no cache line. */
struct mrc_qp {
	struct mrc_qp_common common;
	struct mrc_sender sender ____cacheline_aligned_in_smp;
	struct mrc_receiver receiver ____cacheline_aligned_in_smp;
	struct mrc_grown_rings rings;
	struct mem_cgroup *memcg; /* its creator's, for what a work item allocates */
	struct rcu_head rcu;
};

static inline bool mrc_qp_is_ud(const struct mrc_qp *qp)
{
	return qp->common.attr.sq.type == MRC_QPT_UD;
}

/* dispatch.c */
extern const struct mrc_port_ops mrc_dispatch_ops;
mrc_deliver_fn mrc_dispatch_to_ud_qp;
/* Consumes the buffers. */
void mrc_dispatch_connected(struct mrc_received *packets, unsigned int count);

/* intake.c. The first consumes the packet, and the second delivers what this CPU has gathered. */
void mrc_intake_add(struct mrc_nic *nic, const struct mrc_arrival *arrival);
void mrc_intake_flush(void);
/* From any context that may sleep. No packet that came before this is delivered after it. */
void mrc_intake_drain_all(void);

#endif /* MRC_ENGINE_QP_H */
