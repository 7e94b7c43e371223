"""The pack usb/read-only-storage, on captures."""

import json

import pytest

from lbm_vm.usb import descriptors as d
from support import USB_CAPTURES, changes, lbm, shared
from support.storage import READ, WRITE, command_unit, sense_unit, status, wrapper
from support.usb import BULK, INTERRUPT, Capture

PACK = "usb/read-only-storage"
OUT, IN, COMMANDS, STATUS, PERIODIC = 0x02, 0x81, 0x04, 0x83, 0x05
BULK_ONLY, UAS, CBI = 0x50, 0x62, 0
DATA, REQUEST = "data for a storage device", "request that may write to a storage device"
INVALID = bytes.fromhex("70 00 05 00000000 0a 00000000 20 00 00000000")
PROTECTED = bytes.fromhex("70 00 07 00000000 0a 00000000 27")
RESERVED = b"\x1f".ljust(16, b"\0")
# Each opcode that passes to a disk when the rest of its command is zero.
READING = bytes.fromhex(
    "00 01 03 08 12 1a 1b 1c 1e 23 25 28 2b 2f 34 35 37 43 46 4a 4d 5a 5c 5e"
    "88 8f 90 91 a0 a2 a8 ad af b7 be"
)
OPTICAL = bytes.fromhex("42 51 52 a4 ac b9 bb bd")


class Disk(Capture):
    """Notes what should become of each transfer: its new bytes, a reason for a drop, or nothing."""

    def __init__(self, protocol, *others):
        super().__init__()
        pipes = [d.endpoint(each, d.Transfer.BULK) for each in (OUT, IN, COMMANDS, STATUS)]
        storage = d.interface(
            0, (8, 6, protocol), *pipes, d.endpoint(PERIODIC, d.Transfer.INTERRUPT)
        )
        self.configuration = d.configuration(storage, *others)
        self.enumerate(configurations=[self.configuration])
        self.expected = {}

    def expect(self, frame, outcome):
        if outcome:
            self.expected[frame] = outcome

    def bulk(self, endpoint, data, outcome=None, **options):
        if isinstance(outcome, bytes):
            outcome = outcome[: len(data)]
            while outcome[-1] == data[len(outcome) - 1]:
                outcome = outcome[:-1]
        self.expect(self.transfer(BULK, endpoint, data, **options), outcome)

    def passes(self, cdb, reply=b"", becomes=None, lun=0):
        self.bulk(OUT, wrapper(cdb, len(reply), lun=lun))
        if reply:
            self.bulk(IN, reply, becomes)
        self.bulk(IN, status())

    def refuses(self, cdb, lun=0):
        sent = wrapper(cdb, lun=lun)
        self.bulk(OUT, sent, sent[:15] + RESERVED)
        self.bulk(IN, status(failed=True))


@pytest.fixture
def check(scratch):
    def check(disk):
        assert changes(disk.save(scratch / "c.pcap"), PACK) == disk.expected

    return check


def test_only_known_commands_pass(check):
    disk = Disk(BULK_ONLY)
    disk.passes(b"\x12", b"\x05" + bytes(35), lun=1)
    for opcode in set(range(256)) - {RESERVED[0]}:
        cdb = bytes([opcode])
        (disk.passes if opcode in READING else disk.refuses)(cdb)
        (disk.passes if opcode in READING + OPTICAL else disk.refuses)(cdb, lun=1)
    for cdb in (b"\x9e\x10", b"\x9e\x12", b"\xa3\x0c"):
        disk.passes(cdb)
    for cdb in (b"\x9e\x11", b"\x9f\x11", b"\x2f\x02", b"\x4d\x01"):
        disk.refuses(cdb)
    check(disk)


def test_a_write_loses_its_data_and_blames_protection(check):
    disk = Disk(BULK_ONLY)
    disk.passes(READ, bytes(512))
    for cdb in (WRITE, READ):
        disk.bulk(OUT, wrapper(cdb, 31, False), wrapper(cdb, 0, False)[:15] + RESERVED)
        disk.bulk(OUT, wrapper(READ, 512), DATA)
        disk.bulk(IN, status(failed=True))
        disk.passes(b"\x03", INVALID, PROTECTED)
        disk.passes(b"\x03", INVALID)
    disk.bulk(OUT, wrapper(WRITE, 512), wrapper(WRITE, 512)[:15] + RESERVED)
    check(disk)


def test_only_one_whole_wrapper_is_a_command(check):
    disk, read = Disk(BULK_ONLY), wrapper(READ, 512)
    disk.passes(READ, bytes(512))
    too_long = read[:14] + b"\x11" + read[15:]
    for data in (read[:15], read[15:], read + read, read.ljust(512, b"\0"), read + b"x", too_long):
        disk.bulk(OUT, data, DATA)
    disk.expect(disk.transfer(INTERRUPT, PERIODIC, read), DATA)
    disk.bulk(OUT, read + b"\0")
    check(disk)


