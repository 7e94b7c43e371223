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


def test_learning_live_and_then_enforcing(bench, scratch):
    """Each session plugs in the drive, and writes a letter of its own."""

    def session(letter):
        disk = bench.add_disk(image)
        bench.run(f"echo {letter} | dd of={disk} conv=fsync")
        assert image.read_text().startswith(letter)
        return disk

    image = scratch / "disk"
    image.write_bytes(bytes(1 << 20))
    learner = bench.guest.start("echo $$ >/run/pid && exec lbm learn --for 300 -o /run/drive.c")
    assert b"plug in the device now" in next(learner.output(120))[1]
    session("a")
    bench.unplug_all()
    bench.run("kill -ALRM $(cat /run/pid)")
    assert "46f4:0001 is in 1 capture" in bench.guest.finish(learner).stdout
    (scratch / "drive.c").write_text(bench.output("cat /run/drive.c && rm /run/pid /run/drive.c*"))
    lbm("build", scratch / "drive.c", "-o", scratch / "drive.o")

    bench.load(scratch / "drive.o")
    session("b")
    counters = bench.filters()["usb_learned_drive"]
    assert counters["packets"] > 0 == counters["dropped"]
