"""The pack usb/read-only-storage, by what reaches the disk."""

import errno
import os
from unittest import mock

import pytest

from lbm_vm.usb import descriptors as d
from lbm_vm.usb.drive import DATA_IN, DATA_OUT, Drive
from support import run
from support.storage import READ, WRITE, command_unit, sense_unit, status, wrapper

PACK = "usb/read-only-storage"
MARK = b"NOT FOR THE DISK"
LOOKALIKES = b"".join(
    each.ljust(512, b"\0")
    for each in (
        *(wrapper(b"\x1a", 4), b"\x03\0\0\0", status(), wrapper(WRITE, 512, False)),
        *(command_unit(WRITE), sense_unit(1, b"\x70\0\x05" + bytes(15))),
    )
)
SENDING = {
    "WRITE(6)": "0a 00 00 08 01 00",
    "WRITE(16)": "8a 00 00 00 00 00 00 00 00 08 00 00 00 01 00 00",
    "WRITE SAME": "41 00 00 00 00 08 00 00 08 00",
    "UNMAP": "42 00 00 00 00 00 00 02 00 00",
    "ATA write": "a1 0a 06 00 01 08 00 00 40 30 00 00",
}
WITHOUT_DATA = {
    "WRITE SAME of zeros": "93 01 00 00 00 00 00 00 00 00 00 00 00 08 00 00",
    "FORMAT UNIT": "04 00 00 00 00 00",
    "a vendor's": "e0 00 00 00 00 00",
}
PROBES = ["sg_inq", "sg_vpd -p sv", "sg_luns", "sg_readcap -l", "sg_sync", "sg_start -s"]


@pytest.fixture
def image(scratch):
    (scratch / "files").mkdir()
    (scratch / "files/lookalikes").write_bytes(LOOKALIKES)
    (scratch / "mark").write_bytes(MARK * 32)
    with mock.patch.dict(os.environ, PATH="/usr/sbin:/sbin"):
        run("mkfs.ext4", "-q", "-d", scratch / "files", scratch / "disk", "4M")
    return scratch / "disk"


def statuses(bench, commands):
    """In one trip to the guest."""
    script = "".join(f"{command} >/dev/null 2>&1; echo $?\n" for command in commands)
    return [int(each) for each in bench.output(script).split()]


def generic_node(bench, disk):
    """Unlike a read-only disk's own node, it opens for writing, so commands reach the filter."""
    folder = f"/sys/block/{disk.removeprefix('/dev/')}/device/scsi_generic"
    return "/dev/" + bench.wait_for(f"modprobe sg && ls {folder}")


def raw_commands(disk, mark):
    sending = [f"sg_raw -s 512 -i {mark} {disk} {cdb}" for cdb in SENDING.values()]
    return sending + [f"sg_raw {disk} {cdb}" for cdb in WITHOUT_DATA.values()]


@pytest.mark.parametrize(
    ("bench", "bus", "uas"),
    [("bouncing", "xhci.0", False), ("bouncing", "xhci.0", True), ("plain", "ehci.0", True)],
    indirect=["bench"],
)
def test_a_disk_is_write_protected(bench, bus, uas, image, scratch):
    before, mark, traffic = image.read_bytes(), scratch / "mark", scratch / "traffic.pcap"
    bench.load(PACK)
    bench.log()
    disk = bench.add_disk(image, bus, uas, pcap=str(traffic))
    assert bench.output(f"blockdev --getro {disk}") == "1"
    raw = generic_node(bench, disk)
    # QEMU pads its reply, and without streams whole blocks are taken for a file's.
    assert "WP=1" in bench.output(f"sg_modes --maxlen=252 {raw}")
    bench.run(f"mkdir -p /tmp/disk && mount -t ext4 {disk} /tmp/disk")
    try:
        bench.run(f"cmp /tmp/disk/lookalikes {scratch}/files/lookalikes")
        assert all(statuses(bench, ["mount -o remount,rw /tmp/disk", f"cp {mark} /tmp/disk"]))
    finally:
        bench.run("umount /tmp/disk")
    assert not any(statuses(bench, [f"{probe} {raw}" for probe in PROBES]))
    # As udev's ata_id asks.
    assert all(statuses(bench, [f"sg_raw -r 512 {raw} a1 08 2e 00 01 00 00 00 00 ec 00 00"]))
    log = bench.log()
    assert ": reset " not in log
    assert "error" not in log.lower()

    by_blocks = [f"dd if={mark} of={disk}", f"blkdiscard -f {disk}", f"blkdiscard -fz {disk}"]
    assert all(statuses(bench, by_blocks + raw_commands(raw, mark)))
    assert "Write protected" in bench.run(raw_commands(raw, mark)[-2], check=False).stderr
    assert image.read_bytes() == before
    assert MARK not in traffic.read_bytes()

    bench.unload()
    bench.run(raw_commands(raw, mark)[2])
    assert MARK in image.read_bytes()
    assert MARK in traffic.read_bytes()


