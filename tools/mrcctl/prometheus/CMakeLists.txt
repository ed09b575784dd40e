# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# The manual explains each counter, and the HELP lines are its words.
set(manual ${PROJECT_SOURCE_DIR}/docs/counters.md)
set(script ${CMAKE_CURRENT_SOURCE_DIR}/counter_help.sed)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${manual} ${script})
execute_process(COMMAND sed -f ${script} ${manual} OUTPUT_VARIABLE helps COMMAND_ERROR_IS_FATAL ANY)
file(CONFIGURE OUTPUT counter_help.inc CONTENT "@helps@" @ONLY)

target_sources(mrcctl PRIVATE metrics.cpp)
target_include_directories(mrcctl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
install(FILES mrc.rules.yml DESTINATION ${CMAKE_INSTALL_DATADIR}/mrc)
