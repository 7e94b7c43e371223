# SPDX-License-Identifier: GPL-2.0
"""Programmable USB devices, which run on the host and speak USB/IP to the guest."""
