# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
add_executable(mrcperf connection.cpp control.cpp device.cpp interrupt.cpp main.cpp messages.cpp
	options.cpp pattern.cpp report.cpp socket.cpp stream.cpp)
target_compile_definitions(mrcperf PRIVATE MRC_VERSION="${PROJECT_VERSION}")
target_link_libraries(mrcperf PRIVATE mrc CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
# It runs once, and optimizing the templates of CLI11 takes longer than all the rest.
set_source_files_properties(options.cpp PROPERTIES COMPILE_OPTIONS -O0)

file(RELATIVE_PATH to_libdir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
if(NOT CMAKE_INSTALL_PREFIX STREQUAL "/usr")
	set_target_properties(mrcperf PROPERTIES INSTALL_RPATH $ORIGIN/${to_libdir})
endif()
install(TARGETS mrcperf)
