// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <infiniband/mrcdv.h>

#include <bit>
#include <utility>

namespace mrcperf {
namespace {

constexpr size_t page_size = 4096;
// Enough to be worth a doorbell, and little enough to send while more is being generated.
constexpr size_t batch_bytes = 32 << 10;

} // namespace

Connection::Connection(const Device &device, const Gid &gid, const QpSettings &settings,
		       const Capacity &capacity)
	: gid_(gid), settings_(settings)
{
	const size_t bytes = (capacity.buffer_bytes / page_size + 1) * page_size;
	const int access = capacity.receives ? IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE :
					       IBV_ACCESS_LOCAL_WRITE;
	ibv_context *context = device.context();
	ibv_device_attr limits;

	check(ibv_query_device(context, &limits), "query the device");
	if (std::cmp_greater(std::max(capacity.sends, capacity.receives), limits.max_qp_wr))
		fail("{} allows a depth of at most {}", device.name(), limits.max_qp_wr);
	memory_.reset(static_cast<uint8_t *>(std::aligned_alloc(page_size, bytes)));
	if (!memory_)
		fail("cannot allocate {} bytes; try a smaller --size or --depth", bytes);

	pd_.reset(created(ibv_alloc_pd(context), "allocate a PD"));
	mr_.reset(created(ibv_reg_mr(pd_.get(), memory_.get(), bytes, access),
			  fmt::format("register {} bytes", bytes)));
	channel_.reset(created(ibv_create_comp_channel(context), "create a completion channel"));
	fcntl(channel_->fd, F_SETFL, O_NONBLOCK);
	cq_.reset(created(ibv_create_cq(context, capacity.sends + capacity.receives, nullptr,
					channel_.get(), 0),
			  "create a CQ"));
	create_qp(capacity);
}

void Connection::create_qp(const Capacity &capacity)
{
	ibv_qp_init_attr init = {};
	ibv_qp_attr attr = {};

	init.send_cq = init.recv_cq = cq_.get();
	init.cap = { capacity.sends, capacity.receives, 1, 1, 0 };
	init.qp_type = settings_.type == "mrc" ? IBV_QPT_MRC : IBV_QPT_RC;
	qp_.reset(created(ibv_create_qp(pd_.get(), &init),
			  fmt::format("create a QP of type {}", settings_.type)));

	attr.qp_state = IBV_QPS_INIT;
	attr.port_num = port_number;
	attr.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	modify(attr, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS, "initialize the QP");

	if (settings_.dynamic_mpr) {
		mrcdv_qp_attr mrc = {};

		mrc.comp_mask = MRCDV_QP_CAPS;
		mrc.caps = MRCDV_QP_CAP_DYNAMIC_MPR;
		check(mrcdv_modify_qp(qp_.get(), nullptr, 0, &mrc), "turn on dynamic MPR");
	}
}

void Connection::modify(ibv_qp_attr &attr, int mask, std::string_view action)
{
	if (int error = ibv_modify_qp(qp_.get(), &attr, IBV_QP_STATE | mask))
		fail("cannot {}: {}", action, strerror(error));
}

void Connection::connect(const QpAddress &peer)
{
	ibv_qp_attr attr = {};

	attr.qp_state = IBV_QPS_RTR;
	attr.path_mtu = static_cast<ibv_mtu>(std::countr_zero(settings_.mtu / 128));
	attr.dest_qp_num = peer.qpn;
	attr.rq_psn = attr.sq_psn = settings_.psn;
	attr.min_rnr_timer = 12;
	attr.ah_attr.is_global = 1;
	attr.ah_attr.port_num = port_number;
	attr.ah_attr.grh.dgid = parse_gid(peer.gid);
	attr.ah_attr.grh.sgid_index = gid_.index;
	attr.ah_attr.grh.hop_limit = 64;
	modify(attr,
	       IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	       fmt::format("connect {} (GID {}) to {}", gid_.text, gid_.index, peer.gid));

	// Credits see to it that a receive is always posted, so rnr_retry stays 0.
	attr.qp_state = IBV_QPS_RTS;
	attr.timeout = settings_.timeout;
	attr.retry_cnt = settings_.retry;
	modify(attr,
	       IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		       IBV_QP_MAX_QP_RD_ATOMIC,
	       "start the QP");
}

QpAddress Connection::address() const
{
	return { gid_.text, qp_->qp_num };
}

std::span<uint8_t> Connection::buffer() const
{
	return { memory_.get(), mr_->length };
}

uint32_t Connection::rkey() const
{
	return mr_->rkey;
}

void Connection::write(std::span<const uint8_t> data, uint64_t remote, uint32_t rkey,
		       uint32_t number)
{
	ibv_send_wr &wr = sends_[queued_] = {};

	sges_[queued_] = { reinterpret_cast<uintptr_t>(data.data()),
			   static_cast<uint32_t>(data.size()), mr_->lkey };
	wr.wr_id = number;
	wr.sg_list = &sges_[queued_];
	wr.num_sge = !data.empty();
	wr.opcode = IBV_WR_RDMA_WRITE_WITH_IMM;
	wr.send_flags = IBV_SEND_SIGNALED;
	wr.imm_data = htonl(number);
	wr.wr.rdma = { remote, rkey };
	if (queued_)
		sends_[queued_ - 1].next = &wr;

	queued_bytes_ += data.size();
	if (++queued_ == batch || queued_bytes_ >= batch_bytes)
		flush();
}

void Connection::flush()
{
	ibv_send_wr *bad;

	if (queued_)
		check(ibv_post_send(qp_.get(), sends_.data(), &bad), "post a write");
	queued_ = queued_bytes_ = 0;
}

void Connection::post_receives(size_t count)
{
	ibv_recv_wr wr = {}, *bad;

	while (count--)
		check(ibv_post_recv(qp_.get(), &wr, &bad), "post a receive");
}

std::span<const ibv_wc> Connection::poll()
{
	const int count = ibv_poll_cq(cq_.get(), batch, completions_.data());

	check(count < 0 ? EIO : 0, "poll the CQ");
	for (int i = 0; i < count; i++)
		if (completions_[i].status != IBV_WC_SUCCESS)
			fail("error completion: {}", ibv_wc_status_str(completions_[i].status));
	return std::span(completions_).first(count);
}

void Connection::consume_event()
{
	ibv_cq *cq;
	void *cookie;

	if (!ibv_get_cq_event(channel_.get(), &cq, &cookie))
		ibv_ack_cq_events(cq, 1);
	else if (errno != EAGAIN)
		check(errno, "read the completion channel");
}

std::span<const ibv_wc> Connection::await(Control &control, Time deadline, bool wake_for_success)
{
	if (const auto found = poll(); !found.empty())
		return found;
	// An error wakes a CQ that is armed only for solicited completions, and we solicit none.
	check(ibv_req_notify_cq(cq_.get(), !wake_for_success), "arm the CQ");
	if (const auto found = poll(); !found.empty())
		return found;
	control.wait(deadline, channel_->fd);
	consume_event();
	return poll();
}

} // namespace mrcperf
