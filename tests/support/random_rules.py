"""Random rules, each with its meaning worked out in Python from docs/rules.md alone."""

import operator
import random
from typing import NamedTuple

from support.usb import BULK, Capture

COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def divide(a, b):
    return abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1) if b else 0


ARITHMETIC = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "/": divide,
    "%": lambda a, b: a - divide(a, b) * b,
    "<<": lambda a, b: a << (b & 63),
    ">>": lambda a, b: a >> (b & 63),
}


class Packet(NamedTuple):
    device: int
    data: bytes
    value: int | None  # wValue, which a bulk packet lacks


def wrapped(number):
    return (number + 2**63) % 2**64 - 2**63


def piece(packet, at, size):
    return packet.data[at : at + size] if 0 <= at <= len(packet.data) - size else None


def lifted(function, *parts):
    """What is made of something absent is absent."""

    def meaning(packet):
        values = [part(packet) for part in parts]
        return None if None in values else function(*values)

    return meaning


class Maker(random.Random):
    payload_share = 0.1

    def field(self):
        at, size = self.choice([0, 1, 2, 5, 63, 64, 70]), self.choice([1, 1, 2, 4, 8])
        whole = lifted(lambda b: wrapped(int.from_bytes(b)), lambda p: piece(p, at, size))
        return self.choice(
            [
                (f"usb.data[{at}:{size}]", whole),
                (f"usb.data[{at}:{size}]", whole),
                ("usb.data[-1]", lambda p: p.data[-1] if p.data else None),
                ("usb.data_length", lambda p: len(p.data)),
                ("usb.wValue", lambda p: p.value),
            ]
        )

    def constant(self):
        number = self.choice([1, 2, 3, 5, 63])
        return self.choice([str(number), hex(number)]), lambda _: number

    def number(self, depth):
        if not depth or self.random() < 0.3:
            return self.field()
        text, meaning = self.number(depth - 1)
        if self.random() < 0.15:
            return f"-{text}", lifted(lambda a: wrapped(-a), meaning)
        if self.random() < self.payload_share:
            return (
                f"usb.data[{text} + 0]",
                lambda p: None if meaning(p) is None else (piece(p, meaning(p), 1) or [None])[0],
            )
        sign, function = self.choice(list(ARITHMETIC.items()))
        other = self.constant() if self.random() < 0.6 else self.number(depth - 1)
        (a, left), (b, right) = self.sample([(text, meaning), other], 2)
        return f"({a} {sign} {b})", lifted(lambda a, b: wrapped(function(a, b)), left, right)

    def test(self):
        text, meaning = self.number(2)
        if self.random() < self.payload_share:
            part = bytes(self.choices(range(4), k=self.randint(2, 3)))
            return f"usb.data contains {part.hex(':')}", lambda p: part in p.data
        if self.random() < 0.2:
            lows = [self.randint(-20, 40) for _ in range(self.choice([2, 12]))]
            ranges = [range(low, low + self.randint(1, 3)) for low in lows]
            members = ", ".join(f"{each.start}..{each.stop - 1}" for each in ranges)
            inside = lifted(lambda n: any(n in each for each in ranges), meaning)
            return f"{text} + 0 in {{{members}}}", lambda p: bool(inside(p))
        other = self.constant() if self.random() < 0.7 else self.number(1)
        (a, left), (b, right) = self.sample([(text, meaning), other], 2)
        sign, function = self.choice(list(COMPARISONS.items()))
        return f"{a} {sign} {b}", lambda p: bool(lifted(function, left, right)(p))

    def condition(self, depth=2):
        if not depth or self.random() < 0.3:
            return self.test()
        (a, left), (b, right) = self.condition(depth - 1), self.condition(depth - 1)
        return self.choice(
            [
                (f"({a} && {b})", lambda p: left(p) and right(p)),
                (f"({a} or {b})", lambda p: left(p) or right(p)),
                (f"!({a})", lambda p: not left(p)),
            ]
        )

    def alike(self):
        """One of a few forms, so that they make tables."""
        a, b = self.randrange(4), self.randrange(4)
        return self.choice(
            [
                (
                    f"usb.data[0] == {a} && usb.data[1] > {b}",
                    lambda p: len(p.data) > 1 and p.data[0] == a and p.data[1] > b,
                ),
                (f"usb.wValue == {a}", lambda p: p.value == a),
            ]
        )

    def packet(self, device):
        data = bytes(self.choices([0, 1, 2, 3, 255], k=self.choice([0, 1, 2, 8, 64, 65, 90])))
        return Packet(device, data, self.choice([None, self.randrange(6)]))


def random_case(seed, folder, devices=25):
    """A capture, a file of rules, and the reason for which each frame should be dropped."""
    maker, capture, rules, expected = Maker(seed), Capture(), [], {}
    for device in [*range(2, 2 + devices)] * 4:
        text, meaning = maker.alike() if maker.random() < 0.5 else maker.condition()
        rules.append((maker.choice(["allow", "drop", "drop"]), device, text, meaning))
    for capture.address in [*range(2, 2 + devices)] * 30:
        packet = maker.packet(capture.address)
        if packet.value is None:
            frame = capture.transfer(BULK, 0x81, packet.data)
        else:
            frame = capture.control(0xC0, 1, packet.value, data=packet.data)
        for line, (verb, device, _, meaning) in enumerate(rules, 1):
            if device == packet.device and meaning(packet):
                expected |= {frame: f"random.rules:{line}"} if verb == "drop" else {}
                break
    path = folder / "random.rules"
    path.write_text("".join(f"{v} rx usb.devnum == {d} && ({t})\n" for v, d, t, _ in rules))
    return capture.save(folder / "random.pcap"), path, expected
