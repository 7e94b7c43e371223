"""Each Bluetooth pack stops its packet, which arrives without it, while other traffic flows."""

import struct

from support import TREE, lbm
from support.bench import eventually
from support.bt_controller import PEER, SIGNALLING, SMP, STRANGER, address, event, signal

SET_DISCOVERABLE, SET_ADVERTISING = 0x06, 0x29
PAIRING_REQUEST = bytes([1, 3, 0, 1, 16, 0, 0])


def classic_answers(controller):
    return any(each[0] == 9 for each in controller.answers(SIGNALLING, signal(8, b"ping")))


def le_answers(controller):
    request = signal(0x14, struct.pack("<HHHHH", 0x99, 0x50, 100, 100, 1))
    return any(each[0] == 0x15 for each in controller.answers(5, request))


def hung_up(controller):
    handle = struct.pack("<H", controller.handle)
    return eventually(lambda: handle in [each[:2] for each in controller.got(0x0406)])


def test_wellformed(bench, controller):
    controller.power_on().connect()
    short_event, short_request = event(0x08, b"\0"), signal(0x02, b"\1")

    def stack_sees():
        start = len(controller.raw.packets)
        controller.send(short_event)
        rejections = controller.answers(SIGNALLING, short_request)
        return short_event in controller.raw.packets[start:], bool(rejections)

    assert stack_sees() == (True, True)
    bench.load("bt/wellformed")
    assert stack_sees() == (False, False)
    assert classic_answers(controller)


def test_blueborne(bench, controller):
    controller.power_on().connect()
    _, cid = controller.open_channel()
    pending = signal(0x05, struct.pack("<HHH", cid, 0, 4) + b"\1\2\xa0\2" * 20)
    bench.load("bt/blueborne")
    assert controller.answers(SIGNALLING, signal(8, b"first") + pending) == []
    assert classic_answers(controller)
    bench.unload()
    assert controller.answers(SIGNALLING, signal(8, b"first") + pending)


def test_invisible(bench, controller):
    controller.power_on().sync()

    def became_visible():
        start = len(controller.commands)
        controller.manage(SET_DISCOVERABLE, b"\1\0\0")
        controller.manage(SET_DISCOVERABLE, b"\0\0\0")
        controller.raw.status_of(0x0C1A, b"\1")
        controller.raw.status_of(0x2008, b"\3\2\1\6".ljust(32, b"\0"))
        controller.raw.status_of(0x2037, b"\0\1\0\2\2\1")
        controller.raw.status_of(0x2037, b"\0\2\0\1\2")
        signs = [(0x0C1A, b"\3"), (0x0C1A, b"\1"), (0x2008, b"\3\2\1\6"), (0x2037, b"\0\2\0\1\2")]
        sent = controller.commands[start:]
        return [any(o == op and p.startswith(sign) for o, p in sent) for op, sign in signs]

    bench.load("bt/invisible")
    assert became_visible() == [False] * 4
    assert controller.manage(SET_ADVERTISING, b"\2") == 0
    controller.connect()
    assert classic_answers(controller)
    bench.unload()
    assert became_visible() == [True] * 4


def test_an_invisible_controller_stays_connectable(bench, controller):
    assert controller.power_on().manage(SET_DISCOVERABLE, b"\1\0\0") == 0
    bench.load("bt/invisible")
    assert controller.manage(0x05, b"\0") == 0
    before = len(controller.got(0x0C1A))
    assert controller.manage(0x05, b"\1") == 0
    assert eventually(lambda: controller.got(0x0C1A)[before:]) == [b"\2"]


def test_advertising_resumes_after_a_refused_peer(bench, controller):
    assert controller.power_on().manage(SET_ADVERTISING, b"\2") == 0
    bench.load("bt/known-peers")
    before = controller.got(0x200A).count(b"\1")
    controller.connect_le(STRANGER)
    assert hung_up(controller)
    eventually(lambda: controller.got(0x200A).count(b"\1") > before)


def test_no_le(bench, controller):
    controller.power_on().connect_le()
    assert le_answers(controller)
    bench.load("bt/no-le")
    assert not le_answers(controller)
    controller.connect_le(STRANGER)
    assert hung_up(controller)
    controller.manage(SET_ADVERTISING, b"\1")
    assert b"\1" not in controller.got(0x200A)
    assert controller.manage(0x05, b"\0") == controller.manage(0x05, b"\1") == 0
    controller.connect()
    assert classic_answers(controller)


def test_no_classic(bench, controller):
    controller.power_on().connect()
    assert classic_answers(controller)
    bench.load("bt/no-classic")
    assert not classic_answers(controller)
    controller.call(STRANGER)
    controller.connect_le()
    assert le_answers(controller)
    assert [each[:6] for each in controller.got(0x0409)] == [address(PEER)]


def test_known_peers(bench, controller):
    controller.power_on()
    bench.load("bt/known-peers", "--set", "peers=01:02:03:04:05:06, 00:11:22:33:44:55")
    controller.call(STRANGER)
    controller.connect(PEER)
    assert classic_answers(controller)
    assert [each[:6] for each in controller.got(0x0409)] == [address(PEER)]
    controller.connect_le(STRANGER)
    assert hung_up(controller)
    controller.connect_le(0x4000000000AB, random=True)
    assert not le_answers(controller)
    bench.unload()
    assert le_answers(controller)


def test_min_key_size(bench, controller):
    controller.power_on().connect()
    listener, cid = controller.open_channel()
    bench.load("bt/min-key-size")
    for controller.key_size in (16, 7):
        controller.encrypt()
        controller.answers(cid, bytes([controller.key_size]))
    bench.load("bt/min-key-size", "--set", "min_key_size=7")
    controller.send_frame(cid, b"now")
    eventually(lambda: b"now" in listener.packets)
    assert listener.packets == [bytes([16]), b"now"]

    short = PAIRING_REQUEST[:4] + b"\x08\0\0"
    controller.connect_le()
    bench.load("bt/min-key-size")
    assert controller.answers(SMP, short) == []
    bench.unload()
    assert controller.answers(SMP, short)[0][0] == 2


def test_le_pairing_order(bench, controller):
    controller.power_on().connect_le()
    early_random = b"\4" + bytes(16)
    bench.load("bt/le-pairing-order")
    assert controller.answers(SMP, PAIRING_REQUEST)[0][0] == 2
    bench.log()
    controller.answers(SMP, early_random)
    assert "unexpected SMP command" not in bench.log()
    bench.unload()
    controller.answers(SMP, early_random)
    assert "unexpected SMP command 0x04" in bench.log()


def test_lbm_vm_has_controllers_that_reach_each_other():
    script = f"""PATH={TREE.bluez}:{TREE.bluez}/../../bin:$PATH
        hciconfig hci0 up && hciconfig hci1 up pscan && hciconfig hci1 iscan
        peer=$(hciconfig hci1 | awk '/Address/ {{ print $3 }}')
        l2ping -i hci0 -c 2 -d 0 $peer | tail -n1"""
    packs = ["--load", "bt/wellformed", "--load", "bt/invisible"]
    result = lbm("vm", "--bt", "pair", *packs, "--", "sh", "-c", script)
    assert result.stdout.strip() == "2 sent, 2 received, 0% loss"
    assert "Can't set scan mode" in result.stderr
