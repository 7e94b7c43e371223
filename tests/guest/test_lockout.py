"""Changes that would cut off the last keyboard, a mounted disk or a network link."""

import struct

from lbm_vm.channel import Type
from lbm_vm.usb.keyboard import REPORT_DESCRIPTOR
from support import run
from support.bench import eventually
from support.bt_controller import PEER

NO_KEYS = "LBM_FILTER(usb, no_keys, LBM_RX | LBM_USB_INTERRUPT) { return ctx->data[2]; }"
MUTES = (
    'LBM_FILTER(usb, mutes, LBM_RX | LBM_USB_INTERRUPT) { return lbm_streq(ctx->serial, "%s"); }'
)
ONE_KEY = """int seen;
LBM_FILTER(usb, one_key, LBM_RX | LBM_USB_INTERRUPT)
{ return ctx->bInterfaceClass == USB_CLASS_HID && ctx->data[2] && seen++; }"""


def answer(bench, command, reply):
    process = bench.guest.start(command, Type.START_TERMINAL)
    process.write(reply)
    return bench.guest.finish(process, check=False)


def test_the_last_keyboard(bench, elf):
    bench.add("usb-hub", "uhci.0", port="1")
    bench.add("usb-kbd", "uhci.0", port="1.2", serial="ONE")
    port, no_keys = bench.port("ONE"), elf(NO_KEYS)
    bench.wait_for("grep -q Keyboard /proc/bus/input/devices")
    bench.write("/etc/lbm/devices.d/a.rules", "default drop")
    for command in (f"load {no_keys}", "load usb/devices", "apply"):
        said = bench.refusal("lbm", *command.split())
        assert "would cut off the last keyboard, QEMU QEMU USB Keyboard" in said
    assert "was refused" in bench.refusal("lbm", "apply", "--boot")
    bench.run("rm -r /etc/lbm")
    for target in (port, port.rpartition(".")[0]):
        assert "the last keyboard" in bench.refusal("lbm", "block", target)
    refused = answer(bench, f"lbm block {port}", b"\n")
    assert (refused.returncode, "Go on? [y/N]" in refused.stdout) == (1, True)
    assert (bench.filters(), bench.drivers(port)) == ({}, ["usbhid"])

    bench.run(f"lbm load --audit {no_keys} && lbm load usb/wellformed usb/keystroke-injection")
    # The rehearsal has left nothing in the real filter's variable, so it passes one key.
    bench.run(f"lbm unload --all && lbm load {elf(ONE_KEY)}")
    keys = bench.keys("Keyboard")
    bench.guest.qemu.call("send-key", keys=[{"type": "qcode", "data": "a"}])
    assert eventually(lambda: keys.typed) == "a"

    bench.add("usb-kbd", serial="TWO")
    bench.wait_for("test $(grep -c Name=.*Keyboard /proc/bus/input/devices) = 2")
    bench.run(f"lbm load {elf(MUTES % 'ONE')}")
    assert "the last keyboard" in bench.refusal("lbm", "block", bench.port("TWO"))
    bench.run(f"lbm unload mutes && lbm block {port}")
    assert answer(bench, f"lbm block {bench.port('TWO')}", b"Y\n").returncode == 0
    assert bench.drivers(port) + bench.drivers(bench.port("TWO")) == ["none", "none"]


def test_a_mounted_disk(bench, scratch):
    run("/sbin/mkfs.ext4", "-q", scratch / "disk", "4M")
    for uas in (False, True):
        disk = bench.add_disk(scratch / "disk", uas=uas)
        block = ("lbm", "block", bench.port("DISK"))
        bench.run(f"mkdir -p /run/disk && mount {disk} /run/disk && lbm load usb/wellformed")
        for command in (block, ("lbm", "load", "usb/read-only-storage")):
            assert f"would cut off the mounted disk {disk}" in bench.refusal(*command)
        bench.run("mount -o remount,ro /run/disk && lbm load usb/read-only-storage")
        bench.run("umount /run/disk")
        bench.run(block)
        bench.clean_up()


def test_a_network_link(bench):
    bench.run("modprobe cdc_ether")
    bench.add("usb-net", "uhci.0")
    bench.wait_for("busybox ip link set usb0 up && grep -q 1 /sys/class/net/usb0/carrier")
    port = bench.output("basename $(readlink /sys/class/net/usb0/device)").partition(":")[0]
    assert "the network link usb0" in bench.refusal("lbm", "block", f"{port}:1")
    bench.run(f"busybox ip link set usb0 down && lbm block {port}:1")


def test_a_bluetooth_keyboard(bench, controller):
    """Made through uhid, as bluetoothd makes it."""
    controller.power_on()
    controller.connect()
    peer = PEER.to_bytes(6).hex(":")
    names = struct.pack("128s64s64s", b"Wireless", b"", peer.encode())
    create = struct.pack(
        "<I256sHH16x4096s", 11, names, len(REPORT_DESCRIPTOR), 5, REPORT_DESCRIPTOR
    )
    bench.run("modprobe -a uhid hid-generic")
    uhid = bench.guest.start(["dd", f"bs={len(create)}", "iflag=fullblock", "of=/dev/uhid"])
    uhid.write(create)
    bench.wait_for("grep -q Wireless /proc/bus/input/devices")
    for arguments in (["bt/no-classic"], ["bt/known-peers", "--set", "peers=1"]):
        assert "the last keyboard, Wireless" in bench.refusal("lbm", "load", *arguments)
    bench.run(f"lbm load bt/wellformed bt/no-le bt/known-peers --set peers={peer}")
    uhid.kill()
    bench.wait_for("! grep -q Wireless /proc/bus/input/devices")
