"""The plain script that a user of another library would write: read, subtract, save a PNG.

python benchmarks/peers.py MOG2|KNN|CNT|SuBSENSE|PAWCS|Subtractor|decode INPUT FOLDER
"""

import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

PYBGS = ("SuBSENSE", "PAWCS")


def frames_of(source: Path) -> Iterator[Any]:
    import cv2

    if source.is_dir():
        yield from (cv2.imread(str(file)) for file in sorted(source.iterdir()))
        return
    if source.suffix.lower() in (".tif", ".tiff"):  # OpenCV's subtractors take 8 bits
        pages = cv2.imreadmulti(str(source), flags=cv2.IMREAD_UNCHANGED)[1]
        gain = 255 / pages[0].max()
        yield from (cv2.convertScaleAbs(page, alpha=gain) for page in pages)
        return
    capture = cv2.VideoCapture(str(source))
    while (frame := capture.read()[1]) is not None:
        yield frame


def subtractor(name: str, folder: Path) -> Callable[[Any], Any]:
    import cv2

    if name == "Subtractor":  # our own, in the very same script
        from sbsdb_cli import Subtractor

        return Subtractor(fps=25).apply
    if name in PYBGS:
        import pybgs

        os.chdir(folder)
        Path("config").mkdir(exist_ok=True)  # pybgs saves its settings there
        return getattr(pybgs, name)().apply
    return getattr(cv2.bgsegm if name == "CNT" else cv2, f"createBackgroundSubtractor{name}")().apply


def decode_only(source: Path) -> None:
    import av

    with av.open(str(source)) as container:
        container.streams.video[0].thread_type = "AUTO"
        for _ in container.decode(video=0):
            pass


def main(name: str, source: Path, folder: Path) -> None:
    import cv2

    folder.mkdir(parents=True, exist_ok=True)
    apply = subtractor(name, folder)
    for number, frame in enumerate(frames_of(source), 1):
        cv2.imwrite(str(folder / f"{number:06d}.png"), apply(frame))


if __name__ == "__main__":
    if sys.argv[1] == "decode":
        decode_only(Path(sys.argv[2]))
    else:
        main(sys.argv[1], Path(sys.argv[2]).resolve(), Path(sys.argv[3]).resolve())
