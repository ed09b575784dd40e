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
	return()
endif()

target_sources(fuzz-requester PRIVATE ../sim/model/engine.cpp ../sim/model/ledger.cpp)
foreach(name expand requester responder wire)
	# Only the code under test guides the search.
	target_compile_options(fuzz-${name} PRIVATE -O1 -fno-sanitize=fuzzer-no-link,undefined)
endforeach()

# Only what reads the file is compiled again, and not optimized, to keep the build short.
set(mrcctl ${PROJECT_SOURCE_DIR}/tools/mrcctl)
set(reader base/settings_gen.cpp base/text.cpp
	config/document.cpp config/mapping.cpp config/reader.cpp config/rules.cpp)
list(TRANSFORM reader PREPEND ${mrcctl}/)
mrc_add_fuzzer(config ${MRC_PLAIN_BUILD}/tools/mrcctl/config/libmrcctl_config.a
	${MRC_PLAIN_BUILD}/tools/mrcctl/base/libmrcctl_base.a mrcnl fmt::fmt yaml-cpp)
target_sources(fuzz-config PRIVATE ${reader})
target_include_directories(fuzz-config PRIVATE ${mrcctl}/base ${mrcctl}/config)
