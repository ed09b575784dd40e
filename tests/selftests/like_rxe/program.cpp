// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The steps of a random program. Each "allowed" is a row of the table in docs/programming.md.
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "observer.h"

namespace {

constexpr size_t steps = 24;
constexpr uint8_t for_ever = 7;

size_t length_of(const Work &work)
{
	size_t length = 0;

	for (const ibv_sge &sge : work.sges)
		length += sge.length;
	return length;
}

bool is_send(const Work &work)
{
	return work.wr.opcode == IBV_WR_SEND || work.wr.opcode == IBV_WR_SEND_WITH_IMM;
}

bool is_read(const Work &work)
{
	return work.wr.opcode == IBV_WR_RDMA_READ;
}

bool is_atomic(const Work &work)
{
	return work.wr.opcode > IBV_WR_RDMA_READ;
}

void aim(Work &work, Remote at)
{
	if (is_atomic(work)) {
		work.wr.wr.atomic.remote_addr = at.addr & ~7ULL;
		work.wr.wr.atomic.rkey = at.rkey;
	} else {
		work.wr.wr.rdma = { at.addr, at.rkey };
	}
}

// Both kinds of request begin with the address.
bool overlap(const Work &one, const Work &other)
{
	const uint64_t first = one.wr.wr.rdma.remote_addr, second = other.wr.wr.rdma.remote_addr;

	return first < second + length_of(other) && second < first + length_of(one);
}

class Program : Observer {
public:
	Program(uint64_t seed, const Host &a, const Host &b, Tally &tally)
		: Observer(seed, a, b, tally)
	{
	}

	Trace run();

private:
	size_t below(size_t limit)
	{
		return random_() % limit;
	}

	bool one_in(size_t odds)
	{
		return !below(odds);
	}

	size_t random_length();
	std::vector<ibv_sge> random_sges(const Buffer &buffer, size_t length);
	unsigned int random_flags(bool may_be_inline);
	std::optional<uint32_t> random_immediate();
	Work random_atomic(Side &side);
	Work random_operation(Side &side);
	Work random_work(Side &side);
	bool spoil(Side &side, Work &work);
	void post(Side &side, std::vector<Work> &chain);
	void post_receives(Side &side, size_t count);

	void reset();
	void reconnect();
	void post_random_chain(Side &side);
	void send_datagram(Side &side);
	void post_before_receive(Side &side);
	void post_to_nobody(Side &side);
	void post_wrongly(Side &side);
	void modify(Side &side);
	void step();

