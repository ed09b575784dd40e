# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash disable=SC2154 # ../guides.sh holds the parts together
# Runs the blocks of a page, which its marks "<!-- tested: NAME -->" name.

blocks=$scratch/blocks

# extract_blocks CHECKOUT: and move to a folder that looks like its top, for what they write.
extract_blocks() {
	"$1/tests/manual/extract" "$blocks" >"$scratch/marked" || exit
	mkdir "$scratch/top"
	ln -s "$1"/{build,providers,tools} "$scratch/top"
	cd "$scratch/top" || exit
}

# check_page PAGE CLAIM COMMAND...
check_page() {
	local page=$1
	check "$1: $2" "${@:3}"
}

# text_of NAME...: with HOST after a name, as in pair.h1, only the commands at that prompt.
text_of() {
	local name
	for name; do
		[ -e "$blocks/$page/$name" ] || fail "$page.md has no block '$name'" || return
		echo "$page/${name%.*}" >>"$scratch/used"
		echo "$(<"$blocks/$page/$name")"
	done
}

# What the pages call, and a guest has no use for.
sudo() { "$@"; }
export -f sudo

# start_text NAMESPACE TEXT: in the background. The namespace "-" is the guest's own.
start_text() {
	local enter=(ip netns exec "$1")
	[ "$1" != - ] || enter=()
	timeout "$deadline" "${enter[@]}" bash -e -o pipefail -c "$2" &
}

# start NAMESPACE NAME...: the blocks share a shell.
start() {
	local text
	text=$(text_of "${@:2}")
	start_text "$1" "$text"
}

run() {
	start "$@"
	wait $!
}

# together NAME HOST...: each host runs its own commands of the block.
together() {
	local host pid pids=()
	for host in "${@:2}"; do
		start "$host" "$1.$host"
		pids+=("$!")
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
}

# prints NAMESPACE NAME: a console block prints exactly what it shows.
prints() {
	run "$@" >"$scratch/printed"
	diff -u "$blocks/$page/$2.output" "$scratch/printed"
}

# prints_like NAMESPACE NAME KEYS [STATUS]: but for the values of the keys that match a regex.
prints_like() {
	local blur="s/\b($3) [0-9][^ ]*/\1 .../g" status=0
	run "$1" "$2" >"$scratch/printed" || status=$?
	cat "$scratch/printed"
	assert "$status == ${4-0}" "the exit status"
	diff -u <(sed -E "$blur" "$blocks/$page/$2.output") <(sed -E "$blur" "$scratch/printed")
}

# in_the_lab FABRIC_OPTIONS NAME: a block that boots the lab, which is up with those options.
in_the_lab() {
	local text boot="tools/lab/mrc-lab run ${1:+$1 }-- "
	text=$(text_of "$2")
	[[ $text == "$boot"* ]] || fail "the block does not start with '$boot'" || return
	start_text - "${text#"$boot"}"
	wait $!
}

# none_is_left GREP_ARGUMENT...: of the blocks that those select.
none_is_left() {
	grep "$@" "$scratch/marked" >"$scratch/selected"
	! grep -vxFf "$scratch/used" "$scratch/selected" || fail "no case uses the blocks above"
}
