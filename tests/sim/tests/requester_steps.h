// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the tests of a requester share.
#pragma once

#include "bench.h"

namespace sim {

constexpr u8 ack = MRC_OP_ACK, sack = MRC_OP_SACK, nack = MRC_OP_NACK;
// Long enough that the wait for ARP does not stretch the retries.
constexpr u8 timeout_code = 18;
constexpr Time timeout = 1024 << timeout_code;
inline const Statuses success{ MRC_STATUS_OK };

inline void slow(QpConfig &config)
{
	config.timeout = timeout_code;
}

inline void two_and_two(QpConfig &config)
{
	slow(config);
	config.retry_linear = config.retry_exp = 2;
}

// Returns the times of the resends, from the start.
inline std::vector<Time> wait_for_failure(Bench &bench)
{
	const Time start = bench.now;
	std::vector<Time> resends;

	while (mrc_req_status(bench.sender.req) == MRC_STATUS_OK && resends.size() < 40)
		if (!bench.expire().empty())
			resends.push_back(bench.now - start);
	return resends;
}

inline Packets refuse(Bench &bench, const mrc_packet &write, mrc_nack_reason reason)
{
	foreign_refuse(bench.receiver.rsp, bench.now, &write, reason);
	return bench.serve();
}

// Lets the requester learn the RTT from one message.
inline void warm_up(Bench &bench)
{
	bench.post(pmtu);
	bench.exchange();
	EXPECT_EQ(bench.completions(), success);
}

} // namespace sim
