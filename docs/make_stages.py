"""Draw one frame of the sample at each stage of the default method: python -m docs.make_stages FILE"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.figures import SAMPLES, SHOWN_FRAME, draw
from sbsdb_cli import separate
from sbsdb_cli.methods.diffusion.judge.layers import BLOCK, EVEN, ODDS_BITS


def main(path: Path) -> None:
    result = list(separate(SAMPLES / "street.avi"))[SHOWN_FRAME - 1]
    case = result.separation.case
    is_judged = case.blocks.repeat(BLOCK, axis=0).repeat(BLOCK, axis=1)[..., None]
    probability = 1 / (1 + np.exp((EVEN - case.verdict.astype(float)) / (1 << ODDS_BITS)))
    rows = [
        {
            "the frame": result.image,
            "the background": result.background,
            "the limits, brightened": case.scene.limits.limit.clip(0, 63) * 4,
            "measure: distance against limit": case.evidence.contrast,
        },
        {
            "the blocks that changed": np.where(is_judged, result.image, result.image // 4),
            "judge: the verdict": probability * 255,
            "learn: all but the black": result.image * ~case.hidden(1)[..., None],
            "draw: the mask": result.mask,
        },
    ]
    draw([{title: Image.fromarray(np.uint8(pixels)) for title, pixels in row.items()} for row in rows], path)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
