"""The background once, and then the objects, as ordinary H.264: a block that is held still costs nothing."""

from pathlib import Path

import av
import av.filter
import numpy as np

from sbsdb_cli.analysis.objects import boxes_of
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.core.frames import Array, ClipInfo, Frame, Picture
from sbsdb_cli.imaging.conversion import Converter, to_av_frame
from sbsdb_cli.imaging.holding import Holder, Scales
from sbsdb_cli.write.video import VideoWriter
from sbsdb_cli.write.writer import Writer

KEYFRAME_SECONDS, FEWEST_BETWEEN_KEYFRAMES, FASTEST_RATE = 120, 250, 60
# Without the tuning for the eye, which spends its bits on flat ground and on noise, objects come out as at
# CRF 23. Regions need adaptive quantisation to be on.
CODING = {"preset": "veryfast", "crf": "26.5", "x264-params": "psy=0:aq-strength=0.01:scenecut=0"}
COARSER = "5/51"  # of the quantiser's range, away from the objects
MOST_REGIONS = 40  # a frame with more objects is coded alike all over


def _coarser_outside(picture: av.VideoFrame, boxes: Array) -> av.VideoFrame:
    """Only a filter can attach regions to a frame. Where they overlap, the first counts."""
    regions = [
        f"x={x}:y={y}:w={right - x}:h={bottom - y}:qoffset=0" for x, y, right, bottom in boxes.tolist()
    ]
    graph = av.filter.Graph()
    filters = [graph.add("addroi", region) for region in [*regions, f"w=iw:h=ih:qoffset={COARSER}"]]
    form = f"video_size={picture.width}x{picture.height}:pix_fmt={picture.format.name}:time_base=1/1"
    source = graph.add("buffer", f"{form}:range={picture.color_range}:colorspace={picture.colorspace}")
    graph.link_nodes(source, *filters, graph.add("buffersink")).configure()
    graph.push(picture)
    marked = graph.pull()
    assert isinstance(marked, av.VideoFrame)
    return marked


class CompressedWriter(Writer):
    def __init__(self, path: Path, info: ClipInfo, threads: int) -> None:
        self._period = max(
            round(KEYFRAME_SECONDS * min(float(info.rate), FASTEST_RATE)), FEWEST_BETWEEN_KEYFRAMES
        )
        self._video = VideoWriter(path, info, False, threads, CODING | {"g": str(self._period)})
        self._converter, self._count, self._boxes = Converter(), 0, np.zeros((0, 4), int)
        self._holder: Holder | None = None

    def prepared(self, content: tuple[Picture, Result]) -> tuple[Scales, Array]:
        picture, result = content
        stored = self._converter.from_av_frame(self._video.prepared(picture))
        return Scales(stored, result.mask), boxes_of(result.table)

    def write(self, frame: Frame, prepared: tuple[Scales, Array]) -> None:
        now, boxes = prepared
        self._holder = self._holder or Holder(now)
        self._holder.show(now)
        picture, regions, self._boxes = (
            to_av_frame(self._holder.shown),
            np.vstack([boxes, self._boxes]),
            boxes,
        )
        if self._count % self._period and len(regions) <= MOST_REGIONS:
            picture = _coarser_outside(picture, regions)
        self._video.write(frame, picture)
        self._count += 1

    def close(self) -> None:
        self._video.close()
