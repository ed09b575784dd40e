// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <optional>

#include <arpa/inet.h>

#include <fmt/core.h>

#include "../../common/amount.h"

namespace mrcctl {
namespace {

using namespace amounts;

constexpr unsigned number_bits = 64;
constexpr unsigned max_ev_bits = 8 * MRCNL_EV_SIZE;

// Those that are printed come first, from the greatest down.
constexpr Unit time_units[] = {
	{ "s", 1'000'000'000 }, { "ms", 1'000'000 },  { "us", 1'000 }, { "ns", 1 },
	{ "\u00b5s", 1'000 },	{ "\u03bcs", 1'000 },
};

[[noreturn]] void refuse(std::string_view what, std::string_view expected, std::string_view text)
{
	throw UsageError(fmt::format("{} must be {}, not \"{}\"", what, expected, text));
}

Quantity in_whole_units(uint64_t amount, std::span<const Unit> units)
{
	auto unit =
		std::ranges::find_if(units, [&](const Unit &u) { return amount % u.size == 0; });

	return { amount ? fmt::format("{}{}", amount / unit->size, unit->name) : "0", amount };
}

bool read_ipv6(std::string_view text, void *address)
{
	return text.find('\0') == text.npos &&
	       inet_pton(AF_INET6, std::string(text).c_str(), address) == 1;
}

bool is_ipv4(std::string_view text)
{
	return text.find(':') == text.npos;
}

std::string ntop(int family, const void *address)
{
	char text[INET6_ADDRSTRLEN];

	return inet_ntop(family, address, text, sizeof(text));
}

bool bit_at(const uint8_t *bytes, unsigned place)
{
	return bytes[place / 8] & 0x80 >> place % 8;
}

bool zero_from(const uint8_t *bytes, unsigned first, unsigned end)
{
	for (unsigned place = first; place < end; place++)
		if (bit_at(bytes, place))
			return false;
	return true;
}

} // namespace

bool same_word(std::string_view a, std::string_view b)
{
	return std::ranges::equal(a, b, [](unsigned char x, unsigned char y) {
		return std::tolower(x) == std::tolower(y);
	});
}

std::vector<std::string_view> split(std::string_view text, char separator)
{
	std::vector<std::string_view> parts;

	for (size_t start = 0; start <= text.size();) {
		size_t end = std::min(text.find(separator, start), text.size());

		parts.push_back(trim(text.substr(start, end - start)));
		start = end + 1;
	}
	return parts;
}

uint64_t parse_number(std::string_view what, std::string_view text, uint64_t min, uint64_t max)
{
	std::optional<uint64_t> value = read_number(text);

	if (!value || *value < min || *value > max)
		refuse(what, fmt::format("a number from {} to {}", min, max), text);
	return *value;
}

Quantity hex(uint64_t number)
{
	return { fmt::format("{:#x}", number), number };
}

int32_t parse_signed(std::string_view what, std::string_view text)
{
	if (!text.starts_with('-'))
		return parse_number(what, text, 0, INT32_MAX);
	return -static_cast<int64_t>(parse_number(fmt::format("{} after its minus", what),
						  text.substr(1), 0, INT32_MAX + 1ULL));
}

Quantity signed_number(int64_t number)
{
	return { std::to_string(number), number };
}

bool parse_switch(std::string_view what, std::string_view text)
{
	static constexpr const char *words[] = {
		"off", "on", "false", "true", "no", "yes", "0", "1"
	};

	for (size_t i = 0; i < std::size(words); i++)
		if (same_word(text, words[i]))
			return i % 2;
	refuse(what, "on or off", text);
}

uint32_t parse_name(std::string_view what, std::string_view text, Names names)
{
	std::string choices;

	for (uint32_t i = 0; i < names.size(); i++) {
		if (same_word(text, names[i]))
			return i;
		choices += !i ? "" : i + 1 < names.size() ? ", " : " or ";
		choices += names[i];
	}
	refuse(what, choices, text);
}

const char *name_of(uint64_t value, Names names)
{
	return value < names.size() ? names[value] : "unknown";
}

uint32_t parse_flags(std::string_view what, std::string_view text, Names names)
{
	uint32_t flags = 0;

	if (!same_word(text, "none"))
		for (std::string_view part : split(text, ','))
			flags |= 1U << parse_name(fmt::format("each of {}", what), part, names);
	return flags;
}

Words flag_names(uint32_t flags, Names names)
{
	Words words;

	for (uint64_t bit : set_bits(flags))
		words.emplace_back(name_of(bit, names));
	return words;
}

uint64_t parse_time(std::string_view what, std::string_view text, uint64_t max)
{
	if (std::optional<uint64_t> time = read_amount(text, time_units, max))
		return *time;
	refuse(what, fmt::format("a time such as 12us, of at most {}", rounded_time(max).text),
	       text);
}

Quantity exact_time(uint64_t nanoseconds)
{
	return in_whole_units(nanoseconds, time_units);
}

Quantity rounded_time(uint64_t nanoseconds)
{
	if (nanoseconds < 1000)
		return exact_time(nanoseconds);

	const Unit *unit = std::ranges::find_if(
		time_units, [&](const Unit &u) { return nanoseconds >= u.size; });
	double amount = static_cast<double>(nanoseconds) / unit->size;
	int decimals = amount < 10 ? 2 : amount < 100 ? 1 : 0;

	return { fmt::format("{:.{}f}{}", amount, decimals, unit->name), nanoseconds };
}

uint64_t parse_rate(std::string_view what, std::string_view text)
{
	constexpr uint64_t k = 1000, m = k * k, g = k * m, t = k * g;
	constexpr Unit units[] = { { "k", k }, { "m", m }, { "g", g }, { "t", t } };
	std::string_view rest = text;

	for (std::string_view ending : { "bit/s", "bit", "bps", "b/s", "bE" })
		if (rest.size() > ending.size() &&
		    same_word(rest.substr(rest.size() - ending.size()), ending)) {
			rest.remove_suffix(ending.size());
			break;
		}

	std::optional<uint64_t> rate = read_amount(rest, units, 100 * t);

	// With a capital it would be bytes.
	if (!rate || !*rate || text.ends_with("B/s") || text.ends_with("Bps"))
		refuse(what, "a rate in bits, such as 100gbit", text);
	return *rate;
}

Quantity rounded_rate(uint64_t bits_per_second)
{
	constexpr const char *units[] = { "bit", "kbit", "mbit", "gbit", "tbit" };
	auto amount = static_cast<double>(bits_per_second);
	size_t unit = 0;

	for (; amount >= 999.5 && unit + 1 < std::size(units); unit++)
		amount /= 1000;
	return { fmt::format("{:.3g}{}", amount, units[unit]), bits_per_second };
}

Quantity percentage(double share)
{
	double rounded = std::round(share * 1000) / 1000;

	return { fmt::format("{:g}%", 100 * rounded), rounded };
}

uint64_t parse_size(std::string_view what, std::string_view text, uint64_t max)
{
	if (std::optional<uint64_t> size = read_amount(text, size_units, max))
		return *size;
	refuse(what, fmt::format("a size such as 64KiB, of at most {}", exact_size(max).text),
	       text);
}

Quantity exact_size(uint64_t bytes)
{
	return in_whole_units(bytes, size_units);
}

uint32_t parse_ratio(std::string_view what, std::string_view text, uint32_t max)
{
	std::string_view unit = text;
	std::optional<double> amount = take_amount(unit);
	double value = amount.value_or(0) / (unit == "%" ? 100 : 1);

	if (!amount || (!unit.empty() && unit != "%") || value > max)
		refuse(what, fmt::format("a ratio from 0 to {}, such as 0.8 or 80%", max), text);

	// 0 stands for a default, so nothing else may become it.
	return std::max<long>(std::lround(value * MRCNL_RATIO_ONE), value > 0);
}

// The shortest decimal that means the same.
Quantity ratio(uint32_t units)
{
	for (double scale = 1;; scale *= 10) {
		double value = std::round(units * scale / MRCNL_RATIO_ONE) / scale;

		if (std::lround(value * MRCNL_RATIO_ONE) == units)
			return { fmt::format("{:.{}f}", value, std::lround(std::log10(scale))),
				 value };
	}
}

in6_addr parse_address(std::string_view what, std::string_view text)
{
	in6_addr address;

	if (!read_ipv6(fmt::format("{}{}", is_ipv4(text) ? "::ffff:" : "", text), &address) ||
	    (is_ipv4(text) && !IN6_IS_ADDR_V4MAPPED(&address)))
		refuse(what, "an IPv6 or IPv4 address", text);
	return address;
}

std::string address_text(const in6_addr &address)
{
	if (IN6_IS_ADDR_V4MAPPED(&address))
		return ntop(AF_INET, &address.s6_addr[mapped_prefix_bits / 8]);
	return ntop(AF_INET6, &address);
}

Prefix parse_prefix(std::string_view what, std::string_view text)
{
	size_t slash = text.find('/');
	unsigned implied = is_ipv4(text) ? mapped_prefix_bits : 0;
	Prefix prefix = { parse_address(what, text.substr(0, slash)), address_bits };

	if (slash != text.npos)
		prefix.length =
			implied + parse_number(fmt::format("the length of {}", what),
					       text.substr(slash + 1), 0, address_bits - implied);
	if (!zero_from(prefix.address.s6_addr, prefix.length, address_bits))
		throw UsageError(
			fmt::format("{} has bits set beyond its length: \"{}\"", what, text));
	return prefix;
}

std::string prefix_text(const Prefix &prefix)
{
	unsigned implied = IN6_IS_ADDR_V4MAPPED(&prefix.address) ? mapped_prefix_bits : 0;

	return fmt::format("{}/{}", address_text(prefix.address), prefix.length - implied);
}

Prefix prefix_of(const mrcnl_route &route)
{
	return { route.prefix, route.prefix_length };
}

mrcnl_bytes parse_path(std::string_view what, std::string_view text)
{
	mrcnl_bytes path = {};

	if (same_word(text, "none"))
		return path;
	for (std::string_view part : split(text, ',')) {
		if (path.length == sizeof(path.bytes) || !read_ipv6(part, path.bytes + path.length))
			refuse(what, "an IPv6 address, or two with a comma between", text);
		path.length += sizeof(in6_addr);
	}
	return path;
}

Words path_words(const mrcnl_bytes &path)
{
	Words words;

	for (size_t start = 0; start < path.length; start += sizeof(in6_addr))
		words.push_back(ntop(AF_INET6, path.bytes + start));
	return words;
}

mrcnl_bytes parse_slots(std::string_view what, std::string_view text)
{
	mrcnl_bytes slots = {};

	if (same_word(text, "none"))
		return slots;
	for (std::string_view part : split(text, ',')) {
		if (slots.length == MRCNL_MAX_FIELDS)
			refuse(what, fmt::format("at most {} widths", MRCNL_MAX_FIELDS), text);
		slots.bytes[slots.length++] =
			parse_number(fmt::format("each of {}", what), part, 1, UINT8_MAX);
	}
	return slots;
}

Numbers slot_widths(const mrcnl_bytes &slots)
{
	return { slots.bytes, slots.bytes + slots.length };
}

unsigned ev_bits(const mrcnl_profile &profile, const mrcnl_format *format)
{
	unsigned bits = 0;

	if (profile.mode == MRC_PROFILE_MODE_AUTO)
		return port_bits;
	if (!profile.fields.count && !format)
		return max_ev_bits;

	if (profile.fields.count)
		for (const mrcnl_field &field :
		     std::span(profile.fields.items, profile.fields.count))
			bits += std::popcount(field.mask);
	else
		for (uint64_t width : slot_widths(format->slots))
			bits += width;
	return std::min(bits, max_ev_bits);
}

void parse_ev_value(std::string_view what, std::string_view text, unsigned bits, uint8_t *value)
{
	if (bits > number_bits || text.find(':') != text.npos) {
		mrcnl_bytes path = parse_path(what, text);

		if (!path.length || !zero_from(path.bytes, bits, max_ev_bits))
			refuse(what, fmt::format("a path that uses only its first {} bits", bits),
			       text);
		std::memcpy(value, path.bytes, MRCNL_EV_SIZE);
		return;
	}

	uint64_t number =
		parse_number(what, text, 0, bits ? UINT64_MAX >> (number_bits - bits) : 0);

	std::memset(value, 0, MRCNL_EV_SIZE);
	for (unsigned place = 0; place < bits; place++)
		if (number >> (bits - 1 - place) & 1)
			value[place / 8] |= 0x80 >> place % 8;
}

std::string ev_value_text(const uint8_t *value, unsigned bits)
{
	uint64_t number = 0;

	if (bits > number_bits || !zero_from(value, bits, max_ev_bits)) {
		bool two = bits > address_bits || !zero_from(value, address_bits, max_ev_bits);
		mrcnl_bytes path = { two ? MRCNL_EV_SIZE : address_bits / 8, {} };

		std::memcpy(path.bytes, value, MRCNL_EV_SIZE);
		return to_text(path_words(path));
	}

	for (unsigned place = 0; place < bits; place++)
		number = number << 1 | bit_at(value, place);
	return hex(number).text;
}

mrcnl_ev parse_ev(std::string_view what, std::string_view text, unsigned bits)
{
	size_t slash = text.find('/');
	mrcnl_ev ev = {};

	if (same_word(text, "empty"))
		return ev;
	if (slash == text.npos)
		refuse(what, "PLANE/VALUE, such as 1/0x2a", text);

	ev.plane = parse_number(fmt::format("the plane of {}", what), text.substr(0, slash), 1,
				MRCNL_MAX_PLANES);
	parse_ev_value(fmt::format("the value of {}", what), text.substr(slash + 1), bits,
		       ev.value);
	return ev;
}

std::string ev_text(const mrcnl_ev &ev, unsigned bits)
{
	return ev.plane ? fmt::format("{}/{}", ev.plane, ev_value_text(ev.value, bits)) : "empty";
}

} // namespace mrcctl
