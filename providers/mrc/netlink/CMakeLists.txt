# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
pkg_check_modules(NL_GENL REQUIRED IMPORTED_TARGET libnl-genl-3.0)

add_library(mrcnl STATIC codec.c events.c mrcnl_gen.c request.c)
set_target_properties(mrcnl PROPERTIES C_VISIBILITY_PRESET hidden)
target_include_directories(mrcnl PUBLIC .)
target_link_libraries(mrcnl PUBLIC mrc_uapi PRIVATE PkgConfig::NL_GENL)
