// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "frames.h"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <string>

namespace {

constexpr size_t ipv4_size = 20, ipv6_size = 40, srh_size = 24;

constexpr auto crc_table = [] {
	std::array<uint32_t, 256> table = {};

	for (uint32_t byte = 0; byte < table.size(); byte++) {
		table[byte] = byte;
		for (int bit = 0; bit < 8; bit++)
			table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320 : 0);
	}
	return table;
}();

uint32_t crc32(uint32_t crc, std::span<const uint8_t> bytes)
{
	for (const uint8_t byte : bytes)
		crc = crc >> 8 ^ crc_table[(crc ^ byte) & 0xff];
	return crc;
}

bool is_ipv4(const Bytes &packet)
{
	return packet[0] >> 4 == 4;
}

void sum_ipv4_header(Bytes &packet)
{
	uint32_t sum = 0;

	set_field(packet, 10, 2, 0);
	for (size_t at = 0; at < ipv4_size; at += 2)
		sum += get_field(packet, at, 2);
	set_field(packet, 10, 2, ~(sum % 0xffff));
}

Bytes ipv4_header(const Envelope &envelope, size_t payload)
{
	Bytes header = { 0x45, envelope.tos, 0, 0, 0, 0, 0x40, 0, 64, IPPROTO_UDP, 0, 0 };

	set_field(header, 2, 2, ipv4_size + payload);
	for (const in6_addr &end : { envelope.from, envelope.to })
		header.insert(header.end(), end.s6_addr + 12, end.s6_addr + 16);
	return header;
}

Bytes ipv6_header(const Envelope &envelope, size_t payload, uint8_t next)
{
	Bytes header = { 0, 0, 0, 0, 0, 0, next, 64 };

	set_field(header, 0, 4, 6 << 28 | envelope.tos << 20 | envelope.entropy >> 16);
	set_field(header, 4, 2, payload);
	for (const in6_addr &end : { envelope.from, envelope.to })
		header.insert(header.end(), end.s6_addr, end.s6_addr + 16);
	return header;
}

// What follows the BTH, the METH and any TSETH of a data packet.
size_t body_offset(uint8_t flags)
{
	return bth_size + (flags & flag_timestamp ? 8 : 4);
}

} // namespace

uint64_t get_field(std::span<const uint8_t> bytes, size_t at, size_t size)
{
	uint64_t value = 0;

	for (const uint8_t byte : bytes.subspan(at, size))
		value = value << 8 | byte;
	return value;
}

void set_field(std::span<uint8_t> bytes, size_t at, size_t size, uint64_t value)
{
	for (; size--; value >>= 8)
		bytes[at + size] = value;
}

in6_addr address(const char *text)
{
	in6_addr result = {};

	if (!inet_pton(AF_INET6, text, &result))
		inet_pton(AF_INET6, (std::string("::ffff:") + text).c_str(), &result);
	return result;
}

bool is_write(uint8_t opcode)
{
	return opcode >= write_first && opcode <= write_only_imm;
}

bool is_send(uint8_t opcode)
{
	return opcode >= send_first && opcode <= send_only_imm;
}

bool is_read_response(uint8_t opcode)
{
	return opcode >= read_response_first && opcode <= read_response_only;
}

bool is_data(uint8_t opcode)
{
	return opcode >= send_first && opcode <= error_response && opcode != ack;
}

size_t header_size(uint8_t opcode, uint8_t flags)
{
	const size_t body = body_offset(flags);

	switch (opcode) {
	case write_last_imm:
	case write_only_imm:
		return body + 20;
	case read_request:
	case cmp_swap:
	case fetch_add:
		return body + 16;
	case send_last_imm:
	case send_only_imm:
		return body + 12;
	case error_response:
		return body;
	case ud_send_imm:
		return bth_size + 24;
	case ud_ack:
		return bth_size + 8;
	case ack:
		return bth_size + 4;
	case endpoint_request:
	case probe:
		return bth_size + 16;
	case nack:
	case ud_send:
		return bth_size + 20;
	case endpoint_response:
	case sack:
		return bth_size + 36;
	default:
		return is_write(opcode) ? body + 16 : is_data(opcode) ? body + 8 : bth_size;
	}
}

Bytes headers(uint8_t opcode, uint32_t qpn, uint32_t psn, uint8_t flags)
{
	Bytes bytes(header_size(opcode, flags));

	bytes[0] = opcode;
	set_field(bytes, 2, 2, 0xffff);
	set_field(bytes, 5, 3, qpn);
	bytes[8] = flags;
	set_field(bytes, 9, 3, psn);
	return bytes;
}

void set_reth(Bytes &request, const Reth &reth)
{
	const size_t at = body_offset(request[8]);

	set_field(request, at, 8, reth.address);
	set_field(request, at + 8, 4, reth.key);
	set_field(request, at + 12, 4, reth.message_size);
}

