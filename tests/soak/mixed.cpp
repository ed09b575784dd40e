// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Writes, SENDs, READs and atomics at once, in both directions of RC connections.
#include <unistd.h>

#include <cstring>
#include <deque>

#include "cm.h"
#include "connection.h"

namespace {

constexpr size_t word = sizeof(uint64_t);
constexpr uint32_t depth = 64;

// One direction. Each piece of the source is written or sent to the target, and may then be read
// back. Each atomic adds 1 to the counter.
class Flow {
public:
	Flow(const Host &here, const Host &there, Random &random)
		: random_(random), source_(here, buffer_size, region()),
		  target_(there, buffer_size, region()), fetched_(here, buffer_size, region()),
		  counter_(there, word, { .access = all_rights }), results_(here, depth * word)
	{
	}

	void post_batch(Endpoint &sender, Endpoint &receiver);
	// False if the connection broke.
	bool finish_batch(const Endpoint &sender, const Endpoint &receiver);
	void deregister_under_traffic(Endpoint &sender, Endpoint &receiver);

private:
	// What must hold once a request has completed.
	using Check = std::function<void(const Endpoint &receiver)>;

	Region region()
	{
		return { .access = all_rights, .misalignment = random_() % page };
	}

	void add(const Work &request, Check check);
	void add_write(size_t at, size_t length);
	void add_send(size_t at, size_t length, Endpoint &receiver);
	void add_read(size_t at, size_t length);
	void add_atomic();

	Random &random_;
	Buffer source_, target_, fetched_, counter_, results_;
	std::vector<Work> requests_;
	std::vector<Check> checks_;
	uint64_t atomics_ = 0;
};

void Flow::add(const Work &request, Check check)
{
	requests_.push_back(request);
	requests_.back().wr.wr_id = checks_.size();
	checks_.push_back(std::move(check));
}

void Flow::add_write(size_t at, size_t length)
{
	add(Write{ .from = { source_.sge(at, length) }, .to = target_.at(at) },
	    [=, this](const Endpoint &) {
		    require(same(target_.bytes(at, length), source_.bytes(at, length)),
			    "a write that has completed is in place");
	    });
}

void Flow::add_send(size_t at, size_t length, Endpoint &receiver)
{
	const uint64_t id = checks_.size();
	const auto imm = random_() % 2 ? std::optional<uint32_t>(random_()) : std::nullopt;

	receiver.receive(id, { target_.sge(at, length) });
	add(Send{ .from = { source_.sge(at, length) }, .imm = imm },
	    [=, this](const Endpoint &far) {
		    // The SEND succeeded, so its receive has completed before it.
		    const auto wc = poll_one(far.qp->recv_cq);

		    require(wc && wc->status == IBV_WC_SUCCESS && wc->wr_id == id,
			    "each SEND takes one receive, in order");
		    require(wc->byte_len == length && imm == (wc->wc_flags & IBV_WC_WITH_IMM ?
								      std::optional(wc->imm_data) :
								      std::nullopt),
			    "a receive tells its SEND's length and immediate");
		    require(same(target_.bytes(0, at + length), source_.bytes(0, at + length)),
			    "a SEND comes after all the data before it");
	    });
}

void Flow::add_read(size_t at, size_t length)
{
	add(Read{ .from = target_.at(at), .to = { fetched_.sge(at, length) } },
	    [=, this](const Endpoint &) {
		    require(same(fetched_.bytes(at, length), source_.bytes(at, length)),
			    "a READ sees every earlier write and SEND");
	    });
}

void Flow::add_atomic()
{
	const size_t at = checks_.size() * word;
	const uint64_t before = atomics_++;
	Atomic atomic = { .word = counter_.at(), .result = { results_.sge(at, word) } };

	if (random_() % 2) {
		atomic.compare_add = before;
		atomic.swap = before + 1;
	}
	results_.word(at) = ~before;
	add(atomic, [=, this](const Endpoint &) {
		require(results_.word(at) == before, "each atomic executes once, in order");
	});
}

void Flow::post_batch(Endpoint &sender, Endpoint &receiver)
{
	size_t at = 0;

	requests_.clear();
	checks_.clear();
	source_.fill();
	fetched_.fill();
	for (const size_t end : cut_buffer(random_)) {
		if (random_() % 2)
			add_write(at, end - at);
		else
			add_send(at, end - at, receiver);
		if (random_() % 2)
			add_read(at, end - at);
		if (random_() % 2)
			add_atomic();
		at = end;
	}
	sender.post_all(requests_);
}

bool Flow::finish_batch(const Endpoint &sender, const Endpoint &receiver)
{
	for (size_t id = 0; id < checks_.size(); id++) {
		const auto wc = next_completion(sender.qp->send_cq);

		if (!wc) {
			require(counter_.word() <= atomics_, "no atomic executes twice");
			return false;
		}
		require(wc->wr_id == id, "requests complete once, in order");
		checks_[id](receiver);
	}
	require(!poll_one(receiver.qp->recv_cq), "no receive completes twice");
	require(counter_.word() == atomics_, "the counter is the number of atomics");
	require(target_.holds_only(source_.bytes()), "the target is exactly the source");
	return true;
}

void Flow::deregister_under_traffic(Endpoint &sender, Endpoint &receiver)
{
	Buffer &victim = random_() % 2 ? target_ : fetched_;

	post_batch(sender, receiver);
	usleep(random_() % 20000);
	victim.deregister();
	victim.clear();
	for (size_t id = 0; id < checks_.size() && next_completion(sender.qp->send_cq); id++)
		;
	sender.move_to(IBV_QPS_ERR);
	require(victim.is_blank(), "no SEND or READ writes to deregistered memory");
	// Only the victim has zeros.
	require(&victim == &fetched_ || !memchr(fetched_.bytes().data(), 0, buffer_size),
		"no READ reads deregistered memory");
}

class Mixed final : public Connection {
public:
	Mixed(Traffic kind, int from, int to, Random &random);

