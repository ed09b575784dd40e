# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The other names under which programs look for libmrc. All lead to one copy in a process.

# The OCP's benchmark.
file(CREATE_LINK libmrc.so.1 ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib_mrc.so SYMBOLIC)
install(FILES ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib_mrc.so TYPE LIB)

# Programs that link libnv_mrc count on it to bring libmlx5, which libmrc itself should not. So
# this is an ELF filter: the linker sees its symbols, and the loader takes libmrc's instead.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS libmrc.map)
file(STRINGS libmrc.map exports REGEX "^\t\t[a-z0-9_]+;$")
string(REGEX MATCHALL "[a-z0-9_]+" exports "${exports}")
list(TRANSFORM exports REPLACE ".+" "void \\0(void) {}\n")
string(JOIN "" exports ${exports})
file(CONFIGURE OUTPUT nv_mrc.c CONTENT "${exports}")

find_library(MLX5_LIBRARY mlx5 HINTS ${IBVERBS_LIBDIR})
add_library(nv_mrc SHARED ${CMAKE_CURRENT_BINARY_DIR}/nv_mrc.c)
target_link_libraries(nv_mrc PRIVATE $<$<BOOL:${MLX5_LIBRARY}>:${MLX5_LIBRARY}>)
target_link_options(nv_mrc PRIVATE LINKER:--filter=libmrc.so.1,--no-as-needed
	LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/libmrc.map)
set_target_properties(nv_mrc PROPERTIES SOVERSION 1 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
add_dependencies(mrc nv_mrc)
install(TARGETS nv_mrc LIBRARY)
