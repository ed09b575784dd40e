# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
# shellcheck shell=bash
# Bash completion for mrcctl, which knows its own words.

_mrcctl() {
	local current=$2 word words=()

	# COMP_WORDS splits an IPv6 address at its colons.
	read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
	[[ ${COMP_LINE:COMP_POINT-1:1} == [[:space:]] ]] || unset 'words[-1]'
	for word in "${!words[@]}"; do
		[[ ${words[word]} != -* ]] || unset 'words[word]'
	done

	COMPREPLY=()
	if [[ $3 == netdev ]]; then
		mapfile -t COMPREPLY < <(cd /sys/class/net && compgen -d -- "$current")
		return
	fi
	while read -r word; do
		if [[ $word == "$current"* && ($word != -* || -n $current) ]]; then
			COMPREPLY+=("$word")
		fi
	done < <("$1" complete "${words[@]:1}" 2>/dev/null)

	if [[ ${words[*]:1} == @(apply|save|fabric\ @(generate|check)*|map*\ fabric) && $current != -* ]]; then
		compopt -o default 2>/dev/null || true
	fi
}

complete -F _mrcctl mrcctl
