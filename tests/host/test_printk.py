"""lbm_printk() with no kernel. tests/guest/test_library.py compares the two worlds' lines."""

from support import lbm

HOST = r"""
LBM_FILTER(usb, f, LBM_ALL) { lbm_printk("%d bytes", ctx->data_length); return LBM_ALLOW; }
#ifndef __bpf__
int dprintf(int fd, const char *format, ...);
static void take(const char *line, void *data) { dprintf(2, "%s took %s\n", (char *)data, line); }
__attribute__((constructor)) static void start(void) { lbm_on_printk(take, "the host"); }
#endif
"""


def test_a_host_can_take_the_lines(source, scratch):
    (scratch / "usbmon.txt").write_text("1 1 S Bo:1:002:2 -115 3 = 010203\n")
    errors = lbm("replay", scratch / "usbmon.txt", source(HOST)).stderr
    assert "the host took 3 bytes\n" in errors
    assert "lbm_printk:" not in errors


def test_the_compiler_checks_the_format(source, scratch):
    path = source('LBM_FILTER(usb, f, LBM_ALL) { lbm_printk("%s", ctx->status); return 0; }')
    assert "-Wformat" in lbm("build", path, "-o", scratch / "f.o").stderr
