# SPDX-License-Identifier: GPL-2.0
"""The guest's kernel headers, as bcc needs them."""

from pathlib import Path

from lbm_vm.tree import Tree


def bcc_headers(tree: Tree, scratch: Path) -> Path:
    """For BCC_KERNEL_SOURCE, which takes one folder where Debian has two."""
    generated = (tree.kernel_modules / "build").resolve()
    parts = [*generated.parent.glob("linux-headers-*-common"), generated]
    folder = scratch / "headers"
    for include in ("include", "arch/x86/include"):
        (folder / include).mkdir(parents=True)
        for path in (path for part in parts for path in (part / include).iterdir()):
            (folder / include / path.name).symlink_to(path)
    return folder
