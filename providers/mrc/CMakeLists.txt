# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# libmrc: one file that is both the libibverbs provider and the library that programs link.

# The private ABIs that host.c knows. libibverbs looks for a file named after its own.
set(host_abis 34 57 59 64 65)
# Under these it is loaded only to say why it cannot serve. A new ABI takes its release's number.
list(APPEND host_abis 25)
foreach(abi RANGE 66 80)
	list(APPEND host_abis ${abi})
endforeach()
set(MRC_VERBS_CONFIG_DIR /etc/libibverbs.d CACHE PATH "Where libibverbs reads .driver files")

# What lies beneath the verbs, apart so that tests can use it too.
add_library(mrc_base STATIC command.c host.c)
target_include_directories(mrc_base PUBLIC . include)
target_compile_definitions(mrc_base PRIVATE MRCV_HOST_PATH="${IBVERBS_LIBDIR}/libibverbs.so.1")
target_link_libraries(mrc_base PUBLIC mrc_uapi PkgConfig::IBVERBS ${CMAKE_DL_LIBS})

add_library(mrc SHARED ah.c batch.c cq.c device.c memory.c poll.c post.c provider.c qp.c qp_attr.c
	ring.c srq.c)
target_sources(mrc PRIVATE
	api/async.c api/channel.c api/context.c api/cq.c api/hint.c api/qp.c api/qp_attr.c)
target_sources(mrc PRIVATE ctl/call.c ctl/cc.c ctl/device.c ctl/endpoint.c ctl/ev.c ctl/event.c
	ctl/format.c ctl/profile.c ctl/state.c)
target_include_directories(mrc PUBLIC include)
target_compile_options(mrc PRIVATE -fno-semantic-interposition)
target_link_libraries(mrc PUBLIC PkgConfig::IBVERBS PRIVATE mrc_base mrcnl Threads::Threads)
# libibverbs has no way to forget a provider, hence nodelete. It is needed, though never named.
target_link_options(mrc PRIVATE LINKER:--no-as-needed
	LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libmrc.map LINKER:-z,defs,-z,nodelete)
set_target_properties(mrc PROPERTIES
	SOVERSION 1
	VERSION 1.0.0
	LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/libmrc.map)

install(TARGETS mrc LIBRARY)
install(DIRECTORY include/ TYPE INCLUDE)
add_subdirectory(man)

# The prefix is known only when installing.
install(CODE "
	set(version ${PROJECT_VERSION})
	cmake_path(APPEND libdir [[\${prefix}]] [[${CMAKE_INSTALL_LIBDIR}]])
	cmake_path(APPEND includedir [[\${prefix}]] [[${CMAKE_INSTALL_INCLUDEDIR}]])
	configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/libmrc.pc.in]]
		[[${CMAKE_CURRENT_BINARY_DIR}/libmrc.pc]] @ONLY)")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/libmrc.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# An absolute name in the .driver file works for any prefix, on the loader's path or not.
set(provider_dir ${CMAKE_INSTALL_LIBDIR}/libibverbs)
install(CODE "
	set(directory [[${provider_dir}]])
	cmake_path(ABSOLUTE_PATH directory BASE_DIRECTORY \"\${CMAKE_INSTALL_PREFIX}\")
	file(WRITE [[${CMAKE_CURRENT_BINARY_DIR}/mrc.driver]] \"driver \${directory}/libmrc\\n\")")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/mrc.driver DESTINATION ${MRC_VERBS_CONFIG_DIR})

file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY} ${CMAKE_CURRENT_BINARY_DIR}/links)
foreach(abi IN LISTS host_abis)
	set(link libmrc-rdmav${abi}.so)
	file(CREATE_LINK libmrc.so.1 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/${link} SYMBOLIC)
	file(CREATE_LINK ../libmrc.so.1 ${CMAKE_CURRENT_BINARY_DIR}/links/${link} SYMBOLIC)
	install(FILES ${CMAKE_CURRENT_BINARY_DIR}/links/${link} DESTINATION ${provider_dir})
endforeach()
include(names.cmake)

if(MRC_BUILD_TESTS)
	# An empty library under libibverbs' own name, as a shim may be.
	add_library(impostor SHARED tests/impostor.c)
	set_target_properties(impostor PROPERTIES
		NO_SONAME ON
		LINK_OPTIONS LINKER:-soname=libibverbs.so.1
		LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

	file(GLOB abi_checks CONFIGURE_DEPENDS tests/abi/*.c tests/abi/*.cpp)
	mrc_add_test(provider host tests/host_test.cpp tests/layout_checks.cpp ${abi_checks})
	target_compile_definitions(provider PRIVATE IBVERBS_VERSION="${IBVERBS_VERSION}"
		C_COMPILER="${CMAKE_C_COMPILER}" SOURCE_DIR="${CMAKE_CURRENT_SOURCE_DIR}"
		LIBRARY_DIR="${CMAKE_LIBRARY_OUTPUT_DIRECTORY}" IMPOSTOR="$<TARGET_FILE:impostor>")
	target_compile_options(provider PRIVATE -O0)
	target_link_libraries(provider PRIVATE mrc_base GTest::gtest_main)
	set_target_properties(provider PROPERTIES BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
	add_dependencies(provider mrc impostor)
endif()
