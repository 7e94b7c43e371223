# shellcheck shell=sh disable=SC2154 # boot.sh
# SPDX-License-Identifier: GPL-2.0
# What an initramfs gets of LBM, and whether it has that already. Needs boot.sh.

# For each kernel, a digest of what the last initramfs made for it got.
records=/var/lib/lbm/initramfs

is_wanted() { is_enabled && [ -e "$saved" ]; }

module_names() { cat "$prefix/share/lbm/modules"; }

# module_files KERNEL: fails if one is missing.
module_files() {
	# shellcheck disable=SC2046 # one word each
	modinfo -k "$1" -n $(module_names) 2>/dev/null
}

# All but lbm itself, its libraries and the modules. No name has a blank.
data_files() {
	for file in "$prefix/libexec/lbm-start" "$prefix/lib/lbm/boot.sh" \
		"$prefix"/share/lbm/*.json "$prefix"/lib/lbm/packs/*/*.o \
		"$saved" /var/lib/lbm/store/* "$block_on_failure"; do
		[ ! -e "$file" ] || echo "$file"
	done
}

# digest KERNEL
digest() {
	is_wanted || { echo none && return; }
	modules=$(module_files "$1") || printf 'incomplete '
	# shellcheck disable=SC2046,SC2086 # one word each
	cksum "$prefix/bin/lbm" "$prefix"/lib/liblbm.so.* $(data_files) $modules | sha256sum
}

recorded() { cat "$records/$1" 2>/dev/null || echo none; }

# For the hooks. begin_initramfs KERNEL: whether LBM is to go into it.
begin_initramfs() {
	contents=$(digest "$1")
	if [ "$contents" != "$(recorded "$1")" ] && [ -w "${records%/*}" ]; then
		mkdir -p "$records"
		echo "$contents" >"$records/$1"
	fi
	is_wanted || return
	module_files "$1" >/dev/null && return
	complain "WARNING: LBM's modules are missing for Linux $1."
	if [ -e "$block_on_failure" ]; then
		complain "WARNING: no USB device will work under it, unless you boot with lbm.enforce=0."
	else
		complain "WARNING: devices will NOT be filtered under it."
	fi
}

# image_of KERNEL
image_of() {
	for image in "/boot/initrd.img-$1" "/boot/initramfs-$1.img"; do
		[ ! -e "$image" ] || { echo "$image" && return; }
	done
	return 1
}

kernels() {
	for folder in /lib/modules/*; do
		! image_of "${folder##*/}" >/dev/null || echo "${folder##*/}"
	done
}

# is_current KERNEL: a record that is newer than the image is from a run that did not end in it.
is_current() {
	[ "$(recorded "$1")" = "$(digest "$1")" ] &&
		[ -z "$(find "$records/$1" -newer "$(image_of "$1")" 2>/dev/null)" ]
}
