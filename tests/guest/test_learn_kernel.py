"""Learned filters in the kernel."""

from lbm_vm.usb import descriptors as d
from support import lbm, parse_replay
from support.learning import DriveSession, learn
from support.usb import BULK, Capture


def test_a_device_gets_only_what_was_learned(bench, scratch):
    capture = Capture().enumerate(d.device(0x1209, 0x0003))
    capture.transfer(BULK, 0x02, bytes(16))
    learn(capture.save(scratch / "capture"), "-o", scratch / "gadget.c")
    lbm("build", scratch / "gadget.c", "-o", scratch / "gadget.o")
    bench.load(scratch / "gadget.o")
    gadget = bench.plug_gadget()

    def arrivals():
        reply = bench.control(gadget.node, 0xC0, 1, data=bytes(6)).buffer
        return bench.delivers(gadget, bytes(16)), bench.delivers(gadget, bytes(17)), reply

    assert arrivals() == (True, False, bytes(6))
    bench.unload()
    assert arrivals() == (True, True, b"secret")


def test_the_kernel_keeps_the_order_as_replay_does(bench, scratch):
    learn(DriveSession().use(512, 512).save(scratch / "good"), "-o", scratch / "drive.c")
    lbm("build", scratch / "drive.c", "-o", scratch / "drive.o")
    session = DriveSession().use(512)
    early = session.data(512)
    capture = session.use(512).save(scratch / "bad")
    output = bench.output(["lbm", "replay", "--json", "--kernel", capture, scratch / "drive.o"])
    assert {frame: drop["reason"] for frame, drop in parse_replay(output)[0].items()} == {
        early: "out of order"
    }
