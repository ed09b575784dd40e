# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
add_executable(mrc-mutate
	bystander.cpp forger.cpp main.cpp netlink.cpp packets.cpp rings.cpp uverbs.cpp)
target_link_libraries(mrc-mutate PRIVATE safety_rig)
target_compile_options(mrc-mutate PRIVATE -O1)
