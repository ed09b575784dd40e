/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* From a profile's compact EVs, and from SRv6 templates, to the bits on the wire. */
#ifndef MRC_PROTO_PATH_EXPAND_H
#define MRC_PROTO_PATH_EXPAND_H

#include <linux/types.h>

/* Both forms of an EV are strings of bits, from the top bit of the first byte. */
#define MRC_EV_BYTES 32
#define MRC_MAX_EV_FIELDS 16
#define MRC_MAX_PATCHES 16

/* The widths of the slots that make up an expanded EV. */
struct mrc_ev_slots {
	u8 count;
	u8 width[MRC_MAX_EV_FIELDS];
};

/**
 * struct mrc_ev_field - what goes in one slot
 * @width: bits, at most 32
 * @init: the constant part
 * @mask: the positions that are filled from the compact EV
 * @min: the least number that a generated EV puts there
 * @max: the greatest; with @min and @max both 0, any number that fits
 */
struct mrc_ev_field {
	u32 width;
	u32 init;
	u32 mask;
	u32 min;
	u32 max;
};

/* With no field, an EV is its own expansion. */
struct mrc_ev_fields {
	u8 count;
	struct mrc_ev_field field[MRC_MAX_EV_FIELDS];
};

u32 mrc_ev_slots_width(const struct mrc_ev_slots *slots);

/* NULL if @fields fit @slots, or else why not. The functions below require that they do. */
const char *mrc_ev_check_fields(const struct mrc_ev_slots *slots,
				const struct mrc_ev_fields *fields);

/* Whether @compact has no bit set beyond those that its expansion uses. */
bool mrc_ev_fits(const struct mrc_ev_slots *slots, const struct mrc_ev_fields *fields,
		 const u8 *compact);

void mrc_ev_expand(const struct mrc_ev_slots *slots, const struct mrc_ev_fields *fields,
		   const u8 *compact, u8 *expanded);

/* How many different EVs the fields' ranges allow, or @limit if that is less. */
u32 mrc_ev_choices(const struct mrc_ev_fields *fields, u32 limit);

/*
 * Number @index of @count different EVs, which are spread evenly over the
 * fields' ranges, those of the first field above all. @count is at most
 * mrc_ev_choices(), and 65536. The same arguments always give the same EV.
 */
void mrc_ev_generate(const struct mrc_ev_fields *fields, u64 seed, u32 index, u32 count,
		     u8 *compact);

enum mrc_patch_source {
	MRC_PATCH_PLANE,
	/* The UDP source port, which names the uplink. */
	MRC_PATCH_EV,
	/* The peer's address, which names the downlink. */
	MRC_PATCH_PEER,
};

/**
 * struct mrc_patch - a number that is written over part of a template
 * @source: enum mrc_patch_source, read as one big-endian number
 * @shift: how many of its low bits to pass over
 * @width: how many to take then, at most 32
 * @offset: where the first goes, in bits from the start of the template
 * @add: is added first, modulo 2^@width
 */
struct mrc_patch {
	u8 source;
	u8 shift;
	u8 width;
	u8 offset;
	s32 add;
};

/* An SRv6 destination and, with @has_srh, the segment that follows it. */
struct mrc_template {
	u8 bytes[MRC_EV_BYTES];
	bool has_srh;
	u8 patch_count;
	struct mrc_patch patches[MRC_MAX_PATCHES];
};

static inline unsigned int mrc_template_bytes(const struct mrc_template *tmpl)
{
	return tmpl->has_srh ? MRC_EV_BYTES : MRC_EV_BYTES / 2;
}

/* NULL if @tmpl can be applied, or else why not. */
const char *mrc_template_check(const struct mrc_template *tmpl);

/* @peer has 16 bytes, and @path MRC_EV_BYTES. */
void mrc_template_apply(const struct mrc_template *tmpl, const u8 *peer, u8 plane, u16 port,
			u8 *path);

#endif /* MRC_PROTO_PATH_EXPAND_H */
