/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
/* Where Linux 6.1 keeps this header. */
#include <asm/unaligned.h>
