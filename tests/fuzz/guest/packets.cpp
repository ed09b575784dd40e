// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Plays the peer of a QP that sends and receives, and spoils a part of what it says. The ICRC is
// computed afterwards, so that the damage gets past it.
//
// Each payload byte is made from the address that its packet names in the end. So whatever gets
// through, the target may hold only zeros and those bytes.
#include <deque>

#include "configuration.h"
#include "mutator.h"

namespace {

constexpr size_t packets_per_round = 600, target_size = 16 * page;

uint8_t byte_for(uint64_t address)
{
	return (address * 0x9e3779b97f4a7c15 >> 56) | 1;
}

// What the QP has sent, as far as a reply needs it.
struct Heard {
	uint32_t psn;
	uint32_t entropy;
	uint16_t number; // of the message or of the probe
	bool is_probe;
};

class Round {
public:
	Round(Rig &rig, Dice &dice) : rig_(rig), dice_(dice)
	{
		source_.fill();
	}

	void run(Tally &tally);

private:
	void reconnect();
	void keep_busy();
	void listen();
	void plan_message();
	Bytes next_write();
	Bytes reply();
	Bytes request();
	void spoil(Bytes &packet);
	void fill_payload(Bytes &packet) const;
	void wrap_and_send(Bytes packet);

	Rig &rig_;
	Dice &dice_;
	const Link &link_ = dice_.one_in(3) ? ipv4_link : ipv6_link;
	const Host host_ = rig_.open(link_);
	Bystander bystander_{ rig_.open(link_) };
	Buffer source_{ host_, 16 * page };
	const Buffer target_{ host_, target_size, { .misalignment = dice_.below(page) } };
	Endpoint end_{ host_, dice_.pick({ IBV_QPT_RC, IBV_QPT_MRC }) };

