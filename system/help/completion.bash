# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0
# Bash completion for lbm. Commands and options come from its --help.

# _lbm_words LBM COMMAND PREVIOUS CURRENT
_lbm_words() {
	case $2:$3:$4 in
	::*) "$1" --help | sed -n 's/^  \([a-z-]\+\)  .*/\1/p' ;;
	*:*:-*) "$1" "$2" --help | grep -oE -- '--[a-z][a-z-]*' ;;
	boot:--on-failure:*) echo allow block ;;
	boot:boot:*) echo enable disable status ;;
	import:import:*) echo usbguard ;;
	fields:* | new:new:*) _lbm_packs "$1" | cut -d/ -f1 ;;
	allow:* | block:*) compgen -G '/sys/bus/usb/devices/[0-9]*-[1-9]*' | sed 's|.*/||; /:/d' ;;
	# These names come from files, and the shell will read what is completed.
	unload:*) "$1" list --json | grep -oE '"name": "[[:alnum:]_.-]+"' | cut -d'"' -f4 ;;
	build:* | inspect:* | load:* | replay:* | vm:--load:*) _lbm_packs "$1" ;;
	esac 2>/dev/null
}

_lbm_packs() {
	local program
	program=$(realpath "$(command -v "$1")")
	compgen -G "${program%/bin/*}/lib/lbm/packs/*/*.o" | sed 's|.*/packs/||; s/\.o$//'
}

_lbm() {
	local command='' previous=''
	((COMP_CWORD == 1)) || command=${COMP_WORDS[1]} previous=$3
	mapfile -t COMPREPLY < <(compgen -W "$(_lbm_words "$1" "$command" "$previous" "$2")" -- "$2")
	case $command:$2 in
	*:-*) ;;
	build:* | inspect:* | load:* | replay:*)
		compopt -o filenames 2>/dev/null
		mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
		;;
	esac
}

complete -o default -F _lbm lbm
