/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Steps between the libraries and the two system calls that carry their requests to the driver.
#pragma once

#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/socket.h>

#include <functional>

// Each is called in place of the system call, for as long as it is set.
inline std::function<int(int fd, ib_uverbs_ioctl_hdr *request)> on_uverbs_ioctl;
inline std::function<ssize_t(int fd, const msghdr *message, int flags)> on_sendmsg;

int real_uverbs_ioctl(int fd, void *request);
ssize_t real_sendmsg(int fd, const msghdr *message, int flags);
