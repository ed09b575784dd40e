// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <utility>

namespace mrcperf {
namespace {

const size_t page_size = getpagesize();
// Enough to be worth a doorbell, and little enough to send while more is being generated.
constexpr size_t batch_bytes = 32 << 10;
// After so long, whoever spins gets to look after its TCP connections.
constexpr double spin_seconds = 0.01;

struct Verb {
	ibv_wr_opcode plain;
	ibv_wr_opcode with_immediate; // if it can have one
	unsigned int remote_access;
	const char *posting;
};

const Verb &verb_of(Op op)
{
	static constexpr Verb verbs[] = {
		{ IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM, IBV_ACCESS_REMOTE_WRITE,
		  "post a write" },
		{ IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, 0, "post a SEND" },
		{ IBV_WR_RDMA_READ, IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ, "post a READ" },
		{ IBV_WR_ATOMIC_CMP_AND_SWP, IBV_WR_ATOMIC_CMP_AND_SWP, IBV_ACCESS_REMOTE_ATOMIC,
		  "post a compare-and-swap" },
		{ IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_WR_ATOMIC_FETCH_AND_ADD,
		  IBV_ACCESS_REMOTE_ATOMIC, "post a fetch-and-add" },
	};

	return verbs[static_cast<int>(op)];
}

size_t grh_bytes(const QpSettings &settings)
{
	return settings.is_ud() ? sizeof(ibv_grh) : 0;
}

} // namespace

CompletionError::CompletionError(const ibv_wc &wc)
	: runtime_error(fmt::format("error completion: {}", ibv_wc_status_str(wc.status))),
	  qp(qp_of(wc))
{
}

QpSettings with_mtu(QpSettings settings, uint32_t max_mtu)
{
	if (settings.mtu > max_mtu)
		fail("the ports allow an MTU of at most {}", max_mtu);
	if (!settings.mtu)
		settings.mtu = max_mtu;
	return settings;
}

Connection::Connection(const Device &device, const Gid &gid, const QpSettings &settings,
		       const Capacity &capacity, size_t qps)
	: gid_(gid), settings_(settings)
{
	const size_t bytes =
		((capacity.buffer_bytes + grh_bytes(settings)) / page_size + 1) * page_size;
	const unsigned int access = IBV_ACCESS_LOCAL_WRITE |
				    (capacity.receives ? verb_of(settings.op).remote_access : 0);
	const uint32_t receive_sges = settings.is_ud() ? 2 : 1;
	const ibv_device_attr limits = device.limits();

	if (is_atomic(settings.op) && limits.atomic_cap == IBV_ATOMIC_NONE)
		fail("{} has no atomics", device.name());
	if (std::cmp_greater(std::max(capacity.sends, capacity.receives), limits.max_qp_wr))
		fail("{} allows a depth of at most {}", device.name(), limits.max_qp_wr);
	if (!qps || std::cmp_greater(qps, limits.max_qp))
		fail("{} allows from 1 to {} QPs", device.name(), limits.max_qp);
	memory_.reset(static_cast<uint8_t *>(std::aligned_alloc(page_size, bytes)));
	if (!memory_)
		fail("cannot allocate {} bytes; try a smaller --size or --depth", bytes);

	pd_.reset(created(ibv_alloc_pd(device.context()), "allocate a PD"));
	mr_.reset(created(ibv_reg_mr(pd_.get(), memory_.get(), bytes, access),
			  fmt::format("register {} bytes", bytes)));
	queues_ = Queues::create(device, settings.type, qps * (capacity.sends + capacity.receives));
	fcntl(queues_->channel_fd(), F_SETFL, O_NONBLOCK);
	for (size_t qp = 0; qp < qps; qp++) {
		queues_->create_qp(pd_.get(),
				   { capacity.sends, capacity.receives, 1, receive_sges, 0 });
		initialize(qp);
	}
}

void Connection::initialize(size_t qp)
{
	ibv_qp_attr attr = {};

	attr.qp_state = IBV_QPS_INIT;
	attr.port_num = port_number;
	attr.qp_access_flags = verb_of(settings_.op).remote_access;
	attr.qkey = ud_qkey;
	modify(qp, attr,
	       IBV_QP_PKEY_INDEX | IBV_QP_PORT |
		       (settings_.is_ud() ? IBV_QP_QKEY : IBV_QP_ACCESS_FLAGS),
	       "initialize the QP");
	if (settings_.dynamic_mpr)
		check(queues_->enable_dynamic_mpr(qp), "turn on dynamic MPR");
}

void Connection::modify(size_t qp, ibv_qp_attr &attr, int mask, std::string_view action)
{
	if (int error = queues_->modify_qp(qp, attr, IBV_QP_STATE | mask))
		fail("cannot {}: {}", action, strerror(error));
}

ibv_ah_attr Connection::address_of(const QpAddress &peer) const
{
	ibv_ah_attr address = {};

	address.is_global = 1;
	address.port_num = port_number;
	address.grh.dgid = parse_gid(peer.gid);
	address.grh.sgid_index = gid_.index;
	address.grh.hop_limit = 64;
	return address;
}

void Connection::connect_ud(const QpAddress &peer, size_t qp)
{
	ibv_ah_attr address = address_of(peer);
	ibv_qp_attr attr = {};

	ah_.reset(created(
		ibv_create_ah(pd_.get(), &address),
		fmt::format("address {} from {} (GID {})", peer.gid, gid_.text, gid_.index)));
	peer_qpn_ = peer.qpn;
	attr.qp_state = IBV_QPS_RTR;
	modify(qp, attr, 0, "make the QP ready to receive");
	attr.qp_state = IBV_QPS_RTS;
	attr.sq_psn = settings_.psn;
	modify(qp, attr, IBV_QP_SQ_PSN, "start the QP");
}

void Connection::connect(const QpAddress &peer, size_t qp)
{
	ibv_qp_attr attr = {};

	if (settings_.is_ud())
		return connect_ud(peer, qp);
	attr.qp_state = IBV_QPS_RTR;
	attr.path_mtu = static_cast<ibv_mtu>(std::countr_zero(settings_.mtu / 128));
	attr.dest_qp_num = peer.qpn;
	attr.rq_psn = attr.sq_psn = settings_.psn;
	attr.min_rnr_timer = 12;
	attr.max_rd_atomic = attr.max_dest_rd_atomic = settings_.max_rd_atomic;
	attr.ah_attr = address_of(peer);
	modify(qp, attr,
	       IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
		       IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
	       fmt::format("connect {} (GID {}) to {}", gid_.text, gid_.index, peer.gid));

	attr.qp_state = IBV_QPS_RTS;
	attr.timeout = settings_.timeout;
	attr.retry_cnt = settings_.retry;
	attr.rnr_retry = settings_.rnr_retry;
	modify(qp, attr,
	       IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
		       IBV_QP_MAX_QP_RD_ATOMIC,
	       "start the QP");
}

Offer Connection::offer(size_t qp) const
{
	return { { gid_.text, queues_->qp_number(qp) },
		 reinterpret_cast<uintptr_t>(memory_.get()),
		 mr_->rkey };
}

std::span<uint8_t> Connection::buffer() const
{
	return { memory_.get(), mr_->length - grh_bytes(settings_) };
}

const QpSettings &Connection::settings() const
{
	return settings_;
}

ibv_sge Connection::sge_of(std::span<const uint8_t> data) const
{
	return { reinterpret_cast<uintptr_t>(data.data()), static_cast<uint32_t>(data.size()),
		 mr_->lkey };
}

ibv_send_wr Connection::request(ibv_sge &sge, uint64_t remote, uint32_t rkey, bool immediate) const
{
	const Verb &verb = verb_of(settings_.op);
	ibv_send_wr wr = {};

	wr.sg_list = &sge;
	wr.num_sge = sge.length != 0;
	wr.opcode = immediate ? verb.with_immediate : verb.plain;
	if (settings_.is_ud())
		wr.wr.ud = { ah_.get(), peer_qpn_, ud_qkey };
	else if (is_atomic(settings_.op))
		wr.wr.atomic = { remote, 1, 0, rkey };
	else
		wr.wr.rdma = { remote, rkey };
	return wr;
}

ibv_send_wr &Connection::enqueue(std::span<const uint8_t> data, uint64_t remote, uint32_t rkey,
				 uint32_t number, size_t qp)
{
	if (qp != queued_qp_)
		flush();
	queued_qp_ = qp;

	ibv_send_wr &wr = sends_[queued_];

	sges_[queued_] = sge_of(data);
	wr = request(sges_[queued_], remote, rkey, true);
	wr.wr_id = uint64_t{ qp } << 32 | number;
	wr.send_flags = IBV_SEND_SIGNALED;
	wr.imm_data = htonl(number);
	if (queued_)
		sends_[queued_ - 1].next = &wr;
	queued_++;
	queued_bytes_ += data.size();
	return wr;
}

void Connection::post(std::span<const uint8_t> data, uint64_t remote, uint32_t rkey,
		      uint32_t number, size_t qp)
{
	enqueue(data, remote, rkey, number, qp);
	flush_if_full();
}

void Connection::post_atomic(std::span<const uint8_t> result, const Offer &target, uint32_t number,
			     uint64_t from, uint64_t to)
{
	auto &atomic = enqueue(result, target.buffer, target.rkey, number, 0).wr.atomic;

	atomic.compare_add = settings_.op == Op::fetch_add ? to - from : from;
	atomic.swap = to;
	flush_if_full();
}

void Connection::flush_if_full()
{
	if (queued_ == batch || queued_bytes_ >= batch_bytes)
		flush();
}

void Connection::flush()
{
	if (queued_)
		check(queues_->post_send(queued_qp_, sends_.data()), verb_of(settings_.op).posting);
	queued_ = queued_bytes_ = 0;
}

void Connection::post_chain(uint32_t size, const Offer &target, uint32_t count, size_t qp)
{
	ibv_sge sge = sge_of(buffer().first(size));
	ibv_send_wr wr = request(sge, target.buffer, target.rkey, false);

	wr.wr_id = uint64_t{ qp } << 32 | count;
	chain_.assign(count, wr);
	for (uint32_t i = 1; i < count; i++)
		chain_[i - 1].next = &chain_[i];
	chain_.back().send_flags = IBV_SEND_SIGNALED;
	// The server then wakes once for the chain, as the client does.
	if (settings_.op == Op::send)
		chain_.back().send_flags |= IBV_SEND_SOLICITED;
	check(queues_->post_send(qp, chain_.data()), verb_of(settings_.op).posting);
}

void Connection::post_receives(size_t count, size_t qp, std::span<uint8_t> into)
{
	std::array<ibv_sge, 2> sges;
	ibv_recv_wr wr = {};

	wr.wr_id = uint64_t{ qp } << 32;
	wr.sg_list = sges.data();
	// Every GRH goes to one place behind the buffer.
	if (settings_.is_ud())
		sges[wr.num_sge++] = sge_of({ memory_.get() + buffer().size(), sizeof(ibv_grh) });
	if (settings_.op == Op::send && !into.empty())
		sges[wr.num_sge++] = sge_of(into);
	while (count--)
		check(queues_->post_recv(qp, &wr), "post a receive");
}

std::span<const ibv_wc> Connection::poll()
{
	const int count = queues_->poll_cq(batch, completions_.data());

	check(count < 0 ? EIO : 0, "poll the CQ");
	for (int i = 0; i < count; i++) {
		if (completions_[i].status != IBV_WC_SUCCESS)
			throw CompletionError(find_cause(i, count));
		if (is_receive(completions_[i]))
			completions_[i].byte_len -= grh_bytes(settings_);
	}
	return std::span(completions_).first(count);
}

// Flushed completions can come before the one that names the error. Looks on from @first.
ibv_wc Connection::find_cause(int first, int count)
{
	const ibv_wc flushed = completions_[first];

	for (; count > 0; first = 0, count = queues_->poll_cq(batch, completions_.data()))
		for (const ibv_wc &wc : std::span(completions_).subspan(first, count - first))
			if (wc.status != IBV_WC_SUCCESS && wc.status != IBV_WC_WR_FLUSH_ERR)
				return wc;
	return flushed;
}

void Connection::set_spinning(bool spinning)
{
	spinning_ = spinning;
}

std::span<const ibv_wc> Connection::spin(Time deadline)
{
	for (;;)
		if (const auto found = poll(); !found.empty() || Clock::now() >= deadline)
			return found;
}

std::span<const ibv_wc> Connection::await(Waiter &waiter, Time deadline, bool wake_for_success)
{
	if (const auto found = poll(); !found.empty())
		return found;
	if (spinning_)
		return spin(std::min(deadline, after(Clock::now(), spin_seconds)));

	// An error wakes even a CQ that is armed only for solicited completions.
	check(queues_->req_notify_cq(!wake_for_success), "arm the CQ");
	if (const auto found = poll(); !found.empty())
		return found;
	waiter.wait(deadline, queues_->channel_fd());
	if (!queues_->consume_event() && errno != EAGAIN)
		check(errno, "read the completion channel");
	return poll();
}

} // namespace mrcperf
