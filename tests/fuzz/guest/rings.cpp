// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Posts valid work between two of the lab's hosts, while a second thread rewrites the rings.
// The provider is left out, since it trusts its own process.
#include <atomic>
#include <thread>

#include "mutator.h"

namespace {

constexpr size_t lives_per_round = 8, steps_per_life = 40;
const size_t buffer_size = 16 * page;

uint32_t load(uint32_t &shared)
{
	return std::atomic_ref(shared).load();
}

class Round {
public:
	explicit Round(Dice &dice) : dice_(dice)
	{
		source_.fill();
	}

	void run(Tally &tally);

private:
	ibv_wr_opcode choose_opcode(ibv_qp_type type);
	void post_send(const Endpoint &from, const Endpoint &to);
	void change_key(mrc_send_wqe &wqe);
	void post_receive(mrcv_ring &rq);
	void scribble(Dice &dice, std::span<const mrcv_ring> rings) const;
	void live(ibv_qp_type type, Tally &tally);

	Dice &dice_;
	const Host h0_ = Host::open(0), h1_ = Host::open(1);
	Bystander at_source_{ Host::open(0) }, at_target_{ Host::open(1) };
	Buffer source_{ h0_, buffer_size };
	const Buffer target_{ h1_, buffer_size, { .access = all_rights } };
	const Buffer lent_{ h0_, page, { .access = all_rights | IBV_ACCESS_MW_BIND } };
	const Owned<ibv_mw> window_ =
		own(ibv_alloc_mw(h0_.pd.get(), IBV_MW_TYPE_2), ibv_dealloc_mw);
};

ibv_wr_opcode Round::choose_opcode(ibv_qp_type type)
{
	if (type == IBV_QPT_UD)
		return dice_.pick({ IBV_WR_SEND, IBV_WR_SEND_WITH_IMM });
	return static_cast<ibv_wr_opcode>(
		dice_.below(1 + (type == IBV_QPT_RC ? IBV_WR_ATOMIC_FETCH_AND_ADD :
						      IBV_WR_RDMA_WRITE_WITH_IMM)));
}

// Ends the window, or binds it to a part of its region.
void Round::change_key(mrc_send_wqe &wqe)
{
	const ibv_mw_bind_info to = lent_.part(dice_.below(64), 1 + dice_.below(64), all_rights);

	wqe.opcode = wqe.wr_id % 2 ? IBV_WR_BIND_MW : IBV_WR_LOCAL_INV;
	wqe.flags = dice_.below(16);
	wqe.remote_addr = to.addr;
	wqe.rkey = wqe.invalidate_rkey = window_->rkey;
	*reinterpret_cast<mrc_wqe_bind *>(&wqe + 1) = { to.length, window_->rkey, to.mr->lkey,
							to.mw_access_flags, 0 };
}

void Round::post_send(const Endpoint &from, const Endpoint &to)
{
	mrcv_ring &sq = to_mrcv_qp(from.qp.get())->sq;
	auto *wqe = static_cast<mrc_send_wqe *>(mrcv_ring_slot(&sq));
	const Remote remote = target_.at(dice_.below(buffer_size / 16) * 8);
	size_t used = sizeof(*wqe);

	*wqe = {};
	wqe->wr_id = sq.next++;
	if (from.qp->qp_type == IBV_QPT_RC && dice_.one_in(16))
		return change_key(*wqe);
	wqe->remote_addr = remote.addr;
	wqe->rkey = remote.rkey;
	wqe->opcode = choose_opcode(from.qp->qp_type);
	wqe->flags = dice_.below(16) & ~(wqe->opcode >= IBV_WR_RDMA_READ ? MRC_WQE_INLINE : 0);

	const bool is_atomic = wqe->opcode > IBV_WR_RDMA_READ;
	if (from.qp->qp_type == IBV_QPT_UD) {
		auto *address = reinterpret_cast<mrc_wqe_address *>(wqe + 1);

		wqe->ud = { dice_.below(256), to.qp->qp_num };
		wqe->rkey = Path().qkey;
		std::memcpy(address->sgid, &h0_.gid, sizeof(address->sgid));
		std::memcpy(address->dgid, &h1_.gid, sizeof(address->dgid));
		used += sizeof(*address);
	} else if (is_atomic) {
		used += sizeof(mrc_wqe_atomic);
	}

	const size_t room = sq.info.slot_size - used;
	if (wqe->flags & MRC_WQE_INLINE) {
		wqe->count = dice_.below(room + 1);
		return;
	}
	const size_t count =
		is_atomic ? 1 : dice_.below(std::min<size_t>(room / sizeof(mrc_sge), 8) + 1);
	wqe->count = count;
	for (ibv_sge &sge :
	     std::span(reinterpret_cast<ibv_sge *>(wqe) + used / sizeof(ibv_sge), count))
		sge = source_.sge(dice_.below(buffer_size / 2), is_atomic ? 8 : dice_.below(page));
}

void Round::post_receive(mrcv_ring &rq)
{
	auto *wqe = static_cast<mrc_recv_wqe *>(mrcv_ring_slot(&rq));
	auto *sges = reinterpret_cast<ibv_sge *>(wqe + 1);

	*wqe = { rq.next++, 2, 0 };
	sges[0] = target_.sge(dice_.below(page), dice_.below(100));
	sges[1] = target_.sge(dice_.below(page), buffer_size - page);
}

// @rings begins with the send queue and the receive queue.
void Round::scribble(Dice &dice, std::span<const mrcv_ring> rings) const
{
	// Most often the send queue, near the entries that the kernel is about to read.
	const size_t which = dice.one_in(2) ? 0 : dice.below(rings.size());
	const mrcv_ring &ring = rings[which];
	mrc_ring_control &control = *ring.control;
	void *slot = mrcv_ring_slot_at(&ring, which == 1 ? load(control.consumer) + dice.below(4) :
							   load(control.producer) - dice.below(4));
	auto *wqe = static_cast<mrc_send_wqe *>(slot);

	if (dice.one_in(6)) {
		dice.spoil_object(*dice.pick({ &control.producer, &control.calls, &control.consumer,
					       &control.need_doorbell }));
	} else if (which > 1 || !dice.one_in(5)) {
		dice.spoil({ static_cast<uint8_t *>(slot),
			     std::min<size_t>(ring.info.slot_size, 96) });
	} else if (which == 1) {
		static_cast<ibv_sge *>(slot)[1] = at_target_.target.whole();
	} else if (dice.one_in(2)) {
		// The first SGE comes later in an atomic or a datagram.
		const size_t places =
			std::min<size_t>((ring.info.slot_size - sizeof(*wqe)) / sizeof(ibv_sge), 3);

		reinterpret_cast<ibv_sge *>(wqe + 1)[dice.below(places)] =
			(dice.one_in(2) ? at_source_.secret : at_source_.target).sge(0, 64);
	} else {
		const Remote foreign =
			(dice.one_in(2) ? at_target_.secret : at_target_.target).at();

		wqe->remote_addr = foreign.addr;
		wqe->rkey = foreign.rkey;
	}
}

// From the making of two QPs to their destruction, with whatever is then in flight.
void Round::live(ibv_qp_type type, Tally &tally)
{
	const uint32_t depth = dice_.pick({ 1, 5, 16, 64 });
	ibv_srq_init_attr shared = { nullptr, { 64, 2, 0 } };
	const auto srq = own(ibv_create_srq(h1_.pd.get(), &shared), ibv_destroy_srq);
	Shape shape = { .cap = { depth, 64, 1 + dice_.below(32), 2, dice_.below(300) } };
	Endpoint a(h0_, type, shape);

	if (type != IBV_QPT_MRC && dice_.one_in(2))
		shape.srq = srq.get();
	Endpoint b(h1_, type, shape);
	mrcv_ring &sq = to_mrcv_qp(a.qp.get())->sq;
	mrcv_ring &rq = shape.srq ? to_mrcv_srq(shape.srq)->ring : to_mrcv_qp(b.qp.get())->rq;
	ibv_cq *const cqs[] = { a.qp->send_cq, b.qp->recv_cq };
	// The first ring of a CQ stays mapped when it is resized.
	const mrcv_ring rings[] = { sq, rq, to_mrcv_cq(cqs[0])->ring, to_mrcv_cq(cqs[1])->ring };
	std::atomic<uint64_t> scribbles = 0;
	std::jthread vandal;

	connect(a, b,
		{ .psn = dice_.below(psn_mask),
		  .rnr_retry = 1,
		  .access = all_rights,
		  .complete = true });
	const auto vandalize = [&](const std::stop_token &stop, Dice dice) {
		const useconds_t pause = dice.pick({ 0, 300, 3000, 10000 });

		for (; !stop.stop_requested(); scribbles++) {
			scribble(dice, rings);
			if (pause)
				usleep(dice.below(pause));
		}
	};

	for (size_t step = 0; step < steps_per_life || !scribbles; step++) {
		// The first change may end the QP, so some work is under way by then.
		if (step == 5)
			vandal = std::jthread(vandalize, Dice(dice_.any()));
		for (int i = dice_.below(4); i && rq.next - load(rq.control->consumer) < rq.depth;
		     i--)
			post_receive(rq);
		mrcv_ring_produce(&rq);
		for (int i = dice_.below(4); i && sq.next - load(sq.control->consumer) < depth; i--)
			post_send(a, b);
		mrcv_ring_produce(&sq);
		must(mrcv_doorbell(a.qp.get()));
		must(mrcv_doorbell(b.qp.get()));

		if (dice_.one_in(steps_per_life)) {
			shared.attr.srq_limit = dice_.below(8);
			must(ibv_modify_srq(srq.get(), &shared.attr, IBV_SRQ_LIMIT));
			tally["CQs resized"] +=
				!ibv_resize_cq(cqs[dice_.below(2)], 1 + dice_.below(100));
		}
		for (ibv_cq *cq : cqs)
			to_mrcv_cq(cq)->ring.control->consumer =
				load(to_mrcv_cq(cq)->ring.control->producer);
	}
	vandal.request_stop();
	vandal.join();

	tally["changes to rings"] += scribbles;
	tally["QPs that failed"] += a.state() == IBV_QPS_ERR;
	tally["entries posted"] += sq.next;

	// To destroy a QP, the provider walks its CQs up to their index.
	a.move_to(IBV_QPS_ERR);
	b.move_to(IBV_QPS_ERR);
	for (ibv_cq *cq : cqs)
		to_mrcv_cq(cq)->ring.next = load(to_mrcv_cq(cq)->ring.control->producer);
}

void Round::run(Tally &tally)
{
	const Growth arrived(h1_, "rx_data_packets"), datagrams(h1_, "rx_datagrams"),
		responses(h0_, "rx_response_packets");

	for (size_t life = 0; life < lives_per_round; life++) {
		live(life % 2 ? IBV_QPT_RC : life % 4 ? IBV_QPT_MRC : IBV_QPT_UD, tally);
		require(!at_source_.is_copied_in(target_.bytes()) &&
				!at_target_.is_copied_in(source_.bytes()),
			"a bystander's memory is not read");
	}
	require(target_.holds_only(target_.bytes()) && source_.holds_only(source_.bytes()),
		"nothing lands outside the regions");
	tally["packets"] += arrived();
	tally["datagrams"] += datagrams();
	tally["responses"] += responses();
	at_source_.check();
	at_target_.check();
}

} // namespace

void mutate_rings(Rig &, Dice &dice, Tally &tally)
{
	Round(dice).run(tally);
}
