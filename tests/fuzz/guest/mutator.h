/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the mutators share. Each spoils valid input to the running driver, and throws if a rule is
// broken. A round's seed fixes its choices, but not the kernel's keys, numbers or timing.
#pragma once

#include <cstring>
#include <map>
#include <random>

#include "rig.h"

extern "C" {
#include "provider.h"
}

class Dice {
public:
	explicit Dice(uint64_t seed) : engine_(seed)
	{
	}

	uint64_t any()
	{
		return engine_();
	}

	uint32_t below(size_t limit)
	{
		return any() % limit;
	}

	bool one_in(size_t chances)
	{
		return !below(chances);
	}

	template <typename Value>
	Value pick(std::initializer_list<Value> values)
	{
		return values.begin()[below(values.size())];
	}

	// Something that code which expects @value may stumble over.
	uint64_t instead_of(uint64_t value, size_t bytes)
	{
		const uint64_t bit = uint64_t{ 1 } << below(8 * bytes);

		return pick<uint64_t>({ value ^ bit, value + 1, value - 1, value + below(64) - 32,
					0, below(18), bit, bit - 1, bit + 1, -bit, UINT64_MAX,
					any() });
	}

	// Changes one aligned field in the machine's byte order.
	void spoil(std::span<uint8_t> bytes)
	{
		const size_t size = std::min(pick<size_t>({ 1, 2, 4, 4, 8 }), bytes.size());
		uint64_t value = 0;

		if (!size)
			return;
		uint8_t *field = &bytes[below(bytes.size() / size) * size];
		std::memcpy(&value, field, size);
		value = instead_of(value, size);
		std::memcpy(field, &value, size);
	}

	template <typename Object>
	void spoil_object(Object &object)
	{
		spoil({ reinterpret_cast<uint8_t *>(&object), sizeof(object) });
	}

private:
	std::mt19937_64 engine_;
};

inline void require(bool holds, const std::string &rule)
{
	if (!holds)
		throw std::runtime_error("broken rule: " + rule);
}

// Another process's worth of objects, which no round may disturb or read.
class Bystander {
public:
	explicit Bystander(Host home);

	// Writes once between its QPs, and requires that nothing else has touched them.
	void check();
	bool is_copied_in(std::span<const uint8_t> memory) const;

	const Host host;
	const Buffer secret{ host, page, { .access = all_rights } };
	Buffer target{ host, page, { .access = all_rights } };
	Endpoint sender{ host, IBV_QPT_RC };
	Endpoint receiver{ host, IBV_QPT_MRC };
};

// How often things happened. A run in which one of them never did has not tested it, and fails.
using Tally = std::map<std::string, uint64_t>;

void mutate_netlink(Rig &rig, Dice &dice, Tally &tally);
void mutate_packets(Rig &rig, Dice &dice, Tally &tally);
void mutate_rings(Rig &rig, Dice &dice, Tally &tally);
void mutate_uverbs(Rig &rig, Dice &dice, Tally &tally);
