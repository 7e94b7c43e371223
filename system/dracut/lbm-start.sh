#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
/usr/libexec/lbm-start initramfs