def test_mode_sense(check):
    disk = Disk(BULK_ONLY)
    disk.passes(b"\x1a", b"\x03\0\x10\0", b"\x03\0\x90")
    disk.passes(b"\x5a", b"\0\x06" + bytes(6), b"\0\x06\0\x80")
    disk.passes(b"\x1a", b"\x03\0")
    for stalled in (True, False):
        disk.bulk(OUT, wrapper(b"\x1a", 192))
        if stalled:
            disk.bulk(IN, b"", asked=192, status=-32)
        disk.bulk(IN, status(failed=True))
    for lookalike in (wrapper(b"\x1a", 4), b"\x03\0\0\0", status(), wrapper(WRITE, 512, False)):
        disk.passes(READ, lookalike.ljust(512, b"\0"))
    check(disk)


@pytest.mark.parametrize("recovery", ["answer", "class reset", "port reset"])
def test_amid_an_earlier_write(check, recovery):
    disk = Disk(BULK_ONLY)
    del disk.events[-2:]  # the configuration was set before the capture
    disk.bulk(OUT, bytes(512), DATA)
    disk.bulk(OUT, wrapper(READ, 512))
    disk.bulk(OUT, wrapper(READ, 512), DATA)
    if recovery == "answer":
        disk.bulk(IN, status())
    else:
        disk.control(*((0x21, 0xFF) if recovery == "class reset" else (0, 9, 1)))
    disk.passes(READ, bytes(512))
    check(disk)


def test_uas_without_streams(check):
    disk = Disk(UAS)
    disk.bulk(COMMANDS, command_unit(READ, 1))
    disk.bulk(COMMANDS, command_unit(b"\x1a", 2))
    disk.bulk(COMMANDS, command_unit(WRITE, 3), command_unit(RESERVED, 3))
    disk.bulk(STATUS, b"\x06\0\0\x01")
    disk.bulk(STATUS, b"\x06\0\0\x02")
    disk.bulk(IN, sense_unit(3, INVALID).ljust(512, b"\0"))
    disk.bulk(STATUS, sense_unit(1, INVALID))
    disk.bulk(IN, b"\x03\0\0\0", b"\x03\0\x80")
    disk.bulk(STATUS, sense_unit(2))
    disk.bulk(STATUS, sense_unit(3, INVALID), sense_unit(3, INVALID)[:16] + PROTECTED)
    disk.bulk(COMMANDS, b"\x05\0\0\x04\x08".ljust(16, b"\0"))
    disk.bulk(COMMANDS, command_unit(READ) + command_unit(WRITE), DATA)
    disk.bulk(OUT, command_unit(READ).ljust(512, b"\0"), DATA)
    check(disk)


def test_commands_by_control_request(check):
    disk = Disk(CBI)
    disk.control(0x21, 0, data=b"\x5a".ljust(12, b"\0"))
    disk.bulk(IN, bytes(8), b"\0\0\0\x80")
    disk.control(0x21, 0, data=READ)
    disk.bulk(IN, bytes(512))
    disk.control(0x21, 0, data=b"\x1d\x04".ljust(12, b"\xff"))
    for cdb in (WRITE, b"\x04\x17".ljust(12, b"\0"), b"\x1d\x04".ljust(12, b"\0")):
        disk.expect(disk.control(0x21, 0, data=cdb), "command that may write")
    disk.bulk(OUT, bytes(512), DATA)
    check(disk)


@pytest.mark.parametrize("composite", [False, True])
def test_other_requests(check, composite):
    disk = Disk(BULK_ONLY, *[d.interface(1, (0xFF, 0, 0))] * composite)
    disk.control(0xA1, 0xFE, data=b"\0")
    disk.control(0x02, 1, index=IN)
    disk.control(0, 48, data=bytes(6))
    for request_type, request, index in ((0x41, 1, 0), (0x21, 0xFD, 0), (0x42, 1, OUT)):
        disk.expect(disk.control(request_type, request, index=index, data=b"x"), REQUEST)
    for request_type, request, index in ((0x40, 1, 0), (0, 7, 0), (0x41, 1, 1)):
        frame = disk.control(request_type, request, index=index, data=b"x")
        disk.expect(frame, None if composite else REQUEST)
    check(disk)


@pytest.mark.parametrize("path", USB_CAPTURES + shared("captures/usb/linklayer-*flash*"))
def test_of_real_traffic_only_writes_are_stopped(path):
    outcomes = changes(path, PACK)
    stopped = {n for n, each in outcomes.items() if isinstance(each, str) or each[:4] == b"USBC"}
    # By their sizes, as macOS records what was sent only in the completion, which is a frame later.
    writes, previous, late = set(), {}, path.name.startswith("darwin")
    for packet in map(json.loads, lbm("replay", "--packets", path).stdout.splitlines()):
        pipe, size = (packet["device"], packet["endpoint"]), packet["data_length"]
        if packet["direction"] == "tx" and size:
            frame, size_before = previous.get(pipe, (0, 0))
            if size % 512 == 0 and size_before == len(wrapper(WRITE)):
                writes |= {frame + late, packet["frame"] + late}
            previous[pipe] = packet["frame"], size
    assert stopped == writes
