"""The packs that refuse a device or a part of it, on captures."""

import pytest

from lbm_vm.usb import descriptors as d
from support import reasons, refusal, settings, shared
from support.hid import HEADSET, LAYOUTS, MOUSE, RAW, Hid, Session
from support.usb import INTERRUPT, Capture, real_devices

HIDDEN, TRUSTED = "usb/no-hidden-keyboard", "usb/trusted-input"
CHARGE, FIRMWARE = "usb/charge-only", "usb/no-firmware-update"
KEYBOARD, STORAGE, HUB, SOUND, VENDOR = (3, 1, 1), (8, 6, 0x50), (9, 0, 0), (1, 1, 0), (0xFF, 0, 0)
SERIAL, DATA, DFU, DFU_MODE = (2, 2, 1), (10, 0, 0), (0xFE, 1, 1), (0xFE, 1, 2)
BLUETOOTH = (0xE0, 1, 1)
NETWORKS = [(2, 6, 0), (2, 12, 7), (2, 13, 0), (2, 14, 0), (2, 2, 0xFF), (0xE0, 1, 3)]
NETWORKS += [(0xEF, 1, 1), (0xEF, 4, 1), (0xFE, 2, 0), BLUETOOTH]
TYPES, NETS = "storage that types", "storage that networks"
LATE, UNLISTED = "input device was plugged in too late", "input device is not listed"
ROOT_HUB = 1


def interface(number, codes, setting=0):
    reports = d.endpoint(0x81 + number, d.Transfer.INTERRUPT, size=8)
    return d.interface(number, codes, reports, setting=setting)


class Bus(Capture):
    """`plug` returns a frame of each interface, so that a test can ask what became of it."""

    def __init__(self, path):
        super().__init__()
        self.path = path
        self.last_address = ROOT_HUB

    def plug(self, *codes, product=2, serial="S1", device_class=0, more=b"", others=()):
        self.address = self.last_address = self.last_address + 1
        device = bytearray(d.device(0x1209, product, 1 + len(others)))
        device[4] = device_class
        first = d.configuration(*(interface(*each) for each in enumerate(codes)), more)
        self.enumerate(bytes(device), [first, *others], ["Maker", "Thing", serial])
        return [self.use(number) for number in range(len(codes))]

    def plug_into(self, hub, port, *codes):
        self.address = hub
        self.control(0x23, 3, value=4, index=port)  # resets the port
        return self.plug(*codes)

    def use(self, number):
        return self.transfer(INTERRUPT, 0x81 + number, bytes(8))

    def verdicts(self, frames, pack, **values):
        """The reason for each frame's drop, or None."""
        dropped = reasons(self.save(self.path), pack, *settings(**values))
        return [dropped.get(frame) for frame in frames]


@pytest.fixture
def bus(scratch):
    return Bus(scratch / "c.pcap")


def test_storage_neither_types_nor_networks(bus):
    frames = bus.plug(STORAGE, KEYBOARD, (3, 1, 2), DATA, SOUND, VENDOR, *NETWORKS[:5])
    frames += bus.plug(*NETWORKS[5:], STORAGE)
    expected = [None, TYPES, TYPES, NETS, None, None, *[NETS] * len(NETWORKS), None]
    assert bus.verdicts(frames, HIDDEN) == expected
    assert not any(bus.verdicts(bus.plug(KEYBOARD, DATA, *NETWORKS), HIDDEN))


def test_storage_and_keys_cannot_hide(bus):
    frames = bus.plug(KEYBOARD, others=[d.configuration(interface(0, STORAGE), value=2)])
    frames += bus.plug(KEYBOARD, more=interface(0, STORAGE, setting=1))
    frames += bus.plug(STORAGE, VENDOR, more=interface(1, KEYBOARD, setting=1))
    bus.control(0x01, 11, value=1, index=1)
    frames += [bus.use(1)]
    assert bus.verdicts(frames, HIDDEN) == [TYPES, TYPES, None, None, TYPES]
    # btusb takes any first interface of such a device.
    frames = bus.plug(SERIAL, DATA, VENDOR, STORAGE, device_class=BLUETOOTH[0])
    assert bus.verdicts(frames, HIDDEN) == [NETS, NETS, NETS, None]


def test_storage_with_a_serial_port(bus):
    frames = bus.plug(STORAGE, SERIAL, DATA)
    assert bus.verdicts(frames, HIDDEN) == [None] * 3
    assert bus.verdicts(frames, HIDDEN, serial_ports="no") == [None, NETS, NETS]


def test_storage_with_a_plain_hid_interface(scratch):
    session, typed = Session(Hid(RAW, others=[STORAGE])), []
    (raw,) = session.send([RAW.down("a")])
    for layout in [*LAYOUTS.values(), MOUSE, HEADSET]:
        session.plug(Hid(layout._replace(codes=RAW.codes), others=[STORAGE]))
        typed += session.send([layout.down("a")])
    path = session.save(scratch / "c.pcap")
    assert reasons(path, HIDDEN) == dict.fromkeys(typed, TYPES)
    assert raw in reasons(path, HIDDEN, *settings(raw_hid="no"))


@pytest.mark.parametrize(
    ("known", "spared"),
    [
        ("1209:00aB", [True, True, False]),
        ("046d:*, 1209:00ab:S:1", [True, False, False]),
        ("1209:*", [True, True, True]),
        ("1209:*:S:1", [True, False, True]),
        ("1208:*,1209:00ab:S", [False, False, False]),
    ],
)
def test_lists_of_devices(bus, known, spared):
    identities = [(0xAB, "S:1"), (0xAB, "S:10"), (0, "S:1")]
    frames = [bus.plug(KEYBOARD, STORAGE, product=p, serial=s)[0] for p, s in identities]
    assert [not each for each in bus.verdicts(frames, HIDDEN, known=known)] == spared


