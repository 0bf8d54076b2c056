"""Objects with their masks, as a COCO data set."""

import json
import shutil
import tempfile
from typing import Any, BinaryIO

import numpy as np

from sbsdb_cli.analysis.objects import AREA, HEIGHT, LEFT, TOP, WIDTH, table_of
from sbsdb_cli.analysis.result import Result
from sbsdb_cli.core.calendar import TIME_DIGITS
from sbsdb_cli.core.frames import Array, Frame
from sbsdb_cli.core.version import VERSION
from sbsdb_cli.imaging.components import LABEL, ROW, ROW_GAP, START, STOP, Components
from sbsdb_cli.write.tables import Layout, Table

CATEGORY = {"id": 1, "name": "object", "supercategory": "object"}
HEAD = {
    "info": {"description": f"Model-labelled by sbsdb {VERSION}"},
    "licenses": [],
    "categories": [CATEGORY],
}
COMPACT = ",", ":"


def annotations_of(mask: Array) -> list[dict[str, Any]]:
    """COCO's run lengths go down the columns, so they are the runs of the transposed mask."""
    if not (columns := np.flatnonzero(mask.max(axis=0))).size:
        return []
    first, height = int(columns[0]), len(mask)
    components = Components(np.ascontiguousarray(mask[:, first : columns[-1] + 1].T))
    runs, labels = components.table, components.table[:, LABEL]
    edges = (runs[:, START : STOP + 1] - runs[:, ROW, None] * ROW_GAP + first * height)[
        labels.argsort(kind="stable")
    ]
    return [
        {
            "category_id": CATEGORY["id"],
            "bbox": [first + row[TOP], row[LEFT], row[HEIGHT], row[WIDTH]],
            "area": row[AREA],
            "iscrowd": 0,
            "segmentation": {
                "size": mask.shape,
                "counts": np.diff(own.ravel(), prepend=0, append=mask.size).tolist(),
            },
        }
        for row, own in zip(
            table_of(components).astype(int).tolist(),
            np.split(edges, np.bincount(labels).cumsum()[:-1]),
            strict=True,
        )
    ]


class CocoWriter(Table):
    """The images' entries wait in a temporary file, as they form a list of their own."""

    def __init__(self, file: BinaryIO, layout: Layout) -> None:
        super().__init__(file, layout)
        self._images, self._count = tempfile.TemporaryFile(), 0  # noqa: SIM115 - closed with the table
        self._put(f'{json.dumps(HEAD)[:-1]},\n"annotations":[')

    def prepared(self, result: Result) -> list[dict[str, Any]]:
        return annotations_of(result.mask)

    def write(self, frame: Frame, annotations: list[dict[str, Any]]) -> None:
        (height, width), name = (
            frame.picture.luma.shape,
            frame.file.name if frame.file else f"{frame.name}.png",
        )
        image = {
            "id": frame.number,
            "file_name": name,
            "width": width,
            "height": height,
            "time": round(float(frame.time), TIME_DIGITS),
        }
        stamp = self._layout.calendar.stamp(float(frame.time))
        image |= {field: getattr(stamp, field) for field in self._layout.calendar.fields}
        self._images.write(
            f"{',' * bool(self._images.tell())}\n{json.dumps(image, separators=COMPACT)}".encode()
        )
        for annotation in annotations:
            self._count += 1
            entry = {"id": self._count, "image_id": frame.number, **annotation}
            self._put(f"{',' * (self._count > 1)}\n{json.dumps(entry, separators=COMPACT)}")

    def close(self) -> None:
        with self._file, self._images:
            self._put('],\n"images":[')
            self._images.seek(0)
            shutil.copyfileobj(self._images, self._file)
            self._put("]}\n")
