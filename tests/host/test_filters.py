"""Building filters, opening their ELFs, and their parameters and helpers."""

import random
import struct

import pytest

from support import ALLOW_ALL, SOURCE, TREE, helper_checks, lbm, reasons, refusal, run
from support.usb import BULK, Capture

PARAMETERS = """
LBM_PARAM(__u16, vendor, 1, "unsigned");
LBM_PARAM(__s8, offset, 1, "signed");
LBM_PARAM(bool, strict, false, "boolean");
LBM_PARAM(char[6], name, "x", "string");
LBM_PARAM(__u8[3], ports, { 9 }, "list");
"""


@pytest.fixture
def capture(scratch):
    capture = Capture()
    capture.transfer(BULK, 0x81, b"x")
    return capture.save(scratch / "capture.pcap")


def test_helpers(scratch, source):
    capture, expected = helper_checks.capture_and_reasons()
    assert reasons(capture.save(scratch / "c.pcap"), source(helper_checks.SOURCE)) == expected


@pytest.mark.parametrize(
    ("settings", "condition"),
    [
        ([], 'vendor == 1 && !strict && lbm_streq(name, "x") && ports[0] == 9'),
        (["vendor=0XFFff", "offset=-128"], "vendor == 65535 && offset == -128"),
        (["vendor= 12\r", "strict=Yes"], "vendor == 12 && strict"),
        (['name=a="b%', "ports=1, 0x2"], r'lbm_streq(name, "a=\"b%") && ports[1] == 2'),
        (["vendor=0a:fF"], "vendor == 0x0aff"),
        (["name=", "ports="], 'lbm_streq(name, "") && !ports[0]'),
    ],
)
def test_parameters(capture, source, settings, condition):
    path = source(PARAMETERS + f"LBM_FILTER(usb, f, LBM_RX) {{ return {condition}; }}")
    assert list(reasons(capture, path, *(f"--set={each}" for each in settings))) == [2]


def test_bad_settings(capture, elf):
    path = elf(PARAMETERS + ALLOW_ALL)
    for setting, message in {
        "vendor=65536": "takes 0 to 65535",
        "vendor=-1": "takes 0 to 65535",
        "vendor=413c": "such as 12 or 0x413c",
        "vendor=0781": "write 0x0781",
        "vendor=01:02:03": "no address of up to 2 bytes",
        "vendor=1:02": "no address",
        "vendor=": "takes a number",
        "offset=128": "takes -128 to 127",
        "strict=maybe": "true or false",
        "name=toolong": "at most 5 bytes",
        "ports=1,2,3,4": "at most 3 values",
        "ports=1,,2": "takes a number",
        "vender=1": "they have: vendor, offset, strict, name, ports",
    }.items():
        assert message in refusal("replay", capture, path, "--set", setting)
    lbm("replay", capture, path, "--set", "vendor", status=2)


def test_source_as_people_save_it(capture, scratch):
    text = (
        "#include <lbm_helpers.h>\n\n#define ONE \\\n 1\nLBM_FILTER(usb, f, LBM_RX) {return ONE;}"
    )
    path = scratch / "-my filter's copy.C"
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert "1 dropped" in lbm("replay", capture, "--", path.name, cwd=scratch).stdout


def test_a_failed_build_keeps_the_old_output(source, scratch):
    (scratch / "out.o").write_text("old")
    path = source("LBM_FILTER(usb, f, LBM_ALL) { return ctx->idvendor; }")
    errors = lbm("build", path, "-o", scratch / "out.o", status=1).stderr
    assert f"{path}:2:" in errors
    assert "did you mean 'idVendor'" in errors
    assert (scratch / "out.o").read_text() == "old"
    assert "is an input too" in refusal("build", path, "-o", path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("int nothing;", "has no LBM filter"),
        ("LBM_FILTER(usb, f, LBM_ALL) { if (ctx->status) return 1; }", "does not return"),
        ("LBM_FILTER(usb, f, LBM_ALL) { ctx->status = 0; return 0; }", "const"),
        ('LBM_FILTER(usb, f, 0) { return lbm_streq(ctx->serial + 1, "a"); }', "not a pointer"),
    ],
)
def test_mistakes_fail_the_build(source, scratch, text, message):
    assert message in lbm("build", source(text), "-o", scratch / "out.o", status=1).stderr


def test_no_compiler(source, scratch):
    arguments = ["build", source(ALLOW_ALL), "-o", scratch / "out.o"]
    assert "install clang" in refusal(*arguments, env={"LBM_CLANG": "/nowhere"})
    lbm("build", "usb/wellformed", "-o", scratch / "out.o", env={"LBM_CLANG": "/nowhere"})


def test_bad_elfs(elf, scratch):
    path = elf(ALLOW_ALL)
    whole = path.read_bytes()
    record = struct.pack("<II3s", 1, 3, b"usb")
    assert whole.count(record) == 1
    for content, message in [
        (b"", "is empty"),
        (b"allow everything\n", "not an ELF file"),
        (whole[:30], "cut short"),
        (whole[:-1], "cut short"),
        (TREE.lbm.read_bytes(), "not BPF"),
        (whole.replace(record, b"\x63" + record[1:]), "ABI version 99"),
        (whole.replace(b".BTF", b".XYZ"), "has no BTF"),
    ]:
        path.write_bytes(content)
        assert message in refusal("load", path)
    with path.open("wb") as file:
        file.truncate(1 << 40)
    assert "limit is 64 MiB" in refusal("load", path)
    assert "not a regular file" in refusal("load", "/dev/zero")
    assert "no .rules file" in refusal("load", scratch)
    assert "usb/wellformed" in refusal("load", "usb/welformed")


def test_a_damaged_elf_is_never_a_crash(elf, scratch):
    whole, generator = elf(PARAMETERS + ALLOW_ALL).read_bytes(), random.Random(1)
    statuses = set()
    for _ in range(300):
        damaged = bytearray(whole)
        for _ in range(8):
            damaged[generator.randrange(len(damaged))] = generator.randrange(256)
        (scratch / "damaged.o").write_bytes(damaged)
        command = f"'{TREE.lbm}' build {scratch}/damaged.o -o /dev/null 2>/dev/null; echo $?"
        statuses.add(int(run("sh", "-c", command).stdout))
    assert statuses == {0, 1}


def test_two_filters_cannot_share_a_name(capture, source):
    message = refusal("replay", capture, source(ALLOW_ALL), source(ALLOW_ALL))
    assert "both have a filter named allow_all" in message


def test_usage():
    for arguments in (
        [],
        ["nonsense"],
        ["load"],
        ["unload"],
        ["list", "x"],
        ["replay"],
        ["vm", "-x"],
    ):
        assert "usage: lbm" in lbm(*arguments, status=2).stderr
    for command in ("build", "fields", "list", "load", "replay", "status", "unload", "vm"):
        assert lbm(command, "--help").stdout.startswith(f"usage: lbm {command}")


def test_the_runtime_needs_no_sdk_library():
    libraries = run("ldd", TREE.lbm).stdout
    assert "liblbm" in libraries
    assert not [name for name in ("wiretap", "glib", "python", "LLVM") if name in libraries]


@pytest.mark.parametrize("path", sorted(SOURCE.glob("examples/*.c")), ids=lambda path: path.name)
def test_examples_build_cleanly(path):
    assert lbm("build", path, "-o", "/dev/null").stderr == ""
