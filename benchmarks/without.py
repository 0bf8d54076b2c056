"""The default method without each of its parts in turn.

`python -m benchmarks.without MECHANISM run ...` is `sbsdb run ...` without that one.
"""

import multiprocessing
import sys
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from benchmarks.commands import print_row
from sbsdb_cli import separate
from sbsdb_cli.__main__ import main
from sbsdb_cli.analysis.scores import Score
from sbsdb_cli.evaluation import labelled_frames
from sbsdb_cli.imaging.warps import IN_PLACE
from sbsdb_cli.methods.diffusion.judge.layers import BLOCK
from sbsdb_cli.methods.diffusion.judge.network import shipped_weights
from sbsdb_cli.runtime.limits import usable_cores


def _nothing(*_: object) -> None:
    pass


def _whole_cells(view: Any, case: Any, plate: Any, level: int, _: float) -> Any:
    (height, width), cell = view.frame.picture.luma.shape, plate.grid.cell
    return (case.verdict >= level).repeat(cell, 0).repeat(cell, 1)[:height, :width] * np.uint8(255)


def _no_samples(scene: Any) -> Any:
    return _SNAPSHOT(scene)._replace(samples=scene.memory.tiled[:, :, :0].copy())


def _no_past(scene: Any) -> Any:
    return _SNAPSHOT(scene)._replace(last=None)


_SNAPSHOT = resolve_name("sbsdb_cli.methods.diffusion.model.scene:Scene.snapshot")

# For each mechanism, what is replaced within sbsdb_cli.methods.diffusion, and by what.
MECHANISMS: dict[str, tuple[str, object]] = {
    "shake": ("register.anchor.Anchor.warp_to", lambda *_: IN_PLACE),
    "exposure": ("register.exposure.Lighting.exposure", lambda *_: 1.0),
    "relighting": ("resting.Rest._follow_light", _nothing),
    "second light": ("register.exposure.Lighting.second_light", _nothing),
    "cuts": ("resting.Rest._is_cut", _nothing),
    "bumps": ("resting.Rest._follow_drift", _nothing),
    "blackouts": ("resting.Rest._is_blackout", _nothing),
    "deep levels": ("resting.Rest._follow_levels", _nothing),
    "kernel weights": (
        "model.memory.Memory._weighted_mean",
        lambda memory: np.median(memory.samples, axis=0).astype(np.uint8),
    ),
    "nearest samples": ("model.scene.Scene.snapshot", _no_samples),
    "sharpening": ("model.priming._sharpened", lambda projection, _: projection),
    "uncovering": ("model.priming._uncovered", _nothing),
    "shadow depth": ("model.shadows.Shadows.learn", _nothing),
    "frame ahead": ("register.window.Window.ahead", None),
    "frame behind": ("model.scene.Scene.snapshot", _no_past),
    "changed blocks": (
        "judge.case.changed_blocks",
        lambda contrast, _=1: np.ones(np.floor_divide(contrast.shape, BLOCK), bool),
    ),
    "new samples": ("learn.take_sample", _nothing),
    "new noise": ("learn.learn_noise", _nothing),
    "absorbing": ("learn.absorb_resting", _nothing),
    "outlines": ("draw.drawing.draw_mask", _whole_cells),
    "thin parts": (
        "judge.case.Case.thin_parts",
        lambda case, _, level: (case.verdict >= level) * np.uint8(2),
    ),
    "crumbs": ("draw.outlines.remove_crumbs", _nothing),
    "swarm judge": ("method.weights_for", lambda *_: "fixed"),
    "moving judge": ("method.shipped_weights", lambda _: shipped_weights("fixed")),
    "simpler warps": ("register.alignment._simplified", lambda warp, _: warp),
    "coasting": ("moving.tracker.Tracker._may_coast", False),
}


def switch_off(mechanism: str) -> None:
    path, replacement = MECHANISMS[mechanism]
    owner, _, name = f"sbsdb_cli.methods.diffusion.{path}".rpartition(".")
    getattr(resolve_name(owner), name)  # a part that has been renamed must not seem to gain nothing
    setattr(resolve_name(owner), name, replacement)


_labels: dict[Path, dict[int, Any]] = {}  # read once, before the workers are forked


def _scores_without(mechanism: str | None) -> list[float]:
    if mechanism:
        switch_off(mechanism)
    scores = []
    for sequence, labels in _labels.items():
        score = Score()
        for result in separate(next(sequence.glob("input*")), threads=1):
            if result.number in labels:
                score.add(result.mask, labels[result.number])
        scores.append(score.figures()["f_measure"] or 0.0)
    return scores


def study_mechanisms(sequences: list[Path]) -> None:
    """The sequences of each folder are a set."""
    _labels.update({sequence: dict(labelled_frames(str(sequence))) for sequence in sequences})
    sets, folders = np.unique([sequence.parent.name for sequence in sequences], return_inverse=True)
    print_row("without", *sets, "largest loss", is_header=True)
    with multiprocessing.get_context("fork").Pool(usable_cores(), maxtasksperchild=1) as pool:
        found = pool.imap(_scores_without, [None, *MECHANISMS])
        whole = np.array(next(found))
        for mechanism, scores in zip(MECHANISMS, found, strict=True):
            changes = scores - whole
            means, worst = np.bincount(folders, changes) / np.bincount(folders), changes.argmin()
            loss = f"{sequences[worst].name}, {changes[worst]:+.2f}" if changes[worst] < -0.005 else ""
            print_row(mechanism, *(f"{mean:+.3f}" for mean in means), loss)


if __name__ == "__main__":
    switch_off(sys.argv.pop(1))
    main()
