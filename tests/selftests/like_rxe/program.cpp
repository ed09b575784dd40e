// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// After each step the program waits until nothing is in flight, so that what it then sees does not
// depend on timing. Each "allowed" below is a row of the table in docs/programming.md.
#include "program.h"

#include <unistd.h>

#include <algorithm>
#include <deque>
#include <random>
#include <utility>

#include <fmt/core.h>

namespace {

constexpr size_t buffer_size = 12288, steps = 24;
constexpr uint32_t depth = 15;
constexpr uint64_t receive_bit = 1ULL << 32;
constexpr uint8_t for_ever = 7;

using Random = std::mt19937_64;

// One QP, with a region for each way in which a key can be right or wrong.
struct Side {
	Side(const Host &home, char label, Random &random);

	const Host &host;
	const char name;
	const bool is_rxe = std::string_view(host.context->device->name).starts_with("rxe");
	Owned<ibv_pd> other_pd;
	Owned<ibv_comp_channel> channel;
	Owned<ibv_cq> cq;
	Buffer source, target, local_only, foreign, stale;
	Endpoint end;

	bool failed = false;
	bool abandoned = false; // the peer has given up a WriteIMM that is waiting here
	uint64_t sends_posted = 0, last_send_done = 0, receives_posted = 0, receives_done = 0;
	uint64_t bad_source = 0; // the write that may fail for it
	std::vector<ibv_wc> completions;
};

Side::Side(const Host &home, char label, Random &random)
	: host(home), name(label), other_pd(own(ibv_alloc_pd(host.context.get()), ibv_dealloc_pd)),
	  channel(own(ibv_create_comp_channel(host.context.get()), ibv_destroy_comp_channel)),
	  cq(own(ibv_create_cq(host.context.get(), 4 * depth, nullptr, channel.get(), 0),
		 ibv_destroy_cq)),
	  source(host, buffer_size, { .access = 0, .misalignment = random() % page }),
	  target(host, buffer_size, { .misalignment = random() % page }),
	  local_only(host, page, { .access = IBV_ACCESS_LOCAL_WRITE }),
	  foreign(host, page, { .pd = other_pd.get() }), stale(host, page),
	  end(host, IBV_QPT_RC,
	      { .cap = { depth, depth, 4, 1, 64 },
		.signal_all = random() % 4 == 0,
		.send_cq = cq.get(),
		.recv_cq = cq.get() })
{
	for (uint8_t &byte : source.bytes())
		byte = random();
	stale.deregister();
}

size_t digest(std::span<const uint8_t> bytes)
{
	return std::hash<std::string_view>()(
		{ reinterpret_cast<const char *>(bytes.data()), bytes.size() });
}

class Program {
public:
	Program(uint64_t seed, const Host &a, const Host &b, Tally &tally)
		: random_(seed), tally_(tally), a_(a, 'a', random_), b_(b, 'b', random_)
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

	Side &peer_of(const Side &side)
	{
		return &side == &a_ ? b_ : a_;
	}

	template <typename... Args>
	void note(fmt::format_string<Args...> format, Args &&...args)
	{
		trace_.push_back(fmt::format(format, std::forward<Args>(args)...));
	}

	void note_result(const Side &side, const char *call, int error);
	void note_memory(const Side &side);
	void note_completions(Side &side);
	void note_events(Side &side);
	void collect(Side &side);
	void settle();

	size_t random_length();
	Write random_write(Side &side);
	bool spoil(Side &side, Write &write);
	void post(Side &side, std::vector<Write> &writes);
	void post_receives(Side &side, size_t count);

	void reset();
	void reconnect();
	void write_chain(Side &side);
	void write_before_receive(Side &side);
	void write_to_nobody(Side &side);
	void post_wrongly(Side &side);
	void modify(Side &side);
	void step();

