#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# shellcheck disable=SC2154 # dracut's variables

# In a subshell, since dracut's shell is shared by all of its modules.
ask_lbm() (
	prefix=/usr
	# shellcheck source=system/boot/boot.sh
	. "$prefix/lib/lbm/boot.sh"
	# shellcheck source=system/boot/initramfs.sh
	. "$prefix/lib/lbm/initramfs.sh"
	"$@"
)

check() {
	ask_lbm begin_initramfs "$kernel"
}

installkernel() {
	# shellcheck disable=SC2046 # one word each
	hostonly='' instmods usbcore $(ask_lbm module_names)
}

install() {
	# shellcheck disable=SC2046 # one word each
	inst_multiple /usr/bin/lbm mkdir modprobe $(ask_lbm data_files)
	if dracut_module_included systemd; then
		inst_simple "$moddir/lbm-initrd.service" "$systemdsystemunitdir/lbm-initrd.service"
		"$SYSTEMCTL" -q --root "$initdir" add-wants sysinit.target lbm-initrd.service
	else
		inst_hook cmdline 00 "$moddir/lbm-start.sh"
	fi
}
