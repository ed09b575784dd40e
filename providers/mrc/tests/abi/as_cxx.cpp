// SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
// The same checks, as C++ programs see the headers.
#include "mrc_abi.c"
#include "mrc_ctl_abi.c"
