// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// An MPI program that knows nothing of mrc, and checks every word that it receives.
#include <mpi.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

using Words = std::vector<uint64_t>;

constexpr char usage[] =
	"usage: mpi_exact               messages, collectives and one-sided operations, once\n"
	"       mpi_exact --until FILE  all-reduce and all-to-all, until FILE exists\n";
// A run whose starter has gone must still end.
constexpr double longest_run_seconds = 900;

int rank, ranks;

// Words of different senders, transfers or places differ, so that a stale or misplaced one shows.
uint64_t word_of(int sender, int transfer, int index)
{
	uint64_t unique = uint64_t(sender + 1) << 52 | uint64_t(transfer) << 24 | uint64_t(index);
	return unique * 0x9e3779b97f4a7c15;
}

Words words_of(int sender, int transfer, int count)
{
	Words words(count);
	for (int index = 0; index < count; index++)
		words[index] = word_of(sender, transfer, index);
	return words;
}

void expect(const char *what, const Words &got, const Words &wanted)
{
	for (size_t index = 0; index < wanted.size(); index++) {
		if (got[index] == wanted[index])
			continue;
		std::fprintf(stderr, "rank %d: %s: word %zu of %zu is %#lx, not %#lx\n", rank, what,
			     index, wanted.size(), got[index], wanted[index]);
		MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
	}
}

int neighbour(int step)
{
	return (rank + ranks + step) % ranks;
}

// The sizes take a library through its inline, copying and rendezvous protocols.
void pass_messages()
{
	int transfer = 0;
	for (int count : { 0, 1, 13, 511, 1025, 5000, 40001, 1 << 18 }) {
		Words sent = words_of(rank, ++transfer, count), got(count);
		MPI_Sendrecv(sent.data(), count, MPI_UINT64_T, neighbour(1), transfer, got.data(),
			     count, MPI_UINT64_T, neighbour(-1), transfer, MPI_COMM_WORLD,
			     MPI_STATUS_IGNORE);
		expect("message", got, words_of(neighbour(-1), transfer, count));
	}
}

void all_reduce(int round, int count)
{
	Words own = words_of(rank, round, count), got(count), sums(count);
	MPI_Allreduce(own.data(), got.data(), count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
	for (int sender = 0; sender < ranks; sender++)
		for (int index = 0; index < count; index++)
			sums[index] += word_of(sender, round, index);
	expect("all-reduce", got, sums);
}

void all_to_all(int round, int share)
{
	Words own = words_of(rank, round, share * ranks), got(own.size()), wanted;
	MPI_Alltoall(own.data(), share, MPI_UINT64_T, got.data(), share, MPI_UINT64_T,
		     MPI_COMM_WORLD);
	for (int sender = 0; sender < ranks; sender++)
		for (int index = 0; index < share; index++)
			wanted.push_back(word_of(sender, round, rank * share + index));
	expect("all-to-all", got, wanted);
}

void run_collectives(int round)
{
	all_reduce(round, 32768);
	all_to_all(round, 4096);
}

// Word 0 of rank 0's window is a counter that all ranks share. The rest is the left neighbour's.
void access_windows()
{
	constexpr int count = 1 << 16, additions = 8;
	const uint64_t one = 1;
	Words memory(1 + count), own = words_of(rank, 0, count), got(count);
	Words tickets(additions * ranks);
	MPI_Win window;

	MPI_Win_create(memory.data(), memory.size() * sizeof(one), sizeof(one), MPI_INFO_NULL,
		       MPI_COMM_WORLD, &window);
	MPI_Win_lock_all(0, window);
	MPI_Put(own.data(), count, MPI_UINT64_T, neighbour(1), 1, count, MPI_UINT64_T, window);
	MPI_Win_flush(neighbour(1), window);
	MPI_Get(got.data(), count, MPI_UINT64_T, neighbour(1), 1, count, MPI_UINT64_T, window);
	MPI_Win_flush(neighbour(1), window);
	expect("get", got, own);
	for (int addition = 0; addition < additions; addition++) {
		uint64_t ticket;
		MPI_Fetch_and_op(&one, &ticket, MPI_UINT64_T, 0, 0, MPI_SUM, window);
		MPI_Win_flush(0, window);
		if (ticket < tickets.size())
			tickets[ticket]++;
	}
	MPI_Win_unlock_all(window);
	MPI_Win_free(&window);

	expect("put", Words(memory.begin() + 1, memory.end()), words_of(neighbour(-1), 0, count));
	// An addition that was repeated or lost would leave a ticket unused, or give it out twice.
	MPI_Allreduce(MPI_IN_PLACE, tickets.data(), additions * ranks, MPI_UINT64_T, MPI_SUM,
		      MPI_COMM_WORLD);
	expect("fetch-and-add", tickets, Words(tickets.size(), 1));
	if (rank == 0)
		expect("counter", memory, { tickets.size() });
}

void run_once()
{
	pass_messages();
	run_collectives(0);
	access_windows();
	MPI_Barrier(MPI_COMM_WORLD);
	if (rank == 0)
		std::printf("%d ranks: every result was exact\n", ranks);
}

void run_until(const char *file)
{
	const double end = MPI_Wtime() + longest_run_seconds;
	for (int round = 1, stop = 0; !stop; round++) {
		run_collectives(round);
		// Once this returns, every rank has checked its part.
		stop = rank == 0 && (access(file, F_OK) == 0 || MPI_Wtime() > end);
		MPI_Allreduce(MPI_IN_PLACE, &stop, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
		if (rank == 0) {
			std::printf("round %d: exact on %d ranks\n", round, ranks);
			std::fflush(stdout);
		}
	}
}

} // namespace

int main(int argc, char **argv)
{
	if (argc != 1 && (argc != 3 || std::string_view(argv[1]) != "--until")) {
		std::fputs(usage, stderr);
		return 2;
	}
	// By default, a call that fails ends the job.
	MPI_Init(nullptr, nullptr);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &ranks);
	if (argc == 1)
		run_once();
	else
		run_until(argv[2]);
	MPI_Finalize();
}
