"""The packs that refuse a device or a part of it, by what drivers and devices get."""

import errno
import struct

import pytest

from lbm_vm.usb import descriptors as d
from lbm_vm.usb import keyboard
from lbm_vm.usb.badusb import CONTENTS, KEYS
from lbm_vm.usb.descriptors import Transfer
from lbm_vm.usb.drive import Drive
from support import settings
from support.bench import USB_DEVICES, Gadget, eventually
from support.hid import BOOT, NKRO, RAW, Hid

HIDDEN, TRUSTED = "usb/no-hidden-keyboard", "usb/trusted-input"
CHARGE, FIRMWARE = "usb/charge-only", "usb/no-firmware-update"
CLASS_INTERFACE, NETWORK_IN = 0x24, 0x85
DETACH, DOWNLOAD = 0, 1


class TrojanDrive(Drive):
    """Storage, a keyboard, and the two interfaces of a CDC Ethernet adapter."""

    def __init__(self):
        header, union, ethernet = b"\0\x10\1", b"\6\2\3", struct.pack("<BB4xH3x", 15, 4, 1514)
        functions = [d.descriptor(CLASS_INTERFACE, each) for each in (header, union, ethernet)]
        frames = [d.endpoint(address, Transfer.BULK) for address in (NETWORK_IN, 0x06)]
        super().__init__(
            d.device(0x1209, 0x0006),
            ["LBM", "Trojan", "T1", "020000000001"],
            CONTENTS,
            keyboard.keyboard_interface(1, KEYS),
            d.interface(2, (2, 6, 0), *functions, d.endpoint(0x84, Transfer.INTERRUPT, 16, 9)),
            d.interface(3, (10, 0, 0)),
            d.interface(3, (10, 0, 0), *frames, setting=1),
        )
        self.descriptors[d.Kind.REPORT, 0] = keyboard.REPORT_DESCRIPTOR


def drivers(bench, folder):
    """Of each interface, once the device has been probed."""
    bench.guest.settle()
    names = f"for i in {folder}/*:*; do basename $(readlink $i/driver || echo none); done"
    return bench.output(names).split()


def types(bench, device, name, endpoint=0x81):
    keys = bench.keys(name)
    device.send(endpoint, *keyboard.keystrokes("ok"))
    return eventually(lambda: len(keys.typed) > 1 and keys.typed) == "ok"


def test_no_hidden_keyboard(bench):
    bench.load(HIDDEN)
    drive, honest = bench.plug(TrojanDrive()), bench.plug(Hid(BOOT))
    assert bench.output(f"head -n1 {bench.disk()}") == CONTENTS.decode().strip()
    assert types(bench, honest, honest.name)
    folder = bench.find("T1")
    assert drivers(bench, folder) == ["usb-storage", "none", "none", "none"]
    assert {each.endpoint for each in list(drive.received)} == {0, 0x81, 0x02}

    bench.load(HIDDEN, *settings(known="1209:0006:T1"))
    assert types(bench, drive, "Trojan", KEYS)
    bench.load(HIDDEN, *settings(known="1209:0006:T2"))
    assert drivers(bench, folder) == ["usb-storage", "none", "none", "none"]
    bench.unload()
    assert types(bench, drive, "Trojan", KEYS)
    assert drivers(bench, folder) == ["usb-storage", "usbhid", "cdc_ether", "cdc_ether"]


def test_a_plain_hid_interface_on_storage_reaches_only_programs(bench):
    bench.load(HIDDEN)
    probe = bench.plug(Hid(RAW, NKRO, others=[(8, 0, 0)]))
    keys = bench.keys(probe.name)
    node = bench.output(f"ls {bench.find(probe.name)}/*.0/*/hidraw")
    reader = bench.guest.start(f"head -c3 /dev/{node}")
    probe.send(0x81, *[b"raw".ljust(64)] * 500)
    probe.send(0x82, *NKRO.typing("no"))
    assert bench.guest.finish(reader).stdout == "raw"
    eventually(lambda: bench.filters()["usb_no_hidden_keyboard_reports"]["dropped"] == 4)
    bench.unload()
    probe.send(0x82, *NKRO.typing("ok"))
    eventually(lambda: keys.typed == "ok")


@pytest.mark.slow
def test_btusb_hears_nothing_from_a_storage_interface(bench):
    pipes = [d.endpoint(address, Transfer.BULK) for address in (0x82, 0x02)]
    events = d.endpoint(0x81, Transfer.INTERRUPT, 16, 1)
    radio = Gadget("BT", d.configuration(d.interface(0, (8, 0, 0), events, *pipes)))
    device = radio.descriptors[d.Kind.DEVICE, 0]
    radio.descriptors[d.Kind.DEVICE, 0] = device[:4] + b"\xe0\1\1" + device[7:]
    bench.load(HIDDEN)
    bench.plug(radio)
    eventually(lambda: bench.filters()["usb_no_hidden_keyboard"]["dropped"])
    assert {each.endpoint for each in list(radio.received)} == {0}
    bench.unload()
    bench.run("cd /sys/bus/usb/drivers/btusb && n=$(echo *:*) && echo $n >unbind && echo $n >bind")
    eventually(lambda: radio.got(0x81))


