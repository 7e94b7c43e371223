"""`lbm replay` as a command: its outputs, and bad input."""

import gzip
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from support import ALLOW_ALL, BUILD, DROP_ALL, lbm, parse_replay, reasons, refusal, replay, run
from support.pcap import write_pcap
from support.usb import BULK, Capture

SECOND = 'LBM_FILTER(usb, second, LBM_RX) { return ctx->data[0] == 2 ? lbm_drop("two") : 0; }'


@pytest.fixture
def capture(scratch):
    capture = Capture()
    for number in (1, 2, 3):
        capture.transfer(BULK, 0x81, bytes([number]) * 50)
    return capture.save(scratch / "capture.pcap")


@pytest.fixture
def long_capture(scratch):
    """More than replay reads ahead, with a few huge frames. Every third transfer starts with 2."""
    capture = Capture()
    for number in range(30_000):
        size = {5000: 3 << 20, 5001: 600_000, 9002: 400_000, 29_999: 1 << 20}.get(number, 50)
        capture.transfer(BULK, 0x81, bytes([number % 3]) * size)
    return capture.save(scratch / "long.pcap")


def test_a_long_capture_is_judged_whole_and_in_order(long_capture, source):
    ends = "ctx->data[0] + lbm_u8(ctx, ctx->data_length - 1) == 4"
    both = source(f"LBM_FILTER(usb, both_ends, LBM_RX) {{ return {ends}; }}")
    drops, totals = replay(long_capture, both)
    assert list(drops) == list(range(6, 60_001, 6))
    assert totals["packets"] == 30_000
    with subprocess.Popen(["cat", long_capture], stdout=subprocess.PIPE) as cat:
        piped = lbm("replay", "--json", "/dev/stdin", both, stdin=cat.stdout)
    assert parse_replay(piped.stdout) == (drops, totals)


def seccomp_filters(thread):
    return int((thread / "status").read_text().split("Seccomp_filters:")[1].split()[0])


