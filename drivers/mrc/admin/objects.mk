# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc-admin-y := dev.o family.o netlink_gen.o plane.o stats.o
