/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// The collective algorithms, as one rank runs them.
#pragma once

#include "mesh.h"

namespace mrcperf {

// Elements are 64-bit integers whose sums wrap, so that there is one right result in any order.
constexpr uint64_t element_bytes = sizeof(uint64_t);

// The same on every rank.
struct Iteration {
	uint64_t size;
	uint64_t seed;
	uint64_t number;
};

class Collective {
public:
	static std::unique_ptr<Collective> create(const Options &options);
	virtual ~Collective() = default;

	// Whom @rank needs a QP to. Each of those needs one to @rank.
	virtual std::vector<uint32_t> peers_of(uint32_t rank) const = 0;
	virtual Connection::Capacity capacity(uint64_t max_size) const = 0;
	// Rounds down to whole elements.
	virtual uint64_t usable_size(uint64_t size) const = 0;
	// The bytes that a rank sends for each byte of the size.
	virtual double bus_factor() const = 0;

	// Ranks need no barrier between iterations of one size, or after one of size 0.
	virtual void fill(Mesh &mesh, const Iteration &iteration) const = 0;
	virtual void run(Mesh &mesh, const Iteration &iteration) const = 0;
	virtual void verify(Mesh &mesh, const Iteration &iteration) const = 0;
};

} // namespace mrcperf
