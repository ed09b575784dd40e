# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# mrcctl_add_test(NAME LIBRARY) makes the host test mrcctl_NAME_test from NAME_test.cpp.
function(mrcctl_add_test name library)
	mrc_add_test(mrcctl_${name}_test host ${name}_test.cpp)
	target_link_libraries(mrcctl_${name}_test PRIVATE ${library} GTest::gtest_main)
	target_compile_options(mrcctl_${name}_test PRIVATE -O0)
endfunction()

add_library(mrcctl_network STATIC network.cpp)
target_link_libraries(mrcctl_network PUBLIC mrcctl_map nlohmann_json::nlohmann_json)

mrcctl_add_test(config mrcctl_config)
mrcctl_add_test(fabric mrcctl_network)
mrcctl_add_test(map mrcctl_map)
mrcctl_add_test(survey mrcctl_network)
mrcctl_add_test(text mrcctl_base)
mrcctl_add_test(walk mrcctl_network)
# It walks millions of paths.
target_compile_options(mrcctl_walk_test PRIVATE -O1)
