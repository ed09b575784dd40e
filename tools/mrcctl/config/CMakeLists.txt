# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
find_package(yaml-cpp REQUIRED)

# All but the commands, so that tests and fuzzers can link it.
add_library(mrcctl_config STATIC
	config.cpp
	document.cpp
	file.cpp
	mapping.cpp
	plan.cpp
	reader.cpp
	rules.cpp
	writer.cpp
)
target_include_directories(mrcctl_config PUBLIC .)
target_link_libraries(mrcctl_config PUBLIC mrcctl_base PRIVATE yaml-cpp)

target_sources(mrcctl PRIVATE commands.cpp link.cpp)
