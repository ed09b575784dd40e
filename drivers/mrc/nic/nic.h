/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The software NIC as verbs/ sees it; control.h has the administrator's part.
 *
 * Its user programs it as it would a card: hands it rings, page lists and
 * settings, rings its doorbells, and hears back through callbacks. Every function
 * here may sleep unless it says otherwise. Callbacks of CQs and QPs come in
 * atomic context.
 */
#ifndef MRC_NIC_H
#define MRC_NIC_H

#include <linux/netdevice.h>
#include <net/ipv6.h>
#include <rdma/ib_verbs.h>
#include <rdma/mrc-abi.h>

#include "../proto/op/requester.h"
#include "counters.h"

#define MRC_MAX_QPS 16384
#define MRC_MAX_REGIONS 65536

struct mrc_address;
struct mrc_cq;
struct mrc_nic;
struct mrc_policy;
struct mrc_qp;
struct mrc_region;

/* Devices */

/**
 * struct mrc_nic_ops - what a NIC asks of its owner; the first two under the RTNL
 * @port_changed: the first plane became usable, or the last one failed
 * @netdev_gone: the NIC has lost its netdev and planes, and is to be destroyed
 * @visible_from: whether users in a namespace may see the device; must not sleep
 */
struct mrc_nic_ops {
	void (*port_changed)(void *owner, bool active);
	void (*netdev_gone)(void *owner);
	bool (*visible_from)(void *owner, const struct net *net);
};

/**
 * struct mrc_port_info - the planes, taken together
 * @speed: of those that are usable, in Mb/s
 * @pmtu: the largest payload that fits all of them, or 0 if none does
 * @active: at least one is usable
 */
struct mrc_port_info {
	u32 speed;
	u16 pmtu;
	bool active;
};

/* @name is kept by reference. @netdev becomes plane 1 unless it is a dummy. */
struct mrc_nic *mrc_nic_create(struct net_device *netdev, const char *name,
			       const struct mrc_nic_ops *ops, void *owner);
/* Shows the NIC to administrators; fails if its netdev has gone meanwhile. */
int mrc_nic_publish(struct mrc_nic *nic);
/* Its QPs, CQs, regions and addresses must be gone. */
void mrc_nic_destroy(struct mrc_nic *nic);

void mrc_nic_query_port(const struct mrc_nic *nic, struct mrc_port_info *info);
/* How many WriteIMMs a new QP keeps in flight, unless its program says. */
u16 mrc_nic_max_wimm(const struct mrc_nic *nic);
u64 mrc_nic_counter(const struct mrc_nic *nic, enum mrc_counter counter);

/*
 * The addresses that the NIC answers to; IPv4 ones are mapped. Adding one whose
 * @netdev is in another namespace has no effect, and returns NULL.
 */
struct mrc_address *mrc_nic_add_address(struct mrc_nic *nic, const struct in6_addr *addr,
					const struct net_device *netdev);
void mrc_nic_del_address(struct mrc_nic *nic, struct mrc_address *address);

/* Whether a peer could have @addr. */
static inline bool mrc_address_is_host(const struct in6_addr *addr)
{
	if (ipv6_addr_v4mapped(addr))
		return addr->s6_addr32[3] && !ipv4_is_multicast(addr->s6_addr32[3]) &&
		       !ipv4_is_lbcast(addr->s6_addr32[3]);
	return !ipv6_addr_any(addr) && !ipv6_addr_is_multicast(addr);
}

/* Memory */

/**
 * struct mrc_region_attr - pinned memory that the NIC may copy to and from
 * @pages: kernel addresses of its pages; the caller's, until deregistration
 * @pd: only QPs with the same value may use it
 * @iova: the address of its first byte in work requests and packets
 * @length: in bytes
 * @offset: of its first byte in the first page
 * @remote_write: peers may write to it
 */
struct mrc_region_attr {
	void *const *pages;
	const void *pd;
	u64 iova;
	u64 length;
	u32 offset;
	bool remote_write;
};

struct mrc_region *mrc_region_register(struct mrc_nic *nic, const struct mrc_region_attr *attr);
u32 mrc_region_key(const struct mrc_region *region);
/* When this returns the NIC has stopped touching the pages. */
void mrc_region_deregister(struct mrc_nic *nic, struct mrc_region *region);
/* Deregisters @old in favour of a new region with the same key. A failure changes nothing. */
struct mrc_region *mrc_region_replace(struct mrc_nic *nic, struct mrc_region *old,
				      const struct mrc_region_attr *attr);

