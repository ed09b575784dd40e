# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc_add_test(many_qps fixtures many_qps.cpp)
target_link_libraries(many_qps PRIVATE PkgConfig::IBVERBS)
