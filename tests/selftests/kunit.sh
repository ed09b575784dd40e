#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=debug
#
# Load the KUnit suites, which runs them, and report their cases as flat TAP.
# mrc_verbs and mrc_fast_mr use the devices of the first two hosts.
set -euo pipefail

modprobe mrc_kunit
awk '
	FNR == 1 { suite = FILENAME; sub("/results$", "", suite); sub(".*/", "", suite) }
	/^    (not )?ok [0-9]+ / {
		verdict = $1 == "ok" ? "ok" : "not ok"
		sub(/^ *(not )?ok [0-9]+ /, "")
		print verdict, ++cases, "-", suite "." $0
		next
	}
	/^not ok / || /^ *ok .*# SKIP/ { print "not ok", ++cases, "-", suite ":", $0; next }
	{ print "#", $0 }
	END { print "1.." cases }' /sys/kernel/debug/kunit/mrc_*/results
rmmod mrc_kunit
