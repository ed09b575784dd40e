// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Simulated time and chance. A seed replays a run on any machine.
#pragma once

#include <deque>
#include <functional>
#include <initializer_list>

#include "calendar.h"

namespace sim {

class Random {
public:
	explicit Random(u64 seed) : state_(mix(seed))
	{
	}

	static u64 mix(u64 value)
	{
		for (int round = 0; round < 2; round++)
			value = (value ^ value >> 32) * 0xd6e8feb86659fd93;
		return value ^ value >> 32;
	}

	u64 next()
	{
		return mix(++state_);
	}

	// Both bounds are included.
	u64 between(u64 low, u64 high)
	{
		return low + next() % (high - low + 1);
	}

	double fraction()
	{
		return static_cast<double>(next() >> 11) * 0x1p-53;
	}

	bool chance(double probability)
	{
		return probability > 0 && fraction() < probability;
	}

	template <typename T>
	T one_of(std::initializer_list<T> choices)
	{
		return choices.begin()[next() % choices.size()];
	}

private:
	u64 state_;
};

// Events that are due at the same time happen in the order of their scheduling.
class Clock {
public:
	Time now() const
	{
		return now_;
	}

	bool idle() const
	{
		return events_.empty();
	}

	void schedule(Time time, Handler &handler, Frame *frame = nullptr)
	{
		events_.add(now_, std::max(time, now_), { &handler, frame });
	}

	void after(Time delay, std::function<void()> action)
	{
		schedule(now_ + delay, actions_.emplace_back(std::move(action)));
	}

	void run_for(Time duration)
	{
		const Time end = now_ + duration;

		while (step(end))
			;
		now_ = end;
	}

	// False if the limit came first, or nothing was left to happen.
	template <typename Condition>
	bool run_until(Condition done, Time limit)
	{
		const Time end = now_ + limit;

		while (!done())
			if (!step(end))
				return false;
		return true;
	}

private:
	struct Action : Handler {
		std::function<void()> action;

		explicit Action(std::function<void()> function) : action(std::move(function))
		{
		}

		void fire(Frame *) override
		{
			action();
		}
	};

	// False if nothing is due by `end`.
	bool step(Time end)
	{
		const Time time = events_.next_time(now_);

		if (time > end)
			return false;
		now_ = time;

		const Event event = events_.take(time);

		event.handler->fire(event.frame);
		return true;
	}

	Time now_ = second;
	Calendar events_;
	std::deque<Action> actions_;
};

} // namespace sim
