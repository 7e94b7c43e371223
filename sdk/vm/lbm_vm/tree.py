# SPDX-License-Identifier: GPL-2.0
"""Where LBM's own files are."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Tree:
    """A built or installed LBM."""

    root: Path

    @property
    def lbm(self) -> Path:
        return self.root / "bin/lbm"

    @property
    def agent(self) -> Path:
        return self.root / "libexec/lbm-guest-agent"

    @property
    def modules(self) -> Path:
        return self.root / "lib/lbm/modules"

    @property
    def bluez(self) -> Path:
        """BlueZ's programs, if ci/build has unpacked them."""
        return self.root / "deps/bluez/usr/bin"

    @property
    def kernel(self) -> Path:
        return self.root / "lib/lbm/guest/vmlinuz"

    @property
    def kernel_modules(self) -> Path:
        return (self.root / "lib/lbm/guest/modules").resolve()
