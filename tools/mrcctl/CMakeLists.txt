# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
add_executable(mrcctl arguments.cpp dev.cpp kernel.cpp main.cpp output.cpp plane.cpp stats.cpp)
target_compile_definitions(mrcctl PRIVATE MRC_VERSION="${PROJECT_VERSION}")
target_link_libraries(mrcctl PRIVATE mrcnl fmt::fmt nlohmann_json::nlohmann_json)
install(TARGETS mrcctl)
