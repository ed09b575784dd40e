# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
add_executable(mrc-soak faults.cpp main.cpp traffic.cpp)
target_link_libraries(mrc-soak PRIVATE verbs_objects fmt::fmt)
target_compile_options(mrc-soak PRIVATE -O1)
