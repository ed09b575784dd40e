// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kernel.h"

#include <cerrno>
#include <stdexcept>
#include <system_error>

#include "text.h"

namespace mrcctl {

Kernel::~Kernel()
{
	mrcnl_close(handle_);
}

mrcnl *Kernel::handle()
{
	int error = handle_ ? 0 : -mrcnl_open(&handle_);

	if (error == ENOENT)
		throw std::runtime_error("the mrc module is not loaded; run \"modprobe mrc\"");
	if (error)
		throw std::system_error(error, std::generic_category(), "cannot reach the driver");
	return handle_;
}

int Kernel::check(int result) const
{
	if (result < 0)
		throw std::runtime_error(mrcnl_reason(handle_));
	return result;
}

const char *link_state_name(uint32_t state)
{
	static constexpr const char *names[] = { "down", "up" };

	return name_of(state, names);
}

const char *path_state_name(uint32_t state)
{
	static constexpr const char *names[] = { "good", "skip", "bad", "denied" };

	return name_of(state, names);
}

} // namespace mrcctl
