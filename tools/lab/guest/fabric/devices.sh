# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # mrc-fabric holds the parts together
# The file that each host gives to `mrcctl apply`. Profiles have an EV for each
# plane and spine. MODE_device HOST prints the part that depends on the mode.

print_configuration() {
	local plane dev
	printf '%s\n' 'version: 1' 'devices:' "  - dev: mrc$1" '    planes:'
	for ((plane = 1; plane <= opt[planes]; plane++)); do
		set_netdev dev "$1" "p$plane"
		echo "      - {plane: $plane, netdev: $dev}"
	done
	"${opt[mode]}_device" "$1"
}

# The built-in profile serves.
ecmp_device() { :; }

# print_profile FORMAT_MODE SLOTS WIDTH INIT OTHER_FIELD...
# The low bits of the first field name the spine.
print_profile() {
	local mask=0xf
	# A range of 0 to 0 would stand for every number.
	((opt[spines] > 1)) || mask=0
	printf '    %s\n' 'formats:' "  - {id: 1, mode: $1, slots: [$2]}" 'profiles:' '  - id: 1' \
		'    mode: generated' '    format: 1' "    count: $((opt[planes] * opt[spines]))" \
		'    fields:'
	printf '          - {%s}\n' "width: $3, init: $4, mask: $mask, max: $((opt[spines] - 1))" "${@:5}"
}

# Ports from 0xc000 up, with the spine in bits 13 to 10.
print_port_profile() { print_profile "$1" '6, 10' 6 0x30 'width: 10, mask: 0x3ff'; }

stev_device() {
	local prefix
	set_prefix
	if [ -n "${opt[ipv4]}" ]; then
		print_port_profile stev
	else
		print_profile stev '8, 8, 16' 8 0 'width: 8, init: 1' \
			'width: 16, init: 0xc000, mask: 0x3fff'
	fi
	printf '    %s\n' 'routes:' "  - {prefix: \"$prefix\", profile: 1}"
}

# set_hops FROM TO: the roles of the uSIDs between two hosts; "home" is FROM's leaf.
# Data never takes a host's route to itself, so that is a loop for `mrcctl map`.
set_hops() {
	hops=(host)
	(($1 != $2 && $1 % opt[leaves] == $2 % opt[leaves])) || hops=(spine leaf host)
	[ "${opt[usid]}" = ua ] || hops=(home "${hops[@]}")
}

# set_path FROM TO PLANE SPINE DOWNLINK: as mrcctl writes it. Also sets places[N]
# to the offsets in bits at which the uSID of hops[N] stands.
set_path() {
	local n usid segment=''
	path=$block places=()
	for n in "${!hops[@]}"; do
		case ${hops[n]} in
		home) set_usid usid leaf "$3" $(($1 % opt[leaves])) ;;
		spine) set_usid usid spine "$3" "$4" ;;
		leaf) set_usid usid leaf "$3" $(($2 % opt[leaves])) ;;
		host) set_usid usid host "$3" "$5" ;;
		esac
		if [[ ${opt[srh]} = extend && ${hops[n]} = host && $n != 0 ]]; then
			segment=,$block:$usid:: places[n]=$((128 + opt[block]))
		else
			path+=:$usid places[n]=$((opt[block] + 16 * n))
		fi
		[ "${opt[srh]}" != copy ] || places[n]+=" $((places[n] + 128))"
	done
	path+=::$segment
	[ "${opt[srh]}" != copy ] || path+=,$path
}

print_template_route() {
	local n at address hops path places
	set_address "$2"
	set_hops "$1" "$2"
	set_path "$1" "$2" 0 0 0
	printf '      %s\n' "- prefix: \"$address\"" '  profile: 1' "  template: \"$path\"" '  patches:'
	for n in "${!hops[@]}"; do
		for at in ${places[n]}; do
			echo "          - {from: plane, width: 4, offset: $((at + 4))}"
			case ${hops[n]} in
			spine) echo "          - {from: ev, shift: 10, width: 4, offset: $((at + 12))}" ;;
			host) echo "          - {from: peer, width: 8, offset: $((at + 8)), add: -1}" ;;
			esac
		done
	done
}

print_path_list() {
	local plane spine hops path places
	set_hops "$1" "$2"
	printf '      %s\n' "- id: $(($2 + 1))" '  mode: explicit' '  evs:'
	for ((plane = 1; plane <= opt[planes]; plane++)); do
		for ((spine = 0; spine < (${#hops[@]} > 2 ? opt[spines] : 1); spine++)); do
			set_path "$1" "$2" "$plane" "$spine" "$2"
			echo "          - \"$plane/$path\""
		done
	done
	[[ $path == *,* ]] && echo '        format: 2' || echo '        format: 1'
}

srv6_device() {
	local peer block address
	set_block
	if [ "${opt[paths]}" = template ]; then
		print_port_profile udp
		echo '    routes:'
		for ((peer = 0; peer < opt[hosts]; peer++)); do
			print_template_route "$1" "$peer"
		done
		return
	fi

	printf '    %s\n' 'formats:' '  - {id: 1, mode: srv6, slots: [128]}' \
		'  - {id: 2, mode: srv6, slots: [128, 128]}' 'profiles:'
	for ((peer = 0; peer < opt[hosts]; peer++)); do
		print_path_list "$1" "$peer"
	done
	echo '    routes:'
	for ((peer = 0; peer < opt[hosts]; peer++)); do
		set_address "$peer"
		echo "      - {prefix: \"$address\", profile: $((peer + 1))}"
	done
}
