"""Binding, and the commands of the device policy, by what drivers and devices get."""

import json
import re

from lbm_vm.usb import descriptors as d
from lbm_vm.usb import keyboard
from lbm_vm.usb.badusb import CONTENTS, KEYS, BadUsb
from support import lbm, parse_replay
from support.bench import USB_DEVICES, Gadget, eventually
from support.random_devices import random_policy

NO_COMPILER = "LBM_CLANG=/nonexistent"
RESET = 'open(my $f, "+<", $ARGV[0]); ioctl($f, 0x5514, 0) or die "USBDEVFS_RESET: $!"'
SLEEP_AND_TELL = """
echo 7 >/proc/sys/kernel/printk; echo 0 >/sys/module/suspend/parameters/pm_test_delay
echo devices >/sys/power/pm_test && echo freeze >/sys/power/state && $0 sleep 1
for i in $1:1.0 $2:1.0; do d="$d $($0 basename $($0 readlink $i/driver || echo none))"; done
echo "awake: $d;" >/dev/kmsg
"""
PERMANENT = "/etc/lbm/devices.d/00-permanent.rules"


def write_policy(bench, text, name="50-mine.rules"):
    bench.write(f"/etc/lbm/devices.d/{name}", text)
    bench.run(f"{NO_COMPILER} lbm load usb/devices")


def devices(bench):
    return {each["name"]: each for each in json.loads(bench.output("lbm devices --json"))}


def types(bench, device):
    keys = bench.keys("Flash drive")
    device.send(KEYS, *keyboard.keystrokes("ok"))
    return eventually(lambda: len(keys.typed) > 1 and keys.typed) == "ok"


def test_one_interface_is_refused_and_changes_reach_it_both_ways(bench):
    write_policy(bench, "drop no-keys: usb.bInterfaceClass == USB_CLASS_HID")
    device = bench.plug(BadUsb(text=""))
    assert bench.output(f"head -n1 {bench.disk()}") == CONTENTS.decode().strip()
    ((port, shown),) = devices(bench).items()
    assert bench.drivers(port) == ["usb-storage", "none"]
    assert [(i["verdict"], i["rule"], i["driver"]) for i in shown["interfaces"]] == [
        ("allow", "default", "usb-storage"),
        ("block", "no-keys", ""),
    ]
    assert not [each for each in list(device.received) if each.endpoint == KEYS]

    assert "until reboot" in bench.output(f"{NO_COMPILER} lbm allow {port}:1.1")
    assert types(bench, device)
    bench.run(f"lbm block --yes {port}")
    bench.run(f"echo 1 >{USB_DEVICES}/{port}:1.1/authorized")
    bench.run(f"echo {port}:1.1 >/sys/bus/usb/drivers_probe")
    assert bench.drivers(port) == ["none", "none"]
    assert bench.output("ls /dev/sd?; grep Flash /proc/bus/input/devices; true") == ""
    tree = bench.output("lbm devices").splitlines()
    assert (
        tree[3].split() == f"{port}:1 03:01:01 input block - usb_devices 00-for-now.rules:1".split()
    )
    bench.unload()
    assert types(bench, device)
    assert bench.drivers(port) == ["usb-storage", "usbhid"]


def test_no_program_gets_a_refused_interface(bench, elf):
    gadget = bench.plug_gadget()
    bench.load(elf("LBM_FILTER(usb, second, LBM_BIND) { return ctx->bInterfaceNumber == 1; }"))

    def reaches():
        """A claim of each interface, then vendor requests to each and to the device."""
        gadget.received.clear()
        for interface, endpoint in enumerate([2, 5]):
            process = bench.start_transfer(gadget.node, "bulk", endpoint, b"x", interface)
            bench.guest.finish(process, check=False)
        for request, (recipient, index) in enumerate([(1, 0), (1, 1), (0, 0)]):
            bench.control(gadget.node, 0x40 | recipient, 0x70 + request, index=index)
        got = {each.setup.request for each in list(gadget.received) if each.setup}
        return [bool(gadget.got(2)), bool(gadget.got(5)), *(0x70 + n in got for n in range(3))]

    assert reaches() == [True, False, True, False, True]
    assert bench.filters()["second"]["wants"] == "bind"
    port = bench.port("G1")
    assert "the filter second still blocks" in bench.refusal("lbm", "allow", port)
    assert "usb_devices" not in bench.filters()
    bench.run(f"lbm block {port}:0")
    assert reaches() == [False] * 5
    bench.run(f"echo -1 >{USB_DEVICES}/{port}/bConfigurationValue")
    assert bench.control(gadget.node, 0xC0, 0x70, data=b"......").buffer == b"......"
    bench.unload()
    assert reaches() == [True] * 5


def test_a_driver_cannot_claim_a_refused_sibling(bench):
    control = [bytes.fromhex(each) for each in ("0524001001", "04240202", "0524060001")]
    pipes = d.endpoint(0x81, d.Transfer.BULK), d.endpoint(2, d.Transfer.BULK)
    modem = d.configuration(
        d.interface(0, (2, 2, 1), *control, d.endpoint(0x83, d.Transfer.INTERRUPT, 8, 9)),
        d.interface(1, (10, 0, 0), *pipes),
    )
    bench.run("modprobe cdc-acm")
    write_policy(bench, "drop usb.bInterfaceClass == USB_CLASS_CDC_DATA")
    bench.plug(Gadget("M1", modem))
    port = bench.port("M1")
    assert (bench.drivers(port), bench.output("ls /dev/ttyACM*; true")) == (["none"] * 2, "")
    write_policy(bench, "")
    assert bench.drivers(port) == ["cdc_acm"] * 2


