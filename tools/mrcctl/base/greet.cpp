// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "greet.h"

#include <algorithm>
#include <thread>

#include "interrupt.h"

namespace mrcctl {

std::vector<mrcnl_peer> greet_peer(Kernel &kernel, const char *dev, const in6_addr &source,
				   const in6_addr &peer, Greeting greeting)
{
	using namespace std::chrono_literals;

	const auto is_another = [&](const mrcnl_peer &way) {
		return way.qps || !IN6_ARE_ADDR_EQUAL(&way.peer, &peer) ||
		       (!IN6_IS_ADDR_UNSPECIFIED(&source) &&
			!IN6_ARE_ADDR_EQUAL(&way.source, &source));
	};
	const auto is_asking = [](const mrcnl_peer &way) {
		return way.hello == MRC_HELLO_STATE_ASKING;
	};
	Clock::time_point end = Clock::now() + 3s;

	kernel.call(mrcnl_greet_peer, dev, &source, &peer, greeting == Greeting::always);
	for (;; std::this_thread::sleep_for(20ms)) {
		std::vector<mrcnl_peer> ways = kernel.list(mrcnl_list_peers, dev);

		std::erase_if(ways, is_another);
		if (std::none_of(ways.begin(), ways.end(), is_asking) || Clock::now() > end)
			return ways;
	}
}

} // namespace mrcctl
