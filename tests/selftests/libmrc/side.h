/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// One end of a connection, made with the OCP API.
#pragma once

#include <mrc.h>

#include "fixture.h"

// The verbs masks that every known program passes.
constexpr int init_mask = IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS;
constexpr int rtr_mask =
	IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN;
constexpr int rts_mask =
	IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_TIMEOUT;
constexpr int all_mrc_attrs = 0x3ff | MRC_QP_VENDOR_CFG;

// The errno value of a call that fails as the API says, 0 if it succeeds, and -1 otherwise.
int minus_one(int result);
int as_verbs(int result);

class Side {
public:
	// It has one channel, and one CQ for both queues. Their cookie is the Side.
	explicit Side(const Host &home, ibv_qp_cap cap = { 64, 64, 1, 1, 0 }, int cqe = 512);

	// Puts the peer's address into @verbs.
	void aim(const Host &peer, uint32_t qpn);
	// Applies @verbs and @mrc.
	int step(ibv_qp_state state, int verbs_mask, int mrc_mask = 0);
	// Takes every step from the present state to @state, with the usual masks.
	void advance(ibv_qp_state state);
	uint32_t qpn() const;
	int channel_fd() const;
	ibv_qp_attr verbs_now() const;
	mrc_qp_attr mrc_now() const;

	int post(const std::vector<Write> &writes);
	int post_receive(uint64_t id = 0);
	ibv_wc wait(Caller caller = Caller::current());
	// The next asynchronous event, which the caller must acknowledge.
	mrc_async_event wait_event(Caller caller = Caller::current());

	const Host &host;
	Owned<mrc_context> context;
	Owned<mrc_comp_channel> channel;
	Owned<mrc_cq> cq;
	mrc_qp_init_attr init = {};
	Owned<mrc_qp> qp = { nullptr, mrc_destroy_qp };
	ibv_qp_attr verbs = {};
	mrc_qp_attr mrc = {};
};

void introduce(Side &one, Side &other);
void connect(Side &one, Side &other);
// That @from can write several packets, and an immediate, to @to.
void expect_transfer(Side &from, Side &to, Caller caller = Caller::current());

// An end on each host, introduced and still in RESET.
class Sides : public TwoHosts {
protected:
	Sides();

	Side a{ h0 };
	Side b{ h1 };
};
