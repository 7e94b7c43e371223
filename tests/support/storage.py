"""SCSI commands, and the wrappers in which USB carries them."""

import struct

READ = bytes.fromhex("28 00 00000000 00 0001 00")
WRITE = bytes.fromhex("2a 00 00000000 00 0001 00")


def wrapper(cdb, size=0, is_in=True, lun=0):
    return struct.pack("<4sIIBBB16s", b"USBC", 7, size, is_in << 7, lun, len(cdb), cdb)


def status(failed=False):
    return struct.pack("<4sIIB", b"USBS", 7, 0, failed)


def command_unit(cdb, tag=1):
    return struct.pack(">BxH12x16s", 1, tag, cdb)


def sense_unit(tag=1, sense=b""):
    return struct.pack(">BxH2xB7xH", 3, tag, 2 if sense else 0, len(sense)) + sense
