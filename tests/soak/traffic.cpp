// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A sender's life: one connection after another, each of a kind drawn at random.
#include <unistd.h>

#include "connection.h"

namespace {

std::unique_ptr<Connection> connect_kind(Traffic kind, int from, int to, Random &random)
{
	if (kind == Traffic::writes)
		return connect_writes(from, to, random);
	if (kind == Traffic::datagrams)
		return connect_datagrams(from, to, random);
	return connect_mixed(kind, from, to, random);
}

// Posting fails too, once a device has gone.
std::optional<size_t> try_batch(Connection &connection)
{
	try {
		return connection.send_batch();
	} catch (const std::runtime_error &) {
		return std::nullopt;
	}
}

void use_connection(Traffic kind, int from, int to, Random &random, Progress &progress)
{
	const auto connection = connect_kind(kind, from, to, random);
	Tally &tally = progress.kinds[static_cast<int>(kind)];

	tally.connections++;
	do {
		const auto bytes = try_batch(*connection);

		if (!bytes) {
			tally.broken_connections++;
			return;
		}
		progress.batches[from][to]++;
		tally.bytes += *bytes;
	} while (random() % 6);

	if (random() % 2 && connection->deregister_under_traffic())
		progress.deregistrations++;
}

[[noreturn]] void give_up(Traffic kind, int from, int to, const char *rule, Progress &progress)
{
	fprintf(stderr, "mrc-soak: %s from h%d to h%d, a broken rule: %s\n",
		traffic_names[static_cast<int>(kind)], from, to, rule);
	progress.failed = true;
	_exit(EXIT_FAILURE);
}

void try_connection(Traffic kind, int from, int to, uint64_t seed, Progress &progress)
{
	Random random(seed);

	try {
		use_connection(kind, from, to, random, progress);
	} catch (const Wrong &wrong) {
		give_up(kind, from, to, wrong.what(), progress);
	} catch (const std::runtime_error &) {
		// A device, an address or a route is missing just now.
		usleep(200000);
	}
}

} // namespace

void send_for_ever(int from, uint64_t seed, Progress &progress)
{
	Random random(seed);

	for (int to = static_cast<int>(random() % hosts);; to = (to + 1) % hosts) {
		const auto kind = static_cast<Traffic>(random() % traffic_names.size());
		const auto attempt = [&, own_seed = random()] {
			try_connection(kind, from, to, own_seed, progress);
		};

		// librdmacm keeps devices open, and would miss one that was deleted and made again.
		if (kind != Traffic::rdma_cm)
			attempt();
		else if (Child(attempt).join())
			give_up(kind, from, to, "its process ends well", progress);
	}
}
