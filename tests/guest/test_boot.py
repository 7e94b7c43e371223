"""What a boot runs, and `lbm doctor`, in the shared guest. test_debian.py boots for real."""

import json

import pytest

from support import BUILD
from support.bench import USB_DEVICES, Gadget

START = BUILD / "libexec/lbm-start"
DEFAULTS = (
    f"/sys/module/usbcore/parameters/authorized_default {USB_DEVICES}/usb1/authorized_default"
)


def start(bench, stage, command_line="quiet"):
    script = 'echo "$2" >/run/words && mount --bind /run/words /proc/cmdline && exec "$0" $1'
    command = ["unshare", "--mount", "sh", "-c", script, START, stage, command_line]
    return bench.run(command, check=False).returncode


def unmet(bench):
    result = bench.run(["lbm", "doctor", "--json"], check=False)
    needs = [each for each in json.loads(result.stdout) if each["outcome"] == "unmet"]
    assert result.returncode == bool(needs)
    assert all(each["fix"] for each in needs)
    return "\n".join(each["finding"] for each in needs)


def test_a_policy_that_fails_is_loud_and_the_choice_holds(bench):
    bench.write("/var/lib/lbm/saved.json", "damaged")
    assert start(bench, "initramfs") == 1
    assert "devices are not filtered" in bench.log()

    bench.write("/etc/lbm/block-on-failure", "")
    assert start(bench, "initramfs", "* lbm.enforce=1 lbm.enforce=N") == 1
    assert bench.output(f"cat {DEFAULTS}").split() == ["1", "1"]

    assert start(bench, "initramfs", "lbm.enforce=0 lbm.enforce=1 -- lbm.enforce=0") == 1
    assert "THE POLICY IS NOT IN FORCE" in bench.log()
    bench.plug(Gadget())
    folder = bench.wait_for(f"dirname $(grep -lx G1 {USB_DEVICES}/*/serial)")
    assert bench.output(f"cat {folder}/authorized") == "0"
    assert "new USB devices stay out" in unmet(bench)

    bench.write("/etc/lbm/policy.d/a.conf", "usb/wellformed")
    assert start(bench, "system") == 0
    assert bench.find("G1") == folder
    assert bench.output(f"cat {DEFAULTS}").split() == ["1", "1"]

    # The saved policy stands in for broken files, and that keeps no device out.
    bench.run("lbm unload --all; rm /run/lbm/in-force; echo nonsense >/etc/lbm/policy.d/a.conf")
    assert start(bench, "system") == 1
    assert bench.filters()
    assert bench.output(f"cat {DEFAULTS}").split() == ["1", "1"]


@pytest.mark.slow
@pytest.mark.parametrize("in_step", [True, False])
def test_an_upgrade_compiles_again_and_applies_no_draft(bench, elf, in_step):
    upgrade = BUILD / "libexec/lbm-upgrade"
    older = elf("LBM_FILTER(usb, older, LBM_RX) { return LBM_ALLOW; }")
    bench.write("/etc/lbm/policy.d/mine.rules", "drop usb.idVendor == 0x1234")
    bench.run(f"lbm apply && cp {older} /var/lib/lbm/store/*.o && lbm apply")
    if not in_step:
        bench.write("/etc/lbm/policy.d/draft.conf", "usb/charge-only")
    assert list(bench.filters()) == ["older"]

    bench.run(f"{upgrade} before && {upgrade} after")
    assert list(bench.filters()) == ["mine_rules" if in_step else "older"]
    bench.run("lbm apply --saved")
    assert list(bench.filters()) == ["mine_rules"]


def test_doctor_names_what_is_in_the_way(bench):
    assert "Linux" not in unmet(bench)
    script = """
        mount -t tmpfs none /sys/kernel/livepatch
        mkdir -p /sys/kernel/livepatch/mend/usbcore/usb_hcd_submit_urb,1
        mkdir -p /sys/kernel/livepatch/harmless/usbcore/usb_hcd_submit,1
        mount -t tmpfs none /sys/kernel/btf
        cp /bin/sleep /run/usbguard-daemon
        /run/usbguard-daemon 60 &
        until grep -q usbguard /proc/$!/comm; do :; done
        setarch --uname-2.6 lbm doctor
        kill $!
    """
    output = bench.output(["unshare", "--mount", "sh", "-c", script])
    for finding in (
        "is too old",
        "lbm_usb has no BTF",
        "mend has taken usb_hcd_submit_urb",
        "usbguard-daemon runs",
    ):
        assert finding in output
    assert "harmless" not in output
