import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from pycocotools import mask as run_lengths
from pycocotools.coco import COCO
from scipy import ndimage

from sbsdb_cli.write.coco import annotations_of
from tests.support import read_output
from tests.twins import any_shape, blobs, randoms

pytestmark = pytest.mark.filterwarnings(
    "ignore:__array__ implementation:DeprecationWarning"
)  # in pycocotools


@given(randoms)
def test_each_annotation_is_one_object_exactly(random):
    mask = blobs(random, any_shape(random))
    labels, count = ndimage.label(mask, np.ones((3, 3)))
    annotations = annotations_of(mask * np.uint8(255))
    assert len(annotations) == count
    for one in annotations:
        code = run_lengths.frPyObjects(one["segmentation"], *mask.shape)
        pixels = run_lengths.decode(code) > 0
        assert np.array_equal(pixels, labels == labels[pixels][0])
        assert (one["area"], one["bbox"]) == (run_lengths.area(code), run_lengths.toBbox(code).tolist())


def test_the_file_loads_in_pycocotools_and_has_the_masks(sbsdb, clip):
    sbsdb("run", clip, "--objects", "o.json", "--out", "masks", "--start", 3)
    sbsdb("run", clip, "--objects", "o.csv", "--start", 3)
    data = COCO("o.json")
    assert [image["file_name"] for image in data.imgs.values()] == [f"{n:06d}.png" for n in range(3, 13)]
    assert [one["bbox"] for one in data.anns.values()] == pd.read_csv("o.csv").iloc[
        :, 4:8
    ].to_numpy().tolist()
    masks = [255 * sum(map(data.annToMask, data.imgToAnns[number])) for number in data.imgs]
    assert np.array_equal(masks, read_output("masks"))