Reth get_reth(std::span<const uint8_t> request)
{
	const size_t at = body_offset(request[8]);

	return { get_field(request, at, 8), static_cast<uint32_t>(get_field(request, at + 8, 4)),
		 static_cast<uint32_t>(get_field(request, at + 12, 4)) };
}

void set_oeth(Bytes &segment, uint32_t offset, uint32_t message_size)
{
	set_field(segment, body_offset(segment[8]), 8, uint64_t{ offset } << 32 | message_size);
}

uint32_t get_offset(std::span<const uint8_t> segment)
{
	return get_field(segment, body_offset(segment[8]), 4);
}

Bytes ud_packet(const Deth &deth, std::span<const uint8_t> payload, bool with_imm)
{
	Bytes packet = headers(with_imm ? ud_send_imm : ud_send, datagram_qpn, 0);

	set_field(packet, bth_size, 4, deth.qkey);
	set_field(packet, bth_size + 4, 4, deth.source_qpn);
	set_field(packet, bth_size + 8, 4, deth.dest_qpn);
	set_field(packet, bth_size + 12, 8, deth.id);
	add_payload(packet, payload);
	return packet;
}

Deth get_deth(std::span<const uint8_t> packet)
{
	const auto word = [&](size_t at) -> uint32_t {
		return get_field(packet, bth_size + at, 4);
	};

	return { word(0), word(4), word(8), get_field(packet, bth_size + 12, 8) };
}

void add_payload(Bytes &packet, std::span<const uint8_t> payload)
{
	const size_t pad = -payload.size() & 3;

	packet[1] |= pad << 4;
	packet.insert(packet.end(), payload.begin(), payload.end());
	packet.resize(packet.size() + pad);
}

Bytes datagram(const Envelope &envelope, const Bytes &transport)
{
	const size_t size = udp_size + transport.size() + icrc_size;
	Bytes packet = IN6_IS_ADDR_V4MAPPED(&envelope.to) ?
			       ipv4_header(envelope, size) :
			       ipv6_header(envelope, size, IPPROTO_UDP);
	const size_t udp = packet.size();

	packet.resize(udp + size);
	set_field(packet, udp, 2, envelope.entropy);
	set_field(packet, udp + 2, 2, mrc_port);
	set_field(packet, udp + 4, 2, size);
	std::copy(transport.begin(), transport.end(), &packet[udp + udp_size]);
	seal(packet);
	return packet;
}

size_t bth_offset(const Bytes &packet)
{
	return (is_ipv4(packet) ? ipv4_size : ipv6_size) + udp_size;
}

void seal(Bytes &packet)
{
	const size_t bth = bth_offset(packet);

	if (is_ipv4(packet))
		sum_ipv4_header(packet);
	if (packet.size() < bth + bth_size + icrc_size)
		return;

	Bytes masked(packet.begin(), packet.end() - icrc_size);
	if (is_ipv4(packet)) {
		masked[1] = masked[8] = masked[10] = masked[11] = 0xff;
	} else {
		set_field(masked, 0, 4, masked[0] << 24 | 0x0fffffff);
		masked[7] = 0xff;
	}
	masked[bth - 2] = masked[bth - 1] = masked[bth + 4] = 0xff;

	const uint32_t icrc = ~crc32(crc32(~0U, Bytes(8, 0xff)), masked);
	set_field(packet, masked.size(), icrc_size, __builtin_bswap32(icrc));
}

Bytes encapsulate(const Bytes &packet, const in6_addr &from, bool with_srh)
{
	const Envelope envelope = { from, address("fcbb:bb00:1::"),
				    static_cast<uint8_t>(get_field(packet, 0, 2) >> 4) };
	Bytes outer = ipv6_header(envelope, (with_srh ? srh_size : 0) + packet.size(),
				  with_srh ? int{ IPPROTO_ROUTING } : IPPROTO_IPV6);

	if (with_srh) {
		outer.insert(outer.end(), { IPPROTO_IPV6, srh_size / 8 - 1, 4, 0, 0, 0, 0, 0 });
		outer.insert(outer.end(), envelope.to.s6_addr, envelope.to.s6_addr + 16);
	}
	outer.insert(outer.end(), packet.begin(), packet.end());
	return outer;
}

void trim(Bytes &packet, size_t size, uint8_t dscp)
{
	packet.resize(std::min(std::max(size, ipv6_size), packet.size()));
	if (is_ipv4(packet)) {
		packet[1] = dscp << 2;
		set_field(packet, 2, 2, packet.size());
		sum_ipv4_header(packet);
	} else {
		set_field(packet, 0, 2, (get_field(packet, 0, 2) & 0xf00f) | dscp << 6);
		set_field(packet, 4, 2, packet.size() - ipv6_size);
	}
}
