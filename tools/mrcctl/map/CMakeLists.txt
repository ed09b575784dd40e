# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The reasoning, which tests link and run against a model of a fabric.
add_library(mrcctl_map STATIC diagnosis.cpp topology.cpp)
target_include_directories(mrcctl_map PUBLIC .)
target_link_libraries(mrcctl_map PUBLIC mrcctl_base)

target_sources(mrcctl PRIVATE command.cpp survey.cpp watch.cpp)
