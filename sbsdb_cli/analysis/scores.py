"""The ChangeDetection.net (CDnet) figures, from counts summed over a sequence."""

from dataclasses import asdict, dataclass

import numpy as np

from sbsdb_cli.core.frames import Array

# CDnet's labels are 0 (static), 50 (shadow), 85 (outside the region), 170 (unknown) and 255 (moving).
# Each level counts as the nearest label, so truth that passed through a video still reads right.
HIGHEST_BACKGROUND = (50 + 85) // 2
HIGHEST_IGNORED = (170 + 255) // 2
HIGHEST_UNMASKED = 127


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


@dataclass
class Score:
    frames: int = 0
    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int = 0

    def add(self, mask: Array, labels: Array) -> None:
        """Count one frame. Both are 8-bit grey, of one shape."""
        found, moving, still = mask > HIGHEST_UNMASKED, labels > HIGHEST_IGNORED, labels <= HIGHEST_BACKGROUND
        hits, false_alarms = int(np.count_nonzero(found & moving)), int(np.count_nonzero(found & still))
        self.frames += 1
        self.tp += hits
        self.fp += false_alarms
        self.fn += int(np.count_nonzero(moving)) - hits
        self.tn += int(np.count_nonzero(still)) - false_alarms

    def figures(self) -> dict[str, int | float | None]:
        """The counts and the ratios. A ratio of nothing to nothing is None."""
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        return {
            "precision": _share(tp, tp + fp),
            "recall": _share(tp, tp + fn),
            "f_measure": _share(2 * tp, 2 * tp + fp + fn),
            "specificity": _share(tn, tn + fp),
            "fpr": _share(fp, fp + tn),
            "fnr": _share(fn, tp + fn),
            "pwc": _share(100 * (fp + fn), tp + fp + fn + tn),
            **asdict(self),
        }
