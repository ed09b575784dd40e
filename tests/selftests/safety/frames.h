/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Forges MRC packets, from the IP header on, with no code of the driver's.
#pragma once

#include <netinet/in.h>

#include <cstdint>
#include <span>
#include <vector>

using Bytes = std::vector<uint8_t>;

enum Opcode : uint8_t {
	write_first = 0xc6,
	write_middle = 0xc7,
	write_last = 0xc8,
	write_last_imm = 0xc9,
	write_only = 0xca,
	write_only_imm = 0xcb,
	ack = 0xd1,
	endpoint_request = 0xd8,
	endpoint_response = 0xd9,
	sack = 0xdc,
	nack = 0xdd,
	probe = 0xde,
};

constexpr uint16_t mrc_port = 4791;
constexpr uint32_t endpoint_qpn = 2;
constexpr uint32_t psn_mask = 0xffffff;
constexpr size_t udp_size = 8, bth_size = 12, icrc_size = 4;
// A new device's DSCPs.
constexpr uint8_t dscp_data = 26, dscp_trimmed = 49, dscp_trimmed_last_hop = 50;
// Byte 8 of the BTH.
constexpr uint8_t flag_ack_request = 0x80, flag_resent = 0x20, flag_timestamp = 0x10;

// Big-endian fields of up to 8 bytes.
uint64_t get_field(std::span<const uint8_t> bytes, size_t at, size_t size);
void set_field(std::span<uint8_t> bytes, size_t at, size_t size, uint64_t value);

// An IPv4 address comes out mapped.
in6_addr address(const char *text);

bool is_write(uint8_t opcode);
// From the BTH to the payload. @flags is byte 8 of the BTH.
size_t header_size(uint8_t opcode, uint8_t flags);

// The headers of any packet, with zeros after the BTH.
Bytes headers(uint8_t opcode, uint32_t qpn, uint32_t psn, uint8_t flags = 0);

struct Reth {
	uint64_t address;
	uint32_t key;
	uint32_t message_size;
};

// Fill in a WRITE's headers. The second pads the payload.
void set_reth(Bytes &write, const Reth &reth);
void add_payload(Bytes &write, std::span<const uint8_t> payload);
Reth get_reth(std::span<const uint8_t> write);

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
