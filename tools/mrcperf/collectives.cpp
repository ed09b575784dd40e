// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "collectives.h"

#include <endian.h>

#include <algorithm>

#include "pattern.h"

namespace mrcperf {
namespace {

uint64_t element(std::span<const uint8_t> data, size_t index)
{
	uint64_t value;

	std::memcpy(&value, &data[index * element_bytes], element_bytes);
	return le64toh(value);
}

void add_to(std::span<uint8_t> sums, std::span<const uint8_t> terms)
{
#pragma GCC unroll 8
	for (size_t index = 0; index < sums.size() / element_bytes; index++) {
		const uint64_t sum = htole64(element(sums, index) + element(terms, index));

		std::memcpy(&sums[index * element_bytes], &sum, element_bytes);
	}
}

// Says how @data differs from @pattern, if it does.
std::optional<std::string> difference(std::span<const uint8_t> data, const Pattern &pattern,
				      const Iteration &iteration)
{
	const auto byte = pattern.first_wrong_byte(data);

	if (!byte)
		return std::nullopt;
	const size_t index = *byte / element_bytes;
	return fmt::format("in iteration {} of {} bytes: element {} is {:#018x}, not {:#018x}",
			   iteration.number, iteration.size, index, element(data, index),
			   pattern.word_at(index));
}

// The data is cut into a chunk for each rank. Each chunk goes round the ring once to be summed,
// and once more to be copied. It travels in slices, so that sending overlaps adding.
//
// Memory is the data, then as much again where terms arrive. Neither needs credits: a rank's
// sums depend on every other rank, so it cannot begin anew before they have used its last terms.
class AllReduce final : public Collective {
public:
	AllReduce(uint32_t rank, uint32_t ranks) : rank_(rank), ranks_(ranks)
	{
	}

	std::vector<uint32_t> peers_of(uint32_t rank) const override
	{
		if (ranks_ == 2)
			return { next(rank) };
		return { next(rank), previous(rank) };
	}

	// The previous rank can be in the next iteration, but cannot finish it.
	Connection::Capacity capacity(uint64_t max_size) const override
	{
		const uint32_t messages = steps() * slices(max_size);

		return { messages, 2 * messages, 2 * max_size };
	}

	uint64_t usable_size(uint64_t size) const override
	{
		return size - size % element_bytes;
	}

	double bus_factor() const override
	{
		return static_cast<double>(steps()) / ranks_;
	}

	void fill(Mesh &mesh, const Iteration &iteration) const override
	{
		input(iteration, rank_).fill(mesh.memory(0, iteration.size));
	}

	void run(Mesh &mesh, const Iteration &iteration) const override
	{
		const uint64_t size = iteration.size;

		for (uint32_t slice = 0; slice < slices(size); slice++)
			send(mesh, size, 0, slice);
		for (uint32_t step = 0; step < steps(); step++) {
			for (uint32_t slice = 0; slice < slices(size); slice++) {
				// What arrives in one step leaves in the next.
				const auto [offset, bytes] = piece(size, step + 1, slice);

				mesh.receive(previous(rank_));
				if (is_summing(step))
					add_to(mesh.memory(offset, bytes),
					       mesh.memory(size + offset, bytes));
				if (step + 1 < steps())
					send(mesh, size, step + 1, slice);
			}
		}
		mesh.drain();
	}

	void verify(Mesh &mesh, const Iteration &iteration) const override
	{
		Pattern sum = input(iteration, 0);

		for (uint32_t rank = 1; rank < ranks_; rank++)
			sum += input(iteration, rank);
		if (const auto how = difference(mesh.memory(0, iteration.size), sum, iteration))
			fail("wrong sum {}", *how);
	}

private:
	static constexpr uint64_t min_slice_bytes = 64 << 10;
	static constexpr uint64_t max_slices = 4;

	uint32_t next(uint32_t rank) const
	{
		return (rank + 1) % ranks_;
	}

	uint32_t previous(uint32_t rank) const
	{
		return (rank + ranks_ - 1) % ranks_;
	}

	uint32_t steps() const
	{
		return 2 * (ranks_ - 1);
	}

	bool is_summing(uint32_t step) const
	{
		return step < ranks_ - 1;
	}

	uint32_t slices(uint64_t size) const
	{
		return std::clamp<uint64_t>(size / ranks_ / min_slice_bytes, 1, max_slices);
	}

