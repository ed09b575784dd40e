// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "link.h"

#include <net/if.h>

#include <linux/rtnetlink.h>
#include <netlink/attr.h>
#include <rdma/rdma_netlink.h>

#include <stdexcept>
#include <string>

#include "exchange.h"
#include "kernel.h"

namespace mrcctl::config {
namespace {

constexpr const char *no_module = "the mrc module cannot be loaded; \"modprobe mrc\" says why";

void check(int nl_result)
{
	if (nl_result < 0)
		throw std::runtime_error(std::string("cannot reach the kernel: ") +
					 nl_geterror(nl_result));
}

// Returns 0, or the errno with which the kernel refused.
int refusal_of(int protocol, const Message &message, Reader reader = {})
{
	Outcome outcome = exchange(protocol, message, std::move(reader));

	if (!outcome.refusal)
		check(outcome.result);
	return outcome.refusal;
}

int request(int command, int flags, const std::function<void(nl_msg *)> &fill, Reader reader = {})
{
	Message message = new_message(RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command), flags);

	fill(message.get());
	return refusal_of(NETLINK_RDMA, message, std::move(reader));
}

Message netdev_request(int command, int flags, const char *netdev)
{
	ifinfomsg header = {};

	header.ifi_flags = header.ifi_change = IFF_UP;

	Message message = new_message(command, flags, &header, sizeof(header));

	check(nla_put_string(message.get(), IFLA_IFNAME, netdev));
	return message;
}

const char *explain(int error)
{
	switch (error) {
	case EPERM:
		return "making a device needs CAP_NET_ADMIN in the initial user namespace";
	case EINVAL:
		return no_module;
	case EEXIST:
		return "the netdev has an mrc device already";
	case EMEDIUMTYPE:
		return "the netdev is neither Ethernet nor a dummy";
	case ENFILE:
		return "another RDMA device has that name";
	default:
		return std::strerror(error);
	}
}

} // namespace

bool link_exists(const char *dev)
{
	mrcnl *handle = nullptr;

	if (mrcnl_open(&handle) == -ENOENT)
		return false;
	mrcnl_close(handle);
	return std::ranges::any_of(
		Kernel().list(mrcnl_list_devs, nullptr),
		[&](const mrcnl_dev &found) { return !std::strcmp(found.dev, dev); });
}

void add_link(const char *dev, const char *netdev)
{
	// The kernel would take it for a pattern, and refuse it as it does an unknown driver.
	if (std::strchr(dev, '%'))
		throw std::runtime_error("a device's name cannot have a %");

	int error = request(RDMA_NLDEV_CMD_NEWLINK, 0, [&](nl_msg *message) {
		check(nla_put_string(message, RDMA_NLDEV_ATTR_DEV_NAME, dev));
		check(nla_put_string(message, RDMA_NLDEV_ATTR_LINK_TYPE, "mrc"));
		check(nla_put_string(message, RDMA_NLDEV_ATTR_NDEV_NAME, netdev));
	});

	if (error)
		throw std::runtime_error(explain(error));
}

void delete_link(const char *dev)
{
	std::optional<uint32_t> index;
	auto look = [&](nlmsghdr *answer) {
		nlattr *name = nlmsg_find_attr(answer, 0, RDMA_NLDEV_ATTR_DEV_NAME);
		nlattr *number = nlmsg_find_attr(answer, 0, RDMA_NLDEV_ATTR_DEV_INDEX);

		if (name && number && !nla_strcmp(name, dev))
			index = nla_get_u32(number);
	};
	auto nothing = [](nl_msg *) {};
	int error = request(RDMA_NLDEV_CMD_GET, NLM_F_DUMP, nothing, look);

	if (!error && index)
		error = request(RDMA_NLDEV_CMD_DELLINK, 0, [&](nl_msg *message) {
			check(nla_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, *index));
		});
	if (error)
		throw std::runtime_error(std::strerror(error));
}

void add_netdev(const char *netdev)
{
	if (std::strchr(netdev, '%'))
		throw std::runtime_error("a netdev's name cannot have a %");

	Message message = netdev_request(RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, netdev);
	nlattr *info = nla_nest_start(message.get(), IFLA_LINKINFO);

	check(info ? nla_put_string(message.get(), IFLA_INFO_KIND, "mrc") : -NLE_NOMEM);
	nla_nest_end(message.get(), info);
	if (int error = refusal_of(NETLINK_ROUTE, message))
		throw std::runtime_error(error == EOPNOTSUPP ? no_module : std::strerror(error));
}

void delete_netdev(const char *netdev)
{
	if (int error = refusal_of(NETLINK_ROUTE, netdev_request(RTM_DELLINK, 0, netdev)))
		throw std::runtime_error(std::strerror(error));
}

} // namespace mrcctl::config
