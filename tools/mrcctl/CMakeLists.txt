# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# What the commands share. Native tests link it too.
add_library(mrcctl_base STATIC
	arguments.cpp
	interrupt.cpp
	kernel.cpp
	output.cpp
	prober.cpp
	settings.cpp
	text.cpp
)
target_include_directories(mrcctl_base PUBLIC .)
target_link_libraries(mrcctl_base PUBLIC mrcnl fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

add_executable(mrcctl
	cc.cpp
	complete.cpp
	dev.cpp
	doctor/doctor.cpp
	doctor/host.cpp
	doctor/network.cpp
	doctor/verbs.cpp
	ev.cpp
	format.cpp
	lookup.cpp
	main.cpp
	monitor.cpp
	plane.cpp
	probe.cpp
	profile.cpp
	qp.cpp
	route.cpp
	stats.cpp
	top/draw.cpp
	top/snapshot.cpp
	top/top.cpp
)
target_compile_definitions(mrcctl PRIVATE MRC_VERSION="${PROJECT_VERSION}")
add_subdirectory(config)
add_subdirectory(map)
target_link_libraries(mrcctl PRIVATE mrcctl_config mrcctl_map mrcctl_base)
# For the doctor.
pkg_check_modules(NL REQUIRED IMPORTED_TARGET libnl-3.0)
target_link_libraries(mrcctl PRIVATE PkgConfig::IBVERBS PkgConfig::NL)
install(TARGETS mrcctl)
install(FILES completion.bash RENAME mrcctl
	DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
