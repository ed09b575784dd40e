// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A bulk TCP flow with CUBIC (RFC 9438), to share a queue with. It keeps to one path of plane 1.
#pragma once

#include "host.h"

namespace sim {

// Lost segments are counted and not resent, since all that matters here is the load.
class TcpFlow final : private Handler {
public:
	TcpFlow(World &world, unsigned from, unsigned to, u32 segment_size);

	u64 bytes_delivered = 0;

private:
	// With a frame, a segment or its ACK has arrived. Without, it is time to look for an RTO.
	void fire(Frame *frame) override;
	void take_ack(u32 number, Time rtt);
	void grow(Time rtt);
	void back_off();
	void send(u32 number, Time stamp, bool is_ack);
	void fill_window();

	World &world_;
	const unsigned from_, to_;
	const u32 segment_size_;
	double cwnd_ = 10, reno_ = 0, peak_ = 0; // in segments; `peak_` is 0 in slow start
	double time_to_peak_ = 0; // in seconds
	u32 next_ = 0, unacked_ = 0, recovery_end_ = 0;
	Time epoch_ = 0, least_rtt_ = MRC_NEVER, last_ack_;
};

} // namespace sim
