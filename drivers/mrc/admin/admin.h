/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The "mrc" generic netlink family, which mrc.yaml describes. */
#ifndef MRC_ADMIN_H
#define MRC_ADMIN_H

#include "../core/device.h"

extern const struct mrc_nic_listener mrc_admin_listener;

/* What a new device starts with. */
struct mrc_wire_settings mrc_admin_default_wire(void);
int mrc_admin_init(void);
void mrc_admin_exit(void);

#endif /* MRC_ADMIN_H */
