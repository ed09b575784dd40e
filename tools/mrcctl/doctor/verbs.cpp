// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// Whether a verbs program could find the device, pin memory and pick an address.
#include <sys/resource.h>
#include <unistd.h>

#include <infiniband/verbs.h>

#include <functional>
#include <memory>

#include <fmt/core.h>

#include "checks.h"
#include "text.h"

namespace mrcctl::doctor {
namespace {

constexpr rlim_t comfortable_memlock = 256 << 20;

} // namespace

void check_memlock(Findings &findings)
{
	Check check(findings, "memlock", "");
	rlimit limit = {};

	getrlimit(RLIMIT_MEMLOCK, &limit);
	if (geteuid() && limit.rlim_cur < comfortable_memlock)
		check.add(
			limit.rlim_cur ? Status::warning : Status::fault,
			fmt::format("a process of yours can register only {}, queues included",
				    exact_size(limit.rlim_cur).text),
			"put \"* - memlock unlimited\" in /etc/security/limits.d/rdma.conf and log in again");
	check.finish(geteuid() ? "the limit on locked memory is ample" :
				 "root has no limit; run this as the programs' user too");
}

void check_provider(const Device &device, Findings &findings)
{
	Check check(findings, "provider", device.dev.dev);
	std::unique_ptr<ibv_device *[], decltype(&ibv_free_device_list)> list(
		ibv_get_device_list(nullptr), ibv_free_device_list);
	ibv_device *found = nullptr;

	for (size_t i = 0; list && list[i]; i++)
		if (!std::strcmp(ibv_get_device_name(list[i]), device.dev.dev))
			found = list[i];

	if (!found)
		check.add(Status::fault, "libibverbs does not list the device: no provider took it",
			  "install libmrc1, or set RDMAV_DRIVERS=/path/to/libmrc");
	else if (ibv_context *context = ibv_open_device(found))
		ibv_close_device(context);
	else if (errno == EPROTO)
		check.add(Status::fault,
			  "the module that is loaded and libmrc are from different releases",
			  "install both from one release, and reload the module");
	else
		check.add(Status::fault,
			  fmt::format("the device does not open: {}", std::strerror(errno)),
			  fmt::format("chmod a+rw /dev/infiniband/{}", found->dev_name));
	check.finish("libibverbs opens the device");
}

void check_gids(Kernel &kernel, const Device &device, const std::optional<in6_addr> &peer,
		Findings &findings)
{
	Check check(findings, "gid", device.dev.dev);
	std::vector<Gid> gids = device.gids;
	std::string choices;
	auto is_routed = [&](const Gid &gid) {
		return std::ranges::any_of(device.planes, [&](const mrcnl_plane &plane) {
			return *egress_of(kernel, plane, gid.address, *peer).netdev;
		});
	};

	if (peer)
		std::erase_if(gids, [&](const Gid &gid) {
			return IN6_IS_ADDR_V4MAPPED(&*peer) != IN6_IS_ADDR_V4MAPPED(&gid.address);
		});
	// If none has a route, that is the routes' fault.
	if (peer && std::ranges::any_of(gids, is_routed))
		std::erase_if(gids, std::not_fn(is_routed));
	for (const Gid &gid : gids)
		choices += fmt::format("{}{} ({})", choices.empty() ? "" : " or ", gid.index,
				       address_text(gid.address));

	if (choices.empty())
		check.add(Status::fault,
			  device.gids.empty() ? "the device has no address but link-local ones" :
						"the device has no address of the peer's family",
			  fmt::format("ip address add ADDRESS dev {}", device.dev.netdev));
	check.finish(fmt::format("give programs GID index {}", choices));
}

} // namespace mrcctl::doctor