	// The odds against damage to a packet. Long ones let a connection grow old.
	size_t calm_ = 0;
	size_t mtu_ = 0;
	uint32_t psn_ = 0;
	uint16_t messages_ = 0;
	uint16_t immediates_ = 0;
	std::deque<Bytes> planned_;
	std::deque<Heard> heard_;
};

void Round::reconnect()
{
	Path path = { .mtu = dice_.pick({ IBV_MTU_256, IBV_MTU_1024, IBV_MTU_4096 }),
		      .psn = dice_.pick<uint32_t>(
			      { psn_mask - dice_.below(40), dice_.below(psn_mask) }),
		      .timeout = dice_.pick<uint8_t>({ 0, 12, 16 }) };

	path.mrc.comp_mask = MRCDV_QP_MPR_DEST | MRCDV_QP_MAX_WIMM_DEST | MRCDV_QP_CAPS;
	path.mrc.mpr_dest = dice_.pick({ 1, 3, 8, 32 });
	path.mrc.max_wimm_dest = dice_.pick({ 0, 2, 128, 128 });
	path.mrc.caps = dice_.below(8);
	end_.move_to(IBV_QPS_RESET);
	while (host_.has_event())
		host_.wait_event();
	connect_to_peer(end_, link_, path);

	calm_ = dice_.pick({ 1, 2, 4, 16 });
	mtu_ = 128 << path.mtu;
	psn_ = path.psn;
	messages_ = immediates_ = 0;
	planned_.clear();
	rig_.drain();
	heard_ = { { psn_, 0, 0, false } };
}

// A full queue refuses these, which does no harm.
void Round::keep_busy()
{
	for (ibv_cq *cq : { end_.qp->send_cq, end_.qp->recv_cq })
		while (poll_one(cq))
			;
	for (int i = dice_.below(12); i; i--)
		end_.try_receive();
	end_.try_post({ { .from = { source_.sge(0, dice_.below(6 * mtu_ / 2)) },
			  .imm = dice_.one_in(2) ? std::optional(1U) : std::nullopt } });
}

void Round::listen()
{
	while (const auto packet = rig_.receive()) {
		const size_t at = bth_offset(*packet);
		const std::span bth = std::span(*packet).subspan(at);
		const uint32_t label = &link_ == &ipv6_link ? get_field(*packet, 2, 2) : 0;

		if (!is_write(bth[0]) && bth[0] != probe)
			continue;
		heard_.push_back(
			{ static_cast<uint32_t>(get_field(bth, 9, 3)),
			  static_cast<uint32_t>(label << 16 | get_field(*packet, at - 8, 2)),
			  static_cast<uint16_t>(get_field(bth, bth[0] == probe ? 16 : 14, 2)),
			  bth[0] == probe });
		if (heard_.size() > 16)
			heard_.pop_front();
	}
}

void Round::plan_message()
{
	const uint32_t size = dice_.below(dice_.pick<size_t>({ 9, mtu_ + 1, 4 * mtu_ }));
	const Remote start = target_.at(dice_.below(target_size - size + 1));
	const bool has_imm = dice_.one_in(4);
	size_t done = 0;

	messages_++;
	immediates_ += has_imm;
	do {
		const size_t part = std::min(mtu_, size - done);
		const uint8_t opcode = done + part < size ?
					       (done ? write_middle : write_first) :
					       (done ? write_last : write_only) + has_imm;
		Bytes write =
			headers(opcode, end_.qp->qp_num, psn_++,
				dice_.any() & (flag_ack_request | flag_resent | flag_timestamp));

		set_field(write, bth_size, 4, immediates_ << 16 | messages_);
		set_reth(write,
			 { start.addr + done,
			   dice_.one_in(100 * calm_) ? bystander_.target.at().rkey : start.rkey,
			   size });
		add_payload(write, Bytes(part));
		planned_.push_back(std::move(write));
		done += part;
	} while (done < size);
}

// Any of the next few, and often it comes again.
Bytes Round::next_write()
{
	while (planned_.size() < 8)
		plan_message();

	const auto chosen = planned_.begin() + (dice_.one_in(2) ? 0 : dice_.below(planned_.size()));
	Bytes write = *chosen;

	if (!dice_.one_in(calm_ + 1))
		planned_.erase(chosen);
	return write;
}

Bytes Round::reply()
{
	const Heard about = heard_[dice_.below(heard_.size())];
	const uint8_t opcode = dice_.pick({ ack, sack, sack, nack });
	Bytes bytes = headers(opcode, end_.qp->qp_num, about.psn, dice_.any() & flag_resent);
	const std::span body = std::span(bytes).subspan(bth_size);
	const uint32_t behind = dice_.below(8);

	if (opcode == ack) {
		set_field(body, 0, 4, 0x1f << 24 | (about.is_probe ? 0 : about.number));
		return bytes;
	}
	set_field(body, 4, 4, about.entropy);
	set_field(body, 8, 4, peer_qpn << 16 | (end_.qp->qp_num & 0xffff));
	if (opcode == nack) {
		body[2] = dice_.pick({ 0x01, 0x02, 0x06, 0x07, 0x0a, 0x0b });
		set_field(body, 13, 3, about.psn);
		return bytes;
	}
	body[1] = (dice_.one_in(4) ? dice_.below(4) << 5 : 0) | about.is_probe << 1;
	set_field(body, 2, 2, about.is_probe ? about.number : behind);
	set_field(body, 13, 3, about.psn - behind);
	body[17] = dice_.below(9);
	set_field(body, 20, 8, dice_.any() & dice_.pick<uint64_t>({ 0, 0xf, 0xfULL << 60 }));
	set_field(body, 28, 8, dice_.any() & dice_.pick<uint64_t>({ 0xffff, UINT64_MAX }));
	return bytes;
}

Bytes Round::request()
{
	const uint8_t opcode = dice_.pick({ probe, endpoint_request, endpoint_response });
	Bytes bytes = headers(opcode, opcode == probe ? end_.qp->qp_num : endpoint_qpn,
			      dice_.below(1 << 16), dice_.any() & (flag_ack_request | flag_resent));

	bytes[bth_size + 1] = dice_.below(2) << (opcode == endpoint_response ? 2 : 0);
	set_field(bytes, bth_size + 4, 4, dice_.pick<uint64_t>({ 0, 1, 3, dice_.any() }));
	return bytes;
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

	if (bth.size() < bth_size || !is_write(bth[0]) || bth.size() < header_size(bth[0], bth[8]))
		return;

	const bool from_peer = same(std::span(packet).subspan(at - udp_size - 2 * width, width),
				    std::span(link_.peer.s6_addr).last(width));
	uint64_t address = get_reth(bth).address;
	for (uint8_t &byte : bth.subspan(header_size(bth[0], bth[8])))
		byte = byte_for(address++) ^ (from_peer ? 0 : 0x80);
}

void Round::wrap_and_send(Bytes packet)
{
	if (&link_ == &ipv6_link && dice_.one_in(3)) {
		const size_t inner = packet.size();

		packet = encapsulate(packet, link_.peer, dice_.one_in(2));
		if (dice_.one_in(4 * calm_))
			dice_.spoil(std::span(packet).first(packet.size() - inner));
	}
	if (dice_.one_in(12))
		trim(packet, dice_.pick<size_t>({ 256, dice_.below(200) }),
		     dice_.pick({ dscp_trimmed, dscp_trimmed_last_hop, dscp_data }));
	else if (dice_.one_in(16 * calm_))
		packet.resize(1 + dice_.below(packet.size()));
	rig_.send(packet, dice_.one_in(4));
}

void Round::run(Tally &tally)
{
	std::map<std::string, Growth> counters;

	for (const char *name : { "rx_data_packets", "rx_out_of_order", "rx_sacks", "drop_trimmed",
				  "drop_truncated", "drop_source", "qp_errors" })
		counters.try_emplace(name, host_, name);

	for (size_t sent = 0; sent < packets_per_round; sent++) {
		if (sent % 8 == 0) {
			if (end_.state() != IBV_QPS_RTS || dice_.one_in(40))
				reconnect();
			keep_busy();
			listen();
		}
		const Envelope envelope = { dice_.one_in(30) ? link_.stranger : link_.peer,
					    link_.own,
					    static_cast<uint8_t>(dscp_data << 2 | dice_.below(4)),
					    static_cast<uint32_t>(dice_.any()) };
		Bytes packet = datagram(envelope, dice_.one_in(2) ? next_write() :
						  dice_.one_in(5) ? request() :
								    reply());

		for (int i = 0; i < 3 && dice_.one_in(calm_ + i); i++)
			spoil(packet);
		fill_payload(packet);
		seal(packet);
		wrap_and_send(std::move(packet));
	}
	end_.move_to(IBV_QPS_RESET);

	uint64_t address = target_.at().addr, &placed = tally["bytes placed and checked"];
	for (const uint8_t byte : target_.bytes()) {
		const uint8_t right = byte_for(address++);

		require(byte == right || !byte, "only the peer's bytes land, in their place");
		placed += byte != 0;
	}
	require(target_.holds_only(target_.bytes()), "nothing lands outside the region");
	bystander_.check();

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
