/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A QP for each peer, with the CQ and the registered buffer that they share.
#pragma once

#include <array>
#include <span>

#include "control.h"
#include "queues.h"

namespace mrcperf {

// Which of a connection's QPs a completion belongs to.
inline size_t qp_of(const ibv_wc &wc)
{
	return wc.wr_id >> 32;
}

inline bool is_receive(const ibv_wc &wc)
{
	return wc.opcode & IBV_WC_RECV;
}

struct CompletionError : std::runtime_error {
	explicit CompletionError(const ibv_wc &wc);

	size_t qp;
};

// Fills in the MTU, or refuses one that is above @max_mtu.
QpSettings with_mtu(QpSettings settings, uint32_t max_mtu);

class Connection {
public:
	// The depths are each QP's.
	struct Capacity {
		uint32_t sends;
		uint32_t receives;
		uint64_t buffer_bytes;
	};

	Connection(const Device &device, const Gid &gid, const QpSettings &settings,
		   const Capacity &capacity, size_t qps = 1);

	Offer offer(size_t qp = 0) const;
	std::span<uint8_t> buffer() const;
	const QpSettings &settings() const;
	void connect(const QpAddress &peer, size_t qp = 0);

	// Queues the connection's operation on @data, which is in the buffer. A write or a SEND has
	// @number as its immediate. It is on its way by the next flush() at the latest.
	void post(std::span<const uint8_t> data, uint64_t remote, uint32_t rkey, uint32_t number,
		  size_t qp = 0);
	// Likewise an atomic that takes @target's first word from the value @from to @to.
	void post_atomic(std::span<const uint8_t> result, const Offer &target, uint32_t number,
			 uint64_t from, uint64_t to);
	void flush();
	// Posts @count at once, without immediates. Only the last completes, numbered @count.
	void post_chain(uint32_t size, const Offer &target, uint32_t count, size_t qp);
	// Only a SEND puts data @into a receive.
	void post_receives(size_t count, size_t qp = 0, std::span<uint8_t> into = {});

	// Successful completions, valid until the next call. Throws on any other.
	// A datagram's length leaves out its GRH.
	std::span<const ibv_wc> poll();
	// Likewise, but with none at hand waits until one comes, @waiter stirs or @deadline.
	std::span<const ibv_wc> await(Waiter &waiter, Time deadline, bool wake_for_success = true);
	// Makes await() poll for a moment and then give up, in place of sleeping.
	void set_spinning(bool spinning);

private:
	static constexpr size_t batch = 32;

	void initialize(size_t qp);
	void connect_ud(const QpAddress &peer, size_t qp);
	ibv_ah_attr address_of(const QpAddress &peer) const;
	ibv_sge sge_of(std::span<const uint8_t> data) const;
	ibv_send_wr request(ibv_sge &sge, uint64_t remote, uint32_t rkey, bool immediate) const;
	ibv_send_wr &enqueue(std::span<const uint8_t> data, uint64_t remote, uint32_t rkey,
			     uint32_t number, size_t qp);
	void flush_if_full();
	void modify(size_t qp, ibv_qp_attr &attr, int mask, std::string_view action);
	ibv_wc find_cause(int first, int count);
	std::span<const ibv_wc> spin(Time deadline);

	Gid gid_;
	QpSettings settings_;
	Owned<uint8_t, free> memory_;
	Owned<ibv_pd, ibv_dealloc_pd> pd_;
	Owned<ibv_mr, ibv_dereg_mr> mr_;
	// The peer of a UD QP.
	Owned<ibv_ah, ibv_destroy_ah> ah_;
	uint32_t peer_qpn_ = 0;
	std::unique_ptr<Queues> queues_;
	bool spinning_ = false;

	std::array<ibv_send_wr, batch> sends_;
	std::array<ibv_sge, batch> sges_;
	size_t queued_ = 0;
	size_t queued_qp_ = 0;
	size_t queued_bytes_ = 0;
	std::vector<ibv_send_wr> chain_;
	std::array<ibv_wc, batch> completions_;
};

} // namespace mrcperf