def test_trusted_input(bus):
    frames = bus.plug(KEYBOARD)
    for seconds, product in ((5, 2), (0, 3), (60, 2)):
        bus.time += seconds
        frames += bus.plug(KEYBOARD, product=product)
    frames += bus.plug(STORAGE, SOUND)
    bus.address = ROOT_HUB + 1
    frames += [bus.use(0)]

    def copies(**values):
        first, *later, storage, sound, first_again = bus.verdicts(frames, TRUSTED, **values)
        assert first is storage is sound is first_again is None
        return later

    assert copies() == [LATE, LATE, LATE]
    assert copies(trusted="1209:0002") == [None, UNLISTED, None]
    assert copies(grace_ms=5000) == [None, None, LATE]
    assert copies(grace_ms=4999) == [LATE, LATE, LATE]
    assert copies(trusted="1209:0002", grace_ms=5000) == [None, UNLISTED, LATE]
    assert copies(loaded_ms=1_005_000) == [None, None, LATE]


def test_charge_only_covers_a_port_and_all_behind_it(bus):
    ports = {"1": bus.plug_into(ROOT_HUB, 1, HUB)}
    hub = bus.address
    ports["1.2"] = bus.plug_into(hub, 2, KEYBOARD)
    ports["1.3"] = bus.plug_into(hub, 3, STORAGE)
    ports["12"] = bus.plug_into(ROOT_HUB, 12, VENDOR)

    def silenced(setting):
        verdicts = bus.verdicts([frame for (frame,) in ports.values()], CHARGE, ports=setting)
        return [port for port, reason in zip(ports, verdicts, strict=True) if reason]

    assert silenced("1-1") == ["1", "1.2", "1.3"]
    assert silenced("1-1.3, 1-12") == ["1.3", "12"]
    assert silenced("2-1,1-2,1-1.2.1") == []


def test_charge_only_leaves_the_usb_core_its_requests(bus):
    bus.plug_into(ROOT_HUB, 1, VENDOR)
    needed = [bus.descriptor(d.Kind.STRING, d.string("x")), bus.control(0, 48, data=bytes(6))]
    others = [bus.control(kind, 1, data=b"x") for kind in (0x40, 0xC0, 0x20, 0xA0)]
    others += [bus.control(0, 7, data=b"x"), bus.control(0, 48, data=bytes(7))]
    expected = [None] * len(needed) + ["charge-only port"] * len(others)
    assert bus.verdicts(needed + others, CHARGE, ports="1-1") == expected


def test_no_firmware_update(bus):
    def requests():
        """DFU's, addressed to something else, and then other classes' with the same numbers."""
        stray = [bus.control(0x21, 0), bus.control(0x20, 0), bus.control(0x20, 1, data=b"image")]
        stray += [bus.control(0x21, 1, index=9, data=b"image")]
        command, volume = bus.control(0x20, 0, data=b"\3\x0c\0"), bus.control(0x21, 1, data=b"\0\1")
        return [*stray, command, volume, bus.control(0x22, 1, index=0x81, data=b"\x80\xbb\0")]

    frames = [*bus.plug(SOUND, DFU, (0xFE, 3, 1)), bus.control(0x21, 0, index=1), *requests()]
    frames += [*bus.plug(DFU_MODE, product=3), bus.control(0x21, 1, data=b"image")]
    expected = [None, "DFU interface", None, "DFU interface", *["DFU request"] * 4, *[None] * 3]
    assert bus.verdicts(frames, FIRMWARE) == expected + ["DFU interface"] * 2
    assert bus.verdicts(frames, FIRMWARE, updatable="1209:0003") == expected + [None] * 2
    assert not any(bus.verdicts(frames, FIRMWARE, updatable="1209:*"))
    assert not any(bus.verdicts(bus.plug(SOUND) + requests(), FIRMWARE))


def test_bad_lists_are_refused(bus):
    bus.plug(VENDOR)
    path = bus.save(bus.path)
    for text in ("1209", "0x12090002", "1209:2", "1209:00021", "1209:0002:", "*:*", "1209:*,"):
        assert "such as 046d:c31c" in refusal("replay", path, HIDDEN, *settings(known=text))
    for text in ("1", "1-", "1-0", "1-02", "1.2", "1-2.", "1-2:1.0", "1-256", "usb1"):
        assert "such as 1-2" in refusal("replay", path, CHARGE, *settings(ports=text))
    for text, limit in ((",".join(["1209:*"] * 17), 16), ("1209:*:" + "x" * 128, 127)):
        assert f"at most {limit}" in refusal("replay", path, HIDDEN, *settings(known=text))
    for unset in ([], settings(ports=" ")):
        assert "needs --set ports=" in refusal("replay", path, CHARGE, *unset)


@pytest.mark.parametrize("path", shared("captures/usb/*"))
def test_of_real_traffic_only_dfu_is_stopped(path):
    packs = [HIDDEN, FIRMWARE, "usb/keystroke-injection", "usb/media-keys-only"]
    packs += ["-e", "usb.busnum == 999"]  # wants every packet, so that no capture is an error
    assert list(reasons(path, *packs).values()) == ["DFU interface"] * ("dfu" in path.name)


@pytest.mark.parametrize("path", shared("captures/usb-descriptors.tsv"))
def test_real_devices(path, scratch):
    capture, owners = real_devices(path)
    saved = capture.save(scratch / "c.pcap")
    assert not reasons(saved, HIDDEN)
    micro_bit = "0d28:0204"
    assert [owners[each] for each in reasons(saved, HIDDEN, *settings(raw_hid="no"))] == [micro_bit]
