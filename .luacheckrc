-- SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
std = "lua52"
max_line_length = 100
-- Wireshark's API.
read_globals = { "DissectorTable", "Field", "Pref", "Proto", "ProtoExpert", "ProtoField", "base", "expert" }
