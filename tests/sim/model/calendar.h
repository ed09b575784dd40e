// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Events in the order of their times, and of their adding where the times are equal.
#pragma once

#include <bit>
#include <queue>

#include "proto.h"

namespace sim {

struct Handler {
	virtual void fire(Frame *frame) = 0;
	virtual ~Handler() = default;
};

struct Event {
	Handler *handler;
	Frame *frame;
};

// A large fabric has dozens of events in each nanosecond, nearly all of them less than a link's
// delay ahead. Those go on a wheel with a bucket for each nanosecond, and the rest in a heap.
class Calendar {
public:
	bool empty() const
	{
		return !used_words_ && far_.empty();
	}

	void add(Time now, Time time, Event event)
	{
		if (time - now >= horizon) {
			far_.push({ time, order_++, event });
			return;
		}

		const unsigned index = time % horizon;

		wheel_[index].push_back(event);
		used_[index / 64] |= 1ULL << index % 64;
		used_words_ |= 1ULL << index / 64;
	}

	// MRC_NEVER if there is no event.
	Time next_time(Time now) const
	{
		const Time far = far_.empty() ? MRC_NEVER : far_.top().time;

		if (!used_words_)
			return far;
		return std::min(far, now + (next_bucket(now % horizon) - now) % horizon);
	}

	// `time` is next_time(). An event in the heap was added before any of its time on the wheel.
	Event take(Time time)
	{
		if (far_.empty() || far_.top().time != time)
			return take_from_wheel(time % horizon);

		const Event event = far_.top().event;

		far_.pop();
		return event;
	}

private:
	static constexpr unsigned words = 32, horizon = 64 * words, prefetch_distance = 4;

	struct Far {
		Time time;
		u64 order;
		Event event;

		bool operator<(const Far &other) const
		{
			return time != other.time ? time > other.time : order > other.order;
		}
	};

	unsigned next_bucket(unsigned from) const
	{
		if (const u64 rest = used_[from / 64] >> from % 64)
			return from + std::countr_zero(rest);

		const u64 later = used_words_ & ~((2ULL << from / 64) - 1);
		const unsigned word = std::countr_zero(later ? later : used_words_);

		return 64 * word + std::countr_zero(used_[word]);
	}

	Event take_from_wheel(unsigned index)
	{
		std::vector<Event> &bucket = wheel_[index];
		const Event event = bucket[taken_++];

		if (taken_ + prefetch_distance < bucket.size()) {
			__builtin_prefetch(bucket[taken_ + prefetch_distance].handler);
			__builtin_prefetch(bucket[taken_ + prefetch_distance].frame);
		} else if (taken_ == bucket.size()) {
			bucket.clear();
			taken_ = 0;
			used_[index / 64] &= ~(1ULL << index % 64);
			if (!used_[index / 64])
				used_words_ &= ~(1ULL << index / 64);
		}
		return event;
	}

	std::vector<std::vector<Event>> wheel_{ horizon };
	std::array<u64, words> used_{}; // a bit for each bucket that is not empty
	u64 used_words_ = 0;
	size_t taken_ = 0; // from the bucket of the present time
	std::priority_queue<Far> far_;
	u64 order_ = 0;
};

} // namespace sim
