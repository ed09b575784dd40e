// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Plays the peer of a QP that sends and receives, and a sender of datagrams, and spoils a part of
// what it says. The ICRC is computed afterwards, so that the damage gets past it.
//
// Each payload byte is made from the address or the offset that its packet names in the end. So
// whatever gets through, the target and the inbox may hold only zeros and those bytes.
#include <algorithm>

#include "configuration.h"
#include "forger.h"

namespace {

constexpr size_t packets_per_round = 600, buffer_size = 64 << 10, mailbox_size = 1024;

uint8_t byte_for(uint64_t address)
{
	return (address * 0x9e3779b97f4a7c15 >> 56) | 1;
}

// Returns how many bytes have landed.
uint64_t check_landed(const Buffer &memory, uint64_t address)
{
	uint64_t landed = 0;

	for (const uint8_t byte : memory.bytes()) {
		const uint8_t right = byte_for(address++);

		require(byte == right || !byte, "only the peer's bytes land, in their place");
		landed += byte != 0;
	}
	return landed;
}

class Round {
public:
	Round(Rig &rig, Dice &dice) : rig_(rig), dice_(dice)
	{
		source_.fill();
		std::ranges::copy(bystander_.secret.bytes(), closed_.bytes().begin());
		ud_.advance(IBV_QPS_RTS, ud_);
	}

	void run(Tally &tally);

private:
	void reconnect();
	std::vector<ibv_sge> inbox(size_t size);
	void keep_busy();
	void listen();
	Bytes unconnected();
	void spoil(Bytes &packet);
	void fill_payload(Bytes &packet) const;
	void wrap_and_send(Bytes packet);
	void check_memory(Tally &tally);

