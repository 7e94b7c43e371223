"""Packets that bt/wellformed must tell apart: each flaw beside its sound twin."""

from support.bt_capture import HANDLE, Capture, acl, l2cap, reply, words
from support.bt_controller import ISO, LE_SIGNALLING, SCO, SIGNALLING, command, event, signal

MTU = b"\1\2\xa0\2"
ECHO = signal(0x08, b"")
REPORT = bytes(8) + b"\3\2\1\6\xc0"
EXTENDED_REPORT = bytes(23) + b"\3\2\1\6"


def classic(*commands):
    return acl(l2cap(SIGNALLING, b"".join(commands)))


def le(*commands):
    return acl(l2cap(LE_SIGNALLING, b"".join(commands)))


def configure(options):
    return classic(signal(0x04, words(0x40, 0) + options))


def configured(options, result=0):
    return signal(0x05, words(0x40, 0, result) + options)


def iso(flags, data):
    return bytes([ISO]) + words(0x60 | flags << 12, len(data)) + data


def shorter(build, code, data, reason):
    return build(code, data), build(code, data[:-1]), reason


def shorter_signal(channel, code, data, reason):
    return channel(signal(code, data)), channel(signal(code, data[:-1])), reason


def listing(code, fixed):
    twins = [le(signal(code, bytes(fixed) + words(*range(0x40, 0x40 + n)))) for n in (5, 6)]
    return *twins, "more than five channels"


def framing(name, sound, header):
    return {
        f"{name} header": (sound, sound[:header], "no whole header"),
        f"{name} cut": (sound, sound[:-1], "not as long as it claims"),
        f"{name} padded": (sound, sound + b"\0", "not as long as it claims"),
    }


CASES = {
    **framing("command", command(0xFC01, b"abc"), 3),
    **framing("event", event(0xFF, b"abc"), 2),
    **framing("ACL, CVE-2024-56590", acl(l2cap(0x40, b"abc")), 4),
    **framing("SCO", bytes([SCO]) + words(HANDLE) + b"\3abc", 3),
    **framing("ISO", iso(1, b"abc"), 4),
    "ISO SDU header": (iso(4, bytes(8)), iso(4, bytes(7)), "no whole SDU header"),
    "ISO SDU": shorter(iso, 2, words(0, 3) + b"abc", "shorter than its SDU"),
    "fragment": (acl(l2cap(0x40, b"a")), acl(l2cap(0x40, b"a") + b"b"), "longer than the frame"),
    "command": shorter(command, 0x0406, bytes(3), "too short for its opcode"),
    "command's list": shorter(command, 0x2039, b"\1\2" + bytes(8), "too short for its opcode"),
    "event's list": shorter(event, 0x13, b"\2" + bytes(8), "too short for its code"),
    "LE event's list": shorter(event, 0x3E, b"\x0b\2" + bytes(32), "too short for its subevent"),
    "report": shorter(event, 0x3E, b"\2\2" + REPORT * 2, "report overruns"),
    "extended report": shorter(event, 0x3E, b"\x0d\2" + EXTENDED_REPORT * 2, "report overruns"),
    "CVE-2025-40301": shorter(reply, 0xFC01, b"\0", "no status"),
    "no operation": (reply(0, b""), reply(0x0C03, b""), "no status"),
    "failure": (reply(0x1009, b"\1"), reply(0x1009, b"\0"), "too short for its command"),
    "reply's list": shorter(reply, 0x2062, b"\0\0\2" + bytes(4), "too short for its command"),
    "CVE-2024-36968": (reply(0x2002, b"\0\x1b\0\1"), reply(0x2002, b"\0\x1a\0\1"), "below 27"),
    "shared buffers": (reply(0x2060, bytes(7)), reply(0x2060, b"\0\1" + bytes(5)), "below 27"),
    "connectionless": (acl(l2cap(2, b"\1\0")), acl(l2cap(2, b"\1")), "no PSM"),
    "first header": (classic(ECHO), classic(ECHO[:3]), "inside a command's header"),
    "last header": (classic(ECHO, ECHO), classic(ECHO, ECHO[:3]), "inside a command's header"),
    "overrun": (classic(signal(8, b"ab")), classic(signal(8, b"ab")[:-1]), "overruns its frame"),
    "two on LE": (le(signal(0x7F, b"")), le(signal(0x7F, b""), ECHO), "goes on after"),
    "second command": (
        classic(ECHO, signal(0x02, words(1, 0x40))),
        classic(ECHO, signal(0x02, b"\1\0\x40")),
        "too short for its code",
    ),
    "credits": shorter_signal(le, 0x16, words(0x40, 1), "too short for its code"),
    "CVE-2026-31393": shorter_signal(classic, 0x0B, words(2, 0) + bytes(4), "for its type"),
    "fixed channels": shorter_signal(classic, 0x0B, words(3, 0) + bytes(8), "for its type"),
    "no information": (
        classic(signal(0x0B, words(2, 1))),
        classic(signal(0x0B, words(2, 0))),
        "for its type",
    ),
    "CVE-2026-31513": listing(0x17, 8),
    "enhanced response": listing(0x18, 8),
    "reconfiguration": listing(0x19, 4),
    "half a channel": shorter_signal(le, 0x17, bytes(12), "ends inside one"),
    "CVE-2026-64403": (configure(MTU * 2), configure(MTU + MTU[:3]), "overruns its command"),
    "option's header": (configure(MTU), configure(MTU + b"\1"), "overruns its command"),
    "long option": (configure(b"\x70\3abc"), configure(b"\1\3abc"), "wrong length"),
    "short hint": (configure(b"\x85\1\0"), configure(b"\x85\0"), "wrong length"),
    "unknown option's type": (
        classic(configured(b"\6", result=3)),
        classic(configured(b"\6", result=4)),
        "overruns its command",
    ),
    "unknown option's value": (
        classic(configured(b"\6\1\6", result=3)),
        classic(configured(b"\6\2\6", result=3)),
        "overruns its command",
    ),
}


def twins_capture():
    """Every case, and the name and reason of each flawed frame."""
    capture, flawed = Capture(), {}
    for name, (sound, flaw, reason) in CASES.items():
        capture.connect()
        capture.add(sound)
        flawed[capture.add(flaw)] = name, reason
    return capture, flawed
