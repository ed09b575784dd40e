# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2034,SC2154 # its variables are shared with the tests and ../lib.sh
# What the tests of mrcctl share.

number='[0-9]+'

# prints TEXT COMMAND...
prints() {
	local text
	text=$("${@:2}")
	[ "$text" = "$1" ] || fail "'${*:2}' printed:"$'\n'"$text"$'\n'"and not:"$'\n'"$1"
}

# refused STATUS REASON COMMAND...: it must explain itself on stderr, and print nothing else.
refused() {
	local status=0 text
	text=$("${@:3}" 2>&1 >"$scratch/stdout") || status=$?
	assert "$status == $1" "the exit status of ${*:3}"
	[[ $text == *"$2"* && ! -s $scratch/stdout ]] || fail "'${*:3}' said '$text', not '$2'"
}

# json_is FILTER ARGUMENT...: jq's FILTER is true of what mrcctl prints.
json_is() {
	mrcctl -j "${@:2}" >"$scratch/json" && jq -e "$1" "$scratch/json" >/dev/null
}

assert_json() {
	json_is "$@" || fail "'$1' is not true of '${*:2}':"$'\n'"$(head -c 4000 "$scratch/json")"
}
