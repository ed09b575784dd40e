# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

# A device with a forged network around it, for these tests and for the mutators.
add_library(safety_rig STATIC configuration.cpp frames.cpp intercept.cpp rig.cpp)
target_include_directories(safety_rig PUBLIC .)
target_link_libraries(safety_rig PUBLIC verbs_objects)

# ../safety.sh runs it.
add_executable(safety
	allocation_test.cpp bounds_test.cpp datagram_test.cpp isolation_test.cpp network_test.cpp
	peer_test.cpp)
set_target_properties(safety PROPERTIES OUTPUT_NAME mrc-safety)
target_link_libraries(safety PRIVATE safety_rig verbs_main)
target_compile_options(safety PRIVATE -O0)
# For mutators.sh.
add_dependencies(safety mrc-mutate)
