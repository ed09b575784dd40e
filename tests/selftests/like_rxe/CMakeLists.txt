# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
mrc_add_test(verbs_compare fixtures compare.cpp observer.cpp program.cpp)
target_link_libraries(verbs_compare PRIVATE verbs_objects fmt::fmt)
