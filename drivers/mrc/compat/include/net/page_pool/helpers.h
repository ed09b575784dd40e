/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Older kernels have this in another header. */
#include <net/page_pool.h>
