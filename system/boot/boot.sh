# shellcheck shell=sh disable=SC2034 # for the scripts that source it
# SPDX-License-Identifier: GPL-2.0
# What the boot scripts share. They set $prefix, the tree that they are in.

PATH=${prefix:?}/bin:/usr/sbin:/usr/bin:/sbin:/bin

saved=/var/lib/lbm/saved.json
# The administrator's choices: each is on while its file exists.
block_on_failure=/etc/lbm/block-on-failure
lock_at_boot=/etc/lbm/lock-at-boot
# What happened in this boot. /run passes from the initramfs to the system.
in_force=/run/lbm/in-force
came_late=/run/lbm/came-late
kept_out=/run/lbm/kept-out

complain() { printf 'lbm: %s\n' "$*" >&2; }
die() {
	complain "$@"
	exit 1
}

require_root() { [ "$(id -u)" = 0 ] || die "this needs root; run it with sudo"; }

is_enabled() { [ -L /etc/systemd/system/sysinit.target.wants/lbm.service ]; }
