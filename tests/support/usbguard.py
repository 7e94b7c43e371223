"""Devices, and which of them each of USBGuard's rules matches.

A guest test holds the real daemon to this table, and a host test holds the importer to it.
"""

from lbm_vm.usb import descriptors as d
from lbm_vm.usb.device import Device
from support import BUILD

USBGUARD = BUILD / "deps/usbguard"
STORAGE, UAS, KEYS, MOUSE, OWN = (8, 6, 0x50), (8, 6, 0x62), (3, 1, 1), (3, 1, 2), (0xFF, 0xAB, 0)


class Specimen(Device):
    """Each configuration is a list of interfaces, and each of those a list of settings.

    It has too few endpoints for any driver to take it.
    """

    def __init__(self, vendor, product, name, serial, *configurations):
        self.strings = ["Maker", name, serial]
        self.descriptor = d.device(vendor, product, len(configurations))
        self.configurations = [
            d.configuration(
                *(
                    d.interface(number, codes, d.endpoint(1 + number, d.Transfer.BULK), setting=n)
                    for number, settings in enumerate(interfaces)
                    for n, codes in enumerate(settings)
                ),
                value=value,
            )
            for value, interfaces in enumerate(configurations, 1)
        ]
        super().__init__(self.descriptor, self.configurations, self.strings)


def specimens():
    return {
        "s": Specimen(0x1209, 0x000A, "Stick", "S", [[STORAGE]]),
        "u": Specimen(0x1209, 0x000B, "Fast stick  ", "U", [[STORAGE, UAS]]),
        "k": Specimen(0xABCD, 0x000A, 'Kéys "#1" \\', "K", [[KEYS]]),
        "b": Specimen(0xABCD, 0x000B, "Stick", "B", [[STORAGE], [KEYS]]),
        "c": Specimen(0x1209, 0x000C, "", "C", [[OWN]], [[MOUSE], [MOUSE]]),
        "t": Specimen(0x1209, 0x000D, "Tail\t", "T\r\n", [[OWN]]),
    }


ALL = "sukbct"
MATCHES = {
    "": ALL,
    'label "anything"': ALL,
    "1209:000a": "s",
    "id abcd:*": "kb",
    "id *:*": ALL,
    "id ABCD:000a": "",
    "id one-of { 1209:000b abcd:* }": "ukb",
    "id none-of { 1209:* abcd:000a }": "b",
    "id all-of { 1209:* 1209:000a }": "s",
    "id equals { 1209:* 1209:000a }": "",
    "id equals-ordered { 1209:* }": "suct",
    "id match-all { 1209:000a abcd:000a }": "sk",
    "id match-all { 1209:* }": "",
    'name "Stick"': "sb",
    'name "stick"': "",
    'name ""': "c",
    'name "Fast stick"': "",
    'name "Fast stick  "': "u",
    r'name "K\xc3\xa9ys \"#1\" \\"': "k",
    r'name "Stick\x00"': "",
    'name "Tail" serial "T"': "t",
    r'name "Tail\x09"': "",
    'name none-of { "Stick" "" }': "ukt",
    'name match-all { "Stick" }': ALL,
    'serial one-of { "S" "K" "X" }': "sk",
    'serial all-of { "S" "S" }': "s",
    'serial all-of { "S" "K" }': "",
    'serial { "S" "S" }': "",
    'serial equals-ordered { "U" }': "u",
    'hash "6KBmNLkUfTh8P/SZho4Rjhwi1HutCF2p9I7zVZ5PDiQ="': "s",
    'hash none-of { "yr2onAmWeqtGcBh7pXIOY5s8Ukv6uxcayUuORVNYiq8=" }': "skbct",
    'hash ""': "",
    'parent-hash "6KBmNLkUfTh8P/SZho4Rjhwi1HutCF2p9I7zVZ5PDiQ="': "",
    'via-port none-of { "99-9" }': ALL,
    'with-connect-type "hardwired"': "",
    "with-interface 08:06:50": "s",
    "with-interface { 03:01:01 08:06:50 }": "b",
    "with-interface equals { 08:*:* 08:*:* }": "ub",
    "with-interface { ff:ab:00 03:01:02 }": "",
    "with-interface { ff:ab:00 03:01:02 03:01:02 }": "c",
    "with-interface equals-ordered { 08:06:* 03:*:* }": "b",
    "with-interface equals-ordered { 03:01:01 08:06:50 }": "",
    "with-interface all-of { 08:*:* 03:01:* }": "b",
    "with-interface one-of { FF:AB:* 08:06:62 }": "uct",
    "with-interface none-of { 03:*:* ff:00:00 }": "sut",
    "with-interface match-all { 08:*:* 03:01:02 }": "su",
    "with-interface match-all { 08:06:50 03:01:01 }": "skb",
    'id one-of { 1209:* abcd:000a } name "Stick" with-interface one-of { 08:*:* }': "s",
}
CONDITIONS = {
    "true": True,
    "!true": False,
    "{ true false }": False,
    "equals-ordered { true !false }": True,
    "all-of { true false }": False,
    "one-of { true false }": True,
    "one-of { !true false }": False,
    "none-of { false !true }": True,
    "none-of { false true }": False,
    "match-all { true false }": False,
    "match-all { true true }": True,
}
KEYBOARDS = "with-interface one-of { 03:00:01 03:01:01 }"
ONE_KEYBOARD = f"allow {KEYBOARDS} if !allowed-matches({KEYBOARDS})\n"
