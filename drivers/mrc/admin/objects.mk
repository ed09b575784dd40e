# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc-admin-y := attr.o cc.o dev.o ev.o events.o family.o format.o netlink_gen.o objects_gen.o \
	       path_mtu.o peer.o plane.o probe.o profile.o qp.o route.o stats.o tally.o
