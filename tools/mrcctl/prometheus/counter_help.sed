# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# Makes { "name", "help" }, of each row of the tables of docs/counters.md that are headed
# "Counter". A row continues what the heading of its column has begun.
/^## Standard/,$d
/^| Counter | Counts/ {
	s/^| Counter | \(.*\) |$/\1/
	s/^Counts$/Counts:/
	h
}
/^| `/!d
G
s/\[\([^]]*\)\]([^)]*)/\1/g
s/["\\`]//g
s/^| \([a-z0-9_]*\) | \(.*\) |\n\(.*\)/{ "\1", "\3 \2." },/
s/"Counts: /"/
