/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* The one look-up of registered memory. Only mem/ sees it. */
#ifndef MRC_MEM_REGION_H
#define MRC_MEM_REGION_H

#include "mem.h"

/* The memory behind @span, which stays until it is put; or NULL. */
const struct mrc_region_attr *mrc_region_get(const struct mrc_pd *pd, const struct mrc_span *span,
					     enum mrc_right right);
void mrc_region_put(const struct mrc_region_attr *attr);

#endif /* MRC_MEM_REGION_H */