	Random random_;
	Tally &tally_;
	Side a_, b_;
	Path path_ = { .complete = true };
	bool has_wrapped_ = false;
	Trace trace_;
};

void Program::note_result(const Side &side, const char *call, int error)
{
	// Allowed: which errno a refusal has.
	note("{}: {} is {}", side.name, call, error ? "refused" : "accepted");
	tally_[fmt::format("{} refused", call)] += error != 0;
}

void Program::note_memory(const Side &side)
{
	note("{}: memory {:x}, and the other regions are {}", side.name,
	     digest(side.target.bytes()),
	     side.local_only.is_blank() && side.foreign.is_blank() && side.stale.is_blank() ?
		     "blank" :
		     "written");
}

void Program::collect(Side &side)
{
	while (const std::optional<ibv_wc> wc = poll_one(side.cq.get())) {
		side.completions.push_back(*wc);
		if (wc->wr_id & receive_bit)
			side.receives_done++;
		else
			side.last_send_done = wc->wr_id;
		side.failed |= wc->status != IBV_WC_SUCCESS;
		peer_of(side).failed |=
			wc->status == IBV_WC_REM_INV_REQ_ERR ||
			(wc->status == IBV_WC_REM_ACCESS_ERR && !(wc->wr_id & receive_bit));
		peer_of(side).abandoned |= wc->status == IBV_WC_RNR_RETRY_EXC_ERR;
	}
}

// Allowed: rxe flushes the write whose source is bad. mrc has to name the cause, and first.
void name_the_cause(Side &side)
{
	const auto culprit = std::ranges::find(side.completions, side.bad_source, &ibv_wc::wr_id);

	if (side.is_rxe && culprit != side.completions.end() &&
	    culprit->status == IBV_WC_WR_FLUSH_ERR) {
		culprit->status = IBV_WC_LOC_PROT_ERR;
		std::rotate(side.completions.begin(), culprit, culprit + 1);
	}
}

// Allowed: the order between a CQ's two queues, and the members that verbs leaves undefined.
void Program::note_completions(Side &side)
{
	const auto first_error = std::ranges::find_if(
		side.completions, [](const ibv_wc &wc) { return wc.status != IBV_WC_SUCCESS; });

	if (first_error != side.completions.end())
		note("{}: the first error is {}", side.name,
		     ibv_wc_status_str(first_error->status));
	std::stable_partition(side.completions.begin(), side.completions.end(),
			      [](const ibv_wc &wc) { return !(wc.wr_id & receive_bit); });
	for (const ibv_wc &wc : side.completions) {
		const bool is_receive = wc.wr_id & receive_bit;
		std::string details;

		if (!wc.status)
			details = fmt::format(", opcode {}", static_cast<int>(wc.opcode));
		if (!wc.status && is_receive)
			details += fmt::format(", {} bytes, immediate {:x}, flags {}", wc.byte_len,
					       wc.imm_data, wc.wc_flags & ~IBV_WC_GRH);
		note("{}: {} {} of {} QP: {}{}", side.name, is_receive ? "receive" : "send",
		     wc.wr_id & ~receive_bit, wc.qp_num == side.end.qp->qp_num ? "its" : "another",
		     ibv_wc_status_str(wc.status), details);
		tally_[ibv_wc_status_str(wc.status)]++;
	}
	side.completions.clear();
}

void Program::note_events(Side &side)
{
	while (side.host.has_event()) {
		const ibv_event_type type = side.host.wait_event().event_type;

		// Allowed: mrc also tells a responder why it failed.
		if (!side.failed ||
		    (type != IBV_EVENT_QP_ACCESS_ERR && type != IBV_EVENT_QP_REQ_ERR))
			note("{}: event {}", side.name, ibv_event_type_str(type));
	}
	while (is_readable(side.channel->fd)) {
		void *context;
		ibv_cq *cq;

		must(ibv_get_cq_event(side.channel.get(), &cq, &context) ? errno : 0);
		ibv_ack_cq_events(cq, 1);
		// Allowed: rxe does not count an error as solicited.
		if (!side.failed) {
			note("{}: the CQ notifies", side.name);
			tally_["notification"]++;
		}
	}
}

void Program::settle()
{
	const auto is_done = [](const Side &side) {
		return side.last_send_done == side.sends_posted &&
		       (!side.failed || (side.receives_done == side.receives_posted &&
					 side.end.state() == IBV_QPS_ERR));
	};

	// A responder's completions precede its ACK, so one more look finds them all.
	wait_until([&] {
		collect(a_);
		collect(b_);
		return is_done(a_) && is_done(b_);
	});
	for (Side *side : { &a_, &b_ }) {
		collect(*side);
		// A notification follows its completion under the CQ's lock, and arming takes that.
		must(ibv_req_notify_cq(side->cq.get(), 1));
		note_events(*side);
		name_the_cause(*side);
		note_completions(*side);
		note("{}: state {}", side->name, static_cast<int>(side->end.state()));
		note_memory(*side);
	}
}

size_t Program::random_length()
{
	const size_t mtu = 128U << path_.mtu;

	if (one_in(3))
		return below(70);
	return std::min(one_in(2) ? (1 + below(3)) * mtu + below(3) - 1 : below(6 * mtu),
			buffer_size);
}

Write Program::random_write(Side &side)
{
	const size_t length = random_length(), parts = 1 + below(4);
	Write write = { .to = peer_of(side).target.at(below(buffer_size - length + 1)),
			.flags = 0 };

	for (size_t part = parts, left = length; part && length; part--) {
		const size_t size = part == 1 ? left : below(left + 1);

		write.from.push_back(side.source.sge(below(buffer_size - size + 1), size));
		left -= size;
	}
	if (one_in(3))
		write.imm = random_();
	for (const unsigned int flag : { IBV_SEND_SIGNALED, IBV_SEND_SOLICITED, IBV_SEND_FENCE })
		write.flags |= one_in(3) ? flag : 0;
	if (length <= 64 && one_in(2))
		write.flags |= IBV_SEND_INLINE;
	note("{}: write {} bytes in {} parts at {}, flags {}{}", side.name, length,
	     write.from.size(), write.to.addr - peer_of(side).target.at().addr, write.flags,
	     write.imm ? ", with immediate" : "");
	return write;
}

// Returns true if the mistake is the sender's to find.
bool Program::spoil(Side &side, Write &write)
{
	const Side &peer = peer_of(side);
	const size_t kind = below(write.from.empty() ? 6 : 9);
	size_t length = 0;

	for (const ibv_sge &sge : write.from)
		length += sge.length;
	note("{}: with mistake {}", side.name, kind);
	switch (kind) {
	case 0:
		write.to = peer.stale.at();
		break;
	case 1:
		write.to = peer.local_only.at();
		break;
	case 2:
		write.to = peer.foreign.at();
		break;
	case 3:
		write.to = peer.target.at(-1 - below(2000));
		break;
	case 4:
	case 5:
		write.to = peer.target.at(buffer_size - below(length + 1));
		break;
	// Allowed: rxe sends the packets that precede a bad source. So it is the first that is bad.
	case 6:
		write.from[0].lkey = side.stale.whole().lkey;
		break;
	case 7:
		write.from[0] = side.foreign.sge(0, std::min<size_t>(write.from[0].length, page));
		break;
	default:
		write.from[0].addr = side.source.whole().addr - 1;
	}
	return kind >= 6;
}

// An empty, signalled write ends each chain, so that there is a completion to wait for.
void Program::post(Side &side, std::vector<Write> &writes)
{
	writes.emplace_back();
	for (Write &write : writes)
		write.id = ++side.sends_posted;
	must(side.end.try_post(writes));
}

void Program::post_receives(Side &side, size_t count)
{
	count = std::min(count, depth - (side.receives_posted - side.receives_done));
	note("{}: {} receives", side.name, count);
	while (count--)
		must(side.end.try_receive(receive_bit | ++side.receives_posted));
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
		side->failed = side->abandoned = false;
		side->receives_done = side->receives_posted;
	}
	path_.mtu = static_cast<ibv_mtu>(IBV_MTU_256 + below(5));
	// Only once near the wrap: late packets of one connection must not fit into the next.
	path_.psn = one_in(2) && !std::exchange(has_wrapped_, true) ? 0xffffff - below(30) :
								      below(1 << 24);
	path_.rnr_retry = one_in(2) ? for_ever : below(3);
	note("both: MTU code {}, rnr_retry {}", static_cast<int>(path_.mtu), path_.rnr_retry);
}

