# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc_add_test(mrcctl_text native text_test.cpp)
target_link_libraries(mrcctl_text PRIVATE mrcctl_base GTest::gtest_main)
target_compile_options(mrcctl_text PRIVATE -O0)
