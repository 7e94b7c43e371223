"""`lbm vm`, and captured devices played to their drivers."""

import json
from pathlib import Path

import pytest

from lbm_vm.usb import keyboard, recorded
from lbm_vm.usb.badusb import CONTENTS
from lbm_vm.usb.descriptors import Kind, configuration
from support import SOURCE, TREE, lbm, refusal, shared
from support.bench import eventually
from support.usb import DEVICE, INTERRUPT, Capture


def keyboard_capture(path, text):
    capture = Capture().enumerate(
        DEVICE, [configuration(keyboard.keyboard_interface(0, 0x81))], ["Maker", "Recorded", "R1"]
    )
    capture.control(0x81, 6, Kind.REPORT << 8, data=keyboard.REPORT_DESCRIPTOR)
    for report in keyboard.keystrokes(text):
        capture.time += 0.1
        capture.transfer(INTERRUPT, 0x81, report)
    return capture.save(path)


def test_the_whole_command(scratch):
    (scratch / "disk.img").write_bytes(b"from the image\n".ljust(1 << 20, b"\0"))
    keyboard_capture(scratch / "typed.pcap", "hi")
    script = """
        uname -r; pwd; cat; head -n1 /dev/sda; head -n1 /dev/sdb
        grep -c '^N:' /proc/bus/input/devices
        touch /usr/mine 2>/dev/null || echo read-only; touch mine
        echo '# mine' >>/etc/shells && mkdir /etc/mine && tail -n1 /etc/shells
        sleep 2; lbm list --json; echo trouble >&2; exit 7"""
    result = lbm(
        *("vm", "--load", SOURCE / "examples/trusted_keyboard.c", "--load", "usb/wellformed"),
        *("--kernel", TREE.release),
        *("--set", "vendor=0x627", "--usb", "storage=disk.img", "--usb", "badusb"),
        *("--usb", "mouse", "--usb", "replay=typed.pcap", "--", "sh", "-c", script),
        **{"cwd": scratch, "input": "from stdin\n", "status": 7},
    )
    release, *lines, filters = result.stdout.splitlines()
    assert release == TREE.release
    drive = CONTENTS.decode().strip()
    assert lines[:5] == [str(scratch), "from stdin", "from the image", drive, "3"]
    assert lines[5:] == ["read-only", "# mine"]
    assert result.stderr == "trouble\n"
    assert not (scratch / "mine").exists()
    assert not Path("/etc/mine").exists()
    trusted, wellformed = json.loads(filters)
    assert (trusted["settings"], wellformed["source"]) == ("vendor=0x627", "usb/wellformed")
    assert trusted["dropped"] > 0 == wellformed["dropped"]


def test_mistakes_show_before_the_boot(scratch):
    assert "cannot read missing" in refusal("vm", "--usb", "storage=missing")
    assert "no such file or pack" in refusal("vm", "--load", "missing.c")
    assert TREE.release in refusal("vm", "--kernel", "2.6")
    assert "no device like 'toaster'" in lbm("vm", "--usb", "toaster", status=2).stderr
    capture = Capture()
    capture.transfer(INTERRUPT, 0x81, b"mid-session")
    path = capture.save(scratch / "c.pcap")
    assert "record it being plugged in" in refusal("vm", "--usb", f"replay={path}")
    path = keyboard_capture(scratch / "c.pcap", "")
    assert "it has 1.5" in refusal("vm", "--usb", f"replay={path}@1.9")


def test_a_recorded_keyboard_types_again(bench, scratch):
    device = recorded.from_capture(TREE.lbm, keyboard_capture(scratch / "c.pcap", "again"))
    script = device.recording.replies.pop(0x81)
    bench.plug(device)
    keys = bench.keys("Recorded")
    device.recording.replies[0x81] = script
    eventually(lambda: keys.typed == "again")


DRIVERS = {
    "usbmon-keyboard-holtek-enum.pcapng": "usbhid",
    "usbmon-audio-atmel-iso.pcapng": "snd-usb-audio",
    "usbpcap-composite-cdc-msc-dfu-enum.pcapng": "cdc_acm",
}


@pytest.mark.parametrize("path", [p for name in DRIVERS for p in shared(f"captures/usb/{name}")])
def test_real_recorded_devices_reach_their_drivers_through_wellformed(bench, path):
    bench.load("usb/wellformed")
    bench.plug(recorded.from_capture(TREE.lbm, path))
    bench.wait_for(f"ls -d /sys/bus/usb/drivers/{DRIVERS[path.name]}/*:*")
    counters = bench.filters()["usb_wellformed"]
    assert counters["packets"] > 0 == counters["dropped"]
