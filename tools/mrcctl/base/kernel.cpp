// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
#include "kernel.h"

#include <cerrno>
#include <stdexcept>
#include <system_error>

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

} // namespace mrcctl
