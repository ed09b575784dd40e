/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// QPs that share a CQ, through either of the two APIs: libibverbs or libmrc.
#pragma once

#include "device.h"

namespace mrcperf {

// QPs are numbered in the order of their creation. An int is what the verb of that name returns.
class Queues {
public:
	static std::unique_ptr<Queues> create(const Device &device, const std::string &type,
					      int cq_entries);
	virtual ~Queues() = default;

	virtual void create_qp(ibv_pd *pd, const ibv_qp_cap &cap) = 0;
	virtual uint32_t qp_number(size_t qp) const = 0;
	virtual int modify_qp(size_t qp, ibv_qp_attr &attr, int mask) = 0;
	virtual int enable_dynamic_mpr(size_t qp) = 0;
	virtual int post_send(size_t qp, ibv_send_wr *wr) = 0;
	virtual int post_recv(size_t qp, ibv_recv_wr *wr) = 0;

	virtual int poll_cq(int entries, ibv_wc *wc) = 0;
	virtual int req_notify_cq(bool solicited_only) = 0;
	virtual int channel_fd() const = 0;
	// Gets and acknowledges one event. Returns false with errno set if it cannot.
	virtual bool consume_event() = 0;
};

} // namespace mrcperf
