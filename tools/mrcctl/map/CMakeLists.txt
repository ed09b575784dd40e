# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The reasoning, which tests link and run against a model of a fabric.
add_library(mrcctl_map STATIC cabling.cpp diagnosis.cpp examine.cpp topology.cpp)
target_include_directories(mrcctl_map PUBLIC .)
target_link_libraries(mrcctl_map PUBLIC mrcctl_fabric)

target_sources(mrcctl PRIVATE command.cpp links.cpp peers.cpp routes.cpp survey.cpp watch.cpp)
