# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The simulator and the protocol's tests, which compile the driver's own proto/ files.
file(GLOB_RECURSE proto_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/drivers/mrc/proto/*.c)

add_library(mrc_proto_headers INTERFACE)
target_include_directories(mrc_proto_headers INTERFACE kernel ${PROJECT_SOURCE_DIR}/drivers/mrc .)

# The kernel leaves these warnings off, and checks the types in min() and max() itself.
function(mrc_add_proto name)
	add_library(${name} OBJECT ${proto_sources} model/foreign.c)
	target_link_libraries(${name} PUBLIC mrc_proto_headers)
	target_compile_options(${name} PRIVATE
		-Wno-sign-compare -Wno-missing-field-initializers -Wno-unused-parameter ${ARGN})
	target_link_options(${name} PUBLIC ${ARGN})
endfunction()

mrc_add_proto(mrc_proto)
mrc_add_proto(mrc_proto_sanitized -fsanitize=address,undefined -fno-sanitize-recover=all)

add_library(mrc_sim OBJECT
	model/engine.cpp model/fabric.cpp model/host.cpp model/ledger.cpp model/qp.cpp model/tcp.cpp
	crowded.cpp experiments.cpp imperfect.cpp long_fat.cpp random_run.cpp random_traffic.cpp
	scenario.cpp stalled_cpu.cpp sweep.cpp tail_latency.cpp)
target_link_libraries(mrc_sim PUBLIC mrc_proto_headers)

add_library(mrc_sim_file STATIC fabric_file.cpp)
target_link_libraries(mrc_sim_file PRIVATE mrcctl_fabric)

add_executable(mrc-sim lab_command.cpp main.cpp)
target_link_libraries(mrc-sim PRIVATE mrc_sim mrc_sim_file mrc_proto
	CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
# Only parses and prints, and takes three times as long to compile when optimized.
target_compile_options(mrc-sim PRIVATE -O0)

mrc_add_test(sim_command_test host command_test.cpp)
target_link_libraries(sim_command_test PRIVATE GTest::gtest_main nlohmann_json::nlohmann_json)
target_compile_definitions(sim_command_test PRIVATE MRC_SIM="$<TARGET_FILE:mrc-sim>")
target_compile_options(sim_command_test PRIVATE -O0)
add_dependencies(sim_command_test mrc-sim)

add_executable(mrc-proto-bench speed.cpp)
target_link_libraries(mrc-proto-bench PRIVATE mrc_proto)

file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
add_library(mrc_proto_tests OBJECT ${test_sources})
target_link_libraries(mrc_proto_tests PUBLIC mrc_proto_headers GTest::gtest_main)
target_compile_options(mrc_proto_tests PRIVATE -O0 -Wno-sign-compare)

mrc_add_test(proto_test host)
target_link_libraries(proto_test PRIVATE mrc_proto_tests mrc_sim mrc_proto_sanitized)

# The same tests, for scripts/coverage.
mrc_add_proto(mrc_proto_counted --coverage -O0)
set_target_properties(mrc_proto_counted PROPERTIES EXCLUDE_FROM_ALL ON)
add_executable(proto_test_counted EXCLUDE_FROM_ALL)
target_link_libraries(proto_test_counted PRIVATE mrc_proto_tests mrc_sim mrc_proto_counted)
