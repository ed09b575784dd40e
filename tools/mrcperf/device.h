/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// An RDMA device's first port, and the choice of its GID.
#pragma once

#include <infiniband/verbs.h>

#include <cstring>
#include <memory>

#include "base.h"
#include "messages.h"

namespace mrcperf {

constexpr uint8_t port_number = 1;

template <auto destroy>
struct Destroyer {
	void operator()(auto *object) const
	{
		destroy(object);
	}
};

template <typename Object, auto destroy>
using Owned = std::unique_ptr<Object, Destroyer<destroy>>;

// For a verb that returns 0 or an errno value.
inline void check(int error, const char *action)
{
	if (error)
		fail("cannot {}: {}", action, strerror(error));
}

// For a verb that returns an object, or null with errno set.
template <typename Object>
Object *created(Object *object, std::string_view action)
{
	if (!object)
		fail("cannot {}: {}{}", action, strerror(errno),
		     errno == ENOMEM ? " (is 'ulimit -l' too low?)" : "");
	return object;
}

struct Gid {
	uint32_t index;
	std::string text;
	bool ipv4;
	bool link_local;
	bool in_this_namespace;
};

ibv_gid parse_gid(const std::string &text);
Families family_of(const ibv_gid &gid);

class Device {
public:
	explicit Device(const Options &options);

	ibv_context *context() const;
	const char *name() const;
	uint32_t mtu() const;
	ibv_device_attr limits() const;
	Families families() const;
	// The best GID that can reach a peer with addresses of these families.
	const Gid &choose_gid(Families peer) const;

private:
	Owned<ibv_context, ibv_close_device> context_;
	ibv_port_attr port_ = {};
	std::vector<Gid> gids_; // the best first
};

} // namespace mrcperf
