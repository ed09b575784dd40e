// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <linux/bitops.h>
#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/string.h>

#include "entropy.h"
#include "expand.h"

#define EV_BITS (MRC_EV_BYTES * 8)
#define ADDRESS_BITS 128
#define MAX_FIELD_BITS 32
/* Generation spreads its EVs over this many combinations, and draws the fields beyond. */
#define MAX_SPREAD BIT_ULL(47)

static u32 get_bits(const u8 *bytes, u32 offset, u32 width)
{
	u32 value = 0;

	for (; width; width--, offset++)
		value = value << 1 | (bytes[offset / 8] >> (7 - offset % 8) & 1);
	return value;
}

static void put_bits(u8 *bytes, u32 offset, u32 width, u32 value)
{
	for (; width; width--, offset++) {
		u8 bit = 0x80 >> offset % 8;

		if (value >> (width - 1) & 1)
			bytes[offset / 8] |= bit;
		else
			bytes[offset / 8] &= ~bit;
	}
}

/* Spreads the low bits of @value over the positions of @mask. */
static u32 deposit_bits(u32 value, u32 mask)
{
	u32 result = 0;

	for (; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			result |= mask & -mask;
	return result;
}

static bool fits_in(u64 value, u32 width)
{
	return !(value >> width);
}

u32 mrc_ev_slots_width(const struct mrc_ev_slots *slots)
{
	u32 width = 0, i;

	for (i = 0; i < slots->count; i++)
		width += slots->width[i];
	return width;
}

const char *mrc_ev_check_fields(const struct mrc_ev_slots *slots,
				const struct mrc_ev_fields *fields)
{
	u32 i;

	if (slots->count > MRC_MAX_EV_FIELDS || mrc_ev_slots_width(slots) > EV_BITS)
		return "the format is too wide";
	if (fields->count > slots->count)
		return "there are more fields than the format has slots";

	for (i = 0; i < fields->count; i++) {
		const struct mrc_ev_field *field = &fields->field[i];

		if (!field->width || field->width > MAX_FIELD_BITS)
			return "a field is from 1 to 32 bits wide";
		if (field->width > slots->width[i])
			return "a field is wider than its slot";
		if (!fits_in(field->init | field->mask, field->width))
			return "a field's initial value or mask is wider than the field";
		if (!fits_in(field->max, hweight32(field->mask)))
			return "a field's maximum needs more bits than its mask has";
		if (field->min > field->max)
			return "a field's minimum is above its maximum";
	}
	return NULL;
}

bool mrc_ev_fits(const struct mrc_ev_slots *slots, const struct mrc_ev_fields *fields,
		 const u8 *compact)
{
	u32 used = fields->count ? 0 : mrc_ev_slots_width(slots), i;

	for (i = 0; i < fields->count; i++)
		used += hweight32(fields->field[i].mask);
	for (; used < EV_BITS; used++)
		if (get_bits(compact, used, 1))
			return false;
	return true;
}

void mrc_ev_expand(const struct mrc_ev_slots *slots, const struct mrc_ev_fields *fields,
		   const u8 *compact, u8 *expanded)
{
	u32 taken = 0, slot_end = 0, i;

	if (!fields->count) {
		memcpy(expanded, compact, MRC_EV_BYTES);
		return;
	}

	memset(expanded, 0, MRC_EV_BYTES);
	for (i = 0; i < fields->count; i++) {
		const struct mrc_ev_field *field = &fields->field[i];
		u32 bits = hweight32(field->mask);
		u32 variable = deposit_bits(get_bits(compact, taken, bits), field->mask);

		taken += bits;
		slot_end += slots->width[i];
		put_bits(expanded, slot_end - field->width, field->width,
			 (field->init & ~field->mask) | variable);
	}
}

static u64 range_of(const struct mrc_ev_field *field)
{
	return field->max ? (u64)field->max - field->min + 1 : 1ULL << hweight32(field->mask);
}

/* The number of combinations of the first *@count fields, which are as many as fit. */
static u64 count_combinations(const struct mrc_ev_fields *fields, u32 *count)
{
	u64 product = 1;

	for (*count = 0; *count < fields->count; ++*count) {
		u64 range = range_of(&fields->field[*count]);

		if (range > div64_u64(MAX_SPREAD, product))
			break;
		product *= range;
	}
	return product;
}

u32 mrc_ev_choices(const struct mrc_ev_fields *fields, u32 limit)
{
	u32 count;

	return min_t(u64, count_combinations(fields, &count), limit);
}

static u64 random_below(u64 *state, u64 limit)
{
	u64 value = (u64)mrc_random(state) << 32;

	value |= mrc_random(state);
	return value - div64_u64(value, limit) * limit;
}

/* The combinations are cut into @count runs, and each EV is drawn from its own. */
void mrc_ev_generate(const struct mrc_ev_fields *fields, u64 seed, u32 index, u32 count,
		     u8 *compact)
{
	u32 leading, offset = 0, i;
	u64 weight = count_combinations(fields, &leading), random = seed ^ (u64)index << 32;
	u64 start = div_u64(weight * index, count);
	u64 number = start + random_below(&random, div_u64(weight * (index + 1), count) - start);

	memset(compact, 0, MRC_EV_BYTES);
	for (i = 0; i < fields->count; i++) {
		const struct mrc_ev_field *field = &fields->field[i];
		u64 digit;

		if (i < leading) {
			weight = div64_u64(weight, range_of(field));
			digit = div64_u64(number, weight);
			number -= digit * weight;
		} else {
			digit = random_below(&random, range_of(field));
		}
		put_bits(compact, offset, hweight32(field->mask), field->min + digit);
		offset += hweight32(field->mask);
	}
}

static u32 source_bits(u8 source)
{
	return source == MRC_PATCH_PEER ? ADDRESS_BITS : 16;
}

const char *mrc_template_check(const struct mrc_template *tmpl)
{
	u32 i;

	if (tmpl->patch_count > MRC_MAX_PATCHES)
		return "the template has too many patches";

	for (i = 0; i < tmpl->patch_count; i++) {
		const struct mrc_patch *patch = &tmpl->patches[i];

		if (patch->source > MRC_PATCH_PEER)
			return "a patch has an unknown source";
		if (!patch->width || patch->width > MAX_FIELD_BITS)
			return "a patch is from 1 to 32 bits wide";
		if ((u32)patch->shift + patch->width > source_bits(patch->source))
			return "a patch takes more bits than its source has";
		if (patch->offset + patch->width > (tmpl->has_srh ? EV_BITS : ADDRESS_BITS))
			return "a patch lies beyond the end of the template";
	}
	return NULL;
}

void mrc_template_apply(const struct mrc_template *tmpl, const u8 *peer, u8 plane, u16 port,
			u8 *path)
{
	u32 i;

	memcpy(path, tmpl->bytes, MRC_EV_BYTES);
	for (i = 0; i < tmpl->patch_count; i++) {
		const struct mrc_patch *patch = &tmpl->patches[i];
		u32 value;

		if (patch->source == MRC_PATCH_PEER)
			value = get_bits(peer, ADDRESS_BITS - patch->shift - patch->width,
					 patch->width);
		else
			value = (patch->source == MRC_PATCH_PLANE ? plane : port) >> patch->shift;
		put_bits(path, patch->offset, patch->width, value + patch->add);
	}
}
