import pytest

from lbm_vm import VmError
from lbm_vm.tree import Tree

DEFAULT, OTHERS = "6.12.9-amd64", ("6.1.0-amd64", "6.12.1-amd64", "7.3.11+deb13-amd64")


@pytest.fixture
def tree(scratch):
    """It also has the remains of a 7.1 whose image has gone."""
    folders = {DEFAULT: scratch} | {each: scratch / "kernels" / each for each in OTHERS}
    for release, folder in folders.items():
        (folder / "lib/lbm/guest").mkdir(parents=True)
        (folder / "lib/lbm/guest/vmlinuz").touch()
        (folder / "lib/lbm/guest/modules").symlink_to(scratch / release)
    (scratch / "kernels/7.1.0-amd64").mkdir()
    return Tree(scratch)


def test_a_kernel_is_picked_by_whole_numbers(tree):
    picks = {"": DEFAULT, "6.12": DEFAULT, "6.1": OTHERS[0], "7": OTHERS[2], OTHERS[2]: OTHERS[2]}
    assert {wanted: tree.with_kernel(wanted).release for wanted in picks} == picks
    for wanted in ("7.3.1", "7.1", ".*", "../.."):
        with pytest.raises(VmError, match=f"this build has {DEFAULT}, {OTHERS[0]}"):
            tree.with_kernel(wanted)


def test_another_kernel_has_its_own_modules_and_the_same_tools(tree):
    other = tree.with_kernel("7.3")
    assert other.modules == tree.root / "kernels" / OTHERS[2] / "lib/lbm/modules"
    assert other.lbm == tree.lbm
