/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/*
 * The software NIC as verbs/ and admin/ see it.
 *
 * Its user programs it as it would a card: hands it rings and settings, rings its
 * doorbells, and hears back through callbacks. Every function here may sleep
 * unless it says otherwise.
 */
#ifndef MRC_ENGINE_ENGINE_H
#define MRC_ENGINE_ENGINE_H

#include "../core/device.h"
#include "../net/fib.h"
#include "../proto/op/responder.h"
#include "../queue/rq.h"
#include "../queue/sq.h"

#define MRC_MAX_QPS 16384
/* The QP of management datagrams, and so of the CM. */
#define MRC_GSI_QPN 1

struct mrc_ev_info;
struct mrc_qp;
struct mrc_route;

/* For the module as a whole, before the first NIC and after the last. */
int mrc_intake_init(void);
void mrc_intake_exit(void);

/* @name is kept by reference. See core/device.h for what else a NIC offers. */
struct mrc_nic *mrc_nic_create(struct net_device *netdev, const char *name,
			       const struct mrc_nic_ops *ops, void *owner);
/* Its QPs, CQs and addresses must be gone. */
void mrc_nic_destroy(struct mrc_nic *nic);

/**
 * struct mrc_qp_attr - what is fixed when a QP is created
 * @sq: the send queue; its PD and type are the whole QP's
 * @rq: its slots hold a struct mrc_recv_wqe and what follows it
 * @srq: to be used in place of @rq, or NULL; must outlive the QP
 * @recv_pd: of the memory that receives name; likewise
 * @recv_cq: likewise
 * @event: reports what no completion does, of the QP or its SRQ. It is called with
 *	bottom halves off and no spinlock held.
 * @owner: for @event
 * @user: answers for the early packets that it holds
 * @kernel: it may serve reclaim, so it must have all its memory once it is connected
 * @gsi: it is to have MRC_GSI_QPN
 */
struct mrc_qp_attr {
	struct mrc_sq_attr sq;
	struct mrc_ring rq;
	struct mrc_rq *srq;
	const struct mrc_pd *recv_pd;
	struct mrc_cq *recv_cq;
	void (*event)(void *owner, enum ib_event_type event);
	void *owner;
	kuid_t user;
	bool kernel;
	bool gsi;
};

/**
 * struct mrc_qp_settings - a connection
 * @ends: its addresses
 * @choice: profiles to use in place of the route's, or NULL
 * @dscp: for data, or 0 for the device's
 * @max_dest_rd_atomic: READs and atomics that the peer may have in flight
 * @conn: for both halves. The NIC fills in what it knows itself, here and below.
 * @req: for the requester, which starts last. The rest is fixed once the responder has.
 * @rsp: for the responder
 */
struct mrc_qp_settings {
	struct mrc_ends ends;
	const struct mrc_route *choice;
	u8 dscp;
	u8 max_dest_rd_atomic;
	struct mrc_connection conn;
	struct mrc_req_config req;
	struct mrc_rsp_config rsp;
};

/*
 * The caller serializes these for each QP. A call that fails changes nothing. A UD QP
 * has no connection, and ignores @settings.
 */
struct mrc_qp *mrc_qp_create(struct mrc_nic *nic, const struct mrc_qp_attr *attr);
void mrc_qp_destroy(struct mrc_qp *qp);
int mrc_qp_start_responder(struct mrc_qp *qp, const struct mrc_qp_settings *settings);
int mrc_qp_start_requester(struct mrc_qp *qp, const struct mrc_qp_settings *settings);
/* What peers may do: a mask of enum mrc_right, and the Q_Key that datagrams must bear. */
void mrc_qp_set_access(struct mrc_qp *qp, u32 rights, u32 qkey);
void mrc_qp_set_rnr_timer(struct mrc_qp *qp, u8 code);
/* Fails the QP, and flushes what has been posted before it returns. */
void mrc_qp_flush(struct mrc_qp *qp);
/* Back to the state after creation. Work requests vanish without completions. */
void mrc_qp_reset(struct mrc_qp *qp);
/* The next PSN of each half; that of one that has not started is left alone. */
void mrc_qp_query_psns(struct mrc_qp *qp, u32 *sq_psn, u32 *rq_psn);

/* These may be called at any time in a QP's life, and do not sleep. */
u32 mrc_qp_number(const struct mrc_qp *qp);
bool mrc_qp_failed(const struct mrc_qp *qp);
void mrc_qp_doorbell(struct mrc_qp *qp);
/* A doorbell for any context, which leaves the work to a softirq. */
void mrc_qp_kick(struct mrc_qp *qp);
/* The owner of a QP, or NULL if that has been destroyed. For any context too. */
void *mrc_nic_qp_owner(struct mrc_nic *nic, u32 qpn);

/* The connection is valid if @receiving, and @req if @sending. Bytes are payload. */
struct mrc_qp_info {
	u32 qpn;
	bool ordered;
	bool receiving;
	bool sending;
	bool failed;

	struct in6_addr local;
	struct in6_addr remote;
	u32 remote_qpn;
	u64 ev_profile;
	u64 cc_profile;

	struct mrc_req_info req;
	u64 tx_packets;
	u64 tx_bytes;
	u64 tx_resent;
	u64 rx_packets;
	u64 rx_bytes;
	u16 plane_bad_evs[MRC_MAX_PLANES]; /* by number less one; of its responses too */
};

/* The first connected-mode QP whose number is at least @qpn; false if there is none. */
bool mrc_nic_qp_from(struct mrc_nic *nic, u32 qpn, struct mrc_qp_info *info);
/* Likewise the EVs of one QP, by the ids in @info. */
bool mrc_nic_qp_ev_from(struct mrc_nic *nic, u32 qpn, u32 id, struct mrc_req_ev *info);
/* Completes what mrc_nic_list_evs() gave, by visiting every QP. Hold the RTNL over both. */
void mrc_nic_count_bad_evs(struct mrc_nic *nic, u64 profile, struct mrc_ev_info *evs, u32 count);

/* One plane of the QPs that share a congestion window. */
struct mrc_tally_info {
	struct in6_addr peer;
	struct mrc_tally tally;
	u8 plane;
};

/* The first that has sent data and whose key is at least *@key. These two sleep. */
bool mrc_nic_tally_from(struct mrc_nic *nic, u64 *key, struct mrc_tally_info *info);
/* Of all the QPs that the device has ever had. */
struct mrc_tally mrc_nic_plane_tally(struct mrc_nic *nic, u8 plane);

#endif /* MRC_ENGINE_ENGINE_H */
