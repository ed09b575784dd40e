# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# mrcctl_add_test(NAME LIBRARY) makes the host test mrcctl_NAME_test from NAME_test.cpp.
function(mrcctl_add_test name library)
	mrc_add_test(mrcctl_${name}_test host ${name}_test.cpp)
	target_link_libraries(mrcctl_${name}_test PRIVATE ${library} GTest::gtest_main)
	target_compile_options(mrcctl_${name}_test PRIVATE -O0)
endfunction()

mrcctl_add_test(config mrcctl_config)
mrcctl_add_test(map mrcctl_map)
mrcctl_add_test(text mrcctl_base)