/* Queues */

/* The kernel's view of a mapped ring. All that the two pointers reach is untrusted. */
struct mrc_ring {
	struct mrc_ring_control *control;
	void *slots;
	u32 slot_size;
	u32 mask;
	u32 depth;
};

struct mrc_cq_ops {
	void (*notify)(void *owner);
	void (*overflowed)(void *owner);
};

struct mrc_cq *mrc_cq_create(struct mrc_nic *nic, const struct mrc_ring *ring,
			     const struct mrc_cq_ops *ops, void *owner);
void mrc_cq_destroy(struct mrc_cq *cq);
/* Asks for one notification. Does not sleep. */
void mrc_cq_arm(struct mrc_cq *cq, bool solicited_only);

/**
 * struct mrc_qp_attr - what is fixed when a QP is created
 * @sq: its slots hold a struct mrc_send_wqe and what follows it
 * @rq: its slots hold a struct mrc_recv_wqe
 * @send_cq: must outlive the QP
 * @recv_cq: likewise
 * @pd: see struct mrc_region_attr
 * @event: reports why the QP failed, unless a completion does
 * @owner: for @event
 * @user: answers for the early packets that it holds
 * @ordered: an RC QP
 * @signal_all: every send gets a completion
 */
struct mrc_qp_attr {
	struct mrc_ring sq;
	struct mrc_ring rq;
	struct mrc_cq *send_cq;
	struct mrc_cq *recv_cq;
	const void *pd;
	void (*event)(void *owner, enum ib_event_type event);
	void *owner;
	kuid_t user;
	bool ordered;
	bool signal_all;
};

/*
 * A QP's own choice of profiles, which stay online until it is put. An id of 0
 * leaves that kind to the route. Fails with -EINVAL unless the others are online.
 */
struct mrc_policy *mrc_choice_get(struct mrc_nic *nic, u64 ev_profile, u64 cc_profile);
void mrc_choice_put(struct mrc_nic *nic, struct mrc_policy *choice);

/* A connection. The members are explained in proto/op/requester.h and proto/op/responder.h. */
struct mrc_qp_settings {
	/* Read by mrc_qp_start_responder(), and not to be changed after it. */
	struct in6_addr local;
	struct in6_addr remote;
	const struct mrc_policy *choice; /* or NULL */
	int local_ifindex; /* of the netdev that has the local address */
	u32 remote_qpn;
	u32 rq_psn;
	u32 caps; /* enum mrc_uapi_qp_caps */
	u16 pmtu;
	u16 max_wimm_dest;
	u8 mpr_dest;
	u8 dscp; /* for data, or 0 for the device's */

	/* Read by both. */
	u8 rnr_timer;

	/* Read by mrc_qp_start_requester(). */
	u32 sq_psn;
	u16 max_wimm;
	u8 mpr;
	u8 timeout;
	u8 retry_linear;
	u8 retry_exp;
	u8 rnr_retry;
};

/* The caller serializes these for each QP. A call that fails changes nothing. */
struct mrc_qp *mrc_qp_create(struct mrc_nic *nic, const struct mrc_qp_attr *attr);
void mrc_qp_destroy(struct mrc_qp *qp);
int mrc_qp_start_responder(struct mrc_qp *qp, const struct mrc_qp_settings *settings);
int mrc_qp_start_requester(struct mrc_qp *qp, const struct mrc_qp_settings *settings);
void mrc_qp_allow_writes(struct mrc_qp *qp, bool allow);
void mrc_qp_set_rnr_timer(struct mrc_qp *qp, u8 code);
/* Fails the QP, and flushes what has been posted before it returns. */
void mrc_qp_flush(struct mrc_qp *qp);
/* Back to the state after creation. Work requests vanish without completions. */
void mrc_qp_reset(struct mrc_qp *qp);
/* The next PSN of each half; that of one that has not started is left alone. */
void mrc_qp_query_psns(struct mrc_qp *qp, u32 *sq_psn, u32 *rq_psn);

/* These may be called at any time in a QP's life. */
u32 mrc_qp_number(const struct mrc_qp *qp);
bool mrc_qp_failed(const struct mrc_qp *qp);
void mrc_qp_doorbell(struct mrc_qp *qp);

#endif /* MRC_NIC_H */
