# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What the commands share. Host tests link it too.
add_library(mrcctl_base STATIC
	arguments.cpp
	gids.cpp
	greet.cpp
	interrupt.cpp
	kernel.cpp
	lookup.cpp
	output.cpp
	prober.cpp
	settings.cpp
	settings_gen.cpp
	text.cpp
	traffic.cpp
)
target_include_directories(mrcctl_base PUBLIC .)
target_link_libraries(mrcctl_base PUBLIC mrcnl fmt::fmt PRIVATE nlohmann_json::nlohmann_json)
