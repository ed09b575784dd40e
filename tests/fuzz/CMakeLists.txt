# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# libFuzzer's targets. ./run builds them in a folder of their own, with clang and the sanitizers,
# and names the ordinary build in MRC_PLAIN_BUILD. There they exist only for the linters.
function(mrc_add_fuzzer name)
	add_executable(fuzz-${name} EXCLUDE_FROM_ALL ${name}.cpp)
	target_link_libraries(fuzz-${name} PRIVATE ${ARGN})
	target_link_options(fuzz-${name} PRIVATE -fsanitize=fuzzer)
endfunction()

foreach(name expand requester responder wire)
	mrc_add_fuzzer(${name} mrc_proto)
endforeach()

add_subdirectory(guest)

if(NOT MRC_PLAIN_BUILD)
	mrc_add_fuzzer(config mrcctl_config)
	mrc_add_fuzzer(fabric mrcctl_fabric)
	return()
endif()

target_sources(fuzz-requester PRIVATE ../sim/model/engine.cpp ../sim/model/ledger.cpp)
foreach(name expand requester responder wire)
	# Only the code under test guides the search.
	target_compile_options(fuzz-${name} PRIVATE -O1 -fno-sanitize=fuzzer-no-link,undefined)
endforeach()

# Only what reads the files is compiled again, and not optimized, to keep the build short.
set(mrcctl ${PROJECT_SOURCE_DIR}/tools/mrcctl)
set(plain ${MRC_PLAIN_BUILD}/tools/mrcctl)
set(yaml base/settings_gen.cpp base/text.cpp config/document.cpp config/mapping.cpp)
set(config config/reader.cpp config/rules.cpp)
set(fabric fabric/design.cpp fabric/hosts.cpp fabric/names.cpp fabric/pattern.cpp fabric/reader.cpp)
foreach(sources yaml config fabric)
	list(TRANSFORM ${sources} PREPEND ${mrcctl}/)
endforeach()

add_library(fuzzed_yaml OBJECT EXCLUDE_FROM_ALL ${yaml})
target_include_directories(fuzzed_yaml PUBLIC ${mrcctl} ${mrcctl}/base ${mrcctl}/config)
target_link_libraries(fuzzed_yaml PUBLIC ${plain}/fabric/libmrcctl_fabric.a
	${plain}/config/libmrcctl_config.a ${plain}/base/libmrcctl_base.a mrcnl fmt::fmt yaml-cpp)
foreach(name config fabric)
	mrc_add_fuzzer(${name} fuzzed_yaml)
	target_sources(fuzz-${name} PRIVATE ${${name}})
endforeach()
