# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc_add_test(libmrc guest clients_test.cpp context_test.cpp cq_test.cpp qp_test.cpp side.cpp)
target_link_libraries(libmrc PRIVATE verbs_main)
target_compile_options(libmrc PRIVATE -O0)

# For unchanged_programs.sh. Like the real shim, it links neither libmrc nor libibverbs.
add_library(verbs_shim MODULE shim.cpp)
target_include_directories(verbs_shim PRIVATE $<TARGET_PROPERTY:mrc,INTERFACE_INCLUDE_DIRECTORIES>)
set_target_properties(verbs_shim PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
