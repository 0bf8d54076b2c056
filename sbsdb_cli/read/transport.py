"""Whether a stretch of an MPEG transport stream is whole. FFmpeg's demuxer often passes over a break."""

from typing import Literal

import numpy as np

Sign = Literal["whole", "joined", "broken"]

PACKET_SIZES = (188, 192, 204)  # plain, with Blu-ray's time before each, and with error correction
SYNC, HEADER, COUNTER_VALUES, HAS_PAYLOAD, ID_MASK = 0x47, 4, 16, 0x10, 0x1FFF


def state_of_stretch(path: str, start: int, stop: int, stream_id: int) -> Sign:
    """`start` and `stop` are the places of two packets. It is "joined" where another recording begins."""
    content = np.memmap(path, np.uint8, "r")[start:]
    for size in PACKET_SIZES:
        lead = HEADER if size == 192 else 0
        count, rest = divmod(stop - start, size)
        sync, high, low, control = (content[lead + byte :: size][: count + 1] for byte in range(HEADER))
        if not rest and (sync == SYNC).all():
            is_own = ((high.astype(np.uint16) << 8 | low) & ID_MASK) == stream_id
            counters = control[is_own & (control & HAS_PAYLOAD > 0)] % COUNTER_VALUES
            after_breaks = counters[1:][np.diff(counters) % COUNTER_VALUES > 1]
            return "broken" if after_breaks.any() else "joined" if after_breaks.size else "whole"
    return "broken"
