/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What the doctor reads of the host itself, in the caller's network namespace.
#pragma once

#include <netinet/in.h>

#include <netlink/msg.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace mrcctl::doctor {

// A route through one netdev. IPv4 prefixes are mapped.
struct KernelRoute {
	in6_addr prefix;
	unsigned int length;
	unsigned int ifindex;

	bool covers(const in6_addr &address) const;
};

// The unicast routes of all tables, less those to link-local addresses.
std::vector<KernelRoute> kernel_routes();

using Message = std::unique_ptr<nl_msg, void (*)(nl_msg *)>;
using Reader = std::function<void(nlmsghdr *)>;

// Sends a netlink request for a dump. Returns 0 or one of libnl's negative codes.
int dump(int protocol, nl_msg *request, Reader reader);

// The first line of a file in /proc or /sys, or "" if it cannot be read.
std::string read_line(const std::string &path);

} // namespace mrcctl::doctor
