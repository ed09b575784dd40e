/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// One request to a netlink family other than mrc's own: RDMA, routes or nftables.
#pragma once

#include <netlink/msg.h>

#include <functional>
#include <memory>

namespace mrcctl {

using Message = std::unique_ptr<nl_msg, decltype(&nlmsg_free)>;
using Reader = std::function<void(nlmsghdr *)>;

struct Outcome {
	// 0 or one of libnl's negative codes.
	int result;
	// If the kernel refused, its errno, since libnl's code loses the cause.
	int refusal;
};

// `header` is the family's own, if it has one.
Message new_message(int type, int flags, void *header = nullptr, size_t size = 0);
Outcome exchange(int protocol, const Message &request, Reader reader);

} // namespace mrcctl
