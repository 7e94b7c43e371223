"""LBM beside the real USBGuard: the same devices, the same policy, the same decisions."""

import json
import re

import pytest

from lbm_vm.usb import keyboard
from lbm_vm.usb.badusb import KEYS as KEYS_ENDPOINT
from lbm_vm.usb.badusb import BadUsb
from support import shared
from support.bench import USB_DEVICES, eventually
from support.usbguard import (
    CONDITIONS,
    KEYS,
    MATCHES,
    ONE_KEYBOARD,
    OWN,
    USBGUARD,
    Specimen,
    specimens,
)

SETTINGS = "/etc/usbguard/usbguard-daemon.conf"
IMPORT_AND_LOAD = (
    f"lbm import usbguard {SETTINGS} -o /etc/lbm/devices.d/90-usbguard.rules"
    " && lbm load usb/devices"
)
TAKE_OVER = ("lbm", "import", "usbguard", "--take-over")
ENVIRONMENT = f"LD_LIBRARY_PATH={USBGUARD}/usr/lib/x86_64-linux-gnu"
CLIENT = f"{ENVIRONMENT} {USBGUARD}/usr/bin/usbguard"


class Guard:
    """The daemon, with the settings that Debian ships."""

    def __init__(self, bench):
        self.bench = bench
        stock = (USBGUARD / SETTINGS[1:]).read_text()
        bench.run("mkdir -p /etc/usbguard/rules.d /etc/usbguard/IPCAccessControl.d")
        self.write(stock.replace("/var/log/usbguard", "/run").replace(" plugdev", ""), SETTINGS)

    def write(self, text, path="/etc/usbguard/rules.conf"):
        """USBGuard refuses a rule with blanks around it."""
        text = "".join(line.strip() + "\n" for line in text.splitlines())
        self.bench.run(["sh", "-c", f'umask 077 && printf %s "$0" >{path}', text])

    def start(self):
        """It answers only after it has judged the devices that are there."""
        daemon = f"{USBGUARD}/usr/sbin/usbguard-daemon -f -c {SETTINGS} -p /run/usbguard.pid"
        self.bench.run(f"{ENVIRONMENT} {daemon} </dev/null >/run/out 2>&1 || ! cat /run/out >&2")
        self.bench.wait_for(f"{CLIENT} get-parameter ImplicitPolicyTarget")

    def stop(self):
        self.bench.run("""test -e /run/usbguard.pid || exit 0
            read -r pid </run/usbguard.pid; kill $pid
            while test -e /proc/$pid/exe; do sleep 0.05; done; rm -f /run/usbguard.pid""")

    def ask(self, command):
        return self.bench.output(f"{CLIENT} {command}")

    def devices(self):
        """Their quoted attributes by port, without the root hubs."""
        lines = self.ask("list-devices").splitlines()
        found = [dict(re.findall(r'([a-z-]+) "((?:\\.|[^"\\])*)"', line)) for line in lines]
        return {each["via-port"]: each for each in found if "-" in each["via-port"]}


@pytest.fixture
def guard(bench):
    # The daemon would block this controller if it came later, with the first device.
    bench.run("modprobe vhci-hcd")
    guard = Guard(bench)
    yield guard
    guard.stop()
    bench.run(f"""rm -rf /etc/usbguard /etc/lbm /run/lbm/devices.d
        for hub in {USB_DEVICES}/usb*; do echo 1 >$hub/authorized_default; done""")


def lbm_devices(bench):
    return {each["name"]: each for each in json.loads(bench.output("lbm devices --json"))}


def usable(bench):
    """The first letters of the devices' serials, by what the USB core would give a driver."""
    script = f"""cd {USB_DEVICES}; for i in [0-9]*-[1-9]*:*; do
        read -r on <$i/authorized && test $on = 1 && read -r s <$i/../serial && echo $s; done; :"""
    return {serial[0].lower() for serial in bench.output(script).splitlines()}


def plug(bench, devices):
    """One by one, since their order matters. Each is judged before the next comes."""
    for each in devices:
        bench.plug(each)
        found = f"grep -l '^{each.strings[2][0]}[[:space:]]*$' {USB_DEVICES}/*/serial"
        # Reading the serial waits for the device's lock, which its first probe holds.
        bench.wait_for(f"f=$({found}) && test -e ${{f%serial}}driver && cat $f")


def test_the_same_identities_matches_and_decisions(bench, guard):
    plug(bench, specimens().values())
    bench.add("usb-hub", "uhci.0", port="1", serial="H")
    bench.add("usb-kbd", "uhci.0", port="1.2", serial="Q")
    bench.find("Q")
    guard.write("".join(f"allow {rule}\n" for rule in MATCHES))
    guard.start()

    theirs, ours = guard.devices(), lbm_devices(bench)
    assert len(theirs) == 8
    assert {
        port: (each["hash"], each["parent-hash"], each["with-connect-type"], each["serial"])
        for port, each in theirs.items()
    } == {
        port: (each["hash"], each["parent_hash"], each["connect_type"], each["serial"])
        for port, each in ours.items()
    }

    listed = re.split(r"^\d+: ", guard.ask("list-rules --show-devices"), flags=re.MULTILINE)[1:]
    matched = [set(re.findall(r'\n.* serial "([SUKBCT])"', each)) for each in listed]
    assert dict(zip(MATCHES, matched, strict=True)) == {
        rule: set(keys.upper()) for rule, keys in MATCHES.items()
    }

    guard.stop()
    by_serial = {each["serial"]: each for each in theirs.values()}
    guard.write(f"""
        reject with-interface all-of {{ 08:*:* 03:*:* }}
        allow with-interface 09:00:* with-connect-type "{by_serial["H"]["with-connect-type"]}"
        allow parent-hash "{by_serial["H"]["hash"]}"
        block via-port "{by_serial["S"]["via-port"]}"
    """)
    guard.write('allow hash "{hash}"\n'.format(**by_serial["K"]), "/etc/usbguard/rules.d/10.conf")
    guard.write('block id abcd:*\nallow name none-of { "" }\n', "/etc/usbguard/rules.d/9.conf")
    bench.run(IMPORT_AND_LOAD)
    with_lbm = usable(bench)
    bench.unload()
    guard.start()
    assert with_lbm == usable(bench) == set("hqukt")


