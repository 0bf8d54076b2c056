"""Where each frame of a video lies, found without decoding.

Frames are numbered by position, so reaching one means counting the packets before it. Passing over a
packet costs a thousandth of decoding it, and is exact in every container, which a seek is not.
"""

import bisect
from array import array
from collections.abc import Callable
from itertools import pairwise

import numpy as np

from sbsdb_cli.read.container import VideoPass

REORDER_DEPTH = 32  # packets; no codec shows a frame further than this from where it is stored


class VideoIndex:
    """Covers the file up to where `is_enough(packet count, timestamp)` first holds.

    Where packets and frames do not pair up one to one, `exact` is False and only `count` may be used.
    """

    def __init__(self, name: str, first_stamp: int | None, is_enough: Callable[[int, int], bool]) -> None:
        stamps, positions = array("q"), array("q")
        keyframes: list[tuple[int, int]] = []
        spare, end = REORDER_DEPTH, 0
        self.exact = first_stamp is not None
        with VideoPass(name) as video:
            # VP8 stores frames that are never shown as packets of their own.
            self.exact &= not video.stamps_follow_decoding and video.decoder.name != "vp8"
            for position, packet in enumerate(video.packets()):
                self.exact &= video.stamp_of(packet) is not None
                stamp = packet.pts or 0
                if packet.is_keyframe:
                    keyframes.append((stamp, position))
                if not packet.is_discard and not (self.exact and stamp < (first_stamp or 0)):
                    stamps.append(stamp)
                    positions.append(position)
                    end = max(end, stamp + (packet.duration or 0))
                elif position > REORDER_DEPTH and len(stamps) > REORDER_DEPTH:
                    self.exact &= packet.is_discard  # otherwise the clock started again
                spare -= is_enough(len(stamps), stamp)
                if spare < 0:
                    break
        order = np.argsort(stamps, kind="stable")
        self.count = len(order)
        self.stamps = np.asarray(stamps)[order]
        self.lengths = np.diff(self.stamps, append=end)
        self._positions = np.asarray(positions)[order]
        self._keyframes = keyframes
        self.exact &= bool(np.all(np.diff(self.stamps) > 0))
        self.exact &= bool(np.all(np.abs(order - np.arange(self.count)) <= REORDER_DEPTH))
        self.exact &= all(earlier < later for (earlier, _), (later, _) in pairwise(keyframes))

    def number_of(self, stamp: int) -> int:
        """The number of the first frame shown at or after this timestamp."""
        return int(np.searchsorted(self.stamps, stamp)) + 1

    def keyframe_before(self, number: int) -> tuple[int, int]:
        """The number and the packet position of the frame that decoding must start from."""
        place = bisect.bisect_right(self._keyframes, self.stamps[number - 1], key=lambda key: key[0])
        if not self.exact or place == 0:
            return 1, 0
        stamp, position = self._keyframes[place - 1]
        return self.number_of(stamp), position

    def packets_of(self, numbers: list[int]) -> set[int]:
        return {int(self._positions[number - 1]) for number in numbers}

    def stretches_for(self, numbers: list[int]) -> list[range]:
        """The packets to decode for these ascending frames."""
        stretches = [range(1)]  # the first packet may hold the only copy of the codec's parameters
        for number in numbers:
            start, stop = self.keyframe_before(number)[1], int(self._positions[number - 1]) + 1
            if start <= stretches[-1].stop:
                stretches[-1] = range(stretches[-1].start, max(stop, stretches[-1].stop))
            else:
                stretches.append(range(start, stop))
        return stretches
