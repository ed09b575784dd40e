/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Values as people write them, on the command line and in files. What is printed parses back
// to the same value, and letter case never matters. Parsers throw a UsageError that names `what`.
#pragma once

#include <span>
#include <string_view>

#include "arguments.h"
#include "mrcnl.h"
#include "output.h"

namespace mrcctl {

constexpr unsigned port_bits = 16;
constexpr unsigned address_bits = 128;
// Before the IPv4 address in a mapped one.
constexpr unsigned mapped_prefix_bits = 96;

bool same_word(std::string_view a, std::string_view b);
std::vector<std::string_view> split(std::string_view text, char separator);

// Decimal, or hexadecimal after 0x.
uint64_t parse_number(std::string_view what, std::string_view text, uint64_t min, uint64_t max);
Quantity hex(uint64_t number);
int32_t parse_signed(std::string_view what, std::string_view text);
Quantity signed_number(int64_t number);

// on, true, yes or 1; off, false, no or 0.
bool parse_switch(std::string_view what, std::string_view text);

// The names of an enum's values, from 0.
using Names = std::span<const char *const>;
uint32_t parse_name(std::string_view what, std::string_view text, Names names);
const char *name_of(uint64_t value, Names names);
// A mask, from the names of its bits with commas between, or "none".
uint32_t parse_flags(std::string_view what, std::string_view text, Names names);
Words flag_names(uint32_t flags, Names names);

// Nanoseconds, from 12us or 1.5ms: ns, us, ms or s. Only 0 needs no unit.
uint64_t parse_time(std::string_view what, std::string_view text, uint64_t max);
Quantity exact_time(uint64_t nanoseconds);
// For measurements: text has three or four digits.
Quantity rounded_time(uint64_t nanoseconds);

// Bytes, from 4096, 64KiB or 1.5M. K, M and G are powers of 1024, and KB, MB and GB of 1000.
uint64_t parse_size(std::string_view what, std::string_view text, uint64_t max);
Quantity exact_size(uint64_t bytes);

// Bits a second, from 100gbit, 400G or 2.5Gb/s.
uint64_t parse_rate(std::string_view what, std::string_view text);
Quantity rounded_rate(uint64_t bits_per_second);

// A measured share, as in 12.5%. JSON gives 0.125.
Quantity percentage(double share);

// In units of 1 / MRCNL_RATIO_ONE, from 0.8 or 80%. `max` is a whole number.
uint32_t parse_ratio(std::string_view what, std::string_view text, uint32_t max);
Quantity ratio(uint32_t units);

// IPv6, or IPv4, which is mapped.
in6_addr parse_address(std::string_view what, std::string_view text);
std::string address_text(const in6_addr &address);

struct Prefix {
	in6_addr address;
	uint32_t length; // of the IPv6 form
};

// ADDRESS/LENGTH, or an address alone for one host.
Prefix parse_prefix(std::string_view what, std::string_view text);
std::string prefix_text(const Prefix &prefix);
Prefix prefix_of(const mrcnl_route &route);

// An SRv6 path or template: DESTINATION, or DESTINATION,SEGMENT with an SRH; or "none".
mrcnl_bytes parse_path(std::string_view what, std::string_view text);
Words path_words(const mrcnl_bytes &path);

// The widths of a format's slots: 8,12,12, or "none".
mrcnl_bytes parse_slots(std::string_view what, std::string_view text);
Numbers slot_widths(const mrcnl_bytes &slots);

// The bits in a profile's compact EVs. `format` is null if it has none.
unsigned ev_bits(const mrcnl_profile &profile, const mrcnl_format *format);
// A compact EV of so many bits: up to 64 as a number, and any as an SRv6 path.
void parse_ev_value(std::string_view what, std::string_view text, unsigned bits, uint8_t *value);
std::string ev_value_text(const uint8_t *value, unsigned bits);
// PLANE/VALUE, as in 1/0x2a or 2/fcbb:bb00:105::, or "empty".
mrcnl_ev parse_ev(std::string_view what, std::string_view text, unsigned bits);
std::string ev_text(const mrcnl_ev &ev, unsigned bits);

} // namespace mrcctl
