/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// A QP with its CQ and its registered buffer.
#pragma once

#include <array>
#include <span>

#include "control.h"
#include "device.h"

namespace mrcperf {

class Connection {
public:
	struct Capacity {
		uint32_t sends;
		uint32_t receives;
		uint64_t buffer_bytes;
	};

	Connection(const Device &device, const Gid &gid, const QpSettings &settings,
		   const Capacity &capacity);

	QpAddress address() const;
	std::span<uint8_t> buffer() const;
	uint32_t rkey() const;
	void connect(const QpAddress &peer);

	// Queues a WriteIMM from the buffer. It is on its way by the next flush() at the latest.
	void write(std::span<const uint8_t> data, uint64_t remote, uint32_t rkey, uint32_t number);
	void flush();
	void post_receives(size_t count);

	// Successful completions, valid until the next call. Throws on any other.
	std::span<const ibv_wc> poll();
	// Likewise, but with none at hand sleeps until one comes, @control stirs or @deadline.
	std::span<const ibv_wc> await(Control &control, Time deadline,
				      bool wake_for_success = true);

private:
	static constexpr size_t batch = 32;

	void create_qp(const Capacity &capacity);
	void modify(ibv_qp_attr &attr, int mask, std::string_view action);
	void consume_event();

	Gid gid_;
	QpSettings settings_;
	Owned<uint8_t, free> memory_;
	Owned<ibv_pd, ibv_dealloc_pd> pd_;
	Owned<ibv_mr, ibv_dereg_mr> mr_;
	Owned<ibv_comp_channel, ibv_destroy_comp_channel> channel_;
	Owned<ibv_cq, ibv_destroy_cq> cq_;
	Owned<ibv_qp, ibv_destroy_qp> qp_;

	std::array<ibv_send_wr, batch> sends_;
	std::array<ibv_sge, batch> sges_;
	size_t queued_ = 0;
	size_t queued_bytes_ = 0;
	std::array<ibv_wc, batch> completions_;
};

} // namespace mrcperf
