// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// What the soak breaks, in a fabric of `mrc-lab --hosts 4`.
#include <fmt/core.h>

#include "soak.h"

namespace {

struct Kind {
	const char *name;
	const char *cause;
	const char *mend;
};

#define AWAIT_REMOVAL(dev) \
	"timeout 300 sh -c 'while [ -e /sys/class/infiniband/" dev " ]; do sleep 0.2; done'"
#define REMAKE                                                                   \
	"ip netns exec {host} sh -c 'rdma link add {dev} type mrc netdev ep && " \
	"mrcctl apply /run/mrc-lab/{dev}.yaml >/dev/null'"

constexpr Kind kinds[] = {
	{ "links cut", "mrc-fabric cut {link}", "mrc-fabric restore {link}" },
	{ "planes removed", "mrcctl plane delete {dev} {plane}",
	  "ip netns exec {host} mrcctl plane add {dev} {plane} netdev p{plane}" },
	{ "addresses removed", "ip -n {host} address delete {address}/64 dev ep",
	  "ip -n {host} address add {address}/64 dev ep" },
	{ "profiles changed",
	  "mrcctl profile set {dev} 1 mode auto count 16 && "
	  "mrcctl cc set {dev} 1 algorithm nscc base-rtt 20ms max-cwnd {window}K && "
	  "mrcctl route set {dev} fd00:1::/32 profile 1 cc 1 && sleep 2 && "
	  "mrcctl profile set {dev} 1 seed {number}",
	  "mrcctl cc set {dev} 1 max-cwnd 1M && mrcctl route delete {dev} fd00:1::/32" },
	{ "devices deleted", "rdma link delete {dev}", REMAKE },
	{ "links silenced", "mrc-fabric blackhole {link}", "mrc-fabric restore {link}" },
	{ "planes set down", "ip -n {host} link set dev p{plane} down",
	  "ip -n {host} link set dev p{plane} up" },
	{ "links made lossy",
	  "mrc-fabric degrade {link} --loss 10 --duplicate 5 --corrupt 5 --delay 5ms --jitter 5ms",
	  "mrc-fabric restore {link}" },
	{ "planes denied", "mrcctl plane deny {dev} {plane}", "mrcctl plane allow {dev} {plane}" },
	{ "devices' netdevs deleted", "ip -n {host} link delete dev ep && " AWAIT_REMOVAL("{dev}"),
	  "printf '%s\\n' 'link add name ep mtu 4200 type mrc' 'link set dev ep addrgenmode none up' "
	  "'address add {address}/64 dev ep' | ip -n {host} -batch - && " REMAKE },
};

} // namespace

Fault fault_of(size_t number, int host, Random &random)
{
	const Kind &kind = kinds[number % std::size(kinds)];
	const uint64_t plane = 1 + random() % 2, draw = random() % 1000;
	const auto expand = [&](const char *text) {
		return fmt::format(
			fmt::runtime(text), fmt::arg("host", fmt::format("h{}", host)),
			fmt::arg("dev", fmt::format("mrc{}", host)), fmt::arg("plane", plane),
			fmt::arg("link", fmt::format("h{}-p{}l{}", host, plane, host % 2)),
			fmt::arg("address", variable(fmt::format("MRC_ADDR_{}", host))),
			fmt::arg("number", draw), fmt::arg("window", 16 + draw));
	};

	return { kind.name, expand(kind.cause), expand(kind.mend) };
}

Fault lost_namespace(int host)
{
	return { "namespaces deleted",
		 fmt::format("ip netns delete h{0} && " AWAIT_REMOVAL("mrc{0}"), host),
		 "mrc-fabric wire $MRC_FABRIC" };
}
