# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
add_executable(mrc-soak
	cm.cpp connection.cpp datagrams.cpp faults.cpp main.cpp mixed.cpp traffic.cpp writes.cpp)
target_link_libraries(mrc-soak PRIVATE verbs_objects fmt::fmt rdmacm)
target_compile_options(mrc-soak PRIVATE -O1)
