// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Both ends of a connection are in one process, which therefore knows what must be where.
#include <arpa/inet.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "soak.h"

namespace {

constexpr size_t buffer_size = 256 << 10, most_messages = 16;
// The retries of a connection last 9 s.
constexpr auto patience = std::chrono::minutes(5);

// What the faults never excuse, unlike the errors that the helpers throw.
struct Wrong : std::logic_error {
	using logic_error::logic_error;
};

void require(bool holds, const char *rule)
{
	if (!holds)
		throw Wrong(rule);
}

// An address that comes back may get another index.
Host open_host(int number)
{
	const std::string suffix = std::to_string(number);
	Host host("mrc" + suffix, 0);
	in6_addr address;

	inet_pton(AF_INET6, variable("MRC_ADDR_" + suffix).c_str(), &address);
	while (std::memcmp(&host.gid, &address, sizeof(address)))
		must(ibv_query_gid(host.context.get(), 1, ++host.gid_index, &host.gid) ? ENOENT :
											 0);
	return host;
}

class Connection {
public:
	Connection(int from, int to, Random &random)
		: random_(random), here_(open_host(from)), there_(open_host(to))
	{
		connect(sender_, receiver_,
			{ .mtu = random() % 2 ? IBV_MTU_4096 : IBV_MTU_1024,
			  .psn = static_cast<uint32_t>(0xffffff - random() % 2000),
			  .timeout = 18 });
	}

	// Fills the target with new bytes. False if the connection broke.
	bool send_batch();
	void deregister_under_traffic();

private:
	size_t post_batch();
	std::optional<ibv_wc> next(ibv_cq *cq) const;

	Random &random_;
	const Host here_, there_;
	const ibv_qp_type type_ = random_() % 2 ? IBV_QPT_RC : IBV_QPT_MRC;
	Buffer source_{ here_, buffer_size, { .misalignment = random_() % page } };
	Buffer target_{ there_, buffer_size, { .misalignment = random_() % page } };
	Endpoint sender_{ here_, type_ }, receiver_{ there_, type_ };
};

// Cuts the buffer into messages, each with its end for an immediate. Returns how many.
size_t Connection::post_batch()
{
	std::vector<Write> writes;

	source_.fill();
	for (size_t at = 0; at < buffer_size;) {
		const size_t wish = random_() % (random_() % 2 ? 100 : buffer_size / 3);
		const size_t end = writes.size() + 1 < most_messages ?
					   std::min(at + wish, buffer_size) :
					   buffer_size;

		writes.push_back({ .id = writes.size(),
				   .from = { source_.sge(at, end - at) },
				   .to = target_.at(at),
				   .imm = end });
		at = end;
	}
	receiver_.post_receives(writes.size());
	must(sender_.try_post(writes));
	return writes.size();
}

// A completion that is due, or nothing if it is an error.
std::optional<ibv_wc> Connection::next(ibv_cq *cq) const
{
	const auto deadline = std::chrono::steady_clock::now() + patience;
	std::optional<ibv_wc> wc;

	while (!(wc = poll_one(cq))) {
		require(std::chrono::steady_clock::now() < deadline, "every write completes");
		usleep(5000);
	}
	return wc->status == IBV_WC_SUCCESS ? wc : std::nullopt;
}

bool Connection::send_batch()
{
	const size_t count = post_batch();

	for (size_t id = 0; id < count; id++) {
		const auto sent = next(sender_.qp->send_cq);

		if (!sent)
			return false;
		// The write succeeded, so its receive has completed before it.
		const auto received = poll_one(receiver_.qp->recv_cq);
		require(sent->wr_id == id && received && received->wr_id == id &&
				received->status == IBV_WC_SUCCESS,
			"each message completes once at both ends, in order");
		require(same(target_.bytes(0, received->imm_data),
			     source_.bytes(0, received->imm_data)),
			"an immediate comes after all the data before it");
	}
	require(target_.holds_only(source_.bytes()), "the target is exactly the source");
	return true;
}

void Connection::deregister_under_traffic()
{
	const size_t count = post_batch();
	const bool at_target = random_() % 2;

	usleep(random_() % 20000);
	if (at_target) {
		target_.deregister();
		target_.clear();
	} else {
		source_.deregister();
		source_.clear();
	}
	for (size_t id = 0; id < count && next(sender_.qp->send_cq); id++)
		;
	receiver_.move_to(IBV_QPS_ERR);
	// The earlier batches and this one have no zeros.
	require(at_target ? target_.is_blank() : !memchr(target_.bytes().data(), 0, buffer_size),
		"deregistered memory is neither written nor read");
}

void use_connection(int from, int to, Random &random, Progress &progress)
{
	Connection connection(from, to, random);

	progress.connections++;
	do {
		if (!connection.send_batch()) {
			progress.broken_connections++;
			return;
		}
		progress.batches[from][to]++;
		progress.bytes += buffer_size;
	} while (random() % 6);

	if (random() % 2) {
		connection.deregister_under_traffic();
		progress.deregistrations++;
	}
}

} // namespace

void send_for_ever(int from, uint64_t seed, Progress &progress)
{
	Random random(seed);

	for (int to = static_cast<int>(random() % hosts);; to = (to + 1) % hosts) {
		try {
			use_connection(from, to, random, progress);
		} catch (const Wrong &wrong) {
			fprintf(stderr, "mrc-soak: from h%d to h%d, a broken rule: %s\n", from, to,
				wrong.what());
			progress.failed = true;
			_exit(EXIT_FAILURE);
		} catch (const std::runtime_error &) {
			// A device, an address or a route is missing just now.
			usleep(200000);
		}
	}
}