@pytest.mark.slow
def test_the_same_conditions(bench, guard):
    keys = dict(zip("abcdefghijklmno", CONDITIONS, strict=False))
    plug(bench, [Specimen(0x1209, 1, "Any", key.upper(), [[OWN]]) for key in keys])
    guard.write("".join(f'allow serial "{k.upper()}" if {text}\n' for k, text in keys.items()))
    guard.start()
    assert usable(bench) == {key for key, text in keys.items() if CONDITIONS[text]}


def test_allowed_matches_sees_the_same_devices(bench, guard):
    devices = specimens()
    guard.write(f"""{ONE_KEYBOARD}
        allow serial "S"
        allow serial one-of {{ "U" "T" }} if allowed-matches(id 1209:000a)
        allow serial "C" if none-of {{ allowed-matches(id one-of {{ abcd:* 1209:0001 }}) }}
    """)

    def decisions(is_judged):
        """The second keyboard is kept out, and gets in once the first has gone."""
        for key in "usktbc":
            plug(bench, [devices[key]])
            eventually(lambda key=key: is_judged(key))
        before = usable(bench)
        bench.unplug_all()
        plug(bench, [devices["b"]])
        eventually(lambda: usable(bench) == {"b"})
        bench.unplug_all()
        return before

    guard.start()
    log = "grep Policy.Device.Update /run/usbguard-audit.log | tail -n1"
    theirs = decisions(lambda key: f'serial "{key.upper()}"' in bench.output(log))
    bench.run(IMPORT_AND_LOAD)
    guard.stop()
    bench.run(TAKE_OVER)
    assert decisions(lambda key: True) == theirs == set("skt")


def test_a_new_policy_judges_devices_in_the_order_they_were_let_in(bench, guard):
    def load(rules):
        guard.write(rules)
        bench.run(IMPORT_AND_LOAD)
        return usable(bench)

    plug(bench, [Specimen(0x1209, 1, "Keys", serial, [[KEYS]]) for serial in "AB"])
    assert load('allow serial "B"') == {"b"}
    assert load(ONE_KEYBOARD) == {"b"}
    assert load("allow") == {"a", "b"}
    assert load(f'block serial "B"\n{ONE_KEYBOARD}') == {"a"}

    # A keyboard among more interfaces than the list holds still counts.
    bench.unplug_all()
    crowded = Specimen(0x1209, 2, "Many", "M", [[(0xFF, 0, n) for n in range(48)], [KEYS]])
    load(ONE_KEYBOARD)
    plug(bench, [crowded, specimens()["k"]])
    assert usable(bench) == {"m"}


def test_the_switch_over_leaves_no_gap_and_no_device_behind(bench, guard):
    devices = specimens()
    guard.write('allow name "Flash drive"\nallow id 1209:000a\nallow id 1209:000b\n')
    guard.start()
    typist = bench.plug(BadUsb(text=""))
    keys = bench.keys("Flash drive")
    plug(bench, [devices["k"]])
    assert "no device policy is in force" in bench.refusal(*TAKE_OVER)
    bench.run("lbm allow 1209:0001")
    assert "unknown devices would get in" in bench.refusal(*TAKE_OVER)
    bench.run(IMPORT_AND_LOAD)
    assert "usbguard-daemon still runs" in bench.refusal(*TAKE_OVER)

    def verdicts():
        shown = {each["serial"]: each["verdict"] for each in lbm_devices(bench).values()}
        return [shown.get(serial) for serial in "SUKC"]

    guard.stop()
    plug(bench, [devices["s"]])
    assert verdicts() == ["unauthorized", None, "unauthorized", None]
    bench.run(TAKE_OVER)
    plug(bench, [devices["u"], devices["c"]])
    assert verdicts() == ["allow", "allow", "block", "block"]
    assert usable(bench) & set("sukc") == set("su")

    # Through the input device that it had under USBGuard. Then comes the way back.
    typist.send(KEYS_ENDPOINT, *keyboard.keystrokes("ok"))
    eventually(lambda: keys.typed == "ok")

    guard.start()
    bench.unload("usb/devices")
    assert usable(bench) & set("sukc") == set("su")


@pytest.mark.slow
@pytest.mark.parametrize("path", shared("usbguard/policy-[1-5].conf"))
def test_real_policies(bench, guard, path):
    named = [
        Specimen(0x0951, 0x1666, "DataTraveler 3.0", "D", [[OWN]]),
        Specimen(0x0BDA, 0x8153, "USB 10/100/1000 LAN", "L", [[OWN]]),
        Specimen(0x0403, 0x6001, "FT232R USB UART", "F", [[(0xFF, 0xFF, 0xFF)]]),
    ]
    plug(bench, [*specimens().values(), *named])
    guard.write(path.read_text())
    bench.run(IMPORT_AND_LOAD)
    with_lbm = usable(bench)
    bench.unload()
    guard.start()
    assert usable(bench) == with_lbm