	Pattern input(const Iteration &iteration, uint32_t rank) const
	{
		return { iteration.seed, iteration.number * ranks_ + rank };
	}

	// The offset and length of a slice of the chunk that this rank sends in @step.
	std::pair<uint64_t, uint64_t> piece(uint64_t size, uint32_t step, uint32_t slice) const
	{
		const uint32_t chunk = (rank_ + 2 * ranks_ - step) % ranks_;
		const uint32_t index = chunk * slices(size) + slice, count = ranks_ * slices(size);
		const uint64_t elements = size / element_bytes;
		const uint64_t first = elements * index / count,
			       end = elements * (index + 1) / count;

		return { first * element_bytes, (end - first) * element_bytes };
	}

	void send(Mesh &mesh, uint64_t size, uint32_t step, uint32_t slice) const
	{
		const auto [offset, bytes] = piece(size, step, slice);

		mesh.write(next(rank_), mesh.memory(offset, bytes),
			   is_summing(step) ? size + offset : offset);
	}

	uint32_t rank_;
	uint32_t ranks_;
};

// The data is cut into a block for each rank, and each block is written straight to its rank.
//
// Memory is the input, then two outputs that iterations use in turn: a peer can be one iteration
// ahead, but needs our block to get further.
class AllToAll final : public Collective {
public:
	AllToAll(uint32_t rank, uint32_t ranks) : rank_(rank), ranks_(ranks), peers_(peers_of(rank))
	{
	}

	// Each rank begins with another peer, so that they do not all write to the same one at once.
	std::vector<uint32_t> peers_of(uint32_t rank) const override
	{
		std::vector<uint32_t> peers;

		for (uint32_t distance = 1; distance < ranks_; distance++)
			peers.push_back((rank + distance) % ranks_);
		return peers;
	}

	Connection::Capacity capacity(uint64_t max_size) const override
	{
		return { 1, 2, 3 * max_size };
	}

	uint64_t usable_size(uint64_t size) const override
	{
		return size - size % (element_bytes * ranks_);
	}

	double bus_factor() const override
	{
		return static_cast<double>(ranks_ - 1) / ranks_;
	}

	void fill(Mesh &mesh, const Iteration &iteration) const override
	{
		for (uint32_t to = 0; to < ranks_; to++)
			contents(iteration, rank_, to).fill(input(mesh, iteration, to));
	}

	void run(Mesh &mesh, const Iteration &iteration) const override
	{
		for (const uint32_t to : peers_)
			mesh.write(to, input(mesh, iteration, to), output_offset(iteration, rank_));
		std::ranges::copy(input(mesh, iteration, rank_),
				  output(mesh, iteration, rank_).begin());
		for (const uint32_t from : peers_)
			mesh.receive(from);
		mesh.drain();
	}

	void verify(Mesh &mesh, const Iteration &iteration) const override
	{
		for (uint32_t from = 0; from < ranks_; from++)
			if (const auto how =
				    difference(output(mesh, iteration, from),
					       contents(iteration, from, rank_), iteration))
				fail("wrong block from rank {} {}", from, *how);
	}

private:
	Pattern contents(const Iteration &iteration, uint32_t from, uint32_t to) const
	{
		return { iteration.seed, (iteration.number * ranks_ + from) * ranks_ + to };
	}

	std::span<uint8_t> input(Mesh &mesh, const Iteration &iteration, uint32_t to) const
	{
		return mesh.memory(iteration.size / ranks_ * to, iteration.size / ranks_);
	}

	uint64_t output_offset(const Iteration &iteration, uint32_t from) const
	{
		return iteration.size * (1 + iteration.number % 2) + iteration.size / ranks_ * from;
	}

	std::span<uint8_t> output(Mesh &mesh, const Iteration &iteration, uint32_t from) const
	{
		return mesh.memory(output_offset(iteration, from), iteration.size / ranks_);
	}

	uint32_t rank_;
	uint32_t ranks_;
	std::vector<uint32_t> peers_;
};

} // namespace

std::unique_ptr<Collective> Collective::create(const Options &options)
{
	if (options.command == Command::allreduce)
		return std::make_unique<AllReduce>(options.rank, options.ranks);
	return std::make_unique<AllToAll>(options.rank, options.ranks);
}

} // namespace mrcperf
