#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# lab: kernels=native
#
# mrcctl apply and save, against the kernel. Native tests cover the reader.

# shellcheck source=tests/selftests/lib.sh
. "$(dirname "$0")/lib.sh"

plain=/run/mrc-lab/mrc0.yaml
full=$scratch/full.yaml
cat >"$full" <<'END'
version: 1
devices:
  - dev: mrc0
    dscp-no-trim: 8
    check-control-pkey: on
    planes:
      - {plane: 1, netdev: p1}
      - {plane: 3, netdev: p2, denied: on}
    formats:
      - {id: 1, mode: udp, slots: [6, 10]}
      - {id: 2, mode: srv6, slots: [128, 128]}
      - {id: 3, mode: stev, state: offline}
    profiles:
      - id: 1
        mode: generated
        format: 1
        count: 8
        fields: [{width: 6, init: 0x30, mask: 0xf, max: 3}]
        denied: [1/2]
      - id: 2
        mode: explicit
        format: 2
        evs: ["1/a::,b::", {ev: "1/a::,b::", denied: on}, "3/c::"]
      - {id: 3, mode: explicit, format: 1, state: offline, evs: [empty, 1/7]}
      - {id: 0xffffffffffffffff, mode: auto, count: 4096, seed: 9, min-active: 2, events: none}
    cc:
      - {id: 1, algorithm: nscc, base-rtt: 1.5ms, max-cwnd: 64KiB, gamma: 0.8, disable-qa: on}
    routes:
      - {prefix: "fd00:1::/64", profile: 1, cc: 1}
      - {prefix: 10.0.0.0/8, profile: 0xffffffffffffffff}
      - {prefix: "fd00:2::/64", profile: 2, source: "fd00:9::1"}
      - prefix: "fd00:3::/64"
        profile: 1
        template: "fcbb:bb00:1000::"
        patches: [{from: peer, shift: 8, width: 8, offset: 40, add: -1}]
END

# The state as the other commands show it, so that save is not its own judge.
state() {
	local object
	for object in dev format profile cc; do
		mrcctl -j $object show mrc0
	done
	mrcctl route show mrc0 | sort
	mrcctl -j plane show mrc0 | jq -c 'map([.plane, .netdev, .denied])'
	mrcctl -j ev show mrc0 1
	mrcctl -j ev show mrc0 2
}

edited() { sed "$1" "$full" >"$scratch/edited.yaml" && echo "$scratch/edited.yaml"; }
is_unchanged() { assert_match "$(mrcctl apply "$1")" '^nothing to change$'; }

# refuses MESSAGE ARGUMENT...
refuses() {
	local output
	! output=$(mrcctl "${@:2}" 2>&1) || fail "accepted: ${*:2}"
	assert_match "$output" "$1"
}

dry_run_changes_nothing() {
	local listed
	listed=$(mrcctl apply "$full" --dry-run)
	assert_match "$listed" 'action add object route name 10.0.0.0/8'
	is_unchanged "$plain"
	[ "$listed" = "$(mrcctl apply "$full")"$'\n''dry run: nothing was changed' ]
}

is_idempotent() {
	is_unchanged "$full"
	assert_match "$(mrcctl -j apply - <"$full")" '^\[\]$'
	state >"$scratch/state"
	assert_match "$(<"$scratch/state")" '"base_rtt":1500000,.*\[3,"p2",true\]'
}

save_then_apply() {
	mrcctl save "$scratch/saved.yaml"
	mrcctl apply "$plain"
	[ "$(mrcctl -j profile show mrc0)" = '[]' ]
	mrcctl apply "$scratch/saved.yaml"
	state | diff "$scratch/state" -
	is_unchanged "$full"
}

# The upgrade step for a stored file that has them.
patches_that_overlap() {
	local file
	file=$(edited 's/add: -1}/&, {from: plane, width: 4, offset: 44}/')
	refuses 'line 35: the patch writes bits 44 to 47.*overlap: on' apply "$file"
	mrcctl apply --allow-overlap "$file"
	mrcctl save "$file"
	mrcctl apply "$plain"
	mrcctl apply "$file"
	assert_match "$(mrcctl route get mrc0 fd00:3::a100)" 'fcbb:bb00:10a1::'
	mrcctl apply "$full"
}

# Both refusals come late, when much has been changed.
refusal_is_rolled_back() {
	local changes='s/plane: 3/plane: 4/; s/\[6, 10\]/[6, 9, 1]/; s/nscc/none/; /10.0.0.0/s/10/11/'
	refuses 'line 19: profile 1 has no EV 1/0x9; nothing was changed' \
		apply "$(edited "$changes; s|1/2|1/9|")"
	refuses 'line 38: add plane 5: lo is not an Ethernet.*; nothing was changed' apply \
		"$(edited "$changes; s/trim: 8/trim: 9/; \$a\\  - dev: mrc1\n    planes:\n    - {plane: 5, netdev: lo}")"
	state | diff "$scratch/state" -
	is_unchanged /run/mrc-lab/mrc1.yaml
}

