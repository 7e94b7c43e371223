"""One program works on every type of map, natively and in the kernel, with the same results."""

import errno
import random
import struct

from support import lbm, parse_changes
from support.usb import BULK, Capture

HASH, PER_CPU_HASH, ARRAY, PER_CPU_ARRAY, ROOMY_LRU, SMALL_LRU, RING = range(7)
LOOKUP, UPDATE, DELETE, INCREMENT, UPDATE_UNDER_POINTER = range(5)
OUTPUT, SUBMIT, DISCARD = range(3)
SMALL = 64

# Each packet is a call, and is changed into its result.
PROGRAM = """
LBM_HASH(hash, __u32, __u32, 6);
LBM_MAP(PERCPU_HASH, per_cpu_hash, __u32, __u32, 6);
LBM_ARRAY(array, __u32, 6);
LBM_PERCPU_ARRAY(per_cpu_array, __u32, 6);
LBM_LRU_HASH(roomy_lru, __u32, __u32, 4096);
LBM_LRU_HASH(small_lru, __u32, __u32, SMALL);
LBM_RINGBUF(ring, 3000);

struct call { __u32 map, verb, key, value, flags; };

static __always_inline long on_table(void *map, struct call *call)
{
    __u32 *value;

    if (call->verb == 1)
        return bpf_map_update_elem(map, &call->key, &call->value, call->flags);
    if (call->verb == 2)
        return bpf_map_delete_elem(map, &call->key);
    value = bpf_map_lookup_elem(map, &call->key);
    if (!value)
        return -ENOENT;
    if (call->verb == 3)
        ++*value;
    if (call->verb == 4)
        bpf_map_update_elem(map, &call->key, &call->value, BPF_ANY);
    return *value;
}

static __always_inline long on_ring(struct call *call)
{
    __u8 bytes[64] = {};
    void *record;

    if (call->verb == 0)
        return bpf_ringbuf_output(&ring, bytes, call->value & 63, call->flags);
    record = bpf_ringbuf_reserve(&ring, 21, call->flags);
    if (!record)
        return -ENOSPC;
    if (call->verb == 1)
        bpf_ringbuf_submit(record, 0);
    else
        bpf_ringbuf_discard(record, 0);
    return 0;
}

LBM_FILTER(usb, calls, LBM_TX | LBM_USB_BULK | LBM_CHANGES)
{
    struct call call;
    __u32 result;

    lbm_read(ctx, 5, &call, sizeof(call));
    switch (call.map) {
    case 0: result = on_table(&hash, &call); break;
    case 1: result = on_table(&per_cpu_hash, &call); break;
    case 2: result = on_table(&array, &call); break;
    case 3: result = on_table(&per_cpu_array, &call); break;
    case 4: result = on_table(&roomy_lru, &call); break;
    case 5: result = on_table(&small_lru, &call); break;
    default: result = on_ring(&call);
    }
    for (int i = 0; i < 4; i++)
        lbm_usb_change(ctx, i, 0xff, result >> 8 * i);
    lbm_usb_change(ctx, 4, 0xff, 1);
    return LBM_ALLOW;
}
"""


def random_calls():
    pick = random.Random(6)
    flags = [0] * 6 + [1, 1, 2, 2, 3, 4, 5, 6, 8]
    verbs = [LOOKUP, UPDATE, UPDATE, UPDATE, DELETE, INCREMENT, UPDATE_UNDER_POINTER]
    for _ in range(400):
        for table in (HASH, PER_CPU_HASH, ARRAY, PER_CPU_ARRAY, ROOMY_LRU):
            key, value = pick.randrange(9), pick.randrange(1, 1000)
            yield table, pick.choice(verbs), key, value, pick.choice(flags)
        verb = pick.choice([OUTPUT, SUBMIT, DISCARD])
        yield RING, verb, 0, pick.randrange(64), pick.choice(flags)
    # The last bytes of a ring stay free.
    yield from [(RING, OUTPUT, 0, 0, 0)] * 10


def overflowing_calls():
    """Key 0 is in constant use, and each other key is used once."""
    for key in range(8 * SMALL):
        yield from [(SMALL_LRU, UPDATE, key, key + 1, 0), (SMALL_LRU, LOOKUP, 0, 0, 0)]
    yield from [(SMALL_LRU, LOOKUP, key, 0, 0) for key in (1, SMALL, 8 * SMALL - 1)]


def test_maps_give_the_same_results(bench, elf, scratch):
    overflowing = list(overflowing_calls())
    calls = [*random_calls(), *overflowing]
    capture = Capture()
    frames = [capture.transfer(BULK, 2, struct.pack("<5x5I", *call)) for call in calls]
    program = elf(PROGRAM, f"-DSMALL={SMALL}")
    command = ["replay", "--json", "--changes", capture.save(scratch / "c.pcap"), program]

    def results(output):
        changed = parse_changes(output)
        return [struct.unpack("<ix", changed[frame])[0] for frame in frames]

    native = results(lbm(*command).stdout)
    assert native == results(bench.run(["lbm", *command, "--kernel"]).stdout)

    def errors(table):
        pairs = zip(calls, native, strict=True)
        return {errno.errorcode[-got] for call, got in pairs if call[0] == table and got < 0}

    for table in (HASH, PER_CPU_HASH, ARRAY, PER_CPU_ARRAY):
        assert errors(table) == {"E2BIG", "EEXIST", "EINVAL", "ENOENT"}
    assert errors(ROOMY_LRU) == {"EEXIST", "EINVAL", "ENOENT"}
    assert errors(RING) == {"EAGAIN", "EINVAL", "ENOSPC"}
    gone = -errno.ENOENT
    assert native[-len(overflowing) :] == [0, 1] * 8 * SMALL + [gone, gone, 8 * SMALL]