def test_trusted_input(bench):
    def plug(product):
        device = bench.plug(Hid(BOOT, product=product))
        return device, bench.find(device.name)

    own, folder = plug(7)
    bench.load(TRUSTED, *settings(trusted="1209:0008"))
    (listed, _), (stranger, refused) = plug(8), plug(9)
    bench.reset(own.name)
    assert types(bench, own, own.name)
    assert types(bench, listed, listed.name)
    assert drivers(bench, refused) == ["none"]
    assert {each.endpoint for each in list(stranger.received)} == {0}

    bench.guest.unplug(own)
    bench.wait_until_gone(folder)
    copy, folder = plug(7)
    assert drivers(bench, folder) == ["none"]
    bench.load(TRUSTED, *settings(trusted="1209:0007"))
    assert types(bench, copy, copy.name)
    assert drivers(bench, refused) == ["none"]
    bench.unload()
    assert types(bench, stranger, stranger.name)


def test_charge_only(bench, scratch):
    """QEMU puts a hub on a socket's USB 2 port, and a disk on its USB 3 port."""
    image = scratch / "disk"
    image.write_bytes(CONTENTS.ljust(1 << 20, b"\0"))
    bench.add("usb-hub", port="1", serial="HUB")
    bench.add("usb-kbd", port="1.2", serial="BEHIND")
    bench.add("usb-kbd", port="3", serial="BESIDE")
    hub, behind, beside = (bench.find(serial) for serial in ("HUB", "BEHIND", "BESIDE"))
    bus = hub.removeprefix(f"{USB_DEVICES}/").partition("-")[0]
    assert "has no port" in bench.refusal("lbm", "load", CHARGE, *settings(ports=f"{bus}-99"))

    bench.load(CHARGE, *settings(ports=f"{bus}-1,{bus}-2"))
    bench.wait_until_gone(behind)
    bench.attach_disk(image, port="2")
    disk = bench.find("DISK")
    assert not disk.startswith(f"{USB_DEVICES}/{bus}-")
    assert [drivers(bench, each) for each in (hub, disk, beside)] == [["none"]] * 2 + [["usbhid"]]

    bench.unload()
    assert bench.output(f"head -n1 {bench.disk()}") == CONTENTS.decode().strip()
    assert drivers(bench, bench.find("BEHIND")) == ["usbhid"]
    bench.load(CHARGE, *settings(ports=f"{bus}-1.2,{bus}-2"))
    assert [drivers(bench, each) for each in (hub, behind, disk)] == [["hub"], ["none"], ["none"]]
    assert ": reset " not in bench.log()


def test_charge_only_stops_usbfs(bench):
    gadget = bench.plug_gadget()

    def reaches():
        gadget.received.clear()
        bench.guest.finish(bench.start_transfer(gadget.node, "bulk", 2, b"bulk"), check=False)
        bench.control(gadget.node, 0x40, 1, data=b"vendor")
        bench.control(gadget.node, 0x00, 7, data=b"standard")
        return [each.data for each in list(gadget.received) if each.data]

    bench.load(CHARGE, *settings(ports=bench.find(gadget.serial).rpartition("/")[2]))
    assert reaches() == []
    bench.unload()
    assert reaches() == [b"bulk", b"vendor", b"standard"]


def test_no_firmware_update(bench):
    work = d.interface(0, (0xFF, 0, 0), d.endpoint(0x02, Transfer.BULK))
    gadget = bench.plug(Gadget("DFU", d.configuration(work, d.interface(1, (0xFE, 1, 1)))))
    node = bench.node("DFU")

    def update():
        """What reaches the device of each request, sent to its interface and to all of it."""
        gadget.received.clear()
        for request, data in ((DETACH, b""), (DOWNLOAD, b"image")):
            bench.control(node, 0x21, request, index=1, data=data)
            bench.control(node, 0x20, request, data=data)
        setups = [each.setup for each in list(gadget.received) if each.setup]
        return [setup.request for setup in setups if setup.request_type & 0x20]

    bench.load(FIRMWARE)
    assert update() == []
    assert bench.control(node, 0x41, DOWNLOAD, index=1, data=b"image").status == -errno.EPIPE
    bench.transfer(node, "bulk", 2, b"work")
    assert gadget.got(2) == [b"work"]
    bench.load(FIRMWARE, *settings(updatable="1209:*"))
    assert update() == [DETACH] * 2 + [DOWNLOAD] * 2
    bench.unload()
    assert update() == [DETACH] * 2 + [DOWNLOAD] * 2
