/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// What client and server tell each other over TCP:
//
//   server: Greeting    client: Request    server: Offer
//   for each size:      client: Begin      server: Credit ...    client: End    server: End
//   or, for latency:    client: Echo                             client: End    server: End
//   client: Goodbye
//
// Unverified writes need no word for each size. For several QPs, the client sends Fanout before
// its Request, and after the server's Offer the two exchange one more for each further QP.
//
// For anything but writes, the two exchange an Operation after the Greeting, the client's first.
// The server then answers each Begin or Echo with a Credit of 0 once it is ready. After
// verified SENDs, the two exchange a second End when no receive is left.
//
// And rank 0 and each other rank of a collective:
//
//   0: Greeting    rank: Join    0: Plan    rank: Offer ...    0: Offer ...    rank: Done
//   for each round:    0: Round    rank: Done
//   0: Goodbye
//
// Either end may send a Heartbeat, a Failure or an Abort at any time. On the wire a message is
// a line of JSON, {"<name>": {<members>}}. Unknown members are ignored.
#pragma once

#include <string_view>
#include <variant>

#include "options.h"

namespace mrcperf {

// Raised only by a change that an older peer cannot ignore.
constexpr uint32_t protocol_version = 1;
constexpr uint32_t ud_qkey = 0x6d726370;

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

// Apart from Request, so that a server that knows only writes refuses it.
struct Operation {
	static constexpr char name[] = "operation";
	std::string op;
	bool verified;
	// The most that the client can issue, and in the answer the most that both ends allow.
	uint8_t max_rd_atomic;
};

struct Fanout {
	static constexpr char name[] = "fanout";
	uint32_t qps;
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

// Like Begin, but each message is written back to one place, instead of being credited.
struct Echo {
	static constexpr char name[] = "echo";
	Begin stream;
	uint64_t buffer;
	uint32_t rkey;
	bool spin;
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

struct Join {
	static constexpr char name[] = "join";
	std::string collective;
	uint32_t rank;
	uint32_t ranks;
	Families families;
	uint32_t mtu;
};

struct Plan {
	static constexpr char name[] = "plan";
	QpSettings qp;
	Families families; // only one
	uint64_t max_size;
	bool spin;
};

// Iterations that follow each other with no word over TCP, numbered from @first.
struct Round {
	static constexpr char name[] = "round";
	uint64_t size;
	uint64_t seed;
	uint64_t first;
	uint64_t iterations;
};

// The rank is ready for a round. All results of the last one were right, and took so long.
struct Done {
	static constexpr char name[] = "done";
	double seconds;
	bool interrupted;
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

// Unlike a Failure's, its reason says who failed, and so can be passed on as it is.
struct Abort {
	static constexpr char name[] = "abort";
	std::string reason;
};

using Message = std::variant<Greeting, Operation, Fanout, Request, Offer, Begin, Echo, Credit, End,
			     Join, Plan, Round, Done, Goodbye, Heartbeat, Failure, Abort>;

std::string encode(const Message &message);
Message decode(std::string_view line);

} // namespace mrcperf