	Rig &rig_;
	Dice &dice_;
	const Link &link_ = dice_.one_in(3) ? ipv4_link : ipv6_link;
	const Host host_ = rig_.open(link_);
	Bystander bystander_{ rig_.open(link_) };
	Buffer source_{ host_, buffer_size, { .access = IBV_ACCESS_REMOTE_READ } };
	const Buffer target_{ host_, buffer_size, { .misalignment = dice_.below(page) } };
	const Buffer words_{ host_,
			     64,
			     { .access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_ATOMIC } };
	// Peers have no right to these. The first takes SENDs and what READs bring.
	const Region local_ = { .access = IBV_ACCESS_LOCAL_WRITE };
	const Buffer inbox_{ host_, buffer_size, local_ }, mailbox_{ host_, mailbox_size, local_ },
		closed_{ host_, page, local_ };
	const Forger::Targets targets_ = { target_,
					   source_,
					   words_,
					   { bystander_.target.at(), bystander_.secret.at(),
					     closed_.at() } };
	std::optional<Endpoint> end_;
	std::optional<Forger> forger_;
	Endpoint ud_{ host_, IBV_QPT_UD };
	const Owned<ibv_ah> to_peer_ = handle_for(host_, link_.peer);
	uint64_t id_to_send_ = dice_.any(), id_heard_ = 0;
};

void Round::reconnect()
{
	Path path = { .mtu = dice_.pick({ IBV_MTU_256, IBV_MTU_1024, IBV_MTU_4096 }),
		      .psn = dice_.pick<uint32_t>(
			      { psn_mask - dice_.below(40), dice_.below(psn_mask) }),
		      .timeout = dice_.pick<uint8_t>({ 0, 12, 16 }),
		      .access = all_rights,
		      .complete = true,
		      .max_dest_rd_atomic = dice_.pick<uint8_t>({ 1, 16, 128 }) };

	path.mrc.comp_mask = MRCDV_QP_MPR_DEST | MRCDV_QP_MAX_WIMM_DEST | MRCDV_QP_CAPS;
	path.mrc.mpr_dest = dice_.pick({ 1, 3, 8, 32 });
	path.mrc.max_wimm_dest = dice_.pick({ 0, 2, 128, 128 });
	path.mrc.caps = dice_.below(8);
	if (end_)
		end_->move_to(IBV_QPS_RESET);
	while (host_.has_event())
		host_.wait_event();
	listen();
	if (!end_ || dice_.one_in(4))
		end_.emplace(host_, dice_.pick({ IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_MRC }),
			     Shape{ .cap = { 64, 64, 2, 2, 0 } });
	connect_to_peer(*end_, link_, path);
	forger_.emplace(dice_, *end_, path, targets_);
}

// Its start, in two parts.
std::vector<ibv_sge> Round::inbox(size_t size)
{
	const size_t cut = dice_.below(size + 1);

	return { inbox_.sge(0, cut), inbox_.sge(cut, size - cut) };
}

// A full queue refuses these, which does no harm.
void Round::keep_busy()
{
	const size_t size = dice_.below(3 * forger_->mtu);
	const Work requests[] = {
		Write{ .from = { source_.sge(0, size) },
		       .imm = dice_.one_in(2) ? std::optional(1U) : std::nullopt },
		Send{ .from = { source_.sge(0, size) } },
		Read{ .to = inbox(size) },
		Atomic{ .result = { words_.sge(0, 8) } },
	};
	ibv_qp *qp = end_->qp.get();

	for (ibv_cq *cq : { qp->send_cq, qp->recv_cq, ud_.qp->send_cq, ud_.qp->recv_cq })
		while (poll_one(cq))
			;
	for (int i = dice_.below(12); i; i--)
		post_receive(qp, 0, inbox(dice_.one_in(8 * forger_->calm) ? size : buffer_size));
	post_chain(qp, { requests[qp->qp_type == IBV_QPT_RC ? dice_.below(4) : 0] });

	post_receive(ud_.qp.get(), 0, { mailbox_.whole() });
	if (dice_.one_in(4))
		post_chain(ud_.qp.get(), { Send{ .to = { to_peer_.get(), peer_qpn, 0 } } });
}

void Round::listen()
{
	while (const auto packet = rig_.receive()) {
		const std::span bth = std::span(*packet).subspan(bth_offset(*packet));

		require(!bystander_.is_copied_in(bth), "the peer reads only what it may");
		if (bth[0] == ud_send)
			id_heard_ = get_deth(bth).id;
		else if (forger_)
			forger_->hear(*packet);
	}
}

// A datagram, mostly for the UD QP, or the ACK of one.
Bytes Round::unconnected()
{
	if (dice_.one_in(4)) {
		Bytes answer = headers(ud_ack, datagram_qpn, 0, dice_.any() & flag_resent);

		set_field(answer, bth_size, 8, id_heard_);
		return answer;
	}

	const uint32_t qpn = dice_.one_in(8) ? end_->qp->qp_num : ud_.qp->qp_num;
	id_to_send_ += dice_.pick({ 1, 1, 1, 0, 40, -3, 3000 });
	return ud_packet({ Path().qkey, peer_qpn, qpn, id_to_send_ },
			 Bytes(dice_.below(mailbox_size), 0x11), dice_.one_in(2));
}

void Round::spoil(Bytes &packet)
{
	const size_t bth = bth_offset(packet);

	if (dice_.one_in(4)) {
		// Another length, of which the headers may or may not know.
		packet.resize(bth + dice_.pick<size_t>({ dice_.below(64), dice_.below(4300),
							 packet.size() - bth + dice_.below(5) }));
		if (!dice_.one_in(4)) {
			const bool ipv4 = bth < 48;

			set_field(packet, ipv4 ? 2 : 4, 2, packet.size() - (ipv4 ? 0 : 40));
			set_field(packet, bth - 4, 2, packet.size() - bth + udp_size);
		}
		return;
	}

	const size_t size = dice_.pick<size_t>({ 1, 1, 2, 3, 4, 8 });
	const size_t at = dice_.one_in(6) ? 1 + dice_.below(bth - 1) : bth + dice_.below(48);
	if (at + size <= packet.size())
		set_field(packet, at, size, dice_.instead_of(get_field(packet, at, size), size));
}

// What comes from another address gets bytes that must never land.
void Round::fill_payload(Bytes &packet) const
{
	const size_t at = bth_offset(packet), width = &link_ == &ipv4_link ? 4 : 16;
	const std::span bth = std::span(packet).subspan(at);

	if (bth.size() < bth_size || bth.size() < header_size(bth[0], bth[8]) ||
	    !(is_write(bth[0]) || is_send(bth[0]) || is_read_response(bth[0])))
		return;

	const bool from_peer = same(std::span(packet).subspan(at - udp_size - 2 * width, width),
				    std::span(link_.peer.s6_addr).last(width));
	uint64_t address = is_write(bth[0]) ? get_reth(bth).address : get_offset(bth);
	for (uint8_t &byte : bth.subspan(header_size(bth[0], bth[8])))
		byte = byte_for(address++) ^ (from_peer ? 0 : 0x80);
}

void Round::wrap_and_send(Bytes packet)
{
	if (&link_ == &ipv6_link && dice_.one_in(3)) {
		const size_t inner = packet.size();

		packet = encapsulate(packet, link_.peer, dice_.one_in(2));
		if (dice_.one_in(4 * forger_->calm))
			dice_.spoil(std::span(packet).first(packet.size() - inner));
	}
	if (dice_.one_in(12))
		trim(packet, dice_.pick<size_t>({ 256, dice_.below(200) }),
		     dice_.pick({ dscp_trimmed, dscp_trimmed_last_hop, dscp_data }));
	else if (dice_.one_in(16 * forger_->calm))
		packet.resize(1 + dice_.below(packet.size()));
	rig_.send(packet, dice_.one_in(4));
}

void Round::check_memory(Tally &tally)
{
	tally["bytes written and checked"] += check_landed(target_, target_.at().addr);
	tally["bytes received and checked"] += check_landed(inbox_, 0);
	for (const Buffer *memory : { &target_, &inbox_, &words_, &mailbox_ })
		require(memory->holds_only(memory->bytes()), "nothing lands outside the regions");
	require(closed_.holds_only(bystander_.secret.bytes()),
		"a region without rights stays as it is");
	require(ud_.state() == IBV_QPS_RTS, "no datagram fails a UD QP");
	bystander_.check();
}

void Round::run(Tally &tally)
{
	std::map<std::string, Growth> counters;

	for (const char *name : { "rx_data_packets", "rx_out_of_order", "rx_sacks",
				  "rx_response_packets", "tx_response_packets", "rx_datagrams",
				  "drop_trimmed", "drop_truncated", "drop_source", "qp_errors" })
		counters.try_emplace(name, host_, name);

	for (size_t sent = 0; sent < packets_per_round; sent++) {
		if (sent % 8 == 0) {
			if (!end_ || end_->state() != IBV_QPS_RTS || dice_.one_in(40))
				reconnect();
			keep_busy();
			listen();
		}
		const Envelope envelope = { dice_.one_in(30) ? link_.stranger : link_.peer,
					    link_.own,
					    static_cast<uint8_t>(dscp_data << 2 | dice_.below(4)),
					    static_cast<uint32_t>(dice_.any()) };
		Bytes packet = datagram(envelope, dice_.one_in(10)   ? unconnected() :
						  dice_.below(5) < 3 ? forger_->data() :
						  dice_.one_in(5)    ? forger_->inquiry() :
								       forger_->reply());

		for (int i = 0; i < 3 && dice_.one_in(forger_->calm + i); i++)
			spoil(packet);
		fill_payload(packet);
		seal(packet);
		wrap_and_send(std::move(packet));
	}
	end_->move_to(IBV_QPS_RESET);
	listen();
	check_memory(tally);

	tally["packets"] += packets_per_round;
	for (const auto &[name, growth] : counters)
		tally[name] += growth();
}

} // namespace

void mutate_packets(Rig &rig, Dice &dice, Tally &tally)
{
	// Any other device drops what comes wrapped, unread.
	if (!dice.one_in(3))
		set_up_srv6(open_mrcnl().get());
	Round(rig, dice).run(tally);
	rig.renew_device();
}
