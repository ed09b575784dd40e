# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB

# Verbs objects and waiting, for any program in the guest; and a main() and fixtures for GoogleTest.
add_library(verbs_objects STATIC buffer.cpp endpoint.cpp guest.cpp host.cpp requests.cpp)
target_include_directories(verbs_objects PUBLIC .)
target_link_libraries(verbs_objects PUBLIC mrc mrc_base mrcnl GTest::gtest)
add_library(verbs_main STATIC fixture.cpp main.cpp)
target_link_libraries(verbs_main PUBLIC verbs_objects)

mrc_add_test(verbs guest
	cq_entries_test.cpp cq_test.cpp datagram_test.cpp device_test.cpp error_test.cpp
	fault_test.cpp idle_test.cpp limits_test.cpp memory_test.cpp mrcperf_test.cpp
	no_receive_test.cpp order_test.cpp post_test.cpp read_test.cpp ring_test.cpp send_test.cpp
	srq_test.cpp state_test.cpp visibility_test.cpp window_test.cpp write_test.cpp)
target_link_libraries(verbs PRIVATE verbs_main mrcperf_protocol)
# Optimizing GoogleTest's macros triples the time of the build. Only the buffers gain from it.
foreach(target verbs verbs_main verbs_objects)
	target_compile_options(${target} PRIVATE -O0)
endforeach()
set_source_files_properties(buffer.cpp PROPERTIES COMPILE_OPTIONS -O2)
