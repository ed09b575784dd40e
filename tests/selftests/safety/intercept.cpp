// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// A program's own ioctl() and sendmsg() take the place of the C library's in all that it loads.
#include "intercept.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>

int real_uverbs_ioctl(int fd, void *request)
{
	return static_cast<int>(syscall(SYS_ioctl, fd, RDMA_VERBS_IOCTL, request));
}

ssize_t real_sendmsg(int fd, const msghdr *message, int flags)
{
	return syscall(SYS_sendmsg, fd, message, flags);
}

int ioctl(int fd, unsigned long request, ...) noexcept
{
	va_list rest;

	va_start(rest, request);
	void *argument = va_arg(rest, void *);
	va_end(rest);

	if (request == RDMA_VERBS_IOCTL && on_uverbs_ioctl)
		return on_uverbs_ioctl(fd, static_cast<ib_uverbs_ioctl_hdr *>(argument));
	return static_cast<int>(syscall(SYS_ioctl, fd, request, argument));
}

ssize_t sendmsg(int fd, const msghdr *message, int flags)
{
	return on_sendmsg ? on_sendmsg(fd, message, flags) : real_sendmsg(fd, message, flags);
}
