// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
/* All that matters of this library is its soname. */
int impostor;
