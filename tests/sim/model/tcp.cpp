// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "tcp.h"

#include <algorithm>
#include <cmath>

namespace sim {
namespace {

constexpr double cubic_c = 0.4, beta = 0.7, reno_alpha = 3 * (1 - beta) / (1 + beta);
constexpr Time rto = 2 * second;
constexpr u32 header_size = 24; // what TCP's header has more than UDP's

} // namespace

TcpFlow::TcpFlow(World &world, unsigned from, unsigned to, u32 segment_size)
	: world_(world), from_(from), to_(to), segment_size_(segment_size),
	  last_ack_(world.clock.now())
{
	fire(nullptr);
}

void TcpFlow::send(u32 number, Time stamp, bool is_ack)
{
	Frame frame{};

	frame.path.plane = 1;
	frame.source = { .message = number, .value = stamp };
	frame.length = header_size + (is_ack ? 0 : segment_size_);
	frame.from = is_ack ? to_ : from_;
	frame.to = is_ack ? from_ : to_;
	frame.taker = this;
	world_.fabric.send(frame);
}

void TcpFlow::fill_window()
{
	while (next_ - unacked_ + 1 <= cwnd_)
		send(next_++, world_.clock.now(), false);
}

void TcpFlow::back_off()
{
	peak_ = cwnd_ < peak_ ? cwnd_ * (1 + beta) / 2 : cwnd_;
	reno_ = cwnd_ = std::max(cwnd_ * beta, 2.0);
	time_to_peak_ = std::cbrt((peak_ - cwnd_) / cubic_c);
	epoch_ = world_.clock.now();
	recovery_end_ = next_;
}

void TcpFlow::grow(Time rtt)
{
	const Time now = world_.clock.now();

	if (!peak_) {
		cwnd_++;
		// HyStart, as Linux has it.
		if (cwnd_ >= 16 && rtt > least_rtt_ + std::clamp(least_rtt_ / 8, 4 * ms, 16 * ms)) {
			reno_ = peak_ = cwnd_;
			epoch_ = now;
		}
		return;
	}

	const double time = static_cast<double>(now - epoch_ + least_rtt_) / second - time_to_peak_;

	reno_ += reno_alpha / cwnd_;
	cwnd_ += std::clamp(std::max(peak_ + cubic_c * time * time * time, reno_) - cwnd_, 0.0,
			    cwnd_ / 2) /
		 cwnd_;
}

// The path keeps the order, so all before an ACK's segment that is unacknowledged is lost.
void TcpFlow::take_ack(u32 number, Time rtt)
{
	if (number < unacked_)
		return;
	last_ack_ = world_.clock.now();
	least_rtt_ = std::min(least_rtt_, rtt);
	if (number > unacked_ && number > recovery_end_)
		back_off();
	else if (number >= recovery_end_)
		grow(rtt);
	unacked_ = number + 1;
}

void TcpFlow::fire(Frame *frame)
{
	const Time now = world_.clock.now();

	if (!frame) {
		if (now >= last_ack_ + rto) {
			back_off();
			unacked_ = next_;
		}
		world_.clock.schedule(now + rto / 4, *this);
	} else if (frame->to == to_) {
		bytes_delivered += segment_size_;
		send(frame->source.message, frame->source.value, true);
	} else {
		take_ack(frame->source.message, now - frame->source.value);
	}
	if (frame)
		world_.fabric.release(frame);
	fill_window();
}

} // namespace sim
