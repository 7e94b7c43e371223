"""The Bluetooth policy packs on built captures: each way of asking, and each pairing method."""

import struct

import pytest

from support import reasons, replay, shared
from support.bt_controller import ACL, PEER, SMP, STRANGER, address, command, event
from support.pcap import write_pcap

TX, RX = 0, 1
HANDLE = 0x40
REQUEST, RESPONSE, CONFIRM, RANDOM, FAILED, KEY = 1, 2, 3, 4, 5, 6
PUBLIC_KEY, DHKEY_CHECK, ENCRYPT = 12, 13, None


@pytest.fixture
def dropped(scratch):
    """The indexes of the packets that a pack drops."""

    def judge(packets, *arguments):
        frames = [(0, struct.pack(">I", direction) + data) for direction, data in packets]
        capture = write_pcap(scratch / "capture.pcap", 201, frames)
        return [frame - 1 for frame in reasons(capture, *arguments)]

    return judge


def le_connection(peer=PEER, random=False, subevent=1, role=1):
    link = struct.pack("<BBHBB", subevent, 0, HANDLE, role, random) + address(peer)
    return RX, event(0x3E, link.ljust(19 if subevent == 1 else 31, b"\0"))


def frame(direction, cid, data):
    return direction, struct.pack(
        "<BHHHH", ACL, HANDLE | 0x2000, len(data) + 4, len(data), cid
    ) + data


def legacy_data(data, opcode=0x2008):
    return TX, command(opcode, (bytes([len(data)]) + data).ljust(32, b"\0"))


def extended_data(operation, data, handle=0, opcode=0x2037):
    return TX, command(opcode, bytes([handle, operation, 0, len(data)]) + data)


def test_invisible(dropped):
    name_like_flags, flags = b"\4\x09\2\1\6", b"\2\1\6"
    allowed = [
        (TX, command(0x0C1A, b"\2")),
        legacy_data(b"\2\1\4"),
        legacy_data(name_like_flags),
        extended_data(1, name_like_flags[:2]),
        extended_data(2, name_like_flags[2:]),
        extended_data(1, flags[:1], handle=1),
        extended_data(3, name_like_flags, handle=2),
    ]
    forbidden = [
        extended_data(2, flags[1:], handle=1),
        extended_data(0, flags[1:], handle=1),
        (TX, command(0x0C1A, b"\3")),
        legacy_data(name_like_flags + b"\2\1\1"),
        legacy_data(flags, opcode=0x2009),
        extended_data(3, b"\xc8\xff" + bytes(199) + flags),
        extended_data(3, flags, opcode=0x2038),
        extended_data(5, b"", handle=1),
    ]
    assert dropped(allowed + forbidden, "bt/invisible") == list(range(7, 15))


def test_known_peers(dropped):
    def attempts(peer):
        return [
            (RX, event(0x04, address(peer) + b"\0\0\0\1")),
            (RX, event(0x03, b"\0\1\0" + address(peer) + b"\1\0")),
            le_connection(peer),
            le_connection(peer, subevent=0x0A),
            frame(RX, 4, b"\x0a\1\0"),
            (TX, command(0x0405, address(peer) + bytes(7))),
            (TX, command(0x200D, bytes(6) + address(peer) + bytes(13))),
            (TX, command(0x2043, bytes(3) + address(peer) + bytes(1))),
        ]

    setting = "--set=peers=00:11:22:33:44:55"
    assert dropped(attempts(PEER), "bt/known-peers", setting) == []
    assert dropped(attempts(STRANGER), "bt/known-peers", setting) == list(range(8))


def test_one_transport_only(dropped):
    classic = [
        (RX, event(0x04, address(PEER) + b"\0\0\0\1")),
        (RX, event(0x03, struct.pack("<BH", 0, HANDLE) + address(PEER) + b"\1\0")),
        frame(RX, 1, b"\x08\1\0\0"),
        (RX, event(0x2F, bytes(255))),
        (TX, command(0x0405, bytes(13))),
    ]
    le = [le_connection(), frame(TX, 4, b"\x0a\1\0"), (TX, command(0x200A, b"\1"))]
    le += [(TX, command(0x2039, b"\1\0")), (RX, event(0x3E, b"\2\0"))]
    neither = [(TX, command(0x200A, b"\0")), (TX, command(0x0C03))]
    assert dropped(classic + le + neither, "bt/no-classic") == list(range(5))
    assert dropped(classic + le + neither, "bt/no-le") == list(range(5, 10))


def both(step):
    return [(RX, step), (TX, step)]


ENDING = [(RX, ENCRYPT), (TX, KEY), (RX, KEY)]
START = [(RX, REQUEST), (TX, RESPONSE)]
ROUND = both(CONFIRM) + both(RANDOM)
# Whether it uses Secure Connections, and its steps.
METHODS = {
    "legacy": (False, [*START, *ROUND, *ENDING]),
    "just works": (
        True,
        [*START, *both(PUBLIC_KEY), (TX, CONFIRM), *both(RANDOM), *both(DHKEY_CHECK), *ENDING],
    ),
    "passkey": (True, [*START, *both(PUBLIC_KEY), *ROUND * 20, *both(DHKEY_CHECK), *ENDING]),
    "out of band": (True, [*START, *both(PUBLIC_KEY), *both(RANDOM), *both(DHKEY_CHECK), *ENDING]),
}


def pairing(secure, steps, role=1):
    def packet(direction, step):
        if step is ENCRYPT:
            return RX, event(0x08, struct.pack("<BHB", 0, HANDLE, 1))
        return frame(direction, SMP, bytes([step, 3, 0, 9 if secure else 1, 16, 1, 1]))

    return [le_connection(role=role), *(packet(*each) for each in steps)]


@pytest.mark.parametrize(("secure", "steps"), METHODS.values(), ids=METHODS)
def test_each_pairing_method_passes_from_either_side_and_again(dropped, secure, steps):
    attempts = [*steps[:3], (TX, FAILED), *steps, *steps]
    mirrored = [(1 - direction, step) for direction, step in attempts]
    assert dropped(pairing(secure, attempts), "bt/le-pairing-order") == []
    assert dropped(pairing(secure, mirrored, role=0), "bt/le-pairing-order") == []
    assert dropped(pairing(secure, mirrored[:1]), "bt/le-pairing-order") == [1]


def test_a_peer_that_only_offers_secure_connections_may_pair(dropped):
    assert dropped(pairing(True, METHODS["legacy"][1]), "bt/le-pairing-order") == []


@pytest.mark.parametrize("method", ["legacy", "just works"])
def test_a_step_left_out_or_repeated_is_dropped(dropped, method):
    secure, steps = METHODS[method]
    optional = {(TX, CONFIRM)} if secure else set()
    for n, step in enumerate(steps[:-2]):
        if step not in optional:
            assert dropped(pairing(secure, steps[:n] + steps[n + 1 :]), "bt/le-pairing-order"), step
        if step[1] is not ENCRYPT:
            repeated = pairing(secure, steps[: n + 1] + steps[n:])
            assert dropped(repeated, "bt/le-pairing-order") == [n + 2], step


@pytest.mark.parametrize("path", shared("captures/bt/*ble-mouse*pairing*"))
def test_a_real_pairing_passes(path):
    drops, totals = replay(path, "bt/le-pairing-order")
    assert totals["packets"] > 5
    assert drops == {}
    assert replay(path, "bt/min-key-size", "bt/no-classic", "bt/invisible")[0] == {}
