import contextlib
import os
from unittest import mock

import pytest

from lbm_vm.guest import boot
from support import TREE
from support.bench import Bench
from support.bt_controller import Controller

CONTROLLERS = [
    *("-device", "usb-ehci,id=ehci"),
    *("-device", "piix3-usb-uhci,id=uhci"),
    *("-device", "pci-ohci,id=ohci"),
]


@contextlib.contextmanager
def booted(kernel_arguments, sound):
    speaker = ["-audiodev", f"wav,id=speaker,path={sound},out.frequency=48000"]
    with contextlib.ExitStack() as stack:
        # The guest takes this PATH, and each miss along it is a trip to the host.
        with mock.patch.dict(os.environ, PATH="/usr/bin"):
            arguments = f"panic_on_warn=1 {kernel_arguments}"
            guest = stack.enter_context(boot(TREE, arguments, CONTROLLERS + speaker))
        guest.run("modprobe -a ehci-pci uhci-hcd ohci-pci lbm_usb")
        guest.sound = sound
        yield guest


@pytest.fixture(scope="session")
def plain_guest(scratch_root):
    with booted("", scratch_root / "plain.wav") as guest:
        yield guest


@pytest.fixture(scope="session")
def bouncing_guest(scratch_root):
    """Every DMA goes through a bounce buffer, so a reply is stale until it is unmapped."""
    with booted("swiotlb=force", scratch_root / "bouncing.wav") as guest:
        yield guest


@pytest.fixture
def bench(request):
    bench = Bench(request.getfixturevalue(getattr(request, "param", "plain") + "_guest"))
    yield bench
    bench.clean_up()


@pytest.fixture
def controller(bench):
    controller = Controller(bench.guest)
    yield controller
    controller.close()
    bench.wait_for("! ls /sys/class/bluetooth | grep hci")
