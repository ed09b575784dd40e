# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Not a test by itself, so it stays out of tests/guest.
mrc_add_test(verbs_puppet fixtures puppet.cpp)
target_link_libraries(verbs_puppet PRIVATE mrc mrcnl fmt::fmt)
