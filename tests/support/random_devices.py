"""Random device policies, each with its meaning worked out in Python from the docs alone."""

from typing import NamedTuple

from lbm_vm.usb import descriptors as d
from support.random_rules import Maker, lifted
from support.usb import BULK, Capture

TEXTS = ["", "a", "ab", "abab", "bä", "a" * 47, "a" * 48, "a" * 120 + "b"]
CODES = [(3, 1, 1), (3, 0, 0), (8, 6, 0x50), (8, 6, 0x62), (0xFF, 0xFF, 0xFF), (0, 0, 0)]


class Interface(NamedTuple):
    device: int
    number: int
    all: list
    vendor: int
    product: str
    serial: str


def packed(codes):
    return int.from_bytes(bytes(codes))


class DeviceMaker(Maker):
    payload_share = 0

    def field(self):
        at = self.randrange(3)
        return self.choice(
            [
                ("usb.idVendor", lambda i: i.vendor),
                ("usb.bInterfaceNumber", lambda i: i.number),
                ("usb.bInterfaceClass", lambda i: i.all[i.number][0]),
                ("usb.interface_count", lambda i: len(i.all)),
                (f"usb.interfaces[{at}]", lambda i: packed(i.all[at]) if at < len(i.all) else None),
                (f"usb.serial[{at}]", lambda i: (i.serial.encode()[at:] or [None])[0]),
                ("(usb.idVendor > 2)", lambda i: int(i.vendor > 2)),
            ]
        )

    def number(self, depth):
        text, meaning = super().number(depth)
        return f"({text} + 0)", lifted(int, meaning)

    def quantified(self):
        patterns = [codes[: self.randint(1, 3)] for codes in self.sample(CODES, self.randint(1, 3))]
        members = ", ".join(bytes(each).hex(":") + ":*" * (3 - len(each)) for each in patterns)
        quantifier, wanted = self.choice([any, all]), self.choice([True, False])
        return (
            f"{quantifier.__name__} usb.interfaces {'in' if wanted else 'not in'} {{{members}}}",
            lambda i: quantifier(any(c[: len(p)] == p for p in patterns) == wanted for c in i.all),
        )

    def test(self):
        a, b = self.sample(TEXTS[1:], 2)
        return self.choice(
            [
                super().test(),
                super().test(),
                self.quantified(),
                self.quantified(),
                (f'usb.serial == "{a}"', lambda i: i.serial == a),
                (f'usb.product not in {{"{a}", "{b}", ""}}', lambda i: i.product not in (a, b, "")),
                (f'usb.serial contains "{a}"', lambda i: a in i.serial),
                ("usb.serial == usb.product", lambda i: i.serial == i.product),
            ]
        )

    def plug(self, capture):
        """Its interfaces, by the frame of each one's data."""
        codes, vendor = self.choices(CODES, k=self.randint(1, 4)), self.choice([1, 2, 5, 0xFFFF])
        product, serial = self.choices(TEXTS, k=2)
        parts = [
            d.interface(n, each, d.endpoint(0x81 + n, d.Transfer.BULK))
            for n, each in enumerate(codes)
        ]
        capture.enumerate(d.device(vendor, 1), [d.configuration(*parts)], ["M", product, serial])
        return {
            capture.transfer(BULK, 0x81 + n, b"x"): Interface(
                capture.address, n, codes, vendor, product, serial
            )
            for n in range(len(codes))
        }


def random_policy(seed, folder, groups=20):
    """A capture, a folder of one file, and each interface's frame with its reason or None."""
    maker, capture, interfaces, rules = DeviceMaker(seed), Capture(), {}, []
    for capture.address in range(2, 122):
        interfaces |= maker.plug(capture)
    for group in [*range(groups)] * 3:
        rules.append((maker.choice(["allow", "drop"]), group, *maker.condition()))
    default = maker.choice(["allow", "drop"])

    def reason(interface):
        for line, (verb, group, _, meaning) in enumerate(rules, 1):
            if interface.device % groups == group and meaning(interface):
                return f"random.rules:{line}" if verb == "drop" else None
        return "default" if default == "drop" else None

    (folder / "policy").mkdir()
    lines = [f"{v} usb.devnum % {groups} == {g} && ({text})\n" for v, g, text, _ in rules]
    (folder / "policy/random.rules").write_text("".join(lines) + f"default {default}\n")
    expected = {frame: reason(interface) for frame, interface in interfaces.items()}
    return capture.save(folder / "random.pcap"), folder / "policy", expected
