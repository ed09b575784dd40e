# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# User space: the provider, the tools and the test programs. Kbuild makes the module.
cmake_minimum_required(VERSION 3.22)
project(mrc VERSION 0.1.0 LANGUAGES C CXX)

include(GNUInstallDirs)

option(MRC_BUILD_TESTS "Build the test programs" ON)
# Each compiler has warnings of its own, which must not stop a user's build. Ours is GCC 12.
set(usual_compiler OFF)
if("${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" MATCHES "^GNU 12\\.")
	set(usual_compiler ON)
endif()
option(MRC_WERROR "Treat warnings as errors" ${usual_compiler})

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# With no build type, everything is optimized and keeps its assertions. C++ gets
# line tables only: full debug information costs a third of its compile time.
if(NOT CMAKE_BUILD_TYPE)
	add_compile_options(-O2 $<IF:$<COMPILE_LANGUAGE:C>,-g,-g1>)
endif()
add_compile_options(-Wall -Wextra $<$<BOOL:${MRC_WERROR}>:-Werror>)
add_compile_definitions(_GNU_SOURCE)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

find_package(PkgConfig REQUIRED)
pkg_check_modules(IBVERBS REQUIRED IMPORTED_TARGET libibverbs)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)
find_program(LOWDOWN lowdown REQUIRED)
if(MRC_BUILD_TESTS)
	find_package(GTest REQUIRED)
endif()

# The headers shared with the kernel.
add_library(mrc_uapi INTERFACE)
target_include_directories(mrc_uapi INTERFACE include/uapi)

# mrc_add_test(NAME host|guest|fixtures SOURCE...) makes a test program in build/tests/host,
# which runs on this machine, or in build/tests/guest, which runs in the lab.
# A fixture is a program that a selftest starts.
function(mrc_add_test name place)
	if(NOT place MATCHES "^(host|guest|fixtures)$")
		message(FATAL_ERROR "The test runner would never find ${name} in tests/${place}")
	endif()
	add_executable(${name} ${ARGN})
	set_target_properties(${name} PROPERTIES
		RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/${place})
endfunction()

# mrc_add_man_page(TARGET PAGE SOURCE) makes the man page PAGE, such as mrcctl.8, from
# docs/SOURCE whenever TARGET is built, and installs it.
function(mrc_add_man_page target page source)
	set(source ${PROJECT_SOURCE_DIR}/docs/${source})
	cmake_path(GET page STEM LAST_ONLY name)
	string(TOUPPER ${name} title)
	string(REGEX MATCH ".$" section ${page})
	# The pages quote commands, names and formulas, so "--", "_" and "^" must stay as they are.
	add_custom_command(OUTPUT ${page} DEPENDS ${source} VERBATIM
		COMMAND ${LOWDOWN} -s -t man --nroff-nolinks
			--out-no-smarty --parse-no-intraemph --parse-no-super
			-M title=${title} -M section=${section} -M source=mrc -M "volume=MRC Manual"
			-o ${page} ${source})
	add_custom_target(man-${page} DEPENDS ${page})
	add_dependencies(${target} man-${page})
	install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${page}
		DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

# Products.
add_subdirectory(providers/mrc/netlink)
add_subdirectory(tools/mrcctl)
add_subdirectory(tools/mrcperf)
add_subdirectory(tools/wireshark)
add_subdirectory(providers/mrc)
add_subdirectory(examples)

if(MRC_BUILD_TESTS)
	# Test programs.
	add_subdirectory(tests/fuzz)
	add_subdirectory(tests/selftests/control)
	add_subdirectory(tests/selftests/controller)
	add_subdirectory(tests/selftests/libmrc)
	add_subdirectory(tests/selftests/like_rxe)
	add_subdirectory(tests/selftests/mrcperf)
	add_subdirectory(tests/selftests/safety)
	add_subdirectory(tests/selftests/verbs)
	add_subdirectory(tests/selftests/wire)
	add_subdirectory(tests/sim)
	add_subdirectory(tests/soak)
	add_subdirectory(tools/lab/iwarp)
	add_subdirectory(tools/lab/mpi)
endif()
