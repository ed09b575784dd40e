# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc_add_test(controller guest device_test.cpp fabric_test.cpp profile_test.cpp)
target_link_libraries(controller PRIVATE verbs_main)
target_compile_options(controller PRIVATE -O0)
# For controller_example.sh.
add_dependencies(controller deny_bad_paths)
