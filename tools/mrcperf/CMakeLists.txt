# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Apart, so that a test can play a peer that misbehaves.
add_library(mrcperf_protocol STATIC control.cpp messages.cpp pattern.cpp socket.cpp)
target_include_directories(mrcperf_protocol INTERFACE ..)
target_link_libraries(mrcperf_protocol PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

add_executable(mrcperf
	collectives.cpp connection.cpp device.cpp fetch.cpp group.cpp interrupt.cpp job.cpp
	latency.cpp main.cpp mesh.cpp options.cpp pair.cpp queues.cpp receives.cpp report.cpp
	stream.cpp unverified.cpp)
target_compile_definitions(mrcperf PRIVATE MRC_VERSION="${PROJECT_VERSION}")
target_link_libraries(mrcperf PRIVATE mrc mrcperf_protocol CLI11::CLI11 nlohmann_json::nlohmann_json)
# It runs once, and optimizing the templates of CLI11 takes longer than all the rest.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(RELATIVE_PATH to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr")
	set_target_properties(mrcperf PROPERTIES INSTALL_RPATH $ORIGIN/${to_libdir})
endif()
install(TARGETS mrcperf)
mrc_add_man_page(mrcperf mrcperf.1 mrcperf.md)
