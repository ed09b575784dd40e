#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native own-fabric
#
# The manual's code blocks, taken from its pages and run. The files in guides/
# supply what the pages take for granted, and check what they promise.

here=$(readlink -f "$(dirname "$0")")
# shellcheck source=tests/selftests/lib.sh
. "$here/lib.sh"
# shellcheck source=tests/selftests/guides/blocks.sh
. "$here/guides/blocks.sh"
# shellcheck source=tests/selftests/guides/two_machines.sh
. "$here/guides/two_machines.sh"
# shellcheck source=tests/selftests/guides/recipes.sh
. "$here/guides/recipes.sh"
# shellcheck source=tests/selftests/guides/programs.sh
. "$here/guides/programs.sh"
# shellcheck source=tests/selftests/guides/diagnosis.sh
. "$here/guides/diagnosis.sh"
# shellcheck source=tests/selftests/guides/containers.sh
. "$here/guides/containers.sh"

extract_blocks "$here/../.."

wire --hosts 3
check_page programming "the example, the GIDs and mrcdv_modify_qp()" verbs_programs
check_page libmrc "the connection is compiled, and writes" libmrc_connection
check_page mrcperf "every command verifies its data" mrcperf_commands
check_page lab "a transfer needs only the guest's variables" run - transfer
check_page controller "the example denies the paths of a silent spine" example_controller
check_page counters "all three ways agree, and a resend is traced" counters_and_tracepoints
check_page wireshark "a capture shows resends" captured_resends
check_page troubleshooting "the commands show the faults" faults_are_shown

wire --ipv4
check_page programs "each program runs, and the device carries its data" others_programs

wire --mode srv6
check_page fabrics "the file gives a whole fabric" fabric_is_generated
check_page fabrics "map names the faults" faults_are_mapped
check_page fabric-file "the example is valid" fabric_is_checked

wire --fabric none
check_page fabrics-by-hand "ECMP takes both uplinks" on_one_leaf ecmp_recipe
check_page fabrics-by-hand "a Structured EV names its uplink" on_one_leaf stev_recipe
check_page fabrics-by-hand "SRv6 follows the paths of the table" on_one_leaf srv6_recipe
check_page getting-started "ib_write_bw is sprayed over both cables" on_two_machines first_spray
check_page getting-started "one address is reached over both cables" on_two_machines one_address
check_page README "both planes reach the peer" on_two_machines shortest_set_up
check_page mrcctl "each command prints what is shown" on_two_machines mrcctl_session
check_page configuration "the file is applied once" on_two_machines file_is_applied
check_page containers "pods on macvlans spray, in shared mode" pods_in_shared_mode
check_page containers "and in exclusive mode" pods_in_exclusive_mode

# storage.sh has that page, which needs another kernel.
check "every block that is marked as tested was used" none_is_left -v ^storage/
finish
