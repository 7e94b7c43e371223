# SPDX-License-Identifier: GPL-2.0
"""`lbm vm`."""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import termios
import threading
import tty
from collections.abc import Iterator
from pathlib import Path

from . import VmError
from .channel import GuestGoneError, Process, Type
from .families import UnknownDeviceError, families
from .guest import Guest, boot
from .qemu import has_kvm
from .tree import KERNEL_VARIABLE, Tree

STDIN = 0
TAINT_WARNING = 1 << 9


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lbm vm",
        usage="lbm vm [--load FILTER]... [--set NAME=VALUE]... [--usb DEVICE]... [-- COMMAND]",
        description="Boots a throwaway guest that sees this machine's files read-only, loads the\n"
        "filters, plugs in the devices, and runs COMMAND, or a shell, in this folder.",
        epilog="\n".join(family.HELP for family in families().values()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    for option, name, meaning in (
        ("--load", "FILTER", "load this filter first"),
        ("-e", "EXPRESSION", "load a filter that drops the packets that match"),
        ("--set", "NAME=VALUE", "set a parameter of the filters"),
        *((f"--{name}", "DEVICE", "plug this device in") for name in families()),
    ):
        parser.add_argument(option, action="append", default=[], metavar=name, help=meaning)
    parser.add_argument(
        "--kernel",
        default=os.environ.get(KERNEL_VARIABLE, ""),
        metavar="RELEASE",
        help=f"which of the build's kernels to boot, such as 6.12 (default: ${KERNEL_VARIABLE})",
    )
    parser.add_argument("command", nargs="*", metavar="COMMAND", help="what to run in the guest")
    return parser


def _progress(text: str) -> None:
    if sys.stderr.isatty():
        print(f"lbm vm: {text}", file=sys.stderr)


def _compiled(tree: Tree, name: str, scratch: Path, expression: str = "") -> str:
    """Compiling here is quicker, and a mistake shows before the boot."""
    is_source = name.lower().endswith((".c", ".rules"))
    output = Path(tempfile.mkdtemp(dir=scratch)) / f"{Path(name).stem}.o"
    source = [expression] if expression else ["--", name]
    if subprocess.run([tree.lbm, "build", "-o", output, *source]).returncode:
        sys.exit(1)
    return str(output) if is_source else name


def _pass_input(process: Process) -> None:
    with contextlib.suppress(OSError):
        while data := os.read(STDIN, 1 << 16):
            process.write(data)
    process.close_input()


@contextlib.contextmanager
def _raw_terminal() -> Iterator[None]:
    before = termios.tcgetattr(STDIN)
    tty.setraw(STDIN, termios.TCSADRAIN)
    try:
        yield
    finally:
        termios.tcsetattr(STDIN, termios.TCSADRAIN, before)


def _run(guest: Guest, command: list[str]) -> int:
    interactive = not command and os.isatty(STDIN)
    if interactive:
        columns, rows = shutil.get_terminal_size()
        command = ["sh", "-c", f"stty rows {rows} cols {columns}; exec bash --norc"]
    mode = Type.START_TERMINAL if interactive else Type.START_PIPES
    process = guest.start(command or ["bash"], mode, os.getcwd())
    try:
        with _raw_terminal() if interactive else contextlib.nullcontext():
            threading.Thread(target=_pass_input, args=(process,), daemon=True).start()
            for kind, data in process.output():
                stream = sys.stdout if kind == Type.OUTPUT else sys.stderr
                stream.buffer.write(data)
                stream.flush()
    except GuestGoneError:
        raise guest.stopped() from None
    return process.status or 0


def _session(tree: Tree, options: argparse.Namespace, scratch: Path) -> int:
    devices = [
        (each, family.prepare(tree, each))
        for name, family in families().items()
        for each in getattr(options, name)
    ]
    filters = [_compiled(tree, each, scratch) for each in options.load]
    for expression in options.e:
        filters.append(_compiled(tree, "expression.rules", scratch, f"-e{expression}"))
    _progress("booting" if has_kvm() else "booting, without KVM")
    with boot(tree, cached=bool(options.command)) as guest:
        guest.run(["modprobe", "-a", *(module.stem for module in tree.modules.glob("lbm_*.ko"))])
        if filters:
            settings = [f"--set={each}" for each in options.set]
            load = ["lbm", "load", *settings, "--", *filters]
            if (result := guest.run(load, check=False, folder=os.getcwd())).returncode:
                print(result.stderr, end="", file=sys.stderr)
                return result.returncode
        # One at a time, so that the first drive is /dev/sda.
        for name, plug in devices:
            _progress(f"plugging in {name}")
            plug(guest)
            guest.settle()
        status = _run(guest, options.command)
        if int(guest.run("sync; cat /proc/sys/kernel/tainted").stdout) & TAINT_WARNING:
            raise VmError(f"the guest's kernel warned:\n{guest.qemu.last_words()}")
        return status


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def main(tree: Tree) -> int:
    parser = _parser()
    options = parser.parse_args()
    if options.set and not options.load:
        parser.error("--set needs a filter to --load")
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        tree = tree.with_kernel(options.kernel)
        # The guest sees /tmp, but perhaps not $TMPDIR.
        with tempfile.TemporaryDirectory(prefix="lbm-vm-", dir="/tmp") as scratch:
            return _session(tree, options, Path(scratch))
    except UnknownDeviceError as error:
        parser.error(str(error))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (VmError, OSError) as error:
        print(f"lbm: {_printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
