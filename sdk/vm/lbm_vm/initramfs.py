# SPDX-License-Identifier: GPL-2.0
"""The guest's initramfs: busybox, and the modules that reach the host's files."""

import lzma
import os
import shlex
import shutil
import subprocess
from pathlib import Path

from . import VmError
from .tree import Tree

BOOT_MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
PASSED_VARIABLES = ("HOME", "LANG", "LC_ALL", "TERM", "LBM_CLANG", "PYTHONPATH")


def find_program(name: str, package: str) -> str:
    path = shutil.which(name, path=f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}")
    if not path:
        raise VmError(f"the guest needs {name}; install {package}, or run ci/build")
    return path


def _boot_modules(folder: Path) -> list[Path]:
    """In an order that they load in. One that is built in has no line."""
    ordered: dict[str, None] = {}
    for line in (folder / "modules.dep").read_text().splitlines():
        module, _, needs = line.partition(":")
        if Path(module).name.partition(".")[0] in BOOT_MODULES:
            ordered |= dict.fromkeys([*reversed(needs.split()), module])
    return [folder / module for module in ordered]


def _modprobe_conf(tree: Tree) -> str:
    lines = ["options usb_storage delay_use=0"]
    for module in sorted(tree.modules.glob("*.ko")):
        needs = subprocess.check_output(
            [find_program("modinfo", "kmod"), "-F", "depends", module], text=True
        ).replace(",", " ")
        first = f"modprobe -a {needs.strip()} && " if needs.strip() else ""
        load = f"{first}insmod /run/lbm-guest/modules/{module.name} $CMDLINE_OPTS"
        lines.append(f"install {module.stem} test -d /sys/module/{module.stem} || {{ {load}; }}")
    return "\n".join(lines) + "\n"


def _settings(tree: Tree, cached: bool) -> str:
    values = {
        "cache": "loose" if cached else "mmap",
        "release": tree.kernel_modules.name,
        "kernel_modules": tree.kernel_modules,
        "lbm_modules": tree.modules,
        "agent": tree.agent,
        "export PATH": f"{tree.lbm.parent}:{os.environ.get('PATH', '/bin')}:{SYSTEM_PATH}",
    }
    values |= {f"export {key}": os.environ[key] for key in PASSED_VARIABLES if key in os.environ}
    return "".join(f"{key}={shlex.quote(str(value))}\n" for key, value in values.items())


def build(tree: Tree, scratch: Path, cached: bool) -> Path:
    """With `cached`, the guest is faster but misses later changes to files that it has read."""
    busybox = find_program("busybox", "busybox-static")
    root = scratch / "initramfs"
    (root / "bin").mkdir(parents=True)
    (root / "boot-modules").mkdir()
    shutil.copy(busybox, root / "bin")
    shutil.copy(Path(__file__).with_name("init"), root)
    (root / "init").chmod(0o755)
    (root / "settings").write_bytes(os.fsencode(_settings(tree, cached)))
    (root / "modprobe.conf").write_text(_modprobe_conf(tree))
    for number, module in enumerate(_boot_modules(tree.kernel_modules)):
        image = module.read_bytes()
        unpacked = lzma.decompress(image) if module.suffix == ".xz" else image
        (root / f"boot-modules/{number:02}.ko").write_bytes(unpacked)

    names = "\n".join(str(path.relative_to(root)) for path in sorted(root.rglob("*")))
    archive = scratch / "initramfs.cpio"
    command = [busybox, "cpio", "-o", "-H", "newc", "-R", "0:0", "-F", str(archive)]
    subprocess.run(command, input=names, text=True, cwd=root, check=True)
    return archive
