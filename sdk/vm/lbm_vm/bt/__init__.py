# SPDX-License-Identifier: GPL-2.0
"""Virtual Bluetooth controllers."""
