import struct


def write_pcap(path, link_type, frames):
    """Each frame is (seconds, bytes) or, if the capture cut it, (seconds, bytes, whole size)."""
    with open(path, "wb") as file:
        file.write(struct.pack("<IHHiIII", 0xA1B2C3D4, 2, 4, 0, 0, 1 << 24, link_type))
        for seconds, data, *size in frames:
            stamp = divmod(round(seconds * 1e6), 1_000_000)
            file.write(struct.pack("<IIII", *stamp, len(data), *(size or [len(data)])) + data)
    return path
