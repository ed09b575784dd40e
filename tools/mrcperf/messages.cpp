// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "messages.h"

#include <nlohmann/json.hpp>

#include "base.h"

namespace mrcperf {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Families, ipv4, ipv6)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QpAddress, gid, qpn)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(QpSettings, type, psn, mtu, timeout, retry, dynamic_mpr)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Greeting, version, families, mtu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Operation, op, verified, max_rd_atomic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fanout, qps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, qp, address, max_depth, buffer_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Offer, address, buffer, rkey)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Begin, size, depth, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Echo, stream, buffer, rkey, spin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Credit, messages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(End, messages)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Join, collective, rank, ranks, families, mtu)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, qp, families, max_size, spin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Round, size, seed, first, iterations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Done, seconds, interrupted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Goodbye, interrupted)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Heartbeat, number)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, reason)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Abort, reason)

namespace {

template <size_t index = 0>
Message from_object(const nlohmann::json &object)
{
	if constexpr (index < std::variant_size_v<Message>) {
		using Kind = std::variant_alternative_t<index, Message>;
		const auto body = object.find(Kind::name);

		return body != object.end() ? body->template get<Kind>() :
					      from_object<index + 1>(object);
	} else {
		fail("the peer sent a message that this version of mrcperf does not know");
	}
}

} // namespace

std::string encode(const Message &message)
{
	nlohmann::json object;

	std::visit([&](const auto &body) { object[body.name] = body; }, message);
	return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

Message decode(std::string_view line)
{
	try {
		return from_object(nlohmann::json::parse(line));
	} catch (const nlohmann::json::exception &) {
		fail("the peer does not speak mrcperf's protocol");
	}
}

} // namespace mrcperf
