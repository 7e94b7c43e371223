"""The example of a native filter, with its module in and out."""

import errno
import shutil

import pytest

from support import ALLOW_ALL, BUILD, SOURCE, run
from support.bench import eventually
from support.monitor import SECURITYFS, Monitor

MARKED = b"CONFIDENTIAL"
NO_X = "LBM_FILTER(usb, %s, LBM_TX | LBM_USB_BULK) { return ctx->data[0] == 'x'; }"


@pytest.fixture(scope="module")
def module(scratch_root):
    folder = shutil.copytree(SOURCE / "examples/native", scratch_root / "native")
    run("make", "-C", folder, f"LBM={SOURCE}", "KCFLAGS=-Werror")
    return folder / "lbm_marker.ko"


@pytest.fixture
def bench(bench):
    yield bench
    bench.run("rmmod lbm_marker", check=False)


def write(bench, gadget, data):
    return bench.transfer(gadget.node, "bulk", 2, data).status


def read(bench, gadget, data):
    gadget.send(0x81, data)
    return bench.transfer(gadget.node, "bulk", 0x81, b"." * len(data)).buffer


def test_both_hooks_with_the_module_in_and_out(bench, module):
    gadget, trusted = bench.plug_gadget("G1"), bench.plug_gadget("G2")
    deep, dots = bytes(100_000) + MARKED, b"." * len(MARKED)
    assert not bench.subsystem("usb")["armed"]
    bench.run(f"insmod {module} trusted=G2")
    assert bench.subsystem("usb")["armed"]

    assert [write(bench, gadget, data) for data in (b"plain", deep)] == [0, -errno.EPERM]
    assert bench.filters()["marker"]["last_reason"] == "marked data to an untrusted device"
    assert [read(bench, gadget, data) for data in (b"plain", MARKED)] == [b"plain", dots]
    assert write(bench, trusted, deep) == 0
    assert (gadget.got(2), trusted.got(2)) == ([b"plain"], [deep])
    expected = {
        **{"native": True, "source": "lbm_marker", "wants": "rx+tx bulk"},
        **{"packets": 9, "dropped": 2, "last_reason": "marked data from an untrusted device"},
    }
    assert expected.items() <= bench.filters()["marker"].items()

    bench.run("rmmod lbm_marker")
    assert (bench.filters(), bench.subsystem("usb")["armed"]) == ({}, False)
    assert (write(bench, gadget, deep), read(bench, gadget, MARKED)) == (0, MARKED)
    assert gadget.got(2) == [b"plain", deep]


def test_it_shares_the_policy_and_only_its_module_removes_it(bench, module, elf):
    gadget = bench.plug_gadget()
    bench.load(elf(NO_X % "before"))
    generation = bench.status()["generation"]
    bench.run(f"insmod {module}")
    assert bench.status()["generation"] == generation + 1
    bench.load(elf(ALLOW_ALL))
    for data in (b"x", MARKED, b"1"):
        write(bench, gadget, data)
    natives = {name: each["native"] for name, each in bench.filters().items()}
    assert natives == {"before": False, "marker": True, "allow_all": False}

    for name in ("marker", "lbm_marker"):
        assert "`rmmod lbm_marker`" in bench.refusal("lbm", "unload", "before", name)
    assert "rename yours" in bench.refusal("lbm", "load", elf(NO_X % "marker"))
    assert "in use" in bench.refusal("rmmod", "lbm_usb")
    assert len(bench.filters()) == 3
    bench.unload()
    for data in (b"x", MARKED):
        write(bench, gadget, data)
    assert gadget.got(2) == [b"1", b"x"]
    assert {name: each["dropped"] for name, each in bench.filters().items()} == {"marker": 2}


def test_a_refused_module_changes_nothing(bench, module, elf):
    bench.load(elf(NO_X % "marker"))
    bench.refusal("insmod", module)
    assert "a loaded filter has its name" in bench.log()
    assert not bench.filters()["marker"]["native"]
    bench.unload()
    bench.wait_for("rmmod lbm_usb")
    bench.refusal("insmod", module)
    assert "load its subsystem's module first" in bench.log()


@pytest.mark.parametrize("alone", [True, False])
def test_it_comes_and_goes_under_traffic(bench, module, elf, alone):
    gadget = bench.plug_gadget()
    if not alone:
        bench.load(elf(ALLOW_ALL))
    send = f"echo {MARKED.decode()} | {BUILD}/tests/usbfs {gadget.node} 0 0 bulk 2 >/dev/null"
    writer = bench.guest.start(f"while :; do {send}; done")
    for _ in range(3):
        bench.run(f"insmod {module}")
        eventually(lambda: bench.filters()["marker"]["dropped"])
        received = len(gadget.got(2))
        bench.run("rmmod lbm_marker")
        eventually(lambda received=received: len(gadget.got(2)) > received)
    writer.kill()


def test_securityfs_takes_a_module_out_of_the_policy(bench, module):
    gadget = bench.plug_gadget()
    bench.run(f"insmod {module}")
    assert not bench.delivers(gadget, MARKED)
    bench.run(f"echo marker >{SECURITYFS}/usb/rx/modules")
    assert bench.delivers(gadget, MARKED)
    bench.run("rmmod lbm_marker")


def test_a_lock_holds_against_root(spent_bench, module, elf):
    bench = spent_bench
    gadget = bench.plug_gadget()
    bench.run(f"insmod {module} && lbm block {bench.port('G1')}:1")
    no_x = elf(NO_X % "no_x")
    bench.load("--try", "600", no_x)
    assert "still on trial" in bench.refusal("lbm", "lock")
    bench.run("lbm confirm && lbm lock && lbm lock")
    before = bench.status()["generation"]

    for command in ("unload no_x", f"load {no_x}", "apply", f"allow {bench.port('G1')}"):
        assert "locked until reboot" in bench.refusal("lbm", *command.split())
    for command in ("rmmod lbm_marker", "rmmod lbm_usb", "echo 0 >/proc/sys/kernel/ftrace_enabled"):
        assert bench.run(command, check=False).returncode
    assert bench.output(f"cat {SECURITYFS}/usb/tx/modules") == "marker"
    for text, name in (("0", "enable"), ("no_x", "usb/tx/filters"), ("marker", "usb/tx/modules")):
        assert "Read-only" in bench.refusal("sh", "-c", f"/bin/echo {text} >{SECURITYFS}/{name}")
    monitor = Monitor(bench, "--all", "--json")
    for name in ("lbm_marker", "lbm_usb"):
        bench.guest.start(["rmmod", "--force", name])
    bench.wait_for("test $(dmesg | grep -c 'will not get to remove') = 2")
    bench.run(f"echo 1 >{bench.find('G1')}:1.1/authorized")

    assert [bench.delivers(gadget, data) for data in (b"a", b"x", MARKED)] == [True, False, False]
    assert [event["filter"] for event in monitor.events()] == ["no_x", "marker"]
    assert bench.output(f"cat {bench.find('G1')}:1.1/authorized") == "0"
    assert (bench.status()["locked"], bench.status()["generation"]) == (True, before)
    bench.log()
