// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* What a NIC has to agree on with its peers and switches: port, DSCPs and readings of MRC. */

#include <linux/rtnetlink.h>

#include "device.h"

void mrc_nic_get_wire(const struct mrc_nic *nic, struct mrc_wire_settings *wire)
{
	ASSERT_RTNL();

	wire->interop = nic->interop;
	wire->udp_port = nic->port.udp_port;
	wire->max_wimm = nic->max_wimm;
	memcpy(wire->dscp, nic->dscp, sizeof(wire->dscp));
}

/* The family's policy has checked the range of each setting. */
static int check_wire(const struct mrc_wire_settings *wire, struct netlink_ext_ack *extack)
{
	unsigned int i;

	for (i = 0; i < MRC_CLASS_COUNT; i++) {
		u8 dscp = wire->dscp[i];

		if (i != MRC_CLASS_TRIMMED && i != MRC_CLASS_TRIMMED_LASTHOP &&
		    (dscp == wire->dscp[MRC_CLASS_TRIMMED] ||
		     dscp == wire->dscp[MRC_CLASS_TRIMMED_LASTHOP])) {
			NL_SET_ERR_MSG_FMT(extack, "DSCP %u cannot mean both trimmed and whole",
					   dscp);
			return -EINVAL;
		}
	}
	return 0;
}

/* Packets under way during a change may be lost, and are sent again. */
int mrc_nic_set_wire(struct mrc_nic *nic, const struct mrc_wire_settings *wire,
		     struct netlink_ext_ack *extack)
{
	int err = check_wire(wire, extack);
	unsigned int i;

	ASSERT_RTNL();

	if (err)
		return err;
	WRITE_ONCE(nic->port.udp_port, wire->udp_port);
	WRITE_ONCE(nic->max_wimm, wire->max_wimm);
	for (i = 0; i < MRC_CLASS_COUNT; i++)
		WRITE_ONCE(nic->dscp[i], wire->dscp[i]);
	if ((xchg(&nic->interop, wire->interop) ^ wire->interop) & MRC_INTEROP_PORT_HIGH)
		nic->plane_ops->layout_changed(nic);
	return 0;
}
