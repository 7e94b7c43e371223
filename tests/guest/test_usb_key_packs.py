"""usb/keystroke-injection and usb/media-keys-only, by what evdev gets. No case needs speed."""

import string

from support import lbm, parse_replay, settings
from support.bench import eventually
from support.hid import (
    AUDIO,
    BOOT,
    COMBINED,
    ENTER_CHANNEL,
    HEADSET,
    LAYOUTS,
    MOUSE,
    MUTE_MICROPHONE,
    NKRO,
    NO_BUTTON,
    NO_CONTROL,
    VOLUME_UP,
    Hid,
    Session,
)

INJECTION, MEDIA = "usb/keystroke-injection", "usb/media-keys-only"
LETTERS = string.ascii_lowercase
AN_HOUR = 3600 * 1000
OTHER = "?"  # KeyLog's name for a button or a media key
ASK_FOR_REPORTS = "open F, $ARGV[0] and ioctl F, 0x4805, 0 or die $!"
CLICK = [b"\1\1\5\5", b"\1\0\5\5"]


def plug(bench, device):
    bench.plug(device)
    last = f"{bench.find(device.name)}/*.{len(device.layouts) - 1}"
    bench.wait_for(f"ls {last}/*/hidraw")
    return device, bench.keys(device.name)


def drops(bench):
    (report,) = bench.filters().values()
    return report["dropped"]


def test_keystroke_injection(bench):
    device, keys = plug(bench, Hid(COMBINED, NKRO))
    device.send(0x82, NKRO.down(LETTERS), NKRO.down())
    eventually(lambda: keys.typed == LETTERS and not keys.held)

    # Loaded late, with a key down. Its repeats and the mouse pass; all the rest at once does not.
    keys.typed = ""
    device.send(0x81, COMBINED.down("1"))
    eventually(lambda: keys.held)
    bench.load(INJECTION, *settings(pause_ms=AN_HOUR, settle_ms=0))
    device.send(0x81, *[COMBINED.down("1"), *CLICK] * 20)
    eventually(lambda: keys.typed == "1" + OTHER * 20 and keys.held == {"1"})
    assert drops(bench) == 0
    device.send(0x81, COMBINED.down("1" + LETTERS))
    eventually(lambda: not keys.held)
    device.send(0x81, *CLICK)
    eventually(lambda: keys.typed == "1" + OTHER * 21)
    assert drops(bench) == 1

    # Speed, at a rate that the slowest machine exceeds. A pause ends the alarm.
    keys.typed = ""
    bench.load(INJECTION, *settings(rate=1, burst=3, settle_ms=0, pause_ms=1000))
    device.send(0x82, *NKRO.typing(LETTERS))
    eventually(lambda: len(keys.typed) + drops(bench) == len(LETTERS))
    assert keys.typed.startswith("abc")
    assert len(keys.typed) < len(LETTERS) / 2
    bench.run("sleep 1.1")
    device.send(0x82, *NKRO.typing("2"))
    eventually(lambda: keys.typed.endswith("2") and not keys.held)

    # After plug-in, on either interface.
    keys.typed = ""
    bench.load(INJECTION, *settings(settle_ms=AN_HOUR))
    device.send(0x82, *NKRO.typing("first"))
    eventually(lambda: drops(bench) == 4)
    device.send(0x81, *COMBINED.typing("more"))
    eventually(lambda: drops(bench) == 8)
    bench.load(INJECTION, *settings(settle_ms=AN_HOUR, exempt="1209:0005"))
    device.send(0x82, *NKRO.typing("scanner"))
    eventually(lambda: keys.typed == "fscanner" and not keys.held)


def test_media_keys_only(bench):
    # Its last collection gets it a hiddev node, through which the host can ask for reports.
    asked = BOOT._replace(items=BOOT.items + "0600ff 0901 a101 c0")
    layouts = [HEADSET, *LAYOUTS.values(), asked]
    headset, keys = plug(bench, Hid(*layouts, others=AUDIO))
    keyboard, typist = plug(bench, Hid(BOOT, product=9))
    letters = LETTERS[: len(layouts)]
    hiddev = bench.output(f"ls {bench.find(headset.name)}/*.{len(layouts) - 1}/usbmisc")

    def type_in_every_way():
        for number, layout in enumerate(layouts):
            headset.send(0x81 + number, *layout.typing(letters[number]))
        headset.send(0x81, ENTER_CHANNEL, VOLUME_UP, NO_CONTROL, MUTE_MICROPHONE, NO_BUTTON)
        eventually(lambda: not any(headset.replies.values()))
        headset.asked_report = BOOT.down("1")
        bench.run(["perl", "-e", ASK_FOR_REPORTS, f"/dev/usb/{hiddev}"])

    bench.load(MEDIA)
    type_in_every_way()
    keyboard.send(0x81, *BOOT.typing("real"))
    eventually(lambda: drops(bench) == len(layouts) + 2 and typist.typed == "real")
    eventually(lambda: keys.typed == OTHER * 2)

    bench.load(MEDIA, *settings(devices="1209:0009"))
    keyboard.send(0x81, *BOOT.typing("named"))
    eventually(lambda: drops(bench) == 5)

    bench.unload()
    type_in_every_way()
    eventually(lambda: sorted(keys.typed) == sorted(OTHER * 4 + letters + "\n1"))
    assert typist.typed == "real"


def test_the_hid_driver_can_come_and_go(bench):
    bench.load(INJECTION, *settings(settle_ms=AN_HOUR))
    device, _ = plug(bench, Hid(NKRO))
    device.send(0x81, *NKRO.typing(LETTERS) * 1000)
    rebind = "for verb in unbind bind unbind bind; do echo $name >$verb; done"
    for driver in ("hid/drivers/hid-generic", "usb/drivers/usbhid"):
        bench.run(f"cd /sys/bus/{driver} && name=$(echo *:*) && {rebind}")
    keys, before = bench.keys(device.name), drops(bench)
    eventually(lambda: drops(bench) > before + 10)
    assert not keys.typed


def test_replay_in_the_kernel(bench, scratch):
    session = Session(Hid(NKRO, others=AUDIO))
    session.type(NKRO, LETTERS, rate=500)
    session.plug(Hid(MOUSE), described=False)
    session.send([MOUSE.down()])
    session.plug(Hid(BOOT), age=0.1)
    session.type(BOOT, LETTERS, rate=10)
    arguments = ["--json", session.save(scratch / "c.pcap"), INJECTION, MEDIA]
    native = lbm("replay", *arguments).stdout
    assert bench.run(["lbm", "replay", "--kernel", *arguments]).stdout == native
    _, totals = parse_replay(native)
    assert (totals["dropped"], totals["packets"]) == (26 + 25, session.reports - 1)
