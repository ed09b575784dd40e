// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the fuzzers of a QP's two halves share: settings, EV sets and damaged packets.
#pragma once

#include <memory>

#include "input.h"

namespace fuzz {

inline QpConfig choose_config(Input &input)
{
	const u8 flags = input.byte();

	return { .seed = input.byte(),
		 .first_psn = (0U - input.between(0, 255)) & MRC_PSN_MASK,
		 .pmtu = static_cast<u16>(256 << input.between(0, 4)),
		 .mpr = input.one_of<u8>({ 1, 2, 3, MRC_DEFAULT_MPR, MRC_MAX_MPR }),
		 .max_wimm = input.one_of<u16>({ 32, 1, 2, MRC_MAX_WIMM }),
		 .max_messages = 1U << input.between(0, 8),
		 .ev_count = input.one_of<u16>({ 16, 0, 1, 3, 1100 }),
		 .planes = first_planes(input.one_of({ 2, 1, 4, MRC_MAX_PLANES })),
		 .sack_threshold = static_cast<u32>(input.magnitude(20)),
		 .timeout = static_cast<u8>(MRC_MAX_TIMEOUT - input.between(0, MRC_MAX_TIMEOUT)),
		 .retry_linear = static_cast<u8>(input.between(0, MRC_MAX_RETRY_LINEAR)),
		 .retry_exp = static_cast<u8>(input.between(0, MRC_RETRY_FOREVER)),
		 .rnr_retry = static_cast<u8>(input.between(0, MRC_RNR_FOREVER)),
		 .rnr_timer = static_cast<u8>(input.between(0, MRC_RNR_TIMER_MASK)),
		 .max_rd_atomic = input.one_of<u8>({ 16, 0, 1, 2, MRC_MAX_RD_ATOMIC }),
		 .max_dest_rd_atomic = input.one_of<u8>({ 16, 1, MRC_MAX_RD_ATOMIC }),
		 .ordered = !!(flags & 1),
		 .flow_label = !!(flags & 2),
		 .dynamic_mpr = !!(flags & 4),
		 .trim_nack = !(flags & 8),
		 .service_time = !(flags & 16),
		 .timestamps = !!(flags & 32),
		 .grows = !(flags & 64) };
}

// A profile's EVs, at most `room` of them. They are on the heap, so that stale uses are caught.
class EvSet : public mrc_ev_set {
public:
	EvSet(Input &input, u32 room) : mrc_ev_set{}
	{
		const u16 planes = input.any<u16>(), denials = input.any<u16>();
		const u32 per_plane = input.magnitude(10) + 1, base = input.byte();

		for (unsigned i = 0; i < MRC_MAX_PLANES; i++) {
			first[i] = choices_.size();
			count[i] = planes >> i & 1 ? std::min(per_plane, room - first[i]) : 0;
			for (u32 index = 0; index < count[i]; index++)
				choices_.push_back({ base + index, !!(denials >> index % 16 & 1) });
		}
		evs = choices_.data();
		min_active = input.between(0, 3);
	}

	bool allows(const mrc_path &path) const
	{
		const mrc_ev_choice *choice = mrc_ev_set_find(this, path.plane, path.entropy);

		return choice && !choice->denied;
	}

private:
	std::vector<mrc_ev_choice> choices_;
};

// Adds to a few bytes of the headers. Small steps keep sequence numbers near their windows.
inline void damage(Input &input, Frame &frame)
{
	for (unsigned left = input.between(1, 4); left; left--) {
		u8 &victim = frame.headers[input.between(0, MRC_MAX_HEADERS - 1)];

		victim += input.byte();
	}
}

// False if the driver would drop the frame.
inline bool decode(const Frame &frame, mrc_packet &packet)
{
	packet.path = frame.path;
	return mrc_wire_decode(&packet, frame.headers.data(), frame.length) == MRC_WIRE_OK &&
	       mrc_opcode_is_mrc(packet.opcode) && !mrc_packet_is_datagram(&packet) &&
	       packet.opcode != MRC_OP_ENDPOINT_REQUEST &&
	       packet.opcode != MRC_OP_ENDPOINT_RESPONSE;
}

} // namespace fuzz
