"""Scenes -> what the judge is shown and should say, with the given weights' own masks feeding the memory."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import cv2
import numpy as np

from sbsdb_cli.core.frames import Array, Extent, Sampling
from sbsdb_cli.imaging.warps import warped
from sbsdb_cli.methods.diffusion.draw.drawing import Drawing
from sbsdb_cli.methods.diffusion.judge.case import Case
from sbsdb_cli.methods.diffusion.judge.layers import BLOCK
from sbsdb_cli.methods.diffusion.measure.evidence import colour_distances
from sbsdb_cli.methods.diffusion.method import DiffusionMethod
from sbsdb_cli.methods.diffusion.model.shadows import Shadows
from sbsdb_cli.methods.diffusion.moving.drawing import MovingDrawing
from sbsdb_cli.methods.diffusion.moving.evidence import MovingCase
from sbsdb_cli.methods.diffusion.parameters import SAMPLES
from sbsdb_cli.read import open_source
from sbsdb_cli.settings.options import Settings
from training.scenes import make_scene
from training.scenes.stage import Dice

CROP = 12  # blocks a side
CROPS_IN_A_SCENE = 14
IGNORED = -1  # as a label; the others run from 0 to SURE
SURE = 100
PLAIN_TO_SEE, UNSEEN_SHARE = 12, 0.4  # levels of an object's contrast, and the share of that in the evidence
TELLING_DISSENT = 80


class Examples(NamedTuple):
    """Crops of frames. Only their changed blocks are kept, row by row."""

    blocks: Array  # bool (crops, CROP, CROP)
    planes: Array  # int8 (changed blocks, BLOCK, BLOCK, PLANES)
    labels: Array  # int8 (changed blocks, BLOCK, BLOCK)


def _labels(case: Case, truth: Array) -> Array:
    """An object that the background has swallowed cannot be seen, so it teaches nothing."""
    cover, contrast = truth
    is_unseen = colour_distances(case.cells, case.scene.background) < UNSEEN_SHARE * contrast
    if isinstance(case, MovingCase):  # some of its samples may show the ground
        is_unseen &= (case.dissent < TELLING_DISSENT) | ~case.is_known
    swallowed = cv2.blur(((contrast >= PLAIN_TO_SEE) & is_unseen).astype(np.float32), (3, 3)) > 0.7
    is_ignored = (cv2.dilate(swallowed.view(np.uint8), np.ones((5, 5), np.uint8)) > 0) & (cover > 0)
    return np.where(is_ignored, IGNORED, cover.astype(np.int32) * SURE // 255).astype(np.int8)


def _varied(dice: Dice, case: Case, others: Sequence[Case]) -> Case:
    """Sometimes without a future or a past, or against one other picture, as in priming."""
    scene, ahead = case.scene, case.ahead
    match dice.pick({"as it is": 66, "no future": 5, "no past": 11, "two pictures": 18}):
        case "no future":
            ahead = None
        case "no past":
            scene = scene._replace(last=None)
        case "two pictures":
            other = others[dice.numpy.integers(len(others))]
            scene, ahead = scene.of_picture(other.cells if dice.chance(0.7) else scene.background), None
            scene = scene._replace(deepest_shadow=Shadows().deepest)
    return Case(case.judge, scene, case.cells, ahead)


def _in_blocks(cells: Array) -> Array:
    rows, columns = cells.shape[0] // BLOCK, cells.shape[1] // BLOCK
    return cells.reshape(rows, BLOCK, columns, BLOCK, *cells.shape[2:]).swapaxes(1, 2)


def _crop(dice: Dice, case: Case, truth: Array) -> Examples | None:
    blocks = case.changed(dice.pick({1: 9, 4: 1}))
    if not blocks.any():
        return None
    labels = _in_blocks(_labels(case, truth))
    interest = blocks * (0.2 + (labels > 0).any(axis=(2, 3)))
    middle = np.unravel_index(
        dice.numpy.choice(blocks.size, p=interest.ravel() / interest.sum()), blocks.shape
    )
    top, left = np.clip(
        np.subtract(middle, dice.numpy.integers(3, CROP - 3, 2)), 0, np.subtract(blocks.shape, CROP)
    )
    box = np.s_[top : top + CROP, left : left + CROP]
    case.fill(blocks, case.judge.planes)
    planes = _in_blocks(case.judge.planes.swapaxes(1, 2))
    return Examples(blocks[box][None], planes[box][blocks[box]].astype(np.int8), labels[box][blocks[box]])


def _at_rest(dice: Dice, found: Sequence[Drawing], truths: Sequence[Array]) -> Iterator[tuple[Case, Array]]:
    for one, truth in zip(found, truths, strict=True):
        yield _varied(dice, one.case, [other.case for other in found]), warped(truth, one.view.warp, 0)


def _travelling(
    _: Dice, found: Sequence[MovingDrawing], truths: Sequence[Array]
) -> Iterator[tuple[Case, Array]]:
    return ((one.case(), truth) for one, truth in zip(found, truths, strict=True) if one.is_judged)


def examples_from(scene: Path, camera: str, weights: Array, seed: int) -> Examples | None:
    """`scene` is its video. Some are primed from a short opening, which leaves ghosts."""
    dice, source = Dice(seed), open_source(str(scene), threads=1)
    first, settings = source.info.first, Settings(window=dice.pick({5: 9, 3: 1}), camera=camera)
    method = DiffusionMethod(settings, first, Extent(first.luma.size), weights=weights)
    method.prime(source.sample(Sampling(SAMPLES, dice.pick({24: 6, 0: 4}))), None)
    with np.load(scene.with_suffix(".npz")) as file:
        chosen = set(dice.numpy.choice(list(file), CROPS_IN_A_SCENE, replace=False))
        found = [one for one in method.process(source.frames()) if str(one.frame.number) in chosen]
        truths = [file[str(one.frame.number)] for one in found]
    labelled = (_travelling if camera == "moving" else _at_rest)(dice, found, truths)
    kept = list(filter(None, (_crop(dice, case, truth) for case, truth in labelled)))
    return Examples(*map(np.concatenate, zip(*kept, strict=True))) if kept else None


def examples_from_seed(seed: int, judge: str, weights: Array) -> Examples | None:
    cv2.setNumThreads(0)  # each core has its own scene
    with TemporaryDirectory() as folder:
        make_scene(seed, Path(folder), judge)
        camera = "moving" if judge == "moving" else "fixed"
        return examples_from(Path(folder, f"{seed}.mkv"), camera, weights, seed + 1)
