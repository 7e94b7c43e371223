"""usb/keystroke-injection and usb/media-keys-only, on the capture's clock."""

import random
import string

import pytest

from support import docs_table, replay, shared
from support.hid import (
    AUDIO,
    BITMAP,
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
    SHIFT,
    VOLUME_UP,
    Hid,
    Layout,
    Session,
    application,
)

INJECTION, MEDIA = "usb/keystroke-injection", "usb/media-keys-only"
LETTERS = string.ascii_lowercase
TEXT = LETTERS * 4
REAL = ["keyboard", "mouse-enum", "huion", "gamepad"]


@pytest.fixture
def dropped(scratch):
    def judge(session, pack=INJECTION, unknown=0):
        drops, totals = replay(session.save(scratch / "c.pcap"), pack)
        assert totals["packets"] == session.reports - unknown
        return {frame: drop["reason"] for frame, drop in drops.items()}

    return judge


def test_every_layout_is_read(dropped):
    session, expected = Session(Hid(MOUSE)), []
    for layout in LAYOUTS.values():
        session.plug(Hid(layout))
        expected += session.type(layout, LETTERS, rate=500)[6:]
    assert dropped(session) == dict.fromkeys(expected, "typing faster than a person")


def test_how_many_keys_get_through(dropped):
    *settled, early = docs_table("packs.md", "keys a second")
    rates = [int(row[0].split()[0].replace(",", "")) for row in settled]
    session, runs = Session(Hid(MOUSE)), {}
    for rate in rates:
        for age in (0.5, 5):
            session.plug(Hid(BOOT), age)
            runs[rate, age, "apart"] = session.type(BOOT, TEXT, rate)
            session.plug(Hid(NKRO), age)
            rolled = [NKRO.down(TEXT[max(n - 1, 0) : n + 1]) for n in range(len(TEXT))]
            runs[rate, age, "rolled"] = session.send(rolled, 1 / rate)
    drops = dropped(session)
    through = {run: len(set(frames) - set(drops)) for run, frames in runs.items()}

    def counts(rate, age):
        both = through[rate, age, "apart"], through[rate, age, "rolled"]
        return ["all" if count == len(TEXT) else str(count) for count in both]

    assert [row[1:] for row in settled] == [counts(rate, 5) for rate in rates]
    assert all(counts(rate, 0.5) == early[1:] for rate in rates)
    assert drops[runs[40, 0.5, "apart"][1]] == "typing at once after plug-in"


def test_ways_around_the_count(dropped):
    session = Session(Hid(BOOT, NKRO, BOOT))
    spread = [
        session.type(each, "a", 100, n % 3)[0] for n, each in enumerate([BOOT, NKRO, BOOT] * 9)
    ]
    expected = spread[9:]

    session.plug(Hid(BOOT))
    expected += session.send([BOOT.down(each) for each in LETTERS])[6:]  # with no release
    session.plug(Hid(BOOT))
    expected += session.type(BOOT, "a" * 600, rate=125)[8:]
    session.plug(Hid(NKRO))
    expected += session.send([NKRO.down(LETTERS)] * 50, gap=0.1)  # all at once, and again
    session.plug(Hid(NKRO), age=0.1)
    expected += session.send([NKRO.down("abcd")] * 50, gap=0.01)

    twins = Layout(application("0507 0900 0904 0904 1500 2502 7508 9501 8100"), bytes)
    session.plug(Hid(twins))
    expected += session.send([b"\1", b"\2"] * 10)[6:]
    two_ids = application(f"8501 {BITMAP}") + application(f"8502 {BITMAP}")
    session.plug(Hid(COMBINED._replace(items=two_ids)))  # one ID holds the key that another strikes
    session.send([b"\1" + NKRO.down("a")])
    expected += session.type(COMBINED, "a" * 20, rate=500)[5:]
    session.plug(Hid(LAYOUTS["relative"]))
    expected += session.send([NKRO.down("a")] * 20)[6:]

    session.plug(Hid(BOOT))
    session.describe(MOUSE.descriptor)  # another answer when asked again
    asked = [session.answer(each) for each in BOOT.typing(LETTERS)]
    expected += asked[::2][6:]
    assert list(dropped(session)) == expected


