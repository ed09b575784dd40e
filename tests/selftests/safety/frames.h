/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Forges MRC packets, from the IP header on, with no code of the driver's.
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <span>
#include <vector>

using Bytes = std::vector<uint8_t>;

enum Opcode : uint8_t {
	send_first = 0xc0,
	send_middle = 0xc1,
	send_last = 0xc2,
	send_last_imm = 0xc3,
	send_only = 0xc4,
	send_only_imm = 0xc5,
	write_first = 0xc6,
	write_middle = 0xc7,
	write_last = 0xc8,
	write_last_imm = 0xc9,
	write_only = 0xca,
	write_only_imm = 0xcb,
	read_request = 0xcc,
	read_response_first = 0xcd,
	read_response_middle = 0xce,
	read_response_last = 0xcf,
	read_response_only = 0xd0,
	ack = 0xd1,
	atomic_response = 0xd2,
	cmp_swap = 0xd3,
	fetch_add = 0xd4,
	error_response = 0xd5,
	endpoint_request = 0xd8,
	endpoint_response = 0xd9,
	ud_send = 0xda,
	ud_send_imm = 0xdb,
	sack = 0xdc,
	nack = 0xdd,
	probe = 0xde,
	ud_ack = 0xdf,
};

constexpr uint16_t mrc_port = 4791;
constexpr uint32_t datagram_qpn = 1, endpoint_qpn = 2;
constexpr uint32_t psn_mask = 0xffffff;
constexpr size_t udp_size = 8, bth_size = 12, icrc_size = 4;
// A new device's DSCPs.
constexpr uint8_t dscp_data = 26, dscp_trimmed = 49, dscp_trimmed_last_hop = 50;
// Byte 8 of the BTH.
constexpr uint8_t flag_ack_request = 0x80, flag_resent = 0x20, flag_timestamp = 0x10;
constexpr uint8_t flag_response = 0x01;

// Big-endian fields of up to 8 bytes.
uint64_t get_field(std::span<const uint8_t> bytes, size_t at, size_t size);
void set_field(std::span<uint8_t> bytes, size_t at, size_t size, uint64_t value);

// An IPv4 address comes out mapped.
in6_addr address(const char *text);

bool is_write(uint8_t opcode);
bool is_send(uint8_t opcode);
bool is_read_response(uint8_t opcode);
// Whether it takes a PSN.
bool is_data(uint8_t opcode);
// From the BTH to the payload. @flags is byte 8 of the BTH.
size_t header_size(uint8_t opcode, uint8_t flags);

// The headers of any packet, with zeros after the BTH.
Bytes headers(uint8_t opcode, uint32_t qpn, uint32_t psn, uint8_t flags = 0);

struct Reth {
	uint64_t address;
	uint32_t key;
	uint32_t message_size;
};

// Of a WRITE, a READ or an atomic.
void set_reth(Bytes &request, const Reth &reth);
Reth get_reth(std::span<const uint8_t> request);

// Of a SEND or a READ response.
void set_oeth(Bytes &segment, uint32_t offset, uint32_t message_size);
uint32_t get_offset(std::span<const uint8_t> segment);

struct Deth {
	uint32_t qkey;
	uint32_t source_qpn;
	uint32_t dest_qpn;
	uint64_t id;
};

// A UD SEND, from the BTH on.
Bytes ud_packet(const Deth &deth, std::span<const uint8_t> payload, bool with_imm = false);
Deth get_deth(std::span<const uint8_t> packet);

// Pads it too.
void add_payload(Bytes &packet, std::span<const uint8_t> payload);

struct Envelope {
	in6_addr from;
	in6_addr to;
	uint8_t tos = dscp_data << 2;
	uint32_t entropy = 0xc000;
};

// Adds IP and UDP headers and the ICRC.
Bytes datagram(const Envelope &envelope, const Bytes &transport);
// Where the BTH is in a packet that is not encapsulated.
size_t bth_offset(const Bytes &packet);
// Makes the IPv4 checksum and the ICRC right again after a change.
void seal(Bytes &packet);
// As SRv6 would. @from is the outer source.
Bytes encapsulate(const Bytes &packet, const in6_addr &from, bool with_srh);
// As a switch would, to the outermost header.
void trim(Bytes &packet, size_t size, uint8_t dscp);
