# SPDX-License-Identifier: GPL-2.0
"""Histograms as bcc prints them."""

from collections.abc import Mapping

BAR = 40


def _bar(count: int, most: int, width: int) -> str:
    return f"|{'*' * (count * width // most):{width}}|"


def print_log2(counts: Mapping[int, int], label: str, strip_leading_zero: bool) -> None:
    """Slot n counts from 2 ** (n - 1), and slot 1 from 0, as bpf_log2l() has it."""
    used = sorted(slot for slot, count in counts.items() if count and 0 <= slot <= 64)
    if not used:
        return
    # bpf_log2() gives slot 0 too.
    counts = {**counts, 1: counts.get(0, 0) + counts.get(1, 0)}
    most, last = max(counts.values()), max(used[-1], 1)
    digits, indent, width = (10, 5, BAR) if last <= 32 else (20, 15, BAR // 2)
    print(f"{'':{indent}}{label:{2 * digits + 4 - indent}} : count     distribution")
    for slot in range(max(used[0], 1) if strip_leading_zero else 1, last + 1):
        low, high, count = (1 << slot - 1) & ~1, (1 << slot) - 1, counts.get(slot, 0)
        print(f"{low:{digits}} -> {high:<{digits}} : {count:<8} {_bar(count, most, width)}")