def test_people_are_untouched(dropped):
    chance = random.Random(1)
    session = Session(Hid(BOOT, NKRO, COMBINED, MOUSE, HEADSET))
    # 300 words a minute, unevenly, with capitals.
    for key in chance.choices(LETTERS, k=1500):
        gap = chance.uniform(0.005, 0.075)
        session.send([BOOT.down("", SHIFT), BOOT.down(key, SHIFT), BOOT.down()], gap / 3)
    session.time += 1
    for _ in range(20):  # a word rolled in 60 ms, past the six keys that the array holds
        rolled = [BOOT.down("asdfgh"[:n]) for n in range(1, 7)]
        session.send([*rolled, *[BOOT.report([1] * 6)] * 3, rolled[-1], BOOT.down()], 0.006)
        session.time += 0.15
    for _ in range(20):  # ten-finger chords, as in stenography
        session.send([*(NKRO.down(LETTERS[:n]) for n in range(1, 11)), NKRO.down()], interface=1)
        session.time += 0.25
    for n in range(2000):  # keys held on two interfaces, while mice click and a knob spins
        session.send([BOOT.down("w")], 0)
        session.send([COMBINED.down("ad"), bytes([1, n % 2, 5, 5])], 0, interface=2)
        session.send([bytes([n % 256, 5, 5])], 0, interface=3)
        session.send([VOLUME_UP, NO_CONTROL], 0.0005, interface=4)

    session.plug(Hid(BOOT), age=0.1)  # keys that are down at plug-in
    session.send([BOOT.down("a"), *[BOOT.down("abc", SHIFT)] * 500, BOOT.down()], 0.002)
    session.type(BOOT, LETTERS, rate=10)
    assert not dropped(session)


def test_an_alarm_leaves_the_mouse(dropped):
    session = Session(Hid(COMBINED))
    expected = session.type(COMBINED, LETTERS, rate=500)[6:]
    session.send([b"\1\1\5\5"])  # the mouse goes on
    assert list(dropped(session)) == expected


def test_a_capture_with_no_report_descriptor(dropped):
    session = Session(Hid(BOOT, NKRO), age=0, described=False)
    session.type(BOOT, "late", rate=10)
    expected = session.type(BOOT, LETTERS, rate=500)[6:]
    unknown = session.send(NKRO.typing(LETTERS), interface=1) + session.send([bytes(range(9))])
    assert list(dropped(session, unknown=len(unknown))) == expected


def test_broken_descriptors_get_no_verdict(dropped):
    huge = application("0507 7500 960030" + "0904 8102" * 500)
    broken = ["a1", "c0", "b4", "a4" * 5, "8500", "760101", "fe0000", "0501 a101", huge]
    session = Session(Hid(MOUSE))
    session.send([MOUSE.down()])
    for items in broken:
        session.plug(Hid(BOOT._replace(items=items)))
        session.type(BOOT, LETTERS, rate=500)
    assert not dropped(session, unknown=len(broken) * len(LETTERS) * 2)


def test_media_keys_only_reads_every_layout(dropped):
    session = Session(Hid(HEADSET, others=AUDIO))
    session.send([VOLUME_UP, NO_CONTROL, MUTE_MICROPHONE, NO_BUTTON, HEADSET.down("", 0x80)])
    expected = session.send([HEADSET.down("a"), HEADSET.down("", SHIFT), ENTER_CHANNEL])
    for layout in LAYOUTS.values():
        session.plug(Hid(layout, others=AUDIO))
        expected += session.type(layout, "a1\n", rate=1)
    assert dropped(session, pack=MEDIA) == dict.fromkeys(expected, "a key that is no media key")


@pytest.mark.parametrize(
    "path", [each for name in REAL for each in shared(f"captures/usb/*{name}*")]
)
def test_real_devices_are_untouched(path):
    for pack in (INJECTION, MEDIA):
        assert not replay(path, pack)[0]


@pytest.mark.parametrize("path", shared("captures/usb/*holtek*"))
def test_a_real_keyboard_is_read(path):
    presses = range(150, 175, 4)
    assert list(replay(path, MEDIA, "--set", "devices=04d9:*")[0]) == list(presses)