	Path path_ = full_rc;
	bool has_wrapped_ = false;
};

size_t Program::random_length()
{
	const size_t mtu = 128U << path_.mtu;

	if (one_in(3))
		return below(70);
	return std::min(one_in(2) ? (1 + below(3)) * mtu + below(3) - 1 : below(6 * mtu),
			buffer_size);
}

std::vector<ibv_sge> Program::random_sges(const Buffer &buffer, size_t length)
{
	std::vector<ibv_sge> sges;

	for (size_t part = 1 + below(4), left = length; part && length; part--) {
		const size_t size = part == 1 ? left : below(left + 1);

		sges.push_back(buffer.sge(below(buffer_size - size + 1), size));
		left -= size;
	}
	return sges;
}

unsigned int Program::random_flags(bool may_be_inline)
{
	unsigned int flags = may_be_inline && one_in(2) ? IBV_SEND_INLINE : 0;

	for (const unsigned int flag : { IBV_SEND_SIGNALED, IBV_SEND_SOLICITED, IBV_SEND_FENCE })
		flags |= one_in(3) ? flag : 0;
	return flags;
}

std::optional<uint32_t> Program::random_immediate()
{
	return one_in(3) ? std::optional<uint32_t>(random_()) : std::nullopt;
}

// A comparison is with what the word holds now, so it often matches.
Work Program::random_atomic(Side &side)
{
	const Buffer &target = peer_of(side).target;
	const size_t offset =
		8 * below(one_in(2) ? 2 : buffer_size / 8 - 1) + -target.at().addr % 8;

	if (one_in(2))
		return Atomic{
			0,  target.at(offset),	{ side.results.sge(below(page), 8) }, random_(),
			{}, random_flags(false)
		};
	return Atomic{ 0,
		       target.at(offset),
		       { side.results.sge(below(page), 8) },
		       target.word(offset),
		       random_(),
		       random_flags(false) };
}

Work Program::random_operation(Side &side)
{
	const size_t length = random_length(), kind = below(7);
	const Remote at = peer_of(side).target.at(below(buffer_size - length + 1));

	if (kind < 2)
		return Write{ 0, random_sges(side.source, length), at, random_immediate(),
			      random_flags(length <= 64) };
	if (kind < 4)
		return Send{ 0,
			     random_sges(side.source, length),
			     {},
			     random_immediate(),
			     random_flags(length <= 64) };
	if (kind < 6)
		return Read{ 0, at, random_sges(side.results, length), random_flags(false) };
	return random_atomic(side);
}

Work Program::random_work(Side &side)
{
	Work work = random_operation(side);

	note("{}: opcode {}, {} bytes in {} parts at {}, flags {}", side.name,
	     static_cast<int>(work.wr.opcode), length_of(work), work.sges.size(),
	     is_send(work) ? 0 : work.wr.wr.rdma.remote_addr - peer_of(side).target.at().addr,
	     work.wr.send_flags);
	return work;
}

// Returns true if the mistake is the sender's to find.
bool Program::spoil(Side &side, Work &work)
{
	const Side &peer = peer_of(side);
	// Allowed: rxe sends a request whose result has nowhere to go, and the write after it.
	constexpr unsigned int needed = IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;
	const bool is_harmless =
		!is_atomic(work) &&
		(!is_read(work) || (peer.end.query().qp_access_flags & needed) == needed);
	const bool has_local_key =
		!work.sges.empty() && is_harmless && !(work.wr.send_flags & IBV_SEND_INLINE);
	const size_t kind = below(has_local_key ? 9 : 6);
	const Buffer &local = is_read(work) ? side.results : side.source;

	if (is_send(work) && kind < 6)
		return false;
	note("{}: with mistake {}", side.name, kind);
	switch (kind) {
	case 0:
		aim(work, peer.stale.at());
		break;
	case 1:
		aim(work, peer.local_only.at());
		break;
	case 2:
		aim(work, peer.foreign.at());
		break;
	case 3:
		aim(work, peer.target.at(-1 - below(2000)));
		break;
	case 4:
	case 5:
		aim(work, peer.target.at(buffer_size - below(length_of(work) + 1)));
		break;
	// Allowed: rxe moves the data that precedes a bad key. So it is the first that is bad.
	case 6:
		work.sges[0].lkey = side.stale.whole().lkey;
		break;
	case 7:
		work.sges[0] = side.foreign.sge(0, std::min<size_t>(work.sges[0].length, page));
		break;
	default:
		work.sges[0].addr = local.whole().addr - 1;
	}
	return kind >= 6;
}

// An empty, signalled write ends each chain, so that there is a completion to wait for.
void Program::post(Side &side, std::vector<Work> &chain)
{
	chain.emplace_back(Write{});
	for (Work &work : chain) {
		work.wr.wr_id = ++side.sends_posted;
		// rxe keeps the order without a fence, and with one it hangs if it has to go back.
		if (side.is_rxe)
			work.wr.send_flags &= ~IBV_SEND_FENCE;
	}
	side.end.post_all(chain);
}

void Program::post_receives(Side &side, size_t count)
{
	count = std::min(count, depth - (side.receives_posted - side.receives_done));
	note("{}: {} receives", side.name, count);
	while (count--) {
		const size_t split = 1 + below(buffer_size - 1), mistake = below(40);
		std::vector into = { side.mailbox.sge(split, buffer_size - split),
				     side.mailbox.sge(0, split) };

		if (mistake == 0)
			into = { side.mailbox.sge(0, below(page)) };
		else if (mistake == 1)
			into = { side.stale.whole(), side.mailbox.whole() };
		side.end.receive(receive_bit | ++side.receives_posted, into);
	}
	// Allowed: rxe flushes a receive that is posted after the error only at its next occasion.
	if (side.is_rxe && side.end.state() == IBV_QPS_ERR)
		side.end.move_to(IBV_QPS_ERR);
}

void Program::reset()
{
	note("both: RESET");
	for (Side *side : { &a_, &b_ }) {
		// rxe's sender, if it is still flushing, can put the QP back in ERR during the first.
		for (int times = side->is_rxe ? 2 : 1; times; times--)
			side->end.move_to(IBV_QPS_RESET);
		side->failed = side->abandoned = side->last_wqe_reached = false;
		if (!side->srq)
			side->receives_done = side->receives_posted;
	}
	path_.mtu = static_cast<ibv_mtu>(IBV_MTU_256 + below(5));
	// Only once near the wrap: late packets of one connection must not fit into the next.
	path_.psn = one_in(2) && !std::exchange(has_wrapped_, true) ? 0xffffff - below(30) :
								      below(1 << 24);
	path_.rnr_retry = one_in(2) ? for_ever : below(3);
	path_.max_rd_atomic = path_.max_dest_rd_atomic = 1 << below(5);
	note("both: MTU code {}, rnr_retry {}, max_rd_atomic {}", static_cast<int>(path_.mtu),
	     path_.rnr_retry, path_.max_rd_atomic);
}

void Program::reconnect()
{
	reset();
	connect(a_.end, b_.end, path_);
}

void Program::post_random_chain(Side &side)
{
	Side &peer = peer_of(side);
	std::vector<Work> chain;
	size_t receives = 0;

	for (size_t count = 1 + below(6); count; count--) {
		Work work = random_work(side);
		const bool bad_here = one_in(12) && spoil(side, work);

		receives += is_send(work) || work.wr.opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
		// Without a fence, verbs lets a READ see what is written after it.
		for (const Work &earlier : chain)
			if (is_read(earlier) && !is_read(work) && !is_send(work) &&
			    overlap(earlier, work))
				work.wr.send_flags |= IBV_SEND_FENCE;
		// Allowed: rxe may flush what is ahead of a bad key, or send what follows it.
		if (bad_here) {
			chain = { work };
			side.bad_source = side.failed ? 0 : side.sends_posted + 1;
			break;
		}
		chain.push_back(work);
	}
	if (path_.rnr_retry != for_ever && !peer.abandoned && !one_in(4))
		post_receives(peer, receives);
	post(side, chain);
	if (path_.rnr_retry == for_ever)
		post_receives(peer, receives);
}

// One with the wrong Q_Key may go first, and must not take the receive.
void Program::send_datagram(Side &side)
{
	Side &peer = peer_of(side);
	ibv_ah_attr address = side.host.address_of(peer.host);
	const auto ah = own(ibv_create_ah(side.host.pd.get(), &address), ibv_destroy_ah);
	const size_t length = std::min<size_t>(random_length(), 4096);
	const Destination to = { ah.get(), peer.datagrams.qp->qp_num, path_.qkey };

	note("{}: a datagram of {} bytes", side.name, length);
	peer.datagrams.receive(0, { peer.mailbox.whole() });
	if (one_in(3))
		must(side.datagrams.run(Send{ .to = { to.ah, to.qpn, to.qkey + 1 } }) ? EIO : 0);
	must(side.datagrams.run(Send{ 0, random_sges(side.source, length), to, random_immediate(),
				      random_flags(length <= 64) | IBV_SEND_SIGNALED }) ?
		     EIO :
		     0);
	note_datagram(peer);
}

// However long it waits, nothing may land.
void Program::post_before_receive(Side &side)
{
	Side &peer = peer_of(side);

	if (side.failed || path_.rnr_retry != for_ever ||
	    peer.receives_posted != peer.receives_done)
		return;

	const ibv_sge first = side.source.sge(below(page), 200);
	std::vector<Work> chain = {
		one_in(2) ? Work(Send{ .from = { first } }) :
			    Work(Write{ .from = { first }, .to = peer.target.at(), .imm = 1 }),
		Write{ .from = { side.source.sge(below(page), 3000) }, .to = peer.target.at(100) }
	};

	note("{}: posts ahead of the receive", side.name);
	post(side, chain);
	usleep(20000);
	note_memory(peer);
	post_receives(peer, 1);
}

void Program::post_to_nobody(Side &side)
{
	reset();

	Path impatient = path_;
	std::vector<Work> chain = { random_work(side), random_work(side) };

	impatient.timeout = 8;
	impatient.retry = below(3);
	side.end.advance(IBV_QPS_RTS, peer_of(side).end, impatient);
	peer_of(side).end.advance(IBV_QPS_INIT, side.end, path_);
	post(side, chain);
	settle();
	reconnect();
}

// Allowed: a device may grant more than was asked, so each is one more than was granted.
void Program::post_wrongly(Side &side)
{
	const ibv_qp_cap &granted = side.end.granted;
	Write write = { .to = peer_of(side).target.at() };

	if (one_in(2)) {
		write.from.assign(granted.max_send_sge + 1, side.source.sge(0, 1));
	} else {
		write.from = { side.source.sge(0, granted.max_inline_data + 1) };
		write.flags |= IBV_SEND_INLINE;
	}
	note_result(side, "post", side.end.try_post({ write }));
}

void Program::modify(Side &side)
{
	Step step = {};

	// Allowed: rxe lets attributes change in ERR.
	switch (side.failed ? 2 + below(4) : below(6)) {
	case 0:
		step.attr.qp_access_flags = all_rights & ~(IBV_ACCESS_LOCAL_WRITE << below(4));
		step.mask = IBV_QP_ACCESS_FLAGS;
		break;
	case 1:
		step.attr.min_rnr_timer = 1 + below(14);
		step.mask = IBV_QP_MIN_RNR_TIMER;
		break;
	case 2:
		step = side.end.step_to(IBV_QPS_ERR, side.end);
		side.failed = true;
		break;
	default:
		step = side.end.step_to(static_cast<ibv_qp_state>(IBV_QPS_INIT + below(3)),
					peer_of(side).end, path_);
	}
	note("{}: modify with mask {:#x}, to state {}", side.name, step.mask,
	     static_cast<int>(step.attr.qp_state));
	note_result(side, "modify", side.end.apply(step));
}

void Program::step()
{
	Side &side = one_in(2) ? a_ : b_;
	const size_t choice = below(35);

	// Writing to a failed QP would only wait out the timeout.
	if ((a_.failed || b_.failed) && (choice < 12 || !side.failed)) {
		reconnect();
	} else if (choice < 18) {
		post_random_chain(side);
	} else if (choice < 21) {
		post_before_receive(side);
	} else if (choice < 23) {
		post_receives(side, side.abandoned ? 0 : 1 + below(4));
	} else if (choice < 27) {
		note("{}: arm the CQ for all completions", side.name);
		must(ibv_req_notify_cq(side.cq.get(), 0));
	} else if (choice < 30) {
		modify(side);
	} else if (choice < 31) {
		post_wrongly(side);
	} else if (choice < 33) {
		send_datagram(side);
	} else if (choice < 34) {
		note_result(side, "resize", ibv_resize_cq(side.cq.get(), 4 * depth + below(100)));
	} else {
		post_to_nobody(side);
	}
}

Trace Program::run()
{
	try {
		reconnect();
		for (size_t i = 0; i < steps; i++) {
			step();
			settle();
		}
	} catch (const std::exception &error) {
		note("stopped on {}: {}", a_.host.context->device->name, error.what());
	}
	return trace_;
}

} // namespace

Trace run_program(uint64_t seed, const Host &a, const Host &b, Tally &tally)
{
	return Program(seed, a, b, tally).run();
}
