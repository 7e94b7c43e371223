# SPDX-License-Identifier: GPL-2.0
"""Instructions per packet, counted in a guest. docs/performance.md has the method."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lbm_vm.guest import Guest, boot
from lbm_vm.tree import Tree

SOURCE = Path(__file__).resolve().parent.parent
COUNTING = ["-accel", "tcg", "-cpu", "qemu64", "-smp", "1", "-icount", "shift=0,sleep=off"]
CALIBRATION_LENGTH = 100


class Packet(NamedTuple):
    probe: str
    name: str
    filter_function: str
    hooked_function: str


BULK = Packet("probe_usb", "bulk", "lbm_usb_filter_rx", "__usb_hcd_giveback_urb")
DESCRIPTOR = BULK._replace(name="descriptor")
SUBMISSION = Packet("probe_usb", "submission", "lbm_usb_filter_tx", "usb_hcd_submit_urb")
ACL = Packet("probe_bt", "acl", "lbm_bt_filter_hci_rx", "hci_send_to_monitor")
FRAME = Packet("probe_bt", "frame", "lbm_bt_filter_l2cap_rx", "l2cap_recv_frame")


class Workload(NamedTuple):
    key: str
    filter: Path | str | None
    packet: Packet
    original: int | None = None
    target: int | None = None
    defines: tuple[str, ...] = ()


def payload_rules(scratch: Path) -> Path:
    """Three forms, on the first 32 bytes."""
    forms = (
        "usb.data[{at}] == {value}",
        "usb.data[{at}:2] == 0x{value:02x}a5",
        "usb.data[{at}] == {value} && usb.data[{other}] > 127",
    )
    rules = (
        "drop " + forms[n % 3].format(at=n % 31, other=n * 7 % 32, value=100 + n) + "\n"
        for n in range(100)
    )
    path = scratch / "payload_100.rules"
    path.write_text("".join(rules))
    return path


def serial_filters(scratch: Path, count: int) -> Path:
    path = scratch / f"serial_{count}.c"
    filters = (
        f'LBM_FILTER(usb, serial_{n}, LBM_RX) {{ return lbm_streq(ctx->serial, "{7777 + n}"); }}\n'
        for n in range(count)
    )
    path.write_text("#include <lbm_helpers.h>\n" + "".join(filters))
    return path


def workloads(scratch: Path) -> Iterator[Workload]:
    paper, paper_bt = SOURCE / "bench/filters/paper.c", SOURCE / "bench/filters/paper_bt.c"
    yield Workload("idle", None, BULK, 63, 0)
    yield Workload("usb_bulk", paper, BULK, 123, 30)
    yield Workload("usb_descriptor", paper, DESCRIPTOR, 270, 135)
    for count, original in ((1, 149), (10, 941), (100, 8861)):
        yield Workload(f"usb_serial_{count}", serial_filters(scratch, count), BULK, original, 40)
    yield Workload("usb_payload_100", payload_rules(scratch), BULK, None, 300)
    yield Workload("hci", paper_bt, ACL, 178, 89)
    yield Workload("l2cap", paper_bt, FRAME, 195, 97)
    yield Workload("usb_bulk_program", SOURCE / "bench/filters/payload.c", BULK)
    both = ("-DUSB_2_WANTS=LBM_RX|LBM_USB_CONTROL",)
    yield Workload("usb_descriptor_two_programs", paper, DESCRIPTOR, defines=both)
    yield Workload("usb_bulk_submission", paper, SUBMISSION)
    yield Workload("usb_wellformed_descriptor", "usb/wellformed", DESCRIPTOR)


class Probe:
    def __init__(self, guest: Guest, folder: Path) -> None:
        self.guest = guest
        self.folder = folder

    def _count(self, packet: Packet, address: str, hooked: bool = False) -> int:
        options = [f"function=0x{address}", f"packet={packet.name}", f"hooked={hooked:d}"]
        self.guest.run(["insmod", self.folder / f"{packet.probe}.ko", *options], timeout=600)
        read = f"cd /sys/module/{packet.probe}/parameters && cat instructions calls"
        total, calls = map(int, self.guest.run(f"{read} && rmmod {packet.probe}").stdout.split())
        return round(total / calls)

    def calibrate(self) -> None:
        if (counted := self._count(BULK, "0")) != CALIBRATION_LENGTH:
            sys.exit(f"the probe counted {counted} instructions of {CALIBRATION_LENGTH}")

    def count(self, packet: Packet, hooked: bool = False) -> int:
        symbol = packet.hooked_function if hooked else packet.filter_function
        found = self.guest.run(["grep", "-w", "-m1", symbol, "/proc/kallsyms"])
        return self._count(packet, found.stdout.split()[0], hooked)


def measure(probe: Probe, workload: Workload, baseline: int, scratch: Path) -> dict[str, int]:
    guest = probe.guest
    if workload.filter is None:
        added = probe.count(workload.packet, hooked=True) - baseline
        return {"instructions": added, "with_hook": added}

    elf = scratch / f"{workload.key}.o"
    subprocess.run(
        [guest.tree.lbm, "build", *workload.defines, workload.filter, "-o", elf], check=True
    )
    guest.run(["lbm", "load", elf], timeout=600)
    result = {
        "instructions": probe.count(workload.packet),
        "with_hook": probe.count(workload.packet, hooked=True) - baseline,
    }
    if any(each["dropped"] for each in json.loads(guest.run("lbm list --json").stdout)):
        sys.exit(f"{workload.key}: the packet should be allowed, and was dropped")
    guest.run("lbm unload --all")
    return result


def build_probe(tree: Tree) -> Path:
    work, kdir = tree.root / "kbuild-bench", tree.kernel_modules / "build"
    script = SOURCE / "kernel/build-modules"
    subprocess.run([script, kdir, SOURCE / "bench", "probe", work], check=True)
    return work / "probe"


def run(tree: Tree, scratch: Path, keys: list[str]) -> Iterator[tuple[Workload, dict[str, int]]]:
    chosen = [each for each in workloads(scratch) if each.key in keys or not keys]
    module = build_probe(tree)
    disk = scratch / "disk"
    disk.write_bytes(bytes(1 << 20))
    # With no driver, nothing but the probe sends the drive a packet.
    arguments = "mitigations=off module_blacklist=usb_storage,uas usbcore.autosuspend=-1"
    with boot(tree, arguments, processor=COUNTING, quick=False) as guest:
        guest.add_disk(disk, bus="xhci.0", serial="1234")
        guest.run("until cat /sys/bus/usb/devices/*:1.0/bInterfaceClass | grep -q 08; do :; done")
        probe = Probe(guest, module)
        probe.calibrate()
        guest.run("modprobe bluetooth")
        baselines = {each: probe.count(each, hooked=True) for each in {w.packet for w in chosen}}
        guest.run("modprobe -a lbm_usb lbm_bt")
        for each in chosen:
            print(f"counting {each.key}", file=sys.stderr)
            yield each, measure(probe, each, baselines[each.packet], scratch)


def print_table(results: list[tuple[Workload, dict[str, int]]]) -> None:
    row = "{:28}{:>13}{:>11}{:>10}{:>8}  {}".format
    print(row("workload", "instructions", "with hook", "original", "target", "").rstrip())
    for each, result in results:
        verdict = ""
        if each.target is not None and each.original is not None:
            met = result["instructions"] <= each.target and result["with_hook"] < each.original
            verdict = "met" if met else "MISSED"
        goals = ["-" if goal is None else goal for goal in (each.original, each.target)]
        print(row(each.key, *result.values(), *goals, verdict).rstrip())


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/bench", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one object")
    parser.add_argument("keys", nargs="*", metavar="WORKLOAD", help="only these")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="lbm-bench-", dir="/tmp") as folder:
        known = [each.key for each in workloads(Path(folder))]
        if not set(options.keys) <= set(known):
            parser.error(f"the workloads are: {', '.join(known)}")
        results = list(run(Tree(SOURCE / "build"), Path(folder), options.keys))
    if options.json:
        print(json.dumps({each.key: result for each, result in results}))
    else:
        print_table(results)


if __name__ == "__main__":
    main()
