// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "forger.h"

Forger::Forger(Dice &dice, const Endpoint &end, const Path &path, const Targets &targets)
	: calm(dice.pick({ 1, 2, 4, 16, 64 })), mtu(128 << path.mtu), dice_(dice), qp_(*end.qp),
	  targets_(targets), requests_{ path.psn }, responses_{ path.psn, flag_response }, heard_{
		  { path.psn, 0, 0, false, 0 }
	  }
{
}

void Forger::take_sack(std::span<const uint8_t> bth)
{
	Channel &channel = bth[8] & flag_response ? responses_ : requests_;
	const uint64_t acknowledged = get_field(bth, bth_size + 13, 3);

	std::erase_if(channel.planned, [&](const Bytes &packet) {
		return ((acknowledged - get_field(packet, 9, 3)) & psn_mask) < psn_mask / 2;
	});
	channel.next = 0;
}

void Forger::hear(const Bytes &packet)
{
	const size_t at = bth_offset(packet);
	const std::span bth = std::span(packet).subspan(at);
	const uint32_t label = packet[0] >> 4 == 6 ? get_field(packet, 2, 2) : 0;

	if (bth[0] == sack)
		take_sack(bth);
	if (!is_data(bth[0]) && bth[0] != probe)
		return;
	heard_.push_back({ static_cast<uint32_t>(get_field(bth, 9, 3)),
			   static_cast<uint32_t>(label << 16 | get_field(packet, at - 8, 2)),
			   static_cast<uint16_t>(get_field(bth, bth[0] == probe ? 16 : 14, 2)),
			   bth[0] == probe, static_cast<uint8_t>(bth[8] & flag_response) });
	if (heard_.size() > 16)
		heard_.pop_front();

	if ((bth[0] == read_request || bth[0] == fetch_add) &&
	    heard_.back().number > last_answered_) {
		last_answered_ = heard_.back().number;
		plan_response(bth);
	}
}

Bytes &Forger::plan_packet(Channel &channel, uint8_t opcode)
{
	const uint8_t flags = dice_.any() & (flag_ack_request | flag_resent | flag_timestamp);
	Bytes &packet = channel.planned.emplace_back(
		headers(opcode, qp_.qp_num, channel.psn++, flags | channel.flag));

	set_field(packet, bth_size, 4, channel.receives << 16 | channel.messages);
	return packet;
}

// After the opcode @first come those of the middle, the last and the only packet.
void Forger::plan_message(Channel &channel, Opcode first, uint32_t size, bool has_imm, Remote start)
{
	const uint8_t last = first + 2, only = last + (first == read_response_first ? 1 : 2);
	size_t done = 0;

	channel.receives += has_imm || first == send_first;
	do {
		const size_t part = std::min(mtu, size - done);
		Bytes &packet =
			plan_packet(channel, done + part < size ? first + (done > 0) :
								  (done ? last : only) + has_imm);

		if (first == write_first)
			set_reth(packet, { start.addr + done, start.rkey, size });
		else
			set_oeth(packet, done, size);
		add_payload(packet, Bytes(part));
		done += part;
	} while (done < size);
}

Remote Forger::aim_at(const Buffer &memory, uint32_t size, size_t alignment)
{
	if (dice_.one_in(20 * calm))
		return targets_.forbidden[dice_.below(targets_.forbidden.size())];
	return memory.at(dice_.below(memory.bytes().size() - size + 1) / alignment * alignment);
}

void Forger::plan_request()
{
	// An MRC QP has to refuse all but WRITEs, and so gets few others.
	const Opcode opcode = qp_.qp_type == IBV_QPT_RC || dice_.one_in(20 * calm) ?
				      dice_.pick({ write_first, write_first, send_first, send_first,
						   read_request, cmp_swap, fetch_add }) :
				      write_first;
	const uint32_t size = dice_.below(dice_.pick<size_t>({ 9, mtu + 1, 4 * mtu }));

	requests_.messages++;
	if (opcode == write_first || opcode == send_first) {
		plan_message(requests_, opcode, size, dice_.one_in(4),
			     aim_at(targets_.written, size));
	} else if (opcode == read_request) {
		const Remote from = aim_at(targets_.read, size);

		set_reth(plan_packet(requests_, opcode), { from.addr, from.rkey, size });
	} else {
		const Remote word = aim_at(targets_.words, 8, 8);
		Bytes &atomic = plan_packet(requests_, opcode), operands(16);

		set_reth(atomic, { word.addr, word.rkey, 8 });
		set_field(operands, 0, 8, dice_.any());
		add_payload(atomic, operands);
	}
}

void Forger::plan_response(std::span<const uint8_t> request)
{
	responses_.messages++;
	if (dice_.one_in(10 * calm))
		plan_packet(responses_, error_response);
	else if (request[0] == read_request)
		plan_message(responses_, read_response_first, get_reth(request).message_size,
			     false);
	else
		plan_packet(responses_, atomic_response);
}

Bytes Forger::data()
{
	while (requests_.planned.size() < 8)
		plan_request();

	Channel &channel = responses_.planned.empty() || dice_.one_in(2) ? requests_ : responses_;

	return channel
		.planned[(dice_.one_in(4) ? dice_.any() : channel.next++) % channel.planned.size()];
}

Bytes Forger::reply()
{
	const Heard about = heard_[dice_.below(heard_.size())];
	const uint8_t opcode = dice_.pick({ ack, sack, sack, nack });
	Bytes bytes =
		headers(opcode, qp_.qp_num, about.psn, (dice_.any() & flag_resent) | about.channel);
	const std::span body = std::span(bytes).subspan(bth_size);
	const uint32_t behind = dice_.below(8);

	if (opcode == ack) {
		set_field(body, 0, 4, 0x1f << 24 | (about.is_probe ? 0 : about.number));
		return bytes;
	}
	set_field(body, 4, 4, about.entropy);
	set_field(body, 8, 4, peer_qpn << 16 | (qp_.qp_num & 0xffff));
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

Bytes Forger::inquiry()
{
	const uint8_t opcode = dice_.pick({ probe, endpoint_request, endpoint_response });
	Bytes bytes = headers(opcode, opcode == probe ? qp_.qp_num : endpoint_qpn,
			      dice_.below(1 << 16), dice_.any() & (flag_ack_request | flag_resent));

	bytes[bth_size + 1] = dice_.below(2) << (opcode == endpoint_response ? 2 : 0);
	set_field(bytes, bth_size + 4, 4, dice_.pick<uint64_t>({ 0, 1, 3, dice_.any() }));
	return bytes;
}