def test_allow_names_what_still_drops_and_changes_nothing(bench, scratch):
    def load(text):
        (scratch / "my.rules").write_text(text)
        lbm("build", scratch / "my.rules", "-o", built := scratch / f"{len(text)}.o")
        bench.load(built)

    load('allow usb.serial == "other"\ndefault drop')
    gadget = bench.plug(Gadget())
    port = eventually(lambda: [n for n, each in devices(bench).items() if each["filter"]])[0]
    assert "my_rules still drops the packets of" in bench.refusal("lbm", "allow", port)
    load("drop tx quiet: usb.endpoint == 5")
    assert bench.transfer(bench.node("G1"), "bulk", 2, b"x").status == 0
    assert gadget.got(2) == [b"x"]
    assert f"packets of {port}:1: quiet" in bench.refusal("lbm", "allow", "1209:0003")

    bench.unload()
    write_policy(bench, "drop first: usb.idVendor == 0x1209", "0.rules")
    assert f"usb_devices still blocks {port}:0: first" in bench.refusal("lbm", "allow", "-p", port)
    assert bench.output(f"cat /run/lbm/devices.d/* {PERMANENT}; true") == ""
    assert "no device or interface 9-9" in bench.refusal("lbm", "block", "9-9")


def test_twins_are_told_apart_by_port_and_their_text_stays_text(bench):
    for _ in range(2):
        bench.plug(Gadget('"\n\x1b[2J\nallow true #'))
    eventually(lambda: sum(len(each["interfaces"]) for each in devices(bench).values()) == 4)
    first, second = devices(bench)
    assert "name one of those" in bench.refusal("lbm", "block", "1209:0003")
    bench.run(f"lbm block {first}:1 && lbm allow {first} && lbm block --permanent {first}")
    assert [each["verdict"] for each in devices(bench).values()] == ["block", "allow"]
    (rule,) = bench.output(f"cat /run/lbm/devices.d/* {PERMANENT}").splitlines()
    assert f'usb.port == "{first}";' in rule
    policy = bench.output("lbm generate-policy")
    assert "\x1b" not in policy and "\nallow true" not in policy and f"seen at {second}" in policy


def test_a_generated_policy_follows_devices_through_reset_sleep_and_another_dock(spent_bench):
    bench = spent_bench

    def dock(bus, hub, port, serial):
        bench.add("usb-hub", bus, port=hub)
        bench.add("usb-kbd", bus, port=f"{hub}.{port}", serial=serial)
        return bench.port(serial)

    port = dock("uhci.0", "1", 2, "MINE")
    eventually(lambda: bench.drivers(port) == ["usbhid"])
    bench.run("lbm generate-policy -o /etc/lbm/devices.d/50-mine.rules && lbm load usb/devices")
    bench.unplug_all()
    stranger, port = dock("ohci.0", "1", 2, "THEIRS"), dock("ohci.0", "3", 4, "MINE")
    folder = f"{USB_DEVICES}/{port}"

    def in_force():
        return (bench.drivers(port), bench.drivers(stranger)) == (["usbhid"], ["none"])

    eventually(in_force)
    for each in ("MINE", "THEIRS"):
        bench.run(["perl", "-e", RESET, bench.node(each)])
    assert bench.log().count(": reset ") == 2
    assert in_force()
    bench.run(f"echo 0 >{folder}/authorized")
    assert devices(bench)[port]["verdict"] == "unauthorized"
    bench.run(f"echo 1 >{folder}/authorized")
    assert in_force()

    # Sleep ends the guest's link to this process, and its files, so only its console can answer.
    shell = bench.output("cp $(command -v busybox) /run && echo /run/busybox")
    bench.guest.start(
        [shell, "sh", "-c", SLEEP_AND_TELL, shell, folder, f"{USB_DEVICES}/{stranger}"]
    )
    told = eventually(lambda: re.search(r"awake: (.*);", bench.guest.qemu.last_words()))
    assert told[1].split() == ["usbhid", "none"]
    assert "PM: suspend exit" in bench.guest.qemu.last_words()


def test_the_kernel_runs_tables_as_an_evaluator_does(bench, scratch):
    capture, policy, expected = random_policy(7, scratch)
    found, _ = parse_replay(
        bench.run(["lbm", "replay", "--json", "--kernel", capture, policy]).stdout
    )
    assert {frame: found.get(frame, {}).get("reason") for frame in expected} == expected


def test_the_longest_policy_fits_the_budget(bench, scratch):
    bench.plug_gadget()
    rule = 'allow usb.idVendor == 0x1209 && usb.idProduct == 3 && usb.hash == "{:044}"\n'
    text = "".join(map(rule.format, range(19990))) + "drop last: usb.bInterfaceNumber == 1"
    (scratch / "a.rules").write_text(text)
    bench.load(scratch)
    (device,) = devices(bench).values()
    assert [each["rule"] for each in device["interfaces"]] == ["default", "last"]
    assert f"loaded from {scratch}" in bench.refusal("lbm", "block", device["name"])
