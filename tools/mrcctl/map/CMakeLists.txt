# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The reasoning, which tests link and run against a model of a fabric.
add_library(mrcctl_map STATIC diagnosis.cpp topology.cpp)
target_include_directories(mrcctl_map PUBLIC .)
target_link_libraries(mrcctl_map PUBLIC mrcctl_base)

target_sources(mrcctl PRIVATE command.cpp survey.cpp watch.cpp)

if(MRC_BUILD_TESTS)
	mrc_add_test(mrcctl_map_test native map_test.cpp)
	target_link_libraries(mrcctl_map_test PRIVATE mrcctl_map GTest::gtest_main)
	target_compile_options(mrcctl_map_test PRIVATE -O0)
endif()
