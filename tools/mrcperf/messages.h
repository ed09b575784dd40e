/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What client and server tell each other over TCP:
//
//   server: Greeting    client: Request    server: Offer
//   for each size:      client: Begin      server: Credit ...    client: End    server: End
//   client: Goodbye
//
// Either may send a Heartbeat or a Failure at any time. On the wire a message is a line of
// JSON, {"<name>": {<members>}}. Unknown members are ignored.
#pragma once

#include <string_view>
#include <variant>

#include "options.h"

namespace mrcperf {

// Raised only by a change that an older peer cannot ignore.
constexpr uint32_t protocol_version = 1;

struct Families {
	bool ipv4 = true;
	bool ipv6 = true;
};

struct QpAddress {
	std::string gid;
	uint32_t qpn;
};

struct Greeting {
	static constexpr char name[] = "mrcperf";
	uint32_t version;
	Families families;
	uint32_t mtu;
};

struct Request {
	static constexpr char name[] = "request";
	QpSettings qp;
	QpAddress address;
	uint32_t max_depth;
	uint64_t buffer_bytes;
};

struct Offer {
	static constexpr char name[] = "offer";
	QpAddress address;
	uint64_t buffer;
	uint32_t rkey;
};

// Message N of a stream goes into slot N % depth, and carries N as its immediate.
struct Begin {
	static constexpr char name[] = "begin";
	uint32_t size;
	uint32_t depth;
	uint64_t seed;
};

// So many messages have been verified, and their slots may be written again.
struct Credit {
	static constexpr char name[] = "credit";
	uint64_t messages;
};

struct End {
	static constexpr char name[] = "end";
	uint64_t messages;
};

struct Goodbye {
	static constexpr char name[] = "goodbye";
	bool interrupted;
};

struct Heartbeat {
	static constexpr char name[] = "heartbeat";
	uint64_t number;
};

struct Failure {
	static constexpr char name[] = "failure";
	std::string reason;
};

using Message =
	std::variant<Greeting, Request, Offer, Begin, Credit, End, Goodbye, Heartbeat, Failure>;

std::string encode(const Message &message);
Message decode(std::string_view line);

} // namespace mrcperf