def test_every_thread_is_confined(long_capture):
    """Replay stalls on its unread output, and so does the thread that reads ahead."""
    command = [BUILD / "bin/lbm", "replay", long_capture, "-e", "usb.busnum == 1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"frame 1:")
        filters = [seccomp_filters(each) for each in Path(f"/proc/{process.pid}/task").iterdir()]
        process.kill()
    assert filters == [seccomp_filters(Path("/proc/self")) + 1] * 2


def test_json_lines(capture, source):
    assert lbm("replay", capture, source(SECOND), "--json").stdout == (
        '{"frame": 4, "filter": "second", "reason": "two"}\n'
        '{"packets": 3, "dropped": 1, "skipped": 3}\n'
    )


def test_every_filter_that_drops_is_named(capture, source):
    drops, _ = replay(capture, source(SECOND), source(DROP_ALL))
    assert drops[4]["also"] == [{"filter": "drop_all", "reason": "all"}]


def test_an_elf_replays_without_its_source_file(capture, elf, scratch):
    (scratch / "mine.h").write_text("#define MINE 1\n")
    path = elf('#include "mine.h"\n' + SECOND.replace("== 2", "== MINE + MORE"), "-DMORE=2")
    path.with_suffix(".c").unlink()
    (scratch / "mine.h").unlink()
    assert reasons(capture, path) == {6: "two"}


def test_pcapng_and_gzip(capture, source, scratch):
    run("editcap", "-F", "pcapng", capture, scratch / "c.pcapng")
    for plain in (capture, scratch / "c.pcapng"):
        packed = scratch / f"{plain.name}.gz"
        packed.write_bytes(gzip.compress(plain.read_bytes()))
        assert reasons(plain, source(SECOND)) == reasons(packed, source(SECOND)) == {4: "two"}


@pytest.mark.parametrize("format", ["pcap", "pcapng"])
def test_writes_dropped_frames_with_their_reasons(capture, source, scratch, format):
    run("editcap", "-F", format, capture, scratch / "in")
    lbm("replay", scratch / "in", source(SECOND), "-w", scratch / "out")
    fields = ["-T", "fields", "-e", "frame.comment", "-e", "usb.capdata"]
    assert run("tshark", "-r", scratch / "out", *fields).stdout == f"second: two\t{'02' * 50}\n"


def test_a_failed_replay_leaves_the_output_alone(capture, source, scratch):
    before = capture.read_bytes()
    assert "is an input too" in refusal("replay", capture, source(SECOND), "-w", capture)
    assert capture.read_bytes() == before

    folder = scratch / "out"
    folder.mkdir()
    (folder / "drops").write_text("precious")
    nothing = source("LBM_FILTER(usb, none, LBM_USB_ISOCHRONOUS) { return 1; }")
    refusal("replay", capture, nothing, "-w", folder / "drops")
    assert [path.read_text() for path in folder.iterdir()] == ["precious"]


def test_a_cut_capture_reports_what_came_before(capture, source, scratch):
    capture.write_bytes(capture.read_bytes()[:-20])
    result = lbm("replay", "--json", capture, source(SECOND), "-w", scratch / "out", status=1)
    drops, totals = parse_replay(result.stdout)
    assert list(drops) == [4]
    assert totals["truncated"]
    assert "cut short after frame 5" in result.stderr
    assert len(run("tshark", "-r", scratch / "out").stdout.splitlines()) == 1


def test_bad_captures(capture, source, scratch):
    whole, everything = capture.read_bytes(), source(ALLOW_ALL)
    oversized = whole[:32] + b"\xff\xff\xff\x7f" * 2 + whole[40:]
    for content, message in [
        (b"", "has no frames"),
        (b"some words\n" * 9, "not a capture"),
        (whole[:10], "cut short"),
        (whole[:24], "has no frames"),
        (whole[:50], "cut short"),
        (oversized, "bigger than maximum"),
    ]:
        (scratch / "bad").write_bytes(content)
        assert message in refusal("replay", scratch / "bad", everything)
    assert "No such file" in refusal("replay", scratch / "missing", everything)
    assert "directory" in refusal("replay", scratch, everything)


def test_nothing_to_judge_is_an_error(capture, source, scratch):
    ethernet = write_pcap(scratch / "ethernet.pcap", 1, [(0, bytes(60))])
    assert '"Ethernet"' in refusal("replay", ethernet, source(ALLOW_ALL))
    assert "nothing that the filters apply to" in refusal("replay", capture, "usb/wellformed")


def test_reasons_stay_text(capture, source):
    path = source(r'LBM_FILTER(usb, f, LBM_RX) { return lbm_drop("\033[2J\n\"\xff é"); }')
    assert set(reasons(capture, path).values()) == {'\\x1b[2J\\x0a"\\xff é'}
    assert "\x1b" not in lbm("replay", capture, path).stdout


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return *(volatile int *)(long)ctx->actual_length;", "crashed on frame 2"),
        ("for (volatile int forever = 1; forever;) {} return 0;", "does not end on frame 2"),
    ],
)
def test_names_a_filter_that_the_verifier_would_refuse(capture, source, body, message):
    path = source(f"LBM_FILTER(usb, wild, LBM_RX) {{ {body} }}")
    assert f"filter wild {message}" in refusal("replay", capture, path)


def test_native_code_cannot_change_files(capture, source, scratch):
    path = source(f"""
        #ifndef __bpf__
        int creat(const char *path, int mode);
        static int made;
        __attribute__((constructor)) static void early(void) {{
            made = creat("{scratch}/made", 0600);
        }}
        #else
        static int made;
        #endif
        LBM_FILTER(usb, f, LBM_RX) {{ return made < 0; }}""")
    assert len(reasons(capture, path)) == 3
    assert not (scratch / "made").exists()


def test_needs_no_root(capture, source, scratch):
    lbm_copy = scratch / "tree"
    for part in ("bin", "libexec", "include", "lib", "deps/libbpf"):
        shutil.copytree(BUILD / part, lbm_copy / part, symlinks=True)
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    command = [lbm_copy / "bin/lbm", "replay", capture, source(SECOND)]
    assert "1 dropped" in run(*command, env={}, cwd="/", **user).stdout
