"""Common mistakes in a filter, and what a refusal must say. HERE marks the line to blame."""

from typing import NamedTuple

COUNTS = "LBM_HASH(counts, __u16, __u64, 8);"
KEY = "__u16 key = ctx->idVendor;"


class Mistake(NamedTuple):
    cause: str
    fix: str
    body: str
    before: str = ""
    mark: str = "HERE"
    slow: bool = False

    def source(self):
        head = "LBM_FILTER(usb, mistaken, LBM_ALL)"
        return f"{self.before}\n{head}\n{{\n{self.body}\nreturn LBM_ALLOW;\n}}"


MISTAKES = {
    "an unchecked lookup": Mistake(
        "may be NULL",
        "check",
        f"{KEY}\n__u64 *count = bpf_map_lookup_elem(&counts, &key);\n\t++*count; // HERE",
        COUNTS,
    ),
    "unchecked state": Mistake("may be NULL", "check", "return *lbm_state(ctx, __u8); // HERE"),
    "writing the context": Mistake(
        "read-only", "lbm_state()", "((struct __lbm_usb *)ctx)->status = 0; // HERE"
    ),
    "writing a parameter": Mistake(
        "constant",
        "global variable",
        "*(volatile int *)&limit = 2; // HERE",
        'LBM_PARAM(int, limit, 1, "a limit");',
    ),
    "a variable index into the context": Mistake(
        "variable index", "lbm_u8()", "return ctx->data[ctx->data[0] & 7]; // HERE"
    ),
    "an unchecked index into a global": Mistake(
        "outside", "compare", "seen[ctx->data[0]]++; // HERE", "__u32 seen[16];"
    ),
    "an unchecked index into the stack": Mistake(
        "outside",
        "compare",
        "__u8 bytes[8];\nlbm_read(ctx, 0, bytes, 8);\nreturn bytes[ctx->data_length]; // HERE",
    ),
    "a signed index into state": Mistake(
        "outside",
        "unsigned",
        "struct seen *seen = lbm_state(ctx, struct seen);\nif (seen && ctx->status < 8)\n"
        "seen->at[ctx->status] = 1; // HERE",
        "struct seen { __u8 at[8]; };",
    ),
    "reading more than the buffer holds": Mistake(
        "buffer",
        "sizeof",
        "__u8 bytes[8];\nlbm_read(ctx, 0, bytes, ctx->data_length); // HERE\nreturn bytes[0];",
    ),
    "a key that is too small": Mistake(
        "buffer",
        "key",
        "__u8 key = 1;\nreturn !bpf_map_lookup_elem(&counts, &key); // HERE",
        COUNTS,
    ),
    "a field as a key": Mistake(
        "pointer into the context",
        "local variable",
        "return !bpf_map_lookup_elem(&counts, &ctx->idVendor); // HERE",
        COUNTS,
    ),
    "a number as a pointer": Mistake(
        "a number",
        "&",
        "return !bpf_map_lookup_elem(&counts, (void *)(long)ctx->idVendor); // HERE",
        COUNTS,
    ),
    "an endless loop": Mistake("never end", "lbm_for()", "while (ctx->status) barrier(); // HERE"),
    "a loop over the whole payload": Mistake(
        "too many",
        "lbm_for()",
        "for (__u32 i = 0; i < ctx->data_length; i++) if (lbm_u8(ctx, i) == 7) return 1; // HERE",
        slow=True,
    ),
    "bpf_printk": Mistake("kernel memory", "lbm_printk()", 'bpf_printk("hello"); // HERE'),
    "the kernel's clock": Mistake(
        "clock", "lbm_time_ns(ctx)", "return bpf_ktime_get_ns() & 1; // HERE"
    ),
    "a helper for tracing": Mistake(
        "may not", "only the helpers", "return bpf_get_current_pid_tgid() & 1; // HERE"
    ),
    "reading past the context": Mistake(
        "past the end", "lbm_read()", "return ((volatile char *)ctx)[4000]; // HERE"
    ),
    "a helper that no module has": Mistake(
        "lbm_novel(), which the loaded modules lack",
        "load the modules",
        "return lbm_novel(); // HERE",
        "LBM_KFUNC int lbm_novel(void);",
    ),
    "another subsystem's helper": Mistake(
        "lbm_usb_get_keys",
        "only the helpers",
        "return 0;\n}\nLBM_FILTER(bt, mistaken_too, LBM_ALL)\n{\nstruct lbm_usb_keys keys;\n"
        "lbm_usb_get_keys(&keys); // HERE",
    ),
    "a function that is not static": Mistake(
        "twice",
        "static",
        "return twice(ctx->status);",
        "__noinline int twice(int n) { return 2 * n; } // HERE",
    ),
    "recursion": Mistake(
        "calls itself",
        "lbm_for()",
        "return deep(ctx->status);",
        "static __noinline int deep(int n) { return n ? deep(n - 1) ^ deep(n >> 1) : 1; } // HERE",
    ),
    "an event that is never submitted": Mistake(
        "reserved",
        "bpf_ringbuf_discard()",
        "__u32 *event = bpf_ringbuf_reserve(&events, 4, 0); // HERE\n"
        "if (!event || ctx->status)\nreturn LBM_DROP;\nbpf_ringbuf_submit(event, 0);",
        "LBM_RINGBUF(events, 4096);",
    ),
    "a reason that is not constant": Mistake(
        "not a constant",
        "literal",
        "char why[4] = { ctx->data[0] };\nreturn lbm_drop(why); // HERE",
    ),
    "too much stack": Mistake(
        "512 bytes",
        "lbm_state()",
        "__u8 bytes[300];\nlbm_read(ctx, 0, bytes, 300);\nreturn bytes[0] + more(ctx);",
        "static __noinline int more(const struct __lbm_usb *ctx)\n"
        "{ __u8 bytes[300]; return lbm_read(ctx, 0, bytes, 300); }",
        mark="LBM_FILTER",
    ),
}