# From the device's namespace and from outside it.
dry_run_looks_for_netdevs() {
	local enter output
	for enter in env 'ip netns exec h0'; do
		! output=$($enter mrcctl apply "$(edited 's/netdev: p1/netdev: p9/')" --dry-run 2>&1) ||
			fail "accepted: $output"
		assert_match "$output" 'line 7: plane 1: there is no netdev p9'
		output=$($enter mrcctl apply "$(edited '7i\      - {plane: 9, netdev: p9}')" --dry-run 2>&1)
		assert_match "$output" 'line 7: mrc0: plane 9 is down until a netdev called p9'
	done
	assert_match "$("${as_nobody[@]}" mrcctl apply - --dry-run <"$scratch/edited.yaml" 2>&1)" \
		'line 7: cannot look for p9: .*CAP_NET_ADMIN'
}

errors_name_their_line() {
	refuses 'line 17: unknown key "cont"' apply "$(edited 's/count: 8/cont: 8/')"
	refuses 'line 3: mrc7: ' apply "$(edited s/mrc0/mrc7/)"
	assert_match "$(mrcctl apply --check "$scratch/edited.yaml")" 'valid'
	refuses 'larger than 16 MiB' apply /dev/zero
	refuses 'cannot open' apply "$scratch/absent"
}

changes_under_traffic() {
	mrcctl apply "$(edited 's/plane: 3/plane: 2/')"
	start_stream 0 1 --qp mrc
	refuses 'line 14: profile 1 would have to go offline, but QP' \
		apply --dry-run "$(edited 's/count: 8/count: 6/')"
	mrcctl apply "$(edited 's/3, netdev: p2, denied: on/2, netdev: p2/; s/1.5ms/2ms/; s|1/2|1/3|')"
	delivers 1 200
	stop_streams
}

failed_save_keeps_the_file() {
	mkdir "$scratch/small"
	mount -t tmpfs -o size=4k small "$scratch/small"
	echo old >"$scratch/small/mrc.yaml"
	refuses 'No space left' save "$scratch/small/mrc.yaml"
	refuses 'mrc7' save "$scratch/small/mrc.yaml" dev mrc7
	[ "$(ls -A "$scratch/small") $(<"$scratch/small/mrc.yaml")" = 'mrc.yaml old' ]
	umount "$scratch/small"
}

save_keeps_links_and_modes() {
	chmod 640 "$scratch/saved.yaml"
	ln -s saved.yaml "$scratch/link"
	mrcctl save "$scratch/link" dev mrc1
	[ -L "$scratch/link" ]
	assert_match "$(stat -c %a "$scratch/saved.yaml")" 640
	mrcctl save dev mrc1 | diff "$scratch/saved.yaml" -
}

# A device of its own, on netdevs that lead nowhere.
missing_device_is_made() {
	local file=$scratch/new.yaml listed
	ip link add name new-a type veth peer name new-b
	cat >"$file" <<-'END'
	version: 1
	devices:
	  - dev: new0
	    netdev: new-a
	    udp-port: 4971
	    planes: [{plane: 2, netdev: new-a}, {plane: 1, netdev: new-b}]
	    profiles: [{id: 1, mode: auto, count: 2}]
	END
	refuses 'line 3: new0: there is no netdev new-c' apply <(sed s/new-a/new-c/ "$file")
	refuses 'line 3: add dev new0: .*neither Ethernet' apply <(sed 4s/new-a/lo/ "$file")
	refuses 'line 6: add plane 1: .*; nothing was changed' apply <(sed s/new-b/lo/ "$file")
	listed=$(mrcctl apply "$file" --dry-run)
	assert_match "$listed" '^dev new0 action add object dev name new0'
	[ ! -e /sys/class/infiniband/new0 ]

	[ "$listed" = "$(mrcctl apply "$file")"$'\n''dry run: nothing was changed' ]
	is_unchanged "$file"
	assert_match "$(mrcctl dev show new0)" 'netdev new-a .*planes 1,2.*udp-port 4971'
	refuses 'new0 is on new-a, not new-b' apply <(sed 4s/new-a/new-b/ "$file")
	refuses 'has an mrc device already' apply <(sed s/new0/new1/ "$file")

	mrcctl save "$scratch/new-saved.yaml" dev new0
	rdma link delete new0
	mrcctl apply "$scratch/new-saved.yaml"
	is_unchanged "$file"
	rdma link delete new0
	ip link delete new-a
}

check "a dry run lists what a real one does, and changes nothing" dry_run_changes_nothing
check "a second run changes nothing" is_idempotent
check "save then apply gives the same state" save_then_apply
check "patches that overlap are refused, or else saved as they are" patches_that_overlap
check "a refusal by the kernel is rolled back, on every device" refusal_is_rolled_back
check "a dry run notices a netdev that does not exist" dry_run_looks_for_netdevs
check "errors name their line" errors_name_their_line
check "changes are made under traffic, or refused" changes_under_traffic
check "a failed save keeps the old file" failed_save_keeps_the_file
check "save keeps a link and a mode" save_keeps_links_and_modes
check "a missing device is made, and deleted again after a refusal" missing_device_is_made
check "the lab's own file takes it all away again" mrcctl apply "$plain"
finish
