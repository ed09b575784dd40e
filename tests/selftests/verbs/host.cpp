// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include <mrcnl.h>
#include <poll.h>

#include "objects.h"

namespace {

mrcnl *open_netlink()
{
	mrcnl *netlink;

	must(-mrcnl_open(&netlink));
	return netlink;
}

ibv_context *open_device(const std::string &name)
{
	ibv_device **list = ibv_get_device_list(nullptr);
	ibv_context *context = nullptr;

	errno = ENODEV;
	for (ibv_device **device = list; device && *device; device++)
		if (name == (*device)->name)
			context = ibv_open_device(*device);
	if (list)
		ibv_free_device_list(list);
	return context;
}

} // namespace

Host::Host(const std::string &name, int index)
	: context(own(open_device(name), ibv_close_device)),
	  pd(own(ibv_alloc_pd(context.get()), ibv_dealloc_pd)), gid_index(index)
{
	must(ibv_query_gid(context.get(), 1, gid_index, &gid) ? EINVAL : 0);
}

Host Host::open(int number)
{
	const std::string suffix = std::to_string(number);

	return { "mrc" + suffix, std::stoi(variable("MRC_GID_" + suffix)) };
}

Host &Host::shared(int number)
{
	static Host hosts[] = { open(0), open(1) };

	return hosts[number];
}

// By netlink, because sysfs may answer from a cache.
uint64_t Host::counter(const std::string &name) const
{
	static mrcnl *const netlink = open_netlink();
	mrcnl_stats *list = nullptr;
	const int count = mrcnl_list_stats(netlink, context->device->name, &list);
	const std::unique_ptr<mrcnl_stats, void (*)(void *)> owner(list, free);

	for (int i = 0; i < count; i++)
		if (name == list[i].counter.name)
			return list[i].counter.value;
	throw std::runtime_error("cannot read the counter " + name);
}

ibv_ah_attr Host::address_of(const Host &peer) const
{
	ibv_ah_attr address = {};

	address.port_num = 1;
	address.is_global = 1;
	address.grh.dgid = peer.gid;
	address.grh.sgid_index = gid_index;
	return address;
}

bool is_readable(int fd)
{
	pollfd entry = { .fd = fd, .events = POLLIN, .revents = 0 };

	return poll(&entry, 1, 0) > 0;
}

bool Host::has_event() const
{
	return is_readable(context->async_fd);
}

ibv_async_event Host::wait_event(Caller caller) const
{
	ibv_async_event event;

	wait_until([&] { return has_event(); }, caller);
	must(ibv_get_async_event(context.get(), &event) ? errno : 0, caller);
	ibv_ack_async_event(&event);
	return event;
}

Growth::Growth(const Host &host, const std::string &counter)
	: read_([&host, counter] { return host.counter(counter); }), start_(read_())
{
}

uint64_t Growth::operator()() const
{
	return read_() - start_;
}

void Growth::wait(uint64_t at_least, Caller caller) const
{
	wait_until([&] { return (*this)() >= at_least; }, caller);
}