@pytest.mark.parametrize("uas", [False, True])
def test_a_disk_that_looks_writable(bench, uas, image, scratch):
    """It was there first, and is being read. One with no MODE SENSE is in the same state."""
    traffic = scratch / "traffic.pcap"
    disk = bench.add_disk(image, uas=uas, pcap=str(traffic))
    write = f"dd of={disk} oflag=direct count=1 seek=8191"
    bench.run(f"{write} if=/dev/urandom")
    before = image.read_bytes()
    reading = f"while ! test -e /run/loaded; do dd if={disk} iflag=direct bs=64k || exit; done"
    bench.run(f"({reading}) >/dev/null & lbm load {PACK}; touch /run/loaded; wait $!")
    bench.run("rm /run/loaded")

    marked = f"{write} if={scratch}/mark"
    assert all(statuses(bench, [marked, marked, f"blkdiscard -fz -l 64k {disk}"]))
    log = bench.log()
    assert "Write protected" in log
    # uas resets if a busy machine takes over 100 ms to hear the refusal.
    assert uas or ": reset " not in log
    bench.run(f"dd if={disk} iflag=direct bs=64k count=4 | cmp -n 256k - {image}")
    assert image.read_bytes() == before
    assert MARK not in traffic.read_bytes()
    bench.run(f"echo 1 >/sys/block/{disk.removeprefix('/dev/')}/device/rescan")
    assert bench.output(f"blockdev --getro {disk}") == "1"

    if uas:
        node = bench.node("DISK")
        bench.transfer(node, "bulk", 1, command_unit(b"\x41" + MARK[:15]))
        assert bench.transfer(node, "bulk", 4, MARK * 32).status == -errno.EPERM
        assert command_unit(b"\x1f") in traffic.read_bytes()
        assert MARK[:15] not in traffic.read_bytes()


def test_usbfs(bench):
    drive = bench.plug(Drive(d.device(0x1209, 0x0004), ["LBM", "Drive", "RO1"], LOOKALIKES))
    bench.disk()
    node, write, sector = bench.node("RO1"), wrapper(WRITE, 512, False), MARK * 32

    def send(*transfers, kind="bulk"):
        return [-bench.transfer(node, kind, DATA_OUT, data).status for data in transfers]

    def receive(size):
        return bench.transfer(node, "bulk", DATA_IN, bytes(size)).buffer

    assert send(write) == [0]
    bench.load(PACK)
    assert send(sector) == [errno.EPERM]
    bench.unload()
    assert send(sector) == [0]
    assert (receive(13), drive.image[:512]) == (status(), sector)

    drive.image[:] = LOOKALIKES
    drive.received.clear()
    bench.load(PACK)
    assert send(write[:20], write + sector) == [errno.EPERM] * 2
    for lie, kind in ((write, "mapped"), (wrapper(WRITE), "bulk")):
        assert send(lie, kind=kind) == [0]
        assert send(sector) == [errno.EPIPE]
        assert receive(13) == status(failed=True)
    assert send(write, wrapper(READ, 512)) == [0, errno.EPIPE]
    assert receive(13) == status(failed=True)
    assert bench.control(node, 0x40, 1, data=MARK).status == -errno.EPIPE
    assert send(wrapper(READ, 512)) == [0]
    assert receive(512) == LOOKALIKES[:512]
    arrived = [each.data for each in drive.received if each.data]
    assert [each[15:16] for each in arrived] == [b"\x1f"] * 3 + [READ[:1]]
    assert drive.image == LOOKALIKES
