"""Debian 13: folders to build and install in, and a guest that boots one with systemd."""

import contextlib
import functools
import shutil
import subprocess
import time

from lbm_vm.guest import KERNEL_ARGUMENTS, QUICK_ARGUMENTS, Guest
from lbm_vm.qemu import Qemu, default_processor, escaped
from support import SOURCE, TREE
from support.bench import eventually

PATIENCE = 1800
PASSPHRASE = "sesame"
VAULT_UUID = "0e5a3e00-0000-4000-8000-000000000001"
PACKAGES = (
    "systemd-sysv,udev,kmod,dkms,linux-image-amd64,linux-headers-amd64,openssl,pahole,zstd,busybox,"
    "initramfs-tools,dracut-core,cryptsetup-initramfs,systemd-cryptsetup,libbpf1,libjansson4"
)
DRIVERS = "virtio_pci virtio_blk ext4 crc32c_generic xhci_pci usbhid hid_generic"
AGENT_UNIT = """\
[Service]
ExecStart=/bin/sh -c "exec /usr/local/bin/lbm-guest-agent /dev/vport*p1"
Restart=always
RestartSec=1
[Install]
WantedBy=multi-user.target
"""


def shell(command, *arguments, status=0):
    """Returns both streams as one."""
    result = subprocess.run(
        ["bash", "-ec", command, "-", *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=PATIENCE,
    )
    assert result.returncode == status, result.stdout[-8000:]
    return result.stdout


class Root:
    """A folder with a Debian in it. Its commands see neither this machine's /dev nor its /run."""

    def __init__(self, path):
        self.path = path

    @classmethod
    def bootstrap(cls, path):
        # However it ends, its mounts go with it.
        script = """
            INITRD=No exec unshare --mount bash -ec \
                '. "$1/ci/lib.sh"; bootstrap_trixie "$2" "$3"' bash "$@"
        """
        shell(script, SOURCE, path, PACKAGES)
        return cls(path)

    def copy(self, path):
        shell('cp -a --reflink=auto "$1" "$2"', self.path, path)
        return Root(path)

    def run(self, command, status=0):
        script = """
            exec unshare --pid --kill-child --mount-proc="$1/proc" /usr/sbin/chroot "$1" env -i \
                PATH=/usr/sbin:/usr/bin LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive bash -ec "$2"
        """
        return shell(script, self.path, command, status=status)

    def run_unprivileged(self, command):
        """As nobody, with no network, in the source folder."""
        self.write("work/command", command)
        return self.run(
            "chown -R nobody /work; cd /work/lbm; exec unshare --net"
            " setpriv --reuid nobody --regid nogroup --clear-groups bash -e /work/command"
        )

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(text)

    def add_source(self):
        (self.path / "work/lbm").mkdir(parents=True, exist_ok=True)
        listed = "git ls-files --cached --others --exclude-standard"
        shell(f'cd "$1"; {listed} | tar -cT- | tar -xC "$2/work/lbm"', SOURCE, self.path)

    @functools.cached_property
    def release(self):
        (folder,) = (self.path / "usr/lib/modules").iterdir()
        return folder.name

    def make_bootable(self):
        """With few drivers in its initramfs, since an emulated processor has to pack them."""
        self.write("etc/fstab", "/dev/vda / ext4 defaults 0 0\n")
        self.write(
            "etc/initramfs-tools/conf.d/small", "MODULES=list\nCOMPRESSLEVEL=1\nFSTYPE=ext4\n"
        )
        self.write("etc/initramfs-tools/modules", DRIVERS.replace(" ", "\n") + "\n")
        self.write("etc/systemd/system/agent.service", AGENT_UNIT)
        shutil.copy(TREE.agent, self.path / "usr/local/bin")
        self.run(
            f"""systemctl enable agent.service
            systemctl mask getty.target getty-static.service timers.target e2scrub_reap.service
            update-initramfs -c -k {self.release}
            truncate -s 20M /vault.img
            printf {PASSPHRASE} | cryptsetup luksFormat --uuid {VAULT_UUID} --type luks1 \
                --pbkdf-force-iterations 1000 /vault.img -"""
        )


class Machine:
    """A disk made from a Root, and a second one that is encrypted."""

    def __init__(self, root, folder):
        self.root, self.folder = root, folder
        self.disk = folder / "disk.img"
        shell('/sbin/mke2fs -qt ext4 -O ^has_journal -d "$1" "$2" 4G', root.path, self.disk)

    def own_initramfs(self):
        """As a boot loader would find it on the disk."""
        path = self.folder / "initrd"
        image = f"/boot/initrd.img-{self.root.release}"
        shell('/sbin/debugfs -R "dump $1 $2" "$3"', image, path, self.disk)
        return path

    @contextlib.contextmanager
    def boot(self, *keyboards, initramfs=None, arguments=""):
        """The keyboards, by serial number, are there from the start. Prompts go to tty0."""
        (self.folder / "console").unlink(missing_ok=True)
        options = [
            *default_processor(),
            *("-kernel", f"{self.root.path}/boot/vmlinuz-{self.root.release}"),
            *("-initrd", str(initramfs or self.own_initramfs())),
            "-append",
            f"{KERNEL_ARGUMENTS} {QUICK_ARGUMENTS} console=tty0 loglevel=7 root=/dev/vda "
            f"systemd.default_device_timeout_sec={PATIENCE} {arguments}",
            *("-device", "qemu-xhci,id=xhci"),
        ]
        for image, mode in (
            (self.disk, "cache=unsafe"),
            (self.root.path / "vault.img", "snapshot=on"),
        ):
            options += ["-drive", f"file={escaped(image)},format=raw,if=virtio,{mode}"]
        for serial in keyboards:
            options += ["-device", f"usb-kbd,bus=xhci.0,serial={serial}"]
        with contextlib.closing(Qemu(self.folder, options)) as qemu:
            session = Session(Guest(TREE, qemu), self.folder / "console")
            yield session
            session.guest.start("systemctl poweroff")
            session.wait_for_console("reboot: Power down")


class Session:
    def __init__(self, guest, console):
        self.guest, self._console = guest, console

    def console(self):
        return self._console.read_text(errors="replace") if self._console.exists() else ""

    def wait_for_console(self, text):
        eventually(lambda: text in self.console(), PATIENCE)

    def is_up(self, seconds):
        return self.guest.link.wait_for_agent(seconds)

    def type_passphrase(self, seconds=PATIENCE):
        """On the keyboard that came last, again and again. Returns whether the boot ends."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            for key in [*PASSPHRASE, "ret"]:
                self.guest.qemu.call("send-key", keys=[{"type": "qcode", "data": key}])
                time.sleep(0.3)
            if self.is_up(10):
                return True
        return False

    def run(self, command, status=0):
        result = self.guest.run(f"exec 2>&1; set -e; {command}", check=False, timeout=PATIENCE)
        assert result.returncode == status, result.stdout
        return result.stdout.strip()

    def assert_logged_in_order(self, *texts):
        log = self.run("dmesg")
        assert sorted(texts, key=log.index) == list(texts), log

    def keyboards(self):
        """The serial numbers of those that have a driver."""
        return self.run("sed -n 's/^U: Uniq=//p' /proc/bus/input/devices").split()
