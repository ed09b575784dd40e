# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
add_executable(mrcctl
	base/exchange.cpp
	complete.cpp
	doctor/answers.cpp
	doctor/arp.cpp
	doctor/command.cpp
	doctor/firewall.cpp
	doctor/host.cpp
	doctor/links.cpp
	doctor/mtu.cpp
	doctor/mtu_probe.cpp
	doctor/network.cpp
	doctor/nftables.cpp
	doctor/peer.cpp
	doctor/presence.cpp
	doctor/rdma_cm.cpp
	doctor/roce.cpp
	doctor/routes.cpp
	doctor/routing.cpp
	doctor/verbs.cpp
	doctor/verdict.cpp
	main.cpp
	objects/cc.cpp
	objects/dev.cpp
	objects/ev.cpp
	objects/format.cpp
	objects/monitor.cpp
	objects/peer.cpp
	objects/plane.cpp
	objects/probe.cpp
	objects/profile.cpp
	objects/qp.cpp
	objects/route.cpp
	objects/stats.cpp
	top/command.cpp
	top/draw.cpp
	top/snapshot.cpp
)
target_compile_definitions(mrcctl PRIVATE MRC_VERSION="${PROJECT_VERSION}")
add_subdirectory(base)
add_subdirectory(config)
add_subdirectory(fabric)
add_subdirectory(map)
add_subdirectory(prometheus)
if(MRC_BUILD_TESTS)
	add_subdirectory(tests)
endif()
target_link_libraries(mrcctl PRIVATE mrcctl_config mrcctl_fabric mrcctl_map mrcctl_base)
# For the doctor, and for making devices.
pkg_check_modules(NL REQUIRED IMPORTED_TARGET libnl-3.0)
target_link_libraries(mrcctl PRIVATE PkgConfig::IBVERBS PkgConfig::NL)
install(TARGETS mrcctl)
install(FILES completion.bash RENAME mrcctl
	DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
mrc_add_man_page(mrcctl mrc.yaml.5 configuration.md)
mrc_add_man_page(mrcctl mrc-fabric.yaml.5 fabric-file.md)
mrc_add_man_page(mrcctl mrcctl.8 mrcctl.md)

# The prefix is known only when installing.
install(CODE "
	set(bindir [[${CMAKE_INSTALL_BINDIR}]])
	cmake_path(ABSOLUTE_PATH bindir BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
	configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/mrc.service.in]]
		[[${CMAKE_CURRENT_BINARY_DIR}/mrc.service]] @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mrc.service DESTINATION lib/systemd/system)
