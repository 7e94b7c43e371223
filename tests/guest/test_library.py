"""liblbm's example, bpftool and lbm_printk() against a running kernel."""

import json
import re

from lbm_vm.channel import Type
from support import SOURCE, lbm
from support.library import BPFTOOL, EXAMPLE, link

PINS = "/sys/fs/bpf/talkers"
TRACE = "/sys/kernel/debug/tracing/trace"

# Each call of lbm_printk(), and its line for the payload "A\n\x1b".
PRINTED = {
    r'"plain, 100%%\n"': "plain, 100%",
    '"%d %u %x %llu %lld", -1, -1, 255, ~0ULL, -5LL': "-1 4294967295 ff 18446744073709551615 -5",
    '"[%04X] [%-3d] [%3s] [%#x]", 0xab, 7, "a", 16': "[00AB] [7  ] [  a] [0x10]",
    '"%s %s %s", word, ctx->data_length ? "some" : "none", bytes': r"default some A\x0a\x1b",
    '"%c%c", ctx->data[0], ctx->data[2]': r"A\x1b",
    '"%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8': "12345678",
    f'"%s", "{"x" * 70}"': "x" * 64,
    # A number is never taken for an address.
    '"%s %p %pB %ps %n", address, address, address, address, address': "%s %p %pB %ps %n",
    '"%d %d %999d %"': "%d %d %999d %",
}
PRINTER = f"""
#pragma clang diagnostic ignored "-Wformat"
LBM_PARAM(char[16], word, "default", "a word");
LBM_FILTER(usb, printer, LBM_TX | LBM_USB_BULK)
{{
	__u64 address = 0xffffffff81000000;
	char bytes[3];

	lbm_read(ctx, 0, bytes, sizeof(bytes));
	{"".join(f"lbm_printk({call});" for call in PRINTED)}
	return LBM_ALLOW;
}}"""


def bpftool(bench, *arguments):
    return json.loads(bench.output([BPFTOOL, "--json", *arguments]))


def test_the_example_counts_and_bpftool_sees_it(bench, elf, scratch):
    gadget = bench.plug_gadget()
    counter = scratch / "count_packets.o"
    lbm("build", SOURCE / "examples/count_packets.c", "-o", counter)
    talkers = link(EXAMPLE, scratch / "talkers")
    process = bench.guest.start([talkers, counter, PINS], Type.START_PIPES)
    bench.wait_for(f"test -e {PINS}/transfers")
    for _ in range(3):
        bench.transfer(gadget.node, "bulk", 2, b"x")

    prog_id = bench.filters()["count_packets"]["prog_id"]
    (program,) = [each for each in bpftool(bench, "prog", "list") if each["id"] == prog_id]
    assert (program["type"], program["name"]) == ("struct_ops", "lbm_filter_count_packets")
    assert "ctx->idVendor" in bench.output([BPFTOOL, "prog", "dump", "xlated", "id", prog_id])
    maps = {each["id"]: each["name"] for each in bpftool(bench, "map", "list")}
    assert [maps[each] for each in program["map_ids"]] == ["transfers"]
    (entry,) = bpftool(bench, "map", "dump", "pinned", f"{PINS}/transfers")
    assert entry["formatted"] == {"key": {"vendor": 0x1209, "product": 3}, "value": 3}

    assert "bpf/talkers/transfers: File exists" in bench.refusal(talkers, counter, PINS)
    assert "in /sys/fs/bpf" in bench.refusal(talkers, counter, "/run/pins")
    bench.run(f"test -e {PINS}/transfers && ! test -e /run/pins")
    refused = elf("LBM_FILTER(usb, f, LBM_ALL) { return *lbm_state(ctx, __u8); }")
    assert re.search(
        r"filter f: .* NULL; check .*\.c:2: `LBM_FILTER", bench.refusal(talkers, refused)
    )
    process.close_input()
    assert bench.guest.finish(process).stdout == "1209:0003 3\n"
    bench.run(["rmdir", PINS])
    assert bench.filters() == {}


def test_printk_gives_the_same_lines_in_the_kernel_and_in_replay(bench, elf, scratch):
    printer = elf(PRINTER)
    gadget = bench.plug_gadget()
    bench.load(printer)
    bench.run(f": >{TRACE}")
    bench.transfer(gadget.node, "bulk", 2, b"A\n\x1b")
    (scratch / "usbmon.txt").write_text("1 1 S Bo:1:002:2 -115 3 = 410a1b\n")
    native = lbm("replay", scratch / "usbmon.txt", printer).stderr
    for text in (bench.output(["cat", TRACE]), native):
        assert re.findall("lbm_printk: (.*)", text) == list(PRINTED.values())
