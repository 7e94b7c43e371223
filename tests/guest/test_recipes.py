"""The recipes in examples/, with real devices' events and stand-ins for the desktop."""

import json
import os
import subprocess

from lbm_vm.usb.badusb import BadUsb
from support import SOURCE, lbm, run
from support.bench import eventually
from support.monitor import HOSTILE_NAME, Keyboard, Monitor

EXAMPLES = SOURCE / "examples"


def test_a_refusal_becomes_one_notification(bench, scratch):
    bench.write("/etc/lbm/devices.d/10.rules", "drop unknown: usb.idVendor == 0x1209\n")
    bench.load("usb/devices")
    monitor = Monitor(bench, "--json")
    bench.plug(Keyboard("K1", name=HOSTILE_NAME))
    bench.plug(BadUsb())
    ports = [bench.port("K1"), bench.port("BAD0001")]
    eventually(lambda: bench.filters()["usb_devices"]["dropped"] == 3)
    events = monitor.stop() + json.dumps({"lost": 1}) + "\n"

    (scratch / "user").mkdir()
    log, bus = scratch / "calls", f"unix:path={scratch}/user/bus"
    environment = os.environ | {"DBUS_SESSION_BUS_ADDRESS": bus, "LBM_NOTIFY_FOLDERS": str(scratch)}
    mock = ["/usr/bin/python3", "-m", "dbusmock", "--template", "notification_daemon", "-l", log]
    started = [subprocess.Popen(["dbus-daemon", "--session", "--nofork", f"--address={bus}"])]
    try:
        eventually((scratch / "user/bus").exists)
        started.append(subprocess.Popen(mock, env=environment))
        run("gdbus", "wait", "-e", "-t", "60", "org.freedesktop.Notifications", env=environment)
        assert run(EXAMPLES / "notify/lbm-notify", input=events, env=environment).stderr == ""
    finally:
        for process in reversed(started):
            process.terminate()
            process.wait()
    calls = [line for line in log.read_text().splitlines() if " Notify " in line]
    assert len(calls) == 2
    (hostile,) = [call for call in calls if f'"Device refused at port {ports[0]}"' in call]
    assert r"a&quot;\x0a\x1b[2J\033&lt;b&gt;ä (1209:0004), interface 0" in hostile
    assert all(': unknown"' in call for call in calls)


def test_no_new_devices_while_the_screen_is_locked(bench, scratch):
    lbm("build", EXAMPLES / "screen-lock/screen_locked.c", "-o", scratch / "locked.o")
    # The session's state is a file, and logind's signals are the script's input.
    for name, body in {"loginctl": "cat /run/locked", "gdbus": "exec cat"}.items():
        (scratch / name).write_text(f"#!/bin/sh\n{body}\n")
        (scratch / name).chmod(0o755)
    watch = (
        f"LBM_SCREEN_LOCK_FILTER={scratch}/locked.o {EXAMPLES}/screen-lock/lbm-screen-lock watch"
    )

    def set_locked(hint, kind="user"):
        bench.write("/run/locked", f"Class={kind}\nLockedHint={hint}\n")
        assert bench.run(f"echo signal | PATH={scratch}:$PATH {watch}").stderr == ""

    def drivers(serial):
        return bench.drivers(bench.port(serial))

    own, gadget = bench.plug(Keyboard("OWN")), bench.plug_gadget()
    eventually(lambda: drivers("OWN") == ["usbhid"])
    set_locked("no")
    # As a switch takes it to another machine, before the screen locks by itself.
    port = bench.port("OWN")
    bench.guest.unplug(own)
    bench.wait_until_gone(f"/sys/bus/usb/devices/{port}")
    set_locked("yes")

    stranger = bench.plug(Keyboard("NEW", product=5, name="Stranger"))
    bench.plug(BadUsb(text=""))
    own = bench.plug(Keyboard("OWN"))
    keys = bench.keys("Maker Keys")
    own.type("password")
    eventually(lambda: keys.typed == "password")
    eventually(lambda: bench.filters()["screen_locked"]["dropped"] == 3)
    set_locked("yes")
    set_locked("no", "greeter")
    assert (drivers("NEW"), drivers("BAD0001")) == (["none"], ["none", "none"])
    assert bench.transfer(gadget.node, "bulk", 2, b"on").status == 0
    assert gadget.got(2) == [b"on"]

    set_locked("no")
    assert bench.filters() == {}
    assert bench.output(["head", "-n1", bench.disk()]) == "holiday photos"
    keys = bench.keys("Stranger")
    stranger.type("hello")
    eventually(lambda: keys.typed == "hello")
