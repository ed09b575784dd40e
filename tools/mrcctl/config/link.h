/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
// Makes and deletes MRC devices and their netdevs, as "rdma link" and "ip link" do.
#pragma once

namespace mrcctl::config {

// False too if the module is not loaded.
bool link_exists(const char *dev);
// In the caller's network namespace. The kernel loads the module if it has to.
void add_link(const char *dev, const char *netdev);
void delete_link(const char *dev);
// A netdev of type mrc, which is up.
void add_netdev(const char *netdev);
void delete_netdev(const char *netdev);

} // namespace mrcctl::config
