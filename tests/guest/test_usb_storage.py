"""Whole payloads, scatter-gather and streams, through usb-storage and uas."""

import pytest

MARK = b"MARK"
BLOCK = 1 << 16
MARKED = """
LBM_FILTER(usb, marked, LBM_USB_BULK)
{
    __u32 sector;

    lbm_for(sector, 1, ctx->data_length / 512 + 1)
        if (lbm_be32(ctx, sector * 512 - 4) == 0x4d41524b)
            return lbm_drop(ctx->stream_id ? "in a stream" : "in bulk");
    return LBM_ALLOW;
}
"""
PLAIN, SECRET = b"p" * BLOCK, b"s" * (BLOCK - len(MARK)) + MARK
TRANSPORTS = [
    *(("plain", bus, False) for bus in ("xhci.0", "ehci.0", "uhci.0", "ohci.0")),
    *(("bouncing", bus, False) for bus in ("xhci.0", "ehci.0")),
    *((guest, "xhci.0", True) for guest in ("plain", "bouncing")),
]
each_transport = pytest.mark.parametrize(("bench", "bus", "uas"), TRANSPORTS, indirect=["bench"])


@pytest.fixture
def image(scratch):
    (scratch / "disk").write_bytes(PLAIN * 8 + SECRET + PLAIN * 7)
    return scratch / "disk"


def read(bench, disk, block):
    command = f"dd if={disk} iflag=direct bs={BLOCK} skip={block} count=1"
    return bench.run(command, check=False).stdout.encode()


@each_transport
def test_reads(bench, bus, uas, image, elf):
    disk = bench.add_disk(image, bus, uas)
    bench.load(elf(MARKED))
    assert read(bench, disk, 7) == PLAIN
    assert read(bench, disk, 8) == b""
    assert read(bench, disk, 9) == PLAIN
    assert bench.filters()["marked"]["last_reason"] == ("in a stream" if uas else "in bulk")
    assert ": reset " not in bench.log()
    bench.unload()
    assert read(bench, disk, 8) == SECRET


@each_transport
def test_writes(bench, bus, uas, image, scratch, elf):
    disk = bench.add_disk(image, bus, uas)
    (scratch / "other").write_bytes(b"o" * BLOCK)
    (scratch / "secret").write_bytes(SECRET)

    def write(name, block):
        command = f"dd if={scratch / name} of={disk} oflag=direct bs={BLOCK} seek={block}"
        return bench.run(command, check=False).returncode == 0

    bench.load(elf(MARKED))
    assert write("other", 1)
    assert not write("secret", 2)
    assert write("other", 3)
    assert image.read_bytes()[BLOCK : 4 * BLOCK] == b"o" * BLOCK + PLAIN + b"o" * BLOCK
    bench.unload()
    assert write("secret", 2)
    assert image.read_bytes()[2 * BLOCK : 3 * BLOCK] == SECRET


@pytest.mark.parametrize(("uas", "opcode_at"), [(False, 15), (True, 16)])
def test_a_dropped_command_fails_without_a_hang_or_a_spin(bench, image, elf, uas, opcode_at):
    disk = bench.add_disk(image, uas=uas)
    command = f"ctx->data_length == {opcode_at + 16} && ctx->data[{opcode_at}] == 0x2a"
    bench.load(elf(f"LBM_FILTER(usb, writes, LBM_TX) {{ return {command}; }}"))
    before = image.read_bytes()
    write = f"dd if=/dev/zero of={disk} oflag=direct bs={BLOCK} count=1"
    assert bench.run(write, check=False, timeout=25).returncode
    assert bench.filters()["writes"]["dropped"] <= 6
    assert image.read_bytes() == before
    assert read(bench, disk, 0) == PLAIN


@pytest.mark.parametrize("bench", ["bouncing"], indirect=True)
def test_replies_are_fresh_behind_a_bounce_buffer(bench, image, elf):
    status = """LBM_FILTER(usb, status, LBM_RX | LBM_USB_BULK)
        { return ctx->data_length == 13 && ctx->data[3] != 'S'; }"""
    bench.load("usb/wellformed", elf(status))
    tracing = "/sys/kernel/tracing"
    bench.run(f"echo 1 >{tracing}/events/swiotlb/enable")
    assert read(bench, bench.add_disk(image), 8) == SECRET
    bench.run(f"echo 0 >{tracing}/events/swiotlb/enable")
    assert "swiotlb_bounced" in bench.output(f"head -n50 {tracing}/trace; : >{tracing}/trace")
    assert all(each["packets"] and not each["dropped"] for each in bench.filters().values())
