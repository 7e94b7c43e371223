# SPDX-License-Identifier: GPL-2.0
"""Programmable NCI controllers, which run on the host and reach the guest through stream_nci."""
