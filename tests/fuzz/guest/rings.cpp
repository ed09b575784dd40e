// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Posts valid work between two of the lab's hosts, while a second thread rewrites the rings.
// The provider is left out, since it trusts its own process.
#include <atomic>
#include <thread>

#include "mutator.h"

namespace {

constexpr size_t lives_per_round = 8, steps_per_life = 40, buffer_size = 16 * page;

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
	void post_write(mrcv_ring &sq);
	void scribble(Dice &dice, std::span<mrcv_ring *const> rings) const;
	void live(Tally &tally);

	Dice &dice_;
	const Host h0_ = Host::open(0), h1_ = Host::open(1);
	Bystander at_source_{ Host::open(0) }, at_target_{ Host::open(1) };
	Buffer source_{ h0_, buffer_size };
	const Buffer target_{ h1_, buffer_size };
};

void Round::post_write(mrcv_ring &sq)
{
	auto *wqe = static_cast<mrc_send_wqe *>(mrcv_ring_slot(&sq));
	const size_t room = sq.info.slot_size - sizeof(*wqe);
	const Remote to = target_.at(dice_.below(buffer_size / 2));

	*wqe = {};
	wqe->wr_id = sq.next++;
	wqe->remote_addr = to.addr;
	wqe->rkey = to.rkey;
	wqe->opcode = dice_.below(2);
	wqe->flags = dice_.below(8);
	if (wqe->flags & MRC_WQE_INLINE) {
		wqe->count = dice_.below(room + 1);
		return;
	}

	const size_t count = dice_.below(std::min<size_t>(room / sizeof(mrc_sge), 8) + 1);
	wqe->count = count;
	for (ibv_sge &sge : std::span(reinterpret_cast<ibv_sge *>(wqe + 1), count))
		sge = source_.sge(dice_.below(buffer_size / 2), dice_.below(page));
}

void Round::scribble(Dice &dice, std::span<mrcv_ring *const> rings) const
{
	// Most often the send queue, near the entries that the kernel is about to read.
	const mrcv_ring &ring = *rings[dice.one_in(2) ? 0 : dice.below(rings.size())];
	mrc_ring_control &control = *ring.control;
	const uint32_t index = (load(control.producer) - dice.below(4)) & (ring.info.slots - 1);
	auto *slot = reinterpret_cast<uint8_t *>(ring.first_slot) +
		     size_t{ index } * ring.info.slot_size;

	if (dice.one_in(6)) {
		dice.spoil_object(*dice.pick({ &control.producer, &control.calls, &control.consumer,
					       &control.need_doorbell }));
	} else if (&ring == rings[0] && dice.one_in(6)) {
		auto *wqe = reinterpret_cast<mrc_send_wqe *>(slot);

		if (dice.one_in(2))
			*reinterpret_cast<ibv_sge *>(wqe + 1) = at_source_.secret.sge(0, 64);
		else
			std::tie(wqe->remote_addr, wqe->rkey) =
				std::pair(at_target_.target.at().addr, at_target_.target.at().rkey);
	} else {
		dice.spoil({ slot, std::min<size_t>(ring.info.slot_size, 96) });
	}
}

// From the making of two QPs to their destruction, with whatever is then in flight.
void Round::live(Tally &tally)
{
	const ibv_qp_type type = dice_.pick({ IBV_QPT_RC, IBV_QPT_MRC });
	const uint32_t depth = dice_.pick({ 1, 5, 16, 64 });
	const Shape shape = { .cap = { depth, 64, 1 + dice_.below(32), 1, dice_.below(300) } };
	Endpoint a(h0_, type, shape), b(h1_, type, shape);
	mrcv_ring &sq = to_mrcv_qp(a.qp.get())->sq, &rq = to_mrcv_qp(b.qp.get())->rq;
	mrcv_ring *const rings[] = { &sq, &rq, &to_mrcv_cq(a.qp->send_cq)->ring,
				     &to_mrcv_cq(b.qp->recv_cq)->ring };
	std::atomic<uint64_t> scribbles = 0;

	connect(a, b, { .psn = dice_.below(psn_mask), .rnr_retry = 1 });
	std::jthread vandal([&, dice = Dice(dice_.any())](const std::stop_token &stop) mutable {
		const useconds_t pause = dice.pick({ 0, 300, 3000, 10000 });

		for (; !stop.stop_requested(); scribbles++) {
			scribble(dice, rings);
			if (pause)
				usleep(dice.below(pause));
		}
	});

	for (size_t step = 0; step < steps_per_life || !scribbles; step++) {
		for (int i = dice_.below(4); i && sq.next - load(sq.control->consumer) < depth; i--)
			post_write(sq);
		mrcv_ring_produce(&sq);
		rq.next = load(rq.control->consumer) + dice_.below(rq.depth + 1);
		mrcv_ring_produce(&rq);
		for (mrcv_ring *cq : { rings[2], rings[3] })
			cq->control->consumer = load(cq->control->producer);
		must(mrcv_doorbell(a.qp.get()));
		must(mrcv_doorbell(b.qp.get()));
	}
	vandal.request_stop();
	vandal.join();

	tally["changes to rings"] += scribbles;
	tally["QPs that failed"] += a.state() == IBV_QPS_ERR;
	tally["entries posted"] += sq.next;
}

void Round::run(Tally &tally)
{
	const Growth arrived(h1_, "rx_data_packets");

	for (size_t life = 0; life < lives_per_round; life++) {
		live(tally);
		require(!at_source_.is_copied_in(target_.bytes()),
			"a bystander's memory is not read");
	}
	require(target_.holds_only(target_.bytes()), "nothing lands outside the region");
	tally["packets"] += arrived();
	at_source_.check();
	at_target_.check();
}

} // namespace

void mutate_rings(Rig &, Dice &dice, Tally &tally)
{
	Round(dice).run(tally);
}
