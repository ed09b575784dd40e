# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# All but the command, so that map, the simulator, tests and fuzzers can link it.
add_library(mrcctl_fabric STATIC
	design.cpp
	device.cpp
	generate.cpp
	hosts.cpp
	linux.cpp
	names.cpp
	networkd.cpp
	pattern.cpp
	picture.cpp
	reader.cpp
	sonic.cpp
	tables.cpp
)
target_include_directories(mrcctl_fabric PUBLIC ..)
target_link_libraries(mrcctl_fabric PUBLIC mrcctl_config PRIVATE nlohmann_json::nlohmann_json)

target_sources(mrcctl PRIVATE command.cpp)
