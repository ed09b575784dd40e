# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Debian's folders are named and not searched for, since `make install` configures without MPI.
set(includes /usr/include/${CMAKE_LIBRARY_ARCHITECTURE})

add_executable(mpi_exact exact.cpp)
target_compile_definitions(mpi_exact PRIVATE OMPI_SKIP_MPICXX)
target_include_directories(mpi_exact SYSTEM PRIVATE ${includes}/openmpi)
target_link_libraries(mpi_exact PRIVATE -l:libmpi.so.40)

# MPICH has another ABI. Only `make test-programs` installs it, so lint must not see this build.
add_executable(mpich_exact EXCLUDE_FROM_ALL exact.cpp)
target_compile_definitions(mpich_exact PRIVATE MPICH_SKIP_MPICXX)
target_include_directories(mpich_exact SYSTEM PRIVATE ${includes}/mpich)
target_link_libraries(mpich_exact PRIVATE mpich)
set_target_properties(mpich_exact PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
