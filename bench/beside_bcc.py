# SPDX-License-Identifier: GPL-2.0
"""Times a counting script from its start until it is attached, in LBM and in bcc, in one guest."""

import argparse
import compileall
import json
import statistics
import sys
import tempfile
from pathlib import Path

from bcc_headers import bcc_headers
from lbm_vm.guest import Guest, boot
from lbm_vm.tree import Tree

TREE = Tree(Path(__file__).resolve().parent.parent / "build")
PACKAGE = TREE.root / "lib/lbm/python"
PYTHON = "/usr/bin/python3"

LBM_TEXT = """
BPF_HASH(counts, u32);
LBM_FILTER(usb, count, LBM_RX) { map_increment(counts, ctx->idVendor); return LBM_ALLOW; }
"""
BCC_TEXT = """
#include <linux/usb.h>
BPF_HASH(counts, u32);
int count(struct pt_regs *ctx, struct urb *urb) {
    counts.increment(urb->dev->descriptor.idVendor); return 0; }
"""
# The least that bcc can be asked: with no header, it cannot tell devices apart.
BARE_BCC_TEXT = """
BPF_HASH(counts, u32);
int count(void *ctx) { counts.increment(0); return 0; }
"""
BCC = """
from bcc import BPF
b = BPF(text={!r}, cflags=["-w"])
b.attach_kprobe(event="__usb_hcd_giveback_urb", fn_name="count")
"""
LBM = f"from lbm import LBM\nb = LBM(text={LBM_TEXT!r}).attach()\n"
PACK = "usb/wellformed"

# Once attached. The guest's drive is then read, to see that the program counts.
REPORT = """
import time
attached = time.monotonic()
import json, os, resource
with open("/proc/self/status") as status:
    own = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
kibibytes = own + resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
os.system("dd if=/dev/sda of=/dev/null iflag=direct count=1 status=none")
assert sum(count.value for count in b["counts"].values())
print(json.dumps([attached, kibibytes]))
"""
# A child's peak is never below its parent's size at the fork, so the parent is small.
LAUNCH = """
import json, os, subprocess, sys, time
began = time.monotonic()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE)
output = child.stdout.read()
_, status, usage = os.wait4(child.pid, 0)
ended, kibibytes = json.loads(output) if output else (time.monotonic(), usage.ru_maxrss)
print(json.dumps([ended - began, kibibytes / 1024]))
sys.exit(bool(status))
"""


def measure(guest: Guest, command: list[str], **variables: object) -> tuple[float, float]:
    settings = [f"{name}={value}" for name, value in variables.items()]
    result = guest.run(["env", *settings, PYTHON, "-c", LAUNCH, *command], timeout=900)
    seconds, mebibytes = json.loads(result.stdout)
    return seconds, mebibytes


def one_round(guest: Guest, headers: Path, number: int) -> dict[str, tuple[float, float]]:
    def script(text: str, **variables: object) -> tuple[float, float]:
        return measure(guest, [PYTHON, "-c", text + REPORT], **variables)

    ours = {"PYTHONPATH": PACKAGE, "LBM_CACHE": f"/run/cache{number}"}
    costs = {
        "bcc": script(BCC.format(BCC_TEXT), BCC_KERNEL_SOURCE=headers),
        "bcc_no_header": script(BCC.format(BARE_BCC_TEXT), BCC_KERNEL_SOURCE=headers),
        "lbm_cold": script(LBM, **ours),
        "lbm_cached": script(LBM, **ours),
        "lbm_prebuilt": measure(guest, [str(TREE.lbm), "load", "/run/count.o"]),
    }
    guest.run(["lbm", "unload", "--all"])
    costs["lbm_pack"] = measure(guest, [str(TREE.lbm), "load", PACK])
    guest.run(["lbm", "unload", "--all"])
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(prog="ci/bench --bcc", description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    if options.runs < 1:
        parser.error("--runs must be at least 1")

    # As pip does, and as Debian has done for bcc.
    compileall.compile_dir(PACKAGE / "lbm", quiet=1)
    with tempfile.TemporaryDirectory(prefix="lbm-bench-", dir="/tmp") as folder:
        headers, image = bcc_headers(TREE, Path(folder)), Path(folder) / "drive"
        image.write_bytes(bytes(1 << 20))
        (Path(folder) / "count.c").write_text(LBM_TEXT)
        with boot(TREE) as guest:
            guest.run(["modprobe", "lbm_usb"])
            guest.add_disk(image, bus="xhci.0")
            guest.wait_for("head -c1 /dev/sda")
            guest.run(["lbm", "build", "--bcc", f"{folder}/count.c", "-o", "/run/count.o"])
            rounds = []
            for number in range(options.runs + 1):
                print(f"round {number} of {options.runs}", file=sys.stderr)
                rounds.append(one_round(guest, headers, number))

    # The first round only brings the files into the guest's memory.
    medians = {
        key: {
            unit: round(statistics.median(each[key][index] for each in rounds[1:]), 2)
            for index, unit in enumerate(("seconds", "mebibytes"))
        }
        for key in rounds[0]
    }
    if options.json:
        print(json.dumps(medians))
        return
    print(f"{f'median of {options.runs}':14} seconds  of bcc's  peak MiB  of bcc's")
    for key, cost in medians.items():
        time, memory = (cost[unit] / medians["bcc"][unit] for unit in cost)
        print(f"{key:14} {cost['seconds']:7.2f} {time:9.3f} {cost['mebibytes']:9.0f} {memory:9.2f}")


if __name__ == "__main__":
    main()
