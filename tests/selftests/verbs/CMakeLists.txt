# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc_add_test(verbs guest
	buffer.cpp endpoint.cpp fixture.cpp guest.cpp host.cpp main.cpp
	cq_test.cpp device_test.cpp error_test.cpp fault_test.cpp limits_test.cpp memory_test.cpp
	mrcperf_test.cpp post_test.cpp ring_test.cpp state_test.cpp write_test.cpp)
target_link_libraries(verbs PRIVATE mrc mrc_base mrcnl mrcperf_protocol GTest::gtest)
# Optimizing GoogleTest's macros triples the time of the build. Only the buffers gain from it.
target_compile_options(verbs PRIVATE -O0)
set_source_files_properties(buffer.cpp PROPERTIES COMPILE_OPTIONS -O2)
