// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Each "allowed" here and in program.cpp is a row of the table in docs/programming.md.
#include "observer.h"

#include <algorithm>
#include <utility>

namespace {

Owned<ibv_srq> create_srq(const Host &host, bool wanted)
{
	ibv_srq_init_attr init = { .srq_context = nullptr, .attr = { depth, 2, 0 } };

	if (!wanted)
		return { nullptr, ibv_destroy_srq };
	return own(ibv_create_srq(host.pd.get(), &init), ibv_destroy_srq);
}

size_t digest(std::span<const uint8_t> bytes)
{
	return std::hash<std::string_view>()(
		{ reinterpret_cast<const char *>(bytes.data()), bytes.size() });
}

} // namespace

Side::Side(const Host &home, char label, Random &random)
	: host(home), name(label), other_pd(own(ibv_alloc_pd(host.context.get()), ibv_dealloc_pd)),
	  channel(own(ibv_create_comp_channel(host.context.get()), ibv_destroy_comp_channel)),
	  cq(own(ibv_create_cq(host.context.get(), 4 * depth, nullptr, channel.get(), 0),
		 ibv_destroy_cq)),
	  srq(create_srq(host, random() % 3 == 0)),
	  source(host, buffer_size, { .access = 0, .misalignment = random() % page }),
	  target(host, buffer_size, { .access = all_rights, .misalignment = random() % page }),
	  mailbox(host, buffer_size,
		  { .access = IBV_ACCESS_LOCAL_WRITE, .misalignment = random() % page }),
	  results(host, buffer_size,
		  { .access = IBV_ACCESS_LOCAL_WRITE, .misalignment = random() % page }),
	  local_only(host, page, { .access = IBV_ACCESS_LOCAL_WRITE }),
	  foreign(host, page, { .access = all_rights, .pd = other_pd.get() }),
	  stale(host, page, { .access = all_rights }),
	  end(host, IBV_QPT_RC,
	      { .cap = { depth, depth, 4, 2, 64 },
		.signal_all = random() % 4 == 0,
		// rxe's own ibv_wr_ calls get the length of a list wrong.
		.extended = random() % 2 == 0 && !is_rxe,
		.send_cq = cq.get(),
		.recv_cq = cq.get(),
		.srq = srq.get() }),
	  datagrams(host, IBV_QPT_UD, { .cap = { 2, 1, 4, 1, 64 } })
{
	for (uint8_t &byte : source.bytes())
		byte = random();
	stale.deregister();
	datagrams.advance(IBV_QPS_RTS, datagrams);
}

void Observer::note_result(const Side &side, const char *call, int error)
{
	// Allowed: which errno a refusal has.
	note("{}: {} is {}", side.name, call, error ? "refused" : "accepted");
	tally_[fmt::format("{} refused", call)] += error != 0;
}

void Observer::note_memory(const Side &side)
{
	note("{}: target {:x}, mailbox {:x}, results {:x}, and the other regions are {}", side.name,
	     digest(side.target.bytes()), digest(side.mailbox.bytes()),
	     digest(side.results.bytes()),
	     side.local_only.is_blank() && side.foreign.is_blank() && side.stale.is_blank() ?
		     "blank" :
		     "written");
}

// The header is left out, since rxe has IPv4 here and mrc IPv6.
void Observer::note_datagram(Side &side)
{
	const ibv_wc wc = side.datagrams.wait_receive();

	std::ranges::fill(side.mailbox.bytes(0, sizeof(ibv_grh)), 0);
	note("{}: datagram from {} QP: {}, opcode {}, {} bytes, immediate {:x}, flags {}",
	     side.name, wc.src_qp == peer_of(side).datagrams.qp->qp_num ? "the right" : "another",
	     ibv_wc_status_str(wc.status), static_cast<int>(wc.opcode), wc.byte_len,
	     wc.wc_flags & IBV_WC_WITH_IMM ? wc.imm_data : 0,
	     wc.wc_flags & (IBV_WC_GRH | IBV_WC_WITH_IMM));
	tally_["datagram"]++;
}

