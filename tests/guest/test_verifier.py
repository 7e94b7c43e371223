"""What the kernel refuses to let a filter do."""

import pytest

KFUNC = "no helper of its subsystem"
FORBIDDEN = {
    "writing the context": ("", "*(volatile int *)&ctx->status = 0;", "read-only"),
    "reading past the context": ("", "return ((volatile char *)ctx)[4000];", "verifier refused"),
    "reading kernel memory": (
        "",
        "char c = 0; bpf_probe_read_kernel(&c, 1, ctx); return c;",
        "only the helpers",
    ),
    "printing kernel memory": ("", 'bpf_printk("%s", ctx);', "only the helpers"),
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
    "an endless loop": ("", "while (ctx->status) barrier();", "lbm_for"),
    "may_goto": ("", 'asm volatile(".byte 0xe5, 0, 0, 0, 0, 0, 0, 0");', "without bound"),
    "bpf_loop": (
        "static long round(__u32 i, void *c) { return 0; }",
        "bpf_loop(1 << 23, round, 0, 0);",
        "without bound",
    ),
    "a global function": (
        "__noinline int twice(int n) { return 2 * n; }",
        "return twice(ctx->status);",
        "make functions static",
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
    assert message in bench.refusal("lbm", "load", path)
    assert bench.filters() == {}


def test_a_refusal_quotes_the_line_and_verbose_shows_the_log(bench, elf):
    path = elf("LBM_FILTER(usb, f, LBM_ALL)\n{\n\treturn *lbm_state(ctx, __u8);\n}")
    message = bench.refusal("lbm", "load", path)
    assert "filter0.c:4" in message
    assert "check the pointer for NULL" in message
    assert "call lbm_get_state" in bench.run(["lbm", "load", "-v", path], check=False).stderr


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