void Program::reconnect()
{
	reset();
	connect(a_.end, b_.end, path_);
}

void Program::write_chain(Side &side)
{
	Side &peer = peer_of(side);
	std::vector<Write> writes;
	size_t immediates = 0;

	for (size_t count = 1 + below(6); count; count--) {
		writes.push_back(random_write(side));
		immediates += writes.back().imm.has_value();
		// Allowed: rxe may flush the writes that are in flight ahead of a bad source.
		if (one_in(12) && spoil(side, writes.back())) {
			writes.erase(writes.begin(), writes.end() - 1);
			side.bad_source = side.failed ? 0 : side.sends_posted + 1;
		}
	}
	if (path_.rnr_retry != for_ever && !peer.abandoned && !one_in(4))
		post_receives(peer, immediates);
	post(side, writes);
	if (path_.rnr_retry == for_ever)
		post_receives(peer, immediates);
}

// However long it waits, nothing may land.
void Program::write_before_receive(Side &side)
{
	Side &peer = peer_of(side);

	if (side.failed || path_.rnr_retry != for_ever ||
	    peer.receives_posted != peer.receives_done)
		return;

	std::vector<Write> writes = {
		{ .from = { side.source.sge(below(page), 200) }, .to = peer.target.at(), .imm = 1 },
		{ .from = { side.source.sge(below(page), 3000) }, .to = peer.target.at(100) }
	};

	note("{}: writes ahead of the receive", side.name);
	post(side, writes);
	usleep(20000);
	note_memory(peer);
	post_receives(peer, 1);
}

void Program::write_to_nobody(Side &side)
{
	reset();

	Path impatient = path_;
	std::vector<Write> writes = { random_write(side), random_write(side) };

	impatient.timeout = 8;
	impatient.retry = below(3);
	side.end.advance(IBV_QPS_RTS, peer_of(side).end, impatient);
	peer_of(side).end.advance(IBV_QPS_INIT, side.end, path_);
	post(side, writes);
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
		step.attr.qp_access_flags = one_in(2) ? IBV_ACCESS_REMOTE_WRITE : 0;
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
	const size_t choice = below(32);

	// Writing to a failed QP would only wait out the timeout.
	if ((a_.failed || b_.failed) && (choice < 12 || !side.failed)) {
		reconnect();
	} else if (choice < 18) {
		write_chain(side);
	} else if (choice < 21) {
		write_before_receive(side);
	} else if (choice < 23) {
		post_receives(side, side.abandoned ? 0 : 1 + below(4));
	} else if (choice < 27) {
		note("{}: arm the CQ for all completions", side.name);
		must(ibv_req_notify_cq(side.cq.get(), 0));
	} else if (choice < 30) {
		modify(side);
	} else if (choice < 31) {
		post_wrongly(side);
	} else {
		write_to_nobody(side);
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
