# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
set(MRC_WIRESHARK_PLUGIN_DIR /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/wireshark/plugins
	CACHE PATH "Where Wireshark looks for Lua plugins")
install(FILES mrc.lua DESTINATION ${MRC_WIRESHARK_PLUGIN_DIR})
