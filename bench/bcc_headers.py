# SPDX-License-Identifier: GPL-2.0
"""The guest's kernel headers, as bcc needs them."""

import subprocess
from pathlib import Path

from lbm_vm.tree import Tree


def bcc_headers(tree: Tree, scratch: Path) -> Path:
    """For BCC_KERNEL_SOURCE, which takes one folder where Debian has two."""
    generated = (tree.kernel_modules / "build").resolve()
    parts = [*generated.parent.glob("linux-headers-*-common"), generated]
    folder = scratch / "headers"
    (folder / "arch").mkdir(parents=True)
    for part in parts:
        subprocess.run(["cp", "-rs", part / "include", folder], check=True)
        subprocess.run(["cp", "-rs", part / "arch/x86", folder / "arch"], check=True)
    return folder
