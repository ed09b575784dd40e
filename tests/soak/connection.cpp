// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "connection.h"

#include <arpa/inet.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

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

std::optional<ibv_wc> next_completion(ibv_cq *cq)
{
	// The retries of a connection last 9 s.
	const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes(5);
	std::optional<ibv_wc> wc;

	while (!(wc = poll_one(cq))) {
		require(std::chrono::steady_clock::now() < deadline, "every request completes");
		usleep(5000);
	}
	require(wc->status != IBV_WC_RNR_RETRY_EXC_ERR, "a posted receive is found");
	return wc->status == IBV_WC_SUCCESS ? wc : std::nullopt;
}

std::vector<size_t> cut_buffer(Random &random)
{
	constexpr size_t most_messages = 16;
	std::vector<size_t> ends;

	for (size_t at = 0; at < buffer_size; ends.push_back(at)) {
		const size_t wish = random() % (random() % 2 ? 100 : buffer_size / 3);

		at = ends.size() + 1 < most_messages ? std::min(at + wish, buffer_size) :
						       buffer_size;
	}
	return ends;
}

Path random_path(Random &random)
{
	return { .mtu = random() % 2 ? IBV_MTU_4096 : IBV_MTU_1024,
		 .psn = static_cast<uint32_t>(0xffffff - random() % 2000),
		 .timeout = 18 };
}
