"""liblbm as another program meets it, and `lbm inspect`."""

import json
import re

import pytest

from support import BUILD, SOURCE, lbm, refusal, run
from support.library import EXAMPLE, link

LIBRARY = BUILD / "lib/liblbm.so"
DESCRIBED = """
struct event { char name[3]; __s16 level; __u8 flag : 1, mode : 3; union { bool on; void *p; }; };
LBM_PARAM(__u16, vendor, 7, "whose");
LBM_HASH(seen, __u16, __u64[2][3], 64);
LBM_RINGBUF(events, 4096);
LBM_RINGBUF(events_of_two_types, 4096);

LBM_FILTER(usb, first, LBM_RX | LBM_USB_BULK | LBM_USB_INTERRUPT | LBM_BIND)
{
	struct event event = { .level = ctx->status };
	__u16 key = ctx->idVendor;

	lbm_output(events, &event);
	lbm_output(events_of_two_types, &key);
	return key == vendor && bpf_map_lookup_elem(&seen, &key) ? lbm_drop("seen") : LBM_ALLOW;
}

LBM_FILTER(bt, second, LBM_TX)
{
	__u8 *event = lbm_reserve(events_of_two_types, __u8);

	if (event)
		bpf_ringbuf_discard(event, 0);
	return ctx->hci.command.ogf;
}
"""
TYPE_PRINTER = r"""
#include <lbm.h>
#include <stdio.h>
int main(void)
{
	struct lbm_object *object;
	const struct lbm_type *event;
	unsigned int i;

	if (lbm_object_open(0, "input", false, &object))
		return 1;
	event = lbm_object_map(object, 1)->value;
	for (i = 0; i < event->count; i++) {
		const struct lbm_member *member = &event->members[i];

		printf("%s,%d,%u,%u,%u\n", member->name, (int)member->type->kind,
			member->type->size, member->bit_offset, member->bits);
	}
	puts(lbm_object_map_fd(object, "seen") < 0 ? lbm_error() : "");
	lbm_object_close(object);
	return 0;
}
"""


def test_it_exports_what_the_header_declares_under_one_version():
    header = re.sub(r"/\*.*?\*/", "", (SOURCE / "loader/include/lbm.h").read_text(), flags=re.S)
    exported = run("nm", "-D", "--defined-only", "--format=just-symbols", LIBRARY).stdout.split()
    declared = {f"{name}@@LBM_0.1" for name in re.findall(r"\b(lbm_\w+)\(", header)}
    assert set(exported) == declared | {"LBM_0.1"}
    assert "[liblbm.so.0]" in run("readelf", "-d", LIBRARY).stdout


@pytest.mark.parametrize(("compiler", "standard"), [("gcc", "c99"), ("g++", "c++11")])
def test_c_and_cpp_programs_walk_a_type(compiler, standard, elf, scratch):
    (scratch / "types.c").write_text(TYPE_PRINTER)
    options = f"-std={standard}", "-pedantic"
    program = link(scratch / "types.c", scratch / "types", *options, compiler=compiler)
    with elf(DESCRIBED).open() as filters:
        assert run(program, stdin=filters).stdout.splitlines() == [
            "name,5,3,0,0",
            "level,2,2,32,0",
            "flag,1,1,48,1",
            "mode,1,1,49,3",
            ",7,8,64,0",
            "input is not loaded, so its map seen does not exist yet",
        ]


def test_an_installed_copy_needs_nothing_from_this_tree(scratch):
    for component in ("runtime", "sdk"):
        run("cmake", "--install", BUILD / "loader", "--prefix", scratch, "--component", component)
    program = link(EXAMPLE, scratch / "talkers", prefix=scratch)
    assert str(SOURCE) not in run("ldd", program, scratch / "lib/liblbm.so.0").stdout
    assert "not an ELF file" in run(program, EXAMPLE, status=1).stderr


def test_inspect(elf):
    path = elf(DESCRIBED)
    report = json.loads(lbm("inspect", "--json", path).stdout)
    first, second = report["filters"]
    assert first == {
        "name": "first",
        "subsystem": "usb",
        "wants": "rx bulk+interrupt, bind",
        "changes": False,
        "fields": ["usb.idVendor", "usb.status"],
        "helpers": ["bpf_map_lookup_elem", "bpf_ringbuf_output", "lbm_set_reason"],
    }
    assert second["fields"] == ["bt.hci.command.ogf"]
    assert second["helpers"] == ["bpf_ringbuf_discard", "bpf_ringbuf_reserve"]
    assert [(each["name"], each["default"]) for each in report["parameters"]] == [("vendor", "7")]
    assert [list(each.values()) for each in report["maps"]] == [
        ["seen", "hash", "__u16", 2, "__u64[2][3]", 48, 64],
        ["events", "ringbuf", None, 0, "struct event", 0, 4096],
        ["events_of_two_types", "ringbuf", None, 0, None, 0, 4096],
    ]
    text = lbm("inspect", path).stdout
    for part in ("filter second: bt, tx\n", "usb.idVendor, usb.status", "--set vendor=u16"):
        assert part in text
    assert re.search(r"^events +ringbuf +- +struct event +4096$", text, re.M)


def test_inspect_takes_any_filter_and_only_one():
    assert "usb.wLength" in lbm("inspect", "usb/wellformed").stdout
    assert "usb.busnum" in lbm("inspect", "-e", "usb.busnum == 1").stdout
    assert "not an ELF" in refusal("inspect", SOURCE / "README.md")
    lbm("inspect", "usb/wellformed", "bt/wellformed", status=2)
