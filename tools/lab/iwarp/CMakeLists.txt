# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
add_library(iwarp_connect MODULE connect.cpp)
target_link_libraries(iwarp_connect PRIVATE PkgConfig::IBVERBS rdmacm ${CMAKE_DL_LIBS})
set_target_properties(iwarp_connect PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
