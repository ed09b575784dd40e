// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Any format, fields and template: what passes the checks must agree with a model, bit by bit.
#include <algorithm>
#include <bit>

#include "input.h"

extern "C" {
#include "proto/path/expand.h"
}

namespace fuzz {
namespace {

using Ev = std::array<u8, MRC_EV_BYTES>;
constexpr unsigned ev_bits = 8 * MRC_EV_BYTES;

bool bit_at(const Ev &ev, unsigned offset)
{
	return ev.at(offset / 8) & 0x80 >> offset % 8;
}

void set_bit(Ev &ev, unsigned offset, bool value)
{
	ev.at(offset / 8) ^= (bit_at(ev, offset) != value) << (7 - offset % 8);
}

Ev any_ev(Input &input)
{
	Ev ev{};

	input.fill(ev.data(), input.between(0, ev.size()));
	return ev;
}

class Profile {
public:
	// Most fields are made to fit, or few inputs would get past the check.
	explicit Profile(Input &input)
	{
		slots_.count = input.between(0, MRC_MAX_EV_FIELDS + 1);
		fields_.count = input.between(0, slots_.count + 1);
		for (unsigned i = 0; i < std::min<u8>(slots_.count, MRC_MAX_EV_FIELDS); i++) {
			mrc_ev_field &field = fields_.field[i];

			field = { input.between(0, 40), input.any<u32>(), input.any<u32>(),
				  static_cast<u32>(input.magnitude(32)), input.any<u32>() };
			slots_.width[i] = field.width + input.between(0, 255);
			if (input.byte() == 0xff)
				continue;
			field.width = std::clamp(field.width, 1U, 32U);
			slots_.width[i] = field.width + slots_.width[i] % 4;
			field.init &= (1ULL << field.width) - 1;
			field.mask &= (1ULL << field.width) - 1;
			field.max &= (1ULL << std::popcount(field.mask)) - 1;
			field.min = std::min(field.min, field.max);
		}
	}

	bool valid() const
	{
		return !mrc_ev_check_fields(&slots_, &fields_);
	}

	void check_expansion(const Ev &compact) const
	{
		unsigned used = fields_.count ? 0 : mrc_ev_slots_width(&slots_), slot_end = 0;
		Ev expected = fields_.count ? Ev{} : compact, expanded;
		bool fits = true;

		for (unsigned i = 0; i < fields_.count; i++) {
			const mrc_ev_field &field = fields_.field[i];

			slot_end += slots_.width[i];
			for (unsigned bit = field.width; bit--;)
				set_bit(expected, slot_end - 1 - bit,
					field.mask >> bit & 1 ? bit_at(compact, used++) :
								field.init >> bit & 1);
		}
		expanded.fill(0xaa);
		mrc_ev_expand(&slots_, &fields_, compact.data(), expanded.data());
		require(expanded == expected, "each bit goes to its place");

		while (used < ev_bits)
			fits &= !bit_at(compact, used++);
		require(mrc_ev_fits(&slots_, &fields_, compact.data()) == fits,
			"an EV fits if it has no bit to spare");
	}

	// A few neighbours stand for all, since the EVs come in rising order.
	void check_generation(Input &input) const
	{
		const u32 count = mrc_ev_choices(&fields_, input.between(1, 0x10000));
		const u64 seed = input.any<u64>();

		require(count, "there is a choice");

		const u32 first = input.between(0, count - 1);
		Ev before{}, ev;

		for (u32 index = first; index < std::min(first + 4, count); index++) {
			ev.fill(0xaa);
			mrc_ev_generate(&fields_, seed, index, count, ev.data());
			require(index == first || before < ev, "generated EVs differ");
			require(mrc_ev_fits(&slots_, &fields_, ev.data()), "a generated EV fits");
			check_ranges(ev);
			before = ev;
		}
	}

private:
	void check_ranges(const Ev &compact) const
	{
		unsigned offset = 0;

		for (unsigned i = 0; i < fields_.count; i++) {
			const mrc_ev_field &field = fields_.field[i];
			u32 value = 0;

			for (int left = std::popcount(field.mask); left; left--)
				value = value << 1 | bit_at(compact, offset++);
			require(!field.max || (value >= field.min && value <= field.max),
				"a generated field is in its range");
		}
	}

	mrc_ev_slots slots_{};
	mrc_ev_fields fields_{};
};

void check_template(Input &input)
{
	const Ev bytes = any_ev(input);
	const u8 plane = input.between(1, MRC_MAX_PLANES);
	const u16 port = input.any<u16>();
	unsigned __int128 address = 0;
	std::array<u8, 16> peer;
	Ev expected = bytes, path;
	mrc_template tmpl{};

	input.fill(peer.data(), peer.size());
	for (const u8 byte : peer)
		address = address << 8 | byte;
	std::copy(bytes.begin(), bytes.end(), tmpl.bytes);
	tmpl.has_srh = input.flag();
	tmpl.patch_count = input.between(0, MRC_MAX_PATCHES + 1);
	for (unsigned i = 0; i < std::min<u8>(tmpl.patch_count, MRC_MAX_PATCHES); i++)
		tmpl.patches[i] = { static_cast<u8>(input.between(0, MRC_PATCH_PEER + 1)),
				    input.byte(), static_cast<u8>(input.byte() + 1), input.byte(),
				    input.any<s32>() };
	if (mrc_template_check(&tmpl))
		return;

	for (unsigned i = 0; i < tmpl.patch_count; i++) {
		const mrc_patch &patch = tmpl.patches[i];
		const unsigned __int128 sources[] = { plane, port, address };
		const auto value = (sources[patch.source] >> patch.shift) + patch.add;

		require(tmpl.has_srh || patch.offset + patch.width <= 128,
			"without an SRH, only the address is patched");
		for (unsigned bit = 0; bit < patch.width; bit++)
			set_bit(expected, patch.offset + patch.width - 1 - bit, value >> bit & 1);
	}
	mrc_template_apply(&tmpl, peer.data(), plane, port, path.data());
	require(path == expected, "a patch changes its own bits and no others");
}

} // namespace
} // namespace fuzz

extern "C" int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	fuzz::Input input(bytes, size);

	if (input.flag()) {
		fuzz::check_template(input);
	} else if (const fuzz::Profile profile(input); profile.valid()) {
		profile.check_expansion(fuzz::any_ev(input));
		profile.check_generation(input);
	}
	return 0;
}
