"""What the kernel refuses to let a filter do."""

import pytest

from support.mistakes import MISTAKES

KFUNC = "no helper of its subsystem"
FORBIDDEN = {
    "reading kernel memory": (
        "",
        "char c = 0; bpf_probe_read_kernel(&c, 1, ctx); return c;",
        "only the helpers",
    ),
    "printing past the context": ("", 'lbm_printk("%s", (char *)ctx + 4000);', "past the end"),
    "a kernel variable": (
        "extern const int bpf_prog_active __ksym;",
        "return (long)&bpf_prog_active >> 12;",
        "kernel variable",
    ),
    "casting to a kernel type": (
        "extern void *bpf_rdonly_cast(const void *, __u32) __ksym;",
        "return !bpf_rdonly_cast(ctx, 1);",
        KFUNC,
    ),
    "crashing the kernel": (
        "struct pt_regs {}; extern void crash_kexec(struct pt_regs *) __ksym;",
        "crash_kexec(0);",
        KFUNC,
    ),
    "another module's kfunc": (
        "struct sock {}; extern __u32 bbr_min_tso_segs(struct sock *) __ksym;",
        "return bbr_min_tso_segs(0);",
        KFUNC,
    ),
    "may_goto": ("", 'asm volatile(".byte 0xe5, 0, 0, 0, 0, 0, 0, 0");', "without bound"),
    "bpf_loop": (
        "static long round(__u32 i, void *c) { return 0; }",
        "bpf_loop(1 << 23, round, 0, 0);",
        "without bound",
    ),
    "a map with a lock": (
        "struct value { struct bpf_spin_lock lock; }; LBM_ARRAY(locked, struct value, 1);",
        "return !bpf_map_lookup_elem(&locked, &(__u32){ 0 });",
        "map that filters may not",
    ),
    "a map with huge values": (
        "struct value { char bytes[1 << 20]; }; LBM_ARRAY(huge, struct value, 1);",
        "return !bpf_map_lookup_elem(&huge, &(__u32){ 0 });",
        "at most 32 KiB",
    ),
    "following a map's pointers": (
        "LBM_ARRAY(map, __u32, 1);",
        "long **first = (void *)&map; barrier_var(first); return **first >> 12;",
        "kernel pointer",
    ),
}


@pytest.mark.parametrize(("before", "body", "message"), FORBIDDEN.values(), ids=FORBIDDEN)
def test_refused(bench, elf, before, body, message):
    bench.run("modprobe tcp_bbr")
    path = elf(f"{before}\nLBM_FILTER(usb, f, LBM_ALL) {{ {body} return LBM_ALLOW; }}")
    assert message in bench.errors("lbm", "load", path)
    assert bench.filters() == {}


@pytest.mark.parametrize(
    "mistake",
    [
        pytest.param(each, id=name, marks=[pytest.mark.slow] if each.slow else [])
        for name, each in MISTAKES.items()
    ],
)
def test_a_mistake_gets_its_line_cause_and_fix(bench, elf, mistake):
    path = elf(mistake.source())
    lines = path.with_suffix(".c").read_text().splitlines()
    number, text = next((n, t) for n, t in enumerate(lines, 1) if mistake.mark in t)
    result = bench.run(f"modprobe lbm_bt && exec lbm load {path}", check=False)
    error, quote, fix, summary = result.stderr.splitlines()
    assert error.startswith(f"{path.with_suffix('.c')}:{number}: error: ")
    assert mistake.cause in error
    assert quote == f"{number:5} | {text.strip()}"
    assert mistake.fix in fix
    assert (result.returncode, "refused filter mistaken" in summary) == (1, True)


def test_verbose_shows_the_log_and_the_source_stays_text(bench, elf):
    path = elf("LBM_FILTER(usb, f, LBM_ALL)\r\n{\r\nreturn\t*lbm_state(ctx, __u8); // \x1b[2J\r\n}")
    errors = bench.errors("lbm", "load", "-v", path)
    assert "R0 invalid mem access 'mem_or_null'" in errors
    assert "    4 | return *lbm_state(ctx, __u8); // \\x1b[2J\n" in errors
    assert "\x1b" not in errors


def test_a_spent_budget_drops_and_is_counted(bench, elf):
    gadget = bench.plug_gadget()
    bench.load(
        elf("""LBM_FILTER(usb, slow, LBM_TX | LBM_USB_BULK)
        { __u32 i, j; lbm_for(i, 0, ctx->data[0]) lbm_for(j, 0, 60000) {} return LBM_ALLOW; }""")
    )
    for rounds in (2, 255, 1):
        bench.transfer(gadget.node, "bulk", 2, bytes([rounds]))
    assert gadget.got(2) == [b"\2", b"\1"]
    counters = bench.filters()["slow"]
    assert (counters["dropped"], counters["faults"]) == (1, 1)
    assert "budget" in counters["last_reason"]
