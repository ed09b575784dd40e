# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
add_library(flip_bit MODULE flip_bit.cpp)
target_link_libraries(flip_bit PRIVATE mrc ${CMAKE_DL_LIBS})
set_target_properties(flip_bit PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