void Observer::collect(Side &side)
{
	while (const std::optional<ibv_wc> wc = poll_one(side.cq.get())) {
		side.completions.push_back(*wc);
		if (wc->wr_id & receive_bit)
			side.receives_done++;
		else
			side.last_send_done = wc->wr_id;
		side.failed |= wc->status != IBV_WC_SUCCESS;
		peer_of(side).failed |=
			!(wc->wr_id & receive_bit) &&
			(wc->status == IBV_WC_REM_INV_REQ_ERR ||
			 wc->status == IBV_WC_REM_ACCESS_ERR || wc->status == IBV_WC_REM_OP_ERR);
		peer_of(side).abandoned |= wc->status == IBV_WC_RNR_RETRY_EXC_ERR;
	}
}

// Allowed: rxe flushes the request whose source is bad. mrc has to name the cause, and first.
static void name_the_cause(Side &side)
{
	const auto culprit = std::ranges::find(side.completions, side.bad_source, &ibv_wc::wr_id);

	if (side.is_rxe && culprit != side.completions.end() &&
	    culprit->status == IBV_WC_WR_FLUSH_ERR) {
		culprit->status = IBV_WC_LOC_PROT_ERR;
		std::rotate(side.completions.begin(), culprit, culprit + 1);
	}
}

// Allowed: rxe has one pair of statuses for a receive that is too short and one with a bad key.
static void blur_receive_errors(Side &receiver, Side &sender)
{
	for (ibv_wc &wc : receiver.completions) {
		if (!(wc.wr_id & receive_bit))
			continue;
		for (ibv_wc &sent : sender.completions)
			if (wc.status == IBV_WC_LOC_LEN_ERR &&
			    sent.status == IBV_WC_REM_INV_REQ_ERR)
				sent.status = IBV_WC_REM_OP_ERR;
		if (wc.status == IBV_WC_LOC_LEN_ERR || wc.status == IBV_WC_LOC_PROT_ERR)
			wc.status = IBV_WC_LOC_QP_OP_ERR;
	}
}

// Allowed: the order between a CQ's two queues, and the members that verbs leaves undefined.
void Observer::note_completions(Side &side)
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
					       wc.wc_flags & IBV_WC_WITH_IMM ? wc.imm_data : 0,
					       wc.wc_flags & IBV_WC_WITH_IMM);
		note("{}: {} {} of {} QP: {}{}", side.name, is_receive ? "receive" : "send",
		     wc.wr_id & ~receive_bit, wc.qp_num == side.end.qp->qp_num ? "its" : "another",
		     ibv_wc_status_str(wc.status), details);
		tally_[ibv_wc_status_str(wc.status)]++;
		if (!wc.status)
			tally_[fmt::format("opcode {}.", static_cast<int>(wc.opcode))]++;
	}
	side.completions.clear();
}

void Observer::note_events(Side &side)
{
	while (side.host.has_event()) {
		const ibv_event_type type = side.host.wait_event().event_type;

		// Allowed: rxe may repeat the one event, and mrc also tells a responder why it failed.
		if (type == IBV_EVENT_QP_LAST_WQE_REACHED && side.srq)
			side.last_wqe_reached = true;
		else if (!side.failed ||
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

void Observer::settle()
{
	const auto is_done = [](const Side &side) {
		return side.last_send_done == side.sends_posted &&
		       (!side.failed || ((side.srq || side.receives_done == side.receives_posted) &&
					 side.end.state() == IBV_QPS_ERR));
	};

	// A responder's completions precede its ACK, so one more look finds them all.
	wait_until([&] {
		collect(a_);
		collect(b_);
		return is_done(a_) && is_done(b_);
	});
	for (Side *side : { &a_, &b_ }) {
		if (side->srq && side->failed) {
			wait_until([&] {
				note_events(*side);
				return side->last_wqe_reached;
			});
			tally_["last WQE"]++;
		}
		collect(*side);
	}
	blur_receive_errors(a_, b_);
	blur_receive_errors(b_, a_);
	for (Side *side : { &a_, &b_ }) {
		// Allowed: what a receive that failed holds.
		if (side->failed)
			side->mailbox.clear();
		// A notification follows its completion under the CQ's lock, and arming takes that.
		must(ibv_req_notify_cq(side->cq.get(), 1));
		note_events(*side);
		name_the_cause(*side);
		note_completions(*side);
		note("{}: state {}", side->name, static_cast<int>(side->end.state()));
		note_memory(*side);
	}
}
