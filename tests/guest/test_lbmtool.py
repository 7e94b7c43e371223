"""The paper's command lines, judged by what a device receives."""

from support import BUILD


def test_the_first_rule_appended_decides(bench):
    gadget = bench.plug_gadget()
    folder = bench.output("mktemp -d").strip()
    lbmtool = ["env", f"LBM_RULES_DIR={folder}", BUILD / "bin/lbmtool"]

    def append(expression, target):
        saved = f"{folder}/rule.lbm"
        bench.run([*lbmtool, "--expression", expression, "-o", saved])
        bench.run([*lbmtool, "--load", saved, "-t", "usb", "-A", "OUTPUT", "-j", target])

    def arrives(payload):
        before = len(gadget.got(2))
        bench.transfer(gadget.node, "bulk", 2, payload)
        return len(gadget.got(2)) > before

    append('usb.endpoint == 2 && usb.data == "yes"', "ACCEPT")
    assert (arrives(b"yes"), arrives(b"no")) == (True, True)
    append("usb.endpoint == 2", "DROP")
    append('usb.data == "no"', "ACCEPT")
    assert (arrives(b"yes"), arrives(b"no")) == (True, False)
    (name,) = bench.filters()
    bench.unload(name)
    assert arrives(b"no")