	std::optional<size_t> send_batch() override;
	bool deregister_under_traffic() override;

private:
	static Owned<ibv_srq> create_srq(Traffic kind, const Host &host);

	Random &random_;
	const Host here_, there_;
	Flow out_{ here_, there_, random_ }, back_{ there_, here_, random_ };
	const Owned<ibv_srq> near_srq_, far_srq_;
	// Two pairs take turns at the SRQs, if there are any.
	std::deque<Endpoint> near_, far_;
	std::optional<CmConnection> cm_;
};

Owned<ibv_srq> Mixed::create_srq(Traffic kind, const Host &host)
{
	ibv_srq_init_attr init = { .srq_context = nullptr, .attr = { depth, 1, 0 } };

	if (kind != Traffic::srq)
		return { nullptr, ibv_destroy_srq };
	return own(ibv_create_srq(host.pd.get(), &init), ibv_destroy_srq);
}

Mixed::Mixed(Traffic kind, int from, int to, Random &random)
	: random_(random), here_(open_host(from)), there_(open_host(to)),
	  near_srq_(create_srq(kind, here_)), far_srq_(create_srq(kind, there_))
{
	for (int pairs = kind == Traffic::srq ? 2 : 1; pairs; pairs--) {
		Endpoint &near =
			near_.emplace_back(here_, IBV_QPT_RC, Shape{ .srq = near_srq_.get() });
		Endpoint &far =
			far_.emplace_back(there_, IBV_QPT_RC, Shape{ .srq = far_srq_.get() });
		Path path = random_path(random);

		path.access = all_rights;
		path.complete = true;
		path.rnr_retry = 0;
		path.max_rd_atomic = path.max_dest_rd_atomic = 1 + random() % 16;
		if (kind == Traffic::rdma_cm)
			cm_.emplace(from, near, to, far, path.max_rd_atomic);
		else
			connect(near, far, path);
	}
}

std::optional<size_t> Mixed::send_batch()
{
	const size_t pair = random_() % near_.size();
	Endpoint &near = near_[pair], &far = far_[pair];

	out_.post_batch(near, far);
	back_.post_batch(far, near);
	if (!out_.finish_batch(near, far) || !back_.finish_batch(far, near))
		return std::nullopt;
	return 2 * buffer_size;
}

bool Mixed::deregister_under_traffic()
{
	out_.deregister_under_traffic(near_[0], far_[0]);
	return true;
}

} // namespace

std::unique_ptr<Connection> connect_mixed(Traffic kind, int from, int to, Random &random)
{
	return std::make_unique<Mixed>(kind, from, to, random);
}
